import numpy as np
import pandas as pd

from exprism.engine.data.person_names import person_finder
from exprism.engine.data.study import Study
from exprism.engine.genetics.matching import match_samples

PEOPLE = pd.DataFrame(
    {"family": ["1341", "1341", "B", "B", "B"], "person": ["1", "Ann", "1", "bob", "Bob"]}
)


def matched(samples, **factors):
    frame = pd.DataFrame([np.arange(len(samples))], columns=samples)
    return match_samples(
        Study.from_frame(frame, pd.DataFrame(factors) if factors else None), PEOPLE
    )


def test_spellings_of_an_id():
    found = matched(["X1341.1", " ANN", "B:1", "Bob", "B_bob"])
    assert found.person.tolist() == [0, 1, 2, 4, 3]


def test_what_programs_add_to_a_name_is_passed_over():
    found = matched(["Ann (1)", "Ann (2)", "1341-01", "B_1.CEL.gz", "B_1.0", "Ann2"])
    assert found.person.tolist() == [1, 1, 0, 2, 2, -1]


def test_mismatches_are_reported_and_replicates_averaged():
    found = matched(["1", "BOB", "Zoe", "Ann", "1341_Ann"])
    assert found.report["status"].value_counts().to_dict() == {
        "no sample": 4,
        "fits several people": 2,
        "averaged": 2,
        "not in the pedigree": 1,
    }
    assert "1 sample, 'Zoe'" in found.notes[1]
    values = found.by_person(np.arange(5.0)[None], 5)
    np.testing.assert_array_equal(values, [[np.nan, 3.5, np.nan, np.nan, np.nan]])


def test_the_sheet_can_name_the_people():
    found = matched(["GSM1", "GSM2"], IID=["1", "1"], Family=["B", "1341"])
    assert found.person.tolist() == [2, 0]


def test_plinks_stand_ins_for_a_family_need_unique_ids():
    names = ["Ann_Ann", "0_Ann", "B_Ann"]
    assert list(map(person_finder(PEOPLE[1:]), names)) == [0, 0, -1]
    assert list(map(person_finder(PEOPLE), names)) == [-1, -1, -1]
