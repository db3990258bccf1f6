"""The dose-response steps from the sample sheet to each series' design and isotonic fits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.engine.arrays import Floats, Ints
from exprism.engine.data.dataset import Dataset
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.data.study import Study
from exprism.engine.design.adjustment import with_column
from exprism.engine.design.choice import interacting_columns, read_design
from exprism.engine.design.columns import CHANNEL_COLUMNS
from exprism.engine.design.factors import Factor
from exprism.engine.design.gene_model import GeneModel, model_cost, model_genes
from exprism.engine.design.linear_model import LinearFit, fit_genes
from exprism.engine.design.study_design import StudyDesign
from exprism.engine.dose.adjusted import adjusted_means, adjusted_values, fit_adjusted
from exprism.engine.dose.batches import dose_batches
from exprism.engine.dose.columns import dose_factors
from exprism.engine.dose.isotonic import Fit, fit_isotonic
from exprism.engine.dose.series import Series, SeriesPlan
from exprism.engine.dose.sheet import read_series
from exprism.engine.dose.subgroups import groups_apart, sex_with_own_doses
from exprism.engine.steps import Cost, step
from exprism.engine.workflows.dose_settings import DoseSettings


@step()
def sheet_factors(data: Dataset, settings: DoseSettings) -> tuple[list[str], list[str]]:
    """The factors that could be the dose, and those that could separate series."""
    factors = data.study.factors
    grouping = [name for name in factors if 1 < factors[name].nunique() <= len(factors) // 2]
    return dose_factors(factors), [name for name in grouping if name not in CHANNEL_COLUMNS]


@step("dose_factor", "split_by", "adjust")
def sheet_plan(data: Dataset, settings: DoseSettings) -> SeriesPlan:
    """The series before any sample is excluded, for controls that cannot wait for preparation."""
    return _plan(data.study, settings, settings.split_by)


@step(prepared, "dose_factor", "split_by", "adjust", "pool_groups")
def series_plan(data: Dataset, settings: DoseSettings) -> SeriesPlan:
    """The study's dose series."""
    study = prepared(data, settings)
    plan = _plan(study, settings, settings.split_by)
    is_open = settings.split_by is None and not settings.pool_groups
    return _separated(study, settings, plan) if is_open else plan


def _plan(study: Study, settings: DoseSettings, split_by: Sequence[str] | None) -> SeriesPlan:
    choices = (settings.dose_factor, split_by, settings.adjust)
    return read_series(study.factors, study.samples, *choices)


def _separated(study: Study, settings: DoseSettings, plan: SeriesPlan) -> SeriesPlan:
    """The plan with each series parted, if its groups differ in their doses or trends."""
    modifiers = {
        name: _modifiers(study, plan, one, settings)
        or sex_with_own_doses(study, _doses_only(plan, one))
        for name, one in plan.series.items()
    }
    columns = next(filter(None, modifiers.values()), ())
    if not columns or columns[0].casefold() in map(str.casefold, settings.adjust or ()):
        return plan
    parted = _plan(study, settings, (*plan.split_by, *columns))
    for name in (name for name, modifier in modifiers.items() if modifier == columns):
        design = _design(study, plan, plan.series[name], settings)
        if groups := groups_apart(study, design, columns):
            plan = plan.with_parts(name, parted, groups)
    return plan


def chosen_compound(data: Dataset, settings: DoseSettings) -> str:
    """The name of the series that the settings choose."""
    return series_plan(data, settings).name(settings.compound)


@step(series_plan)
def series_design(data: Dataset, settings: DoseSettings, compound: str) -> StudyDesign:
    """What a series is adjusted for. Its cells are the doses; reference channels come last."""
    plan = series_plan(data, settings)
    return _design(prepared(data, settings), plan, plan.series[compound], settings)


def _doses_only(plan: SeriesPlan, series: Series) -> StudyDesign:
    samples = np.append(series.columns, series.references).astype(np.int64)
    doses = Factor(series.labels, np.append(series.dose, [-1] * len(series.references)).astype(int))
    return StudyDesign(samples, (plan.factor,), doses)


def _design(study: Study, plan: SeriesPlan, series: Series, settings: DoseSettings) -> StudyDesign:
    bare = _doses_only(plan, series)
    # Shared controls make a column that names the series look confounded with the dose. And once
    # doses are joined, one that only names them would look like a block.
    confounded = series.batches.confounded if series.batches else ()
    sheet = study.factors.assign(**dict.fromkeys([*plan.split_by, *confounded], ""))
    for name in series.batches.columns if series.batches else ():
        # A batch must stay in the log ratios, where it would cancel if both channels had it.
        labels = sheet[name].to_numpy(copy=True)
        labels[list(series.references)] = labels[series.columns[0]]
        sheet[name] = labels
    design = read_design(
        replace(study, factors=sheet), bare.conditions, settings.adjust, bare.samples, bare.cells
    )
    return _with_batches(design, series, sheet)


