"""Whether a recorded factor acts on a trait, or follows from it as a diagnosis does."""

from collections.abc import Sequence

import numpy as np

from exprism.engine.arrays import Floats, Ints
from exprism.engine.genetics.family_moments import covariate_residuals
from exprism.engine.genetics.kinship import Block
from exprism.engine.genetics.variance_components.blocks import indicators

_LEAST_Z = 1


def centred_groups(labels: Ints) -> Floats:
    """(people, groups) centred indicators. Someone without a label, at -1, stands at the mean."""
    known = labels >= 0
    columns = indicators(labels)[:, np.unique(labels) >= 0]
    return np.asarray((columns - columns[known].mean(axis=0)) * known[:, None])


def may_be_outcome(
    trait: Floats, labels: Ints, covariates: Floats, blocks: Sequence[Block]
) -> bool:
    """Whether adjusting the trait for these groups could take its loci away.

    A cause that is not inherited and explains a share s is noise, so removing it divides the
    correlation of relatives by 1 - s. An outcome, or a genotype, carries the trait's genes, so
    removing it multiplies that correlation by about 1 - s. The correlation must rise by a standard
    error. Groups that are ranges of the trait are an outcome however few relatives there are.
    """
    if _are_ranges(trait, labels):
        return True
    before, after = (
        covariate_residuals(trait[None], columns)[0]
        for columns in (covariates, np.hstack([covariates, centred_groups(labels)]))
    )
    return _rise_in_resemblance(before, after, blocks) <= _LEAST_Z


def _are_ranges(trait: Floats, labels: Ints) -> bool:
    known = (labels >= 0) & ~np.isnan(trait)
    groups = [trait[known & (labels == label)] for label in np.unique(labels[known])]
    ends = np.array(sorted((group.min(), group.max()) for group in groups))
    return bool((ends[:-1, 1] <= ends[1:, 0]).all())


def _rise_in_resemblance(before: Floats, after: Floats, blocks: Sequence[Block]) -> float:
    """z of the change in Σ Φ r r' over the pairs of relatives, for residuals r of unit variance.

    Between unrelated people, the change in one product has variance 2 (1 - cor(before, after)²).
    """
    present = ~np.isnan(before)
    if not np.nanstd(after):
        return 0.0
    old, new = (np.nan_to_num(each / np.nanstd(each)) for each in (before, after))
    rise = weight = 0.0
    for block in blocks:
        pairs, rows = np.tril(block.kinship, -1), block.members
        rise += float(new[rows] @ pairs @ new[rows] - old[rows] @ pairs @ old[rows])
        weight += float(present[rows] @ pairs**2 @ present[rows])
    variance = 2 * (1 - (old @ new / present.sum()) ** 2) * weight
    return float(rise / np.sqrt(variance)) if variance > 0 else 0.0
