"""Compares runs: one comparison for each set of data that two or more of them are on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from visgeo.analysis.labels import data_differences, differing, labels, made_unique, task_parts
from visgeo.analysis.pairs import Pair
from visgeo.analysis.ranking import Ranking, by_entry, grouped, rank
from visgeo.analysis.summary import Summary
from visgeo.errors import VisgeoError, log
from visgeo.looks import ORIGINAL
from visgeo.runs.identity import first_difference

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
                first_reward = first.outcomes[example].reward or 0.0
                second_reward = second.outcomes[example].reward or 0.0
                changes.append(Change(example, first_reward, second_reward))
    return changes


@dataclass(frozen=True)
class Comparison:
    """Runs on the same data, ranked and judged pair by pair."""

    ranking: Ranking
    detail: str  # the settings that tell this data from that of other comparisons
    labels: dict[Summary, str]  # what each run is called
    keys: dict[Summary, str]  # what stands for each run under `--json`

    def key_of(self, first: Summary, second: Summary) -> str:
        """The key under which `--json` lists a pair of runs."""
        return f"{self.keys[first]} vs {self.keys[second]}"

    @cached_property
    def flipped(self) -> dict[str, dict[str, list[str]]]:
        """For each pair, the examples that only its first run passes, and those that only its second does."""
        flipped = {}
        for (first, second), (pair, _) in self.ranking.pairs.items():
            flipped[self.key_of(first, second)] = _flips(first, second, pair)
        return flipped

    @cached_property
    def changes(self) -> dict[str, list[Change]]:
        """For each pair, in the order of `ranking.pairs`, the examples whose rewards differ most."""
        changes = {}
        for (first, second), (pair, _) in self.ranking.pairs.items():
            changes[self.key_of(first, second)] = largest_changes(first, second, pair)
        return changes


def _unlike(summary: Summary, other: Summary) -> VisgeoError:
    places = summary.run.location, other.run.location
    if summary.question is not other.question:
        return VisgeoError(
            f"The runs ask different questions: {summary.question.name!r} in {places[0]} and "
            f"{other.question.name!r} in {places[1]}. Name two runs of one."
        )
    in_data = data_differences(summary, other.data_identity)
    for kind, difference, way_out in (
        ("data", in_data[0] if in_data else None, "Run both on the same data."),
        ("scoring", first_difference(summary.scoring_identity, other.scoring_identity), "Use `visgeo rescore`."),
    ):
        if difference:
            name, mine, theirs = difference
            return VisgeoError(
                f"The runs differ in {kind}: {name} is {mine!r} in {places[0]} and {theirs!r} in {places[1]}. {way_out}"
            )
    return VisgeoError("The runs share no example. Run them with the same split, seed and subset.")


def _why_alone(summary: Summary, summaries: Sequence[Summary]) -> VisgeoError:
    def distance(other: Summary) -> tuple[bool, bool, int]:
        """The run that was meant as the match asks the same question, and is seldom of the same model."""
        differences = data_differences(summary, other.data_identity)
        return other.question is not summary.question, other.run.model == summary.run.model, len(differences)

    others = [other for other in summaries if other is not summary and other.benchmark is summary.benchmark]
    if others:
        return _unlike(summary, min(others, key=distance))
    names = ", ".join(dict.fromkeys(other_run.benchmark.name for other_run in summaries))
    return VisgeoError(f"The runs are of different environments: {names}. Name two runs of one.")


def _check_truth(summaries: Sequence[Summary]) -> None:
    hashes: dict[str, int | None] = {}
    for summary in summaries:
        for example in summary.examples.numbers:
            if hashes.setdefault(example, summary.truth_hash(example)) != summary.truth_hash(example):
                raise VisgeoError(
                    f"The runs differ in data: example {example} has another truth in each. Run both on the same data."
                )


def _flips(first: Summary, second: Summary, pair: Pair) -> dict[str, list[str]]:
    flips: dict[str, list[str]] = {"only_first_passes": [], "only_second_passes": []}
    first_passes = first.rows.per_example(first.passed) > 0.5
    second_passes = second.rows.per_example(second.passed) > 0.5
    for example in pair.ids:
        in_first = first_passes[first.examples.numbers[example]]
        in_second = second_passes[second.examples.numbers[example]]
        if in_first and not in_second:
            flips["only_first_passes"].append(example)
        elif in_second and not in_first:
            flips["only_second_passes"].append(example)
    return flips


def _compare(summaries: Sequence[Summary], detail: str) -> Comparison:
    _check_truth(summaries)
    ranking = rank(summaries, fewest_runs=2)
    if not ranking.examples:
        raise _unlike(*summaries[:2])
    models = [summary.run.model for summary in summaries]
    keys = dict(zip(summaries, made_unique(models, summaries), strict=True))
    return Comparison(ranking, detail, labels(summaries), keys)


def _comparable_groups(summaries: Sequence[Summary]) -> list[list[Summary]]:
    """Groups the runs to compare. Those that chose examples differently join if they have no closer match."""
    entries = by_entry(summaries)
    groups, alone = [], []
    for group in entries:
        if len(group) > 1:
            groups.append(group)
        else:
            alone.append(group[0])
    for group in grouped(alone, lambda summary: (summary.data_identity, summary.scoring_identity)):
        asked = [set(summary.outcomes) for summary in group]
        if len(group) > 1 and set.intersection(*asked):
            groups.append(group)
    return groups


def _variant_among(summary: Summary, others: Sequence[Summary]) -> dict[str, Any]:
    """The run's variant. A generator leaves the original look out of it, but beside other looks that needs a name."""
    variant = dict(summary.provenance.variant)
    if summary.provenance.source == "builtin" and any("look" in other.provenance.variant for other in others):
        variant.setdefault("look", ORIGINAL)
    return variant


