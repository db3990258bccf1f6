"""The ranked test of gene sets for a contrast."""

import numpy as np
import pandas as pd

from exprism.engine.camera import camera
from exprism.engine.data.dataset import Dataset
from exprism.engine.data.gene_sets import Collection
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.errors import InputError
from exprism.engine.steps import step
from exprism.engine.workflows.anova import responses
from exprism.engine.workflows.anova_profiles import ResponseSettings
from exprism.engine.workflows.shared_steps import membership


def rankable(data: Dataset, settings: ResponseSettings) -> list[str]:
    """The tests of one contrast, which give each gene a direction."""
    offered = responses.hypotheses(data, settings).by_name
    return [name for name, hypothesis in offered.items() if len(hypothesis.weights) == 1]


def ranked_contrast(data: Dataset, settings: ResponseSettings) -> str:
    """The test in force if it is of one contrast, and otherwise the first that is."""
    name, offered = responses.chosen_test(data, settings), rankable(data, settings)
    if not offered:
        raise InputError("Gene sets are ranked by a contrast, which takes two conditions.")
    return name if name in offered else offered[0]


def can_rank(data: Dataset, settings: ResponseSettings) -> bool:
    """Whether there is a contrast, and gene sets of these genes: they may be of another species."""
    if data.gene_sets is None or not rankable(data, settings):
        return False
    return len(membership(data.restricted(None), settings, data.gene_sets).entry_set) > 0


@step(responses.gene_tests, "set_correlation")
def ranked_sets(
    data: Dataset, settings: ResponseSettings, contrast: str, sets: Collection
) -> pd.DataFrame:
    """camera's table. Sets compete with all other genes of the study, whatever the gene list."""
    whole = data.restricted(None)
    model, genes = responses.gene_model(data, settings), prepared(whole, settings).genes
    t = responses.gene_tests(whole, settings, contrast).statistic
    df = model.error(responses.hypotheses(whole, settings).by_name[contrast].weights).df
    members = membership(whole, settings, sets)
    if not settings.set_correlation:
        return camera(members, genes, t, df)
    residuals = model.values - model.fit.coefficients @ model.design.matrix.T
    if model.weights is not None:
        residuals *= np.sqrt(model.weights)
    return camera(members, genes, t, df, residuals, model.design.residual_df)
