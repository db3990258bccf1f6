import dataclasses

import numpy as np
import pytest

from exprism.engine.design.choice import read_design
from exprism.engine.design.gene_model import model_genes
from exprism.engine.design.gene_tests import moderated_test
from exprism.engine.design.hypotheses import Hypotheses
from exprism.engine.design.levels import condition_factor, is_series
from exprism.engine.design.roles import column_roles, condition_groups
from exprism.engine.errors import InputError

from support.designs import sheet, simulated

TWO_GROUPS = "ctl " * 6 + "drug " * 6


@pytest.mark.parametrize(
    ("columns", "conditions"),
    [
        ({"cell": "a a b b c c", "dex": "n y n y n y"}, ("dex",)),
        ({"cell_line": "a a b b c c", "dex": "control treated " * 3}, ("dex",)),
        ({"sex": "f m f m", "diet": "a a b b"}, ("diet",)),
        (
            {"group": "1 1 2 2 3 3 4 4", "genotype": "w w w w k k k k", "diet": "a a b b " * 2},
            ("genotype", "diet"),
        ),
        ({"survival time": "3 9 14 21 40 8", "status": "a b a b a b"}, ("status",)),
        ({"title": "control_1 control_2 x_1 x_2", "dex": "n n y y"}, ("dex",)),
        ({"donor": "healthy1 healthy1 ill1 ill1", "visit": "pre post pre post"}, ("visit",)),
        ({"strain": "a a b b c c", "drug": "mock x " * 3}, ("drug",)),
        ({"time": "0 0 2 2 4 4 8", "cell": "a b a b a b a"}, ("time",)),
        ({"group": "x x y y z z", "extraction_day": "d1 d2 " * 3}, ("group",)),
        ({"cell_line": "HeLa A549 " * 2, "hypoxia": "no no yes yes"}, ("hypoxia",)),
        (
            {"cell_line": "HeLa A549 " * 4, "hypoxia": "no " * 4 + "yes " * 4},
            ("cell_line", "hypoxia"),
        ),
        ({"series": "a b a b", "build": "lean lean obese obese"}, ("build",)),
        ({"arm": "placebo " * 4 + "drug " * 4, "when": "week0 week4 " * 4}, ("arm", "when")),
        ({"harvest_time": "am pm " * 4, "concentration": "0 0 0 0 5 5 5 5"}, ("concentration",)),
        ({"harvest_day": "Mon Tue " * 4, "drug": "a a a a b b b b"}, ("drug",)),
        ({"harvest_time": "2h 8h " * 4, "drug": "a a a a b b b b"}, ("harvest_time", "drug")),
        ({"harvest_time": "am pm " * 3, "donor": "a a b b c c"}, ("harvest_time",)),
        ({"drug": "a a a a b b b b", "conc (ng/ul)": "50 100 " * 4}, ("drug",)),
        ({"time": "0 2 4 8 16"}, ("time",)),
        ({"RIN": "7.1 8.0 6.5 9.2"}, ()),
    ],
)
def test_the_conditions_are_told_from_the_sheet(columns, conditions):
    assert column_roles(sheet(**columns)).conditions == conditions


def test_measurements_are_covariates_and_numbered_blocks_are_not():
    table = sheet(
        treatment=TWO_GROUPS,
        RIN="7,1 8 NA 9 7 8 6 7 8 9 6 7",
        yield_ng="31 45 52 38 61 45 29 70 66 58 49 33",
        donor="1 2 3 4 5 6 1 2 3 4 5 7",
        age="3 12 24 " * 4,
        title=map(str, "abcdefghijkl"),
    )
    roles = column_roles(table)
    assert (roles.covariates, roles.blocks) == (("RIN", "yield_ng"), ("donor", "age"))
    ties = np.random.default_rng(0).integers(30, 70, 200)
    assert column_roles(sheet(hdl=ties)).covariates == ("hdl",)
    assert condition_groups(table).tolist() == [0] * 6 + [1] * 6


@pytest.mark.parametrize(
    ("given", "ordered", "series"),
    [
        ("KO|WT", "WT|KO", False),
        ("obese|lean", "lean|obese", False),
        ("KO mock|WT infected|WT mock", "WT mock|KO mock|WT infected", False),
        ("late|mid|early", "early|mid|late", False),
        ("C|A|B", "A|B|C", False),
        ("siTP53|siNT", "siNT|siTP53", False),
        ("post|pre", "pre|post", False),
        ("yes|no", "no|yes", False),
        ("2 h|30 min|untreated|1 d", "untreated|30 min|2 h|1 d", True),
        ("high|low|vehicle", "vehicle|low|high", True),
        ("mouse10|mouse2|mouse1", "mouse1|mouse2|mouse10", False),
    ],
)
def test_controls_come_first_and_amounts_rise(given, ordered, series):
    labels = given.split("|")
    factor = condition_factor(labels)
    assert factor.levels == tuple(ordered.split("|"))
    assert [factor.levels[code] for code in factor.codes] == labels
    assert is_series(factor.levels) == series


