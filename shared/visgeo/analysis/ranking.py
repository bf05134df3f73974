"""Ranks runs that are on the same data, and judges each pair of them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from visgeo.analysis.pairs import Judgement, Pair, judge
from visgeo.analysis.summary import Summary
from visgeo.stats.differences import ALPHA, p_of_gain
from visgeo.stats.estimates import Estimate, estimate

LOW_COVERAGE = 0.95  # of the examples that runs are ranked on

_SMALL_RUN = 0.8  # of the largest run's examples


def grouped(summaries: Sequence[Summary], key: Callable[[Summary], Any]) -> list[list[Summary]]:
    """`summaries` in groups of equal `key`, in order of first appearance."""
    groups: list[list[Summary]] = []
    for summary in summaries:
        for group in groups:
            if key(group[0]) == key(summary):
                group.append(summary)
                break
        else:
            groups.append([summary])
    return groups


def by_entry(summaries: Sequence[Summary]) -> list[list[Summary]]:
    """`summaries` in groups that were asked the same examples and scored alike."""
    return grouped(summaries, lambda summary: (summary.data_identity, summary.selection, summary.scoring_identity))


@dataclass(frozen=True)
class Standing:
    """One run's place in a ranking, with its figures on the ranked examples."""

    summary: Summary
    rank: int
    reward: Estimate | None
    passed: Estimate | None
    floor: Estimate | None
    coverage: float  # the share of the ranked examples that it scored
    ranked_by: float  # the mean reward, if every rollout that failed or is missing counts as 0


@dataclass(frozen=True)
class Ranking:
    """Runs on the same data in order of merit, with a verdict on each pair of them."""

    examples: list[str]
    standings: list[Standing]  # the best first
    pairs: dict[tuple[Summary, Summary], tuple[Pair, Judgement]]  # the higher in rank first


def _ranked_examples(summaries: Sequence[Summary], fewest_runs: int) -> list[str]:
    """The examples to rank on, which all runs were asked. A small or unfinished run does not shrink the set."""
    finished = [summary for summary in summaries if not summary.caveats.is_unfinished] or list(summaries)
    most = max(len(summary.outcomes) for summary in finished)
    deciding = [summary for summary in finished if len(summary.outcomes) >= _SMALL_RUN * most]
    if len(deciding) < fewest_runs:
        deciding = sorted(summaries, key=lambda summary: -len(summary.outcomes))[:fewest_runs]
    return sorted(set.intersection(*(set(summary.outcomes) for summary in deciding)))


def _standing(summary: Summary, examples: list[str], place: int, total: float) -> Standing:
    scored = [summary.examples.numbers[example] for example in examples if example in summary.examples.numbers]
    if not scored:
        return Standing(summary, place, None, None, None, 0.0, 0.0)
    rows, floors = summary.rows, summary.examples.floors
    return Standing(
        summary,
        place,
        reward=estimate(summary.rewards[scored]),
        passed=estimate(rows.per_example(summary.passed)[scored]),
        floor=None if floors is None else estimate(floors[scored]),
        coverage=len(scored) / len(examples),
        ranked_by=total / len(examples),
    )


def rank(summaries: Sequence[Summary], fewest_runs: int = 1, extras: Collection[Summary] = ()) -> Ranking:
    """Ranks `summaries` on the examples of at least `fewest_runs` of them. What a run lacks of those counts as 0.

    Runs among `extras` are ranked too, but have no say in the examples.
    """
    deciding = [summary for summary in summaries if summary not in extras]
    examples = _ranked_examples(deciding or summaries, fewest_runs)
    totals = {}
    for summary in summaries:
        outcomes = summary.outcomes
        lowest_rewards = [outcomes[example].lowest for example in examples if example in outcomes]
        totals[summary] = round(float(np.sum(lowest_rewards)), 9)
    in_order = sorted(summaries, key=lambda summary: -totals[summary])
    standings = []
    for summary in in_order:
        better = sum(total > totals[summary] for total in totals.values())
        standings.append(_standing(summary, examples, better + 1, totals[summary]))
    pairs = {}
    for higher, lower in combinations(in_order, 2):
        pairs[higher, lower] = Pair.of(higher.outcomes, lower.outcomes)
    judged_pairs = {}
    for runs, judgement in zip(pairs, judge(list(pairs.values())), strict=True):
        judged_pairs[runs] = pairs[runs], judgement
    return Ranking(examples, standings, judged_pairs)


def beats_guessing(summary: Summary) -> bool | None:
    """Whether a run is significantly above its blind floor, even if its failed rollouts were all wrong."""
    floors = summary.examples.floors
    if floors is None:
        return None
    gains = np.array([summary.outcomes[example].lowest for example in summary.examples.numbers]) - floors
    never_scored = len(summary.outcomes) - len(gains)
    return p_of_gain(np.append(gains, [-floors.mean()] * never_scored)) < ALPHA
