"""From the people of a file to complete pedigrees, or a refusal that names the person."""

from collections import defaultdict
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from exprism.engine.arrays import Ints
from exprism.engine.data.readers.families.draft import NOBODY, PEOPLE_COLUMNS, SEXES, bare_id
from exprism.engine.errors import InputError
from exprism.engine.wording import counted, listed

_ROLES = ("father", "mother")
_NOTES = {
    "unlisted": "Added {} named as a parent but not listed, without data ({}).",
    "unknown": "Added an unknown second parent for {} with one parent given. Unless their DNA "
    "shows more, children who share only that parent count as half sibs ({}).",
    "parentless": "Added unknown parents for {} marked as twins ({}).",
    "lone twin": "Took {} marked as an identical twin, but with no twin, as a plain sib ({}).",
}


@dataclass
class _Person:
    name: str
    parents: list[str]
    sex: int
    twin: str = ""
    birth: str = ""
    row: int = -1


@dataclass
class _Family:
    name: str
    source: str
    people: dict[str, _Person] = field(default_factory=dict)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.source}, family '{self.name}': {problem}")


def check_people(listed_people: pd.DataFrame, source: str) -> tuple[pd.DataFrame, Ints, list[str]]:
    """`Families.people`, each person's row in the given table (-1 if added), and notes."""
    changes: dict[str, list[str]] = defaultdict(list)
    records, rows = [], []
    for family in _families(listed_people, source):
        _resolve_parents(family, changes)
        _give_twins_parents(family, changes)
        _pair_twins(family, changes)
        _complete_couples(family, changes)
        for person in _parents_first(family):
            records.append((family.name, person.name, *person.parents, person.twin, person.sex))
            rows.append(person.row)
    notes = [
        _NOTES[kind].format(counted(len(names), "person", "people"), listed(names))
        for kind, names in changes.items()
    ]
    people = pd.DataFrame(records, columns=["family", "person", *_ROLES, "twin", "sex"])
    for column, nothing in (("household", ""), ("proband", False)):
        if column in listed_people:
            people[column] = listed_people[column].reindex(rows, fill_value=nothing).to_numpy()
    return people, np.array(rows), notes


def _families(people: pd.DataFrame, source: str) -> list[_Family]:
    families: dict[str, _Family] = {}
    lines = people[PEOPLE_COLUMNS].to_numpy().tolist()
    for row, (label, name, father, mother, sex, twin, birth) in enumerate(lines):
        family = families.setdefault(label, _Family(label, source))
        if name in ("", "0"):
            raise family.error(f"a person needs an ID other than '{name}', which means unknown.")
        if name in family.people:
            raise family.error(f"the ID '{name}' is listed twice. Give each person one line.")
        if sex.lower() not in SEXES:
            raise family.error(f"the sex of '{name}' is '{sex}'. Write 1 or M, 2 or F, or 0.")
        family.people[name] = _Person(name, [father, mother], SEXES[sex.lower()], twin, birth, row)
    return list(families.values())


def _resolve_parents(family: _Family, changes: dict[str, list[str]]) -> None:
    """Find each named parent, adding those who are not listed, and check the parent's sex."""
    spelled = {bare_id(name): name for name in family.people}
    children: dict[str, str] = {}
    for person in list(family.people.values()):
        for side, name in enumerate(person.parents):
            if name not in family.people:
                name = "" if bare_id(name) in NOBODY else spelled.setdefault(bare_id(name), name)
            person.parents[side] = name
            if not name:
                continue
            if name == person.name:
                raise family.error(f"'{name}' is his or her own {_ROLES[side]}, which is a cycle.")
            if name not in family.people:
                family.people[name] = _Person(name, ["", ""], 0)
                changes["unlisted"].append(name)
            parent = family.people[name]
            if parent.sex == 2 - side:
                other = f"is listed as {('female', 'male')[side]}"
                if name in children:
                    other = f"is the {_ROLES[1 - side]} of '{children[name]}'"
                raise family.error(
                    f"'{name}' is the {_ROLES[side]} of '{person.name}', but {other}. "
                    "Correct the sex or the order of the parents."
                )
            parent.sex = side + 1
            children[name] = person.name


def _give_twins_parents(family: _Family, changes: dict[str, list[str]]) -> None:
    """Twins of either kind are full sibs, even if a parent, or both, are not given."""
    births = defaultdict(list)
    for person in family.people.values():
        if person.birth and "" in person.parents:
            births[person.birth, *person.parents].append(person)
    for twins in (twins for twins in births.values() if len(twins) > 1):
        for side in [side for side in range(2) if not twins[0].parents[side]]:
            name = _add_parent(family, side, twins[0].name)
            for twin in twins:
                twin.parents[side] = name
        changes["parentless"] += [twin.name for twin in twins]


def _add_parent(family: _Family, side: int, child: str) -> str:
    name = f"({_ROLES[side]} of {child})"
    family.people.setdefault(name, _Person(name, ["", ""], side + 1))
    return name


def _pair_twins(family: _Family, changes: dict[str, list[str]]) -> None:
    """Label identical twins by the first of them; a file's label holds within one sibship."""
    sets = defaultdict(list)
    for person in family.people.values():
        if person.twin:
            sets[person.twin, *person.parents].append(person)
    for twins in sets.values():
        if {1, 2} <= {twin.sex for twin in twins}:
            names = listed([twin.name for twin in twins])
            raise family.error(f"{names} are marked as identical twins, but differ in sex.")
        for twin in twins:
            twin.twin = twins[0].name if len(twins) > 1 else ""
        if len(twins) == 1:
            changes["lone twin"].append(twins[0].name)


def _complete_couples(family: _Family, changes: dict[str, list[str]]) -> None:
    for person in list(family.people.values()):
        if person.parents.count("") == 1:
            side = person.parents.index("")
            person.parents[side] = _add_parent(family, side, person.name)
            changes["unknown"].append(person.name)


def _parents_first(family: _Family) -> list[_Person]:
    """The people in the file's order, except that parents move ahead of their children."""
    graph = {name: list(filter(None, person.parents)) for name, person in family.people.items()}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        cycle = error.args[1]
        raise family.error(
            f"'{cycle[0]}' is his or her own ancestor, in the cycle {listed(cycle[:-1], 10)}. "
            "Correct their parents."
        ) from None
    placed: dict[str, _Person] = {}
    waiting = list(reversed(graph))
    while waiting:
        if absent := [parent for parent in graph[waiting[-1]] if parent not in placed]:
            waiting += reversed(absent)
        else:
            name = waiting.pop()
            placed.setdefault(name, family.people[name])
    return list(placed.values())
