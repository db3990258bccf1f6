"""Dose-response studies with blocks and covariates."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from exprism.engine.data.study import Study
from exprism.engine.design.choice import read_design
from exprism.engine.design.factors import Factor
from exprism.engine.design.linear_model import fit_genes
from exprism.engine.dose.adjusted import adjusted_means, fit_adjusted

from support.designs import counts_of, sheet, simulated

DOSES = np.array(["0", "1", "10", "100"])
_DOSE = np.repeat(DOSES, 4)
_PAIRS = sheet(dose=_DOSE, donor=list("abcd") * 4)
_BATCHES = sheet(dose=_DOSE, batch=list("aaaaaaababbbbbbb"))
_PLATES = sheet(dose=_DOSE, plate=list("aaaaaaaaaaaabbbb"))
_COVARIATE = sheet(dose=_DOSE, rin=(6.01 + np.arange(16) / 8 + np.sin(np.arange(16))).round(2))


def _two_colour(reference):
    dose = np.column_stack([[reference] * 16, _DOSE]).ravel()
    return sheet(dose=dose, array=np.arange(32) // 2, dye=["green", "red"] * 16)


def _counts(factors, **effects):
    return lambda genes, seed: counts_of(simulated(factors, genes, seed, **effects), seed)


def _noisy_top_dose(genes, seed):
    rng = np.random.default_rng([seed, 1])
    study = simulated(sheet(dose=_DOSE), genes, seed)
    noise = rng.normal(size=study.values.shape) * np.where(_DOSE == "100", 3, 1)
    noise *= 0.6 / np.sqrt(rng.chisquare(6, (genes, 1)))
    return replace(study, values=study.values.mean(axis=1, keepdims=True) + noise)


NULL_STUDIES = {
    "noisy top dose": _noisy_top_dose,
    "pairs": partial(simulated, _PAIRS, donor=3),
    "pairs with gaps": partial(simulated, _PAIRS, missing=0.1, donor=3),
    "confounded batch": partial(simulated, _BATCHES, batch=2),
    "whole doses in batches": partial(simulated, _PLATES, plate=2),
    "covariate": partial(simulated, _COVARIATE, rin=2),
    "repeated measures": partial(simulated, sheet(dose=_DOSE, animal=np.arange(16) // 2), animal=1),
    "counts": _counts(sheet(dose=_DOSE)),
    "counts in batches": _counts(_BATCHES, batch=2),
    "two colours": partial(simulated, _two_colour("0"), array=3, dye=2),
    "two colours, control in one dye": partial(
        simulated, _two_colour("0")[8:].reset_index(drop=True), array=3, dye=2
    ),
    "two colours with a pool": partial(simulated, _two_colour("Reference"), array=3, dye=2),
}
"""Each takes a number of genes and a seed, and gives a study in which no gene responds."""


def adjusted_fit(values, dose, columns, weights=None, correlation=0.0):
    """(fit, design), adjusting for every one of the sheet's `columns`."""
    study = Study.from_frame(pd.DataFrame(values), columns)
    cells = Factor(tuple(map(str, range(dose.max() + 1))), dose)
    design = read_design(study, (), tuple(columns) or ["none"], columns.index.to_numpy(), cells)
    linear = fit_genes(design, values, weights, correlation)
    return fit_adjusted(adjusted_means(design, values, linear)), design


CAGE = np.repeat(np.arange(4), 6) * 2 + np.tile([0, 1], 12)
"""For the samples of `two_sexes`, a cage for each dose and sex."""


def two_sexes(seed, in_males, in_females):
    """Four doses by two sexes in triplicate. A tenth of 2,000 genes rise by these steps a dose,
    and another tenth differ between the sexes."""
    rng = np.random.default_rng(seed)
    dose, male = np.repeat(np.arange(4), 6), np.tile([False, True], 12)
    values = rng.normal(8, 2, (2000, 1)) + rng.normal(0, 0.3, (2000, 24))
    values[:200] += rng.choice([-1, 1], (200, 1)) * dose * np.where(male, in_males, in_females)
    values[200:400] += rng.normal(0, 1, (200, 1)) * male
    factors = sheet(dose=10 * dose, sex=np.where(male, "M", "F"))
    return replace(simulated(factors, 2000, seed), values=values)
