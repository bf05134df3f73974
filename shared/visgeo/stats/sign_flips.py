"""The paired sign-flip test, which finds small and steady changes.

If two runs of one model have equally many rollouts of an example, its difference is as likely to be positive as
negative. The p-value is then the share of all choices of signs that give so large a sum. With unequal numbers of
rollouts the differences are skewed, and the test finds changes that are not there.
"""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

FLIPS = 2**15

_SEED = 0
_ROUNDING = 1e-9
_SIGNS_AT_A_TIME = 2**20


def _share_of_all_flips(sizes: Floats, losses: float) -> float:
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate([sums, sums + size])
    return float(np.mean(sums <= losses))


def _share_of_drawn_flips(sizes: Floats, losses: float, flips: int) -> float:
    """The observed signs count as one of the flips, so the share is never 0."""
    rng = np.random.default_rng(_SEED)
    batch = max(1, _SIGNS_AT_A_TIME // len(sizes))
    as_good = 0
    for done in range(0, flips, batch):
        shape = min(batch, flips - done), math.ceil(len(sizes) / 8)
        is_loss = np.unpackbits(rng.integers(256, size=shape, dtype=np.uint8), axis=1, count=len(sizes))
        as_good += int(np.count_nonzero(is_loss @ sizes <= losses))
    return (as_good + 1) / (flips + 1)


def p_of_gain(differences: Floats, flips: int = FLIPS) -> float:
    """The two-sided p-value of `differences` if their mean is a gain, and else 1.

    Args:
        differences: For each example, one run's reward less the other's.
        flips: The most choices of signs to try. If there are more, so many are drawn, with a fixed seed.
    """
    gain = float(differences.sum())
    if gain < _ROUNDING:
        return 1.0
    sizes = np.sort(np.abs(differences[differences != 0]))
    losses = _ROUNDING - float(differences[differences < 0].sum())
    hoeffding_bound = math.exp(-(gain**2) / (2 * float(sizes @ sizes)))
    if len(sizes) <= math.log2(flips):
        one_sided = _share_of_all_flips(sizes, losses)
    elif hoeffding_bound < 1 / flips:  # it is smaller than any share that drawing could give
        one_sided = hoeffding_bound
    else:
        one_sided = _share_of_drawn_flips(sizes, losses, flips)
    return min(1.0, 2 * one_sided)
