"""What one looks at on the dose-response page, and the groups of genes that it can pick out."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from exprism.components.frame.exclusion import suspect_buttons
from exprism.components.frame.page import Focus, NothingToShowError, Selection, View
from exprism.engine.arrays import Bools, Ints
from exprism.engine.data.preparation.methods_text import suspect_notes
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.errors import InputError
from exprism.engine.settings import setting
from exprism.engine.wording import counted, joined
from exprism.engine.workflows.dose import benchmark
from exprism.engine.workflows.dose.caveats import batch_warning, grouping_notes, resolution_warning
from exprism.engine.workflows.dose.methods_text import filter_words
from exprism.engine.workflows.dose.series import chosen_compound, response_modifiers, series_plan
from exprism.engine.workflows.dose.trends import (
    Trends,
    calls,
    monotony,
    only_across_batches,
    shapes,
    trends,
)
from exprism.engine.workflows.dose_settings import DoseSettings
from exprism.engine.workflows.shared_steps import membership

RESPONSES = {-1: "down", 0: "none", 1: "up"}
SET_PREFIX = "set:"
"""Starts the ID of the group of a gene set's members that have a BMD."""
_WITH_BMD, _BIPHASIC = "with-bmd", "biphasic"
_MOST_SHAPES = 10
_MOST_SERIES_TRIED = 8


@dataclass(frozen=True, slots=True)
class DoseFocus(Focus):
    """What the dose-response page adds to the focus."""

    first: int = setting(
        1, "Clusters shown", "In each direction, in the chosen order.", bounds=(1, 10**9)
    )
    order: str = setting(
        "found",
        "Order",
        "Large changes are often found late.",
        choices={"found": "Most typical first", "effect": "Largest change first"},
    )
    show: str = setting("", "Genes shown", "A direction, shape or effective dose.")
    axis: str | None = setting(
        None,
        "Dose axis",
        "On the log axis the control stands apart.",
        choices={"ordinal": "Evenly spaced", "log": "Logarithmic", "linear": "Linear"},
    )
    versus: str = setting("", "Compare with", "The other series, under the same test and filter.")


DoseView: TypeAlias = View[DoseSettings, DoseFocus]


@dataclass(frozen=True)
class GeneGroup:
    """Genes that have something in common."""

    label: str
    members: Bools


def responding(view: DoseView) -> Trends:
    """The trends, for a panel that has nothing to show unless a gene responds."""
    tested = trends(view.data, view.settings)
    if tested.calls.any():
        return tested
    if not tested.fit.direction.any():
        raise InputError("No gene has values that differ between the doses.")
    advice = resolution_warning(view.data, view.settings, tested.compound) or (
        "Loosen the filter; a false discovery rate and fold change of 1 keep every gene."
    )
    least, buttons = np.nanmin(tested.tests.q, initial=1), remedy_buttons(view)
    if others := _responding_in_others(view):
        other, count = others.most_common(1)[0]
        found = counted(count, "gene")
        advice = f"This is the series {tested.compound}; in {other}, {found} would pass."
        buttons[f"Show {other[:24]}"] = {"compound": other}
    sentences = [
        f"No gene has a trend with {filter_words(view.settings)}; the smallest q is {least:.2g}.",
        batch_warning(view.data, view.settings),
        *grouping_notes(view.data, view.settings),
        *suspect_notes(view.data, view.settings),
        advice,
    ]
    raise NothingToShowError(" ".join(filter(None, sentences)), buttons)


def _responding_in_others(view: DoseView) -> Counter[str]:
    """How many genes respond in each other series that has any; empty if it is slow to tell."""
    others, found = other_compounds(view), Counter[str]()
    if view.settings.permutations or len(others) > _MOST_SERIES_TRIED:
        return found
    for name in others:
        with suppress(InputError):
            if count := int(np.count_nonzero(calls(view.data, view.settings, name))):
                found[name] = count
    return found


def remedy_buttons(view: DoseView) -> dict[str, dict[str, Any]]:
    """To act on what is said of suspect samples, and of groups that respond differently."""
    buttons, plan = suspect_buttons(view), series_plan(view.data, view.settings)
    compound = chosen_compound(view.data, view.settings)
    if names := response_modifiers(view.data, view.settings, compound):
        buttons[f"Separate by {joined(names)[:24]}"] = {
            "split-by": list(dict.fromkeys([*plan.separating, *names]))
        }
    if plan.parts_with(compound):
        buttons["Pool the groups"] = {"pool-groups": True}
    return buttons


def other_compounds(view: DoseView) -> dict[str, str]:
    """The series besides the chosen one."""
    plan = series_plan(view.data, view.settings)
    return {name: name for name in plan.series if name != plan.name(view.settings.compound)}


def versus(view: DoseView) -> str:
    """The compound to compare with."""
    others = other_compounds(view)
    return view.focus.versus if view.focus.versus in others else next(iter(others), "")


