"""Which columns of a sample sheet hold the doses, and which part the samples into series."""

import re
from itertools import takewhile

import pandas as pd

from exprism.engine.design.columns import is_covariate, is_named_as_block
from exprism.engine.design.vocabulary import calendar_words, name_part, names_yield, treated_words
from exprism.engine.dose.amounts import control_labels, is_unknown, rank_of, read_amounts
from exprism.engine.errors import InputError
from exprism.engine.wording import listed


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(name_part(rf"({pattern})s?"), re.IGNORECASE)


_UNIT = r"[mµμunp]M|\w*g/\w+|pp[mb]|Gy"
_DOSE = _word(rf"(log\d*)?(dose|dosage|conc|concentration)(level|group)?|^(?-i:{_UNIT})$")
_TIME = _word("time|timepoint|duration|^(minute|hour|hr|day|week|hpi|dpi)(?=s?$)")
_COMPOUND = _word("compound|chemical|drug|substance|agent|treatment|test.?(article|item)")
_MATERIAL = _word("tissue|organ|cell.?(line|type)")
_GENOTYPE = _word("genotype|strain")
_SERIAL = _word("array|animal|batch|date|dye|lane|lot|plate|rep|replicate|run|subject|unit|well")
_OUTCOME = _word("response|outcome|damage|injury|necrosis|toxicity|grade|score|weight|survival")
_MEASURE = re.compile(rf"[\d.,e+-]+ ?({_UNIT}|M|min|h)")
_NUMBERED = re.compile(r"(t|time|day|dose)[ _]?[\d.,]+", re.IGNORECASE)
_MOST_UNREPLICATED = 12
_FEWEST_LEVELS_WITHOUT_REPLICATES = 8


def is_time(name: str) -> bool:
    """Whether a column is named like a time, and not like a dose."""
    return bool(_TIME.search(name)) and not _DOSE.search(name)


def is_compound(name: str) -> bool:
    """Whether a column is named like a compound, and not like its dose or time."""
    return bool(_COMPOUND.search(name)) and not (_DOSE.search(name) or _TIME.search(name))


def _named(factors: pd.DataFrame) -> list[str]:
    """The columns named like a dose, then those named like a time."""
    matching = [n for n in factors if (_DOSE.search(n) or _TIME.search(n)) and not names_yield(n)]
    return sorted(matching, key=lambda name: (name != "dose", is_time(name)))


def _treated(labels: pd.Series) -> list[str]:
    """The distinct labels that are neither a control nor unknown."""
    controls = control_labels(labels)
    return [text for text in labels.unique() if text not in controls and not is_unknown(text)]


def dose_factors(factors: pd.DataFrame) -> list[str]:
    """The columns that could put the samples in order."""
    named = _named(factors)
    others = [name for name in factors if name not in named and not _is_nuisance(name)]
    return [name for name in (*named, *others) if _could_be_doses(factors[name], name in named)]


def _is_nuisance(name: str) -> bool:
    return bool(_SERIAL.fullmatch(name)) or is_named_as_block(name)


def _could_be_doses(labels: pd.Series, named: bool) -> bool:
    """Compounds may differ in their units, so a column named like a dose is read label by label.
    Under another name, a number of its own for most samples is a measurement, and letters before
    a number make an identifier ("N61311") unless there is a control or they spell a time."""
    treated = _treated(labels)
    levels = len(treated) + bool(control_labels(labels))
    if levels < 2 or (not named and levels > max(len(labels) / 3, _MOST_UNREPLICATED)):
        return False
    if not named and levels == len(treated) and any(map(_is_identifier, treated)):
        return False
    try:
        for texts in [[text] for text in treated] if named else [treated]:
            read_amounts(texts, treated)
    except InputError:
        return False
    return True


def _is_ordered(label: str) -> bool:
    return bool(_NUMBERED.fullmatch(label) or rank_of(label))


def _is_identifier(label: str) -> bool:
    word = "".join(takewhile(str.isalpha, label))
    return bool(word) and not (_is_ordered(label) or _TIME.search(word))


def default_dose_factor(factors: pd.DataFrame) -> str:
    """The column named as a dose, else as a time, else the only one whose labels say so.

    Bare numbers under another name might be anything, so they are never guessed at.
    """
    named, readable = _named(factors), dose_factors(factors)
    # A column of units beside the doses is no dose, and a single dose may have a time course.
    varying = [n for n in named if (n in readable or n == "dose") and factors[n].nunique() > 1]
    evident = [name for name in readable if _evidently_doses(factors[name])]
    if named or len(evident) == 1:
        return (varying or named or evident)[0]
    if readable:
        raise InputError(
            "No column of the sample sheet is called dose or time. Choose which of "
            f"{listed(readable)} holds them (dose-factor)."
        )
    raise InputError(
        "The samples have no doses. Add a sample sheet with a column 'dose' or 'time'."
    )


