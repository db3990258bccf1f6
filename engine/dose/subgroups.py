"""Whether the groups of a series, such as its sexes, show their trends better apart or pooled."""

import numpy as np
from scipy.special import stdtr

from exprism.engine.arrays import Floats, Ints
from exprism.engine.data.study import Study
from exprism.engine.design.evidence import Residuals, screening_values
from exprism.engine.design.factors import Factor, basis, remainder
from exprism.engine.design.interactions import combined
from exprism.engine.design.study_design import StudyDesign
from exprism.engine.design.vocabulary import names_sex
from exprism.engine.multiple_testing import q_values

_FDR = 0.05
_MIN_TREND_RATIO = 2.0
"""Of the groups' difference in trend to their other differences, for each degree of freedom."""


def sex_with_own_doses(study: Study, design: StudyDesign) -> tuple[str, ...]:
    """The column of sex, if each has its controls and replicates at two doses, one of which the
    other lacks; else none."""
    for name in filter(names_sex, study.factors):
        sexes = Factor.of(study.factors[name].iloc[design.samples].tolist())
        if len(sexes.levels) - sexes.unknown != 2 or (design.cells.codes < 0).any():
            continue
        sizes = design.cells.incidence.T @ sexes.incidence[:, :2]
        has_series = (sizes[0] > 0) & ((sizes[1:] > 1).sum(axis=0) > 1)
        if (has_series & ((sizes > 1) & (sizes[:, ::-1] == 0)).any(axis=0)).all():
            return (str(name),)
    return ()


def groups_apart(study: Study, design: StudyDesign, columns: tuple[str, ...]) -> list[Ints]:
    """The study's columns in each group, first the group in which most genes have a trend.
    Empty unless they have their own doses, or most genes with a trend show it more clearly in one
    group than in the pool.

    Clarity is the size of a gene's t for a slope over the doses' ranks.
    """
    groups = combined(study.factors.iloc[design.samples], columns)
    crossed = Factor.crossed([design.cells, groups])
    screened = screening_values(study.values[:, design.samples], crossed)
    model = basis(np.hstack([design.matrix, crossed.incidence]))
    df = len(model) - model.shape[1]
    noise = np.sqrt(np.square(remainder(screened, model)).sum(axis=0) / max(df, 1))
    t = np.abs(_slopes(design, groups).T @ screened[:, noise > 1e-8]) / noise[noise > 1e-8]
    found = np.array([q_values(2 * stdtr(df, -row)) <= _FDR for row in t])
    clearer_apart = (t[:-1].max(axis=0) > t[-1])[found.any(axis=0)]
    differ = 2 * clearer_apart.sum() > len(clearer_apart)
    differ = differ and _differ_in_trend(screened, design, groups, crossed)
    if not differ and columns != sex_with_own_doses(study, design):
        return []
    order = np.argsort(-found[:-1].sum(axis=1), kind="stable")
    return [design.samples[groups.codes == group] for group in order]


def _slopes(design: StudyDesign, groups: Factor) -> Floats:
    """Columns of unit contrasts for each group and then the pool, free of what is adjusted for."""
    known = len(groups.levels) - groups.unknown
    members = np.column_stack([groups.incidence[:, :known], np.ones(len(groups.codes))])
    ranks = design.cells.codes[:, None] * members
    slopes = remainder(ranks, basis(np.hstack([*design.adjustments.values(), groups.incidence])))
    return np.asarray(slopes / np.linalg.norm(slopes, axis=0))


def _differ_in_trend(
    screened: Floats, design: StudyDesign, groups: Factor, crossed: Factor
) -> bool:
    """Unrecorded cages part the groups too, but no more along the doses than in any other way."""
    residuals = Residuals(screened, np.hstack([design.matrix, groups.incidence]))
    slopes = design.cells.codes[:, None] * groups.incidence
    in_trend = residuals.evidence(slopes).ratio - 1
    in_all = residuals.evidence(crossed.incidence).ratio - 1
    steps = len(design.cells.levels) - 1
    return steps == 1 or in_trend > _MIN_TREND_RATIO * (steps * in_all - in_trend) / (steps - 1)
