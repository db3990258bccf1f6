"""The null levels, and the findings on two plates and in two sexes, of the dose-response methods.

uv run python tests/benchmarks/dose_defaults.py
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from exprism.engine.data.dataset import Dataset
from exprism.engine.multiple_testing import q_values
from exprism.engine.workflows.dose.departures import potency
from exprism.engine.workflows.dose.tables import trend_table
from exprism.engine.workflows.dose.trends import exact_tests, trends
from exprism.engine.workflows.dose_settings import DoseSettings

sys.path.append(str(Path(__file__).parents[1]))
from support.designs import sheet, simulated
from support.dose import CAGE, NULL_STUDIES, two_sexes

SEEDS = range(1, 11)


def null_levels():
    settings = DoseSettings()
    for name, simulate in NULL_STUDIES.items():
        studies = [Dataset.of(simulate(5000, seed)) for seed in SEEDS]
        level = np.mean([(exact_tests(data, settings, "").p < 0.05).mean() for data in studies])
        points = sum(bool(potency(data, settings).departures) for data in studies)
        print(f"{name}: p < 0.05 in {level:.1%}; {points} points of departure")


def two_plates(share_moved, seed):
    """Of 100 gradual responders, 100 that step between the plates and 2,800 others: how many are
    found by default, by unweighted q-values, and with the plates taken as alike."""
    dose, rng = np.repeat(range(6), 3), np.random.default_rng([1, seed])
    study = simulated(sheet(dose=dose, plate=np.where(dose > 2, "b", "a")), 3000, 100 + seed)
    moves = rng.normal(0, 1, 2800) * (rng.random(2800) < share_moved)
    effects = np.outer([*[0] * 100, *[1.5] * 100, *moves], dose > 2)
    effects[:100] = 1.5 * dose / 5
    table = trend_table(Dataset.of(replace(study, values=study.values + effects)), DoseSettings())
    q = np.array([table["q"], q_values(table["p"].to_numpy()), table["q_across_batches"]])
    return np.add.reduceat(q <= 0.05, [0, 100, 200], axis=1, dtype=int)


def sexes(steps, cages, seed):
    """Whether the sexes are parted; then true and false findings, by default and pooled."""
    study, rng = two_sexes(seed, *steps), np.random.default_rng(seed + 999)
    if cages == "by gene":
        study.values[:] += rng.normal(0, 0.2, (2000, 8))[:, CAGE]
    if cages == "by factor":
        study.values[400:] += rng.normal(0, 0.15, (1600, 3)) @ rng.normal(0, 1, (3, 8))[:, CAGE]
    both = [trends(Dataset.of(study), DoseSettings(pool_groups=pool)) for pool in (False, True)]
    found = np.add.reduceat([one.calls != 0 for one in both], [0, 200], axis=1, dtype=int)
    return [bool(both[0].compound), *found.ravel()]


if __name__ == "__main__":
    null_levels()
    for share in (0, 0.03, 1):
        print(share, *np.mean([two_plates(share, seed) for seed in SEEDS], axis=0).round())
    responses = [(0.2, 0.2), (0.4, 0.2), (0.4, 0), (0.25, 0), (0.3, -0.3), (0, 0)]
    for case in [*((steps, "") for steps in responses), ((0, 0), "by gene"), ((0, 0), "by factor")]:
        print(*case, *np.mean([sexes(*case, seed) for seed in range(100, 140)], axis=0).round(2))
