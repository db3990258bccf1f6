"""What the linkage workflow does by default with awkward traits and designs."""

import dataclasses
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

from exprism.engine.data.dataset import Dataset
from exprism.engine.data.readers.families import read_families
from exprism.engine.data.readers.study import read_study
from exprism.engine.errors import InputError
from exprism.engine.genetics.family_variances import STRICT_P
from exprism.engine.genetics.scores import normal_where_needed, tied_share
from exprism.engine.genetics.variance_components.significance import thresholds
from exprism.engine.workflows.linkage import WORKFLOW
from exprism.engine.workflows.linkage.eqtl_map import hotspots, transcript_peaks
from exprism.engine.workflows.linkage.experiment import false_peaks, peaks
from exprism.engine.workflows.linkage.gene_positions import gene_positions
from exprism.engine.workflows.linkage.scans import heritabilities
from exprism.engine.workflows.linkage.traits import candidates, transcript_traits
from exprism.engine.workflows.linkage_settings import LinkageSettings

from support import null_studies as null


@cache
def sibships():
    return null.genotyped(null.sibships(30, 5), np.random.default_rng(0), 4, 40, 100, with_x=True)


def run(families, study=None, **changes):
    data, settings = Dataset.of(study, families), LinkageSettings(**{"grid": 10, **changes})
    return WORKFLOW.tables(data, settings), " ".join(WORKFLOW.notes(data, settings))


def normal(count, seed=0):
    return null.polygenic(sibships(), count, np.random.default_rng(seed))


def test_only_the_traits_that_need_it_become_normal_scores():
    random = np.random.default_rng(0)
    values, age = random.normal(size=(400, 200)), random.lognormal(size=(200, 1))
    values[:50], values[50:100] = np.exp(values[:50]), np.sinh(2 * values[50:100])
    values[50:] += 5 * age.T
    scores, changed = normal_where_needed(values, age, np.ones(200, bool))
    assert changed[:100].all() and changed[100:].mean() < 0.02
    np.testing.assert_array_equal(scores[~changed], values[~changed])
    assert normal_where_needed(scores, age, np.ones(200, bool))[1].mean() < 0.02


def test_skewed_traits_are_named_and_give_no_false_peak():
    families = null.with_traits(sibships(), np.r_[normal(1), np.exp(1.5 * normal(40, 1))])
    (tables, notes), (raw, _) = (
        run(families),
        run(families, normal_scores=False, equal_variances=False),
    )
    assert "heavy-tailed: 40 traits, 't1', 't2'" in notes
    assert "significant" not in set(tables["peaks"]["significance"])
    assert "significant" in set(raw["peaks"]["significance"])
    pd.testing.assert_frame_equal(
        tables["lod"].query("trait == 't0'"), raw["lod"].query("trait == 't0'")
    )


def test_trios_are_said_to_hold_no_linkage_information():
    random = np.random.default_rng(0)
    for children in (1, 2):
        families = null.genotyped(null.sibships(12, children), random, 1, 10, 50)
        notes = run(null.with_traits(families, null.polygenic(families, 1, random)))[1]
        assert ("the scan cannot find a locus" in notes) == (children == 1)


def unequal(values, seed=0):
    """Each family's standard deviation times a log-normal factor."""
    family = pd.factorize(sibships().people["family"])[0]
    return values * np.random.default_rng(seed).lognormal(0, 0.6, (len(values), 30))[:, family]


def test_families_of_unequal_variance_are_rescaled_for_linkage_alone():
    families = null.with_traits(sibships(), np.r_[normal(1), unequal(normal(100, 1))])
    (tables, notes), (raw, raw_notes) = run(families), run(families, equal_variances=False)
    assert re.search(r"differ in variance: (9\d|100) traits, 't1', 't2'", notes)
    assert "differ in variance" not in raw_notes
    false, raw_false = ((each["lod"]["p"] < 0.01).mean() for each in (tables, raw))
    assert false < 0.012 and raw_false > 0.02
    pd.testing.assert_frame_equal(tables["heritability"], raw["heritability"])
    pd.testing.assert_frame_equal(*(each["lod"].query("trait == 't0'") for each in (tables, raw)))
    methods = WORKFLOW.methods(Dataset.of(families=families), LinkageSettings(grid=10))
    assert "unequal variance between families" in methods and " 0 people" not in methods


