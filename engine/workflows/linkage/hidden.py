"""The hidden factors of expression, as covariates."""

import numpy as np

from exprism.engine.arrays import Floats
from exprism.engine.data.dataset import Dataset
from exprism.engine.genetics.association.hidden_factors import hidden_factors
from exprism.engine.steps import Cost, step
from exprism.engine.workflows.linkage.checks import checked_families
from exprism.engine.workflows.linkage.clusters import transcripts
from exprism.engine.workflows.linkage.covariates import covariates
from exprism.engine.workflows.linkage.generations import (
    transcripts_differing_by_generation,
)
from exprism.engine.workflows.linkage.kinship import centred_generation, pedigree_kinship
from exprism.engine.workflows.linkage_settings import LinkageSettings


def _cost(data: Dataset, settings: LinkageSettings) -> Cost:
    genes, people = transcripts(data, settings).scores.shape
    seconds = 2e-8 * genes * people + people**2 * (1e-10 * genes + 5e-10 * people)
    return Cost("Finding hidden factors", seconds * (settings.hidden_factors != 0))


@step(transcripts, checked_families, "hidden_factors", cost=_cost)
def expression_factors(data: Dataset, settings: LinkageSettings) -> Floats:
    """(people, factors); NaN for someone without a sample."""
    scores = transcripts(data, settings).scores
    if settings.hidden_factors == 0:
        return np.empty((scores.shape[1], 0))
    kinship = pedigree_kinship(checked_families(data, settings))
    return hidden_factors(scores, kinship, settings.hidden_factors)


@step(transcripts_differing_by_generation, expression_factors, "hidden_everywhere")
def trait_covariates(data: Dataset, settings: LinkageSettings) -> Floats:
    """The covariates, with generation and the hidden factors if every fit is to have them."""
    columns = [covariates(data, settings)]
    if transcripts_differing_by_generation(data, settings):
        columns.append(centred_generation(data.families, settings))
    if settings.hidden_everywhere and data.has_expression:
        columns.append(expression_factors(data, settings))
    return np.column_stack(columns)
