"""Which columns of a sample sheet a study compares, and which are blocks or covariates."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.engine.arrays import Ints
from exprism.engine.design import vocabulary as words
from exprism.engine.design.columns import (
    condition_labels,
    group_sizes,
    is_context,
    is_control,
    is_covariate,
    known_levels,
    named_columns,
    varying_columns,
    well_replicated,
)
from exprism.engine.design.units import is_unit_column, with_mixed_units

_SERIAL = re.compile(r"(.*?)(\d+|(?<=[\W_])[a-z])", re.IGNORECASE)
_TWO_GROUPS_OF_TWO = 4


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
    blocks = (n for n in others if n not in covariates and max(group_sizes(sheet, [n])) > 1)
    return ColumnRoles(chosen, tuple(blocks), covariates)


def condition_groups(sheet: pd.DataFrame) -> Ints:
    """A number for each sample's default condition: -1 if unknown, all 0 without conditions."""
    rows = condition_labels(sheet, _default_conditions(sheet)).to_numpy().tolist()
    groups: dict[tuple[str, ...], int] = {}
    codes = [-1 if "" in row else groups.setdefault(tuple(row), len(groups)) for row in rows]
    return np.array(codes, dtype=np.int64)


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
    incidental = [name for name in factors if _is_incidental(sheet, name, factors)]
    if any(_is_compared(sheet, name) for name in factors if name not in incidental):
        factors = [name for name in factors if name not in incidental]
    replicated = [name for name in factors if well_replicated(sheet, [name])]
    replicated.sort(key=lambda name: _unlikeliness(sheet, name))
    treatments = [name for name in replicated if _has_control_group(sheet, name)]
    treatments += [name for name in factors if words.names_treatment(name)]
    states = [name for name in replicated if _is_state(sheet, name)]
    contexts = [name for name in factors if is_context(sheet, name)]
    # A vehicle's empty dose is one more level.
    doses = [name for name in factors if words.names_dose(name) and name not in contexts]
    labels = condition_labels(sheet, doses)
    sheet = sheet.assign(**{name: labels[name] for name in doses})
    if "variety" in candidates:
        chosen = _crossing(sheet, list(dict.fromkeys(["variety", *treatments, *contexts])))
        return tuple(n for n in sheet if n in chosen) if "variety" in chosen else ("variety",)
    if treatments and not any(
        _has_control_group(sheet, n) or words.names_dose(n) for n in treatments
    ):
        treatments += filter(words.names_status, states)
    chosen = _crossing(sheet, list(dict.fromkeys([*(treatments or states[:1]), *contexts])))
    chosen = chosen or _last_resort(sheet, usable, replicated)
    lines = [name for name in factors if words.names_cell_line(name) and name not in chosen]
    if lines and well_replicated(sheet, [*chosen, *lines]):
        chosen = _crossing(sheet, [*chosen, *lines])
    return tuple(name for name in sheet if name in chosen)


def _is_compared(sheet: pd.DataFrame, name: str) -> bool:
    """Whether a column could be the study's treatment or status."""
    return words.names_treatment(name) or _has_control_group(sheet, name) or _is_state(sheet, name)


