"""How many curves a picture has."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from PIL import Image

from curvebench_hard.baseline import most_similar_count
from curvebench_hard.marks.painting import Point
from curvebench_hard.marks.tinting import card_drawing, tinted, tints_by_depth
from curvebench_hard.questions import causes
from curvebench_hard.questions.common import INTRODUCTION, refuse_published_scoring, span_in_words
from curvebench_hard.questions.showing import SceneView, in_words
from curvebench_hard.regions import find_regions
from curvebench_hard.scoring import count_similarity
from curvebench_hard.teaching import spans_of
from curvebench_hard.tools import plans
from curvebench_hard.view import SceneInfo, counted
from visgeo.answers import Reply, require_switches, short_scoring
from visgeo.answers.short import read_number
from visgeo.answers.short_scoring import write_number
from visgeo.benchmark import QuestionType
from visgeo.benchmark.numbers import NumberView, commonest_number, number_in
from visgeo.examples import Example, Examples, Question
from visgeo.rollouts import Rollout
from visgeo.view import Card, Mark

PROMPT = f"""\
{INTRODUCTION} Some may lie inside others.

How many curves are there in all? Count each once, wherever it lies. Give the number in this layout:

<answer>N</answer>"""


def pose(scene: Example) -> Question:
    """Asks how many curves `scene` has. Its picture stays as it is."""
    return replace(scene.question, text=PROMPT, truth=len(scene.truth))


def score(reply: Reply, truth: Any, *, starts_in_think: bool = False, partial_credit: bool = False) -> dict[str, float]:
    """Scores a count: 1 if it is right. With `partial_credit`, the reward is `count_similarity`."""
    require_switches(partial_credit=partial_credit)
    scores = short_scoring.score_number(reply, truth, starts_in_think=starts_in_think)
    if not partial_credit:
        return scores
    count = read_number(reply, starts_in_think)
    similarity = 0.0 if count is None else count_similarity(count, int(truth))
    return scores | {"reward": similarity, "count_similarity": similarity}


def weights(options: Mapping[str, Any]) -> dict[str, float]:
    """The weight of each metric in the reward, under these score `options`."""
    exact = short_scoring.weights(options)
    if options.get("partial_credit"):
        return dict.fromkeys(exact, 0.0) | {"count_similarity": 1.0}
    return exact


def baseline(prompt: str, image: Image.Image | None) -> str:
    """Counts the regions in the picture's pixels."""
    assert image is not None
    return write_number(len(find_regions(image).tree) - 1)


def blind_reply(train: Examples) -> str:
    """The constant count that earns most on `train`."""
    if not train.config.score_options()["partial_credit"]:
        return commonest_number(train)
    return write_number(most_similar_count(Counter(example.truth for example in train)))


def trace(example: Example) -> str:
    """Goes through the curves from the top down, and says where each lies."""
    regions = find_regions(example.image_bytes or b"")
    lines = ["I will count the curves from the top down."]
    if len(regions.tree) - 1 == example.truth:
        for number, span in enumerate(spans_of(regions)[1:], start=1):
            lines.append(f"Curve {number} spans {span_in_words(span)}.")
    return "\n".join([*lines, f"That makes {example.truth}."])


class CountView(SceneView, NumberView):
    """Shows a run on `count`: how often the count is too high or too low, and each curve in a tint."""

    needs = SceneInfo
    terms = NumberView.terms

    def with_truth(self, image: Image.Image, marks: Sequence[Point]) -> Image.Image:
        """Tints the inside of every curve by its depth."""
        regions = find_regions(image)
        return tinted(image, regions, tints_by_depth(regions))

    def truth_in_words(self, truth: int) -> str:
        """Says how many curves there are."""
        return counted(truth, "curve")

    def card(self, rollout: Rollout) -> Card:
        """Shows the tinted picture in a frame, with the true count and the model's."""
        answer = number_in(rollout)
        text = f"Truth: {rollout.truth}. Answer: {in_words(answer)}."
        image = rollout.image()
        if image is None:
            return Card([], text, rollout.info["category"])
        style = "hit" if answer == rollout.truth else "miss"
        frame = Mark("box", (2, 2, image.width - 2, image.height - 2), style, text, shows_text=True)
        drawing = card_drawing("Each curve is tinted by its depth", self.with_truth(image, ()), [frame])
        return Card([drawing], text, rollout.info["category"])


QUESTION = QuestionType(
    name="count",
    summary="How many curves there are",
    pose=pose,
    check=refuse_published_scoring,
    score=score,
    weights=weights,
    pass_metric=short_scoring.PASS_METRIC,
    parse=short_scoring.parse_number,
    vote=short_scoring.parse_number,
    true_reply=write_number,
    trace=trace,
    plan=plans.counting,
    baseline=baseline,
    blind_reply=blind_reply,
    view=CountView,
    diagnosis=causes.COUNT,
)
