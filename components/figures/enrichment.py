"""Figures of gene-set tests and of the overlap between two clusterings."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from exprism.components.figures.bands import band, upright_line
from exprism.components.figures.base import (
    ACCENT,
    DIVERGING,
    FAINT,
    GRID,
    MUTED,
    SEQUENTIAL,
    Figure,
    Spec,
    escape,
    escape_all,
    figure,
    on_click,
)
from exprism.components.figures.labels import text_width
from exprism.engine.arrays import Floats

SIGNIFICANT = 0.05
UP_COLOUR, DOWN_COLOUR = str(DIVERGING[-1][1]), str(DIVERGING[0][1])
_LABEL_LENGTH = 48
_LARGEST_DOT = 17
_USUAL_WIDTH = 700
# The palest end of the scale would vanish on white.
_DOT_COLOURS = [[0, SEQUENTIAL[1][1]], [0.5, SEQUENTIAL[2][1]], [1, SEQUENTIAL[3][1]]]


def enrichment_bars(table: pd.DataFrame) -> Figure:
    """-log10 q of each row of an Enrichment's table, the first at the top."""
    strength = _strength(table)
    line = -np.log10(SIGNIFICANT)
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": strength,
        "y": list(range(len(table))),
        "marker": {"color": [ACCENT if q <= SIGNIFICANT else FAINT for q in table["q"]]},
        "hovertext": [
            f"{escape(row.set)}<br>{row.fold:.1f} times the expected overlap<br>q = {row.q:.2g}"
            for row in table.itertuples()
        ],
        "hoverinfo": "text",
    }
    counts = zip(set_labels(table["set"]), table["overlap"], table["size"], strict=True)
    names = [f"{label} ({overlap} of {size})" for label, overlap, size in counts]
    return figure(
        [bars],
        xaxis={
            "title": {"text": f"−log₁₀ q (dotted: q = {SIGNIFICANT})"},
            "range": [0, 1.05 * strength.max(initial=line)],
        },
        shapes=[upright_line(line, MUTED, dash="dot")],
        **_rows_of_sets(names, t=8),
    )


def camera_bars(table: pd.DataFrame) -> Figure:
    """The mean z of each row of camera's table, the first at the top."""
    table = table.reset_index(drop=True)
    significant, rising = table["q"] <= SIGNIFICANT, table["mean_z"] > 0
    kinds = [
        (f"Up, q ≤ {SIGNIFICANT}", UP_COLOUR, table[significant & rising]),
        (f"Down, q ≤ {SIGNIFICANT}", DOWN_COLOUR, table[significant & ~rising]),
        ("Not significant", FAINT, table[~significant]),
    ]
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": rows["mean_z"].tolist(),
            "y": rows.index.tolist(),
            "width": 0.8,
            "marker": {"color": colour},
            "hovertext": [f"{escape(row.set)}<br>q = {row.q:.2g}" for row in rows.itertuples()],
            "hoverinfo": "text",
        }
        for name, colour, rows in kinds
    ]
    sizes = zip(set_labels(table["set"]), table["size"], strict=True)
    return figure(
        bars,
        xaxis={"title": {"text": "Mean z score of the set's genes"}},
        barmode="overlay",
        showlegend=True,
        legend={"x": 1, "xanchor": "right"},
        **_rows_of_sets([f"{label} ({size:,})" for label, size in sizes], t=46),
    )


def _rows_of_sets(names: list[str], **margins: int) -> Spec:
    """The layout of a y axis with these names from the top down, and of a margin that fits them."""
    axis = _ticks([f"{name} " for name in names]) | {"range": [max(len(names), 1) - 0.4, -0.6]}
    # With an automatic margin, plotly draws twice whenever the names get shorter.
    return {
        "yaxis": axis | {"automargin": False},
        "margin": {"l": text_width(names) + 16, **margins},
    }


