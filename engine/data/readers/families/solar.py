"""Pedigree and phenotype tables with a header, as SOLAR, PLINK and breeders have them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.engine.arrays import Ints
from exprism.engine.data.families import FEMALE, MALE
from exprism.engine.data.pedigree import components
from exprism.engine.data.readers.families.draft import (
    NOBODY,
    PEOPLE_COLUMNS,
    SEXES,
    Draft,
    bare_id,
    number,
    words,
)
from exprism.engine.data.readers.families.phenotypes import Columns, add_phenotypes
from exprism.engine.data.readers.families.twins import ZYGOSITY_WORDS, twin_columns
from exprism.engine.data.readers.text.table import Table
from exprism.engine.data.readers.text.words import bare
from exprism.engine.errors import InputError
from exprism.engine.wording import counted, listed

_HEADER_WITHIN = 20
_TITLES = {
    "family": "famid fid family familyid fam famno pedigree pedigreeid pedid ped",
    "person": "id iid ego person personid individual individualid subject subjectid sample "
    "sampleid indiv indid animal animalid",
    "father": "fa father fatherid sire sireid pat patid dad dadid paternalid",
    "mother": "mo mother motherid dam damid mat matid mom momid mid maternalid",
    "sex": "sex gender",
    "twin": "mztwin twin twinid pairid twinpair",
    "zygosity": "zygosity zyg",
    "unused": "pedno gen",
}
_ROLES = {title: role for role, titles in _TITLES.items() for title in titles.split()}


@dataclass(frozen=True)
class PeopleTable:
    """The rows below a header that names a column of people."""

    table: Table
    roles: dict[str, list[str]]
    """The cells of the columns that say who a person is, by the keys of _TITLES."""
    others: dict[str, list[str]]
    plink: bool
    titles: dict[str, str]
    """The role of each column that is not among the others; "unused" if it has none."""

    @property
    def is_pedigree(self) -> bool:
        """Whether it gives parents or twins."""
        return {"father", "mother"} <= self.roles.keys()

    @property
    def has_twins(self) -> bool:
        """Whether it marks twins, which makes a pedigree of a table without parents."""
        return not self.roles.keys().isdisjoint({"twin", "zygosity"})


def read_sheet(table: Table) -> PeopleTable | None:
    """The table as a PeopleTable, or None if it has no such header."""
    for row in range(min(len(table), _HEADER_WITHIN)):
        titles = table.cells(row)
        roles = _roles(titles)
        if "person" in roles and len(titles) > 1:
            break
    else:
        return None
    body = table.take(slice(row + 1, None))
    if not len(body):
        raise InputError(f"{table.name} has a header and no people.")
    if repeated := [title for title, times in Counter(titles).items() if title and times > 1]:
        raise table.error(row, f"two columns are called {listed(repeated)}.")
    for long in np.flatnonzero(body.widths > len(titles)).tolist():
        if any(body.cells(long)[len(titles) :]):
            raise body.error(long, f"there are more cells than the header's {len(titles)}.")
    sheet = PeopleTable(body, {}, {}, "iid" in map(bare, titles), {})
    for at, cells in enumerate(body.columns(range(len(titles)))):
        title, role = titles[at], roles[at]
        if title and not role:
            sheet.others[title] = cells
        elif title and role not in (*sheet.roles, "unused"):
            sheet.roles[role], sheet.titles[title] = cells, role
        elif any(cells):
            sheet.titles[title or f"column {at + 1}"] = "unused"
    return sheet


def has_header(table: Table) -> bool:
    """Whether an early line starts with a title such as famid or id, and has one for people."""
    early = (_roles(table.cells(row)) for row in range(min(len(table), _HEADER_WITHIN)))
    return any("person" in roles and roles[0] for roles in early)


def _roles(titles: list[str]) -> list[str]:
    """`fid` and `pid` are the father beside a mother, and otherwise the family and the person."""
    headings = list(map(bare, titles))
    roles = [_ROLES.get(title, "") for title in headings]
    if "mother" in roles and "father" not in roles:
        unclear = [at for at, title in enumerate(headings) if title in ("fid", "pid")]
        if unclear:
            roles[min(unclear, key=lambda at: abs(at - roles.index("mother")))] = "father"
    if "pid" in headings and not roles[at := headings.index("pid")]:
        roles[at] = "family" if "person" in roles else "person"
    return roles


def read_headerless(table: Table) -> PeopleTable | None:
    """PLINK's phenotypes without a header: family, person, then numbers. None if it is not that."""
    lines = [line for _, line in words(table)]
    if len(lines) < len(table) or len({*map(len, lines)}) > 1 or len(lines[0]) < 3:
        return None
    if None in map(number, lines[0][2:]):
        return None
    family, person, *columns = map(list, zip(*lines, strict=True))
    traits = {f"phenotype{at}": cells for at, cells in enumerate(columns, 1)}
    return PeopleTable(table, {"family": family, "person": person}, traits, True, {})


