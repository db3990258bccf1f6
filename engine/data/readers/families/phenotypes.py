"""What each column of phenotypes is: a trait, a covariate, a factor, households or probands."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.engine.arrays import Bools, Floats, Ints
from exprism.engine.data.readers.families.draft import (
    BLANKS,
    NOBODY,
    PLINK_MISSING,
    Draft,
    bare_id,
    number,
    numbers,
)
from exprism.engine.data.readers.families.missing_codes import missing_codes
from exprism.engine.data.readers.families.titles import (
    BATCH,
    names_affection,
    names_age,
    names_serial_number,
)
from exprism.engine.data.readers.text.table import Table
from exprism.engine.data.readers.text.words import bare
from exprism.engine.wording import counted, listed

_HOUSEHOLD = {"hhid", "hh", "household", "householdid", "house", "houseid"}
_PROBAND = {"probnd", "proband", "isproband", "probandstatus"}
_NO_PROBAND = NOBODY | {"n", "no", "f", "false", "relative", "u"}
_FEW_LABELS = 12


@dataclass(frozen=True)
class Columns:
    """Cells by title, with where they stand in their file and whose they are."""

    table: Table
    rows: list[int]
    cells: dict[str, list[str]]
    owners: Ints
    """For each person of the draft, the place among the cells, or -1."""
    plink: bool = False
    """Whether -9 is a missing value."""

    def numbers(self, name: str) -> Floats:
        """A column in the file's order; a cell that is no number is refused."""
        values = numbers(self.table, self.rows, self.cells[name], name)
        if self.plink:
            values[values == PLINK_MISSING] = np.nan
        return values

    def texts(self, name: str, missing: Collection[str] = BLANKS) -> pd.Series:
        """A column by person, in one spelling of each value; "" for missing."""
        cells = pd.Series([*self.cells[name], ""], dtype="str").iloc[self.owners]
        plain = cells.reset_index(drop=True).str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
        spelled = plain.groupby(plain.map(bare_id)).transform("first")
        return spelled.mask(plain.str.lower().isin(missing) | (self.plink & (plain == "-9")), "")

    def is_text(self, name: str) -> bool:
        """Whether at most half of the filled cells are numbers."""
        filled = [cell for cell in self.cells[name] if cell.lower() not in BLANKS]
        return bool(filled) and 2 * sum(number(cell) is not None for cell in filled) <= len(filled)


def add_phenotypes(draft: Draft, columns: Columns, declared: dict[str, str] | None = None) -> None:
    """Add every column. Merlin's data file has `declared` each one T, C or A."""
    source, empty, before = columns.table.name, [], set(draft.factors)
    for name in columns.cells:
        kind = _declared_kind(columns, name, declared[name]) if declared else _kind(columns, name)
        if kind or bare(name) in _HOUSEHOLD | _PROBAND:
            _add(draft, columns, name, kind, bool(declared))
        else:
            empty.append(name)
    if factors := [name for name in draft.factors if name not in before]:
        draft.notes.append(
            f"Kept {counted(len(factors), 'column')} of {source} with text, groups or an affection "
            f"status ({listed(factors)}) to choose as covariates: they are not quantitative traits."
        )
    if not declared and (
        covariates := [name for name in columns.cells if name in draft.covariates]
    ):
        role = "covariates" if len(covariates) > 1 else "a covariate"
        draft.notes.append(f"Took {listed(covariates)} in {source} as {role}.")
    if empty:
        count = counted(len(empty), "column")
        draft.notes.append(
            f"Left out {count} of {source} with one value or none ({listed(empty)})."
        )


def _declared_kind(columns: Columns, name: str, code: str) -> str:
    """The data file's code; but batch numbers are labels, and one slope fits only two of them."""
    if code not in ("T", "C") or not _is_batch(columns, name):
        return code
    labels = set(columns.texts(name)) - {""}
    return "F" if len(labels) > 2 and all(map(str.isdecimal, labels)) else code


