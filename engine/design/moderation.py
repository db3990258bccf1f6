"""Empirical Bayes moderation of the genes' variances (Smyth 2004), as in limma's eBayes."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from exprism.engine.arrays import Floats

_FEWEST_GENES_FOR_A_TREND = 100
_MIN_TREND_F = 10.0
_MIN_TREND_RANGE = np.log(2)


@dataclass(frozen=True, eq=False)
class VariancePrior:
    """A gene's variance is s0² d0 over a chi-square of d0 degrees of freedom."""

    df: float
    """d0: zero if nothing is borrowed, infinite if the genes' variances do not differ."""
    variance: Floats
    """s0² for each gene."""
    trended: bool = False

    def posterior(self, rss: Floats, df: Floats) -> Floats:
        """Each gene's moderated variance; NaN where nothing tells it."""
        if np.isinf(self.df):
            return self.variance
        total = df + self.df
        moderated = (rss + self.df * self.variance) / np.where(total > 0, total, np.nan)
        return np.where(moderated > 0, moderated, np.nan)

    def total_df(self, df: Floats) -> Floats:
        """The degrees of freedom of each moderated variance: at most those of all genes."""
        return np.asarray(np.minimum(df + self.df, df.sum()))


def fit_prior(
    variances: Floats, df: Floats, averages: Floats | None = None, trend: bool | None = None
) -> VariancePrior:
    """Match the moments of the log variances. Genes that do not vary at all take no part.

    With the genes' `averages`, s0² follows a natural spline of them if `trend` is true, or if it is
    None and the spline is both clear and spans a factor of two.
    """
    usable = (df > 0) & (variances > 0)
    count = int(usable.sum())
    if count < 2:
        return VariancePrior(0.0, np.zeros(len(df)))
    observed = np.maximum(variances[usable], 1e-5 * np.median(variances[usable]))
    logs, by_chance = log_variances(observed, df[usable])
    centre, spread, trended = np.full(len(df), logs.mean()), float(logs.var(ddof=1)), False
    if averages is not None and trend is not False and count >= _FEWEST_GENES_FOR_A_TREND:
        spline = _natural_spline(averages, averages[usable])
        coefficients, _, rank, _ = np.linalg.lstsq(spline[usable], logs)
        curve = spline @ coefficients
        left = float(np.square(logs - curve[usable]).sum() / (count - rank))
        if trend or _is_needed(curve[usable], left):
            centre, spread, trended = curve, left, True
    excess = spread - float(by_chance.mean())
    if excess <= 0:
        scale = np.exp(centre) if trended else np.full(len(df), observed.mean())
        return VariancePrior(np.inf, scale, trended)
    half = _inverse_trigamma(excess)
    return VariancePrior(2 * half, np.exp(centre + special.digamma(half)) / half, trended)


def log_variances(variances: Floats, df: Floats) -> tuple[Floats, Floats]:
    """The logs of estimated variances, freed of their bias, and the sampling variance of each."""
    halves, which = np.unique(df / 2, return_inverse=True)
    logs = np.log(variances) - (special.digamma(halves) - np.log(halves))[which]
    return logs, special.polygamma(1, halves)[which]


def _is_needed(curve: Floats, residual_variance: float) -> bool:
    low, high = np.quantile(curve, [0.05, 0.95])
    explained = curve.var() * len(curve) / 3
    return bool(high - low > _MIN_TREND_RANGE and explained > _MIN_TREND_F * residual_variance)


def _natural_spline(x: Floats, fitted_to: Floats) -> Floats:
    """A basis of the natural cubic splines with knots at the ends and terciles of `fitted_to`."""
    knots = np.unique(np.quantile(fitted_to, np.linspace(0, 1, 4)))
    x = np.where(np.isnan(x), np.median(fitted_to), x)
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([np.ones(len(x)), x, slopes[:, :-1] - slopes[:, -1:]])


def _inverse_trigamma(target: float) -> float:
    """Newton's method on 1 / trigamma, which is convex and nearly linear."""
    x = 0.5 + 1 / target
    for _ in range(50):
        trigamma = special.polygamma(1, x)
        change = float(trigamma * (1 - trigamma / target) / special.polygamma(2, x))
        x += change
        if abs(change) < 1e-10 * x:
            break
    return x
