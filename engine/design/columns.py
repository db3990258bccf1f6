"""What the columns of a sample sheet are, judged from the sheet alone."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.engine.arrays import Ints
from exprism.engine.design import vocabulary as words
from exprism.engine.design.measurements import as_numbers, plain_numbers
from exprism.engine.design.units import is_unit_column, with_mixed_units
from exprism.engine.errors import InputError

CHANNEL_COLUMNS = ("array", "dye")

_MOST_UNEVEN_LEVELS = 12
_SERIAL = re.compile(r"(.*?)(\d+|(?<=[\W_])[a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class ColumnRoles:
    """The columns that vary, but for the array, the dye and those that only name the samples."""

    conditions: tuple[str, ...]
    """What the study compares; several are crossed."""
    blocks: tuple[str, ...]
    """The other factors: batches, donors, sex."""
    covariates: tuple[str, ...]
    """Measured numbers: RIN, weight, age."""


def column_roles(sheet: pd.DataFrame, conditions: Sequence[str] | None = None) -> ColumnRoles:
    """Sort a sheet's columns. `conditions` names those to compare; None chooses them."""
    if conditions is None:
        chosen = _default_conditions(sheet)
    else:
        chosen = named_columns(sheet, conditions, "compare")
    others = [name for name in varying_columns(sheet) if name not in chosen]
    covariates = tuple(name for name in others if is_covariate(sheet, name))
    blocks = (n for n in others if n not in covariates and max(_sizes(sheet, [n])) > 1)
    return ColumnRoles(chosen, tuple(blocks), covariates)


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
            for level in filter(is_control, sorted(_levels(sheet, column))):
                yield column, sheet[column] == level


def _may_have_controls(name: str) -> bool:
    is_compared = (
        words.names_treatment(name) or words.names_state(name) or words.names_context(name)
    )
    return is_compared and not words.names_attribute(name)


def condition_groups(sheet: pd.DataFrame) -> Ints:
    """A number for each sample's default condition: -1 if unknown, all 0 without conditions."""
    rows = condition_labels(sheet, _default_conditions(sheet)).to_numpy().tolist()
    groups: dict[tuple[str, ...], int] = {}
    codes = [-1 if "" in row else groups.setdefault(tuple(row), len(groups)) for row in rows]
    return np.array(codes, dtype=np.int64)


def varying_columns(sheet: pd.DataFrame) -> tuple[str, ...]:
    """The columns with two known levels or more, but for the array and the dye."""
    varying = (name for name in sheet if len(_levels(sheet, name)) > 1)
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
    # Doses and times that are written with their units were planned.
    is_planned = words.names_treatment(name) or _is_context(sheet, name) or is_named_as_block(name)
    read = plain_numbers if is_planned and not words.names_measurement(name) else as_numbers
    numbers = read(sheet[name].tolist())
    if numbers is None:
        return False
    numbers = numbers[~np.isnan(numbers)]
    _, sizes = np.unique(numbers, return_counts=True)
    if len(sizes) < 3:
        return False
    uneven = bool(sizes.min() == 1 or sizes.max() > 2 * sizes.min())
    if words.names_measurement(name) or words.names_yield(name):
        # Ages of 3, 12 and 24 months, each with as many mice, are levels.
        return uneven
    if words.names_treatment(name) or words.names_context(name):
        return not _well_replicated(sheet, [name])
    if is_named_as_block(name) and (numbers == np.round(numbers)).all():
        return False
    return bool(2 * np.sum(sizes == 1) > len(sizes)) or (
        uneven and len(sizes) > _MOST_UNEVEN_LEVELS
    )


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


