"""Each gene's own variances between and within random blocks."""

from dataclasses import replace

import numpy as np
import pytest

from exprism.engine.data.dataset import Dataset
from exprism.engine.design import block_errors
from exprism.engine.design.choice import read_design
from exprism.engine.design.gene_model import model_genes
from exprism.engine.design.gene_tests import moderated_test
from exprism.engine.design.hypotheses import Hypotheses
from exprism.engine.design.moderation import VariancePrior
from exprism.engine.workflows.anova import WORKFLOW, responses
from exprism.engine.workflows.dose.trends import trends
from exprism.engine.workflows.dose_settings import DoseSettings

from support.repeated_measures import repeated


def test_without_moderation_the_tests_are_those_of_a_split_plot(monkeypatch):
    nothing = VariancePrior(0.0, np.zeros(50))
    monkeypatch.setattr(block_errors, "fit_prior", lambda *_, **__: nothing)
    study = repeated(1, inner="time", genes=50)
    design = read_design(study, ["genotype", "time"], ["mouse"])
    model, offered = model_genes(study, design), Hypotheses(design).by_name
    y = study.values.reshape(50, 2, 4, 3)
    mice = y.mean(axis=3, keepdims=True)
    between = 3 * 4 * mice.mean(axis=2).var(axis=(1, 2), ddof=1)
    f_genotype = between / (3 * mice.var(axis=2, ddof=1).mean(axis=(1, 2)))
    left = y - mice - (y - mice).mean(axis=2, keepdims=True)
    f_time = 8 * y.mean(axis=(1, 2)).var(axis=1, ddof=1) / (np.square(left).sum((1, 2, 3)) / 12)
    np.testing.assert_allclose(
        moderated_test(model, offered["genotype"]).statistic ** 2, f_genotype
    )
    np.testing.assert_allclose(moderated_test(model, offered["time"]).statistic, f_time)
    np.testing.assert_allclose(model.error(offered["genotype"].weights).df, 6)
    np.testing.assert_allclose(model.error(offered["time"].weights).df, 12)


def test_genes_that_share_one_correlation_keep_it():
    study = repeated(1, shared=True)
    assert model_genes(study, read_design(study)).block_errors is None


@pytest.mark.parametrize(
    "design", [{}, {"missing": 0.1}, {"repeats": 2, "within": 0, "counts": True}], ids=str
)
def test_repeated_runs_of_a_mouse_make_no_findings(design):
    data, settings = Dataset.of(repeated(2, mice=3, **design)), WORKFLOW.settings()
    own = responses.chosen_results(data, settings)
    consensus = responses.chosen_results(data, replace(settings, one_correlation=True))
    assert np.mean(own.p < 0.01) < 0.016 < np.mean(consensus.p < 0.01)
    np.testing.assert_array_equal(own.change, consensus.change)


def test_nor_do_they_make_trends():
    data = Dataset.of(repeated(3, mice=3, repeats=2, doses=[0, 1, 3, 10], change=1))
    found = trends(data, DoseSettings()).tests.q <= 0.05
    assert found[:200].sum() > 100
    assert found[200:].sum() < 0.08 * found.sum()
