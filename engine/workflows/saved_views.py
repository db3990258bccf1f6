"""The query that shows a saved view as it was saved.

A view of format 1 spells out neither automatic settings nor those added since. This module holds
the choices that were made for it then. See docs/formats/stored.md.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from exprism.engine.anova.design import choose_design
from exprism.engine.data.dataset import Dataset
from exprism.engine.data.preparation.filters import without_samples
from exprism.engine.data.preparation.settings import Preparation
from exprism.engine.data.preparation.steps import floor_in_force, prepared, scale_in_force
from exprism.engine.design.columns import varying_columns
from exprism.engine.dose.columns import series_columns
from exprism.engine.errors import InputError
from exprism.engine.settings import parameters
from exprism.engine.steps import step
from exprism.engine.store.item_store import Item
from exprism.engine.store.library import Library
from exprism.engine.workflows.anova import model
from exprism.engine.workflows.anova.profiles import matrix
from exprism.engine.workflows.anova.trees import class_count
from exprism.engine.workflows.anova_profiles import AnovaSettings
from exprism.engine.workflows.datasets import open_dataset
from exprism.engine.workflows.dose.series import series_plan, sheet_plan
from exprism.engine.workflows.dose_settings import DoseSettings
from exprism.engine.workflows.linkage_settings import LinkageSettings
from exprism.engine.workflows.registry import workflow

_CONDITION = re.compile(
    r"variety|condition|treat|group|compound|drug|genotype|strain|tissue|cell.?(type|line)|disease"
    r"|diagnosis|stage|dose|time|\b(days?|hours?|class)\b",
    re.IGNORECASE,
)
_NUISANCE = re.compile(
    r"batch|replicate|\b(array|dye|rep|block|lane|run|plate|slide|chip|date|operator)\d*\b",
    re.IGNORECASE,
)
_SUBJECT = re.compile(r"animal|mouse|subject|donor|patient|individual|\bsex\b", re.IGNORECASE)
_USUAL_CLUSTERS = 6
_UNIT_IN_A_NAME = re.compile(r"(?<=\d) [^\s/]\S*(?= / |$)")

_Choice = Callable[[Dataset, Any], object]
"""A setting's value, from the data and the settings so far; None leaves it automatic."""


def view_query(library: Library, view: Item) -> dict[str, str]:
    """What the view holds and, for format 1, the defaults and automatic choices of its time.

    Where its data are gone or cannot be analysed, choices are left open, and its page says why.
    """
    page, query = view.details["page"], dict(view.details["address"])
    # Only a view from before these settings lacks them, and those took the samples as stated.
    if page in ("anova", "dose"):
        query = {"keep-suspects": "yes", "fill-absent": "no", "one-correlation": "yes"} | query
    if page == "dose":
        query = {"pool-groups": "yes"} | query
    if page == "linkage":
        query = {"join-sibs": "no"} | query
    is_format_1 = view.format == 1 and page in _DEFAULTS
    if is_format_1:
        query = _SHARED_DEFAULTS | _DEFAULTS[page] | query
    names_series = page == "dose" and bool(query.get("compound"))
    if is_format_1 or names_series:
        with suppress(InputError):
            data = open_dataset(library, query.get("data", ""), query.get("list", ""))
            if is_format_1:
                query |= _with_choices(data, None, page, tuple(query.items()))
            if names_series:
                query |= _its_series(data, None, tuple(query.items()))
    return query


@step()
def _its_series(data: Dataset, _: object, held: tuple[tuple[str, str], ...]) -> dict[str, str]:
    """The keys that find a dose view's series again, if other columns now part the series by
    default, or their names have gained a unit."""
    query = dict(held)
    settings, wanted = DoseSettings.from_text(query), query["compound"].casefold()
    plan = sheet_plan(data, settings)
    if wanted in map(str.casefold, plan.series):
        return {}
    splits = [plan.split_by]
    if settings.split_by is None:
        columns = list(
            dict.fromkeys([*series_columns(data.study.factors, plan.factor), *plan.split_by])
        )
        splits += [s for size in range(len(columns)) for s in combinations(columns, size + 1)]
    for split in splits:
        for name in sheet_plan(data, replace(settings, split_by=split)).series:
            if wanted in (name.casefold(), _UNIT_IN_A_NAME.sub("", name).casefold()):
                text = parameters(DoseSettings)["split_by"].format(split)
                return {"split-by": text, "compound": name}
    return {}


@step()
def _with_choices(
    data: Dataset, _: object, page: str, held: tuple[tuple[str, str], ...]
) -> dict[str, str]:
    """A step, so that listing views does not read all their data each time."""
    record, query = workflow(page).settings, dict(held)
    by_key = {parameter.key: parameter for parameter in parameters(record).values()}
    choices = _PREPARATION_CHOICES if data.has_expression else {}
    for key, choose in (choices | _PAGE_CHOICES.get(page, {})).items():
        if key not in query and (value := choose(data, record.from_text(query))) is not None:
            query[key] = by_key[key].format(value)
    return query


