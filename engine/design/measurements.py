"""Columns of numbers in a sample sheet, as people fill them in: "63 years", "90+", "n.d."."""

import re
from collections.abc import Sequence

import numpy as np

from exprism.engine.arrays import Floats
from exprism.engine.design.vocabulary import control_words
from exprism.engine.wording import counted, listed

_UNKNOWN = frozenset({"", "na", "n/a", "nan", "null", "unknown", "?", ".", "-", "--"})
_WRITTEN = re.compile(r"[<>≤≥~]?=? ?(-?\d+(?:[.,]\d+)?) ?\+? ?([^\d+]*)\+?")
_FEWEST_VALUES = 4
_MOST_WORDS = 0.2


def as_numbers(labels: Sequence[str]) -> Floats | None:
    """A column's numbers, NaN where unknown; None if it is no column of numbers."""
    numbers = plain_numbers(labels)
    return _as_written(labels) if numbers is None else numbers


def plain_numbers(labels: Sequence[str]) -> Floats | None:
    """`as_numbers`, if no cell has a unit, a limit or a remark."""
    try:
        numbers = np.array([_plain(label) for label in labels])
    except ValueError:
        return None
    return None if np.isinf(numbers).any() else numbers


def centred_numbers(labels: Sequence[str]) -> Floats | None:
    """`as_numbers` less their mean, at which an unknown one stands; None if all are unknown."""
    numbers = as_numbers(labels)
    if numbers is None or np.isnan(numbers).all():
        return None
    return np.asarray(np.nan_to_num(numbers - np.nanmean(numbers)))


def reading_note(name: str, labels: Sequence[str]) -> str:
    """Names the cells of a column of numbers that gave only a limit; "" if there are none."""
    limits = [label for label in labels if re.search(r"[<>≤≥]|.\+$", label)]
    cells, which = counted(len(limits), "cell"), listed(dict.fromkeys(limits))
    return f"In '{name}', a limit is taken as the value in {cells}: {which}." if limits else ""


def _plain(label: str) -> float:
    return np.nan if label.casefold() in _UNKNOWN else float(label.replace(",", "."))


def _as_written(labels: Sequence[str]) -> Floats | None:
    """Numbers in one unit, some of them limits, beside a few remarks, which are unknown."""
    matches = [_WRITTEN.fullmatch(label) for label in labels]
    numbers = np.array([_plain(match[1]) if match else np.nan for match in matches])
    units = {match[2].strip().casefold().rstrip("s.") for match in matches if match} - {""}
    remarks = [
        label
        for label, match in zip(labels, matches, strict=True)
        if not match and label.casefold() not in _UNKNOWN
    ]
    is_measured = len(units) < 2 and len(np.unique(numbers[~np.isnan(numbers)])) >= _FEWEST_VALUES
    are_levels = len(remarks) > _MOST_WORDS * len(labels) or any(map(control_words, remarks))
    return numbers if is_measured and not are_levels else None
