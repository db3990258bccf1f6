"""A prepared study's per-gene model, from weights to moderated variances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from exprism.engine.arrays import Floats
from exprism.engine.data.preparation.normalise import channel_pairs
from exprism.engine.data.study import Study
from exprism.engine.design import channels
from exprism.engine.design.block_errors import BlockErrors, ErrorVariance, block_errors
from exprism.engine.design.choice import read_design
from exprism.engine.design.correlation import consensus_correlation
from exprism.engine.design.linear_model import LinearFit, fit_genes
from exprism.engine.design.moderation import VariancePrior, fit_prior
from exprism.engine.design.study_design import StudyDesign
from exprism.engine.design.voom import voom_weights
from exprism.engine.steps import Cost


@dataclass(frozen=True, eq=False)
class GeneModel:
    """Everything that tests of the design's cells need."""

    design: StudyDesign
    values: Floats
    """(genes, design.samples), as fitted."""
    offsets: Floats
    """What was subtracted from two-colour values, or zeros: a row for each gene, or one for all."""
    averages: Floats
    """Each gene's mean value."""
    weights: Floats | None
    """voom's, for counts; and the inverse of any `cell_variances`."""
    correlation: float
    """Within the random block."""
    fit: LinearFit
    prior: VariancePrior
    is_counts: bool = False
    cell_variances: Floats | None = None
    """Each condition's relative variance, if the samples are weighted by that."""
    one_correlation: bool = False
    """Whether the tests hold every gene to `correlation`, even if the genes differ in it."""

    @cached_property
    def block_errors(self) -> BlockErrors | None:
        """Each gene's variances between and within random blocks, if the tests use those."""
        if self.one_correlation:
            return None
        averages = self.averages if self.prior.trended else None
        return block_errors(
            self.design, self.values, self.weights, self.correlation, self.fit, averages
        )

    def error(self, weights: Floats) -> ErrorVariance:
        """What (contrasts, last coefficients) are judged against."""
        if self.block_errors is None:
            return ErrorVariance(self.variances, self.df)
        return self.block_errors.of(weights)

    @cached_property
    def variances(self) -> Floats:
        """Each gene's moderated variance."""
        return self.prior.posterior(self.fit.rss, self.fit.df)

    @cached_property
    def df(self) -> Floats:
        """The degrees of freedom of each moderated variance."""
        return self.prior.total_df(self.fit.df)

    def adjusted(self, values: Floats) -> Floats:
        """(genes, design.samples) values less the fitted blocks and covariates, for display.

        Each gene keeps its mean level.
        """
        columns = self.design.matrix[:, : -len(self.design.cells.levels)]
        effects = self.fit.coefficients[:, : columns.shape[1]] @ columns.T
        level = _row_means(np.where(np.isnan(values), np.nan, effects))
        return values - self.offsets - effects + level[:, None]


def model_genes(
    study: Study, design: StudyDesign, trend: bool | None = None, level_channels: bool = True
) -> GeneModel:
    """limma's voom (for counts), duplicateCorrelation (for a random block), lmFit and eBayes.

    `trend` lets the prior variance follow the genes' average level; None does so where needed.
    Two-colour data come unnormalised, so unless `level_channels` is off, the channels' brightness
    is taken out first; it would otherwise pass for noise or a response in every gene.
    """
    values = study.values if study.voom_values is None else study.voom_values
    if not np.array_equal(design.samples, np.arange(values.shape[1])):
        values = values.take(design.samples, axis=1)
    offsets = np.zeros((1, len(design.samples)))
    if design.two_colour and level_channels:
        pairs = channel_pairs(study.factors.iloc[design.samples])
        offsets = channels.channel_offsets(values, pairs, design)
        values = values - offsets
    averages = _row_means(values)
    weights, correlation = None, 0.0
    if study.library_sizes is not None:
        sizes = study.library_sizes[design.samples]
        weights = voom_weights(design, fit_genes(design, values), averages, sizes)
    if design.random_block:
        # With few levels the consensus is biased down, and below zero it makes tests too liberal.
        correlation = max(consensus_correlation(design, values, weights), 0.0)
        if weights is not None:
            first = fit_genes(design, values, correlation=correlation)
            weights = voom_weights(design, first, averages, sizes)
    fit = fit_genes(design, values, weights, correlation)
    prior = fit_prior(fit.variances, fit.df, averages, trend if weights is None else bool(trend))
    is_counts = weights is not None
    return GeneModel(design, values, offsets, averages, weights, correlation, fit, prior, is_counts)


def model_cost(study: Study, design: StudyDesign) -> Cost:
    """The forecast of `model_genes`."""
    genes, (samples, columns) = len(study.genes), design.matrix.shape
    own_patterns = study.library_sizes is not None or bool(np.isnan(study.values[:200]).any())
    patterns, cells = genes if own_patterns else 1, len(design.cells.levels)
    seconds = 3e-8 * genes * samples + 3e-9 * genes * columns**2 + 1e-9 * patterns * cells**3
    seconds += 1.5e-7 * genes * samples * design.two_colour
    if design.random_block:
        seconds += 0.1 + 1e-7 * samples**3 * own_patterns
    memory = 32.0 * genes * samples + 24.0 * patterns * cells**2
    return Cost("Fitting each gene", seconds, memory, "Compare fewer conditions.")


def _row_means(values: Floats) -> Floats:
    """As np.nanmean, but quick for complete rows and silent for empty ones."""
    means = values.mean(axis=1)
    gapped = np.flatnonzero(np.isnan(means))
    counts = np.sum(~np.isnan(values[gapped]), axis=1)
    means[gapped] = np.nansum(values[gapped], axis=1) / np.where(counts > 0, counts, np.nan)
    return np.asarray(means)


def warm() -> None:
    """Run each kernel once."""
    values = np.random.default_rng(0).normal(5, 1, (12, 4))
    study = Study.from_frame(pd.DataFrame(values), pd.DataFrame({"variety": list("aabb")}))
    design = read_design(study)
    voom_weights(design, fit_genes(design, values), values.mean(axis=1), np.full(4, 1e6))
