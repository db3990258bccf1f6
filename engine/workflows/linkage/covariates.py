"""What the fits allow for: covariates, the samples' design, households and probands."""

import dataclasses
import re

import numpy as np
import pandas as pd

from exprism.engine.arrays import Bools, Floats, Ints
from exprism.engine.clustering.pca import mean_of_present
from exprism.engine.data.dataset import Dataset
from exprism.engine.data.families import FEMALE, MALE, Families
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.data.readers.families.titles import BATCH
from exprism.engine.design.choice import read_design
from exprism.engine.design.measurements import as_numbers
from exprism.engine.design.study_design import StudyDesign
from exprism.engine.errors import InputError
from exprism.engine.genetics.matching import Matching, id_columns, match_samples
from exprism.engine.genetics.scores import is_plain, tied_share
from exprism.engine.genetics.variance_components.blocks import Terms, indicators
from exprism.engine.steps import step
from exprism.engine.wording import listed
from exprism.engine.workflows.linkage.gaps import filled_covariates
from exprism.engine.workflows.linkage_settings import LinkageSettings

_MOST_GROUPS = 12
_FEWEST_RANDOM_LEVELS = 3
_FEWEST_IN_A_GROUP = 5
_HOUSEHOLD = re.compile(r"hhid|(house(hold)?|cage|litter)[ _.]?(id)?", re.I)


@step(prepared)
def matching(data: Dataset, settings: LinkageSettings) -> Matching:
    """Samples against people, with the report."""
    return match_samples(prepared(data, settings), data.families.people)


def covariate_choices(data: Dataset) -> list[str]:
    """The file's covariates, sex, the sample sheet's columns, and every phenotype."""
    families = data.families
    names = list(families.covariates.dropna(axis=1, how="all"))
    if {1, 2} <= set(families.people["sex"]) and "sex" not in map(str.lower, names):
        names.append("sex")
    if data.has_expression:
        factors = data.study.factors.drop(columns=id_columns(data.study))
        names += [name for name in factors if 1 < factors[name].nunique() < len(factors)]
    return list(dict.fromkeys([*names, *families.factors, *families.traits]))


def covariate_names(data: Dataset, settings: LinkageSettings) -> tuple[str, ...]:
    """The fixed effects of every fit, apart from the design's."""
    return (*_named_covariates(data, settings), *fixed_batches(data, settings))


def _named_covariates(data: Dataset, settings: LinkageSettings) -> tuple[str, ...]:
    """Those chosen; else the file's own that anyone has, and sex if a transcript needs it."""
    if settings.covariates is not None:
        return settings.covariates
    own = tuple(data.families.covariates.dropna(axis=1, how="all"))
    return (*own, "sex") if transcripts_differing_by_sex(data, settings) else own


@step(matching, "adjust")
def transcripts_differing_by_sex(data: Dataset, settings: LinkageSettings) -> list[str]:
    """Those whose difference would hide loci, unless sex is a covariate or adjusting is off."""
    if not data.has_expression or adjusts_for_nothing(settings) or _codes_sex(data.families):
        return []
    study, person = prepared(data, settings), matching(data, settings).person
    sex = data.families.people["sex"].to_numpy()[person[person >= 0]]
    return list(study.genes[_plainly_differ(study.values[:, person >= 0], sex)])


@step(transcripts_differing_by_sex, "covariates", "most_ties")
def traits_differing_by_sex(data: Dataset, settings: LinkageSettings) -> list[str]:
    """The uploaded traits that are adjusted for sex one by one, so that the others stay as given.

    There are none if covariates were chosen, or if sex is one already.
    """
    families, chosen = data.families, settings.covariates is not None
    if chosen or _codes_sex(families) or transcripts_differing_by_sex(data, settings):
        return []
    ranks = families.traits.rank().to_numpy(float).T
    # Adjusting would split a trait's ties in two, and so hide them.
    untied = tied_share(ranks) <= settings.most_ties
    differ = _plainly_differ(ranks, families.people["sex"].to_numpy())
    return list(families.traits.columns[differ & untied])


