"""Which normalisation the samples need, if any.

Values are logs, genes x samples. `groups` numbers each sample's condition, with -1 for unknown.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.engine.arrays import Bools, Floats, Ints
from exprism.engine.data.preparation.counts import log_cpm, tmm_factors
from exprism.engine.data.preparation.imbalance import balanced
from exprism.engine.data.preparation.normalise import column_quantiles
from exprism.engine.data.preparation.peaks import (
    FEWEST_GENES,
    FEWEST_PROFILES,
    LARGEST_MODEST_SHIFT,
    NEGLIGIBLE,
    is_one_step,
)
from exprism.engine.data.preparation.unchanged_genes import Comparison
from exprism.engine.data.preparation.unchanged_quantiles import quantiles_distort
from exprism.engine.data.study import Scale
from exprism.engine.design.roles import condition_groups

_MANY_READS, _FEWEST_READS = 30, 10
_MOST_GENES = 5000
_LARGEST_IN_LOGS = 1.25
"""Files of logs are mostly normalised already: if replicates agree, more than this is biology."""
_MOST_BEYOND_A_PEAK = 0.05
_TELLING_LOG_ODDS = 0.5
_EVEN_DEPTHS = 0.1
"""In log2 units: the least that two conditions' library sizes are expected to differ."""
_QUANTILES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])


@dataclass(frozen=True)
class Normalisation:
    """A method of NORMALISATIONS and, if it was chosen automatically, the evidence as a clause."""

    method: str
    reason: str = ""
    reference_genes: tuple[str, ...] = ()


