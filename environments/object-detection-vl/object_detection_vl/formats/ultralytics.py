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


def claims(path: Path) -> bool:
    return path.suffix.lower() in jsonl.SUFFIXES and bool(_HEADER.search(read_text(path).lstrip().partition("\n")[0]))


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    return list(filter(claims, folder.with_suffix(jsonl.SUFFIXES)))


def _class_names(header: Any, path: Path) -> dict[str, Any]:
    names = header.get("class_names") if isinstance(header, dict) else None
    if isinstance(names, list):
        return {str(index): name for index, name in enumerate(names)}
    if not isinstance(names, dict):
        raise VisgeoError(f'{path}:1: the first line has no "class_names". Export the dataset again.')
    return names


def _add_boxes(image: Annotated, annotations: Any, names: dict[str, Any]) -> None:
    key = next((key for key in _ROW_KEYS if annotations.get(key)), None) if isinstance(annotations, dict) else None
    rows = annotations[key] if key else []
    if not isinstance(rows, list) or not all(isinstance(row, list) and row for row in rows):
        raise VisgeoError(f"{brief(rows)} is not a list of rows such as [class, cx, cy, w, h]. Fix it.")
    image.boxes = [box_of_row(" ".join(map(str, row)), names, key == "pose", image.where) for row in rows]


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    found = Annotations([], ["cxcywh_unit"], paths)
    for path in paths:
        records = json_records(read_text(path), path)
        names = _class_names(next(records, (1, None))[1], path)
        found.declared_labels = [*found.declared_labels, *map(str, names.values())]
        for line, record in records:
            record = record if isinstance(record, dict) else {}
            split = split_named(str(record.get("split")))
            with problems.within(split), problems.at(where := f"{path}:{line}"):
                if not record.get("file"):
                    raise VisgeoError('The line has no "file". Add the name of its image.')
                # Its "url" is never fetched.
                image = of_file(folder, folder.find(str(record["file"]), path.parent, split), where, split)
                image.stated_size = stated_size(record.get("width"), record.get("height"))
                _add_boxes(image, record.get("annotations"), names)
                found.images.append(image)
    return found
