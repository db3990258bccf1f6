"""From a sample sheet to the mixed model's factors, one of which is the variety."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.engine.arrays import Floats, Ints
from exprism.engine.data.study import Study
from exprism.engine.design.choice import left_out
from exprism.engine.design.columns import CHANNEL_COLUMNS, condition_labels
from exprism.engine.design.factors import ZERO, Factor
from exprism.engine.design.measurements import centred_numbers
from exprism.engine.design.roles import column_roles

SAMPLE = "sample"
"""The factor that stands for the array where each sample has its own."""

_RESERVED = ("gene", "variety", "residual", "none", SAMPLE)


@dataclass(frozen=True, eq=False)
class Layout:
    """The samples that a model can use, their factors of two levels or more, and covariates."""

    columns: Ints
    """The samples, as columns of the study."""
    factors: dict[str, Factor]
    covariates: dict[str, Floats]
    """Standardised, so that a slope's variance is on the scale of the other components."""
    variety: tuple[str, ...]
    """The sample-sheet columns that make up the factor "variety"."""
    unadjusted: frozenset[str]
    """Factors and covariates that enter only when their terms are named."""
    genes: int
    """How many have a value in those samples."""
    notes: tuple[str, ...]

    @property
    def variety_parts(self) -> tuple[str, ...]:
        """The factors of which the variety is the crossing; none unless there are several."""
        parts = tuple(name for name in map(_unreserved, self.variety) if name in self.factors)
        return parts if len(self.variety) > 1 else ()


def lay_out(
    study: Study, variety: Sequence[str] | None = None, adjusted: Collection[str] | None = None
) -> Layout:
    """Code the sample sheet.

    `variety` names the columns to compare; None chooses them. `adjusted` names the further columns
    that a model has by default; None is all.
    """
    observed = ~np.isnan(study.values)
    measured = observed.any(axis=0)
    roles = column_roles(study.factors[measured], variety)
    chosen = roles.conditions
    labels = condition_labels(study.factors, chosen)
    known = (labels != "").all(axis=1).to_numpy(dtype=bool)
    columns = np.flatnonzero(measured & known)
    sheet = study.factors.assign(**{name: labels[name] for name in chosen}).iloc[columns]
    factors = _factors(sheet.drop(columns=list(roles.covariates)), study.samples[columns], chosen)
    others = (*roles.blocks, *roles.covariates)
    return Layout(
        columns=columns,
        factors=factors,
        covariates=_covariates(sheet[list(roles.covariates)]),
        variety=chosen,
        unadjusted=frozenset(
            _unreserved(name) for name in others if adjusted is not None and name not in adjusted
        ),
        genes=int((observed & known).any(axis=1).sum()),
        notes=(
            *left_out(study.samples[~measured], "no values"),
            *left_out(study.samples[measured & ~known], f"no {' or '.join(chosen)}"),
        ),
    )


def _factors(
    sheet: pd.DataFrame, samples: Iterable[str], variety: tuple[str, ...]
) -> dict[str, Factor]:
    coded = {name: Factor.of(sheet[name].tolist()) for name in sheet}
    factors = {}
    if "dye" in coded:
        factors["dye"] = coded["dye"]
    if "array" in coded and len(coded["array"].levels) < len(sheet):
        factors["array"] = coded["array"]
    else:
        factors[SAMPLE] = Factor(tuple(samples), np.arange(len(sheet)))
    if variety:
        factors["variety"] = Factor.crossed([coded[name] for name in variety])
    for name, factor in coded.items():
        # A column that merely names the samples is no factor.
        if name not in CHANNEL_COLUMNS and (name,) != variety and len(factor.levels) < len(sheet):
            factors[_unreserved(name)] = factor
    return {name: f for name, f in factors.items() if len(f.levels) > max(1, f.unknown)}


def _covariates(sheet: pd.DataFrame) -> dict[str, Floats]:
    """An unknown value stands at the mean."""
    covariates = {}
    for name in sheet:
        centred = centred_numbers(sheet[name].tolist())
        if centred is not None and centred.std() > ZERO:
            covariates[_unreserved(name)] = centred / centred.std()
    return covariates


def _unreserved(name: str) -> str:
    """A column's name, marked if the model has a term of its own by that name."""
    return f"{name} (sheet)" if name.casefold() in _RESERVED else name
