"""A model's overall figure: how far it gets from guessing towards perfect, averaged over entries."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import numpy as np

from visgeo.stats.bounds import ratio_interval
from visgeo.stats.estimates import Estimate

_NO_SPREAD = 1e-12


@dataclass(frozen=True)
class Gain:
    """(reward - floor) / (1 - floor) on one entry, with its 95% interval."""

    estimate: Estimate
    below: float  # from the mean to the lower end of the interval
    above: float
    environment: str
    influences: dict[str, float]  # by example, how far it pulls the gain up or down


def _shortfalls(values: Mapping[str, float], examples: Sequence[str]) -> tuple[np.ndarray, float]:
    """What each example lacks of 1, and the most that it could. Both are scaled up where `values` omits some."""
    scale = len(examples) / len(values)
    shortfalls = np.array([1 - values.get(example, 1.0) for example in examples])
    return shortfalls.clip(0) * scale, scale


def gain_on(environment: str, rewards: Mapping[str, float], floors: Mapping[str, float]) -> Gain:
    """The gain on one entry, from the model's and the blind reply's rewards by example.

    The floor is measured on a sample too. So the gain is treated as 1 less the ratio of two means: what the model
    falls short of 1, over what the blind reply does.
    """
    examples = sorted(rewards.keys() | floors.keys())
    missed, most_missed = _shortfalls(rewards, examples)
    room, most_room = _shortfalls(floors, examples)
    ratio = float(missed.sum() / room.sum())
    lowest, highest = ratio_interval(missed, room, most_missed, most_room)
    estimate = Estimate(1 - ratio, 1 - highest, 1 - lowest, len(rewards))
    influences = dict(zip(examples, (ratio * room - missed).tolist(), strict=True))
    return Gain(estimate, highest - ratio, ratio - lowest, environment, influences)


def _correlation(first: Gain, second: Gain) -> float:
    """How far luck on one entry is also luck on the other, from 0 to 1. It comes from the examples that they share."""
    if first.environment != second.environment:
        return 0.0
    shared = first.influences.keys() & second.influences.keys()
    spread = math.hypot(*first.influences.values()) * math.hypot(*second.influences.values())
    if spread < _NO_SPREAD:  # the sample can't tell, so the shared examples are taken to go alike
        return len(shared) / math.sqrt(len(first.influences) * len(second.influences))
    together = math.fsum(first.influences[example] * second.influences[example] for example in shared)
    return max(0.0, together / spread)


def overall(gains: Sequence[Gain]) -> Estimate:
    """The mean of `gains`. The distances to the ends of their intervals add up as standard errors do."""
    below_squared = sum(gain.below**2 for gain in gains)
    above_squared = sum(gain.above**2 for gain in gains)
    for first, second in combinations(gains, 2):
        correlation = _correlation(first, second)
        below_squared += 2 * correlation * first.below * second.below
        above_squared += 2 * correlation * first.above * second.above
    mean = fmean(gain.estimate.mean for gain in gains)
    low = mean - math.sqrt(below_squared) / len(gains)
    high = mean + math.sqrt(above_squared) / len(gains)
    return Estimate(mean, low, high, sum(gain.estimate.n for gain in gains))
