"""What testing absent proteins gains and risks, for docs/methods/preparation.md."""

import sys
from pathlib import Path

import numpy as np

from exprism.engine.data.dataset import Dataset
from exprism.engine.workflows.anova import WORKFLOW, responses

sys.path.append(str(Path(__file__).parents[1]))
from support.proteomes import proteome

OFF = 40
DESIGNS = {
    "2 × 3": {"size": 3},
    "2 × 4": {},
    "2 × 10": {"size": 10},
    "5 × 3": {"conditions": 5, "size": 3},
    "2 × 4, half the load in one": {"load": 1},
    "2 × 4, 10% missing at random": {"at_random": 0.1},
    "2 × 3, each run three times": {"size": 3, "runs": 3},
}


def found(study, fill, off):
    """The absent and the other proteins with q ≤ 0.05."""
    data, settings = Dataset.of(study), WORKFLOW.settings(fill_absent=fill)
    test = responses.offered_tests(data, settings)[0]
    passing = responses.gene_tests(data, settings, test).q <= 0.05
    return passing[:off].sum(), passing[off:].sum()


def counts(design, off, studies):
    """(true or false, filled or not, study)"""
    simulated = (proteome(seed, off=off, **design) for seed in range(100, 100 + studies))
    return np.array([[found(one, fill, off) for fill in (True, False)] for one in simulated]).T


if __name__ == "__main__":
    for name, design in DESIGNS.items():
        true, false = counts(design, OFF, 20).mean(axis=2)
        misled = (counts(design, 0, 100)[1] > 0).mean(axis=1)
        print(f"| {name} | {true[0]:.0f} ({true[1]:.0f}) | {false[0]:.1f} ({false[1]:.1f})", end="")
        print(f" | {misled[0]:.0%} ({misled[1]:.0%}) |", flush=True)
