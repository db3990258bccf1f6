"""Whether the groups of a series, such as its sexes, show their trends better apart or pooled."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from exprism.engine.arrays import Floats, Ints
from exprism.engine.data.study import Study
from exprism.engine.design.evidence import Residuals, screening_values
from exprism.engine.design.factors import Factor, basis, remainder
from exprism.engine.design.study_design import StudyDesign
from exprism.engine.multiple_testing import q_values

_FDR = 0.05
_MIN_TREND_RATIO = 2.0
"""Of the groups' difference in trend to their other differences, for each degree of freedom."""


@dataclass(frozen=True)
class GroupTrends:
    """Of the screened genes with a trend in a group or in the pool, how many show it best where."""

    apart: int
    pooled: int
    most_responsive: Ints
    """The study's columns of the group in which most genes have a trend."""


def group_trends(study: Study, design: StudyDesign, column: str) -> GroupTrends | None:
    """Compare each gene's t for a slope over the doses' ranks, in each group and in all.

    None if a group could not be analysed alone, as it lacks replicates or has one cage a dose.
    """
    groups = Factor.of(study.factors[column].iloc[design.samples].tolist())
    crossed = Factor.crossed([design.cells, groups])
    name, block = design.random_block or ("", crossed)
    is_caged = name in study.factors and block.groups(crossed)
    if is_caged or (design.cells.incidence.T @ groups.incidence).min() < 2:
        return None
    screened = screening_values(study.values[:, design.samples], crossed)
    model = basis(np.hstack([design.matrix, crossed.incidence]))
    df = len(model) - model.shape[1]
    noise = np.sqrt(np.square(remainder(screened, model)).sum(axis=0) / max(df, 1))
    slopes = _slopes(design, groups)
    t = np.abs(slopes.T @ screened[:, noise > 1e-8]) / noise[noise > 1e-8]
    found = np.array([q_values(2 * stdtr(df, -row)) <= _FDR for row in t])
    apart = t[:-1].max(axis=0) > t[-1] * (1 + 1e-9)
    if not _differ_in_trend(screened, design, groups):
        apart[:] = False
    responding, best = found.any(axis=0), found[:-1].sum(axis=1).argmax()
    return GroupTrends(
        int((responding & apart).sum()),
        int((responding & ~apart).sum()),
        design.samples[groups.codes == best],
    )


def _slopes(design: StudyDesign, groups: Factor) -> Floats:
    """(samples, groups + 1) contrasts of length one, free of what is adjusted for."""
    ranks = design.cells.codes[:, None] * np.column_stack([groups.incidence, groups.codes >= 0])
    slopes = remainder(ranks, basis(np.hstack([*design.adjustments.values(), groups.incidence])))
    return np.asarray(slopes / np.linalg.norm(slopes, axis=0))


def _differ_in_trend(screened: Floats, design: StudyDesign, groups: Factor) -> bool:
    """Unrecorded cages part the groups too, but no more along the doses than in any other way."""
    residuals = Residuals(screened, np.hstack([design.matrix, groups.incidence]))
    slopes = design.cells.codes[:, None] * groups.incidence
    crossed = Factor.crossed([design.cells, groups]).incidence
    in_trend, in_all = (residuals.evidence(columns).ratio - 1 for columns in (slopes, crossed))
    steps = len(design.cells.levels) - 1
    return steps == 1 or in_trend > _MIN_TREND_RATIO * (steps * in_all - in_trend) / (steps - 1)
