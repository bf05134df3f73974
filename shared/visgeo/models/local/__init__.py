"""A transformers checkpoint that runs in this process."""

import gc
import time
from collections.abc import Iterator
from functools import cached_property
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from visgeo.benchmark import ForcedChoice
from visgeo.errors import VisgeoError
from visgeo.models.base import Model, Request, Response, Task
from visgeo.models.local import checkpoints
from visgeo.models.local.tool_use import with_calls
from visgeo.rollouts import Completion

if TYPE_CHECKING:
    from visgeo.models.local.generation import Generator

PREFIX = "hf:"

_BATCH_SIZE = 16


def _forced_choice(task: Task) -> ForcedChoice | None:
    choice = task.loaded.question.forced_choice
    if choice is None or not task.loaded.wants_probabilities:
        return None
    if task.loaded.config.starts_in_think:
        return choice._replace(prefix="</think>" + choice.prefix)
    return choice


def _next_messages(generator: "Generator", task: Task, batch: list[Request]) -> list[Completion]:
    """What the model writes next in each episode. One that has outgrown the model's context fails alone."""
    try:
        completions = generator.generate([request.episode for request in batch], task.sampling)
    except checkpoints.PromptTooLong:
        if not any(request.earlier for request in batch):
            raise
        if len(batch) == 1:
            return [Completion(error="The episode has outgrown the model's context. Lower max_tool_calls or max_size.")]
        return [_next_messages(generator, task, [request])[0] for request in batch]
    for place, request in enumerate(batch):
        if request.episode.native_tools:
            starts_in_think = task.loaded.config.starts_in_think
            completions[place] = with_calls(completions[place], starts_in_think, len(request.episode.calls))
    return completions


class Local(Model):
    """Loads `hf:NAME_OR_PATH` when it is first asked, unless a `generator` holds the model already."""

    kind = "local"
    samples = True

    def __init__(self, name: str, batch_size: int | None = None, generator: "Generator | None" = None) -> None:
        super().__init__(name)
        self._location = name.removeprefix(PREFIX)
        if self._location.startswith("~"):
            self._location = str(Path(self._location).expanduser())
        self._batch_size = batch_size or _BATCH_SIZE
        self._generator = generator
        self._in_memory = generator is not None

    def check(self) -> None:
        """Raises if torch or transformers is not installed."""
        if not (find_spec("torch") and find_spec("transformers")):
            raise VisgeoError(f'{self.name} needs torch and transformers. Install them with `pip install ".[local]"`.')

    @cached_property
    def _fingerprint(self) -> str:
        return checkpoints.fingerprint(self._location)

    def fingerprint(self) -> str | None:
        """Identifies the checkpoint's files. A model that was handed over in memory has none."""
        return None if self._in_memory else self._fingerprint

    def method(self, task: Task) -> dict[str, Any]:
        """Records the prefix that is forced on each reply, if `task` is answered from probabilities."""
        choice = _forced_choice(task)
        return {"forced_prefix": choice.prefix} if choice else {}

    def respond(self, task: Task, requests: Iterator[Request]) -> Iterator[Response]:
        """Answers `requests` in batches, and loads the model before the first."""
        while batch := list(islice(requests, self._batch_size)):
            if self._generator is None:
                from visgeo.models.local.generation import Generator

                self._generator = Generator.load(self._location)
            start = time.perf_counter()
            completions = self._complete(self._generator, task, batch)
            seconds = round(time.perf_counter() - start, 4)
            for request, completion in zip(batch, completions, strict=True):
                yield Response(request, completion.model_copy(update={"seconds": seconds}))

    def _complete(self, generator: "Generator", task: Task, batch: list[Request]) -> list[Completion]:
        examples = [request.example for request in batch]
        if examples[0].question.picture and not generator.sees:
            error = f"{self.name} reads only text. Use a vision model, or a suite without pictures."
            return [Completion(error=error)] * len(batch)
        choice, read_logprobs = _forced_choice(task), task.loaded.question.read_logprobs
        if choice is None or read_logprobs is None:
            return _next_messages(generator, task, batch)
        completions = []
        for example, (input_tokens, logprobs) in zip(
            examples, generator.weigh([request.episode for request in batch], choice, task.sampling), strict=True
        ):
            chosen = max(logprobs, key=logprobs.__getitem__)
            rivals = [{"token": option, "logprob": logprob} for option, logprob in logprobs.items()]
            tokens: list[dict[str, Any]] = [
                {"token": choice.prefix},
                {"token": chosen, "logprob": logprobs[chosen], "top_logprobs": rivals},
                {"token": choice.suffix},
            ]
            text = choice.prefix + chosen + choice.suffix
            measures = read_logprobs(tokens, example.score_options)
            completions.append(Completion(text=text, input_tokens=input_tokens, output_tokens=1, measures=measures))
        return completions

    def close(self) -> None:
        """Frees the model's memory, unless the model belongs to the caller."""
        if self._generator is not None and not self._in_memory:
            self._generator = None
            gc.collect()
