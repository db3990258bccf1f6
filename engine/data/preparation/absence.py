"""Genes that are missing throughout a condition because they are off there, as a knocked-out
protein is. Left missing, the strongest responses of a study would be the ones never tested."""

import dataclasses

import numpy as np
import pandas as pd
from scipy.special import expit

from exprism.engine.arrays import Bools, Floats, Ints
from exprism.engine.data.preparation.normalise import channel_pairs
from exprism.engine.data.study import Study
from exprism.engine.design.columns import is_batch_of_conditions
from exprism.engine.design.factors import Factor
from exprism.engine.design.roles import column_roles, condition_groups
from exprism.engine.wording import counted, listed

FDR = 0.01
LIMIT_PERCENTILE = 1
_FEWEST_ABSENT, _SEEN_ELSEWHERE = 3, 0.75
_MIN_Z = 4
_LEVEL_BLUR = 0.25
"""In log2 units: gaps in a slightly fainter gene also say how a gene may go missing."""
_DRAWN_VALUES = 200_000
_MOST_COMPARED = 2000
_MANY_GENES, _MANY_SHARE = 10, 0.05


def absent_values(study: Study) -> Bools | None:
    """Which log values are missing with the rest of their condition, beyond chance; None if none.

    Genes with as many gaps in other places say how often that would happen by chance. Faint genes
    have the most gaps, so genes are accepted from the brightest down, to a false discovery rate.
    """
    if study.library_sizes is not None or channel_pairs(study.factors):
        return None
    gaps = np.isnan(study.values)
    columns = np.flatnonzero(~gaps.all(axis=0))
    rows = np.flatnonzero(gaps[:, columns].any(axis=1) & ~gaps.all(axis=1))
    if not len(rows) or not _gaps_mean_faint(study, rows):
        return None
    groups = condition_groups(study.factors)
    columns = columns[groups[columns] >= 0]
    cells = Factor.of(groups[columns].astype(str).tolist())
    if len(cells.levels) < 2:
        return None
    sheet, gaps = study.factors.iloc[columns], gaps[np.ix_(rows, columns)]
    units, batches = _units_and_batches(sheet, cells)
    measured = ~_lacking(gaps, batches).any(axis=1)
    rows, gaps = rows[measured], _lacking(gaps[measured], units.incidence)
    unit_cells = Factor(cells.levels, cells.codes[np.unique(units.codes, return_index=True)[1]])
    empty = _empty_cells(gaps, unit_cells)
    is_absent = _is_absence(empty @ np.bincount(unit_cells.codes), gaps.sum(axis=1), gaps.shape[1])
    # Tables that were joined have many such genes, and few other gaps.
    if not 0 < is_absent.sum() <= max(_MANY_GENES, _MANY_SHARE * len(study.genes), len(rows) / 2):
        return None
    chance = _chance_of_absence(gaps[~is_absent], unit_cells)[gaps.sum(axis=1)]
    accepted = _beyond_chance(np.nanmean(study.values[rows], axis=1), is_absent, chance)
    absent = np.zeros(study.values.shape, dtype=bool)
    absent[np.ix_(rows[accepted], columns)] = empty[accepted][:, cells.codes]
    return absent if len(accepted) else None


def absent_filled(study: Study, absent: Bools) -> Study:
    """With these values at the detection limit, or at their gene's lowest value if that is less."""
    limit = np.nanpercentile(study.values, LIMIT_PERCENTILE)
    lowest = np.fmin(np.fmin.reduce(study.values, axis=1, keepdims=True), limit)
    rows = absent.any(axis=1)
    labels = np.where(study.names[rows] == "", study.genes[rows], study.names[rows])
    return dataclasses.replace(study, values=np.where(absent, lowest, study.values)).noting(
        f"Set {counted(int(absent.sum()), 'missing value')} to the detection limit ({limit:.3g} in "
        f"log2), for {counted(len(labels), 'gene')} absent from a whole condition: "
        f"{listed(labels)}. Such fold changes are rough."
    )


