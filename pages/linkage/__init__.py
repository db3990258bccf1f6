"""The linkage page."""

import dataclasses

from exprism.components.frame.design_controls import adjust_control
from exprism.components.frame.page import Control, Group, Page, Pointer
from exprism.engine.data.pedigree import is_added
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.workflows.linkage import WORKFLOW
from exprism.engine.workflows.linkage.clusters import clustering
from exprism.engine.workflows.linkage.covariates import (
    covariate_choices,
    covariate_names,
    sample_design,
)
from exprism.engine.workflows.linkage.eqtl_map import hotspots
from exprism.pages.linkage.association import (
    ASSOCIATION_GROUP,
    ASSOCIATION_POINTERS,
    ASSOCIATION_TAB,
)
from exprism.pages.linkage.families import FAMILIES_TAB
from exprism.pages.linkage.focus import (
    LinkageFocus,
    LinkageView,
    trait_labels,
    with_expression,
    with_markers,
)
from exprism.pages.linkage.pairs import PAIRS_TAB
from exprism.pages.linkage.profiles import GENOME_TAB
from exprism.pages.linkage.traits import CLUSTERS_TAB, HERITABILITY_TAB
from exprism.pages.linkage.transcripts import TRANSCRIPTS_TAB, hotspot_selections


def _lacks_parents(view: LinkageView) -> bool:
    return bool(is_added(view.data.families.people).any())


def _is_not_a_cluster(view: LinkageView, trait: str) -> bool:
    """Clusters are numbered afresh; transcripts and uploaded traits keep their names."""
    if trait in view.data.families.traits:
        return True
    return with_expression(view) and trait in prepared(view.data, view.settings).genes


def _with_uploaded(view: LinkageView) -> bool:
    return len(view.data.families.traits.columns) > 0


def _sheet_columns(view: LinkageView) -> tuple[str, ...]:
    return sample_design(view.data, view.settings).offered if with_expression(view) else ()


def _adjustable(view: LinkageView) -> bool:
    return with_expression(view) and bool(view.settings.adjust or _sheet_columns(view))


def _covariates(view: LinkageView) -> dict[str, str]:
    """All but the sample sheet's columns, which have a control of their own."""
    elsewhere = _sheet_columns(view)
    return {name: name for name in covariate_choices(view.data) if name not in elsewhere}


def _with_unscanned(view: LinkageView) -> bool:
    some = with_expression(view) or view.settings.min_h2 or view.settings.also_scan
    return with_markers(view) and bool(some)


_ADJUST = adjust_control(lambda view: sample_design(view.data, view.settings))
_NORMAL_SCORES = {"": "Where needed", "yes": "Always", "no": "Never"}
_CLUSTERS = Group(
    "Clusters",
    [
        Control("max_clusters", when=with_expression),
        Control("min_size", when=with_expression),
        Control("anticorrelated", when=with_expression),
        Control("pc2", when=with_expression),
    ],
    open=False,
)
_TRAITS = Group(
    "Traits",
    [
        Control("gene", when=with_expression, clears=("cluster", "position")),
        Control(
            "covariates",
            _covariates,
            lambda view: covariate_names(view.data, view.settings),
            when=lambda view: bool(_covariates(view) or view.settings.covariates),
        ),
        dataclasses.replace(_ADJUST, when=_adjustable),
        Control(
            "uploaded_traits", when=lambda view: with_expression(view) and _with_uploaded(view)
        ),
        Control("min_h2", slider=(0, 1, 0.01)),
    ],
)
_LINKAGE = Group(
    "Linkage",
    [
        Control("also_scan", trait_labels, when=_with_unscanned),
        Control("permutations", when=with_markers),
    ],
)
_MODEL = Group(
    "More options",
    [
        Control("normal_scores", lambda view: _NORMAL_SCORES, when=_with_uploaded),
        Control("grid", when=with_markers),
        Control("shared_environment"),
        Control("probands", when=lambda view: bool(view.data.families.probands.any())),
        Control("peak_lod", when=with_markers),
        Control("equal_variances", when=with_markers),
        Control("most_ties", when=with_markers),
        Control("transcript_lod", when=lambda view: view.settings.all_transcripts),
        Control("hotspot_permutations", when=lambda view: view.settings.all_transcripts),
    ],
    open=False,
)
_CHECKS = Group(
    "Pedigree checks",
    [
        Control("merge_twins", when=with_markers),
        Control("join_sibs", when=lambda view: with_markers(view) and _lacks_parents(view)),
        Control("drop_contradicting", when=with_markers),
        Control("all_markers", when=lambda view: view.data.families.panel is not None),
    ],
    open=False,
)

PAGE = Page(
    WORKFLOW,
    LinkageFocus,
    [_TRAITS, _LINKAGE, _CLUSTERS, ASSOCIATION_GROUP, _MODEL, _CHECKS],
    [
        GENOME_TAB,
        ASSOCIATION_TAB,
        HERITABILITY_TAB,
        CLUSTERS_TAB,
        PAIRS_TAB,
        TRANSCRIPTS_TAB,
        FAMILIES_TAB,
    ],
    hotspot_selections,
    pointers=[
        *ASSOCIATION_POINTERS,
        *(
            Pointer(name, [clustering], _is_not_a_cluster)
            for name in ("cluster", "overlay", "also_scan", "first_trait", "second_trait")
        ),
        Pointer("hotspot", [hotspots]),
    ],
)
