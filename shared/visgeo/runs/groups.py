"""A run's rewards by difficulty level and by look."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from visgeo.estimates import Estimate, Rows, estimate
from visgeo.view import Cell, Table

# The facts that generators give their examples, with the word for each in a title.
GROUPING_FACTS = {"difficulty": "level", "look": "look"}


@dataclass(frozen=True)
class Group:
    examples: int
    reward: Estimate | None
    passed: Estimate | None
    mixed: Estimate | None  # the share of examples whose rollouts differ in reward; None with one rollout each


def column_of(fact: str) -> str:
    """The name under which a summary keeps `fact`, apart from what its view measures."""
    return f"fact:{fact}"


def _mixed_share(rows: Rows, where: Any) -> Estimate | None:
    example, rewards = rows.example[where], rows["reward"][where]
    tries = np.bincount(example)
    lowest, highest = np.full(len(tries), np.inf), np.full(len(tries), -np.inf)
    np.minimum.at(lowest, example, rewards)
    np.maximum.at(highest, example, rewards)
    return estimate((highest - lowest)[tries > 1] > 1e-9)


def groups_by(fact: str, rows: Rows, passed: Any) -> dict[str, Group]:
    """The figures for each value that `fact` has among `rows`."""
    values = rows[column_of(fact)]
    groups = {}
    for value in np.unique(values[values != ""]).tolist():
        where = values == value
        reward, passes = rows.mean(rows["reward"], where), rows.mean(passed, where)
        groups[value] = Group(len(np.unique(rows.example[where])), reward, passes, _mixed_share(rows, where))
    return groups


def table_of(fact: str, groups: dict[str, Group]) -> Table:
    has_groups = any(group.mixed for group in groups.values())
    rows: dict[str, dict[str, Cell]] = {}
    for value, group in groups.items():
        rows[value] = {"examples": group.examples, "reward": group.reward, "pass@1": group.passed}
        if has_groups:
            rows[value]["rewards_differ"] = group.mixed
    return Table(f"by_{GROUPING_FACTS[fact]}", f"Reward by {GROUPING_FACTS[fact]}", rows)
