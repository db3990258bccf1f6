"""The dose series of a study: their samples, levels and amounts."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from exprism.engine.arrays import Floats, Ints
from exprism.engine.dose.batches import JOINER, DoseBatches
from exprism.engine.errors import InputError
from exprism.engine.wording import counted, joined, listed

_LOGGED = re.compile(r"(?<![a-z])(log|ln)(?![a-z])|^log", re.IGNORECASE)


@dataclass(frozen=True)
class Series:
    """The samples of one compound, in order of dose."""

    columns: Ints
    dose: Ints
    """For each of those columns, its level: 0 for the lowest dose, 1 for the next, ..."""
    labels: tuple[str, ...]
    amounts: Floats
    """Of a level that joins several doses, the lowest."""
    shared: int
    """How many of its controls are not labelled with this compound."""
    ranked: bool = False
    """Whether the labels only put the doses in order, as "low" and "high" do."""
    references: tuple[int, ...] = ()
    """The columns without a dose that share a two-colour array with one of its samples."""
    batches: DoseBatches | None = None
    """If batches hold whole doses. Those that meet at a change of batch are then one level."""

    @property
    def comparable(self) -> Ints:
        """The levels whose distance from the control is known: those in its batch."""
        if self.batches is None:
            return np.arange(len(self.labels))
        return np.asarray(self.batches.level[self.batches.batch == 0])

    @cached_property
    def unit(self) -> str:
        """Of the amounts; "" if the labels give none."""
        for label, amount in zip(self.labels, self.amounts, strict=True):
            number, _, unit = label.partition(JOINER)[0].partition(" ")
            if unit and number == f"{amount:.12g}":
                return unit
        return ""

    @cached_property
    def short_labels(self) -> tuple[str, ...]:
        """The labels to four significant digits, if they still differ."""
        short = tuple(JOINER.join(map(_shortened, label.split(JOINER))) for label in self.labels)
        return short if len(set(short)) == len(short) else self.labels


def _shortened(label: str) -> str:
    return re.sub(r"^[\d.]+", lambda number: f"{float(f'{float(number[0]):.4g}'):.12g}", label)


@dataclass(frozen=True)
class SeriesPlan:
    """The dose series of a study, by name; a study that is not split has one, named ""."""

    factor: str
    split_by: tuple[str, ...]
    series: dict[str, Series]
    notes: tuple[str, ...]
    noun: str = "dose"
    """What the levels of the factor are called."""
    untreated: int = 0
    """How many samples were left out, as the vehicle is the control."""
    parted_by: tuple[str, ...] = ()
    """Further columns, such as sex, that part only the series whose response depends on them."""
    parts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each of those, the names of the series that replace it, the more responsive first."""

    def with_parts(self, name: str, finer: "SeriesPlan", groups: list[Ints]) -> "SeriesPlan":
        """With one series replaced by those of a finer plan that hold these groups of columns."""
        parts = tuple(map(finer._holding, groups))
        replacing = {part: one for part, one in finer.series.items() if part in parts}
        series: dict[str, Series] = {}
        for other, one in self.series.items():
            series |= replacing if other == name else {other: one}
        columns, notes = finer.split_by[len(self.split_by) :], self.notes
        used = np.concatenate([one.columns for one in replacing.values()])
        if unknown := len(np.setdiff1d(self.series[name].columns, used)):
            lacking = f"{counted(unknown, 'sample')} with no {' or '.join(columns)}"
            notes += (f"Left out of {listed(parts)}: {lacking}.",)
        replaced = self.parts | {name: parts}
        return replace(self, series=series, notes=notes, parted_by=columns, parts=replaced)

    def _holding(self, columns: Ints) -> str:
        return max(self.series, key=lambda name: np.isin(self.series[name].columns, columns).sum())

    def parts_with(self, name: str) -> tuple[str, ...]:
        """The `parts` of which this series is one; empty if it is whole."""
        return next((parts for parts in self.parts.values() if name in parts), ())

    @property
    def separating(self) -> tuple[str, ...]:
        """The columns that part any series."""
        return self.split_by + self.parted_by

    def name(self, wanted: str | None) -> str:
        """The name of the wanted series, in whatever letter case, or of the first. A series that
        was parted stands for the first of its `parts`."""
        if wanted is None and self.series:
            first = next(iter(self.series))
            return (*self.parts_with(first), first)[0]
        names = {whole: parts[0] for whole, parts in self.parts.items()}
        for known_as, name in (names | {name: name for name in self.series}).items():
            if known_as.casefold() == (wanted or "").strip().casefold():
                return name
        known = (
            f"Choose from {listed(self.series, 20)}." if self.separating else "It has one series."
        )
        raise InputError(f"This study has no compound '{wanted}'. {known}")

    def obstacle(self, name: str) -> str:
        """Why no curve can be fitted to a series' doses; "" if one can."""
        series = self.series[name]
        has = f"'{self.factor}' has {listed(series.short_labels, 8)}"
        if series.ranked:
            return (
                f"A benchmark dose needs measured doses, but {has}, which only give their order. "
                "Write the amounts in the sample sheet, such as 0, 0.5 and 10 µM."
            )
        if series.amounts[0] < 0 or _LOGGED.search(self.factor):
            return (
                f"A benchmark dose needs doses from 0 up, not their logarithms, but {has}. Write "
                "the amounts themselves in the sample sheet."
            )
        if series.batches and len(series.comparable) < 3:
            return (
                "A benchmark dose needs two doses that can be compared with the control, and its "
                f"{joined(series.batches.columns)} holds {len(series.comparable) - 1}. To take the "
                "batches as alike, adjust for none."
            )
        few = len(series.amounts) < 3
        return f"A benchmark dose needs at least three levels, but {has}." if few else ""

    def amounts(self, name: str) -> Floats:
        """A series' `comparable` doses, for fitting curves to."""
        if obstacle := self.obstacle(name):
            raise InputError(obstacle)
        return self.series[name].amounts[self.series[name].comparable]
