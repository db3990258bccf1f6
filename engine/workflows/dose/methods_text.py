"""What the dose-response workflow did, in words: its notes and methods paragraph."""

from collections.abc import Iterator

import numpy as np

from exprism.engine.data.dataset import Dataset
from exprism.engine.data.preparation.methods_text import suspect_notes
from exprism.engine.design import methods_text as design_text
from exprism.engine.dose.shapes import STEP_LEVEL
from exprism.engine.wording import counted, listed
from exprism.engine.workflows.dose import benchmark_text
from exprism.engine.workflows.dose.caveats import (
    confounding,
    resolution_warning,
    separation_note,
    steps_given_up,
    trend_warnings,
)
from exprism.engine.workflows.dose.clusters import clustered_sides
from exprism.engine.workflows.dose.series import fitted, gene_model, series_design, series_plan
from exprism.engine.workflows.dose.tables import name_of_test
from exprism.engine.workflows.dose.trends import (
    MISFIT_LEVEL,
    Trends,
    evidence,
    monotony,
    trends,
)
from exprism.engine.workflows.dose_settings import DoseSettings

CITATIONS = (
    "Bartholomew DJ (1959). A test of homogeneity for ordered alternatives. Biometrika 46:36-48.",
    "Kudô A (1963). A multivariate analogue of the one-sided test. Biometrika 50:403-418.",
    "Lin D, Shkedy Z, Yekutieli D, et al. (2007). Testing for trends in dose-response "
    "microarray experiments: a comparison of several testing procedures, multiplicity and "
    "resampling-based inference. Statistical Applications in Genetics and Molecular Biology "
    "6:Article 26.",
    "Freedman D, Lane D (1983). A nonstochastic interpretation of reported significance levels. "
    "Journal of Business and Economic Statistics 1:292-298.",
    *design_text.CITATIONS,
    "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate. Journal of the "
    "Royal Statistical Society B 57:289-300.",
    "Genovese CR, Roeder K, Wasserman L (2006). False discovery control with p-value weighting. "
    "Biometrika 93:509-524.",
    "Williams DA (1971). A test for differences between treatment means when several dose "
    "levels are compared with a zero dose control. Biometrics 27:103-117.",
    "Cheng Y, Church GM (2000). Biclustering of expression data. Proceedings of ISMB 8:93-103.",
    "Lin D, Shkedy Z, Yekutieli D, Amaratunga D, Bijnens L, editors (2012). Modeling Dose-Response "
    "Microarray Data in Early Drug Development Experiments Using R. Springer.",
    *benchmark_text.CITATIONS,
)


def filter_words(settings: DoseSettings) -> str:
    """What a responding gene has passed, such as "q ≤ 0.05"; "" if the filter is off."""
    parts = [f"q ≤ {settings.fdr:g}"] if settings.fdr < 1 else []
    if settings.fold_change > 1:
        parts.append(f"a fold change of at least {settings.fold_change:g}")
    return " and ".join(parts)


def analysis_notes(data: Dataset, settings: DoseSettings) -> tuple[str, ...]:
    """What was left out, assumed or found wanting after preparation."""
    tested, plan = trends(data, settings), series_plan(data, settings)
    design = series_design(data, settings, tested.compound)
    warnings = {name: resolution_warning(data, settings, name) for name in plan.series}
    notes = [
        *plan.notes,
        *_series_notes(data, settings, tested),
        f"{plan.noun.capitalize()}s are compared {design.adjustment_phrase}.",
        *design.notes,
        *trend_warnings(data, settings),
        *suspect_notes(data, settings),
        _weighting(data, settings, tested),
        *_gene_notes(tested),
        f"The columns p and q are those of {name_of_test(settings)}.",
        *(f"{name}: {text}" if name and text else text for name, text in warnings.items()),
        *_cluster_notes(data, settings, tested),
        *(benchmark_text.benchmark_notes(data, settings) if settings.bmd else ()),
    ]
    return tuple(note for note in notes if note)


def _weighting(data: Dataset, settings: DoseSettings, tested: Trends) -> str:
    steps = (data, settings, tested.compound)
    return design_text.weighting_sentence(series_design(*steps), evidence(*steps).variances)


def _series_notes(data: Dataset, settings: DoseSettings, tested: Trends) -> Iterator[str]:
    plan, series = series_plan(data, settings), tested.series
    sizes = zip(series.labels, np.bincount(series.dose), strict=True)
    levels = ", ".join(f"{label} (n = {size})" for label, size in sizes)
    yield f"The levels of '{plan.factor}', in order, are {levels}. The first is the control."
    if len(plan.series) > 1:
        yield (
            f"By {listed(plan.separating)} there are {len(plan.series)} series "
            f"({listed(plan.series, 10)}). These results are for '{tested.compound}'; the setting "
            "'compound' picks another."
        )
    if series.shared:
        yield f"'{tested.compound}' uses {counted(series.shared, 'shared control')}."
    if not tested.fit.freedom.any():
        yield (
            "There are no replicates, so there is no Williams, Marcus or M statistic, shape or "
            f"minimum effective {plan.noun}, and the test has little power."
        )
    design = series_design(data, settings, tested.compound)
    if design.two_colour and "array" not in design.adjusted:
        yield "Each channel counts as an independent sample: array effects are not removed."


