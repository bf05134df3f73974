"""Whether a red and a blue dot lie in one region."""

import random
from collections.abc import Sequence
from statistics import mode
from typing import Any

import numpy as np
from PIL import Image

from curvebench_hard.marks.dots import two_dots
from curvebench_hard.marks.painting import BLUE, RED, Marking, Point
from curvebench_hard.marks.posing import Marker
from curvebench_hard.marks.reading import take_apart
from curvebench_hard.marks.room import Room
from curvebench_hard.marks.tinting import card_drawing, frame_around, tinted_around_marks
from curvebench_hard.questions import causes
from curvebench_hard.questions.common import INTRODUCTION, point_in_words, refuse_published_scoring, span_in_words
from curvebench_hard.questions.showing import SceneView, in_words
from curvebench_hard.teaching import spans_of
from curvebench_hard.tools import plans
from visgeo.answers import short_scoring
from visgeo.answers.short_scoring import parse_yes_or_no, write_yes_or_no
from visgeo.benchmark import QuestionType
from visgeo.examples import Example, Examples, Question
from visgeo.rollouts import Rollout
from visgeo.sampling import seeded
from visgeo.stats.estimates import Rows
from visgeo.view import Block, Card, Cell, Table

PROMPT = f"""\
{INTRODUCTION} It also has a red dot and a blue dot. If the dots are small, an arrow in a lighter shade leads to \
each. The dots and the arrows are not curves.

Can you go from the red dot to the blue dot without crossing a curve? The path may wind as much as it needs to. \
Give yes or no in this layout:

<answer>yes or no</answer>"""

_WORDS = ("no", "yes")
_RED_TINT, _BLUE_TINT, _SHARED_TINT = (255, 205, 195), (190, 215, 255), (253, 231, 160)


def _truth_of(scene: Example) -> int:
    return seeded("same_region", scene.id).randint(0, 1)


def _place(scene: Example, room: Room, rng: random.Random) -> Marking:
    return two_dots(room, _truth_of(scene), rng)


_MARKER = Marker("same_region", _place, needs_a_curve=True)


def pose(scene: Example) -> Question:
    """Puts two dots on `scene`, and asks whether they share a region. The toss of a coin decides that they do."""
    return _MARKER.question(scene, PROMPT, _truth_of(scene))


def baseline(prompt: str, image: Image.Image | None) -> str:
    """Finds the dots by their colours, and their regions from the picture's pixels."""
    assert image is not None
    picture = take_apart(image)
    return write_yes_or_no(picture.region_of_dot(RED.solid) == picture.region_of_dot(BLUE.solid))


def blind_reply(train: Examples) -> str:
    """The answer that is more often right in `train`."""
    return write_yes_or_no(mode(example.truth for example in train))


def trace(example: Example) -> str:
    """Names the innermost curve around each dot, and compares the two."""
    assert example.image is not None
    picture = take_apart(example.image)
    spans = spans_of(picture.regions)
    lines = []
    for colour, dot in zip(("red", "blue"), example.facts["marks"], strict=True):
        region = picture.region_at(dot)
        where = f"The innermost curve around it spans {span_in_words(spans[region])}."
        if region == 0:
            where = "It is outside every curve."
        lines.append(f"The {colour} dot is at {point_in_words(dot, picture.image.size)}. {where}")
    endings = "Those are two regions, so every path crosses a curve.", "That is one region, so a path joins them."
    return "\n".join([*lines, endings[example.truth]])


class SameRegionView(SceneView):
    """Shows a run on `same_region`: how often yes and no are right, and the region of each dot."""

    def with_truth(self, image: Image.Image, marks: Sequence[Point]) -> Image.Image:
        """Tints the region of each dot in that dot's colour, or in yellow if they share it."""
        picture = take_apart(image)
        red, blue = map(picture.region_at, marks)
        tints = {red: _SHARED_TINT} if red == blue else {red: _RED_TINT, blue: _BLUE_TINT}
        return tinted_around_marks(picture, tints)

    def truth_in_words(self, truth: int) -> str:
        """Says whether the dots share a region."""
        return ("two regions", "one region")[truth]

    def measure(self, rollout: Rollout) -> dict[str, Any]:
        """Keeps the true answer too."""
        return super().measure(rollout) | {"true_answer": rollout.truth}

    def blocks(self, rows: Rows) -> list[Block]:
        """Adds the table by true answer, which shows a model that leans to yes or to no."""
        table: dict[str, dict[str, Cell]] = {}
        for truth in np.unique(rows["true_answer"]):
            where = rows["true_answer"] == truth
            examples = len(np.unique(rows.example[where]))
            table[_WORDS[int(truth)]] = {"examples": examples, "right": rows.mean(rows["exact_match"], where)}
        return [*super().blocks(rows), Table("by_true_answer", "Accuracy by the true answer", table)]

    def card(self, rollout: Rollout) -> Card:
        """Shows the regions of the dots, with the true answer and the model's."""
        answer, truth = parse_yes_or_no(rollout.reply, rollout.options), _WORDS[rollout.truth]
        text = f"Truth: {truth}. Answer: {in_words(answer)}."
        image, marks = rollout.image(), rollout.info["marks"]
        if image is None:
            return Card([], text, rollout.info["category"])
        upper, lower = sorted(marks, key=lambda mark: mark[1])
        frames = [frame_around(upper, image.size, answer == truth, text)]
        frames.append(frame_around(lower, image.size, answer == truth, ""))
        drawing = card_drawing("The region of each dot is tinted", self.with_truth(image, marks), frames)
        return Card([drawing], text, rollout.info["category"])


QUESTION = QuestionType(
    name="same_region",
    summary="Whether a red and a blue dot lie in one region",
    pose=pose,
    why_not=_MARKER.why_not,
    check=refuse_published_scoring,
    score=short_scoring.score_yes_or_no,
    weights=short_scoring.weights,
    pass_metric=short_scoring.PASS_METRIC,
    parse=parse_yes_or_no,
    vote=parse_yes_or_no,
    true_reply=write_yes_or_no,
    trace=trace,
    plan=plans.both_dots,
    baseline=baseline,
    blind_reply=blind_reply,
    view=SameRegionView,
    diagnosis=causes.SAME_REGION,
)
