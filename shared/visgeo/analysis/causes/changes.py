"""Tells which causes are more common in one run than in another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from visgeo.analysis.summary import Summary
from visgeo.benchmark.causes import API_ERROR, RIGHT
from visgeo.stats.differences import ALPHA, holm, p_of_gain
from visgeo.stats.estimates import Floats


@dataclass(frozen=True)
class CauseChange:
    """The share of one cause in two runs, on the examples that they share."""

    name: str
    before: float
    after: float
    p_adjusted: float

    @property
    def is_real(self) -> bool:
        """Whether the change is more than noise."""
        return self.p_adjusted < ALPHA


def _shares(summary: Summary, ids: Sequence[str], asked: Sequence[str]) -> dict[str, Floats]:
    """For each cause, its share of each example's scored rollouts. API errors are a share of all that were `asked`."""
    shares = {API_ERROR: np.array([summary.outcomes[example].failed for example in asked])}
    numbers = [summary.examples.numbers[example] for example in ids]
    causes = summary.causes.of_scored
    for place, name in enumerate(summary.causes.names):
        if name not in (RIGHT, API_ERROR):
            shares[name] = summary.rows.per_example(causes == place)[numbers]
    return shares


def cause_changes(pairs: Sequence[tuple[Summary, Summary]]) -> list[list[CauseChange]]:
    """For each of `pairs` of runs, every cause that either has, with the one that grew most first.

    The p-values allow for all the causes of all the pairs, by Holm's method.
    """
    found, p_values = [], []
    for place, (earlier, later) in enumerate(pairs):
        ids = sorted(earlier.examples.numbers.keys() & later.examples.numbers.keys())
        asked = sorted(earlier.outcomes.keys() & later.outcomes.keys())
        in_later = _shares(later, ids, asked)
        for name, before in _shares(earlier, ids, asked).items():
            after = in_later[name]
            if before.any() or after.any():
                found.append((place, name, float(before.mean()), float(after.mean())))
                p_values.append(p_of_gain((after - before) * np.sign(after.sum() - before.sum())))
    changes: list[list[CauseChange]] = [[] for _ in pairs]
    for (place, name, share_before, share_after), p_adjusted in zip(found, holm(p_values), strict=True):
        changes[place].append(CauseChange(name, share_before, share_after, p_adjusted))
    for of_pair in changes:
        of_pair.sort(key=lambda change: change.before - change.after)
    return changes
