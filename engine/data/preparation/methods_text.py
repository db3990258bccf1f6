"""Preparation in words: for a methods paragraph, and on the suspect samples."""

from collections.abc import Iterator

from exprism.engine.data.dataset import Dataset
from exprism.engine.data.preparation import absence, transform
from exprism.engine.data.preparation.counts import PRIOR_COUNT
from exprism.engine.data.preparation.settings import Preparation
from exprism.engine.data.preparation.steps import (
    absences,
    excluded_ids,
    filled_values,
    floor_in_force,
    has_repeats,
    kept_suspects,
    left_out_note,
    left_out_suspects,
    normalisation_in_force,
    normalised,
    prepared,
    scale_in_force,
    suspects,
    with_exclusions,
)
from exprism.engine.wording import counted

_NORMALISATION_SENTENCES = {
    "none": "No further normalisation was applied.",
    "shift": "Each sample was shifted to the peak of its genes' differences from the others.",
    "shift-within": "Each sample was shifted to the level of its condition's other samples.",
    "reference": "Each sample's mean of the reference genes ({genes}) was subtracted.",
    "median": "Samples were shifted to a common median.",
    "quantile": "Samples were quantile normalised (Bolstad et al. 2003).",
    "quantile-unchanged": "Samples were quantile normalised by their unchanged genes alone.",
    "loess": "Log ratios were normalised within arrays by loess with span 0.3 (Yang et al. 2002).",
    "tmm": "Library sizes were scaled by the trimmed mean of M values (Robinson and Oshlack 2010).",
}
_SCALE_SENTENCES = {
    "log": "Expression values were taken as supplied, as log2 values.",
    "log10": "Log10 values were converted to log2.",
    "protein": "Intensities were log2 transformed, and zeros treated as missing.",
    "intensity": "Intensities were log2 transformed, and non-positive ones treated as missing.",
    "ct": "qPCR cycles were subtracted from 40.",
    "counts": f"Counts were converted to log2 counts per million (prior count {PRIOR_COUNT}).",
}


def suspect_sentences(data: Dataset, settings: Preparation) -> list[str]:
    """One for each suspect sample that is kept."""
    found = suspects(data, settings)
    return [f"{name} {found[name].finding}." for name in kept_suspects(data, settings)]


def suspect_notes(data: Dataset, settings: Preparation) -> list[str]:
    """For an analysis: the suspect samples that it leaves out, and those that it keeps."""
    kept = suspect_sentences(data, settings)
    advice = "Such samples are analysed as labelled. Correct the sample sheet, or exclude them."
    return list(filter(None, [left_out_note(data, settings), *kept, advice if kept else ""]))


def preparation_methods(data: Dataset, settings: Preparation) -> str:
    """Sentences for a methods paragraph; none for data without expression values."""
    if not data.has_expression:
        return ""
    values = _value_sentences(data, with_exclusions(data, settings))
    return " ".join([*_sample_sentences(data, settings), *values, *_gene_sentences(data, settings)])


def _sample_sentences(data: Dataset, settings: Preparation) -> Iterator[str]:
    if settings.exclude_samples:
        yield f"These samples were excluded: {', '.join(settings.exclude_samples)}."
    if names := left_out_suspects(data, settings):
        yield (
            "These samples were left out because, compared with the others, they appeared "
            f"mislabelled, failed or duplicated: {', '.join(names)}."
        )


def _value_sentences(data: Dataset, settings: Preparation) -> Iterator[str]:
    if ids := excluded_ids(data.restricted(None), settings):
        yield f"Rows with these IDs were excluded: {', '.join(ids)}."
    if data.study.background is not None:
        yield "Local background was subtracted."
    if data.study.flagged is not None:
        yield f"Flagged spots were {'kept' if settings.keep_flagged else 'treated as missing'}."
    data, scale = data.restricted(None), scale_in_force(data.study, settings)
    if scale == "counts" and settings.min_count:
        yield (
            f"Genes that reached {settings.min_count} reads in too few samples were removed, as by "
            "edgeR's filterByExpr."
        )
    if scale == "intensity" and (level := floor_in_force(data, settings)):
        yield f"Intensities were floored at {level:.3g} and log2 transformed."
    else:
        yield _SCALE_SENTENCES[scale]
    choice = normalisation_in_force(data, settings)
    methods = [choice.method.removesuffix("-shift"), *["shift"] * choice.method.endswith("-shift")]
    for method in methods:
        yield _NORMALISATION_SENTENCES[method].format(genes=", ".join(choice.reference_genes))
    study = normalised(data, settings)
    if scale != "counts" and study.at_floor is not None and not settings.keep_undetected:
        samples = counted(transform.fewest_detections(study), "sample")
        yield f"Genes above the detection floor in fewer than {samples} were treated as off."


def _gene_sentences(data: Dataset, settings: Preparation) -> Iterator[str]:
    if settings.fill_absent and absences(data, settings) is not None:
        yield (
            "Where a gene was missing from every sample of a condition, beyond chance at a false "
            f"discovery rate of {absence.FDR:.0%}, those values were set to percentile "
            f"{absence.LIMIT_PERCENTILE} of all values."
        )
    if has_repeats(data, settings):
        treated = "kept apart" if settings.duplicates == "keep" else "averaged"
        yield f"Rows with the same ID were {treated}."
    if settings.max_missing < 100:
        yield f"Genes with more than {settings.max_missing:g}% missing values were removed."
    if settings.min_sd:
        yield f"Genes with a standard deviation below {settings.min_sd:g} were removed."
    if data.gene_list is not None:
        yield "The analysis was restricted to a list of genes."
    genes, samples = prepared(data, settings).values.shape
    yield f"This gave {counted(genes, 'gene')} in {counted(samples, 'sample')}."


def filled_sentence(data: Dataset, settings: Preparation, row: int) -> str:
    """Says so if some values of this prepared gene were filled in."""
    if (filled := filled_values(data, settings)) is None or not filled[row].any():
        return ""
    level = prepared(data, settings).values[row, filled[row]].max()
    return (
        f"It is undetected in {counted(int(filled[row].sum()), 'sample')}, which count as the "
        f"detection limit ({level:.3g}), so its fold change is rough."
    )
