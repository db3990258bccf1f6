"""Moderated t and F tests of every gene."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy import special

from exprism.engine.arrays import Bools, Floats, Ints
from exprism.engine.design.block_errors import ErrorVariance
from exprism.engine.design.gene_model import GeneModel
from exprism.engine.design.hypotheses import Hypothesis
from exprism.engine.design.linear_model import NOT_ESTIMABLE, LinearFit, fit_genes
from exprism.engine.multiple_testing import q_values


@dataclass(frozen=True, eq=False)
class GeneTests:
    """An entry for each gene; NaN where missing values leave nothing to test."""

    change: Floats
    """The log2 fold change. Of several contrasts tested together, the largest in size."""
    margin: Floats
    """Half of its 95% confidence interval; NaN for the largest of several."""
    statistic: Floats
    """Moderated t for one contrast, and F for several."""
    p: Floats
    q: Floats
    average: Floats
    """The gene's mean log2 value."""

    def take(self, rows: Ints) -> "GeneTests":
        """Of these genes."""
        return GeneTests(*(getattr(self, field.name)[rows] for field in fields(self)))

    @cached_property
    def ranking(self) -> Ints:
        """The genes, smallest p first. The statistic orders those whose p underflows, and the
        size of the change those that are not tested."""
        return np.lexsort([-np.abs(self.change), -np.abs(self.statistic), self.p])

    def passing(self, fdr: float, fold_change: float = 1.0) -> Bools:
        """The genes with q at most `fdr` and at least that fold change, up or down."""
        return np.asarray((self.q <= fdr) & ~(np.abs(self.change) < np.log2(fold_change)))


def moderated_test(model: GeneModel, hypothesis: Hypothesis) -> GeneTests:
    """A t test of one contrast, or an F test of several."""
    contrasts, error = model.fit.contrasts(hypothesis.weights), model.error(hypothesis.weights)
    if len(hypothesis.weights) > 1:
        squares, df = _hypothesis_squares(model.fit, hypothesis.weights, contrasts.covariance)
        return _f_test(model, error, contrasts.estimates, squares, df)
    change = contrasts.estimates[:, 0]
    unscaled = np.where(np.isnan(change), np.nan, contrasts.covariance[contrasts.pattern, 0, 0])
    errors = np.sqrt(unscaled * error.variances)
    t = change / errors
    p = 2 * special.stdtr(error.df, -np.abs(t))
    distinct, which = np.unique(error.df, return_inverse=True)
    margin = special.stdtrit(distinct, 0.975)[which] * errors
    return GeneTests(change, margin, t, p, q_values(p), model.averages)


def moderated_margins(model: GeneModel, gene: int, weights: Floats) -> Floats:
    """Half the 95% confidence interval of each of one gene's contrasts."""
    unscaled = np.sum(weights @ model.fit.covariance[model.fit.pattern[gene]] * weights, axis=1)
    variances, df = np.zeros(len(weights)), np.ones(len(weights))
    for at in np.flatnonzero(weights.any(axis=1)):
        error = model.error(weights[at, None])
        variances[at], df[at] = error.variances[gene], error.df[gene]
    return np.asarray(special.stdtrit(df, 0.975) * np.sqrt(np.maximum(unscaled, 0) * variances))


def adjustment_test(model: GeneModel, name: str) -> GeneTests:
    """The F test of a fixed block or a covariate, from the fit without it.

    The change is a block's largest from its first level, or that for one unit of a covariate.
    """
    design = model.design
    without = replace(
        design,
        blocks={key: block for key, block in design.blocks.items() if key != name},
        covariates={key: numbers for key, numbers in design.covariates.items() if key != name},
    )
    reduced = fit_genes(without, model.values, model.weights, model.correlation)
    owners = [key for key, columns in design.adjustments.items() for _ in columns.T]
    own = np.flatnonzero(np.array(owners) == name)
    effects, error = model.fit.coefficients[:, own], model.error(np.eye(len(design.matrix.T))[own])
    df = reduced.df - model.fit.df
    effects = np.where((df == effects.shape[1])[:, None], effects, np.nan)
    return _f_test(model, error, effects, np.maximum(reduced.rss - model.fit.rss, 0), df)


def _f_test(
    model: GeneModel, error: ErrorVariance, changes: Floats, squares: Floats, df: Floats
) -> GeneTests:
    f = squares / np.where(df > 0, df, np.nan) / error.variances
    p = special.fdtrc(np.maximum(df * error.sphericity, 1), error.df, f)
    largest = np.nan_to_num(np.abs(changes), nan=-1).argmax(axis=1)
    change = changes[np.arange(len(changes)), largest]
    return GeneTests(change, np.full(len(f), np.nan), f, p, q_values(p), model.averages)


def _hypothesis_squares(
    fit: LinearFit, weights: Floats, covariance: Floats
) -> tuple[Floats, Floats]:
    """Each gene's b'C⁻¹b and its degrees of freedom, over the combinations that are estimable."""
    identity = np.eye(len(weights))
    directions, sizes, _ = np.linalg.svd(weights @ fit.aliases, full_matrices=False)
    lost = directions * (sizes > NOT_ESTIMABLE)[:, None, :]
    kept = identity - lost @ lost.mT
    covariance = covariance.copy()
    covariance[fit.aliased] = kept @ covariance[fit.aliased] @ kept + (identity - kept)
    precision = np.linalg.inv(covariance)
    precision[fit.aliased] -= identity - kept
    df = np.full(len(covariance), float(len(weights)))
    df[fit.aliased] -= (sizes > NOT_ESTIMABLE).sum(axis=1)
    estimates = fit.means @ weights.T
    if len(precision) == 1:
        scaled = estimates @ precision[0]
    else:
        scaled = np.einsum("gi,gij->gj", estimates, precision[fit.pattern])
    return np.maximum(np.einsum("gi,gi->g", scaled, estimates), 0), df[fit.pattern]
