"""Draws pictures on all cores, ahead of the requests that need them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from functools import cached_property, lru_cache

from visgeo.benchmark import reopen
from visgeo.examples import Drawn, Example, Examples
from visgeo.models.base import Task
from visgeo.workers import process_pool, usable_cores

_FEWEST_FOR_A_POOL = 33  # fewer pictures are drawn in less time than its processes take to start
_AHEAD_PER_CORE = 16
_MOST_WORKERS = 32


@lru_cache(maxsize=1)
def _examples(environment: str, address: str, subset: str) -> Examples:
    return reopen(environment, address).examples(subset)


def _draw(environment: str, address: str, subset: str, index: int) -> Drawn:
    return _examples(environment, address, subset)[index].draw()


class Prefetcher(ExitStack):
    """Draws pictures in other processes. They start when they are first needed, and end with the `with` block."""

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
        waiting: deque[tuple[Example, Future[Drawn] | None]] = deque()
        for position, index in enumerate(indices):
            example = task.examples[index]
            drawn = None
            picture = stored(example) if _needs_only_its_picture(task, example) else None
            if picture:
                example.use_picture(picture)
            elif in_pool and position > 0:  # the first is drawn here, so that the first request does not wait
                drawn = self._pool.submit(_draw, *job, index)
            waiting.append((example, drawn))
            while waiting and (waiting[0][1] is None or len(waiting) > _AHEAD_PER_CORE * self._workers):
                yield _finished(*waiting.popleft())
        while waiting:
            yield _finished(*waiting.popleft())

    def _is_worth_a_pool(self, task: Task, count: int) -> bool:
        """Whether to draw in other processes. Each would read a user's source again, so only generators do."""
        if count < _FEWEST_FOR_A_POOL or task.loaded.config.source != "builtin":
            return False
        has_pictures = task.examples.split.is_costly or task.examples[0].question.picture is not None
        return has_pictures and self._workers > 1


def _needs_only_its_picture(task: Task, example: Example) -> bool:
    """Whether a stored picture saves drawing `example`. It does not if the truth or the marks come from drawing."""
    if task.examples.split.is_costly:
        return False
    return example.question.picture is not None and example.question.marks is None


def _finished(example: Example, drawn: Future[Drawn] | None) -> Example:
    if drawn is not None:
        example.use_drawn(drawn.result())
    return example