def _gaps_mean_faint(study: Study, gapped: Ints) -> bool:
    """So they do in qPCR and where 0 is missing. Elsewhere a gap may be a spot that was flagged,
    unless the genes with gaps are clearly the fainter ones (Wilcoxon's rank sum)."""
    if study.source_scale in ("protein", "ct"):
        return True
    ranks = pd.DataFrame(study.values).mean(axis=1).rank().to_numpy()
    genes, size = int(np.isfinite(ranks).sum()), len(gapped)
    shortfall = size * (genes + 1) / 2 - ranks[gapped].sum()
    return bool(shortfall > _MIN_Z * np.sqrt(size * (genes - size) * (genes + 1) / 12))


def _units_and_batches(sheet: pd.DataFrame, cells: Factor) -> tuple[Factor, Floats]:
    """What goes missing together: repeated runs of one subject, and (samples, batches) for the
    batches that hold whole conditions."""
    samples = np.arange(len(sheet))
    units, batches = Factor(tuple(map(str, samples)), samples), [np.empty((len(sheet), 0))]
    for name in column_roles(sheet).blocks:
        block = Factor.of(sheet[name].tolist())
        if block.groups(cells):
            batches += [block.incidence] * is_batch_of_conditions(name, block.levels)
        elif cells.groups(block) and len(block.levels) < len(units.levels):
            units = block
    return units, np.hstack(batches)


def _lacking(gaps: Bools, incidence: Floats) -> Bools:
    """(genes, levels): whether a gene has no value in a level."""
    return np.asarray(~gaps @ incidence == 0)


def _empty_cells(gaps: Bools, cells: Factor) -> Bools:
    """`_lacking`, of the conditions that have replicates."""
    return _lacking(gaps, cells.incidence) & (np.bincount(cells.codes) > 1)


def _is_absence(in_empty_cells: Ints, gaps: Ints, samples: int) -> Bools:
    """Whether a gene lacks whole conditions, and is well seen outside them."""
    needed = np.maximum(_SEEN_ELSEWHERE * (samples - in_empty_cells), 2)
    return np.asarray((in_empty_cells >= _FEWEST_ABSENT) & (samples - gaps >= needed))


def _chance_of_absence(scattered: Bools, cells: Factor) -> Floats:
    """For 0, 1, ... gaps: the chance that they make an absence, if they fall on the samples as
    those of these genes do. A sample's log odds are Rasch's pairwise estimate."""
    samples = len(cells.codes)
    some = scattered[:: 1 + len(scattered) // _MOST_COMPARED].astype(np.float64)
    only_first = np.log(some.T @ (1 - some) + 1)
    log_odds = (only_first - only_first.T).mean(axis=1)
    draws = max(_DRAWN_VALUES // samples, 1000)
    propensity = log_odds + np.random.default_rng(0).logistic(size=(draws, samples))
    lost_at = (-propensity).argsort(axis=1).argsort(axis=1) + 1
    emptied = np.zeros((draws, samples + 1), dtype=np.int64)
    for cell, size in enumerate(np.bincount(cells.codes)):
        emptied[np.arange(draws), lost_at[:, cells.codes == cell].max(axis=1)] = size * (size > 1)
    absences = _is_absence(emptied.cumsum(axis=1), np.arange(samples + 1), samples)
    return np.asarray(absences.sum(axis=0) / (draws + 1))


def _beyond_chance(levels: Floats, is_absent: Bools, chance: Floats) -> Ints:
    """The most absent genes, from the brightest, among which few are expected by chance. Each other
    gene of that brightness stands for as many as the odds that its gaps had made an absence."""
    absent = np.flatnonzero(is_absent)
    absent = absent[np.argsort(-levels[absent], kind="stable")]
    odds = (chance / (1 - chance))[~is_absent]
    tenths, bins = np.unique(levels[~is_absent].round(1), return_inverse=True)
    brighter = expit((tenths - levels[absent, None]) / _LEVEL_BLUR)
    expected = brighter @ np.bincount(bins, odds)
    passing = np.flatnonzero(expected <= FDR * np.arange(1, len(absent) + 1))
    return absent[: passing.max(initial=-1) + 1]
