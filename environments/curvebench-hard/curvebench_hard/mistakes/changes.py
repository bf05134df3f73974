"""The changes that turn a predicted tree into the true one."""

from collections import defaultdict
from collections.abc import Collection
from typing import Literal, NamedTuple

from curvebench_hard.mistakes.search import best_pairing
from visgeo.trees import Tree


class Change(NamedTuple):
    """One change to an answer. Unless it says otherwise, a number is that of a node in the true tree.

    Attributes:
        kind: "remove" takes an invented curve away, and leaves its contents in place. "add" draws a missing curve,
            which may enclose some that are there. "move" takes a curve, with its contents, to another region.
        curve: The curve that is changed. For "remove", it is a node of the answer.
        region: Where the curve lies: before it is removed, or after it is added or moved.
        around: The real curves that it encloses directly, at that point of the list.
        origin: The region that a moved curve comes from.
    """

    kind: Literal["remove", "add", "move"]
    curve: int
    region: int
    around: tuple[int, ...] = ()
    origin: int = 0


class Correction(NamedTuple):
    """The `changes` to an answer, in the order in which they apply, and the true node of each curve that it keeps."""

    changes: list[Change]
    pairing: dict[int, int]


def _kept_parents(tree: Tree, kept: Collection[int]) -> list[int]:
    """For each node, its nearest ancestor that is among `kept`."""
    parents = [-1]
    for parent in tree[1:]:
        if parent not in kept:
            parent = parents[parent]
        parents.append(parent)
    return parents


def _removals(answer: Tree, pairing: dict[int, int], parents: list[int]) -> list[Change]:
    """They go from the inside out, so that what a curve encloses is real by the time that it is removed."""
    inside: dict[int, list[int]] = defaultdict(list)
    changes = []
    for node in range(len(answer) - 1, 0, -1):
        if node in pairing:
            inside[answer[node]].append(pairing[node])
        else:
            around = inside.pop(node, [])
            changes.append(Change("remove", node, pairing[parents[node]], tuple(sorted(around))))
            inside[answer[node]] += around
    return changes


def _carried(origins: dict[int, int], true_parents: list[int]) -> dict[int, list[int]]:
    """For each kept curve, those that still lie directly in it at its turn. Turns go by the true numbers."""
    carried: dict[int, list[int]] = defaultdict(list)
    for node, origin in sorted(origins.items()):
        has_left = origin != true_parents[node] and node < origin
        if not has_left:
            carried[origin].append(node)
    return carried


def correct(answer: Tree, truth: Tree) -> Correction:
    """A short list of changes that turns `answer` into `truth`. It is the shortest wherever one change is enough."""
    pairing = best_pairing(answer, truth)
    given_parents = _kept_parents(answer, pairing)
    origins = {pairing[node]: pairing[given_parents[node]] for node in pairing if node}
    true_parents = _kept_parents(truth, set(pairing.values()))
    inside: dict[int, list[int]] = defaultdict(list)
    carried = _carried(origins, true_parents)
    changes = []
    for node in range(len(truth) - 1, 0, -1):
        if node not in origins:
            around = inside.pop(node, [])
            changes.append(Change("add", node, truth[node], tuple(sorted(around))))
            inside[truth[node]] += around
        elif origins[node] == true_parents[node]:
            inside[truth[node]].append(node)
        else:
            changes.append(Change("move", node, truth[node], tuple(carried[node]), origins[node]))
    # From the outside in, so that each region is in its place before anything is put into it.
    return Correction(_removals(answer, pairing, given_parents) + changes[::-1], pairing)