def read_pedigree_sheet(sheet: PeopleTable) -> Draft:
    """Without a family column, relatives make a family, which takes its first member's ID."""
    if "" in (ids := sheet.roles["person"]):
        raise sheet.table.error(ids.index(""), "there is no ID. Each row must be a person.")
    people = pd.DataFrame({column: sheet.roles.get(column, "") for column in PEOPLE_COLUMNS})
    people["twin"], people["birth"] = _twins(sheet)
    if "family" not in sheet.roles and _numbered_within_pairs(sheet):
        people["family"] = sheet.roles["twin"]
    elif "family" not in sheet.roles:
        people["family"] = people["person"].groupby(_relatives(people)).transform("first")
    draft = Draft(sheet.table.name, people, derived_families="family" not in sheet.roles)
    _add_others(draft, sheet, np.arange(len(people)), set(sheet.roles))
    return draft


def _numbered_within_pairs(sheet: PeopleTable) -> bool:
    """Whether it lists twins alone, by IDs that repeat between pairs but not within one."""
    ids, pairs = sheet.roles["person"], sheet.roles.get("twin", [])
    if sheet.is_pedigree or not pairs or not NOBODY.isdisjoint(map(bare_id, pairs)):
        return False
    return len(set(ids)) < len(ids) == len(set(zip(pairs, ids, strict=True)))


def add_sheet(draft: Draft, sheet: PeopleTable) -> None:
    """Add a table of phenotypes, and its sexes and twins where the pedigree has none."""
    rows, people, used = _match(draft, sheet), draft.people, {"family", "person"}
    if "sex" in sheet.roles:
        given = pd.Series(np.array([*sheet.roles["sex"], ""])[rows], people.index)
        own, other = (labels.str.lower().map(SEXES) for labels in (people["sex"], given))
        if len(differing := people["person"][own * other == MALE * FEMALE]):
            draft.notes.append(
                f"{sheet.table.name} and {draft.source} disagree on the sex of "
                f"{counted(len(differing), 'person', 'people')} ({listed(differing)}). The "
                "pedigree's is used; check that these rows are the right people's."
            )
        if (own == 0).any():
            people["sex"] = people["sex"].mask(own == 0, given)
            used.add("sex")
    if sheet.has_twins and not people["birth"].any():
        people["twin"], people["birth"] = (np.array([*c, ""])[rows] for c in _twins(sheet))
        used |= {"twin", "zygosity"}
    _add_others(draft, sheet, rows, used)


