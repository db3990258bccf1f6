"""Sample sheets, limma's Targets files and CLS files."""

import dataclasses
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice, zip_longest
from os.path import commonprefix
from pathlib import Path

import numpy as np
import pandas as pd

from exprism.engine.data.readers.expression.cls import IN_ORDER, cls_sheet
from exprism.engine.data.readers.expression.labels import factor_table, file_stem, levels
from exprism.engine.data.readers.text import words
from exprism.engine.data.readers.text.delimited import read_rows
from exprism.engine.data.readers.text.header import trimmed
from exprism.engine.data.study import Study
from exprism.engine.errors import InputError
from exprism.engine.wording import counted, listed

Rows = Sequence[Sequence[str]]
_DYES = {"cy3": ("cy3", "green", "532"), "cy5": ("cy5", "red", "635")}
_OF_A_RUN = words.token(
    r"fastq\d?|fq\d?|r[12]|read[12]|files?|filename|path|md5\w*|lane|run|flow.?cell"
)


def read_sample_sheet(path: Path, encoding: str | None = None) -> list[list[str]]:
    """A sheet's rows; of a workbook, those of the worksheet that is named like one."""
    rows = read_rows(path, "sample|design|target|pheno|meta", encoding)
    return cls_sheet(rows, path.name) or rows


def looks_like_sheet(path: Path) -> bool:
    """Whether a small file has a few columns, one of them of samples and none of genes."""
    if path.stat().st_size > 200_000:
        return False
    rows = read_rows(path)[:3]
    if is_targets(rows):
        return True
    header = max(rows, key=lambda row: sum(map(_is_heading, row)))
    named = any(words.named(words.SAMPLE_ID, cell) for cell in header)
    named = named or (not header[0] and all(map(_is_heading, header[1:])))
    return named and len(header) <= 30 and not any(map(words.names_genes, header))


def _bare_name(name: str) -> str:
    """What is left of a sample's name after R, a spreadsheet or a file system has had it."""
    return words.bare(re.sub(r"^X(?=\d)|(?<=\d)\.0$", "", file_stem(name)))


def is_targets(rows: Rows) -> bool:
    """Whether the rows are a limma Targets file: an array a row, with its Cy3 and Cy5 samples."""
    return any(set(_DYES) <= set(map(_dye_of, row)) for row in rows[:30])


def _dye_of(header: str) -> str:
    """The dye that a Targets file's column is for: "Cy3" or "experiment Cy3" give "cy3"."""
    return re.sub("experiment|target|sample|rna", "", words.bare(header))


def apply_sample_sheet(
    study: Study, rows: Rows, name: str = "The sample sheet", keep: bool = False
) -> Study:
    """The samples that the sheet lists, in the study's order, with the sheet's factors.

    With `keep`, the study's own factors stay unless the sheet has them too.
    """
    if rows and IN_ORDER in rows[0]:
        rows = _in_order(study, rows, name)
    cells = [trimmed([str(cell).strip() for cell in row]) for row in rows]
    columns = _columns(study, [row for row in cells if row], name)
    if set(_DYES) <= set(map(_dye_of, columns)):
        columns = _by_channel(study, columns)
    key, names, places = _match(study, columns, name)
    notes = _check_match(study, names, places, name)
    rows_of: dict[int, list[int]] = {place: [] for place in sorted(set(places) - {-1})}
    for row, place in enumerate(places):
        rows_of.get(place, []).append(row)
    if len(rows_of) < len(study.samples):
        study = study.take_samples(np.array(list(rows_of)))
    by_sample = dict(zip(study.samples, rows_of.values(), strict=True))
    given = {
        header: _one_cell_each(header, cells, by_sample, name)
        for header, cells in columns.items()
        if (header != key or words.names_factor(header)) and not _numbers_rows(header, cells)
    }
    factors = factor_table(given, len(by_sample), notes)
    if keep:
        own = study.factors.drop(columns=factors.columns, errors="ignore")
        factors = pd.concat([factors, own], axis=1)
    return dataclasses.replace(study, factors=factors).noting(*notes)


def _one_cell_each(
    header: str, cells: list[str], by_sample: dict[str, list[int]], name: str
) -> list[str]:
    """A sample may have a row for each lane or run, if only the columns about those differ."""
    merged, level = [], levels(cells, header, [])
    for sample, rows in by_sample.items():
        distinct = sorted({level[row]: cells[row] for row in rows if level[row]}.values())
        if len(distinct) > 1 and not _OF_A_RUN.search(header):
            raise InputError(
                f"{name} lists '{sample}' more than once, with {listed(distinct)} as its {header}. "
                "Keep one row for each sample."
            )
        merged.append(" + ".join(distinct) or cells[rows[0]])
    return merged


