"""Gaps in a covariate that nobody declared, such as a column called age."""

import numpy as np
import pandas as pd

from exprism.engine.arrays import Bools
from exprism.engine.data.families import Families
from exprism.engine.genetics.scores import normal_scores, plainly_affected
from exprism.engine.steps import step
from exprism.engine.workflows.linkage.kinship import centred_generation
from exprism.engine.workflows.linkage_settings import LinkageSettings


def gapped_covariates(families: Families, settings: LinkageSettings) -> list[str]:
    """Those whose gaps are filled. Declared and chosen covariates keep theirs."""
    if settings.covariates is not None:
        return []
    gaps = families.covariates[list(families.inferred_covariates)].isna()
    return list(gaps.columns[gaps.any() & ~gaps.all()])


def filled_people(families: Families, settings: LinkageSettings) -> Bools:
    """Who has such a gap."""
    gaps = families.covariates[gapped_covariates(families, settings)].isna()
    return np.asarray(gaps.any(axis=1), bool)


@step("covariates")
def filled_covariates(families: Families, settings: LinkageSettings) -> pd.DataFrame:
    """The file's covariates, with those gaps at the mean of the generation, or else of all."""
    table = families.covariates.copy()
    for name in gapped_covariates(families, settings):
        means = table[name].groupby(centred_generation(families, settings)).transform("mean")
        table[name] = table[name].fillna(means).fillna(table[name].mean())
    return table


@step("covariates")
def traits_needing_covariates(families: Families, settings: LinkageSettings) -> list[str]:
    """The uploaded traits that those covariates plainly affect within generations.

    A mean would leave that effect in the residuals and lower h², so `filled_people` are left out.
    """
    if not (gapped := gapped_covariates(families, settings)):
        return []
    scores = normal_scores(np.array(families.traits.to_numpy(float).T, order="C"))
    others = families.covariates.drop(columns=gapped).dropna(axis=1, how="all")
    known = np.column_stack([others.to_numpy(float), centred_generation(families, settings)])
    plain = plainly_affected(scores, families.covariates[gapped].to_numpy(float), known)
    return list(families.traits.columns[plain])
