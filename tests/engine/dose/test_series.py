import numpy as np
import pandas as pd
import pytest

from exprism.engine.dose.sheet import read_series
from exprism.engine.errors import InputError


def design(factor=None, split_by=None, **columns):
    """Each column is its labels with spaces between; a dot is an empty cell."""
    factors = pd.DataFrame({name: text.split() for name, text in columns.items()}).replace(".", "")
    samples = np.array([f"s{number}" for number in range(len(factors))], dtype=object)
    return read_series(factors, samples, factor, split_by)


def members(found):
    return {name: series.columns.tolist() for name, series in found.series.items()}


@pytest.mark.parametrize(
    "columns",
    [
        {"time": "0 2 6 24 30", "day": "0 0 0 1 1"},
        {"dose": "0 1 2 10 20", "dose_group": "a b b c c"},
        {"dose": "0 1 2 10 20", "treatment": "control low low high high"},
        {"dose": "0 1 1 1 1 2 2 2 2", "total_dose": "0 3 3 4 4 6 6 8 8"},
        {"dose": "0 0 1 1 1 1 2 2 2 2", "harvest_time": "am pm " * 5},
        {"dose": "0 1 1 2 2", "drug_response": "no no yes no yes"},
        {"dose": "0 1 1 1 2 2 2", "tissue_mass": "9 10 10 12 12 13 14"},
    ],
)
def test_outcomes_and_other_forms_of_the_dose_do_not_part_the_series(columns):
    assert design(**columns).split_by == ()


def test_a_dose_by_body_weight_parts_a_time_course():
    plan = design("time", time="0 1 2 0 1 2", **{"dose (mg/kg body weight)": "1 1 1 5 5 5"})
    assert list(plan.series) == ["1", "5"]


def test_orders_samples_by_amount_and_counts_those_without():
    found = design(dose="10 2 . 0 2")
    (series,) = found.series.values()
    assert (series.columns.tolist(), series.dose.tolist()) == ([3, 1, 4, 0], [0, 1, 1, 2])
    assert series.labels == ("0", "2", "10")
    assert found.notes == ("Left out 1 sample with no value of 'dose': 's2'.",)


@pytest.mark.parametrize(
    ("compound", "dose"),
    [("DMSO A a B B", "0 1 2 1 5"), (". A A B B", "0 1 2 1 5"), ("vehicle A A B B", ". 1 2 1 5")],
)
def test_controls_of_no_compound_are_shared(compound, dose):
    found = design(compound=compound, dose=dose)
    assert members(found) == {"A": [0, 1, 2], "B": [0, 3, 4]}
    assert found.series["B"].shared == 1


@pytest.mark.parametrize(
    "dose",
    [
        "control -8 -7 -8 -6",
        ". -8 -7 -8 -6",
        "0 -1 0 0 1",
        "0.1% 1uM 2uM 1uM 5uM",
        "0 500nM 2uM 1mg/kg 5mg/kg",
    ],
)
def test_the_vehicle_comes_first_on_any_scale_of_dose(dose):
    assert members(design(compound="DMSO A A B B", dose=dose)) == {"A": [0, 1, 2], "B": [0, 3, 4]}


@pytest.mark.parametrize("name", ["Compound name", "test_article", "treatment"])
@pytest.mark.parametrize("dose", ["0 1 2 1 5", "0 1 1 1 1"])
def test_compounds_are_not_pooled(name, dose):
    found = design(dose=dose, **{name: "DMSO A A B B"})
    assert members(found) == {"A": [0, 1, 2], "B": [0, 3, 4]}


@pytest.mark.parametrize("name", ["time", "tissue"])
def test_times_and_tissues_are_not_pooled_under_a_single_dose(name):
    found = design(dose="0 5 5 0 5 5", **{name: "1 1 1 2 2 2"})
    assert members(found) == {"1": [0, 1, 2], "2": [3, 4, 5]}


