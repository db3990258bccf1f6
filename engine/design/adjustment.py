"""Adding blocks and covariates to a design: as asked, or as the data show the need."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import betainc

from exprism.engine.arrays import Floats
from exprism.engine.design import vocabulary as words
from exprism.engine.design.columns import (
    is_batch_of_conditions,
    is_covariate,
    is_named_as_block,
)
from exprism.engine.design.correlation import consensus_correlation
from exprism.engine.design.evidence import Residuals
from exprism.engine.design.factors import Factor, basis, remainder
from exprism.engine.design.levels import is_series
from exprism.engine.design.measurements import centred_numbers
from exprism.engine.design.study_design import StudyDesign
from exprism.engine.errors import InputError
from exprism.engine.wording import joined

Column = Factor | Floats
"""A block, or a centred covariate."""

_MIN_DF_BESIDE_A_COVARIATE = 3
_MAX_UNKNOWN_SHARE = 0.2
_FEWEST_PAIRS, _MAX_SINGLE_SHARE = 3, 0.75
_MIN_INFORMATION_KEPT = 0.7
"""By a fixed block, of what a random one would have."""
_NAMED_OUTCOME_LEVEL, _OUTCOME_LEVEL, _OUTCOME_SHARE = 0.05, 0.01, 0.5
_MIN_UNIT_RATIO = 1.2
"""A unit must explain so many times its share by chance, and its block so many times the unit's."""


def sheet_columns(sheet: pd.DataFrame, conditions: Sequence[str]) -> dict[str, Column]:
    """The columns beside the conditions that vary, and do more than name the samples."""
    columns: dict[str, Column] = {}
    for name in (name for name in sheet if name not in conditions):
        labels = sheet[name].tolist()
        numbers = centred_numbers(labels) if name != "array" and is_covariate(sheet, name) else None
        factor = Factor.of(labels)
        if numbers is not None:
            columns[name] = numbers
        elif factor.unknown + 1 < len(factor.levels) < len(labels):
            columns[name] = factor
    sex = next((columns[name] for name in columns if words.names_sex(name)), None)
    for name in filter(words.names_individual, columns):
        if isinstance(sex, Factor) and isinstance(numbered := columns[name], Factor):
            columns[name] = _individuals(numbered, sex)
    return columns


def _individuals(numbered: Factor, sex: Factor) -> Factor:
    """Where most numbers occur in both sexes, male 1 and female 1 are two animals."""
    both = Factor.crossed([numbered, sex])
    is_reused = 1.5 * len(numbered.levels) < len(both.levels) < len(both.codes)
    return both if is_reused and not numbered.unknown else numbered


def nested_units(design: StudyDesign, columns: dict[str, Column]) -> dict[str, tuple[str, Factor]]:
    """Each block within each condition column, as "replicate within group", and the block's name.

    Mice numbered 1, 2, 3 in every group are not the same mice, and a donor's technical replicates
    under one treatment share more than the donor.
    """
    codes = design.cells.codes
    if not design.conditions or design.two_colour:
        return {}
    groupings = {n: Factor(f.levels, f.codes[codes]) for n, f in design.cell_levels.items()}
    groupings[" × ".join(design.conditions)] = design.cells
    units = {}
    for name in design.offered:
        for within, grouping in groupings.items():
            if isinstance(block := columns.get(name), Factor):
                unit = Factor.crossed([block, grouping])
                if len(block.levels) < len(unit.levels) < len(codes):
                    units[f"{name} within {within}"] = name, unit
    return units


def is_confounded(design: StudyDesign, column: Column) -> bool:
    """Whether the condition of a sample tells its value in the column. A common reference has no
    condition, and no say."""
    compared = design.cells.codes >= 0
    matrix = _matrix(column)[compared]
    left = remainder(matrix, basis(design.cells.incidence[compared]))
    return bool(np.ptp(matrix, axis=0).any() and np.abs(left).max() < 1e-8)


def _is_outcome(design: StudyDesign, name: str, column: Column) -> bool:
    """Whether a column looks like an effect of the conditions, as a liver enzyme is of a toxic
    dose. Adjusting for it would take the response away.

    It must follow the conditions: significantly if it is named like an outcome, and closely if it
    is a number whose name does not say that it came first.
    """
    is_named = words.names_outcome(name)
    may_follow = is_named or not (isinstance(column, Factor) or words.names_confounder(name))
    if words.names_batch(name) or not (may_follow and design.conditions):
        return False
    share, p = _explained_by_conditions(design, column)
    return p < _NAMED_OUTCOME_LEVEL if is_named else p < _OUTCOME_LEVEL and share > _OUTCOME_SHARE


