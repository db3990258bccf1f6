"""The ways in which files mark twins."""

from exprism.engine.data.readers.families.draft import NOBODY, bare_id
from exprism.engine.data.readers.text.table import Table

_IDENTICAL = {"mz", "m", "mzm", "mzf", "mzmm", "mzff", "monozygotic", "identical"}
_FRATERNAL = {"dz", "d", "dzm", "dzf", "dzmm", "dzff", "dzos", "dos", "dizygotic", "fraternal"}
_NO_TWIN = NOBODY | {"no", "false"}
ZYGOSITY_WORDS = _IDENTICAL | _FRATERNAL
"""Marks that say what kind of twin someone is, but not whose."""


def twin_columns(
    table: Table, pairs: list[str], zygosities: list[str] | None, rows: list[int] | None = None
) -> tuple[list[str], list[str]]:
    """A draft's twin and birth columns, from a label for each pair, a zygosity, or both.

    A label alone marks identical twins, as SOLAR's mztwin does. A zygosity that is a number is
    odd for identical and even for fraternal twins, as in Merlin.
    """
    labels = ["" if label in _NO_TWIN else label for label in map(bare_id, pairs)]
    if zygosities is None:
        return ["" if label in _FRATERNAL else label for label in labels], labels
    if set(labels) <= {"", "1", "2"} and labels.count("1") > 2:
        # These number the twins within each pair.
        labels = [""] * len(labels)
    codes = list(map(bare_id, zygosities))
    zeros = [label for label, code in zip(labels, codes, strict=True) if label and code == "0"]
    if set(codes) <= {"", "0", "1"} and len(set(zeros)) < len(zeros):
        problem = "twins have the zygosity 0, which could mean either kind. Write MZ or DZ."
        raise table.error((rows or range(len(codes)))[labels.index(zeros[0])], problem)
    twins, births = [], []
    for row, label, cell in zip(rows or range(len(labels)), labels, zygosities, strict=True):
        code = bare_id(cell)
        if code not in _NO_TWIN | ZYGOSITY_WORDS and not code.isdecimal():
            problem = f"the zygosity '{cell}' is not 0, MZ, DZ or a twin pair's number."
            raise table.error(row, problem)
        births.append("" if code in _NO_TWIN else label or code)
        twins.append(births[-1] if code in _IDENTICAL or code.endswith(tuple("13579")) else "")
    return twins, births