def _could_be_conditions(sheet: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """Those of these columns that could be a treatment, status, tissue or time."""
    return [name for name in names if _is_compared(sheet, name) or is_context(sheet, name)]


def _is_incidental(sheet: pd.DataFrame, name: str, factors: Sequence[str]) -> bool:
    """Whether a column numbers the days of work from 1, or only describes the subjects: it is named
    so, and is not balanced against any treatment, tissue or time."""
    if words.names_handling_day(name):
        days = _serial_numbers(known_levels(sheet, name))
        return days == list(range(1, len(days) + 1)) and bool(days)
    if not words.names_attribute(name) or words.names_intervention(name):
        return False
    others = (n for n in factors if n != name and not words.names_attribute(n))
    return not any(_is_balanced(sheet, name, n) for n in _could_be_conditions(sheet, others))


def _is_balanced(sheet: pd.DataFrame, first: str, second: str) -> bool:
    """Whether all combinations have as many samples, but for one lost here and there."""
    sizes = group_sizes(sheet, [first, second])
    combinations = len(known_levels(sheet, first)) * len(known_levels(sheet, second))
    return len(sizes) == combinations and max(sizes) - min(sizes) <= 1


def _serial_numbers(labels: Iterable[str]) -> list[int]:
    """The numbers that end labels of one stem, as in "WT 1" and "WT 2"; else none."""
    parts = [_SERIAL.fullmatch(label) for label in labels]
    if not all(parts) or len({part[1].casefold() for part in parts if part}) > 1:
        return []
    return sorted(int(part[2], 10 if part[2].isdigit() else 36) for part in parts if part)


def _names_replicates(sheet: pd.DataFrame, name: str, factors: Sequence[str]) -> bool:
    """Whether a column tells apart the mice or cell lines within each group of another column, as
    "WT 1", "WT 2", "KO 1" and "KO 2" do. To compare them would count their runs as replicates."""
    levels = len(known_levels(sheet, name))
    if levels < _TWO_GROUPS_OF_TWO or words.names_treatment(name) or is_context(sheet, name):
        return False
    for other in (other for other in factors if other != name and _is_compared(sheet, other)):
        groups = [set(labels) - {""} for _, labels in sheet[name].groupby(sheet[other])]
        if min(map(len, groups)) < 2 or sum(map(len, groups)) > levels:
            continue
        numbers = [_serial_numbers(labels) for labels in groups]
        # The same uneven numbers in every group are times or doses.
        is_series = numbers.count(numbers[0]) == len(numbers) and (np.diff(numbers[0]) > 1).any()
        if (all(numbers) and not is_series) or _are_lines_of(sheet, name, other, factors):
            return True
    return False


def _are_lines_of(sheet: pd.DataFrame, name: str, group: str, factors: Sequence[str]) -> bool:
    """Whether these are the cell lines of patients and controls. Lines that were each treated are
    conditions instead, since each may respond in its own way."""
    varied = _could_be_conditions(sheet, factors)
    lines = len(known_levels(sheet, name))
    is_treated = any(len(group_sizes(sheet, [name, n])) > lines for n in varied)
    is_group = words.names_treatment(group) or _has_control_group(sheet, group)
    return words.names_cell_line(name) and is_group and not is_treated


def _last_resort(sheet: pd.DataFrame, usable: Sequence[str], replicated: list[str]) -> list[str]:
    """An unreplicated treatment or time, or else the first of the `replicated` factors.

    Doses or times that could be measurements give way to a factor that is not the subject.
    """
    has_factor = any(not words.names_subject(name) for name in replicated)
    for name in usable:
        is_measured = is_covariate(sheet, name) and (has_factor or words.names_measurement(name))
        if (words.names_treatment(name) or is_context(sheet, name)) and not is_measured:
            return [name]
    return replicated[:1]


def _unlikeliness(sheet: pd.DataFrame, name: str) -> tuple[int, ...]:
    """Sorts factors so that the likeliest to be what a study compares comes first."""
    levels = known_levels(sheet, name)
    is_subject, is_cell_line = words.names_subject(name), words.names_cell_line(name)
    is_calendar = all(map(words.calendar_words, levels))
    return is_subject, is_calendar, is_cell_line, len(levels), words.are_codes(levels)


def _has_control_group(sheet: pd.DataFrame, name: str) -> bool:
    """Whether a level is named like a control or a treated group; donor "healthy 1" is neither."""
    if words.names_subject(name) and not words.names_treatment(name):
        return False
    return any(is_control(level) or words.treated_words(level) for level in set(sheet[name]))


def _is_state(sheet: pd.DataFrame, name: str) -> bool:
    """Whether a column is named like a status, or says yes or no."""
    levels = known_levels(sheet, name)
    return words.names_state(name) or (len(levels) == 2 and any(map(words.means_absent, levels)))


def _crossing(sheet: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """As many of the columns as leave replicates. A column such as "group", which only spells out
    the combinations of others, or of those and sex, gives way to them."""
    chosen: list[str] = []
    for name in names:
        wider = [*chosen, name]
        adds_cells = len(group_sizes(sheet, wider)) > len(group_sizes(sheet, chosen))
        if adds_cells and well_replicated(sheet, wider):
            chosen = wider
    cells = len(group_sizes(sheet, chosen))
    for name in chosen:
        if len(group_sizes(sheet, [name])) == cells:
            parts = _crossing(sheet, [other for other in names if other != name])
            if len(group_sizes(sheet, parts)) < cells:
                sexes = [n for n in sheet if words.names_sex(n) and n not in names]
                parts += [n for n in sexes if len(group_sizes(sheet, [name, n])) == cells][:1]
            return parts if len(parts) > 1 and len(group_sizes(sheet, parts)) == cells else [name]
    return chosen