def _explained_by_conditions(design: StudyDesign, column: Column) -> tuple[float, float]:
    """The share of a column's variance, and the p of its F test, pooled over a block's levels."""
    bare = StudyDesign(design.samples, design.conditions, design.cells)
    centred = _matrix(column) - _matrix(column).mean(axis=0)
    left = np.square(remainder(centred, basis(bare.matrix))).sum() / np.square(centred).sum()
    between, within = len(basis(centred).T) * np.array([len(bare.matrix.T) - 1, bare.residual_df])
    return float(1 - left), float(betainc(within / 2, between / 2, left))


def confounders(design: StudyDesign, columns: dict[str, Column]) -> dict[str, Factor]:
    """The confounded columns that are batches or subjects, with each cell's level."""
    firsts = np.unique(design.cells.codes, return_index=True)[1][-len(design.cells.levels) :]
    return {
        name: Factor(column.levels, column.codes[firsts])
        for name in design.confounded
        if isinstance(column := columns[name], Factor)
        and is_batch_of_conditions(name, column.levels)
    }


def possible_strata(design: StudyDesign) -> dict[str, Factor]:
    """The confounders of which some level holds several conditions.

    The dates on which a time course was harvested are no batches, and nor is sex.
    """
    is_course = any(is_series(factor.levels) for factor in design.cell_levels.values())
    return {
        name: by_cell
        for name, by_cell in design.confounders.items()
        if design.cell_levels
        and len(set(by_cell.codes)) < len(by_cell.codes)
        and not (words.names_sex(name) or (is_course and words.names_date(name)))
    }


def with_strata(design: StudyDesign, strata: dict[str, Factor]) -> StudyDesign:
    """With each of these that leaves some conditions to compare."""
    for name, by_cell in strata.items():
        wider = replace(design, strata=design.strata | {name: by_cell})
        if len(wider.cell_strata.levels) < len(design.cells.levels):
            design = replace(wider, confounded=tuple(n for n in design.confounded if n != name))
    return design


def with_column(design: StudyDesign, name: str, column: Column) -> StudyDesign | None:
    """The design with one more column: fixed if the conditions stay estimable beside it, and
    otherwise a random block. None if it can be neither."""
    others = np.hstack([np.ones((len(design.samples), 1)), *design.adjustments.values()])
    added = _added_rank(design.matrix, column)
    if added == _added_rank(others, column):
        if isinstance(column, Factor):
            return replace(design, blocks=design.blocks | {name: column})
        return replace(design, covariates=design.covariates | {name: column})
    if isinstance(column, Factor) and added and not design.random_block:
        return replace(design, random_block=(name, column))
    return None


def adjusted_as_asked(
    design: StudyDesign, columns: dict[str, Column], names: Sequence[str]
) -> StudyDesign:
    """With each named column that can enter, and a note on each that cannot."""
    for name in names:
        if name in (*design.conditions, *design.confounded, *design.adjusted):
            continue
        wider = with_column(design, name, columns[name]) if name in columns else None
        if wider is None:
            beside = f"beside {joined(design.adjusted)}, " if design.adjusted else ""
            reason = (
                f"{beside}it cannot be told from the conditions"
                if name in columns
                else "it has one level in these samples, or a different one in each"
            )
            design = replace(design, notes=(*design.notes, f"Not adjusted for {name}: {reason}."))
        elif wider.residual_df == 0 < design.residual_df:
            raise InputError(
                f"Adjusting for {joined(wider.adjusted)} leaves no replicates to judge noise by. "
                "Adjust for fewer columns."
            )
        else:
            design = wider
    return design


def adjusted_by_evidence(
    design: StudyDesign, columns: dict[str, Column], screened: Floats
) -> StudyDesign:
    """The dye where the design allows it; then, strongest first, each column that matters; and
    last a nested unit. `screened` are `screening_values`."""
    if design.two_colour and "dye" in design.offered:
        wider = with_column(design, "dye", columns["dye"])
        if wider and "dye" in wider.adjustments and wider.residual_df > 0:
            design = wider
    if outcomes := [name for name in design.offered if _is_outcome(design, name, columns[name])]:
        columns = {name: column for name, column in columns.items() if name not in outcomes}
        note = (
            f"Taken for an effect of {joined(design.conditions)}, and so not adjusted for unless "
            f"you choose it: {joined(outcomes)}."
        )
        design = replace(design, notes=(*design.notes, note))
    waiting = {
        name: column
        for name, column in columns.items()
        if name in design.offered and name != "dye" and _is_usable(design, column)
    }
    while waiting := {n: c for n, c in waiting.items() if n not in design.adjusted}:
        options = list(_worthwhile(design, waiting, Residuals(screened, design.matrix)))
        if not options:
            break
        _, design = max(options, key=lambda option: option[0])
    return design if design.random_block else _with_unit(design, columns, screened)


