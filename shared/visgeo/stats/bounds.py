"""Tests and bounds for the mean of bounded values, which hold whatever their distribution.

A small sample can miss a rare, large value altogether, and its variance then says nothing about that. So one imagined
value at the least favourable end of the range joins the sample, and all get random exponential weights. The p-value is
the chance that the weighted mean falls on the other side (Gaffke, 2005). For wins, losses and ties, this is the exact
sign test. The chance is computed by the saddlepoint method, so nothing is drawn at random.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

Floats = NDArray[np.float64]

TAIL = 0.025  # on each side of a 95% interval

_TINY = 1e-12
_NEAR_CENTRE = 1e-4  # standard deviations, within which the saddlepoint formula divides 0 by 0


def _chance_of_negative_sum(factors: Floats, counts: Floats) -> float:
    """The chance that a sum of independent exponentials is 0 or less, where `counts` of them have each factor."""
    lowest, highest = float(factors.min()), float(factors.max())
    if highest <= _TINY:
        return 1.0
    if lowest >= -_TINY:
        return 0.0
    variance = float(counts @ factors**2)
    if abs(counts @ factors) < _NEAR_CENTRE * math.sqrt(variance):
        return 0.5 + float(counts @ factors**3) / variance**1.5 / (3 * math.sqrt(2 * math.pi))

    def slope(tilt: float) -> float:
        return float(counts @ (factors / (1 - tilt * factors)))

    ends = (1 - _TINY) / lowest, (1 - _TINY) / highest
    if slope(ends[0]) >= 0 or slope(ends[1]) <= 0:
        return float(slope(0) < 0)
    saddle = brentq(slope, *ends, xtol=_TINY, maxiter=300)
    root = math.copysign(math.sqrt(2 * float(counts @ np.log1p(-saddle * factors))), saddle)
    spread = saddle * math.sqrt(float(counts @ (factors / (1 - saddle * factors)) ** 2))
    return math.erfc(-(root + math.log(spread / root) / root) / math.sqrt(2)) / 2


class _Sample:
    """Values with an imagined one at `floor`. Equal values are counted once, which makes large samples cheap."""

    def __init__(self, values: Floats, floor: float, weights: Floats | None) -> None:
        if weights is None:
            distinct, counts = np.unique(values, return_counts=True)
            self._weights = np.ones(len(distinct) + 1)
        else:
            distinct, counts = values, np.ones(len(values), dtype=np.intp)
            typical = np.average(weights, weights=weights)
            self._weights = np.append(weights / typical, 1.0)
        self._values = np.append(distinct, floor)
        self._counts = np.append(counts, 1).astype(float)

    def chance_at_most(self, mean: float) -> float:
        return _chance_of_negative_sum(self._weights * (self._values - mean), self._counts)


def p_above(values: Floats, mean: float, floor: float) -> float:
    """The one-sided p-value for the true mean lying above `mean`, where no value can be under `floor`."""
    return _Sample(values, floor, None).chance_at_most(mean)


def lower_bound(values: Floats, floor: float, weights: Floats | None = None) -> float:
    """The lower end of the 95% interval of the mean of `values`, of which none can be under `floor`."""
    highest = float(values.max())
    if highest - floor < 1e-9:
        return floor
    sample = _Sample(values, floor, weights)
    return float(brentq(lambda mean: sample.chance_at_most(mean) - TAIL, floor, highest, xtol=1e-9))


def interval(values: Floats, floor: float, ceiling: float, weights: Floats | None = None) -> tuple[float, float]:
    """The 95% interval of the mean of `values`, which lie between `floor` and `ceiling`."""
    return lower_bound(values, floor, weights), 0.0 - lower_bound(-values, -ceiling, weights)


def _lowest_share(own: Floats, other: Floats, most_other: float) -> float:
    """The lower end of the 95% interval of mean(own) / (mean(own) + mean(other))."""
    if own.max() < 1e-9:
        return 0.0

    def chance_at_most(share: float) -> float:
        return p_above((1 - share) * own - share * other, 0.0, -share * most_other)

    return float(brentq(lambda share: chance_at_most(share) - TAIL, 0.0, 1.0, xtol=1e-12))


def ratio_interval(parts: Floats, wholes: Floats, most_part: float, most_whole: float) -> tuple[float, float]:
    """The 95% interval of mean(parts) / mean(wholes), where both means are uncertain.

    Args:
        parts: A value for each example, from 0 to `most_part`.
        wholes: Another for each example, from 0 to `most_whole`. Not all may be 0.
        most_part: The largest value that a part could have.
        most_whole: The largest value that a whole could have.
    """
    lowest = _lowest_share(parts, wholes, most_whole)
    lowest_inverse = _lowest_share(wholes, parts, most_part)
    return lowest / (1 - lowest), (1 - lowest_inverse) / lowest_inverse
