"""The step that every workflow starts from: values as read, to log values of unique genes."""

import dataclasses

import numpy as np
import pandas as pd

from exprism.engine.arrays import Bools, Ints
from exprism.engine.data.dataset import Dataset
from exprism.engine.data.preparation import absence, brightness, filters, floor, transform
from exprism.engine.data.preparation.brightness import Normalisation
from exprism.engine.data.preparation.normalise import channel_pairs
from exprism.engine.data.preparation.peaks import FEWEST_GENES
from exprism.engine.data.preparation.reference_genes import useful_housekeeping
from exprism.engine.data.preparation.settings import Preparation
from exprism.engine.data.study import Scale, Study
from exprism.engine.data.suspects import Suspect, find_suspects
from exprism.engine.design.roles import condition_groups
from exprism.engine.errors import InputError
from exprism.engine.settings import parameters
from exprism.engine.steps import Cost, step
from exprism.engine.wording import counted

_SECONDS_PER_VALUE = {"none": 2e-8, "loess": 1.5e-7, "quantile-unchanged": 1.5e-7}
_ROWS_TO_JUDGE_BY = 20_000
_FEWEST_REFERENCE_READS = 20


def scale_in_force(study: Study, settings: Preparation) -> Scale:
    """What the values are treated as."""
    if settings.log2 is None:
        return study.scale
    if not settings.log2:
        return "log"
    return "intensity" if study.scale == "log" else study.scale


@step("floor")
def floor_in_force(data: Dataset, settings: Preparation) -> float:
    """The one chosen; else the noise level of one-channel data with many non-positive values."""
    return floor.noise_floor(data.study) if settings.floor is None else settings.floor


@step()
def has_repeats(data: Dataset, settings: Preparation) -> bool:
    """Whether any ID has several rows."""
    return len(set(data.study.genes)) < len(data.study.genes)


@step()
def exclusion_choices(data: Dataset, settings: Preparation) -> dict[str, str]:
    """Labels for the IDs that one might exclude."""
    rows = filters.excludable_ids(data.study)
    return {gene: f"{gene} ({counted(size, 'row')})" for gene, size in rows.items()}


@step("exclude_ids")
def excluded_ids(data: Dataset, settings: Preparation) -> tuple[str, ...]:
    """Those chosen; else the placeholders."""
    chosen = settings.exclude_ids
    return filters.placeholders(data.study) if chosen is None else chosen


def _usable(study: Study, data: Dataset, settings: Preparation) -> Study:
    study = filters.without_samples(study, settings.exclude_samples)
    study = filters.without_ids(study, excluded_ids(data.restricted(None), settings))
    return transform.spots_corrected(study, settings.keep_flagged)


def _logged(study: Study, data: Dataset, settings: Preparation) -> Study:
    scale = scale_in_force(study, settings)
    level = floor_in_force(data.restricted(None), settings) if scale == "intensity" else 0
    return floor.floor_marked(transform.on_log2_scale(study, scale, level))


def _judging_cost(data: Dataset, settings: Preparation) -> Cost:
    return Cost(
        "Comparing the samples", 1e-3 * len(data.study.samples) + 5e-9 * data.study.values.size
    )


