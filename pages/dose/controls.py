"""The sidebar of the dose-response page. Its controls stay usable while a choice is refused."""

from contextlib import suppress

from exprism.components.frame.design_controls import adjust_control, correlation_control
from exprism.components.frame.exclusion import FILL_ABSENT, KEEP_SUSPECTS
from exprism.components.frame.page import Control, Group, Pointer
from exprism.components.frame.source import GENE_POINTER
from exprism.engine.design.study_design import StudyDesign
from exprism.engine.dose.series import SeriesPlan
from exprism.engine.errors import InputError
from exprism.engine.steps import SlowStepError
from exprism.engine.workflows.dose.benchmark import bmd_table
from exprism.engine.workflows.dose.clusters import clusterings
from exprism.engine.workflows.dose.series import (
    chosen_compound,
    series_design,
    series_plan,
    sheet_factors,
    sheet_plan,
)
from exprism.engine.workflows.dose.trends import calls, shapes
from exprism.pages.dose.view import DoseView, group_lasts

SLIDERS = (
    Control("lambda_", slider=(0, 1, 0.01)),
    Control("phi", slider=(1, 100, 1)),
)
"""These stand right above the plots that follow them."""


def _plan(view: DoseView) -> SeriesPlan:
    with suppress(InputError, SlowStepError):
        return series_plan(view.data, view.settings)
    try:
        return sheet_plan(view.data, view.settings)
    except InputError:
        return SeriesPlan(view.settings.dose_factor or "", view.settings.split_by or (), {}, ())


def _dose_choices(view: DoseView) -> dict[str, str]:
    return {name: name for name in sheet_factors(view.data, view.settings)[0]}


def _split_choices(view: DoseView) -> dict[str, str]:
    names = (*sheet_factors(view.data, view.settings)[1], *_plan(view).separating)
    return {name: name for name in names if name != _plan(view).factor}


def _compounds(view: DoseView) -> dict[str, str]:
    return {name: name or "All samples" for name in _plan(view).series}


def _compound(view: DoseView) -> str | None:
    try:
        return _plan(view).name(view.settings.compound)
    except InputError:
        return view.settings.compound


def _is_series(view: DoseView, name: str) -> bool:
    return name in _plan(view).series


def _design(view: DoseView) -> StudyDesign:
    return series_design(view.data, view.settings, chosen_compound(view.data, view.settings))


def doses_are_amounts(view: DoseView) -> bool:
    """Whether curves could be fitted to the chosen series."""
    plan = _plan(view)
    try:
        return not plan.obstacle(plan.name(view.settings.compound))
    except InputError:
        return False


def several_compounds(view: DoseView) -> bool:
    """Whether the study has more than one series."""
    return len(_plan(view).series) > 1


GROUPS = (
    Group(
        "Series",
        [
            Control(
                "compound",
                _compounds,
                _compound,
                when=lambda view: several_compounds(view) or view.settings.compound is not None,
            ),
            Control(
                "dose_factor",
                _dose_choices,
                lambda view: _plan(view).factor,
                when=lambda view: set(_dose_choices(view)) != {_plan(view).factor},
            ),
            Control(
                "split_by",
                _split_choices,
                lambda view: _plan(view).separating,
                when=lambda view: bool(_split_choices(view)),
            ),
            adjust_control(_design),
            KEEP_SUSPECTS,
            FILL_ABSENT,
        ],
    ),
    Group(
        "Trend test",
        [Control("fdr"), Control("fold_change")],
    ),
    Group(
        "Test options",
        [
            Control("moderate"),
            correlation_control(_design),
            Control(
                "pool_groups",
                when=lambda view: view.settings.split_by is None and bool(_split_choices(view)),
            ),
            Control("permutations"),
            Control("statistic", when=lambda view: view.settings.permutations > 0),
            Control("seed", when=lambda view: view.settings.permutations > 0),
            Control("alpha"),
        ],
        open=False,
    ),
    Group(
        "Clustering", [Control("cluster_on"), Control("add_rows"), Control("robust")], open=False
    ),
)

POINTERS = (
    Pointer("split_by", ["dose_factor"]),
    Pointer("compound", [series_plan], _is_series),
    Pointer("versus", ["dose_factor", "split_by", "pool_groups", "compound"]),
    GENE_POINTER,
    Pointer("show", [calls, shapes, bmd_table, "bmd", "sets"], group_lasts),
    Pointer("cluster", [clusterings]),
    Pointer("first", [clusterings]),
)