def _floor(data: Dataset, settings: Preparation) -> float | None:
    """None where there is no floor to set, or today's is the same."""
    study = data.study
    if scale_in_force(study, settings) != "intensity":
        return None
    if study.background is not None:
        return 0
    if (study.values < 0).any() or not floor_in_force(data.restricted(None), settings):
        return None
    return float(f"{min(1, np.quantile(study.values[study.values > 0], 0.25)):.2g}")


def _group_size(data: Dataset, settings: Preparation) -> int | None:
    """For the low-count filter: the fewest samples of a dose or variety, or else two."""
    if not settings.min_count or scale_in_force(data.study, settings) != "counts":
        return None
    sheet = without_samples(data.study, settings.exclude_samples).factors
    sizes = (_sizes(sheet, [name]) for name in ("dose", "variety") if name in sheet)
    return min(next(filter(None, sizes), [2, len(sheet)]))


def _normalisation(data: Dataset, settings: Preparation) -> str:
    return "tmm" if scale_in_force(data.study, settings) == "counts" else "none"


def _variety(data: Dataset, settings: AnovaSettings) -> tuple[str, ...]:
    """The column called variety; else those named like conditions, together if that leaves
    replicates; else the replicated column of fewest levels that is not named like a nuisance."""
    study = prepared(data, settings)
    sheet = study.factors[~np.isnan(study.values).all(axis=0)]
    candidates = varying_columns(sheet)
    if "variety" in candidates:
        return ("variety",)
    usable = [name for name in candidates if not _NUISANCE.search(name.replace("_", " "))]
    conditions = [name for name in usable if _CONDITION.search(name.replace("_", " "))]
    chosen: tuple[str, ...] = ()
    for name in conditions:
        wider = (*chosen, name)
        if _is_replicated(sheet, wider) and len(_sizes(sheet, wider)) > len(_sizes(sheet, chosen)):
            chosen = wider
    others = [name for name in usable if _is_replicated(sheet, [name])]
    others.sort(key=lambda name: (bool(_SUBJECT.search(name)), len(_sizes(sheet, [name]))))
    return chosen or tuple((conditions or others)[:1])


def _sizes(sheet: pd.DataFrame, names: Sequence[str]) -> list[int]:
    rows = zip(*(sheet[name] for name in names), strict=True)
    return list(Counter(row for row in rows if "" not in row).values())


def _is_replicated(sheet: pd.DataFrame, names: Sequence[str]) -> bool:
    return 2 * sum(size for size in _sizes(sheet, names) if size > 1) >= len(sheet)


def _terms(data: Dataset, settings: AnovaSettings) -> tuple[str, ...] | None:
    """All that the design could bear, with no covariate, and a factorial left as one factor."""
    layout = model.layout(data, settings)
    layout = replace(layout, variety=(), covariates={}, unadjusted=frozenset())
    return tuple(term.name for term in choose_design(layout, None, settings.fixed).terms) or None


def _input(data: Dataset, settings: AnovaSettings) -> str:
    """The effects, if there are any and they are free of spot noise; else ratios or values."""
    design, has_ratios = model.design(data, settings), model.ratios(data, settings) is not None
    unfit = design.unsupported_reason or (design.keeps_spot_noise and has_ratios)
    if not unfit and model.fit(data, settings).effect_variance > 0:
        return "effects"
    return "ratios" if has_ratios else "values"


def _cluster_count(data: Dataset, settings: AnovaSettings) -> int | None:
    if settings.height is not None:
        return None
    classes = class_count(data, settings)
    return classes if classes > 1 else min(_USUAL_CLUSTERS, len(matrix(data, settings).rows))


def _split(data: Dataset, settings: DoseSettings) -> list[str]:
    return series_columns(prepared(data, settings).factors, series_plan(data, settings).factor)


def _covariates(data: Dataset, settings: LinkageSettings) -> list[str]:
    return list(data.families.covariates.dropna(axis=1, how="all"))


_SHARED_DEFAULTS = {"keep-undetected": "yes", "background": "every"}
_DEFAULTS = {
    "prepare": {},
    "anova": {"tab": "tree", "tree-genes": "all", "keep-order": "no"},
    "dose": {"adjust": "none", "moderate": "no", "axis": "ordinal"},
    "linkage": {
        "adjust": "none",
        "equal-variances": "no",
        "merge-twins": "no",
        "drop-contradicting": "no",
        "all-markers": "yes",
        "most-ties": "1",
        "hotspot-permutations": "0",
        "transcript-lod": "0.5",
    },
}
# Each choice may rest on those before it.
_PREPARATION_CHOICES: dict[str, _Choice] = {
    "floor": _floor,
    "min-samples": _group_size,
    "normalise": _normalisation,
}
_PAGE_CHOICES: dict[str, dict[str, _Choice]] = {
    "anova": {"variety": _variety, "terms": _terms, "input": _input, "k": _cluster_count},
    "dose": {"split-by": _split},
    "linkage": {"covariates": _covariates},
}