def test_groups_within_compounds_do_not_split_them():
    found = design(compound="DMSO A A B B", dose="0 1 10 2 20", treatment="none lo hi lo hi")
    assert found.split_by == ("compound",)


def test_an_untreated_time_course_is_not_the_first_series():
    assert design(compound="ctrl ctrl drug drug", time="1 2 1 2").name(None) == "drug"


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        *((name, "10 0 1") for name in ("logdose", "DoseLevel", "uM", "mg/kg", "hpi")),
        *((name, "10 0 1") for name in ("DrugConc", "TimeHours")),
        ("variety", "t11 t0 t2"),
        ("group", "high control low"),
    ],
)
def test_doses_are_found_by_a_columns_name_or_labels(name, labels):
    assert members(design(weight="210 190 200", **{name: labels})) == {"": [1, 2, 0]}


def test_only_a_compound_without_controls_borrows():
    found = design(compound="A A B B C", dose="0 1 0 1 1")
    assert members(found) == {"A": [0, 1], "B": [2, 3], "C": [0, 2, 4]}


def test_times_are_not_pooled_and_keep_their_own_controls():
    found = design(time="6h 6h 6h 24h 24h 24h", dose="0 1 2 0 1 2", compound="DMSO A A DMSO A A")
    assert members(found) == {"A / 6h": [0, 1, 2], "A / 24h": [3, 4, 5]}
    assert found.name("a / 24H") == "A / 24h"


def test_splitting_can_be_chosen_or_turned_off():
    columns = {"dose": "0 1 0 1", "sex": "f f m m"}
    assert members(design(**columns)) == {"": [0, 2, 1, 3]}
    assert members(design(split_by=["Sex"], **columns)) == {"f": [0, 1], "m": [2, 3]}
    assert members(design(split_by=[], dose="0 1 0 1", compound="A A B B")) == {"": [0, 2, 1, 3]}


def test_a_treatment_that_only_names_the_dose_does_not_split():
    assert members(design(dose="0 1 2", treatment="none low high")) == {"": [0, 1, 2]}


@pytest.mark.parametrize(
    ("name", "unit"), [("dose", "Dose_unit"), ("dose", "conc_unit"), ("DOSE_LEVEL", "DOSE_UNITS")]
)
def test_units_may_have_a_column_of_their_own(name, unit):
    found = design(**{name: "1 0 10", "time": "1 1 1", "time_unit": "h h h", unit: "mM - uM"})
    assert found.series[""].labels == ("0", "10 uM", "1 mM")


def test_a_single_unit_is_that_of_the_benchmark_doses():
    assert design(dose="0 1 10", unit="uM uM uM").series[""].unit == "uM"


def test_an_hour_and_a_day_are_two_series():
    found = design(dose="0 1 2 0 1 2", time="1 1 1 1 1 1", unit="h h h d d d")
    assert members(found) == {"1 d": [3, 4, 5], "1 h": [0, 1, 2]}


def test_the_one_column_in_units_of_dose_serves_under_any_name():
    assert design(age="3weeks 4weeks 4weeks", group="1mM control 5uM").factor == "group"


def test_time_serves_where_the_dose_is_single():
    found = design(dose="5 5 5", Time="2h 30min 0")
    assert (found.factor, found.noun, members(found)) == ("Time", "time", {"": [2, 1, 0]})


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"dose": "5 5.0"}, "at least two levels of 'dose', but it has only '5'"),
        ({"dose": ". ."}, "it has no value"),
        ({"dose": "0 much"}, "column 'dose', 'much' is not a dose"),
        ({"batch": "1 2", "level": "1 2"}, "Choose which of 'level' holds"),
        ({"stage": "T1 T2"}, "Choose which of 'stage' holds"),
        ({"cell": "N61311 N052611"}, "no doses"),
        ({"dye": "Cy3 Cy5"}, "no doses"),
        ({"survival": " ".join(map(str, range(30)))}, "no doses"),
        ({"tissue": "liver lung"}, "no doses"),
        ({"dose": " ".join(map(str, range(101)))}, "101 levels"),
        ({"dose": "0 1", "factor": "level"}, "no column 'level'"),
    ],
)
def test_says_why_there_is_no_series(columns, message):
    with pytest.raises(InputError, match=message):
        design(**columns)


