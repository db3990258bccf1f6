"""Each gene's own variances between and within the levels of a random block, as in a split plot.

One consensus correlation suits only the average gene. A gene that varies much between animals, and
little between the runs of one, would have its runs counted as animals.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from exprism.engine.arrays import Floats
from exprism.engine.design.linear_model import LinearFit
from exprism.engine.design.moderation import VariancePrior, fit_prior, log_variances
from exprism.engine.design.study_design import StudyDesign

_FEWEST_GENES_FOR_A_CONSENSUS = 200
_MIN_Z = 3
_FEWEST_DEGREES = 0.5


@dataclass(frozen=True, eq=False)
class ErrorVariance:
    """What each gene's estimates are judged against."""

    variances: Floats
    df: Floats
    sphericity: Floats | float = 1.0
    """Box's factor for the numerator's degrees of freedom, if the contrasts' variances differ."""


@dataclass(frozen=True, eq=False)
class BlockErrors:
    """Moderated variances, on a scale where both are equal if a gene has the consensus."""

    between: ErrorVariance
    within: ErrorVariance
    covariance: Floats
    """Of the coefficients of a complete, unweighted gene."""
    covariance_between: Floats
    """The part of it that is due to the blocks' means."""

    def of(self, weights: Floats) -> ErrorVariance:
        """For (contrasts, last coefficients), with Satterthwaite's degrees of freedom."""
        weights = linalg.orth(weights.T).T
        weights = np.pad(weights, ((0, 0), (len(self.covariance) - weights.shape[1], 0)))
        part, whole = (weights @ c @ weights.T for c in (self.covariance_between, self.covariance))
        shares = np.clip(linalg.eigvalsh(part, whole), 0, 1)
        each = np.outer(self.between.variances, shares)
        between = each.mean(axis=1)
        each += np.outer(self.within.variances, 1 - shares)
        variances = each.mean(axis=1)
        share = between / variances
        df = 1 / (share**2 / self.between.df + (1 - share) ** 2 / self.within.df)
        return ErrorVariance(variances, df, variances**2 / np.square(each).mean(axis=1))


def block_errors(
    design: StudyDesign,
    values: Floats,
    weights: Floats | None,
    correlation: float,
    fit: LinearFit,
    averages: Floats | None,
) -> BlockErrors | None:
    """None without a random block of replicates, or if one correlation is seen to suit all genes.

    Given the genes' `averages`, the prior variance within blocks follows them.
    """
    if design.random_block is None or design.pools_groups:
        return None
    block = design.random_block[1]
    incidence, matrix = block.incidence, design.matrix
    sizes = incidence.sum(axis=0)
    means = incidence.T @ matrix / sizes[:, None]
    deviations = matrix - means[block.codes]
    from_means = means.T @ (means * _worth(sizes, correlation)[:, None])
    covariance = np.linalg.inv(from_means + deviations.T @ deviations / (1 - correlation))

    observed = ~np.isnan(values)
    precision = observed * (1.0 if weights is None else weights)
    residuals = np.nan_to_num(values - fit.coefficients @ matrix.T)
    counts, totals = observed @ incidence, precision @ incidence
    block_means = (precision * residuals) @ incidence / np.where(counts > 0, totals, 1)
    worth = totals / np.maximum(counts, 1) * _worth(counts, correlation)
    between = (worth * block_means**2).sum(axis=1)
    within = (precision * (residuals - block_means[:, block.codes]) ** 2).sum(axis=1)
    within /= 1 - correlation
    df_between = np.clip((counts > 0).sum(axis=1) - np.trace(covariance @ from_means), 0, fit.df)
    between_squares, within_squares = (
        _Squares.of(rss, df, fit.rss)
        for rss, df in ((between, df_between), (within, fit.df - df_between))
    )
    if not _need_their_own(between_squares, within_squares):
        return None
    prior = fit_prior(within_squares.variances, within_squares.df, averages, trend=True)
    within_error = within_squares.moderated(prior)
    # As far as genes do share a correlation, the variance within blocks foretells that between.
    foretelling = np.log(within_error.variances)
    prior = fit_prior(between_squares.variances, between_squares.df, foretelling, trend=True)
    part = covariance @ from_means @ covariance
    return BlockErrors(between_squares.moderated(prior), within_error, covariance, part)


def _worth(sizes: Floats, correlation: float) -> Floats:
    """How many independent samples a block's mean is worth."""
    return sizes / (1 + np.maximum(sizes - 1, 0) * correlation)


@dataclass(frozen=True, eq=False)
class _Squares:
    rss: Floats
    df: Floats

    @classmethod
    def of(cls, rss: Floats, df: Floats, total: Floats) -> "_Squares":
        """Rounding error, and a sliver of a degree of freedom, count as nothing."""
        enough = df >= _FEWEST_DEGREES
        return cls(rss * (enough & (rss > 1e-12 * total) & (total > 0)), df * enough)

    @property
    def variances(self) -> Floats:
        return self.rss / np.where(self.df > 0, self.df, np.nan)

    def moderated(self, prior: VariancePrior) -> ErrorVariance:
        return ErrorVariance(prior.posterior(self.rss, self.df), prior.total_df(self.df))


def _need_their_own(between: _Squares, within: _Squares) -> bool:
    """Whether the log ratios of the two variances scatter more than chance explains, or the genes
    are too few to tell."""
    rows = (between.rss > 0) & (within.rss > 0)
    if rows.sum() < _FEWEST_GENES_FOR_A_CONSENSUS:
        return bool(rows.sum() > 1)
    logs_between, chance_between = log_variances(between.variances[rows], between.df[rows])
    logs_within, chance_within = log_variances(within.variances[rows], within.df[rows])
    ratios = logs_between - logs_within
    excess = (ratios - ratios.mean()) ** 2 - chance_between - chance_within
    return bool(excess.mean() > _MIN_Z * excess.std() / np.sqrt(len(excess)))
