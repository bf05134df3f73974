"""The interface of a model."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from visgeo.benchmark import Loaded
from visgeo.examples import Example, Examples
from visgeo.rollouts import Completion, Rollout


@dataclass(frozen=True)
class Task:
    """An entry of a suite, with its data loaded."""

    name: str
    loaded: Loaded
    examples: Examples
    rollouts: int
    sampling: Mapping[str, Any]


class Request(NamedTuple):
    example: Example
    number: int  # among the example's rollouts


class Response(NamedTuple):
    request: Request
    completion: Completion
    denied: bool = False  # the key, the address or the model's name is wrong, so no other request would do better


class Model:
    """A subclass answers one request in `reply`, or many at a time in `respond`."""

    kind = ""
    samples = False  # whether sampling settings change its replies

    def __init__(self, name: str) -> None:
        self.name = name
        self.label = name  # what its runs are saved as

    def check(self) -> None:
        """Raises if the model can't be used, before any request is made."""

    def fingerprint(self) -> str | None:
        """Identifies the model's files, where it has any."""
        return None

    def method(self, task: Task) -> dict[str, Any]:
        """What a reader must know about how the replies to `task` are made."""
        return {}

    def confirm(self, task: Task, saved: Rollout) -> None:
        """Raises if a `saved` rollout of `task` can't have come from this model."""

    def respond(self, task: Task, requests: Iterator[Request]) -> Iterator[Response]:
        """One response for each of `requests`, in any order."""
        for request in requests:
            yield Response(request, self.reply(task, request))

    def reply(self, task: Task, request: Request) -> Completion:
        raise NotImplementedError

    def close(self) -> None:
        """Frees what the model holds."""


def timed(complete: Callable[[], Completion]) -> Completion:
    """The result of `complete`, with the time that it took."""
    start = time.perf_counter()
    completion = complete()
    return completion.model_copy(update={"seconds": round(time.perf_counter() - start, 4)})
