"""What a Label Studio task holds: its annotations, and the names of the pictures that they are drawn on."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from object_detection_vl.formats.label_studio.regions import Result, is_drawn
from object_detection_vl.formats.picture_names import without_query
from visgeo.errors import Problems, VisgeoError
from visgeo.images import IMAGE_SUFFIXES

_USUAL_KEYS = ("image", "img", "images")


@dataclass
class Annotation:
    """An annotation holds the results that one person submitted for a task."""

    results: list[Result]
    is_ground_truth: bool
    made_at: float | None
    where: str


def _objects_in(value: Any) -> list[dict[str, Any]]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def _is_minimal(task: dict[str, Any]) -> bool:
    """Tells whether `task` is a row of JSON-MIN, which has its data and one annotation's results side by side."""
    return "annotation_id" in task or not isinstance(task.get("data"), dict)


def _made_at(annotation: dict[str, Any]) -> float | None:
    try:
        return datetime.fromisoformat(str(annotation.get("created_at"))).timestamp()
    except (ValueError, OverflowError):
        return None


def as_task(entry: dict[str, Any]) -> dict[str, Any]:
    """Returns the task of `entry`. A target storage writes them inside out, as an annotation that holds its task."""
    if "result" in entry and isinstance(entry.get("task"), dict):
        return entry["task"] | {"annotations": [entry]}
    return entry


def annotations_of(task: dict[str, Any], where: str) -> list[Annotation]:
    """Returns the annotations that somebody submitted, without predictions, drafts and cancelled ones."""
    if _is_minimal(task):
        if task.get("annotation_id", 0) in (None, "") or task.get("was_cancelled"):
            return []
        results = []
        for value in task.values():
            results += _objects_in(value)
        return [Annotation(results, False, _made_at(task), where)]
    submitted = []
    for annotation in _objects_in(task.get("annotations") or task.get("completions")):
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            continue
        results = []
        for result in _objects_in(annotation.get("result")):
            if isinstance(result.get("value"), dict):
                results.append(result | result["value"])
        submitted.append(Annotation(results, bool(annotation.get("ground_truth")), _made_at(annotation), where))
    return submitted


def counting_one(annotations: list[Annotation]) -> Annotation:
    """Picks the annotation that is marked as the truth, or else the last.

    JSON-MIN lists the newest first, so dates decide where there are any.
    """
    marked = [annotation for annotation in annotations if annotation.is_ground_truth]
    candidates = marked or annotations
    if all(annotation.made_at is not None for annotation in candidates):
        candidates = sorted(candidates, key=lambda annotation: annotation.made_at or 0)
    return candidates[-1]


def _is_picture(value: Any) -> bool:
    return isinstance(value, str) and Path(without_query(value).strip()).suffix.lower() in IMAGE_SUFFIXES


def _pictures_by_key(data: dict[str, Any]) -> dict[str, list[str]]:
    """A key may hold one picture, or a list of them that are annotated together."""
    pictures = {}
    for key, value in data.items():
        values = value if isinstance(value, list) else [value]
        if values and all(map(_is_picture, values)):
            pictures[key] = values
    if not pictures:  # a name without its suffix
        for key in _USUAL_KEYS:
            if isinstance(data.get(key), str):
                pictures[key] = [data[key]]
    return pictures


def _annotated_keys(pictures: dict[str, list[str]], targets: list[str], where: str, problems: Problems) -> list[str]:
    """The keys of the pictures that were drawn on. A result's target is an <Image> tag, often named as its key."""
    if targets and all(target in pictures for target in targets):
        return targets
    if len(targets) > 1:
        raise VisgeoError(
            f'The task is drawn on {" and ".join(targets)}, which are not all keys of its "data". '
            "Rename those keys to match."
        )
    for key in _USUAL_KEYS:
        if key in pictures:
            return [key]
    first = next(iter(pictures))
    if len({Path(without_query(names[0])).name for names in pictures.values()}) > 1:
        problems.warn(where, f'the task names several pictures, and {first!r} is used. Call the right one "image".')
    return [first]


def results_by_picture(
    task: dict[str, Any], annotation: Annotation, problems: Problems
) -> list[tuple[list[str], list[Result]]]:
    """Returns for each picture of `task` the names that its file may have, and the results of `annotation` on it."""
    data = task if _is_minimal(task) else task["data"]
    pictures = _pictures_by_key(data)
    if not pictures and _is_picture(task.get("file_upload")):
        pictures = {"file_upload": [task["file_upload"]]}
    if not pictures:
        raise VisgeoError('The task names no image file in its "data". Add its name under "image", or remove it.')
    drawn = list(filter(is_drawn, annotation.results))
    targets = sorted({str(result["to_name"]) for result in drawn if "to_name" in result})
    keys = _annotated_keys(pictures, targets, annotation.where, problems)
    by_picture = []
    for key in keys:
        results = annotation.results
        if len(keys) > 1:
            results = [result for result in results if result.get("to_name") == key]
        if len(pictures[key]) > 1:
            by_picture += _by_item(pictures[key], results)
        else:
            by_picture.append((pictures[key], results))
    if len(by_picture) == 1:  # a storage may rename a file, whose own name is then kept beside the address
        names, results = by_picture[0]
        own_names = [values[0] for key, values in pictures.items() if key.lower().endswith("name")]
        if _is_picture(task.get("file_upload")):
            own_names.append(task["file_upload"])
        return [(names + own_names, results)]
    return by_picture


def _by_item(names: list[str], results: list[Result]) -> list[tuple[list[str], list[Result]]]:
    for result in filter(is_drawn, results):
        if result.get("item_index") not in range(len(names)):
            raise VisgeoError(
                "A shape does not say on which picture of the task's list it is. Export the project as JSON."
            )
    by_picture = []
    for index, name in enumerate(names):
        by_picture.append(([name], [result for result in results if result.get("item_index", index) == index]))
    return by_picture
