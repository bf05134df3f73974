"""Label Studio's JSON and JSON-MIN: a list of tasks, with shapes in percent of the image."""

import math
import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from object_detection_vl.formats.annotations import (
    UNLABELLED,
    Annotated,
    Annotations,
    ImagesByStem,
    hull_of,
    number,
    of_file,
    stated_size,
    written_box,
)
from visgeo.errors import MissingFile, Problems, VisgeoError, brief
from visgeo.files import read_json, read_text
from visgeo.images import IMAGE_SUFFIXES
from visgeo.inputs.folders import Folder, name_parts

_OWN_KEY = re.compile(r'"(rectanglelabels|polygonlabels|original_width|was_cancelled|annotation_id|file_upload)"\s*:')
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")
_LABEL_KEYS = ("rectanglelabels", "polygonlabels", "labels")


def claims(path: Path) -> bool:
    if path.suffix.lower() != ".json":
        return False
    text = read_text(path)
    return text.lstrip().startswith("[") and bool(_OWN_KEY.search(text))


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    return [path for path in folder.with_suffix({".json"}) if not stems.has(path) and claims(path)]


def _objects_in(value: Any) -> list[dict[str, Any]]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def _file_name(address: str) -> str:
    """Local storage names the file in the query. No address is ever fetched."""
    if "?" not in address:
        return address
    return parse_qs(address.partition("?")[2]).get("d", [urlsplit(address).path])[0]


def _image_of(task: dict[str, Any], path: Path, folder: Folder) -> Path:
    values = task["data"].values() if isinstance(task.get("data"), dict) else task.values()
    names = [_file_name(value) for value in values if isinstance(value, str)]
    name = next((name for name in names if Path(name).suffix.lower() in IMAGE_SUFFIXES), None)
    if name is None:
        raise VisgeoError('The task names no image file in its "data". Remove it.')
    try:
        return folder.find(name, path.parent)
    except MissingFile:  # an upload gets a random prefix, which the user's own copy lacks
        return folder.find(_UPLOAD_PREFIX.sub("", name_parts(name)[-1]), path.parent)


def _regions(task: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Those of the annotation that is marked as the truth, or else of the last. None if the task has none."""
    if "data" not in task:  # JSON-MIN
        return [region for value in task.values() for region in _objects_in(value)]
    done = [one for one in _objects_in(task.get("annotations")) if not one.get("was_cancelled")]
    if not done:
        return None
    chosen = next((one for one in done if one.get("ground_truth")), done[-1])
    return [one | one["value"] for one in _objects_in(chosen.get("result")) if isinstance(one.get("value"), dict)]


def _corners(region: dict[str, Any], aspect: float) -> list[float]:
    """In fractions. A rectangle turns about its first corner, on a picture `aspect` times as wide as it is high."""
    if "points" in region:
        return [edge / 100 for edge in hull_of(region["points"])]
    x, y, width, height = (number(region.get(name)) for name in ("x", "y", "width", "height"))
    angle = math.radians(number(region.get("rotation") or 0))
    cos, sin = math.cos(angle), math.sin(angle)
    points = []
    for across, down in ((0, 0), (width, 0), (0, height), (width, height)):
        points.append([x + across * cos - down * sin / aspect, y + across * sin * aspect + down * cos])
    return [edge / 100 for edge in hull_of(points)]


def _add_boxes(image: Annotated, regions: list[dict[str, Any]]) -> None:
    for region in regions:
        labels: list[Any] = next((region[key] for key in _LABEL_KEYS if isinstance(region.get(key), list)), [])
        if "points" in region or "height" in region:
            image.stated_size = stated_size(region.get("original_width"), region.get("original_height"))
            width, height = image.stated_size or (1, 1)
            image.boxes += [written_box(_corners(region, width / height), one, False, image.where) for one in labels]


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    images = []
    for path in paths:
        tasks = read_json(path)
        for index, task in enumerate(tasks if isinstance(tasks, list) else [tasks]):
            with problems.within(folder.split(path)), problems.at(where := f"{path}: task {index + 1}"):
                if not isinstance(task, dict):
                    raise VisgeoError(f"{brief(task)} is not a task of Label Studio. Export the project as JSON.")
                regions = _regions(task)
                if regions is None:
                    problems.warn(where, UNLABELLED)
                    continue
                images.append(image := of_file(folder, _image_of(task, path, folder), where))
                _add_boxes(image, regions)
    return Annotations(images, ["xyxy_unit"], paths)