def centred_sex(families: Families) -> Floats:
    """A half for a female and minus a half for a male; someone of unknown sex stands between."""
    return np.asarray(families.people["sex"].map({FEMALE: 0.5, MALE: -0.5}).fillna(0), float)


def _codes_sex(families: Families) -> bool:
    """Whether one of the file's covariates is sex, under any name."""
    sex = families.people["sex"].to_numpy()
    own = families.covariates[sex > 0]
    codes_sex = (own.nunique() == 2) & (own.groupby(sex[sex > 0]).nunique().max() == 1)
    return bool(codes_sex.any()) or "sex" in map(str.lower, own)


def _plainly_differ(values: Floats, sex: Ints) -> Bools:
    """Which rows do, among the people of known sex."""
    values, sex = values[:, sex > 0], sex[sex > 0]
    present = ~np.isnan(values)
    centred = np.nan_to_num(values - mean_of_present(values, axis=1), copy=False)
    people, males = present.sum(axis=1), present[:, sex == MALE].sum(axis=1)
    spread = males * (people - males) * np.einsum("tp,tp->t", centred, centred)
    share = people * (centred @ (sex == MALE)) ** 2 / np.where(spread > 1e-12, spread, np.inf)
    return is_plain(share, people)


@step(matching, "adjust", "covariates")
def sample_design(data: Dataset, settings: LinkageSettings) -> StudyDesign:
    """The expression samples' design, without the columns that name people or are covariates."""
    study, asked = prepared(data, settings), settings.adjust or ()
    unwanted = {*id_columns(study), *_named_covariates(data, settings)} - set(asked)
    sheet = study.factors.drop(columns=list(unwanted), errors="ignore")
    samples = np.flatnonzero(matching(data, settings).person >= 0)
    study = dataclasses.replace(study, factors=sheet)
    return read_design(study, (), settings.adjust, samples if len(samples) else None)


def adjusts_for_nothing(settings: LinkageSettings) -> bool:
    """Whether adjusting is turned off, for the sheet's columns and a phenotype file's batch."""
    return [name.casefold() for name in settings.adjust or ()] == ["none"]


@step(sample_design, "shared_environment")
def grouping_columns(data: Dataset, settings: LinkageSettings) -> dict[str, str]:
    """The columns that become the variance components household and batch.

    Of the design's blocks, or else the phenotypes' batches, the one with most levels is the batch;
    the others are fixed effects.
    """
    families, columns = data.families, dict[str, str]()
    if not _allows_for_batches(settings):
        return columns
    if batches := _phenotype_batches(data, settings):
        columns["batch"] = batches[-1]
    blocks = sample_design(data, settings).blocks if data.has_expression else {}
    for name in sorted(blocks, key=lambda name: len(blocks[name].levels)):
        if len(blocks[name].levels) >= _FEWEST_RANDOM_LEVELS:
            at_home = _HOUSEHOLD.fullmatch(name) and families.households.max() < 0
            columns["household" if at_home else "batch"] = name
    return columns


@step(grouping_columns)
def fixed_batches(data: Dataset, settings: LinkageSettings) -> list[str]:
    """The phenotypes' batches that are not the variance component, unless covariates are chosen."""
    if settings.covariates is not None or not _allows_for_batches(settings):
        return []
    used = set(grouping_columns(data, settings).values())
    if data.has_expression:
        used.update(sample_design(data, settings).adjusted)
    batches = [name for name in _phenotype_batches(data, settings) if name not in used]
    return [name for name in batches if has_large_groups(data.families, name)]


def _allows_for_batches(settings: LinkageSettings) -> bool:
    return settings.shared_environment and not adjusts_for_nothing(settings)


def _phenotype_batches(data: Dataset, settings: LinkageSettings) -> list[str]:
    """Those that are not named as covariates, from the fewest levels to the most."""
    names = data.families.factors.nunique().sort_values(kind="stable").index
    named = _named_covariates(data, settings)
    return [name for name in names if BATCH.fullmatch(name) and name not in named]


def factor_labels(families: Families, name: str) -> Ints:
    """Each person's level of a phenotype factor, or -1."""
    column = families.factors[name]
    return np.asarray(pd.factorize(column.mask(column == ""))[0], np.int64)


