"""What the linkage workflow does by default with a phenotype file's batches, factors and ages."""

import dataclasses
from functools import cache

import numpy as np
import pandas as pd
import pytest

from exprism.engine.data.dataset import Dataset
from exprism.engine.genetics.scores import explained_share, without_effect
from exprism.engine.workflows.linkage import WORKFLOW
from exprism.engine.workflows.linkage.factors import FactorFindings, factor_findings
from exprism.engine.workflows.linkage.scans import heritabilities
from exprism.engine.workflows.linkage_settings import LinkageSettings

from support import null_studies as null

PEOPLE = 360


@cache
def sibships():
    families = null.genotyped(null.sibships(60, 4), np.random.default_rng(0), 1, 1)
    return dataclasses.replace(
        families,
        markers=families.markers[:0],
        genotypes=families.genotypes[:, :0],
        frequencies=families.frequencies[:0],
    )


def trait(seed=1):
    return null.polygenic(sibships(), 1, np.random.default_rng(seed), (0.6, 0.6))[0]


def study(*traits, factors=None, **fields):
    families = null.with_traits(sibships(), np.array(traits))
    table = pd.DataFrame(factors).astype(str)
    return Dataset.of(families=dataclasses.replace(families, factors=table, **fields))


def fit(data, **changes):
    settings = LinkageSettings(**changes)
    return heritabilities(data, settings), " ".join(WORKFLOW.notes(data, settings))


def test_a_real_batch_is_not_displaced_by_an_idle_one_with_more_levels():
    site = np.arange(PEOPLE) // 6 % 4
    plate = np.random.default_rng(0).integers(0, 8, PEOPLE)
    labels = np.where(np.arange(PEOPLE) < 6, "", site.astype(str))
    data = study(trait() + 2 * np.sin(2 * site), factors={"site": labels, "plate": plate})
    table, notes = fit(data)
    assert table["h2"][0] == pytest.approx(fit(study(trait()))[0]["h2"][0], abs=0.05)
    assert table["people"][0] == PEOPLE and "'site' is a covariate with 4 groups" in notes
    assert fit(data, covariates=())[0]["h2"][0] > 0.8


def test_a_factor_is_removed_from_the_trait_that_it_acts_on():
    taken = np.random.default_rng(0).random(PEOPLE) < 0.3
    labels = np.where(np.arange(PEOPLE) < 3, "", np.where(taken, "yes", "no"))
    data = study(trait(2), trait() - 2 * taken, factors={"medication": labels})
    (table, notes), (raw, _) = fit(data), fit(data, covariates=())
    assert "groups of 'medication': 1 trait, 't1'" in notes and "Not used" not in notes
    assert table["h2"][1] == pytest.approx(fit(study(trait()))[0]["h2"][0], abs=0.04)
    assert table["h2"][0] == raw["h2"][0] and table["people"][1] == PEOPLE
    assert "Differences by medication" in WORKFLOW.methods(data, LinkageSettings())


def test_diagnoses_and_genotypes_are_not_removed():
    random, genotype = np.random.default_rng(0), sibships_genotype()
    values = trait() + genotype
    factors = {
        "high": values > 1.5,
        "ill": values + random.normal(size=PEOPLE) > 1.5,
        "apoe": genotype,
        "idle": random.integers(0, 30, PEOPLE),
    }
    data = study(values, factors=factors)
    outcomes = {name: ["t0"] for name in ("high", "ill", "apoe")}
    assert factor_findings(data, LinkageSettings()) == FactorFindings({}, outcomes)
    assert "Not adjusted for 'ill'" in fit(data)[1]


def sibships_genotype():
    typed = null.genotyped(sibships().people, np.random.default_rng(3), 1, 1)
    return typed.genotypes.sum(axis=(1, 2)).astype(int) - 2


def test_a_missing_age_costs_people_only_where_it_matters_or_was_declared():
    age = np.random.default_rng(0).normal(40, 10, PEOPLE)
    table = pd.DataFrame({"age": np.where(np.arange(PEOPLE) % 5 < 2, np.nan, age)})
    values = trait(2), trait() + 0.1 * age
    inferred = study(*values, covariates=table, inferred_covariates=("age",))
    fits, notes = fit(inferred)
    assert fits["people"].tolist() == [360, 216]
    assert "for 144 people. They are left out where its effect is plain: 1 trait, 't1'" in notes
    for strict, _ in (fit(study(*values, covariates=table)), fit(inferred, covariates=("age",))):
        assert strict["people"].tolist() == [216, 216]
        assert strict["h2"][1] == pytest.approx(fits["h2"][1])


def test_effects_of_several_columns_are_those_of_least_squares():
    random = np.random.default_rng(0)
    values, factors, known = (random.normal(size=size) for size in ((2, 40), (40, 3), (40, 2)))
    slopes = np.linalg.lstsq(np.c_[factors, known, np.ones(40)], values.T)[0][:3]
    repeated = np.c_[factors, factors[:, 0]]
    expected = values - (factors @ slopes).T
    np.testing.assert_allclose(without_effect(values, repeated, known), expected)
    assert explained_share(factors[:, :1].T, repeated, known)[0] == pytest.approx(1)
