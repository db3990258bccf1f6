"""Simulated studies with several samples of each mouse."""

import itertools

import numpy as np
import pandas as pd

from exprism.engine.data.study import Study

RESPONDING = 200


def repeated(seed, mice=4, inner="lane", repeats=3, between=0.3, within=0.15, **options):
    """Two genotypes, or `doses`. The first 200 genes change by `change` in the last. With `shared`,
    a gene's two SDs keep one ratio; otherwise each varies by itself."""
    rng, genes = np.random.default_rng(seed), options.get("genes", 2000)
    groups = options.get("doses", ["WT", "KO"])
    rows = list(itertools.product(range(len(groups)), range(mice), range(repeats)))
    group, number, repeat = np.array(rows).T
    mouse = group * mice + number
    scales = rng.lognormal(0, 0.4, (2, genes, 1))
    scales[1] = scales[0] if options.get("shared") else scales[1]
    values = rng.normal(8, 1.5, (genes, 1))
    values = values + between * scales[0] * rng.normal(size=(genes, mouse.max() + 1))[:, mouse]
    values += within * scales[1] * rng.normal(size=values.shape)
    changes = np.resize([1, -1], RESPONDING)[:genes, None] * options.get("change", 0)
    values[:RESPONDING] += changes * group / group.max()
    if counts := options.get("counts"):
        values = rng.poisson(2**values).astype(float)
    values[rng.random(values.shape) < options.get("missing", 0)] = np.nan
    sheet = pd.DataFrame(
        {
            "dose" if "doses" in options else "genotype": np.array(groups)[group],
            "mouse": [f"m{code}" for code in mouse],
            inner: [f"{code + 1}" for code in repeat],
        }
    )
    return Study.from_frame(pd.DataFrame(values), sheet, "counts" if counts else "log")
