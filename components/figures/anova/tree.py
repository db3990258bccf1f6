"""A dendrogram, strips of clusters and classes, and a heat map, all on one axis of genes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.components.figures.anova.dendrogram import Branches, span_text
from exprism.components.figures.anova.heat_columns import LEVEL_COLOURS, HeatColumns
from exprism.components.figures.base import (
    DIVERGING,
    FAINT,
    INK,
    MUTED,
    Figure,
    Spec,
    cluster_colour,
    escape,
    figure,
    on_click,
    on_drag,
)
from exprism.components.figures.labels import text_width
from exprism.components.figures.parts import BARE_AXIS, gene_label, short_label
from exprism.engine.arrays import Floats, Ints, Texts
from exprism.engine.clustering.summary import even_edges, run_means
from exprism.engine.clustering.tree import Tree

LABELLED = 100
"""Up to so many genes in view, each is named."""
_ROWS, _CELLS = 400, 48_000
_NUMBERED = 40
"""Up to so many clusters in view, each is numbered."""
# In pixels: a named row, all but the rows, the plot on a usual screen, and what stands above it.
_ROW_HEIGHT, _SURROUND, _USUAL_HEIGHT = 10, 150, 500
_BAR_HEIGHT, _COLUMN_TREE_HEIGHT, _COLOUR_BAR_HEIGHT = 13, 45, 34
_CLASS_STRIP = 1.2
# It shows through where a value is missing; white would pass for zero.
_BACKDROP = {
    "type": "rect", "xref": "x4 domain", "yref": "y domain", "x0": 0, "x1": 1, "y0": 0, "y1": 1,
    "layer": "below", "fillcolor": "#999999", "line": {"width": 0},
}  # fmt: skip


@dataclass(frozen=True)
class TreeMap:
    """What the picture shows. Whatever runs over genes is in the order of the leaves."""

    tree: Tree
    edges: Ints
    cut_height: float
    distance: str
    genes: Texts
    names: Texts
    classes: pd.Categorical
    values: Floats
    limit: float
    """The size of the values that get the deepest colours."""
    unit: str
    columns: HeatColumns

    def label(self, position: int) -> str:
        """What the gene at a position is called."""
        return gene_label(self.genes[position], self.names[position])


def needed_height(rows: int) -> int | None:
    """The pixels in which so many genes can all be named, if that is more than a usual screen."""
    height = _SURROUND + _ROW_HEIGHT * rows
    return height if rows <= LABELLED and height > _USUAL_HEIGHT + 50 else None


def tree_figure(shown: TreeMap, start: int, stop: int, marked: int | None) -> Figure:
    """The leaves from start up to stop. `marked` is the position of a gene to point out."""
    branches, columns = Branches.within(shown.tree, start, stop), shown.columns
    bins = even_edges(start, stop, min(_ROWS, _CELLS // len(columns.titles)))
    classified = bool((shown.classes.codes >= 0).any())
    body = [0.335 if classified else 0.305, 1]
    above, header, top = _header(columns, body, needed_height(stop - start) or _USUAL_HEIGHT)
    traces = [*branches.lines(shown.edges), branches.targets(start, stop), _heat_map(shown, bins)]
    traces += [*_cluster_strip(shown.edges, bins), *above, *_class_strips(shown.classes, bins)]
    gene_axis = _gene_axis(shown, start, stop)
    layout: Spec = header | {
        "xaxis": _height_axis(shown.distance, branches.top),
        "xaxis2": _strip_axis(classified),
        "xaxis4": {**columns.axis(), "domain": body},
        "yaxis": gene_axis | {"domain": [0, top]},
        "shapes": [_cut_line(shown), _BACKDROP, *columns.gaps("x4", 1)],
        "annotations": [_unit_label(shown.unit)],
    }
    if marked is not None and start <= marked < stop:
        layout["shapes"].append(_row_frame(marked))
        if stop - start > LABELLED:
            layout["annotations"].append(_row_name(shown, marked))
    legend = {"orientation": "v", "xref": "container", "x": 1, "xanchor": "right", "y": top}
    legend |= {"yanchor": "top", "traceorder": "grouped", "font": {"size": 11}}
    return figure(
        traces,
        **layout,
        barmode="overlay",
        showlegend=classified or bool(columns.bars),
        legend=legend | {"itemclick": False, "itemdoubleclick": False},
        margin=_margins(traces, gene_axis["ticktext"], shown),
        meta=on_drag({"yaxis": "zoom"}),
    )


def _margins(traces: list[Spec], genes: list[str], shown: TreeMap) -> Spec:
    """Room for the names and the legend on the right, and for the columns' names below.

    The legend's is the same whichever classes are in view; plotly would otherwise draw twice.
    """
    columns, classes = shown.columns, shown.classes.categories[: len(LEVEL_COLOURS)]
    entries = [t["name"] for t in traces if "legendgroup" in t and t.get("showlegend", True)]
    entries += map(short_label, classes)
    legend = text_width(entries, 11) + 56 if entries else 0
    names = text_width([*genes, *map(short_label, columns.bars)], 10) + 14
    below = text_width(columns.axis()["ticktext"], 11) + 14 if columns.are_crowded else 0
    return {"l": 8, "r": max(legend, 90 * bool(entries)) + names, "t": 18, "b": max(below, 64)}


def _header(columns: HeatColumns, body: list[float], height: int) -> tuple[list[Spec], Spec, float]:
    """The traces and axes of the factors' bars and the columns' tree, and where the genes begin."""
    bars, pixel = len(columns.bars), 1 / (height - 88)
    needed = _BAR_HEIGHT * bars + _COLUMN_TREE_HEIGHT * bool(columns.tree)
    top = 1 - pixel * max(needed + 4, _COLOUR_BAR_HEIGHT)
    bottom, middle = top + 2 * pixel, top + pixel * (2 + _BAR_HEIGHT * bars)
    hidden = {"visible": False, "fixedrange": True}
    traces, layout = columns.bar_traces("x6", "y3"), {}
    if bars:
        layout["xaxis6"] = hidden | {
            "domain": body,
            "range": columns.axis()["range"],
            "anchor": "y3",
        }
        layout["yaxis3"] = BARE_AXIS | {
            "domain": [bottom, middle],
            "range": [bars - 0.5, -0.5],
            "anchor": "x6",
            "side": "right",
            "automargin": True,
            "tickvals": list(range(bars)),
            "ticktext": [short_label(name) for name in columns.bars],
            "tickfont": {"size": 10},
        }
    if columns.tree:
        above = Branches.within(columns.tree, 0, len(columns.tree))
        traces.append({**above.upright(), "xaxis": "x5", "yaxis": "y2"})
        layout["xaxis5"] = hidden | {"domain": body, "range": [-0.5, len(columns.names) - 0.5]}
        layout["yaxis2"] = hidden | {"domain": [middle, 1], "range": [0, above.top * 1.05]}
    return traces, layout, top


def _heat_map(shown: TreeMap, bins: Ints) -> Spec:
    """Neighbours are averaged where they outnumber the pixels."""
    means, titles = shown.columns.arranged(run_means(shown.values, bins)), shown.columns.titles
    bar = {"orientation": "h", "x": 0, "xanchor": "left", "y": 1, "yanchor": "top", "len": 0.27}
    bar |= {"thickness": 9, "ypad": 0, "outlinewidth": 0, "tickfont": {"size": 10}, "nticks": 5}
    return {
        "type": "heatmap",
        "uid": "heat-map",
        "xaxis": "x4",
        "x": titles,
        "y": bins - 0.5,
        "z": np.ascontiguousarray(means, dtype=np.float32),
        "zmin": -shown.limit,
        "zmax": shown.limit,
        "colorscale": DIVERGING,
        "colorbar": bar | {"tickangle": 0},
        "hoverongaps": False,
        **_heat_actions(shown, bins, len(titles)),
    }


def _unit_label(unit: str) -> Spec:
    """Above the colour bar, whose own title is centred and would leave a narrow figure."""
    corner = {"xref": "paper", "x": 0, "xanchor": "left", "yref": "paper", "y": 1}
    return corner | {"yanchor": "bottom", "text": unit, "showarrow": False, "font": {"size": 11}}


def _heat_actions(shown: TreeMap, bins: Ints, columns: int) -> Spec:
    """Named rows pick their gene; unnamed ones zoom in."""
    start, stop = int(bins[0]), int(bins[-1])
    if stop - start > LABELLED:
        value = "%{z:.2f}" if len(bins) > stop - start else "mean %{z:.2f}"
        hover = f"%{{x}}: {value}<extra></extra>"
        return {"hovertemplate": hover, "meta": on_click({"zoom": "y"})}
    return {
        "customdata": [[gene] * columns for gene in shown.genes[start:stop]],
        "text": [[short_label(shown.label(at))] * columns for at in range(start, stop)],
        "hovertemplate": "%{text}, %{x}: %{z:.2f}<extra></extra>",
        "meta": on_click({"gene": "customdata", "zoom": f"={span_text(start, stop)}"}),
    }


def _strip(labels: Ints, bins: Ints) -> tuple[Ints, Floats, Ints]:
    """The label, middle and length of each run of bins that have one label."""
    firsts = np.flatnonzero(np.diff(labels, prepend=labels[0] - 1))
    edges = np.append(bins[firsts], bins[-1])
    return labels[firsts], (edges[:-1] + edges[1:] - 1) / 2, np.diff(edges)


def _bars(left: float, middles: Floats, lengths: Ints, colour: str | list[str]) -> Spec:
    return {
        "type": "bar",
        "orientation": "h",
        "xaxis": "x2",
        "base": left,
        "x": [1] * len(middles),
        "y": middles.tolist(),
        "width": lengths.tolist(),
        "marker": {"color": colour, "line": {"width": 0}},
    }


def _cluster_strip(edges: Ints, bins: Ints) -> list[Spec]:
    """The clusters' colours, and beside them their numbers, moved apart where clusters are thin."""
    start, stop = int(bins[0]), int(bins[-1])
    inside = edges[(edges > start) & (edges < stop)]
    if len(inside) < len(bins):
        bins = np.concatenate([[start], inside, [stop]])
    numbers, middles, lengths = _strip(np.searchsorted(edges, bins[:-1], side="right"), bins)
    sizes = [[str(n), int(edges[n] - edges[n - 1])] for n in numbers]
    actions = {
        "hovertemplate": "Cluster %{customdata[0]}: %{customdata[1]:,} genes<extra></extra>",
        "meta": on_click({"cluster": "customdata.0", "gene": "="}),
        "showlegend": False,
    }
    colours = [cluster_colour(number) for number in numbers]
    named = np.sort(np.argsort(-lengths, kind="stable")[:_NUMBERED])
    labels = {
        "type": "scatter",
        "mode": "text",
        "xaxis": "x2",
        "x": [-0.6] * len(named),
        "y": _apart(middles[named], start - 0.5, stop - 0.5).tolist(),
        "text": numbers[named].astype(str).tolist(),
        "textfont": {"size": 11, "weight": "bold"},
        "customdata": [sizes[at] for at in named],
        "cliponaxis": False,
    }
    return [
        _bars(0, middles, lengths, colours) | {"customdata": sizes} | actions,
        labels | actions,
    ]


