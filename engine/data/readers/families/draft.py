"""Family files as they were read, before any check, and the words that such files use."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from exprism.engine.arrays import Floats, Ints
from exprism.engine.data.readers.families.calls import AlleleCalls, Calls
from exprism.engine.data.readers.text.numbers import MISSING
from exprism.engine.data.readers.text.table import Table

PEOPLE_COLUMNS = ["family", "person", "father", "mother", "sex", "twin", "birth"]
BLANKS = MISSING | {"x"}
"""The spellings of a missing value, in lower case."""
NOBODY = BLANKS | {"0", "-9"}
SEXES = (
    dict.fromkeys(NOBODY | {"0.0", "u", "unknown", "other"}, 0)
    | dict.fromkeys(("1", "1.0", "m", "male"), 1)
    | dict.fromkeys(("2", "2.0", "f", "female"), 2)
)
PLINK_MISSING = -9
_MISSING_NUMBER = -99.999


@dataclass
class Draft:
    """Every table has a row for each person of the pedigree file, in its order."""

    source: str
    people: pd.DataFrame
    """PEOPLE_COLUMNS, as text; twins of either kind share a birth label, and identical ones a twin
    label too. Perhaps also household and proband, as in `Families.people`."""
    traits: dict[str, Floats] = field(default_factory=dict)
    covariates: dict[str, Floats] = field(default_factory=dict)
    inferred_covariates: set[str] = field(default_factory=set)
    factors: dict[str, pd.Series] = field(default_factory=dict)
    markers: list[str] = field(default_factory=list)
    calls: Calls = field(default_factory=lambda: AlleleCalls(np.zeros((0, 0, 2), np.uint8), []))
    single_alleles: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int64))
    """The person and marker of each genotype with only one allele, which the calls have twice."""
    surplus: str = ""
    """Words for any fields past those that the data file describes."""
    derived_families: bool = False
    """Whether the file names no families, so that they were worked out from the relatives."""
    notes: list[str] = field(default_factory=list)


def bare_id(name: str) -> str:
    """An ID without the differences that other programs bring in: case, and 011 or 11.0 for 11."""
    return re.sub(r"^0+(?=\d+$)", "", name.lower().removesuffix(".0"))


def words(table: Table) -> list[tuple[int, list[str]]]:
    """(row, its words) for the rows that are not comments."""
    return [(row, line.split()) for row, line in enumerate(table.lines) if line.lstrip()[0] != "#"]


def number(text: str) -> float | None:
    """A finite number, with a decimal point or comma; NaN if missing; None if it is neither."""
    if text.lower() in BLANKS:
        return np.nan
    try:
        value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    if not np.isfinite(value):
        return None
    return np.nan if value == _MISSING_NUMBER else value


def numbers(table: Table, rows: list[int], cells: list[str], column: str) -> Floats:
    """The cells, which stand in these rows, as numbers."""
    values = list(map(number, cells))
    if None in values:
        at = values.index(None)
        problem = f"'{cells[at]}' is not a number. Write x for a missing value."
        raise table.error(rows[at], problem, column)
    return np.array(values, dtype=np.float64)
