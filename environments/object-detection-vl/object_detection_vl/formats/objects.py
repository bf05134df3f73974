"""Reads the objects of one record, as JSON files and Hugging Face tables hold them."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from object_detection_vl.formats.annotations import WrittenBox, is_set, written_box
from object_detection_vl.frames import TRUTH_FORMATS
from visgeo.errors import Problems, VisgeoError, brief
from visgeo.inputs.tables import column_named

OBJECT_KEYS = ("objects", "ground_truth", "annotations", "detections", "items", "boxes", "bboxes", "labels")
LABEL_KEYS = ("label", "labels", "category_name", "category", "categories", "class", "classes", "name", "category_id")

_BOX_KEYS = ("bbox_2d", "box_2d", "bbox", "box", "bboxes", "boxes")
_IGNORE_KEYS = ("ignore", "iscrowd", "difficult")

_key_among = lru_cache(maxsize=256)(column_named)


def key_of(record: Mapping[str, Any], *names: str) -> str | None:
    """Returns the key of `record` that goes by one of `names`, however it is spelled, or None."""
    return _key_among(tuple(record), *names)


def value_of(record: Mapping[str, Any], *names: str) -> Any:
    """Returns the value that `record` has under one of `names`, or None."""
    key = key_of(record, *names)
    return None if key is None else record[key]


def _items(objects: Any, default_label: str | None) -> list[Any]:
    """Returns a list of objects, from that or from an object of lists, a wrapper, or JSON text of either."""
    if isinstance(objects, str):
        try:
            objects = json.loads(objects)
        except (ValueError, RecursionError):
            raise VisgeoError(f"{brief(objects)} is not valid JSON. Fix the row.") from None
    if isinstance(objects, dict):
        boxes = value_of(objects, *_BOX_KEYS)
        if boxes is None or (isinstance(boxes, list) and boxes and isinstance(boxes[0], dict)):
            if key_of(objects, *OBJECT_KEYS) is None:
                raise VisgeoError(f'No objects are among its keys, {brief(list(objects))}. List them under "objects".')
            return _items(value_of(objects, *OBJECT_KEYS), default_label)
        if not isinstance(boxes, list) or (boxes and not isinstance(boxes[0], list)):
            return [objects]
        labels = value_of(objects, *LABEL_KEYS) or []
        if not labels and default_label is not None:
            labels = [default_label] * len(boxes)
        if not isinstance(labels, list) or len(labels) != len(boxes):
            raise VisgeoError(f"{len(boxes)} boxes need a list of {len(boxes)} labels, not {brief(labels)}. Fix it.")
        columns = {}
        for key, values in objects.items():
            if isinstance(values, list) and len(values) == len(boxes):
                columns[key] = values
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    if not isinstance(objects, list):
        raise VisgeoError(
            f'Expected a list of {{"bbox_2d": […], "label": …}}, not {brief(objects)}. Write [] for none.'
        )
    return objects


class ObjectReader:
    """An object reader turns records into boxes, and learns from their keys which box conventions remain possible."""

    def __init__(self) -> None:
        self._only_bbox_2d = True
        self.has_unnamed_labels = False

    @property
    def conventions(self) -> Sequence[str]:
        """Lists the conventions that the keys so far allow. `bbox_2d` always means corners."""
        return [name for name in TRUTH_FORMATS if name.startswith("xyxy") or not self._only_bbox_2d]

    def read(
        self, objects: Any, where: str, names: Sequence[str] = (), default_label: str | None = None
    ) -> list[WrittenBox]:
        """Returns the boxes of one record's `objects`. `names` translates labels that are class numbers.

        A box with no label is an error, unless there is a `default_label`.
        """
        boxes = []
        for item in _items(objects, default_label):
            key = key_of(item, *_BOX_KEYS) if isinstance(item, dict) else None
            if key is None:
                raise VisgeoError(f"{brief(item)} has no bbox_2d or bbox. Give it one, or remove it.")
            self._only_bbox_2d &= key.lower() == "bbox_2d"
            label = value_of(item, *LABEL_KEYS)
            if label is None:
                label = default_label
            if isinstance(label, int) and names:
                if not 0 <= label < len(names):
                    raise VisgeoError(f"Class {label} has no name; there are {len(names)}. Fix the row.")
                label = names[label]
            self.has_unnamed_labels |= isinstance(label, int)
            ignore = any(is_set(value_of(item, flag)) for flag in _IGNORE_KEYS)
            boxes.append(written_box(item[key], label, ignore, where))
        return boxes

    def warn_of_unnamed_labels(self, where: object, problems: Problems) -> None:
        """Warns if any label that was read is a bare class number."""
        if self.has_unnamed_labels:
            problems.warn(where, "labels are numbers without names, which tell a model nothing. Write their names.")
