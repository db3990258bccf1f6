"""LOD profiles, and each family's part of a peak."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.components.figures.base import (
    FAINT,
    INK,
    MUTED,
    PALETTE,
    Figure,
    Spec,
    escape,
    escape_all,
    figure,
    on_click,
    translucent,
)
from exprism.components.figures.labels import text_width
from exprism.components.figures.linkage.genome import GenomeAxis
from exprism.components.figures.parts import titled
from exprism.engine.arrays import Floats, Floats32
from exprism.engine.genetics.variance_components.significance import Thresholds

_MOST_FAMILIES = 40
_THIN_POINTS = 500
_LEGEND: Spec = {
    "font": {"size": 11},
    "bgcolor": "rgba(0,0,0,0)",
    "orientation": "h",
    "x": 0,
    "yanchor": "bottom",
}
_USUAL_WIDTH, _LEGEND_KEY, _LEGEND_ROW = 950, 45, 19
"""In pixels: the plot, what a legend's entry takes beside its name, and a row of entries."""
_LEAST_GAP = 90
"""The distance in RGB at which two thin lines are plainly of two colours."""
ZOOM = {"cluster": "customdata.0", "chromosome": "customdata.1", "position": "customdata.2"}
_PEAK_HOVER = (
    "%{text}<br>chromosome %{customdata[1]}, %{customdata[2]:.1f} cM<br>"
    "LOD %{customdata[3]:.2f}<extra></extra>"
)


@dataclass(frozen=True)
class Profile:
    """One trait's curve."""

    trait: str
    label: str
    colour: str
    lod: Floats32


def lod_figure(
    axis: GenomeAxis,
    profiles: Sequence[Profile],
    lines: Mapping[str, Thresholds],
    peaks: pd.DataFrame,
    information: Floats,
    picks_locus: bool = False,
) -> Figure:
    """The first profile stands out; `peaks` are marked, and informativeness runs underneath.

    `lines` has the thresholds of each kind of trait that is drawn, the first profile's first.
    A click picks a trait and zooms in, or else picks a peak as the locus of two traits.
    """
    rules = _rules(lines)
    top = max(*(float(each.lod[axis.shown].max()) for each in profiles), *(r[1] for r in rules))
    traces = [_curve(axis, each, each is profiles[0]) for each in reversed(profiles)]
    marks = _peak_marks(axis, profiles, peaks, top)
    if picks_locus:
        traces = [{key: part for key, part in trace.items() if key != "meta"} for trace in traces]
        marks["customdata"] = [[*row, f"{row[1]}:{row[2]:g}"] for row in marks["customdata"]]
        marks["meta"] = on_click({"locus": "customdata.4"})
    informative = axis.line(information, "Information %{y:.0%}") | {
        "yaxis": "y2",
        "line": {"color": MUTED, "width": 1},
        "showlegend": False,
    }
    return figure(
        [*traces, marks, informative, *_rule_traces(axis, rules)],
        xaxis=axis.layout() | {"anchor": "y2"},
        yaxis={"title": {"text": "LOD"}, "range": [0, 1.12 * top], "domain": [0.17, 1]},
        yaxis2={
            "title": {"text": "Info."},
            "domain": [0, 0.11],
            "range": [0, 1.05],
            "tickvals": [0, 1],
            "fixedrange": True,
        },
        shapes=axis.bands(),
        margin={"t": _legend_height(traces), "b": 90},
        # One above and one below, so that each can wrap in a narrow figure.
        legend=_LEGEND | {"y": 1},
        legend2=_LEGEND | {"yref": "container", "y": 0},
    )


