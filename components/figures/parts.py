"""What the workflows' figures share: axes, labels, lines, thinning, and the p-value histogram."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from exprism.components.figures.base import (
    ACCENT,
    INK,
    WARNING,
    Figure,
    Spec,
    escape,
    figure,
    on_click,
)
from exprism.engine.arrays import Floats, Ints

BARE_AXIS: Spec = {"showgrid": False, "zeroline": False, "showline": False, "fixedrange": True}
_LONGEST = 20
_P_BINS = 20


def titled(x: str, y: str) -> dict[str, Spec]:
    """A layout's two axes, with these titles."""
    return {"xaxis": {"title": {"text": escape(x)}}, "yaxis": {"title": {"text": escape(y)}}}


def gene_label(gene: str, name: str) -> str:
    """A gene's name, unless it has none or a description stands in its place."""
    return name if 0 < len(name) <= _LONGEST else gene


def short_label(text: str) -> str:
    """A user's text, cut in the middle to fit beside an axis."""
    return escape(text if len(text) <= _LONGEST else f"{text[:10]}…{text[-9:]}")


def line_trace(points: Spec, colour: str, width: float, **style: object) -> Spec:
    """A line through `x` and `y` that the pointer passes over."""
    line = {"color": colour, "width": width, **style}
    return {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "line": line, **points}


def broken_lines(x: Floats, y: Floats) -> Spec:
    """The `x` and `y` of one trace that draws each row of `y` as a line of its own."""
    gaps = np.full((len(y), 1), np.nan)
    parts = {"x": np.broadcast_to(x, y.shape), "y": y}
    return {
        axis: np.hstack([part, gaps]).ravel().astype(np.float32) for axis, part in parts.items()
    }


def evenly_spaced(count: int, most: int) -> Ints:
    """At most `most` indices below `count`, the first and last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def grid_cells(x: Floats, y: Floats, columns: int, rows: int) -> Ints:
    """Each point's cell in a grid over them all. Points in one cell would cover each other."""

    def along(values: Floats, cells: int) -> Ints:
        known = np.nan_to_num(values)
        return np.asarray((known - known.min()) / (np.ptp(known) or 1) * cells, dtype=np.int64)

    return along(x, columns) * (rows + 1) + along(y, rows)


def p_histogram(p: Floats, key: str = "", picked: Sequence[float] = ()) -> Figure:
    """Bars of 0.05, and the level that they would have if no gene responded.

    A click on a bar writes its "low,high" to `key`; the bar that is `picked` stands out.
    """
    edges = (np.arange(_P_BINS + 1) / _P_BINS).tolist()
    counts = np.histogram(p[~np.isnan(p)], edges)[0]
    spans = list(pairwise(edges))
    bars: Spec = {
        "type": "bar",
        "x": [(low + high) / 2 for low, high in spans],
        "y": counts.tolist(),
        "width": 0.94 / _P_BINS,
        "marker": {"color": [WARNING if span == tuple(picked) else ACCENT for span in spans]},
        "hovertemplate": "%{y:,} genes<extra></extra>",
    }
    if key:
        bars["customdata"] = [f"{low:g},{high:g}" for low, high in spans]
        bars["meta"] = on_click({key: "customdata"})
    level = {"type": "line", "x0": 0, "x1": 1, "y0": counts.mean(), "y1": counts.mean()}
    level["line"] = {"color": INK, "dash": "dash", "width": 1}
    return figure([bars], **titled("p-value", "Genes"), shapes=[level], margin={"t": 12})
