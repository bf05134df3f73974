"""LabelMe: a JSON file of shapes for each image, which may hold the image too."""

import base64
import binascii
import math
import re
from functools import partial
from pathlib import Path
from typing import Any

from object_detection_vl.formats.annotations import (
    NO_IMAGE,
    NOT_AN_AREA,
    Annotated,
    Annotations,
    ImagesByStem,
    hull_of,
    number,
    of_file,
    stated_size,
    written_box,
)
from visgeo.errors import MissingFile, Problems, VisgeoError, brief
from visgeo.files import decode_text, read_json
from visgeo.inputs.folders import Folder

_OWN_KEY = re.compile(r'"(shapes|imagePath|imageData)"\s*:')
_PEEKED_BYTES = 4000
_WITHOUT_AREA = ("point", "points", "line", "linestrip")


def claims(path: Path) -> bool:
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_OWN_KEY.search(decode_text(file.read(_PEEKED_BYTES))))


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    return list(filter(claims, folder.with_suffix({".json"})))


def _embedded(path: Path) -> bytes:
    try:
        return base64.b64decode(read_json(path)["imageData"])
    except (binascii.Error, TypeError, ValueError):
        raise VisgeoError(f"{path}: its imageData is damaged. Put the image beside it.") from None


def _image_of(path: Path, document: dict[str, Any], folder: Folder, stems: ImagesByStem) -> Annotated | None:
    name = str(document.get("imagePath") or path.stem)
    try:
        return of_file(folder, stems.of(path, name) if stems.has(path) else folder.find(name, path.parent), path)
    except MissingFile:
        if not document.get("imageData"):
            return None
    return Annotated(folder.id_of(path), partial(_embedded, path), str(path), folder.split(path))


def _corners(shape: dict[str, Any]) -> tuple[float, ...]:
    corners = hull_of(shape.get("points"))
    if shape.get("shape_type") != "circle":
        return corners
    x, y = map(number, shape["points"][0])  # the centre; the other point is on the rim
    radius = math.dist(corners[:2], corners[2:])
    return x - radius, y - radius, x + radius, y + radius


def _read_shapes(image: Annotated, shapes: list[Any], problems: Problems) -> None:
    """The parts of one object, which something in front of it divides, share a label and a group."""
    objects: dict[Any, tuple[Any, str, list[list[float]]]] = {}
    for index, shape in enumerate(shapes):
        with problems.at(where := f"{image.where}: shapes[{index}]"):
            if not isinstance(shape, dict):
                raise VisgeoError(f"{brief(shape)} is not an object. Remove it.")
            if shape.get("shape_type") in _WITHOUT_AREA:
                problems.warn(where, NOT_AN_AREA)
                continue
            is_part = shape.get("group_id") is not None and shape.get("shape_type") in (None, "polygon")
            key = f"{shape['group_id']} {shape.get('label')}" if is_part else index
            left, top, right, bottom = _corners(shape)
            objects.setdefault(key, (shape.get("label"), where, []))[2].extend([[left, top], [right, bottom]])
    for label, where, points in objects.values():
        with problems.at(where):
            image.boxes.append(written_box(hull_of(points), label, False, where))


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    images = []
    for path in paths:
        with problems.within(folder.split(path)), problems.at():
            document = read_json(path)
            if not isinstance(document, dict) or not isinstance(document.get("shapes"), list):
                raise VisgeoError(f'{path}: LabelMe needs a list of "shapes". Save the file again.')
            image = _image_of(path, document, folder, stems)
            if image is None:
                problems.warn(path, NO_IMAGE)
                continue
            image.stated_size = stated_size(document.get("imageWidth"), document.get("imageHeight"))
            _read_shapes(image, document["shapes"], problems)
            images.append(image)
    return Annotations(images, ["xyxy_pixels"], paths)