def _apart(places: Floats, low: float, high: float) -> Floats:
    """Rising places, moved as needed to leave a line of text between them, within bounds."""
    line = (high - low) / _NUMBERED
    offsets = line * np.arange(len(places))
    pushed = np.maximum.accumulate(np.maximum(places - offsets, low + line / 2))
    return np.asarray(np.minimum(pushed, high - line / 2 - offsets[-1]) + offsets)


def _class_strips(classes: pd.Categorical, bins: Ints) -> list[Spec]:
    """A bin takes its commonest class, so that a few known genes among thousands still show."""
    other = len(LEVEL_COLOURS)
    codes = np.minimum(classes.codes[bins[0] : bins[-1]], other)
    counts = np.add.reduceat(codes[:, None] == np.arange(other + 1), bins[:-1] - bins[0], dtype=int)
    labels, middles, lengths = _strip(np.where(counts.any(axis=1), counts.argmax(axis=1), -1), bins)
    titles = [*classes.categories[:other], "Other classes"]
    colours = (*LEVEL_COLOURS, FAINT)
    return [
        _bars(_CLASS_STRIP, middles[labels == code], lengths[labels == code], colours[code])
        | {
            "name": short_label(titles[code]),
            "legendgroup": "class",
            "legendgrouptitle": {"text": "Known class"},
            "hovertemplate": f"{escape(titles[code])}<extra></extra>",
        }
        for code in np.unique(labels[labels >= 0])
    ]


