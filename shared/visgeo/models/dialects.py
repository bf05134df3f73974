"""Finds out how an endpoint takes a limit on tokens, and how many log-probabilities it gives."""

from dataclasses import dataclass
from itertools import product

from visgeo.models.base import Task

TOP_LOGPROBS = (20, 5)  # the most that any provider allows, then what stricter ones do
LOGPROB_REFUSALS = (400, 403, 404, 422, 501)
NO_LOGPROBS = "The endpoint gives no log-probabilities. The run goes on without them."

# Ollama ignores max_completion_tokens, Mistral refuses it, and OpenAI's reasoning models refuse max_tokens.
# A name that is ignored gives no sign of it, so both are sent first.
_LIMIT_NAMES = (("max_completion_tokens", "max_tokens"), ("max_tokens",), ("max_completion_tokens",))
_LIMIT_REFUSALS = (400, 422)


@dataclass(frozen=True)
class Dialect:
    """One way to write a request."""

    top_logprobs: int | None = None
    limit_names: tuple[str, ...] = ("max_completion_tokens",)  # the names under which `max_tokens` is sent

    def may_mend(self, refused: "Dialect", status: int | None) -> bool:
        """Whether this dialect is worth a try, after the `refused` one got this HTTP `status`."""
        if self.top_logprobs != refused.top_logprobs:
            return status in LOGPROB_REFUSALS
        return status in _LIMIT_REFUSALS


def _has_limit(task: Task) -> bool:
    return task.sampling.get("max_tokens") is not None


class Negotiation:
    """The dialects that one endpoint may still speak. The first that it accepts is kept."""

    def __init__(self) -> None:
        self._top_logprobs: tuple[int | None, ...] = (*TOP_LOGPROBS, None)
        self._limit_names: tuple[tuple[str, ...], ...] = _LIMIT_NAMES

    def to_try(self, task: Task) -> list[Dialect]:
        """The dialects that differ in a request of `task`, the best first."""
        counts = self._top_logprobs if task.loaded.wants_probabilities else (None,)
        names = self._limit_names if _has_limit(task) else ((),)
        return [Dialect(*choice) for choice in product(counts, names)]

    def settle(self, task: Task, accepted: Dialect) -> None:
        """Notes that a request of `task` was answered in the `accepted` dialect."""
        if task.loaded.wants_probabilities:
            self._top_logprobs = (accepted.top_logprobs,)
        if _has_limit(task):
            self._limit_names = (accepted.limit_names,)
