"""Where a classic environment's replies come from: baselines, and endpoints with their quirks."""

import asyncio
import copy
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

import verifiers as vf
from verifiers.clients import OpenAIChatCompletionsClient
from verifiers.types import ResponseMessage, ToolCall

from visgeo.answers import content_text
from visgeo.benchmark import LoadedBenchmark
from visgeo.errors import VisgeoError, log
from visgeo.examples import Message, image_url_in
from visgeo.images import from_data_url
from visgeo.models.baselines import baseline_call, baseline_reply
from visgeo.models.chat import is_empty_reply
from visgeo.models.dialects import LOGPROB_REFUSALS, NO_LOGPROBS, TOP_LOGPROBS
from visgeo.models.finish_reasons import broken_off
from visgeo.models.refusals import Blame, advice_on_key, blame_for
from visgeo.redaction import Secrets, secrets_in

_MOST_FORBIDDEN = 40  # requests that get a 403 with no reason, before any is answered
_AS_IT_CAME = "visgeo_as_it_came"  # a field of ours in a response's message

T = TypeVar("T")
Tokens = list[Mapping[str, Any]]


async def baseline_response(
    model: str, loaded: LoadedBenchmark, prompt: vf.Messages, is_first: bool = True
) -> vf.Response:
    """The baseline `model` answers in process, from the `prompt` alone. If it has tools, its first turn is a call."""

    def reply() -> Message:
        content = prompt[-1].model_dump()["content"]
        url = image_url_in(content)
        image = from_data_url(url) if url else None
        call = baseline_call(model, loaded, image) if is_first else None
        text = content_text(content).removesuffix(loaded.config.with_tools_described(""))
        return call or {"content": baseline_reply(model, loaded, text, image)}

    made = await asyncio.to_thread(reply)
    calls = [ToolCall(id=entry["id"], **entry["function"]) for entry in made.get("tool_calls", ())]
    message = ResponseMessage(
        content=made["content"], tool_calls=calls or None, finish_reason="stop", is_truncated=False
    )
    return vf.Response(id=model, created=0, model=model, message=message)


def message_in(response: vf.Response) -> Message:
    """The model's message in OpenAI's chat format, as it came if that was in this format."""
    own = response.message
    if hasattr(own, _AS_IT_CAME):
        return getattr(own, _AS_IT_CAME)
    message = own.model_dump(include={"role", "content", "reasoning_content"}, exclude_none=True)
    for call in own.tool_calls or ():
        function = {"name": call.name, "arguments": call.arguments}
        message.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function})
    return message


def _secrets_of(client: vf.Client, sampling: Mapping[str, Any]) -> Secrets:
    config = getattr(client, "_config", None)
    headers = {**(getattr(config, "extra_headers", None) or {}), **(sampling.get("extra_headers") or {})}
    key = os.environ.get(getattr(config, "api_key_var", ""), "")
    return Secrets([key, *map(str, headers.values()), *secrets_in(sampling)])


class Refusals:
    """Sorts a server's refusals into those that fail one rollout and those that end the run."""

    def __init__(self) -> None:
        self._has_answered = False
        self._forbidden_in_a_row = 0

    async def explained(self, asking: Awaitable[T], client: vf.Client, sampling: Mapping[str, Any]) -> T:
        """The result of `asking`. A refusal is raised again, as one line without any key."""
        try:
            result = await asking
        except Exception as error:
            refusal: Any = error.__cause__ if type(error) is vf.ModelError else error
            if getattr(refusal, "status_code", None) is None:
                raise
            message = _secrets_of(client, sampling).removed_from_error(str(refusal))
            explained = self._explained(client, refusal.status_code, message)
        else:
            self._has_answered = True
            return result
        raise explained  # outside the handler, since verifiers also saves the errors behind this one

    def _explained(self, client: vf.Client, status: int, message: str) -> Exception:
        """verifiers saves a `ModelError` as the rollout's error, and ends the run on any other."""
        blame, config = blame_for(status, message), getattr(client, "_config", None)
        reason = " ".join(message.split())[:200]
        if blame is Blame.CREDIT:
            return VisgeoError(f"The credit is gone ({reason}). Add more, and go on with --resume.")
        is_about_access = blame is Blame.ACCESS
        if blame is Blame.EXAMPLE_OR_ACCESS and config is not None:
            self._forbidden_in_a_row += 1
            is_about_access = self._forbidden_in_a_row >= _MOST_FORBIDDEN or not os.environ.get(config.api_key_var)
            is_about_access &= not self._has_answered
        if status == 404 or not is_about_access or config is None:
            return vf.ModelError(reason)
        return VisgeoError(
            f"{config.api_base_url.partition('?')[0]} answered {status} ({reason}). "
            f"{advice_on_key(config.api_key_var)} (-b URL names another endpoint; -m baseline needs no key.)"
        )


