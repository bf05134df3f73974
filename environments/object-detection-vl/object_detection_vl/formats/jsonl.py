"""An image's name and its objects in each record: JSON Lines, or the metadata of a `datasets` image folder."""

from pathlib import Path
from typing import Any

from object_detection_vl.formats.annotations import Annotated, Annotations, ImagesByStem, of_file, stated_size
from object_detection_vl.formats.objects import ObjectReader, value_of
from object_detection_vl.formats.records import METADATA_TABLES, is_file_name, records_of
from visgeo.errors import Problems, VisgeoError
from visgeo.files import read_text, split_named
from visgeo.inputs.folders import Folder

SUFFIXES = (".jsonl", ".ndjson")

_IMAGE_KEYS = ("file_name", "image", "image_path", "path", "file", "img")
_NAMED_BY_PHRASE = "object"  # the label of a box that has none, in a row that has a phrase


def claims(path: Path, stems: ImagesByStem) -> bool:
    """Tells by its name whether `path` is JSON Lines or an image folder's metadata table."""
    return path.suffix.lower() in SUFFIXES or path.name.lower() in METADATA_TABLES


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    """Returns the JSON Lines files of `folder`, and the metadata tables that may hold boxes."""
    tables = []
    for name in METADATA_TABLES:
        for path in folder.named(name):
            # Datasets of other formats have a metadata.csv too, of cameras and dates.
            if path.suffix.lower() != ".csv" or "[" in read_text(path):
                tables.append(path)
    return folder.with_suffix(SUFFIXES) + tables


def _image_of(record: dict[str, Any], near: Path, split: str | None, where: str, folder: Folder) -> Annotated:
    name = value_of(record, *_IMAGE_KEYS, *filter(is_file_name, record))
    if not isinstance(name, str):
        raise VisgeoError('The line names no image. Write {"image": "a.jpg", "objects": […]}.')
    image = of_file(folder, folder.find(name, near, split), where, split)
    image.stated_size = stated_size(value_of(record, "width"), value_of(record, "height"))
    image.phrase = value_of(record, "phrase")
    return image


def _may_list_objects(value: Any) -> bool:
    return isinstance(value, list | dict) or str(value)[:1] in ("[", "{")


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    """Reads each record of `paths` as an image with its objects."""
    reader = ObjectReader()
    images = []
    for path in paths:
        file_split = folder.split(path) or split_named(path.stem)
        with problems.within(file_split), problems.at():
            for where, record in records_of(path, problems):
                record = record if isinstance(record, dict) else {}
                split = split_named(str(value_of(record, "split"))) or file_split
                with problems.within(split), problems.at(where):
                    image = _image_of(record, path.parent, split, where, folder)
                    if any(map(_may_list_objects, record.values())):
                        default_label = _NAMED_BY_PHRASE if image.phrase else None
                        image.boxes = reader.read(record, where, default_label=default_label)
                        images.append(image)
                    else:
                        problems.warn(where, "the record lists no objects, and is skipped. Write [] for none.")
    reader.warn_of_unnamed_labels(paths[0], problems)
    return Annotations(images, reader.conventions, paths)
