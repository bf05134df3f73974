"""Points that need no model."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from object_detection_vl.baseline import find_objects, usual_frame
from object_detection_vl.pointing.matching import lie_in, match
from object_detection_vl.pointing.prompt import centres_of, required, write_answer
from object_detection_vl.prompt import read_prompt
from object_detection_vl.scoring import read_truth
from object_detection_vl.teaching.answers import Object
from visgeo.examples import Examples

_FITTED_IMAGES = 300
_CANDIDATE_POINTS = 1000
_CANDIDATE_COUNTS = (1, 2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135)


def answer(prompt: str, image: Image.Image | None) -> str:
    """Points to the middle of each box that the baseline of the question `boxes` finds."""
    assert image is not None
    labels, box_format = read_prompt(prompt)
    return write_answer(find_objects(image, labels), {"box_format": box_format, "image_size": image.size})


def _most_hitting(truths: Sequence[Sequence[Object]]) -> list[Object]:
    """Picks true objects greedily, each for the boxes of `truths` that its middle is the first to hit."""
    objects: list[Object] = []
    worths: list[float] = []
    usual_count = np.mean([len(truth) for truth in truths])
    for truth in map(required, truths):
        objects += truth
        worths += [1 / (1 + usual_count + len(truth))] * len(truth)  # a hit earns more among fewer objects
    candidates = objects[:: 1 + len(objects) // _CANDIDATE_POINTS]
    centres = centres_of(candidates)
    labels = np.array([item["label"] for item in candidates])
    hits = np.zeros((len(objects), len(candidates)), bool)
    for row, item in enumerate(objects):
        hits[row] = lie_in(centres, item["bbox_2d"]) & (labels == item["label"])
    gains = np.einsum("o,oc->c", worths, hits)
    chosen: list[Object] = []
    while hits.any() and len(chosen) < max(_CANDIDATE_COUNTS):
        best = int(gains.argmax())
        chosen.append(candidates[best])
        newly_hit = np.flatnonzero(hits[:, best])
        gains -= np.take(worths, newly_hit) @ hits[newly_hit]
        hits[newly_hit] = False
    return chosen


def blind_reply(train: Examples) -> str:
    """Returns the fixed points that earn most on `train`, as far as a greedy search finds. They may be none."""
    sample = train[:: 1 + len(train) // _FITTED_IMAGES]
    truths = [example.truth for example in sample]
    objects = _most_hitting(truths)
    places, labels = centres_of(objects), [item["label"] for item in objects]
    true_boxes = list(map(read_truth, truths))

    def earned(count: int) -> float:
        return sum(match(places[:count], labels[:count], truth).f1() for truth in true_boxes)

    counts = [count for count in _CANDIDATE_COUNTS if count < len(objects)]
    best = max([0, *counts, len(objects)], key=earned)
    return write_answer(objects[:best], usual_frame(sample))
