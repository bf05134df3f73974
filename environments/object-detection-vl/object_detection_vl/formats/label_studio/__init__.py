"""Label Studio's JSON and JSON-MIN: a list of tasks, or a file for each."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from object_detection_vl.formats.annotations import UNLABELLED, Annotations, ImagesByStem, of_file
from object_detection_vl.formats.label_studio.regions import add_boxes
from object_detection_vl.formats.label_studio.tasks import (
    Annotation,
    annotations_of,
    as_task,
    counting_one,
    results_by_picture,
)
from object_detection_vl.formats.picture_names import PictureFinder
from visgeo.errors import Problems, VisgeoError, brief
from visgeo.files import read_json, read_text
from visgeo.inputs.folders import Folder

_OWN_KEY = re.compile(r'"(from_name|was_cancelled|(rectangle|polygon|ellipse|brush|keypoint)labels)"\s*:')
_LIKELY_KEY = re.compile(r'"(original_width|annotation_id|file_upload)"\s*:')
_TASK_KEY = re.compile(r'"data"\s*:\s*\{')
_RESULT_KEY = re.compile(r'"result"\s*:\s*\[')
_ANNOTATED_AGAIN = "the picture has several annotations. The one marked as ground truth counts, or else the last."


def claims(path: Path, stems: ImagesByStem) -> bool:
    """Tells by the keys in its text whether `path` is an export of Label Studio."""
    if path.suffix.lower() != ".json":
        return False
    text = read_text(path).lstrip()
    if text.startswith("{"):
        return all(key.search(text) for key in (_RESULT_KEY, _TASK_KEY, _OWN_KEY))
    # A picture's own list of objects may have the likely keys too.
    return bool(_OWN_KEY.search(text) or (not stems.has(path) and _LIKELY_KEY.search(text)))


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    """Returns the JSON files of `folder` that Label Studio exported."""
    return [path for path in folder.with_suffix({".json"}) if claims(path, stems)]


def _annotations_by_picture(
    paths: list[Path], folder: Folder, finder: PictureFinder, problems: Problems
) -> dict[Path, list[Annotation]]:
    by_picture = defaultdict(list)
    for path in paths:
        document = read_json(path)
        entries = document if isinstance(document, list) else [document]
        for number, entry in enumerate(entries, start=1):
            where = f"{path}: task {number}"
            with problems.within(folder.split(path)), problems.at(where):
                if not isinstance(entry, dict):
                    raise VisgeoError(f"{brief(entry)} is not a task of Label Studio. Export the project as JSON.")
                task = as_task(entry)
                annotations = annotations_of(task, where)
                if not annotations:
                    problems.warn(where, UNLABELLED)
                    continue
                if len(annotations) > 1:
                    problems.warn(where, _ANNOTATED_AGAIN)
                annotation = counting_one(annotations)
                for names, results in results_by_picture(task, annotation, problems):
                    by_picture[finder.find(names, path.parent)].append(replace(annotation, results=results))
    return by_picture


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    """Reads Label Studio's tasks into one dataset, with the boxes of one annotation for each picture."""
    finder = PictureFinder(folder, stems, from_label_studio=True)
    images = []
    for picture, annotations in _annotations_by_picture(paths, folder, finder, problems).items():
        annotation = counting_one(annotations)
        if len(annotations) > 1:
            problems.warn(annotation.where, _ANNOTATED_AGAIN)
        image = of_file(folder, picture, annotation.where)
        with problems.within(image.split), problems.at(image.where):
            add_boxes(image, annotation.results, problems)
        images.append(image)
    return Annotations(images, ["xyxy_unit"], paths)
