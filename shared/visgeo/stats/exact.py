"""Fisher's exact test, within strata."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

Floats = NDArray[np.float64]

_NEGLIGIBLE = -700  # the logarithm of a chance that a float can just hold


def _log_choose(total: int, chosen: NDArray[np.intp]) -> Floats:
    return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)


def _overlap_chances(total: int, first: int, second: int) -> tuple[int, Floats]:
    """The least overlap of two random subsets with these sizes, and the chance of each overlap from there on."""
    overlaps = np.arange(max(0, first + second - total), min(first, second) + 1)
    logs = _log_choose(first, overlaps) + _log_choose(total - first, second - overlaps)
    logs -= logs.max()
    possible = logs > _NEGLIGIBLE
    chances = np.exp(logs[possible])
    return int(overlaps[possible][0]), chances / chances.sum()


def p_of_overlap(first: NDArray[np.bool_], second: NDArray[np.bool_], strata: NDArray[np.intp]) -> float:
    """The two-sided p-value of two properties going together, if within each stratum they are unrelated.

    Args:
        first: Whether each example has the first property.
        second: Whether it has the second.
        strata: The number of each example's stratum, from 0 up.
    """
    totals = np.bincount(strata)
    firsts = np.bincount(strata[first], minlength=len(totals))
    seconds = np.bincount(strata[second], minlength=len(totals))
    least, chances = 0, np.ones(1)
    for counts in zip(totals.tolist(), firsts.tolist(), seconds.tolist(), strict=True):
        own_least, own_chances = _overlap_chances(*counts)
        chances = np.convolve(chances, own_chances)
        possible = np.flatnonzero(chances)
        least, chances = least + own_least + int(possible[0]), chances[possible[0] : possible[-1] + 1]
    overlaps = least + np.arange(len(chances))
    seen = np.count_nonzero(first & second)
    return min(1.0, 2 * float(min(chances[overlaps <= seen].sum(), chances[overlaps >= seen].sum())))
