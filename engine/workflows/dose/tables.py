"""The tables of trends, δ-clusters and compounds."""

import numpy as np
import pandas as pd

from exprism.engine.arrays import Ints, Texts
from exprism.engine.data.dataset import Dataset
from exprism.engine.data.preparation.steps import filled_column, prepared
from exprism.engine.design.marking import CONFOUNDED_WITH
from exprism.engine.dose.isotonic import STATISTICS
from exprism.engine.workflows.dose import trends as dose_trends
from exprism.engine.workflows.dose.caveats import confounders
from exprism.engine.workflows.dose.clusters import clustered_sides
from exprism.engine.workflows.dose.series import batches_alike, fitted, series_design, series_plan
from exprism.engine.workflows.dose.trends import DIRECTIONS, monotony, shapes, trends
from exprism.engine.workflows.dose_settings import DoseSettings

_CLUSTER_COLUMNS = [
    "direction",
    "cluster",
    "genes",
    "h",
    "delta",
    "ended_by_phi",
    "log2_fold_change",
]


def name_of_test(settings: DoseSettings) -> str:
    """Which test the columns p and q come from."""
    if settings.permutations:
        return f"{STATISTICS[settings.statistic]} with {settings.permutations:,} permutations"
    return "moderated E²" if settings.moderate else "exact E²"


def gene_columns(data: Dataset, settings: DoseSettings) -> dict[str, Texts]:
    """The IDs, and the names if there are any."""
    study = prepared(data, settings)
    return {"gene": study.genes} | ({"name": study.names} if "name" in study.annotations else {})


def words(indices: Ints, *choices: str) -> pd.Categorical:
    """Each index's word, in a column that sorts in the order of the choices; -1 picks the last."""
    return pd.Categorical(choices, categories=list(dict.fromkeys(choices))).take(indices)


def trend_table(data: Dataset, settings: DoseSettings) -> pd.DataFrame:
    """Every gene's statistics, tests, shape and minimum effective dose."""
    tested, shaped = trends(data, settings), shapes(data, settings)
    misfit = monotony(data, settings)
    columns = {
        **gene_columns(data, settings),
        "direction": words(tested.fit.direction, DIRECTIONS[0], DIRECTIONS[1], DIRECTIONS[-1]),
        **dict(zip(STATISTICS, tested.fit.statistics.T, strict=True)),
        "p": tested.tests.p,
        "q": tested.tests.q,
        "responds": words(np.abs(tested.calls), "no", "yes"),
        "log2_fold_change": tested.fit.change,
        "shape": words(shaped.shape, *shaped.names),
        "min_effective_dose": words(shaped.effective - 1, *tested.series.labels[1:], ""),
        "non_monotone": words(misfit.rejected.astype(np.int64), "no", "yes"),
        "p_non_monotone": misfit.p,
        "observations": tested.fit.observations,
        **filled_column(data, settings),
        "p_source": words(np.zeros_like(tested.calls), name_of_test(settings).replace("²", "2")),
    }
    if alike := batches_alike(data, settings):
        across, only = trends(data, alike), dose_trends.only_across_batches(data, settings)
        columns |= {
            "only_across_batches": words(only.astype(np.int64), "no", "yes"),
            "log2_fold_change_across_batches": across.fit.change,
            "p_across_batches": across.tests.p,
            "q_across_batches": across.tests.q,
        }
    if settings.permutations:
        steps = (data, settings, tested.compound)
        others = {f"perm_{name}": t for name, t in dose_trends.permutation_tests(*steps).items()}
        for name, tests in {"exact": dose_trends.exact_tests(*steps), **others}.items():
            columns |= {f"p_{name}": tests.p, f"q_{name}": tests.q}
    return pd.DataFrame(columns)


def isotonic_table(data: Dataset, settings: DoseSettings) -> pd.DataFrame:
    """Every gene's fitted level at each dose."""
    tested = trends(data, settings)
    table = pd.DataFrame(tested.fit.isotonic, columns=tested.series.labels)
    if batches := tested.series.batches:
        table = table.iloc[:, batches.level].set_axis(batches.doses, axis=1)
    table.insert(0, "gene", prepared(data, settings).genes)
    return table


def membership_table(data: Dataset, settings: DoseSettings) -> pd.DataFrame:
    """Each clustered gene's direction and cluster."""
    genes = prepared(data, settings).genes
    table = pd.DataFrame({"gene": genes, "direction": "", "cluster": 0})
    for side, clustered in clustered_sides(data, settings):
        table.loc[side.rows, "direction"] = side.direction
        table.loc[side.rows, "cluster"] = clustered.labels
    return table[table["cluster"] > 0].reset_index(drop=True)


def cluster_table(data: Dataset, settings: DoseSettings) -> pd.DataFrame:
    """Each cluster's size, its H against δ, and its mean fold change."""
    rows = [
        (side.direction, at + 1, size, one.h[at], one.delta, "yes" if by_phi else "no", change)
        for side, one in clustered_sides(data, settings)
        for at, (size, by_phi, change) in enumerate(
            zip(one.sizes, one.ended_by_phi, side.changes(one), strict=True)
        )
    ]
    return pd.DataFrame(rows, columns=_CLUSTER_COLUMNS)


def compound_table(data: Dataset, settings: DoseSettings) -> pd.DataFrame:
    """Every gene's response, fold change and q-value under each compound."""
    columns: dict[str, object] = dict(gene_columns(data, settings))
    for compound in series_plan(data, settings).series:
        steps = (data, settings, compound)
        columns |= {
            f"response: {compound}": words(dose_trends.calls(*steps), "none", "up", "down"),
            f"log2_fold_change: {compound}": fitted(*steps).change,
            f"q: {compound}": dose_trends.chosen_tests(*steps).q,
        }
        if batches := confounders(series_design(*steps)):
            columns[f"{CONFOUNDED_WITH}: {compound}"] = ", ".join(batches)
    return pd.DataFrame(columns)
