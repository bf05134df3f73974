"""Requests and responses of OpenAI's chat completions, for endpoints and batch files alike."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from visgeo.answers import content_text, split_off_reasoning
from visgeo.errors import VisgeoError
from visgeo.models.base import Request, Task
from visgeo.models.dialects import Dialect
from visgeo.models.finish_reasons import broken_off, is_cut_off
from visgeo.redaction import TRANSPORT_SETTINGS, without_evident_keys
from visgeo.rollouts import Completion, options_for_reply

_SET_BY_THE_RUN = {
    "model": "Name it with -m.",
    "messages": "The environment writes them.",
    "stream": "Leave it out.",
    "n": "Ask for more rollouts with -r.",
}


class _Logprobs(BaseModel):
    content: list[dict[str, Any]] | None = None


class _Choice(BaseModel):
    message: dict[str, Any]
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None
    error: Any = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None

    @property
    def output_tokens(self) -> int:
        """Some servers leave reasoning out of `completion_tokens`. It is billed as output, and is in their total."""
        written = self.completion_tokens or 0
        if not self.prompt_tokens or not self.total_tokens:
            return written
        return max(written, self.total_tokens - self.prompt_tokens)


class _Body(BaseModel):
    choices: list[_Choice]
    usage: _Usage | None = None


def is_empty_reply(error: str) -> bool:
    """Whether the text of an `error` of verifiers says that the model did answer, but with nothing."""
    return "EmptyModelResponseError" in error and ("no content" in error or "no output" in error)


def check_sampling(sampling: Mapping[str, Any]) -> None:
    """Refuses `sampling` settings that would change what a request is."""
    for name in ("extra_body", *TRANSPORT_SETTINGS):
        if not isinstance(sampling.get(name) or {}, Mapping):
            raise VisgeoError(f'{name} is not a JSON object. Write it as {{"name": "value"}}.')
    for name, value in {**sampling, **(sampling.get("extra_body") or {})}.items():
        if name in _SET_BY_THE_RUN and (name, value) not in (("n", 1), ("stream", False)):
            raise VisgeoError(f"{name!r} can't be a sampling setting. {_SET_BY_THE_RUN[name]}")


def request_body(model: str, sampling: Mapping[str, Any], request: Request, dialect: Dialect) -> dict[str, Any]:
    """The JSON to post for `request`, with these `sampling` settings."""
    settings = {}
    for name, value in sampling.items():
        if value is not None and name not in TRANSPORT_SETTINGS:
            settings[name] = value
    if "max_tokens" in settings:
        settings.pop("max_completion_tokens", None)
        settings |= dict.fromkeys(dialect.limit_names, settings.pop("max_tokens"))
    settings |= settings.pop("extra_body", {})
    if dialect.top_logprobs:
        settings |= {"logprobs": True, "top_logprobs": dialect.top_logprobs}
    tools = request.episode.native_tools
    if tools:
        settings["tools"] = tools
    return {"model": model, "messages": request.episode.messages, **settings}


def _parsed(body: Any) -> _Body | None:
    """The checked `body`, or None if it has no completion, as when a gateway reports a failure with status 200."""
    try:
        parsed = _Body.model_validate(body)
    except ValidationError:
        return None
    return parsed if parsed.choices and not parsed.choices[0].error else None


def holds_completion(body: Any) -> bool:
    """Whether the `body` of a response holds a reply, even one that was broken off."""
    return _parsed(body) is not None


def error_in(body: Any) -> str | None:
    """Why the `body` of a response is an API error, or None if it holds a reply to score."""
    parsed = _parsed(body)
    if parsed is None:
        return f"The response holds no completion: {without_evident_keys(repr(body))[:300]}"
    return broken_off(parsed.choices[0].finish_reason)


def text_of(body: Mapping[str, Any]) -> str:
    """The reply in a `body` that holds a completion."""
    message = body["choices"][0]["message"]
    return content_text(message.get("content")) or content_text(message.get("refusal"))


def cost_in(body: Mapping[str, Any]) -> dict[str, Any]:
    """The `cut_off`, `input_tokens` and `output_tokens` of a `body` that holds a completion."""
    parsed = _Body.model_validate(body)
    usage = parsed.usage or _Usage()
    return {
        "cut_off": is_cut_off(parsed.choices[0].finish_reason),
        "input_tokens": usage.prompt_tokens or 0,
        "output_tokens": usage.output_tokens,
    }


def read_body(body: Any, task: Task, request: Request) -> Completion:
    """The completion in the `body` of a response to `request`, or an error if it holds no reply to score."""
    if error := error_in(body):
        billed = cost_in(body) if holds_completion(body) else {}  # a reply that was broken off is paid for
        return Completion(error=error, **billed)
    choice = _Body.model_validate(body).choices[0]
    text, reasoning = text_of(body), split_off_reasoning(choice.message)
    measures = {}
    read_logprobs = task.loaded.question.read_logprobs
    if read_logprobs and text and choice.logprobs and choice.logprobs.content:
        measures = read_logprobs(choice.logprobs.content, options_for_reply(request.example.score_options, reasoning))
    return Completion(
        text=text,
        reasoning=reasoning,
        **cost_in(body),
        measures=measures,
        message={"role": "assistant", **choice.message} if request.episode.has_tools else None,
    )
