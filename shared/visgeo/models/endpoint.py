"""A model behind an OpenAI-compatible endpoint."""

import asyncio
import json
import time
from collections.abc import Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

import anyio
from anyio.from_thread import start_blocking_portal

from visgeo.errors import VisgeoError, first_line, log
from visgeo.models import chat
from visgeo.models.base import Model, Request, Response, Task
from visgeo.models.connection import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, Connection, Route, is_address
from visgeo.models.dialects import NO_LOGPROBS, Negotiation
from visgeo.models.refusals import Blame, advice_on_key, blame_for
from visgeo.rollouts import Completion

_RETRIES = 4
_LONGEST_ERROR = 300  # characters
_TOOL_REFUSALS = (400, 404, 422, 500, 501)


class _Failure(Exception):
    def __init__(self, message: str, status: int | None = None, blame: Blame = Blame.UNKNOWN) -> None:
        super().__init__(message)
        self.status = status
        self.blame = blame


def _refusal(route: Route, status: int, answer: str) -> _Failure:
    blame = blame_for(status, answer)
    message = f"HTTP {status}: {' '.join(route.secrets.removed_from_error(answer).split())[:_LONGEST_ERROR]}"
    if blame is Blame.ACCESS and status == 404:
        message += ". Check the model's name, and -b, which usually ends in /v1."
    elif blame is Blame.ACCESS:
        message += f". {advice_on_key(route.key_variable)}"
    return _Failure(message, status, blame)


def _body_of(route: Route, raw: bytes) -> Any:
    """The JSON of an answer with status 200, if it holds a completion."""
    answer = raw.decode(errors="replace")
    try:
        body = json.loads(route.secrets.removed_from_reply(answer))
    except ValueError:
        shown = route.secrets.removed_from_error(answer)[:80]
        raise _Failure(f"The endpoint's answer is not JSON: {shown!r}. Check -b.") from None
    if not chat.holds_completion(body):
        # Gateways report a provider's failure with status 200, and its own status as the code.
        error = body.get("error") if isinstance(body, dict) else None
        code = error.get("code") if isinstance(error, dict) else None
        raise _refusal(route, code if isinstance(code, int) else 200, answer)
    return body


async def _post(client: Any, route: Route, body: dict[str, Any]) -> Any:
    import openai

    try:
        # The typed method would take longer to copy the body than a fast server takes to answer.
        raw = await client.post(route.path, body=body, cast_to=bytes)
    except openai.APIStatusError as error:
        raise _refusal(route, error.status_code, error.response.text) from None
    except openai.APIConnectionError as error:
        cause = error.__cause__ or error
        reason = route.secrets.removed_from_error(first_line(cause))
        blame = Blame.ACCESS if type(cause).__name__ == "ConnectError" else Blame.UNKNOWN
        message = f"The connection to the endpoint failed ({reason}). Check -b and the server."
        raise _Failure(message, blame=blame) from None
    except ValueError as error:  # a model's own message goes back as it came, and may hold NaN or half a character
        raise _Failure(f"The request can't be written as JSON ({first_line(error)}).", blame=Blame.EXAMPLE) from None
    return _body_of(route, raw)


def _most_telling(failures: list[_Failure]) -> _Failure:
    """Of one request's failures in several dialects, the last that is about something else than the dialect."""
    for failure in reversed(failures):
        if not any(name in str(failure) for name in ("max_tokens", "max_completion_tokens", "logprobs")):
            return failure
    return failures[-1]


def _explained(failure: _Failure, request: Request) -> str:
    is_about_tools = failure.status in _TOOL_REFUSALS and "tool" in str(failure).lower()
    if is_about_tools and request.episode.native_tools:
        return f'{failure} If the server has no tool support, set tool_style="text".'
    return str(failure)


