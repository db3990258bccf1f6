import dataclasses
import gzip
import random

import numpy as np
import pytest

from exprism.engine.data.blanking import blank_inconsistencies
from exprism.engine.data.readers.families import read_families, read_family_files
from exprism.engine.errors import InputError
from exprism.engine.genetics.kinship import kinship_blocks

PED = """\
A dad 0 0 1 1.5 40 1/2 3/3 1/1
A mum 0 0 2 x 38 1/1 1/3 1/2
A kid dad mum 1 -0.25 9 1/2 3/3 0/0
A sis dad mum 2 0 7 1/1 1/3 1/2
B solo 0 0 2 -99.999 55 2/2 1/1 2/2
"""
DAT = "T height\nC age\nM a\nM b\nM c\n"
MAP = "CHROMOSOME MARKER POSITION\n1 b 2.5\n1 a 10\n2 c 0\n"
FREQ = "M a\nF 0.6 0.4\nM b\nF 0.2 0.3\nF 0.5\nM c\nA 2 0.1\nA 1 0.9\n"
MERLIN = {"s.ped": PED, "s.dat": DAT, "s.map": MAP, "s.freq": FREQ}


@pytest.fixture
def read(tmp_path):
    def written(files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_family_files(tmp_path / name for name in files)

    return written


def places(families):
    return families.markers[["name", "chromosome", "position_cm"]]


def pedigree(text):
    return {"s.ped": text.replace(";", "\n")}


def test_merlins_four_files(read):
    families = read(MERLIN)
    assert families.people["person"].tolist() == ["dad", "mum", "kid", "sis", "solo"]
    np.testing.assert_array_equal(families.traits["height"], [1.5, np.nan, -0.25, 0, np.nan])
    assert families.covariates["age"].tolist() == [40, 38, 9, 7, 55]
    assert places(families).to_numpy().tolist() == [["b", 1, 2.5], ["a", 1, 10], ["c", 2, 0]]
    assert families.genotypes[2].tolist() == [[2, 2], [1, 2], [0, 0]]
    np.testing.assert_allclose(families.frequencies, [[0.2, 0.5], [0.6, 0.4], [0.9, 0.1]])
    assert families.notes == ()


def cells(separator, text=PED):
    return text.replace(" ", separator)


@pytest.mark.parametrize(
    "changed",
    [
        {"s.ped": PED.replace("/", " ")},
        {"s.ped": PED.replace("/", "/ ").replace("\n", "\r\n") + "\nend\nnot read"},
        {"s.ped": cells("\t").replace("/", " ")},
        {"s.ped": cells(",").replace("x", "").replace("0/0", "")},
        {"s.ped": cells(";").replace(".", ",")},
        {"s.ped": cells("  ").replace("x", "N/A").replace("0/0", "x/x")},
        {"s.ped": "My study\n# a comment\nFID IID PAT MAT SEX height age a b c\n" + PED},
        {"s.ped": PED.replace("0 0 1", "0 0 M").replace("0 0 2", "x x f").replace("1/2", "2/1")},
        {"s.ped": PED.replace("dad mum", "DAD Mum")},
        {"s.ped": PED.encode("utf-16")},
        {"s.ped": gzip.compress(PED.encode())},
        {"s.ped": PED.replace("\n", " 7 7 7\n"), "s.dat": DAT + "S2 unused\nS\n"},
        {"s.ped": PED.replace("\n", " 7 7\n"), "s.dat": DAT.lower() + "E END-OF-DATA\n"},
        {"s.ped": PED.replace("\n", " # proband\n", 1) + "END OF DATA\n"},
        {"s.dat": "Trait height # cm\nCovariate age\nMarker a SNP\nMarker b\nMarker c\nEnd\n"},
        {"s.freq": "Marker A\nF 60 40\nM b\nA 3 0.5\nA 1 0.2\nF 0.3\nM c\nF 0.9 0.1\nEnd"},
        {"s.map": "SNP CHR BP CM\nb 1 2000000 2.5\na 1 9000000 10\nc 2 0 0\n"},
        {"s.map": "chr2\tc\t0\nchr1\ta\t10000000\nchr1\tb\t2500000\n"},
        {"s.map": "Marker,Chr,cM\nB,1,2.5\nA,1,10\nC,2,0\n"},
        {"s.map": "1 b 2.5 3 2\n1 a 10 12 8\n2 c 0 0 0\n3 spare 1 1 1\n"},
        {"s.freq": "CHR SNP A1 A2 MAF NCHROBS\n1 a 2 1 0.4 8\n2 c 2 1 0.1 8\n" + "M b\nF .2 .3 .5"},
    ],
)
def test_other_forms_of_the_same_study(read, changed):
    clean, other = read(MERLIN), read(MERLIN | changed)
    assert places(other).equals(places(clean))
    assert dataclasses.replace(other, markers=clean.markers).key == clean.key


def test_files_are_told_apart_by_content(read):
    unnamed = {f"file {at}.txt": text for at, text in enumerate(MERLIN.values())}
    assert read(unnamed).key == read(MERLIN).key


def test_fields_and_people_that_are_left_out_are_counted(read):
    families = read(MERLIN | {"s.ped": (PED + "#A bro dad mum 1 2 3\n").replace("\n", " 1/2\n")})
    assert families.key == read(MERLIN).key
    assert families.notes == (
        "Left out 1 person on lines that start with # ('bro').",
        "Left out 2 fields at the end of each line of s.ped, which s.dat does not describe.",
    )


def test_parents_are_found_without_their_leading_zeros(read):
    people = read(pedigree("A 01 00 00 1;A 02 00 00 2;A 03 1 2 1")).people
    assert people["father"].tolist() == ["", "", "01"]


def test_an_inconsistency_that_only_a_loop_shows_is_listed(read):
    # Besides f's 3, d has one allele, so that v cannot have two others.
    ped = "A f 0 0 1 3/3;A m 0 0 2 0/0;A d f m 2 0/0;A u f d 1 0/0;A v u d 1 1/2"
    families = blank_inconsistencies(read(pedigree(ped) | {"s.dat": "M a", "s.map": "1 a 0"}))
    detail = "No inheritance around the family's loop fits f and v."
    assert families.problems["detail"].tolist() == [detail]
    assert not families.genotypes.any()


def test_frequencies_are_counted_where_none_are_given(read):
    families = read(MERLIN | {"s.freq": "M a\nF 0.6 0.4\nM b\nF 0.5 0.5\n"})
    np.testing.assert_allclose(families.frequencies, [[0.4, 0.6], [0.6, 0.4], [0.5, 0.5]])
    assert "2 markers that the frequency file does not cover ('b' and 'c')" in families.notes[0]


def test_microsatellites_are_known_by_their_lengths(read):
    files = {"s.ped": "A p 0 0 1 98/302\nA q 0 0 2 302/302\n", "s.dat": "M d1", "s.map": "4 d1 7"}
    families = read(files | {"s.freq": "M d1\nA 302 0.7\nA 100 0.2\nA 98 0.1\n"})
    assert families.genotypes[:, 0].tolist() == [[1, 2], [2, 2]]
    np.testing.assert_allclose(families.frequencies, [[0.1, 0.7]])


def test_markers_off_the_chromosomes_or_the_map_are_counted(read):
    families = read(MERLIN | {"s.map": "Y a 3\n7 b 1\n"})
    assert families.markers["name"].tolist() == ["b"]
    assert families.notes == (
        "Set aside 1 marker on neither a numbered autosome nor X ('a').",
        "Set aside 1 marker without a position in s.map ('c').",
    )
    assert "3 markers for want of a map" in read({"s.ped": PED, "s.dat": DAT}).notes[0]


def test_an_inconsistency_is_listed_and_its_people_are_blanked(read):
    families = blank_inconsistencies(read(MERLIN | {"s.ped": PED.replace("7 1/1", "7 2/2")}))
    detail = "dad and mum cannot be the parents of sis."
    assert families.problems.to_numpy().tolist() == [["A", "a", detail]]
    assert families.genotypes[:, 1, 0].tolist() == [0, 0, 1, 0, 2]
    assert families.genotypes[:, 0].all()


@pytest.mark.parametrize(
    "values, missing",
    [
        ("-9 -9 0 40 90 200", 2),
        ("-999 -999 -1.5 0.2 0.4 1", 2),
        ("-9 -9 -7 -1 4 8", 0),
        ("-9 1 2 3 4 5", 0),
        ("-8 -8 20 21 22 23", 0),
        ("-999 -999 -9 -9 20 21 22 23", 4),
        ("-999.9 -999.9 999 999 20 21 22 23", 4),
        ("-999" + " 20 30 40 50" * 5, 1),
        ("99 99 60 70 80 85", 0),
        ("999 999 40 50 60 70 80 700", 0),
    ],
)
def test_a_code_apart_from_all_values_is_missing(read, values, missing):
    ped = "".join(f"A p{at} 0 0 1 {value}\n" for at, value in enumerate(values.split()))
    families = read({"s.ped": ped, "s.dat": "T y"})
    assert families.traits["y"].isna().sum() == missing
    assert any("in 'y' as missing" in note for note in families.notes) == bool(missing)


def test_a_missing_code_does_not_make_a_trait_of_a_factor_but_may_label_a_batch(read):
    rows = enumerate([0, 1, 1, 99, 99])
    table = "id,fa,mo,smoker,batch\n" + "".join(f"p{at},,,{each},{each}\n" for at, each in rows)
    assert read({"s.csv": table}).factors.to_dict("list") == {
        "smoker": ["0", "1", "1", "", ""],
        "batch": ["0", "1", "1", "99", "99"],
    }


@pytest.mark.parametrize(
    "title",
    ["Age (years)", "age_yrs", "AgeAtExam", "AgeAtDraw", "age2", "age*sex", "exam_age", "yob"],
)
def test_the_age_when_measured_is_a_covariate_under_its_usual_titles(read, title):
    families = read({"s.csv": f"id,fa,mo,{title},age_at_onset\na,,,40,31\nb,,,50,35\nc,,,60,52"})
    assert (list(families.covariates), list(families.traits)) == ([title], ["age_at_onset"])


def column_of(read, title, values):
    rows = "".join(f"p{at},,,{value:g}\n" for at, value in enumerate(values))
    return read({"s.csv": f"id,fa,mo,{title}\n{rows}"})


@pytest.mark.parametrize(
    ("title", "labels", "is_label"),
    [
        ("run", 4, True),
        ("assay_batch", 4, True),
        ("AssayPlate no.", 20, True),
        ("sample_no", 200, True),
        ("mile_run", 100, False),
        ("shuttle_run", 6, False),
        ("parasite", 4, False),
    ],
)
def test_numbered_batches_and_samples_are_no_traits(read, title, labels, is_label):
    families = column_of(read, title, 1 + np.arange(200) % labels)
    assert (title in families.factors, title in families.traits) == (is_label, not is_label)


@pytest.mark.parametrize(
    ("draw", "missing"),
    [
        (lambda random: random.normal(120, 12, 300).round(), True),
        (lambda random: random.lognormal(3.3, 0.18, 300), True),
        (lambda random: random.poisson(20, 300), False),
        (lambda random: random.lognormal(3, 0.5, 300), False),
        (lambda random: random.normal(0, 1, 300), False),
        (lambda random: 8 + random.exponential(2, 300), False),
    ],
    ids=["pressure", "bmi", "counts", "zero-inflated", "centred", "above a limit"],
)
def test_zero_is_missing_only_far_below_a_measurement(read, draw, missing):
    families = column_of(read, "y", np.r_[np.zeros(30), draw(np.random.default_rng(0))])
    assert families.traits["y"].isna().sum() == 30 * missing
    assert any("Took 0 in 'y' as missing, for 30" in note for note in families.notes) == missing


def test_a_declared_covariate_is_taken_as_given(read):
    ages = [0, *range(60, 80)]
    ped = "".join(f"A p{at} 0 0 1 {age}\n" for at, age in enumerate(ages))
    declared, inferred = read({"s.ped": ped, "s.dat": "C age"}), column_of(read, "age", ages)
    assert (declared.covariates["age"][0], declared.inferred_covariates) == (0, ())
    assert np.isnan(inferred.covariates["age"][0]) and inferred.inferred_covariates == ("age",)


@pytest.mark.parametrize("foot", ["Total 3 12.5", "\tTotal\t12.5", "Sum 12.5\nMean 4.2"])
def test_a_maps_totals_are_no_marker(read, foot):
    families = read(MERLIN | {"s.map": MAP + foot})
    assert places(families).equals(places(read(MERLIN)))
    assert any("of totals in s.map" in note for note in families.notes)


def test_numbered_batches_in_merlins_files_are_labels(read):
    ped = "A a 0 0 1 1 7 1 0.5\nA b 0 0 1 2 8 2 1.5\nA c 0 0 1 3 9 1 2.5\n"
    families = read({"s.ped": ped, "s.dat": "C batch\nT plate\nC site\nC cohort"})
    assert list(families.factors) == ["batch", "plate"]
    assert list(families.covariates) == ["site", "cohort"]


def test_one_allele_is_a_genotype_only_on_a_males_x(read):
    ped = "A f 0 0 1 2/0 0/2\nA m 0 0 2 1/1 1/0\nA s f m 1 1/2 1/0\nA d f m 2 1/2 1/2\n"
    families = read({"s.ped": ped, "s.dat": "M a\nM b", "s.map": "1 a 0\nX b 0"})
    assert families.genotypes[:, 0].tolist() == [[0, 0], [1, 1], [1, 2], [1, 2]]
    assert families.genotypes[:, 1].tolist() == [[2, 2], [0, 0], [1, 1], [1, 2]]
    assert "2 genotypes with only one allele" in families.notes[0]


def test_identical_twins_are_paired_and_must_agree(read):
    ped = "A f 0 0 1 0 1/2\nA m 0 0 2 0 1/2\nA s f m 1 1 1/2\nA t f m 1 1 1/1\nA u f m 2 2 0/1\n"
    families = read({"s.ped": ped, "s.dat": "Z zygosity\nM a", "s.map": "1 a 0"})
    assert families.people["twin"].tolist() == ["", "", "s", "s", ""]
    assert (
        blank_inconsistencies(families).problems["detail"][0]
        == "The identical twins s and t differ."
    )
    assert "1 genotype with only one allele" in families.notes[0]
    with pytest.raises(InputError, match="'s' and 't' are marked as identical twins"):
        read({"s.ped": ped.replace("t f m 1", "t f m 2"), "s.dat": "Z zygosity\nM a"})


def test_missing_parents_are_added_ahead_of_their_children(read):
    families = read(pedigree("A c f m 1 3.5;A d 0 m 2 4.5;A m 0 0 0 5.5"))
    people = families.people
    assert people["person"].tolist() == ["f", "m", "c", "(father of d)", "d"]
    assert people["sex"].tolist() == [1, 2, 1, 1, 2]
    np.testing.assert_array_equal(families.traits["phenotype"], [np.nan, 5.5, 3.5, np.nan, 4.5])
    assert "not listed" in families.notes[0] and "half sibs ('d')" in families.notes[1]


@pytest.mark.parametrize(
    "files, message",
    [
        (pedigree("A a b m 1;A b a m 1;A m 0 0 2"), "'a' is his or her own ancestor"),
        (pedigree("A a a m 1"), "'a' is his or her own father"),
        (pedigree("A a 0 0 1;A a 0 0 1"), "family 'A': the ID 'a' is listed twice"),
        (pedigree("A a 0 0 2;A c a m 1"), "'a' is the father of 'c', but is listed as female"),
        (pedigree("A c a m 1;A d m b 1"), "'m' is the father of 'd', but is the mother of 'c'"),
        (pedigree("A a 0 0 3;A b 0 0 1"), "the sex of 'a' is '3'"),
        (pedigree("just some words"), "not a pedigree"),
        ({"s.ped": PED}, "Add the .dat"),
        ({"s.dat": DAT}, "None of the files is a pedigree"),
        ({"s.ped": PED, "t.ped": PED}, "both look like the pedigree"),
        (MERLIN | {"s.ped": PED.replace(" 0/0", "")}, "row 3: there are 11 fields, and s.dat"),
        (MERLIN | {"s.ped": PED.replace("-0.25", "-0 .25")}, "row 3: there are 14 fields"),
        (MERLIN | {"s.dat": DAT.replace("C age\n", "")}, "as shifted columns would"),
        (MERLIN | {"s.ped": PED.replace("-0.25", "tall")}, "row 3, column 'height': 'tall'"),
        (MERLIN | {"s.ped": PED.replace("0/0", "1/-2")}, "column 'c': '-2' is not an allele"),
        (MERLIN | {"s.dat": DAT.replace("M c", "M a")}, "names a marker twice: 'a'"),
        (MERLIN | {"s.dat": DAT.replace("M c", "Q c")}, "row 5: 'Q' is not one of the codes"),
        (MERLIN | {"s.map": "1 z 1"}, "places none of the markers"),
        (MERLIN | {"s.map": MAP + "3 a 1"}, "two positions for 'a'"),
        (MERLIN | {"s.map": MAP.replace("10", "ten")}, "row 3, column 'position'"),
        (MERLIN | {"s.freq": "M a\nF -1 2"}, "row 2: '-1' is not a frequency"),
    ],
)
def test_refusals_name_the_cause(read, files, message):
    with pytest.raises(InputError, match=message):
        read(files)


PLINK_PED = "A f 0 0 1 2.5 A G C C\nA m 0 0 2 -9 A A C T\nA c f m 1 0.5 G A 0 0\n"
PLINK_MAP = "1 rs1 0 3000000\n1 rs2 0 1000000\n"


def test_plinks_text_and_binary_files_agree(read, tmp_path):
    text = read({"s.ped": PLINK_PED, "s.map": PLINK_MAP})
    assert places(text).to_numpy().tolist() == [["rs2", 1, 1], ["rs1", 1, 3]]
    assert text.genotypes[:, 1].tolist() == [[1, 2], [1, 1], [1, 2]]
    np.testing.assert_array_equal(text.traits["phenotype"], [2.5, np.nan, 0.5])
    (tmp_path / "b.fam").write_text("A f 0 0 1 2.5\nA m 0 0 2 -9\nA c f m 1 0.5\n")
    (tmp_path / "b.bim").write_text("1 rs1 0 3000000 A G\n1 rs2 0 1000000 C T\n")
    bed = tmp_path / "b.bed"
    bed.write_bytes(bytes([0x6C, 0x1B, 1, 0b10_00_10, 0b01_10_00]))
    assert read_families(bed).key == text.key
    assert read_family_files(tmp_path.glob("b.*")).key == text.key
    for damaged in bed.read_bytes()[:-1], b"", b"abcde":
        bed.write_bytes(damaged)
        with pytest.raises(InputError, match="of 3 people and 2 markers"):
            read_families(bed)


@pytest.mark.parametrize(
    "lines, positions",
    [
        ("1 rs1 4.5 3000000;1 rs2 1.5 1000000", [1.5, 4.5]),
        ("1 rs1 0.045 3000000;1 rs2 0.015 1000000", [1.5, 4.5]),
        ("1 rs1 0 3000000;1 rs2 1.5 1000000", [1.5, 3.5]),
        ("1 . 4.5 3000000;1 . 0 1000000", [0, 4.5]),
        ("1 rs1 0 3000000;1 rs2 0 -1000000", [3]),
    ],
)
def test_plinks_positions(read, lines, positions):
    families = read({"s.ped": PLINK_PED, "s.map": lines.replace(";", "\n")})
    np.testing.assert_allclose(families.markers["position_cm"], positions)


@pytest.mark.parametrize(
    "lines",
    [
        "chr marker cM Mb;1 a 4.5 3;1 b 1.5 1",
        "Marker name,Chr,Position (Mb),Position (cM);a,1,3,4.5;b,1,1,1.5",
        "chr marker position [kb] position (M);1 a 3000 0.045;1 b 1000 0.015",
        "chr marker Mbp genetic;1 a 3 4.5;1 b 1 1.5",
        "chr marker physical genetic;1 a 3000000 4.5;1 b 1000000 1.5",
        "1 a 4.5 3.0000001;1 b 1.5 1",
        "1 a 4.5 3000000 0.4;1 b 1.5 1000000 0.1",
        "chr marker cM Mb maf;1 a 4.5 3 0.4;1 b 1.5 1 0.1",
        "chr marker maf info bp position;1 a 0.4 1 3000000 4.5;1 b 0.1 1 1000000 1.5",
        "marker,chr,Mb,cM,Remarks;a,1,3,4.5,checked;b,1,1,1.5,",
        "marker,remarks,chr,Mb,cM;a,typed 2 times,1,3,4.5;b,fine,1,1,1.5",
    ],
)
def test_a_maps_two_positions_in_any_unit_and_order(read, lines):
    markers = read(MERLIN | {"s.map": lines.replace(";", "\n")}).markers
    np.testing.assert_allclose(markers[["position_cm", "position_bp"]], [[1.5, 1e6], [4.5, 3e6]])


@pytest.mark.parametrize("scale", [1, 10**6])
def test_a_fourth_column_that_does_not_rise_along_the_map_is_left_out(read, scale):
    families = read(MERLIN | {"s.map": f"chr snp pos maf\n1 a {scale} 0.4\n1 b {9 * scale} 0.1"})
    assert families.markers["position_cm"].tolist() == [1, 9]
    assert "Left out 1 further column of s.map." in families.notes


@pytest.mark.parametrize("title, position", [("morgans", 0.025), ("pos_kb", 2500), ("Mb", 2.5)])
def test_a_maps_only_position_has_the_unit_of_its_title(read, title, position):
    families = read(MERLIN | {"s.map": f"chr marker {title}\n1 a {position}"})
    assert families.markers["position_cm"].tolist() == [2.5]


def test_a_map_that_is_too_short_for_centimorgans_must_name_its_unit(read):
    short = "1 a 2.8\n2 b 2.6\n3 c 2.2"
    with pytest.raises(InputError, match=r"s\.map would end within 2\.8 cM"):
        read(MERLIN | {"s.map": short})
    families = read(MERLIN | {"s.map": f"chr marker cM\n{short}"})
    assert families.markers["position_cm"].tolist() == [2.8, 2.6, 2.2]


def test_plinks_phenotypes_need_no_header(read):
    ped = "7 f 0 0 1\n7 m 0 0 2\n7 c f m 1\n7 d f m 2\n"
    families = read({"s.fam": ped, "s.pheno": "7 c 3\n7 f 4\n7 m -9\n7 d 5"})
    np.testing.assert_array_equal(families.traits["phenotype1"], [4, np.nan, 3, 5])


@pytest.mark.parametrize(
    "ped, labels",
    [
        ("A f 0 0 1;A m 0 0 2;A c f m 1", "cmf"),
        ("A f 0 0 1;A m 0 0 2;A c f m 1", "000"),
        ("0 f 0 0 1;0 m 0 0 2;0 c f m 1", "AAA"),
        ("id,fa,mo;f,,;m,,;c,f,m", "AAA"),
    ],
)
def test_unique_ids_match_where_one_file_has_no_real_families(read, ped, labels):
    phen = "FID IID y\n{} c 3.5\n{} m 2.5\n{} f 1.5".format(*labels)
    assert read(pedigree(ped) | {"s.phen": phen}).traits["y"].tolist() == [1.5, 2.5, 3.5]


def test_a_namesake_in_another_family_is_not_matched(read):
    files = pedigree("A f 0 0 1;A m 0 0 2;A c f m 1")
    families = read(files | {"s.phen": "FID IID y\nB c 3.5\nA m 2.5\nA f 1.5"})
    np.testing.assert_array_equal(families.traits["y"], [1.5, 2.5, np.nan])


def test_fraternal_twins_in_a_twin_column_are_plain_sibs(read):
    ped = "id,fa,mo,twin\n1,,,\n2,,,\n3,1,2,DZ\n4,1,2,DZ\n5,1,2,MZ\n6,1,2,MZ\n"
    assert read({"s.ped": ped}).people["twin"].tolist() == ["", "", "", "", "5", "5"]


def test_a_sex_that_the_phenotypes_contradict_is_named(read):
    ped = "id,fa,mo,sex\nf,,,1\nm,,,2\nc,f,m,1\nd,f,m,0\n"
    families = read({"s.ped": ped, "s.phen": "id,sex,y\nf,M,1.5\nm,,2\nc,F,3\nd,F,4\n"})
    assert families.people["sex"].tolist() == [1, 2, 1, 2]
    assert "disagree on the sex of 1 person ('c')" in families.notes[0]


def test_phenotypes_under_a_title_are_no_data_file_though_the_family_is_called_a(read):
    ped = "famid,id,fa,mo,sex\nA,f,,,1\nA,m,,,2\nA,c,f,m,1\n"
    phen = "Visit of March,,\n,,\nfamid,id,y\nA,f,1.5\nA,m,2.5\nA,c,4\n"
    assert read({"s.ped": ped, "s.csv": phen}).traits["y"].tolist() == [1.5, 2.5, 4]


def test_solar_tables_without_a_family_column(read):
    ped = "ID,FA,MO,SEX,MZTWIN\n1,,,M,\n2,,,F,\n3,1.0,2.0,F,1\n4,1,2,F,1\n5,,,M,\n"
    phen = "id,bmi,age,ill\n4,22.5,30,1\n1,27,61,2\n9,20,20,1\n2,,58,1\n"
    families = read({"ped.csv": ped, "phenotypes.csv": phen})
    assert families.people["family"].tolist() == ["1", "1", "1", "1", "5"]
    assert families.people["twin"].tolist() == ["", "", "3", "3", ""]
    np.testing.assert_array_equal(families.traits["bmi"], [27, np.nan, np.nan, 22.5, np.nan])
    assert list(families.covariates) == ["age"]
    assert "1 person of phenotypes.csv who cannot be found" in families.notes[0]


@pytest.mark.parametrize("files", [MERLIN, {"s.ped": PLINK_PED, "s.map": PLINK_MAP}, {
    "s.ped": "famid,id,fa,mo,sex\nA,1,0,0,1\nA,2,0,0,2\nA,3,1,2,1\n",
    "s.phen": "famid,id,y\nA,1,0.5\nA,2,1.5\nA,3,2\n",
}])  # fmt: skip
def test_a_damaged_file_is_read_or_refused(read, files):
    rng, outcomes = random.Random(1), set()
    pieces = ["", " ", "\n", "\t", ",", "/", "0", "x", "-1", "1e999", "²", "M", "F", "#", "dad"]
    for _ in range(80):
        name = rng.choice(list(files))
        text = files[name]
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 2, 9, 99]) :]
        try:
            outcomes.add(bool(np.isfinite(read(files | {name: text}).frequencies).all()))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_female_and_male_positions_are_kept_and_x_has_the_female_ones(read):
    families = read(MERLIN | {"s.map": "1 b 2.5 3 2\n1 a 10 12 8\nX c 5 10 0\n"})
    assert (families.female_cm.tolist(), families.male_cm.tolist()) == ([3, 12, 10], [2, 8, 10])
    assert families.markers["position_cm"].tolist() == [2.5, 10, 10]
    assert families.chromosome_labels(families.markers["chromosome"]).tolist() == ["1", "1", "X"]
    titled = "Male,Marker,cM,Chr,Female,Remark\n2,b,2.5,1,3,\n8,a,10,1,12,ok\n,c,5,X,10,\n"
    assert read(MERLIN | {"s.map": titled}).key == families.key
    titled = "chr marker cM_male cM_female cM\n1 b 2 3 2.5\n1 a 8 12 10\nX c 0 10 5\n"
    assert read(MERLIN | {"s.map": titled}).key == families.key
    crossed = read(MERLIN | {"s.map": "1 b 2.5 3 2\n1 a 10 12 1\n2 c 5 10 0\n"})
    assert "male_cm" not in crossed.markers and "out of order" in crossed.notes[0]


