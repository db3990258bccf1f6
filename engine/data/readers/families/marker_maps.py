"""Genetic and physical maps, as Merlin and PLINK write them."""

import csv
import dataclasses
import io
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.engine.arrays import Floats, Ints
from exprism.engine.data.readers.families.chromosomes import OTHER, chromosome_codes
from exprism.engine.data.readers.families.draft import number, numbers
from exprism.engine.data.readers.text.table import Table
from exprism.engine.data.readers.text.words import SUMMARY_ROW, bare
from exprism.engine.errors import InputError
from exprism.engine.wording import counted

_CHROMOSOME = {"chromosome", "chr", "chrom", "chromo"}
_MARKER = {"marker", "markername", "markerid", "name", "snp", "snpid", "id", "rsid", "locus"}
# No chromosome is this long in centimorgans.
_LEAST_BASE_PAIRS = 5000
# Hardly any chromosome is longer in morgans, and any that is scanned is longer in centimorgans.
_MOST_MORGANS, _FEWEST_CHROMOSOMES = 5, 3
_UNIT = re.compile(r"(centimorgan|morgan|megabase|kilobase|cm|mb|kb|(?<![mk])bp)[ps]?(?![a-z])")
_SPELLED_OUT = {"centimorgan": "cm", "megabase": "mb", "kilobase": "kb"}
_BASE_PAIRS = {"bp": 1.0, "kb": 1e3, "mb": 1e6}
# Two maps disagree on the order of a few markers; a frequency falls as often as it rises.
_MOST_REVERSED = 0.25
_MOST_TITLE_LINES = 100
_EMPTY_CELL = re.compile(r"(?<![^\t])(?![^\t])")
_INNER_SPACE = re.compile(r"(?<=\S) +(?=\S)(?!(?:cm|mb|kb|bp)\b)", re.IGNORECASE)
_POSITION = re.compile("pos|dist|loc|coord")
IN_MEGABASES = "The map is in base pairs; 1 Mb is taken as 1 cM."


@dataclass(frozen=True)
class MarkerMap:
    """The lines of a map file, in its order."""

    source: str
    markers: pd.DataFrame
    """name, chromosome (see `chromosome_codes`) and position_cm (NaN if unplaced); perhaps
    position_bp, or female_cm and male_cm; and from a .bim file allele1 and allele2."""
    plink: bool
    """Whether chromosomes past the autosomes may be numbered, as PLINK does."""
    notes: tuple[str, ...]


def read_map(table: Table) -> MarkerMap:
    """Read chromosome, marker, then: a position; cM and base pairs; or three positions by sex."""
    table, totals = _without_totals(table)
    table, order, units = _entries(table)
    words = table.line(0).split()
    first = [words[at] for at in order]
    unit, fourth, second_unit = units.get(order[2], ""), None, ""
    if len(first) > 3:
        fourth, second_unit = number(first[3]), units.get(order[3], "")
    physical = second_unit in _BASE_PAIRS or (fourth or 0) > _LEAST_BASE_PAIRS
    # A .bim file has two alleles after the four columns of a PLINK map.
    plink = physical or (len(first) in (4, 6) and fourth is not None)
    by_sex = not plink and len(first) == 5 and None not in map(number, first[3:])
    used = order if by_sex or (plink and len(first) == 6) else order[: 3 + plink]
    labels, names, *cells = _fields(table, used, least=3 + plink)
    markers = pd.DataFrame({"name": names, "chromosome": chromosome_codes(labels)})
    markers["position_cm"] = _in_cm_or_bp(_positions(table, cells[0]), unit)
    notes = [f"Left out {counted(totals, 'row')} of totals in {table.name}."] if totals else []
    if plink:
        second = _in_cm_or_bp(_positions(table, cells[1]), second_unit)
        if not second_unit and _is_no_position(second, markers):
            plink, used = False, used[:3]
    if plink:
        notes += _add_plink_columns(markers, second, cells[2:])
    elif unit in _BASE_PAIRS or (markers["position_cm"] > _LEAST_BASE_PAIRS).any():
        markers["position_bp"], used = markers["position_cm"], used[:3]
        markers["position_cm"] /= 1e6
        notes.append(IN_MEGABASES)
    elif by_sex:
        by_sex_cm = (_in_cm_or_bp(_positions(table, each), unit) for each in cells[1:])
        markers["female_cm"], markers["male_cm"] = by_sex_cm
    if spare := len(words) - len(used):
        notes.append(f"Left out {counted(spare, 'further column')} of {table.name}.")
    positions = markers["position_cm"].abs().where(markers["chromosome"] != OTHER)
    if len(far := np.flatnonzero(positions > _LEAST_BASE_PAIRS)):
        raise table.error(far[0], f"{positions[far[0]]:,g} cM is too far for a chromosome.")
    ends = positions.groupby(markers["chromosome"]).max()
    is_short = (ends > 0).sum() >= _FEWEST_CHROMOSOMES and ends.max() < _MOST_MORGANS
    if is_short and not unit and not plink:
        raise InputError(
            f"Every chromosome of {table.name} would end within {ends.max():.2g} cM, so its "
            "positions may be morgans or kb. Name the unit in a header, such as 'chr marker "
            "morgans' or 'chr marker cM'."
        )
    return MarkerMap(table.name, markers, plink, tuple(notes))


