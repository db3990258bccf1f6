import dataclasses

import numpy as np
import pandas as pd
import pytest

from exprism.engine.data.dataset import Dataset
from exprism.engine.data.gene_sets import Collection
from exprism.engine.data.study import Study
from exprism.engine.dose.bmd.departure import order_statistic
from exprism.engine.errors import InputError
from exprism.engine.workflows.dose import WORKFLOW, benchmark_text
from exprism.engine.workflows.dose.departures import part_potencies
from exprism.engine.workflows.dose_settings import DoseSettings

from reference.bmd_definitions import simulated_curves
from support.dose_curves import coverage, curve_study

DOSES = np.array([0, 0.3, 1, 3, 10, 30, 100])
VALUES, DOSE, TRUTH = simulated_curves(1, 200, DOSES, 3)
NOISE = np.random.default_rng(2).normal(8, 0.25, (600, 21))
LABELS = ["control", "300 nM", "1 µM", "3 µM", "10 µM", "30 µM", "0.1 mM"]


def dataset(values, labels=DOSES, sets=None, column="dose"):
    frame = pd.DataFrame(values).rename(index="g{}".format)
    data = Dataset.of(Study.from_frame(frame, pd.DataFrame({column: np.array(labels)[DOSE]})))
    return dataclasses.replace(data, gene_sets=sets and Collection.of(sets))


def settings(**options):
    return DoseSettings(bmd=True, normalise="none", **options)


def headline(data, options):
    return benchmark_text.headline(data, options, part_potencies(data, options))


def run(data, **options):
    return WORKFLOW.tables(data, settings(**options))


def test_the_chosen_model_has_the_least_aic_and_a_bmd_near_the_truth():
    tables = run(dataset(np.vstack([VALUES, NOISE])))
    best, models = (tables[name].set_index("gene") for name in ("bmd", "bmd-models"))
    columns = ["model", "log_likelihood", "aic", "fit_p", "bmd", "bmdl", "bmdu"]
    chosen = models[models["chosen"] == "yes"]
    assert (chosen[columns].astype(str) == best[columns].astype(str)).all(axis=None)
    assert (best["aic"] - models.groupby("gene")["aic"].min()).max() < 0.01
    planted = best.loc[[f"g{gene}" for gene in range(200)]]
    assert (planted["rejected"] == "").mean() > 0.9
    for name in ("bmd", "bmd_averaged"):
        assert np.median(np.abs(np.log(planted[name] / TRUTH))) < 0.4
    assert (planted["bmdl"] <= TRUTH).mean() > 0.9
    rising = VALUES[:, -3:].mean(axis=1) > 8
    assert ((planted["direction"] == "up") == rising).mean() > 0.97


@pytest.mark.parametrize("curve", ["Hill", "Power"])
def test_the_bounds_for_any_model_hold_where_the_chosen_models_do_not(curve):
    study, truth = curve_study(curve, 800, np.array([0, 1, 10, 100]), 3)
    _, own_upper, lower, upper = coverage(study, truth)
    assert own_upper < 0.85
    assert lower > 0.95
    assert upper > 0.92


def test_the_bounds_for_any_model_contain_the_chosen_models():
    table = run(dataset(VALUES))["bmd"]
    assert (table["bmdl_any_model"].isna() == (table["rejected"] != "")).all()
    table = table.query("rejected == ''")
    ordered = table[["bmdl_any_model", "bmdl", "bmd", "bmdu", "bmdu_any_model"]].to_numpy()
    assert (ordered[:, :-1] <= ordered[:, 1:]).all()
    assert (table["bmdu_any_model"] / table["bmdu"]).median() < 1.5


def test_only_etap_passes_over_a_hill_model_that_is_over_before_the_lowest_dose():
    early = 8 + 3 * DOSES[DOSE] / (0.05 + DOSES[DOSE]) + 0.02 * np.tile([-1, 0, 1], 7)
    etap, ntp = (
        run(dataset([early]), protocol=name)["bmd"]["model"][0] for name in ("etap", "ntp")
    )
    assert etap != ntp == "hill"