class Endpoint(Model):
    """A model behind an endpoint. The `openai` SDK makes the requests, and retries them as Retry-After asks."""

    kind = "endpoint"
    samples = True

    def __init__(self, name: str, connection: Connection) -> None:
        super().__init__(name)
        self._connection = connection
        self._negotiation = Negotiation()
        self._warned = False

    def check(self) -> None:
        """Raises if the endpoint's settings can't work, as when its URL is missing or malformed."""
        url = self._connection.url
        if not url:
            raise VisgeoError(
                f"The model {self.name!r} needs an endpoint. Give -b URL, or set OPENAI_BASE_URL. "
                "Only baseline, baseline-blind and hf:NAME run without one."
            )
        if not is_address(url):
            shown = url.partition("?")[0].rpartition("@")[2]  # less any key or password
            raise VisgeoError(f"{shown!r} is not an endpoint. Write it as http://localhost:8000/v1.")

    def respond(self, task: Task, requests: Iterator[Request]) -> Iterator[Response]:
        """Sends `requests` to the endpoint, several at a time, and yields the responses in any order."""
        from openai import AsyncOpenAI

        route = Route(self._connection, task.sampling)
        route.check()
        limit = self._connection.concurrency or DEFAULT_CONCURRENCY
        client = AsyncOpenAI(
            base_url=route.base_url,
            api_key=route.key or "EMPTY",
            default_headers=route.headers,
            max_retries=_RETRIES,
            timeout=None,  # its own would start again with every byte that comes
        )
        pending: set[Future[Response]] = set()
        finished: SimpleQueue[Future[Response]] = SimpleQueue()
        # Unlike threads, tasks can be cancelled, by the timeout and by Ctrl-C.
        with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
            loop = portal.call(asyncio.get_running_loop)
            try:
                while (request := next(requests, None)) or pending:
                    if request:
                        # The portal's own start_task_soon would wait for the loop's thread every time.
                        future = asyncio.run_coroutine_threadsafe(self._respond_to(client, route, task, request), loop)
                        future.add_done_callback(finished.put)
                        pending.add(future)
                    must_wait = not request or len(pending) == limit
                    while must_wait or not finished.empty():
                        future = finished.get()
                        pending.remove(future)
                        must_wait = False
                        yield future.result()
            finally:
                for future in pending:
                    future.cancel()

    async def _respond_to(self, client: Any, route: Route, task: Task, request: Request) -> Response:
        if request.example.question.picture:  # drawing it must not hold up the other requests
            await anyio.to_thread.run_sync(lambda: request.example.image_bytes)
        timeout = self._connection.timeout or DEFAULT_TIMEOUT
        start = time.perf_counter()
        try:
            with anyio.fail_after(timeout):
                body = await self._answer_to(client, route, task, request)
        except TimeoutError:
            error = f"No answer came in {timeout:g} s. Raise --timeout, or lower -c."
            return Response(request, Completion(error=error))
        except _Failure as failure:
            return Response(request, Completion(error=_explained(failure, request)), failure.blame)
        seconds = round(time.perf_counter() - start, 4)
        if task.loaded.wants_probabilities and not body["choices"][0].get("logprobs") and not self._warned:
            self._warned = True
            log.warning(NO_LOGPROBS)
        return Response(request, chat.read_body(body, task, request).model_copy(update={"seconds": seconds}))

    async def _answer_to(self, client: Any, route: Route, task: Task, request: Request) -> Any:
        """The body of the answer, in the first dialect that the endpoint accepts."""
        failures = []
        dialects = self._negotiation.to_try(task)
        while dialects:
            dialect, *others = dialects
            try:
                body = await _post(client, route, chat.request_body(self.name, task.sampling, request, dialect))
            except _Failure as failure:
                if failure.blame in (Blame.EXAMPLE, Blame.CREDIT):
                    raise
                failures.append(failure)
                dialects = [other for other in others if other.may_mend(dialect, failure.status)]
            else:
                self._negotiation.settle(task, dialect)
                return body
        raise _most_telling(failures)
