from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from exprism.engine.data.dataset import Dataset
from exprism.engine.data.study import Study
from exprism.engine.workflows.dose import WORKFLOW
from exprism.engine.workflows.dose.series import series_plan
from exprism.engine.workflows.dose.trends import only_across_batches, trends
from exprism.engine.workflows.dose_settings import DoseSettings

from support.dose import CAGE, two_sexes

DEFAULTS = DoseSettings()


def with_sheet(study, **columns):
    return replace(study, factors=study.factors.assign(**columns))


def shown(study, settings=DEFAULTS):
    return trends(Dataset.of(study), settings)


@pytest.mark.parametrize(
    ("males", "females", "series", "least"),
    [
        (0, 0, "", 0),
        (0.2, 0.2, "", 120),
        (0.4, 0.2, "", 190),
        (0.4, 0, "M", 190),
        (0, 0.4, "F", 190),
    ],
)
def test_the_sexes_are_apart_only_where_that_shows_more(males, females, series, least):
    results = [shown(two_sexes(seed, males, females)) for seed in range(4)]
    assert {result.compound for result in results} == {series}
    found = np.mean([result.calls != 0 for result in results], axis=0)
    assert found[:200].sum() >= least
    assert found[200:].sum() <= 0.07 * found.sum() + 1


def test_opposite_responses_do_not_cancel():
    tables = WORKFLOW.tables(Dataset.of(two_sexes(0, 0.4, -0.4)), DEFAULTS)
    both = tables["compounds"][["response: F", "response: M"]][:200].to_numpy()
    assert sum(set(pair) == {"up", "down"} for pair in both) > 180


@pytest.mark.parametrize("choice", [{"pool_groups": True}, {"split_by": ()}])
def test_a_choice_to_pool_is_kept_and_its_cost_is_said(choice):
    data, settings = Dataset.of(two_sexes(0, 0.4, 0)), DoseSettings(**choice)
    assert list(series_plan(data, settings).series) == [""]
    assert "these results average over it" in " ".join(WORKFLOW.notes(data, settings))
    assert "M is analysed alone (12 samples)" in " ".join(WORKFLOW.notes(data, DEFAULTS))


@pytest.mark.parametrize("seed", range(4))
def test_unrecorded_cages_do_not_part_the_sexes(seed):
    study = two_sexes(seed, 0, 0)
    cages = np.random.default_rng(seed + 50).normal(0, 0.3, (2000, 8))[:, CAGE]
    assert shown(replace(study, values=study.values + cages)).compound == ""


def test_a_sex_with_one_recorded_cage_a_dose_is_not_analysed_alone():
    caged = with_sheet(two_sexes(0, 0.4, 0), cage=[f"c{cage}" for cage in CAGE])
    assert shown(caged).compound == ""


def two_compounds(first, second):
    sheets = [first.factors.assign(compound="A"), second.factors.assign(compound="B")]
    noise = np.random.default_rng(1).normal(0, 0.1, second.values.shape)
    values = pd.DataFrame(np.hstack([first.values, second.values + noise]))
    return Study.from_frame(values, pd.concat(sheets, ignore_index=True))


def test_a_compound_stands_for_its_own_more_responsive_sex():
    study = two_compounds(two_sexes(0, 0.4, 0), two_sexes(0, 0, 0.4))
    names = [shown(study, DoseSettings(compound=c)).compound for c in (None, "b", "B / M")]
    assert names == ["A / M", "B / F", "B / M"]


def test_genes_lost_to_batches_are_those_of_the_sex_on_show():
    data = Dataset.of(with_sheet(two_sexes(0, 0.6, 0), plate=np.repeat(["p1", "p2"], 12)))
    result = trends(data, DEFAULTS)
    assert result.compound == "M"
    assert ((result.calls != 0) | only_across_batches(data, DEFAULTS))[:200].all()


def test_each_compound_is_judged_alone():
    study = two_compounds(two_sexes(0, 0.4, 0), two_sexes(0, 0.2, 0.2))
    assert list(series_plan(Dataset.of(study), DEFAULTS).series) == ["A / F", "A / M", "B"]


def test_a_column_of_groups_is_no_cage():
    assert shown(with_sheet(two_sexes(0, 0.4, 0), group=[f"g{n}" for n in CAGE])).compound == "M"


def test_a_sample_of_unknown_sex_is_left_out_and_counted():
    study = two_sexes(0, 0.4, 0)
    data = Dataset.of(with_sheet(study, sex=study.factors["sex"].mask(np.arange(24) == 9, "")))
    assert len(trends(data, DEFAULTS).series.columns) == 11
    assert "1 sample with no sex" in " ".join(WORKFLOW.notes(data, DEFAULTS))


def test_sexes_with_their_own_doses_are_apart():
    doses = np.array([0, 0, 3, 1, 9, 2, 27, 4])[CAGE].astype(str)
    data = Dataset.of(with_sheet(two_sexes(0, 0.4, 0), dose=doses))
    assert np.count_nonzero(trends(data, DEFAULTS).calls[:200]) > 190
    assert "The doses differ by sex, so M is" in " ".join(WORKFLOW.notes(data, DEFAULTS))


def test_the_point_of_departure_is_that_of_the_more_sensitive_sex():
    study = two_sexes(0, 0.4, 0)
    steep = np.outer(np.resize([1.5, -1.5], 60), CAGE // 2 * (1 - CAGE % 2))
    study.values[400:460] += steep
    data, settings = Dataset.of(study), DoseSettings(bmd=True)
    table = WORKFLOW.tables(data, settings)["departure"]
    assert list(table["series"].unique()) == ["F", "M"]
    assert "F is more sensitive than M" in WORKFLOW.notes(data, settings)[-1]
    own = WORKFLOW.tables(data, replace(settings, compound="M"))["departure"]
    assert own["bmdl"][0] > 2 * table["bmdl"][0]


@pytest.mark.parametrize(("both_diets", "series"), [(False, "M / HFD"), (True, "M")])
def test_a_response_of_the_males_on_one_diet_is_found(both_diets, series):
    rows = product("MF", ["chow", "HFD"], range(4), range(3))
    sheet = pd.DataFrame(rows, columns=["sex", "diet", "dose", "n"]).drop(columns="n")
    responds = (sheet["sex"] == "M") & ((sheet["diet"] == "HFD") | both_diets)
    values = np.random.default_rng(0).normal(8, 0.3, (1000, 48))
    values[:100] += np.resize([0.35, -0.35], (100, 1)) * (sheet["dose"] * responds).to_numpy()
    result = shown(Study.from_frame(pd.DataFrame(values), sheet))
    assert result.compound == series
    assert np.count_nonzero(result.calls[:100]) > 80


def test_a_part_without_a_response_leaves_the_points_of_departure_numbers():
    tables = WORKFLOW.tables(Dataset.of(two_sexes(0, 0.4, 0)), DoseSettings(bmd=True))
    assert set(tables["departure"]["series"]) == {"M"}
    assert tables["departure"]["bmdl"].dtype == float


def test_pooled_sexes_show_their_average_response():
    result = shown(two_sexes(0, 0.4, 0), DoseSettings(pool_groups=True))
    assert np.count_nonzero(result.calls[:200]) > 80
