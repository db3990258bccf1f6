"""What the phenotype file's factors, such as a medication, do to each uploaded trait."""

from dataclasses import dataclass

import numpy as np

from exprism.engine.arrays import Floats, Ints
from exprism.engine.data.dataset import Dataset
from exprism.engine.data.readers.families.titles import BATCH, names_affection
from exprism.engine.genetics.factor_effects import centred_groups, may_be_outcome
from exprism.engine.genetics.scores import (
    explained_share,
    is_plain,
    normal_scores,
    tied_share,
)
from exprism.engine.genetics.variance_components.blocks import indicators
from exprism.engine.steps import step
from exprism.engine.workflows.linkage.covariates import (
    centred_sex,
    covariates,
    factor_labels,
    has_large_groups,
    terms,
)
from exprism.engine.workflows.linkage.kinship import centred_generation, pedigree_kinship
from exprism.engine.workflows.linkage_settings import LinkageSettings


@dataclass(frozen=True)
class FactorFindings:
    """By factor, the uploaded traits that plainly differ between its groups."""

    removed: dict[str, list[str]]
    outcomes: dict[str, list[str]]
    """Those that keep the difference, since the factor may follow from the trait or its genes."""


@step(covariates, terms, "most_ties")
def factor_findings(data: Dataset, settings: LinkageSettings) -> FactorFindings:
    """Each trait's factors are judged in turn, the strongest first. Chosen covariates stand."""
    families, found = data.families, FactorFindings({}, {})
    labels = {
        name: factor_labels(families, name)
        for name in families.factors
        if not BATCH.fullmatch(name) and has_large_groups(families, name)
    }
    if settings.covariates is not None or not labels:
        return found
    scores = normal_scores(np.array(families.traits.to_numpy(float).T, order="C"))
    # Adjusting would split a trait's ties, and so hide them.
    untied = tied_share(scores) <= settings.most_ties
    if (probands := terms(data, settings).probands) is not None:
        scores[:, probands] = np.nan
    scores, known = scores[untied], _known_effects(data, settings)
    plain = _plain_shares(scores, labels, known).any(axis=0)
    for trait, values in zip(families.traits.columns[untied][plain], scores[plain], strict=True):
        left, effects = dict(labels), known
        while left and (shares := _plain_shares(values[None], left, effects)).any():
            groups = left.pop(name := list(left)[shares.argmax()])
            blocks = pedigree_kinship(families)
            if names_affection(name) or may_be_outcome(values, groups, effects, blocks):
                found.outcomes.setdefault(name, []).append(trait)
            else:
                found.removed.setdefault(name, []).append(trait)
                effects = np.hstack([effects, centred_groups(groups)])
    return found


def _plain_shares(traits: Floats, labels: dict[str, Ints], effects: Floats) -> Floats:
    """(factors, traits) shares of the variance; 0 where the difference is not plain."""
    fits = (explained_share(traits, centred_groups(each), effects) for each in labels.values())
    return np.array([share * is_plain(share, people) for share, people in fits])


def _known_effects(data: Dataset, settings: LinkageSettings) -> Floats:
    """What a factor is judged beside, so that it is not taken for one of these."""
    families, batches = data.families, terms(data, settings).batches
    columns = [
        covariates(data, settings),
        centred_sex(families),
        centred_generation(families, settings),
    ]
    return np.column_stack(columns if batches is None else [*columns, indicators(batches)])
