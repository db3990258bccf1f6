"""Check the samples against the pedigree, and mend what the user allows."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.engine.arrays import Bools
from exprism.engine.data.families import Families
from exprism.engine.genetics.relationships import decisions, wording
from exprism.engine.genetics.relationships.comparison import compare_pairs
from exprism.engine.genetics.relationships.corrections import Evidence, Finding, display_names
from exprism.engine.genetics.relationships.king import King
from exprism.engine.genetics.relationships.stated import IDENTICAL, PARENT, SIBS
from exprism.engine.wording import listed

NO_CONFLICT = "no conflict"
LEFT_OUT, KEPT = "genotypes left out", "genotypes kept"
CORRECTED, UNCORRECTED = "pedigree corrected", "pedigree kept"
JOINED = "made full sibs"


@dataclass(frozen=True, eq=False)
class SampleChecks:
    """What the genotypes say of the pedigree. Nothing here holds a genotype."""

    people: pd.DataFrame
    """`Families.people`, with sibs and twins as they are to be analysed."""
    left_out: Bools
    relationships: pd.DataFrame
    """A row a pair, conflicts first: both people, the stated and the observed relationship."""
    findings: pd.DataFrame
    """family, person, finding, other_family, other_person, correction and action."""
    notes: tuple[str, ...]


def check_samples(
    families: Families, merge_twins: bool, drop_contradicting: bool, join_sibs: bool = True
) -> SampleChecks:
    """Compare every pair's autosomes, and each person's X with the stated sex."""
    autosomes = slice(np.count_nonzero(~families.on_x))
    king = King.of(families.genotypes[:, autosomes], families.frequencies[autosomes])
    close = king.close_pairs(np.flatnonzero(families.typed))
    pairs = as_stated = compare_pairs(families, king, close)
    people = families.people
    sibs = decisions.unstated_sibs(people, pairs) if join_sibs else pairs[:0]
    if len(sibs):
        people = decisions.with_sibs(people, sibs)
        pairs = compare_pairs(dataclasses.replace(families, people=people), king, close)
    identical = int(decisions.conflicts(pairs, SIBS, IDENTICAL).sum())
    joined, parted = decisions.plain_twins(families, pairs), decisions.fraternal_twins(pairs)
    twins = _twin_findings(people, joined, parted)
    if merge_twins and twins:
        people = decisions.with_twins(people, joined, parted)
        pairs = compare_pairs(dataclasses.replace(families, people=people), king, close)
    wrong_sex = decisions.wrong_sex(families)
    suspect = decisions.contradicting(pairs, wrong_sex)
    faults = Evidence(people, pairs, king, suspect, wrong_sex).findings()
    if not merge_twins:
        unmerged = {finding.row: finding for finding in twins}
        faults, twins = [unmerged.pop(f.row, f) for f in faults], list(unmerged.values())
    at_fault = np.isin(np.arange(len(people)), [finding.row for finding in faults])
    omitted = _unstated_relatives(people, pairs, at_fault)
    by_action = {
        LEFT_OUT if drop_contradicting else KEPT: faults,
        CORRECTED if merge_twins else UNCORRECTED: twins,
        JOINED: _sib_findings(people, sibs),
        "none": omitted,
    }
    notes = (
        *wording.full_sib_notes(people, sibs),
        *wording.identical_sib_notes(identical, len(joined)),
        *wording.twin_notes(people, joined, parted, merge_twins),
        *wording.fault_notes(faults, omitted, drop_contradicting),
        *wording.order_notes(len(faults), int(families.typed.sum())),
        *wording.cross_notes(people, pairs),
    )
    tables = _relationship_table(people, as_stated), _finding_table(people, by_action)
    return SampleChecks(people, at_fault & drop_contradicting, *tables, notes)


def _sib_findings(people: pd.DataFrame, sibs: pd.DataFrame) -> list[Finding]:
    names, advice = display_names(people), "have the DNA of full sibs: give them both parents."
    return [
        Finding(second, SIBS, f"{listed(names[[first, second]])} {advice}", first)
        for first, second in zip(sibs["first"], sibs["second"], strict=True)
    ]


def _twin_findings(
    people: pd.DataFrame, joined: pd.DataFrame, parted: pd.DataFrame
) -> list[Finding]:
    mixed = decisions.differ_in_sex(people, joined)
    same = "have the same DNA: mark them as identical twins"
    sexes = "and correct the sex of one, unless one sample was typed twice"
    kinds = (
        (joined[~mixed], "identical twins", f"{same}."),
        (joined[mixed], "identical twins", f"{same} {sexes}."),
        (parted, "fraternal twins", "have the DNA of ordinary sibs: mark them as fraternal twins."),
    )
    names = display_names(people)
    return [
        Finding(second, kind, f"{listed(names[[first, second]])} {advice}", first)
        for pairs, kind, advice in kinds
        for first, second in zip(pairs["first"], pairs["second"], strict=True)
    ]


def _unstated_relatives(
    people: pd.DataFrame, pairs: pd.DataFrame, at_fault: Bools
) -> list[Finding]:
    """First-degree relatives, or one person twice, whom the pedigree has as more distant."""
    pairs = pairs[decisions.omitted(pairs) & pairs["nearest"].isin([IDENTICAL, PARENT, SIBS])]
    pairs = pairs[~at_fault[pairs["first"]] & ~at_fault[pairs["second"]]]
    names, findings = display_names(people), []
    for first, second, nearest in pairs[["first", "second", "nearest"]].to_numpy().tolist():
        kind, seen = "unstated relatives", nearest
        if nearest == IDENTICAL:
            kind, seen = "duplicate", "one person, or identical twins"
        correction = f"{listed(names[[first, second]])} look like {seen}: check their parents."
        findings.append(Finding(second, kind, correction, first))
    return findings


def _relationship_table(people: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    pairs = pairs.sort_values("lod", ascending=False, kind="stable", ignore_index=True)
    observed = pairs["nearest"].where(pairs["conflict"], NO_CONFLICT)
    return _identities(people, pairs["first"], pairs["second"]).assign(
        stated=pairs["stated"],
        observed=observed.mask(pairs["line_cross"], "not judged"),
        stated_kinship=pairs["stated_kinship"],
        kinship=pairs["kinship"].round(6),
        ibs0=pairs["ibs0"].round(6),
        markers=pairs["markers"],
        lod=pairs["lod"].round(1),
    )


def _finding_table(people: pd.DataFrame, by_action: dict[str, list[Finding]]) -> pd.DataFrame:
    rows = pd.DataFrame(
        [(*dataclasses.astuple(f), action) for action, some in by_action.items() for f in some],
        columns=["row", "finding", "correction", "other", "action"],
    )
    table = _identities(people, rows["row"], rows["other"]).join(rows)
    return table[
        ["family", "person", "finding", "other_family", "other_person", "correction", "action"]
    ]


def _identities(people: pd.DataFrame, rows: pd.Series, others: pd.Series) -> pd.DataFrame:
    ids = people[["family", "person"]].reset_index(drop=True)
    own, other = (ids.reindex(at, fill_value="").reset_index(drop=True) for at in (rows, others))
    return own.join(other.add_prefix("other_"))
