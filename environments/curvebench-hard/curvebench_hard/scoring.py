"""Grades a predicted tree. docs/scoring.md has the rules."""

from collections.abc import Mapping
from typing import Any

from curvebench_hard.parsing import read_answer
from visgeo.answers import Reply, require_switches
from visgeo.trees import same_rooted, same_unrooted, similarity, tree_from_truth

SCORING_VERSION = 1
TREE_WEIGHT = 0.7
COUNT_WEIGHT = 0.3


def score(reply: Reply, truth: Any, *, starts_in_think: bool = False, partial_credit: bool = False) -> dict[str, float]:
    """`reward` and its parts for `reply`, where `truth` is a list of `[parent, child]` edges under region 0."""
    require_switches(starts_in_think=starts_in_think, partial_credit=partial_credit)
    true_tree = tree_from_truth(truth)
    answer = read_answer(reply, starts_in_think)
    tree = answer.tree() if answer else None
    rooted = tree is not None and same_rooted(tree, true_tree)
    counted = answer is not None and answer.curves == str(len(true_tree) - 1)
    scores = {
        "tree_reward": float(rooted),
        "node_count_reward": float(counted),
        "unrooted_tree_match": float(rooted or (tree is not None and same_unrooted(tree, true_tree))),
        "format_reward": float(answer is not None),
    }
    credit = float(rooted)
    if partial_credit:
        credit = scores["tree_similarity"] = similarity(tree, true_tree) if tree else 0.0
    return {"reward": TREE_WEIGHT * credit + COUNT_WEIGHT * counted, **scores}


def weights(options: Mapping[str, Any]) -> dict[str, float]:
    exact = {
        "tree_reward": TREE_WEIGHT,
        "node_count_reward": COUNT_WEIGHT,
        "unrooted_tree_match": 0.0,
        "format_reward": 0.0,
    }
    return exact | {"tree_reward": 0.0, "tree_similarity": TREE_WEIGHT} if options["partial_credit"] else exact


def parse(reply: str, options: Mapping[str, Any]) -> str | None:
    answer = read_answer(reply, options["starts_in_think"])
    return "\n".join([answer.curves, *(f"{high} {low}" for low, high in answer.edges)]) if answer else None
