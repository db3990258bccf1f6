"""From values as read to normalised log values. Each change leaves a note with its count."""

import dataclasses
from collections.abc import Callable

import numpy as np

from exprism.engine.arrays import Floats
from exprism.engine.data.preparation import counts, normalise
from exprism.engine.data.preparation.brightness import (
    Normalisation,
    measured_counts,
    measured_genes,
    sample_shifts,
    tmm_errors,
)
from exprism.engine.data.preparation.floor import floor_levelled
from exprism.engine.data.preparation.reference_genes import reference_shifts
from exprism.engine.data.preparation.unchanged_quantiles import unchanged_curves
from exprism.engine.data.study import SCALES, Scale, Study
from exprism.engine.design.roles import condition_groups
from exprism.engine.errors import InputError
from exprism.engine.wording import counted, listed

_LAST_CYCLE = 40


def spots_corrected(study: Study, keep_flagged: bool) -> Study:
    """Subtract the background; flagged spots and infinite values become missing."""
    if study.background is not None:
        study = _changed(
            study, study.values - study.background, "Subtracted each spot's background."
        )
    if (flagged := study.flagged) is not None and flagged.any():
        amount = counted(int(flagged.sum()), "value")
        if keep_flagged:
            study = study.noting(f"Kept {amount} of flagged spots.")
        else:
            values = np.where(flagged, np.nan, study.values)
            study = _changed(study, values, f"Set {amount} of flagged spots to missing.")
    if (infinite := np.isinf(study.values)).any():
        note = f"Set {counted(int(infinite.sum()), 'infinite value')} to missing."
        study = _changed(study, np.where(infinite, np.nan, study.values), note)
    return dataclasses.replace(study, background=None, flagged=None)


def on_log2_scale(study: Study, scale: Scale, floor: float) -> Study:
    """Values on any scale but counts, as log2 values that rise with expression."""
    if scale == "intensity":
        return _logged(study, floor)
    if scale == "protein":
        return _logged(study, 0)
    if scale == "log10":
        return _changed(study, study.values * np.log2(10), "Turned log10 values into log2.")
    if scale == "ct":
        note = f"Turned qPCR cycles into {_LAST_CYCLE} - Ct, so that more expression is higher."
        return _changed(study, _LAST_CYCLE - study.values, note)
    if study.scale != "log":
        return study.noting(f"As asked, no logarithm was taken of the {SCALES[study.scale]}.")
    return study.noting("Used the values as log2 values.")


def _logged(study: Study, floor: float) -> Study:
    """log2 of intensities. Those below a positive floor are raised to it; else they are missing."""
    if floor > 0:
        low, values = int((study.values < floor).sum()), np.maximum(study.values, floor)
        note = f"Raised {counted(low, 'value')} below {floor:.3g} to that floor"
        flat = int((np.fmax.reduce(values, axis=1) == floor).sum())
        note += f", which leaves {counted(flat, 'row')} constant." if flat else "."
    else:
        non_positive = study.values <= 0
        low, values = int(non_positive.sum()), np.where(non_positive, np.nan, study.values)
        note = f"Set {counted(low, 'value')} at or below zero to missing, having no logarithm."
    if low:
        study = study.noting(note)
    return _changed(study, np.log2(values, out=values), "Took log2 of the intensities.")


def logged_counts(study: Study, min_count: int, min_samples: int | None, method: str) -> Study:
    """log2 counts per million of the genes that pass the low-count filter."""
    if (negative := np.argwhere(study.values < 0)).size:
        gene, sample = study.genes[negative[0, 0]], study.samples[negative[0, 1]]
        raise InputError(
            f"Counts cannot be negative, but '{gene}' is in sample '{sample}'. "
            "Read the file again as intensities or logs."
        )
    depths = _depths(study)
    if min_count:
        study = _well_counted(study, min_count, min_samples or smallest_group(study))
        depths = _depths(study)
    if method.startswith("tmm"):
        study, depths = _tmm_scaled(study, depths, corrected=method == "tmm-shift")
    note = (
        f"Turned counts into log2 counts per million, with a prior count of {counts.PRIOR_COUNT}."
    )
    return dataclasses.replace(
        study,
        values=counts.log_cpm(study.values, depths),
        voom_values=counts.voom_log_cpm(study.values, depths),
        library_sizes=depths,
        at_floor=study.values == 0,
    ).noting(note)


def _tmm_scaled(study: Study, depths: Floats, corrected: bool) -> tuple[Study, Floats]:
    """The study with its notes, and the effective library sizes."""
    factors = counts.tmm_factors(study.values)
    depths = depths * factors
    study = study.noting(
        f"Scaled library sizes by TMM factors from {factors.min():.2f} to {factors.max():.2f}."
    )
    if not corrected:
        return study, depths
    measured = _require_genes(measured_counts(study.values, depths, study.factors))
    factors = np.exp2(tmm_errors(measured, condition_groups(study.factors)))
    note = (
        f"Corrected those by {factors.min():.2f} to {factors.max():.2f}, to level the unchanged "
        "genes: TMM follows a response that is mostly one way."
    )
    return study.noting(note), depths * factors


