"""The dose-response steps from isotonic fits to responding genes, with their shapes."""

from dataclasses import dataclass

import numpy as np

from exprism.engine.arrays import Bools, Floats, Ints
from exprism.engine.data.dataset import Dataset
from exprism.engine.design.noisy_conditions import cell_variances, reweighted
from exprism.engine.dose.adjusted import adjusted_means, fit_adjusted
from exprism.engine.dose.batch_weights import weighted_q_values
from exprism.engine.dose.batches import JOINER
from exprism.engine.dose.block_permutation import balanced_block, block_permutation_p_values
from exprism.engine.dose.chi_bar import null_level_chances
from exprism.engine.dose.effective import minimum_effective_doses
from exprism.engine.dose.exact import misfit_p_values, moderated, trend_p_values, with_variances
from exprism.engine.dose.isotonic import STATISTICS, Fit
from exprism.engine.dose.levels import distinct_rows
from exprism.engine.dose.permutation import permutation_p_values
from exprism.engine.dose.series import Series
from exprism.engine.dose.shapes import select_steps
from exprism.engine.multiple_testing import q_values
from exprism.engine.steps import Cost, step
from exprism.engine.workflows.dose.series import (
    batches_alike,
    chosen_compound,
    curve_seconds,
    design_values,
    fitted,
    gene_model,
    series_design,
    series_plan,
    series_values,
)
from exprism.engine.workflows.dose_settings import DoseSettings

DIRECTIONS = {1: "up", -1: "down", 0: "flat"}
MISFIT_LEVEL = 0.01


@dataclass(frozen=True)
class Evidence:
    """What the tests, shapes and effective doses are judged on."""

    fit: Fit
    """With moderated variances and, for counts, precision weights, unless those are turned off."""
    chances: Floats
    """Of each number of levels, if there is no trend."""
    variances: Floats | None = None
    """Each dose's relative variance, if the doses are weighted by that."""


@dataclass(frozen=True)
class Tests:
    """A test of every gene."""

    p: Floats
    q: Floats


@dataclass(frozen=True)
class Trends:
    """One series, with the test that the settings chose."""

    compound: str
    series: Series
    fit: Fit
    tests: Tests
    calls: Ints
    """The direction of each gene that passes the filter, and 0 for the others."""


@dataclass(frozen=True)
class Shapes:
    """What each gene's curve looks like."""

    shape: Ints
    kinds: tuple[tuple[str, str], ...]
    """Each shape's direction and steps: ("up", "at 1, 10 µM"), ("", "no step"), or ("", "")
    without replicates."""
    effective: Ints
    """The index of the minimum effective dose, or 0 for none."""

    @property
    def names(self) -> list[str]:
        return [" ".join(kind).strip() for kind in self.kinds]


@dataclass(frozen=True)
class Monotony:
    """The test of each gene's monotone curve against free means."""

    p: Floats

    @property
    def rejected(self) -> Bools:
        """Whether the gene is flagged as non-monotone."""
        return self.p < MISFIT_LEVEL


def _null_seconds(fit: Fit) -> float:
    """Each pattern of missing values has a null distribution of its own."""
    genes, doses = fit.counts.shape
    patterns = len(distinct_rows(fit.counts)[0])
    integrals = patterns * (1e-7 * doses**2 + 4e-9 * doses**3)
    return float(8e-8 * genes * doses + integrals + curve_seconds(genes, doses, fit.independent))


def _testing_cost(data: Dataset, settings: DoseSettings, compound: str) -> Cost:
    return Cost("Testing for trends", _null_seconds(fitted(data, settings, compound)))


@step(fitted, "moderate", cost=_testing_cost)
def evidence(data: Dataset, settings: DoseSettings, compound: str) -> Evidence:
    """The fit to test. Weights do not change a gene's direction."""
    fit, variances = fitted(data, settings, compound), None
    if settings.moderate:
        model = gene_model(data, settings, compound)
        if (variances := cell_variances(model)) is not None:
            model = reweighted(model, variances)
        if model.weights is not None:
            fit = fit_adjusted(adjusted_means(model.design, model.values, model.fit), fit.direction)
        if model.block_errors is None:
            fit = moderated(fit, model.prior)
        else:
            ranks = np.arange(fit.counts.shape[1])
            error = model.error(ranks[None] - ranks.mean())
            fit = with_variances(fit, error.variances, error.df)
    return Evidence(fit, null_level_chances(fit), variances)


@step(evidence, cost=_testing_cost)
def exact_tests(data: Dataset, settings: DoseSettings, compound: str) -> Tests:
    """E² against its null distribution for normal errors."""
    tested = evidence(data, settings, compound)
    p = trend_p_values(tested.fit, tested.chances)
    if (batches := series_plan(data, settings).series[compound].batches) is None:
        return Tests(p, q_values(p))
    model = gene_model(data, settings, compound)
    if tested.variances is not None:
        model = reweighted(model, tested.variances)
    return Tests(p, weighted_q_values(p, model, batches.columns))


