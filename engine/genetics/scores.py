"""Normal scores, the traits that need them, and the traits that summarise a cluster."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from exprism.engine.arrays import Bools, Floats, Ints
from exprism.engine.clustering.pca import PrincipalComponents, principal_components
from exprism.engine.genetics.variance_components.blocks import (
    measured,
    orthonormal_effects,
    patterns,
    unit_residuals,
)

_PLAIN_SHARE, _PLAIN_Z = 0.1, 5


def normal_scores(values: Floats) -> Floats:
    """Blom's scores of each row, Φ^-1((rank - 3/8) / (n + 1/4)). Ties share their mean rank."""
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    place = np.arange(values.shape[1])
    opens = np.ones(values.shape, dtype=bool)
    opens[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    closes = np.roll(opens, -1, axis=1)
    first = np.maximum.accumulate(np.where(opens, place, 0), axis=1)
    last = np.minimum.accumulate(np.where(closes, place, len(place))[:, ::-1], axis=1)[:, ::-1]
    present = ~np.isnan(ordered)
    quantiles = ((first + last) / 2 + 5 / 8) / (present.sum(axis=1, keepdims=True) + 1 / 4)
    scores = np.empty_like(values)
    np.put_along_axis(scores, order, ndtri(np.where(present, quantiles, np.nan)), axis=1)
    return scores


def cluster_components(members: Floats, signs: Floats) -> PrincipalComponents:
    """PC1 and PC2 of a cluster's (transcripts, people), with a row of scores for each person.

    PC1 agrees with the mean of the members, each taken with its sign. Someone with no value for
    any member has no score.
    """
    pca = principal_components(members.T, 2)
    mean = signs @ np.nan_to_num(members)
    flip = np.array([1.0 if pca.scores[:, 0] @ mean >= 0 else -1.0, 1.0])
    scores = pca.scores * flip
    scores[np.isnan(members).all(axis=0)] = np.nan
    return dataclasses.replace(pca, scores=scores, loadings=pca.loadings * flip)


def tied_share(values: Floats) -> Floats:
    """The share of each row's values that equal its commonest one."""
    ordered = np.sort(values, axis=1)
    place = np.arange(values.shape[1])
    opens = np.diff(ordered, axis=1, prepend=np.nan) != 0
    runs = place - np.maximum.accumulate(np.where(opens, place, 0), axis=1) + 1
    return np.asarray(runs.max(axis=1, initial=0) / np.maximum((~np.isnan(values)).sum(axis=1), 1))


def far_from_normal(values: Floats) -> Bools:
    """Which rows are skewed or heavy-tailed, both beyond chance and enough to inflate a LOD.

    Milder skew is left alone: a major locus gives that, and normal scores would weaken its peak.
    """
    centred = values - values.mean(axis=1, keepdims=True)
    standard = centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-300)
    error = math.sqrt(6 / values.shape[1])
    skewed = np.abs((standard**3).mean(axis=1)) > max(0.5, 4 * error)
    return np.asarray(skewed | ((standard**4).mean(axis=1) - 3 > max(1, 9 * error)))


def normal_where_needed(traits: Floats, covariates: Floats, judged: Bools) -> tuple[Floats, Bools]:
    """The (traits, people), with normal scores for those that need them, and which those are.

    A trait is judged by what the covariates leave of it among the `judged` people. If its normal
    scores fail that too, it becomes the normal scores of what they leave.
    """
    values, changed = traits.copy(), np.zeros(len(traits), bool)
    for rows, present in patterns(measured(traits, covariates)):
        effects, among = orthonormal_effects(covariates[present]), judged[present]
        if not among.any():
            continue
        rows = rows[far_from_normal(unit_residuals(traits[rows][:, present], effects)[:, among])]
        values[rows], changed[rows] = normal_scores(traits[rows]), True
        failing = far_from_normal(unit_residuals(values[rows][:, present], effects)[:, among])
        # Ties must stay ties, so that they are seen.
        cells = rows[failing & (tied_share(traits[rows]) < 0.1), None], np.flatnonzero(present)
        values[cells] = normal_scores(unit_residuals(traits[cells], effects))
    return values, changed


def without_effect(traits: Floats, factors: Floats, covariates: Floats) -> Floats:
    """The (traits, people) less the effects of centred columns, estimated beside the covariates."""
    values = traits.copy()
    for rows, present, _, basis, weights in _own_parts(traits, factors, covariates):
        values[rows] -= traits[rows][:, present] @ basis @ (factors @ weights).T
    return values


def plainly_affected(traits: Floats, factor: Floats, covariates: Floats) -> Bools:
    """Which traits a factor affects enough to hide loci, beyond the covariates and beyond doubt."""
    return is_plain(*explained_share(traits, factor, covariates))


def explained_share(traits: Floats, factor: Floats, covariates: Floats) -> tuple[Floats, Ints]:
    """A factor's share of what the covariates leave of each trait, and the people that this counts.

    The factor is one column or several. Each after the first forfeits its share by chance.
    """
    share, people = np.zeros(len(traits)), np.zeros(len(traits), np.int64)
    columns = factor.reshape(len(factor), -1)
    for rows, present, effects, basis, _ in _own_parts(traits, columns, covariates):
        explained = np.square(unit_residuals(traits[rows][:, present], effects) @ basis).sum(axis=1)
        chance = (basis.shape[1] - 1) / (len(basis) - effects.shape[1])
        share[rows], people[rows] = np.nan_to_num(explained - chance) / (1 - chance), len(basis)
    return share, people


def is_plain(share: Floats, people: Ints) -> Bools:
    """Whether a factor that explains this share of a variance in so many people plainly matters."""
    return np.asarray((share >= _PLAIN_SHARE) & (share * people >= _PLAIN_Z**2))


def _own_parts(
    traits: Floats, factors: Floats, covariates: Floats
) -> Iterator[tuple[Ints, Bools, Floats, Floats, Floats]]:
    """Rows that the same people have, those people, their effects, an orthonormal basis of what
    these leave of the factors, if anything, and the factors' weights in that basis."""
    for rows, present in patterns(measured(traits, np.hstack([covariates, factors]))):
        effects, columns = orthonormal_effects(covariates[present]), factors[present]
        own_parts = columns - effects @ (effects.T @ columns)
        basis, lengths, axes = np.linalg.svd(own_parts, full_matrices=False)
        if (kept := lengths > 1e-9 * np.linalg.norm(columns)).any():
            yield rows, present, effects, basis[:, kept], axes[kept].T / lengths[kept]
