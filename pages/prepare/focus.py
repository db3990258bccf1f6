"""What one looks at on the Quality page."""

from dataclasses import dataclass

import numpy as np

from exprism.components.figures.quality import Samples
from exprism.components.figures.sample_map import SYMBOLS
from exprism.components.frame.page import Focus, View
from exprism.engine.arrays import position
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.design.columns import is_covariate
from exprism.engine.design.measurements import as_numbers
from exprism.engine.design.roles import column_roles
from exprism.engine.design.settings import DesignSettings
from exprism.engine.design.study_design import StudyDesign
from exprism.engine.errors import InputError
from exprism.engine.settings import setting
from exprism.engine.workflows.prepare.design import COMPONENTS, study_design

_MOST_LEVELS = 36
_COMPONENTS = {str(number): f"PC{number}" for number in range(1, COMPONENTS + 1)}
NO_SHAPE = "(none)"


@dataclass(frozen=True, slots=True)
class QualityFocus(Focus):
    """Adds how the samples are drawn, and the chosen sample."""

    colour: str | None = setting(None, "Colour by", "A column of the sample sheet.")
    sample: str = setting("", "Find a sample", "Or click one in a plot; every view follows.")
    shape: str | None = setting(None, "Shape by", "A second column.")
    pc_x: str = setting("1", "Across", "The component on the x axis.", choices=_COMPONENTS)
    pc_y: str = setting("2", "Up", "The component on the y axis.", choices=_COMPONENTS)
    adjusted: bool = setting(False, "Take out adjustments", "Batches and covariates.")


QualityView = View[DesignSettings, QualityFocus]


def design_of(view: QualityView) -> StudyDesign:
    """The design that the analyses start from."""
    return study_design(view.data, view.settings)


def factor_choices(view: QualityView) -> dict[str, str]:
    """The factors that have few enough levels to tell apart, and the measurements."""
    sheet = view.data.study.factors
    levels = sheet.nunique()
    few = levels.index[(levels > 1) & (levels <= _MOST_LEVELS)]
    return {name: name for name in sheet if name in few or is_covariate(sheet, name)}


def colour_factor(view: QualityView) -> str:
    """The one chosen, or else the condition, or else the first factor."""
    known = factor_choices(view)
    wanted = (view.focus.colour, *column_roles(view.data.study.factors).conditions, *known)
    return next((name for name in wanted if name in known), "")


def shape_choices(view: QualityView) -> dict[str, str]:
    """The factors that have no more levels than there are shapes."""
    levels = view.data.study.factors.nunique()
    few = levels.index[(levels > 1) & (levels <= len(SYMBOLS))]
    return {NO_SHAPE: "None"} | {name: name for name in few}


def shape_factor(view: QualityView) -> str:
    """The one chosen, or else a second condition, or else what the design adjusts for."""
    design, known = design_of(view), shape_choices(view)
    others = (n for n in (*design.conditions, *design.adjusted) if n != colour_factor(view))
    return next((name for name in (view.focus.shape, *others) if name in known), NO_SHAPE)


def sample_choices(view: QualityView) -> dict[str, str]:
    """The samples that are not excluded."""
    excluded = set(view.settings.exclude_samples)
    return {name: name for name in view.data.study.samples if name not in excluded}


def shown_samples(view: QualityView) -> Samples:
    """The prepared samples, as the figures draw them."""
    study, factor = prepared(view.data, view.settings), colour_factor(view)
    levels = study.factors[factor] if factor else [""] * len(study.samples)
    chosen = position(study.samples, view.focus.sample)
    measured = bool(factor) and is_covariate(study.factors, factor)
    numbers = as_numbers(list(levels)) if measured else None
    return Samples(study.samples, factor, np.asarray(levels, dtype=object), chosen, numbers)


def several_samples(view: QualityView) -> Samples:
    """The same, for a view that compares them."""
    shown = shown_samples(view)
    if len(shown.names) < 2:
        raise InputError("There is only one sample, and nothing to compare it with.")
    return shown
