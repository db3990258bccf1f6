"""The notes of the sample checks. Each function gives none if there is nothing to say."""

import pandas as pd

from exprism.engine.genetics.relationships import decisions
from exprism.engine.genetics.relationships.corrections import Finding, display_names
from exprism.engine.wording import counted, listed

_MOST_TOLD = 20
# If more than this share of the samples are at fault, they are probably out of order.
_SCRAMBLED = 0.3


def full_sib_notes(people: pd.DataFrame, sibs: pd.DataFrame) -> list[str]:
    note = (
        f"Treated {counted(len(sibs), 'pair')} of children with only one parent given as full "
        f"sibs, which their DNA shows them to be ({_pairs_named(people, sibs)})."
    )
    return [note] if len(sibs) else []


def _pairs_named(people: pd.DataFrame, pairs: pd.DataFrame) -> str:
    names = display_names(people)
    return listed(names[pairs["first"]] + "' with '" + names[pairs["second"]], _MOST_TOLD)


def identical_sib_notes(identical: int, plain: int) -> list[str]:
    note = (
        f"Found {counted(identical, 'pair')} of sibs with the same DNA, as identical twins have. "
        f"Of those, {identical - plain:,} cannot be twins as stated, for their sexes or children."
    )
    return [note] if identical > plain else []


def order_notes(faulty: int, typed: int) -> list[str]:
    note = (
        f"With {faulty:,} of {typed:,} samples at fault, the genotypes are probably not in the "
        "pedigree's order. Check that before you trust any scan."
    )
    return [note] if faulty > max(_SCRAMBLED * typed, 10) else []


def twin_notes(
    people: pd.DataFrame, joined: pd.DataFrame, parted: pd.DataFrame, merged: bool
) -> list[str]:
    notes = []
    for pairs, kind, treated in (
        (joined, "of sibs with the same DNA", "identical twins"),
        (parted, "of stated identical twins whose DNA differs", "ordinary sibs"),
    ):
        if len(pairs):
            who = _pairs_named(people, pairs)
            verb = "Treated" if merged else "Did not treat"
            notes.append(f"{verb} {counted(len(pairs), 'pair')} {kind} as {treated} ({who}).")
    if mixed := int(decisions.differ_in_sex(people, joined).sum()):
        notes.append(
            f"The stated sexes differ in {counted(mixed, 'pair')} of sibs with the same DNA, so "
            "either a sex is wrong or one sample was typed twice. No sex was changed."
        )
    return notes


def fault_notes(faults: list[Finding], omitted: list[Finding], dropped: bool) -> list[str]:
    notes = []
    if faults:
        who = counted(len(faults), "person", "people")
        verb = "Left out" if dropped else "Kept"
        notes.append(
            f"{verb} the genotypes of {who}, which contradict the pedigree. {_told(faults)}"
        )
    if omitted:
        notes.append(
            f"Found {counted(len(omitted), 'pair')} of close relatives whom the pedigree has as "
            f"more distant or unrelated, and changed nothing. If they are many, h² and LOD scores "
            f"can be too high until the pedigree is corrected. {_told(omitted)}"
        )
    return notes


def _told(findings: list[Finding]) -> str:
    sentences = list(dict.fromkeys(finding.correction for finding in findings))
    if len(sentences) > _MOST_TOLD:
        sentences[_MOST_TOLD:] = [f"The sample checks list {len(sentences) - _MOST_TOLD:,} more."]
    return " ".join(sentences)


def cross_notes(people: pd.DataFrame, pairs: pd.DataFrame) -> list[str]:
    crossed = pairs["first"][pairs["line_cross"] & (pairs["stated_kinship"] > 0)]
    names = people["family"].iloc[crossed].unique()
    note = (
        f"Relationships were not judged in {counted(len(names), 'family', 'families')} with "
        f"genotypes like those of a cross of inbred lines ({listed(names)})."
    )
    return [note] if len(names) else []
