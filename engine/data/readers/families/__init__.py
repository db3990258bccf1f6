"""Read family data in any of the formats: Merlin or QTDT, PLINK, SOLAR, VCF, or a bare pedigree."""

from collections.abc import Iterable
from pathlib import Path

from exprism.engine.data.families import Families
from exprism.engine.data.readers.families import merlin, plink, solar
from exprism.engine.data.readers.families.allele_frequencies import (
    looks_like_frequencies,
    read_frequencies,
)
from exprism.engine.data.readers.families.assembly import assemble
from exprism.engine.data.readers.families.draft import Draft
from exprism.engine.data.readers.families.marker_maps import MarkerMap, looks_like_map, read_map
from exprism.engine.data.readers.families.placement import completed, interpolated
from exprism.engine.data.readers.families.vcf import add_vcf, is_vcf
from exprism.engine.data.readers.text.delimited import read_table
from exprism.engine.data.readers.text.table import Table
from exprism.engine.errors import InputError

_ROLES = {
    ".ped": "ped", ".pre": "ped", ".dat": "dat", ".phen": "dat", ".pheno": "dat", ".map": "map",
    ".freq": "freq", ".frq": "freq", ".bed": "bed", ".bim": "bim", ".fam": "fam",
    ".vcf": "vcf",
}  # fmt: skip
_NOUNS = {"ped": "pedigree", "dat": "data or phenotype", "freq": "allele frequency", "vcf": "VCF"}


def read_families(
    ped: Path,
    dat: Path | None = None,
    map: Path | None = None,
    freq: Path | None = None,
    vcf: Path | None = None,
) -> Families:
    """Read the named files. A .bed file brings the .bim and .fam beside it.

    `dat` is Merlin's description of the pedigree's columns, or a table of phenotypes.
    """
    files = {
        role: Path(path)
        for role, path in {"dat": dat, "map": map, "freq": freq, "vcf": vcf}.items()
        if path
    }
    ped = Path(ped)
    if ped.suffix.lower() != ".bed":
        if is_vcf(ped):
            raise InputError(f"{ped.name} is VCF. Give it as --vcf, and the pedigree as --ped.")
        return _read({**files, "ped": ped})
    return _read(
        {**files, "bed": ped, "bim": ped.with_suffix(".bim"), "fam": ped.with_suffix(".fam")}
    )


def read_family_files(paths: Iterable[Path]) -> Families:
    """Read files in any order, told apart by their endings or else by what they hold."""
    files: dict[str, Path] = {}
    for path in paths:
        role = _role(path)
        if role in files:
            raise InputError(
                f"{files[role].name} and {path.name} both look like the {_NOUNS.get(role, role)} "
                "file. Keep one, or give them the endings .ped, .dat, .map and .freq."
            )
        files[role] = path
    if "fam" in files and files.keys().isdisjoint({"bed", "bim", "ped"}):
        files["ped"] = files.pop("fam")
    binary = files.keys() & {"bed", "bim", "fam"}
    if binary and (len(binary) < 3 or "ped" in files):
        raise InputError("PLINK's .bed, .bim and .fam files go together, without a .ped file.")
    if files.keys() == {"dat"} and _lists_twins(files["dat"]):
        files = {"ped": files["dat"]}
    if not binary and "ped" not in files:
        raise InputError("None of the files is a pedigree. Add the .ped or .fam file.")
    return _read(files)


def _role(path: Path) -> str:
    ending = Path(path.name.lower().removesuffix(".gz").removesuffix(".txt")).suffix
    if ending in _ROLES:
        return _ROLES[ending]
    if is_vcf(path):
        return "vcf"
    table = read_table(path)
    if looks_like_frequencies(table):
        return "freq"
    if _is_data_file(table):
        return "dat"
    if sheet := solar.read_sheet(table):
        return "ped" if sheet.is_pedigree else "dat"
    return "map" if looks_like_map(table) else "ped"


def _is_data_file(table: Table) -> bool:
    """People called m or c must not be taken for Merlin's codes."""
    return merlin.is_data_file(table) and not solar.has_header(table)


def _lists_twins(path: Path) -> bool:
    sheet = solar.read_sheet(read_table(path))
    return sheet is not None and sheet.has_twins


def _read(files: dict[str, Path]) -> Families:
    marker_map = read_map(read_table(files["map"])) if "map" in files else None
    dat = read_table(files["dat"]) if "dat" in files else None
    described = dat if dat is not None and _is_data_file(dat) else None
    if "bed" in files and (described or "vcf" in files):
        raise InputError("A .bed file takes a table of phenotypes, but no VCF or Merlin .dat file.")
    pedigree = read_table(files.get("fam") or files["ped"])
    apart = "bed" in files or "vcf" in files
    if described:
        draft = merlin.read_described(pedigree, described)
    else:
        draft = _undescribed(pedigree, None if apart else marker_map, apart)
    if dat and not described:
        solar.add_sheet(draft, _phenotypes(dat))
    if apart:
        marker_map = _add_genotypes(draft, files, marker_map)
    stated = read_frequencies(read_table(files["freq"])) if "freq" in files else {}
    return assemble(draft, marker_map, stated)


def _add_genotypes(draft: Draft, files: dict[str, Path], other: MarkerMap | None) -> MarkerMap:
    """Add a .bed or VCF file. Return its own map, or else that joined with the `other`."""
    if "bed" in files:
        own = read_map(read_table(files["bim"]))
        plink.add_bed(draft, files["bed"], own)
        return completed(other, own) if other else own
    if draft.markers:
        raise InputError(f"{draft.source} has genotypes, and so has {files['vcf'].name}. Keep one.")
    own = add_vcf(draft, files["vcf"])
    return interpolated(other, own) if other else own


def _phenotypes(table: Table) -> solar.PeopleTable:
    sheet = solar.read_sheet(table) or solar.read_headerless(table)
    if sheet is None:
        raise InputError(
            f"{table.name} is neither Merlin's data file, with lines such as 'T height' and "
            "'M rs123', nor a table of phenotypes with a column called id."
        )
    return sheet


def _undescribed(table: Table, marker_map: MarkerMap | None, genotypes_apart: bool) -> Draft:
    sheet = None if marker_map else solar.read_sheet(table)
    if sheet and (sheet.is_pedigree or sheet.has_twins):
        return solar.read_pedigree_sheet(sheet)
    if genotypes_apart or (marker_map is None and ".fam" in table.name.lower()):
        return plink.read_fam(table)
    return plink.read_ped(table, marker_map)
