"""The output tables of the ANOVA workflow."""

import numpy as np
import pandas as pd

from exprism.engine.clustering.summary import run_means
from exprism.engine.data.dataset import Dataset
from exprism.engine.data.preparation.steps import filled_column, prepared
from exprism.engine.design.marking import marked
from exprism.engine.tables import Outputs
from exprism.engine.workflows.anova import model, pathways, responses
from exprism.engine.workflows.anova.inputs import gene_profiles, inputs
from exprism.engine.workflows.anova.profiles import classes, drawn_input, matrix
from exprism.engine.workflows.anova.trees import class_count, clustering, column_tree
from exprism.engine.workflows.anova.validation import validation
from exprism.engine.workflows.anova_profiles import AnovaSettings


def _gene_columns(data: Dataset, settings: AnovaSettings) -> pd.DataFrame:
    study = prepared(data, settings)
    names = {"name": study.names} if "name" in study.annotations else {}
    return pd.DataFrame({"gene": study.genes, **names})


def gene_test_table(data: Dataset, settings: AnovaSettings, name: str) -> pd.DataFrame:
    """One test of each prepared gene, in their order."""
    tests = responses.gene_tests(data, settings, name)
    table = _gene_columns(data, settings).assign(
        test=name,
        contrast=_contrast(data, settings, name),
        log2_fold_change=tests.change,
        ci_low=tests.change - tests.margin,
        ci_high=tests.change + tests.margin,
        average=tests.average,
        statistic=tests.statistic,
        p=tests.p,
        q=tests.q,
        **filled_column(data, settings),
    )
    return marked(table, responses.confounders(data, settings, name))


def _contrast(data: Dataset, settings: AnovaSettings, name: str) -> str:
    """What a test's fold change is of."""
    offered = responses.hypotheses(data, settings)
    if hypothesis := offered.by_name.get(name):
        contrasts = hypothesis.contrasts
    elif block := offered.design.blocks.get(name):
        contrasts = tuple(f"{level} vs {block.levels[0]}" for level in block.levels[1:])
    else:
        contrasts = (f"one unit of {name}",)
    return contrasts[0] if len(contrasts) == 1 else f"the largest of {len(contrasts)}"


def reported_tests(data: Dataset, settings: AnovaSettings) -> list[str]:
    """The terms, the contrasts and trends, the adjustments, and the test in force."""
    offered = responses.hypotheses(data, settings)
    names = [
        *(hypothesis.name for hypothesis in (*offered.terms, *offered.trends)),
        responses.chosen_test(data, settings),
        *responses.chosen_contrasts(data, settings),
        *responses.adjustment_tests(offered.design),
    ]
    return list(dict.fromkeys(names))


def share_table(data: Dataset, settings: AnovaSettings) -> pd.DataFrame:
    """Each term's share of each gene's variance."""
    shares = pd.DataFrame(responses.gene_shares(data, settings))
    shares = shares.rename(columns={"gene": "gene (sheet)", "name": "name (sheet)"})
    return _gene_columns(data, settings).join(shares)


def cluster_table(data: Dataset, settings: AnovaSettings) -> pd.DataFrame:
    """Every gene's cluster and position in the tree, 0 if left out, and any name and class."""
    table, cut = _gene_columns(data, settings), clustering(data, settings)
    numbers, positions = np.zeros((2, len(table)), dtype=np.int64)
    numbers[cut.matrix.rows] = cut.labels
    positions[cut.matrix.rows] = cut.tree.starts[: len(cut.tree)] + 1
    table.insert(1, "cluster", numbers)
    if len((known := classes(data, settings)).categories):
        table["class"] = known.astype(object)
    confounders = responses.study_design(data, settings).confounders
    return marked(table.assign(position=positions), confounders)


def profile_table(data: Dataset, settings: AnovaSettings) -> pd.DataFrame:
    """Each cluster's size and mean profile."""
    cut = clustering(data, settings)
    values, columns = cut.matrix.values, cut.matrix.columns
    if (source := drawn_input(data, cut.matrix.source)) != cut.matrix.source:
        drawn = gene_profiles(data, settings, source)
        values, columns = drawn.values[cut.matrix.rows], drawn.columns
    edges = cut.tree.edges(cut.count)
    means = run_means(values[cut.tree.order], edges)
    sizes = pd.DataFrame({"cluster": np.arange(1, cut.count + 1), "genes": np.diff(edges)})
    return pd.concat([sizes, pd.DataFrame(means, columns=columns)], axis=1)


def gene_newick(data: Dataset, settings: AnovaSettings) -> str:
    """The tree of genes, labelled by ID."""
    cut = clustering(data, settings)
    return cut.tree.newick(prepared(data, settings).genes[cut.matrix.rows].tolist())


def _response_tables(data: Dataset, settings: AnovaSettings) -> dict[str, pd.DataFrame]:
    tables = {}
    if "changes" in inputs(data, settings):
        tables["fold-changes"] = gene_profiles(data, settings, "changes").table()
    untestable = responses.untestable_reason(data, settings)
    # This also refuses a test that was asked for and does not exist.
    names = reported_tests(data, settings) if settings.test or not untestable else []
    if untestable:
        return tables
    parts = [gene_test_table(data, settings, name) for name in names]
    tables["tests"] = pd.concat(parts, ignore_index=True)
    tables["variance-by-gene"] = share_table(data, settings)
    if data.gene_sets and pathways.can_rank(data, settings):
        rankable = pathways.rankable(data, settings)
        ranked = [pathways.ranked_contrast(data, settings), *(n for n in names if n in rankable)]
        by_test = {
            name: marked(
                pathways.ranked_sets(data, settings, name, data.gene_sets),
                responses.confounders(data, settings, name),
            )
            for name in ranked
        }
        tables["camera"] = pd.concat(by_test, names=["test"]).reset_index("test")
    return tables


def output_tables(data: Dataset, settings: AnovaSettings) -> Outputs:
    """Every table and tree that the data and the design allow."""
    tables: dict[str, pd.DataFrame | str] = {
        **_response_tables(data, settings),
        **model.model_tables(data, settings),
        "clusters": cluster_table(data, settings),
        "cluster-profiles": profile_table(data, settings),
        "tree.nwk": gene_newick(data, settings),
    }
    chosen = matrix(data, settings)
    if tree := column_tree(data, settings, chosen.source):
        tables["sample-tree.nwk"] = tree.newick(chosen.columns.tolist())
    if class_count(data, settings):
        tables["validation"] = validation(data, settings)
    return tables