@pytest.mark.parametrize(
    "header",
    ["id,fid,mid,sex", "animal,sire,dam,sex", "IID,PID,MID,Sex", "Person,Father,Mother,gender"],
)
def test_other_titles_of_the_parents(read, header):
    people = read({"s.csv": header + "\nf,,,1\nm,,,2\nc,f,m,1\n"}).people
    assert people.iloc[2].tolist() == ["f", "c", "f", "m", "", 1]


def test_fid_is_the_family_when_the_father_has_another_column(read):
    people = read({"s.csv": "FID,IID,PID,MID\nA,f,,\nA,m,,\nA,c,f,m\n"}).people
    assert people.iloc[2].tolist() == ["A", "c", "f", "m", "", 0]


def test_every_phenotype_column_is_kept_or_noted(read):
    phen = (
        "id,y,smoker,town,status,batch,HHID,probnd,gen,blank,\n"
        "f,1.5,0,Oslo,1,1,7,,1,,a\nm,2.5,1.0,oslo,2,2,7,0,1,,b\nc,0.1,NA,Bern,0,3,0,1,2,,c\n"
    )
    families = read({"s.ped": "A f 0 0 1\nA m 0 0 2\nA c f m 1\n", "s.phen": phen})
    assert (list(families.traits), list(families.covariates)) == (["y"], [])
    assert families.factors.to_dict("list") == {
        "smoker": ["0", "1", ""],
        "town": ["Oslo", "Oslo", "Bern"],
        "status": ["1", "2", ""],
        "batch": ["1", "2", "3"],
    }
    assert (families.households.tolist(), families.probands.tolist()) == ([0, 0, -1], [0, 0, 1])
    assert all(f"'{name}'" in " ".join(families.notes) for name in ("gen", "blank", "column 11"))