def test_a_larger_response_gives_larger_bmds_and_a_relative_one_is_a_fold_change():
    data = dataset(VALUES)
    small, large = (run(data, bmr=size)["bmd"]["bmd"] for size in (1, 2))
    assert (small < large).all()
    line = 8 + DOSES[DOSE] / 50 + 0.01 * np.tile([-1, 0, 1], 7)
    doubled = run(dataset([line, 16 - line]), bmr_type="relative", bmr_percent=100)["bmd"]
    np.testing.assert_allclose(doubled["bmd"], 50, rtol=1e-3)


def test_each_rejection_has_its_reason():
    wobble = 0.1 * np.tile([-1, 0, 1], 7)
    means = {
        "": [0, 0, 0.1, 0.5, 1, 1.2, 1.3],
        "poor fit, p ≤ 0.01": [0, 2, 0, 2, 1, 4, 3],
        "BMD far below the lowest dose": [0, 2, 2, 2, 2, 2, 2],
        "BMD above the top dose": DOSES / 2000,
        "no value at the control": [np.nan, 0, 0.1, 0.5, 1, 1.2, 1.3],
    }
    values = [8 + np.array(curve)[DOSE] + wobble for curve in means.values()]
    table = run(dataset([*values, 8.0 + DOSE]), fdr=1)["bmd"]
    assert table["rejected"].tolist() == [*means, "identical replicates"]


def test_a_dip_that_no_dose_shows_gives_no_bmd():
    dose = np.repeat(np.arange(4), 3)
    values = np.random.default_rng(3).normal(8, 0.25, (200, 12)) + 2 * (dose == 3)
    study = Study.from_frame(
        pd.DataFrame(values), pd.DataFrame({"dose": np.array([0, 1, 10, 100])[dose]})
    )
    table = run(Dataset.of(study))["bmd"]
    assert (table["rejected"] == "reaches the response only between doses").any()
    kept = table.query("rejected == '' and direction == 'down'")["gene"].astype(int)
    assert (values[kept, 6:9].mean(axis=1) < values[kept, :6].mean(axis=1) - 0.15).all()


def test_bell_shaped_genes_are_modelled_though_they_have_no_trend():
    bell = np.exp(-(np.log(np.maximum(DOSES, 1e-9) / 2) ** 2) / 2)[DOSE]
    values = NOISE + np.outer(np.repeat([1, -1, 0], [20, 20, 560]), bell)
    tables = run(dataset(values))
    planted = tables["bmd"].set_index("gene").reindex([f"g{gene}" for gene in range(40)])
    assert (tables["trend"]["responds"][:40] == "no").any()
    assert (planted["curve"] == ["bell"] * 20 + ["U"] * 20).mean() > 0.9
    assert planted["bmd"].median() == pytest.approx(
        2 * np.exp(-np.sqrt(-2 * np.log(1.349 / 4))), rel=0.3
    )


def test_the_most_sensitive_active_set_gives_the_point_of_departure():
    genes = [f"g{gene}" for gene in np.argsort(TRUTH)]
    idle = [f"g{gene}" for gene in range(200, 800)]
    sets = {"two": genes[:2], "thin": genes[:8] + idle, "early": genes[20:40], "late": genes[-30:]}
    data = dataset(np.vstack([VALUES, NOISE]), LABELS, sets)
    tables = run(data)
    by_set, points = tables["bmd-sets"].set_index("set"), tables["departure"]
    assert by_set.index[by_set["active"] == "yes"].tolist() == ["early", "late"]
    kept = tables["bmd"].query("rejected == ''")
    early = kept[kept["gene"].isin(sets["early"])]
    assert by_set.loc["early", "coverage"] == len(early) / 20
    assert points["bmdl"][0] == pytest.approx(early["bmdl"].median())
    expected = [early["bmd"].median(), np.sort(kept["bmd"])[24], np.percentile(kept["bmd"], 5)]
    np.testing.assert_allclose(points["bmd"], expected)
    assert " nM (95% bootstrap" in headline(data, settings())
    assert "thin" in run(data, protocol="etap")["bmd-sets"].query("active == 'yes'")["set"].tolist()


