"""The settings of the linkage workflow."""

from dataclasses import dataclass

from exprism.engine.settings import setting
from exprism.engine.workflows.association_settings import AssociationSettings


@dataclass(frozen=True, slots=True)
class LinkageSettings(AssociationSettings):
    """From clusters of transcripts to heritability and LOD scores."""

    max_clusters: int | None = setting(
        None,
        "Maximum clusters",
        "Most hold one transcript and are dropped. By default, one for each distinct profile.",
        bounds=(1, 1_000_000),
    )
    min_size: int = setting(
        2, "Minimum size", "Smaller clusters do not become traits.", bounds=(1, 100_000)
    )
    anticorrelated: bool = setting(
        False,
        "Group opposite transcripts",
        "One that falls as another rises may share its cluster.",
    )
    pc2: bool = setting(
        False, "Second components too", "Analyse each cluster's PC2 as well as its PC1.", key="pc2"
    )
    uploaded_traits: bool = setting(
        False, "Uploaded traits too", "Analyse the pedigree's own traits beside the clusters."
    )
    normal_scores: bool | None = setting(
        None,
        "Normal scores of uploaded traits",
        "By default, of those that are skewed or heavy-tailed, which inflates LOD scores.",
    )
    equal_variances: bool = setting(
        True,
        "Even out families' variances",
        "For linkage, where variances, or means of families or sibships, would inflate LODs.",
    )
    covariates: tuple[str, ...] | None = setting(
        None,
        "Covariates",
        "Removed in every fit. By default the file's own, and sex or other factors that matter.",
    )
    shared_environment: bool = setting(
        True,
        "Households and batches",
        "Estimate the variance that they share, which would otherwise look inherited.",
    )
    probands: bool = setting(
        True, "Condition on probands", "Corrects for families having been chosen through them."
    )
    min_h2: float = setting(
        0.0,
        "Minimum heritability",
        "Traits at or above it are scanned for linkage; 0 scans all.",
        bounds=(0, 1),
    )
    also_scan: tuple[str, ...] = setting(
        (), "Also scan", "A transcript or another trait, to add to the tables of the scan."
    )
    grid: float = setting(
        2.0, "Grid (cM)", "The distance between the positions tested.", bounds=(0.1, 100)
    )
    peak_lod: float | None = setting(
        None,
        "List peaks from LOD",
        "By default 3, or the suggestive line if that is lower.",
        bounds=(0.5, 100),
    )
    permutations: int = setting(
        0,
        "Permutations",
        "For thresholds from these very data; try 1,000. With 0, they come from a formula.",
        bounds=(0, 100_000),
    )
    most_ties: float = setting(
        0.5,
        "Largest share of ties",
        "A trait with one value in more of the people gives false peaks, and is not scanned.",
        bounds=(0, 1),
    )
    all_transcripts: bool = setting(
        False, "Scan every transcript", "Each one alone, for a map with hotspots."
    )
    transcript_lod: float = setting(
        1.0,
        "Lowest transcript LOD kept",
        "In the scan of every transcript, lower LODs are neither fitted exactly nor written.",
        bounds=(0, 3),
    )
    cis_cm: float = setting(
        10.0,
        "Cis within (cM)",
        "A peak is cis if its gene is this near to its 1-LOD interval.",
        bounds=(0, 500),
    )
    hotspot_permutations: int = setting(
        99,
        "Permutations for hotspots",
        "They allow for transcripts that vary together. With 0, all count as independent.",
        bounds=(0, 100_000),
    )
    first_trait: str | None = setting(None, "First trait", "One trait of a bivariate analysis.")
    second_trait: str | None = setting(None, "Second trait", "The other trait.")
    locus: str | None = setting(
        None,
        "Locus",
        "Chromosome:cM, such as 7:42. By default, where the two LOD scores have their highest sum.",
    )