def _permuting_cost(data: Dataset, settings: DoseSettings, compound: str) -> Cost:
    fit, design = fitted(data, settings, compound), series_design(data, settings, compound)
    (genes, doses), samples = fit.counts.shape, len(design.samples)
    refitted = genes if design.adjusted else 0
    if balanced_block(design) is not None:
        refitted = int((fit.observations < samples).sum())
    seconds = genes * (3e-10 * samples + 1.5e-10 * doses**2)
    seconds += 3e-8 * refitted * samples + curve_seconds(refitted, doses, False)
    return Cost("Permuting", seconds * settings.permutations)


@step(fitted, "permutations", "seed", cost=_permuting_cost)
def permutation_tests(data: Dataset, settings: DoseSettings, compound: str) -> dict[str, Tests]:
    """Each of the five statistics against shuffled doses."""
    steps, shuffles = (data, settings, compound), (settings.permutations, settings.seed)
    fit, design = fitted(*steps), series_design(*steps)
    if design.adjusted:
        values, correlation = design_values(*steps), gene_model(*steps).correlation
        permuted = block_permutation_p_values(design, values, correlation, fit, *shuffles)
    else:
        permuted = permutation_p_values(*series_values(*steps), fit, *shuffles)
    permuted[fit.doses < 2] = np.nan
    return {n: Tests(p, q_values(p)) for n, p in zip(STATISTICS, permuted.T, strict=True)}


def chosen_tests(data: Dataset, settings: DoseSettings, compound: str) -> Tests:
    """The permutation test if there are permutations, and otherwise the exact one."""
    if settings.permutations:
        return permutation_tests(data, settings, compound)[settings.statistic]
    return exact_tests(data, settings, compound)


@step(exact_tests, permutation_tests, "statistic", "fdr", "fold_change")
def calls(data: Dataset, settings: DoseSettings, compound: str) -> Ints:
    """The direction of each gene that passes the filter, and 0 for the others."""
    fit = fitted(data, settings, compound)
    passes = (chosen_tests(data, settings, compound).q <= settings.fdr) | (settings.fdr == 1)
    if settings.fold_change > 1:
        passes &= np.abs(fit.change) >= np.log2(settings.fold_change) * (1 - 1e-12)
    return fit.direction * passes


def trends(data: Dataset, settings: DoseSettings) -> Trends:
    """The results for the chosen compound."""
    plan = series_plan(data, settings)
    compound = plan.name(settings.compound)
    steps = (data, settings, compound)
    return Trends(
        compound, plan.series[compound], fitted(*steps), chosen_tests(*steps), calls(*steps)
    )


def only_across_batches(data: Dataset, settings: DoseSettings) -> Bools:
    """The genes that respond only if batches that hold whole doses are taken as alike."""
    called = trends(data, settings).calls
    alike = batches_alike(data, settings)
    return np.asarray((called == 0) & (trends(data, alike or settings).calls != 0))


@step(calls, "compound")
def ranking(data: Dataset, settings: DoseSettings) -> Ints:
    """The genes' rows, from the strongest trend down."""
    tested = trends(data, settings)
    return np.lexsort((-tested.fit.statistics[:, 0], tested.tests.p))


def _shaping_cost(data: Dataset, settings: DoseSettings) -> Cost:
    fit = fitted(data, settings, chosen_compound(data, settings))
    return Cost("Finding shapes and effective doses", 2 * _null_seconds(fit))


@step(evidence, "compound", "alpha", cost=_shaping_cost)
def shapes(data: Dataset, settings: DoseSettings) -> Shapes:
    """Shapes and minimum effective doses, for the chosen compound."""
    plan = series_plan(data, settings)
    compound = plan.name(settings.compound)
    fit, series = evidence(data, settings, compound).fit, plan.series[compound]
    # A level that joins several doses steps at the lowest of them.
    labels = np.array([label.partition(JOINER)[0] for label in series.short_labels])
    steps = select_steps(fit)
    # No curve steps at the control, so that column is free to hold the direction.
    steps[:, 0] = steps.any(axis=1) & (fit.direction > 0)
    rows, shape = distinct_rows(np.column_stack([steps, fit.freedom > 0]))
    kinds = tuple(_kind(row[0], labels[1:][row[1:-1]], row[-1]) for row in rows.astype(bool))
    return Shapes(shape, kinds, minimum_effective_doses(fit, settings.alpha))


@step(evidence, "compound", cost=_shaping_cost)
def monotony(data: Dataset, settings: DoseSettings) -> Monotony:
    """For the chosen compound."""
    tested = evidence(data, settings, chosen_compound(data, settings))
    return Monotony(misfit_p_values(tested.fit, tested.chances))


def _kind(rising: bool, doses: np.ndarray, replicated: bool) -> tuple[str, str]:
    if not len(doses):
        return "", "no step" if replicated else ""
    unit = doses[-1].partition(" ")[2]
    listed = ", ".join([*(dose.removesuffix(f" {unit}") for dose in doses[:-1]), doses[-1]])
    return "up" if rising else "down", f"at {listed}"
