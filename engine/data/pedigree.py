"""A family's structure as arrays of positions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from exprism.engine.arrays import Bools, Ints

Sibships = dict[tuple[int, int], list[int]]
"""Children by father and mother."""


@dataclass(frozen=True, eq=False)
class Pedigree:
    """One family, or a part of one. Parents precede their children."""

    family: str
    rows: Ints
    """Each person's row in the table of people; the other arrays count within these."""
    father: Ints
    """-1 for a founder."""
    mother: Ints
    genome: Ints
    """The first of a person's identical twins, or the person."""

    def __len__(self) -> int:
        return len(self.rows)

    def couples(self) -> Sibships:
        """The nuclear families."""
        children_of: Sibships = {}
        parents = zip(self.father.tolist(), self.mother.tolist(), strict=True)
        for child, couple in enumerate(parents):
            if couple[0] >= 0:
                children_of.setdefault(couple, []).append(child)
        return children_of

    def sibships(self) -> Sibships:
        """The nuclear families, where the first of identical twins stands for all."""
        children_of: Sibships = {}
        genome = self.genome.tolist()
        for (father, mother), children in self.couples().items():
            sibs = children_of.setdefault((genome[father], genome[mother]), [])
            sibs += [child for child in children if genome[child] == child]
        return children_of

    def take(self, people: Ints) -> "Pedigree":
        """The pedigree of these people, who must include their own parents.

        A parent who is a twin is replaced by the first twin, who must be among the people.
        """
        place = np.full(len(self), -1)
        place[people] = np.arange(len(people))
        place = place[self.genome]
        founder = self.father[people] < 0
        father, mother = (
            np.where(founder, -1, place[of[people]]) for of in (self.father, self.mother)
        )
        return Pedigree(self.family, self.rows[people], father, mother, place[people])

    def genotypes(self, everyone: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """These people's rows of the genotypes; a first twin's gaps are filled from the others."""
        own = everyone[self.rows]
        for twin in np.flatnonzero(self.genome != np.arange(len(self))):
            first = own[self.genome[twin]]
            np.copyto(first, own[twin], where=first == 0)
        return own


def pedigrees(people: pd.DataFrame) -> tuple[Pedigree, ...]:
    """The families of a checked table of people, in order of appearance."""
    person, father, mother, twin = (
        people[column].tolist() for column in ("person", "father", "mother", "twin")
    )
    families = []
    for family, rows in people.groupby("family", sort=False).indices.items():
        place = {person[row]: at for at, row in enumerate(rows)} | {"": -1}
        first: dict[str, int] = {}
        links = [
            (
                place[father[row]],
                place[mother[row]],
                first.setdefault(twin[row], at) if twin[row] else at,
            )
            for at, row in enumerate(rows)
        ]
        families.append(Pedigree(family, rows.astype(np.int64), *np.array(links).T.copy()))
    return tuple(sorted(families, key=lambda pedigree: pedigree.rows[0]))


def parent_rows(people: pd.DataFrame) -> Ints:
    """(people, 2): the rows of father and mother, or -1."""
    parents = np.full((len(people), 2), -1)
    for pedigree in pedigrees(people):
        within = np.c_[pedigree.father, pedigree.mother]
        parents[pedigree.rows] = np.where(within < 0, -1, pedigree.rows[within])
    return parents


def is_added(people: pd.DataFrame) -> Bools:
    """The unknown parents whom the reader added, to complete a couple."""
    return np.asarray(people["person"].str.startswith(("(father of ", "(mother of ")))


def is_spare(people: pd.DataFrame) -> Bools:
    """Those of them who are left without a child, as the DNA has shown two to be one."""
    return is_added(people) & ~np.isin(np.arange(len(people)), parent_rows(people))


def components(size: int, links: list[tuple[int, int]]) -> Ints:
    """For each of `size` items, the first item that the links connect it with."""
    # Importing these takes a tenth of a second, which only commands on families need pay.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.array(links, dtype=np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), shape=(size, size))
    labels = connected_components(graph, directed=False)[1]
    return np.asarray(np.unique(labels, return_index=True)[1][labels], dtype=np.int64)
