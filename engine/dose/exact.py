"""Likelihood ratio tests for normal errors: of no trend, of a monotone curve, and of any change.

They read a fit's `within` and `freedom`, so a fit with moderated variances gives moderated tests.
"""

from dataclasses import replace

import numpy as np
from scipy.special import betainc

from exprism.engine.accelerate import chunks, parallel_map
from exprism.engine.arrays import Floats, Ints
from exprism.engine.design.moderation import VariancePrior
from exprism.engine.dose.isotonic import ROUNDING, Fit
from exprism.engine.dose.means import DoseMeans


def moderated(fit: Fit, prior: VariancePrior) -> Fit:
    """The fit with the prior's sum of squares and degrees of freedom added to each gene's own."""
    variances = prior.posterior(fit.within, fit.freedom)
    return with_variances(fit, variances, prior.total_df(fit.freedom))


def with_variances(fit: Fit, variances: Floats, freedom: Floats) -> Fit:
    """The fit with these error variances and their degrees of freedom, where they are known."""
    within, freedom = variances * freedom, np.where(np.isnan(freedom), fit.freedom, freedom)
    return replace(fit, within=np.where(np.isnan(within), fit.within, within), freedom=freedom)


def trend_p_values(fit: Fit, chances: Floats) -> Floats:
    """Twice sum_l P(l levels) P(Beta((l - 1)/2, (d + K - l)/2) >= E²), as the direction is unknown.

    Here d is the residual degrees of freedom, and `chances` are those of `null_level_chances`. A
    flat gene has 1, and a gene with values at fewer than two doses has NaN.
    """
    steps = np.arange(1, fit.counts.shape[1])
    error = (fit.freedom + fit.doses - 1)[:, None] - steps
    tail = _beta_mixture(chances[:, 1:], error, steps, _share(fit.residual, fit.total))
    p = np.where(fit.direction == 0, 1, np.minimum(2 * tail, 1))
    return np.where(fit.doses < 2, np.nan, p)


def misfit_p_values(fit: Fit, chances: Floats) -> Floats:
    """The test of the monotone curve against free means; NaN without replicates.

    It takes the least favourable monotone curve, a level one, so it errs towards monotone:
    sum_l P(l levels) P(Beta((K - l)/2, d/2) >= 1 - within/RSS).
    """
    rows = (fit.between - fit.explained > ROUNDING * fit.total) & (fit.freedom > 0)
    lost = fit.doses[rows, None] - np.arange(1, fit.counts.shape[1])
    share = _share(fit.within, fit.residual)[rows]
    p = np.where(fit.freedom > 0, 1.0, np.nan)
    p[rows] = _beta_mixture(chances[rows, :-1] * (lost > 0), fit.freedom[rows, None], lost, share)
    return p


def any_change_p_values(fit: Fit) -> Floats:
    """The F test of equal means, which assumes no order; NaN without replicates."""
    return f_test(fit.between, fit.doses - 1, fit)


def f_test(explained: Floats, degrees: Ints, means: DoseMeans) -> Floats:
    """The p of sums of squares with these degrees of freedom; NaN where there can be no test."""
    p = betainc(means.freedom / 2, degrees / 2, _share(means.within, means.within + explained))
    return np.where((means.freedom > 0) & (degrees > 0), p, np.nan)


def _share(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.ones(len(part)), where=whole > 0)


def _beta_mixture(chances: Floats, error: np.ndarray, model: np.ndarray, share: Floats) -> Floats:
    """Each row's sum of chances x P(Beta(error/2, model/2) <= share), from degrees of freedom."""
    error, model, _ = np.broadcast_arrays(error, model, chances)

    def mix(rows: slice) -> Floats:
        a, b = np.maximum(error[rows], 1e-3) / 2, np.maximum(model[rows], 1) / 2
        # With no degrees of freedom for error, nothing is ever left unexplained.
        tails = np.where(error[rows] > 0, betainc(a, b, share[rows, None]), 1)
        return np.asarray(np.einsum("ij,ij->i", chances[rows], tails))

    return np.concatenate([np.empty(0), *parallel_map(mix, chunks(len(share), 4096))])
