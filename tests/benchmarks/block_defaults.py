"""False and true findings beside a random block, for docs/methods/gene-tests.md."""

import sys
from pathlib import Path

import numpy as np

from exprism.engine.data.dataset import Dataset
from exprism.engine.workflows.anova import WORKFLOW, responses
from exprism.engine.workflows.dose.trends import trends
from exprism.engine.workflows.dose_settings import DoseSettings

sys.path.append(str(Path(__file__).parents[1]))
from support.repeated_measures import RESPONDING, repeated

DESIGNS = {
    "3 mice a group, 3 runs each": ({"mice": 3}, "genotype"),
    "The same, 10% missing": ({"mice": 3, "missing": 0.1}, "genotype"),
    "The same, one correlation in truth": ({"mice": 3, "shared": True}, "genotype"),
    "4 mice, counts on 2 lanes": ({"repeats": 2, "within": 0, "counts": True}, "genotype"),
    "3 mice that barely differ": ({"mice": 3, "between": 0.1, "within": 0.5}, "genotype"),
    "4 mice at 3 times: genotype": ({"inner": "time", "within": 0.3}, "genotype"),
    "The same: any difference": ({"inner": "time", "within": 0.3}, "any difference"),
    "4 doses, 3 mice, 2 runs": ({"mice": 3, "repeats": 2, "doses": [0, 1, 3, 10]}, "trend"),
}


def found(study, test, one):
    """The responding and the other genes with q ≤ 0.05."""
    data = Dataset.of(study)
    if test == "trend":
        q = trends(data, DoseSettings(one_correlation=one)).tests.q
    else:
        q = responses.gene_tests(data, WORKFLOW.settings(one_correlation=one), test).q
    return (q[:RESPONDING] <= 0.05).sum(), (q[RESPONDING:] <= 0.05).sum()


if __name__ == "__main__":
    for name, (design, test) in DESIGNS.items():
        studies = (repeated(seed, change=1, **design) for seed in range(100, 120))
        means = np.mean([[found(s, test, one) for one in (False, True)] for s in studies], axis=0)
        print(f"| {name} |", *(f"{true:.0f} ({false:.1f}) |" for true, false in means), flush=True)
