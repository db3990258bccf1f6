"""How often a phenotype factor is removed from a trait, when it should be and when it should not.

Usage: uv run python tests/benchmarks/linkage_factors.py [studies]
"""

import dataclasses
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from exprism.engine.data.dataset import Dataset
from exprism.engine.workflows.linkage.factors import factor_findings
from exprism.engine.workflows.linkage_settings import LinkageSettings

sys.path.append(str(Path(__file__).parents[1]))
from support import null_studies as null


def cases(trait, random):
    """By name, a trait and its factor."""
    taken, noise = random.random(len(trait)) < 0.3, random.normal(size=len(trait))
    return {
        "No effect": (trait, taken),
        "Cause, 1 SD": (trait - taken, taken),
        "Cause, 2 SD": (trait - 2 * taken, taken),
        "Diagnosis by a threshold": (trait, trait > 0.8),
        "Diagnosis, r = 0.9": (trait, trait + 0.5 * noise > 0.8),
        "Diagnosis, r = 0.7": (trait, trait + noise > 1),
    }


def removed(families, trait, factor):
    factors = pd.DataFrame({"factor": factor.astype(str)})
    families = dataclasses.replace(null.with_traits(families, trait[None]), factors=factors)
    return bool(factor_findings(Dataset.of(families=families), LinkageSettings()).removed)


def main(studies=100):
    random, shares = np.random.default_rng(0), {}
    for count in (30, 120):
        families = null.genotyped(null.sibships(count, 4), random, 1, 1)
        for h2 in (0.3, 0.6):
            rows = [
                {name: removed(families, *case) for name, case in cases(trait, random).items()}
                for trait in null.polygenic(families, studies, random, (h2, h2))
            ]
            shares[f"{count} families, h2 {h2}"] = pd.DataFrame(rows).mean()
    print(pd.DataFrame(shares).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
