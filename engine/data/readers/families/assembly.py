"""Join a pedigree, its genotypes, a map and allele frequencies into Families."""

import numpy as np
import pandas as pd

from exprism.engine.arrays import Bools, Ints
from exprism.engine.data.blanking import blank_impossible_x, blank_inconsistencies
from exprism.engine.data.families import MALE, Families
from exprism.engine.data.marker_subset import informative_markers, is_dense
from exprism.engine.data.panel import Bytes, Panel
from exprism.engine.data.readers.families.allele_frequencies import Stated, settle_frequencies
from exprism.engine.data.readers.families.calls import AlleleCalls, Calls
from exprism.engine.data.readers.families.draft import Draft
from exprism.engine.data.readers.families.marker_maps import MarkerMap
from exprism.engine.data.readers.families.pedigree_checks import check_people
from exprism.engine.data.readers.families.placement import place_markers
from exprism.engine.errors import InputError
from exprism.engine.wording import counted

# With spare columns, inconsistencies at more than this share of markers mean a missing item.
_SHIFTED = 0.05


def assemble(draft: Draft, marker_map: MarkerMap | None, stated: Stated) -> Families:
    """Complete the pedigrees, put the markers in order, and choose those for IBD."""
    people, rows, added = check_people(draft.people, draft.source)
    notes, calls, sex = [*draft.notes, *added], draft.calls, people["sex"].to_numpy()
    listed_sex = sex[np.argsort(rows)[-len(draft.people) :]]
    markers, x_chromosome = place_markers(draft.markers, calls, listed_sex, marker_map, notes)
    if isinstance(calls, AlleleCalls):
        on_x = markers.index[markers["chromosome"] == x_chromosome]
        notes += _blank_half_calls(calls, draft.single_alleles, listed_sex == MALE, on_x)
    panel = None
    if is_dense(markers[calls.two_alleles[markers.index]]):
        panel, markers = _thinned(markers, x_chromosome, calls, people, rows, notes)
    columns = markers.index.to_numpy(np.int64)
    genotypes = _genotypes(calls, columns, rows)
    frequencies, frequency_notes = settle_frequencies(
        markers["name"].tolist(), calls.alleles(columns), genotypes, stated
    )
    traits, covariates, factors = (
        pd.DataFrame(values, index=draft.people.index).reindex(rows).reset_index(drop=True)
        for values in (draft.traits, draft.covariates, draft.factors)
    )
    families = Families(
        people=people,
        traits=traits,
        covariates=covariates,
        markers=markers.reset_index(drop=True),
        genotypes=genotypes,
        frequencies=frequencies,
        problems=pd.DataFrame(columns=["family", "marker", "detail"]),
        notes=(*notes, *frequency_notes),
        factors=factors.fillna(""),
        x_chromosome=x_chromosome,
        panel=panel,
        inferred_covariates=tuple(name for name in covariates if name in draft.inferred_covariates),
    )
    _refuse_shifted_columns(families, draft.surplus)
    return families


def _genotypes(calls: Calls, markers: Ints, rows: Ints) -> Bytes:
    """Of the people in these rows of the file; someone who was added, at row -1, has none."""
    genotypes = np.zeros((len(rows), len(markers), 2), dtype=np.uint8)
    if len(markers):
        genotypes[rows >= 0] = calls.genotypes(markers)[rows[rows >= 0]]
        if not genotypes.any():
            raise InputError("No marker is left to scan: every genotype is missing.")
    return genotypes


def _blank_half_calls(calls: AlleleCalls, singles: Ints, male: Bools, on_x: pd.Index) -> list[str]:
    """One allele is a whole genotype only on a male's X."""
    people, markers = singles.T
    half = ~(male[people] & np.isin(markers, on_x))
    calls.codes[people[half], markers[half]] = 0
    if not half.any():
        return []
    return [f"Took {counted(int(half.sum()), 'genotype')} with only one allele as missing."]


def _thinned(
    markers: pd.DataFrame,
    x_chromosome: int,
    calls: Calls,
    people: pd.DataFrame,
    rows: Ints,
    notes: list[str],
) -> tuple[Panel, pd.DataFrame]:
    """The panel of all SNPs; and the markers for IBD: some of those, and all with more alleles."""
    is_snp = calls.two_alleles[markers.index]
    snps = markers[is_snp]
    packed, samples = calls.packed(snps.index.to_numpy(np.int64))
    columns = np.where(rows < 0, -1, samples[rows])
    # The markers for IBD are taken as read, for the check of each person's sex.
    on_x = packed[np.count_nonzero(snps["chromosome"] != x_chromosome) :]
    blanked, diploid = blank_impossible_x(on_x, columns, people["sex"].to_numpy())
    panel = Panel.of_packed(snps, packed, columns)
    chosen = ~is_snp
    chosen[np.flatnonzero(is_snp)[informative_markers(panel, people, x_chromosome)]] = True
    notes.append(
        f"Chose {chosen.sum():,} of {counted(len(markers), 'marker')} for IBD and the pedigree "
        "checks: informative, well called and out of linkage disequilibrium. Association uses all."
    )
    if blanked:
        notes.append(
            f"Blanked {counted(blanked, 'X genotype')} for association: those of heterozygous "
            f"males, of people of unknown sex, and at {counted(diploid, 'marker')} where many "
            "males are heterozygous."
        )
    return panel, markers[chosen]


def _refuse_shifted_columns(families: Families, surplus: str) -> None:
    most = _SHIFTED * families.people["family"].nunique() * len(families.markers)
    if surplus and len(blank_inconsistencies(families).problems) > most:
        raise InputError(
            f"The data file does not describe {surplus}, and many genotypes break Mendel's "
            "laws, as shifted columns would. Describe every column, with S for one to skip."
        )
