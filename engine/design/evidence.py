"""Whether a column of the sheet explains more, across all genes, than chance would."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from exprism.engine.arrays import Floats
from exprism.engine.design.factors import Factor, basis, remainder

_MOST_GENES = 4000
_FEWEST_GENES = 200
_MIN_Z = 3.0
_MIN_ROTATION_Z = 1.64
_FAMILYWISE_LEVEL = 0.02


@dataclass(frozen=True)
class Evidence:
    """The genes' mean partial R² for a column, in standard errors above its value by chance."""

    z: float
    """If genes were independent."""
    rotation_z: float
    """Against columns that point anywhere, which allows for genes that vary together."""
    ratio: float
    """That R² over its value by chance."""

    @property
    def is_suggestive(self) -> bool:
        """Whether it would be no chance if genes were independent."""
        return self.z >= _MIN_Z

    @property
    def is_clear(self) -> bool:
        """Whether it is no chance, however the genes depend on each other."""
        return self.is_suggestive and self.rotation_z >= _MIN_ROTATION_Z

    def is_clear_among(self, tried: int) -> bool:
        """Allowing for the number of columns tried. Far out, `ratio` is nearer a scaled chi-square
        than a normal, though its tail is longer still; hence the low level."""
        if not self.is_clear or tried == 1:
            return self.is_clear
        df = 2 * (self.rotation_z / (self.ratio - 1)) ** 2
        return bool(tried * chdtrc(df, df * self.ratio) <= _FAMILYWISE_LEVEL)


def screening_values(values: Floats, cells: Factor) -> Floats:
    """(samples, genes): an even spread of the most complete genes, gaps filled by cell means."""
    gaps = np.isnan(values).sum(axis=1)
    most_gaps = np.sort(gaps)[:_FEWEST_GENES].max(initial=0)
    rows = np.flatnonzero((gaps <= most_gaps) & (2 * gaps <= values.shape[1]))
    chosen = values[rows[:: 1 + len(rows) // _MOST_GENES]]
    chosen = chosen - np.nanmean(chosen, axis=1, keepdims=True)
    observed, incidence = ~np.isnan(chosen), cells.incidence
    means = np.nan_to_num(chosen) @ incidence / np.maximum(observed @ incidence, 1)
    return np.asarray(np.where(observed, chosen, means @ incidence.T).T)


class Residuals:
    """What a model matrix leaves of each gene, scaled to length one."""

    def __init__(self, values: Floats, matrix: Floats) -> None:
        self._model = basis(matrix)
        self.df = len(matrix) - self._model.shape[1]
        left = remainder(values, self._model)
        lengths = np.linalg.norm(left, axis=0)
        varying = lengths > 1e-8
        left = left[:, varying] / lengths[varying]
        self._genes = int(varying.sum())
        self._moments = left @ left.T / max(self._genes, 1)

    def evidence(self, columns: Floats) -> Evidence:
        """Of adding these columns. By chance, q of d degrees of freedom explain Beta(q/2, (d-q)/2).

        With M the mean of r r' and P a random projection of rank q, tr(P M) has the variance of
        that beta times (d tr(M²) - 1) / (d - 1).
        """
        added = basis(remainder(columns, self._model))
        used, df = added.shape[1], self.df
        if not (0 < used < df and self._genes):
            return Evidence(0.0, 0.0, 1.0)
        excess = float(np.sum(added * (self._moments @ added))) - used / df
        variance = 2 * used * (df - used) / (df * df * (df + 2))
        dependence = (df * np.square(self._moments).sum() - 1) / (df - 1)
        return Evidence(
            z=excess / np.sqrt(variance / self._genes),
            rotation_z=excess / np.sqrt(variance * max(dependence, 1 / self._genes)),
            ratio=1 + excess * df / used,
        )
