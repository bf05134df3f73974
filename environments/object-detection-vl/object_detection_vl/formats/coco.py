"""COCO and LVIS JSON: one file, or one for each split."""

from pathlib import Path
from typing import Any

from object_detection_vl.formats.annotations import (
    Annotated,
    Annotations,
    ImagesByStem,
    hull_of_turned,
    is_set,
    of_file,
    stated_size,
    written_box,
)
from visgeo.errors import Problems, VisgeoError, brief
from visgeo.files import read_json, read_text, split_named
from visgeo.inputs.folders import Folder

# COCO ships these beside the instances, for the same images.
_OTHER_TASKS = ("captions_", "person_keypoints_", "image_info_", "panoptic_", "stuff_")
_NOT_EXHAUSTIVE = (
    "LVIS boxes only some of its categories in each image, so a right box of another counts as wrong here. "
    "Scores do not compare with LVIS's own."
)


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    def is_coco(path: Path) -> bool:
        try:
            return _looks_like_coco(read_json(path))
        except VisgeoError:  # a damaged one is reported when it is read
            text = read_text(path)
            return not text.strip() or any(
                f'"{key}"' in text for key in ("images", "annotations", "categories", "info")
            )

    others = (path for path in folder.with_suffix({".json"}) if not stems.has(path))
    return [path for path in others if not path.name.lower().startswith(_OTHER_TASKS) and is_coco(path)]


def _looks_like_coco(document: Any) -> bool:
    return isinstance(document, dict) and all(isinstance(document.get(key), list) for key in ("images", "annotations"))


def _key(identifier: Any) -> str:
    return str(int(identifier) if isinstance(identifier, float) and identifier.is_integer() else identifier).strip()


def _entries(document: dict[str, Any], name: str, path: Path, problems: Problems) -> list[tuple[str, dict[str, Any]]]:
    entries = []
    listed = document.get(name)
    for index, entry in enumerate(listed if isinstance(listed, list) else ()):
        if isinstance(entry, dict):
            entries.append((f"{path}: {name}[{index}]", entry))
        else:
            problems.error(f"{path}: {name}[{index}]", f"{brief(entry)} is not an object. Remove it.")
    return entries


def _area_is_of_corners(entry: dict[str, Any], numbers: tuple[float, ...]) -> bool:
    x1, y1, x2, y2 = numbers
    area = entry.get("area")
    return isinstance(area, int | float) and x2 > x1 and y2 > y1 and abs(area - (x2 - x1) * (y2 - y1)) < 0.01 * area


def _read_file(path: Path, split: str | None, folder: Folder, found: Annotations, problems: Problems) -> None:
    document = read_json(path)
    if not _looks_like_coco(document):
        raise VisgeoError(
            f'{path}: COCO needs the lists "images" and "annotations". Name such a file, or set source_format.'
        )
    names: dict[str, Any] = {}
    for where, entry in _entries(document, "categories", path, problems):
        if names.setdefault(key := _key(entry.get("id")), entry.get("name")) != entry.get("name"):
            problems.error(where, f"Category id {key} has two names. Number them apart.")
    images: dict[str, Annotated | None] = {}
    for where, entry in _entries(document, "images", path, problems):
        key = _key(entry.get("id"))
        if key in images:
            problems.error(where, f"Image id {key} is used twice, so its boxes could be either's. Number them apart.")
        images[key] = None
        with problems.at(where):
            name = entry.get("file_name") or entry.get("coco_url")  # LVIS has only the address
            if not name:
                raise VisgeoError('The image has no "file_name". Add it.')
            images[key] = image = of_file(folder, folder.find(str(name), path.parent, split), where, split)
            image.stated_size = stated_size(entry.get("width"), entry.get("height"))
    if images and not any(images.values()):
        return
    if any(isinstance(entry, dict) and "neg_category_ids" in entry for entry in document["images"][:1]):
        problems.warn(path, _NOT_EXHAUSTIVE)
    as_corners = []
    for where, entry in _entries(document, "annotations", path, problems):
        with problems.at(where):
            image_id, category = _key(entry.get("image_id")), _key(entry.get("category_id"))
            if image_id not in images:
                raise VisgeoError(f'image_id {image_id} is not in "images". Add the image, or remove the box.')
            if category not in names:
                raise VisgeoError(f'category_id {category} is not in "categories". Add it.')
            ignore = is_set(entry.get("iscrowd")) or is_set(entry.get("ignore"))
            box = written_box(entry.get("bbox"), names[category], ignore, where)
            if any(box.numbers[:2]):  # at the origin, both readings give one box
                as_corners.append(_area_is_of_corners(entry, box.numbers))
            if isinstance(entry.get("attributes"), dict) and (degrees := entry["attributes"].get("rotation")):
                x, y, width, height = box.numbers
                x1, y1, x2, y2 = hull_of_turned((x, y, x + width, y + height), degrees)
                box = box._replace(numbers=(x1, y1, x2 - x1, y2 - y1))
            if owner := images[image_id]:
                owner.boxes.append(box)
    found.images += filter(None, images.values())
    found.declared_labels = [*found.declared_labels, *(name for name in names.values() if isinstance(name, str))]
    found.look_like_corners |= bool(as_corners) and all(as_corners)


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    found = Annotations([], ["xywh_pixels"], paths)
    for path in paths:
        split = folder.split(path) or split_named(path.stem)
        with problems.within(split), problems.at():
            _read_file(path, split, folder, found, problems)
    return found
