"""The mixed model's controls and its tab."""

import numpy as np

from exprism.components.figures.anova import model as figures
from exprism.components.frame.design_controls import correlation_control
from exprism.components.frame.page import Chart, Control, Group, Panel, Tab, Table, Text
from exprism.engine.anova.design import EFFECTS, MixedDesign, Term, offered
from exprism.engine.anova.diagnostics import OUTLYING
from exprism.engine.anova.factors import SAMPLE
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.errors import InputError
from exprism.engine.wording import joined
from exprism.engine.workflows.anova import model as steps
from exprism.engine.workflows.anova import responses
from exprism.engine.workflows.anova.model_text import model_notes
from exprism.engine.workflows.anova.tables import share_table
from exprism.engine.workflows.anova_profiles import ESTIMATORS
from exprism.pages.anova.focus import AnovaView, design, is_testable, term_title

_SYMBOLS = {"": "", "dye": "D", "array": "A", SAMPLE: "S", "variety": "V"}


def _design(view: AnovaView) -> MixedDesign:
    return steps.design(view.data, view.settings)


def _usable_design(view: AnovaView) -> MixedDesign | None:
    """None while the chosen terms are refused: the controls must stay, to put that right."""
    try:
        return _design(view)
    except InputError:
        return None


def _has_model(view: AnovaView) -> bool:
    chosen = _usable_design(view)
    return chosen is not None and bool(chosen.terms)


def _has_effects(view: AnovaView) -> bool:
    chosen = _usable_design(view)
    return chosen is not None and not chosen.unsupported_reason


def _has_terms(view: AnovaView) -> bool:
    return view.settings.terms is not None or _usable_design(view) is None or _has_model(view)


def _term_choices(view: AnovaView) -> dict[str, str]:
    return {term.name: term.title for term in offered(steps.layout(view.data, view.settings))}


def _ticked_terms(view: AnovaView) -> tuple[str, ...]:
    if chosen := _usable_design(view):
        return tuple(term.name for term in chosen.terms)
    return tuple(view.settings.terms or ())


def _fixed_choices(view: AnovaView) -> dict[str, str]:
    shown = {*_ticked_terms(view), *view.settings.fixed} - {EFFECTS}
    return {name: title for name, title in _term_choices(view).items() if name in shown}


def _is_trended(view: AnovaView) -> bool:
    return responses.gene_model(view.data, view.settings).prior.trended


MODEL_GROUP = Group(
    "Model details",
    [
        Control("variance_trend", value=_is_trended, when=is_testable),
        correlation_control(design),
        Control("terms", choices=_term_choices, value=_ticked_terms, when=_has_terms),
        Control("fixed", choices=_fixed_choices, when=_has_terms),
        Control("estimator", when=_has_model),
        Control("predictor", when=_has_effects),
    ],
    open=False,
)


def _in_sheet_words(design: MixedDesign, title: str) -> str:
    """A term's title, with "variety" replaced by the sheet's column, or by "condition"."""
    column, *others = design.layout.variety or ("variety",)
    name = "condition" if others else column
    return " × ".join(name if part == "variety" else part for part in title.split(" × "))


def _components_chart(view: AnovaView) -> Chart:
    fit = steps.fit(view.data, view.settings)
    titles = [_in_sheet_words(fit.design, title) for title in fit.titles]
    if not fit.design.unsupported_reason:
        share = fit.proportions[fit.is_response].sum()
        term = _in_sheet_words(fit.design, "Gene × variety")
        sentence = f"{term}, how genes differ in response, is {share:.1%} of the variance."
    else:
        at = int(fit.proportions.argmax())
        sentence = f"The largest source is {titles[at]}, at {fit.proportions[at]:.1%}."
    figure = figures.components_figure(fit, titles)
    if fit.estimates[-1] >= 0:
        return Chart(f"{sentence} The residual is {fit.proportions[-1]:.1%}.", figure)
    sentence += " The residual's estimate is negative, so REML's shares are more trustworthy."
    return Chart(sentence, figure, buttons={"Use REML": {"estimator": "reml"}})


def _components_table(view: AnovaView) -> Table:
    fit = steps.fit(view.data, view.settings)
    sentence = (
        f"{ESTIMATORS[view.settings.estimator]} estimates from {fit.observations:,} values "
        f"of {fit.design.layout.genes:,} genes."
    )
    if fit.criterion is not None:
        sentence += f" The REML criterion is {fit.criterion:,.2f}."
    if (fit.estimates < 0).any():
        sentence += " A negative estimate counts as zero in the proportions."
    titles = [_in_sheet_words(fit.design, title) for title in fit.titles]
    return Table(
        sentence,
        fit.table().assign(term=titles)[["term", "estimate", "se", "proportion"]],
        headers={"term": "Term", "estimate": "Variance", "se": "SE", "proportion": "Proportion"},
        formats={
            "estimate": ".3f" if fit.estimates.sum() > 0.1 else ".3r",
            "se": ".2r",
            "proportion": ".3f",
        },
    )


