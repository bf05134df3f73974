"""Grades a predicted tree. docs/scoring.md has the rules."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from curvebench_hard.parsing import Answer, read_answer
from curvebench_hard.published import read_published
from visgeo.answers import MAX_ITEMS, Reply, require_switches
from visgeo.errors import VisgeoError, brief, suggestion
from visgeo.package import for_any_question
from visgeo.trees import same_rooted, same_unrooted, shape_name, similarity, tree_from_truth

SCORING_VERSION = 2
TREE_WEIGHT = 0.7
COUNT_WEIGHT = 0.3

Scoring = Literal["visgeo", "published"]

_SCORINGS = get_args(Scoring)
_COUNT_POWER = 4


def check_scoring(scoring: str, partial_credit: bool) -> None:
    """Raises unless `scoring` is known, and can go with `partial_credit`."""
    if scoring not in _SCORINGS:
        raise VisgeoError(f"Unknown scoring {brief(scoring)}. {suggestion(str(scoring), _SCORINGS)}")
    if scoring == "published" and partial_credit:
        raise VisgeoError('scoring="published" has no partial_credit. Leave one of the two out.')


def count_similarity(count: int, true_count: int) -> float:
    """How near `count` is to the true one, from 0 to 1. One that is negative or over `MAX_ITEMS` gets 0."""
    if not 0 <= count <= MAX_ITEMS:
        return 0.0
    if count == true_count:
        return 1.0
    return (min(count, true_count) / max(count, true_count)) ** _COUNT_POWER


def _count_credit(answer: Answer | None, curves: int) -> float:
    if answer is None or len(answer.curves) > len(str(MAX_ITEMS)):
        return 0.0
    return count_similarity(int(answer.curves), curves)


def answer_in(reply: Reply, options: Mapping[str, Any]) -> Answer | None:
    """The answer that `score` reads in `reply` under these `options`."""
    if options.get("scoring") == "published":
        return read_published(reply)
    return read_answer(reply, options.get("starts_in_think", False))


@for_any_question("curvebench_hard.benchmark", default="tree")
def score(
    reply: Reply,
    truth: Any,
    *,
    starts_in_think: bool = False,
    partial_credit: bool = False,
    scoring: Scoring = "visgeo",
) -> dict[str, float]:
    """Scores a reply against the true containment tree.

    Args:
        reply: The model's text, its message, or a list of messages.
        truth: A list of `[parent, child]` edges, where 0 is the outer region.
        starts_in_think: Whether the chat template opened the reasoning, so that the reply must close it.
        partial_credit: Whether a near miss earns part of the reward.
        scoring: "published" reads and grades as the published CurveBench environment does.

    Returns:
        `reward`, `tree_reward`, `node_count_reward`, `unrooted_tree_match` and `format_reward`, each from 0 to 1.
        With `partial_credit`, also `tree_similarity` and `count_similarity`.

    Raises:
        ValueError: For bad truth or options, but never because of the reply.

    Example:
        >>> score("<answer>\\n2\\n1 0\\n2 1\\n</answer>", [[0, 1], [0, 2]])["reward"]
        0.3
    """
    require_switches(starts_in_think=starts_in_think, partial_credit=partial_credit)
    check_scoring(scoring, partial_credit)
    true_tree = tree_from_truth(truth)
    curves = len(true_tree) - 1
    answer = answer_in(reply, {"starts_in_think": starts_in_think, "scoring": scoring})
    tree = answer.tree() if answer else None
    rooted = tree is not None and same_rooted(tree, true_tree)
    unrooted = rooted or (tree is not None and same_unrooted(tree, true_tree))
    tree_credit = float(unrooted if scoring == "published" else rooted)
    count_credit = float(answer is not None and answer.curves == str(curves))
    scores = {
        "tree_reward": tree_credit,
        "node_count_reward": count_credit,
        "unrooted_tree_match": float(unrooted),
        "format_reward": float(answer is not None),
    }
    if partial_credit:
        tree_credit = scores["tree_similarity"] = similarity(tree, true_tree) if tree else 0.0
        count_credit = scores["count_similarity"] = _count_credit(answer, curves)
    return {"reward": TREE_WEIGHT * tree_credit + COUNT_WEIGHT * count_credit, **scores}


def weights(options: Mapping[str, Any]) -> dict[str, float]:
    """The weight of each metric in the reward, under these score `options`."""
    unpaid = dict.fromkeys(("tree_reward", "node_count_reward", "unrooted_tree_match", "format_reward"), 0.0)
    if options.get("partial_credit"):
        return unpaid | {"tree_similarity": TREE_WEIGHT, "count_similarity": COUNT_WEIGHT}
    return unpaid | {"tree_reward": TREE_WEIGHT, "node_count_reward": COUNT_WEIGHT}


def vote(reply: str, options: Mapping[str, Any]) -> str | None:
    """Names the shape of the tree in `reply`, however its regions are numbered. What is no tree stands as written."""
    answer = answer_in(reply, options)
    if answer is None:
        return None
    tree = answer.tree()
    if tree is None:
        return repr((answer.curves, sorted(answer.edges)))
    return shape_name(tree)


def parse(reply: str, options: Mapping[str, Any]) -> str | None:
    """The count and the edges that `score` reads in `reply`, a line each, or None."""
    answer = answer_in(reply, options)
    return "\n".join([answer.curves, *(f"{high} {low}" for low, high in answer.edges)]) if answer else None