def _unit(title: str) -> str:
    """The unit that a title names: cm, morgan, bp, kb, mb, or "" for none."""
    found = _UNIT.search(title.lower().replace("(m)", "(morgan)"))
    return _SPELLED_OUT.get(found[1], found[1]) if found else ""


def _in_cm_or_bp(positions: Floats, unit: str) -> Floats:
    if unit in _BASE_PAIRS:
        return np.round(positions * _BASE_PAIRS[unit])
    return 100 * positions if unit == "morgan" else positions


def _is_no_position(second: Floats, markers: pd.DataFrame) -> bool:
    """Whether a fourth column that is not PLINK's base pairs fails to rise with the third."""
    physical_first = (markers["position_cm"] > _LEAST_BASE_PAIRS).any()
    if (second > _LEAST_BASE_PAIRS).any() or not (physical_first or (second % 1 > 0).any()):
        return False
    ordered = markers.assign(second=second).sort_values(["position_cm", "second"])
    steps = ordered.groupby("chromosome")["second"].diff()
    return bool((steps < 0).sum() > _MOST_REVERSED * (steps > 0).sum())


def _add_plink_columns(
    markers: pd.DataFrame, base_pairs: Floats, alleles: list[pd.Series]
) -> tuple[str, ...]:
    genetic, rescaled = markers["position_cm"].to_numpy(), []
    if not (base_pairs > _LEAST_BASE_PAIRS).any():
        if (genetic > _LEAST_BASE_PAIRS).any():
            genetic, base_pairs = base_pairs, genetic
        elif (base_pairs % 1 > 0).any():
            base_pairs = _in_cm_or_bp(base_pairs, "mb")
            rescaled.append("The map's physical positions have decimals, and were taken as Mb.")
    markers["position_cm"], notes = _plink_positions(
        markers["chromosome"].to_numpy(), genetic, base_pairs
    )
    markers["name"] = numbered_repeats(markers["name"])
    markers["position_bp"] = np.where(base_pairs > 0, base_pairs, np.nan)
    if alleles:
        markers["allele1"], markers["allele2"] = alleles
    return (*rescaled, *notes)


def numbered_repeats(names: pd.Series) -> pd.Series:
    """Names that repeat, as "." may where markers are known by their line, with that line added."""
    again, names = names.duplicated(), names.copy()
    names[again] += [f" ({at + 1})" for at in np.flatnonzero(again)]
    return names


def looks_like_map(table: Table) -> bool:
    """Whether the last line is a chromosome, a marker and its place."""
    table, _ = _without_totals(table)
    last, header = table.lines[-1].split(), _order(_titles(table.line(0))[:3])
    return bool(header) or (len(last) <= 4 and _is_entry(last))


def _without_totals(table: Table) -> tuple[Table, int]:
    """The table without the sums or means that a spreadsheet puts at its foot, and their number."""
    end = len(table)
    while end > 1 and any(map(SUMMARY_ROW.fullmatch, table.line(end - 1).split()[:2])):
        end -= 1
    return table.take(slice(end)), len(table) - end


def _entries(table: Table) -> tuple[Table, list[int], dict[int, str]]:
    """The markers' lines, their columns in the order that `read_map` describes, and the units."""
    table = table.take(np.array([line.lstrip()[0] != "#" for line in table.lines]))
    for row, heading in enumerate(table.lines[:_MOST_TITLE_LINES]):
        if _is_entry(line := heading.split()):
            return table.take(slice(row, None)), list(range(len(line))), {}
        line = _titles(heading)
        if _order(line) and row + 1 < len(table):
            body = table.take(slice(row + 1, None))
            if (body.widths == len(line)).all():
                # A spreadsheet's cell must stay one word, or the later ones would move.
                lines = [_INNER_SPACE.sub("_", _EMPTY_CELL.sub("NA", text)) for text in body.lines]
                body = dataclasses.replace(Table.of(body.name, lines), numbers=body.numbers)
            width = len(body.line(0).split())
            # Titles of several words leave only the first three columns certain.
            line = line if width == len(line) else line[:3]
            if (order := _order(line)) and width >= 3:
                return body, [*order, *range(len(line), width)], dict(enumerate(map(_unit, line)))
    raise InputError(f"{table.name} is not a map of chromosomes, markers and positions.")


