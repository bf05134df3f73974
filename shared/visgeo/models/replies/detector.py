"""A detector's COCO results as a model. The question that takes them turns them into replies."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from visgeo.errors import VisgeoError, brief, log
from visgeo.files import json_records, parse_json, read_text
from visgeo.inputs.tables import column_named
from visgeo.models.base import Model, Request, Task
from visgeo.models.replies.rows import REPLY_NAMES, text_of_replies
from visgeo.rollouts import Completion, Rollout

DEFAULT_MIN_SCORE = 0.5


def _holds_results(path: Path, tasks: Sequence[Task]) -> bool:
    text = text_of_replies(path)
    if text.lstrip()[:1] not in ("{", "["):
        return False
    _, first = next(json_records(text, path), (0, None))
    if first is None:  # a detector that found nothing writes an empty list
        return all(task.loaded.question.read_results for task in tasks)
    if not isinstance(first, dict) or column_named(first, *REPLY_NAMES):
        return False
    if isinstance(first.get("annotations"), list):
        raise VisgeoError(
            f"{path} is a whole COCO dataset, not a detector's results. Those are one list, as in "
            '[{"image_id": 1, "category_id": 2, "bbox": [x, y, width, height], "score": 0.9}].'
        )
    return "image_id" in first or "bbox" in first


def are_results(paths: Sequence[Path], tasks: Sequence[Task]) -> bool:
    """Whether the files `paths` hold a detector's results. Raises if only some of them do."""
    results = [path for path in paths if _holds_results(path, tasks)]
    if 0 < len(results) < len(paths):
        raise VisgeoError(f"{results[0]} holds a detector's results, and another file holds replies. Give one kind.")
    return bool(results)


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    """Each result with its place. A list is parsed whole, since one that is cut short would pass for fewer boxes."""
    text = read_text(path)
    if text.lstrip().startswith("["):
        for number, record in enumerate(parse_json(text, path, unique_keys=True), 1):
            yield f"{path}: result {number}", record
    else:
        for line, record in json_records(text, path):
            yield f"{path}:{line}", record


def _all_records(paths: Sequence[Path]) -> Iterator[tuple[str, Any]]:
    for path in {path.resolve(): path for path in paths}.values():
        yield from _records(path)


class Detector(Model):
    """Reads all results in the files `paths` at once, so that a bad file changes nothing.

    Args:
        name: What its run is saved as.
        paths: Files of COCO results.
        tasks: The suite, which must have one entry.
        min_score: The confidence from which a box is part of a reply.
    """

    kind = "replies"

    def __init__(self, name: str, paths: Sequence[Path], tasks: Sequence[Task], min_score: float | None) -> None:
        super().__init__(name)
        loaded = tasks[0].loaded
        if len(tasks) > 1:
            raise VisgeoError(
                f"{paths[0]} holds a detector's results, which are for one dataset, and the suite has {len(tasks)} "
                "entries. Name one environment, with that dataset as its source."
            )
        if loaded.question.read_results is None:
            raise VisgeoError(
                f"{paths[0]} holds a detector's results, which do not answer the question {loaded.question.name!r} of "
                f"{loaded.benchmark.name}. Run them on a question that asks for the boxes of all objects."
            )
        self._file_names = ", ".join(path.name for path in paths)
        self._min_score = DEFAULT_MIN_SCORE if min_score is None else min_score
        self._results = loaded.question.read_results(_all_records(paths), loaded, tasks[0].examples, self._min_score)
        if self._results.skipped:
            log.warning(
                "%d result(s) in %s are for pictures that are not asked, as those of other splits, and are skipped.",
                self._results.skipped,
                self._file_names,
            )

    def method(self, task: Task) -> dict[str, Any]:
        """Records the files' names, the threshold, and how many results were for pictures that are not asked."""
        return {"replies_from": self._file_names, "min_score": self._min_score, "skipped": self._results.skipped}

    def confirm(self, task: Task, saved: Rollout) -> None:
        """Raises if a `saved` rollout came from other results, or from another threshold."""
        own = self._results.completions.get(saved.id)
        if own is not None and (own.text, own.results) != (saved.reply, saved.completion.results):
            raise VisgeoError(
                f"The folder holds other boxes of {self.name} for {brief(saved.id)}, from another file or another "
                "--min-score. Give these results another name with -m, or another folder with -o."
            )

    def reply(self, task: Task, request: Request) -> Completion:
        """The boxes that the files list for the picture of `request`."""
        return self._results.completions[request.example.id]
