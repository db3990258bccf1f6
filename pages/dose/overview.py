"""The tab that sums up all genes' trends, and the tab that compares two compounds."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from exprism.components.figures.base import FAINT, PALETTE, WARNING
from exprism.components.figures.dose import trends as figures
from exprism.components.figures.parts import p_histogram
from exprism.components.frame.page import Chart, Control, Panel, Tab, Table
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.dose.isotonic import STATISTICS
from exprism.engine.errors import InputError
from exprism.engine.wording import counted, listed
from exprism.engine.workflows.dose import trends as steps
from exprism.engine.workflows.dose.caveats import resolution_warning
from exprism.engine.workflows.dose.series import fitted, series_design, series_plan
from exprism.engine.workflows.dose.tables import compound_table, name_of_test
from exprism.pages.dose.controls import several_compounds
from exprism.pages.dose.view import (
    RESPONSES,
    DoseView,
    comparison_groups,
    effective_groups,
    other_compounds,
    responding,
    shape_groups,
    versus,
)

_HEIGHT = 230
_POINT_HINT = "Click a point for its data."
_BAR_HINT = "Click a bar for its genes."


def _histogram(view: DoseView) -> Chart:
    tested = steps.trends(view.data, view.settings)
    p = tested.tests.p[(tested.fit.direction != 0) & np.isfinite(tested.tests.p)]
    adjustment = series_design(view.data, view.settings, tested.compound).adjustment_phrase
    sentence = (
        f"Tested by {name_of_test(view.settings)}, {adjustment}, {(p < 0.05).sum():,} of "
        f"{counted(len(p), 'gene')} have p < 0.05, against {0.05 * len(p):,.0f} by chance (dashed)."
    )
    if not view.settings.permutations and len(tested.series.labels) > 2:
        sentence += " Two-sided p can pile up at 1."
    if left_out := len(tested.calls) - len(p):
        sentence += f" Not drawn: {left_out:,} flat or untested."
    sentence += f" {resolution_warning(view.data, view.settings, tested.compound)}"
    return Chart(sentence.strip(), p_histogram(p), _HEIGHT)


def _volcano(view: DoseView) -> Chart:
    tested, genes = steps.trends(view.data, view.settings), prepared(view.data, view.settings).genes
    return Chart(
        f"Of the genes that pass the filter, {(tested.calls > 0).sum():,} rise and "
        f"{(tested.calls < 0).sum():,} fall. Overlapping points are drawn once.",
        figures.volcano(genes, tested.fit.change, tested.tests.p, tested.calls),
        _HEIGHT,
        hint=_POINT_HINT,
    )


def _replicated(view: DoseView) -> steps.Trends:
    tested = responding(view)
    freedom = steps.evidence(view.data, view.settings, tested.compound).fit.freedom
    if not freedom[tested.calls != 0].any():
        raise InputError("This needs replicates, to tell a step from noise, and there are none.")
    return tested


def _shapes(view: DoseView) -> Chart:
    tested = _replicated(view)
    passed, groups = tested.calls != 0, shape_groups(view)
    bars: dict[str, dict[str, tuple[str, int]]] = {"up": {}, "down": {}, "flat": {}}
    for (way, doses), (key, group) in groups.items():
        bars[way or "flat"][doses] = (key, int(group.members.sum()))
    drawn = sum(genes for bar in bars.values() for _, genes in bar.values())
    sentence = (
        f"Where the curves step; these shapes cover {drawn:,} of "
        f"{counted(int(passed.sum()), 'responding gene')}."
    )
    if (flagged := steps.monotony(view.data, view.settings).rejected).any():
        sentence += (
            f" Non-monotone: {(flagged & passed).sum():,} responding genes and "
            f"{(flagged & ~passed).sum():,} others."
        )
    return Chart(
        sentence,
        figures.count_bars(list(dict.fromkeys(doses for _, doses in groups)), bars, "Steps"),
        _HEIGHT + 30,
        hint=_BAR_HINT,
    )


def _effective(view: DoseView) -> Chart:
    tested, noun = _replicated(view), series_plan(view.data, view.settings).noun
    bars = {
        RESPONSES[direction]: {
            dose: (key, int(group.members.sum()))
            for dose, (key, group) in effective_groups(view, direction).items()
        }
        for direction in (1, -1)
    }
    lowest = tested.series.short_labels[1]
    earliest = counted(sum(bar[lowest][1] for bar in bars.values()), "gene")
    return Chart(
        f"The lowest {noun} from which a responding gene differs from the control, by Williams' "
        f"test. For {earliest} it is already {lowest}.",
        figures.count_bars(list(bars["up"]), bars, "Effective from"),
        _HEIGHT + 30,
        hint=_BAR_HINT,
    )


def _statistics(view: DoseView) -> Table:
    chain = (view.data, view.settings, steps.trends(view.data, view.settings).compound)
    tests = {f"{STATISTICS[n]}, permuted": t for n, t in steps.permutation_tests(*chain).items()}
    rows = [
        (name, int((test.p < 0.05).sum()), int((test.q <= view.settings.fdr).sum()))
        for name, test in {"E², exact": steps.exact_tests(*chain), **tests}.items()
    ]
    return Table(
        f"Genes found by each test. The filter uses {name_of_test(view.settings)}.",
        pd.DataFrame(rows, columns=["test", "by_p", "by_q"]),
        headers={"by_p": "p < 0.05", "by_q": f"q ≤ {view.settings.fdr:g}"},
        formats={"by_p": ",d", "by_q": ",d"},
    )


def _too_few_permutations(view: DoseView, names: Iterable[str]) -> str:
    """Words to start a sentence with, if permutations could not have shown a series' genes."""
    warnings = {name: resolution_warning(view.data, view.settings, name) for name in names}
    short = {name: text for name, text in warnings.items() if text}
    return f"For {listed(short)}: {next(iter(short.values()))} " if short else ""