def normalised(study: Study, choice: Normalisation) -> Study:
    """Apply any normalisation but TMM, which `logged_counts` does, and say why."""
    if choice.method == "loess":
        return _loess(study)
    if choice.method in ("none", "tmm", "tmm-shift"):
        return study.noting(f"Did not normalise: {choice.reason}.") if choice.reason else study
    if choice.method == "quantile-shift":
        study = normalised(study, Normalisation("quantile", choice.reason))
        choice = Normalisation("shift", "quantiles follow a response that is mostly one way")
    apply, note = _correction(study, choice)
    note += f", since {choice.reason}." if choice.reason else "."
    study = _changed(study, apply(study.values), note)
    if study.voom_values is not None:
        return dataclasses.replace(study, voom_values=apply(study.voom_values))
    return floor_levelled(study)


def _correction(study: Study, choice: Normalisation) -> tuple[Callable[[Floats], Floats], str]:
    samples = counted(len(study.samples), "sample")
    if choice.method == "median":
        return normalise.median_normalised, f"Shifted {samples} to one median"
    if choice.method == "quantile":
        note = f"Gave {samples} one distribution by quantile normalisation"
        return normalise.quantile_normalised, note
    if choice.method == "quantile-unchanged":
        curves = unchanged_curves(_measured(study), condition_groups(study.factors))
        return curves.apply, f"Gave the unchanged genes of {samples} one distribution"
    if choice.method == "reference":
        shifts, basis = (
            reference_shifts(study, choice.reference_genes),
            listed(choice.reference_genes),
        )
    else:
        between = choice.method == "shift"
        shifts = sample_shifts(_measured(study), condition_groups(study.factors), between=between)
        basis = "the unchanged genes" if between else "each condition's replicates"
    span = f"{-shifts.max():+.2f} to {-shifts.min():+.2f} in log2"
    return lambda values: values - shifts, f"Normalised {samples} to level {basis} ({span})"


def _measured(study: Study) -> Floats:
    return _require_genes(measured_genes(study.values, study.at_floor, study.factors))


def _require_genes(measured: Floats) -> Floats:
    if not len(measured):
        raise InputError("No gene varies, so there is nothing to level the samples by.")
    return measured


def _loess(study: Study) -> Study:
    pairs = normalise.channel_pairs(study.factors)
    if not pairs:
        raise InputError(
            "Loess normalisation needs two-colour arrays: two samples with the same array and "
            "different dyes in the sample sheet. Choose another normalisation."
        )
    values = normalise.loess_normalised(study.values, pairs)
    notes = [f"Removed the dye bias of {counted(len(pairs), 'array')} by loess."]
    if lost := int(np.isnan(values).sum() - np.isnan(study.values).sum()):
        notes.append(f"Set {counted(lost, 'value')} to missing for lack of the other channel.")
    if len(alone := np.delete(study.samples, np.ravel(pairs))):
        amount = counted(len(alone), "sample")
        notes.append(f"Loess passed over {amount} without a second channel: {listed(alone)}.")
    return _changed(study, values, *notes)


def _well_counted(study: Study, min_count: int, needed: int) -> Study:
    kept = counts.well_counted(study.values, min_count, needed)
    if not kept.any():
        raise InputError(f"No gene has {min_count:,} reads often enough. Lower the minimum count.")
    return study.take_genes(kept).noting(
        f"Left out {counted(int((~kept).sum()), 'row')} with too few reads: under {min_count:,} "
        f"at the median depth, judged for groups of {counted(needed, 'sample')}."
    )


def smallest_group(study: Study) -> int:
    """In how few samples a gene may be on: those of one condition.

    Where no condition has replicates, or none is known, it is a tenth of the samples.
    """
    groups = condition_groups(study.factors)
    sizes = np.unique(groups[groups >= 0], return_counts=True)[1]
    if len(sizes) > 1 and sizes.max() > 1:
        return int(sizes.min())
    return max(len(groups) // 10, 1 if len(sizes) > 1 else min(2, len(groups)))


def fewest_detections(study: Study) -> int:
    """In how many samples a gene must leave the floor: a small condition's, or part of a large."""
    return min(smallest_group(study), max(3, len(study.samples) // 10))


def _depths(study: Study) -> Floats:
    depths: Floats = np.nansum(study.values, axis=0)
    if len(empty := study.samples[depths == 0]):
        raise InputError(f"There are no reads in {listed(empty)}. Exclude that to go on.")
    return depths


def _changed(study: Study, values: Floats, *notes: str) -> Study:
    return dataclasses.replace(study, values=values).noting(*notes)
