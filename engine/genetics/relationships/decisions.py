"""From conflicting pairs to people: who are sibs or twins, and whose DNA is not trusted."""

import numpy as np
import pandas as pd

from exprism.engine.arrays import Bools, Ints
from exprism.engine.data.families import FEMALE, MALE, Families
from exprism.engine.data.pedigree import components, is_added, parent_rows, pedigrees
from exprism.engine.genetics.relationships.comparison import heterozygotes
from exprism.engine.genetics.relationships.king import SECOND_DEGREE
from exprism.engine.genetics.relationships.stated import IDENTICAL, PARENT, SECOND, SIBS, UNRELATED

_LEAST_FOR_A_MALE, _LEAST_FOR_A_FEMALE = 8, 30
"""Expected heterozygotes on X that it takes to doubt the stated sex."""


def conflicts(pairs: pd.DataFrame, stated: str, observed: str) -> pd.Series:
    """Which pairs are stated to be one thing and shown to be another."""
    return pairs["conflict"] & (pairs["stated"] == stated) & (pairs["nearest"] == observed)


def confirmed(pairs: pd.DataFrame) -> Bools:
    """Which pairs are close relatives by both the pedigree and the genotypes."""
    close = (pairs["stated_kinship"] > SECOND_DEGREE) & (pairs["kinship"] > pairs["expected"] / 2)
    return np.asarray(close & ~pairs["conflict"])


def omitted(pairs: pd.DataFrame) -> pd.Series:
    """Which pairs conflict only in a way that relatives missing from the pedigree would explain."""
    first_degree = pairs["stated"].isin([IDENTICAL, PARENT, SIBS])
    closer = pairs["kinship"] > pairs["expected"]
    return pairs["conflict"] & ~first_degree & closer


