"""The families after their pedigree and sample checks. Every analysis starts from these."""

import dataclasses

import numpy as np
import pandas as pd

from exprism.engine.data.blanking import blank_inconsistencies
from exprism.engine.data.dataset import Dataset
from exprism.engine.data.families import Families
from exprism.engine.data.marker_subset import with_all_markers
from exprism.engine.data.panel import Panel, unpack
from exprism.engine.genetics.relationships import likelihood
from exprism.engine.genetics.relationships.king import King
from exprism.engine.genetics.relationships.sample_checks import (
    CORRECTED,
    JOINED,
    SampleChecks,
    check_samples,
)
from exprism.engine.steps import Cost, step
from exprism.engine.wording import counted, joined
from exprism.engine.workflows.check_settings import CheckSettings

CITATIONS = (
    "Manichaikul A, Mychaleckyj JC, Rich SS, Daly K, Sale M, Chen WM (2010). Robust relationship "
    "inference in genome-wide association studies. Bioinformatics 26:2867-2873.",
)


def _comparing_cost(data: Dataset, settings: CheckSettings) -> Cost:
    people, markers = int(data.families.typed.sum()), len(data.families.markers)
    seconds = 3e-8 * people * markers + people**2 * (3e-8 + 2e-11 * markers)
    return Cost("Checking relationships", seconds, 4.0 * people * markers, "Use fewer markers.")


@step("merge_twins", "join_sibs", "drop_contradicting", cost=_comparing_cost)
def sample_checks(data: Dataset, settings: CheckSettings) -> SampleChecks:
    """Stated against observed relationships, and the people whom they single out."""
    return check_samples(
        data.families, settings.merge_twins, settings.drop_contradicting, settings.join_sibs
    )


def _blanking_cost(data: Dataset, settings: CheckSettings) -> Cost:
    families = data.families
    markers = families.marker_count if settings.all_markers else len(families.markers)
    genotypes = len(families.people) * markers
    return Cost("Checking inheritance", 5e-8 * genotypes, 8.0 * genotypes, "Use fewer markers.")


@step(sample_checks, "all_markers", cost=_blanking_cost)
def checked_families(data: Dataset, settings: CheckSettings) -> Families:
    """The same people in the same rows. A large panel stays behind, so that this caches cheaply."""
    checks = sample_checks(data, settings)
    families = with_all_markers(data.families) if settings.all_markers else data.families
    mended = dataclasses.replace(
        families,
        people=checks.people,
        genotypes=families.genotypes * ~checks.left_out[:, None, None],
        notes=(*families.notes, *checks.notes),
        panel=None,
    )
    return blank_inconsistencies(mended)


def checked_panel(data: Dataset, settings: CheckSettings) -> Panel:
    """Every marker of two alleles, without the DNA that the checks leave out."""
    checked = checked_families(data, settings)
    panel = data.families.panel
    return checked.snps if panel is None else panel.without(~checked.typed)


def check_tables(data: Dataset, settings: CheckSettings) -> dict[str, pd.DataFrame]:
    """The output tables of the checks. None holds a genotype."""
    if data.families.markers.empty:
        return {}
    checks, problems = sample_checks(data, settings), checked_families(data, settings).problems
    tables = {"relationships": checks.relationships, "sample-checks": checks.findings}
    return tables | ({"mendelian-errors": problems} if len(problems) else {})


def methods_sentence(data: Dataset, settings: CheckSettings) -> str:
    """What the checks did, for a paper; nothing without markers."""
    if data.families.markers.empty:
        return ""
    checks, checked = sample_checks(data, settings), checked_families(data, settings)
    done = []
    if people := int(checks.left_out.sum()):
        done.append(f"the genotypes of {counted(people, 'person', 'people')} were left out")
    if errors := len(checked.problems):
        count = counted(errors, "Mendelian inconsistency", "Mendelian inconsistencies")
        done.append(f"the genotypes in {count} were set to missing")
    if sibs := int((checks.findings["action"] == JOINED).sum()):
        done.append(f"a second common parent was inferred for {counted(sibs, 'sib pair')}")
    if twins := int((checks.findings["action"] == CORRECTED).sum()):
        done.append(f"the zygosity of {counted(twins, 'sib pair')} was corrected")
    return (
        "Stated relationships were compared with KING-robust kinship (Manichaikul et al. 2010) and "
        f"a multipoint likelihood; {joined(done) if done else 'no genotype was left out'}."
    )


def warm() -> None:
    """Compile or load the kernels."""
    genotypes, pair = np.ones((2, 1, 2), dtype=np.uint8), np.array([[0, 1]])
    King.of(genotypes, np.ones((1, 1))).compare(*pair.T)
    likelihood.warm()
    unpack(genotypes[0], pair[0])
