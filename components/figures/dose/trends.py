"""Summaries of the trends of all genes, and comparisons of two compounds."""

from collections.abc import Mapping, Sequence

import numpy as np

from exprism.components.figures.base import (
    DIVERGING,
    FAINT,
    MUTED,
    SEQUENTIAL,
    Figure,
    escape,
    escape_all,
    figure,
    on_click,
    translucent,
)
from exprism.components.figures.labels import text_width
from exprism.components.figures.parts import BARE_AXIS, grid_cells, titled
from exprism.engine.arrays import Floats, Ints, Texts

DIRECTION_COLOURS = {"up": str(DIVERGING[-1][1]), "down": str(DIVERGING[0][1]), "flat": MUTED}
OPENS_GENES = {"tab": "=genes", "cluster": "=", "show": "=", "gene": "="}
"""What a click sets to open the tab of genes with nothing chosen; the caller adds its choice."""

_GRID = (64, 30)
_OPENS_GROUP = on_click(OPENS_GENES | {"show": "customdata"})


def count_bars(
    categories: Sequence[str], counts: Mapping[str, Mapping[str, tuple[str, int]]], title: str
) -> Figure:
    """Stacked bars, from counts[direction][category] = (the group that a click opens, genes)."""
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": direction,
            "y": escape_all(bars),
            "x": [genes for _, genes in bars.values()],
            "customdata": [group for group, _ in bars.values()],
            "marker": {"color": DIRECTION_COLOURS[direction]},
            "hovertemplate": "%{y}: %{x:,} genes",
            "meta": _OPENS_GROUP,
        }
        for direction, bars in counts.items()
        if bars
    ]
    layout = titled("Genes", title)
    layout["yaxis"] |= {
        "type": "category",
        "categoryarray": escape_all(categories)[::-1],
        "dtick": 1,
    }
    layout["margin"] = {"l": 40 + text_width(categories, 12), "r": 24}
    legend = {"traceorder": "normal"}
    return figure(traces, barmode="stack", showlegend=True, legend=legend, **layout)


def gene_scatter(
    genes: Texts, x: Floats, y: Floats, kinds: Mapping[str, tuple[str, Ints]], titles: Sequence[str]
) -> Figure:
    """Genes as points, from kinds[name] = (colour, rows). A click opens the gene."""
    cells = grid_cells(x, y, *_GRID)
    traces = []
    for name, (colour, rows) in kinds.items():
        # Of the points that would cover each other, one is enough.
        shown = rows[np.unique(cells[rows], return_index=True)[1]]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": escape(name),
                "x": x[shown].astype(np.float32),
                "y": y[shown].astype(np.float32),
                "customdata": genes[shown].tolist(),
                "text": escape_all(genes[shown]),
                "marker": {"color": translucent(colour, 0.7), "size": 6},
                "hovertemplate": "%{text}<br>%{x:.2f}, %{y:.2f}<extra></extra>",
                "meta": on_click({"gene": "customdata", "tab": "=genes"}),
            }
        )
    return figure(traces, **titled(*titles))


def volcano(genes: Texts, change: Floats, p: Floats, calls: Ints) -> Figure:
    """Fold change against significance."""
    tested = np.isfinite(p)
    # A noiseless gene has p = 0, and is drawn with the most significant of the others.
    height = -np.log10(np.maximum(p, np.min(p, where=p > 0, initial=0.01)))
    kinds = {
        "no response": (FAINT, np.flatnonzero(tested & (calls == 0))),
        "up": (DIRECTION_COLOURS["up"], np.flatnonzero(calls > 0)),
        "down": (DIRECTION_COLOURS["down"], np.flatnonzero(calls < 0)),
    }
    return gene_scatter(genes, change, height, kinds, ("Fold change, log2", "−log10 p"))


def agreement_table(
    counts: Ints, groups: Texts, ways: Sequence[str], names: Sequence[str]
) -> Figure:
    """Genes by their response to one compound (rows) and another. A click opens a cell's genes."""
    cells = {
        "type": "heatmap",
        "x": list(ways),
        "y": list(ways),
        # The genes that respond to neither would leave no colour for the rest.
        "z": np.where(np.outer(*[np.array(ways) == "none"] * 2), 0, counts).tolist(),
        "text": [[f"{count:,}" for count in row] for row in counts],
        "texttemplate": "%{text}",
        "textfont": {"size": 15},
        "customdata": groups.tolist(),
        "colorscale": SEQUENTIAL,
        "zmin": 0,
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
        "hovertemplate": "%{text} genes<extra></extra>",
        "meta": _OPENS_GROUP,
    }
    layout = titled(*(f"Response: {name}" for name in reversed(names)))
    bare = BARE_AXIS | {"type": "category"}
    axes = {axis: spec | bare for axis, spec in layout.items()}
    return figure([cells], margin={"l": 70, "b": 56}, **axes)
