"""The tab of one gene: its values, fold changes, tests and sources of variance."""

import numpy as np
import pandas as pd

from exprism.components.figures.anova import gene as figures
from exprism.components.figures.base import PALETTE
from exprism.components.frame.page import Chart, Panel, Tab, Table, Text
from exprism.engine.arrays import position
from exprism.engine.data.preparation.methods_text import filled_sentence
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.design.factors import Factor
from exprism.engine.design.gene_tests import moderated_margins
from exprism.engine.design.study_design import StudyDesign
from exprism.engine.workflows.anova import model, responses
from exprism.engine.workflows.anova.inputs import gene_profiles
from exprism.engine.workflows.anova.tables import reported_tests
from exprism.pages.anova import focus
from exprism.pages.anova.focus import GENE, AnovaView, is_testable, term_title
from exprism.pages.genes import gene_title

_HEIGHT = 300


def _gene(view: AnovaView) -> tuple[int, str]:
    """The row and label of the gene in focus or, failing that, of the most striking one."""
    data, settings = view.data, view.settings
    study = prepared(data, settings)
    row, remark = position(study.genes, view.focus.gene), ""
    if row is None and is_testable(view):
        ranking = responses.chosen_results(data, settings).ranking
        row, remark = int(ranking[0]), ", the gene with the smallest p,"
    elif row is None:
        row, remark = model.most_varying(data, settings), ", the gene that varies most,"
    return row, gene_title(study.genes[row], study.names[row]) + remark


def _pairing(design: StudyDesign) -> tuple[str, Factor] | None:
    """The block whose samples a line can join: it has at most one sample of each condition."""
    cells = design.cells.codes + 1
    for name, block in design.blocks.items():
        distinct = len(np.unique(block.codes * (cells.max() + 1) + cells))
        if name == "array" or distinct == len(cells):
            return name, block
    return design.random_block


def _groups(design: StudyDesign, samples: list[str]) -> Factor:
    """What the samples stand over: their conditions, else their arrays, else themselves."""
    levels, codes = design.cells.levels, design.cells.codes
    if not design.conditions:
        return design.blocks.get("array") or Factor(tuple(samples), np.arange(len(samples)))
    return Factor(("reference", *levels), codes + 1) if (codes < 0).any() else design.cells


def gene_values(view: AnovaView) -> Chart:
    """The measured values of the gene in focus, by condition, with paired samples joined."""
    study, design = prepared(view.data, view.settings), focus.design(view)
    row, label = _gene(view)
    values, samples = study.values[row, design.samples], study.samples[design.samples].tolist()
    marks = next((b for b in design.blocks.values() if len(b.levels) <= len(PALETTE)), None)
    if design.two_colour:
        marks = Factor.of(study.factors["dye"].iloc[design.samples].tolist())
    sentence = f"{label} has a value in {np.isfinite(values).sum():,} of {len(values):,} samples."
    if filled := filled_sentence(view.data, view.settings, row):
        sentence = f"{label} is absent from a whole condition. {filled}"
    if pairing := _pairing(design):
        sentence += f" Lines join those of one {pairing[0]}."
    groups, pairs = _groups(design, samples), pairing[1] if pairing else None
    return Chart(sentence, figures.values_figure(values, samples, groups, marks, pairs), _HEIGHT)


def _changes(view: AnovaView) -> Chart | Text:
    data, settings, (row, label) = view.data, view.settings, _gene(view)
    offered = responses.hypotheses(data, settings)
    conditions, changes = offered.design.cells.levels, gene_profiles(data, settings, "changes")
    values, control = changes.values[row], conditions[offered.control]
    if np.isnan(values).all():
        return Text(f"{label} has too few values to be compared with {control}.")
    at = int(np.nanargmax(np.abs(values)))
    sentence = (
        f"The largest change from {control} is in {conditions[at]}: {values[at]:+.2f} in log2, or "
        f"{2 ** min(abs(values[at]), 99):,.1f}-fold {'up' if values[at] > 0 else 'down'}."
    )
    margins = np.zeros(len(values))
    if is_testable(view):
        gene = responses.study_rows(data, settings)[row]
        weights = np.eye(len(values)) - np.eye(len(values))[offered.control]
        margins = moderated_margins(responses.gene_model(data, settings), gene, weights)
        sentence += " Whiskers are 95% confidence intervals."
    return Chart(sentence, figures.changes_figure(values, margins, conditions, control), _HEIGHT)


def _tests(view: AnovaView) -> Table:
    (row, label), names = _gene(view), reported_tests(view.data, view.settings)
    rows = []
    for name in names:
        tests = responses.gene_tests(view.data, view.settings, name)
        title = responses.title_of(view.data, view.settings, name)
        rows.append((title, tests.change[row], tests.p[row], tests.q[row]))
    table = pd.DataFrame(rows, columns=["test", "change", "p", "q"])
    headers = {"test": "Test", "change": "log2 fold change"}
    sentence = f"{label} in each test. A term of several changes shows its largest."
    return Table(sentence, table, headers=headers, formats={"change": ".2f"})


def _shares(view: AnovaView) -> Chart | Text:
    (row, label), by_term = _gene(view), responses.gene_shares(view.data, view.settings)
    shares = {term_title(term): float(share[row]) for term, share in by_term.items()}
    if np.isnan(list(shares.values())).any():
        return Text(f"{label} has too few distinct values for its variance to be split.")
    largest = max(shares, key=shares.__getitem__)
    sentence = f"The largest source is {largest}, at {shares[largest]:.0%}."
    return Chart(sentence, figures.shares_figure(shares), 90 + 30 * len(shares))


GENE_TAB = Tab(
    "gene",
    "Gene",
    [
        Panel("gene-values", "Measured values", gene_values, half=True),
        Panel("gene-effects", "Fold changes", _changes, half=True, when=focus.has_conditions),
        Panel("gene-shares", "Sources of its variance", _shares, when=is_testable),
        Panel("gene-tests", "Its tests", _tests, when=is_testable),
    ],
    [GENE],
)
