"""Checks a tree that came with a dataset, and makes a question of it."""

import ast
from collections.abc import Callable
from typing import Any

from curvebench_hard.prompt import PROMPT
from visgeo.errors import VisgeoError, brief
from visgeo.examples import Question
from visgeo.trees import depths_of, tree_from_truth


def _parsed(text: str) -> Any:
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
        raise VisgeoError(f"tree {brief(text)} can't be read. Write it as [(0, 1), (0, 2)].") from None


def checked_edges(tree: Any) -> list[list[int]]:
    """From a list of pairs, or from the text of one."""
    tree = _parsed(tree) if isinstance(tree, str) else tree
    try:
        tree_from_truth(tree)
    except VisgeoError as error:
        raise VisgeoError(f"{error}{_diagnosis(tree)}") from None
    return [[parent, child] for parent, child in tree]


def _diagnosis(edges: Any) -> str:
    import networkx as nx

    try:
        graph = nx.DiGraph([(int(parent), int(child)) for parent, child in edges])
    except (TypeError, ValueError, OverflowError):
        return ""
    if 0 not in graph:
        return " Region 0 is missing."
    if not nx.is_directed_acyclic_graph(graph):
        return f" Region {nx.find_cycle(graph)[0][0]} lies inside itself."
    if graph.in_degree(0) and nx.is_arborescence(graph.reverse()):
        return " The pairs look like [child, parent]."
    if twice := [node for node, parents in graph.in_degree if parents > 1]:
        return f" Region {twice[0]} has two parents."
    apart = set(graph) - nx.descendants(graph, 0) - {0}
    return f" Region {min(apart)} is not under region 0." if apart else " A pair is repeated."


def question(edges: list[list[int]], category: str, picture: Callable[[], Any], **facts: Any) -> Question:
    depth = max(depths_of(tree_from_truth(edges)))
    facts = {"category": category, "curve_count": len(edges), "depth": depth, **facts}
    return Question(PROMPT, edges, facts, picture, fields=dict)
