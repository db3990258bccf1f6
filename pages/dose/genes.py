"""The tab of genes: a table, the curves of a group, and one gene's data."""

import numpy as np
import pandas as pd

from exprism.components.figures.base import ACCENT, escape
from exprism.components.figures.dose import genes as figures
from exprism.components.figures.dose.clusters import label_colour
from exprism.components.frame.page import Chart, Control, Panel, Tab, Table
from exprism.engine.arrays import Ints, position
from exprism.engine.data.preparation.methods_text import filled_sentence
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.dose.isotonic import STATISTICS
from exprism.engine.dose.residues import without_gaps
from exprism.engine.errors import InputError
from exprism.engine.wording import counted
from exprism.engine.workflows.dose.clusters import cluster_labels, clustered_sides
from exprism.engine.workflows.dose.series import series_design, series_plan, series_values
from exprism.engine.workflows.dose.tables import name_of_test, trend_table
from exprism.engine.workflows.dose.trends import (
    monotony,
    only_across_batches,
    ranking,
    shapes,
    trends,
)
from exprism.pages.dose import gene_models
from exprism.pages.dose.view import DoseView, gene_groups, has_benchmark_doses
from exprism.pages.genes import gene_title

_HEADERS = {
    "log2_fold_change": "log2 FC",
    "min_effective_dose": "Effective from",
    "non_monotone": "Non-monotone",
    "p": "p",
    "q": "q",
    "q_across_batches": "q across batches",
    "observations": "n",
    **gene_models.HEADERS,
    "p_exact": "Exact p",
    **STATISTICS,
    **{f"p_perm_{name}": f"Perm. p, {title}" for name, title in STATISTICS.items()},
}
_COLUMNS = (
    "gene", "name", "direction", "log2_fold_change", "q", "q_across_batches", "bmd",
    "bmdl_any_model", "bmdu_any_model", "shape", "min_effective_dose", "non_monotone", "cluster",
    "p", *STATISTICS, "observations", "p_exact", *(f"p_perm_{name}" for name in STATISTICS),
)  # fmt: skip


def _cluster_choices(view: DoseView) -> dict[str, str]:
    return {"": "Any"} | {
        f"{side.direction} {number}": f"{side.direction} {number} ({counted(size, 'gene')})"
        for side, clustered in clustered_sides(view.data, view.settings)
        for number, size in enumerate(clustered.sizes, start=1)
    }


def _group_choices(view: DoseView) -> dict[str, str]:
    groups = gene_groups(view).items()
    return {"": "All genes"} | {key: f"{g.label} ({g.members.sum():,})" for key, g in groups}


def _cluster(view: DoseView) -> str:
    return view.focus.cluster if view.focus.cluster in _cluster_choices(view) else ""


def _group(view: DoseView) -> str:
    """A chosen cluster takes the place of a group."""
    wanted = view.focus.show
    return wanted if wanted and not _cluster(view) and wanted in gene_groups(view) else ""


def _shown(view: DoseView) -> tuple[str, Ints]:
    """What is on show, and its rows from the strongest trend down."""
    label, rows = "All genes", ranking(view.data, view.settings)
    if cluster := _cluster(view):
        members = cluster_labels(view.data, view.settings) == cluster
        label, rows = f"Cluster {cluster}", rows[members[rows]]
    elif key := _group(view):
        group = gene_groups(view)[key]
        label, rows = group.label, rows[group.members[rows]]
    return label, rows


def _row(view: DoseView) -> int:
    """The chosen gene, or else the strongest of those on show."""
    row = position(prepared(view.data, view.settings).genes, view.focus.gene)
    return int(_shown(view)[1][0]) if row is None else row


def _scale(view: DoseView) -> str:
    return view.focus.axis or ("log" if has_benchmark_doses(view) else "ordinal")


def _axis(view: DoseView, reach: float = np.inf) -> figures.DoseAxis:
    tested, factor = trends(view.data, view.settings), series_plan(view.data, view.settings).factor
    title = factor[:1].upper() + factor[1:] + (f", {tested.compound}" if tested.compound else "")
    return figures.dose_axis(tested.series, _scale(view), escape(title), reach)