NUISANCES = sheet(
    treatment=TWO_GROUPS,
    batch="x x x y x y x y y y x y",
    RIN="7.1 8.2 6.5 9.0 7.7 8.8 6.1 7.4 8.5 9.3 6.8 7.9",
    animal="1 1 2 2 3 3 4 4 5 5 6 6",
    room="a a a a a a b b b b b b",
)


@pytest.mark.parametrize("acting", [(), ("batch",), ("RIN",), ("animal",), ("batch", "RIN")])
def test_what_matters_is_adjusted_for_and_nothing_else(acting):
    for seed in range(5):
        study = simulated(NUISANCES, seed=seed, missing=0.02, **dict.fromkeys(acting, 0.7))
        design = read_design(study)
        assert design.adjusted == acting
        assert (design.random_block is not None) == ("animal" in acting)


def test_a_confounded_column_is_named_and_never_adjusted_for():
    design = read_design(simulated(NUISANCES), adjust=["Room", "batch"])
    assert (design.confounded, design.adjusted) == (("room",), ("batch",))
    assert "Confounded with treatment" in design.notes[0]
    assert design.sentence == (
        "Compares 2 conditions (treatment) in 12 samples, adjusting for batch (2 levels)."
    )


def test_a_subject_within_one_factor_and_across_another_is_a_random_block():
    table = sheet(genotype="w " * 6 + "k " * 6, time="0 1 " * 6, mouse="1 1 2 2 3 3 4 4 5 5 6 6")
    design = read_design(simulated(table, mouse=1))
    assert (design.conditions, design.random_block[0]) == (("genotype", "time"), "mouse")


def with_units(table, units, **effects):
    """A study in which the samples of each unit share an effect; the sheet does not name them."""
    study = simulated(table.assign(unit=units), 2000, unit=2, **effects)
    return dataclasses.replace(study, factors=table)


def test_replicates_numbered_within_each_group_are_the_random_block():
    table = sheet(
        group="ctl " * 9 + "x " * 9, bio_rep="1 1 1 2 2 2 3 3 3 " * 2, tech_rep="1 2 3 " * 6
    )
    study = with_units(table, table["group"] + table["bio_rep"])
    design = read_design(study)
    assert design.adjusted == ("bio_rep within group",)
    assert read_design(study, adjust=design.adjusted).random_block[0] == "bio_rep within group"
    paired = with_units(table, table["group"] + table["bio_rep"], bio_rep=2)
    assert read_design(paired).adjusted == ("bio_rep", "bio_rep within group")


def test_mice_numbered_within_each_genotype_are_followed_over_time():
    table = sheet(genotype="w " * 9 + "k " * 9, time="0 1 2 " * 6, mouse="1 1 1 2 2 2 3 3 3 " * 2)
    design = read_design(with_units(table, table["genotype"] + table["mouse"]))
    assert design.adjusted == ("mouse within genotype",)


def test_sex_is_a_condition_only_where_it_changes_the_response():
    table = sheet(sex="F " * 8 + "M " * 8, treatment="vehicle drug " * 8)
    study = simulated(table, sex=1)
    assert (read_design(study).conditions, read_design(study).adjusted) == (
        ("treatment",),
        ("sex",),
    )
    study.values[:70, 9::2] += 2
    assert read_design(study).conditions == ("sex", "treatment")
    assert read_design(study, adjust=["sex"]).conditions == ("treatment",)


def test_none_adjusts_for_nothing_and_mistakes_are_named():
    study = simulated(NUISANCES, batch=2)
    assert read_design(study, adjust=["None"]).adjusted == ()
    with pytest.raises(InputError, match=r"no column 'plate' to adjust for\. It has: treatment"):
        read_design(study, adjust=["plate"])
    tight = simulated(sheet(treatment="a a b b", batch="x y x y", RIN="7.1 8.3 9.0 6.2"))
    with pytest.raises(InputError, match="leaves no replicates"):
        read_design(tight, adjust=["batch", "RIN"])