def entry_details(groups: Sequence[Sequence[Summary]]) -> list[str]:
    """For each of `groups`, its task if that is not the usual one, and what tells it from its environment's others."""
    details: dict[Summary, str] = {}
    first_runs = [group[0] for group in groups]
    for of_environment in grouped(first_runs, lambda summary: summary.benchmark.name):
        settings = []
        for summary in of_environment:
            origin = {"question": summary.question.name, "data": summary.provenance.dataset}
            variant = _variant_among(summary, of_environment)
            settings.append(origin | variant | summary.selection | summary.scoring_identity)
        written = differing(settings)
        if len(set(written)) < len(written):
            for own, summary in zip(settings, of_environment, strict=True):
                own["revision"] = summary.provenance.revision[:12]
            written = differing(settings)
        for summary, detail in zip(of_environment, written, strict=True):
            details[summary] = ", ".join(filter(None, [*task_parts(summary, unless_in=detail), detail]))
    return [details[group[0]] for group in groups]


def compare(summaries: Sequence[Summary]) -> list[Comparison]:
    """A comparison for each set of data that two or more of `summaries` are on. The others get a warning."""
    if len({summary.run.path for summary in summaries}) < 2:
        raise VisgeoError("A comparison needs two runs or more. Name another, or use `visgeo report`.")
    scored = [summary for summary in summaries if summary.examples.numbers]
    groups = _comparable_groups(scored)
    compared = set().union(*groups)
    for summary in sorted(summaries, key=lambda candidate: candidate in scored):
        if summary in compared:
            continue
        retry = summary.run.how_to_retry()
        reason = VisgeoError(f"Every rollout of {summary.run.location} ended in an API error. {retry}")
        if summary in scored:
            reason = _why_alone(summary, scored)
        if not groups:
            raise reason
        log.warning("%s is compared with no other run. %s", summary.run.location, reason)
    comparisons = []
    for group, detail in zip(groups, entry_details(groups), strict=True):
        comparisons.append(_compare(group, detail))
    return comparisons
