"""The sidebar's controls of the design, the thresholds and the tree."""

from exprism.components.frame.design_controls import adjust_control
from exprism.components.frame.exclusion import FILL_ABSENT, KEEP_SUSPECTS
from exprism.components.frame.page import Control, Group
from exprism.engine.clustering.distances import METRICS
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.design.roles import column_roles
from exprism.engine.errors import InputError
from exprism.engine.workflows.anova import responses
from exprism.engine.workflows.anova.inputs import input_in_force, inputs
from exprism.engine.workflows.anova.profiles import metric_in_force
from exprism.engine.workflows.anova.tree_genes import gene_choice
from exprism.engine.workflows.anova_profiles import INPUTS, KMEANS, TREE_GENES
from exprism.pages.anova.focus import AnovaView, design, has_conditions, is_testable
from exprism.pages.anova.validation import has_classes


def _condition_choices(view: AnovaView) -> dict[str, str]:
    """The sheet's factors. A measurement is tested by adjusting for it."""
    sheet = prepared(view.data, view.settings).factors
    roles = column_roles(sheet)
    return {name: name for name in sheet if name in (*roles.conditions, *roles.blocks)}


def _has_conditions_to_choose(view: AnovaView) -> bool:
    return view.settings.variety is not None or bool(set(_condition_choices(view)) - {"variety"})


def _conditions(view: AnovaView) -> tuple[str, ...]:
    """Also while what to adjust for is refused."""
    try:
        return design(view).conditions
    except InputError:
        return view.settings.variety or ()


def _has_control(view: AnovaView) -> bool:
    return view.settings.control is not None or has_conditions(view)


def _control(view: AnovaView) -> str:
    return design(view).cells.levels[responses.hypotheses(view.data, view.settings).control]


DESIGN_GROUP = Group(
    "Design",
    [
        Control(
            "variety", choices=_condition_choices, value=_conditions, when=_has_conditions_to_choose
        ),
        adjust_control(design),
        Control(
            "control",
            choices=lambda view: {level: level for level in design(view).cells.levels},
            value=_control,
            when=_has_control,
        ),
        KEEP_SUSPECTS,
        FILL_ABSENT,
    ],
)
RESPONSE_GROUP = Group(
    "Responding genes", [Control("fdr", when=is_testable), Control("fold_change", when=is_testable)]
)


def _gene_choices(view: AnovaView) -> dict[str, str]:
    possible = {"responding": is_testable(view), "picked": bool(view.settings.picked)}
    return {kind: label for kind, label in TREE_GENES.items() if possible.get(kind, True)}


def _gene_kind(view: AnovaView) -> str:
    return view.settings.tree_genes or gene_choice(view.data, view.settings).kind


def _input_choices(view: AnovaView) -> dict[str, str]:
    return {name: INPUTS[name] for name in inputs(view.data, view.settings)}


def _metric(view: AnovaView) -> str:
    return metric_in_force(view.data, view.settings)


def _centring_matters(view: AnovaView) -> bool:
    return view.settings.centre or not METRICS[_metric(view)].correlates


CLUSTERING_GROUP = Group(
    "Clustering",
    [
        Control("tree_genes", choices=_gene_choices, value=_gene_kind, clears=("picked",)),
        Control("direction", when=lambda v: v.settings.direction != "both" or _has_control(v)),
        Control("method"),
        Control("metric", value=_metric),
    ],
)
CLUSTERING_DETAILS_GROUP = Group(
    "Clustering details",
    [
        Control(
            "input",
            choices=_input_choices,
            value=lambda view: input_in_force(view.data, view.settings),
        ),
        Control("height", clears=("k",), when=lambda view: view.settings.method != KMEANS),
        Control("centre", when=_centring_matters),
        Control("top"),
        Control("classified", when=lambda view: view.settings.classified or has_classes(view)),
    ],
    open=False,
)
