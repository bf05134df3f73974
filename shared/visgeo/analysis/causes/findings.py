"""Looks for the facts about examples that go with a model's failures. docs/causes.md explains the method."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from visgeo.analysis.causes.splits import Split, best_split, less_stratum_means
from visgeo.analysis.causes.tally import Tally
from visgeo.benchmark.facts import Amount, Fact, MixUp
from visgeo.stats.estimates import Floats, Rows
from visgeo.stats.exact import p_of_overlap

FALSE_ALARMS = 0.01  # the most that may be the chance of any finding, for a model that fails at random

_MOST_FINDINGS = 3
_SMALLEST_GAP = 0.05
_FEW_PASSES = 0.05  # with a smaller share of passes, or if all pass, the reward tells more
_HEAVIEST_GROUP = 0.5
_ROUNDING = 1e-9
_TINIEST = 1e-320


@dataclass(frozen=True)
class Side:
    """One of the two parts into which a finding splits the examples."""

    mean: float  # the share of passes, or the reward
    values: tuple[float, ...] | tuple[str, ...]  # the fact's lowest and highest value, or its names


@dataclass(frozen=True)
class Finding:
    """A fact on which a model's results really depend."""

    fact: Fact
    inside: Side  # the lower values, a band of them, or some of the names
    outside: Side
    is_band: bool
    is_of_reward: bool  # the means are rewards, since passing tells too little


def _side(split: Split, outcomes: Floats, where: NDArray[np.bool_]) -> Side:
    mean, values = float(outcomes[split.known][where].mean()), split.values[where]
    names = list(split.column.names)
    if names:
        return Side(mean, tuple(sorted(names[int(number)] for number in np.unique(values))))
    return Side(mean, (float(values.min()), float(values.max())))


def _design_effect(inside: Floats, residuals: Floats, groups: NDArray[np.intp]) -> float:
    """How many examples are worth one independent example, since those of a group go together."""
    slope = (inside @ residuals) / (inside @ inside)
    errors = inside * (residuals - slope * inside)
    if errors @ errors < _ROUNDING:
        return 1.0
    # The slope was fitted to the heaviest groups, which hides their errors. This puts them back, as a jackknife does.
    weights = np.bincount(groups, inside**2) / (inside @ inside)
    of_groups = np.bincount(groups, errors) / (1 - weights.clip(max=_HEAVIEST_GROUP))
    return max(1.0, float(of_groups @ of_groups / (errors @ errors)))


class _Search:
    """Takes facts one by one. Each must matter among examples that are alike in those taken before."""

    def __init__(self, tally: Tally, outcomes: Floats, is_of_reward: bool) -> None:
        self._outcomes, self._is_of_reward = outcomes, is_of_reward
        self._columns, self._groups = list(tally.columns.values()), tally.groups()
        self._strata = np.zeros(len(outcomes), np.intp)

    def _log_p(self, split: Split) -> float:
        """The logarithm of the p-value of `split`, corrected for the other splits of its fact."""
        outcomes, strata = self._outcomes[split.known], self._strata[split.known]
        residuals = less_stratum_means(outcomes, strata)
        # An example counts once, as better than its like or not, so its rollouts may depend on each other in any way.
        log_p = math.log(max(p_of_overlap(split.inside, residuals > _ROUNDING, strata), _TINIEST))
        if self._groups is not None and log_p < 0:
            log_p /= _design_effect(less_stratum_means(split.inside, strata), residuals, self._groups[split.known])
        return log_p + split.log_tried

    def _finding(self, split: Split) -> Finding | None:
        """What `split` shows, unless that is too little to tell."""
        inside, outside = _side(split, self._outcomes, split.inside), _side(split, self._outcomes, ~split.inside)
        residuals = less_stratum_means(self._outcomes[split.known], self._strata[split.known])
        # Among like examples the gap must point the same way as among all, or the sentence would mislead.
        if (inside.mean - outside.mean) * np.sign(residuals[split.inside].sum()) < _SMALLEST_GAP:
            return None
        fact = split.column.fact
        if isinstance(fact, MixUp) and not outside.mean < 0.5 < inside.mean:
            return None
        if isinstance(fact, Amount) and fact.only_harms and outside.mean > inside.mean:
            return None
        return Finding(fact, inside, outside, split.is_band, self._is_of_reward)

    def next_finding(self) -> Finding | None:
        """The finding that explains most of what is left, of those that survive the correction."""
        explained = {}
        for column in self._columns:  # splits are not kept, since each is as long as the run
            split = best_split(column, self._outcomes, self._strata)
            if split is not None:
                explained[column] = round(split.explained, 6)
        for column in sorted(explained, key=explained.__getitem__, reverse=True):
            if not explained[column]:
                break
            split = best_split(column, self._outcomes, self._strata)
            assert split is not None
            finding = self._finding(split)
            if finding is None:
                continue
            # A weaker fact may pass where this one fails, but it could be a mere companion of this one.
            if self._log_p(split) > math.log(FALSE_ALARMS / len(explained)):
                break
            self._columns.remove(column)
            own = split.strata()
            self._strata = np.unique(self._strata * (own.max() + 1) + own, return_inverse=True)[1]
            return finding
        return None


def findings_of(tally: Tally, rows: Rows, passed: NDArray[np.bool_]) -> list[Finding]:
    """What stands out among the scored `rows` of a run, of which some `passed`. The strongest comes first."""
    outcomes = rows.per_example(passed)
    is_of_reward = bool(not _FEW_PASSES <= outcomes.mean() < 1 and (rows["reward"] != passed).any())
    if is_of_reward:
        outcomes = rows.per_example(rows["reward"])
    if np.ptp(outcomes) < _ROUNDING:
        return []
    search, findings = _Search(tally, outcomes, is_of_reward), []
    for _ in range(_MOST_FINDINGS):
        finding = search.next_finding()
        if finding is None:
            break
        findings.append(finding)
    return findings