def _worthwhile(
    design: StudyDesign, columns: dict[str, Column], residuals: Residuals
) -> Iterator[tuple[tuple[bool, bool, float], StudyDesign]]:
    """The priority of each column that deserves to enter, and the design with it.

    Leaving out a real batch costs more than taking in an idle one, so a column that is named like
    a batch or a subject has the lower hurdle.
    """
    for name, column in columns.items():
        evidence, is_block = residuals.evidence(_matrix(column)), isinstance(column, Factor)
        if evidence.is_clear or (evidence.is_suggestive and is_block and is_named_as_block(name)):
            wider = with_column(design, name, column)
            if wider and wider.residual_df >= (1 if is_block else _MIN_DF_BESIDE_A_COVARIATE):
                # A fixed term may account for all that a random block seems to, and a few pairs
                # would leave too little to judge the other columns by.
                is_fixed = wider.random_block is design.random_block
                yield (is_fixed, _single_share(column) <= 0.5, evidence.z), wider


def with_singles_kept(design: StudyDesign, screened: Floats) -> StudyDesign:
    """A fixed block learns nothing from a sample that is alone in its level, such as a patient who
    gave one tissue of two. Where that loses much, the block is made a random one.

    With correlation ρ, a paired sample tells 1 / (1 - ρ) times as much as a single one. So a block
    stays fixed when ρ is high, which is also where a consensus correlation is too liberal.
    """
    for name, block in design.blocks.items():
        single = _single_share(block)
        if not design.random_block and single > 1 - _MIN_INFORMATION_KEPT:
            others = {n: b for n, b in design.blocks.items() if n != name}
            mixed = replace(design, blocks=others, random_block=(name, block))
            paired = (1 - single) / (1 - consensus_correlation(mixed, screened.T))
            if paired / (paired + single) < _MIN_INFORMATION_KEPT:
                return mixed
    return design


def _with_unit(design: StudyDesign, columns: dict[str, Column], screened: Floats) -> StudyDesign:
    """With the nested unit that matters most, if any does, as the random block. Its own block
    stays only if that explains more than the units within it account for."""
    units = nested_units(design, columns)
    if not units:
        return design
    residuals = Residuals(screened, design.matrix)
    evidence = {name: residuals.evidence(unit.incidence) for name, (_, unit) in units.items()}
    best = max(units, key=lambda name: evidence[name].z)
    if not (evidence[best].is_suggestive and evidence[best].ratio >= _MIN_UNIT_RATIO):
        return design
    parent, unit = units[best]
    if not (evidence[best].is_clear or is_named_as_block(parent)):
        return design
    if parent in design.blocks:
        without = replace(design, blocks={n: b for n, b in design.blocks.items() if n != parent})
        shares = Residuals(screened, without.matrix)
        block = design.blocks[parent].incidence
        within = remainder(unit.incidence, basis(np.hstack([without.matrix, block])))
        if shares.evidence(block).ratio < _MIN_UNIT_RATIO * shares.evidence(within).ratio:
            design = without
    return with_column(design, best, unit) or design


def _is_usable(design: StudyDesign, column: Column) -> bool:
    """Whether few samples are of unknown level, and enough share theirs with another."""
    if not isinstance(column, Factor):
        return True
    has_pairs = design.cell_levels and np.sum(np.bincount(column.codes) > 1) >= _FEWEST_PAIRS
    most_single = _MAX_SINGLE_SHARE if has_pairs else 0.5
    is_known = column.unknown <= _MAX_UNKNOWN_SHARE * len(column.codes)
    return is_known and _single_share(column) <= most_single


def _single_share(column: Column) -> float:
    """The share of the samples that are alone in their level of a block."""
    if not isinstance(column, Factor):
        return 0.0
    return float(np.sum(np.bincount(column.codes) == 1) / len(column.codes))


def _matrix(column: Column) -> Floats:
    return column.incidence if isinstance(column, Factor) else column[:, None] / column.std()


def _added_rank(matrix: Floats, column: Column) -> int:
    return len(basis(remainder(_matrix(column), basis(matrix))).T)
