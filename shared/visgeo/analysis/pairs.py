"""Judges pairs of runs on the examples that they share. A failed request could have had any reward."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from visgeo.stats.differences import ALPHA, holm, p_of_gain, paired_difference
from visgeo.stats.estimates import Estimate, Floats

REAL, WITHIN_NOISE, NO_VERDICT = "real", "within noise", "no verdict"


class Outcome(NamedTuple):
    """The result of one example in a run, over all its rollouts."""

    reward: float | None  # the mean of its scored rollouts
    failed: float = 0.0  # the share of its rollouts that ended in an API error

    @property
    def lowest(self) -> float:
        """The example's mean reward if every failed rollout had scored 0."""
        return (self.reward or 0.0) * (1 - self.failed)

    @property
    def highest(self) -> float:
        """The example's mean reward if every failed rollout had scored 1."""
        return self.lowest + self.failed


Outcomes = Mapping[str, Outcome]


@dataclass(frozen=True)
class Pair:
    """The differences between two runs, example by example: the first run's rewards less the second's."""

    ids: list[str]  # of the examples that both scored
    differences: Floats  # on those
    # On every example that both were asked, if the failed rollouts went against the first run, or for it.
    at_worst: Floats
    at_best: Floats

    @cached_property
    def difference(self) -> Estimate | None:
        """The mean difference with its interval, or None if no example was scored in both runs."""
        return paired_difference(self.differences)[0] if self.ids else None

    @classmethod
    def of(cls, first: Outcomes, second: Outcomes) -> "Pair":
        """Pairs the outcomes of two runs on the examples that both were asked."""
        ids, differences, at_worst, at_best = [], [], [], []
        for example in sorted(first.keys() & second.keys()):
            in_first, in_second = first[example], second[example]
            at_worst.append(in_first.lowest - in_second.highest)
            at_best.append(in_first.highest - in_second.lowest)
            if in_first.reward is not None and in_second.reward is not None:
                ids.append(example)
                differences.append(in_first.reward - in_second.reward)
        return cls(ids, np.array(differences), np.array(at_worst), np.array(at_best))


@dataclass(frozen=True)
class Judgement:
    """The verdict on whether two runs really differ, with its p-value before and after Holm's correction."""

    p_value: float
    p_adjusted: float
    verdict: str


def _p_value(gain: Floats, loss: Floats) -> float:
    """The p-value of the first run being better by `gain`, or worse by `loss`, whichever holds."""
    p_values = []
    for side in (gain, -loss):
        if side.sum() > 0:
            p_values.append(p_of_gain(side))
    return min(p_values, default=1.0)


def judge(pairs: Sequence[Pair]) -> list[Judgement]:
    """A verdict on each of `pairs`, such that the chance of any false "real" among them is at most 5%."""
    p_values = [_p_value(pair.differences, pair.differences) for pair in pairs]
    adjusted = holm(p_values)
    # The failed rollouts can be filled in so as to weaken a difference most, or to strengthen it most.
    weakest = holm([_p_value(pair.at_worst, pair.at_best) for pair in pairs])
    strongest = holm([_p_value(pair.at_best, pair.at_worst) for pair in pairs])
    judgements = []
    for index, pair in enumerate(pairs):
        verdict = NO_VERDICT
        if weakest[index] < ALPHA and adjusted[index] < ALPHA:
            verdict = REAL
        elif strongest[index] >= ALPHA and pair.ids:
            verdict = WITHIN_NOISE
        judgements.append(Judgement(p_values[index], adjusted[index], verdict))
    return judgements
