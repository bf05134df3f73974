"""Pascal VOC: an XML file for each image, and optional lists under ImageSets/Main."""

import re
from pathlib import Path
from typing import Any

from object_detection_vl.formats.annotations import (
    Annotated,
    Annotations,
    ImagesByStem,
    WrittenBox,
    is_set,
    of_file,
    stated_size,
    written_box,
)
from object_detection_vl.formats.picture_names import PictureFinder
from object_detection_vl.formats.shapes import hull_of_turned, is_class
from object_detection_vl.formats.xml_files import children, parse, root_tag, tag_of, text_of
from visgeo.errors import Problems, VisgeoError
from visgeo.files import fold, read_text, split_named
from visgeo.inputs.folders import Folder, name_parts

_OWN_SOURCE = re.compile(r"VOC ?20(0[5-9]|1[0-2])")
# Later lists win, since trainval holds both train and val.
_SPLIT_LISTS = ("trainval", "train", "val", "valid", "validation", "test")
_NO_BOX = "The object lacks a <bndbox> with xmin, ymin, xmax and ymax. Add it."


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    """Returns the XML files of `folder` that have the name of an image, or whose root is <annotation>."""

    def is_voc(path: Path) -> bool:
        return stems.has(path) or root_tag(path) == "annotation"

    return list(filter(is_voc, folder.with_suffix({".xml"})))


def _listed_splits(folder: Folder) -> tuple[dict[str, str | None], list[Path]]:
    """Returns the split of each name in the lists under ImageSets, and the files of those lists."""
    lists = []
    for name in _SPLIT_LISTS:
        for path in folder.named(f"{name}.txt"):
            if fold(path.parent.name) in ("main", "imagesets"):
                lists.append(path)
    splits = {}
    for path in lists:
        for line in read_text(path).split("\n"):
            splits[fold(name_parts(line)[-1])] = split_named(path.stem)
    return splits, lists


def _picture_of(root: Any, path: Path, folder: Folder, stems: ImagesByStem) -> Path:
    """Finds the picture of a VOC file.

    The names inside go stale when files are renamed, so its own name comes first.
    """
    name = text_of(root, "filename") or ""
    whole_path = text_of(root, "path") or ""
    if not stems.has(path):
        names = list(filter(None, (name, whole_path, path.stem)))
        return PictureFinder(folder, stems).find(names, path.parent)
    if not name or name_parts(whole_path)[-1] == name:
        return stems.of(path, whole_path)
    return stems.of(path, f"{text_of(root, 'folder') or '.'}/{name}")


def _boxes_of(element: Any, where: str, problems: Problems) -> list[WrittenBox]:
    """Returns the box of an <object>, or each of them where a tool has put several under one name."""
    if not is_class(text_of(element, "name"), where, problems):
        return []
    degrees: Any = 0
    for group in children(element, "attributes"):
        for attribute in group:
            if text_of(attribute, "name") == "rotation":
                degrees = text_of(attribute, "value")
    boxes = []
    for bndbox in children(element, "bndbox"):
        numbers = [text_of(bndbox, edge) for edge in ("xmin", "ymin", "xmax", "ymax")]
        if None in numbers:
            raise VisgeoError(_NO_BOX)
        box = written_box(numbers, text_of(element, "name"), is_set(text_of(element, "difficult")), where)
        boxes.append(box._replace(numbers=hull_of_turned(box.numbers, degrees)))
    if not boxes:
        raise VisgeoError(_NO_BOX)
    if children(element, "part") or children(element, "object"):
        problems.warn(where, "the parts of an object, such as its head and hands, are skipped.")
    return boxes


def _read_file(
    path: Path, folder: Folder, stems: ImagesByStem, splits: dict[str, str | None], problems: Problems
) -> tuple[Annotated, bool]:
    """Returns the image, and whether the file says that it is one of the Pascal VOC challenge's own."""
    root = parse(path)
    if tag_of(root) != "annotation":
        raise VisgeoError(
            f"{path}:{root.sourceline}: the root is not <annotation>, so this is not Pascal VOC. Export as VOC or COCO."
        )
    try:
        picture = _picture_of(root, path, folder, stems)
    except VisgeoError as error:
        raise type(error)(f"{path}:{root.sourceline}: {error}") from None
    image = of_file(folder, picture, path, splits.get(fold(path.stem)) or splits.get(fold(picture.name)))
    image.stated_size = stated_size(text_of(root, "size", "width"), text_of(root, "size", "height"))
    for element in children(root, "object"):
        where = f"{path}:{element.sourceline}"
        with problems.at(where):
            image.boxes += _boxes_of(element, where, problems)
    source = f"{text_of(root, 'source', 'database')} {text_of(root, 'source', 'annotation')}"
    return image, bool(_OWN_SOURCE.search(source))


def _count_from_zero(images: list[Annotated], problems: Problems) -> None:
    """The challenge's own `images` count pixels from 1. Converters copy its header, and give that away with a 0."""
    if not images or any(min(box.numbers) < 1 for image in images for box in image.boxes):
        return
    problems.warn("", "The files name the Pascal VOC database as their source, so pixels are counted from 1.")
    for image in images:
        for at, box in enumerate(image.boxes):
            left, top, right, bottom = box.numbers
            image.boxes[at] = box._replace(numbers=(left - 1, top - 1, right, bottom))


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    """Reads each VOC file as an image with its objects, in the split that the lists under ImageSets give it."""
    splits, lists = _listed_splits(folder)
    images, of_the_challenge = [], []
    for path in paths:
        with problems.within(splits.get(fold(path.stem)) or folder.split(path)), problems.at():
            image, is_own = _read_file(path, folder, stems, splits, problems)
            images.append(image)
            if is_own:
                of_the_challenge.append(image)
    _count_from_zero(of_the_challenge, problems)
    return Annotations(images, ["xyxy_pixels"], paths + lists)
