import pandas as pd
import pytest

from exprism.engine.data.readers.expression.labels import levels
from exprism.engine.data.readers.expression.sheet import apply_sample_sheet
from exprism.engine.data.readers.study import read_study
from exprism.engine.data.study import Study
from exprism.engine.errors import InputError

SHEET = "sample,variety,dose\nwt 1,wt,0\nwt 2,wt,0.5\n3ko,ko,10\n"
FORMS = {
    "other order": "dose,variety,sample\n10,ko,3ko\n0,wt,wt 1\n0.5,wt,wt 2\n",
    "case and spaces": "Sample , VARIETY,Dose (µM)\nWT1,wt,0\n wt  2,WT ,0.5\n3KO,ko,10\n",
    "semicolons": SHEET.replace(",", ";").replace(".", ","),
    "title and empty rows": "Samples of March,,\n\n" + SHEET.replace("\n3", "\n,,\n3") + ",,\n",
    "footnote": SHEET + "Doses as planned\n",
    "R": '"variety"\t"dose"\n"wt.1"\t"wt"\t0\n"wt.2"\t"wt"\t0.5\n"X3ko"\t"ko"\t10.0\n',
    "row numbers": ",sample,variety,dose\n0,wt 1,wt,0\n1,wt 2,wt,0.5\n2,3ko,ko,10\n",
    "turned": "Sample,wt 1,wt 2,3ko\nvariety,wt,wt,ko\ndose,0,0.5,10\n",
    "more samples": SHEET + "other,ko,3\n",
}


@pytest.fixture
def read(tmp_path):
    def read(sheet, data="gene,wt 1,wt 2,3ko\nA,1.5,2.5,3.5\nB,4.5,5.5,6.5\n"):
        (tmp_path / "data.csv").write_text(data)
        (tmp_path / "sheet.csv").write_text(sheet, encoding="utf-8")
        return read_study([tmp_path / "data.csv"], tmp_path / "sheet.csv")

    return read


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_same_factors(read, form):
    factors = read(FORMS[form]).factors.to_dict("list")
    assert factors == {"variety": ["wt", "wt", "ko"], "dose": ["0", "0.5", "10"]}


def test_a_row_for_each_lane_gives_one_for_each_sample(read):
    study = read(
        "sample,fastq_1,lane,variety\n3ko,c2.fq,L2,ko\nwt 1,a1.fq,L1,wt\n3ko,c1.fq,L1,KO\n"
        "wt 2,b3.fq,L3,wt\nwt 1,a2.fq,L2,\n"
    )
    assert study.factors["variety"].str.lower().tolist() == ["wt", "wt", "ko"]
    assert study.factors["lane"].tolist() == ["L1 + L2", "L3", "L1 + L2"]
    assert any("repeated rows for 2 samples" in note for note in study.notes)


def test_unlisted_columns_are_left_out_and_counted(read):
    study = read("sample,variety\n3ko,ko\nwt 1,wt\n")
    assert study.values.tolist() == [[1.5, 3.5], [4.5, 6.5]]
    assert any("1 column ('wt 2')" in note for note in study.notes)


@pytest.mark.parametrize("ending", ["_Signal", ".Aligned.out.bam", "ReadsPerGene.out"])
def test_an_ending_that_all_columns_share_need_not_be_in_the_sheet(read, ending):
    data = "gene,3ko@,wt 1@,wt 2@\nA,1.5,2.5,3.5\nB,4.5,5.5,6.5\n".replace("@", ending)
    assert list(read(SHEET, data).factors["dose"]) == ["10", "0", "0.5"]


def test_other_names_of_array_and_dye(read):
    sheet = "sample,Hybridization,Dye label\nwt 1,1,Cy3\nwt 2,1,Cy5\n3ko,2,Cy3\n"
    assert list(read(sheet).factors) == ["array", "dye"]


def test_the_sheet_shows_that_samples_are_in_rows(read):
    study = read(SHEET, "id,A,B\nwt 1,1.5,4.5\nwt 2,2.5,5.5\n3ko,3.5,6.5\n")
    assert study.values.tolist() == [[1.5, 2.5, 3.5], [4.5, 5.5, 6.5]]


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (SHEET.replace("wt 2", "wt 22"), "sheet.csv lists 'wt 22'.*lacks 'wt 2'"),
        (SHEET + "WT 1,ko,0\n", "'wt 1' more than once, with 'ko' and 'wt' as its variety"),
        (SHEET.replace("wt 2,wt,0.5", "wt 1,wt,0"), "'wt 1' more than once, and lacks 'wt 2'"),
        ("sample,variety\nx,wt\n", "none of the samples"),
        ("wt 1,wt\nwt 2,wt\n", "no header"),
        (SHEET.replace("0.5", "0,5"), "'wt 2' has 4 cells"),
    ],
)
def test_mistakes_are_named(read, sheet, message):
    with pytest.raises(InputError, match=message):
        read(sheet)


def test_an_edited_sheet_replaces_the_factors_and_genotypes_keep_their_case():
    study = Study.from_frame(pd.DataFrame({"a": [1], "A": [2]}), pd.DataFrame({"old": ["x", "y"]}))
    rows = [["sample", "genotype"], ["A", "AaBb"], ["a", "AABB"]]
    assert apply_sample_sheet(study, rows).factors.to_dict("list") == {"genotype": ["AABB", "AaBb"]}
    assert list(apply_sample_sheet(study, rows, keep=True).factors) == ["genotype", "old"]


def test_row_numbers_are_not_guessed_to_be_the_numbered_samples(read):
    data, rows = "gene,1,2,3\nA,1.5,2.5,3.5\nB,4.5,5.5,6.5\n", "\n1,3,ko\n2,1,wt\n3,2,wt\n"
    with pytest.raises(InputError, match="'column 1' and 'mouse', which disagree"):
        read(",mouse,group" + rows, data)
    assert list(read(",sample,group" + rows, data).factors["group"]) == ["wt", "wt", "ko"]


@pytest.mark.parametrize(
    "rows", [",tube,group\n1,03,ko\n2,01,wt\n3,02,wt", "tube,group\n3,ko\n1,wt\n2,wt"]
)
def test_sample_numbers_may_have_lost_their_leading_zeros(read, rows):
    study = read(rows, "gene,01,02,03\nA,1.5,2.5,3.5\nB,4.5,5.5,6.5\n")
    assert list(study.factors["group"]) == ["wt", "wt", "ko"]


@pytest.mark.parametrize("header", ["Concentration,Dose (uM)", "Conc. (ng/µl),Conc (uM)"])
def test_the_concentration_of_the_rna_is_not_the_dose(read, header):
    study = read(f"sample,{header}\nwt 1,88,0\nwt 2,120,1\n3ko,95,10\n")
    assert list(study.factors["dose"]) == ["0", "1", "10"]


@pytest.mark.parametrize(
    ("factor", "cells", "distinct"),
    [
        ("time", "24h,24h,24 hr,24 hours,6h", 2),
        ("time", "2,2.0,4", 2),
        ("drug conc", "1 uM,1 µM,1 nM", 2),
        ("time", "24h,24h recovery,6h", 3),
        ("dose", "5 mg A,5 mg B", 2),
        ("dose", "1 uM,1000 nM", 2),
        ("animal", "1.1,1.10", 2),
    ],
)
def test_one_amount_written_in_two_ways_is_one_level(factor, cells, distinct):
    notes = []
    assert len(set(levels(cells.split(","), factor, notes))) == distinct
    assert bool(notes) == (distinct < len(set(cells.split(","))))
