"""Says the changes to an answer in words, and numbers the regions that they name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase

from curvebench_hard.mistakes.changes import Change
from curvebench_hard.mistakes.pairing import Shaped
from curvebench_hard.mistakes.places import concentric, twins
from visgeo.trees import Tree

_MOST_LINES = 6
_MOST_NUMBERS = 7  # once so many are given out, no further change is put into words
_MOST_LISTED = 3  # of the curves that one curve encloses


@dataclass
class Wording:
    """A sentence or two for each of the first changes, and the names that they use.

    Attributes:
        numbers: The number of each true node that is named. The outside is 0, as in the prompt.
        stand_ins: For each node that fits as well as a numbered one, that number.
        letters: The letter of each invented node of the answer.
    """

    lines: list[str] = field(default_factory=list)
    numbers: dict[int, int] = field(default_factory=dict)
    stand_ins: dict[int, int] = field(default_factory=dict)
    letters: dict[int, str] = field(default_factory=dict)

    @property
    def labels(self) -> dict[int, str]:
        """What to write on each true node."""
        return dict.fromkeys(self.stand_ins, "?") | {node: str(number) for node, number in self.numbers.items()}


class _Writer:
    def __init__(self, truth: Tree, changes: Sequence[Change]) -> None:
        self._truth = Shaped(truth, {})
        self._changed = {change.curve for change in changes if change.kind != "remove"}
        self._new: list[int] = []  # the nodes that the present change is the first to name
        self.wording = Wording()

    def _number(self, node: int) -> int:
        numbers = self.wording.numbers
        if node not in numbers:
            numbers[node] = max(numbers.values(), default=0) + 1 if node else 0
            self._new.append(node)
        return numbers[node]

    def _region(self, node: int) -> str:
        number = self._number(node)
        return f"curve {number}" if node else "the outside (0)"

    def _curves(self, nodes: Sequence[int]) -> str:
        *firsts, last = map(str, map(self._number, nodes))
        return f"curves {', '.join(firsts)} and {last}" if firsts else f"curve {last}"

    def _removal(self, change: Change) -> tuple[str, int | None]:
        """Also gives the true curve that the invented one merely doubles, if it does."""
        letters, around = self.wording.letters, change.around
        letters[change.curve] = ascii_uppercase[len(letters)]
        opening = f"Remove curve {letters[change.curve]}, which is invented. The answer has it"
        if len(around) == 1:
            return f"{opening} just around {self._curves(around)}.", around[0]
        sentence = f"{opening} in {self._region(change.region)}"
        holds_all = len(around) == len(self._truth.children[change.region])
        if not around:
            sentence += ", with nothing inside it."
        elif holds_all:
            sentence += ", around everything there."
        elif len(around) <= _MOST_LISTED:
            sentence += f", around {self._curves(around)}."
        else:
            sentence += f", around {len(around)} of the curves there."
        return sentence, change.region if holds_all and change.region else None

    def _addition(self, change: Change) -> str:
        sentence = f"Add {self._region(change.curve)}, which is missing."
        count = len(change.around)
        if count:
            sentence += f" It goes around {count:,} of the answer's curves."
        return sentence

    def _move(self, change: Change) -> str:
        curve = self._region(change.curve)
        if change.around:
            curve += ", with what lies inside it,"
        return f"Move {curve} from {self._region(change.origin)} into {self._region(change.region)}."

    def _doubts(self, in_a_run: int | None) -> list[str]:
        """Says which of the newly named regions could be another. One that is `in_a_run` may slide along it."""
        wording = self.wording
        sentences: list[str] = []
        fixed = wording.numbers.keys() - self._new
        for node in self._new:
            fitting = set()
            for one in concentric(self._truth, node) if node == in_a_run else [node]:
                fitting.update(twins(self._truth, one, fixed))
            fixed.add(node)
            # Where every one of them changes, nothing is open.
            if not fitting - fixed - self._changed:
                continue
            others = fitting - fixed
            number, count = wording.numbers[node], len(others) + 1
            wording.stand_ins = dict.fromkeys(others, number) | wording.stand_ins
            if sentences:
                sentences.append(f"Curve {number} is one of {count:,}.")
            else:
                sentences.append(f"Curve {number} is one of {count:,} that fit equally well.")
        return sentences

    def say(self, change: Change) -> None:
        """Adds the line for `change`."""
        self._new = []
        if change.kind == "remove":
            sentence, in_a_run = self._removal(change)
        elif change.kind == "add":
            sentence, in_a_run = self._addition(change), change.curve
        else:
            sentence, in_a_run = self._move(change), None
        self.wording.lines.append(" ".join([sentence, *self._doubts(in_a_run)]))


def _the_rest(changes: Sequence[Change]) -> str:
    kinds = [change.kind for change in changes]
    counts = [f"{kinds.count(kind):,} to {kind}" for kind in ("remove", "add", "move") if kind in kinds]
    return f"Further curves, which are not listed: {', '.join(counts)}."


def put_into_words(changes: Sequence[Change], truth: Tree) -> Wording:
    """Describes the first `changes`, which lead to `truth`, and counts the rest."""
    writer = _Writer(truth, changes)
    wording = writer.wording
    for position, change in enumerate(changes):
        if position == _MOST_LINES or len(wording.numbers) >= _MOST_NUMBERS:
            wording.lines.append(_the_rest(changes[position:]))
            break
        writer.say(change)
    return wording
