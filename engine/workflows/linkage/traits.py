"""The traits on offer (clusters, uploaded traits and transcripts)."""

import dataclasses
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from exprism.engine.arrays import Bools, Floats, Ints, Texts
from exprism.engine.data.dataset import Dataset
from exprism.engine.data.families import Families
from exprism.engine.errors import InputError
from exprism.engine.genetics.factor_effects import centred_groups
from exprism.engine.genetics.family_means import heredity_p, levelled
from exprism.engine.genetics.family_moments import FamilyMoments, covariate_residuals
from exprism.engine.genetics.family_variances import LENIENT_P, STRICT_P, FamilyVariances
from exprism.engine.genetics.scores import (
    normal_scores,
    normal_where_needed,
    tied_share,
    without_effect,
)
from exprism.engine.genetics.sibships import SibshipMeans, sibs_too_alike
from exprism.engine.genetics.variance_components.blocks import Terms, indicators
from exprism.engine.steps import step
from exprism.engine.workflows.linkage.checks import checked_families
from exprism.engine.workflows.linkage.clusters import clustering, transcripts
from exprism.engine.workflows.linkage.covariates import (
    centred_sex,
    covariate_names,
    covariates,
    factor_labels,
    terms,
    traits_differing_by_sex,
)
from exprism.engine.workflows.linkage.factors import factor_findings
from exprism.engine.workflows.linkage.gaps import filled_people, traits_needing_covariates
from exprism.engine.workflows.linkage.generations import (
    traits_differing_by_generation,
)
from exprism.engine.workflows.linkage.hidden import trait_covariates
from exprism.engine.workflows.linkage.kinship import (
    centred_generation,
    pedigree_kinship,
    pedigree_sibships,
)
from exprism.engine.workflows.linkage_settings import LinkageSettings

PC2 = ".pc2"

_MOST_SAMPLED = 300
_BY_TRAIT = ("names", "values", "variance_levels", "alike_sibs")


