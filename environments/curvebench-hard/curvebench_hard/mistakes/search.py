"""Searches for the pairing of an answer's curves with the true ones that leaves the fewest changes.

The problem is NP-hard, so this is a beam search with a fixed allowance of work. A step undoes one mistake. It takes a
curve out of the answer (invented), or out of the truth (missing), or cuts an equal subtree off both (moved). The trees
are one change apart exactly if some step makes them equal, and the first round tries every step for that.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from curvebench_hard.mistakes.pairing import Pairing, Shaped, pair_subtrees
from visgeo.trees import Shapes, Tree

MOST_SEARCHED = 400  # curves; a larger tree gets the quick pairing alone

_BEAM = 2
_STEPS_TRIED = 6  # of each state's most promising
_CUTS_TRIED = 3  # on each side, for each shape
_ALLOWANCE = 30_000  # nodes visited, after which no new round starts


class _Effect(NamedTuple):
    """What taking a node out does to its tree."""

    node: int
    root_shape: int
    shapes: dict[int, int]  # by how much the count of each changes


class _Side(Shaped):
    """What is left of one tree. `names` are its nodes' numbers in the whole tree."""

    def __init__(self, tree: Tree, names: list[int], known: Shapes) -> None:
        super().__init__(tree, known)
        self.names = names
        self._known = known

    def unlike_nodes(self) -> list[int]:
        """The nodes below the root, less those that a swap of equal subtrees takes to an earlier one."""
        nodes = [0]
        for node in nodes:
            nodes += {self.shapes[child]: child for child in self.children[node]}.values()
        return nodes[1:]

    def effect(self, node: int, with_contents: bool) -> _Effect:
        """What it does to take `node` out. Only the shapes of its ancestors change."""
        counts: dict[int, int] = defaultdict(int)
        in_its_place = []
        if not with_contents:
            in_its_place = [self.shapes[child] for child in self.children[node]]
            counts[self.shapes[node]] -= 1
        changed = node
        while changed:
            parent = self.tree[changed]
            below = [self.shapes[child] for child in self.children[parent] if child != changed]
            shape = self._known.setdefault(tuple(sorted(below + in_its_place)), len(self._known))
            counts[self.shapes[parent]] -= 1
            counts[shape] += 1
            changed, in_its_place = parent, [shape]
        return _Effect(node, in_its_place[0], counts)

    def without(self, node: int, with_contents: bool) -> "_Side":
        """The tree that is left when `node` is taken out."""
        tree, names, number = [-1], [0], {0: 0}
        for child, parent in enumerate(self.tree):
            if parent not in number:
                continue
            if child != node:
                number[child] = len(tree)
                tree.append(number[parent])
                names.append(self.names[child])
            elif not with_contents:
                number[child] = number[parent]
        return _Side(tree, names, self._known)


class _Step(NamedTuple):
    """Takes a node out of the answer, or out of the truth, or a subtree out of both. The root, 0, stands for none."""

    distance: int  # how far apart the trees are afterwards, as a guide; 0 exactly if they are equal
    given: int
    true: int