def _twins(sheet: PeopleTable) -> tuple[list[str], list[str]]:
    nothing = [""] * len(sheet.table)
    labels, zygosities = sheet.roles.get("twin", nothing), sheet.roles.get("zygosity")
    kin = [sheet.roles[role] for role in ("family", "father", "mother") if role in sheet.roles]
    marked = [key for key in zip(labels, *kin, strict=True) if bare_id(key[0]) not in NOBODY]
    if zygosities and "family" in sheet.roles and len(set(marked)) == len(marked):
        # Labels that no two sibs share, such as A and B, tell twins apart instead of pairing them.
        labels = nothing
    return twin_columns(sheet.table, labels, zygosities)


def _relatives(people: pd.DataFrame) -> Ints:
    """For each person, a number that all relatives share, twins without parents included."""
    ids = people[["person", "father", "mother"]].map(bare_id)
    parentless = ids[["father", "mother"]].isin(NOBODY).all(axis=1)
    paired = parentless & ~people["birth"].isin({"", *ZYGOSITY_WORDS})
    ids["first twin"] = ids["person"].groupby(people["birth"].where(paired)).transform("first")
    codes, names = pd.factorize(ids.fillna("").to_numpy().ravel("F"))
    person, *kin = codes.reshape(4, -1).tolist()
    nobody = {code for code, name in enumerate(names) if name in NOBODY}
    links = [link for of in kin for link in zip(person, of, strict=True) if link[1] not in nobody]
    return np.asarray(components(len(names), links)[person])


def _add_others(draft: Draft, sheet: PeopleTable, rows: Ints, used: set[str]) -> None:
    source, every_row = sheet.table.name, list(range(len(sheet.table)))
    add_phenotypes(draft, Columns(sheet.table, every_row, sheet.others, rows, sheet.plink))
    if unused := [title for title, role in sheet.titles.items() if role not in used]:
        draft.notes.append(
            f"Left out {counted(len(unused), 'column')} of {source} without a title, or with what "
            f"the pedigree already gives ({listed(unused)})."
        )


def _needs_families(draft: Draft, sheet: PeopleTable) -> bool:
    """Whether to match by family too: not if IDs are unique and either file has no real families.

    PLINK fills a family column that it lacks with the person's ID, or with 0.
    """
    if "family" not in sheet.roles:
        return False
    files = [(list(each["family"]), list(each["person"])) for each in (draft.people, sheet.roles)]
    if any(len(set(ids)) < len(ids) for _, ids in files):
        return True
    filled = any(labels == ids or set(labels) <= NOBODY for labels, ids in files)
    return not (filled or draft.derived_families)


def _match(draft: Draft, sheet: PeopleTable) -> Ints:
    """For each person of the draft, the row of the sheet, or -1."""
    columns = ["family", "person"] if _needs_families(draft, sheet) else ["person"]
    source = sheet.table.name
    people = list(zip(*(draft.people[column] for column in columns), strict=True))
    listed_rows = list(zip(*(sheet.roles[column] for column in columns), strict=True))
    if people == listed_rows:
        return np.arange(len(people))
    if len(columns) == 1 and len(set(people)) < len(people):
        raise InputError(f"{source} needs a famid column, since IDs repeat in {draft.source}.")
    if len({tuple(map(bare_id, key)) for key in people}) == len(set(people)):
        people, listed_rows = (
            [tuple(map(bare_id, key)) for key in keys] for keys in (people, listed_rows)
        )
    place: dict[tuple[str, ...], int] = {}
    for row, key in enumerate(listed_rows):
        if place.setdefault(key, row) != row:
            raise sheet.table.error(row, f"'{sheet.roles['person'][row]}' is listed twice.")
    rows = np.array([place.get(key, -1) for key in people])
    strangers = [sheet.roles["person"][row] for row in np.setdiff1d(range(len(place)), rows)]
    if len(strangers) == len(place):
        raise InputError(f"No one in {source} is in {draft.source}: {listed(strangers)}.")
    if strangers:
        draft.notes.append(
            f"Left out {counted(len(strangers), 'person', 'people')} of {source} who cannot be "
            f"found in the pedigree ({listed(strangers)})."
        )
    return rows
