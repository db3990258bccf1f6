"""The Families tab: sample checks, pedigrees, Mendelian errors, and who did not match."""

import numpy as np
import pandas as pd

from exprism.components.figures.linkage.pedigree import pedigree_figure
from exprism.components.figures.linkage.relationships import relationship_figure
from exprism.components.frame.page import Chart, Content, Control, Panel, Tab, Table, Text
from exprism.engine.data.dataset import Dataset
from exprism.engine.data.pedigree import is_spare, pedigrees
from exprism.engine.genetics.relationships.sample_checks import (
    CORRECTED,
    JOINED,
    KEPT,
    LEFT_OUT,
    UNCORRECTED,
)
from exprism.engine.steps import step
from exprism.engine.wording import counted, joined, listed
from exprism.engine.workflows.linkage.checks import checked_families, sample_checks
from exprism.engine.workflows.linkage.covariates import matching
from exprism.engine.workflows.linkage_settings import LinkageSettings
from exprism.pages.linkage.focus import LinkageView, with_expression, with_markers

_MOST_DRAWN = 600
_FEW_MARKERS = 300
_HEADERS = {"ibs0": "IBS0", "lod": "LOD", "correction": "Likeliest correction"}


@step(checked_families)
def _summary(data: Dataset, settings: LinkageSettings) -> pd.DataFrame:
    families = checked_families(data, settings)
    people = families.people
    by_person = pd.DataFrame(
        {"people": 1, "founders": people["father"] == "", "genotyped": families.typed}
    )[~is_spare(people)]
    table = by_person.groupby(people["family"], sort=False).sum().reset_index()
    problems = table["family"].map(families.problems["family"].value_counts())
    return table.assign(inconsistencies=problems.fillna(0).astype(int))


def _with_pairs(view: LinkageView) -> bool:
    return with_markers(view) and view.data.families.typed.sum() > 1


def _relationship_chart(view: LinkageView) -> Content:
    checks = sample_checks(view.data, view.settings)
    pairs, conflicts = checks.relationships, int(checks.relationships["lod"].count())
    if not pairs["kinship"].count():
        return Text("No two relatives have genotypes to compare.")
    sentence = f"Of {counted(len(pairs), 'pair')} compared, "
    if conflicts:
        verb = "conflicts" if conflicts == 1 else "conflict"
        sentence += f"{conflicts:,} {verb} with the pedigree (diamonds)."
        if len(corrections := checks.findings["correction"].unique()) == 1:
            sentence += f" {corrections[0]}"
        if sibs := int((checks.findings["action"] == JOINED).sum()):
            sentence += (
                f" Taken for full sibs, with only one parent given: {counted(sibs, 'pair')}."
            )
    else:
        sentence += "none conflicts with the pedigree."
    if pairs["markers"].median() < _FEW_MARKERS:
        sentence += " With so few markers the points scatter widely, and errors may go unseen."
    return Chart(
        sentence,
        relationship_figure(pairs),
        380,
        buttons=_undo_buttons(set(checks.findings["action"])),
        hint="Click a pair to draw its family.",
    )


def _undo_buttons(actions: set[str]) -> dict[str, dict[str, bool]]:
    """A button to reverse each thing that was done, or was not."""
    buttons = {
        LEFT_OUT: ("Keep contradicting DNA", {"drop-contradicting": False}),
        KEPT: ("Leave out contradicting DNA", {"drop-contradicting": True}),
        CORRECTED: ("Keep twins as stated", {"merge-twins": False}),
        JOINED: ("Keep them as half sibs", {"join-sibs": False}),
        UNCORRECTED: ("Take twins from the genotypes", {"merge-twins": True}),
    }
    return dict(button for action, button in buttons.items() if action in actions)


def _findings(view: LinkageView) -> Content:
    checks = sample_checks(view.data, view.settings)
    if checks.findings.empty:
        return Text("No twin, duplicate, swap or wrong parent was found.", checks.notes)
    kinds = [
        f"{kind} ({count:,})" for kind, count in checks.findings["finding"].value_counts().items()
    ]
    table = checks.findings[["family", "person", "finding", "action", "correction"]]
    return _family_table(
        f"Found: {joined(kinds)}. To mend the files, follow the corrections.", table
    )


