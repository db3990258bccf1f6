"""What preparation does unasked, on simulated studies of four doses in triplicate."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ttest_ind

from exprism.engine.data.dataset import Dataset
from exprism.engine.data.preparation.settings import Preparation
from exprism.engine.data.preparation.steps import normalisation_in_force, prepared
from exprism.engine.data.study import Study
from exprism.engine.errors import InputError

DOSE = np.repeat([0, 1, 2, 3], 3)
TOP = DOSE == 3


def simulated(seed, rising=0.0, effects=(0.5, 2), genes=2000):
    """The first share of the genes rise with the dose."""
    rng = np.random.default_rng(seed)
    noise = rng.uniform(0.12, 0.3, (genes, 1)) * rng.normal(size=(genes, 12))
    values = rng.normal(9, 1.5, (genes, 1)) + noise
    count = int(rising * genes)
    values[:count] += rng.uniform(*effects, (count, 1)) * DOSE / 3
    return values


def dataset(values, scale="log", genes=None, **factors):
    frame = pd.DataFrame(values if scale != "intensity" else 2**values, genes)
    return Dataset.of(Study.from_frame(frame, pd.DataFrame(factors or {"dose": DOSE}), scale))


def method(data):
    return normalisation_in_force(data, Preparation()).method


def bias_of_last_genes(data):
    """The mean change at the top dose, in genes that do not respond."""
    values = prepared(data, Preparation()).values[-500:]
    return abs(np.nanmean(values[:, TOP]) - np.nanmean(values[:, DOSE == 0]))


@pytest.mark.parametrize("scale", ["log", "intensity"])
@pytest.mark.parametrize("effects", [(0.5, 2), (1, 1), (0.3, 0.3), (0.1, 0.6)])
@pytest.mark.parametrize("rising", [0, 0.2, 0.4, 0.6, 0.75])
def test_level_samples_are_left_alone_however_one_sided_the_response(rising, effects, scale):
    assert method(dataset(simulated(1, rising, effects), scale)) == "none"


@pytest.mark.parametrize("rising", [0, 0.1, 0.3])
@pytest.mark.parametrize("brighter", [0.25, 0.4, -0.6])
def test_a_brighter_condition_is_levelled(brighter, rising):
    assert bias_of_last_genes(dataset(simulated(2, rising) + brighter * TOP)) < 0.04


@pytest.mark.parametrize("brighter", [0.5, -0.5])
def test_a_brighter_condition_is_levelled_beside_nearly_half_of_the_genes_rising(brighter):
    assert bias_of_last_genes(dataset(simulated(2, 0.45, (1, 3)) + brighter * TOP)) < 0.04


def test_a_list_of_genes_that_rise_or_fall_is_left_alone():
    rng = np.random.default_rng(2)
    effects = rng.uniform(0.8, 1.1, (2000, 1)) * rng.choice([-1, 1], (2000, 1))
    assert method(dataset(simulated(2) + effects * DOSE / 3)) == "none"


def test_a_very_large_uniform_change_is_brightness_only_in_raw_intensities():
    assert method(dataset(simulated(3) + TOP)) == "shift"
    values = simulated(3) + 2 * TOP
    assert (method(dataset(values)), method(dataset(values, "intensity"))) == ("none", "shift")
    assert "taken for a response" in " ".join(prepared(dataset(values), Preparation()).notes)


def test_a_large_shift_among_uneven_logs_and_a_gain_that_follows_the_dose_are_removed():
    uneven = simulated(3) + np.random.default_rng(3).normal(0, 0.15, 12)
    assert bias_of_last_genes(dataset(uneven + 0.6 * DOSE)) < 0.04
    assert method(dataset(9 + (simulated(3) - 9) * (1 + 0.05 * DOSE))) == "quantile"


@pytest.mark.parametrize("top_dose", [0, 3])
@pytest.mark.parametrize(("spread", "rising"), [(0, 500), (1.5, 1000)])
def test_genes_that_rise_are_not_taken_for_a_gain_in_either_order(spread, rising, top_dose):
    rng = np.random.default_rng(5)
    values = rng.normal(9, spread, (2000, 1)) + rng.normal(0, 0.25, (2000, 12))
    values[:rising] += rng.uniform(1.4, 1.8, (rising, 1)) * (1 - abs(DOSE - top_dose) / 3)
    assert method(dataset(values)) == "none"


def test_a_list_of_rising_genes_keeps_its_rise_while_replicates_are_levelled():
    data = dataset(simulated(3, 1, (1, 2), 600) + np.random.default_rng(3).normal(0, 0.15, 12))
    assert method(data) == "shift-within"
    assert bias_of_last_genes(data) == pytest.approx(1.5, abs=0.3)


def test_tmm_and_quantiles_are_corrected_where_a_response_drags_them():
    rng, values = np.random.default_rng(3), simulated(3, 0.35, (1, 2))
    counts = dataset(rng.poisson(2 ** (values + rng.normal(0, 0.4, 12))), "counts")
    stretched = dataset(values * rng.normal(1, 0.08, 12))
    assert (method(counts), method(stretched)) == ("tmm-shift", "quantile-unchanged")
    assert max(bias_of_last_genes(counts), bias_of_last_genes(stretched)) < 0.05
    assert method(dataset(rng.poisson(2 ** simulated(3, 0.05)), "counts")) == "tmm"


@pytest.mark.parametrize("falling", [0, 0.5])
@pytest.mark.parametrize("size", [1.5, 3])
def test_quantiles_leave_no_false_changes_beside_many_true_ones(size, falling):
    rng, values = np.random.default_rng(11), simulated(11)
    values[:660] += size * rng.choice([1, -1], (660, 1), p=[1 - falling, falling]) * DOSE / 3
    values *= rng.normal(1, 0.08, 12)
    values[rng.random(values.shape) < 0.02] = np.nan

    def false_share(settings):
        unchanged = prepared(dataset(values), settings).values[660:]
        unchanged = unchanged[np.ptp(unchanged, axis=1) > 0.1]
        return np.mean(ttest_ind(unchanged[:, :6], unchanged[:, 6:], axis=1).pvalue < 0.05)

    assert false_share(Preparation()) < 0.07 < false_share(Preparation(normalise="quantile"))


@pytest.mark.parametrize("samples", [2, 12])
def test_quantiles_of_unchanged_genes_can_be_chosen_for_any_study(samples):
    data = dataset(simulated(11, genes=6)[:, :samples], dose=DOSE[:samples])
    assert np.isfinite(prepared(data, Preparation(normalise="quantile-unchanged")).values).all()


@pytest.mark.parametrize("genes", [100, 200])
def test_tmm_is_corrected_on_a_small_panel_and_only_where_it_is_dragged(genes):
    rng = np.random.default_rng(12)
    falling, level = (
        dataset(rng.poisson(2 ** (simulated(12, share, (-2.5, -1.5), genes) - 2)), "counts")
        for share in (0.4, 0)
    )
    assert (method(falling), method(level)) == ("tmm-shift", "tmm")
    unchanged = prepared(falling, Preparation()).values[genes // 2 :]
    assert abs(unchanged[:, TOP].mean() - unchanged[:, DOSE == 0].mean()) < 0.1


def test_a_qpcr_panel_without_housekeeping_genes_is_levelled_if_loading_varies():
    cycles = 15 + simulated(3, 0.2, genes=90)
    loading = np.random.default_rng(3).normal(0, 0.7, 12)
    assert method(dataset(cycles, "ct")) == "none"
    values = prepared(dataset(cycles + loading, "ct"), Preparation()).values
    assert np.ptp(values[18:].mean(axis=0)) < 0.2


@pytest.mark.parametrize("rising", [0, 0.25, 0.5])
def test_uneven_samples_are_levelled_by_their_unchanged_genes(rising):
    rng = np.random.default_rng(4)
    values = simulated(4, rising) + rng.normal(0, 0.4, 12)
    values[rng.random(values.shape) < 0.05] = np.nan
    assert method(dataset(values)) == "shift"
    assert bias_of_last_genes(dataset(values)) < 0.04


def test_a_graded_response_of_every_gene_is_kept():
    assert method(dataset(simulated(4, 1, (0.5, 2.5)), "intensity")) == "none"


def test_samples_without_replicates_or_in_pairs_are_levelled_too():
    rng = np.random.default_rng(4)
    uneven = simulated(4, 0.1) + rng.normal(0, 0.6, 12)
    assert bias_of_last_genes(dataset(uneven, dose=np.arange(12))) < 0.04
    paired = simulated(4, 0.1) + rng.normal(0, 0.7, (2000, 3))[:, np.arange(12) % 3]
    assert method(dataset(paired)) == "none"
    assert bias_of_last_genes(dataset(paired + 0.3 * TOP)) < 0.04


def test_replicates_of_different_spread_get_one_distribution():
    stretch = np.random.default_rng(5).uniform(0.8, 1.2, 12)
    assert method(dataset(simulated(5) * stretch)) == "quantile"


@pytest.mark.parametrize("kind", ["brighter", "uneven", "counts", "gain"])
@pytest.mark.parametrize("effects", [(0.5, 2), (-3, -1)])
def test_a_minority_of_unchanged_genes_is_found_by_its_narrow_peak(kind, effects):
    rng, values = np.random.default_rng(13), simulated(13, 0.75, effects)
    data = {
        "brighter": dataset(values + 0.5 * TOP),
        "uneven": dataset(values + rng.normal(0, 0.4, 12), "intensity"),
        "counts": dataset(rng.poisson(2 ** (values + rng.normal(0, 0.4, 12))), "counts"),
        "gain": dataset(values * rng.normal(1, 0.08, 12)),
    }[kind]
    values = prepared(data, Preparation()).values[-450:]
    assert abs(values[:, TOP].mean() - values[:, DOSE == 0].mean()) < 0.06


def test_an_unbalanced_batch_does_not_blur_the_peak_of_unchanged_genes():
    rng, batch = np.random.default_rng(16), np.array([-1, -1, 1, -1, -1, 1, -1, 1, 1, -1, 1, 1])
    effects = rng.normal(0, 0.8, (2000, 1))
    values = simulated(16, 0.65) + effects * batch + rng.normal(0, 0.4, 12)
    assert bias_of_last_genes(dataset(values, dose=DOSE, batch=batch)) < 0.1


def test_skewed_noise_does_not_pass_for_uneven_samples():
    rng = np.random.default_rng(17)
    assert (
        method(dataset(rng.normal(9, 1.5, (2000, 1)) + rng.lognormal(-1, 0.8, (2000, 12))))
        == "none"
    )


@pytest.mark.parametrize("genes", [60, 150])
@pytest.mark.parametrize("rising", [0, 0.4])
@pytest.mark.parametrize("uneven", [0, 0.4])
def test_a_panel_is_levelled_by_its_unchanged_genes(genes, rising, uneven):
    loading = np.random.default_rng(14).normal(0, uneven, 12) + 0.5 * TOP
    level = simulated(14, rising, (1, 3), genes)
    removed = level + loading - prepared(dataset(level + loading), Preparation()).values
    assert np.ptp(removed[0] - loading) < 0.25
    assert abs((removed[0] - loading) @ (TOP * 1.0 - (DOSE == 0))) / 3 < 0.1


@pytest.mark.parametrize("genes", [40, 150])
@pytest.mark.parametrize("rising", [0.7, 1])
def test_a_selected_panel_keeps_its_response(genes, rising):
    assert {method(dataset(simulated(seed, rising, (1, 3), genes))) for seed in range(5)} == {
        "none"
    }


@pytest.mark.parametrize("scale", ["intensity", "counts"])
def test_a_panel_in_which_every_target_responds_is_referred_to_its_housekeeping_genes(scale):
    rng, values = np.random.default_rng(15), simulated(15, 0.9, (1, 1), 30)
    values[-3:] += 2
    values += rng.normal(0, 0.5, 12)
    genes = [*(f"g{i}" for i in range(27)), "ACTB", "GUSB", "HPRT1"]
    data = dataset(rng.poisson(2**values) if scale == "counts" else values, scale, genes)
    targets = prepared(data, Preparation()).values[:27]
    assert targets[:, TOP].mean() - targets[:, DOSE == 0].mean() == pytest.approx(1, abs=0.25)


def test_tiny_panels_two_colour_arrays_and_a_choice_are_respected():
    uneven = simulated(6) + np.random.default_rng(6).normal(0, 0.4, 12)
    assert method(dataset(uneven[:15])) == "none"
    assert method(dataset(uneven, array=np.arange(12) // 2, dye=["red", "green"] * 6)) == "none"
    assert_array_equal(prepared(dataset(uneven), Preparation(normalise="none")).values, uneven)


def test_genes_at_a_floor_follow_neither_a_stray_value_nor_the_normalisation():
    values = np.maximum(simulated(7) + 0.5 * TOP, 8)
    values[:3] = 8
    values[1, -1], values[2, TOP] = 8.04, 11
    study = prepared(dataset(values), Preparation())
    assert method(dataset(values)) == "shift"
    assert np.ptp(study.values[:3], axis=1).round().tolist() == [0, 0, 3]
    assert not np.ptp(study.values[:2])
    kept = prepared(dataset(values), Preparation(normalise="none", keep_undetected=True))
    assert_array_equal(kept.values, values)
    assert_array_equal(kept.at_floor, values == 8)


def test_rounded_values_have_no_floor():
    assert prepared(dataset(simulated(8).round(1)), Preparation()).at_floor is None


def test_cycles_are_referred_to_housekeeping_genes_where_loading_varies():
    loading = np.random.default_rng(9).normal(0, 1, 12)
    genes = ["ACTB", "Gapdh", *(f"g{i}" for i in range(18))]
    cycles = 15 + simulated(9, genes=20)
    assert method(dataset(cycles, "ct", genes)) == "none"
    data = dataset(cycles + loading, "ct", genes)
    delta = cycles[:2].mean(axis=0) - cycles
    values = prepared(data, Preparation()).values
    assert_allclose(values - values[0, 0], delta - delta[0, 0], atol=1e-9)
    assert np.ptp(prepared(data, Preparation(reference_genes=("G5",))).values[7]) < 1e-9
    with pytest.raises(InputError, match="no gene 'TBP'"):
        prepared(data, Preparation(reference_genes=("TBP",)))


def test_counts_are_filtered_by_the_conditions_and_keep_what_voom_needs():
    counts = np.random.default_rng(10).poisson(200, (50, 12))
    counts[:2] = 0
    counts[0, :6], counts[1, :5] = 50, 50
    data = dataset(counts, "counts", dex=["treated"] * 6 + ["control"] * 6, cell=[*"abc"] * 4)
    study = prepared(data, Preparation()).take_samples(np.array([0, 7]))
    assert study.genes[:2].tolist() == ["0", "2"]
    back = 2**study.voom_values * (study.library_sizes + 1) / 1e6 - 0.5
    assert_allclose(back, np.delete(counts, 1, axis=0)[:, [0, 7]], atol=1e-9)
    assert study.at_floor[0].tolist() == [False, True]


def test_small_level_panels_without_a_response_are_left_alone():
    chosen = [method(dataset(simulated(seed, genes=25))) for seed in range(100)]
    assert chosen.count("none") >= 98


@pytest.mark.parametrize("genes", [50, 120])
def test_a_list_of_genes_that_rise_with_the_dose_by_similar_amounts_keeps_its_response(genes):
    chosen = [method(dataset(simulated(seed, 1, (0.5, 1), genes))) for seed in range(20)]
    assert chosen.count("none") >= 19


def test_genes_that_respond_alike_and_far_are_not_the_unchanged_ones_of_an_uneven_panel():
    values = simulated(18, 0.6, (-2, 2), 60) + np.random.default_rng(18).normal(0, 0.15, 12)
    assert method(dataset(values + 3 * TOP)) == "none"


def test_a_count_panel_of_genes_that_rise_or_fall_keeps_tmm():
    def panel(seed):
        rng = np.random.default_rng(seed)
        effects = rng.uniform(0.7, 2, (150, 1)) * np.tile([[1], [-1]], (75, 1))
        return dataset(rng.poisson(2 ** (simulated(seed, genes=150) + effects * TOP)), "counts")

    assert [method(panel(seed)) for seed in range(20)].count("tmm") >= 19


@pytest.mark.parametrize("steady", [["ACTB"], ["ACTB", "TBP", "GUSB"]])
def test_housekeeping_genes_that_respond_are_no_references(steady):
    values = simulated(19, 0.6, (1.5, 2), 80) + np.random.default_rng(19).normal(0, 0.4, 12)
    genes = ["GAPDH", "PGK1", *(f"g{i}" for i in range(78 - len(steady))), *steady]
    chosen = normalisation_in_force(dataset(values, genes=genes), Preparation())
    assert chosen.reference_genes == (tuple(steady) if len(steady) >= 3 else ())


def test_housekeeping_genes_that_drift_together_do_not_overrule_a_steady_panel():
    values = simulated(20, 0.1, genes=100)
    values[-3:] += 2 + 0.5 * TOP
    genes = [*(f"g{i}" for i in range(97)), "ACTB", "GAPDH", "B2M"]
    rng = np.random.default_rng(20)
    counts = rng.poisson(2 ** (values + rng.normal(0, 0.4, 12)))
    assert method(dataset(counts, "counts", genes)) == "tmm"


def test_a_level_panel_keeps_a_modest_response_while_some_genes_stay_at_zero():
    def panel(seed):
        values = simulated(seed, genes=100)
        values[:85] += np.random.default_rng(seed).uniform(0.45, 0.75, (85, 1)) * (DOSE > 1)
        return dataset(values, treatment=np.where(DOSE > 1, "treated", "control"))

    assert [method(panel(seed)) for seed in range(20)].count("none") >= 19


def test_counts_with_two_humps_of_rises_and_falls_keep_tmm():
    def panel(seed):
        rng = np.random.default_rng(seed)
        values = simulated(seed, genes=600)
        values[:540] += rng.uniform(0.6, 1, (540, 1)) * np.tile([[1], [-1]], (270, 1)) * TOP
        return dataset(rng.poisson(2**values), "counts")

    assert [method(panel(seed)) for seed in range(20)].count("tmm") >= 18


def count_panel(seed, effects):
    rng = np.random.default_rng(seed)
    values = simulated(seed, genes=len(effects)) + rng.normal(0, 0.25, 12)
    return dataset(rng.poisson(2 ** (values + effects[:, None] * TOP)), "counts")


def test_library_sizes_show_the_unchanged_genes_of_a_count_panel_with_some_falls():
    effects = np.concatenate([np.linspace(0.7, 2.5, 66), np.linspace(-2, -1, 12), np.zeros(42)])
    assert [method(count_panel(seed, effects)) for seed in range(10)].count("tmm-shift") >= 8


def test_library_sizes_keep_a_count_panel_from_following_one_of_two_narrow_humps():
    effects = np.repeat([0.8, -0.8], 60)
    assert [method(count_panel(seed, effects)) for seed in range(10)].count("tmm") >= 8
