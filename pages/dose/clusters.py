"""The tab of δ-clusters, and the tab that helps to choose λ and φ."""

import numpy as np

from exprism.components.figures.dose.clusters import LINES, PANES, Pane, small_multiples
from exprism.components.figures.dose.trends import OPENS_GENES
from exprism.components.figures.dose.tuning import curves_figure, map_figure
from exprism.components.frame.page import Chart, Control, Panel, Tab, Table
from exprism.engine.data.preparation.steps import kept_suspects, left_out_suspects
from exprism.engine.dose.delta import DeltaClusters
from exprism.engine.dose.tuning import RESAMPLED_GENES, RESAMPLES, suggested_lambda
from exprism.engine.wording import counted, listed
from exprism.engine.workflows.dose import clusters as steps
from exprism.engine.workflows.dose.caveats import trend_warnings
from exprism.engine.workflows.dose.methods_text import filter_words
from exprism.engine.workflows.dose.series import series_plan
from exprism.engine.workflows.dose.tables import cluster_table
from exprism.engine.workflows.dose.trends import monotony, trends
from exprism.pages.dose.controls import SLIDERS
from exprism.pages.dose.view import DoseView, remedy_buttons, responding

_HEADINGS = {"up": "Rising", "down": "Falling"}


def _any_response(view: DoseView) -> bool:
    return bool(trends(view.data, view.settings).calls.any())


def _most_clusters(view: DoseView) -> int:
    return max(
        (len(clustered.h) for clustered in steps.clusterings(view.data, view.settings)), default=0
    )


def _pages(view: DoseView) -> dict[str, str]:
    most = _most_clusters(view)
    if most <= PANES:
        return {"1": "All"}
    return {str(at + 1): f"{at + 1} to {min(at + PANES, most)}" for at in range(0, most, PANES)}


def _first(view: DoseView) -> int:
    """The rank of the first cluster on show."""
    return (max(min(view.focus.first, _most_clusters(view)), 1) - 1) // PANES * PANES + 1


def _panes(side: steps.Side, clustered: DeltaClusters, first: int, order: str) -> list[Pane]:
    changes = side.changes(clustered)
    ranked = (
        np.argsort(-np.abs(changes), kind="stable") if order == "effect" else range(len(changes))
    )
    return [
        Pane(
            side.direction,
            at + 1,
            side.profiles.curves[clustered.labels == at + 1],
            clustered.h[at],
            clustered.delta,
            bool(clustered.ended_by_phi[at]),
        )
        for at in ranked[first - 1 : first - 1 + PANES]
    ]


def _heading(side: steps.Side, clustered: DeltaClusters, panes: list[Pane]) -> str:
    heading = (
        f"{_HEADINGS[side.direction]}: {counted(len(side.rows), 'gene')} in "
        f"{counted(len(clustered.h), 'cluster')}, δ = {clustered.delta:.3g}"
    )
    if len(panes) in (0, len(clustered.h)):
        return heading
    shown = sum(len(pane.curves) for pane in panes)
    return f"{heading}. Shown: {counted(len(panes), 'cluster')} with {counted(shown, 'gene')}."


def _multiples(view: DoseView) -> Chart:
    tested, blocks = responding(view), {}
    clustered = steps.clustered_sides(view.data, view.settings)
    for side, clustering in clustered:
        panes = _panes(side, clustering, _first(view), view.focus.order)
        blocks[_heading(side, clustering, panes)] = panes
    passed = filter_words(view.settings)
    sentence = (
        f"{sum(len(side.rows) for side, _ in clustered):,} of {counted(len(tested.calls), 'gene')} "
        f"{f'have a trend with {passed}' if passed else 'rise or fall (no filter)'} and form "
        f"{counted(sum(len(one.h) for _, one in clustered), 'cluster')}. "
    )
    if flagged := (monotony(view.data, view.settings).rejected & (tested.calls != 0)).sum():
        sentence += f"Non-monotone among them: {flagged:,}. "
    for warning in trend_warnings(view.data, view.settings):
        sentence += f"{warning} "
    plan = series_plan(view.data, view.settings)
    if plan.untreated:
        sentence += f"Left out beside the vehicle: {counted(plan.untreated, 'untreated sample')}. "
    if suspects := left_out_suspects(view.data, view.settings):
        sentence += f"Excluded as suspect: {listed(suspects, 4)}. "
    if suspects := kept_suspects(view.data, view.settings):
        sentence += f"Check {listed(suspects, 4)} on the Quality page. "
    sentence += _looseness_warning(view) or _hidden_extreme(view, blocks)
    title = plan.noun.capitalize() + ", evenly spaced"
    figure = small_multiples(blocks, tested.series.short_labels, title, view.focus.cluster)
    hint = f"Click a pane (mean and up to {LINES} curves) for its genes."
    return Chart(sentence.strip(), figure, "screen", buttons=remedy_buttons(view), hint=hint)


