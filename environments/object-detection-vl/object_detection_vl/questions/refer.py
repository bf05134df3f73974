"""The question `refer`: the boxes that a phrase names, which may be one, several or none."""

import textwrap
from dataclasses import replace
from typing import Any

from PIL import Image, ImageDraw

from object_detection_vl import baseline, prompt
from object_detection_vl.causes.boxes import ANY_LABEL
from object_detection_vl.config import DetectionConfig
from object_detection_vl.phrases.making import referral_for
from object_detection_vl.questions import any_label
from object_detection_vl.teaching import phrase_traces, plans
from object_detection_vl.view import font_for_own_words
from visgeo.benchmark import QuestionType
from visgeo.examples import Example, Examples, Question
from visgeo.rollouts import Rollout
from visgeo.view import Card

# The layout holds no numbers, so that repeating it earns nothing.
_PROMPT = (
    'Find what this phrase names in the image: "{phrase}"\n\n'
    "It may name one object, several or none. Sides and sizes are as you see them in the image.\n"
    "Give each object that it names a tight box {corners}, from its top left to its bottom right corner, "
    "{box_convention}.\n"
    "List each object once. If there is none, give an empty list. Answer in JSON, in this layout:\n\n"
    '<answer>[{{"bbox_2d": {corners}, "label": "..."}}, ...]</answer>'
)
_CAPTION_WIDTH = 640  # pixels, the least that a preview's picture gets for the phrase under it
_CAPTION_COLUMNS = 66
_CAPTION_LINES = 3
_LINE_HEIGHT = 24


def pose(scene: Example) -> Question:
    """Asks of a scene for what its own phrase names or, if it has none, for what a new phrase names."""
    config, boxes = scene.config, scene.question
    assert isinstance(config, DetectionConfig)
    if "phrase" not in boxes.facts:
        referral = referral_for(scene)
        facts = boxes.facts | {"phrase": referral.phrase, "phrase_steps": referral.query.length}
        boxes = replace(boxes, truth=referral.truth(), facts=facts, scene=referral)
    phrase = {"phrase": boxes.facts["phrase"]}

    def fields() -> dict[str, Any]:
        assert boxes.fields is not None
        return boxes.fields() | phrase

    text = _PROMPT.format_map(prompt.prompt_fields((), config.box_format) | phrase)
    count = sum(not item.get("ignore") for item in boxes.truth)
    return replace(boxes, text=text, facts=boxes.facts | {"object_count": count}, fields=fields)


def why_not(scene: Example) -> str | None:
    """Says why no phrase can be made for a user's picture, or returns None."""
    if "phrase" not in scene.question.facts and scene.truth and all(item.get("ignore") for item in scene.truth):
        return "all its objects are crowds or marked as difficult."
    return None


def every_window(text: str, image: Image.Image | None) -> str:
    """Boxes every window that classical image analysis finds. It can't read the phrase, and so pays it no heed."""
    assert image is not None
    options = {"box_format": prompt.box_format_in(text), "image_size": image.size}
    return prompt.write_answer(baseline.find_objects(image, ["window"]), options)


def blind_reply(train: Examples) -> str:
    """Returns the fixed reply that earns most. For generated scenes that is the empty list, so nothing is fitted."""
    if train.info["source"] == "builtin":
        return prompt.write_answer([], {"box_format": "xyxy_1000"})
    return baseline.blind_reply(train)


def _above_phrase(image: Image.Image, phrase: str) -> Image.Image:
    """A preview's caption is too short for a phrase, so it is written under the picture."""
    size = max(image.width, _CAPTION_WIDTH), image.height + _CAPTION_LINES * _LINE_HEIGHT
    tile = Image.new("RGB", size, "white")
    tile.paste(image)
    lines = textwrap.fill(phrase, _CAPTION_COLUMNS, max_lines=_CAPTION_LINES)
    ImageDraw.Draw(tile).text((6, image.height + 2), lines, "black", font_for_own_words(16))
    return tile


class ReferView(any_label.AnyLabelView):
    """Shows the phrase with each picture, in the gallery and in previews."""

    def card(self, rollout: Rollout) -> Card:
        """Draws a rollout's hits, misses and extra boxes over its picture, and quotes its phrase."""
        card = super().card(rollout)
        return replace(card, text=f"“{rollout.facts.get('phrase', '')}” {card.text}".strip())

    def preview(self, examples: Examples, count: int) -> list[tuple[Image.Image, str]]:
        """Returns the first `count` pictures with the boxes that their phrases name, each above its phrase."""
        tiles = []
        for example, (image, caption) in zip(examples[:count], super().preview(examples, count), strict=True):
            tiles.append((_above_phrase(image, example.facts["phrase"]), caption))
        return tiles


QUESTION = QuestionType(
    name="refer",
    summary="An image and a phrase to the boxes that it names",
    pose=pose,
    why_not=why_not,
    prompt_fields=("phrase", *DetectionConfig.PROMPT_FIELDS),
    needed_fields=(("phrase",),),
    score=any_label.score,
    weights=any_label.weights,
    pass_metric="label_reward",
    parse=any_label.parse,
    true_reply=any_label.true_reply,
    plan=plans.objects,
    baseline=every_window,
    blind_reply=blind_reply,
    view=ReferView,
    diagnosis=ANY_LABEL,
    xml_answer=True,
    answer=any_label.answer,
    trace=phrase_traces.trace,
)