def _is_batch(columns: Columns, name: str) -> bool:
    """Whether a column is named like a batch and holds labels, unlike `mile_run` in seconds."""
    if not (title := BATCH.fullmatch(name)):
        return False
    labels = columns.texts(name)
    labels = labels[labels != ""]
    whole = bool(labels.str.fullmatch(r"-?\d+").all())
    few = labels.nunique() <= max(_FEW_LABELS, 2 * np.sqrt(len(labels)))
    return bool(whole and few if title["qualifier"] else whole or few)


def _kind(columns: Columns, name: str) -> str:
    """T trait, C covariate, A affection status, F other factor, or "" if it does not vary."""
    if columns.is_text(name) or names_serial_number(name):
        return "F"
    values = columns.numbers(name)
    values[np.isin(values, missing_codes(values))] = np.nan
    distinct = set(values[~np.isnan(values)].tolist())
    coded = distinct <= {0, 1, 2, PLINK_MISSING}
    if len(distinct) < 2:
        return ""
    if coded and 2 in distinct and names_affection(name):
        return "A"
    if coded or len(distinct) == 2 < np.isfinite(values).sum() or _is_batch(columns, name):
        return "F"
    return "C" if names_age(name) else "T"


def _add(draft: Draft, columns: Columns, name: str, kind: str, declared: bool) -> None:
    if bare(name) in _HOUSEHOLD:
        _add_households(draft, columns.texts(name, NOBODY), name)
        return
    if bare(name) in _PROBAND:
        _add_probands(draft, columns.texts(name, _NO_PROBAND), name)
        return
    for kept in (draft.traits, draft.covariates, draft.factors):
        if kept.pop(name, None) is not None:
            draft.notes.append(f"'{name}' of {columns.table.name} replaces that of {draft.source}.")
    if kind in "AF":
        missing = NOBODY if kind == "A" else BLANKS | {str(PLINK_MISSING)}
        labels = columns.texts(name, missing)
        if not BATCH.fullmatch(name):
            values = labels.map(number).to_numpy(float, na_value=np.nan)
            labels = labels.mask(_coded_as_missing(draft, name, values, zero=False), "")
        draft.factors[name] = labels
    elif kind == "C" and columns.is_text(name):
        groups = columns.texts(name)
        for level in sorted(set(groups) - {""})[1:]:
            draft.covariates[f"{name}={level}"] = np.where(groups == "", np.nan, groups == level)
    else:
        values = np.r_[columns.numbers(name), np.nan][columns.owners]
        coded = _coded_as_missing(draft, name, values, zero=kind == "T" or not declared)
        if kind == "C" and not declared:
            draft.inferred_covariates.add(name)
        (draft.traits if kind == "T" else draft.covariates)[name] = np.where(coded, np.nan, values)


def _coded_as_missing(draft: Draft, name: str, values: Floats, zero: bool) -> Bools:
    """Which values are `missing_codes`, with a note for each code."""
    codes = missing_codes(values, zero)
    for code in codes:
        people = counted(int((values == code).sum()), "person", "people")
        draft.notes.append(
            f"Took {code:g} in '{name}' as missing, for {people}: it lies apart from all else."
        )
    return np.isin(values, codes)


def _add_households(draft: Draft, labels: pd.Series, name: str) -> None:
    if count := labels[labels != ""].nunique():
        draft.people["household"] = labels
    draft.notes.append(f"Read {counted(count, 'household')} from '{name}'.")


def _add_probands(draft: Draft, marks: pd.Series, name: str) -> None:
    """Any mark names a proband, as in SOLAR; but of 1 and 2, as in an affection status, 2 does."""
    probands = marks == "2" if set(marks) - {""} == {"1", "2"} else marks != ""
    if probands.any():
        draft.people["proband"] = probands
    draft.notes.append(f"Read {counted(int(probands.sum()), 'proband')} from '{name}'.")
