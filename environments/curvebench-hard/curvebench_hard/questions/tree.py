"""The default question: which region lies in which."""

from collections.abc import Callable
from typing import Any

from curvebench_hard import baseline, prompt, scoring, teaching
from curvebench_hard.questions import causes
from curvebench_hard.tools import plans
from curvebench_hard.view import CurveView
from visgeo.benchmark import QuestionType
from visgeo.examples import Question
from visgeo.trees import depths_of, tree_from_truth


def ask(
    edges: list[list[int]],
    category: str,
    picture: Callable[[], Any],
    original: Callable[[], Any] | None = None,
    **facts: Any,
) -> Question:
    """Asks for the tree of a `picture`, whose `[parent, child]` `edges` are the truth.

    A picture that may have been shrunk comes with its `original`.
    """
    depth = max(depths_of(tree_from_truth(edges)))
    facts = {"category": category, "curve_count": len(edges), "depth": depth, **facts}
    return Question(prompt.PROMPT, edges, facts, picture, fields=dict, original=original)


QUESTION = QuestionType(
    name="tree",
    summary="A picture of nested curves to its containment tree",
    score=scoring.score,
    weights=scoring.weights,
    pass_metric="tree_reward",
    parse=scoring.parse,
    vote=scoring.vote,
    true_reply=lambda truth, options: prompt.write_answer(truth),
    plan=plans.nesting,
    baseline=baseline.answer,
    blind_reply=baseline.blind_reply,
    view=CurveView,
    diagnosis=causes.TREE,
    answer=teaching.answer,
    trace=teaching.trace,
)