def test_merlins_statuses_probands_and_text_covariates(read):
    ped = "A f 0 0 1 2 1 a 9\nA m 0 0 2 0 1 b 9\nA c f m 1 1 2 x 9\n"
    families = read({"s.ped": ped, "s.dat": "A asthma\nA proband\nC site\nS old\n"})
    assert families.factors["asthma"].tolist() == ["2", "", "1"]
    assert families.probands.tolist() == [False, False, True]
    np.testing.assert_array_equal(families.covariates["site=b"], [0, 1, np.nan])
    assert "'old'" in families.notes[-1]


def test_a_fam_file_may_have_several_phenotypes(read):
    families = read(
        {"s.fam": "A f 0 0 1 2 1.5 7\nA m 0 0 2 1 -9 8\nA c f m 1 0 0.5 9\nA d f m 1 0 2 9"}
    )
    assert (list(families.traits), list(families.factors)) == (
        ["phenotype2", "phenotype3"],
        ["phenotype"],
    )
    np.testing.assert_array_equal(families.traits["phenotype2"], [1.5, np.nan, 0.5, 2])


@pytest.mark.parametrize(
    "files",
    [
        {"s.csv": "id,pairid,zygosity\na,7,MZ\nb,7,MZ\nc,8,DZ\nd,8,DZ\n"},
        {"s.csv": "id,pairid,zygosity\n1,7,MZ\n2,7,MZ\n1,8,DZ\n2,8,DZ\n"},
        {"s.csv": "famid,id,twin,zygosity\n1,a,A,MZ\n1,b,B,MZ\n2,c,A,DZ\n2,d,B,DZ\n"},
        {"s.csv": "famid,id,twinid,zygosity\n1,a,11,1\n1,b,12,1\n2,c,21,2\n2,d,22,2\n"},
        {"s.csv": "famid,id,fa,mo,twin\n1,a,,,MZ\n1,b,,,MZ\n2,c,,,DZ\n2,d,,,DZ\n"},
        {"s.ped": "1 a 0 0 1 1\n1 b 0 0 1 1\n2 c 0 0 1 2\n2 d 0 0 2 2", "s.dat": "Z zygosity"},
    ],
)
def test_twins_without_parents_are_related(read, files):
    blocks = kinship_blocks(read(files))
    assert [block.kinship[-1, -2] for block in blocks] == [0.5, 0.25]