def unstated_sibs(people: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """The pairs with the DNA of full sibs, whose files give them one and the same parent only."""
    pairs = pairs[omitted(pairs) & pairs["nearest"].isin([SIBS, IDENTICAL])]
    parents = parent_rows(people)
    first, second = parents[pairs["first"]], parents[pairs["second"]]
    unknown = np.append(is_added(people), False)
    shared = (first == second) & (first >= 0)
    return pairs[(shared & (unknown[first] & unknown[second])[:, ::-1]).any(axis=1)]


def with_sibs(people: pd.DataFrame, sibs: pd.DataFrame) -> pd.DataFrame:
    """The people with these pairs made full sibs. The first of their unknown parents stands for
    all, and the others keep their rows."""
    parents = parent_rows(people)
    links = np.column_stack([parents[sibs["first"]].ravel(), parents[sibs["second"]].ravel()])
    names = people["person"].to_numpy()[components(len(people), links.tolist())]
    father, mother = np.append(names, "")[parents].T
    return people.assign(father=father, mother=mother)


def plain_twins(families: Families, pairs: pd.DataFrame) -> pd.DataFrame:
    """The pairs of identical sibs who can be twins.

    A stated sex is as easily wrong as a sample, so it rules twins out only where more rests on it:
    X genotypes, or being a father and a mother.
    """
    people, identical = families.people, conflicts(pairs, SIBS, IDENTICAL)
    # One who does not fit his or her own children has been given the sib's DNA.
    as_parent = pairs["first"][conflicts(pairs, PARENT, SECOND)]
    twins = pairs[identical & ~pairs["first"].isin(as_parent) & ~pairs["second"].isin(as_parent)]
    parents = people.melt("family", ["father", "mother"])[["family", "value"]]
    ids = pd.MultiIndex.from_frame(people[["family", "person"]])
    is_parent = ids.isin(pd.MultiIndex.from_frame(parents))
    both_parents = is_parent[twins["first"]] & is_parent[twins["second"]]
    return twins[~(differ_in_sex(people, twins) & (both_parents | families.on_x.any()))]


def differ_in_sex(people: pd.DataFrame, pairs: pd.DataFrame) -> Bools:
    """Which pairs are stated to be a male and a female."""
    sex = people["sex"].to_numpy()
    return np.asarray(sex[pairs["first"]] * sex[pairs["second"]] == MALE * FEMALE)


def fraternal_twins(pairs: pd.DataFrame) -> pd.DataFrame:
    """The pairs of stated identical twins whose genotypes are those of ordinary sibs."""
    return pairs[conflicts(pairs, IDENTICAL, SIBS) & (pairs["sibship"] >= 0)]


def with_twins(people: pd.DataFrame, joined: pd.DataFrame, parted: pd.DataFrame) -> pd.DataFrame:
    """The people with these pairs made identical twins, and those no longer so."""
    stated = {
        (int(pedigree.rows[first]), int(row))
        for pedigree in pedigrees(people)
        for first, row in zip(pedigree.genome, pedigree.rows, strict=True)
    }
    new, wrong = (set(zip(p["first"], p["second"], strict=True)) for p in (joined, parted))
    first = components(len(people), list(stated - wrong | new))
    several = np.bincount(first)[first] > 1
    return people.assign(twin=np.where(several, people["person"].to_numpy()[first], ""))


def wrong_sex(families: Families) -> Bools:
    """Males who are heterozygous on X as females are, and females who all but never are."""
    sex = families.people["sex"].to_numpy()
    if not families.on_x.any():
        return np.zeros(len(sex), dtype=bool)
    seen, expected = heterozygotes(families, families.on_x)
    males = (sex == MALE) & (expected >= _LEAST_FOR_A_MALE) & (seen > expected / 2)
    judged = (sex == FEMALE) & (expected >= _LEAST_FOR_A_FEMALE)
    females = judged & (seen < expected / 20)
    # In a cross or an inbred stock, many females have two copies of one X.
    usual = np.count_nonzero(judged & (seen < expected / 3)) > 1 + judged.sum() / 20
    return np.asarray(males | (females & (not usual)))


def contradicting(pairs: pd.DataFrame, known: Bools) -> Bools:
    """A few people, the `known` among them, without whom no stated close relationship conflicts.

    The one with most conflicts goes first; among equals, the one who is too distant from most
    relatives, and then the one whom fewest confirm.

    Relatedness that the pedigree merely omits is no fault of a sample; but the same DNA under two
    names is, unless relatives confirm both.
    """
    people, out = len(known), known.copy()
    ends = pairs[["first", "second"]].to_numpy()
    fits, parental = confirmed(pairs), (pairs["stated"] == PARENT).to_numpy()
    unvouched = (_tally(ends[fits], people)[ends] == 0).any(axis=1)
    duplicate = (pairs["nearest"] == IDENTICAL) & unvouched
    wrong = (pairs["conflict"] & (~omitted(pairs) | duplicate)).to_numpy()
    no_clue = pairs["nearest"].isin([IDENTICAL, UNRELATED]).to_numpy()
    too_far = (pairs["kinship"] < pairs["expected"] - SECOND_DEGREE / 2).to_numpy()
    while (unresolved := wrong & (kept := ~out[ends].any(axis=1))).any():
        support, blame = _tally(ends[fits & kept], people), _tally(ends[unresolved], people)
        # If a parent fits one child and not another, that child is likelier to be misplaced.
        has_child = _tally(ends[fits & kept & parental, :1], people) > 0
        blame += _tally(ends[unresolved & parental & has_child[ends[:, 0]], 1:], people)
        worst = np.lexsort((-support, _tally(ends[unresolved & too_far], people), blame))[-1]
        # Where nothing tells which of two is wrong, neither is trusted.
        alike = ((blame[ends] == 1) & (support[ends] == 0)).all(axis=1)
        out[ends[unresolved & no_clue & alike]] = True
        out[worst] = True
    return out


def _tally(rows: Ints, people: int) -> Ints:
    return np.bincount(rows.ravel(), minlength=people)
