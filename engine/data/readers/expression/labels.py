"""The tables of text that go with a matrix: samples' factors and genes' annotations."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

import numpy as np
import pandas as pd

from exprism.engine.arrays import Texts
from exprism.engine.data.readers.text import words
from exprism.engine.data.readers.text.numbers import Notation
from exprism.engine.design.vocabulary import names_amount, names_sex, names_yield
from exprism.engine.dose.amounts import read_amounts
from exprism.engine.errors import InputError
from exprism.engine.wording import counted, listed

_UNKNOWN = {"NA", "N/A", "n/a", "NaN", "nan", "#N/A", "null", "NULL", "<NA>"}
_SEXES = {"m": "male", "f": "female"}
_SYNONYMS = {
    spelling: alike[0]
    for alike in (
        ("control", "controls", "ctrl"),
        ("vehicle", "veh"),
        ("treated", "trt"),
        ("untreated", "untrt"),
        ("wt", "wildtype", "wild-type", "wild_type"),
        ("ko", "knockout", "knock-out"),
        ("tumor", "tumour"),
    )
    for spelling in alike
}
_MONTH = "(?:jan|feb|m[aä]r|mrz|apr|sep|sept|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"(?im)^(?:\d\d?[-./ ] ?{_MONTH}(?:-\d+)?|{_MONTH}[- ]\d\d|\d{{4}}-\d\d-\d\d(?: 00:00:00)?"
    r"|\d\d?[/.]\d\d?[/.]\d{4}|\d\d?/\d\d?/\d\d)$"
)
_ENDINGS = re.compile(
    r"(?i)(?<=.)(\.(gpr|spot|txt|tsv|csv|tab|xlsx?|counts?|sf|bam|sam|cel|gz)|[._]?ReadsPerGene\.out"
    r"|\.(genes|isoforms)\.results|\.rna_seq\.augmented_star_gene_counts)+$"
)


def texts(cells: Sequence[str]) -> Texts:
    """An array of these strings."""
    return np.array(cells, dtype=object)


def file_stem(file: str) -> str:
    """A file's name without its folder, and without the endings that programs give it."""
    return _ENDINGS.sub("", PurePath(file.replace("\\", "/")).name)


def levels(cells: Sequence[str], factor: str, notes: list[str]) -> list[str]:
    """The cells, with labels that differ only by case, spaces or a short form spelled one way."""
    return list(map(spellings(Counter(cells), factor, notes).__getitem__, cells))


def spellings(counts: Counter[str], factor: str, notes: list[str]) -> dict[str, str]:
    """For each label, the most frequent of its spellings."""
    # In a genotype, Aa and AA are two levels.
    cased = "geno" in factor.casefold()
    amounts = _amounts(counts) if names_amount(factor) else {}
    usual: dict[object, str] = {}
    spelling = {}
    for label, _ in counts.most_common():
        key = words.folded(label).rstrip(".")
        if key in _SYNONYMS:
            key = _SYNONYMS[key]
        elif names_sex(factor) and not cased:
            key = _SEXES.get(key, key)
        elif cased or (key.isalpha() and len(set(key)) == 1):
            key = label
        spelling[label] = (
            "" if label in _UNKNOWN else usual.setdefault(amounts.get(label, key), label)
        )
    merged = [label for label in counts if spelling[label] not in (label, "")]
    if merged:
        kept = list(dict.fromkeys(spelling[label] for label in merged))
        changed = counted(sum(counts[label] for label in merged), "cell")
        notes.append(f"In '{factor}', read {listed(merged)} as {listed(kept)} ({changed}).")
    return spelling


def _amounts(labels: Iterable[str]) -> dict[str, tuple[object, ...]]:
    """A key for those that start with a number, by which 24h is 24 hr and 2.0 is 2. It keeps
    apart 1 µM and 1000 nM, since each compound has its own unit."""
    try:
        read = read_amounts(label for label in labels if label[:1].isdigit())
    except InputError:
        return {}
    return {text: (one.value, *one.label.partition(" ")[:2]) for text, one in read.items()}


def factor_table(
    columns: Mapping[str, Sequence[str]], samples: int, notes: list[str]
) -> pd.DataFrame:
    """A Study's factors, under their standard names; columns without a level are left out."""
    factors: dict[str, list[str]] = {}
    spelled = {header.casefold() for header in columns}
    has_dose = any(h.startswith("dos") and words.factor_name(h) == "dose" for h in spelled)
    for header, cells in columns.items():
        name = words.factor_name(header)
        # Beside a dose, or in ng/µl, a concentration is that of the RNA.
        if name == "dose" and header[0] in "Cc" and (has_dose or names_yield(header)):
            name = header
        if name in factors or (name != header.casefold() and name in spelled):
            name = header
        if any(column_levels := levels(cells, name, notes)):
            factors[name] = _plain_doses(column_levels) if name == "dose" else column_levels
    table = pd.DataFrame(factors, index=range(samples), dtype=str)
    if "array" in factors and "dye" not in factors:
        dyes = [name for name in factors if all(map(words.DYE.fullmatch, factors[name]))]
        return table.rename(columns=dict.fromkeys(dyes[:1], "dye"))
    return table


def _plain_doses(doses: list[str]) -> list[str]:
    """Each dose with a decimal point and in its shortest form; a doubtful comma is left alone."""
    if any(re.match(r"0,\d|\d+,(\d\d?|\d{4,})(?![\d,])", dose) for dose in doses):
        doses = [re.sub(r"^(\d+),(?=\d)", r"\1.", dose) for dose in doses]
    numbers = (Notation(grouped=dose.endswith("00")).parse(dose) for dose in doses)
    return [
        dose if number is None or number != number else f"{number:.15g}"
        for dose, number in zip(doses, numbers, strict=True)
    ]


def annotation_table(
    columns: Mapping[str, Sequence[str]], genes: Sequence[str], notes: list[str]
) -> pd.DataFrame:
    """A Study's annotations, with the best column of gene names as `name`."""
    filled = {header: cells for header, cells in columns.items() if any(cells)}
    candidates = (name for kind in words.GENE_NAMES for name in filled if words.named(kind, name))
    best = next(candidates, None)
    annotations = {} if best is None else {"name": filled.pop(best)}
    for header, cells in filled.items():
        if header.casefold() == "class":
            annotations["class"] = levels(cells, "class", notes)
        else:
            annotations["other name" if header == "name" else header] = cells
    dates = _DATE.findall("\n".join([*genes, *annotations.get("name", ())]))
    if dates:
        notes.append(
            f"A spreadsheet seems to have made a date of {counted(len(dates), 'gene name')}, as it "
            f"does with SEPT2 or MARCH1: {listed(dates)}. Nothing was changed."
        )
    return pd.DataFrame(annotations, index=range(len(genes)), dtype=str)
