"""What the linkage workflow left out, transformed or could not tell, with counts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from exprism.engine.data.dataset import Dataset
from exprism.engine.wording import counted, joined, listed
from exprism.engine.workflows.linkage.checks import checked_families
from exprism.engine.workflows.linkage.clusters import clustering, transcripts
from exprism.engine.workflows.linkage.covariates import (
    adjusts_for_nothing,
    covariate_names,
    covariates,
    fixed_batches,
    grouping_columns,
    matching,
    sample_design,
    terms,
    traits_differing_by_sex,
    transcripts_differing_by_sex,
)
from exprism.engine.workflows.linkage.eqtl_map import evened_traits
from exprism.engine.workflows.linkage.factors import factor_findings
from exprism.engine.workflows.linkage.gaps import (
    filled_people,
    gapped_covariates,
    traits_needing_covariates,
)
from exprism.engine.workflows.linkage.generations import (
    traits_differing_by_generation,
    transcripts_differing_by_generation,
)
from exprism.engine.workflows.linkage.scans import (
    ONE_SIBSHIP,
    genome,
    has_markers,
    heritabilities,
    is_one_sibship,
    only_transcripts,
    with_transcripts,
)
from exprism.engine.workflows.linkage.traits import candidates, named, uploaded_traits
from exprism.engine.workflows.linkage_settings import LinkageSettings


def analysis_notes(data: Dataset, settings: LinkageSettings) -> Iterator[str]:
    """In the order of the analysis."""
    yield from checked_families(data, settings).notes
    if data.has_expression:
        yield from _expression_notes(data, settings)
    elif settings.adjust and not adjusts_for_nothing(settings):
        yield f"There is no sample sheet to adjust for {listed(settings.adjust)}: use covariates."
    yield from _trait_notes(data, settings)
    yield from model_notes(data, settings)
    if bool(settings.first_trait) != bool(settings.second_trait):
        yield "The bivariate table is written once both a first and a second trait are chosen."
    if has_markers(data):
        yield from _scan_notes(data, settings)
    else:
        yield "There are no markers, so only heritability is estimated."


def _expression_notes(data: Dataset, settings: LinkageSettings) -> Iterator[str]:
    yield from matching(data, settings).notes
    design = sample_design(data, settings)
    if design.adjusted:
        yield f"Expression was analysed {design.adjustment_phrase}."
    yield from design.notes
    yield from transcripts(data, settings).notes
    alone = int((clustering(data, settings).members["number"] == 0).sum())
    yield f"In no cluster of at least {settings.min_size}: {counted(alone, 'transcript')}."


def _trait_notes(data: Dataset, settings: LinkageSettings) -> Iterator[str]:
    families = data.families
    used = {*covariate_names(data, settings), *grouping_columns(data, settings).values()}
    used.update(factor_findings(data, settings).removed)
    if unused := [name for name in (*families.covariates, *families.factors) if name not in used]:
        yield f"Not used as covariates: {listed(unused)}."
    for name in fixed_batches(data, settings):
        groups = counted(len(set(families.factors[name]) - {""}), "group")
        yield f"'{name}' is a covariate with {groups}, as only one batch is a variance component."
    if settings.covariates is None and (differing := transcripts_differing_by_sex(data, settings)):
        yield f"Sex is a covariate, as it plainly affects {_traits(differing)}."
    if differing := transcripts_differing_by_generation(data, settings):
        yield f"Generation is a covariate, as it plainly affects {_traits(differing)}."
    measured = ~np.isnan(candidates(data, settings).values).all(axis=0)
    if lacking := int((np.isnan(covariates(data, settings)).any(axis=1) & measured).sum()):
        yield f"Left out for want of a covariate: {counted(lacking, 'person', 'people')}."
    yield from _gap_notes(data, settings)
    yield from _uploaded_notes(data, settings)


def _gap_notes(data: Dataset, settings: LinkageSettings) -> Iterator[str]:
    families = data.families
    measured = families.traits.notna().any(axis=1).to_numpy(copy=True)
    if data.has_expression:
        measured[transcripts(data, settings).sampled()] = True
    if not (count := int((filled_people(families, settings) & measured).sum())):
        return
    note = (
        f"Gaps in {listed(gapped_covariates(families, settings))} stand at the generation's mean, "
        f"for {counted(count, 'person', 'people')}."
    )
    if needing := traits_needing_covariates(families, settings):
        note += f" They are left out where its effect is plain: {_traits(needing, 20)}."
    yield note


def _uploaded_notes(data: Dataset, settings: LinkageSettings) -> Iterator[str]:
    uploaded, scored = uploaded_traits(data, settings)
    all_analysed, idle = settings.uploaded_traits or not data.has_expression, []
    if not all_analysed and (idle := [name for name in uploaded if name not in settings.also_scan]):
        yield f"Analysed only with 'Uploaded traits too' (--uploaded-traits): {_traits(idle)}."
    findings = factor_findings(data, settings)
    for groups, differing in (
        ("the sexes", traits_differing_by_sex(data, settings)),
        ("generations", traits_differing_by_generation(data, settings)),
        *((f"the groups of '{name}'", traits) for name, traits in findings.removed.items()),
    ):
        if names := [name for name in differing if name not in idle]:
            yield f"Adjusted for a plain difference between {groups}: {_traits(names, 20)}."
    for factor, differing in findings.outcomes.items():
        if names := [name for name in differing if name not in idle]:
            yield (
                f"Not adjusted for '{factor}' despite a plain difference, as it may follow from "
                f"the trait or its genes: {_traits(names, 20)}. If it is a cause, choose it as a "
                "covariate."
            )
    if settings.normal_scores is None and (scored := [name for name in scored if name not in idle]):
        yield f"Turned into normal scores, being skewed or heavy-tailed: {_traits(scored, 20)}."


def model_notes(data: Dataset, settings: LinkageSettings) -> Iterator[str]:
    """What the variance components hold, and what the design could not tell."""
    table, held = heritabilities(data, settings), terms(data, settings)
    fits = table.dropna(subset="h2")
    estimated = [
        counted(len(set(labels[labels >= 0])), name, "batches" if name == "batch" else "")
        for name, labels in held.groupings.items()
        if table.empty or table[name].notna().any()
    ]
    if estimated:
        yield f"The variance shared in {joined(estimated)} is estimated beside h²."
    if held.groupings and (confounded := table.loc[table["confounded"], "trait"].tolist()):
        yield (
            f"This design cannot tell a shared {' or '.join(held.groupings)} from shared genes, so "
            f"h² includes both and is an upper limit: {_traits(confounded)}. It would take "
            "relatives of several kinds together, or relatives apart."
        )
    elif idle := [name for name in held.groupings if len(fits) and fits[name].isna().all()]:
        yield f"No {joined(idle)} variance can be estimated: everyone shares one, or nobody does."
    if held.probands is not None:
        yield f"Every fit is conditional on {counted(int(held.probands.sum()), 'proband')}."
    yield from _unfit_notes(data, settings, table)


def _unfit_notes(data: Dataset, settings: LinkageSettings, table: pd.DataFrame) -> Iterator[str]:
    if unfit := table.loc[table["h2"].isna(), "trait"].tolist():
        if is_one_sibship(named(data, settings, unfit)):
            yield f"{ONE_SIBSHIP} This concerns {_traits(unfit)}. For a cross, use R/qtl."
        else:
            reason = "being constant or measured in too few relatives"
            yield f"Not estimable, {reason}: {_traits(unfit)}."


def _scan_notes(data: Dataset, settings: LinkageSettings) -> Iterator[str]:
    table = heritabilities(data, settings)
    passed_over = table.loc[table["h2"].notna() & ~table["scanned"], "trait"].tolist()
    traits = named(data, settings, passed_over)
    if tied := traits.names[traits.ties > settings.most_ties].tolist():
        yield f"Not scanned, as most people have one value: {_traits(tied)}."
    if low := len(passed_over) - len(tied):
        yield f"Not scanned, with h² below {settings.min_h2:g}: {counted(low, 'trait')}."
    yield from _evening_notes(data, settings)
    yield from genome(data, settings).notes
    if not genome(data, settings).information.round(6).any():
        yield (
            "The markers say nothing of which alleles relatives share, as in trios or unrelated "
            "people, so the scan cannot find a locus. Linkage takes typed sibs or more distant "
            "relatives; association does not."
        )
    if only_transcripts(data, settings):
        yield "No transcripts cluster, so each was scanned alone."
    if with_transcripts(data, settings):
        least = settings.transcript_lod
        yield f"For single transcripts, the LOD table has the positions with LOD ≥ {least:g}."


def _evening_notes(data: Dataset, settings: LinkageSettings) -> Iterator[str]:
    rescaled, levelled, alike_sibs = evened_traits(data, settings)
    if rescaled:
        yield (
            "Rescaled within families for linkage, as these seem to differ in variance: "
            f"{_traits(rescaled, 20)}."
        )
    if levelled:
        yield (
            "Families differ more than heredity can explain, as between batches or sites, in "
            f"{_traits(levelled, 20)}. Their means were drawn together for linkage, but h² is "
            "overstated unless the batch or household is given."
        )
    if alike_sibs:
        yield (
            "Sibs are more alike than heredity can explain, as when they share a litter or a home, "
            f"in {_traits(alike_sibs, 20)}. The sibships' means were drawn in for linkage, but h² "
            "is overstated unless what they share is given as a household."
        )


def _traits(names: list[str], most: int = 5) -> str:
    return f"{counted(len(names), 'trait')}, {listed(names, most)}"
