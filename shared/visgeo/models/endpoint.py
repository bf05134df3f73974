"""A model behind an OpenAI-compatible endpoint."""

import json
import os
import queue
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from visgeo.errors import VisgeoError, first_line, log
from visgeo.models import chat
from visgeo.models.base import Model, Request, Response, Task, timed
from visgeo.rollouts import Completion

DEFAULT_CONCURRENCY = 32
DEFAULT_KEY_VARIABLE = "OPENAI_API_KEY"
DEFAULT_TIMEOUT = 600.0  # seconds

_RETRIES = 4


@dataclass(frozen=True)
class Connection:
    """How models are reached. What is None takes its default."""

    base_url: str | None = None
    key_variable: str | None = None
    timeout: float | None = None
    concurrency: int | None = None
    headers: tuple[tuple[str, str], ...] = ()


class _Failure(Exception):
    def __init__(self, message: str, status: int | None = None, denied: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.denied = denied


class Endpoint(Model):
    """The `openai` SDK makes the requests, and retries them as Retry-After asks."""

    kind = "endpoint"
    samples = True

    def __init__(self, name: str, connection: Connection) -> None:
        super().__init__(name)
        self._connection = connection
        self._url = connection.base_url or os.environ.get("OPENAI_BASE_URL") or ""
        self._key_variable = connection.key_variable or DEFAULT_KEY_VARIABLE
        self._top_logprobs: tuple[int | None, ...] = (*chat.TOP_LOGPROBS, None)
        self._warned = False

    def check(self) -> None:
        if not self._url:
            raise VisgeoError(
                f"The model {self.name!r} needs an endpoint. Give -b URL, or set OPENAI_BASE_URL. "
                "Only baseline, baseline-blind and hf:NAME run without one."
            )
        if not self._url.lower().startswith(("http://", "https://")) or not urlsplit(self._url).hostname:
            raise VisgeoError(f"{self._url!r} is not an endpoint. Write it as http://localhost:8000/v1.")

    @cached_property
    def _client(self) -> Any:
        from openai import OpenAI

        return OpenAI(
            base_url=self._url,
            api_key=os.environ.get(self._key_variable, "").strip() or "EMPTY",
            timeout=self._connection.timeout or DEFAULT_TIMEOUT,
            max_retries=_RETRIES,
            default_headers=dict(self._connection.headers),
        )

    def respond(self, task: Task, requests: Iterator[Request]) -> Iterator[Response]:
        limit = self._connection.concurrency or DEFAULT_CONCURRENCY
        waiting: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        finished: queue.SimpleQueue[Response | Exception] = queue.SimpleQueue()

        def work(client: Any) -> None:
            while (request := waiting.get()) is not None:
                try:
                    finished.put(self._respond_to(client, task, request))
                except Exception as error:
                    finished.put(error)

        def next_finished() -> Response:
            result = finished.get()
            if isinstance(result, Exception):
                raise result
            return result

        threads = pending = 0
        try:
            for request in requests:
                waiting.put(request)
                pending += 1
                if pending > threads:
                    # A daemon, so that Ctrl-C need not wait for a slow model.
                    threading.Thread(target=work, args=(self._client,), daemon=True).start()
                    threads += 1
                while pending == limit or not finished.empty():
                    pending -= 1
                    yield next_finished()
            for _ in range(pending):
                yield next_finished()
        finally:
            for _ in range(threads):
                waiting.put(None)

    def _respond_to(self, client: Any, task: Task, request: Request) -> Response:
        try:
            return Response(request, timed(lambda: self._complete(client, task, request)))
        except _Failure as failure:
            return Response(request, Completion(error=str(failure)), failure.denied)

    def _complete(self, client: Any, task: Task, request: Request) -> Completion:
        if not task.loaded.wants_probabilities:
            return chat.read_body(self._post(client, chat.request_body(self.name, task, request, None)), task, request)
        counts = self._top_logprobs
        while True:
            try:
                body = self._post(client, chat.request_body(self.name, task, request, counts[0]))
                break
            except _Failure as failure:
                if len(counts) == 1 or failure.status not in chat.LOGPROB_REFUSALS:
                    raise
                counts = counts[1:]
        self._top_logprobs = counts  # only now is it clear that the log-probabilities were what it refused
        completion = chat.read_body(body, task, request)
        if completion.error is None and not body["choices"][0].get("logprobs") and not self._warned:
            self._warned = True
            log.warning(chat.NO_LOGPROBS)
        return completion

    def _post(self, client: Any, body: dict[str, Any]) -> Any:
        import openai

        try:
            # The typed method would take longer to copy the body than a fast server takes to answer.
            raw = client.post("/chat/completions", body=body, cast_to=bytes)
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, first_line(error)) from None
        except openai.APITimeoutError:
            raise _Failure(f"No answer came in {client.timeout:g} s. Raise --timeout, or lower -c.") from None
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            message = f"The connection to the endpoint failed ({first_line(cause)}). Check -b and the server."
            raise _Failure(message, denied=type(cause).__name__ == "ConnectError") from None
        try:
            return json.loads(raw)
        except ValueError:
            raise _Failure(f"The endpoint's answer is not JSON: {raw[:80]!r}. Check -b.") from None

    def _refusal(self, status: int, reason: str) -> _Failure:
        if status in (401, 403):
            variable = self._key_variable
            advice = f"No key is set: set {variable}, or name another variable with -k."
            if os.environ.get(variable):
                advice = f"The endpoint refused the key in {variable}."
            return _Failure(f"{reason}. {advice}", status, denied=True)
        if status == 404:
            return _Failure(f"{reason}. Check the model's name, and -b, which usually ends in /v1.", status, True)
        return _Failure(reason, status)