def _titles(line: str) -> list[str]:
    """A header's cells, if those name the columns; else its words, each with any unit after it."""
    cells = line.rstrip("\t").split("\t")
    return cells if _order(cells) else re.sub(r"\s+(?=[(\[])", "", line).split()


def _fields(table: Table, columns: list[int], least: int) -> list[pd.Series]:
    """These words of each line, of which the first `least` must be there."""
    text, wanted = io.BytesIO("\n".join(table.lines).encode()), range(max(columns) + 1)
    cells = pd.read_csv(
        text, sep=r"\s+", header=None, names=wanted, usecols=wanted, dtype="str",
        na_filter=False, quoting=csv.QUOTE_NONE, index_col=False,
    )  # fmt: skip
    if len(short := np.flatnonzero(cells[max(columns[:least])] == "")):
        raise table.error(short[0], "a chromosome, a marker and its position are needed.")
    return [cells[column] for column in columns]


def _positions(table: Table, cells: pd.Series) -> Floats:
    """Plain numbers are read together, and only the rest one by one."""
    values = np.array(pd.to_numeric(cells, errors="coerce"), dtype=np.float64)
    odd = np.flatnonzero(~np.isfinite(values))
    values[odd] = numbers(table, odd.tolist(), cells.iloc[odd].tolist(), "position")
    return values


def _is_entry(line: list[str]) -> bool:
    if len(line) < 3:
        return False
    label = bare(line[0]).removeprefix("chr")
    named = label.isdecimal() or label in ("x", "y", "xy", "m", "mt", "un")
    return named and number(line[2]) is not None


def _order(header: list[str]) -> list[int]:
    """Where a header has chromosome, marker, position and the rest; empty if it is no header."""
    titles = list(map(bare, header))
    named = [[at for at, t in enumerate(titles) if t in names] for names in (_CHROMOSOME, _MARKER)]
    sexes = ("female", "(?<!fe)male")
    by_sex = [at for sex in sexes for at, title in enumerate(titles) if re.search(sex, title)]
    if not all(named):
        return []
    first = [places[0] for places in named]
    by_sex = by_sex if len(by_sex) == 2 else []
    rest = [at for at in range(len(titles)) if at not in first + by_sex]
    rest.sort(key=lambda at: _rank(header[at]))
    return [*first, *(rest[:1] + by_sex if by_sex else rest)] if rest else []


def _rank(title: str) -> int:
    """Genetic positions come first, then those without a unit, physical ones, and other columns."""
    if unit := _unit(title):
        return 2 if unit in _BASE_PAIRS else 0
    return 1 if _POSITION.search(title.lower()) else 3


def _plink_positions(
    chromosome: Ints, genetic: Floats, physical: Floats
) -> tuple[Floats, tuple[str, ...]]:
    """PLINK writes 0 for an unknown genetic position, and excludes a negative physical one."""
    megabases, known = physical / 1e6, genetic > 0
    notes = []
    both = known & (megabases > 0)
    if both.any() and np.median(genetic[both] / megabases[both]) < 0.05:
        genetic = 100 * genetic
        notes.append("The map's genetic positions are in morgans, and were multiplied by 100.")
    positions, guessed = genetic.copy(), 0
    for code in np.unique(chromosome):
        on = (chromosome == code) & (megabases > 0)
        anchors = np.flatnonzero(on & known)
        anchors = anchors[np.argsort(megabases[anchors])]
        if len(anchors):
            # Before the first known position, 0 is the start of the map.
            gaps = on & ~known & (megabases > megabases[anchors[0]])
            beyond = np.maximum(megabases[gaps] - megabases[anchors[-1]], 0)
            positions[gaps] = (
                np.interp(megabases[gaps], megabases[anchors], genetic[anchors]) + beyond
            )
        else:
            gaps = on
            positions[gaps] = megabases[gaps]
        guessed += int(gaps.sum())
    if not known.any():
        positions[megabases == 0] = np.nan
        notes.append(IN_MEGABASES)
    elif guessed:
        notes.append(
            f"{counted(guessed, 'marker')} without a genetic position got one from base pairs."
        )
    return np.where(physical < 0, np.nan, positions), tuple(notes)
