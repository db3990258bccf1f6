"""Samples that look failed, repeated or mislabelled, and which of them are plainly so."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from exprism.engine.arrays import Bools, Floats, Ints
from exprism.engine.data import quality
from exprism.engine.data.preparation.filters import standard_deviations
from exprism.engine.data.study import Study
from exprism.engine.design import vocabulary as words
from exprism.engine.design.choice import read_design
from exprism.engine.design.factors import Factor
from exprism.engine.design.label_checks import (
    Correction,
    chance_of_coincidence,
    exposure_could_explain,
    label_corrections,
)
from exprism.engine.design.roles import column_roles
from exprism.engine.design.study_design import StudyDesign

_FEWEST_SAMPLES = 4
_FEWEST_GENES = 20
_COMPARED_GENES = 5000
_PLAINLY_APART = 3
"""Times the distance between replicates."""
_MOST_CHANCE = 0.1
"""Of the studies in which nothing responds and an unrecorded factor outweighs all noise."""


@dataclass(frozen=True)
class Suspect:
    """A column of the study, and what is odd about it, to follow its name in a sentence."""

    column: int
    finding: str
    plain: bool = False
    """Whether it is so clear that a comparison of the conditions does better without it."""


def find_suspects(study: Study) -> list[Suspect]:
    """The samples that look failed, and of the rest those that look mislabelled."""
    design = _with_subjects(study, read_design(study))
    failed: dict[int, Suspect] = {}
    for suspect in (*_lacking_data(study), *_by_distance(study, design)):
        first = failed.get(suspect.column, suspect)
        failed[suspect.column] = replace(first, plain=suspect.plain)
    usable = ~np.isin(design.samples, list(failed))
    suspects = [failed[column] for column in sorted(failed)]
    suspects += _mislabelled(study, design, usable)
    if _can_spare(study, design, [suspect.column for suspect in suspects if suspect.plain]):
        return suspects
    return [replace(suspect, plain=False) for suspect in suspects]


def _with_subjects(study: Study, design: StudyDesign) -> StudyDesign:
    """The design with every block that there is room for: a swap can hide that a block matters."""
    for name in column_roles(study.factors).blocks:
        if name in design.offered and name not in design.adjusted:
            block = Factor.of(study.factors[name].iloc[design.samples].tolist())
            wider = replace(design, blocks=design.blocks | {name: block})
            added = design.residual_df - wider.residual_df
            if wider.residual_df >= 3 and added == len(block.levels) - 1:
                design = wider
    return design


def _can_spare(study: Study, design: StudyDesign, columns: list[int]) -> bool:
    """Each condition must keep replicates, and many such samples are a pattern, not accidents.

    So are all the replicates of a condition in one block, such as the controls of one series.
    """
    spared, cells = np.isin(design.samples, columns), design.cells.codes + 1
    for name in column_roles(study.factors).blocks if columns else ():
        block = Factor.of(study.factors[name].iloc[design.samples].tolist())
        groups = cells * len(block.levels) + block.codes
        if ((np.bincount(groups, spared) > 1) & (np.bincount(groups, ~spared) == 0)).any():
            return False
    left = np.bincount(cells, ~spared)[cells[spared]]
    return bool((left >= 2).all()) and len(columns) <= max(3, len(design.samples) / 10)


def _lacking_data(study: Study) -> Iterator[Suspect]:
    if (sizes := study.library_sizes) is not None:
        for column in np.flatnonzero(sizes < np.median(sizes) / 10).tolist():
            reads = f"{sizes[column]:,.0f} reads, where {np.median(sizes):,.0f} are usual"
            yield Suspect(column, f"has {reads}")
    missing = np.isnan(study.values).mean(axis=0)
    usual = np.median(missing)
    for column in np.flatnonzero(missing > usual + 0.3).tolist():
        share = f"{missing[column]:.0%} of its values, where {usual:.0%} is usual"
        yield Suspect(column, f"lacks {share}")


def _by_distance(study: Study, design: StudyDesign) -> Iterator[Suspect]:
    """Those whose nearest neighbour is far away, or a copy."""
    if (apart := _distances(study)) is None:
        return
    nearest, distance = apart.argmin(axis=1), apart.min(axis=1)
    cell = np.full(len(apart), np.nan)
    cell[design.samples] = design.cells.codes
    replicates = (cell[:, None] == cell) & ~np.eye(len(cell), dtype=bool)
    usual = _typical(apart[replicates])
    # A condition without replicates may well be unlike all others.
    for column in np.flatnonzero(distance > np.where(replicates.any(axis=1), 2, 4)).tolist():
        if np.isinf(distance[column]):
            finding = "its values do not vary"
        else:
            finding = f"it is {distance[column]:.1f} times as far from any other as is usual"
        # So may each sample of a varied condition, such as tumours beside normal tissue.
        others = replicates[column]
        own = _typical(apart[np.ix_(others, others)])
        plain = distance[column] > _PLAINLY_APART * max(usual, own)
        plain = plain and _differs_throughout(study, nearest, column)
        yield Suspect(column, f"may have failed: {finding}", bool(plain))
    for column in np.flatnonzero((distance < 0.05) & (nearest < np.arange(len(nearest)))).tolist():
        # Under another condition, it may be a control that several series share.
        plain = replicates[column, nearest[column]]
        yield Suspect(column, f"is all but a copy of {study.samples[nearest[column]]}", bool(plain))


def _typical(distances: Floats) -> float:
    finite = distances[np.isfinite(distances)]
    return float(np.median(finite)) if len(finite) else np.inf


def _differs_throughout(study: Study, nearest: Ints, column: int) -> bool:
    """Whether most genes are far from the nearest sample's, not a few such as those of one sex.

    A sample of zeros is not: it is what the others' log ratios refer to.
    """
    values = _compared(study)
    gaps = (values - values[:, nearest]).T
    sizes = quality.row_medians(np.abs(gaps - quality.row_medians(gaps)[:, None]))
    return bool(np.nan_to_num(values[:, column]).any() and sizes[column] > 2.5 * _typical(sizes))


def _compared(study: Study) -> Floats:
    return study.values[:: 1 + len(study.genes) // _COMPARED_GENES]


def _distances(study: Study) -> Floats | None:
    """The standard deviation of each two samples' differences, which also suits log ratios, over
    that of the usual nearest neighbours. It is infinite where there is none."""
    values = _compared(study)
    spread = standard_deviations(values.T)
    if np.sum(spread > 0) < _FEWEST_SAMPLES or len(study.genes) < _FEWEST_GENES:
        return None
    products = np.outer(spread, spread) * quality.correlations(values)
    squares = np.add.outer(spread**2, spread**2) - 2 * products
    apart = np.sqrt(np.maximum(np.where(np.isnan(squares), np.inf, squares), 0))
    np.fill_diagonal(apart, np.inf)
    return np.asarray(apart / np.clip(np.median(apart.min(axis=1)), 1e-9, 1e9))


def _mislabelled(study: Study, design: StudyDesign, usable: Bools) -> Iterator[Suspect]:
    """Those that the others place elsewhere."""
    values = quality.most_variable(study.values)[design.samples]
    if design.two_colour:
        values = values - np.median(values, axis=1, keepdims=True)
    corrections = label_corrections(values, design, usable)
    chance = chance_of_coincidence(values, design, usable, corrections)
    plain = chance <= _MOST_CHANCE and not _covariates_could_explain(study, design, corrections)
    for correction in corrections:
        # The chance says nothing of a block, which an analysis may be asked to compare.
        is_plain = plain and correction.changes_condition(design)
        is_plain = is_plain and not exposure_could_explain(values, design, usable, correction)
        columns = design.samples[list(correction.rows)].tolist()
        for column, other in zip(columns, columns[::-1], strict=True):
            finding = f"may be mislabelled: {correction.change}"
            if other != column:
                finding = f"may have been swapped with {study.samples[other]}"
            yield Suspect(column, finding, is_plain)


def _covariates_could_explain(
    study: Study, design: StudyDesign, corrections: list[Correction]
) -> bool:
    """Whether one is a dose, of which a low one acts like none, or is told from the conditions
    only by these very samples."""
    if any(map(words.names_treatment, column_roles(study.factors).covariates)):
        return True
    others = np.delete(design.samples, [row for each in corrections for row in each.rows])
    return not set(design.covariates) <= set(read_design(study, samples=others).covariates)
