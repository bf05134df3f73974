"""A model's results on several questions about the same scenes: side by side, and how they hang together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from visgeo.analysis.leaderboard import Entry, Leaderboard, Row, gain_of
from visgeo.analysis.summary import Summary
from visgeo.stats.estimates import Estimate, estimate


@dataclass(frozen=True)
class Skill:
    """How a model did on one question."""

    entry: str  # its column of the leaderboard
    name: str  # the environment and the question, or the column's name where that would be ambiguous
    reward: Estimate | None
    floor: float | None
    above_floor: Estimate | None  # (reward - floor) / (1 - floor)


@dataclass(frozen=True)
class Link:
    """How a model did on the question `asked`, on the scenes where it got `given` right and where it got that wrong."""

    asked: str  # the name of a skill
    given: str  # the name of a question
    right_where_right: Estimate | None  # the share of wholly right answers; None if there is no such scene
    right_where_wrong: Estimate | None
    reward_where_right: Estimate | None
    reward_where_wrong: Estimate | None


@dataclass(frozen=True)
class Profile:
    """The skills of one row of the leaderboard."""

    label: str
    skills: list[Skill]
    links: list[Link]


def _share_scenes(first: Summary, second: Summary) -> bool:
    """Whether two runs ask different questions of data in which an id means the same scene."""
    without_question = {"question": None}
    is_same_data = first.data_identity | without_question == second.data_identity | without_question
    is_same_subset = first.provenance.subset == second.provenance.subset
    return is_same_data and is_same_subset and first.question.name != second.question.name


def _link(name: str, asked: Summary, given: Summary) -> Link | None:
    """Pairs the two runs by id. A scene counts as right under `given` if most of its rollouts are."""
    shared = [scene for scene in asked.examples.numbers if scene in given.examples.numbers]
    if not shared:
        return None
    in_asked = [asked.examples.numbers[scene] for scene in shared]
    in_given = [given.examples.numbers[scene] for scene in shared]
    passes = asked.rows.per_example(asked.passed)[in_asked]
    rewards = asked.rewards[in_asked]
    was_right = given.rows.per_example(given.passed)[in_given] > 0.5
    was_wrong = np.logical_not(was_right)
    return Link(
        name,
        given.question.name,
        right_where_right=estimate(passes[was_right]),
        right_where_wrong=estimate(passes[was_wrong]),
        reward_where_right=estimate(rewards[was_right]),
        reward_where_wrong=estimate(rewards[was_wrong]),
    )


def _place_of(summary: Summary) -> tuple[str, int]:
    """Sorts runs by environment, and then as it lists its questions, the default first."""
    return summary.benchmark.name, list(summary.benchmark.questions).index(summary.question.name)


def _links(names: dict[Summary, str]) -> list[Link]:
    """Links each of the sorted runs to the first one on its scenes, which asks the default question if any does."""
    links = []
    scored = [run for run in names if run.rows]
    for position, given in enumerate(scored):
        for asked in scored[:position]:
            link = _link(names[asked], asked, given) if _share_scenes(asked, given) else None
            if link is not None:
                links.append(link)
                break
    return links


def _profile(row: Row, entries: Sequence[Entry]) -> Profile | None:
    run_on = {name: score.standing.summary for name, score in row.scores.items()}
    own_entries = [entry for entry in entries if entry.name in run_on]
    own_entries.sort(key=lambda entry: _place_of(run_on[entry.name]))
    runs = [run_on[entry.name] for entry in own_entries]
    names = [f"{run.benchmark.name}: {run.question.name}" for run in runs]
    if len(set(names)) < len(names):
        names = [entry.name for entry in own_entries]
    links = _links(dict(zip(runs, names, strict=True)))
    if not links:
        return None
    skills = []
    for entry, name in zip(own_entries, names, strict=True):
        gain = gain_of(row, entry)
        reward = row.scores[entry.name].standing.reward
        skills.append(Skill(entry.name, name, reward, entry.floor, gain.estimate if gain else None))
    return Profile(row.label, skills, links)


def profiles_of(board: Leaderboard) -> list[Profile]:
    """The profile of each model on `board` that was asked several questions about the same scenes."""
    profiles = [_profile(row, board.entries) for row in board.rows]
    return [profile for profile in profiles if profile is not None]