def _relationship_table(view: LinkageView) -> Content:
    return _family_table(
        "Each pair's stated relationship and KING-robust kinship, conflicts first. LOD is log10 of "
        "the odds for the observed relationship against the stated one.",
        sample_checks(view.data, view.settings).relationships,
    )


def _family_names(view: LinkageView) -> dict[str, str]:
    return {name: name for name in view.data.families.people["family"].unique()}


def _shown_family(view: LinkageView) -> str:
    """The one chosen; else the first in which the checks name someone; else the first."""
    names, named = _family_names(view), sample_checks(view.data, view.settings).findings["family"]
    return next(name for name in (view.focus.family, *named, *names) if name in names)


def _pedigree(view: LinkageView) -> Content:
    families, name = view.data.families, _shown_family(view)
    checks = sample_checks(view.data, view.settings)
    people = checks.people[checks.people["family"] == name]
    people = people[~is_spare(people)]
    rows = people.index.to_numpy()
    sentence = f"Family {name} has {counted(len(rows), 'person', 'people')}"
    if len(rows) > _MOST_DRAWN:
        return Text(f"{sentence}, and at most {_MOST_DRAWN} can be drawn.")
    called = np.count_nonzero(families.genotypes[rows, :, 0], axis=1)
    own = checks.findings[checks.findings["family"] == name].drop_duplicates("person")
    findings = own.set_index("person")["finding"].reindex(people["person"], fill_value="")
    details = [
        f"{counted(markers, 'genotype')}, {counted(traits, 'uploaded trait')}"
        + (f"; {finding}" if finding else "")
        for markers, traits, finding in zip(
            called, families.traits.iloc[rows].count(axis=1), findings, strict=True
        )
    ]
    (pedigree,) = pedigrees(people)
    if with_markers(view):
        sentence += f", {np.count_nonzero(called)} of them genotyped (filled)"
    sentence += ". Squares are male and circles female"
    if (pedigree.genome != np.arange(len(rows))).any():
        sentence += "; a triangle joins identical twins"
    if len(own):
        sentence += f"; the checks name {listed(own['person'])} (orange)"
    drawing = pedigree_figure(pedigree, people, called > 0, (findings != "").to_numpy(), details)
    return Chart(f"{sentence}.", drawing, 380)


def _family_table(sentence: str, frame: pd.DataFrame) -> Table:
    """A table whose rows choose the family that is drawn."""
    headers = {name: _HEADERS.get(name, name.replace("_", " ").capitalize()) for name in frame}
    hint = "Choose a row to draw its family."
    return Table(sentence, frame, sets={"family": "family"}, headers=headers, hint=hint)


def _families(view: LinkageView) -> Content:
    table = _summary(view.data, view.settings)
    people = counted(int(table["people"].sum()), "person", "people")
    sentence = f"{people} in {counted(len(table), 'family', 'families')}."
    if not with_markers(view):
        return _family_table(sentence, table[["family", "people", "founders"]])
    return _family_table(sentence, table)


def _inconsistencies(view: LinkageView) -> Content:
    families = checked_families(view.data, view.settings)
    problems = families.problems
    if problems.empty:
        return Text(f"None was found at {counted(len(families.markers), 'marker')}.")
    counts = problems["family"].value_counts()
    return _family_table(
        f"{len(problems):,} found; the people named lose their genotypes at that marker. Family "
        f"{counts.index[0]} has the most, {counts.iloc[0]:,}.",
        problems,
    )


def _matching(view: LinkageView) -> Content:
    matched = matching(view.data, view.settings)
    return _family_table(" ".join(matched.notes), matched.report)


FAMILIES_TAB = Tab(
    "families",
    "Families",
    [
        Panel(
            "relationships",
            "Relationships",
            _relationship_chart,
            half=True,
            when=_with_pairs,
        ),
        Panel("pedigree", "Pedigree", _pedigree, half=True),
        Panel("sample-checks", "Sample checks", _findings, when=_with_pairs),
        Panel("families", "Families", _families),
        Panel("related-pairs", "Pairs", _relationship_table, when=_with_pairs),
        Panel("inconsistencies", "Mendelian inconsistencies", _inconsistencies, when=with_markers),
        Panel("matching", "Samples and people", _matching, when=with_expression),
    ],
    [Control("family", _family_names, _shown_family)],
)