def test_transcripts_are_rescaled_only_where_families_differ_in_variance():
    alike, differing = (null.as_study(sibships(), 8 + v) for v in (normal(60), unequal(normal(60))))
    assert "differ in variance" not in run(sibships(), alike, all_transcripts=True)[1]
    tables, notes = run(sibships(), differing, all_transcripts=True, transcript_lod=0)
    assert re.search(r"differ in variance: [56]\d traits", notes)
    assert (tables["lod"]["p"] < 0.01).mean() < 0.012


def test_a_mild_difference_in_variance_is_found_by_the_traits_together():
    family = pd.factorize(sibships().people["family"])[0]
    mild = normal(40) * np.random.default_rng(0).lognormal(0, 0.2, (40, 30))[:, family]
    together = candidates(
        Dataset.of(families=null.with_traits(sibships(), mild)), LinkageSettings()
    )
    assert len(together.rescaled()) > 20
    copies = together.take(np.zeros(40, int))
    assert copies.lod_inflation() == pytest.approx(together.take([0]).lod_inflation())


def test_one_trait_of_unequal_variance_leaves_the_others_as_they_are():
    values = np.r_[normal(20), unequal(normal(1, 1))]
    traits = candidates(
        Dataset.of(families=null.with_traits(sibships(), values)), LinkageSettings()
    )
    assert traits.rescaled() == ["t20"] and traits.lod_inflation() == 1


