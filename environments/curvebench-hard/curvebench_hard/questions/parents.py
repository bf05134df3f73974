"""The parent of each region, in a picture whose regions carry numbers."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low
from types import MappingProxyType

from PIL import Image

from curvebench_hard.config import CurveConfig
from curvebench_hard.marks.numbers import numbered
from curvebench_hard.marks.painting import Marking, Point
from curvebench_hard.marks.posing import Marker
from curvebench_hard.marks.reading import take_apart
from curvebench_hard.marks.room import Room
from curvebench_hard.marks.tinting import card_drawing, frame_around, tinted_around_marks, tints_by_depth
from curvebench_hard.questions import causes, parents_scoring
from curvebench_hard.questions.common import INTRODUCTION, point_in_words, refuse_published_scoring
from curvebench_hard.questions.parents_scoring import Parents, read_parents, write_parents, wrong_regions
from curvebench_hard.questions.showing import SceneView, in_words
from curvebench_hard.teaching import outside_in
from curvebench_hard.tools import plans
from curvebench_hard.view import counted
from visgeo.benchmark import QuestionType
from visgeo.errors import VisgeoError
from visgeo.examples import Example, Examples, Question
from visgeo.rollouts import Rollout
from visgeo.sampling import seeded
from visgeo.trees import Tree, tree_from_truth
from visgeo.view import Card

PROMPT = f"""\
{INTRODUCTION} They divide the plane into regions. \
Each curve has one region: the area inside it, less what lies inside any smaller curves.

The region outside all curves is number 0, and carries no number. The others are numbered 1 to {{region_count}} in the \
image. A blue number stands in its own region. A region that is too thin for its number has a small red dot, which a \
light red line joins to a red number. A red number belongs to the region of its dot, wherever the number itself stands.

The parent of a region is the region just outside its curve. Give one line for each numbered region, with its number \
and its parent's number, in this layout:

<answer>
child parent
child parent
...
</answer>"""

_REGION_COUNT = re.compile(r"\b1 to ([0-9]{1,4})\b")
_WRONG_TINT = (255, 205, 150)
_MOST_LISTED = 5


def check(config: CurveConfig) -> None:
    """Raises for arguments that don't go with `parents`."""
    refuse_published_scoring(config)
    is_generated = config.source == "builtin" or (config.source == "auto" and config.prefers_builtin)
    if is_generated and config.hard_splits:
        raise VisgeoError(
            f"The split {config.hard_splits[0]!r} has no room for a number in each region, so it can't be asked "
            "for parents. Choose another question or another split."
        )


def _numbers_outside_in(scene: Example, tree: Tree) -> list[int]:
    """The number of each node of `tree`, which has the shape of the scene's tree. The root's is 0."""
    shuffled = seeded("parents", scene.id).sample(range(1, len(tree)), len(tree) - 1)
    # Two trees of one shape list their matching nodes in the same order.
    numbers = dict(zip(outside_in(tree), [0, *shuffled], strict=True))
    return [numbers[node] for node in range(len(tree))]


def _place(scene: Example, room: Room, rng: random.Random) -> Marking:
    return numbered(room, _numbers_outside_in(scene, room.tree), rng)


_MARKER = Marker("parents", _place, needs_a_curve=True)


def pose(scene: Example) -> Question:
    """Numbers the regions of `scene` in a random order, and asks for the parent of each."""
    tree = tree_from_truth(scene.truth)
    numbers = _numbers_outside_in(scene, tree)
    children = sorted(range(1, len(tree)), key=numbers.__getitem__)
    edges = [[numbers[tree[child]], numbers[child]] for child in children]
    return _MARKER.question(scene, PROMPT.format(region_count=len(edges)), edges, region_count=len(edges))


def baseline(prompt: str, image: Image.Image | None) -> str:
    """Reads the numbers and follows the leaders in the picture's pixels, and finds the regions there too."""
    assert image is not None
    picture = take_apart(image)
    region_of = {number: picture.region_at(point) for number, point in picture.numbered_points().items()}
    number_of = {region: number for number, region in region_of.items()}
    edges = []
    for number, region in sorted(region_of.items()):
        edges.append([number_of.get(picture.regions.tree[region], 0), number])
    return write_parents(edges)


def _all_outside(region_count: int) -> str:
    return write_parents([0, child] for child in range(1, region_count + 1))


def blind_reply_to(prompt: str) -> str | None:
    """Gives the parent 0 to every number that `prompt` announces, or None if it announces none."""
    announced = _REGION_COUNT.search(prompt)
    return _all_outside(int(announced[1])) if announced else None


def blind_reply(train: Examples) -> str:
    """Gives the parent 0 to as many numbers as a usual picture of `train` has."""
    return _all_outside(median_low(len(example.truth) for example in train))