def _in_order(study: Study, rows: Rows, name: str) -> Rows:
    """Give the study's sample names to rows that have none."""
    if len(rows) - 1 != len(study.samples):
        raise InputError(
            f"{name} describes {counted(len(rows) - 1, 'sample')} in order, but the data have "
            f"{len(study.samples):,}."
        )
    return [
        [sample, *row[1:]] for sample, row in zip(["sample", *study.samples], rows, strict=True)
    ]


def _columns(study: Study, rows: list[list[str]], name: str) -> dict[str, list[str]]:
    """The sheet's columns by header. The header is the last full row above the first sample."""
    if len(rows) < 2:
        raise InputError(f"{name} lists no samples. It needs a header, then a row a sample.")
    samples = set(map(_bare_name, study.samples)) - {""}
    rows = _upright(rows, samples)
    top = rows[:50]
    first = next((i for i, row in enumerate(top) if samples & set(map(_bare_name, row))), len(top))
    if first == 0 and not any(map(_is_heading, rows[0])):
        raise InputError(f"{name} has no header. Add a first row, such as: sample, variety.")

    def rank(i: int) -> tuple[int, bool, int]:
        return sum(map(_is_heading, top[i])), top[i][0][:1] != "#", sum(map(bool, top[i]))

    at = max(range(max(first, 1)), key=rank)
    header, body = rows[at], [row for row in rows[at + 1 :] if not re.match("#( |#)", row[0])]
    body = [row for row in body if row != header and any(cell.strip("-") for cell in row)]
    if body and all(len(row) == len(header) + 1 for row in body):
        header = ["", *header]
    for row in body:
        if len(row) > len(header):
            raise InputError(
                f"{name}: the row of '{next(filter(None, row))}' has {len(row)} cells, but the "
                f"header has {len(header)}. Put a text that holds the separator in quotation marks."
            )
    headers = words.distinct([cell or f"column {i + 1}" for i, cell in enumerate(header)])
    return {h: [row[i] if i < len(row) else "" for row in body] for i, h in enumerate(headers)}


def _upright(rows: list[list[str]], samples: set[str]) -> list[list[str]]:
    """A sheet with a column for each sample is turned."""
    named = [samples.intersection(map(_bare_name, row)) for row in rows[:50]]
    holding = [at for at, hits in enumerate(named) if hits]
    if len(holding) != 1 or len(named[holding[0]]) < 2:
        return rows
    across, *below = rows[holding[0] :]
    across = ["sample", *across] if _bare_name(across[0]) in samples else across
    return [list(column) for column in zip_longest(across, *below, fillvalue="")]


def _numbers_rows(header: str, cells: list[str]) -> bool:
    """R and pandas save row numbers in a first column without a header."""
    return header == "column 1" and all(map(str.isdigit, cells))


def _is_heading(cell: str) -> bool:
    return words.named(words.SAMPLE_ID, cell) or words.names_factor(cell)


def _by_channel(study: Study, columns: dict[str, list[str]]) -> dict[str, list[str]]:
    """A Targets file as a sheet with a row for each channel."""
    headers = {_dye_of(header): header for header in columns}
    known = study.factors.reindex(columns=["array", "dye"], fill_value="")
    arrays = set(map(_bare_name, known["array"]))
    key = max(columns, key=lambda header: len(arrays & set(map(_bare_name, columns[header]))))
    samples = {
        (_bare_name(array), dye.casefold()): sample
        for array, dye, sample in zip(known["array"], known["dye"], study.samples, strict=True)
    }
    others = [h for h in columns if h != key and _dye_of(h) not in _DYES]
    # The files name the arrays, so a slide number would be the same factor again.
    others = [h for h in others if words.factor_name(h) not in ("array", "variety", "sample")]
    sheet: dict[str, list[str]] = {header: [] for header in ("sample", "variety", *others)}
    for row, array in enumerate(columns[key]):
        for dye, spellings in _DYES.items():
            positions = (samples.get((_bare_name(array), spelling)) for spelling in spellings)
            sheet["sample"].append(next(filter(None, positions), f"{array} {headers[dye]}"))
            sheet["variety"].append(columns[headers[dye]][row])
            for header in others:
                sheet[header].append(columns[header][row])
    return sheet


