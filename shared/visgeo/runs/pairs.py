"""Judges pairs of runs on the examples that they share. A failed request could have had any reward."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from visgeo.estimates import Estimate, Floats
from visgeo.runs.stats import ALPHA, holm, p_of_gain, paired_difference

REAL, WITHIN_NOISE, NO_VERDICT = "real", "within noise", "no verdict"


class Outcome(NamedTuple):
    """How one example went."""

    reward: float | None  # the mean of its scored rollouts
    failed: float = 0.0  # the share of its rollouts that ended in an API error

    @property
    def lowest(self) -> float:
        return (self.reward or 0.0) * (1 - self.failed)

    @property
    def highest(self) -> float:
        return self.lowest + self.failed


Outcomes = Mapping[str, Outcome]


@dataclass(frozen=True)
class Pair:
    """The first run's rewards less the second's."""

    ids: list[str]  # of the examples that both scored
    differences: Floats  # on those
    # On every example that both were asked, if the failed rollouts went against the first run, or for it.
    at_worst: Floats
    at_best: Floats

    @cached_property
    def difference(self) -> Estimate | None:
        return paired_difference(self.differences)[0] if self.ids else None

    @classmethod
    def of(cls, first: Outcomes, second: Outcomes) -> "Pair":
        ids, differences, at_worst, at_best = [], [], [], []
        for example in sorted(first.keys() & second.keys()):
            one, other = first[example], second[example]
            at_worst.append(one.lowest - other.highest)
            at_best.append(one.highest - other.lowest)
            if one.reward is not None and other.reward is not None:
                ids.append(example)
                differences.append(one.reward - other.reward)
        return cls(ids, np.array(differences), np.array(at_worst), np.array(at_best))


@dataclass(frozen=True)
class Judgement:
    p_value: float
    p_adjusted: float
    verdict: str


def _p_value(gain: Floats, loss: Floats) -> float:
    """The p-value of the first run being better by `gain`, or worse by `loss`, whichever holds."""
    return min((p_of_gain(side) for side in (gain, -loss) if side.sum() > 0), default=1.0)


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
