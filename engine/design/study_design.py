"""The record that says what a sample sheet means."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from exprism.engine.arrays import Floats, Ints
from exprism.engine.design.factors import Factor, basis, independent
from exprism.engine.wording import counted, joined


@dataclass(frozen=True, eq=False)
class StudyDesign:
    """What is compared, and what is adjusted for. Arrays have an entry for each of `samples`."""

    samples: Ints
    """As columns of the study."""
    conditions: tuple[str, ...]
    """The columns that are compared."""
    cells: Factor
    """The combinations of their levels. A two-colour common reference is in none, with code -1."""
    cell_levels: dict[str, Factor] = field(default_factory=dict)
    """For each of `conditions`, its level in each cell."""
    blocks: dict[str, Factor] = field(default_factory=dict)
    """Fixed blocks and batches, by column. Those of two-colour data start with the array."""
    covariates: dict[str, Floats] = field(default_factory=dict)
    """Centred; an unknown value is at the mean."""
    random_block: tuple[str, Factor] | None = None
    """A column, such as the animal, that is nested in the conditions."""
    pools_groups: bool = False
    """Whether that block is a planned factor within the conditions, as "sex within dose" is. Its
    levels are then averaged over, and are no replicates to judge each gene by."""
    strata: dict[str, Factor] = field(default_factory=dict)
    """Batches that hold whole conditions, with a level for each cell. Their effects cannot be
    fitted, so conditions are tested only against those of the same batch."""
    two_colour: bool = False
    confounded: tuple[str, ...] = ()
    """The columns that cannot be told from the conditions."""
    confounders: dict[str, Factor] = field(default_factory=dict)
    """Those of `confounded` and `strata` that are batches or subjects, and so may have effects of
    their own, with a level for each cell."""
    offered: tuple[str, ...] = ()
    """The columns that could be adjusted for."""
    notes: tuple[str, ...] = ()
    """Sentences on the samples left out, and on the columns confounded or passed over."""

    @property
    def within_arrays(self) -> bool:
        """Whether each array is a fixed block, which is to analyse its log ratio."""
        return self.two_colour and "array" in self.blocks

    @property
    def adjusted(self) -> tuple[str, ...]:
        """Every column that is adjusted for."""
        return (*self.blocks, *self.covariates, *(self.random_block or ())[:1], *self.strata)

    @cached_property
    def cell_strata(self) -> Factor:
        """Each cell's combination of `strata`. Without any, all cells share one level."""
        together = Factor(("all",), np.zeros(len(self.cells.levels), dtype=np.int64))
        return Factor.crossed(list(self.strata.values())) if self.strata else together

    @cached_property
    def adjustments(self) -> dict[str, Floats]:
        """(samples, columns) of each fixed term beside the conditions, with no redundant column.

        The key "" holds the indicator of a common reference.
        """
        terms = {name: block.incidence[:, 1:] for name, block in self.blocks.items()}
        terms |= {name: numbers[:, None] for name, numbers in self.covariates.items()}
        reference = (self.cells.codes < 0)[:, None].astype(np.float64)
        spanned, kept = basis(self.cells.incidence), {}
        for name, columns in ({"": reference} | terms).items():
            own, spanned = independent(columns, spanned)
            kept[name] = columns[:, own]
        return {name: kept[name] for name in (*terms, "") if kept[name].size}

    @cached_property
    def matrix(self) -> Floats:
        """The model matrix, of full rank: the adjustments, and last a column for each cell."""
        return np.hstack([*self.adjustments.values(), self.cells.incidence])

    @property
    def residual_df(self) -> int:
        """The degrees of freedom left to a gene with no missing value."""
        return len(self.samples) - len(self.matrix.T)

    @property
    def sentence(self) -> str:
        """As in: Compares 2 conditions (dex) in 8 samples, adjusting for cell (4 levels)."""
        samples = counted(len(self.samples), "channel" if self.two_colour else "sample")
        if not self.conditions:
            return f"Uses {samples}, {self.adjustment_phrase}."
        columns = "" if self.conditions == ("variety",) else f" ({' × '.join(self.conditions)})"
        cells = counted(len(self.cells.levels), "condition")
        return f"Compares {cells}{columns} in {samples}, {self.adjustment_phrase}."

    @property
    def adjustment_phrase(self) -> str:
        """Such as "adjusting for cell (4 levels) and RIN (a number)", or "with no adjustment"."""
        terms = [
            f"{name} ({counted(len(block.levels), 'level')})"
            for name, block in self.blocks.items()
            if not (self.within_arrays and name == "array")
        ]
        terms += [f"{name} (a number)" for name in self.covariates]
        if self.random_block:
            name, block = self.random_block
            terms.append(f"{name} (a random block of {counted(len(block.levels), 'level')})")
        parts = ["within arrays"] if self.within_arrays else []
        parts += [f"within each {joined(list(self.strata))}"] if self.strata else []
        parts += [f"adjusting for {joined(terms)}"] if terms else []
        return ", ".join(parts) or "with no adjustment"