def _match(
    study: Study, columns: dict[str, list[str]], name: str
) -> tuple[str, list[str], list[int]]:
    """The column that names most samples, its cells, and each row's sample or -1."""
    candidates = dict(sorted(columns.items(), key=lambda c: not words.named(words.SAMPLE_ID, c[0])))
    standard = {words.factor_name(header): cells for header, cells in columns.items()}
    if "array" in standard and "dye" in standard:
        candidates[""] = list(map(" ".join, zip(standard["array"], standard["dye"], strict=True)))
    aliases = [study.samples, *([study.factors["title"]] if "title" in study.factors else [])]
    # Programs add one ending to every name: s1_Signal, s1.Aligned.out, s1ReadsPerGene.
    ending = commonprefix([sample[::-1] for sample in study.samples])[::-1]  # noqa: RUF071
    cuts = (len(ending) - part.start() for part in re.finditer(r"[\W_]|[A-Z][a-z]", ending))
    aliases += [[sample[:-cut] for sample in study.samples] for cut in islice(cuts, 4)]
    # Or one beginning: counts.s1, LFQ intensity s1.
    if beginning := re.match(r".*[\W_]", commonprefix(study.samples.tolist())):  # noqa: RUF071
        cuts = (part.end() for part in re.finditer(r"[\W_]+", beginning[0]))
        aliases += [[sample[cut:] for sample in study.samples] for cut in islice(cuts, 4)]
    # A spreadsheet makes 7 of 007.
    aliases.append([re.sub(r"^0+(?=\d+$)", "", sample) for sample in study.samples])
    matches = (
        {header: _places(cells, list(samples)) for header, cells in candidates.items()}
        for samples in aliases
    )
    places = max(matches, key=lambda match: max(map(_found, match.values())))
    key = max(places, key=lambda header: _found(places[header]))
    rivals = [h for h in places if _found(places[h]) == _found(places[key]) == len(places[key])]
    # Samples named 1, 2, 3 also match the row numbers, or the order of extraction.
    if not words.named(words.SAMPLE_ID, key) and any(places[h] != places[key] for h in rivals):
        raise InputError(
            f"{name} could name the samples in any of the columns {listed(rivals)}, which "
            "disagree. Give the right one the header 'sample'."
        )
    return key, candidates[key], places[key]


def _found(places: list[int]) -> int:
    return len(set(places) - {-1})


def _places(names: list[str], samples: list[str]) -> list[int]:
    """Match exactly, then ever more loosely, but never a spelling that fits two samples."""
    places = [-1] * len(names)
    spellings: tuple[Callable[[str], str], ...] = (str, words.folded, _bare_name)
    for spelling in spellings:
        keys, taken = list(map(spelling, samples)), set(places) if spelling is _bare_name else set()
        counts = Counter(keys)
        known = {
            key: i for i, key in enumerate(keys) if key and counts[key] == 1 and i not in taken
        }
        places = [
            place if place >= 0 else known.get(spelling(name), -1)
            for name, place in zip(names, places, strict=True)
        ]
    return places


def _check_match(study: Study, names: list[str], places: list[int], name: str) -> list[str]:
    """Refuse a match that looks like a mistake; otherwise say what it leaves out."""
    counts = Counter(places)
    unknown = [cell for cell, place in zip(names, places, strict=True) if place < 0]
    unlisted = [sample for place, sample in enumerate(study.samples) if place not in counts]
    twice = [study.samples[place] for place, n in counts.items() if n > 1 and place >= 0]
    if twice and unlisted:
        raise InputError(
            f"{name} lists {listed(twice)} more than once, and lacks {listed(unlisted)}."
        )
    if len(unlisted) == len(study.samples):
        raise InputError(f"{name} names none of the samples, which are {listed(unlisted)}.")
    if unknown and unlisted:
        raise InputError(
            f"{name} lists {listed(unknown)}, which the data do not have, and lacks "
            f"{listed(unlisted)}. Correct the names, or remove those rows."
        )
    notes = []
    if twice:
        count = counted(len(twice), "sample")
        notes.append(f"Merged the sheet's repeated rows for {count} ({listed(twice, 3)}).")
    pairs = zip(names, places, strict=True)
    if respelled := [c for c, place in pairs if place >= 0 and c != study.samples[place]]:
        count = counted(len(respelled), "sample")
        notes.append(f"Matched despite another spelling: {count} ({listed(respelled, 3)}).")
    if unlisted:
        left = counted(len(unlisted), "column")
        notes.append(
            f"Left out, for lack of a row in the sample sheet: {left} ({listed(unlisted)})."
        )
    if unknown:
        extra = counted(len(unknown), "row")
        notes.append(f"In the sample sheet but not in the data: {extra} ({listed(unknown)}).")
    return notes
