"""The tabs of heritability and of the clusters."""

import numpy as np
import pandas as pd

from exprism.components.figures.linkage.heritability import (
    MOST_LOADINGS,
    heritability_figure,
    loadings_figure,
    sweep_figure,
    variance_figure,
)
from exprism.components.frame.page import Chart, Panel, Tab, Table, Text
from exprism.engine.errors import InputError
from exprism.engine.genetics.variance_components.significance import PAPER_H2
from exprism.engine.wording import counted, joined
from exprism.engine.workflows.linkage.clusters import clustering, stability, sweep
from exprism.engine.workflows.linkage.covariates import terms, traits_differing_by_sex
from exprism.engine.workflows.linkage.factors import factor_findings
from exprism.engine.workflows.linkage.generations import traits_differing_by_generation
from exprism.engine.workflows.linkage.methods_text import adjustment_phrase
from exprism.engine.workflows.linkage.notes import model_notes
from exprism.engine.workflows.linkage.scans import fitted, heritabilities
from exprism.engine.workflows.linkage.traits import PC2, named, uploaded_traits
from exprism.pages.linkage.focus import (
    TRAIT_CONTROL,
    LinkageView,
    cluster_of,
    colours,
    no_traits,
    p_text,
    shown_trait,
    trait_labels,
    with_expression,
    with_markers,
)

_PAPER: dict[str, float | None] = {"max-clusters": 3000, "min-h2": PAPER_H2}
_HEADERS = {
    "h2": "h²",
    "se": "standard error",
    "h2_autosomal": "autosomal h² beside X",
    "h2_x": "X-linked h²",
    "size": "transcripts",
    "pc1_share": "PC1 variance",
    "pc2_share": "PC2 variance",
    "loading": "loading on PC1",
    "loading_pc2": "loading on PC2",
}
_SHARES = ("h2", "se", "household", "batch", "residual", "h2_autosomal", "h2_x")
_FORMATS = {"pc1_share": ".0%", "pc2_share": ".0%", "stability": ".2f", "p": ".1e"}
_FORMATS |= dict.fromkeys((*_SHARES, "loading", "loading_pc2"), ".3f")


def _with_shown(view: LinkageView) -> tuple[pd.DataFrame, pd.Series]:
    """The table of heritabilities with the shown trait in it, and that trait's row."""
    table, trait = heritabilities(view.data, view.settings), shown_trait(view)
    if trait not in set(table["trait"]):
        own = fitted(named(view.data, view.settings, [trait]), view.settings)
        table = pd.concat([table, own], ignore_index=True)
    if table["h2"].isna().all():
        why = " ".join(model_notes(view.data, view.settings))
        raise InputError(
            f"Heritability needs a trait that varies and is measured in relatives. {why}"
        )
    return table, table[table["trait"] == trait].iloc[0]


def _heritability_chart(view: LinkageView) -> Chart:
    (table, fit), least = _with_shown(view), view.settings.min_h2
    h2 = heritabilities(view.data, view.settings)["h2"].dropna()
    traits = counted(len(h2), "trait") + adjustment_phrase(view.data, view.settings)
    sentence = f"The median h² is {h2.median():.2f} in {traits}. " if len(h2) > 1 else ""
    if least:
        sentence = f"h² is {least:g} or more in {(h2 >= least).sum():,} of {traits}. "
    if not np.isnan(fit["h2"]):
        sentence += (
            f"{trait_labels(view)[fit['trait']]}{_transformations(view, fit['trait'])} has "
            f"h² = {fit['h2']:.2f} ± {fit['se']:.2f} ({p_text(fit['p'])}) in "
            f"{fit['people']:,} people."
        )
    table = table.assign(colour=colours(view, table["trait"].tolist()))
    drawn = heritability_figure(table, least, fit["trait"])
    return Chart(sentence, drawn, buttons=_paper_button(view))


def _transformations(view: LinkageView, trait: str) -> str:
    """Such as ", as normal scores,"; "" for a trait that is as it was uploaded."""
    by_factor = factor_findings(view.data, view.settings).removed
    done = {
        "as normal scores": uploaded_traits(view.data, view.settings)[1],
        "adjusted for sex": traits_differing_by_sex(view.data, view.settings),
        "adjusted for generation": traits_differing_by_generation(view.data, view.settings),
        **{f"adjusted for {name}": traits for name, traits in by_factor.items()},
    }
    phrase = joined([words for words, traits in done.items() if trait in traits])
    return phrase and f", {phrase},"


def _paper_button(view: LinkageView) -> dict[str, dict[str, float | None]]:
    if not with_expression(view):
        return {}
    if all(view.settings.to_text().get(key) == str(value) for key, value in _PAPER.items()):
        return {"Back to the defaults": dict.fromkeys(_PAPER)}
    return {"Settings of Malhotra et al.": _PAPER}


def _with_groupings(view: LinkageView) -> bool:
    return bool(terms(view.data, view.settings).groupings)


