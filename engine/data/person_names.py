"""Which person a sample's name stands for."""

import re
from collections.abc import Callable

import pandas as pd

UNKNOWN, AMBIGUOUS = -1, -2
# R's X before a digit, a file's ending, 11.0 for 11, and the reader's count of a repeated name.
_ADDITIONS = re.compile(r"^X(?=\d)|(\.0|\.(?i:cel|txt|bam)(\.gz)?)?( \(\d+\))?$")


def person_finder(people: pd.DataFrame) -> Callable[[str], int]:
    """A function from a name to a row of the people, UNKNOWN or AMBIGUOUS.

    A name is a person's ID, or family and person with a separator. If neither is found as it is
    spelled, case, punctuation, leading zeros and what programs add to a name are passed over.
    Where IDs are unique, the family may be PLINK's stand-in for one: the ID itself, or 0.
    """
    alone = people["person"].tolist()
    within = (people["family"] + "_" + people["person"]).tolist()
    exact = [_rows(alone), _rows(within)]
    forms = [alone, within]
    if len(set(alone)) == len(alone):
        forms += [[f"{name}_{name}" for name in alone], [f"0_{name}" for name in alone]]
    loose = [_rows([loosely(name) for name in names]) for names in forms]

    def find(name: str) -> int:
        spellings = (loosely(name), loosely(_ADDITIONS.sub("", name)))
        matches = [rows.get(name) for rows in exact]
        matches += [rows.get(spelling) for spelling in spellings for rows in loose]
        return next((row for row in matches if row is not None), UNKNOWN)

    return find


def loosely(name: str) -> str:
    """A name without case, leading zeros, or differences of punctuation."""
    unpadded = re.sub(r"(?<!\d)0+(?=\d)", "", name.strip().casefold())
    return re.sub(r"[\s_.:/-]+", "_", unpadded)


def _rows(names: list[str]) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, name in enumerate(names):
        rows[name] = AMBIGUOUS if name in rows else row
    return rows
