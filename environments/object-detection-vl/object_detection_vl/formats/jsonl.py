"""JSON Lines: an image's name and its objects on each line."""

from pathlib import Path
from typing import Any

from object_detection_vl.formats.annotations import Annotated, Annotations, ImagesByStem, of_file, stated_size
from object_detection_vl.formats.objects import ObjectReader, value_of
from visgeo.errors import Problems, VisgeoError
from visgeo.files import parse_json, read_text, split_named
from visgeo.inputs.folders import Folder

SUFFIXES = (".jsonl", ".ndjson")

_IMAGE_KEYS = ("file_name", "image", "image_path", "path", "file", "img")


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    return folder.with_suffix(SUFFIXES)


def _image_of(record: Any, path: Path, where: str, folder: Folder) -> Annotated:
    name = value_of(record, *_IMAGE_KEYS) if isinstance(record, dict) else None
    if not isinstance(name, str):
        raise VisgeoError('The line names no image. Write {"image": "a.jpg", "objects": […]}.')
    split = split_named(str(value_of(record, "split"))) or folder.split(path) or split_named(path.stem)
    image = of_file(folder, folder.find(name, path.parent, split), where, split)
    image.stated_size = stated_size(value_of(record, "width"), value_of(record, "height"))
    return image


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    reader = ObjectReader()
    images = []
    for path in paths:
        for number, line in enumerate(read_text(path).split("\n"), start=1):
            if not line.strip():
                continue
            where = f"{path}:{number}"
            with problems.at():
                record = parse_json(line, path, number)
                with problems.at(where):
                    image = _image_of(record, path, where, folder)
                    if any(isinstance(value, list | dict) or str(value)[:1] == "[" for value in record.values()):
                        image.boxes = reader.read(record, where)
                        images.append(image)
    reader.warn_of_unnamed_labels(paths[0], problems)
    return Annotations(images, reader.conventions, paths)
