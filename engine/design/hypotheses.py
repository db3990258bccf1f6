"""What can be tested of a design's conditions: terms, pairs, interactions and trends.

A term's columns, in treatment coding over the cells, are adjusted for the terms that do not contain
it. Each cell counts alike, so in a complete factorial a main effect is the plain average over the
other factors; where cells are missing, it is the effect in the model without its interactions.

Where batches hold whole conditions (the design's `strata`), a test keeps to its part that lies
within them. One that has no such part is offered whole, and `is_confounded`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from exprism.engine.arrays import Floats
from exprism.engine.design.factors import Factor, basis, independent, remainder
from exprism.engine.design.levels import is_series
from exprism.engine.design.study_design import StudyDesign

ANY_DIFFERENCE = "any difference"
"""The name of the test of all cells of a factorial; with one factor, that is its term."""

_MOST_CELLS_FOR_PAIRS = 60
_MOST_DEFAULT_CONTRASTS = 24


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """That some contrasts of the cells' means are all zero."""

    name: str
    weights: Floats
    """(contrasts, cells). Each row is a log2 fold change, or a difference of them."""
    contrasts: tuple[str, ...]
    """The name of each row."""

    @classmethod
    def single(cls, name: str, weights: Floats) -> "Hypothesis":
        """Of one contrast."""
        return cls(name, weights[None], (name,))

    def parts(self) -> Iterator["Hypothesis"]:
        """Each contrast on its own."""
        return map(Hypothesis.single, self.contrasts, self.weights)


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """All that a design offers, with one of its cells as the control."""

    design: StudyDesign
    control: int = 0

    @cached_property
    def overall(self) -> Hypothesis:
        """That no condition differs from the control or, in another stratum, from its first."""
        cells = range(len(self.design.cells.levels))
        pairs = [pair for cell in cells if (pair := self._within(cell, [self.control, *cells]))]
        factors = self.design.conditions
        return Hypothesis(
            factors[0] if len(factors) == 1 else ANY_DIFFERENCE,
            np.vstack([pair.weights for pair in pairs]),
            tuple(pair.name for pair in pairs),
        )

    @cached_property
    def terms(self) -> list[Hypothesis]:
        """Main effects and interactions, named as "genotype" and "genotype:diet"."""
        names = self.design.conditions
        if len(self.design.cells.levels) < 2:
            return []
        if len(names) == 1:
            return [self.overall]
        terms = [term for size in range(len(names)) for term in combinations(names, size + 1)]
        columns = {term: self._treatment_columns(term) for term in terms}
        ones = np.ones(len(self.design.cells.levels))
        tested = []
        for term, own in columns.items():
            others = [c for t in terms if not set(term) <= set(t) for c in columns[t].values()]
            within = basis(np.column_stack([self.design.cell_strata.incidence, *others]))
            across = basis(np.column_stack([ones, *others]))
            if hypothesis := self._term(term, own, within) or self._term(term, own, across):
                tested.append(hypothesis)
        return tested

    @cached_property
    def usual_contrasts(self) -> list[Hypothesis]:
        """Each condition against the control or, in a factorial, against the cell that differs
        only in having one factor at the control's level, if there is one. None where they would
        repeat the term."""
        if len(self.design.cells.levels) < 3:
            return []
        codes = np.column_stack([factor.codes for factor in self.design.cell_levels.values()])
        pairs, lone = [], set(range(len(codes)))
        for at, cell in product(range(codes.shape[1]), range(len(codes))):
            alike = np.flatnonzero(np.delete(codes == codes[cell], at, axis=1).all(axis=1))
            controls = alike[codes[alike, at] == codes[self.control, at]]
            if len(controls) and (pair := self._within(cell, [*controls, *alike])):
                pairs.append(pair)
                lone.discard(cell)
        # A vehicle at dose 0 differs from every treated cell in both compound and dose.
        pairs += [
            pair for cell in sorted(lone) if (pair := self._within(cell, [self.control, cell]))
        ]
        return pairs if len(pairs) <= _MOST_DEFAULT_CONTRASTS else []

    @cached_property
    def trends(self) -> list[Hypothesis]:
        """The change from first to last dose or time of a line through equally spaced levels."""
        trends = []
        for name, factor in self.design.cell_levels.items():
            if len(factor.levels) > 2 and is_series(factor.levels):
                others = [f.incidence for n, f in self.design.cell_levels.items() if n != name]
                spanned = basis(np.hstack([self.design.cell_strata.incidence, *others]))
                scores = remainder(factor.codes / (len(factor.levels) - 1), spanned)
                if scores @ scores > 1e-9:
                    trends.append(Hypothesis.single(f"{name} trend", scores / (scores @ scores)))
        return trends

    @cached_property
    def by_name(self) -> dict[str, Hypothesis]:
        """Every one, the likeliest to be wanted first."""
        count = len(self.design.cells.levels)
        if count < 2:
            return {}
        offered = [self.overall, *self.terms, *self.trends, *self.usual_contrasts]
        offered += [part for term in (self.overall, *self.terms) for part in term.parts()]
        if count <= _MOST_CELLS_FOR_PAIRS:
            offered += [self.pair(b, a) for a, b in combinations(range(count), 2)]
            offered += [self.pair(a, b) for a, b in combinations(range(count), 2)]
        named: dict[str, Hypothesis] = {}
        for hypothesis in offered:
            named.setdefault(hypothesis.name, hypothesis)
        return named

    def pair(self, cell: int, against: int) -> Hypothesis:
        """One condition's log2 fold change over another."""
        levels = self.design.cells.levels
        weights = np.zeros(len(levels))
        weights[[cell, against]] = 1, -1
        return Hypothesis.single(f"{levels[cell]} vs {levels[against]}", weights)

    def is_confounded(self, hypothesis: Hypothesis) -> bool:
        """Whether it compares conditions of different strata."""
        return bool(np.abs(hypothesis.weights @ self.design.cell_strata.incidence).max() > 1e-9)

    def confounders(self, hypothesis: Hypothesis) -> list[str]:
        """The batches or subjects whose own effects would pass for it."""
        return [
            name
            for name, by_cell in self.design.confounders.items()
            if np.abs(hypothesis.weights @ by_cell.incidence).max() > 1e-9
        ]

    def _within(self, cell: int, baselines: Iterable[int]) -> Hypothesis | None:
        """A cell against the first of these that is in its stratum; None if that is itself."""
        strata = self.design.cell_strata.codes
        against = next(other for other in baselines if strata[other] == strata[cell])
        return None if against == cell else self.pair(cell, against)

    def _term(
        self, term: tuple[str, ...], columns: dict[str, Floats], others: Floats
    ) -> Hypothesis | None:
        """The coefficients of a term's columns beside a basis of the others; None if it has none.

        Where empty cells alias some columns, the first of them join the baseline.
        """
        matrix = np.column_stack(list(columns.values()))
        kept = sorted(len(columns) - 1 - at for at in independent(matrix[:, ::-1], others)[0])
        if not kept:
            return None
        weights = np.asarray(np.linalg.pinv(remainder(matrix[:, kept], others)), float).round(12)
        complete = len(kept) == len(columns)
        labels = columns if complete else [self._described(term, row) for row in weights]
        return Hypothesis(":".join(term), weights, tuple(labels))

    def _described(self, term: tuple[str, ...], weights: Floats) -> str:
        """A contrast by the levels of a term that it adds and subtracts."""
        crossed = Factor.crossed([self.design.cell_levels[name] for name in term])
        sums = dict(zip(crossed.levels, weights @ crossed.incidence, strict=True))
        sides = (" + ".join(n for n in sums if sign * sums[n] > 1e-6) for sign in (1, -1))
        return f"{':'.join(term)} {' vs '.join(sides)}"

    def _treatment_columns(self, term: tuple[str, ...]) -> dict[str, Floats]:
        """The indicator, over the cells, of each combination of levels other than the control's."""
        indicators = []
        for name in term:
            factor = self.design.cell_levels[name]
            base = factor.codes[self.control]
            indicators.append(
                {
                    f"{name} {level} vs {factor.levels[base]}": factor.incidence[:, code]
                    for code, level in enumerate(factor.levels)
                    if code != base
                }
            )
        columns = {}
        for parts in product(*(by_label.items() for by_label in indicators)):
            labels, factors = zip(*parts, strict=True)
            columns[" × ".join(labels)] = np.prod(factors, axis=0)
        return columns or {"": np.zeros(len(self.design.cells.levels))}