def test_a_difference_too_mild_to_rescale_raises_the_lines_and_leaves_the_lods():
    random, people = np.random.default_rng(0), null.sibships(70, 4)
    families = null.genotyped(people, random, markers=30)
    mild = null.polygenic(families, 30, random) * (1 + 0.5 * (np.arange(420) // 6 % 2))
    data, settings = Dataset.of(families=null.with_traits(families, mild)), LinkageSettings(grid=5)
    alone = dataclasses.replace(candidates(data, settings), variance_levels=np.full(30, STRICT_P))
    assert len(alone.rescaled()) < 8
    chance = false_peaks(alone, settings)
    # Variances of 1 and 2.25 have a squared coefficient of variation of 0.148.
    assert chance.inflation == pytest.approx(1.148, abs=0.04)
    assert chance.thresholds(1).significant > 3
    assert dataclasses.replace(chance, inflation=1).thresholds(1) == thresholds(1)


@pytest.mark.parametrize("parents_measured", [False, True])
def test_an_unrecorded_batch_that_follows_the_families_gives_no_peaks(parents_measured):
    people, random = sibships().people, np.random.default_rng(0)
    family = pd.factorize(people["family"])[0]
    values = normal(30) + 3 * random.normal(size=(30, 10))[:, family // 3]
    values[0], values[1] = null.polygenic(sibships(), 1, random, (0.95, 0.95)), np.sin(family)
    values[:, (people["father"] == "") & (not parents_measured)] = np.nan
    families = null.with_traits(sibships(), values)
    (tables, notes), (raw, _) = run(families), run(families, equal_variances=False)
    assert re.search(r"heredity can explain, .* in 2\d traits, 't1', 't2'", notes)
    assert (tables["lod"]["p"] < 0.01).mean() < 0.015 < 0.05 < (raw["lod"]["p"] < 0.01).mean()
    assert "t1" not in set(tables["lod"]["trait"])
    pd.testing.assert_frame_equal(tables["heritability"], raw["heritability"])
    pd.testing.assert_frame_equal(*(each["lod"].query("trait == 't0'") for each in (tables, raw)))


def with_litters(values, spread):
    """Plus an environment that each family's children share."""
    people = sibships().people
    litters = np.random.default_rng(0).normal(0, spread, (len(values), 30))
    return values + litters[:, pd.factorize(people["family"])[0]] * people["father"].ne("").values


def test_an_environment_that_only_sibs_share_gives_no_peaks():
    families = null.with_traits(sibships(), np.r_[normal(1), with_litters(normal(60, 1), 1.2)])
    (tables, notes), (raw, raw_notes) = run(families), run(families, equal_variances=False)
    assert re.search(r"share a litter or a home, in 60 traits, 't1', 't2'", notes)
    assert "litter" not in raw_notes
    assert (tables["lod"]["p"] < 0.01).mean() < 0.012 < 0.02 < (raw["lod"]["p"] < 0.01).mean()
    pd.testing.assert_frame_equal(tables["heritability"], raw["heritability"])
    pd.testing.assert_frame_equal(*(each["lod"].query("trait == 't0'") for each in (tables, raw)))


def test_transcripts_find_a_mild_environment_of_sibs_together():
    def levelled(values):
        data = Dataset.of(null.as_study(sibships(), 8 + values), sibships())
        return len(transcript_traits(data, LinkageSettings()).sibships_levelled())

    assert levelled(normal(100)) == 0
    assert levelled(np.r_[normal(99), with_litters(normal(1, 1), 2)]) == 1
    assert levelled(with_litters(normal(100), 0.45)) > 50


def test_twins_gaps_and_a_major_locus_are_not_taken_for_unequal_variances():
    random, people = np.random.default_rng(0), null.sibships(120, 3)
    twins = people["person"].str.fullmatch(r"\d*[02468]c[01]")
    families = null.genotyped(people.assign(twin=people["family"].where(twins, "")), random, 1, 100)
    values = null.polygenic(families, 200, random, (0, 0.95))
    values[:100] += 1.4 * families.genotypes.sum(axis=2).T
    values[random.random(values.shape) < 0.2] = np.nan
    values[::2, people["father"] == ""] = np.nan
    traits = candidates(Dataset.of(families=null.with_traits(families, values)), LinkageSettings())
    assert len(traits.rescaled()) <= 3 and not traits.sibships_levelled()


def test_the_share_of_ties_passes_over_gaps():
    values = np.array([[1, 2, 2, 2], [np.nan, np.nan, 1, 2], [np.nan, 0, 3, 0]])
    assert tied_share(values) == pytest.approx([3 / 4, 1 / 2, 2 / 3])


def test_a_trait_that_is_mostly_ties_is_counted_and_not_scanned():
    families = null.with_traits(sibships(), np.r_[normal(1), np.maximum(normal(1, 1), 1)])
    tables, notes = run(families, first_trait="t0", second_trait="t1")
    assert tables["heritability"]["scanned"].tolist() == [True, False]
    assert "most people have one value: 1 trait, 't1'" in notes
    assert "lod" not in tables["bivariate"]
    assert run(families, most_ties=1)[0]["heritability"]["scanned"].all()


def test_zero_counts_are_ties_whatever_the_library_size():
    counts = null.sparse_counts(normal(60), np.random.default_rng(0))
    study = null.as_study(sibships(), counts)
    tables, notes = run(sibships(), study, all_transcripts=True, min_count=0, keep_undetected=True)
    scanned = set(tables["heritability"].query("scanned and kind == 'transcript'")["trait"])
    sparse = set(study.genes[(counts == 0).mean(axis=1) > 0.5])
    assert len(sparse) > 10 and scanned == set(study.genes) - sparse
    assert "Neither clustered nor scanned" in notes


def test_text_and_binary_columns_are_covariates():
    random = np.random.default_rng(0)
    factors = pd.DataFrame(
        {"site": random.choice(["a", "b", "c"], 210), "ill": random.choice(["1", "2"], 210)}
    )
    factors.loc[0, "site"] = ""
    effects = 4.0 * (factors["site"] == "b") - 3 * (factors["ill"] == "2")
    plain, shifted = (
        dataclasses.replace(null.with_traits(sibships(), normal(1) + more), factors=factors)
        for more in (0, effects.to_numpy())
    )
    (one, _), (other, notes) = (run(each, covariates=("site", "ill")) for each in (plain, shifted))
    np.testing.assert_allclose(one["lod"]["lod"], other["lod"]["lod"], atol=1e-4)
    assert "for want of a covariate: 1 person" in notes


def test_only_a_trait_that_plainly_differs_by_sex_is_adjusted_for_it():
    male = (sibships().people["sex"] == 1).to_numpy()
    values = np.r_[normal(1), normal(1, 1) + 2 * male, np.maximum(normal(1, 2) + 2 * male, 1.5)]
    families = null.with_traits(sibships(), values)
    (tables, notes), (raw, raw_notes) = run(families), run(families, covariates=())
    assert "between the sexes: 1 trait, 't1'" in notes and "sexes" not in raw_notes
    assert "most people have one value: 1 trait, 't2'" in notes
    pd.testing.assert_frame_equal(*(each["lod"].query("trait == 't0'") for each in (tables, raw)))
    fitted = run(families, covariates=("sex",))[0]
    lods = [each["lod"].query("trait == 't1'")["lod"] for each in (tables, fitted, raw)]
    assert (lods[0] - lods[1]).abs().max() < 0.1 < (lods[2] - lods[1]).abs().max()
    coded = dataclasses.replace(families, covariates=pd.DataFrame({"gender": 1.0 * male}))
    assert "sexes" not in run(coded)[1]


def test_a_transcript_that_differs_by_sex_makes_it_a_covariate():
    values = normal(12) + 8
    values[3] += 3 * (sibships().people["sex"] == 1).to_numpy()
    study = null.as_study(sibships(), values)
    assert "plainly affects 1 trait, 'g3'" in run(sibships(), study)[1]
    assert "Sex is" not in run(sibships(), study, adjust=("none",))[1]


def test_a_difference_between_generations_is_removed_unless_a_covariate_explains_it():
    people = sibships().people
    plain = null.polygenic(sibships(), 2, np.random.default_rng(0), (0.6, 0.6))
    parent, male = (people["father"] == "").to_numpy(), (people["sex"] == 1).to_numpy()
    families = null.with_traits(sibships(), plain + np.outer([0, 2], 1.0 * parent + male))
    (tables, notes), (raw, _) = run(families), run(families, covariates=())
    assert "between generations: 1 trait, 't1'" in notes and "sexes: 1 trait, 't1'" in notes
    pd.testing.assert_frame_equal(*(each["lod"].query("trait == 't0'") for each in (tables, raw)))
    truth = run(null.with_traits(sibships(), plain))[0]
    h2 = [each["heritability"]["h2"][1] for each in (tables, truth, raw)]
    assert h2[0] == pytest.approx(h2[1], abs=0.03) and h2[2] < h2[1] / 3
    age = pd.DataFrame({"age": 10 + 30 * parent + np.arange(210) % 7})
    assert "generations" not in run(dataclasses.replace(families, covariates=age))[1]


def test_a_transcript_that_differs_between_generations_makes_that_a_covariate():
    values = null.polygenic(sibships(), 12, np.random.default_rng(0), (0.6, 0.6)) + 8
    values[3] += 2 * (sibships().people["father"] == "").to_numpy()
    study = null.as_study(sibships(), values)
    tables, notes = run(sibships(), study, also_scan=("g3",))
    raw, raw_notes = run(sibships(), study, also_scan=("g3",), adjust=("none",))
    assert "Generation is a covariate, as it plainly affects 1 trait, 'g3'" in notes
    assert "Generation" not in raw_notes
    assert tables["heritability"]["h2"].iloc[-1] > raw["heritability"]["h2"].iloc[-1] + 0.2


def test_people_of_unknown_sex_neither_stop_the_adjustment_nor_are_lost_to_it():
    people = sibships().people
    values = normal(12) + 8
    values[3] += 3 * (people["sex"] == 1).to_numpy()
    unknown = people.assign(sex=people["sex"].mask(people.index % 14 == 6, 0))
    families = dataclasses.replace(sibships(), people=unknown)
    assert "between the sexes: 1 trait, 't3'" in run(null.with_traits(families, values))[1]
    tables, notes = run(families, null.as_study(families, values), also_scan=("g3",))
    assert "plainly affects 1 trait, 'g3'" in notes
    assert set(tables["heritability"]["people"]) == {210}


def test_a_batch_does_not_make_heritable_traits_count_as_weak():
    random, batch = np.random.default_rng(0), np.arange(210) % 10
    values = null.polygenic(sibships(), 8, random, (0.8, 0.9))
    values += 2 * random.normal(size=(8, 10))[:, batch]
    families = null.with_traits(sibships(), np.r_[values, random.normal(size=(4, 210))])
    tables, _ = run(dataclasses.replace(families, factors=pd.DataFrame({"run": batch.astype(str)})))
    assert tables["heritability"]["h2"][:8].median() < 0.35
    assert tables["thresholds"]["traits"].tolist() == [8] * 8 + [12] * 4


def test_a_batch_in_the_phenotype_file_is_a_variance_component():
    random, batch = np.random.default_rng(0), np.arange(210) // 21
    values = random.normal(size=(20, 210)) + random.normal(size=(20, 10))[:, batch]
    families = null.with_traits(sibships(), values)
    families = dataclasses.replace(families, factors=pd.DataFrame({"Batch": batch.astype(str)}))
    data = Dataset.of(families=families)
    fits, naive = (
        heritabilities(data, LinkageSettings(shared_environment=b)) for b in (True, False)
    )
    assert fits["h2"].mean() < 0.06 and naive["h2"].mean() > 0.4
    assert fits["batch"].mean() == pytest.approx(0.45, abs=0.1)


def test_households_that_mimic_genes_are_named():
    people = sibships().people.assign(household=lambda table: table["family"])
    values = np.where(people["father"] == "", np.nan, normal(1))
    tables, notes = run(dataclasses.replace(null.with_traits(sibships(), values), people=people))
    assert tables["heritability"]["confounded"].all()
    assert "cannot tell a shared household from shared genes" in notes


@pytest.mark.parametrize("parents_measured", [False, True])
def test_a_cross_has_no_heritability_and_is_sent_to_r_qtl(parents_measured):
    random = np.random.default_rng(0)
    cross = null.genotyped(null.sibships(1, 60), random, 1, 5)
    values = random.normal(size=(1, 62))
    values[:, : 0 if parents_measured else 2] = np.nan
    data = Dataset.of(families=null.with_traits(cross, values))
    assert heritabilities(data, LinkageSettings())[["h2", "se"]].isna().all(axis=None)
    with pytest.raises(InputError, match=r"not estimable.*R/qtl"):
        WORKFLOW.tables(data, LinkageSettings())


def test_traits_that_are_hardly_heritable_do_not_raise_the_lines_of_the_others():
    random = np.random.default_rng(0)
    values = np.r_[
        null.polygenic(sibships(), 29, random, (0.8, 0.9)), random.normal(size=(71, 210))
    ]
    families = null.with_traits(sibships(), values)
    lines = run(families)[0]["thresholds"]
    assert lines["traits"].tolist() == [29] * 29 + [100] * 71
    assert lines["significant"][99] == thresholds(100).significant
    paper = run(families, min_h2=0.35)[0]["thresholds"]
    pd.testing.assert_frame_equal(paper, lines[:29])
    assert paper.loc[0, ["suggestive", "significant"]].round(2).tolist() == [3.36, 4.39]
    methods = WORKFLOW.methods(Dataset.of(families=families), LinkageSettings(grid=10))
    assert "29 traits with h² ≥ 0.35" in methods and "all 100 traits" in methods


def test_the_larger_the_study_the_weaker_the_traits_that_count():
    random, people = np.random.default_rng(0), null.sibships(60, 8)
    families = null.genotyped(people, random, 4, 100, 50)
    values = null.polygenic(families, 1, random)
    few = np.where(np.arange(600) < 100, values, np.nan)
    data = (Dataset.of(families=null.with_traits(families, v)) for v in (values, few))
    settings = LinkageSettings()
    limits = [false_peaks(candidates(each, settings), settings).weak_h2 for each in data]
    # Each of a sibship's 28 pairs has a variance of 1/8 in IBD sharing.
    assert limits == pytest.approx([np.sqrt(4 * np.log(10) / (60 * 28 / 8)), 0.35], abs=0.015)


def test_permutations_set_the_thresholds_and_give_genome_wide_p_values():
    values = normal(5)
    values[0] += 2 * sibships().genotypes[:, 140].sum(axis=1)
    tables, _ = run(null.with_traits(sibships(), values), permutations=100)
    top, lines = tables["peaks"].iloc[0], tables["thresholds"]
    assert (top["trait"], top["chromosome"], top["significance"]) == ("t0", "X", "significant")
    assert top["experiment_wide_p"] == pytest.approx(1 / 101)
    # Four short chromosomes need less than the LOD 3 of a whole genome.
    assert lines["trait_wise"].between(1, 2.6).all() and lines["trait_wise"].nunique() == 5
    assert (lines["significant"] > lines["trait_wise"]).all()
    with pytest.raises(InputError, match="at least 20 permutations"):
        run(null.with_traits(sibships(), values), permutations=5)


def test_genes_are_placed_between_their_flanking_markers():
    markers = sibships().markers.assign(position_bp=lambda t: 1e6 + 1e4 * t["position_cm"] ** 2)
    places = [
        ("1", "26000000", "+"),
        ("chrX", "5", "-"),
        ("2", "111000000", ""),
        ("9", "7000000", "+"),
    ]
    annotations = pd.DataFrame(places, columns=["chromosome", "start", "strand"])
    annotations["end"] = ["27000000", "65000000", "", "7000900"]
    study = dataclasses.replace(null.as_study(sibships(), normal(4) + 8), annotations=annotations)
    data = Dataset.of(study, dataclasses.replace(sibships(), markers=markers))
    positions = gene_positions(data, LinkageSettings())
    assert positions["gene_chromosome"].tolist() == ["1", "X", "2", "9"]
    assert positions["gene_cm"].tolist() == pytest.approx([50, 80, 110, 7], abs=0.05)


def faults(shared, pedigree, traits=None, expression=None):
    folder = shared / "faults" / "families"
    study = expression and read_study([folder / expression])
    return Dataset.of(study, read_families(folder / pedigree, traits and folder / traits))


@pytest.mark.parametrize(("name", "h2"), [("pb", 0.6), ("hh", 0), ("tw", 0.8)])
def test_heritability_with_probands_households_and_twins(shared, name, h2):
    table = heritabilities(faults(shared, f"{name}.csv", f"{name}.phen"), LinkageSettings())
    assert table["h2"][0] == pytest.approx(h2, abs=0.03)


def test_the_null_studies_have_no_locus_and_no_hotspot(shared):
    settings = LinkageSettings(all_transcripts=True, grid=4)
    skewed = peaks(faults(shared, "skew.bed", "skew.csv.gz"), settings)
    counts = transcript_peaks(faults(shared, "rna.bed", expression="counts.csv.gz"), settings)
    assert "significant" not in {*skewed["significance"], *counts["significance"]}
    assert hotspots(faults(shared, "cis.bed", expression="hot.csv.gz"), settings).empty


def test_undeclared_twins_are_all_named_and_give_no_locus(shared):
    tables = WORKFLOW.tables(faults(shared, "mz.bed", "mz.csv.gz"), LinkageSettings(grid=4))
    assert tables["sample-checks"]["finding"].tolist() == ["identical twins"] * 15
    assert "significant" not in set(tables["peaks"]["significance"])


def test_loci_at_their_genes_are_cis(shared):
    data = faults(shared, "cis.bed", expression="cis.csv.gz")
    best = transcript_peaks(data, LinkageSettings()).drop_duplicates("trait").query("lod > 5")
    assert (best["acts"] == "cis").mean() > 0.97


def test_x_linked_lods_and_shares_are_minxs(shared):
    folder = shared / "families-x"
    families = read_families(*(folder / f"study.{kind}" for kind in ("ped", "dat", "map", "freq")))
    tables, minx = run(families, grid=5)[0], pd.read_csv(folder / "minx-lod.csv")
    pd.testing.assert_frame_equal(tables["lod"][minx.columns], minx, atol=0.001, check_dtype=False)
    shares = pd.read_csv(folder / "minx-heritability.csv", index_col=0)
    np.testing.assert_allclose(tables["heritability"][shares.columns], shares, atol=0.001)
