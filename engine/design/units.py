"""Doses and times whose unit has a column of its own."""

import re

import pandas as pd

from exprism.engine.design import vocabulary as words
from exprism.engine.dose.amounts import is_time_unit

_UNIT_COLUMN = re.compile(r"(.*?)[\W_]*units?", re.IGNORECASE)
_KIND = re.compile(r"dose|dosage|conc|concentration|time|time.?point|duration|", re.IGNORECASE)
_UNIT = re.compile(r"(?:[^\W\d_]|%)(?:\D*|.*/.*)")
_NUMBER = re.compile(r"[\d.,]*[1-9][\d.,]*(?:[eE][-+]?\d+)?")


def with_units(sheet: pd.DataFrame, name: str) -> pd.Series:
    """A column's labels, in which each bare number but zero has the unit of its row."""
    labels = sheet[name]
    for column in _unit_columns(sheet, name):
        pairs = zip(labels.tolist(), sheet[column].tolist(), strict=True)
        texts = [f"{a} {u}" if _NUMBER.fullmatch(a) and _UNIT.fullmatch(u) else a for a, u in pairs]
        labels = pd.Series(texts, sheet.index, dtype=str)
    return labels


def with_mixed_units(sheet: pd.DataFrame) -> pd.DataFrame:
    """The sheet with units that differ moved into its doses and times: 1 nM is not 1 µM."""
    for name in filter(words.names_amount, sheet):
        units = {unit for column in _unit_columns(sheet, name) for unit in sheet[column].tolist()}
        if sum(1 for unit in units if _UNIT.fullmatch(unit)) > 1:
            sheet = sheet.assign(**{name: with_units(sheet, name)})
    return sheet


def is_unit_column(name: str) -> bool:
    """Whether a column is named like that of another's units."""
    return _UNIT_COLUMN.fullmatch(name) is not None


def _unit_columns(sheet: pd.DataFrame, name: str) -> list[str]:
    """Those called "unit", "conc_unit" or the like, if of the right kind, or named after it."""
    if is_unit_column(name) or words.names_yield(name):
        return []
    found = []
    for column in sheet:
        if match := _UNIT_COLUMN.fullmatch(column):
            timed = any(map(is_time_unit, set(sheet[column].tolist())))
            fits = timed != words.names_dose(name) if words.names_amount(name) else not match[1]
            if match[1].casefold() == name.casefold() or (fits and _KIND.fullmatch(match[1])):
                found.append(column)
    return found
