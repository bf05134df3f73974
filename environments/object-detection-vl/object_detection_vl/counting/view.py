"""How counts look in reports and previews."""

import json

import numpy as np
from PIL import Image, ImageDraw
from pydantic import BaseModel

from object_detection_vl.frames import GRID
from visgeo.benchmark.numbers import NumberView, number_in
from visgeo.errors import brief
from visgeo.examples import Examples
from visgeo.rollouts import Rollout
from visgeo.view import Card, Drawing, Mark, thumbnail

_MAX_NUMBERED_BOXES = 40


class _Info(BaseModel):
    label: str
    counted_boxes: list[tuple[float, float, float, float]]


def _in_pixels(boxes: list[list[float]], size: tuple[int, int]) -> list[list[float]]:
    return (np.reshape(boxes, (-1, 4)) * (size * 2) / GRID).tolist()


def _true_count(label: str, count: int) -> str:
    return f"{count} with the label {json.dumps(label, ensure_ascii=False)}"


class CountView(NumberView):
    """Shows the objects that were to be counted, with the true count and the model's."""

    needs = _Info
    legend = (("hit", "true object; the count is right"), ("miss", "true object; the count is wrong"))

    def categories(self, rollout: Rollout) -> list[str]:
        """Returns the label that was asked about."""
        return [rollout.facts["label"]]

    def card(self, rollout: Rollout) -> Card:
        """Numbers the true objects on the picture, and gives the true count and the answer in words."""
        answer = number_in(rollout)
        text = f"Truth: {_true_count(rollout.facts['label'], rollout.truth)}."
        style = "plain"
        if rollout.error is None:
            text += " No number could be read." if answer is None else f" Answer: {brief(answer)}."
            style = "hit" if answer == rollout.truth else "miss"
        image = rollout.image()
        size = image.size if image else (GRID, GRID)
        marks = []
        for number, box in enumerate(_in_pixels(rollout.facts["counted_boxes"], size), start=1):
            marks.append(Mark("box", box, style, str(number), rollout.truth <= _MAX_NUMBERED_BOXES))
        return Card([Drawing("", size, thumbnail(image, 640) if image else None, marks)], text)

    def preview(self, examples: Examples, count: int) -> list[tuple[Image.Image, str]]:
        """Returns the first `count` pictures with a box around each object that counts, each with a caption."""
        tiles = []
        for example in examples[:count]:
            image = example.image
            assert image is not None
            pen = ImageDraw.Draw(image)
            for left, top, right, bottom in _in_pixels(example.facts["counted_boxes"], image.size):
                pen.rectangle((left - 2, top - 2, right + 1, bottom + 1), outline="#ff0080", width=2)
            tiles.append((image, f"{example.id}\n{_true_count(example.facts['label'], example.truth)}"))
        return tiles
