"""The profiles that can be clustered or drawn, and which of them suit the data."""

from dataclasses import replace

import numpy as np

from exprism.engine.data.dataset import Dataset
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.design.columns import condition_labels
from exprism.engine.design.factors import Factor
from exprism.engine.design.levels import condition_factor
from exprism.engine.design.roles import column_roles
from exprism.engine.errors import InputError
from exprism.engine.steps import step
from exprism.engine.workflows.anova import model, responses
from exprism.engine.workflows.anova.model import GeneProfiles
from exprism.engine.workflows.anova_profiles import AnovaSettings

INPUT_PHRASES = {
    "changes": "log2 fold changes",
    "adjusted": "adjusted log2 values",
    "effects": "gene × variety effects",
    "ratios": "log2 ratios",
    "values": "log2 values",
}


@step(model.design, model.ratios)
def inputs(data: Dataset, settings: AnovaSettings) -> tuple[str, ...]:
    """What can be clustered, the best first.

    Two conditions give each gene one change and no shape, so their samples come first.
    """
    design = responses.study_design(data, settings)
    conditions = len(design.cells.levels)
    two_colour = model.ratios(data, settings) is not None
    available = {
        "changes": conditions > 1,
        "adjusted": bool(design.adjustments) and (conditions > 1 or not design.within_arrays),
        "ratios": two_colour,
        "values": True,
        "effects": not model.design(data, settings).unsupported_reason,
    }
    offered = [name for name in available if available[name]]
    if conditions == 2 and design.residual_df:
        offered.insert(2, offered.pop(0))  # The changes go third.
    return tuple(offered)


def input_in_force(data: Dataset, settings: AnovaSettings) -> str:
    """The chosen input, or else the best that the data have."""
    offered = inputs(data, settings)
    if settings.input is None or settings.input in offered:
        return settings.input or offered[0]
    reasons = {
        "changes": "Fold changes take two conditions or more.",
        "adjusted": "Nothing is adjusted for.",
        "ratios": "Log ratios take two dyes on each array.",
        "effects": model.design(data, settings).unsupported_reason,
    }
    raise InputError(f"{reasons[settings.input]} Cluster by {' or '.join(offered)} instead.")


@step(responses.model_of, responses.hypotheses, model.effects, model.ratios)
def gene_profiles(data: Dataset, settings: AnovaSettings, source: str) -> GeneProfiles:
    """One of the `inputs`, for every prepared gene."""
    study = prepared(data, settings)
    if source == "changes":
        return _changes(data, settings)
    if source == "effects":
        if model.fit(data, settings).effect_variance == 0:
            raise InputError("The gene × variety variance is not above zero. Cluster by changes.")
        return model.effects(data, settings)
    if source == "ratios" and (ratios := model.ratios(data, settings)):
        return _with_factors(data, settings, ratios)
    if source == "adjusted":
        return _with_factors(data, settings, _adjusted(data, settings))
    samples = np.arange(len(study.samples))
    return _with_factors(
        data, settings, GeneProfiles(study.genes, study.samples, study.values, samples)
    )


def _changes(data: Dataset, settings: AnovaSettings) -> GeneProfiles:
    """Each condition's log2 fold change from the control, whose own column is zero."""
    offered, fit = responses.hypotheses(data, settings), responses.gene_model(data, settings).fit
    levels = offered.design.cells.levels
    identity = np.eye(len(levels))
    changes = fit.estimates(identity - identity[offered.control])
    changes = changes[responses.study_rows(data, settings)]
    changes[np.isnan(changes).sum(axis=1) == len(levels) - 1] = np.nan
    factors = offered.design.cell_levels
    return GeneProfiles(
        prepared(data, settings).genes,
        np.array(levels, dtype=object),
        changes,
        factors=factors if len(factors) > 1 else {},
        controls=identity[offered.control] > 0,
    )


def _adjusted(data: Dataset, settings: AnovaSettings) -> GeneProfiles:
    """The samples of the conditions, less their fitted blocks and covariates."""
    fitted, study = responses.gene_model(data, settings), prepared(data.restricted(None), settings)
    design, rows = fitted.design, responses.study_rows(data, settings)
    compared = design.cells.codes >= 0
    values = fitted.adjusted(study.values[:, design.samples])[np.ix_(rows, compared)]
    samples = design.samples[compared]
    return GeneProfiles(study.genes[rows], study.samples[samples], values, samples)


def _with_factors(data: Dataset, settings: AnovaSettings, profiles: GeneProfiles) -> GeneProfiles:
    """With the factors of its samples, conditions first, and which are of the control."""
    samples = profiles.samples
    assert samples is not None
    offered, sheet = responses.hypotheses(data, settings), prepared(data, settings).factors
    design = offered.design
    blocks = column_roles(sheet, design.conditions).blocks
    labels = condition_labels(sheet, design.conditions)
    sheet = sheet.assign(**{name: labels[name] for name in labels})
    factors: dict[str, Factor] = {}
    for name in (*design.conditions, *(n for n in design.adjusted if n == "dye"), *blocks):
        factors[name] = condition_factor(
            [label or "unknown" for label in sheet[name].iloc[samples]]
        )
    controls = np.isin(samples, design.samples[design.cells.codes == offered.control])
    usable = len(design.cells.levels) > 1 and bool(controls.any())
    return replace(profiles, factors=factors, controls=controls if usable else None)
