"""A JSON file of objects beside each image, with the image's name."""

from pathlib import Path

from object_detection_vl.formats.annotations import NO_IMAGE, Annotations, ImagesByStem, of_file, stated_size
from object_detection_vl.formats.objects import ObjectReader, value_of
from visgeo.errors import Problems
from visgeo.files import read_json
from visgeo.inputs.folders import Folder


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    """Returns the JSON files of `folder` that have the name of an image."""
    return [path for path in folder.with_suffix({".json"}) if stems.has(path)]


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    """Reads each JSON file as the objects of the image of its name, and warns of files that have no image."""
    reader = ObjectReader()
    images = []
    for path in paths:
        with problems.within(folder.split(path)), problems.at():
            document = read_json(path)
            with problems.at(path):
                image = of_file(folder, stems.of(path), path)
                image.boxes = reader.read(document, str(path))
                if isinstance(document, dict):
                    image.stated_size = stated_size(value_of(document, "width"), value_of(document, "height"))
                images.append(image)
    label_folders = {path.parent for path in paths}
    for path in folder.with_suffix({".json"}):
        if path.parent in label_folders and not stems.has(path):
            problems.warn(path, NO_IMAGE)
    reader.warn_of_unnamed_labels(folder.root, problems)
    return Annotations(images, reader.conventions, paths)
