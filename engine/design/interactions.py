"""Factors beside the conditions, such as sex, on which the response depends."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from exprism.engine.arrays import Floats
from exprism.engine.design import vocabulary as words
from exprism.engine.design.columns import is_batch_of_conditions, is_named_as_block
from exprism.engine.design.evidence import Evidence, Residuals
from exprism.engine.design.factors import Factor
from exprism.engine.design.roles import column_roles
from exprism.engine.design.study_design import StudyDesign

_MOST_LEVELS = 8
_MOST_TO_PAIR = 3


def possible_modifiers(sheet: pd.DataFrame, design: StudyDesign) -> dict[str, Factor]:
    """The factors that may have been varied on purpose, and are replicated in the conditions."""
    blocks = column_roles(sheet, design.conditions).blocks
    factors = {name: Factor.of(sheet[name].tolist()) for name in blocks}
    return {
        name: factor
        for name, factor in factors.items()
        if may_be_designed(name, factor) and _is_replicated(design.cells, factor)
    }


def combined(sheet: pd.DataFrame, names: Sequence[str]) -> Factor:
    """The combinations of these columns; unknown where any of them is."""
    rows = sheet[list(names)].to_numpy().tolist()
    return Factor.of(["" if "" in row else " / ".join(row) for row in rows])


def clear_modifiers(
    sheet: pd.DataFrame, design: StudyDesign, screened: Floats, factors: dict[str, Factor]
) -> tuple[str, ...]:
    """Two factors that change the response together, as when only males on one diet respond; else
    the first that changes it alone; else none."""
    pairs = list(combinations(factors, 2)) if len(factors) <= _MOST_TO_PAIR else []
    for pair in pairs:
        if _is_replicated(design.cells, both := combined(sheet, pair)):
            singly = [Factor.crossed([design.cells, factors[name]]).incidence for name in pair]
            tried = len(pairs) + len(factors)
            if _interaction(design, screened, pair, both, singly).is_clear_among(tried):
                return pair
    for name, factor in factors.items():
        # Sex is always asked about; a cohort's many other columns must allow for their number.
        tried = 1 if words.names_sex(name) else sum(not words.names_sex(n) for n in factors)
        if _interaction(design, screened, (name,), factor, []).is_clear_among(tried):
            return (name,)
    return ()


def may_be_designed(name: str, factor: Factor) -> bool:
    """Donors and batches differ in their response too, but are its replicates. Under a name that
    says nothing, codes and three levels or more are taken for those."""
    levels = [level for level in factor.levels if level]
    if words.names_modifier(name) or words.names_handling_day(name):
        return len(levels) <= _MOST_LEVELS and not words.names_batch(name)
    technical = is_named_as_block(name) or words.are_codes(levels)
    return len(levels) == 2 and (words.names_sex(name) or not technical)


def _is_replicated(cells: Factor, factor: Factor) -> bool:
    """Whether each level is in every cell, nearly always twice, and few samples have none."""
    sizes = cells.incidence.T @ factor.incidence[:, : len(factor.levels) - factor.unknown]
    is_known = factor.unknown <= max(1, len(factor.codes) / 10)
    return bool(is_known and sizes.min() > 0 and (sizes > 1).mean() > 0.75)


def _interaction(
    design: StudyDesign, screened: Floats, names: Sequence[str], factor: Factor, lower: list[Floats]
) -> Evidence:
    """Beyond the `lower` terms. Samples of one animal or cage under one condition are averaged, as
    they are no replicates."""
    crossed = Factor.crossed([design.cells, factor])
    matrix, interaction = np.hstack([design.matrix, factor.incidence, *lower]), crossed.incidence
    if design.random_block:
        block_name, block = design.random_block
        is_own = block_name.startswith(tuple(f"{name} within" for name in names))
        is_unit = is_batch_of_conditions(block_name) and not is_own
        # A column such as "group" may only spell out the combinations.
        if is_unit or not block.groups(crossed):
            units = Factor.crossed([block, crossed]).incidence
            means = (units / units.sum(axis=0)).T
            screened, matrix, interaction = means @ screened, means @ matrix, means @ interaction
    return Residuals(screened, matrix).evidence(interaction)