@pytest.mark.parametrize("column", ["cell line", "day"])
def test_a_column_that_holds_the_only_replicates_is_not_a_series(column):
    assert design(dose="0 1 10 0 1 10", **{column: "1 1 1 2 2 2"}).split_by == ()
    replicated = {"dose": "0 1 1 10 0 1 1 10", column: "1 1 1 1 2 2 2 2"}
    assert design(**replicated).split_by == (column,)


def test_a_control_that_the_dye_marks_only_links_the_arrays():
    columns = {"dose": "0 1 0 10 0 100", "array": "a a b b c c"}
    (series,) = design(**columns, dye="g r g r g r").series.values()
    assert (series.labels, series.references) == (("1", "10", "100"), (0, 2, 4))
    (swapped,) = design(**columns, dye="g r r g g r").series.values()
    assert swapped.labels == ("0", "1", "10", "100")


def test_five_words_for_a_dose_are_put_in_order():
    (series,) = design(group="high very_high control low very-low").series.values()
    assert series.columns.tolist() == [2, 4, 3, 0, 1]


def test_labels_can_say_that_the_levels_are_times():
    assert (design(variety="t0 t2 t5").noun, design(dose="0 2 5").noun) == ("time", "dose")


@pytest.mark.parametrize("name", ["RNA conc", "RnaConc", "library_concentration", "Conc (ng/ul)"])
@pytest.mark.parametrize("factor", ["time", "siRNA conc"])
def test_the_yield_of_rna_neither_orders_nor_parts_the_samples(name, factor):
    found = design(**{name: "50 100 " * 4, factor: "0 0 1 1 2 2 5 5"})
    assert (found.factor, found.split_by) == (factor, ())


@pytest.mark.parametrize(
    ("columns", "pooled"),
    [
        ({"dose": "untreated vehicle 1 2"}, "'untreated' and 'vehicle'"),
        ({"dose": "0 0 1 2", "drug": "DMSO untreated A A"}, "'DMSO' and 'untreated'"),
        ({"dose": "0 0uM 1uM 2uM"}, ""),
        ({"dose": "0 0 1 2", "drug": "A B A B"}, ""),
    ],
)
def test_says_when_controls_of_two_kinds_are_pooled(columns, pooled):
    notes = design(**columns).notes
    assert [pooled in note for note in notes] == [True] * bool(pooled)


def test_the_vehicle_of_a_single_compound_needs_no_dose():
    assert members(design(treatment="DMSO A A", dose=". 1 2")) == {"": [0, 1, 2]}


@pytest.mark.parametrize(
    "columns",
    [
        {"dose": "untreated untreated vehicle vehicle 1 1 2 2"},
        {"dose": "0 0 0 0 1 1 2 2", "drug": "untreated untreated DMSO DMSO A A A A"},
    ],
)
def test_the_vehicle_alone_is_the_control_beside_untreated_samples(columns):
    found = design(**columns)
    assert list(members(found).values()) == [[2, 3, 4, 5, 6, 7]]
    assert found.untreated == 2
    assert ["Left out 2 untreated samples" in note for note in found.notes] == [True]


def test_genotypes_are_series_of_their_own_if_each_has_replicates_at_every_dose():
    doses = "0 0 1 1 2 2 " * 2
    assert design(dose=doses, genotype="WT " * 6 + "KO " * 6).split_by == ("genotype",)
    assert design(dose=doses, genotype="WT " * 5 + "KO " * 7).split_by == ()
    assert design(dose=doses, group="mock " * 6 + "infected " * 6).split_by == ("group",)
    assert design(dose=doses, group="A " * 6 + "B " * 6).split_by == ()
    assert design(dose="0 1 2 " * 3, strain="a a a b b b c c c").split_by == ()
