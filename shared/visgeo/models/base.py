"""The interface of a model."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from visgeo.benchmark import LoadedBenchmark
from visgeo.episodes import Episode
from visgeo.examples import Example, Examples
from visgeo.models.refusals import Blame
from visgeo.rollouts import Completion, Rollout


@dataclass(frozen=True)
class Task:
    """An entry of a suite, with its data loaded."""

    name: str
    loaded: LoadedBenchmark
    examples: Examples
    rollouts: int
    sampling: Mapping[str, Any]  # it may hold keys, so only what `as_recorded` leaves of it is stored

    @property
    def planned(self) -> int:
        """How many rollouts the task asks for."""
        return len(self.examples) * self.rollouts


class Request(NamedTuple):
    """A rollout whose episode waits for the model's next message."""

    example: Example
    number: int  # among the example's rollouts
    episode: Episode
    earlier: tuple[Completion, ...] = ()  # of the episode's turns so far

    @classmethod
    def opening(cls, example: Example, number: int) -> "Request":
        """The first request of a rollout."""
        return cls(example, number, Episode.of(example))


class Response(NamedTuple):
    """What a model returned for one request."""

    request: Request
    completion: Completion
    blame: Blame = Blame.UNKNOWN  # for an error


class Model:
    """Anything that answers requests. A subclass answers one in `reply`, or many at a time in `respond`."""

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
        """One response for each of `requests`, in any order.

        A response may bring a further request, so `requests` can have more after it has once run out.
        """
        for request in requests:
            yield Response(request, self.reply(task, request))

    def reply(self, task: Task, request: Request) -> Completion:
        """The model's completion of one `request`."""
        raise NotImplementedError

    def close(self) -> None:
        """Frees what the model holds."""


def timed(complete: Callable[[], Completion]) -> Completion:
    """The result of `complete`, with the time that it took."""
    start = time.perf_counter()
    completion = complete()
    return completion.model_copy(update={"seconds": round(time.perf_counter() - start, 4)})