def _hidden_extreme(view: DoseView, blocks: dict[str, list[Pane]]) -> str:
    """Names the cluster of largest change, if it is not on show."""
    table = cluster_table(view.data, view.settings)
    largest = table.iloc[int(table["log2_fold_change"].abs().argmax())]
    label = f"{largest['direction']} {largest['cluster']}"
    if any(pane.label == label for panes in blocks.values() for pane in panes):
        return ""
    return f"The largest change, {2 ** abs(largest['log2_fold_change']):,.1f}-fold, is in {label}."


def _looseness_warning(view: DoseView) -> str:
    """Says so where most clusters could not reach δ, and how much of that is noise."""
    clustered = steps.clustered_sides(view.data, view.settings)
    loose = sum(int(one.ended_by_phi.sum()) for _, one in clustered)
    if 2 * loose <= sum(len(one.h) for _, one in clustered):
        return ""
    if view.settings.robust or view.settings.cluster_on == "isotonic":
        return f"φ ended {loose:,} with H above δ: raise λ or lower φ."
    share = max(side.profiles.noise.mean() / one.whole_h for side, one in clustered if one.whole_h)
    return f"φ ended {loose:,}. Replicate scatter alone is {share:.0%} of H: set λ well above that."


def _summary(view: DoseView) -> Table:
    table = cluster_table(view.data, view.settings)
    table["cluster"] = table.pop("direction") + " " + table["cluster"].astype(str)
    table.insert(2, "log2_fold_change", table.pop("log2_fold_change"))
    if view.focus.order == "effect":
        table = table.sort_values("log2_fold_change", key=abs, ascending=False, ignore_index=True)
    residue = "absolute" if view.settings.robust else "squared"
    sentence = (
        f"H is a cluster's mean {residue} residue, and δ is λ times the H of its whole direction. "
        f"φ ended {counted(int((table['ended_by_phi'] == 'yes').sum()), 'cluster')} with H above δ."
    )
    return Table(
        sentence,
        table,
        sets=OPENS_GENES | {"cluster": "cluster"},
        headers={
            "h": "H",
            "delta": "δ",
            "ended_by_phi": "Ended by φ",
            "log2_fold_change": "log2 FC",
        },
        formats={"log2_fold_change": ".2f"},
    )


def _directions(view: DoseView) -> list[str]:
    return [side.direction for side in steps.sides(view.data, view.settings)]


def _map(view: DoseView) -> Chart:
    responding(view)
    counts, settings = steps.cluster_map(view.data, view.settings), view.settings
    totals = counts.sum(axis=2)
    return Chart(
        f"Rising and falling genes together form {totals.min():,} to {totals.max():,} clusters.",
        map_figure(counts, _directions(view), settings.lambda_, settings.phi),
        height=170,
        hint="Click a cell to set the sliders.",
    )


def _curves(view: DoseView) -> Chart:
    curves = steps.lambda_curves(view.data, view.settings)
    suggested = suggested_lambda(curves)
    by_direction = dict(zip(_directions(view), curves, strict=True))
    return Chart(
        f"Suggested λ = {suggested:g} (dotted), where the penalised sum of squares is least. Means "
        f"of {RESAMPLES} draws of up to {RESAMPLED_GENES} genes.",
        curves_figure(by_direction, view.settings.lambda_, suggested),
        height=260,
        hint="Click a curve to set λ.",
        buttons={f"Use λ = {suggested:g}": {"lambda": suggested}},
    )


CLUSTERS_TAB = Tab(
    "clusters",
    "Clusters",
    [
        Panel("multiples", "δ-clusters", _multiples),
        Panel("cluster-table", "All clusters", _summary, when=_any_response),
    ],
    [
        *SLIDERS,
        Control("order", when=_any_response, clears=("first",)),
        Control("first", _pages, _first, when=_any_response),
    ],
)
TUNING_TAB = Tab(
    "tuning",
    "Choose λ, φ",
    [
        Panel("map", "Number of clusters", _map),
        Panel("resampled", "Resampled curves", _curves, when=_any_response),
    ],
    SLIDERS,
)
