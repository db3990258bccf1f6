"""The control that says what an analysis adjusts for."""

from collections.abc import Callable
from typing import Any

from exprism.components.frame.page import Control
from exprism.engine.design.study_design import StudyDesign


def adjust_control(design_of: Callable[[Any], StudyDesign]) -> Control:
    """Tick boxes of the sheet's columns, for a page whose View has this design.

    It shows only where there is a column to adjust for.
    """

    def choices(view: Any) -> dict[str, str]:
        return {name: name for name in design_of(view).offered}

    def in_force(view: Any) -> tuple[str, ...]:
        design = design_of(view)
        return tuple(name for name in design.offered if name in design.adjusted)

    return Control(
        "adjust",
        choices=choices,
        value=in_force,
        when=lambda view: bool(view.settings.adjust or choices(view)),
    )


def correlation_control(design_of: Callable[[Any], StudyDesign]) -> Control:
    """The switch to limma's consensus correlation, where there is a random block."""
    return Control("one_correlation", when=lambda view: design_of(view).random_block is not None)