def has_large_groups(families: Families, name: str) -> bool:
    """Whether a factor has several levels, and enough people to estimate a mean for each."""
    labels = factor_labels(families, name)
    return bool(2 <= labels.max() + 1 <= (labels >= 0).sum() / _FEWEST_IN_A_GROUP)


@step(grouping_columns, "probands")
def terms(data: Dataset, settings: LinkageSettings) -> Terms:
    """Households, batches and probands, where the files or the design have them."""
    families, columns = data.families, grouping_columns(data, settings)
    labels = {kind: _groups(data, settings, name) for kind, name in columns.items()}
    if settings.shared_environment and families.households.max() >= 0:
        labels["household"] = families.households
    probands = families.probands if settings.probands and families.probands.any() else None
    return Terms(labels.get("household"), labels.get("batch"), probands)


def _groups(data: Dataset, settings: LinkageSettings, name: str) -> Ints:
    """Each person's level, or -1. Someone with several samples has the level of the first."""
    if not data.has_expression or name not in (design := sample_design(data, settings)).blocks:
        return factor_labels(data.families, name)
    levels, person = np.full(len(data.families.people), -1), matching(data, settings).person
    levels[person[design.samples][::-1]] = design.blocks[name].codes[::-1]
    return levels


@step(sample_design)
def adjustments(data: Dataset, settings: LinkageSettings) -> dict[str, Floats]:
    """The design's (people, columns) by term. Someone without a sample is at the mean."""
    design, matched = sample_design(data, settings), matching(data, settings)
    by_term = {}
    for name, columns in design.adjustments.items():
        by_sample = np.full((columns.shape[1], len(matched.person)), np.nan)
        by_sample[:, design.samples] = columns.T - columns.mean(axis=0)[:, None]
        by_term[name] = np.nan_to_num(matched.by_person(by_sample, len(data.families.people)).T)
    return by_term


@step(adjustments, fixed_batches, filled_covariates)
def covariates(data: Dataset, settings: LinkageSettings) -> Floats:
    """(people, columns) of fixed effects; a column of groups becomes an indicator for each."""
    names = covariate_names(data, settings)
    columns = [np.empty((len(data.families.people), 0))]
    columns += [_covariate(data, settings, name) for name in names]
    if data.has_expression:
        random = grouping_columns(data, settings).values()
        columns += [
            each for name, each in adjustments(data, settings).items() if name not in random
        ]
    design = np.hstack(columns)
    if np.isnan(design).any(axis=1).all():
        raise InputError(f"Nobody has a value for all of {listed(names)}. Use fewer covariates.")
    return design


def _covariate(data: Dataset, settings: LinkageSettings, name: str) -> Floats:
    families, known = data.families, covariate_choices(data)
    if name not in known:
        offer = f"Choose from {listed(known, 12)}." if known else "These data have none."
        raise InputError(f"There is no covariate '{name}'. {offer}")
    # Nobody is lost to a covariate that the user did not choose.
    keeps_all = settings.covariates is None
    if name in families.factors and BATCH.fullmatch(name):
        labels = factor_labels(families, name)
        return np.where(((labels >= 0) | keeps_all)[:, None], indicators(labels), np.nan)
    if name in families.factors:
        return _coded(families.factors[name]).T
    for numbers in (filled_covariates(families, settings), families.traits):
        if name in numbers:
            return np.asarray(numbers[[name]].to_numpy(float))
    if name == "sex" and families.people["sex"].any():
        kept = (families.people["sex"].to_numpy() > 0) | keeps_all
        return np.where(kept, centred_sex(families), np.nan)[:, None]
    coded = _coded(prepared(data, settings).factors[name])
    return matching(data, settings).by_person(coded, len(families.people)).T


def _coded(column: pd.Series) -> Floats:
    """(columns, rows) of a column of texts. A few whole numbers, such as 1 to 4, are groups."""
    numbers = as_numbers(column.tolist())
    if numbers is not None:
        distinct = np.unique(numbers[~np.isnan(numbers)])
        if len(distinct) > _MOST_GROUPS or (distinct % 1).any():
            return numbers[None]
    return np.where(column != "", pd.get_dummies(column).to_numpy(float).T, np.nan)
