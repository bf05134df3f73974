"""Compares runs: one comparison for each set of data that two or more of them are on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from visgeo.errors import VisgeoError, log
from visgeo.runs.conclusions import marks_of
from visgeo.runs.identity import first_difference
from visgeo.runs.labels import differing, labels, made_unique, with_detail
from visgeo.runs.pairs import NO_VERDICT, Pair
from visgeo.runs.ranking import LOW_COVERAGE, Ranking, by_entry, grouped, rank
from visgeo.runs.summary import Summary
from visgeo.view import Cell, Table

_DIFFERENCES_NOTE = (
    "Each pair is judged on the examples that both scored. An example passes if most of its rollouts do. "
    '"p adjusted" allows for the number of pairs, by Holm\'s method. '
    f'"{NO_VERDICT}" means that the requests that failed could change the answer.'
)


_CHANGES_EACH_WAY = 8


class Change(NamedTuple):
    """An example, with the mean reward of each of two runs."""

    id: str
    first: float
    second: float


def largest_changes(first: Summary, second: Summary, pair: Pair) -> list[Change]:
    """The examples on which `first` gains most over `second`, and then those on which it loses most."""
    changes = []
    for gains in (pair.differences, -pair.differences):
        for at in np.argsort(-gains, kind="stable")[:_CHANGES_EACH_WAY]:
            example = pair.ids[at]
            if gains[at] > 1e-9:
                changes.append(Change(example, *(one.outcomes[example].reward or 0.0 for one in (first, second))))
    return changes


@dataclass(frozen=True)
class Comparison:
    title: str
    data: str
    notes: list[str]
    tables: list[Table]
    flipped: dict[str, dict[str, list[str]]]  # by pair: the examples that only one of the two passes
    changes: dict[str, list[Change]]  # by pair, in the order of `ranking.pairs`
    ranking: Ranking
    labels: dict[Summary, str]


def _unlike(one: Summary, other: Summary) -> VisgeoError:
    places = one.run.location, other.run.location
    for kind, difference, way_out in (
        ("data", first_difference(one.data_identity, other.data_identity), "Run both on the same data."),
        ("scoring", first_difference(one.scoring_identity, other.scoring_identity), "Use `visgeo rescore`."),
    ):
        if difference:
            name, mine, theirs = difference
            return VisgeoError(
                f"The runs differ in {kind}: {name} is {mine!r} in {places[0]} and {theirs!r} in {places[1]}. {way_out}"
            )
    return VisgeoError("The runs share no example. Run them with the same split, seed and subset.")


def _why_alone(summary: Summary, summaries: Sequence[Summary]) -> VisgeoError:
    for other in summaries:
        if other is not summary and other.benchmark is summary.benchmark:
            return _unlike(summary, other)
    names = ", ".join(dict.fromkeys(one.benchmark.name for one in summaries))
    return VisgeoError(f"The runs are of different environments: {names}. Name two runs of one.")


def _check_truth(summaries: Sequence[Summary]) -> None:
    hashes: dict[str, int] = {}
    for summary in summaries:
        for example in summary.example_ids:
            if hashes.setdefault(example, summary.truth_hash(example)) != summary.truth_hash(example):
                raise VisgeoError(
                    f"The runs differ in data: example {example} has another truth in each. Run both on the same data."
                )


def _flips(first: Summary, second: Summary, pair: Pair) -> dict[str, list[str]]:
    flips: dict[str, list[str]] = {"only_first_passes": [], "only_second_passes": []}
    first_passes, second_passes = (one.rows.per_example(one.passed) > 0.5 for one in (first, second))
    for example in pair.ids:
        passes = first_passes[first.example_ids[example]], second_passes[second.example_ids[example]]
        if passes[0] != passes[1]:
            flips["only_first_passes" if passes[0] else "only_second_passes"].append(example)
    return flips


def _compare(summaries: Sequence[Summary], detail: str) -> Comparison:
    _check_truth(summaries)
    ranking = rank(summaries, fewest_runs=2)
    if not ranking.examples:
        raise _unlike(*summaries[:2])
    keys = dict(zip(summaries, made_unique([one.run.model for one in summaries], summaries), strict=True))
    named = labels(summaries)
    notes = [f"{named[one]}: {note}" for one in summaries for note in one.notes]
    leaderboard: dict[str, dict[str, Cell]] = {}
    for standing in ranking.standings:
        summary = standing.summary
        leaderboard[keys[summary]] = {
            "label": named[summary],
            "rank": standing.rank,
            "reward": standing.reward,
            "pass@1": standing.passed,
            "api_errors": summary.counts["api_error"],
            "coverage": standing.coverage,
            "marks": "; ".join(marks_of(summary)),
        }
        if standing.coverage < LOW_COVERAGE:
            notes.append(f"{named[summary]}: Low coverage. It scored only {standing.coverage:.0%} of the examples.")
    differences: dict[str, dict[str, Cell]] = {}
    flipped, changes = {}, {}
    for (first, second), (pair, judgement) in ranking.pairs.items():
        key = f"{keys[first]} vs {keys[second]}"
        flipped[key] = _flips(first, second, pair)
        label = f"{named[first]} vs {named[second]}"
        counts = {side: len(examples) for side, examples in flipped[key].items()}
        differences[key] = {"label": label, "difference": pair.difference, **vars(judgement), **counts}
        changes[key] = largest_changes(first, second, pair)
    note = f"On {len(ranking.examples):,} examples. For the rank, a rollout that failed or is missing counts as 0."
    tables = [
        Table("leaderboard", "Leaderboard", leaderboard, note),
        Table("differences", "Differences in reward", differences, _DIFFERENCES_NOTE),
    ]
    data = f"{summaries[0].benchmark.name}, {summaries[0].data}"
    return Comparison(with_detail(data, detail), data, notes, tables, flipped, changes, ranking, named)


def _comparable_groups(summaries: Sequence[Summary]) -> list[list[Summary]]:
    """Runs that chose their examples differently are still compared, if they have no closer match."""
    entries = by_entry(summaries)
    groups = [group for group in entries if len(group) > 1]
    alone = [group[0] for group in entries if len(group) == 1]
    for group in grouped(alone, lambda one: (one.data_identity, one.scoring_identity)):
        if len(group) > 1 and set.intersection(*(set(one.outcomes) for one in group)):
            groups.append(group)
    return groups


def entry_details(groups: Sequence[Sequence[Summary]]) -> list[str]:
    """For each of `groups`, the settings that tell it from the other groups of its environment."""
    details: dict[Summary, str] = {}
    for firsts in grouped([group[0] for group in groups], lambda one: one.benchmark.name):
        settings = []
        for one in firsts:
            origin = {"data": one.provenance.dataset}
            settings.append(origin | one.provenance.variant | one.selection | one.scoring_identity)
        written = differing(settings)
        if len(set(written)) < len(written):
            revisions = [{"revision": one.provenance.revision[:12]} for one in firsts]
            written = differing([own | revision for own, revision in zip(settings, revisions, strict=True)])
        details |= dict(zip(firsts, written, strict=True))
    return [details[group[0]] for group in groups]


def compare(summaries: Sequence[Summary]) -> list[Comparison]:
    """A comparison for each set of data that two or more of `summaries` are on. The others get a warning."""
    if len({summary.run.path for summary in summaries}) < 2:
        raise VisgeoError("A comparison needs two runs or more. Name another, or use `visgeo report`.")
    scored = [summary for summary in summaries if summary.example_ids]
    groups = _comparable_groups(scored)
    compared = {summary for group in groups for summary in group}
    for summary in sorted(summaries, key=lambda one: one in scored):
        if summary in compared:
            continue
        reason = VisgeoError(f"Every rollout of {summary.run.location} ended in an API error. Run it again.")
        if summary in scored:
            reason = _why_alone(summary, scored)
        if not groups:
            raise reason
        log.warning("%s is compared with no other run. %s", summary.run.location, reason)
    return [_compare(group, detail) for group, detail in zip(groups, entry_details(groups), strict=True)]
