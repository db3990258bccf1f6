"""Reading a study's design from its sample sheet, and choosing what to adjust for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.engine.arrays import Bools, Ints, Texts
from exprism.engine.data.preparation.normalise import channel_pairs
from exprism.engine.data.study import Study
from exprism.engine.design import adjustment
from exprism.engine.design import vocabulary as words
from exprism.engine.design.columns import condition_labels, named_columns
from exprism.engine.design.evidence import screening_values
from exprism.engine.design.factors import Factor
from exprism.engine.design.interactions import clear_modifiers, may_be_designed, possible_modifiers
from exprism.engine.design.levels import condition_factor
from exprism.engine.design.measurements import as_numbers, reading_note
from exprism.engine.design.roles import column_roles
from exprism.engine.design.study_design import StudyDesign
from exprism.engine.errors import InputError
from exprism.engine.wording import counted, joined, listed


def read_design(
    study: Study,
    conditions: Sequence[str] | None = None,
    adjust: Sequence[str] | None = None,
    samples: Ints | None = None,
    cells: Factor | None = None,
) -> StudyDesign:
    """The design of a prepared study, or of some of its `samples`.

    `conditions` names the columns to compare and `adjust` those to adjust for; None chooses them.
    `cells` codes the conditions of `samples` for a caller that has read them itself, as doses.
    """
    if cells is not None and samples is not None:
        return _adjusted(study, StudyDesign(samples, tuple(conditions or ()), cells), adjust)
    design = _conditions_only(study, conditions, samples)
    if conditions is None and (partners := interacting_columns(study, design, adjust)):
        crossed = [name for name in study.factors if name in (*design.conditions, *partners)]
        design = _conditions_only(study, crossed, samples)
        among = "that is one of" if len(partners) == 1 else "those are among"
        note = f"The response depends on {joined(partners)}, so {among} the conditions."
        design = replace(design, notes=(*design.notes, note))
    return _adjusted(study, design, adjust)


def _adjusted(study: Study, design: StudyDesign, adjust: Sequence[str] | None) -> StudyDesign:
    """A design of conditions alone, with its blocks, covariates and notes."""
    sheet = study.factors.iloc[design.samples]
    columns = adjustment.sheet_columns(sheet, design.conditions)
    two_colour = bool(channel_pairs(sheet))
    array = columns.pop("array", None) if two_colour else None
    confounded = [name for name in columns if adjustment.is_confounded(design, columns[name])]
    design = replace(
        design,
        two_colour=two_colour,
        confounded=tuple(confounded),
        offered=tuple(name for name in columns if name not in confounded),
    )
    design = replace(design, confounders=adjustment.confounders(design, columns))
    strata = adjustment.possible_strata(design)
    if not _is_none(adjust):
        if array is not None:
            design = adjustment.with_column(design, "array", array) or design
        design = _with_columns(study, design, columns, strata, adjust)
    if design.random_block:
        parent, within, _ = design.random_block[0].partition(" within ")
        if within and isinstance(factor := columns.get(parent), Factor):
            design = replace(design, pools_groups=may_be_designed(parent, factor))
    return _with_notes(replace(design, offered=(*design.offered, *strata)), sheet)


def _with_columns(
    study: Study,
    design: StudyDesign,
    columns: dict[str, adjustment.Column],
    strata: dict[str, Factor],
    adjust: Sequence[str] | None,
) -> StudyDesign:
    """With the named columns and nested units or, for None, those that matter."""
    if adjust is None and not design.offered:
        return adjustment.with_strata(design, strata)
    screened = screening_values(study.values[:, design.samples], design.cells)
    units = {name: unit for name, (_, unit) in adjustment.nested_units(design, columns).items()}
    if adjust is None:
        design = adjustment.adjusted_by_evidence(design, columns, screened)
    else:
        # A unit that these samples do not repeat gets a note, as such a column does.
        prefixes = tuple(f"{name} within " for name in study.factors)
        nested = [n for n in adjust if n.startswith(prefixes) and n not in study.factors]
        names = named_columns(study.factors, [n for n in adjust if n not in nested], "adjust for")
        design = adjustment.adjusted_as_asked(design, columns | units, [*names, *nested])
        strata = {name: by_cell for name, by_cell in strata.items() if name in names}
    design = adjustment.with_strata(adjustment.with_singles_kept(design, screened), strata)
    in_force = tuple(name for name in design.adjusted if name in units)
    return replace(design, offered=design.offered + in_force)


def _is_none(adjust: Sequence[str] | None) -> bool:
    return [name.casefold() for name in adjust or ()] == ["none"]


def interacting_columns(
    study: Study, design: StudyDesign, adjust: Sequence[str] | None
) -> tuple[str, ...]:
    """The `clear_modifiers` of a design of conditions alone, but for those that the user adjusts
    for."""
    if design.conditions in ((), ("variety",)) or _is_none(adjust) or min(design.cells.codes) < 0:
        return ()
    sheet, taken = study.factors.iloc[design.samples], {name.casefold() for name in adjust or ()}
    possible = possible_modifiers(sheet, design)
    if not (factors := {n: factor for n, factor in possible.items() if n.casefold() not in taken}):
        return ()
    screened = screening_values(study.values[:, design.samples], design.cells)
    return clear_modifiers(sheet, _adjusted(study, design, None), screened, factors)


def _conditions_only(
    study: Study, conditions: Sequence[str] | None, samples: Ints | None
) -> StudyDesign:
    """The samples that have values and a condition, and their cells."""
    given = np.arange(len(study.samples)) if samples is None else samples
    measured = ~np.take(np.isnan(study.values).all(axis=0), given)
    sheet = study.factors.iloc[given[measured]]
    chosen = column_roles(sheet, conditions).conditions
    labels = condition_labels(sheet, chosen)
    known = (labels != "").all(axis=1).to_numpy(dtype=bool)
    reference = _common_reference(sheet, chosen, known)
    used = known | reference
    if not used.any():
        raise InputError(f"No sample has both values and a known {' and '.join(chosen)}.")
    notes = (
        *left_out(study.samples[given[~measured]], "no values"),
        *left_out(study.samples[given[measured][~used]], f"no {' or '.join(chosen)}"),
    )
    cells, cell_levels = _cells(labels[used], reference[used])
    return StudyDesign(given[measured][used], chosen, cells, cell_levels, notes=notes)


def _cells(conditions: pd.DataFrame, reference: Bools) -> tuple[Factor, dict[str, Factor]]:
    """Each sample's combination of levels, and each column's level in each combination."""
    codes = np.where(reference, -1, 0)
    parts = {name: condition_factor(conditions[name][~reference].tolist()) for name in conditions}
    if not parts:
        return Factor(("all",), codes), {}
    crossed = Factor.crossed(list(parts.values()))
    codes[~reference] = crossed.codes
    firsts = np.unique(crossed.codes, return_index=True)[1]
    levels = {name: Factor(part.levels, part.codes[firsts]) for name, part in parts.items()}
    return Factor(crossed.levels, codes), levels


def left_out(samples: Texts, lack: str) -> tuple[str, ...]:
    """A sentence on the samples that lack something; none if there are none."""
    if not len(samples):
        return ()
    count = counted(len(samples), "sample")
    return (f"The model leaves out {count} with {lack}: {listed(samples)}.",)


def _common_reference(sheet: pd.DataFrame, conditions: Sequence[str], known: Bools) -> Bools:
    """The channels of an RNA that only links the arrays: every array has one, of no condition,
    named like a reference or marked by a dye, and the other channels hold two conditions or more.
    """
    pairs = np.array(channel_pairs(sheet), dtype=np.int64).reshape(-1, 2)
    labels = np.array([" ".join(row) for row in sheet[list(conditions)].to_numpy().tolist()])
    linking = ~known | np.array([words.reference_words(label) for label in labels])
    if len(pairs) and not linking.any():
        linking = _marked_by_dye(sheet["dye"].to_numpy(), labels, len(pairs))
    if len(pairs) and linking[pairs].any(axis=1).all() and len(set(labels[~linking])) > 1:
        # A named one is still the reference where its array has lost the other channel.
        return np.asarray(linking & (known | np.isin(np.arange(len(sheet)), pairs)))
    return np.zeros(len(sheet), dtype=bool)


def _marked_by_dye(dyes: Texts, labels: Texts, arrays: int) -> Bools:
    """The channels of a condition that has one dye to itself, so that each gene's dye bias would
    pass for its response. None without replicates, where nothing is tested."""
    for dye in dict.fromkeys(dyes):
        own = dyes == dye
        if np.array_equal(own, labels == labels[own][0]) and len(set(labels[~own])) < arrays:
            return np.asarray(own)
    return np.zeros(len(dyes), dtype=bool)


def _with_notes(design: StudyDesign, sheet: pd.DataFrame) -> StudyDesign:
    notes = list(design.notes)
    if reference := int(np.sum(design.cells.codes < 0)):
        has_own_dye = sheet["dye"][design.cells.codes < 0].nunique() == 1
        channels = counted(reference, "channel")
        note = f"A common reference in {channels} links the arrays, and is not a condition."
        if has_own_dye:
            note += " It has one dye to itself, so differences from it may be dye bias."
        notes.append(note)
    # The bias cancels between conditions that all have one dye.
    has_both_dyes = design.within_arrays and sheet["dye"][design.cells.codes >= 0].nunique() > 1
    if has_both_dyes and "dye" in design.offered and "dye" not in design.adjusted:
        notes.append("The dye is not adjusted for, so a gene's own dye bias stays in its changes.")
    if design.strata:
        batch = joined(list(design.strata))
        notes.append(
            f"Each {batch} holds whole conditions, so tests compare only those of one {batch}. A "
            f"fold change from one {batch} to another holds the difference between the two as well."
        )
    if design.confounded and design.conditions:
        notes.append(
            f"Confounded with {joined(design.conditions)}, so that no analysis can tell their "
            f"effects apart: {joined(design.confounded)}."
        )
    for name, block in design.blocks.items():
        if block.unknown:
            notes.append(f"Samples of unknown {name} each count as their own: {block.unknown:,}.")
    for name in design.covariates:
        numbers = as_numbers(sheet[name].tolist())
        notes += filter(None, [reading_note(name, sheet[name].tolist())])
        if numbers is not None and (unknown := int(np.isnan(numbers).sum())):
            notes.append(f"Samples of unknown {name} are given the mean: {unknown:,}.")
    return replace(design, notes=tuple(notes))
