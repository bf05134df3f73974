"""OpenAI's Batch format, which vLLM's batch runner reads and writes too."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from visgeo.examples import Example
from visgeo.files import atomic_path
from visgeo.models import chat
from visgeo.models.base import Request, Task
from visgeo.models.drawing import Drawer
from visgeo.sampling import digest


class CustomId(NamedTuple):
    """Names a request, so that its reply finds its way back."""

    entry: str
    number: int
    question: str  # a hash, which shows if a reply was made for other arguments
    example: str

    def __str__(self) -> str:
        return "|".join(map(str, self))

    @classmethod
    def parse(cls, text: str) -> "CustomId | None":
        """The id that `text` spells, or None if `visgeo requests` did not write it."""
        parts = text.split("|", 3)
        if len(parts) < 4 or not parts[1].isdecimal():
            return None
        return cls(parts[0], int(parts[1]), parts[2], parts[3])


def question_hash(example: Example) -> str:
    """Differs if the text, the truth or the picture's size of `example` does."""
    return digest(example.question.text, example.truth, example.question.score_options())[:6]


def write_requests(model: str, tasks: Sequence[Task], path: Path) -> int:
    """Writes a request to `model` for every rollout of `tasks` into the file `path`, and returns their number."""
    total = sum(len(task.examples) * task.rollouts for task in tasks)
    progress = tqdm(desc="Writing", total=total, unit=" requests", disable=None, leave=False)
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8") as file, Drawer() as drawer, progress:
        for task in tasks:
            top_logprobs = chat.TOP_LOGPROBS[0] if task.loaded.wants_probabilities else None
            for example in drawer.ahead(task, range(len(task.examples))):
                for number in range(task.rollouts):
                    line = {
                        "custom_id": str(CustomId(task.name, number, question_hash(example), example.id)),
                        "method": "POST",
                        "url": "/v1/chat/completions",
                        "body": chat.request_body(model, task, Request(example, number), top_logprobs),
                    }
                    file.write(json.dumps(line) + "\n")
                progress.update(task.rollouts)
    return total
