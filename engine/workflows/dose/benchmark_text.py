"""The benchmark-dose analysis in words: its headline, notes and methods."""

import math
from collections.abc import Iterator

from exprism.engine.data.dataset import Dataset
from exprism.engine.dose.bmd.departure import (
    BELOW_THE_LOWEST_DOSE,
    MOST_SENSITIVE_SET,
    PERCENTILE,
    RANK,
    Departure,
)
from exprism.engine.dose.bmd.protocols import (
    ACTIVITY_FDR,
    FEWEST_GENES_IN_A_SET,
    PROTOCOLS,
    SCREEN_FOLD_CHANGE,
    SCREEN_LEVEL,
    Protocol,
)
from exprism.engine.dose.series import Series
from exprism.engine.wording import counted, joined
from exprism.engine.workflows.dose import benchmark
from exprism.engine.workflows.dose.departures import (
    Potency,
    most_sensitive_first,
    part_potencies,
    potency,
)
from exprism.engine.workflows.dose.series import chosen_compound, series_plan
from exprism.engine.workflows.dose_settings import DoseSettings

CITATIONS = (
    "Crump KS (1984). A new method for determining allowable daily intakes. Fundamental and "
    "Applied Toxicology 4:854-871.",
    "Buckland ST, Burnham KP, Augustin NH (1997). Model selection: an integral part of inference. "
    "Biometrics 53:603-618.",
    "Larras F, Billoir E, Baillard V, et al. (2018). DRomics: a turnkey tool to support the use of "
    "the dose-response framework for omics data in ecological risk assessment. Environmental "
    "Science and Technology 52:14461-14468.",
    "Auerbach S, Casey W, Chang D, et al. (2024). Standard Methods for Development of EPA "
    "Transcriptomic Assessment Products (ETAPs). U.S. Environmental Protection Agency.",
    "NTP (2018). National Toxicology Program Approach to Genomic Dose-Response Modeling. NTP "
    "Research Report 5. doi:10.22427/NTP-RR-5.",
)


def dose_text(dose: float, unit: str = "") -> str:
    """A dose to three significant digits, without an exponent where none is needed."""
    return f"{float(f'{dose:.3g}'):,.12g} {unit}".strip()


def response_words(settings: DoseSettings) -> str:
    """Such as "1.349 SD"."""
    if settings.bmr_type == "relative":
        return f"a {settings.bmr_percent:g}% change in expression"
    return f"{benchmark.benchmark_response(settings).size:g} SD"


def set_rule(protocol: Protocol) -> str:
    """What makes a gene set active."""
    share = f" and {protocol.min_coverage:.0%} of its members" if protocol.min_coverage else ""
    return f"at least {FEWEST_GENES_IN_A_SET} genes{share}"


def headline(data: Dataset, settings: DoseSettings, results: dict[str, Potency]) -> str:
    """The chosen compound's point of departure, or why there is none. That of a parted series is
    its more sensitive part's."""
    chosen = chosen_compound(data, settings)
    lowest = most_sensitive_first(data, settings, results)[0]
    sentence = _departure_sentence(data, settings, lowest, results[lowest])
    if lowest == chosen:
        return sentence
    return f"{lowest} is more sensitive than {chosen}, so the figures are for {lowest}. {sentence}"


def _departure_sentence(
    data: Dataset, settings: DoseSettings, compound: str, result: Potency
) -> str:
    series = series_plan(data, settings).series[compound]
    if not result.active:
        doses = f"doses of one {joined(series.batches.columns)}" if series.batches else "doses"
        return f"No point of departure: no gene differs between the {doses} at q ≤ {ACTIVITY_FDR}."
    if not result.departures:
        no_set = "" if result.sets is None else ", and no gene set has enough of them"
        return (
            f"No point of departure: it needs {RANK} responding genes with a BMD, not "
            f"{len(result.kept)}{no_set}."
        )
    first, unit = result.departures[0], series.unit
    lowest = benchmark.model_fits(data, settings, compound).lowest_dose
    early = f"{counted(result.below_the_doses, 'gene')} had responded in full"
    if first.basis == BELOW_THE_LOWEST_DOSE:
        return (
            f"The point of departure is below {dose_text(lowest, unit)}, where {early}. Only lower "
            "doses can place it."
        )
    sentence = _estimate_sentence(first, unit)
    if first.basis.startswith(MOST_SENSITIVE_SET) and result.departures[1:]:
        sentence += (
            f" The {RANK}th lowest BMDL of all genes is {dose_text(result.departures[1].bmdl)}."
        )
    if first.bmd < lowest / 3:
        sentence += " That is extrapolated well below the lowest dose."
    if result.below_the_doses:
        sentence += f" Not counted: {early} at the lowest dose."
    return sentence