def _written_out(view: AnovaView) -> Text:
    chosen = _design(view)
    if not chosen.terms:
        return Text(chosen.unsupported_reason)
    fixed = [_explained(chosen, term) for term in chosen.terms if term.fixed]
    random = [_explained(chosen, term) for term in chosen.random]
    points = [
        f"Fixed: {joined(['μ (the mean)', *fixed])}.",
        f"Random: {joined([*random, 'ε (the residual)'])}.",
        *model_notes(view.data, view.settings),
    ]
    sentence = (
        f"y is a gene's log2 value in one of {len(chosen.layout.columns):,} samples. Residual "
        f"degrees of freedom of a gene with no missing value: {chosen.residual_df:,}."
    )
    return Text(sentence, points, " + ".join(["y = μ", *map(_symbol, chosen.terms), "ε"]))


def _symbol(term: Term) -> str:
    if term.factor in _SYMBOLS:
        return "G" * term.by_gene + _SYMBOLS[term.factor]
    return "G×" * term.by_gene + term.factor


def _explained(chosen: MixedDesign, term: Term) -> str:
    about = [chosen.reported(term).title] if term.factor in _SYMBOLS else []
    if term.factor in chosen.layout.covariates:
        about.append("a slope")
    elif not term.by_gene:
        about.append(f"{len(chosen.layout.factors[term.factor].levels):,} levels")
    return f"{_symbol(term)} ({', '.join(about)})" if about else _symbol(term)


def _gene_shares(view: AnovaView) -> Chart | Text:
    shares = responses.gene_shares(view.data, view.settings)
    if np.isnan(shares["residual"]).all():
        return Text("No gene has enough distinct values for its variance to be split.")
    titled = {term_title(term): share for term, share in shares.items()}
    medians = (f"{title} {np.nanmedian(share):.0%}" for title, share in titled.items())
    sentence = f"Each gene's own model. The median shares are {joined(list(medians))}."
    return Chart(sentence, figures.gene_shares_figure(titled))


def _share_table(view: AnovaView) -> Table:
    table = share_table(view.data, view.settings)
    terms = table.select_dtypes("number").columns
    headers = {"gene": "Gene", "name": "Name"} | {term: term_title(term) for term in terms}
    sentence = "Each term's share of the gene's variance, beyond what noise would give it."
    return Table(sentence, table, {"gene": "gene"}, headers, dict.fromkeys(terms, ".0%"))


def _normality(view: AnovaView) -> Chart:
    diagnostics = steps.diagnostics(view.data, view.settings)
    sentence = (
        f"If so, they follow the line. Of {diagnostics.count:,}, with a standard deviation of "
        f"{diagnostics.deviation:.3g}, {diagnostics.outlying:,} lie beyond {OUTLYING:g} "
        "standard deviations."
    )
    return Chart(sentence, figures.normal_figure(diagnostics), height=280)


def _spread(view: AnovaView) -> Chart:
    diagnostics = steps.diagnostics(view.data, view.settings)
    widths = diagnostics.by_fitted[:, 3] - diagnostics.by_fitted[:, 1]
    sentence = (
        f"The model assumes a band of even width. The middle half spans {widths[0]:.2f} at the "
        f"lowest values and {widths[-1]:.2f} at the highest."
    )
    return Chart(sentence, figures.spread_figure(diagnostics), height=280)


def _by_sample(view: AnovaView) -> Chart:
    diagnostics = steps.diagnostics(view.data, view.settings)
    samples = prepared(view.data, view.settings).samples.tolist()
    widths = diagnostics.by_sample[:, 3] - diagnostics.by_sample[:, 1]
    widest = diagnostics.samples[widths.argmax()]
    sentence = f"Boxes hold half of the residuals, whiskers 95%. The widest is {samples[widest]}."
    if exact := len(_design(view).layout.columns) - len(diagnostics.samples):
        sentence += f" Samples that the terms fit exactly, with no residuals: {exact:,}."
    return Chart(sentence, figures.samples_figure(diagnostics, samples), height=300)


MODEL_TAB = Tab(
    "model",
    "Model",
    [
        Panel("components", "Sources of variation", _components_chart, half=True, when=_has_model),
        Panel("gene-variance", "Gene by gene", _gene_shares, half=True, when=is_testable),
        Panel("formula", "The model", _written_out),
        Panel(
            "components-table", "Variance components", _components_table, half=True, when=_has_model
        ),
        Panel("variance-by-gene", "Each gene's shares", _share_table, half=True, when=is_testable),
        Panel("normality", "Are the residuals normal?", _normality, half=True, when=_has_model),
        Panel("spread", "Is their spread even?", _spread, half=True, when=_has_model),
        Panel("sample-residuals", "Residuals by sample", _by_sample, when=_has_model),
    ],
)
