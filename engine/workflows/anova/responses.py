"""The steps that say which genes respond: the design, the per-gene model and its tests.

Weights, moderation and q-values come from the whole study, so that a gene list shows the same
numbers for its genes as the study does.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from exprism.engine.arrays import Bools, Floats, Ints
from exprism.engine.data.dataset import Dataset
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.design.choice import read_design
from exprism.engine.design.gene_model import GeneModel, model_cost, model_genes
from exprism.engine.design.gene_tests import GeneTests, adjustment_test, moderated_test
from exprism.engine.design.hypotheses import ANY_DIFFERENCE, Hypotheses
from exprism.engine.design.noisy_conditions import cell_variances, misleads, reweighted
from exprism.engine.design.study_design import StudyDesign
from exprism.engine.design.variance_shares import variance_shares
from exprism.engine.errors import InputError
from exprism.engine.steps import Cost, step
from exprism.engine.wording import caseless, joined, listed
from exprism.engine.workflows.anova_profiles import ModelSettings, ResponseSettings

_FITTING = "Testing each gene"


@step(prepared, "variety", "adjust")
def study_design(data: Dataset, settings: ModelSettings) -> StudyDesign:
    """What is compared, and what is adjusted for."""
    if data.gene_list is not None:
        return study_design(data.restricted(None), settings)
    return read_design(prepared(data, settings), settings.variety, settings.adjust)


@step(prepared)
def study_rows(data: Dataset, settings: ModelSettings) -> Ints:
    """Where the prepared genes are among those of the whole study."""
    everything = pd.Index(prepared(data.restricted(None), settings).genes)
    return np.asarray(everything.get_indexer(prepared(data, settings).genes), dtype=np.int64)


def _model_cost(data: Dataset, settings: ResponseSettings) -> Cost:
    return model_cost(prepared(data, settings), study_design(data, settings))


@step(study_design, "variance_trend", "one_correlation", cost=_model_cost)
def model_of(data: Dataset, settings: ResponseSettings) -> GeneModel:
    """The linear model of each of these genes. See `gene_model`."""
    design = study_design(data, settings)
    level_channels = settings.normalise != "none"
    model = model_genes(prepared(data, settings), design, settings.variance_trend, level_channels)
    model = replace(model, one_correlation=settings.one_correlation)
    variances = cell_variances(model)
    if variances is not None and misleads(design, variances):
        return reweighted(model, variances)
    return model


def gene_model(data: Dataset, settings: ResponseSettings) -> GeneModel:
    """The linear models of all genes of the study; `study_rows` finds those of a list."""
    return model_of(data.restricted(None), settings)


@step(study_design, "control")
def hypotheses(data: Dataset, settings: ResponseSettings) -> Hypotheses:
    """What the conditions offer to test. The control is the first of them, unless chosen."""
    design = study_design(data, settings)
    if settings.control is None:
        return Hypotheses(design)
    levels = design.cells.levels
    return Hypotheses(design, levels.index(_spelled(settings.control, levels, "condition")))


def untestable_reason(data: Dataset, settings: ModelSettings) -> str:
    """Why no gene can be tested; "" if they can."""
    design = study_design(data, settings)
    if len(design.cells.levels) < 2 and not adjustment_tests(design):
        return (
            "These samples have no two conditions to compare, so no gene is tested. Conditions "
            "are named in the sample sheet, which the Data page can edit."
        )
    if design.residual_df == 0:
        return "Without replicates a response cannot be told from noise, so no gene is tested."
    return ""


def adjustment_tests(design: StudyDesign) -> list[str]:
    """The fixed blocks and covariates that have a test of their own."""
    return [name for name in design.adjustments if name and name != "array"]


def offered_tests(data: Dataset, settings: ResponseSettings) -> list[str]:
    """The name of every test, the default first. Without replicates, they give only changes."""
    offered = hypotheses(data, settings)
    if names := list(dict.fromkeys([*offered.by_name, *adjustment_tests(offered.design)])):
        return names
    raise InputError(untestable_reason(data, settings))


def chosen_test(data: Dataset, settings: ResponseSettings) -> str:
    """The one asked for; by default, whether the conditions differ at all."""
    offered = offered_tests(data, settings)
    return offered[0] if settings.test is None else _spelled(settings.test, offered, "test")


def chosen_contrasts(data: Dataset, settings: ResponseSettings) -> list[str]:
    """Those asked for; by default, each condition against its control."""
    if settings.contrasts is None:
        return [contrast.name for contrast in hypotheses(data, settings).usual_contrasts]
    offered = offered_tests(data, settings)
    return list(dict.fromkeys(_spelled(name, offered, "test") for name in settings.contrasts))


def confounders(data: Dataset, settings: ResponseSettings, name: str) -> list[str]:
    """The batches or subjects whose own effects would pass for a response in a test."""
    offered = hypotheses(data, settings)
    return offered.confounders(offered.by_name[name]) if name in offered.by_name else []


def title_of(data: Dataset, settings: ResponseSettings, name: str) -> str:
    """A test as a menu or a sentence calls it."""
    title, batches = _title(hypotheses(data, settings), name), confounders(data, settings, name)
    return f"{title} (confounded with {joined(batches)})" if batches else title


def _title(offered: Hypotheses, name: str) -> str:
    hypothesis = offered.by_name.get(name)
    if hypothesis is None:
        return f"{name} (adjusted for)"
    if hypothesis is offered.overall:
        return hypothesis.contrasts[0] if len(hypothesis.weights) == 1 else ANY_DIFFERENCE
    if hypothesis in offered.terms:
        kind = "interaction" if ":" in name else "main effect"
        return f"{name.replace(':', ' × ')} ({kind})"
    return "the trend along the conditions" if name == "variety trend" else name


def _spelled(name: str, offered: Iterable[str], kind: str) -> str:
    """One of the offered names, which may be given in any letter case."""
    names = list(offered)
    for candidate in [name] if name in names else names:
        if caseless(candidate) == caseless(name):
            return candidate
    raise InputError(f"There is no {kind} called '{name}'. These data have {listed(names, 8)}.")


def _test_cost(data: Dataset, settings: ResponseSettings, name: str) -> Cost:
    model = gene_model(data, settings)
    hypothesis = hypotheses(data, settings).by_name.get(name)
    if data.gene_list is not None:
        return Cost(_FITTING, 0)
    if hypothesis is None:
        return _model_cost(data, settings)
    size = model.fit.covariance.size
    seconds = 2e-6 * len(model.values) + 2e-9 * size * len(hypothesis.weights)
    return Cost(_FITTING, seconds, 24.0 * size, "Compare fewer conditions.")


@step(model_of, hypotheses, cost=_test_cost)
def gene_tests(data: Dataset, settings: ResponseSettings, name: str) -> GeneTests:
    """One of the `offered_tests`, for each prepared gene."""
    if data.gene_list is not None:
        return gene_tests(data.restricted(None), settings, name).take(study_rows(data, settings))
    model, offered = gene_model(data, settings), hypotheses(data, settings).by_name
    return moderated_test(model, offered[name]) if name in offered else adjustment_test(model, name)


def chosen_results(data: Dataset, settings: ResponseSettings) -> GeneTests:
    """The results of the `chosen_test`."""
    return gene_tests(data, settings, chosen_test(data, settings))


def responding(data: Dataset, settings: ResponseSettings, name: str) -> Bools:
    """The prepared genes that pass the thresholds in a test."""
    return gene_tests(data, settings, name).passing(settings.fdr, settings.fold_change)


def _pairs_cost(data: Dataset, settings: ResponseSettings) -> Cost:
    model = gene_model(data, settings)
    return Cost(
        "Testing every pair", 5e-7 * len(model.values) * len(model.design.cells.levels) ** 2
    )


@step(model_of, "fdr", "fold_change", cost=_pairs_cost)
def pair_counts(data: Dataset, settings: ResponseSettings) -> Ints:
    """(conditions, conditions): the responding genes that are higher in the row's condition.

    A pair that is not tested, as one of different strata is not, has -1.
    """
    model, rows = gene_model(data, settings), study_rows(data, settings)
    pairs, count = Hypotheses(model.design), len(model.design.cells.levels)
    counts = np.full((count, count), -1)
    for a, b in combinations(range(count), 2):
        if pairs.is_confounded(pair := pairs.pair(a, b)):
            continue
        tests = moderated_test(model, pair).take(rows)
        changes = tests.change[tests.passing(settings.fdr, settings.fold_change)]
        counts[a, b], counts[b, a] = np.sum(changes > 0), np.sum(changes < 0)
    return counts


def _shares_cost(data: Dataset, settings: ResponseSettings) -> Cost:
    design, one_fit = study_design(data, settings), _model_cost(data.restricted(None), settings)
    fits = len(design.adjusted) + 2 ** len(design.conditions)
    return Cost("Splitting each gene's variance", fits * one_fit.seconds / 2, one_fit.memory)


@step(model_of, cost=_shares_cost)
def gene_shares(data: Dataset, settings: ResponseSettings) -> dict[str, Floats]:
    """By term, its share of each prepared gene's variance."""
    rows = study_rows(data, settings)
    shares = variance_shares(gene_model(data, settings))
    return {term: share[rows] for term, share in shares.items()}
