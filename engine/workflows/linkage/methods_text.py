"""The linkage workflow's methods paragraph, and the works that it cites."""

from collections.abc import Iterator

from exprism.engine.data.dataset import Dataset
from exprism.engine.genetics.ibd.multipoint import sampled_families
from exprism.engine.genetics.variance_components.significance import thresholds
from exprism.engine.wording import counted, joined
from exprism.engine.workflows.linkage.checks import checked_families, methods_sentence
from exprism.engine.workflows.linkage.clusters import clustering
from exprism.engine.workflows.linkage.covariates import (
    covariate_names,
    sample_design,
    terms,
    traits_differing_by_sex,
)
from exprism.engine.workflows.linkage.eqtl_map import evened_traits, transcript_experiment
from exprism.engine.workflows.linkage.experiment import Experiment, experiment
from exprism.engine.workflows.linkage.factors import factor_findings
from exprism.engine.workflows.linkage.gaps import gapped_covariates, traits_needing_covariates
from exprism.engine.workflows.linkage.generations import (
    traits_differing_by_generation,
    transcripts_differing_by_generation,
)
from exprism.engine.workflows.linkage.scans import has_markers, with_transcripts
from exprism.engine.workflows.linkage.traits import uploaded_traits
from exprism.engine.workflows.linkage_settings import LinkageSettings

CITATIONS = (
    "Malhotra A, Looker HC, Hanson RL (2007). Exploration of non-hierarchical classification "
    "methods combined with linkage analysis to identify loci influencing clusters of "
    "co-regulated transcripts. BMC Proceedings 1(Suppl 1):S48.",
    "Blom G (1958). Statistical Estimates and Transformed Beta-Variables. Wiley, New York.",
    "Lander ES, Green P (1987). Construction of multilocus genetic linkage maps in humans. "
    "PNAS 84:2363-2367.",
    "Haldane JBS (1919). The combination of linkage values, and the calculation of distances "
    "between the loci of linked factors. Journal of Genetics 8:299-309.",
    "Amos CI (1994). Robust variance-components approach for assessing genetic linkage in "
    "pedigrees. American Journal of Human Genetics 54:535-543.",
    "Hopper JL, Mathews JD (1982). Extensions to multivariate normal models for pedigree "
    "analysis. Annals of Human Genetics 46:373-383.",
    "Churchill GA, Doerge RW (1994). Empirical threshold values for quantitative trait mapping. "
    "Genetics 138:963-971.",
    "Breitling R, Li Y, Tesson BM, et al. (2008). Genetical genomics: spotlight on QTL hotspots. "
    "PLoS Genetics 4:e1000232.",
    "Almasy L, Dyer TD, Blangero J (1997). Bivariate quantitative trait linkage analysis: "
    "pleiotropy versus co-incident linkages. Genetic Epidemiology 14:953-958.",
)


def methods_sentences(data: Dataset, settings: LinkageSettings) -> Iterator[str]:
    """With the actual settings."""
    if has_markers(data):
        yield methods_sentence(data, settings)
    if data.has_expression:
        yield _clustering(data, settings)
    if changed := uploaded_traits(data, settings)[1]:
        which = "Uploaded" if settings.normal_scores else "Skewed or heavy-tailed uploaded"
        yield f"{which} traits ({len(changed):,}) were replaced by normal scores (Blom 1958)."
    if by_sex := traits_differing_by_sex(data, settings):
        yield f"The difference between the sexes was removed from {counted(len(by_sex), 'trait')}."
    if aged := traits_differing_by_generation(data, settings):
        yield f"A linear trend over generations was removed from {counted(len(aged), 'trait')}."
    for name, traits in factor_findings(data, settings).removed.items():
        yield f"Differences by {name} were removed from {counted(len(traits), 'trait')}."
    if gapped := gapped_covariates(data.families, settings):
        needing = len(traits_needing_covariates(data.families, settings))
        but = f", except in {counted(needing, 'trait')} where those people were left out"
        yield (
            f"Missing values of {joined(gapped)} were replaced by the generation's mean"
            f"{but if needing else ''}."
        )
    yield _heritability(data, settings)
    if has_markers(data):
        yield from _linkage(data, settings)
    yield "Any two traits compared were fitted together by maximum likelihood (Almasy et al. 1997)."


