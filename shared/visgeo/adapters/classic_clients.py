"""Where a classic environment's replies come from: baselines, and endpoints with their quirks."""

import asyncio
import os
import threading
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

BASELINES = ("baseline", "baseline-blind")

_TOP_LOGPROBS = (20, 5)  # the most that any provider allows, then what stricter ones do
_REFUSALS = (400, 403, 404, 422, 501)

Tokens = list[Mapping[str, Any]]


class Baselines:
    """Answers in process, from the prompt alone."""

    def __init__(self, loaded: Loaded) -> None:
        self._loaded = loaded
        self._fitting = threading.Lock()

    def _reply(self, model: str, content: Any) -> str:
        if model == "baseline-blind":
            with self._fitting:
                return self._loaded.blind_reply
        url = image_url_in(content)
        return self._loaded.benchmark.baseline(content_text(content), from_data_url(url) if url else None)

    async def respond(self, model: str, prompt: vf.Messages) -> vf.Response:
        reply = await asyncio.to_thread(self._reply, model, prompt[-1].model_dump()["content"])
        if self._loaded.config.starts_in_think:
            reply = "</think>" + reply
        message = ResponseMessage(content=reply, finish_reason="stop", is_truncated=False)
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


class _KeepsLogprobs(OpenAIChatCompletionsClient):
    """Serves one request. The stock client drops `top_logprobs`."""

    def __init__(self, client: OpenAIChatCompletionsClient) -> None:
        self.__dict__.update(client.__dict__)
        self.tokens: Tokens = []

    async def from_native_response(self, response: Any) -> vf.Response:
        tokens = getattr(response.choices[0].logprobs, "content", None) or []
        self.tokens = [token.model_dump(warnings=False) for token in tokens]
        return await super().from_native_response(response)


class Logprobs:
    """Asks for log-probabilities until an endpoint shows that it refuses them."""

    def __init__(self) -> None:
        self._counts: tuple[int, ...] = _TOP_LOGPROBS
        self._warned = False

    async def ask(
        self, ask: Callable[..., Awaitable[vf.Response]], client: vf.Client, sampling: Mapping[str, Any]
    ) -> tuple[vf.Response, Tokens]:
        counts = self._counts if type(client) is OpenAIChatCompletionsClient else ()
        for tried, count in enumerate(counts):
            keeper = _KeepsLogprobs(client)
            try:
                response = await ask(client=keeper, sampling_args={**sampling, "logprobs": True, "top_logprobs": count})
            except Exception as error:
                if any(getattr(one, "status_code", None) in _REFUSALS for one in (error, error.__cause__)):
                    continue
                raise
            self._counts = counts[tried:]
            return response, keeper.tokens or self._none()
        response = await ask(client=client, sampling_args=dict(sampling))
        self._counts = ()  # only now is it clear that the log-probabilities were what it refused
        return response, self._none()

    def _none(self) -> Tokens:
        if not self._warned:
            self._warned = True
            log.warning("The endpoint gives no log-probabilities. The run goes on without them.")
        return []
