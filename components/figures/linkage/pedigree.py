"""The drawing of a pedigree."""

import numpy as np
import pandas as pd

from exprism.components.figures.base import (
    ACCENT,
    INK,
    MUTED,
    WARNING,
    Figure,
    Spec,
    escape_all,
    figure,
)
from exprism.components.figures.parts import line_trace
from exprism.engine.arrays import Bools, Floats, Ints
from exprism.engine.data.pedigree import Pedigree, is_added
from exprism.engine.genetics.kinship import kinship_matrix
from exprism.engine.genetics.pedigree_layout import arrange

_SYMBOLS = np.array(["diamond", "square", "circle"])
# About how many pixels the drawing has across, and how many a character of a label takes.
_WIDTH, _CHARACTER = 900, 6.2

Line = list[tuple[float, float]]


def pedigree_figure(
    pedigree: Pedigree, people: pd.DataFrame, typed: Bools, named: Bools, details: list[str]
) -> Figure:
    """Squares are male, circles female, and filled symbols genotyped.

    Those whom the sample checks have `named` are in the warning colour. `people`, `typed`, `named`
    and the hover `details` have an entry for each person of the pedigree.
    """
    x, generation = arrange(pedigree)
    span = max(x.max() + 1.4, 9)
    room = _WIDTH / span
    names = people["person"].tolist()
    symbols = {
        "type": "scatter",
        "mode": "markers+text" if room > 24 else "markers",
        "x": x.round(3),
        "y": generation,
        "text": escape_all(np.where(is_added(people), "?", [_label(name, room) for name in names])),
        "textposition": "bottom center",
        "textfont": {"size": 11},
        "hovertext": [
            f"<b>{a}</b><br>{b}"
            for a, b in zip(escape_all(names), escape_all(details), strict=True)
        ],
        "hoverinfo": "text",
        "cliponaxis": False,
        "marker": {
            "symbol": _SYMBOLS[people["sex"]].tolist(),
            "size": float(np.clip(0.55 * room, 4, 26)),
            "color": np.select([named, typed], [WARNING, ACCENT], "white").tolist(),
            "line": {"color": INK, "width": 1.2},
        },
    }
    return figure(
        [_trace(_lines(pedigree, x, generation)), symbols],
        xaxis={"visible": False, "range": [(x.max() - span) / 2, (x.max() + span) / 2]},
        yaxis={"visible": False, "range": [generation.max() + 0.45, -0.35], "fixedrange": True},
        showlegend=False,
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
    )


def _label(name: str, room: float) -> str:
    """What fits in so many pixels: the end, where a family's IDs differ."""
    letters = max(2, int(room / _CHARACTER))
    return name if len(name) <= letters else "…" + name[1 - letters :]


def _lines(pedigree: Pedigree, x: Floats, y: Ints) -> list[Line]:
    """Partners' lines, doubled between relatives, and the lines down to their children."""
    kinship = kinship_matrix(pedigree)
    lines: list[Line] = []
    bars: list[tuple[float, float, float]] = []
    for (father, mother), children in pedigree.couples().items():
        middle, level = (x[father] + x[mother]) / 2, (y[father] + y[mother]) / 2
        between = (y == y[father]) & ((x - x[father]) * (x - x[mother]) < 0)
        for shift in (-0.02, 0.02) if kinship[father, mother] else (0,):
            lines.append([(x[p], y[p] + shift) for p in (father, mother)])
        if between.any() and y[father] == y[mother]:
            # The line passes over those who stand between the two.
            level, middle = level - 0.22, x[mother] + np.sign(x[father] - x[mother]) / 2
            lines[-1] = [
                (x[father], y[father]),
                (x[father], level),
                (x[mother], level),
                (x[mother], y[mother]),
            ]
        forks = {child: x[pedigree.genome == pedigree.genome[child]].mean() for child in children}
        left, right = min(middle, *forks.values()), max(middle, *forks.values())
        bar = _free_height(bars, left, right, y[children].min() - 0.4)
        lines += [[(middle, level), (middle, bar)], [(left, bar), (right, bar)]]
        lines += [[(fork, bar), (x[child], y[child])] for child, fork in forks.items()]
        for child in children:
            if (twin := pedigree.genome[child]) != child:
                lines.append([((forks[p] + x[p]) / 2, (bar + y[p]) / 2) for p in (twin, child)])
    for twin in np.flatnonzero((pedigree.father < 0) & (pedigree.genome != np.arange(len(x)))):
        one, other = ((x[p], y[p] - 0.15) for p in (twin, pedigree.genome[twin]))
        top = (one[0] + other[0]) / 2, min(one[1], other[1]) - 0.15
        lines += [[one, top, other, one], *([(a, b), (a, b + 0.15)] for a, b in (one, other))]
    return lines


def _free_height(
    bars: list[tuple[float, float, float]], left: float, right: float, height: float
) -> float:
    """A height for a sibship's bar at which it does not run into another's; it is recorded."""
    taken = {level for start, end, level in bars if start <= right and left <= end}
    height = next(
        (h for h in height + 0.07 * np.array([0, 1, -1, 2, -2]) if h not in taken), height
    )
    bars.append((left, right, height))
    return height


def _trace(lines: list[Line]) -> Spec:
    points = np.array([point for line in lines for point in (*line, (np.nan, np.nan))])
    x, y = points.reshape(-1, 2).T.round(3).copy()
    return line_trace({"x": x, "y": y}, MUTED, 1.2)