def cluster_dots(
    table: pd.DataFrame, titles: Mapping[str, str], sets: list[str], chosen: str
) -> Figure:
    """A dot for each cluster in `titles` and each of the sets that share genes in the `table`.

    Its area is the share of the cluster that is in the set, and its colour q. A click chooses the
    cluster; the `chosen` one is shaded.
    """
    clusters = list(titles)
    table = table[table["cluster"].isin(clusters) & table["set"].isin(sets)]
    share = (table["overlap"] / table["cluster_size"]).to_numpy(dtype=float)
    # One gene of a tiny cluster is a large share, and must not dwarf the significant dots.
    is_significant = (table["q"] <= SIGNIFICANT).to_numpy()
    largest = share[is_significant | ~is_significant.any()].max(initial=1e-9)
    table = table.assign(
        x=pd.Index(clusters).get_indexer(pd.Index(table["cluster"])),
        y=pd.Index(sets).get_indexer(pd.Index(table["set"])),
        diameter=np.clip(_LARGEST_DOT * np.sqrt(share / largest), 4, _LARGEST_DOT),
    )
    strong, weak = table[is_significant], table[~is_significant]
    colours = {
        "color": _strength(strong),
        "colorscale": _DOT_COLOURS,
        "cmin": -np.log10(SIGNIFICANT),
        "cmax": _strength(strong).max(initial=3),
        "colorbar": {"title": {"text": "−log₁₀ q", "side": "right"}, "thickness": 12},
    }
    traces = [_dots(weak, {"color": FAINT}), _dots(strong, colours), *_size_legend(largest)]
    longest = text_width(titles.values())
    slanted = longest * len(titles) > _USUAL_WIDTH
    shaded = [at for at, cluster in enumerate(clusters) if cluster == chosen]
    return figure(
        traces,
        xaxis={
            **_ticks(list(titles.values())),
            "title": {"text": "Cluster"},
            "tickangle": 30 if slanted else "auto",
            "range": [-0.5, len(clusters) - 0.5],
        },
        **_rows_of_sets(set_labels(sets), r=100, b=50 + slanted * longest // 2),
        shapes=[band(at - 0.5, at + 0.5, GRID) for at in shaded],
        legend={"title": {"text": "Share of the cluster in the set"}, "itemclick": False},
    )


def _dots(table: pd.DataFrame, colours: Spec) -> Spec:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": table["x"].to_numpy(),
        "y": table["y"].to_numpy(),
        "marker": {
            "size": table["diameter"].to_numpy(),
            "opacity": 1,
            "line": {"width": 0},
            **colours,
        },
        "hovertext": [
            f"{escape(row.set)}<br>{row.overlap} of the cluster's {row.cluster_size} genes, "
            f"{row.fold:.1f} times the expected<br>q = {row.q:.2g}"
            for row in table.itertuples()
        ],
        "hoverinfo": "text",
        "customdata": [f"cluster:{cluster}" for cluster in table["cluster"]],
        "meta": on_click({"selection": "customdata"}),
        "showlegend": False,
    }


def _size_legend(largest: float) -> list[Spec]:
    shares = [float(f"{largest * fraction:.1g}") for fraction in (0.1, 0.3, 0.7)]
    return [
        {
            "type": "scatter",
            "mode": "markers",
            "x": [None],
            "y": [None],
            "name": f"{100 * share:g}%",
            "marker": {"size": _LARGEST_DOT * np.sqrt(share / largest), "color": MUTED},
        }
        for share in shares
    ]


def _ticks(labels: list[str]) -> Spec:
    return {"tickvals": list(range(len(labels))), "ticktext": escape_all(labels), "zeroline": False}


def _strength(table: pd.DataFrame) -> Floats:
    return np.asarray(-np.log10(np.maximum(table["q"].to_numpy(dtype=float), 1e-300)))


def set_labels(names: Iterable[str], longest: int = _LABEL_LENGTH) -> list[str]:
    """Gene sets' names for an axis, without a GO ID or a prefix that all share, such as HALLMARK_.

    Long ones are cut in the middle, since related sets differ at either end.
    """
    labels = [re.sub(r" \(GO:\d{7}\)$", "", name) for name in names]
    prefixes = {label.partition("_")[0] for label in labels}
    if len(prefixes) == 1 and all(re.match(r"[A-Z]+_.*[A-Za-z]", label) for label in labels):
        labels = [label.partition("_")[2] for label in labels]
    half = (longest - 1) // 2
    labels = [name if len(name) <= longest else f"{name[:half]}…{name[-half:]}" for name in labels]
    return [label.replace("_", " ") for label in labels]


def overlap_map(counts: pd.DataFrame, other: str) -> Figure:
    """Genes shared by this view's clusters (rows) and those of the view called `other`."""
    cells = {
        "type": "heatmap",
        "z": counts.div(counts.sum(axis=1), axis=0).to_numpy(),
        "x": escape_all(counts.columns),
        "y": escape_all(counts.index),
        "text": [[f"{n:,}" if n else "" for n in row] for row in counts.to_numpy().tolist()],
        "texttemplate": "%{text}" if counts.size <= 400 else "",
        "hovertemplate": "%{y} here and %{x} there: %{z:.0%} (%{text})<extra></extra>",
        "colorscale": SEQUENTIAL,
        "zmin": 0,
        "zmax": 1,
        "colorbar": {"title": {"text": "Share of row"}, "tickformat": ".0%", "thickness": 12},
    }
    return figure(
        [cells],
        xaxis={"type": "category", "title": {"text": f"Cluster in {escape(other)}"}},
        yaxis={"type": "category", "title": {"text": "Cluster here"}, "autorange": "reversed"},
    )
