from dataclasses import replace

import numpy as np
import pytest

from exprism.engine.data.readers.expression.labels import levels
from exprism.engine.design.choice import read_design

from support.designs import sheet, simulated

SEX, TREATED = np.repeat(["F", "M"], 8), np.tile(np.repeat([False, True], 4), 2)
TREATMENT = np.where(TREATED, "drug", "control")


def study_of(seed, pattern, **columns):
    """Each gene follows the columns of `pattern` by amounts of its own."""
    study = simulated(sheet(**columns), 1000, seed)
    pattern = np.reshape(pattern, (len(study.samples), -1))
    effects = np.random.default_rng(seed + 70).normal(0, 0.5, (1000, pattern.shape[1]))
    return replace(study, values=study.values + effects @ pattern.T)


def test_spellings_of_a_sex_are_one_level():
    cells, notes = ["M", "M", "m", "male", "F", "F", "Female"], []
    assert levels(cells, "Sex", notes) == list("MMMMFFF")
    assert "(3 cells)" in notes[0]
    assert levels(["M", "m"], "allele", []) == ["M", "m"]


@pytest.mark.parametrize(
    ("column", "count"), [("animal", 8), ("Mouse_ID", 8), ("litter", 4), ("donor site", 4)]
)
def test_animals_numbered_in_each_sex_are_told_apart(column, count):
    number = np.arange(16) % 4
    own = np.eye(count)[(number + 4 * (SEX == "M")) % count]
    study = study_of(0, own, treatment=TREATMENT, sex=SEX, **{column: number + 1})
    assert len(read_design(study).blocks[column].levels) == count


def test_one_unknown_sex_does_not_hide_an_interaction():
    stated = np.where(np.arange(16) == 9, "", SEX)
    design = read_design(study_of(0, TREATED * (SEX == "M"), treatment=TREATMENT, sex=stated))
    assert (design.conditions, len(design.samples)) == (("treatment", "sex"), 15)


@pytest.mark.parametrize("seed", range(4))
def test_technical_replicates_make_no_interaction(seed):
    mouse = np.arange(32) // 2
    columns = {"treatment": TREATMENT[mouse], "sex": SEX[mouse], "mouse": [f"m{n}" for n in mouse]}
    assert read_design(study_of(seed, np.eye(16)[mouse], **columns)).conditions == ("treatment",)


def test_a_group_that_spells_out_sex_and_treatment_gives_way_to_them():
    group = [f"{sex}_{treatment}" for sex, treatment in zip(SEX, TREATMENT, strict=True)]
    study = study_of(0, TREATED, group=group, treatment=TREATMENT, sex=SEX)
    assert read_design(study).conditions == ("treatment", "sex")
