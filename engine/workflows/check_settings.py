"""The settings of the pedigree and sample checks."""

from dataclasses import dataclass

from exprism.engine.design.settings import DesignSettings
from exprism.engine.settings import setting


@dataclass(frozen=True, slots=True)
class CheckSettings(DesignSettings):
    """Which genotypes to use, and what to do where they and the pedigree disagree."""

    merge_twins: bool = setting(
        True,
        "Treat identical sibs as twins",
        "Sibs with the same genotypes count as identical twins.",
    )
    join_sibs: bool = setting(
        True,
        "Find full sibs by their DNA",
        "Among children with only one parent given, who otherwise count as half sibs.",
    )
    drop_contradicting: bool = setting(
        True,
        "Leave out DNA that contradicts the pedigree",
        "A swapped, duplicated or wrongly placed sample is not used. See the Families tab.",
    )
    all_markers: bool = setting(
        False,
        "Use every marker for IBD",
        "Of a dense panel. Slow, and linkage disequilibrium may then inflate LOD scores.",
    )