def _evidently_doses(labels: pd.Series) -> bool:
    """Without a control, "T1" and "high" could be a tumour's stage and grade."""
    treated = _treated(labels)
    ordered = bool(control_labels(labels)) and all(map(_is_ordered, treated))
    return ordered or any(map(_MEASURE.fullmatch, treated))


def default_split(factors: pd.DataFrame, factor: str) -> list[str]:
    """The `series_columns` but for blocks, measurements, other forms of `factor`, and those that
    hold its only replicates; and genotypes or groups that each have the whole series."""
    treated, others = _treated_samples(factors, factor), factors.columns.drop(factor)
    blocks = [name for name in others if is_named_as_block(name) and not is_compound(name)]
    blocks += [name for name in others if all(map(calendar_words, treated[name].unique()))]
    derived = [n for n in others if _is_measured(treated, n) or _restates(treated, factor, n)]
    chosen = series_columns(factors.drop(columns=[*blocks, *derived]), factor)
    chosen = [name for name in chosen if not _is_replicate(treated, factor, chosen, name)]
    for name in others.difference([*blocks, *derived, *chosen], sort=False):
        is_compared = _GENOTYPE.search(name) or any(map(treated_words, treated[name].unique()))
        if is_compared and _has_whole_series(treated, factor, chosen, name):
            chosen.append(name)
    return chosen


def _has_whole_series(treated: pd.DataFrame, factor: str, split: list[str], name: str) -> bool:
    """Whether each of a column's levels has replicates at every dose of every series."""
    sizes = pd.crosstab([treated[n] for n in (*split, factor)], treated[name])
    return bool(sizes.shape[1] > 1 and sizes.min(axis=None) > 1)


def series_columns(factors: pd.DataFrame, factor: str) -> list[str]:
    """Compounds, tissues, and times beside doses or doses beside times, unless they only name
    the levels of `factor`."""
    treated = _treated_samples(factors, factor)
    kinds = (_COMPOUND, _MATERIAL, _TIME, _DOSE)
    meant = [n for n in factors if any(k.search(n) for k in kinds) and not _SERIAL.search(n)]
    chosen: list[str] = []
    for name in sorted(meant, key=lambda name: (name != "compound", not is_compound(name))):
        if name != factor and (name == "compound" or _parts(treated, factor, chosen, name)):
            chosen.append(name)
    return chosen


def _is_measured(treated: pd.DataFrame, name: str) -> bool:
    """Whether a column was observed and not planned, as "tissue weight" and "drug response" are."""
    is_outcome = bool(_OUTCOME.search(name)) and not _DOSE.search(name)
    return (
        is_outcome or names_yield(name) or (not is_compound(name) and is_covariate(treated, name))
    )


def _restates(treated: pd.DataFrame, factor: str, name: str) -> bool:
    """Whether a column puts the levels of `factor` in ranges (hours in days, doses in low and
    high), or gives them more finely (the amount that each animal had)."""
    levels, own, both = (len(treated.groupby(by)) for by in (factor, name, [factor, name]))
    if all(map(is_time, (factor, name))) or all(map(_DOSE.search, (factor, name))):
        return both == levels or 1 < levels < both == own
    return both == levels and all(map(rank_of, treated[name].unique()))


def _treated_samples(factors: pd.DataFrame, factor: str) -> pd.DataFrame:
    return factors[factors[factor].isin(_treated(factors[factor]))].apply(one_spelling)


def _is_replicate(treated: pd.DataFrame, factor: str, split: list[str], name: str) -> bool:
    """Cell lines or days with one sample at each of a few doses are blocks: alone, none of them
    could show a trend."""
    is_day = name.casefold() in ("day", "days")  # as often that of the experiment as a time
    if not (is_day or _MATERIAL.search(name)) or treated.duplicated([*split, factor]).any():
        return False
    others = [other for other in split if other != name]
    few = treated.groupby(split)[factor].nunique().max() < _FEWEST_LEVELS_WITHOUT_REPLICATES
    return bool(few and treated.duplicated([*others, factor]).any())


def _parts(treated: pd.DataFrame, factor: str, chosen: list[str], name: str) -> bool:
    """Whether a column parts the series so far into courses of several doses, or parts the
    samples of one dose into replicated groups."""

    def cells(*names: str) -> int:
        return len(set(zip(*(treated[n] for n in (*chosen, *names)), strict=True))) or 1

    courses = cells() < cells(name) < cells(name, factor)
    return courses or cells(factor) < cells(name, factor) < len(treated)


def one_spelling(labels: pd.Series) -> pd.Series:
    """Labels that differ by case or outer spaces alone take the first one's spelling."""
    stripped = labels.str.strip()
    return stripped.groupby(stripped.str.casefold()).transform("first")