def test_solars_twins_without_parents_or_families(read):
    families = read({"s.csv": "id,fa,mo,mztwin\na,,,1\nb,,,1\nc,,,2\nd,,,2\ne,,,\n"})
    assert [block.kinship[-1].sum() for block in kinship_blocks(families)] == [1.5, 1.5, 0.5]


def test_the_real_files(shared):
    ceph = read_families(shared / "formats" / "ceph1463.ped")
    assert (len(ceph.people), ceph.traits.shape[1], len(ceph.markers)) == (17, 0, 0)
    solar = read_family_files((shared / "formats").glob("solar-simulated.*"))
    assert (len(solar.people), solar.people["family"].nunique()) == (1200, 200)
    assert (list(solar.traits), list(solar.covariates)) == (["trait1", "trait2"], ["age"])
    study = read_family_files((shared / "families-ceph").glob("study.*"))
    assert (study.genotypes.shape, study.traits.shape[1], study.notes) == ((194, 2819, 2), 29, ())


def test_a_row_of_a_pedigree_table_without_an_id_is_named(read):
    with pytest.raises(InputError, match="row 3: there is no ID"):
        read({"s.csv": "famid,id,fa,mo,height\nA,p,0,0,170\nTotal,,,,170\n"})


def test_a_zygosity_of_0_or_1_for_labelled_pairs_is_refused(read):
    with pytest.raises(InputError, match="zygosity 0, which could mean either kind"):
        read({"s.csv": "id,pairid,zygosity\na,7,0\nb,7,0\nc,8,1\nd,8,1\n"})
