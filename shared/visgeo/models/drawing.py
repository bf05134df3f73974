"""Draws pictures on all cores, ahead of the requests that need them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from functools import cached_property, lru_cache

from visgeo.benchmark import reopen
from visgeo.examples import Example, Examples
from visgeo.models.base import Task
from visgeo.workers import process_pool, usable_cores

_FEWEST_FOR_A_POOL = 33  # fewer pictures are drawn in less time than its processes take to start
_AHEAD_PER_CORE = 16
_MOST_WORKERS = 32


@lru_cache(maxsize=1)
def _examples(environment: str, address: str, subset: str) -> Examples:
    return reopen(environment, address).examples(subset)


def _draw(environment: str, address: str, subset: str, index: int) -> bytes | None:
    return _examples(environment, address, subset)[index].image_bytes


class Drawer(ExitStack):
    """Its processes start when they are first needed, and end with the `with` block."""

    @cached_property
    def _workers(self) -> int:
        return min(usable_cores(), _MOST_WORKERS)

    @cached_property
    def _pool(self) -> Executor:
        return self.enter_context(process_pool(self._workers))

    def ahead(
        self, task: Task, indices: Sequence[int], stored: Callable[[Example], bytes | None] = lambda example: None
    ) -> Iterator[Example]:
        """The examples of `task` at `indices`, in order. A picture that is `stored` is not drawn again."""
        in_pool = self._is_worth_a_pool(task, len(indices))
        job = task.loaded.benchmark.name, task.loaded.address, task.examples.info["subset"]
        waiting: deque[tuple[Example, Future[bytes | None] | None]] = deque()
        for position, index in enumerate(indices):
            example = task.examples[index]
            drawn = None
            if example.question.picture and (picture := stored(example)):
                example.use_picture(picture)
            elif in_pool and position > 0:  # the first is drawn here, so that the first request does not wait
                drawn = self._pool.submit(_draw, *job, index)
            waiting.append((example, drawn))
            while waiting and (waiting[0][1] is None or len(waiting) > _AHEAD_PER_CORE * self._workers):
                yield _finished(*waiting.popleft())
        while waiting:
            yield _finished(*waiting.popleft())

    def _is_worth_a_pool(self, task: Task, count: int) -> bool:
        """Only generators are, since every process would have to read any other source again."""
        if count < _FEWEST_FOR_A_POOL or task.loaded.config.source != "builtin":
            return False
        return task.examples[0].question.picture is not None and self._workers > 1


def _finished(example: Example, drawn: Future[bytes | None] | None) -> Example:
    if drawn is not None and (picture := drawn.result()):
        example.use_picture(picture)
    return example
