"""The annotations of a COCO file: boxes, or else the segmentations that they are worked out from."""

from typing import Any

from object_detection_vl.formats import masks
from object_detection_vl.formats.annotations import (
    Annotated,
    WrittenBox,
    is_set,
    written_box,
)
from object_detection_vl.formats.shapes import NOT_AN_AREA, Corners, hull_of, hull_of_turned, is_class
from visgeo.errors import Problems, VisgeoError, brief

_MASKS_AS_CROWDS = (
    "a mask is marked as a crowd, so it is ignored. CVAT marks every mask so in COCO. "
    'If it is one object, set its iscrowd to 0, or export as "CVAT for images".'
)


def id_key(identifier: Any) -> str:
    """Gives one spelling to an id that may be written as 1, 1.0 or "1"."""
    if isinstance(identifier, float) and identifier.is_integer():
        identifier = int(identifier)
    return str(identifier).strip()


def _area_is_of_corners(entry: dict[str, Any], numbers: tuple[float, ...]) -> bool:
    x1, y1, x2, y2 = numbers
    area = entry.get("area")
    return isinstance(area, int | float) and x2 > x1 and y2 > y1 and abs(area - (x2 - x1) * (y2 - y1)) < 0.01 * area


def is_tag(entry: Any) -> bool:
    """Tells whether the annotation is about a whole image, as a class or a caption is."""
    if not isinstance(entry, dict) or entry.get("bbox") or entry.get("segmentation"):
        return False
    return not any(isinstance(value, list) and value for value in entry.values())


def _hull_of_segmentation(segmentation: Any) -> Corners | None:
    """Returns the box around a mask, or around all the polygons of one object, each of which lists x and y in turn."""
    if isinstance(segmentation, dict):
        return masks.box_around(masks.from_coco(segmentation))
    is_nested = isinstance(segmentation, list) and isinstance(segmentation[0], list)
    points = []
    for polygon in segmentation if is_nested else [segmentation]:
        if not isinstance(polygon, list) or len(polygon) % 2:
            raise VisgeoError(f"The segmentation {brief(polygon)} is not a list of x and y in turn. Fix or remove it.")
        points += [polygon[start : start + 2] for start in range(0, len(polygon), 2)]
    return hull_of(points) if points else None


def _as_xywh(corners: Corners) -> tuple[float, ...]:
    left, top, right, bottom = corners
    return left, top, right - left, bottom - top


def _box_of(entry: dict[str, Any], label: Any, where: str) -> WrittenBox | None:
    """Makes a box from the annotation's bbox, or else from its segmentation. Returns None if it has neither."""
    ignore = is_set(entry.get("iscrowd")) or is_set(entry.get("ignore"))
    if entry.get("bbox") in (None, [], [0, 0, 0, 0]):
        if entry.get("segmentation"):
            corners = _hull_of_segmentation(entry["segmentation"])
            return written_box(_as_xywh(corners), label, ignore, where) if corners else None
        if entry.get("keypoints") or is_tag(entry):
            return None
    box = written_box(entry.get("bbox"), label, ignore, where)
    attributes = entry.get("attributes")
    if isinstance(attributes, dict) and attributes.get("rotation"):
        x, y, width, height = box.numbers
        hull = hull_of_turned((x, y, x + width, y + height), attributes["rotation"])
        return box._replace(numbers=_as_xywh(hull))
    return box


def _is_mask_of_cvat(entry: dict[str, Any]) -> bool:
    attributes = entry.get("attributes")
    return isinstance(entry.get("segmentation"), dict) and isinstance(attributes, dict) and "occluded" in attributes


def add_boxes(
    entries: list[tuple[str, dict[str, Any]]],
    images: dict[str, Annotated | None],
    names: dict[str, Any],
    problems: Problems,
) -> bool:
    """Gives the `images` their boxes, and tells whether the stated areas show these to be corners."""
    as_corners = []
    for where, entry in entries:
        with problems.at(where):
            image_id, category = id_key(entry.get("image_id")), id_key(entry.get("category_id"))
            if image_id not in images:
                raise VisgeoError(f'image_id {image_id} is not in "images". Add the image, or remove the box.')
            if category not in names and entry.get("category_id") is not None:
                raise VisgeoError(f'category_id {category} is not in "categories". Add it.')
            if category in names and names[category] is None:
                raise VisgeoError(f'Category {category} has no "name". Add it.')
            if not is_class(names.get(category), where, problems):
                continue
            box = _box_of(entry, names[category], where)
            if box is None:
                problems.warn(where, NOT_AN_AREA)
                continue
            if any(box.numbers[:2]):  # at the origin, both readings give one box
                as_corners.append(_area_is_of_corners(entry, box.numbers))
            if is_set(entry.get("iscrowd")) and _is_mask_of_cvat(entry):
                problems.warn(where, _MASKS_AS_CROWDS)
            owner = images[image_id]
            if owner:
                owner.boxes.append(box)
    return bool(as_corners) and all(as_corners)