class _State:
    """Both trees after `steps` steps, with the pairs of the subtrees that were cut off."""

    def __init__(self, answer: _Side, truth: _Side, cut_off: Pairing, steps: int) -> None:
        self.answer, self.truth, self._cut_off, self.steps = answer, truth, cut_off, steps
        self.excess = len(answer.tree) - len(truth.tree)
        rest, moves = self._pair(0, 0)
        self.pairing = cut_off | rest
        self.cost = steps + abs(self.excess) + moves
        self._surplus = Counter(answer.shapes)
        self._surplus.subtract(truth.shapes)
        self._unshared = sum(map(abs, self._surplus.values()))

    @property
    def work(self) -> int:
        """About how many nodes a round visits: each path to a root, and both trees for each step that it tries."""
        sizes = self.answer.sizes + self.truth.sizes
        return sum(sizes) + _STEPS_TRIED * len(sizes)

    def _pair(self, given: int, true: int) -> tuple[Pairing, int]:
        pairs, moves = pair_subtrees(self.answer, given, self.truth, true)
        return {self.answer.names[one]: self.truth.names[other] for one, other in pairs.items()}, moves

    def _distance(self, in_answer: dict[int, int], in_truth: dict[int, int], excess: int) -> int:
        """How many subtrees have no equal in the other tree once their counts change so, and the gap in size."""
        distance = self._unshared + abs(excess)
        for shape in in_answer.keys() | in_truth.keys():
            before = self._surplus.get(shape, 0)
            distance += abs(before + in_answer.get(shape, 0) - in_truth.get(shape, 0)) - abs(before)
        return distance

    def _cuts(self, side: _Side) -> dict[int, list[_Effect]]:
        """For each shape, the effects of cutting it off `side`, the most promising first."""

        def promise(cut: _Effect) -> int:
            if side is self.answer:
                return self._distance(cut.shapes, {}, 0)
            return self._distance({}, cut.shapes, 0)

        cuts = defaultdict(list)
        for node in side.unlike_nodes():
            cuts[side.shapes[node]].append(side.effect(node, with_contents=True))
        return {shape: sorted(effects, key=promise) for shape, effects in cuts.items()}

    def _moves(self) -> Iterator[_Step]:
        true_cuts = self._cuts(self.truth)
        for shape, cuts in self._cuts(self.answer).items():
            others = true_cuts.get(shape, [])
            pairs = list(product(cuts[:_CUTS_TRIED], others[:_CUTS_TRIED]))
            by_rest = {other.root_shape: other for other in others}
            pairs += [(cut, by_rest[cut.root_shape]) for cut in cuts if cut.root_shape in by_rest]
            for cut, other in pairs:
                yield _Step(self._distance(cut.shapes, other.shapes, self.excess), cut.node, other.node)

    def best_steps(self) -> list[_Step]:
        """The steps that bring the trees nearest. If any makes them equal, so does the first."""
        steps = set(self._moves())
        for node in self.answer.unlike_nodes():
            effect = self.answer.effect(node, with_contents=False)
            steps.add(_Step(self._distance(effect.shapes, {}, self.excess - 1), node, 0))
        for node in self.truth.unlike_nodes():
            effect = self.truth.effect(node, with_contents=False)
            steps.add(_Step(self._distance({}, effect.shapes, self.excess + 1), 0, node))
        return sorted(steps)[:_STEPS_TRIED]

    def after(self, step: _Step) -> "_State":
        """The state that `step` leads to."""
        answer, truth, cut_off = self.answer, self.truth, self._cut_off
        is_move = bool(step.given and step.true)
        if is_move:
            cut_off = cut_off | self._pair(step.given, step.true)[0]
        if step.given:
            answer = answer.without(step.given, is_move)
        if step.true:
            truth = truth.without(step.true, is_move)
        return _State(answer, truth, cut_off, self.steps + 1)


def _next_beam(beam: list[_State]) -> list[_State]:
    reached: dict[tuple[int, int], tuple[int, int, _State]] = {}
    for state in beam:
        for step in state.best_steps():
            new = state.after(step)
            reached.setdefault((new.answer.shapes[0], new.truth.shapes[0]), (new.cost, step.distance, new))
    in_order = sorted(reached.values(), key=lambda found: found[:2])
    return [state for *_, state in in_order[:_BEAM]]


def best_pairing(answer: Tree, truth: Tree) -> Pairing:
    """The true node that each node of `answer` stands for. If one change is enough, it leaves just that one."""
    known: Shapes = {}
    best = _State(_Side(answer, list(range(len(answer))), known), _Side(truth, list(range(len(truth))), known), {}, 0)
    if max(len(answer), len(truth)) - 1 > MOST_SEARCHED:
        return best.pairing
    beam, work = [best], 0
    while work < _ALLOWANCE:
        # Each further change closes the gap in size by one at most.
        beam = [state for state in beam if state.steps + max(1, abs(state.excess)) < best.cost]
        if not beam:
            break
        for state in beam:
            work += state.work
        beam = _next_beam(beam)
        if beam and beam[0].cost < best.cost:
            best = beam[0]
    return best.pairing