def trace(example: Example) -> str:
    """Goes through the regions from the outside in, and says where each is marked and what lies around it."""
    assert example.image is not None
    size, marks = example.image.size, example.facts["marks"]
    children: dict[int, list[int]] = {}
    for parent, child in example.truth:
        children.setdefault(parent, []).append(child)
    lines = ["I will go through the regions from the outside in."]
    reached = [0]
    for parent in reached:
        for child in children.get(parent, ()):
            around = f"Just outside its curve is region {parent}." if parent else "No other curve encloses it."
            lines.append(f"Region {child} is marked at {point_in_words(marks[child - 1], size)}. {around}")
            reached.append(child)
    return "\n".join(lines)


def _given(child: int, answer: Parents) -> str:
    return " and ".join(map(in_words, sorted(answer.get(str(child), ()))[:2])) or "none"


def _mistakes_in_words(wrong: Sequence[int], true_parents: dict[int, int], answer: Parents) -> list[str]:
    """A line for each of the first `wrong` regions, and one on the numbers that the answer made up."""
    lines = []
    for child in sorted(wrong)[:_MOST_LISTED]:
        lines.append(f"The parent of {child} is {true_parents[child]}, and the answer gives {_given(child, answer)}.")
    if len(wrong) > _MOST_LISTED:
        lines.append(f"In all, {len(wrong):,} parents are wrong or missing.")
    if "0" in answer:
        lines.append("The answer gives a parent to the outer region, 0. Its lines may have the parent first.")
    invented = sorted(answer.keys() - {"0", *map(str, true_parents)}, key=lambda name: (len(name), name))
    if invented:
        named = ", ".join(map(in_words, invented[:_MOST_LISTED]))
        if len(invented) > _MOST_LISTED:
            named += f" and {len(invented) - _MOST_LISTED:,} more"
        lines.append(f"The answer gives a parent to {named}, which the picture does not number.")
    return lines


class ParentsView(SceneView):
    """Shows a run on `parents`, with the regions whose parent the model got wrong."""

    legend = (("miss", "region with a wrong or missing parent"),)  # type: ignore[assignment]
    terms = MappingProxyType(
        {
            "parent_accuracy": "The share of regions whose parent is right.",
            "all_parents_right": "Every region's parent is right, and no region is invented.",
            "format_reward": "An answer could be read.",
        }
    )

    def with_truth(self, image: Image.Image, marks: Sequence[Point]) -> Image.Image:
        """Tints every region by its depth."""
        picture = take_apart(image)
        return tinted_around_marks(picture, tints_by_depth(picture.regions))

    def truth_in_words(self, truth: list[list[int]]) -> str:
        """Says how many regions there are."""
        return f"{counted(len(truth), 'region')}, tinted by depth"

    def card(self, rollout: Rollout) -> Card:
        """Tints each region whose parent is wrong, and lists its true parent and the model's."""
        answer = read_parents(rollout.reply, rollout.options["starts_in_think"]) or {}
        true_parents = {child: parent for parent, child in rollout.truth}
        wrong = wrong_regions(answer, rollout.truth)
        text = f"{len(true_parents) - len(wrong)} of {len(true_parents)} parents are right."
        steps = _mistakes_in_words(wrong, true_parents, answer) if answer else []
        image, marks = rollout.image(), rollout.info["marks"]
        if image is None:
            return Card([], text, rollout.info["category"], steps)
        picture = take_apart(image)
        tints = dict.fromkeys((picture.region_at(marks[child - 1]) for child in wrong), _WRONG_TINT)
        frames = []
        for child in wrong:
            caption = f"{child} is in {true_parents[child]}; answer: {_given(child, answer)}"
            frame = frame_around(marks[child - 1], image.size, False, caption)
            frames.append(replace(frame, shows_text=False))  # a caption would hide the numbers nearby
        title = "Regions with a wrong or missing parent are tinted" if wrong else "Picture"
        drawing = card_drawing(title, tinted_around_marks(picture, tints), frames)
        return Card([drawing], text, rollout.info["category"], steps)


QUESTION = QuestionType(
    name="parents",
    summary="The parent of each numbered region",
    pose=pose,
    why_not=_MARKER.why_not,
    check=check,
    prompt_fields=("region_count",),
    score=parents_scoring.score,
    weights=parents_scoring.weights,
    pass_metric=parents_scoring.PASS_METRIC,
    parse=parents_scoring.parse,
    vote=parents_scoring.parse,
    true_reply=write_parents,
    trace=trace,
    plan=plans.nesting,
    baseline=baseline,
    blind_reply=blind_reply,
    blind_reply_to=blind_reply_to,
    view=ParentsView,
    diagnosis=causes.PARENTS,
)
