"""Requests and responses of OpenAI's chat completions, for endpoints and batch files alike."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from visgeo.answers import content_text, split_off_reasoning
from visgeo.errors import VisgeoError, brief
from visgeo.models.base import Request, Task
from visgeo.rollouts import Completion, options_for_reply

TOP_LOGPROBS = (20, 5)  # the most that any provider allows, then what stricter ones do
LOGPROB_REFUSALS = (400, 403, 404, 422, 501)
NO_LOGPROBS = "The endpoint gives no log-probabilities. The run goes on without them."

_OUT_OF_TOKENS = ("length", "max_tokens", "model_length")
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


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Body(BaseModel):
    choices: list[_Choice]
    usage: _Usage | None = None


def is_empty_reply(error: str) -> bool:
    """Whether the text of an `error` of verifiers says that the model did answer, but with nothing."""
    return "EmptyModelResponseError" in error and ("no content" in error or "no output" in error)


def check_sampling(sampling: Mapping[str, Any]) -> None:
    """Refuses `sampling` settings that would change what a request is."""
    extra = sampling.get("extra_body") or {}
    if not isinstance(extra, Mapping):
        raise VisgeoError(f"extra_body is {brief(extra)}. Give it as a JSON object.")
    for name, value in {**sampling, **extra}.items():
        if name in _SET_BY_THE_RUN and (name, value) not in (("n", 1), ("stream", False)):
            raise VisgeoError(f"{name!r} can't be a sampling setting. {_SET_BY_THE_RUN[name]}")


def request_body(model: str, task: Task, request: Request, top_logprobs: int | None) -> dict[str, Any]:
    """The JSON to post for `request`. Sampling settings are sent as `vf-eval` sends them."""
    settings = {name: value for name, value in task.sampling.items() if value is not None}
    if "max_tokens" in settings:
        settings["max_completion_tokens"] = settings.pop("max_tokens")
    settings |= settings.pop("extra_body", {})
    if top_logprobs:
        settings |= {"logprobs": True, "top_logprobs": top_logprobs}
    return {"model": model, "messages": request.example.messages(), **settings}


def read_message(message: Mapping[str, Any], finish_reason: str | None) -> Completion:
    """The completion that an assistant `message` holds."""
    text = content_text(message.get("content")) or content_text(message.get("refusal"))
    return Completion(text=text, reasoning=split_off_reasoning(message), cut_off=finish_reason in _OUT_OF_TOKENS)


def read_body(body: Any, task: Task, request: Request) -> Completion:
    """The completion in the `body` of a response to `request`, or an error if it holds none."""
    try:
        parsed = _Body.model_validate(body)
    except ValidationError:
        parsed = _Body(choices=[])
    # Gateways report a provider's failure with status 200.
    if not parsed.choices or parsed.choices[0].finish_reason == "error":
        return Completion(error=f"The response holds no completion: {brief(body, 300)}")
    choice, usage = parsed.choices[0], parsed.usage or _Usage()
    extras: dict[str, Any] = {"input_tokens": usage.prompt_tokens or 0, "output_tokens": usage.completion_tokens or 0}
    completion = read_message(choice.message, choice.finish_reason)
    read_logprobs = task.loaded.benchmark.read_logprobs
    if read_logprobs and completion.text and choice.logprobs and choice.logprobs.content:
        options = options_for_reply(request.example.score_options, completion.reasoning)
        extras["measures"] = read_logprobs(choice.logprobs.content, options)
    return completion.model_copy(update=extras)
