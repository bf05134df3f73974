"""Ranks runs, and tests their differences on the examples that they share."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from visgeo.errors import VisgeoError
from visgeo.report.view import Cell, Table
from visgeo.runs.stats import estimate, paired_difference
from visgeo.runs.summary import Summary, data_identity, reward_options


@dataclass(frozen=True)
class Comparison:
    title: str
    notes: list[str]
    tables: list[Table]
    flipped: dict[str, dict[str, list[str]]]  # by pair: the examples that only one of the two passes


def _refuse_unlike(one: Summary, other: Summary) -> None:
    for describe in (data_identity, reward_options):
        mine, theirs = describe(one.info), describe(other.info)
        for name in mine | theirs:
            if mine.get(name) != theirs.get(name):
                scoring = describe is reward_options or name == "scoring_version"
                raise VisgeoError(
                    f"The runs differ in {'scoring' if scoring else 'data'}: {name} is {mine.get(name)!r} in "
                    f"{one.run.folder} and {theirs.get(name)!r} in {other.run.folder}. "
                    + ("Make them alike with `visgeo rescore`." if scoring else "Run both on the same data.")
                )


def _names(summaries: Sequence[Summary]) -> list[str]:
    models = Counter(summary.run.model for summary in summaries)
    names = [one.run.model + (f" ({one.run.folder.name})" if models[one.run.model] > 1 else "") for one in summaries]
    return names if len(set(names)) == len(names) else [f"{one.run.model} ({one.run.folder})" for one in summaries]


def _compare(summaries: Sequence[Summary]) -> Comparison:
    first = summaries[0]
    for summary in summaries:
        if not summary.example_ids:
            raise VisgeoError(f"Every rollout of {summary.run.folder} ended in an API error. Run it again.")
    for summary in summaries:
        _refuse_unlike(first, summary)
    shared = sorted(name for name in first.example_ids if all(name in one.example_ids for one in summaries))
    if not shared:
        raise VisgeoError("The runs share no example. Run them with the same split, seed and subset.")
    for name in shared:
        if len({one.truth_hash(name) for one in summaries}) > 1:
            raise VisgeoError(
                f"The runs differ in data: example {name} has another truth in each. Run both on the same data."
            )

    by_name = dict(zip(_names(summaries), summaries, strict=True))
    rewards, passes = {}, {}
    for name, one in by_name.items():
        positions = [one.example_ids[example] for example in shared]
        rewards[name] = one.rows.per_example(one.rows["reward"])[positions]
        passes[name] = one.rows.per_example(one.passed)[positions]
    ranked = sorted(by_name, key=lambda name: -rewards[name].mean())
    leaderboard: dict[str, dict[str, Cell]] = {
        name: {
            "rank": 1 + sum(bool(other.mean() > rewards[name].mean()) for other in rewards.values()),
            "reward": estimate(rewards[name]),
            "pass@1": estimate(passes[name]),
            "api_errors": by_name[name].counts["api_error"],
        }
        for name in ranked
    }
    differences: dict[str, dict[str, Cell]] = {}
    flipped = {}
    for better, worse in combinations(ranked, 2):
        difference, p_value = paired_difference(rewards[better] - rewards[worse])
        mostly = passes[better] > 0.5, passes[worse] > 0.5
        gained, lost = ([shared[at] for at in np.flatnonzero(a & ~b)] for a, b in (mostly, mostly[::-1]))
        flipped[pair := f"{better} vs {worse}"] = {"only_first_passes": gained, "only_second_passes": lost}
        differences[pair] = {
            "difference": difference,
            "p_value": p_value,
            "verdict": "real" if p_value < 0.05 else "within noise",
            "only_first_passes": len(gained),
            "only_second_passes": len(lost),
        }
    note = (
        "Paired by example. An example passes if most of its rollouts do. "
        "The p-values are not corrected for the number of pairs."
    )
    return Comparison(
        f"{first.benchmark.name}, {first.data}",
        [f"{name}: {text}" for name, one in by_name.items() for text in one.all_notes],
        [
            Table("leaderboard", "Leaderboard", leaderboard, f"On the {len(shared):,} examples that all runs scored."),
            Table("differences", "Differences in reward", differences, note),
        ],
        flipped,
    )


def compare(summaries: Sequence[Summary]) -> list[Comparison]:
    """One comparison or, where every run is of the same group of environments, one for each."""
    runs = {summary.run.path for summary in summaries}
    if len(runs) < 2:
        raise VisgeoError("A comparison needs two runs or more. Name another, or use `visgeo report`.")
    by_environment = defaultdict(list)
    for summary in summaries:
        by_environment[summary.benchmark.name].append(summary)
    if all({one.run.path for one in group} == runs for group in by_environment.values()):
        return [_compare(group) for group in by_environment.values()]
    raise VisgeoError(f"The runs are of different environments: {', '.join(by_environment)}. Name runs of one.")