def measured_genes(values: Floats, at_floor: Bools | None, sheet: pd.DataFrame) -> Floats:
    """An even spread of the genes that vary, never reach a floor and are mostly observed, freed of
    any unbalanced batch."""
    usable = 2 * np.isnan(values).sum(axis=1) <= values.shape[1]
    usable &= np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    if at_floor is not None and (above := usable & ~at_floor.any(axis=1)).sum() >= FEWEST_GENES:
        usable = above
    rows = np.flatnonzero(usable)
    return balanced(values[rows[:: 1 + len(rows) // _MOST_GENES]], sheet)


def measured_counts(counts: Floats, depths: Floats, sheet: pd.DataFrame) -> Floats:
    """The same for counts, as log-CPM: the genes with enough reads for little counting noise."""
    reads = counts.mean(axis=1) * (counts > 0).all(axis=1)
    least = _MANY_READS if np.sum(reads >= _MANY_READS) >= FEWEST_GENES else _FEWEST_READS
    return measured_genes(log_cpm(counts[reads >= least], depths), None, sheet)


def for_counts(counts: Floats, sheet: pd.DataFrame) -> Normalisation:
    """TMM, with a correction where a response has dragged it."""
    counted, groups = counts[(counts > 0).all(axis=1)], condition_groups(sheet)
    if len(counted) < FEWEST_PROFILES or counts.shape[1] < 3 or groups.min() == groups.max():
        return Normalisation("tmm")
    depths = counted.sum(axis=0) * tmm_factors(counted)
    measured = measured_counts(counted, depths, sheet)
    return Normalisation("tmm-shift" if _is_dragged(measured, groups, depths) else "tmm")


def sample_shifts(values: Floats, groups: Ints, between: bool = True) -> Floats:
    """How much brighter each sample is than the average one, or than its condition's."""
    comparison = Comparison(values, groups)
    shifts = comparison.within + (comparison.between[comparison.groups] if between else 0)
    return np.asarray(shifts - shifts.mean())


def tmm_errors(normalised: Floats, groups: Ints) -> Floats:
    """How far TMM has left the unchanged genes of each sample's condition above the average."""
    comparison = Comparison(normalised, groups, rescaled=True)
    shifts = comparison.between[comparison.groups]
    return np.asarray(shifts - shifts.mean())


def for_logs(values: Floats, groups: Ints, scale: Scale) -> Normalisation:
    """The method for values that `measured_genes` has picked, and that were read on this scale."""
    if values.shape[1] < 2:
        return Normalisation("none")
    if len(values) < FEWEST_GENES:
        return _for_panel(values, groups, scale)
    comparison = Comparison(values, groups)
    replicates = comparison.replicates_differ_in_shape(column_quantiles(values, _QUANTILES))
    if replicates or comparison.conditions_differ_in_gain():
        method = "quantile-unchanged" if quantiles_distort(values, groups) else "quantile"
        differing = "replicates" if replicates else "conditions"
        return Normalisation(method, f"{differing} differ in the spread of their values")
    return _by_shifts(comparison, _LARGEST_IN_LOGS if scale.startswith("log") else np.inf)


def _for_panel(values: Floats, groups: Ints, scale: Scale) -> Normalisation:
    """A panel may have no unchanged genes at all, so it is left alone unless they show."""
    if len(values) < FEWEST_PROFILES:
        return Normalisation(
            "none", f"under {FEWEST_PROFILES} genes are too few to judge brightness by"
        )
    comparison = Comparison(values, groups)
    if scale == "ct" and comparison.is_uneven:
        return Normalisation("shift", "replicates differ in loading")
    if comparison.df and (comparison.unchanged or _moves_as_one(comparison)):
        return _by_shifts(comparison, LARGEST_MODEST_SHIFT)
    return Normalisation("none", "no group of unchanged genes stands out in this panel")


def _moves_as_one(panel: Comparison) -> bool:
    """Whether replicates agree, and nearly all genes take one step between the conditions."""
    error = panel.unblocked_noise * panel.error_ratio / np.sqrt(len(panel.differences))
    is_level = not panel.is_uneven
    return is_level and panel.shift_is_uniform(margin=4) and is_one_step(panel.between, error)


def _by_shifts(comparison: Comparison, largest: float) -> Normalisation:
    """A shift of a whole condition, while replicates agree, is brightness up to `largest`."""
    shift = abs(float(comparison.between[comparison.largest]))
    plausible = LARGEST_MODEST_SHIFT if comparison.is_ratios else largest
    uniform = comparison.shift_is_uniform()
    is_brightness = uniform and (shift <= plausible or not comparison.df)
    finding = f"most genes differ between conditions by about {2**shift:.2f}-fold"
    if comparison.is_uneven:
        uneven = "samples of one condition differ in overall brightness"
        expected = comparison.spread_of(comparison.within) * comparison.error_ratio
        # Uneven replicates show that the logs were not normalised, so any size is plausible.
        is_brightness |= comparison.shift_is_uniform(margin=8) and not comparison.is_ratios
        if np.isinf(largest) or is_brightness or shift < max(4 * expected, LARGEST_MODEST_SHIFT):
            return Normalisation("shift", uneven)
        return Normalisation("shift-within", f"{uneven}; that {finding} was taken for a response")
    if is_brightness and not _others_stay_at_zero(comparison):
        return Normalisation("shift", finding)
    if uniform:
        return Normalisation(
            "none", f"{finding} while replicates agree, which was taken for a response"
        )
    return Normalisation("none", "no difference in overall brightness stands out")


def _others_stay_at_zero(comparison: Comparison) -> bool:
    """Whether the genes outside the largest shift gather at zero, as if it were their response."""
    shift = comparison.between[comparison.largest]
    differences = comparison.differences[:, comparison.largest] * np.sign(shift)
    noise = comparison.unblocked_noise * comparison.error_ratio
    at_zero, mirrored = (np.sum(np.abs(differences - at) < noise) for at in (0, 2 * abs(shift)))
    is_group = at_zero - mirrored > max(1.5 * np.sqrt(at_zero + mirrored), len(differences) / 20)
    return bool(is_group and at_zero > 2 * np.sum(differences < -2 * noise))


def _is_dragged(normalised: Floats, groups: Ints, depths: Floats) -> bool:
    """Whether a one-sided response has pulled TMM with it, so that the peak of
    unchanged genes lies clearly off zero."""
    if len(normalised) < FEWEST_PROFILES:
        return False
    comparison = Comparison(normalised, groups, rescaled=True)
    shift = comparison.between[comparison.largest]
    differences = comparison.differences[:, comparison.largest]
    noise = comparison.noise * comparison.error_ratio
    at_peak, at_zero = (np.mean(np.abs(differences - at) < noise) for at in (shift, 0))
    least_shift = max(2 * NEGLIGIBLE, 5 * noise / np.sqrt(len(differences)))
    # A panel may be all rises and falls, whose weakest make a peak with the others beyond it.
    beyond = np.mean(np.sign(shift) * (differences - shift) > 3 * noise)
    is_weakest = len(differences) < FEWEST_GENES and beyond > _MOST_BEYOND_A_PEAK
    # Rises and falls make a hump at each end, and TMM is right to lie in the dip between them.
    far_end = np.nanquantile(differences, [0.05, 0.95]).sum() - shift
    near, far = (np.mean(np.abs(differences - at) < 2 * noise) for at in (shift, far_end))
    # Many genes can show that zero lies lower than the far end too.
    at_far_end = np.mean(np.abs(differences - far_end) < noise)
    rim = at_peak if len(differences) < FEWEST_GENES else min(at_peak, 0.9 * at_far_end)
    is_mirrored = far > 0.75 * near and at_zero < rim
    if not comparison.df or abs(shift) <= least_shift:
        return False
    log_odds = _log_odds_by_depth(comparison, depths)
    if is_mirrored and log_odds < -_TELLING_LOG_ODDS:
        return False
    is_backed = len(differences) < FEWEST_GENES and log_odds > _TELLING_LOG_ODDS
    is_narrow = comparison.unchanged and (is_backed or not (is_weakest or is_mirrored))
    return bool(is_narrow or at_peak > max(1.15 * at_zero, 0.3))


def _log_odds_by_depth(comparison: Comparison, depths: Floats) -> float:
    """Of the largest shift against TMM, if conditions differ in depth only as replicates do.

    Each implies a difference in the library sizes, which then has Student's t distribution.
    """
    logs, groups = np.log2(depths), comparison.groups
    means = np.bincount(groups, logs) / comparison.sizes
    error = max(comparison.spread_of(logs - means[groups]) * comparison.error_ratio, _EVEN_DEPTHS)
    by_tmm = means[comparison.largest] - means[comparison.sizes.argmax()]
    implied = by_tmm + np.array([0, comparison.between[comparison.largest]])
    tmm, shifted = np.log1p(np.square(implied / error) / comparison.df)
    return float((tmm - shifted) * (comparison.df + 1) / 2)
