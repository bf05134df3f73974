"""Finds the regions that fit a change equally well. An answer is a bare tree, so it can't tell them apart."""

from collections.abc import Collection

from curvebench_hard.mistakes.pairing import Shaped


def concentric(truth: Shaped, curve: int) -> list[int]:
    """The run of curves that `curve` is part of, in which each but the innermost encloses just the next."""
    while truth.tree[curve] and len(truth.children[truth.tree[curve]]) == 1:
        curve = truth.tree[curve]
    run = [curve]
    while len(truth.children[run[-1]]) == 1:
        run.append(truth.children[run[-1]][0])
    return run


def twins(truth: Shaped, node: int, fixed: Collection[int]) -> list[int]:
    """Where swaps of equal subtrees can take `node`, itself included, while they leave the `fixed` nodes in place."""
    held = {0}
    for one in fixed:
        while one not in held:
            held.add(one)
            one = truth.tree[one]
    way_down = []
    while node not in held:
        way_down.append(truth.shapes[node])
        node = truth.tree[node]
    found = [node]
    for shape in reversed(way_down):
        below = []
        for parent in found:
            below += truth.children[parent]
        found = [child for child in below if truth.shapes[child] == shape and child not in held]
    return found
