"""LabelMe: a JSON file of shapes for each image, which may hold the image too."""

import base64
import binascii
import math
import re
from functools import partial
from pathlib import Path
from typing import Any

from object_detection_vl.formats import masks
from object_detection_vl.formats.annotations import (
    NO_IMAGE,
    Annotated,
    Annotations,
    ImagesByStem,
    number,
    of_file,
    stated_size,
)
from object_detection_vl.formats.shapes import NOT_AN_AREA, Corners, Shape, boxes_of, hull_of
from visgeo.errors import MissingFile, Problems, VisgeoError, brief
from visgeo.files import read_json, read_text
from visgeo.inputs.folders import Folder

_OWN_KEY = re.compile(r'"(shapes|imagePath|imageData)"\s*:')
_EMBEDDED = re.compile(r'"imageData"\s*:\s*"[^"]')
_PEEKED_BYTES = 4000
_WITHOUT_AREA = ("point", "points", "line", "linestrip")
_BOXES = ("rectangle", "oriented_rectangle", "rotation")


def _is_labelme(path: Path) -> bool:
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    with path.open("rb") as file:
        # The keys are ASCII, and the peek may end inside a character.
        start = file.read(_PEEKED_BYTES).decode("ascii", "ignore").replace("\0", "").lstrip()
    return start.startswith("{") and bool(_OWN_KEY.search(start))


def claims(path: Path, stems: ImagesByStem) -> bool:
    """Tells by the keys at its start whether `path` is a LabelMe file."""
    return _is_labelme(path)


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    """Returns the JSON files of `folder` that LabelMe wrote."""
    return [path for path in folder.with_suffix({".json"}) if claims(path, stems)]


def holds_its_picture(path: Path) -> bool:
    """Tells whether `path` is a LabelMe file that needs no picture beside it."""
    return _is_labelme(path) and bool(_EMBEDDED.search(read_text(path)))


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


def _corners(shape: dict[str, Any]) -> Corners | None:
    kind = shape.get("shape_type")
    if kind in _WITHOUT_AREA:
        return None
    corners = hull_of(shape.get("points"))
    if kind == "mask" and shape.get("mask"):  # its points only frame it
        return masks.box_around(masks.from_png(shape["mask"]), int(corners[0]), int(corners[1]))
    if kind == "circle":
        x, y = map(number, shape["points"][0])  # the centre; the other point is on the rim
        radius = math.dist(corners[:2], corners[2:])
        return x - radius, y - radius, x + radius, y + radius
    return corners


def _read_shapes(image: Annotated, entries: list[Any], problems: Problems) -> None:
    shapes = []
    for index, entry in enumerate(entries):
        where = f"{image.where}: shapes[{index}]"
        with problems.at(where):
            if not isinstance(entry, dict):
                raise VisgeoError(f"{brief(entry)} is not an object. Remove it.")
            corners = _corners(entry)
            if corners is None:
                problems.warn(where, NOT_AN_AREA)
                continue
            group = None if entry.get("group_id") in (None, "") else str(entry["group_id"])
            shapes.append(Shape(corners, entry.get("label"), group, entry.get("shape_type") in _BOXES, where))
    image.boxes = boxes_of(shapes, problems)


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    """Reads each LabelMe file as an image with its shapes. A file that has no picture is skipped with a warning."""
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
