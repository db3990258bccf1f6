import dataclasses
import itertools
import subprocess

import numpy as np
import pandas as pd
import pytest

from exprism.engine.data.pedigree import is_spare
from exprism.engine.data.readers.families.pedigree_checks import check_people
from exprism.engine.genetics.relationships.king import King
from exprism.engine.genetics.relationships.likelihood import relationship_lods
from exprism.engine.genetics.relationships.sample_checks import check_samples

from support.cohorts import cohort
from support.family_studies import EXTENDED, NUCLEAR, changed, people_of, study, with_dna, write_bed
from support.gene_dropping import drop_genes
from support.peers import recorded

PEOPLE = people_of(EXTENDED, 6)
CLEAN = study(PEOPLE, errors=0.005, x_markers=120)
INBRED = "f - - 1; m - - 2; a f m 1; b f m 2; c a b 1; d a b 2; e c d 1; g c d 2; h c d 2"


def findings(families, merge_twins=True):
    table = check_samples(families, merge_twins, True).findings
    return dict(zip(table["person"], table["finding"], strict=True)), " ".join(table["correction"])


def misstated(true_people, stated=PEOPLE):
    return dataclasses.replace(study(true_people, errors=0.005), people=stated)


def test_kinship_is_that_of_plink2(tmp_path):
    families = study(people_of(NUCLEAR, 2), 440)
    first, second = np.tril_indices(12, -1)

    def plink2():
        bed = write_bed(families, tmp_path / "s.bed")
        command = ["plink2", "--bfile", bed.stem, "--make-king-table"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        return pd.read_table(tmp_path / "plink2.kin0")[["NSNP", "IBS0", "KINSHIP"]]

    peer = recorded("plink2-king", plink2)
    ours = King.of(families.genotypes, families.frequencies).compare(first, second)
    for column, name in {"markers": "NSNP", "ibs0": "IBS0", "kinship": "KINSHIP"}.items():
        np.testing.assert_allclose(ours[column], peer[name], atol=1e-6)


def test_the_likelihood_is_a_sum_over_paths_of_sharing():
    families = study(people_of(NUCLEAR, 1), 5, chromosomes=1, alleles=3)
    k, stay = np.array([0.25, 0.5, 0.25]), np.exp(-0.03 * 159 / 4)

    def ratios(x, y, p):
        draws = list(itertools.product(range(1, 4), repeat=2))
        prior = sum(p[a - 1] * p[b - 1] for a, b in draws if sorted((a, b)) == list(y))
        one = sum(p[b - 1] / 2 for a in x for b in range(1, 4) if sorted((a, b)) == list(y))
        return 0.98 * np.array([prior, one, list(x) == list(y)]) / prior + 0.02

    odds = list(map(ratios, *families.genotypes[2:4], np.maximum(families.frequencies, 0.02)))
    total = sum(
        k[path[0]]
        * np.prod([stay * (a == b) + (1 - stay) * k[b] for a, b in itertools.pairwise(path)])
        * np.prod([odds[marker][state] for marker, state in enumerate(path)])
        for path in itertools.product(range(3), repeat=5)
    )
    lod = relationship_lods(families, np.array([[2, 3]]), k[None], np.array([[1.0, 0, 0]]))
    assert lod == pytest.approx(np.log10(total))


@pytest.mark.parametrize(
    "shape, count, options",
    [
        (EXTENDED, 25, {"errors": 0.02, "x_markers": 100}),
        (EXTENDED, 1, {}),
        (EXTENDED, 40, {"markers": 30, "chromosomes": 1}),
        (EXTENDED, 20, {"markers": 900, "chromosomes": 3}),
        (EXTENDED, 20, {"markers": 400, "alleles": 8, "errors": 0.01}),
        (INBRED, 20, {"x_markers": 100}),
    ],
)
def test_nothing_is_found_in_clean_studies(shape, count, options):
    checks = check_samples(study(people_of(shape, count), **options), True, True)
    assert (len(checks.findings), checks.notes) == (0, ())


def test_nothing_is_found_on_a_short_map_in_linkage_disequilibrium():
    families = cohort(20, 1600, seed=1, chromosomes=(1, 2, 3, 23), bp_apart=200_000).families
    assert check_samples(families, True, True).notes == ()


def test_two_populations_are_not_taken_for_relatives():
    people = people_of(NUCLEAR, 20)
    one, other = study(people, seed=1), study(people, seed=2)
    mixed = dataclasses.replace(
        one,
        genotypes=np.r_[one.genotypes[:96], other.genotypes[96:]],
        frequencies=0.8 * one.frequencies + 0.2 * other.frequencies,
    )
    assert findings(mixed)[0] == {}


@pytest.mark.parametrize("untyped", [0, 4])
def test_a_cross_of_inbred_lines_is_left_alone(untyped):
    offspring = "".join(f"; x{n}_ a b 2" for n in range(30))
    people = people_of("f - - 1; m - - 2; a f m 1; b f m 2" + offspring, 1)
    families = study(people, 220)
    places = (families.markers[name].to_numpy() for name in ("chromosome", "position_cm"))
    lines = np.sort(drop_genes(people, *places, np.random.default_rng(0)).origins // 2 + 1)
    lines[:untyped] = 0
    cross = dataclasses.replace(
        families, genotypes=lines.astype(np.uint8), frequencies=np.full((220, 2), 0.5)
    )
    checks = check_samples(cross, True, True)
    assert checks.findings.empty and "inbred lines" in checks.notes[0]


@pytest.mark.parametrize(
    "one, other",
    [("b0", "b1"), ("f0", "b0"), ("a0", "b0"), ("w0", "w1"), ("b0", "d0"), ("i0", "k0")],
)
def test_both_people_of_a_swap_are_named(one, other):
    kinds, text = findings(with_dna(CLEAN, **{one: other, other: one}))
    assert kinds == {one: "swapped DNA", other: "swapped DNA"}
    assert f"'{one}' and '{other}'" in text


def test_a_swap_between_trios_costs_no_parent():
    trios = study(people_of("f - - 1; m - - 2; c f m 1", 10))
    assert set(findings(with_dna(trios, c1="c2", c2="c1"))[0]) == {"c1", "c2"}


@pytest.mark.parametrize("copy, source", [("b0", "b3"), ("d0", "m0"), ("d0", "b0"), ("a0", "b0")])
def test_the_copy_of_a_sample_is_left_out_and_not_its_source(copy, source):
    kinds, text = findings(with_dna(CLEAN, **{copy: source}))
    assert list(kinds) == [copy] and "duplicate" in kinds[copy] and source in text


def test_undeclared_twins_become_twins_unless_that_is_turned_off():
    true = changed(changed(PEOPLE, "a1", twin="t"), "b1", twin="t")
    checks = check_samples(misstated(true), True, True)
    assert checks.people["person"][checks.people["twin"] != ""].tolist() == ["a1", "b1"]
    assert checks.findings["finding"].tolist() == ["identical twins"] and not checks.left_out.any()
    undone = check_samples(misstated(true), False, False)
    assert undone.people.equals(PEOPLE) and not undone.left_out.any()
    assert "Did not treat 1 pair" in undone.notes[0]


def test_identical_sibs_of_two_stated_sexes_are_twins_unless_more_rests_on_the_sexes():
    people = people_of("f - - 1; m - - 2; a f m 1; b f m 2; c f m 2", 6)
    checks = check_samples(with_dna(study(people), b0="a0"), True, True)
    assert checks.findings["finding"].tolist() == ["identical twins"] and not checks.left_out.any()
    assert "stated sexes differ in 1 pair" in checks.notes[1]
    with_x = with_dna(study(people, x_markers=120), b0="a0")
    assert findings(with_x)[0] == {"b0": "twins or duplicate"}
    parents = people_of("f - - 1; m - - 2; a f m 1; b f m 2; w - - 2; h - - 1; c a w 1; d h b 1", 6)
    kinds, _ = findings(with_dna(study(parents), b0="a0", c0=None, d0=None))
    assert list(kinds.values()) == ["twins or duplicate"]


def test_stated_twins_who_are_not_identical_become_sibs():
    stated = changed(changed(PEOPLE, "a1", twin="t"), "b1", twin="t")
    checks = check_samples(misstated(PEOPLE, stated), True, True)
    assert checks.people.equals(PEOPLE) and not checks.left_out.any()
    assert checks.findings["finding"].tolist() == ["fraternal twins"]


def test_a_child_of_another_father_is_named_with_the_father_who_fits():
    order = [7, *range(7), *range(8, len(PEOPLE))]
    stated = PEOPLE.iloc[order].reset_index(drop=True)
    kinds, text = findings(misstated(changed(stated, "b0", father="h0"), stated))
    assert kinds == {"b0": "wrong parent"}
    assert text == "'f0' is not the father of 'b0'; 'h0' fits as the father."


def test_half_sibs_are_found_without_typed_parents():
    stated = people_of("g - - 1; f - - 1; m - - 2; a f m 1; b f m 1; c f m 2", 30)
    true = stated
    for number in range(10):
        true = changed(true, f"b{number}", father=f"g{number}")
    parents = dict.fromkeys(stated["person"][stated["father"] == ""])
    kinds, _ = findings(with_dna(misstated(true, stated), **parents))
    assert kinds == {f"b{number}": "half sib" for number in range(10)}


def test_a_male_with_two_x_chromosomes_is_named():
    kinds, _ = findings(dataclasses.replace(CLEAN, people=changed(PEOPLE, "d2", sex=1)))
    assert kinds == {"d2": "wrong sex"}


def test_relatives_in_different_families_are_named_and_kept():
    true = people_of("f - - 1; m - - 2; a f m 1; b f m 2", 10)
    stated = changed(true, "b0", family="other", father="", mother="")
    checks = check_samples(misstated(true, stated), True, True)
    assert set(checks.findings["finding"]) == {"unstated relatives"} and not checks.left_out.any()


def test_full_sibs_stated_as_half_sibs_are_named_and_kept():
    true = people_of("g - - 1; f - - 1; m - - 2; a f m 1; b f m 2", 10)
    families = with_dna(misstated(true, changed(true, "b0", father="g0")), g0=None, f0=None)
    checks = check_samples(families, True, True)
    assert checks.findings["person"].tolist() == ["b0"] and not checks.left_out.any()


def without_fathers(true):
    """As the reader completes a file that gives mothers only."""
    families = study(true, errors=0.005)
    listed = true[~true["person"].isin(true["father"])]
    people, rows, _ = check_people(listed.assign(father="", twin="", birth="").astype(str), "file")
    genotypes = families.genotypes[listed.index][rows] * (rows >= 0)[:, None, None]
    return dataclasses.replace(families, people=people, genotypes=genotypes)


def test_children_of_one_given_parent_become_full_sibs_or_twins_as_their_dna_shows():
    true = people_of("f - - 1; g - - 1; m - - 2; a f m 1; c g m 2; b f m 2 t; d f m 2 t", 10)
    families = without_fathers(true)
    checks = check_samples(families, True, True)
    people = checks.people.set_index("person")
    for n in range(10):
        a, b, c, d = people["father"][[f"{child}{n}" for child in "abcd"]]
        assert a == b == d != c
        assert people["twin"][f"b{n}"] == people["twin"][f"d{n}"] != ""
    assert not checks.left_out.any() and is_spare(checks.people).sum() == 20
    assert "Treated 30 pairs of children" in checks.notes[0]
    kept = check_samples(families, True, True, join_sibs=False)
    assert kept.people["father"].equals(families.people["father"])