@dataclass(frozen=True, eq=False)
class Traits:
    """All that a fit needs. Results are cached under its content, whatever settings led to it."""

    families: Families
    covariates: Floats
    """(people, columns)."""
    names: Texts
    values: Floats
    """(traits, people)."""
    terms: Terms
    variance_levels: Floats
    """For each trait, the p of equal variances in all families below which linkage rescales it."""
    alike_sibs: Bools
    """The traits in which linkage draws the sibships' means in to what their parents predict."""

    @cached_property
    def key(self) -> str:
        """A hash of the content."""
        digest = hashlib.sha256(repr((self.families.key, self.names.tolist())).encode())
        for array in (
            self.covariates,
            self.values,
            self.variance_levels,
            self.alike_sibs,
            *vars(self.terms).values(),
        ):
            digest.update(b"-" if array is None else np.ascontiguousarray(array).data)
        return digest.hexdigest()

    @cached_property
    def ties(self) -> Floats:
        """The share of each trait's values that equal its commonest."""
        return tied_share(self.values)

    @property
    def fixed_effects(self) -> Floats:
        """The covariates and the batches, for a model that has no batch component."""
        if self.terms.batches is None:
            return self.covariates
        return np.hstack([self.covariates, indicators(self.terms.batches)])

    def take(self, rows: Ints | Bools) -> "Traits":
        """These traits alone."""
        return dataclasses.replace(self, **{name: getattr(self, name)[rows] for name in _BY_TRAIT})

    def untied(self, settings: LinkageSettings) -> "Traits":
        """Without those that are mostly ties, which are not scanned."""
        kept = self.ties <= settings.most_ties
        return self if kept.all() else self.take(kept)

    def for_linkage(self) -> "Traits":
        """With families' variances, families' means and sibships' means evened, where need be."""
        if not (self._failing.any() or self.alike_sibs.any()):
            return self
        values, (unequal, apart) = self.values.copy(), self._failing
        traits = dataclasses.replace(self, values=values)
        if unequal.any():
            values[unequal] = traits.take(unequal)._family_variances().evened(values[unequal])
        if apart.any():
            values[apart] = levelled(values[apart], traits.take(apart)._family_moments())
        if (alike := self.alike_sibs).any():
            means = SibshipMeans.of(
                traits.take(alike)._residuals(), pedigree_sibships(self.families)
            )
            values[alike] = means.drawn_in(values[alike])
        return traits

    def with_sibs_judged(self, settings: LinkageSettings, *groups: Bools) -> "Traits":
        """With `alike_sibs`, from evidence pooled within each group of traits.

        Where households are given, they are fitted and taken for what sibs share.
        """
        if not settings.equal_variances or self.terms.households is not None:
            return self
        alike, sibships = np.zeros(len(self.names), bool), pedigree_sibships(self.families)
        for rows in groups:
            alike[rows] = sibs_too_alike(self.take(rows)._residuals(), sibships)
        return dataclasses.replace(self, alike_sibs=alike)

    def rescaled(self) -> list[str]:
        """The names of the traits whose variances `for_linkage` changes."""
        return list(self.names[self._failing[0]])

    def levelled(self) -> list[str]:
        """The names of the traits whose families' means it changes."""
        return list(self.names[self._failing[1]])

    def sibships_levelled(self) -> list[str]:
        """The names of the traits whose sibships' means it changes."""
        return list(self.names[self.alike_sibs])

    def often_unequal(self) -> bool:
        """Whether the traits that pass the test of equal variances one by one fail it together."""
        variances = self._sample()._family_variances()
        return variances.pooled(variances.p >= STRICT_P).is_plain

    def lod_inflation(self) -> float:
        """What remains, after `for_linkage`, of the effect of unequal variances on LODs."""
        sample = self._sample().for_linkage()
        return sample._family_variances().pooled(sample.variance_levels > 0).lod_inflation

    @cached_property
    def _failing(self) -> Bools:
        """(2, traits): which fail the test of the families' variances, and that of their means."""
        moments, levels = self._family_moments(), self.variance_levels
        unequal = FamilyVariances.of(moments).p < levels
        return np.array([unequal, heredity_p(moments) < np.minimum(levels, STRICT_P)])

    def _sample(self) -> "Traits":
        return self.take(np.arange(0, len(self.names), len(self.names) // _MOST_SAMPLED + 1))

    def _residuals(self) -> Floats:
        residuals = covariate_residuals(self.values, self.fixed_effects)
        residuals[:, ~_without_probands(self.terms, self.families)] = np.nan
        return residuals

    def _family_variances(self) -> FamilyVariances:
        return FamilyVariances.of(self._family_moments())

    def _family_moments(self) -> FamilyMoments:
        judged, blocks = (
            _without_probands(self.terms, self.families),
            pedigree_kinship(self.families),
        )
        return FamilyMoments.of(self.values, self.fixed_effects, blocks, judged)


def _without_probands(held: Terms, families: Families) -> Bools:
    return np.ones(len(families.people), bool) if held.probands is None else ~held.probands


def _traits(
    data: Dataset, settings: LinkageSettings, names: Texts, values: Floats, suspect: Bools | bool
) -> Traits:
    """The `suspect` traits are rescaled on weaker evidence."""
    levels = np.where(suspect, LENIENT_P, STRICT_P) * np.full(len(names), settings.equal_variances)
    families, effects = checked_families(data, settings), trait_covariates(data, settings)
    alike_sibs = np.zeros(len(names), bool)
    return Traits(families, effects, names, values, terms(data, settings), levels, alike_sibs)


@step(transcripts, trait_covariates, terms, checked_families, "equal_variances")
def expression_varies_unequally(data: Dataset, settings: LinkageSettings) -> bool:
    """`Traits.often_unequal` of the transcripts."""
    expressed = transcripts(data, settings)
    traits = _traits(data, settings, expressed.genes, expressed.scores, False)
    return traits.take(expressed.clustered).often_unequal()


@step(expression_varies_unequally)
def transcript_traits(data: Dataset, settings: LinkageSettings) -> Traits:
    """Every transcript's normal scores."""
    expressed = transcripts(data, settings)
    suspect = expression_varies_unequally(data, settings)
    traits = _traits(data, settings, expressed.genes, expressed.scores, suspect)
    return traits.with_sibs_judged(settings, np.ones(len(traits.names), bool))


def _differences(data: Dataset, settings: LinkageSettings) -> list[tuple[Floats, list[str]]]:
    """The centred columns of sex, generation and factors, with the traits adjusted for each."""
    families = data.families
    return [
        (centred_sex(families), traits_differing_by_sex(data, settings)),
        (centred_generation(families, settings), traits_differing_by_generation(data, settings)),
        *(
            (centred_groups(factor_labels(families, name)), traits)
            for name, traits in factor_findings(data, settings).removed.items()
        ),
    ]


@step(traits_differing_by_sex, traits_differing_by_generation, factor_findings, "normal_scores")
def uploaded_traits(data: Dataset, settings: LinkageSettings) -> tuple[pd.DataFrame, list[str]]:
    """The pedigree's traits that are not covariates, and which became normal scores."""
    families, effects = data.families, covariates(data, settings)
    table = families.traits.drop(columns=list(covariate_names(data, settings)), errors="ignore")
    values = np.array(table.to_numpy(float).T, order="C")
    needing = table.columns.isin(traits_needing_covariates(families, settings))
    values[np.ix_(needing, filled_people(families, settings))] = np.nan
    factors, differing = zip(*_differences(data, settings), strict=True)
    affected = np.column_stack([table.columns.isin(names) for names in differing])
    scored = np.full(len(values), bool(settings.normal_scores))
    judged = _without_probands(terms(data, settings), families)
    for chosen in np.unique(affected, axis=0):
        rows = (affected == chosen).all(axis=1)
        own = np.column_stack([effects[:, :0], *compress(factors, chosen)])
        if settings.normal_scores:
            values[rows] = normal_scores(values[rows])
        elif settings.normal_scores is None:
            columns = np.hstack([effects, own])
            values[rows], scored[rows] = normal_where_needed(values[rows], columns, judged)
        if chosen.any():
            values[rows] = without_effect(values[rows], own, effects)
    return pd.DataFrame(values.T, columns=table.columns), table.columns[scored].tolist()


@step(clustering, uploaded_traits, expression_varies_unequally)
def other_traits(data: Dataset, settings: LinkageSettings) -> tuple[Traits, Texts]:
    """The clusters' components and the uploaded traits, with each one's kind."""
    table, scored = uploaded_traits(data, settings)
    names, values = table.columns.to_numpy(object), np.ascontiguousarray(table.to_numpy(float).T)
    kinds = np.full(len(names), "uploaded", object)
    given = _traits(data, settings, names, values, False)
    suspect = table.columns.isin(scored) | given.untied(settings).often_unequal()
    if data.has_expression:
        grouping, genes = clustering(data, settings), set(transcripts(data, settings).genes)
        clusters, two = grouping.summary["cluster"], grouping.summary["pc2_share"].to_numpy() > 0
        uploaded = [f"{name} (uploaded)" if name in genes else name for name in names]
        names = np.array([*clusters, *(clusters[two] + PC2), *uploaded], object)
        kinds = np.array(["PC1"] * len(clusters) + ["PC2"] * two.sum() + list(kinds), object)
        values = np.vstack([grouping.components[0], grouping.components[1][two], values])
        unequal = expression_varies_unequally(data, settings)
        suspect = np.r_[np.full(len(names) - len(uploaded), unequal), suspect]
    traits = _traits(data, settings, names, values, suspect)
    return traits.with_sibs_judged(settings, *(kinds == kind for kind in set(kinds))), kinds


@step(other_traits, "pc2", "uploaded_traits")
def candidates(data: Dataset, settings: LinkageSettings) -> Traits:
    """The traits that are analysed without being named."""
    traits, kinds = other_traits(data, settings)
    if not data.has_expression:
        return traits
    wanted = {"PC1": True, "PC2": settings.pc2, "uploaded": settings.uploaded_traits}
    return traits.take(np.array([wanted[kind] for kind in kinds], bool))


@step(other_traits)
def trait_kinds(data: Dataset, settings: LinkageSettings) -> dict[str, str]:
    """Every trait that can be named, with its kind: PC1, PC2, uploaded or transcript."""
    traits, kinds = other_traits(data, settings)
    genes = transcripts(data, settings).genes if data.has_expression else ()
    return dict(zip(traits.names, kinds, strict=True)) | dict.fromkeys(genes, "transcript")


def named(data: Dataset, settings: LinkageSettings, names: Sequence[str]) -> Traits:
    """Any traits, in this order."""
    kinds, (others, _) = trait_kinds(data, settings), other_traits(data, settings)
    if unknown := [name for name in names if name not in kinds]:
        raise InputError(
            f"There is no cluster, uploaded trait or varying transcript '{unknown[0]}'."
        )
    values, levels = np.empty((len(names), others.values.shape[1])), np.empty(len(names))
    alike = np.empty(len(names), bool)
    for row, name in enumerate(names):
        source = transcript_traits(data, settings) if kinds[name] == "transcript" else others
        at = np.argmax(source.names == name)
        values[row], levels[row] = source.values[at], source.variance_levels[at]
        alike[row] = source.alike_sibs[at]
    labels = np.array(names, object)
    return Traits(others.families, others.covariates, labels, values, others.terms, levels, alike)
