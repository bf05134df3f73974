import random
from itertools import permutations
from statistics import fmean

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networkx.algorithms.isomorphism import rooted_tree_isomorphism

from visgeo.matching import best_pairs, pairwise_iou
from visgeo.trees import edges_of, same_rooted, same_unrooted, similarity, tree_from_edges, tree_from_truth


def trees_of(size):
    return st.tuples(*(st.integers(0, node - 1) for node in range(1, size))).map(lambda parents: [-1, *parents])


pairs_of_trees = st.integers(2, 8).flatmap(lambda size: st.tuples(trees_of(size), trees_of(size)))


@given(pairs_of_trees)
def test_isomorphism_agrees_with_networkx(pair):
    graphs = [nx.Graph(map(tuple, edges_of(tree))) for tree in pair]
    rooted = bool(rooted_tree_isomorphism(graphs[0], 0, graphs[1], 0))
    assert same_rooted(*pair) == rooted == (similarity(*pair) == 1)
    assert same_unrooted(*pair) == nx.is_isomorphic(*graphs)


@given(st.integers(2, 14).flatmap(trees_of), st.data())
def test_any_root_gives_the_same_unrooted_tree(tree, data):
    rerooted = tree_from_edges(edges_of(tree), data.draw(st.integers(0, len(tree) - 1)))
    assert same_unrooted(tree, rerooted)


@given(st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5)).map(sorted).map(tuple), min_size=1, max_size=6))
def test_edges_form_a_tree_when_networkx_says_so(edges):
    graph = nx.Graph(edges)
    assert (tree_from_edges(edges, 0) is not None) == (0 in graph and nx.is_tree(graph))


@pytest.mark.parametrize(
    "truth",
    [None, "", {}, [[1, 2]], [[0, 1], [0, 1]], [[0, 1], [1, 0]], [[0, 1], [2, 1]], [[0, 1.5]], [[0, True]], [[0]]],
)
def test_broken_truth_raises(truth):
    with pytest.raises(ValueError, match="tree"):
        tree_from_truth(truth)


def test_similarity_falls_as_errors_grow():
    rng = random.Random(0)
    trees = [[-1, *(rng.randrange(node) for node in range(1, 30))] for _ in range(60)]

    def with_errors(tree, count):
        moved = tree.copy()
        for node in rng.sample(range(2, len(tree)), count):
            moved[node] = rng.choice([parent for parent in range(node) if parent != tree[node]])
        return moved

    means = [fmean(similarity(tree, with_errors(tree, count)) for tree in trees) for count in (0, 1, 2, 4, 12)]
    assert means[0] == 1 and means == sorted(means, reverse=True) and means[1] > 0.3 and means[-1] < 0.2


@given(
    st.integers(1, 4).flatmap(
        lambda n: st.lists(st.lists(st.floats(0, 1), min_size=n, max_size=n), min_size=n, max_size=5)
    )
)
def test_matching_agrees_with_brute_force(rows):
    value = np.array(rows)
    choices = permutations(range(len(value)), value.shape[1])
    best = max(sum(value[row, column] for column, row in enumerate(choice)) for choice in choices)
    assert value[best_pairs(value)].sum() == pytest.approx(best)


def test_iou():
    others = np.array([[0, 0, 10, 10], [5, 0, 15, 10], [10, 10, 20, 20], [30, 30, 40, 40]], dtype=float)
    assert pairwise_iou(others[:1], others)[0].tolist() == [1, pytest.approx(1 / 3), 0, 0]
