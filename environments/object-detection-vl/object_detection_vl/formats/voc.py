"""Pascal VOC: an XML file for each image, and optional lists under ImageSets/Main."""

import re
from pathlib import Path
from typing import Any

from lxml import etree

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
from visgeo.errors import Problems, VisgeoError
from visgeo.files import decode_text, fold, read_bytes, read_text, split_named
from visgeo.inputs.folders import Folder, name_parts

_DECLARATION = re.compile(r"\A(\s*)<\?xml[^>]*\?>")
_ENCODING = re.compile(
    rb"""encoding=["'](gbk|gb2312|gb18030|big5|shift_jis|euc-kr|(?:windows-|cp)125\d|iso-8859-[2-9])["']""", re.I
)
# Later lists win, since trainval holds both train and val.
_SPLIT_LISTS = ("trainval", "train", "val", "valid", "validation", "test")


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    return [
        path
        for path in folder.with_suffix({".xml"})
        if stems.has(path) or "<annotation" in read_text(path)[:2000].lower()
    ]


def _parse(path: Path) -> Any:
    raw = read_bytes(path)
    declared = _ENCODING.search(raw[:100])
    # The declared encoding is often left over from before the file was saved again.
    text = _DECLARATION.sub(r"\1", decode_text(raw, declared[1].decode() if declared else "cp1252"))
    if "<!ENTITY" in text:
        raise VisgeoError(f"{path}: XML entities are not expanded. Remove the DOCTYPE and write the values out.")
    try:
        return etree.fromstring(text, etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False))
    except (etree.XMLSyntaxError, ValueError) as error:
        raise VisgeoError(f"{path}:{getattr(error, 'lineno', 1)}: not valid XML ({error}). Fix it.") from None


def _children(element: Any, name: str) -> list[Any]:
    """Direct ones only: an object's parts have names and boxes of their own."""
    return [child for child in element if isinstance(child.tag, str) and child.tag.rpartition("}")[2].lower() == name]


def _text(element: Any, *steps: str) -> str | None:
    for step in steps:
        if not (found := _children(element, step)):
            return None
        element = found[0]
    return "".join(element.itertext()).strip()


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
) -> Annotated:
    root = _parse(path)
    if str(root.tag).rpartition("}")[2].lower() != "annotation":
        raise VisgeoError(
            f"{path}:{root.sourceline}: the root is not <annotation>, so this is not Pascal VOC. Export as VOC or COCO."
        )
    try:
        # The name inside goes stale when files are renamed, so the file's own name comes first.
        stated = _text(root, "filename") or path.stem
        found = stems.of(path, stated) if stems.has(path) else folder.find(stated, path.parent)
    except VisgeoError as error:
        raise VisgeoError(f"{path}:{root.sourceline}: {error}") from None
    image = of_file(folder, found, path, splits.get(fold(path.stem)) or splits.get(fold(found.name)))
    image.stated_size = stated_size(_text(root, "size", "width"), _text(root, "size", "height"))
    for element in _children(root, "object"):
        where = f"{path}:{element.sourceline}"
        with problems.at(where):
            numbers = [_text(element, "bndbox", edge) for edge in ("xmin", "ymin", "xmax", "ymax")]
            if None in numbers:
                raise VisgeoError("The object lacks a <bndbox> with xmin, ymin, xmax and ymax. Add it.")
            box = written_box(numbers, _text(element, "name"), is_set(_text(element, "difficult")), where)
            for attribute in (one for group in _children(element, "attributes") for one in group):
                if _text(attribute, "name") == "rotation":
                    box = box._replace(numbers=hull_of_turned(box.numbers, _text(attribute, "value")))
            image.boxes.append(box)
    return image


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    splits, lists = _listed_splits(folder)
    images = []
    for path in paths:
        with problems.at():
            images.append(_read_file(path, folder, stems, splits, problems))
    return Annotations(images, ["xyxy_pixels"], paths + lists)