def _default_conditions(sheet: pd.DataFrame) -> tuple[str, ...]:
    """The variety, treatments, times and tissues, crossed while that leaves replicates; else an
    unreplicated series; else the likeliest replicated factor. Two-colour data have the variety
    alone, as the mixed model's term for what a channel holds."""
    candidates = varying_columns(sheet)
    if "variety" in candidates and "dye" in sheet:
        return ("variety",)
    sheet = with_mixed_units(sheet)
    never = (words.names_batch, words.names_yield, is_unit_column)
    usable = [name for name in candidates if not any(is_named(name) for is_named in never)]
    factors = [name for name in usable if not is_covariate(sheet, name)]
    factors = [name for name in factors if not _names_replicates(sheet, name, factors)]
    incidental = [name for name in factors if _is_incidental(sheet, name)]
    if any(_is_compared(sheet, name) for name in factors if name not in incidental):
        factors = [name for name in factors if name not in incidental]
    replicated = [name for name in factors if _well_replicated(sheet, [name])]
    replicated.sort(key=lambda name: _unlikeliness(sheet, name))
    treatments = [name for name in replicated if _has_control_group(sheet, name)]
    treatments += [name for name in factors if words.names_treatment(name)]
    states = [name for name in replicated if _is_state(sheet, name)]
    contexts = [name for name in factors if _is_context(sheet, name)]
    # A vehicle's empty dose is one more level.
    doses = [name for name in factors if words.names_dose(name) and name not in contexts]
    labels = condition_labels(sheet, doses)
    sheet = sheet.assign(**{name: labels[name] for name in doses})
    if "variety" in candidates:
        chosen = _crossing(sheet, list(dict.fromkeys(["variety", *treatments, *contexts])))
        return tuple(n for n in sheet if n in chosen) if "variety" in chosen else ("variety",)
    treatments += [name for name in states if _is_compared_beside(sheet, name, treatments)]
    chosen = _crossing(sheet, list(dict.fromkeys([*(treatments or states[:1]), *contexts])))
    chosen = chosen or _last_resort(sheet, usable, replicated)
    lines = [name for name in factors if words.names_cell_line(name) and name not in chosen]
    if lines and _well_replicated(sheet, [*chosen, *lines]):
        chosen = _crossing(sheet, [*chosen, *lines])
    return tuple(name for name in sheet if name in chosen)


def _is_compared(sheet: pd.DataFrame, name: str) -> bool:
    """Whether a column could be the study's treatment or status."""
    return words.names_treatment(name) or _has_control_group(sheet, name) or _is_state(sheet, name)


def _is_compared_beside(sheet: pd.DataFrame, state: str, treatments: Sequence[str]) -> bool:
    """Whether a state is given to equal numbers under each treatment, as LPS with "yes" and "no"
    is; or is a status beside drugs or genotypes of which none is a control."""
    if not treatments or is_named_as_block(state):
        return False
    sizes = _sizes(sheet, [*treatments, state])
    if any(map(words.means_absent, _levels(sheet, state))) and not words.names_outcome(state):
        is_crossed = len(sizes) == len(_sizes(sheet, treatments)) * len(_levels(sheet, state))
        return is_crossed and len(set(sizes)) == 1
    has_control = any(_has_control_group(sheet, n) or words.names_dose(n) for n in treatments)
    return words.names_status(state) and not has_control


def _is_incidental(sheet: pd.DataFrame, name: str) -> bool:
    """Whether a column only describes the subjects, or numbers the days of work from 1."""
    if words.names_handling_day(name):
        days = _serial_numbers(_levels(sheet, name))
        return days == list(range(1, len(days) + 1)) and bool(days)
    return words.names_attribute(name) and not words.names_dose(name)


def _serial_numbers(labels: Iterable[str]) -> list[int]:
    """The numbers that end labels of one stem, as in "WT 1" and "WT 2"; else none."""
    parts = [_SERIAL.fullmatch(label) for label in labels]
    if not all(parts) or len({part[1].casefold() for part in parts if part}) > 1:
        return []
    return sorted(int(part[2], 10 if part[2].isdigit() else 36) for part in parts if part)


