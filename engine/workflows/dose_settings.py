"""The settings of the dose-response workflow."""

from dataclasses import dataclass

from exprism.engine.design.settings import ComparisonSettings
from exprism.engine.dose.bmd.protocols import PROTOCOLS
from exprism.engine.dose.isotonic import STATISTICS
from exprism.engine.settings import setting


@dataclass(frozen=True, slots=True)
class DoseSettings(ComparisonSettings):
    """Which samples, which genes respond, how alike a cluster must be, and what a BMD means."""

    dose_factor: str | None = setting(
        None, "Dose or time", "The column of the sample sheet that puts the samples in order."
    )
    split_by: tuple[str, ...] | None = setting(
        None,
        "Separate series by",
        "Each compound, or each combination of these columns, is analysed on its own.",
    )
    compound: str | None = setting(
        None, "Compound or group", "The series to analyse, with its controls."
    )
    pool_groups: bool = setting(
        False,
        "Always pool groups",
        "Otherwise groups such as the sexes are separated if most trends are clearer in one.",
    )
    fdr: float = setting(
        0.05,
        "False discovery rate",
        "The share of false trends accepted among responding genes; 1 keeps all.",
        bounds=(0, 1),
    )
    fold_change: float = setting(
        1.0,
        "Minimum fold change",
        "From one end of the fitted curve to the other; 1 keeps all.",
        bounds=(1, 1e6),
    )
    permutations: int = setting(
        0,
        "Permutations",
        "At 0, p is exact for normal errors. Otherwise p comes from this many shuffles.",
        bounds=(0, 1_000_000),
    )
    statistic: str = setting(
        "e2",
        "Statistic",
        "The one whose permutation p-value picks the genes; tables have all five.",
        choices=STATISTICS,
    )
    seed: int = setting(
        1, "Random seed", "The same seed gives the same shuffles and resamples.", bounds=(0, 2**32)
    )
    alpha: float = setting(
        0.05,
        "Level for the effective dose",
        "The chance, for each gene, of calling a dose effective that is not.",
        bounds=(0.0001, 0.5),
    )
    lambda_: float = setting(
        0.15,
        "λ, looseness",
        "Lower gives more and tighter clusters.",
        bounds=(0, 1),
        key="lambda",
    )
    phi: int = setting(
        2,
        "φ, minimum size",
        "Trimming stops here, even if a cluster is loose.",
        bounds=(1, 1_000_000_000),
    )
    cluster_on: str = setting(
        "isotonic",
        "Cluster on",
        "With observed data, the scatter of replicates counts against a cluster too.",
        choices={"isotonic": "Isotonic means", "observed": "Observed data and isotonic means"},
    )
    add_rows: bool = setting(
        False, "Row addition", "A finished cluster takes back deleted genes that fit it well."
    )
    robust: bool = setting(
        False, "Robust form", "Medians and absolute residues, so that outliers weigh less."
    )
    moderate: bool = setting(
        True,
        "Moderate variances",
        "Tests borrow from the other genes' variances, and weight counts by their precision.",
    )
    bmd: bool = setting(
        False, "Fit benchmark doses", "Curves for the responding genes, and a point of departure."
    )
    protocol: str = setting(
        "default",
        "Protocol",
        "Which genes are modelled, and which BMDs are kept.",
        choices={name: protocol.title for name, protocol in PROTOCOLS.items()},
    )
    bmr_type: str = setting(
        "sd",
        "Response in",
        "What the benchmark response is measured in.",
        choices={"sd": "Standard deviations", "relative": "Relative change"},
    )
    bmr: float | None = setting(
        None,
        "Benchmark response, SD",
        "The change that marks a gene's BMD. Usually 1.349; 1 for NTP.",
        bounds=(0.01, 100),
    )
    bmr_percent: float = setting(
        10.0,
        "Benchmark response, %",
        "As a relative change: 10 is 1.1 times the control, up or down.",
        bounds=(0.1, 100_000),
    )
