"""Ranks runs that are on the same data, and judges each pair of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from visgeo.estimates import Estimate, estimate
from visgeo.runs.pairs import Judgement, Pair, judge
from visgeo.runs.summary import Summary

LOW_COVERAGE = 0.95  # of the examples that runs are ranked on

_SMALL_RUN = 0.8  # of the largest run's examples


def grouped(summaries: Sequence[Summary], key: Callable[[Summary], Any]) -> list[list[Summary]]:
    """`summaries` in groups of equal `key`, in order of first appearance."""
    groups: list[list[Summary]] = []
    for summary in summaries:
        group = next((group for group in groups if key(group[0]) == key(summary)), None)
        if group is None:
            groups.append([summary])
        else:
            group.append(summary)
    return groups


def by_entry(summaries: Sequence[Summary]) -> list[list[Summary]]:
    """`summaries` in groups that were asked the same examples and scored alike."""
    return grouped(summaries, lambda one: (one.data_identity, one.selection, one.scoring_identity))


@dataclass(frozen=True)
class Standing:
    summary: Summary
    rank: int
    reward: Estimate | None
    passed: Estimate | None
    floor: Estimate | None
    coverage: float  # the share of the ranked examples that it scored


@dataclass(frozen=True)
class Ranking:
    examples: list[str]
    standings: list[Standing]  # the best first
    pairs: dict[tuple[Summary, Summary], tuple[Pair, Judgement]]  # the higher in rank first


def _ranked_examples(summaries: Sequence[Summary], fewest_runs: int) -> list[str]:
    """Those that all runs were asked. A small or unfinished run does not shrink the set for the others."""
    finished = [one for one in summaries if not one.is_unfinished] or list(summaries)
    most = max(len(one.outcomes) for one in finished)
    deciding = [one for one in finished if len(one.outcomes) >= _SMALL_RUN * most]
    if len(deciding) < fewest_runs:
        deciding = sorted(summaries, key=lambda one: -len(one.outcomes))[:fewest_runs]
    return sorted(set.intersection(*(set(one.outcomes) for one in deciding)))


def _standing(summary: Summary, examples: list[str], place: int) -> Standing:
    scored = [summary.example_ids[example] for example in examples if example in summary.example_ids]
    if not scored:
        return Standing(summary, place, None, None, None, 0.0)
    rows, floors = summary.rows, summary.floor_by_example
    return Standing(
        summary,
        place,
        reward=estimate(rows.per_example(rows["reward"])[scored]),
        passed=estimate(rows.per_example(summary.passed)[scored]),
        floor=None if floors is None else estimate(floors[scored]),
        coverage=len(scored) / len(examples),
    )


def rank(summaries: Sequence[Summary], fewest_runs: int = 1) -> Ranking:
    """Ranks `summaries` on the examples of at least `fewest_runs` of them. What a run lacks of those counts as 0."""
    examples = _ranked_examples(summaries, fewest_runs)
    totals = {}
    for summary in summaries:
        outcomes = summary.outcomes
        totals[summary] = round(float(np.sum([outcomes[one].lowest for one in examples if one in outcomes])), 9)
    in_order = sorted(summaries, key=lambda summary: -totals[summary])
    standings = []
    for summary in in_order:
        better = sum(total > totals[summary] for total in totals.values())
        standings.append(_standing(summary, examples, better + 1))
    pairs = {(one, other): Pair.of(one.outcomes, other.outcomes) for one, other in combinations(in_order, 2)}
    judgements = judge(list(pairs.values()))
    return Ranking(examples, standings, dict(zip(pairs, zip(pairs.values(), judgements, strict=True), strict=True)))