def _height_axis(distance: str, top: float) -> Spec:
    axis: Spec = {"domain": [0, 0.24], "range": [top * 1.06, 0], "nticks": 5}
    axis["title"] = {"text": distance, "font": {"size": 12}}
    return axis | {"fixedrange": True, "showgrid": False, "zeroline": False, "ticks": "outside"}


def _strip_axis(classified: bool) -> Spec:
    """Holds the clusters' numbers, their strip from 0 to 1, and any strip of classes."""
    lefts = {"Cluster": 0.0, "Class": _CLASS_STRIP} if classified else {"Cluster": 0.0}
    right = max(lefts.values()) + 1
    return BARE_AXIS | {
        "domain": [0.245, 0.275 + 0.025 * right],
        "range": [-1.2, right],
        "tickvals": [left + 0.5 for left in lefts.values()],
        "ticktext": list(lefts),
        "tickangle": -90,
        "tickfont": {"size": 11},
    }


def _gene_axis(shown: TreeMap, start: int, stop: int) -> Spec:
    named = list(range(start, stop)) if stop - start <= LABELLED else []
    axis: Spec = {"range": [stop - 0.5, start - 0.5], "anchor": "x4", "automargin": False}
    axis |= {"tickvals": named, "ticktext": [short_label(shown.label(at)) for at in named]}
    axis |= {"side": "right", "tickfont": {"size": 10 if len(named) <= 40 else 9}}
    return axis | {"showgrid": False, "showline": False, "zeroline": False}


def _cut_line(shown: TreeMap) -> Spec:
    ends = {"x0": shown.cut_height, "x1": shown.cut_height, "yref": "y domain", "y0": 0, "y1": 1}
    return {"type": "line", **ends, "line": {"color": MUTED, "width": 1, "dash": "dash"}}


def _row_frame(position: int) -> Spec:
    frame = {"type": "rect", "xref": "x4 domain", "x0": 0, "x1": 1}
    return frame | {
        "y0": position - 0.5,
        "y1": position + 0.5,
        "line": {"color": INK, "width": 1.5},
    }


def _row_name(shown: TreeMap, position: int) -> Spec:
    name = {"xref": "x4 domain", "x": 1, "xanchor": "right", "y": position, "yanchor": "bottom"}
    return name | {
        "text": short_label(shown.label(position)),
        "showarrow": False,
        "bgcolor": "white",
    }