@step(
    "normalise", "reference_genes", "keep_flagged", "log2", "exclude_samples",
    excluded_ids, floor_in_force, cost=_judging_cost,
)  # fmt: skip
def normalisation_in_force(data: Dataset, settings: Preparation) -> Normalisation:
    """The one chosen; else the one that the samples call for."""
    scale = scale_in_force(data.study, settings)
    method = settings.normalise or ("reference" if settings.reference_genes else None)
    if method == "reference" and not settings.reference_genes:
        return Normalisation("none", "no reference genes are chosen yet")
    if method:
        return Normalisation(method, reference_genes=settings.reference_genes)
    if scale != "counts" and channel_pairs(data.study.factors):
        return Normalisation(
            "none", "the models take out the effects of two-colour arrays and their dyes"
        )
    rows = np.arange(len(data.study.genes))
    study = data.study.take_genes(rows[:: 1 + len(rows) // _ROWS_TO_JUDGE_BY])
    study = _usable(study, data, settings)
    if housekeeping := _housekeeping(study, data, settings):
        return Normalisation("reference", "those are housekeeping genes", housekeeping)
    if scale == "counts":
        return brightness.for_counts(study.values, study.factors)
    study = _logged(study, data, settings)
    measured = brightness.measured_genes(study.values, study.at_floor, study.factors)
    return brightness.for_logs(measured, condition_groups(study.factors), scale)


def _housekeeping(study: Study, data: Dataset, settings: Preparation) -> tuple[str, ...]:
    """The genes that qPCR or another panel should be referred to, if any."""
    scale = scale_in_force(study, settings)
    if scale != "ct" and len(study.genes) >= FEWEST_GENES:
        return ()
    if scale == "counts":
        reads = np.where(study.values >= _FEWEST_REFERENCE_READS, study.values, np.nan)
        study = dataclasses.replace(study, values=np.log2(reads))
    else:
        study = _logged(study, data, settings)
    return useful_housekeeping(study, condition_groups(study.factors), is_qpcr=scale == "ct")


def _normalising_cost(data: Dataset, settings: Preparation) -> Cost:
    size = data.study.values.size
    seconds = size * _SECONDS_PER_VALUE.get(normalisation_in_force(data, settings).method, 6e-8)
    return Cost("Preparing the values", seconds, 32 * size, "Use fewer samples.")


@step("min_count", "min_samples", "keep_undetected", normalisation_in_force, cost=_normalising_cost)
def normalised(data: Dataset, settings: Preparation) -> Study:
    """Normalised log values, still a row for each row of the file."""
    scale, choice = scale_in_force(data.study, settings), normalisation_in_force(data, settings)
    if choice.method.startswith("tmm") and scale != "counts":
        raise InputError("TMM is for counts that are being logged. Choose another normalisation.")
    study = _usable(data.study, data, settings)
    if scale == "counts":
        study = transform.logged_counts(
            study, settings.min_count, settings.min_samples, choice.method
        )
    else:
        study = _logged(study, data, settings)
    if np.isnan(study.values).all():
        raise InputError("No value is left to analyse: all are missing, flagged or not positive.")
    study = transform.normalised(study, choice)
    if scale != "counts" and not settings.keep_undetected:
        study = floor.undetected_flattened(study, transform.fewest_detections(study))
    return dataclasses.replace(study, scale="log", source_scale=scale)


def _checking_cost(data: Dataset, settings: Preparation) -> Cost:
    genes, samples = normalised(data, settings).values.shape
    seconds = 2e-8 * genes * samples + 1.5e-6 * samples**2
    return Cost("Checking the samples", seconds, 64 * samples**2, "Use fewer samples.")


@step(normalised, cost=_checking_cost)
def suspects(data: Dataset, settings: Preparation) -> dict[str, Suspect]:
    """By name. They are judged by all genes and the automatic design, so all pages agree."""
    if data.gene_list is not None:
        return suspects(data.restricted(None), settings)
    study = normalised(data, settings)
    return {study.samples[each.column]: each for each in find_suspects(study)}


def left_out_suspects(data: Dataset, settings: Preparation) -> list[str]:
    """The samples that `prepared` leaves out unasked."""
    if settings.keep_suspects:
        return []
    return [name for name, suspect in suspects(data, settings).items() if suspect.plain]


def kept_suspects(data: Dataset, settings: Preparation) -> list[str]:
    """The others, which are analysed as labelled."""
    left_out = left_out_suspects(data, settings)
    return [name for name in suspects(data, settings) if name not in left_out]


def with_exclusions(data: Dataset, settings: Preparation) -> Preparation:
    """The preparation in force: the suspects that it leaves out are among its excluded samples."""
    chosen = {name: getattr(settings, name) for name in parameters(Preparation)}
    excluded = (*settings.exclude_samples, *left_out_suspects(data, settings))
    return dataclasses.replace(Preparation(**chosen), exclude_samples=excluded)


def left_out_note(data: Dataset, settings: Preparation) -> str:
    """Why they are left out; "" if none is."""
    names = left_out_suspects(data, settings)
    findings = "; ".join(f"{name} {suspects(data, settings)[name].finding}" for name in names)
    return findings and f"Excluded {counted(len(names), 'sample')} automatically: {findings}."


def _merged(study: Study, settings: Preparation) -> Study:
    merge = filters.repeats_numbered if settings.duplicates == "keep" else filters.repeats_averaged
    return merge(study)


def absences(data: Dataset, settings: Preparation) -> pd.DataFrame | None:
    """For the genes that are off in a condition, by ID: which values are missing for that cause."""
    return _absences(data.restricted(None), with_exclusions(data, settings))


@step(normalised, "duplicates")
def _absences(data: Dataset, settings: Preparation) -> pd.DataFrame | None:
    study = normalised(data, settings)
    if not np.isnan(study.values).any():
        return None
    study = _merged(study, settings)
    if (absent := absence.absent_values(study)) is None:
        return None
    return pd.DataFrame(absent, index=study.genes)[absent.any(axis=1)]


def _to_fill(data: Dataset, settings: Preparation, study: Study) -> Bools | None:
    if not settings.fill_absent or (absent := absences(data, settings)) is None:
        return None
    return np.asarray(absent.reindex(study.genes, fill_value=False), dtype=bool)


@step(Preparation, "keep_suspects", "fill_absent")
def prepared(data: Dataset, settings: Preparation) -> Study:
    """Log values of unique genes, cut down to the data's gene list."""
    if data.gene_list is not None:
        return filters.on_list(prepared(data.restricted(None), settings), data.gene_list)
    study = normalised(data, with_exclusions(data, settings))
    if note := left_out_note(data, settings):
        study = study.noting(note)
    study = _merged(study, settings)
    if (absent := _to_fill(data, settings, study)) is not None:
        study = absence.absent_filled(study, absent)
    return filters.varying(filters.well_observed(study, settings.max_missing), settings.min_sd)


@step(prepared)
def filled_values(data: Dataset, settings: Preparation) -> Bools | None:
    """Which `prepared` values stand at the detection limit, and were not measured."""
    return _to_fill(data, settings, prepared(data, settings))


def filled_column(data: Dataset, settings: Preparation) -> dict[str, Ints]:
    """For a table of genes: how many of each one's values were filled in, if any were."""
    filled = filled_values(data, settings)
    return {} if filled is None else {"undetected_samples": filled.sum(axis=1)}
