"""Tests of differences between runs, paired by example."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from visgeo.stats.bounds import interval, p_above
from visgeo.stats.estimates import Estimate, Floats, Rows, area_under_roc, estimate, estimate_ratio, pass_at

# Release 0.1.0 had the names from `estimates` in this module.
__all__ = [
    "ALPHA",
    "Estimate",
    "Rows",
    "area_under_roc",
    "estimate",
    "estimate_ratio",
    "holm",
    "p_of_gain",
    "paired_difference",
    "pass_at",
    "smallest_caught_drop",
]

ALPHA = 0.05

# The two-sided p-value of paired differences if their mean is a gain, and else 1.
Test = Callable[[Floats], float]

_POWER = 0.8
_TRIALS = 200
_HALVINGS = 8


def p_of_gain(differences: Floats) -> float:
    """The two-sided p-value of `differences` in [-1, 1] if their mean is a gain, and else 1."""
    return min(1.0, 2 * p_above(differences, 0.0, -1.0))


def paired_difference(differences: ArrayLike) -> tuple[Estimate, float]:
    """Tests whether two runs differ.

    Args:
        differences: For each example, one run's reward less the other's.

    Returns:
        The mean difference with its 95% interval, and the two-sided p-value.
    """
    values = np.asarray(differences, dtype=float)
    mean = float(values.mean())
    low, high = interval(values, -1.0, 1.0)
    p_value = p_of_gain(values if mean >= 0 else -values)
    return Estimate(mean, min(low, mean), max(high, mean), len(values)), p_value


def holm(p_values: Sequence[float]) -> list[float]:
    """`p_values` adjusted by Holm's method, so that 5% bounds the chance of any false finding among them."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for place, index in enumerate(np.argsort(p_values, kind="stable")):
        highest = max(highest, min(1.0, (len(p_values) - place) * p_values[index]))
        adjusted[index] = highest
    return adjusted


def smallest_caught_drop(
    before: Floats, differences: Floats, alpha: float, margin: float, test: Test = p_of_gain
) -> float | None:
    """The smallest drop in mean reward that is found four times in five, by a seeded simulation.

    Args:
        before: The reward of each example. In a drop, some examples lose all of theirs.
        differences: The changes seen between two runs. The other examples change by as much, up or down.
        alpha: The p-value under which a drop counts.
        margin: The size under which no drop counts.
        test: Gives the p-value of the losses.

    Returns:
        The drop, or None if not even the loss of all reward would be found.
    """
    noise = np.clip(differences - differences.mean(), -1, 1)

    def is_caught(share: float) -> bool:
        rng = np.random.default_rng(0)
        caught = 0
        for _ in range(_TRIALS):
            falls = rng.random(len(before)) < share
            losses = np.where(falls, before, noise * rng.choice((-1, 1), len(before)))
            caught += losses.mean() >= margin and test(losses) < alpha
        return caught >= _POWER * _TRIALS

    missed_share, caught_share = 1 / len(before), 1.0
    if not is_caught(caught_share):
        return None
    for _ in range(_HALVINGS):
        middle = (missed_share * caught_share) ** 0.5
        if is_caught(middle):
            caught_share = middle
        else:
            missed_share = middle
    return caught_share * float(before.mean())
