"""Genes that are missing throughout a condition."""

from dataclasses import replace

import numpy as np
import pytest

from exprism.engine.data.dataset import Dataset
from exprism.engine.data.preparation.absence import absent_values
from exprism.engine.data.preparation.methods_text import filled_sentence, preparation_methods
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.workflows.anova import WORKFLOW, responses
from exprism.engine.workflows.anova.tables import gene_test_table

from support.proteomes import proteome


def test_proteins_that_are_switched_off_are_found_with_their_sign():
    data, settings = Dataset.of(proteome(1, off=40)), WORKFLOW.settings()
    tests = responses.chosen_results(data, settings)
    found = tests.q <= 0.05
    assert found[:40].sum() >= 25
    assert found[40:].sum() <= 4
    assert (tests.change[:40][found[:40]] < 0).all()
    assert any("to the detection limit" in note for note in prepared(data, settings).notes)
    assert "missing from every sample of a condition" in preparation_methods(data, settings)
    table = gene_test_table(data, settings, "treatment")
    assert (table["undetected_samples"][:40][found[:40]] == 4).all()
    assert "undetected in 4 samples" in filled_sentence(data, settings, tests.ranking[0])
    left_missing = responses.chosen_results(data, replace(settings, fill_absent=False))
    assert np.isnan(left_missing.p[:40]).all()


@pytest.mark.parametrize(
    "design", [{"size": 3}, {"load": 1}, {"at_random": 0.1}, {"size": 3, "runs": 3}], ids=str
)
def test_gaps_that_fall_together_by_chance_are_seldom_filled(design):
    assert sum(absent_values(proteome(seed, **design)) is not None for seed in range(10)) <= 2


def complete(**design):
    study = proteome(1, **design)
    return replace(study, values=np.nan_to_num(study.values, nan=22.0), source_scale="protein")


def test_only_the_empty_condition_of_a_lone_gene_is_marked():
    study = complete(size=3)
    study.values[7, 3:] = np.nan
    assert np.argwhere(absent_values(study)).tolist() == [[7, 3], [7, 4], [7, 5]]
    assert absent_values(replace(study, source_scale="log")) is None


def test_a_batch_that_did_not_measure_a_gene_says_nothing_of_it():
    study = complete(conditions=4, size=3)
    study.values[:8, 6:] = np.nan
    assert absent_values(study).sum() == 48
    study.factors["plex"] = np.repeat(["a", "b"], 6)
    assert absent_values(study) is None


def test_the_gaps_of_tables_that_were_joined_stay():
    study = complete()
    study.values[:500, 4:] = np.nan
    assert absent_values(study) is None