def _clustering(data: Dataset, settings: LinkageSettings) -> str:
    clusters = clustering(data, settings)
    opposite = ", with opposite profiles counted as alike," if settings.anticorrelated else ""
    return (
        f"Normal scores (Blom 1958) of {counted(len(clusters.members), 'transcript')} were "
        f"clustered by k-means with the seed selection of SAS FASTCLUS{opposite} and at most "
        f"{clusters.seeds:,} seeds, "
        f"giving {counted(len(clusters.summary), 'cluster')} of at least {settings.min_size}. "
        "Each was summarised by the normal scores of its first "
        f"{'two principal components' if settings.pc2 else 'principal component'} "
        "(Malhotra et al. 2007)."
    )


def adjustment_phrase(data: Dataset, settings: LinkageSettings) -> str:
    """Such as ", adjusting for age and sex"; "" if there is nothing."""
    names = list(covariate_names(data, settings))
    if transcripts_differing_by_generation(data, settings):
        names.append("generation")
    if data.has_expression:
        names += sample_design(data, settings).adjusted
    return f", adjusting for {joined(names)}" if names else ""


def _heritability(data: Dataset, settings: LinkageSettings) -> str:
    held = terms(data, settings)
    extras = [f"a {name} variance component" for name in held.groupings]
    extras += [] if held.probands is None else ["conditioning on the probands"]
    return (
        "Heritability was estimated by maximum likelihood in "
        f"{counted(data.families.people['family'].nunique(), 'family', 'families')}"
        f"{adjustment_phrase(data, settings)}"
        f"{f', with {joined(extras)} (Hopper and Mathews 1982)' if extras else ''}."
    )


def _linkage(data: Dataset, settings: LinkageSettings) -> Iterator[str]:
    families = checked_families(data, settings)
    yield (
        f"Multipoint IBD sharing was computed from {len(families.markers):,} markers every "
        f"{settings.grid:g} cM (Lander and Green 1987) with the map function of Haldane (1919)."
    )
    if large := sampled_families(families):
        count = counted(len(large), "large family", "large families")
        yield f"In {count} it was the mean over draws of a Gibbs sampler of the meioses."
    added = f", or chosen by name ({joined(settings.also_scan)})," if settings.also_scan else ""
    which = f"Traits with h² ≥ {settings.min_h2:g}{added}" if settings.min_h2 else "All traits"
    yield f"{which} were tested by variance-components linkage (Amos 1994)."
    rescaled, levelled, alike_sibs = evened_traits(data, settings)
    if rescaled:
        yield (
            f"For linkage, in {counted(len(rescaled), 'trait')} with evidence of unequal variance "
            "between families, residuals were rescaled about each family's mean by an "
            "empirical Bayes estimate of its standard deviation."
        )
    if levelled:
        yield (
            f"For linkage, in {counted(len(levelled), 'trait')} with more variance between "
            "families than heredity can explain, the family means were shrunk."
        )
    if alike_sibs:
        yield (
            f"For linkage, in {counted(len(alike_sibs), 'trait')} with sibs more alike than "
            "heredity can explain, the sibship means were shrunk to what the parents predict."
        )
    if data.families.x_chromosome:
        yield "On the X chromosome, both models had an X-linked polygenic component too."
    yield from _thresholds(experiment(data, settings))
    if with_transcripts(data, settings):
        line = transcript_experiment(data, settings).lines.significant
        yield f"Every transcript was also scanned alone, with LOD {line:.2f} as significant."
        if settings.hotspot_permutations:
            yield (
                f"Hotspots were tested against {settings.hotspot_permutations:,} permutations that "
                "keep the transcripts' correlations (Breitling et al. 2008)."
            )


def _thresholds(scanned: Experiment) -> Iterator[str]:
    lines, lowest = scanned.lines, scanned.lowest_lines
    source = "as Bonferroni's equivalents of LOD 2 and 3"
    if (lowest, lines) != (thresholds(lowest.traits), thresholds(lines.traits)):
        source += (
            ", raised where needed to keep false peaks to 5% of studies, given the correlation of "
            "IBD sharing along the map (Hunter 1976) and the spread of the families' variances"
        )
    if lines.permutations:
        source = (
            f"from {lines.permutations:,} permutations (Churchill and Doerge 1994) of the traits' "
            "independent coordinates under the polygenic model"
        )
    which = f" with h² ≥ {scanned.weak_h2:g}" if scanned.heritable else ""
    yield (
        f"For {counted(lowest.traits, 'trait')}{which}, the suggestive and significant LODs were "
        f"{lowest.suggestive:.2f} and {lowest.significant:.2f}, {source}."
    )
    if scanned.heritable:
        yield (
            "Less heritable traits, which seldom give a peak in these families, were held to those "
            f"for all {lines.traits:,} traits, {lines.suggestive:.2f} and {lines.significant:.2f}."
        )
