"""The mixed model in words: its notes, and its sentences of a methods paragraph."""

from exprism.engine.anova.design import MixedDesign
from exprism.engine.anova.estimation import FEWEST_GENES_FOR_ERRORS
from exprism.engine.anova.model import Fit
from exprism.engine.data.dataset import Dataset
from exprism.engine.wording import joined
from exprism.engine.workflows.anova.model import design, effects, fit
from exprism.engine.workflows.anova_profiles import ESTIMATORS, ModelSettings

_ESTIMATOR_SOURCES = {"minque": "Rao 1971", "reml": "Patterson and Thompson 1971"}


def model_notes(data: Dataset, settings: ModelSettings) -> tuple[str, ...]:
    """What the model left out or assumed."""
    chosen = design(data, settings)
    if not chosen.terms:
        return (chosen.unsupported_reason,)
    reason = chosen.unsupported_reason
    on_effects = (reason,) if reason else effects(data, settings).notes
    return (*_design_notes(chosen), *_fit_notes(fit(data, settings)), *on_effects)


def _design_notes(chosen: MixedDesign) -> list[str]:
    arranged = chosen.layout
    notes = [*arranged.notes, *chosen.left_out]
    if arranged.variety not in ((), ("variety",)):
        notes.insert(
            0, f"In the model and its tables, 'variety' stands for {joined(arranged.variety)}."
        )
    if chosen.keeps_spot_noise:
        notes.append(
            "Without gene × array, the effects keep the noise that both channels of a spot share."
        )
    for name, factor in arranged.factors.items():
        if factor.unknown and any(term.factor == name for term in chosen.terms):
            notes.append(f"Samples of unknown {name} each count as their own: {factor.unknown:,}.")
    return notes


def _fit_notes(fitted: Fit) -> list[str]:
    estimates = dict(zip(fitted.titles, fitted.estimates, strict=True))
    negative = joined([title for title, estimate in estimates.items() if estimate < 0])
    zero = joined([title for title, estimate in estimates.items() if estimate == 0])
    notes = {
        f"Negative estimates count as zero in proportions and predictions: {negative}. "
        "REML keeps every variance at zero or above.": negative,
        f"Estimated at zero, with no standard error: {zero}.": zero,
        "REML did not converge; its last estimates are shown.": not fitted.converged,
        f"Standard errors take at least {FEWEST_GENES_FOR_ERRORS} genes.": (
            fitted.design.layout.genes < FEWEST_GENES_FOR_ERRORS
        ),
    }
    return [note for note, applies in notes.items() if applies]


def model_methods(data: Dataset, settings: ModelSettings) -> str:
    """Sentences for a methods paragraph."""
    chosen = design(data, settings)
    if not chosen.terms:
        return "No mixed model was fitted."
    fixed = joined(["the mean", *(term.title for term in chosen.terms if term.fixed)])
    random = joined([*(chosen.reported(term).title for term in chosen.random), "the residual"])
    text = (
        "A mixed linear model (Pan et al. 2005) was fitted to "
        f"{fit(data, settings).observations:,} log2 values of {chosen.layout.genes:,} genes in "
        f"{len(chosen.layout.columns):,} samples, with {fixed} fixed and {random} random. Values "
        "that were missing took no part. Variance components were estimated by "
        f"{ESTIMATORS[settings.estimator]} ({_ESTIMATOR_SOURCES[settings.estimator]})"
    )
    if chosen.unsupported_reason:
        return f"{text}."
    if settings.predictor == "aup":
        predictor = "adjusted unbiased prediction (AUP; Zhu and Weir 1996)"
    else:
        predictor = "best linear unbiased prediction (BLUP)"
    return f"{text}, and gene × variety effects predicted by {predictor}."
