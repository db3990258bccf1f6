"""What one column of a sample sheet holds, judged from the sheet alone."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from exprism.engine.design import vocabulary as words
from exprism.engine.design.measurements import as_numbers, plain_numbers
from exprism.engine.design.units import with_mixed_units
from exprism.engine.errors import InputError

CHANNEL_COLUMNS = ("array", "dye")

_MOST_UNEVEN_LEVELS = 12


def condition_labels(sheet: pd.DataFrame, conditions: Sequence[str]) -> pd.DataFrame:
    """These columns as they are compared; "" is unknown.

    A control group has no dose, time of treatment or tumour stage, so its empty cells are a level:
    "none" beside the group's own column, and otherwise the group's name.
    """
    labels = with_mixed_units(sheet)[list(conditions)]
    for name in conditions:
        empty = sheet[name] == ""
        if (words.names_amount(name) or words.names_stage(name)) and empty.any():
            for column, members in _control_groups(sheet):
                if empty[members].all():
                    level = "none" if column in conditions else sheet[column]
                    filled = labels[name].mask(members & (labels[name] == ""), level)
                    labels = labels.assign(**{name: filled})
    return labels


def _control_groups(sheet: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """The column and the samples of each treatment that is named like a control. None in
    two-colour data, where a channel without a condition is the common reference."""
    if "dye" not in sheet:
        for column in (name for name in varying_columns(sheet) if _may_have_controls(name)):
            for level in filter(is_control, sorted(known_levels(sheet, column))):
                yield column, sheet[column] == level


def _may_have_controls(name: str) -> bool:
    return words.names_treatment(name) or words.names_state(name) or words.names_context(name)


def varying_columns(sheet: pd.DataFrame) -> tuple[str, ...]:
    """The columns with two known levels or more, but for the array and the dye."""
    varying = (name for name in sheet if len(known_levels(sheet, name)) > 1)
    return tuple(name for name in varying if name not in CHANNEL_COLUMNS)


def named_columns(sheet: pd.DataFrame, names: Sequence[str], purpose: str) -> tuple[str, ...]:
    """The sheet's own spelling of columns that a user named in any letter case."""
    spelled = {name.casefold(): name for name in sheet}
    for name in names:
        if name.casefold() not in spelled:
            known = ", ".join(sheet) or "none"
            raise InputError(
                f"The sample sheet has no column '{name}' to {purpose}. It has: {known}."
            )
    return tuple(dict.fromkeys(n if n in sheet else spelled[n.casefold()] for n in names))


def is_covariate(sheet: pd.DataFrame, name: str) -> bool:
    """Whether a column holds measurements, as against numbers that stand for levels."""
    numbers = as_numbers(labels := sheet[name].tolist())
    if numbers is None:
        return False
    numbers = numbers[~np.isnan(numbers)]
    _, sizes = np.unique(numbers, return_counts=True)
    if len(sizes) < 3:
        return False
    uneven = bool(sizes.min() == 1 or sizes.max() > 2 * sizes.min())
    scattered = bool(2 * np.sum(sizes == 1) > len(sizes))
    scattered = scattered or (uneven and len(sizes) > _MOST_UNEVEN_LEVELS)
    if plain_numbers(labels) is None:
        # Doses and times that are written with their units were planned.
        is_planned = words.names_treatment(name) or is_context(sheet, name)
        is_label = is_planned or is_named_as_block(name)
        return scattered and (words.names_measurement(name) or not is_label)
    if words.names_measurement(name) or words.names_yield(name):
        # Ages of 3, 12 and 24 months, each with as many mice, are levels.
        return uneven
    if words.names_treatment(name) or words.names_context(name):
        return not well_replicated(sheet, [name])
    return scattered and not (is_named_as_block(name) and (numbers == np.round(numbers)).all())


def is_named_as_block(name: str) -> bool:
    """Whether a column is named like a batch or a subject."""
    return words.names_batch(name) or words.names_subject(name)


def is_batch_of_conditions(name: str, labels: Iterable[str] = ()) -> bool:
    """Whether a column that the conditions determine is a batch, as "plate" and "litter" are.
    "group ID", "mouse status" and "compound lot" only describe the conditions."""
    if words.names_substance(name):
        return False
    if words.names_batch(name):
        return True
    has_groups = any(is_control(label) or words.treated_words(label) for label in labels)
    describes = has_groups or words.names_treatment(name) or words.names_state(name)
    return words.names_subject(name) and not describes


def is_control(label: str) -> bool:
    """Whether a level is named like a control."""
    return words.control_words(label)


def is_context(sheet: pd.DataFrame, name: str) -> bool:
    """Whether a column is named like a time or a tissue, or holds times; am and pm are none."""
    if all(map(words.calendar_words, known_levels(sheet, name))):
        return False
    holds_times = all(map(words.time_words, known_levels(sheet, name)))
    return words.names_context(name) or (holds_times and not words.names_subject(name))


def known_levels(sheet: pd.DataFrame, name: str) -> set[str]:
    """The known levels of a column."""
    return set(sheet[name].tolist()) - {""}


def group_sizes(sheet: pd.DataFrame, names: Sequence[str]) -> list[int]:
    """The number of samples in each combination of known levels."""
    rows = zip(*(sheet[name].tolist() for name in names), strict=True)
    return list(Counter(row for row in rows if "" not in row).values())


def well_replicated(sheet: pd.DataFrame, names: Sequence[str]) -> bool:
    """Whether at least half of all samples share their level with another."""
    return 2 * sum(size for size in group_sizes(sheet, names) if size > 1) >= len(sheet)
