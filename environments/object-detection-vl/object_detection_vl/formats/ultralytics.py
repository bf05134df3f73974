"""Ultralytics' NDJSON: a line with the class names, and then a line of YOLO rows for each image."""

import re
from pathlib import Path
from typing import Any

from object_detection_vl.formats import jsonl
from object_detection_vl.formats.annotations import Annotated, Annotations, ImagesByStem, of_file, stated_size
from object_detection_vl.formats.yolo import box_of_row
from visgeo.errors import Problems, VisgeoError, brief
from visgeo.files import json_records, read_text, split_named
from visgeo.inputs.folders import Folder

_HEADER = re.compile(r'"class_names"\s*:')
_ROW_KEYS = ("boxes", "segments", "obb", "pose")


def claims(path: Path, stems: ImagesByStem) -> bool:
    """Tells whether `path` is JSON Lines whose first line holds "class_names"."""
    return path.suffix.lower() in jsonl.SUFFIXES and bool(_HEADER.search(read_text(path).lstrip().partition("\n")[0]))


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    """Returns the files of `folder` that are Ultralytics' NDJSON."""
    return [path for path in folder.with_suffix(jsonl.SUFFIXES) if claims(path, stems)]


def _class_names(header: Any, path: Path) -> dict[str, Any]:
    names = header.get("class_names") if isinstance(header, dict) else None
    if isinstance(names, list):
        return {str(index): name for index, name in enumerate(names)}
    if not isinstance(names, dict):
        raise VisgeoError(f'{path}:1: the first line has no "class_names". Export the dataset again.')
    return names


def _first_row_key(annotations: dict[str, Any]) -> str | None:
    for key in _ROW_KEYS:
        if annotations.get(key):
            return key
    return None


def _add_boxes(image: Annotated, annotations: Any, names: dict[str, Any], problems: Problems) -> None:
    annotations = annotations or {}
    if not isinstance(annotations, dict):
        raise VisgeoError(f'{brief(annotations)} is not an object such as {{"boxes": […]}}. Fix it.')
    key = _first_row_key(annotations)
    for other, values in annotations.items():
        if other != key and values:  # several kinds may draw the same objects
            problems.warn(image.where, f"{other!r} is skipped: only the first of {', '.join(_ROW_KEYS)} is read.")
    rows = annotations[key] if key else []
    if not isinstance(rows, list) or not all(isinstance(row, list) and row for row in rows):
        raise VisgeoError(f"{brief(rows)} is not a list of rows such as [class, cx, cy, w, h]. Fix it.")
    image.boxes = [box_of_row(" ".join(map(str, row)), names, key == "pose", image.where) for row in rows]


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    """Reads each line after the header as an image with its YOLO rows."""
    dataset = Annotations([], ["cxcywh_unit"], paths)
    for path in paths:
        records = json_records(read_text(path), path)
        names = _class_names(next(records, (1, None))[1], path)
        dataset.declared_labels = [*dataset.declared_labels, *map(str, names.values())]
        for line, record in records:
            record = record if isinstance(record, dict) else {}
            split = split_named(str(record.get("split")))
            where = f"{path}:{line}"
            with problems.within(split), problems.at(where):
                if not record.get("file"):
                    raise VisgeoError('The line has no "file". Add the name of its image.')
                # Its "url" is never fetched.
                image = of_file(folder, folder.find(str(record["file"]), path.parent, split), where, split)
                image.stated_size = stated_size(record.get("width"), record.get("height"))
                _add_boxes(image, record.get("annotations"), names, problems)
                dataset.images.append(image)
    return dataset
