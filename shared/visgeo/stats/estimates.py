"""Means with 95% intervals, where the unit of evidence is the example and not the rollout."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from visgeo.stats.bounds import interval

Z_95 = 1.959963984540054

_ROUNDING = 1e-9

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% interval. A metric that is not bounded by 0 and 1 has no interval."""

    mean: float
    low: float | None
    high: float | None
    n: int  # examples

    def __str__(self) -> str:
        if self.low is None:
            return f"{self.mean:.3f}"
        return f"{self.mean:.3f} [{self.low:.3f}, {self.high:.3f}]"


def _wilson(mean: float, effective_n: float, n: int) -> Estimate:
    pull = Z_95**2 / effective_n
    centre = (mean + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    return Estimate(mean, max(0.0, min(mean, centre - margin)), min(1.0, max(mean, centre + margin)), n)


def estimate(values: ArrayLike, weights: ArrayLike | None = None) -> Estimate | None:
    """The mean of one value for each example.

    Args:
        values: The values. If all are 0 or 1, the interval is Wilson's. If any lies outside [0, 1], there is none.
        weights: How much each value counts; by default all count alike.

    Returns:
        The mean with its 95% interval, or None if there are no values.
    """
    scores = np.asarray(values, dtype=float)
    if not scores.size:
        return None
    shares = None if weights is None else np.asarray(weights, dtype=float)
    mean = float(np.average(scores, weights=shares))
    if scores.min() < -_ROUNDING or scores.max() > 1 + _ROUNDING:
        return Estimate(mean, None, None, len(scores))
    mean = min(1.0, max(0.0, mean))
    if shares is not None and np.ptp(shares) == 0:
        shares = None
    if shares is None and np.isin(scores, (0, 1)).all():
        return _wilson(mean, len(scores), len(scores))
    low, high = interval(scores.clip(0, 1), 0.0, 1.0, shares)
    return Estimate(mean, min(low, mean), max(high, mean), len(scores))


def estimate_ratio(parts: Floats, wholes: Floats) -> Estimate | None:
    """Estimates sum(parts) / sum(wholes) from one of each per example, such as a precision or a weighted mean."""
    counted = wholes > 0
    return estimate(parts[counted] / wholes[counted], wholes[counted])


def pass_at(k: int, tries: NDArray[np.intp], passes: NDArray[np.intp]) -> Estimate | None:
    """The chance that one of k rollouts passes (Chen et al., 2021), over the examples that have k or more."""
    enough = tries >= k
    tries, passes = tries[enough], passes[enough]
    all_fail = np.ones(len(tries))
    for drawn in range(k):
        all_fail *= np.maximum(tries - passes - drawn, 0) / (tries - drawn)
    return estimate(1 - all_fail)


def area_under_roc(scores: Floats, positive: NDArray[np.bool_]) -> Estimate | None:
    """AUC from one score per example. The interval takes DeLong's variance, and the rarer class at the ends."""
    high, low = np.sort(scores[positive]), np.sort(scores[~positive])
    if not len(high) or not len(low):
        return None

    def share_below(values: Floats, others: Floats) -> Floats:
        return (np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")) / 2 / len(others)

    placements = share_below(high, low)
    auc = float(placements.mean())
    variance = float(placements.var()) / len(high) + float(share_below(low, high).var()) / len(low)
    rarer = min(len(high), len(low))
    design_effect = (rarer * rarer * variance / (auc * (1 - auc)) + 1) / (rarer + 1) if 0 < auc < 1 else 1
    return _wilson(auc, rarer / design_effect, len(scores))


class Rows:
    """The scored rollouts of a run as columns: metrics, and whatever its view measured."""

    def __init__(self, example: Sequence[int], columns: Mapping[str, Any]) -> None:
        self.example = np.asarray(example, dtype=np.intp)
        self._columns = {name: np.asarray(values) for name, values in columns.items()}

    def __len__(self) -> int:
        return len(self.example)

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name]

    def per_example(self, values: ArrayLike, where: Any = slice(None)) -> Floats:
        """The mean of `values` for each example that has a rollout in `where`, in order of example."""
        example = self.example[where]
        counts = np.bincount(example)
        return np.bincount(example, np.asarray(values, dtype=float)[where])[counts > 0] / counts[counts > 0]

    def mean(self, values: ArrayLike, where: Any = slice(None)) -> Estimate | None:
        """Estimates the mean of `values` over the rollouts in `where`, with each example counting once."""
        return estimate(self.per_example(values, where))

    def ratio(self, part: ArrayLike, whole: ArrayLike, where: Any = slice(None)) -> Estimate | None:
        """Estimates sum(part) / sum(whole) over the rollouts in `where`, after averaging both for each example."""
        return estimate_ratio(self.per_example(part, where), self.per_example(whole, where))
