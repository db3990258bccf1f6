"""Simulated protein intensities, in which faint values tend to be missing."""

import numpy as np
import pandas as pd

from exprism.engine.data.study import Study

PROTEINS = 4000


def proteome(seed, conditions=2, size=4, off=0, runs=1, load=0.0, at_random=0.01):
    """The first `off` proteins are absent from the last condition, of which `load` (log2) less is
    injected. Each subject is run `runs` times."""
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(conditions * size), runs)
    condition, shape = subject // size, (PROTEINS, len(subject))
    is_last = condition == conditions - 1
    spread = 0.35 * rng.lognormal(0, 0.4, (PROTEINS, 1))
    values = rng.normal(24, 2.2, (PROTEINS, 1)) + rng.normal(0, 0.15, shape)
    values += spread * rng.normal(size=(PROTEINS, conditions * size))[:, subject]
    values += rng.normal(0, 0.3, len(subject)) - load * is_last
    values[:off, is_last] = 0
    limits = rng.normal(20.5, 1, (PROTEINS, 1)) + rng.logistic(0, 0.5, shape)
    values[(values < limits) | (rng.random(shape) < at_random)] = np.nan
    sheet = pd.DataFrame({"treatment": [f"t{code}" for code in condition]})
    if runs > 1:
        sheet["mouse"] = [f"m{code}" for code in subject]
    return Study.from_frame(pd.DataFrame(values), sheet)
