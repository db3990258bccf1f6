"""The steps that hold the samples against the study's design."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.engine.arrays import Floats
from exprism.engine.clustering.pca import principal_components
from exprism.engine.data import quality
from exprism.engine.data.dataset import Dataset
from exprism.engine.data.preparation.steps import prepared
from exprism.engine.design.choice import read_design
from exprism.engine.design.columns import is_covariate
from exprism.engine.design.factors import Factor, basis
from exprism.engine.design.measurements import centred_numbers
from exprism.engine.design.settings import DesignSettings
from exprism.engine.design.study_design import StudyDesign
from exprism.engine.steps import step
from exprism.engine.workflows.prepare.samples import forecast

COMPONENTS = 8


@dataclass(frozen=True)
class SampleMap:
    """The samples on the leading principal components of the most variable genes."""

    scores: Floats
    shares: Floats
    genes: int


@step(prepared, "adjust", cost=forecast("Reading the design", 1e-8, 2e-11))
def study_design(data: Dataset, settings: DesignSettings) -> StudyDesign:
    """What the sample sheet compares, and what the analyses will adjust for."""
    return read_design(prepared(data, settings), None, settings.adjust)


@step(prepared, cost=forecast("Finding the most variable genes", 2e-8))
def variable_genes(data: Dataset, settings: DesignSettings) -> Floats:
    """What the principal components are taken from."""
    return quality.most_variable(prepared(data, settings).values)


@step(variable_genes, study_design, cost=forecast("Finding principal components", 0, 2e-11))
def sample_map(data: Dataset, settings: DesignSettings, adjusted: bool) -> SampleMap:
    """A PCA of the samples, as they are or with the design's blocks and covariates taken out."""
    values = variable_genes(data, settings)
    if adjusted and (design := study_design(data, settings)).adjustments:
        terms = np.hstack([*design.adjustments.values()])
        effects = np.linalg.lstsq(design.matrix, values[design.samples])[0][: len(terms.T)]
        values = values.copy()
        values[design.samples] -= (terms - terms.mean(axis=0)) @ effects
    components = principal_components(values, COMPONENTS)
    return SampleMap(components.scores, components.shares, values.shape[1])


@step(sample_map)
def explained_shares(data: Dataset, settings: DesignSettings, adjusted: bool) -> pd.DataFrame:
    """Adjusted R² of each component (a column) on each column of the sheet that varies (a row)."""
    sheet, pca = prepared(data, settings).factors, sample_map(data, settings, adjusted)
    scores = pca.scores[:, pca.shares > 0]
    shares = {}
    for name in sheet:
        numbers = centred_numbers(sheet[name].tolist()) if is_covariate(sheet, name) else None
        columns = Factor.of(sheet[name].tolist()).incidence if numbers is None else numbers[:, None]
        if len(columns.T) == len(sheet):
            continue
        spanned = basis(columns - columns.mean(axis=0))
        if 0 < len(spanned.T) < len(sheet) - 1:
            left = 1 - np.square(spanned.T @ scores).sum(axis=0) / np.square(scores).sum(axis=0)
            shares[name] = 1 - left * (len(sheet) - 1) / (len(sheet) - 1 - len(spanned.T))
    return pd.DataFrame.from_dict(shares, orient="index").clip(0, 1)