def _agreement(view: DoseView) -> Chart:
    groups = dict(comparison_groups(view))
    counts = np.array([group.members.sum() for group in groups.values()]).reshape(3, 3)
    names = (steps.trends(view.data, view.settings).compound, versus(view))
    keys = np.array(list(groups), dtype=object).reshape(3, 3)
    return Chart(
        f"{_too_few_permutations(view, names)}"
        f"Of the genes that respond in both series, {names[0]} and {names[1]}, "
        f"{counts[0, 0] + counts[2, 2]:,} go the same way and {counts[0, 2] + counts[2, 0]:,} "
        "opposite ways.",
        figures.agreement_table(counts, keys, list(RESPONSES.values()), names),
        280,
        hint="Click a cell for its genes.",
    )


def _changes(view: DoseView) -> Chart:
    names = (steps.trends(view.data, view.settings).compound, versus(view))
    first, second = (steps.calls(view.data, view.settings, name) for name in names)
    x, y = (fitted(view.data, view.settings, name).change for name in names)
    kinds = {
        "one only": (FAINT, np.flatnonzero((first != 0) != (second != 0))),
        "same way": (PALETTE[0], np.flatnonzero(first * second > 0)),
        "opposite ways": (WARNING, np.flatnonzero(first * second < 0)),
    }
    either = sum(len(rows) for _, rows in kinds.values())
    titles = [f"{name}: fold change, log2" for name in names]
    return Chart(
        f"{_too_few_permutations(view, names)}"
        f"Responding in either series: {counted(either, 'gene')}. Overlapping points are drawn "
        "once.",
        figures.gene_scatter(prepared(view.data, view.settings).genes, x, y, kinds, titles),
        280,
        hint=_POINT_HINT,
    )


def _by_compound(view: DoseView) -> Table:
    table = compound_table(view.data, view.settings)
    titles = {name: name.replace("log2_fold_change", "log2 FC") for name in table if ": " in name}
    warning = _too_few_permutations(view, series_plan(view.data, view.settings).series)
    return Table(
        f"{warning}Every gene under each of the {len(other_compounds(view)) + 1} series. A gene "
        "that passes the filter in one and just misses it in another need not differ between them.",
        table,
        sets={"gene": "gene", "tab": "=genes"},
        headers=titles,
    )


def _has_other(view: DoseView) -> bool:
    return bool(versus(view))


TRENDS_TAB = Tab(
    "trends",
    "Trends",
    [
        Panel("p-values", "p-values", _histogram, half=True),
        Panel("volcano", "Size and significance", _volcano, half=True),
        Panel("shapes", "Shapes", _shapes, half=True),
        Panel("effective", "Minimum effective dose", _effective, half=True),
        Panel(
            "tests", "The five statistics", _statistics, when=lambda v: v.settings.permutations > 0
        ),
    ],
)
COMPOUNDS_TAB = Tab(
    "compounds",
    "Compounds",
    [
        Panel("agreement", "Directions", _agreement, half=True, when=_has_other),
        Panel("changes", "Fold changes", _changes, half=True, when=_has_other),
        Panel("by-compound", "Genes by series", _by_compound),
    ],
    [Control("versus", other_compounds, versus)],
    when=several_compounds,
)