def _with_batches(design: StudyDesign, series: Series, sheet: pd.DataFrame) -> StudyDesign:
    """Batches that hold whole doses enter without evidence, since the doses that they join are
    equal only beside them. Those that the user has declined stay on offer."""
    if series.batches is None:
        confounded = sheet.iloc[series.columns][list(design.confounded)]
        declined = dose_batches(confounded, series.dose, series.labels, None)
        return replace(design, offered=design.offered + declined.columns) if declined else design
    for name in series.batches.columns:
        if name not in design.adjusted:
            batch = Factor.of(sheet[name].iloc[design.samples].tolist())
            design = with_column(design, name, batch) or design
    return replace(design, confounded=design.confounded + series.batches.confounded)


@step(series_plan)
def response_modifiers(data: Dataset, settings: DoseSettings, compound: str) -> tuple[str, ...]:
    """Columns such as sex that the series pools, although the response depends on them."""
    plan = series_plan(data, settings)
    return _modifiers(prepared(data, settings), plan, plan.series[compound], settings)


def _modifiers(
    study: Study, plan: SeriesPlan, series: Series, settings: DoseSettings
) -> tuple[str, ...]:
    names = interacting_columns(study, _doses_only(plan, series), settings.adjust)
    return tuple(name for name in names if name not in plan.split_by)


def batches_alike(data: Dataset, settings: DoseSettings) -> DoseSettings | None:
    """The settings that analyse the chosen series without its batches of whole doses, if any."""
    plan, compound = series_plan(data, settings), chosen_compound(data, settings)
    if (batches := plan.series[compound].batches) is None:
        return None
    adjusted = series_design(data, settings, compound).adjusted
    others = [name for name in adjusted if name not in batches.columns]
    # Naming the dye keeps a control that has one to itself as the arrays' reference.
    others += ["dye"] * bool(plan.series[compound].references)
    adjust = tuple(others) or ("none",)
    split_by = plan.separating if plan.parts_with(compound) else plan.split_by
    return replace(settings, adjust=adjust, split_by=split_by, compound=compound)


def _model_cost(data: Dataset, settings: DoseSettings, compound: str) -> Cost:
    return model_cost(prepared(data, settings), series_design(data, settings, compound))


@step(series_design, "one_correlation", cost=_model_cost)
def gene_model(data: Dataset, settings: DoseSettings, compound: str) -> GeneModel:
    """Each gene's linear model with dose as a factor, and the prior of the variances."""
    study, design = prepared(data, settings), series_design(data, settings, compound)
    model = model_genes(study, design, level_channels=settings.normalise != "none")
    return replace(model, one_correlation=settings.one_correlation)


def design_values(data: Dataset, settings: DoseSettings, compound: str) -> Floats:
    """The (genes, samples) values to which an adjusted series' curves are fitted.

    Those of counts are the prepared ones. Only their tests use voom's values and weights.
    """
    study, model = prepared(data, settings), gene_model(data, settings, compound)
    is_counts = study.library_sizes is not None
    return study.values.take(model.design.samples, axis=1) if is_counts else model.values


@step(gene_model, cost=_model_cost)
def _unweighted_fit(data: Dataset, settings: DoseSettings, compound: str) -> LinearFit:
    model = gene_model(data, settings, compound)
    if prepared(data, settings).library_sizes is None:
        return model.fit
    values = design_values(data, settings, compound)
    return fit_genes(model.design, values, correlation=model.correlation)


def curve_seconds(genes: int, doses: int, independent: bool) -> float:
    """The time of one pass over the genes' dose means."""
    return genes * (6e-9 * doses**2 if independent else 2e-7 + 4e-9 * doses**3)


def _fitting_cost(data: Dataset, settings: DoseSettings, compound: str) -> Cost:
    design, genes = series_design(data, settings, compound), len(prepared(data, settings).genes)
    samples, doses = len(design.samples), len(design.cells.levels)
    seconds = 1e-8 * genes * samples + curve_seconds(genes, doses, not design.adjusted)
    return Cost("Fitting curves", seconds, genes * (16 * samples + 64 * doses))


@step(_unweighted_fit, cost=_fitting_cost)
def fitted(data: Dataset, settings: DoseSettings, compound: str) -> Fit:
    """Isotonic means and trend statistics."""
    design = series_design(data, settings, compound)
    if not design.adjusted:
        return fit_isotonic(*series_values(data, settings, compound))
    linear = _unweighted_fit(data, settings, compound)
    return fit_adjusted(adjusted_means(design, design_values(data, settings, compound), linear))


def series_values(
    data: Dataset, settings: DoseSettings, compound: str, rows: Ints | slice = slice(None)
) -> tuple[Floats, Ints]:
    """Genes' values in order of dose, less what is adjusted for, and the dose of each."""
    steps = (data, settings, compound)
    series, design = series_plan(data, settings).series[compound], series_design(*steps)
    if not design.adjusted:
        return prepared(data, settings).values[rows].take(series.columns, axis=1), series.dose
    coefficients, means = _unweighted_fit(*steps).coefficients[rows], fitted(*steps).means[rows]
    return adjusted_values(design, design_values(*steps)[rows], coefficients, means), series.dose