def _gene_sentence(view: DoseView, row: int, cluster: str) -> str:
    study, tested = prepared(view.data, view.settings), trends(view.data, view.settings)
    shaped = shapes(view.data, view.settings)
    gene = gene_title(study.genes[row], study.names[row])
    gene = f"Gene {gene}" if gene[:1].isdigit() else gene
    if tested.fit.doses[row] < 2:
        return f"{gene} has values at fewer than two levels, so it is not tested."
    if not tested.fit.direction[row]:
        return f"{gene} has the same mean at every level."
    change, effective = tested.fit.change[row], shaped.effective[row]
    parts = [f"{'rises' if change > 0 else 'falls'} by {abs(change):.2f} log2"]
    parts.append(f"q = {tested.tests.q[row]:.2g}")
    parts += [f"effective from {tested.series.short_labels[effective]}"] if effective else []
    if only_across_batches(view.data, view.settings)[row]:
        parts.append("responds only across batches")
    else:
        parts.append(f"cluster {cluster}" if cluster else "does not pass the filter")
    sentence = f"{gene} {', '.join(parts)}."
    if (misfit := monotony(view.data, view.settings)).rejected[row]:
        sentence += f" A non-monotone curve fits better (p = {misfit.p[row]:.2g})."
    return f"{sentence} {filled_sentence(view.data, view.settings, row)}".rstrip()


def _gene(view: DoseView) -> Chart:
    study, tested = prepared(view.data, view.settings), trends(view.data, view.settings)
    row, columns = _row(view), tested.series.columns
    cluster = cluster_labels(view.data, view.settings)[row]
    values, _ = series_values(view.data, view.settings, tested.compound, np.array([row]))
    adjusted = bool(series_design(view.data, view.settings, tested.compound).adjusted)
    model = gene_models.fitted_curve(view, row) if _scale(view) != "ordinal" else None
    figure = figures.gene_figure(
        tested.series,
        study.samples[columns],
        (values[0], tested.fit.means[row], tested.fit.isotonic[row]),
        _axis(view, model.reach if model else np.inf),
        label_colour(cluster),
        "Adjusted expression, log2" if adjusted else "Expression, log2",
        model,
    )
    sentences = [_gene_sentence(view, row, cluster), gene_models.bmd_sentence(view, row)]
    if view.focus.gene and view.focus.gene != study.genes[row]:
        absent = f"'{view.focus.gene}' is not among the analysed genes"
        sentences.insert(0, f"{absent}, so this is the strongest trend.")
    return Chart(" ".join(sentences).strip(), figure, height=250)


def _curves(view: DoseView) -> Chart:
    (label, rows), fit = _shown(view), trends(view.data, view.settings).fit
    drawn = rows[fit.doses[rows] > 0][: min(figures.GROUP_LINES, 1500 // fit.counts.shape[1])]
    if not len(drawn):
        raise InputError("None of these genes has a value.")
    curves = without_gaps(fit.isotonic[np.append(drawn, _row(view))])
    curves -= curves.mean(axis=1, keepdims=True)
    part = "" if len(drawn) == len(rows) else f"the {len(drawn)} strongest trends of "
    return Chart(
        f"{label}: {part}{counted(len(rows), 'gene')}. The chosen gene is black.",
        figures.group_figure(
            prepared(view.data, view.settings).genes[drawn],
            curves[:-1],
            curves[-1],
            _axis(view),
            label_colour(_cluster(view)) if _cluster(view) else ACCENT,
        ),
        height=250,
        hint="Click another curve where it meets a dose.",
    )


def _table(view: DoseView) -> Table:
    label, rows = _shown(view)
    table = trend_table(view.data, view.settings)
    # Categories sort "up 2" before "up 10".
    clusters = [*list(_cluster_choices(view))[1:], ""]
    table["cluster"] = pd.Categorical(cluster_labels(view.data, view.settings), clusters)
    table = table.assign(**gene_models.kept_doses(view))
    series = trends(view.data, view.settings).series
    shorter = dict(zip(series.labels, series.short_labels, strict=True))
    table["min_effective_dose"] = table["min_effective_dose"].cat.rename_categories(shorter)
    return Table(
        f"{label}: {len(rows):,}, strongest trend first; p and q are those of "
        f"{name_of_test(view.settings)}.",
        table[[name for name in _COLUMNS if name in table]].take(rows).reset_index(drop=True),
        sets={"gene": "gene"},
        headers=_HEADERS,
        formats={"log2_fold_change": ".2f", "e2": ".3f"},
        hint="Click a row to plot it.",
    )


GENES_TAB = Tab(
    "genes",
    "Genes",
    [
        Panel("group", "Curves", _curves, half=True),
        Panel("gene", "One gene", _gene, half=True),
        Panel("gene-table", "Trends by gene", _table),
        Panel(
            "gene-models",
            "Models of this gene",
            lambda view: gene_models.model_table(view, _row(view)),
            when=lambda view: gene_models.is_modelled(view, _row(view)),
        ),
    ],
    [
        Control("show", _group_choices, _group, clears=("cluster", "gene")),
        Control("cluster", _cluster_choices, _cluster, clears=("show", "gene")),
        Control("gene"),
        Control("axis", value=_scale),
    ],
)
