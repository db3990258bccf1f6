"""The tab of benchmark doses: the point of departure, and BMDs by gene, gene set and cluster."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from exprism.components.figures.base import Figure
from exprism.components.figures.dose import benchmark as figures
from exprism.components.figures.dose.clusters import label_colour
from exprism.components.figures.dose.trends import DIRECTION_COLOURS, OPENS_GENES
from exprism.components.frame.gene_sets import SETS_CONTROL
from exprism.components.frame.page import Chart, Control, Panel, Tab, Table, Text
from exprism.engine.arrays import Floats
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.dose.bmd.protocols import PROTOCOLS
from exprism.engine.dose.bmd.selection import rejections
from exprism.engine.errors import InputError
from exprism.engine.steps import SlowStepError
from exprism.engine.wording import counted
from exprism.engine.workflows.dose import benchmark
from exprism.engine.workflows.dose.benchmark_text import (
    headline,
    response_words,
    set_rule,
    tally,
    unmodelled_doses,
)
from exprism.engine.workflows.dose.caveats import confounding, grouping_notes, resolution_warning
from exprism.engine.workflows.dose.clusters import cluster_labels
from exprism.engine.workflows.dose.departures import (
    Potency,
    most_sensitive_first,
    potencies,
    with_other_parts,
)
from exprism.engine.workflows.dose.series import chosen_compound, series_design, series_plan
from exprism.engine.workflows.shared_steps import NO_SETS, require_matching_sets
from exprism.pages.dose.controls import doses_are_amounts
from exprism.pages.dose.gene_models import HEADERS, step_arguments
from exprism.pages.dose.view import SET_PREFIX, DoseView, has_benchmark_doses

_HEIGHT = 320
_RANGES = 14
_MOST_COMPOUNDS = 8
_GENE_COLUMNS = (
    "gene", "name", "bmd", "bmdl_any_model", "bmdu_any_model", "bmd_averaged", "direction", "curve",
    "model", "bmdl", "bmdu", "fit_p", "rejected", "cluster", "aic", "log_likelihood",
)  # fmt: skip
_DEPARTURE_HEADERS = {
    f"{dose}{end}": f"{dose.upper()}{words}"
    for dose in ("bmdl", "bmd")
    for end, words in (("", ""), ("_low", " from"), ("_high", " to"))
} | {"bmdl_any_model": HEADERS["bmdl_any_model"]}
_SETS_HINT = "The headline rests on the chosen gene sets; with None it is the 25th gene's."


def _overlaid(view: DoseView) -> tuple[str, ...]:
    """The chosen compound, and others whose doses are amounts in the same unit."""
    plan, chosen = series_plan(view.data, view.settings), chosen_compound(view.data, view.settings)
    alike = (name for name, one in plan.series.items() if one.unit == plan.series[chosen].unit)
    others = (name for name in alike if not plan.obstacle(name))
    names = dict.fromkeys([*with_other_parts(view.data, view.settings), *others])
    return tuple(names)[:_MOST_COMPOUNDS]


def _potencies(view: DoseView) -> dict[str, Potency]:
    return potencies(view.data, view.settings, _overlaid(view), view.data.gene_sets)


def _potency(view: DoseView) -> Potency:
    """Of the chosen compound."""
    return next(iter(_potencies(view).values()))


def _any_modelled(view: DoseView) -> bool:
    return has_benchmark_doses(view) and len(benchmark.screen(*step_arguments(view)).rows) > 0


def _any_kept(view: DoseView) -> bool:
    return _any_modelled(view) and not _potency(view).kept.empty


def _any_in_sets(view: DoseView) -> bool:
    return view.data.gene_sets is not None and _any_kept(view)


def _unbounded_bmds(view: DoseView, compound: str) -> pd.Series:
    """A compound's BMDs by gene, among them some that their bounds will reject."""
    steps = (view.data, view.settings, compound)
    best, screened = benchmark.choice(*steps), benchmark.screen(*steps)
    kept = (rejections(best, PROTOCOLS[view.settings.protocol]) == "") & screened.responding
    genes = prepared(view.data, view.settings).genes[screened.rows[kept]]
    return pd.Series(best.bmd[kept], pd.Index(genes, dtype=object))