def _estimate_sentence(estimate: Departure, unit: str) -> str:
    kind, source = f"{RANK}th lowest", "the genes"
    if estimate.basis.startswith(MOST_SENSITIVE_SET):
        name = estimate.basis.removeprefix(MOST_SENSITIVE_SET)
        kind = "median"
        source = f"the most sensitive gene set, '{name}' ({estimate.genes} genes)"
    return (
        f"Point of departure: {dose_text(estimate.bmdl, unit)} (95% bootstrap interval "
        f"{dose_text(estimate.bmdl_low)} to {dose_text(estimate.bmdl_high)}), the {kind} BMDL of "
        f"{source}. Allowing for any model, it is {dose_text(estimate.bmdl_any_model)}."
    )


def tally(settings: DoseSettings, result: Potency) -> str:
    """How many genes have a BMD, and why the others have none."""
    reasons = result.genes["rejected"]
    counts = reasons[reasons != ""].value_counts()
    rejected = "; ".join(f"{count:,} {reason}" for reason, count in counts.items())
    return (
        f"At {response_words(settings)}, {(reasons == '').sum():,} of "
        f"{counted(len(reasons), 'modelled gene')} have a BMD."
    ) + (f" Rejected: {rejected}." if rejected else "")


def unmodelled_doses(series: Series) -> str:
    """Says so if batches keep some doses out of the curves."""
    if series.batches is None:
        return ""
    return (
        f"Curves use only the control's {joined(series.batches.columns)}: "
        f"{len(series.comparable)} of {len(series.batches.doses)} doses."
    )


def benchmark_notes(data: Dataset, settings: DoseSettings) -> Iterator[str]:
    """What was modelled, left out and concluded."""
    compound, result = chosen_compound(data, settings), potency(data, settings)
    fits = benchmark.model_fits(data, settings, compound)
    series = series_plan(data, settings).series[compound]
    yield unmodelled_doses(series)
    if turning := benchmark.screen(data, settings, compound).without_trend:
        yield f"Modelled for a quadratic trend, without a monotone one: {counted(turning, 'gene')}."
    if series.unit:
        yield f"Benchmark doses are in {series.unit}."
    if series.amounts[0] > 0:
        yield "No sample has dose 0, so each curve's baseline is extrapolated."
    if negative := int((fits.data.means <= 0).any(axis=1).sum()):
        yield f"A mean of 0 or less, so no exponential 3 model: {counted(negative, 'gene')}."
    yield tally(settings, result)
    if idle := len(benchmark.kept(result.genes)) - len(result.kept):
        yield (
            f"A BMD but no response at q ≤ {ACTIVITY_FDR}, so no part in gene sets or points of "
            f"departure: {counted(idle, 'gene')}."
        )
    yield headline(data, settings, part_potencies(data, settings))


def benchmark_methods(data: Dataset, settings: DoseSettings) -> str:
    """The sentences of the methods paragraph."""
    protocol = PROTOCOLS[settings.protocol]
    doses = len(series_plan(data, settings).amounts(chosen_compound(data, settings)))
    models = [model.title for model in protocol.models if model.parameters <= doses]
    genes = "responding genes"
    if not settings.permutations:
        genes += ", and to those with a quadratic trend at the same rate (Larras et al. 2018)"
    if settings.fdr == 1:
        genes = f"all genes, of which only those responding at q ≤ {ACTIVITY_FDR} were summarised"
    if protocol.source:
        genes = (
            f"genes with p < {SCREEN_LEVEL} in Williams' test and a {SCREEN_FOLD_CHANGE}-fold "
            f"change, as in the {protocol.title} approach ({protocol.source})"
        )
    limits = {"BMD/BMDL": protocol.max_bmd_over_bmdl, "BMDU/BMDL": protocol.max_bmdu_over_bmdl}
    rules = [f"{ratio} ≤ {limit:g}" for ratio, limit in limits.items() if math.isfinite(limit)]
    by_set = (
        f"the gene set of lowest median BMD (among those with a BMD for {set_rule(protocol)}), "
    )
    return (
        f"The {joined(models)} models were fitted by maximum likelihood, "
        f"with constant variance, to {genes}. The benchmark dose (BMD; Crump 1984) for "
        f"{response_words(settings)} came from the model of least AIC, with one-sided 95% "
        "profile-likelihood bounds (BMDL and BMDU) and an average over the models by Akaike "
        "weights (Buckland et al. 1997). Bounds for any model were the extreme BMDs among the "
        "curves, of all models, that an F test could not tell from the chosen one. A BMD was kept "
        f"if within the doses, with fit p > {protocol.min_fit_p:g} and {joined(rules)}. "
        f"If any gene responded at q ≤ {ACTIVITY_FDR}, "
        f"points of departure were taken from {by_set if data.gene_sets else ''}the {RANK}th gene "
        f"and the {PERCENTILE}th percentile, with intervals from resampling the genes."
    )
