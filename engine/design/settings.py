"""The settings of a study's design, which the analyses' settings extend."""

from dataclasses import dataclass

from exprism.engine.data.preparation.settings import Preparation
from exprism.engine.settings import setting


@dataclass(frozen=True, slots=True)
class DesignSettings(Preparation):
    """Preparation, and the columns of the sample sheet to adjust for."""

    adjust: tuple[str, ...] | None = setting(
        None,
        "Adjust for",
        "Batches, donors and measurements to take out, or none. By default, those that matter.",
    )


@dataclass(frozen=True, slots=True)
class ComparisonSettings(DesignSettings):
    """Of an analysis that compares conditions, which one wrong sample can rob of every finding."""

    keep_suspects: bool = setting(
        False,
        "Keep suspect samples",
        "Otherwise those that are plainly mislabelled, failed or copied are left out.",
    )
    fill_absent: bool = setting(
        True,
        "Test genes absent from a condition",
        "Their missing values count as the detection limit, unless chance could explain them.",
    )
    one_correlation: bool = setting(
        False,
        "One correlation for all genes",
        "Between the samples of one animal or cage, as in limma. Too many genes may then respond.",
    )
