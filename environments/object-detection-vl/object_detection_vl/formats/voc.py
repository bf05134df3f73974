"""Pascal VOC: an XML file for each image, and optional lists under ImageSets/Main."""

import re
from pathlib import Path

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
from object_detection_vl.formats.xml_files import children, parse, text_of
from visgeo.errors import Problems, VisgeoError
from visgeo.files import fold, read_text, split_named
from visgeo.inputs.folders import Folder, name_parts

_OWN_SOURCE = re.compile(r"VOC ?20(0[5-9]|1[0-2])")
# Later lists win, since trainval holds both train and val.
_SPLIT_LISTS = ("trainval", "train", "val", "valid", "validation", "test")


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    def is_voc(path: Path) -> bool:
        return stems.has(path) or bool(re.search(r"<annotation\b", read_text(path)[:2000], re.I))

    return list(filter(is_voc, folder.with_suffix({".xml"})))


def _listed_splits(folder: Folder) -> tuple[dict[str, str | None], list[Path]]:
    lists = [
        path
        for name in _SPLIT_LISTS
        for path in folder.named(f"{name}.txt")
        if fold(path.parent.name) in ("main", "imagesets")
    ]
    names = ((name_parts(line)[-1], path) for path in lists for line in read_text(path).split("\n"))
    return {fold(name): split_named(path.stem) for name, path in names}, lists


def _read_file(
    path: Path, folder: Folder, stems: ImagesByStem, splits: dict[str, str | None], problems: Problems
) -> tuple[Annotated, bool]:
    """The image, and whether the file says that it is one of the Pascal VOC challenge's own."""
    root = parse(path)
    if str(root.tag).rpartition("}")[2].lower() != "annotation":
        raise VisgeoError(
            f"{path}:{root.sourceline}: the root is not <annotation>, so this is not Pascal VOC. Export as VOC or COCO."
        )
    try:
        # The name inside goes stale when files are renamed, so the file's own name comes first.
        stated = text_of(root, "filename") or path.stem
        found = stems.of(path, stated) if stems.has(path) else folder.find(stated, path.parent)
    except VisgeoError as error:
        raise type(error)(f"{path}:{root.sourceline}: {error}") from None
    image = of_file(folder, found, path, splits.get(fold(path.stem)) or splits.get(fold(found.name)))
    image.stated_size = stated_size(text_of(root, "size", "width"), text_of(root, "size", "height"))
    for element in children(root, "object"):
        where = f"{path}:{element.sourceline}"
        with problems.at(where):
            numbers = [text_of(element, "bndbox", edge) for edge in ("xmin", "ymin", "xmax", "ymax")]
            if None in numbers:
                raise VisgeoError("The object lacks a <bndbox> with xmin, ymin, xmax and ymax. Add it.")
            box = written_box(numbers, text_of(element, "name"), is_set(text_of(element, "difficult")), where)
            for attribute in (one for group in children(element, "attributes") for one in group):
                if text_of(attribute, "name") == "rotation":
                    box = box._replace(numbers=hull_of_turned(box.numbers, text_of(attribute, "value")))
            image.boxes.append(box)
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