def _caveats(view: DoseView) -> list[str]:
    steps = step_arguments(view)
    series = series_plan(view.data, view.settings).series[steps[2]]
    return [
        unmodelled_doses(series),
        confounding(series_design(*steps)),
        *grouping_notes(view.data, view.settings),
        resolution_warning(*steps),
    ]


def _accumulation(view: DoseView) -> Chart | Text:
    if not view.settings.bmd:
        return Text(
            "Benchmark doses are off. “Fit benchmark doses” fits curves to the responding genes, "
            "and finds the dose at which each gene, each gene set and the whole transcriptome "
            "starts to respond."
        )
    try:
        results = _potencies(view)
        first = results[most_sensitive_first(view.data, view.settings, results)[0]]
        bmds = {name: one.kept.set_index("gene")["bmd"] for name, one in results.items()}
        sentence = headline(view.data, view.settings, results)
        departure = next(iter(first.departures), None)
    except SlowStepError:
        # The table of points of departure needs the same step, and starts its job.
        bmds, departure = {name: _unbounded_bmds(view, name) for name in _overlaid(view)}, None
        sentence = (
            f"BMDs for {response_words(view.settings)}. Their bounds follow, and may reject some."
        )
    sentence = " ".join(filter(None, [sentence, *_caveats(view)]))
    if not any(map(len, bmds.values())):
        return Text(sentence)
    figure = figures.accumulation(bmds, *_doses_and_unit(view), departure, view.focus.gene)
    return Chart(sentence, figure, _HEIGHT, hint="Click a gene for its curve.")


def _doses_and_unit(view: DoseView) -> tuple[Floats, str]:
    plan, compound = series_plan(view.data, view.settings), step_arguments(view)[2]
    return plan.amounts(compound), plan.series[compound].unit


def _departures(view: DoseView) -> Table | Text:
    tables = {name: one.departure_table for name, one in _potencies(view).items()}
    table = pd.concat(tables, names=["compound"]).reset_index(0).reset_index(drop=True)
    if table.empty:
        return Text(headline(view.data, view.settings, _potencies(view)))
    _, unit = _doses_and_unit(view)
    columns = ["basis", "genes", *_DEPARTURE_HEADERS]
    return Table(
        f"For {response_words(view.settings)}{f', in {unit}' if unit else ''}. The 95% intervals "
        "come from resampling the genes, not the samples.",
        table[["compound", *columns] if len(tables) > 1 else columns],
        headers=_DEPARTURE_HEADERS,
        hint="" if _potency(view).sets is None else _SETS_HINT,
    )


def _set_table(view: DoseView) -> pd.DataFrame:
    require_matching_sets(view.data, view.settings)
    table = _potency(view).sets
    if table is None:
        raise InputError(NO_SETS)
    return table


def _sets(view: DoseView) -> Chart | Text:
    table = _set_table(view)
    active = table[table["active"] == "yes"]
    rule = f"a BMD for {set_rule(PROTOCOLS[view.settings.protocol])}"
    if active.empty:
        return Text(f"No gene set has {rule}.")
    shown = active.head(_RANGES)
    rows = pd.DataFrame(
        {
            "label": shown["set"],
            "key": SET_PREFIX + shown["set"],
            "genes": shown["genes"],
            "low": shown["bmdl"],
            "middle": shown["bmd"],
            "high": shown["bmdu"],
            "lowest": shown["bmdl_any_model"],
            "highest": shown["bmdu_any_model"],
            "colour": [
                DIRECTION_COLOURS.get(way, DIRECTION_COLOURS["flat"]) for way in shown["direction"]
            ],
        }
    )
    return Chart(
        f"The most sensitive of {counted(len(active), 'set')} with {rule}. A dot is the median "
        "benchmark dose (BMD), and a bar runs between its bounds, BMDL and BMDU (thin: for any "
        "model). Red sets rise, blue ones fall, and grey ones do both.",
        _ranges(view, rows, "show"),
        _HEIGHT,
        hint="Click a set for its genes.",
    )


def _ranges(view: DoseView, rows: pd.DataFrame, key: str) -> Figure:
    return figures.ranges(rows, *_doses_and_unit(view), key, getattr(view.focus, key))