def _legend_height(traces: list[Spec]) -> int:
    """Of its rows on a laptop's screen. Where the margin is too small, plotly draws twice."""
    names = [trace["name"] for trace in traces if trace["showlegend"]]
    rows = math.ceil(len(names) / max(1, _USUAL_WIDTH // (text_width(names, 11) + _LEGEND_KEY)))
    return 27 + _LEGEND_ROW * rows


def _curve(axis: GenomeAxis, profile: Profile, main: bool) -> Spec:
    label = escape(profile.label)
    sets = {"cluster": f"={profile.trait}", "position": "x" if axis.only else "="}
    hover = f"{label}: LOD %{{y:.2f}}"
    detailed = main or axis.only
    line = axis.line(profile.lod, hover) if detailed else axis.line(profile.lod, most=_THIN_POINTS)
    return {
        "hovertemplate": f"{hover}<extra></extra>",
        **line,
        "name": label,
        "legendrank": 1 if main else 2,
        "showlegend": main or profile.colour != FAINT,
        "line": {
            "color": profile.colour if main else translucent(profile.colour, 0.75),
            "width": 2.4 if main else 1,
        },
        "marker": {"color": profile.colour},
        "meta": on_click(sets),
    }


def _rules(lines: Mapping[str, Thresholds]) -> list[tuple[str, float, str]]:
    """Name, LOD and dash: all lines of the first kind of trait, and the top one of any other."""
    (kind, own), *others = lines.items()
    rules = [
        (f"experiment-wide ({kind})", own.significant, "solid"),
        ("suggestive", own.suggestive, "dash"),
        ("trait-wise", own.trait_wise, "dot"),
    ]
    if own.traits < 2:
        rules = [("significant", own.significant, "solid"), rules[1]]
    return rules + [
        (f"experiment-wide ({kind})", lines.significant, dash)
        for (kind, lines), dash in zip(others, ("dashdot", "longdash"), strict=False)
    ]


def distinct_colours(colours: Sequence[str]) -> list[str]:
    """These colours, with any that is too like an earlier one replaced from the palette."""

    def gap(colour: str, others: Sequence[str]) -> float:
        own, *rest = (bytes.fromhex(each[1:]) for each in (colour, *others))
        return min((math.dist(own, other) for other in rest), default=math.inf)

    kept: list[str] = []
    for colour in colours:
        farthest = max(PALETTE, key=lambda each: gap(each, kept))
        kept.append(
            colour if gap(colour, kept) >= min(_LEAST_GAP, gap(farthest, kept)) else farthest
        )
    return kept


def _rule_traces(axis: GenomeAxis, rules: list[tuple[str, float, str]]) -> list[Spec]:
    return [
        {
            "x": axis.layout()["range"],
            "y": [lod, lod],
            "mode": "lines",
            "name": f"{name} {lod:.2f}",
            "legend": "legend2",
            "line": {"color": MUTED, "width": 1, "dash": dash},
            "hoverinfo": "skip",
        }
        for name, lod, dash in rules
    ]


def _peak_marks(
    axis: GenomeAxis, profiles: Sequence[Profile], peaks: pd.DataFrame, top: float
) -> Spec:
    """Dots that zoom in; on one chromosome, with their 1-LOD intervals."""
    drawn = {each.trait: each for each in profiles}
    peaks = peaks[peaks["trait"].isin(list(drawn))]
    x = axis.place(peaks["chromosome"], peaks["position_cm"])
    peaks, x = peaks[~np.isnan(x)], x[~np.isnan(x)]
    labels = [escape(drawn[trait].label) for trait in peaks["trait"]]
    left, right = axis.layout()["range"]
    across = (x - left) / (right - left)
    spots = np.column_stack([across / 0.06, peaks["lod"] / top / 0.15])
    crowded = np.tril(np.abs(spots[:, None] - spots).max(axis=2) < 1, -1).any(axis=1)
    overhang = (1 - across) * _USUAL_WIDTH < text_width(labels, 11) / 2
    return {
        "x": x,
        "y": peaks["lod"].to_numpy(),
        "mode": "markers+text",
        "text": labels,
        "texttemplate": np.where(crowded, " ", "%{text}").tolist(),
        "textposition": np.where(overhang, "top left", "top center").tolist(),
        "textfont": {"size": 11},
        "cliponaxis": False,
        "marker": clickable([drawn[trait].colour for trait in peaks["trait"]]),
        "error_x": {
            "visible": bool(axis.only),
            "array": (peaks["high_cm"] - peaks["position_cm"]).to_numpy(),
            "arrayminus": (peaks["position_cm"] - peaks["low_cm"]).to_numpy(),
            "symmetric": False,
            "color": MUTED,
            "thickness": 1,
        },
        **zooming(peaks),
        "showlegend": False,
    }


def clickable(colour: str | list[str]) -> Spec:
    """A marker on a line. Plotly prefers the line to any marker above size 6, so an outline adds
    to its size instead."""
    return {"color": colour, "size": 6, "line": {"color": colour, "width": 3}}


def zooming(peaks: pd.DataFrame) -> Spec:
    """What a trace of peaks says under the pointer, and does on a click."""
    return {
        "customdata": peaks[["trait", "chromosome", "position_cm", "lod"]].to_numpy().tolist(),
        "hovertemplate": _PEAK_HOVER,
        "meta": on_click(ZOOM),
    }


def family_figure(parts: pd.DataFrame, colour: str, chosen: str = "") -> Figure:
    """Bars of family and lod; of many families, the chosen one and those that weigh most."""
    weights = parts["lod"].abs().mask(parts["family"] == chosen, np.inf)
    parts = parts.loc[weights.nlargest(_MOST_FAMILIES).index].sort_values("lod")[::-1]
    outline = {"color": INK, "width": np.where(parts["family"] == chosen, 2.5, 0)}
    bars = {
        "type": "bar",
        "x": escape_all(parts["family"]),
        "y": parts["lod"].to_numpy(),
        "customdata": parts[["family", "people"]].to_numpy().tolist(),
        "marker": {"color": np.where(parts["lod"] > 0, colour, FAINT).tolist(), "line": outline},
        "hovertemplate": "%{x}, %{customdata[1]} measured: %{y:.2f}<extra></extra>",
        "meta": on_click({"family": "customdata.0", "tab": "=families"}),
    }
    axes = titled("Family", "Part of the LOD")
    return figure([bars], xaxis=axes["xaxis"] | {"type": "category"}, yaxis=axes["yaxis"])
