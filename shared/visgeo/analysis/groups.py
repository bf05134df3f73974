"""A run's rewards by difficulty level and by look."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from visgeo.stats.estimates import Estimate, Floats, Rows, estimate

# The facts that generators give their examples, with the word for each in a title.
GROUPING_FACTS = {"difficulty": "level", "look": "look"}
# The least gap between the best and the worst rollout of an example that is more than jitter in a box's edges.
USEFUL_SPREAD = 0.1


@dataclass(frozen=True)
class Group:
    """The figures of a run's examples that share one difficulty level or one look."""

    examples: int
    reward: Estimate | None
    passed: Estimate | None
    mixed: Estimate | None  # the share of examples whose rollouts differ in reward; None with one rollout each
    far_apart: Estimate | None  # the share whose rollouts differ by `USEFUL_SPREAD` or more


def column_of(fact: str) -> str:
    """The name under which a summary keeps `fact`, apart from what its view measures."""
    return f"fact:{fact}"


def _spreads(rows: Rows, where: Any) -> Floats:
    """The best reward less the worst, for each example with several rollouts."""
    example, rewards = rows.example[where], rows["reward"][where]
    tries = np.bincount(example)
    lowest, highest = np.full(len(tries), np.inf), np.full(len(tries), -np.inf)
    np.minimum.at(lowest, example, rewards)
    np.maximum.at(highest, example, rewards)
    return (highest - lowest)[tries > 1].round(9)


def groups_by(fact: str, rows: Rows, passed: Any) -> dict[str, Group]:
    """The figures for each value that `fact` has among `rows`."""
    values = rows[column_of(fact)]
    groups = {}
    for value in np.unique(values[values != ""]).tolist():
        where = values == value
        reward, passes = rows.mean(rows["reward"], where), rows.mean(passed, where)
        spreads = _spreads(rows, where)
        shares = estimate(spreads > 0), estimate(spreads >= USEFUL_SPREAD)
        groups[value] = Group(len(np.unique(rows.example[where])), reward, passes, *shares)
    return groups
