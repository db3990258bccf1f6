"""The settings of preparation, which every workflow's settings extend."""

from dataclasses import dataclass

from exprism.engine.settings import Settings, setting

NORMALISATIONS = {
    "none": "None",
    "shift": "Level the unchanged genes",
    "shift-within": "Level them within each condition only",
    "median": "Median",
    "quantile": "Quantile",
    "quantile-unchanged": "Quantile, by the unchanged genes",
    "quantile-shift": "Quantile, then level the unchanged genes",
    "loess": "Loess, within each array",
    "tmm": "TMM",
    "tmm-shift": "TMM, then level the unchanged genes",
    "reference": "Reference genes",
}


@dataclass(frozen=True, slots=True)
class Preparation(Settings):
    """Base of each workflow's settings."""

    # No settings here; the workflows that compare conditions make them settings.
    keep_suspects = True
    fill_absent = False

    keep_flagged: bool = setting(
        False, "Keep flagged spots", "Spots that the scanner flagged are missing unless kept."
    )
    log2: bool | None = setting(
        None, "Take log2", "Intensities and counts are logged; logs are taken as they are."
    )
    floor: float | None = setting(
        None,
        "Intensity floor",
        "Lower intensities are raised to this. At 0, those at or below zero are missing.",
        bounds=(0, 1e9),
    )
    min_count: int = setting(
        10,
        "Minimum count",
        "Leaves out genes that reach this many reads in too few samples; 0 keeps all.",
        bounds=(0, 1_000_000),
    )
    min_samples: int | None = setting(
        None,
        "Group size for that count",
        "In how many samples a gene must reach it. By default, those of the smallest condition.",
        bounds=(1, 1_000_000),
    )
    normalise: str | None = setting(
        None,
        "Normalisation",
        "Removes differences between whole samples, such as brightness or depth. By default, "
        "only where the samples show them.",
        choices=NORMALISATIONS,
    )
    reference_genes: tuple[str, ...] = setting(
        (), "Reference genes", "Genes that do not change. Their mean is subtracted, as in ΔCt."
    )
    keep_undetected: bool = setting(
        False,
        "Keep barely detected genes",
        "Otherwise a gene that leaves the detection floor in only a few samples counts as off.",
    )
    duplicates: str = setting(
        "average",
        "Repeated IDs",
        "Rows with the same ID are averaged on the log scale, or kept apart.",
        choices={"average": "Average", "keep": "Keep each row"},
    )
    max_missing: float = setting(
        100.0,
        "Maximum missing (%)",
        "Leaves out genes that lack more of their values than this.",
        bounds=(0, 100),
    )
    min_sd: float = setting(
        0.0,
        "Minimum standard deviation",
        "Leaves out genes that vary less than this over the samples, in log2 units.",
        bounds=(0, 1e9),
    )
    exclude_ids: tuple[str, ...] | None = setting(
        None, "Exclude IDs", "Rows that are not genes. By default, placeholders such as BLANK."
    )
    exclude_samples: tuple[str, ...] = setting(
        (), "Exclude samples", "They take no part in normalisation or analysis."
    )
