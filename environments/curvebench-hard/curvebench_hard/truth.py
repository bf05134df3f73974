"""Checks a tree that came with a dataset."""

import ast
from operator import index
from typing import Any

from visgeo.errors import VisgeoError, brief
from visgeo.trees import tree_from_truth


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


def _is_pairs(edges: Any) -> bool:
    return isinstance(edges, list | tuple) and all(isinstance(edge, list | tuple) and len(edge) == 2 for edge in edges)


def _diagnosis(edges: Any) -> str:
    import networkx as nx

    try:
        graph = nx.DiGraph([(index(parent), index(child)) for parent, child in edges])
    except (TypeError, ValueError):
        return " Write each region's number without a point or quotes." if _is_pairs(edges) else ""
    if 0 not in graph:
        return " Region 0 is missing."
    if not nx.is_directed_acyclic_graph(graph):
        return f" Region {nx.find_cycle(graph)[0][0]} lies inside itself."
    if graph.in_degree(0) and nx.is_arborescence(graph.reverse()):
        return " The pairs look like [child, parent]."
    if twice := [node for node, parents in graph.in_degree if parents > 1]:
        return f" Region {twice[0]} has two parents."
    apart = set(graph) - nx.descendants(graph, 0) - {0}
    if apart:
        return f" Region {min(apart)} is not under region 0."
    return " A pair is repeated." if graph.number_of_edges() < len(edges) else ""
