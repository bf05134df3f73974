"""Answers that need no model."""

from collections import Counter
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

from object_detection_vl.frames import GRID
from object_detection_vl.prompt import read_prompt, write_answer
from object_detection_vl.scoring import score
from visgeo.examples import Examples
from visgeo.matching import pairwise_iou

_LINE_CONTRAST = 38  # of 255: outlines have more, and the joints of bricks have less
_FITTED_IMAGES = 120
_CANDIDATE_BOXES = 600
_CANDIDATE_COUNTS = (1, 2, 3, 4, 6, 8, 10, 12, 15, 18, 22, 27, 33, 40, 50, 65)


def _islands(image: Image.Image) -> list[tuple[slice, slice]]:
    """Outlined shapes of a window's size and proportions that stand free on a wall."""
    grey = np.asarray(image.convert("L")).astype(np.int16)
    lines = ndimage.grey_closing(grey, 5) - grey > _LINE_CONTRAST
    patches, _ = ndimage.label(~lines)
    is_background = np.array(
        [False, *(columns.stop - columns.start > 0.085 * image.width for _, columns in ndimage.find_objects(patches))]
    )
    # Opening cuts away the lines of walls and roofs, and sills, and leaves the solid shapes.
    shapes, _ = ndimage.label(ndimage.binary_opening(~is_background[patches], np.ones((7, 7))))
    found = ndimage.find_objects(shapes)
    ground = max((rows.stop for rows, _ in found), default=0)
    kept = []
    for label, (rows, columns) in enumerate(found, start=1):
        height, width = rows.stop - rows.start, columns.stop - columns.start
        solid = np.mean(shapes[rows, columns] == label) > 0.72
        on_ground = rows.stop >= ground - 2 and rows.stop > 0.9 * image.height
        if solid and not on_ground and 0.4 < width / height < 2.2 and 0.04 < height / image.height < 0.3:
            kept.append((rows, columns))
    return kept


def answer(prompt: str, image: Image.Image | None) -> str:
    """Classical image analysis. It knows only windows, and calls them by the first label if that is not asked."""
    assert image is not None
    labels, box_format = read_prompt(prompt)
    label = "window" if "window" in labels else labels[0]
    scale = GRID / np.array(image.size * 2)
    boxes = [
        (scale * (columns.start, rows.start, columns.stop, rows.stop)).round(1) for rows, columns in _islands(image)
    ]
    objects = [{"bbox_2d": box, "label": label} for box in boxes]
    return write_answer(objects, {"box_format": box_format, "image_size": image.size})


def _most_covering(truths: list[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """True boxes of the train set, each chosen greedily for the overlap that it adds."""
    objects = [one for truth in truths for one in truth if not one.get("ignore")]
    if not objects:
        return []
    candidates = objects[:: 1 + len(objects) // _CANDIDATE_BOXES]
    gain = pairwise_iou(*(np.array([one["bbox_2d"] for one in some], dtype=float) for some in (candidates, objects)))
    covered = np.zeros(len(objects))
    chosen = []
    for _ in range(min(len(candidates), max(_CANDIDATE_COUNTS))):
        best = int(np.maximum(gain - covered, 0).sum(axis=1).argmax())
        covered = np.maximum(covered, gain[best])
        chosen.append(candidates[best])
    return chosen


def blind_reply(train: Examples) -> str:
    """The best that a greedy search finds, the empty list among them."""
    sample = train[:: 1 + len(train) // _FITTED_IMAGES]
    truths = [example.truth for example in sample]
    options = train.config.score_options()
    on_grid: dict[str, Any] = options | {"box_format": "xyxy_1000", "starts_in_think": False}
    boxes = _most_covering(truths)

    def earned(count: int) -> float:
        reply = write_answer(boxes[:count], on_grid)
        return sum(score(reply, truth, **on_grid)["reward"] for truth in truths)

    best = max((0, *(count for count in _CANDIDATE_COUNTS if count <= len(boxes))), key=earned)
    if options["box_format"] == "xyxy_pixels":
        sizes = Counter(tuple(example.score_options["image_size"]) for example in sample)
        options["image_size"] = sizes.most_common(1)[0][0]
    return write_answer(boxes[:best], options)
