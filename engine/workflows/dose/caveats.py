"""What a study's design or settings keep the dose-response results from showing."""

from collections.abc import Iterator

import numpy as np

from exprism.engine.data.dataset import Dataset
from exprism.engine.design.columns import is_batch_of_conditions
from exprism.engine.design.study_design import StudyDesign
from exprism.engine.dose.series import Series
from exprism.engine.wording import counted, joined
from exprism.engine.workflows.dose.series import (
    chosen_compound,
    response_modifiers,
    series_design,
    series_plan,
)
from exprism.engine.workflows.dose.trends import (
    chosen_tests,
    exact_tests,
    only_across_batches,
    trends,
)
from exprism.engine.workflows.dose_settings import DoseSettings


def steps_given_up(series: Series, noun: str) -> str:
    """What batches that hold whole doses have cost; "" if none is adjusted for."""
    if (batches := series.batches) is None:
        return ""
    steps = [f"{batches.doses[at - 1]} to {batches.doses[at]}" for at in batches.joined]
    return (
        f"Each {noun} lies within one {joined(batches.columns)}, so only differences within one "
        f"are tested. Given up, and taken as no change: {len(steps)} of {len(batches.doses) - 1} "
        f"steps ({joined(steps)})."
    )


def batch_warning(data: Dataset, settings: DoseSettings) -> str:
    """The steps that the chosen series gives up, and the genes that it may lose by that."""
    series, noun = trends(data, settings).series, series_plan(data, settings).noun
    if series.batches is None:
        return ""
    lost = counted(int(only_across_batches(data, settings).sum()), "more gene")
    return (
        f"{steps_given_up(series, noun)} With nothing given up, {lost} would respond (“only across "
        f"batches”), to the {noun} or to the {joined(series.batches.columns)}."
    )


def confounders(design: StudyDesign) -> list[str]:
    """The batches that are not adjusted for, and could be the cause of every trend."""
    return [name for name in design.confounded if is_batch_of_conditions(name)]


def confounding(design: StudyDesign, noun: str = "dose") -> str:
    """Says so if there are `confounders`."""
    if not (batches := confounders(design)):
        return ""
    return (
        f"Each {noun} lies within one {joined(batches)}, whose effect is not taken out and cannot "
        "be told from a response: every trend may be false."
    )


def pooling_warning(data: Dataset, settings: DoseSettings) -> str:
    """Says so if the chosen series averages groups that respond differently."""
    if not (names := response_modifiers(data, settings, chosen_compound(data, settings))):
        return ""
    name = joined(names)
    return (
        f"The response depends on {name}, and these results average over it. Separate the series "
        f"by {name} to see the more sensitive group."
    )


def separation_note(data: Dataset, settings: DoseSettings) -> str:
    """Says so if the chosen series is one group of a parted series."""
    plan, compound = series_plan(data, settings), chosen_compound(data, settings)
    if not (parts := plan.parts_with(compound)):
        return ""
    same_doses = len({plan.series[name].labels for name in parts}) == 1
    cause = "The response depends on" if same_doses else f"The {plan.noun}s differ by"
    samples = counted(len(plan.series[compound].columns), "sample")
    return f"{cause} {joined(plan.parted_by)}, so {compound} is analysed alone ({samples})."


def grouping_notes(data: Dataset, settings: DoseSettings) -> list[str]:
    """What is said of groups that respond differently, be they separated or pooled."""
    return [separation_note(data, settings), pooling_warning(data, settings)]


def trend_warnings(data: Dataset, settings: DoseSettings) -> Iterator[str]:
    """What limits every trend of the chosen series: its batches, its mix, or few replicates."""
    design = series_design(data, settings, chosen_compound(data, settings))
    noun = series_plan(data, settings).noun
    yield from filter(
        None,
        [batch_warning(data, settings), confounding(design, noun), *grouping_notes(data, settings)],
    )
    if design.residual_df == 1:
        yield "Noise is judged from a single repeat, so read p and q only as a ranking."


def resolution_warning(data: Dataset, settings: DoseSettings, compound: str) -> str:
    """Says so if a series has too few permutations, or too few orders of its samples, for a small
    number of genes to be significant."""
    if not settings.permutations or not 0 < settings.fdr < 1:
        return ""
    permuted = chosen_tests(data, settings, compound)
    p, significant = permuted.p, int((permuted.q <= settings.fdr).sum())
    exact = int((exact_tests(data, settings, compound).q <= settings.fdr).sum())
    least, tests = 1 / (settings.permutations + 1), np.isfinite(p).sum()
    if (needed := int(np.ceil(tests * least / settings.fdr))) > max(significant, 1):
        return (
            f"With {settings.permutations:,} permutations no p is below {least:.2g}, so no gene is "
            f"significant unless {needed:,} are. Use more permutations, or 0 for the exact test."
        )
    if exact and not significant:
        return (
            f"The samples have too few different orders, or were shuffled too few times, for a p "
            f"below {np.nanmin(p):.2g}. At 0 permutations the exact test finds "
            f"{counted(exact, 'gene')}."
        )
    return ""