def test_a_common_reference_links_arrays_and_is_no_condition():
    table = sheet(array=np.repeat(range(6), 2), dye="r g " * 6, variety="a pool b pool c pool " * 2)
    design = read_design(simulated(table))
    assert design.cells.levels == ("a", "b", "c")
    assert design.within_arrays
    assert (design.residual_df, design.confounded) == (3, ())


def test_a_reference_channel_whose_partner_is_lost_is_still_no_condition():
    table = sheet(array=np.repeat(range(6), 2), dye="r g " * 6, variety="a pool b pool c pool " * 2)
    design = read_design(simulated(table.iloc[1:].reset_index(drop=True)))
    assert design.cells.levels == ("a", "b", "c")
    assert design.within_arrays


def test_a_control_with_a_dye_to_itself_only_links_the_arrays():
    table = sheet(array=np.repeat(range(6), 2), dye="r g " * 6, dose="1 0 10 0 100 0 " * 2)
    design = read_design(simulated(table, dye=2))
    assert design.cells.levels == ("1", "10", "100")
    (note,) = design.notes
    assert "may be dye bias" in note


def test_a_dye_that_is_never_swapped_is_confounded():
    table = sheet(array=np.repeat(range(4), 2), dye="r g " * 4, variety="mutant wt " * 4)
    assert read_design(simulated(table)).confounded == ("dye",)


def p_values(study, design, name):
    return moderated_test(model_genes(study, design), Hypotheses(design).by_name[name]).p


def test_a_batch_that_holds_whole_conditions_confines_the_tests():
    table = sheet(dose=np.repeat([0, 1, 10, 100], 4), plate="a " * 8 + "b " * 8)
    study = simulated(table, 3000, plate=2)
    study.values[:100, 12:] += 2
    design = read_design(study)
    assert design.sentence == "Compares 4 conditions (dose) in 16 samples, within each plate."
    offered = Hypotheses(design)
    assert [pair.name for pair in offered.usual_contrasts] == ["1 vs 0", "100 vs 10"]
    assert offered.is_confounded(offered.by_name["10 vs 0"])
    for name in ("dose", "dose trend", "100 vs 10"):
        p = p_values(study, design, name)
        assert np.mean(p[100:] < 0.05) == pytest.approx(0.05, abs=0.015)
        assert np.mean(p[:100] < 0.01) > 0.9
    assert read_design(study, adjust=["plate"]).strata.keys() == {"plate"}
    ignored = read_design(study, adjust=["none"])
    assert (ignored.confounded, ignored.offered) == (("plate",), ("plate",))
    assert np.mean(p_values(study, ignored, "dose")[100:] < 0.05) > 0.5


@pytest.mark.parametrize(
    ("column", "labels"),
    [("group_id", "abb"), ("compound_lot", "abb"), ("set", ["control", "treated", "treated"])],
)
def test_a_column_that_describes_the_conditions_is_no_stratum(column, labels):
    table = sheet(
        treatment=np.repeat(["vehicle", "x", "y"], 3), **{column: np.repeat([*labels], 3)}
    )
    assert not read_design(simulated(table, 50)).strata


@pytest.mark.parametrize(
    ("column", "is_adjusted"), [("ALT", False), ("toxicity score", False), ("RIN", True)]
)
def test_an_outcome_of_the_treatment_is_not_adjusted_for(column, is_adjusted):
    numbers = "1.1 0.7 1.4 0.9 1.2 0.6 3.1 2.2 4.3 2.8 3.7 2.5"
    study = simulated(sheet(treatment=TWO_GROUPS, **{column: numbers}), **{column: 3})
    design = read_design(study)
    assert (column in design.adjusted) == is_adjusted
    assert any("Taken for an effect" in note for note in design.notes) != is_adjusted
    assert read_design(study, adjust=[column]).adjusted == (column,)


def test_a_batch_for_each_genotype_confounds_only_that_term():
    table = sheet(genotype="w " * 4 + "k " * 4, diet="a b " * 4, batch="1 " * 4 + "2 " * 4)
    offered = Hypotheses(read_design(simulated(table)))
    confounded = {term.name: offered.is_confounded(term) for term in offered.terms}
    assert confounded == {"genotype": True, "diet": False, "genotype:diet": False}
    assert not offered.is_confounded(offered.overall)


@pytest.mark.parametrize("name", ["harvest date", "organ", "sex"])
def test_what_groups_the_conditions_but_is_no_batch_confines_nothing(name):
    table = sheet(variety="0h 0h 2h 2h 24h 24h", **{name: "x x x x y y"})
    design = read_design(simulated(table))
    assert (design.confounded, design.strata) == ((name,), {})


