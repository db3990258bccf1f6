"""Numbers that stand for "not measured", such as -9, 999 or a blood pressure of 0."""

import numpy as np

from exprism.engine.arrays import Floats

_HIGH_CODES = (99, 999, 9999, 99999, 99.9, 999.9, 9999.9, 99.99, 999.99)
_LOW_CODES = (-9, *(-code for code in _HIGH_CODES))
_FAR_IN_IQRS, _FEWEST_BESIDE_LONE_CODE = 3, 20
_ZERO_APART_IN_IQRS, _ZERO_REMOTE_IN_IQRS = 1.5, 5
_FEWEST_DISTINCT, _SMALL_COUNT = 10, 15
# In a normal sample of hundreds the lowest tenth is three times as wide as the next 15%.
_TAIL_RATIO = 1.5


def missing_codes(values: Floats, zero: bool = True) -> list[float]:
    """The codes that lie apart from the other values; `zero` says whether 0 may be one.

    A low code is the only kind of negative value, or far below the rest. A high one is far above
    them and over twice the highest, which the ceiling of an assay is not.
    """
    rest = values[~np.isnan(values) & ~np.isin(values, _LOW_CODES + _HIGH_CODES)]
    if len(np.unique(rest)) < 2:
        return []
    apart: list[float] = []
    if zero and _zero_is_apart(rest[rest != 0]):
        apart, rest = [0], rest[rest != 0]
    far = _FAR_IN_IQRS * np.ptp(np.percentile(rest, [25, 75]))
    apart += [code for code in _LOW_CODES if rest.min() >= 0 or code < rest.min() - far]
    apart += [code for code in _HIGH_CODES if code > max(2 * rest.max(), rest.max() + far)]
    fewest = 1 if len(rest) >= _FEWEST_BESIDE_LONE_CODE else 2
    return [code for code in apart if (values == code).sum() >= fewest]


def _zero_is_apart(others: Floats) -> bool:
    """Whether the other values are measurements that thin out well above zero.

    Counts and zero-inflated amounts come close to zero. Values above a detection limit do not, but
    they stop abruptly, and their zeros are the lowest values.
    """
    if len(others) < _FEWEST_BESIDE_LONE_CODE or len(np.unique(others)) < _FEWEST_DISTINCT:
        return False
    least, decile, lower, upper = np.percentile(others, [0, 10, 25, 75])
    if least <= (0 if (others % 1).any() else _SMALL_COUNT):
        return False
    thins_out = decile - least > _TAIL_RATIO * (lower - decile)
    gap = _ZERO_APART_IN_IQRS if thins_out else _ZERO_REMOTE_IN_IQRS
    return bool(least > gap * (upper - lower))