def shape_groups(view: DoseView) -> dict[tuple[str, str], tuple[str, GeneGroup]]:
    """By direction and steps, the ID and the group of the responding genes, for the commonest
    sets of steps."""
    passed, shaped = trends(view.data, view.settings).calls != 0, shapes(view.data, view.settings)
    counts = np.bincount(shaped.shape[passed], minlength=len(shaped.kinds))
    totals: Counter[str] = Counter()
    for (_, steps), count in zip(shaped.kinds, counts, strict=True):
        totals[steps] += count if steps else 0
    names = shaped.names
    return {
        kind: (names[at], GeneGroup(f"Shape: {names[at]}", passed & (shaped.shape == at)))
        for steps, _ in (+totals).most_common(_MOST_SHAPES)
        for at, kind in enumerate(shaped.kinds)
        if kind[1] == steps
    }


def effective_groups(view: DoseView, direction: int) -> dict[str, tuple[str, GeneGroup]]:
    """By minimum effective dose, the ID and the group of the responding genes of one direction."""
    tested, effective = trends(view.data, view.settings), shapes(view.data, view.settings).effective
    way, groups = RESPONSES[direction], {}
    for at in (*range(1, len(tested.series.labels)), 0):
        dose = tested.series.short_labels[at] if at else "none"
        words = f"effective from {dose}" if at else "with no effective level"
        members = (tested.calls == direction) & (effective == at)
        groups[dose] = (f"{way} from {dose}", GeneGroup(f"{way.capitalize()}, {words}", members))
    return groups


def comparison_groups(view: DoseView) -> Iterator[tuple[str, GeneGroup]]:
    """The nine combinations of a response to the chosen compound and to the other, row by row."""
    tested, other = trends(view.data, view.settings), versus(view)
    theirs: Ints = calls(view.data, view.settings, other)
    for first, first_way in RESPONSES.items():
        for second, second_way in RESPONSES.items():
            label = f"{tested.compound}: {first_way}; {other}: {second_way}"
            members = (tested.calls == first) & (theirs == second)
            yield f"{first_way} and {second_way}", GeneGroup(label, members)


def has_benchmark_doses(view: DoseView) -> bool:
    """Whether they are asked for, and the doses allow them."""
    plan = series_plan(view.data, view.settings)
    return view.settings.bmd and not plan.obstacle(plan.name(view.settings.compound))


def benchmark_groups(view: DoseView) -> Iterator[tuple[str, GeneGroup]]:
    """The responding genes with a BMD, the biphasic ones, and those of a chosen gene set."""
    tested = trends(view.data, view.settings)
    steps = (view.data, view.settings, tested.compound)
    table, screened = benchmark.bmd_table(*steps), benchmark.screen(*steps)
    kept, biphasic = np.zeros((2, len(tested.calls)), dtype=bool)
    kept[screened.rows] = (table["rejected"] == "") & screened.responding
    biphasic[screened.rows] = table["curve"].isin(["bell", "U"])
    yield _WITH_BMD, GeneGroup("Genes with a BMD", kept)
    yield _BIPHASIC, GeneGroup("Bell- or U-shaped genes", biphasic)
    if view.focus.show.startswith(SET_PREFIX) and view.data.gene_sets:
        name = view.focus.show.removeprefix(SET_PREFIX)
        sets = membership(view.data, view.settings, view.data.gene_sets)
        members = sets.entry_identifier[(sets.set_names == name)[sets.entry_set]]
        in_set = np.isin(sets.identifier_of_gene, members)
        yield view.focus.show, GeneGroup(f"{name}, with a BMD", kept & in_set)


def gene_groups(view: DoseView, with_bmds: bool = True) -> dict[str, GeneGroup]:
    """Every group that has a gene, by its ID in the query."""
    called = trends(view.data, view.settings).calls
    groups = {
        "responding": GeneGroup("Responding genes", called != 0),
        "up": GeneGroup("Rising genes", called > 0),
        "down": GeneGroup("Falling genes", called < 0),
        "non-monotone": GeneGroup(
            "Non-monotone genes", monotony(view.data, view.settings).rejected
        ),
        "across-batches": GeneGroup(
            "Only across batches", only_across_batches(view.data, view.settings)
        ),
        **dict(benchmark_groups(view) if with_bmds and has_benchmark_doses(view) else ()),
        **dict(shape_groups(view).values()),
        **dict(effective_groups(view, 1).values()),
        **dict(effective_groups(view, -1).values()),
        **dict(comparison_groups(view) if versus(view) else ()),
    }
    return {key: group for key, group in groups.items() if group.members.any()}


def group_lasts(view: DoseView, key: str) -> bool:
    """Whether a group still has a meaning. A moved benchmark response asks, so this must not wait
    for the bounds."""
    if key.startswith(SET_PREFIX):
        sets = view.data.gene_sets if has_benchmark_doses(view) else None
        names = membership(view.data, view.settings, sets).set_names if sets else ()
        return key.removeprefix(SET_PREFIX) in names
    if key in (_WITH_BMD, _BIPHASIC):
        return has_benchmark_doses(view)
    return bool(key) and key in gene_groups(view, with_bmds=False)


def selections(view: DoseView) -> list[Selection]:
    """The groups, for gene-set tests and gene lists."""
    genes = prepared(view.data, view.settings).genes
    return [
        Selection(key, group.label, genes[group.members].tolist(), key == view.focus.show)
        for key, group in gene_groups(view).items()
    ]