def test_a_small_winning_set_has_an_interval_that_the_next_set_caps():
    kept = run(dataset(np.vstack([VALUES, NOISE])))["bmd"].query("rejected == ''")
    genes = kept.sort_values("bmd")["gene"].tolist()
    sets = {"small": [*genes[:2], genes[-1]], "next": genes[40:90]}
    tables = run(dataset(np.vstack([VALUES, NOISE]), sets=sets))
    first, (_, runner_up) = tables["departure"].iloc[0], tables["bmd-sets"]["bmd"]
    assert first["basis"].endswith("small")
    assert first["bmd_low"] <= first["bmd"] < runner_up < first["bmd_high"] < 1.5 * runner_up


def test_the_bootstrap_interval_is_that_of_drawn_resamples():
    random = np.random.default_rng(4)
    values = random.lognormal(size=200)
    drawn = np.sort(random.choice(values, (10_000, 200)))[:, 24]
    expected = np.quantile(drawn, [0.025, 0.975], method="inverted_cdf")
    np.testing.assert_allclose(order_statistic(values, 25)[1:], expected, rtol=0.03)


@pytest.mark.parametrize(
    "options", [{}, {"fdr": 1}, {"protocol": "etap"}, {"protocol": "ntp"}], ids=str
)
def test_an_inactive_compound_has_no_point_of_departure(options):
    data = dataset(NOISE, sets={"any": [f"g{gene}" for gene in range(300)]})
    assert run(data, **options)["departure"].empty
    assert headline(data, settings(**options)).startswith("No point of departure")


def test_turning_the_filter_off_leaves_the_points_of_departure_alone():
    data = dataset(np.vstack([VALUES, NOISE]), sets={"idle": [f"g{n}" for n in range(200, 240)]})
    usual, unfiltered = run(data), run(data, fdr=1)
    assert len(unfiltered["bmd"]) > 3 * len(usual["bmd"])
    assert len(usual["departure"]) >= 2
    for name in ("departure", "bmd-sets"):
        pd.testing.assert_frame_equal(usual[name], unfiltered[name])


def test_a_response_that_is_complete_at_the_lowest_dose_is_not_placed_higher():
    values = np.vstack([VALUES[TRUTH > 2], NOISE[:100] + 3 * (DOSE > 0)])
    data = dataset(values)
    assert headline(data, settings()).startswith("The point of departure is below 0.3")
    first = run(data)["departure"].iloc[0]
    assert (first["basis"], first["bmd_high"]) == ("below the lowest dose", 0.3)


@pytest.mark.parametrize(("protocol", "response"), [("etap", "1.349 SD"), ("ntp", "for 1 SD")])
def test_the_agencies_screen_by_williams_test_and_use_the_six_models(protocol, response):
    data = dataset(np.vstack([VALUES[:30], 8 + (VALUES[30:60] - 8) / 10]))
    tables = run(data, protocol=protocol)
    assert set(tables["bmd"]["gene"]) <= {f"g{gene}" for gene in range(30)}
    assert set(tables["bmd-models"]["model"]) == {
        "linear",
        "poly2",
        "power",
        "hill",
        "exp3",
        "exp5",
    }
    assert response in WORKFLOW.methods(data, settings(protocol=protocol))


@pytest.mark.parametrize(
    ("labels", "column", "message"),
    [
        (["control", "low", "low", "mid", "mid", "high", "high"], "dose", "only give their order"),
        ([1, 2, 3, 4, 5, 6, 7], "dose", "only give their order"),
        (["control", *(f"dose{k}" for k in range(1, 7))], "dose", "only give their order"),
        (["control", -9, -8, -7, -6, -5, -4], "dose", "not their logarithms"),
        ([0, 0.5, 1, 1.5, 2, 2.5, 3], "log10 dose", "not their logarithms"),
        ([0, 0, 0, 5, 5, 5, 5], "dose", "at least three levels"),
    ],
)
def test_doses_that_are_not_amounts_are_refused(labels, column, message):
    with pytest.raises(InputError, match=message):
        run(dataset(VALUES[:20], labels, column=column))
