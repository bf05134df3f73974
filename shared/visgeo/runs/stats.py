"""Means with 95% intervals, where the unit of evidence is the example and not the rollout."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z_95 = 1.959963984540054

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    n: int  # examples

    def __str__(self) -> str:
        return f"{self.mean:.3f} [{self.low:.3f}, {self.high:.3f}]"


def _wilson(mean: float, effective_n: float, n: int) -> Estimate:
    pull = Z_95**2 / effective_n
    centre = (mean + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    return Estimate(mean, max(0.0, min(mean, centre - margin)), min(1.0, max(mean, centre + margin)), n)


def estimate(values: ArrayLike, weights: ArrayLike | None = None) -> Estimate | None:
    """The mean of one value in [0, 1] per example, with a Wilson interval at the effective sample size.

    For 0/1 values this is the plain Wilson interval. Values that vary less earn a narrower one, but one
    imagined example of the greatest variance is mixed in, so that a few equal values never look certain.
    """
    scores = np.asarray(values, dtype=float)
    if not scores.size:
        return None
    shares = np.ones(len(scores)) if weights is None else np.asarray(weights, dtype=float)
    mean = min(1.0, max(0.0, float(np.average(scores, weights=shares))))
    shares = shares / shares.sum()
    n = 1 / float(np.sum(shares**2))
    greatest_variance = mean * (1 - mean)
    if greatest_variance < 1e-12:
        return _wilson(mean, n, len(scores))
    variance_of_mean = float(np.sum((shares * (scores - mean)) ** 2))
    design_effect = (n * n * variance_of_mean / greatest_variance + 1) / (n + 1)
    return _wilson(mean, n / design_effect, len(scores))


def estimate_ratio(parts: Floats, wholes: Floats) -> Estimate | None:
    """sum(parts) / sum(wholes) from one of each per example, such as a precision or a weighted mean."""
    counted = wholes > 0
    return estimate(parts[counted] / wholes[counted], wholes[counted])


def paired_difference(differences: ArrayLike) -> tuple[Estimate, float]:
    """The mean of per-example differences in [-1, 1], and its two-sided p-value.

    As in Agresti and Min (2005), half a win, half a loss and one tie are added to keep small samples honest.
    For graded rewards, a win is as large as the largest difference.
    """
    values = np.asarray(differences, dtype=float)
    n = len(values) + 2
    centre = float(values.sum()) / n
    win = float(np.abs(values).max()) if np.abs(values).max() > 1e-9 else 1.0
    error = math.sqrt(((float(np.sum(values**2)) + win**2) / n - centre**2) / n)
    # No test can be surer than the chance that all the differences fall on one side.
    p_value = min(1.0, max(math.erfc(abs(centre) / error / 2**0.5), 2 * 0.5 ** int(np.count_nonzero(values))))
    mean = float(values.mean())
    low, high = max(-1.0, centre - Z_95 * error), min(1.0, centre + Z_95 * error)
    return Estimate(mean, min(low, mean), max(high, mean), len(values)), p_value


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

    def __init__(self, example: Sequence[int], columns: Mapping[str, Sequence[Any]]) -> None:
        self.example = np.asarray(example, dtype=np.intp)
        self._columns = {name: np.asarray(values) for name, values in columns.items()}

    def __len__(self) -> int:
        return len(self.example)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name]

    def per_example(self, values: ArrayLike, where: Any = slice(None)) -> Floats:
        """The mean of `values` for each example that has a rollout in `where`, in order of example."""
        example = self.example[where]
        counts = np.bincount(example)
        return np.bincount(example, np.asarray(values, dtype=float)[where])[counts > 0] / counts[counts > 0]

    def mean(self, values: ArrayLike, where: Any = slice(None)) -> Estimate | None:
        return estimate(self.per_example(values, where))

    def ratio(self, part: ArrayLike, whole: ArrayLike, where: Any = slice(None)) -> Estimate | None:
        return estimate_ratio(self.per_example(part, where), self.per_example(whole, where))
