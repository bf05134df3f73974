"""Where a classic environment's replies come from: baselines, and endpoints with their quirks."""

import asyncio
import copy
import os
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import verifiers as vf
from verifiers.clients import OpenAIChatCompletionsClient
from verifiers.types import ResponseMessage

from visgeo.answers import content_text
from visgeo.benchmark import Loaded
from visgeo.errors import VisgeoError, first_line, log
from visgeo.examples import image_url_in
from visgeo.images import from_data_url
from visgeo.models.baselines import baseline_reply
from visgeo.models.chat import LOGPROB_REFUSALS, NO_LOGPROBS, TOP_LOGPROBS, is_empty_reply

Tokens = list[Mapping[str, Any]]


async def baseline_response(model: str, loaded: Loaded, prompt: vf.Messages) -> vf.Response:
    """The baseline `model` answers in process, from the `prompt` alone."""

    def reply() -> str:
        content = prompt[-1].model_dump()["content"]
        url = image_url_in(content)
        return baseline_reply(model, loaded, content_text(content), from_data_url(url) if url else None)

    message = ResponseMessage(content=await asyncio.to_thread(reply), finish_reason="stop", is_truncated=False)
    return vf.Response(id=model, created=0, model=model, message=message)


@contextmanager
def explained_refusal(client: vf.Client) -> Iterator[None]:
    """Turns a 401 or 403 into one line that names the variable with the key."""
    try:
        yield
    except Exception as error:
        status = getattr(error, "status_code", None)
        config = getattr(client, "_config", None)
        if status not in (401, 403) or config is None:
            raise
        variable = config.api_key_var
        advice = (
            f"It refused the key in {variable}: {first_line(error)}"
            if os.environ.get(variable)
            else f"No key is set: set {variable}, or name another variable with -k."
        )
        raise VisgeoError(
            f"{config.api_base_url} answered {status}. {advice} (-b URL names another endpoint; "
            "-m baseline needs no key.)"
        ) from None


def for_one_request(client: vf.Client, tokens: Tokens) -> vf.Client:
    """A copy of `client` for which an empty reply is a reply, and which adds its log-probabilities to `tokens`."""

    async def check(response: Any) -> None:
        try:
            await client.raise_from_native_response(response)
        except vf.EmptyModelResponseError as error:
            if not is_empty_reply(repr(error)):
                raise
        if type(client) is OpenAIChatCompletionsClient:  # which drops `top_logprobs`
            found = getattr(response.choices[0].logprobs, "content", None) or []
            tokens.extend(token.model_dump(warnings=False) for token in found)

    async def convert(response: Any) -> vf.Response:
        converted = await client.from_native_response(response)
        if converted.message.content is None:
            converted.message.content = ""
        return converted

    own = copy.copy(client)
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
        counts = self._counts if type(client) is OpenAIChatCompletionsClient else ()
        for tried, count in enumerate(counts):
            tokens: Tokens = []
            keeper = for_one_request(client, tokens)
            try:
                response = await ask(client=keeper, sampling_args={**sampling, "logprobs": True, "top_logprobs": count})
            except Exception as error:
                if any(getattr(one, "status_code", None) in LOGPROB_REFUSALS for one in (error, error.__cause__)):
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
