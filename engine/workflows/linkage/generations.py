"""Traits that differ between generations, as with an age that is not recorded.

Such a difference makes parents unlike their children, which hides both heritability and loci.
"""

import numpy as np

from exprism.engine.data.dataset import Dataset
from exprism.engine.genetics.scores import normal_scores, plainly_affected, tied_share
from exprism.engine.steps import step
from exprism.engine.workflows.linkage.clusters import transcripts
from exprism.engine.workflows.linkage.covariates import adjusts_for_nothing, covariates, terms
from exprism.engine.workflows.linkage.kinship import centred_generation
from exprism.engine.workflows.linkage_settings import LinkageSettings


def _is_left_alone(data: Dataset, settings: LinkageSettings) -> bool:
    """Chosen covariates stand, and choosing probands itself makes generations differ."""
    return settings.covariates is not None or terms(data, settings).probands is not None


@step(transcripts, covariates, terms)
def transcripts_differing_by_generation(data: Dataset, settings: LinkageSettings) -> list[str]:
    """If there are any, generation is a covariate of every fit."""
    if not data.has_expression or adjusts_for_nothing(settings) or _is_left_alone(data, settings):
        return []
    expressed = transcripts(data, settings)
    people = expressed.sampled()
    # With its gaps at the mean, every transcript has the same people, and one fit serves all.
    scores = np.nan_to_num(expressed.scores[np.ix_(expressed.clustered, people)], copy=False)
    generation = centred_generation(data.families, settings)[people]
    plain = plainly_affected(scores, generation, covariates(data, settings)[people])
    return list(expressed.genes[expressed.clustered[plain]])


@step(transcripts_differing_by_generation)
def traits_differing_by_generation(data: Dataset, settings: LinkageSettings) -> list[str]:
    """The uploaded traits that are adjusted one by one, so that the others stay as given."""
    if _is_left_alone(data, settings) or transcripts_differing_by_generation(data, settings):
        return []
    table = data.families.traits
    scores = normal_scores(np.array(table.to_numpy(float).T, order="C"))
    generation = centred_generation(data.families, settings)
    plain = plainly_affected(scores, generation, covariates(data, settings))
    # Adjusting would split a trait's ties, and so hide them.
    return list(table.columns[plain & (tied_share(scores) <= settings.most_ties)])