def _finish_reason_of(response: Any) -> Any:
    """Why the reply ended, in a response of the chat API or of the Responses API."""
    if choices := getattr(response, "choices", None):
        return getattr(choices[0], "finish_reason", None)
    details = getattr(response, "incomplete_details", None)
    return getattr(details, "reason", None) or getattr(response, "status", None)


def for_one_request(client: vf.Client, tokens: Tokens, earlier: Sequence[Message] = ()) -> vf.Client:
    """A copy of `client` for which an empty reply is a reply, and which adds its log-probabilities to `tokens`.

    The model's `earlier` messages go back as they came. The stock client drops fields that some providers insist on,
    and gives the answers of shots null fields that others do not know.
    """
    speaks_chat = type(client) is OpenAIChatCompletionsClient

    async def check(response: Any) -> None:
        if reason := broken_off(_finish_reason_of(response)):
            raise vf.InvalidModelResponseError(reason)
        try:
            await client.raise_from_native_response(response)
        except vf.EmptyModelResponseError as error:
            if not is_empty_reply(repr(error)):
                raise
        if speaks_chat:  # that client drops `top_logprobs`
            logprobs = getattr(response.choices[0].logprobs, "content", None) or []
            tokens.extend(token.model_dump(warnings=False) for token in logprobs)

    async def convert(response: Any) -> vf.Response:
        converted = await client.from_native_response(response)
        if converted.message.content is None:
            converted.message.content = ""
        if speaks_chat:
            as_it_came = response.choices[0].message.model_dump(exclude_unset=True, warnings=False)
            setattr(converted.message, _AS_IT_CAME, {"role": "assistant", **as_it_came})
        return converted

    async def send_back(messages: vf.Messages) -> tuple[list[Any], dict[str, Any]]:
        native, more = await client.to_native_prompt(messages)
        places = [place for place, message in enumerate(native) if message["role"] == "assistant"]
        for place in places:
            native[place] = {name: value for name, value in native[place].items() if value is not None}
        for place, message in zip(places[len(places) - len(earlier) :], earlier, strict=True):
            native[place] = message
        return native, more

    own = copy.copy(client)
    if speaks_chat:
        own.to_native_prompt = send_back
    own.raise_from_native_response, own.from_native_response = check, convert
    return own


class Logprobs:
    """Asks for log-probabilities until an endpoint shows that it refuses them."""

    def __init__(self) -> None:
        self._counts: tuple[int, ...] = TOP_LOGPROBS
        self._warned = False

    async def ask(
        self, ask: Callable[..., Awaitable[vf.Response]], client: vf.Client, sampling: Mapping[str, Any]
    ) -> tuple[vf.Response, Tokens]:
        """Calls `ask` for as many log-probabilities as the endpoint allows, and returns its response and tokens."""
        counts = self._counts if type(client) is OpenAIChatCompletionsClient else ()
        for tried, count in enumerate(counts):
            tokens: Tokens = []
            keeper = for_one_request(client, tokens)
            try:
                response = await ask(client=keeper, sampling_args={**sampling, "logprobs": True, "top_logprobs": count})
            except Exception as error:
                if any(getattr(raised, "status_code", None) in LOGPROB_REFUSALS for raised in (error, error.__cause__)):
                    continue
                raise
            self._counts = counts[tried:]
            return response, tokens or self._none()
        response = await ask(client=for_one_request(client, []), sampling_args=dict(sampling))
        self._counts = ()  # only now is it clear that the log-probabilities were what it refused
        return response, self._none()

    def _none(self) -> Tokens:
        if not self._warned:
            self._warned = True
            log.warning(NO_LOGPROBS)
        return []