def _names_replicates(sheet: pd.DataFrame, name: str, factors: Sequence[str]) -> bool:
    """Whether a column tells apart the mice or cell lines within each group of another column, as
    "WT 1", "WT 2", "KO 1" and "KO 2" do. To compare them would count their runs as replicates."""
    if words.names_treatment(name) or _is_context(sheet, name):
        return False
    for other in (other for other in factors if other != name and _is_compared(sheet, other)):
        groups = [set(labels) - {""} for _, labels in sheet[name].groupby(sheet[other])]
        if min(map(len, groups)) < 2 or sum(map(len, groups)) > len(_levels(sheet, name)):
            continue
        numbers = [_serial_numbers(labels) for labels in groups]
        # The same uneven numbers in every group are times or doses.
        is_series = numbers.count(numbers[0]) == len(numbers) and (np.diff(numbers[0]) > 1).any()
        if words.names_cell_line(name) or (all(numbers) and not is_series):
            return True
    return False


def _last_resort(sheet: pd.DataFrame, usable: Sequence[str], replicated: list[str]) -> list[str]:
    """An unreplicated treatment or time, or else the first of the `replicated` factors.

    Doses or times that could be measurements give way to a factor that is not the subject.
    """
    has_factor = any(not words.names_subject(name) for name in replicated)
    for name in usable:
        is_measured = is_covariate(sheet, name) and (has_factor or words.names_measurement(name))
        if (words.names_treatment(name) or _is_context(sheet, name)) and not is_measured:
            return [name]
    return replicated[:1]


def _unlikeliness(sheet: pd.DataFrame, name: str) -> tuple[int, ...]:
    """Sorts factors so that the likeliest to be what a study compares comes first."""
    levels = _levels(sheet, name)
    is_subject, is_cell_line = words.names_subject(name), words.names_cell_line(name)
    is_calendar = all(map(words.calendar_words, levels))
    return is_subject, is_calendar, is_cell_line, len(levels), words.are_codes(levels)


def _has_control_group(sheet: pd.DataFrame, name: str) -> bool:
    """Whether a level is named like a control or a treated group; donor "healthy 1" is neither."""
    if words.names_subject(name) and not words.names_treatment(name):
        return False
    return any(is_control(level) or words.treated_words(level) for level in set(sheet[name]))


def _is_context(sheet: pd.DataFrame, name: str) -> bool:
    """Whether a column is named like a time or a tissue, or holds times; am and pm are none."""
    if all(map(words.calendar_words, _levels(sheet, name))):
        return False
    holds_times = all(map(words.time_words, _levels(sheet, name)))
    return words.names_context(name) or (holds_times and not words.names_subject(name))


def _is_state(sheet: pd.DataFrame, name: str) -> bool:
    """Whether a column is named like a status, or says yes or no."""
    levels = _levels(sheet, name)
    return words.names_state(name) or (len(levels) == 2 and any(map(words.means_absent, levels)))


def _crossing(sheet: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """As many of the columns as leave replicates. A column such as "group", which only spells out
    the combinations of others, or of those and sex, gives way to them."""
    chosen: list[str] = []
    for name in names:
        wider = [*chosen, name]
        adds_cells = len(_sizes(sheet, wider)) > len(_sizes(sheet, chosen))
        if adds_cells and _well_replicated(sheet, wider):
            chosen = wider
    cells = len(_sizes(sheet, chosen))
    for name in chosen:
        if len(_sizes(sheet, [name])) == cells:
            parts = _crossing(sheet, [other for other in names if other != name])
            if len(_sizes(sheet, parts)) < cells:
                sexes = [n for n in sheet if words.names_sex(n) and n not in names]
                parts += [n for n in sexes if len(_sizes(sheet, [name, n])) == cells][:1]
            return parts if len(parts) > 1 and len(_sizes(sheet, parts)) == cells else [name]
    return chosen


def _levels(sheet: pd.DataFrame, name: str) -> set[str]:
    """The known levels of a column."""
    return set(sheet[name].tolist()) - {""}


def _sizes(sheet: pd.DataFrame, names: Sequence[str]) -> list[int]:
    """The number of samples in each combination of known levels."""
    rows = zip(*(sheet[name].tolist() for name in names), strict=True)
    return list(Counter(row for row in rows if "" not in row).values())


def _well_replicated(sheet: pd.DataFrame, names: Sequence[str]) -> bool:
    """Whether at least half of all samples share their level with another."""
    return 2 * sum(size for size in _sizes(sheet, names) if size > 1) >= len(sheet)
