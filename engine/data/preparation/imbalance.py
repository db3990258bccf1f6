"""Taking an unbalanced batch out of the differences between conditions, to level samples by.

A batch that holds more of one condition than of another adds each gene's own batch effect to their
difference, and so blurs the peak of unchanged genes. A balanced one cancels.
"""

import numpy as np
import pandas as pd

from exprism.engine.arrays import Floats
from exprism.engine.data.preparation.unchanged_genes import condition_means
from exprism.engine.design.factors import Factor, basis, remainder
from exprism.engine.design.roles import column_roles, condition_groups

_MIN_MEAN_SQUARE_RATIO = 2
"""Of the blocks to the residual, in the median gene."""


def balanced(values: Floats, sheet: pd.DataFrame) -> Floats:
    """Logs, genes x samples, less what the sheet's blocks add to each gene's condition means.

    What all genes share, and how replicates differ, stay as they are.
    """
    groups = np.unique(condition_groups(sheet), return_inverse=True)[1]
    cells = np.equal.outer(groups, np.arange(groups.max() + 1)) / np.sqrt(np.bincount(groups))
    blocks = _estimable_blocks(sheet, cells)
    imbalance = cells @ (cells.T @ blocks)
    if not len(values) or np.abs(imbalance).max(initial=0) < 1e-9:
        return values
    within = np.nan_to_num(values - condition_means(values, groups)[:, groups])
    within -= np.median(within, axis=0)
    effects = within @ np.linalg.pinv(blocks - imbalance).T
    explained, used = effects @ (blocks - imbalance).T, len(basis(blocks).T)
    df = len(groups) - len(cells.T) - used
    block_squares = np.square(explained).sum(axis=1) / used
    residual_squares = np.square(within - explained).sum(axis=1) / df
    matters = np.mean(block_squares > _MIN_MEAN_SQUARE_RATIO * residual_squares) > 0.5
    return np.asarray(values - effects @ imbalance.T) if matters else values


def _estimable_blocks(sheet: pd.DataFrame, cells: Floats) -> Floats:
    """(samples, levels), centred: the blocks that can be told from the conditions, while they
    leave half of the replication. `cells` is an orthonormal basis of the conditions."""
    blocks = np.zeros((len(sheet), 0))
    for name in column_roles(sheet).blocks:
        incidence = Factor.of(sheet[name].tolist()).incidence
        wider = np.hstack([blocks, incidence - incidence.mean(axis=0)])
        rank = len(basis(wider).T)
        if rank == len(basis(remainder(wider, cells)).T) <= (len(sheet) - len(cells.T)) / 2:
            blocks = wider
    return blocks