def _variance_chart(view: LinkageView) -> Chart:
    table, fit = _with_shown(view)
    parts = {"h2": "genes", "household": "household", "batch": "batch"}
    shares = [f"{fit[k]:.0%} {name}" for k, name in parts.items() if pd.notna(fit.get(k))]
    sentence = " ".join(model_notes(view.data, view.settings))
    if shares:
        label = trait_labels(view)[fit["trait"]]
        sentence = f"The variance of {label} is {joined(shares)}. {sentence}"
    return Chart(sentence, variance_figure(table, fit["trait"]), 280)


def _heritability_table(view: LinkageView) -> Table:
    table = heritabilities(view.data, view.settings).sort_values("h2", ascending=False)
    if table.empty:
        raise no_traits(view)
    marks = table.select_dtypes(bool)
    table = table.assign(**{name: np.where(marks[name], "yes", "no") for name in marks})
    sentence = "Maximum-likelihood estimates; p tests h² = 0."
    if not _with_groupings(view):
        sentence = " ".join([sentence, *model_notes(view.data, view.settings)])
    if not with_markers(view):
        table = table.drop(columns="scanned")
        sentence += " These data have no markers, so there is no linkage scan."
    return Table(sentence, table, {"cluster": "trait"}, _HEADERS, _FORMATS)


def _sweep(view: LinkageView) -> Chart:
    clusters = clustering(view.data, view.settings)
    sentence = (
        f"At most {clusters.seeds:,} seeds give {counted(len(clusters.summary), 'cluster')} of "
        f"{view.settings.min_size} or more, holding {clusters.summary['size'].sum():,} of "
        f"{counted(len(clusters.members), 'transcript')}. Too few join unrelated transcripts, and "
        "too many split clusters."
    )
    tried = sweep(view.data, view.settings)
    drawn = sweep_figure(tried, min(clusters.seeds, len(clusters.members)), len(clusters.summary))
    buttons = {"Automatic": {"max-clusters": None}} if view.settings.max_clusters else {}
    return Chart(sentence, drawn, 280, buttons=buttons, hint="Click to choose.")


def _loadings(view: LinkageView) -> Chart | Text:
    trait, clusters = shown_trait(view), clustering(view.data, view.settings)
    if not (cluster := cluster_of(view, trait)):
        return Text(f"{trait_labels(view)[trait]} belongs to no cluster.")
    members = clusters.members[clusters.members["cluster"] == cluster]
    component, column = ("PC2", "loading_pc2") if trait == cluster + PC2 else ("PC1", "loading")
    share = clusters.summary.set_index("cluster").loc[cluster, f"{component.lower()}_share"]
    sentence = (
        f"{component} of {cluster} carries {share:.0%} of the variance of its "
        f"{counted(len(members), 'transcript')}"
        f"{f'; the first {MOST_LOADINGS} are drawn' if len(members) > MOST_LOADINGS else ''}."
    )
    colour, gene = colours(view, [cluster])[0], view.focus.gene or trait
    drawn = loadings_figure(members, members[column].to_numpy(), component, colour, gene)
    return Chart(sentence, drawn, 280)


def _clusters(view: LinkageView) -> Table:
    summary = clustering(view.data, view.settings).summary
    if summary.empty:
        raise no_traits(view)
    h2 = heritabilities(view.data, view.settings).set_index("trait")["h2"]
    table = summary.drop(columns="number").join(h2, on="cluster")
    table["stability"] = stability(view.data, view.settings)
    sentence = (
        "Stability is how well a cluster comes back in random halves of the families "
        f"(Jaccard index, 1 for exactly); {(table['stability'] >= 0.75).sum():,} of {len(table):,} "
        "reach 0.75."
    )
    return Table(sentence, table, {"cluster": "cluster", "gene": "="}, _HEADERS, _FORMATS)


def _members(view: LinkageView) -> Table:
    members = clustering(view.data, view.settings).members.drop(columns="number")
    cluster = cluster_of(view, shown_trait(view))
    members = members[members["cluster"] == cluster]
    sentence = f"{counted(len(members), 'transcript')} in {cluster or 'no cluster'}."
    return Table(sentence, members, {"gene": "gene"}, _HEADERS, _FORMATS)


HERITABILITY_TAB = Tab(
    "heritability",
    "Heritability",
    [
        Panel("heritability", "Heritability", _heritability_chart),
        Panel("variance", "Genes and shared environment", _variance_chart, when=_with_groupings),
        Panel("estimates", "Estimates", _heritability_table),
    ],
    [TRAIT_CONTROL],
)
CLUSTERS_TAB = Tab(
    "clusters",
    "Clusters",
    [
        Panel("loadings", "Loadings", _loadings, half=True),
        Panel("sweep", "Clusters against the maximum", _sweep, half=True),
        Panel("clusters", "Clusters", _clusters),
        Panel("members", "Members", _members),
    ],
    [TRAIT_CONTROL],
    when=with_expression,
)