def _gene_notes(trend: Trends) -> Iterator[str]:
    fit = trend.fit
    tested = fit.doses > 1
    remarks = {
        "Values at fewer than two levels, so no test": ~tested,
        "The same mean at every level, so flat, with p = 1, and not clustered": (
            tested & (fit.direction == 0)
        ),
        "Missing values, so fitted and tested on those observed": (
            tested & (fit.observations < len(trend.series.dose))
        ),
        "No value at some level, whose mean is interpolated for clustering alone": (
            (trend.calls != 0) & (fit.doses < len(trend.series.labels))
        ),
        "Identical replicates, so some statistics are infinite": (
            np.isinf(fit.statistics).any(axis=1)
        ),
    }
    for remark, genes in remarks.items():
        if genes.any():
            yield f"{remark}: {counted(int(genes.sum()), 'gene')}."


def _cluster_notes(data: Dataset, settings: DoseSettings, tested: Trends) -> Iterator[str]:
    passed = tested.calls != 0
    if filter_words(settings):
        share = f"{passed.sum():,} of {counted(len(passed), 'gene')}"
        yield f"Only genes with {filter_words(settings)} are clustered: {share}."
    if flagged := int((monotony(data, settings).rejected & passed).sum()):
        yield f"A non-monotone curve fits clearly better for {flagged:,} of the clustered genes."
    clustered = clustered_sides(data, settings)
    if loose := sum(int(one.ended_by_phi.sum()) for _, one in clustered):
        yield f"φ ended {counted(loose, 'cluster')} with H still above δ."


def methods_paragraph(data: Dataset, settings: DoseSettings) -> str:
    """The analysis with its actual settings, for a paper."""
    parts = [*_trend_methods(data, settings), _cluster_methods(settings)]
    if settings.bmd:
        parts.append(benchmark_text.benchmark_methods(data, settings))
    return " ".join(filter(None, parts))


def _trend_methods(data: Dataset, settings: DoseSettings) -> Iterator[str]:
    tested, noun = trends(data, settings), series_plan(data, settings).noun
    design = series_design(data, settings, tested.compound)
    yield separation_note(data, settings)
    of = f" in the series {tested.compound}" if tested.compound else ""
    adjusting = f"{design.adjustment_phrase}, " if design.adjusted else ""
    yield (
        "For each gene, increasing and decreasing isotonic means were fitted over "
        f"{len(tested.series.labels)} {noun}s{of} ({counted(len(tested.series.dose), 'sample')}), "
        f"{adjusting}and the better fit gave the direction. Five trend statistics "
        "were computed (Lin et al. 2007)."
    )
    yield steps_given_up(tested.series, noun)
    yield confounding(design, noun)
    if settings.moderate:
        yield design_text.model_sentences(gene_model(data, settings, tested.compound))
    yield _weighting(data, settings, tested)
    if settings.permutations:
        test = f"{name_of_test(settings)} (seed {settings.seed})"
        if design.adjusted:
            test += ", shuffling residuals as the design allows (Freedman and Lane 1983)"
    else:
        general = "" if fitted(data, settings, tested.compound).independent else "; Kudô 1963"
        test = f"the likelihood ratio test of E² (Bartholomew 1959{general})"
    weighted = ""
    if tested.series.batches and not settings.permutations:
        weighted = ", weighted towards genes that differed between batches (Genovese et al. 2006)"
    yield (
        f"Trends were tested in both directions by {test}, with control of the false discovery "
        f"rate (Benjamini and Hochberg 1995){weighted}. Each curve's steps were chosen by backward "
        f"elimination at a Bonferroni-corrected level of {STEP_LEVEL}, and the minimum effective "
        f"{noun} by Williams' step-down test at a two-sided level of {settings.alpha:g} (Williams "
        f"1971). Genes were marked non-monotone where free means fitted better at p < "
        f"{MISFIT_LEVEL}."
    )


def _cluster_methods(settings: DoseSettings) -> str:
    chosen = f"Genes with {filter_words(settings)}" if filter_words(settings) else "All genes"
    values = "isotonic means" if settings.cluster_on == "isotonic" else "observed values"
    form = (
        "median polish and mean absolute residues" if settings.robust else "mean squared residues"
    )
    return (
        f"{chosen} were δ-clustered by direction (Cheng and Church 2000; Lin et al. 2012) on "
        f"their {values}, using {form}, λ = {settings.lambda_:g} and φ = {settings.phi}, "
        f"{'with' if settings.add_rows else 'without'} row addition."
    )
