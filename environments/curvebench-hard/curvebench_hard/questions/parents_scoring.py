"""Reads and grades an answer to `parents`. docs/questions.md has the rules."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from curvebench_hard.parsing import blocks_of_lines
from visgeo.answers import Reply, require_switches
from visgeo.trees import tree_from_truth

PASS_METRIC = "all_parents_right"

# For each child that a reply names, every parent that it gives. Numbers stay text, as they may be of any length.
Parents = dict[str, set[str]]


def read_parents(reply: Reply, starts_in_think: bool = False) -> Parents | None:
    """The `child parent` lines in the last answer block of `reply` that has any, or None."""
    for _, pairs in blocks_of_lines(reply, starts_in_think):
        parents: Parents = {}
        for child, parent in pairs:
            parents.setdefault(child, set()).add(parent)
        if parents:
            return parents
    return None


def wrong_regions(answer: Parents, truth: Iterable[Sequence[int]]) -> list[int]:
    """The regions to which `answer` does not give just their true parent."""
    return [child for parent, child in truth if answer.get(str(child)) != {str(parent)}]


def score(reply: Reply, truth: Any, *, starts_in_think: bool = False) -> dict[str, float]:
    """Scores a reply against the `[parent, child]` edges in `truth`, which use the picture's numbers.

    Returns:
        `reward` and `parent_accuracy`, which are the right regions over all regions, those that the reply invents
        included; `all_parents_right`; and `format_reward`.
    """
    require_switches(starts_in_think=starts_in_think)
    tree_from_truth(truth)  # raises for anything but a tree
    answer = read_parents(reply, starts_in_think)
    accuracy = 0.0
    if answer is not None:
        regions = answer.keys() | {str(child) for _, child in truth}
        accuracy = (len(truth) - len(wrong_regions(answer, truth))) / len(regions)
    return {
        "reward": accuracy,
        "parent_accuracy": accuracy,
        PASS_METRIC: float(accuracy == 1),
        "format_reward": float(answer is not None),
    }


def weights(options: Mapping[str, Any]) -> dict[str, float]:
    """The weight of each metric in the reward."""
    return {"parent_accuracy": 1.0, PASS_METRIC: 0.0, "format_reward": 0.0}


def parse(reply: Reply, options: Mapping[str, Any]) -> str | None:
    """The lines that `score` reads in `reply`, in order of child, or None."""
    answer = read_parents(reply, options.get("starts_in_think", False))
    if answer is None:
        return None
    lines = []
    for child in sorted(answer, key=lambda number: (len(number), number)):
        lines += [f"{child} {parent}" for parent in sorted(answer[child])]
    return "\n".join(lines)


def write_parents(edges: Iterable[Sequence[int]], options: Mapping[str, Any] | None = None) -> str:
    """Writes `[parent, child]` edges as the prompt asks for them."""
    lines = [f"{child} {parent}" for parent, child in edges]
    return "\n".join(["<answer>", *lines, "</answer>"])