@pytest.mark.parametrize(("patient_sd", "is_random"), [(0.7, True), (3, False)])
def test_a_few_pairs_among_single_samples_add_power_and_hold_the_level(patient_sd, is_random):
    table = sheet(treatment="vehicle " * 8 + "drug " * 8, patient=map(str, "abcdefghabcijklm"))
    study = simulated(table, 4000, patient=patient_sd)
    study.values[:1000, 8:] += 0.5
    design = read_design(study)
    assert (design.adjusted, bool(design.random_block)) == (("patient",), is_random)
    assert read_design(study, adjust=["patient"]).sentence == design.sentence
    p, unpaired = (p_values(study, d, "treatment") for d in (design, read_design(study, None, [])))
    assert np.mean(p[1000:] < 0.05) == pytest.approx(0.05, abs=0.015)
    assert np.mean(p[:1000] < 0.05) > np.mean(unpaired[:1000] < 0.05)


def test_a_grade_that_follows_the_treatment_is_no_block():
    table = sheet(treatment=TWO_GROUPS, liver_damage="a a a a a b b b b b b b")
    assert not read_design(simulated(table, liver_damage=3)).adjusted


def test_a_nested_unit_that_no_samples_share_is_passed_over_with_a_note():
    study = simulated(sheet(dose="0 0 0 1 1 1", donor="a b c " * 2), 20)
    design = read_design(study, adjust=["donor", "donor within dose"])
    assert design.adjusted == ("donor",)
    assert "Not adjusted for donor within dose" in design.notes[0]


@pytest.mark.parametrize("unit", ["unit", "dose_unit"])
def test_one_number_in_two_units_is_two_conditions(unit):
    table = sheet(dose="1 1 10 10 " * 2, **{unit: "uM " * 4 + "nM " * 4})
    design = read_design(simulated(table, genes=50))
    assert design.cells.levels == ("1 nM", "10 nM", "1 uM", "10 uM")


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        (
            {"drug": "DMSO untreated A A A", "dose": ". . 1 5 9"},
            ("DMSO", "untreated", "1", "5", "9"),
        ),
        (
            {"diagnosis": "healthy ill ill ill", "stage": ". I II III"},
            ("healthy", "I", "II", "III"),
        ),
    ],
)
def test_a_control_group_needs_no_dose_or_stage(columns, cells):
    table = sheet(**{name: f"{labels} " * 3 for name, labels in columns.items()}).replace(".", "")
    design = read_design(simulated(table, genes=50))
    assert design.cells.levels == cells
    assert condition_groups(table).min() == 0


@pytest.mark.parametrize(("dose", "level"), [("0", "0"), ("", "none")])
def test_a_vehicle_outside_the_grid_of_compounds_and_doses_is_compared_with_each(dose, level):
    table = sheet(drug="DMSO A A B B " * 3, dose=[dose, 1, 5, 1, 5] * 3)
    offered = Hypotheses(read_design(simulated(table, genes=50)))
    assert [pair.name for pair in offered.usual_contrasts] == [
        f"{cell} vs DMSO / {level}" for cell in ("A / 1", "A / 5", "B / 1", "B / 5")
    ]


@pytest.mark.parametrize("name", ["seq_run", "SeqRun", "RunID", "plateNumber"])
def test_a_batch_is_known_however_its_words_are_joined(name):
    table = sheet(dose="0 0 1 1 10 10 100 100", **{name: "a a a a b b b b"})
    assert list(read_design(simulated(table, genes=50)).strata) == [name]


def test_a_plant_variety_is_crossed_with_the_treatment():
    table = sheet(variety="Bintje Desiree " * 6, treatment="dry dry wet wet " * 3)
    assert read_design(simulated(table, genes=50)).conditions == ("variety", "treatment")
    spelled_out = table.assign(
        variety=table["variety"] + table["treatment"], strain=table["variety"]
    )
    assert read_design(simulated(spelled_out, genes=50)).conditions == ("variety",)


def test_a_column_of_0_and_1_joins_the_conditions_if_the_response_depends_on_it():
    table = sheet(genotype="WT KO " * 6, LPS="0 0 1 1 " * 3, both="a a a b " * 3)
    study = simulated(table, both=3)
    study = dataclasses.replace(study, factors=table.drop(columns="both"))
    assert read_design(study).conditions == ("genotype", "LPS")
