"""Loads a dataset from the hub or, where that can't be reached, from the cache of `datasets`."""

import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from visgeo.errors import VisgeoError, first_line

T = TypeVar("T")

CONNECT_SECONDS = 4
ANSWER_SECONDS = 100  # as long as `datasets` waits

_RETRIES = 5
_LONGEST_OWN_WAIT = 8  # seconds
_LONGEST_WAIT = 60  # if the hub asks for it
_TOO_MANY_REQUESTS = 429
_PASSING_FAULTS = (408, _TOO_MANY_REQUESTS, 500, 502, 503, 504)


class HubUnavailable(VisgeoError):
    """A hub dataset can't be reached or found. `reason` says why, in a few words."""

    def __init__(self, repo_id: str, reason: str = "") -> None:
        super().__init__(
            f"The hub dataset {repo_id} can't be loaded ({reason}). Check dataset_repo_id, revision, the network "
            'and HF_TOKEN, or set source to "builtin" or to a downloaded copy.'
        )
        self.reason = reason


def _in_background(work: Callable[[], T]) -> Future[T]:
    """Starts `work` on a thread that nothing waits for.

    No client's timeout covers the look-up of a name, and Python waits at exit for an executor's threads.
    """
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(work())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return answer


def _takes_connections(endpoint: str) -> bool:
    """Tells a slow hub from none. Its client has one timeout for both connecting and answering, so it can't."""
    address = urlsplit(endpoint)
    if address.scheme in getproxies():  # only the proxy knows
        return True
    place = address.hostname, address.port or (443 if address.scheme == "https" else 80)
    try:
        _in_background(lambda: socket.create_connection(place, CONNECT_SECONDS).close()).result(CONNECT_SECONDS)
    except OSError:
        return False
    return True


def _commit(repo_id: str, revision: str | None) -> str | None:
    from huggingface_hub import HfApi

    api = HfApi()
    answer = _in_background(lambda: api.dataset_info(repo_id, revision=revision, timeout=ANSWER_SECONDS).sha)
    try:
        return answer.result(CONNECT_SECONDS)
    except TimeoutError:
        if not _takes_connections(api.endpoint):
            raise
    return answer.result(ANSWER_SECONDS)


def _response(error: BaseException) -> Any:
    """The HTTP response behind `error`, if any. It may be on the cause, since `datasets` wraps its client's errors."""
    for candidate in (error, error.__cause__):
        response = getattr(candidate, "response", None)
        if response is not None:
            return response
    return None


def _status(error: BaseException) -> int | None:
    return getattr(_response(error), "status_code", None)


def _seconds_to_wait(attempts: Any) -> float:
    asked = _response(attempts.outcome.exception()).headers.get("Retry-After", "")
    if asked.isdecimal():
        return min(int(asked), _LONGEST_WAIT)
    return wait_exponential(max=_LONGEST_OWN_WAIT)(attempts)


def _patiently(ask: Callable[[], T]) -> T:
    """Calls `ask`, and again while the hub is busy. Neither `dataset_info` nor all of `load_dataset` does so."""
    retrying = Retrying(
        sleep=time.sleep,
        stop=stop_after_attempt(1 + _RETRIES),
        wait=_seconds_to_wait,
        retry=retry_if_exception(lambda error: _status(error) in _PASSING_FAULTS),
        reraise=True,
    )
    return retrying(ask)


def _failure(repo_id: str, error: Exception) -> VisgeoError:
    status = _status(error)
    if status == _TOO_MANY_REQUESTS:  # the hub is there, so no other data may stand in
        return VisgeoError(f"The hub keeps limiting requests for {repo_id} (HTTP 429). Set HF_TOKEN, or try later.")
    if isinstance(error, TimeoutError):
        return HubUnavailable(repo_id, "no answer")
    if status:
        cause = "missing or not accessible" if status in (401, 403, 404) else "hub error"
        return HubUnavailable(repo_id, f"HTTP {status}: {cause}")
    if isinstance(error, ValueError) and "config" in first_line(error).lower():
        explanation = " ".join(str(error).partition("Example of usage")[0].split())[:400]
        return VisgeoError(f"{repo_id} needs the name of one of its configs in dataset_config ({explanation}).")
    if "Offline" in type(error).__name__:
        return HubUnavailable(repo_id, "offline mode is on")
    return HubUnavailable(repo_id, first_line(error)[:100])


def _cached(repo_id: str, name: str | None, revision: str | None) -> tuple[Any, str] | None:
    from datasets.packaged_modules.cache.cache import Cache

    try:
        short_name = repo_id.rpartition("/")[2]
        builder = Cache(repo_id=repo_id, dataset_name=short_name, config_name=name, hash="auto", version="auto")
        commit = Path(builder.cache_dir).name
        # This is the newest copy, whichever revision was asked for.
        if not commit.startswith(revision or ""):
            return None
        return builder.as_dataset(), commit
    except (OSError, ValueError):
        return None


def load(repo_id: str, name: str | None, revision: str | None) -> tuple[Any, str]:
    """Loads the splits of the config `name` of a hub dataset at `revision`, and gives their commit too."""
    import datasets

    try:
        commit = _patiently(lambda: _commit(repo_id, revision))
    except Exception as error:
        # Machines without a network often hold a copy.
        cached = _cached(repo_id, name, revision)
        if cached:
            return cached
        raise _failure(repo_id, error) from None
    names = [name] if name else []
    try:
        loaded = _patiently(lambda: datasets.load_dataset(repo_id, *names, revision=commit or revision))
    except Exception as error:
        raise _failure(repo_id, error) from None
    return loaded, commit or revision or "unknown"
