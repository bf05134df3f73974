"""The time to draw a dense sheet for `match`, and to prove it by reading every window's type back from the pixels."""

import io
from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image
from scipy import ndimage

from benchmarks.measure import Row, against, per_call
from object_detection_vl import score
from object_detection_vl.generator.looks import SHARES
from object_detection_vl.questions.match import baseline
from visgeo.benchmark import find
from visgeo.examples import Examples


def _draw_and_prove(examples: Examples) -> Image.Image:
    example = examples[0]  # a new one each time, so that it is planned again
    assert example.question.picture is not None
    picture = example.question.picture()
    assert isinstance(picture, Image.Image)
    reply = baseline.answer(example.question.text, picture)
    if score(reply, example.truth, **example.score_options)["label_reward"] < 1:
        raise RuntimeError(f"The pixels of {example.id} don't show its truth.")
    return picture


def _floor(picture: Image.Image, paper: np.ndarray) -> None:
    ndimage.label(paper)
    picture.save(io.BytesIO(), "PNG")


def hard_sheets() -> Iterator[Row]:
    """Yields a row for each look, at the level that has the most windows."""
    for look in SHARES:
        examples = find("object-detection-vl").examples(question="match", difficulty=5, look=look)
        picture = _draw_and_prove(examples)
        paper = np.asarray(picture.convert("L")) > 127
        ours, peer = per_call(partial(_draw_and_prove, examples), partial(_floor, picture, paper))
        work = f"Draw and prove a sheet for `match`, {look}: time over label + PNG"
        yield Row(work, ours / peer, "<= 10", against(ours, peer))
