"""Buttons and controls that undo what a comparison did unasked to samples and values."""

from collections.abc import Sequence
from typing import Any

from exprism.components.frame.page import Control, View
from exprism.engine.data.preparation.steps import absences, kept_suspects, left_out_suspects
from exprism.engine.wording import counted


def excluding(view: View[Any, Any], names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A button for these samples, if there are any."""
    if not names:
        return {}
    label = names[0][:24] if len(names) == 1 else counted(len(names), "suspect sample")
    excluded = [*view.settings.exclude_samples, *names]
    return {f"Exclude {label}": {"exclude-samples": excluded, "sample": None}}


def suspect_buttons(view: View[Any, Any]) -> dict[str, dict[str, Any]]:
    """To undo what an analysis did about suspect samples, whether it kept them or not."""
    buttons = excluding(view, kept_suspects(view.data, view.settings))
    if left_out := left_out_suspects(view.data, view.settings):
        buttons[f"Put {counted(len(left_out), 'sample')} back"] = {"keep-suspects": "yes"}
    return buttons


def _matters(view: View[Any, Any]) -> bool:
    return view.settings.keep_suspects or bool(left_out_suspects(view.data, view.settings))


KEEP_SUSPECTS = Control("keep_suspects", when=_matters)
FILL_ABSENT = Control(
    "fill_absent", when=lambda view: absences(view.data, view.settings) is not None
)
