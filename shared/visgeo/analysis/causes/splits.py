"""Finds the split of a run's examples by one fact that tells the good ones from the bad ones best."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visgeo.analysis.causes.tally import FactColumn
from visgeo.benchmark.facts import Amount, Kind
from visgeo.stats.estimates import Floats

FEWEST_EXAMPLES = 3  # on either side

_MOST_BAND_EDGES = 200
# A band has two edges to fit to noise, so it must explain this many variances more than one edge does.
_BAND_HANDICAP = 8
_MOST_STRATA = 20  # of one fact


@dataclass(frozen=True)
class Split:
    """The examples for which a fact is known, in two parts."""

    column: FactColumn
    known: NDArray[np.bool_]  # for every example; `values` and `inside` have an entry for each known one
    values: Floats
    inside: NDArray[np.bool_]  # the lower values, the band, or some of the names
    is_band: bool
    explained: float  # the sum of squares of the outcome that the split accounts for
    log_tried: float  # the logarithm of the number of splits that it is the best of

    def strata(self) -> NDArray[np.intp]:
        """A number for every example, which is the same only for examples with about the same value of the fact."""
        distinct, ranks = np.unique(self.values, return_inverse=True)
        if len(distinct) > _MOST_STRATA and isinstance(self.column.fact, Amount):
            edges = np.quantile(self.values, np.linspace(0, 1, _MOST_STRATA + 1)[1:-1])
            ranks = np.searchsorted(edges, self.values)
        strata = np.zeros(len(self.known), np.intp)
        strata[self.known] = 1 + 2 * ranks + self.inside
        return strata


def less_stratum_means(values: NDArray[np.float64 | np.bool_], strata: NDArray[np.intp]) -> Floats:
    """Each of `values`, less the mean of those in its stratum."""
    means = np.bincount(strata, values) / np.bincount(strata).clip(1)
    return values - means[strata]


def _best_range(
    sums: NDArray[Any], counts: NDArray[Any], starts: NDArray[np.intp], ends: NDArray[np.intp]
) -> tuple[float, int, int]:
    """Of the ranges of values from `starts` up to `ends`, the one that explains most, after how much it explains.

    `sums` and `counts` hold, for each value, the sum of its examples' residuals and their number.
    """
    sums, counts = np.cumsum(np.append(0, sums)), np.cumsum(np.append(0, counts))
    inside = counts[ends] - counts[starts]
    outside = counts[-1] - inside
    explained = (sums[ends] - sums[starts]) ** 2 * counts[-1] / (inside * outside)
    explained[np.minimum(inside, outside) < FEWEST_EXAMPLES] = 0
    best = int(explained.argmax())
    return float(explained[best]), int(starts[best]), int(ends[best])


def _bands(count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The starts and ends of the ranges among `count` values that hold neither the first nor the last."""
    edges = np.unique(np.linspace(1, count - 1, _MOST_BAND_EDGES).round().astype(np.intp))
    starts, ends = np.triu_indices(len(edges), 1)
    return edges[starts], edges[ends]


def best_split(column: FactColumn, outcomes: Floats, strata: NDArray[np.intp]) -> Split | None:
    """The split by `column` that explains most of what the `strata` leave unexplained. None if it has one value."""
    fact, values = column.fact, column.values(len(outcomes))
    known = np.isfinite(values)
    values = values[known]
    distinct, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) < 2:
        return None
    residuals = less_stratum_means(outcomes[known], strata[known])
    sums = np.bincount(ranks, residuals)
    if isinstance(fact, Kind):  # of all sets of names, the best is a prefix in this order
        order = np.argsort(sums / counts, kind="stable")
        sums, counts, ranks = sums[order], counts[order], np.argsort(order)[ranks]
    ends = np.arange(1, len(distinct))
    explained, start, end = _best_range(sums, counts, np.zeros_like(ends), ends)
    tried = len(ends)
    if isinstance(fact, Kind):
        tried *= math.comb(len(distinct), end)
    elif isinstance(fact, Amount) and fact.between and len(distinct) > 2:
        bands = _bands(len(distinct))
        of_band, band_start, band_end = _best_range(sums, counts, *bands)
        of_band -= _BAND_HANDICAP * (float(residuals @ residuals) - of_band) / len(residuals)
        if of_band > explained:
            explained, start, end, tried = of_band, band_start, band_end, len(bands[0])
        tried *= 2
    return Split(column, known, values, (ranks >= start) & (ranks < end), start > 0, explained, math.log(tried))
