"""Writes a suite's requests in OpenAI's Batch format, which vLLM's batch runner reads too."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from visgeo.errors import log
from visgeo.files import PARTIAL_SUFFIX, remove_leftovers
from visgeo.models import chat
from visgeo.models.base import Request, Task
from visgeo.models.dialects import TOP_LOGPROBS, Dialect
from visgeo.models.replies.custom_ids import CustomId, question_hash
from visgeo.redaction import without_secrets
from visgeo.runner.prefetch import Prefetcher

# What OpenAI's Batch API takes in one file.
MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000


def _lines(model: str, task: Task, prefetcher: Prefetcher) -> Iterator[bytes]:
    dialect = Dialect(TOP_LOGPROBS[0] if task.loaded.wants_probabilities else None)
    sampling = without_secrets(task.sampling)
    for example in prefetcher.ahead(task, range(len(task.examples))):
        question = question_hash(task, example)
        for number in range(task.rollouts):
            line = {
                "custom_id": str(CustomId(task.name, number, question, example.id)),
                "method": "POST",
                "url": "/v1/chat/completions",
                "body": chat.request_body(model, sampling, Request.opening(example, number), dialect),
            }
            yield json.dumps(line).encode() + b"\n"


def _write_parts(lines: Iterable[bytes], folder: Path) -> list[Path]:
    """Writes `lines` into as few files of `folder` as the Batch API's limits allow."""
    parts: list[Path] = []
    waiting = iter(lines)
    line = next(waiting, None)
    while line is not None:
        parts.append(folder / str(len(parts)))
        with parts[-1].open("wb") as file:
            for _ in range(MOST_REQUESTS):
                file.write(line)
                line = next(waiting, None)
                if line is None or file.tell() + len(line) > MOST_BYTES:
                    break
    return parts


def _names_for(path: Path, count: int) -> list[Path]:
    if count == 1:
        return [path]
    return [path.with_stem(f"{path.stem}-part-{number}-of-{count}") for number in range(1, count + 1)]


def _remove_older(path: Path, kept: Sequence[Path]) -> None:
    """What an earlier command wrote for `path` would otherwise be sent along with the new files."""
    pattern = re.compile(rf"{re.escape(path.stem)}(-part-\d+-of-\d+)?{re.escape(path.suffix)}")
    for older in path.parent.iterdir():
        if pattern.fullmatch(older.name) and older not in kept and older.is_file():
            with older.open("rb") as file:
                first_line = file.readline()
            if b'"method": "POST"' in first_line:  # a batch's output may be named alike
                older.unlink()


def write_requests(model: str, tasks: Sequence[Task], path: Path) -> list[Path]:
    """Writes a request to `model` for every rollout of `tasks`, and returns the files.

    That is the file `path` alone or, if the Batch API would refuse it as too large, numbered parts beside it.
    """
    if any(without_secrets(task.sampling) != task.sampling for task in tasks):
        log.warning("Headers and keys in the sampling settings are left out. Give them when you submit the batch.")
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_leftovers(path.parent, path.name)
    total = sum(task.planned for task in tasks)
    with TemporaryDirectory(PARTIAL_SUFFIX, f".{path.name}.", path.parent) as scratch, Prefetcher() as prefetcher:
        lines = (line for task in tasks for line in _lines(model, task, prefetcher))
        parts = _write_parts(tqdm(lines, "Writing", total, leave=False, disable=None, unit=" requests"), Path(scratch))
        names = _names_for(path, len(parts))
        for part, name in zip(parts, names, strict=True):
            part.replace(name)
    _remove_older(path, names)
    return names
