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
from visgeo.models import checkpoints
from visgeo.models.base import Model, Request, Response, Task
from visgeo.rollouts import Completion

if TYPE_CHECKING:
    from visgeo.models.generation import Generator

PREFIX = "hf:"

_BATCH_SIZE = 16


def _forced_choice(task: Task) -> ForcedChoice | None:
    choice = task.loaded.benchmark.forced_choice
    if choice is None or not task.loaded.wants_probabilities:
        return None
    return choice._replace(prefix="</think>" + choice.prefix) if task.loaded.config.starts_in_think else choice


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
        if not (find_spec("torch") and find_spec("transformers")):
            raise VisgeoError(f'{self.name} needs torch and transformers. Install them with `pip install ".[local]"`.')

    @cached_property
    def _fingerprint(self) -> str:
        return checkpoints.fingerprint(self._location)

    def fingerprint(self) -> str | None:
        return None if self._in_memory else self._fingerprint

    def method(self, task: Task) -> dict[str, Any]:
        choice = _forced_choice(task)
        return {"forced_prefix": choice.prefix} if choice else {}

    def respond(self, task: Task, requests: Iterator[Request]) -> Iterator[Response]:
        while batch := list(islice(requests, self._batch_size)):
            if self._generator is None:
                from visgeo.models.generation import Generator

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
        choice, read_logprobs = _forced_choice(task), task.loaded.benchmark.read_logprobs
        if choice is None or read_logprobs is None:
            return generator.generate(examples, task.sampling)
        completions = []
        for example, (input_tokens, logprobs) in zip(
            examples, generator.weigh(examples, choice, task.sampling), strict=True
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
        if self._generator is not None and not self._in_memory:
            self._generator = None
            gc.collect()
