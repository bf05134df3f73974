"""CVAT for images: one XML file with all images and their shapes."""

from pathlib import Path
from typing import Any

from object_detection_vl.formats.annotations import (
    NOT_AN_AREA,
    Annotations,
    ImagesByStem,
    hull_of,
    hull_of_turned,
    number,
    of_file,
    stated_size,
    written_box,
)
from object_detection_vl.formats.xml_files import children, parse, text_of
from visgeo.errors import Problems, VisgeoError
from visgeo.files import read_text, split_named
from visgeo.inputs.folders import Folder


def claims(path: Path) -> bool:
    return path.suffix.lower() == ".xml" and "<annotations" in read_text(path)[:2000].lower()


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    return [path for path in folder.with_suffix({".xml"}) if not stems.has(path) and claims(path)]


def _corners(shape: Any) -> tuple[float, ...] | None:
    def numbers(*names: str) -> list[float]:
        return [number(shape.get(name)) for name in names]

    if shape.tag == "box":
        return hull_of_turned(numbers("xtl", "ytl", "xbr", "ybr"), shape.get("rotation", 0))
    if shape.tag == "polygon":
        return hull_of([point.split(",") for point in shape.get("points", "").split(";")])
    if shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        return left, top, left + width, top + height
    if shape.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        return hull_of_turned((x - across, y - down, x + across, y + down), shape.get("rotation", 0))
    return None


def _read_file(path: Path, folder: Folder, found: Annotations, problems: Problems) -> None:
    root = parse(path)
    if children(root, "track") or not children(root, "image"):
        raise VisgeoError(f'{path}: this is not a list of images. Export it as "CVAT for images".')
    labels = [text_of(label, "name") for group in root.iter("labels") for label in children(group, "label")]
    found.declared_labels = [*found.declared_labels, *filter(None, labels)]
    for element in children(root, "image"):
        where, split = f"{path}:{element.sourceline}", split_named(element.get("subset", "")) or folder.split(path)
        with problems.within(split), problems.at(where):
            image = of_file(folder, folder.find(element.get("name", ""), path.parent, split), where, split)
            image.stated_size = stated_size(element.get("width"), element.get("height"))
            found.images.append(image)
            for shape in (one for one in element if isinstance(one.tag, str) and one.tag != "tag"):
                with problems.at(where := f"{path}:{shape.sourceline}"):
                    if corners := _corners(shape):
                        image.boxes.append(written_box(corners, shape.get("label"), False, where))
                    else:
                        problems.warn(where, NOT_AN_AREA)


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    found = Annotations([], ["xyxy_pixels"], paths)
    for path in paths:
        with problems.within(folder.split(path)), problems.at():
            _read_file(path, folder, found, problems)
    return found