def _with_clusters(view: DoseView) -> pd.DataFrame:
    genes, rows = _potency(view).genes, benchmark.screen(*step_arguments(view)).rows
    return genes.assign(cluster=cluster_labels(view.data, view.settings)[rows])


def _clusters(view: DoseView) -> Chart | Text:
    table = _with_clusters(view)
    by_cluster = table.query("rejected == '' and cluster != ''").groupby("cluster")["bmd"]
    if not len(by_cluster):
        return Text("No gene with a BMD is in a cluster.")
    quartiles = {"low": 0.25, "middle": 0.5, "high": 0.75}
    rows = pd.DataFrame({name: by_cluster.quantile(q) for name, q in quartiles.items()})
    rows = rows.assign(genes=by_cluster.size()).nlargest(2 * _RANGES, "genes").sort_values("middle")
    colours = list(map(label_colour, rows.index))
    part = "" if len(rows) == len(by_cluster) else f"the {len(rows)} largest of "
    return Chart(
        f"Median and quartiles of the BMDs in {part}{counted(len(by_cluster), 'δ-cluster')}.",
        _ranges(view, rows.assign(label=rows.index, key=rows.index, colour=colours), "cluster"),
        90 + 16 * max(len(rows), 5),
        hint="Click a cluster for its genes.",
    )


def _genes(view: DoseView) -> Table:
    table = _with_clusters(view)
    order = np.lexsort((table["bmd"], table["rejected"] != ""))
    columns = [name for name in _GENE_COLUMNS if name in table]
    return Table(
        f"{tally(view.settings, _potency(view))} BMDL and BMDU take the best model for the true "
        "one; the bounds for any model allow for that choice. A bound of 0 or inf is no limit.",
        table[columns].take(order).reset_index(drop=True),
        sets=OPENS_GENES | {"gene": "gene"},
        headers=HEADERS,
        hint="Click a row for its curve.",
    )


def _all_sets(view: DoseView) -> Table:
    table = _set_table(view)
    return Table(
        f"{counted(len(table), 'gene set')} with a gene that has a BMD. Doses are medians, and "
        "coverage is the share of a set's measured genes that have one.",
        table,
        headers=HEADERS,
        formats={"coverage": ".0%"},
    )


def _refusal(view: DoseView) -> Text:
    return Text(series_plan(view.data, view.settings).obstacle(step_arguments(view)[2]))


def _in_units(kind: str) -> Callable[[DoseView], bool]:
    return lambda view: view.settings.bmd and view.settings.bmr_type == kind


BENCHMARK_TAB = Tab(
    "benchmark",
    "Benchmark doses",
    [
        Panel("accumulation", "Genes responding by dose", _accumulation, half=True),
        Panel("sensitive-sets", "Most sensitive gene sets", _sets, half=True, when=_any_in_sets),
        Panel("departure", "Points of departure", _departures, when=has_benchmark_doses),
        Panel("bmd-genes", "BMDs by gene", _genes, when=_any_modelled),
        Panel("bmd-clusters", "BMDs by δ-cluster", _clusters, when=_any_kept),
        Panel("bmd-sets", "BMDs by gene set", _all_sets, when=_any_in_sets),
    ],
    [
        Control("bmd"),
        Control(
            "bmr",
            value=lambda view: benchmark.benchmark_response(view.settings).size,
            when=_in_units("sd"),
            slider=(0.25, 4, 0.05),
        ),
        Control("bmr_percent", when=_in_units("relative"), slider=(5, 200, 5)),
        Control("bmr_type", when=lambda view: view.settings.bmd),
        Control("protocol", when=lambda view: view.settings.bmd),
        SETS_CONTROL,
    ],
    when=doses_are_amounts,
    sets={"bmd": "yes"},
)
REFUSAL_TAB = Tab(
    BENCHMARK_TAB.id,
    BENCHMARK_TAB.title,
    [Panel("no-amounts", BENCHMARK_TAB.title, _refusal)],
    [Control("bmd", when=lambda view: view.settings.bmd)],
    when=lambda view: not doses_are_amounts(view),
)
"""Stands in for that tab without turning on an analysis that would fail the downloads too."""
