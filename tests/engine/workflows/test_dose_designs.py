"""The default analysis of studies with the usual nuisances."""

import dataclasses

import numpy as np
import pytest

from exprism.engine.data.dataset import Dataset
from exprism.engine.data.readers.study import read_study
from exprism.engine.workflows.dose import WORKFLOW
from exprism.engine.workflows.dose.tables import trend_table
from exprism.engine.workflows.dose_settings import DoseSettings

from support.dose import DOSES, NULL_STUDIES

GENES = 6000


@pytest.mark.parametrize("design", NULL_STUDIES)
def test_without_an_effect_five_genes_in_100_have_p_below_5_percent(design):
    data = Dataset.of(NULL_STUDIES[design](GENES, 0))
    tables = WORKFLOW.tables(data, DoseSettings(bmd=True))
    assert 0.04 < (tables["trend"]["p"] < 0.05).mean() < 0.06
    assert len(tables["clusters"]) <= 2
    assert tables["departure"].empty


@pytest.mark.parametrize("design", ["pairs", "confounded batch", "repeated measures"])
def test_permutations_keep_their_level(design):
    data = Dataset.of(NULL_STUDIES[design](GENES, 0)).restricted(f"g{gene}" for gene in range(2000))
    p = trend_table(data, DoseSettings(permutations=199))["p"]
    assert 0.035 < (p <= 0.05).mean() < 0.065


def with_responders(study):
    rise = 0.3 * np.searchsorted(DOSES, study.factors["dose"]) * (np.arange(GENES) < 500)[:, None]
    return Dataset.of(dataclasses.replace(study, values=study.values + rise))


def test_adjustment_and_moderation_each_find_more_and_moderation_changes_only_p():
    data = with_responders(NULL_STUDIES["pairs"](GENES, 0))
    options = ({}, {"moderate": False}, {"adjust": ("none",)})
    default, unmoderated, unadjusted = (trend_table(data, DoseSettings(**one)) for one in options)
    found = [(t["responds"][:500] == "yes").sum() for t in (default, unmoderated, unadjusted)]
    assert found[0] > found[1] + 20 > found[2] + 200
    same = ["direction", "e2", "williams", "marcus", "m", "modified_m", "log2_fold_change"]
    assert default[same].equals(unmoderated[same])


def test_observed_values_are_clustered_without_the_donors():
    study = NULL_STUDIES["pairs"](GENES, 0)
    louder = study.values + np.outer(np.sin(np.arange(GENES)), np.tile([3, -3, 1, -1], 4))
    settings = DoseSettings(cluster_on="observed", lambda_=0.9, normalise="none")
    first, second = (
        WORKFLOW.tables(with_responders(one), settings)["clusters"]
        for one in (study, dataclasses.replace(study, values=louder))
    )
    assert len(first) > 200
    assert first.equals(second)


@pytest.mark.parametrize(
    ("name", "true", "least", "most_false"),
    [("pair.csv", 400, 355, 15), ("bat.csv", 0, 0, 0), ("two-colour.tsv", 100, 98, 9)],
)
def test_reference_designs(shared, name, true, least, most_false):
    folder = shared / "faults/designs"
    study = read_study([folder / f"{name}.gz"], folder / f"{name[:-4]}-samples.csv")
    responds = trend_table(Dataset.of(study), DoseSettings())["responds"] == "yes"
    assert responds[:true].sum() >= least
    assert responds[true:].sum() <= most_false
