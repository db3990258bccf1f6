"""Sample sheets with the columns that labs add to them."""

import itertools

import numpy as np
import pandas as pd
import pytest

from exprism.engine.data.readers.expression.labels import levels
from exprism.engine.data.study import Study
from exprism.engine.design.choice import read_design
from exprism.engine.design.measurements import as_numbers
from exprism.engine.design.roles import column_roles

GROUPS = ["WT"] * 6 + ["KO"] * 6


def conditions(**columns):
    return column_roles(pd.DataFrame({"genotype": GROUPS} | columns).astype(str)).conditions


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("sample_name", [f"{group}_{at // 2 % 3}" for at, group in enumerate(GROUPS)]),
        ("line", [f"{group} {'abc'[at // 2 % 3]}" for at, group in enumerate(GROUPS)]),
        ("cell_line", np.repeat(["H9", "H1", "KOLF", "C7", "D4", "B12"], 2)),
        ("harvest_day", [1, 2, 3] * 4),
        ("blood_group", ["A", "O", "O"] * 4),
        ("bmi_category", ["normal", "obese", "normal"] * 4),
        ("tissue_mg", [20, 25, 25] * 4),
        ("storage_time", [1, 4, 4] * 4),
        ("temperature", [37.1, 37.4, 37.5, 37.4] * 3),
        ("DNase", ["no", "yes"] * 6),
    ],
)
def test_these_columns_are_not_compared(name, labels):
    assert conditions(**{name: labels}) == ("genotype",)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("harvest_day", [1, 3, 7] * 4),
        ("cell_line", ["A549", "HeLa"] * 6),
        ("herpes_simplex", ["mock", "infected"] * 6),
        ("smoke_exposure", ["air", "CS", "CS"] * 4),
        ("age_group", ["young", "old"] * 6),
        ("arm", ["A", "B"] * 6),
    ],
)
def test_these_are_crossed_with_the_genotype(name, labels):
    assert conditions(**{name: labels}) == ("genotype", name)


def test_labels_that_spell_out_a_time_course_are_conditions():
    labels = [f"{group}_{[0, 6, 24][at // 2 % 3]}" for at, group in enumerate(GROUPS)]
    assert conditions(label=labels) == ("label",)


def test_a_status_is_compared_beside_drugs_without_a_control():
    sheet = pd.DataFrame({"response": ["R"] * 4 + ["NR"] * 4, "drug": ["nivo", "pembro"] * 4})
    assert column_roles(sheet).conditions == ("response", "drug")


def test_cell_lines_that_were_each_treated_are_conditions():
    lines = np.repeat(["MCF7", "T47D", "MDA231", "BT549"], 4)
    sheet = pd.DataFrame({"cell_line": lines, "treatment": ["control", "drug"] * 8})
    sheet["p53_status"] = np.repeat(["WT", "mutant"], 8)
    assert {"cell_line", "treatment"} <= set(column_roles(sheet).conditions)


def test_planned_ages_with_their_unit_are_levels_in_groups_of_any_size():
    ages = np.repeat(["2 months", "6 months", "12 months", "24 months"], [5, 4, 4, 1])
    assert column_roles(pd.DataFrame({"age": ages})).conditions == ("age",)


def test_normal_tissue_has_no_stage_and_is_kept():
    stages = ["", "I", "", "II", "", "III"] * 2
    sheet = pd.DataFrame({"tissue": ["normal", "tumour"] * 6, "stage": stages})
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 12)))
    assert read_design(Study.from_frame(values, sheet)).cells.levels == ("normal", "I", "II", "III")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("7.1|8,2|n.d.|6|9.5", [7.1, 8.2, np.nan, 6, 9.5]),
        ("71|90+|>89|65|", [71, 90, 89, 65, np.nan]),
        ("63 years|1 year|70 Years|55", [63, 1, 70, 55]),
        ("3 weeks|2 months|5 weeks|7 weeks", None),
        ("20-29|30-39|40-49|50-59", None),
        ("control|1|2|5|10|20", None),
    ],
)
def test_numbers_as_people_write_them(labels, expected):
    np.testing.assert_array_equal(as_numbers(labels.split("|")), expected)


def test_an_age_with_a_limit_is_adjusted_for_and_the_limit_is_named():
    rng = np.random.default_rng(0)
    ages = np.array([61, 66, 70, 72, 75, 81, 69, 77, 83, 88, 90, 90])
    values = rng.normal(size=(300, 12)) + 0.1 * rng.normal(size=(300, 1)) * ages
    sheet = pd.DataFrame({"genotype": GROUPS, "age": [*ages[:-2], "90+", "90+"]})
    design = read_design(Study.from_frame(pd.DataFrame(values), sheet))
    assert list(design.covariates) == ["age"]
    assert design.notes == ("In 'age', a limit is taken as the value in 2 cells: '90+'.",)


@pytest.mark.parametrize(("name", "joins"), [("region", True), ("donor", False), ("cell", False)])
def test_a_response_in_one_of_three_regions_makes_them_conditions(name, joins):
    rows = itertools.product(["WT", "KO"], ["first", "second", "third"], range(3))
    sheet = pd.DataFrame(rows, columns=["genotype", name, "n"]).drop(columns="n")
    values = np.random.default_rng(0).normal(0, 0.3, (1000, 18))
    values[:100, -3:] += np.resize([1, -1], (100, 1))
    design = read_design(Study.from_frame(pd.DataFrame(values), sheet))
    assert (name in design.conditions) == joins


def test_short_forms_of_a_level_are_merged_and_counted():
    notes = []
    cells = ["control", "ctrl", "control", "WT", "wild type", "WT", "Aa", "AA"]
    assert levels(cells, "genotype", notes) == ["control"] * 3 + ["WT"] * 3 + ["Aa", "AA"]
    assert "(2 cells)" in notes[0]


def test_a_cohorts_many_idle_columns_seldom_join_the_conditions():
    joined = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        history = {f"history {name}": rng.choice(["yes", "no"], 60) for name in "abcdefghij"}
        sheet = pd.DataFrame({"diagnosis": ["control", "case"] * 30} | history)
        shared = rng.normal(0, 0.15, (500, 3)) @ rng.normal(size=(3, 60))
        values = pd.DataFrame(rng.normal(8, 0.3, (500, 60)) + shared)
        joined += len(read_design(Study.from_frame(values, sheet)).conditions) > 1
    assert joined <= 1
