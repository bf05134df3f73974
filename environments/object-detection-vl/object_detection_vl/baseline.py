"""Answers that need no model."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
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


def lines_in(image: Image.Image) -> NDArray[np.bool_]:
    """Tells for each pixel of `image` whether it lies on a thin dark line."""
    grey = np.asarray(image.convert("L")).astype(np.int16)
    return ndimage.grey_closing(grey, 5) - grey > _LINE_CONTRAST


def islands(image: Image.Image) -> list[tuple[slice, slice]]:
    """Finds the outlined shapes that have a window's size and proportions, and stand free on a wall."""
    lines = lines_in(image)
    patches, _ = ndimage.label(~lines)
    is_wide = [columns.stop - columns.start > 0.085 * image.width for _, columns in ndimage.find_objects(patches)]
    is_background = np.array([False, *is_wide])  # patch 0 is the lines
    # Opening cuts away the lines of walls and roofs, and sills, and leaves the solid shapes.
    shapes, _ = ndimage.label(ndimage.binary_opening(~is_background[patches], np.ones((7, 7))))
    extents = ndimage.find_objects(shapes)
    ground = max((rows.stop for rows, _ in extents), default=0)
    kept = []
    for label, (rows, columns) in enumerate(extents, start=1):
        height, width = rows.stop - rows.start, columns.stop - columns.start
        solid = np.mean(shapes[rows, columns] == label) > 0.72
        on_ground = rows.stop >= ground - 2 and rows.stop > 0.9 * image.height
        if solid and not on_ground and 0.4 < width / height < 2.2 and 0.04 < height / image.height < 0.3:
            kept.append((rows, columns))
    return kept


def find_objects(image: Image.Image, labels: Sequence[str]) -> list[dict[str, Any]]:
    """Finds objects by classical image analysis, and lists them as the truth does.

    It finds only windows, and gives them the first label if windows are not among `labels`.
    """
    label = "window" if "window" in labels else labels[0]
    scale = GRID / np.array(image.size * 2)
    objects = []
    for rows, columns in islands(image):
        box = scale * (columns.start, rows.start, columns.stop, rows.stop)
        objects.append({"bbox_2d": box.round(1), "label": label})
    return objects


def answer(prompt: str, image: Image.Image | None) -> str:
    """Answers with the boxes that `find_objects` sees in `image`."""
    assert image is not None
    labels, box_format = read_prompt(prompt)
    return write_answer(find_objects(image, labels), {"box_format": box_format, "image_size": image.size})


def _most_covering(truths: list[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """Picks true boxes of the train set greedily, each for the overlap that it adds."""
    objects = []
    for truth in truths:
        objects += [item for item in truth if not item.get("ignore")]
    if not objects:
        return []
    stride = 1 + len(objects) // _CANDIDATE_BOXES
    candidates = objects[::stride]
    boxes = np.array([item["bbox_2d"] for item in objects], dtype=float)
    gain = pairwise_iou(boxes[::stride], boxes)
    covered = np.zeros(len(objects))
    chosen = []
    for _ in range(min(len(candidates), max(_CANDIDATE_COUNTS))):
        best = int(np.maximum(gain - covered, 0).sum(axis=1).argmax())
        covered = np.maximum(covered, gain[best])
        chosen.append(candidates[best])
    return chosen


def blind_reply(train: Examples) -> str:
    """Returns the fixed reply that earns most on `train`, as far as a greedy search finds. It may be the empty list."""
    sample = train[:: 1 + len(train) // _FITTED_IMAGES]
    truths = [example.truth for example in sample]
    options = train.config.score_options()
    on_grid: dict[str, Any] = options | {"box_format": "xyxy_1000", "starts_in_think": False}
    boxes = _most_covering(truths)

    def earned(count: int) -> float:
        reply = write_answer(boxes[:count], on_grid)
        return sum(score(reply, truth, **on_grid)["reward"] for truth in truths)

    counts = [count for count in _CANDIDATE_COUNTS if count <= len(boxes)]
    best = max([0, *counts], key=earned)
    return write_answer(boxes[:best], usual_frame(sample))


def usual_frame(examples: Examples) -> dict[str, Any]:
    """Returns the score options in which to write one reply for all `examples`. Pixels go by their commonest size."""
    options = examples.config.score_options()
    if options["box_format"] == "xyxy_pixels":
        sizes = Counter(tuple(example.score_options["image_size"]) for example in examples)
        options["image_size"] = sizes.most_common(1)[0][0]
    return options
