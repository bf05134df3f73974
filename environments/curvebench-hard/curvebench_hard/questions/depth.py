"""How many curves enclose a red dot."""

import random
from collections.abc import Sequence

from PIL import Image

from curvebench_hard.marks.dots import dot_at_depth
from curvebench_hard.marks.painting import RED, Marking, Point
from curvebench_hard.marks.posing import Marker
from curvebench_hard.marks.reading import take_apart
from curvebench_hard.marks.room import Room
from curvebench_hard.marks.tinting import card_drawing, frame_around, tinted_around_marks, tints_by_depth
from curvebench_hard.questions import causes
from curvebench_hard.questions.common import INTRODUCTION, point_in_words, refuse_published_scoring, span_in_words
from curvebench_hard.questions.showing import SceneView, in_words
from curvebench_hard.teaching import spans_of
from curvebench_hard.tools import plans
from visgeo.answers import short_scoring
from visgeo.answers.short_scoring import write_number
from visgeo.benchmark import QuestionType
from visgeo.benchmark.numbers import NumberView, commonest_number, number_in
from visgeo.examples import Example, Question
from visgeo.rollouts import Rollout
from visgeo.sampling import seeded
from visgeo.trees import Tree, depths_of, tree_from_truth
from visgeo.view import Card

PROMPT = f"""\
{INTRODUCTION} It also has one red dot. If the dot is small, a light red arrow leads to it. \
The dot and the arrow are not curves.

How many curves enclose the red dot? Count every curve that has the dot inside it, however far out that curve runs. \
There may be none. Give the number in this layout:

<answer>N</answer>"""


def _true_depth(scene: Example) -> int:
    """The depth at which the dot goes. Each depth of the scene's tree is equally likely."""
    return seeded("depth", scene.id).randint(0, max(depths_of(tree_from_truth(scene.truth))))


def _place(scene: Example, room: Room, rng: random.Random) -> Marking:
    return dot_at_depth(room, _true_depth(scene), rng)


_MARKER = Marker("depth", _place)


def pose(scene: Example) -> Question:
    """Puts a red dot on `scene`, and asks for its depth."""
    return _MARKER.question(scene, PROMPT, _true_depth(scene))


def _enclosing(tree: Tree, region: int) -> list[int]:
    """The regions whose curves enclose a point in `region`, from the inside out."""
    regions = []
    while region:
        regions.append(region)
        region = tree[region]
    return regions


def baseline(prompt: str, image: Image.Image | None) -> str:
    """Finds the dot by its colour, and the curves around it from the picture's pixels."""
    assert image is not None
    picture = take_apart(image)
    return write_number(len(_enclosing(picture.regions.tree, picture.region_of_dot(RED.solid))))


def trace(example: Example) -> str:
    """Says where the dot is, and names the curves around it from the inside out."""
    assert example.image is not None
    picture = take_apart(example.image)
    [dot] = example.facts["marks"]
    enclosing = _enclosing(picture.regions.tree, picture.region_at(dot))
    lines = [f"The red dot is at {point_in_words(dot, picture.image.size)}. I will go outwards from it."]
    if len(enclosing) == example.truth:
        spans = spans_of(picture.regions)
        for number, region in enumerate(enclosing, start=1):
            lines.append(f"Curve {number} around it spans {span_in_words(spans[region])}.")
    if not example.truth:
        return "\n".join([*lines, "It is outside every curve, so the count is 0."])
    return "\n".join([*lines, f"Beyond that lies the outside, so the count is {example.truth}."])


class DepthView(SceneView, NumberView):
    """Shows a run on `depth`: how often the depth is too high or too low, and the curves around each dot."""

    def with_truth(self, image: Image.Image, marks: Sequence[Point]) -> Image.Image:
        """Tints the region just inside each curve that encloses the dot."""
        picture = take_apart(image)
        tints = tints_by_depth(picture.regions)
        enclosing = _enclosing(picture.regions.tree, picture.region_at(marks[0]))
        return tinted_around_marks(picture, {region: tints[region] for region in enclosing})

    def truth_in_words(self, truth: int) -> str:
        """Says how deep the dot is."""
        return f"the dot is at depth {truth}"

    def card(self, rollout: Rollout) -> Card:
        """Shows the curves around the dot, with the true depth and the model's."""
        answer = number_in(rollout)
        text = f"Truth: {rollout.truth}. Answer: {in_words(answer)}."
        image, marks = rollout.image(), rollout.info["marks"]
        if image is None:
            return Card([], text, rollout.info["category"])
        frame = frame_around(marks[0], image.size, answer == rollout.truth, text)
        drawing = card_drawing("Each curve around the dot has a tint", self.with_truth(image, marks), [frame])
        return Card([drawing], text, rollout.info["category"])


QUESTION = QuestionType(
    name="depth",
    summary="How many curves enclose a red dot",
    pose=pose,
    why_not=_MARKER.why_not,
    check=refuse_published_scoring,
    score=short_scoring.score_number,
    weights=short_scoring.weights,
    pass_metric=short_scoring.PASS_METRIC,
    parse=short_scoring.parse_number,
    vote=short_scoring.parse_number,
    true_reply=write_number,
    trace=trace,
    plan=plans.around_the_dot,
    baseline=baseline,
    blind_reply=commonest_number,
    view=DepthView,
    diagnosis=causes.DEPTH,
)
