import pytest

from exprism.engine.dose.amounts import control_labels, read_amounts
from exprism.engine.errors import InputError


@pytest.mark.parametrize(
    "ascending",
    [
        ["500 nM", "10 µM", "20uM", "50 μM", "1 mM", "0.1 M"],
        ["0,5", "1,250", "2", "10"],
        ["0.5", "10", "1,000", "10,000"],
        ["0 h", "90 s", "30 min", "2 h", "1 day", "36 hrs", "1 wk"],
        ["15m", "1h", "2d"],
        ["t0", "t0.5", "T2", "t11.5"],
        ["Day 0", "6 h", "day 2", "Day10"],
        ["500 ug/kg", "1 mg/kg", "2 g/kg"],
        ["5 ng/mL", "1 mg/L", "2 µg/ml"],
        ["500 ug/m3", "1 mg/m3"],
        ["1e-9", "1E-6", ".001"],
        ["1 umol/L", "2 µM"],
        ["Low", "medium", "high dose"],
        ["-9", "−7.5", "-6", "0", "1"],
        ["dose-1", "dose-2", "Dose_10"],
        ["1", "10 ppm", "100ppm"],
        ["100 ppb", "1 ppm"],
        ["10^-7 M", "2x10^-6 M", "5 uM", "1 × 10^-5 M"],
        ["100", "1k"],
        ["0", "0p1uM", "0p5uM", "1uM", "2p5uM"],
        ["0h", "0h30", "1h", "1h30min", "2h"],
    ],
    ids=" < ".join,
)
def test_orders_amounts(ascending):
    amounts = read_amounts(ascending[::-1])
    values = [amounts[text].value for text in ascending]
    assert values == sorted(set(values))


def test_equal_amounts_are_one_level():
    amounts = read_amounts(["0.1 mM", "100 uM", "100000 nM", "0 uM"])
    assert [amounts[text].value for text in ("0.1 mM", "100 uM", "100000 nM")] == [1e5] * 3
    assert amounts["0 uM"].label == "0"


@pytest.mark.parametrize(
    ("controls", "others"),
    [
        (["0 uM", "0,0", "t0", "Vehicle control", "sham"], ["0.5", "low", "", "NA"]),
        (["-Inf"], ["-1", "0", "1"]),
        (["control"], ["-6", "-3", "0"]),
        (["0"], ["-9", "-8", "-7"]),
        (["0"], ["0p1", "0h30"]),
        (["0.5% DMSO"], ["0.1", "1"]),
        (["DMSO 0.1%", "EtOH", "corn oil"], ["1 uM"]),
        (["0"], ["0.1% DMSO", "1% DMSO"]),
        (["control"], ["5% ethanol"]),
    ],
)
def test_zero_is_the_control_unless_it_is_one_of_the_logs(controls, others):
    assert control_labels(controls + others) == set(controls)


def test_labels_do_not_depend_on_the_decimal_mark():
    assert read_amounts(["0,50µM"])["0,50µM"].label == "0.5 µM"


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["0", "lots"], "'lots' is not a dose"),
        (["1 µM", "1 mg/kg"], "units do not convert"),
        (["5", "1 µM", "1 mM"], "units do not convert"),
        (["10", "1,000"], "could mean 1000 or 1.000"),
        (["A1", "B2"], "not amounts of one thing"),
        (["1.2.3"], "'1.2.3' is not a number"),
        (["1-10"], "'1-10' is not a dose"),
        (["1/2", "1"], "'1/2' is not a dose"),
        (["10", "100", "100R"], "'100' and '100R' would be one level"),
        (["E12.5", "E18.5", "P0"], "count from different days"),
        (["1e999"], "too large"),
    ],
)
def test_refuses_what_is_ambiguous(texts, message):
    with pytest.raises(InputError, match=message):
        read_amounts(texts)
