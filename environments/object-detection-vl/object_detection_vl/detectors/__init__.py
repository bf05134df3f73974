"""Turns a detector's COCO results into replies, which keep every box with its confidence for AP."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from object_detection_vl import prompt
from object_detection_vl.detectors.pictures import Catalogue, Picture
from object_detection_vl.formats.annotations import number
from object_detection_vl.scoring import label_key
from visgeo.benchmark import LoadedBenchmark
from visgeo.benchmark.questions import Results
from visgeo.errors import VisgeoError, brief
from visgeo.examples import Example, Examples
from visgeo.rollouts import Completion

_KEYS = ("image_id", "category_id", "bbox", "score")


class _Detection(NamedTuple):
    box: tuple[float, ...]  # x, y, width and height in pixels
    label: str
    score: float


def _check_keys(record: Any) -> None:
    for key in _KEYS:
        if not isinstance(record, dict) or record.get(key) is None:
            raise VisgeoError(f"it has no {key}. Each result needs {', '.join(_KEYS)}.")


def _detection(record: dict[str, Any], picture: Picture) -> _Detection:
    written = record["bbox"]
    if not isinstance(written, list) or len(written) != 4:
        raise VisgeoError(f"the bbox {brief(written)} is not four numbers. Write it as [x, y, width, height].")
    box = tuple(map(number, written))
    if min(box[2:]) < 0:
        raise VisgeoError(f"the bbox {brief(written)} has a negative side. Write it as [x, y, width, height].")
    score = number(record["score"])
    if not 0 <= score <= 1:
        raise VisgeoError(f"the score {brief(record['score'])} is not between 0 and 1. Give confidences in that range.")
    return _Detection(box, picture.label_of(record["category_id"]), score)


def _refuse_fractions(found: Iterable[Sequence[_Detection]]) -> None:
    largest = max((max(detection.box) for detections in found for detection in detections), default=0)
    if 0 < largest <= 1:
        raise VisgeoError(
            "No number in any bbox of the results is over 1. Write the boxes in pixels, not as fractions."
        )


def _completion(example: Example, picture: Picture, detections: Sequence[_Detection], min_score: float) -> Completion:
    boxes = []
    if detections:
        boxes = picture.to_grid(np.array([detection.box for detection in detections]), example).round(6).tolist()
    listed = []
    for box, detection in zip(boxes, detections, strict=True):
        listed.append({"bbox_2d": box, "label": detection.label, "score": detection.score})
    text = prompt.write_answer([item for item in listed if item["score"] >= min_score], example.score_options)
    if example.config.starts_in_think:
        text = "</think>" + text
    return Completion(text=text, results={"image_id": picture.image_id, "boxes": listed})


def read_results(
    records: Iterable[tuple[str, Any]], loaded: LoadedBenchmark, examples: Examples, min_score: float
) -> Results:
    """The reply to each of `examples`, from COCO results. A picture that they don't list has no detections."""
    catalogue = Catalogue(loaded, examples.info["subset"])
    asked = {example.id: example for example in examples}
    # Any other label is a mistake of the detector's, unless the user has narrowed the question.
    wanted = set(map(label_key, getattr(loaded.config, "labels", None) or ()))
    found: dict[str, list[_Detection]] = defaultdict(list)
    skipped = 0
    for where, record in records:
        try:
            _check_keys(record)
            picture = catalogue.named(record["image_id"], record.get("file_name"))
            if picture.id not in asked:
                skipped += 1
                continue
            detection = _detection(record, picture)
        except VisgeoError as error:
            raise VisgeoError(f"{where}: {error}") from None
        if not wanted or label_key(detection.label) in wanted:
            found[picture.id].append(detection)
    _refuse_fractions(found.values())
    completions = {}
    for example_id, example in asked.items():
        completions[example_id] = _completion(example, catalogue.by_id[example_id], found[example_id], min_score)
    return Results(completions, skipped)
