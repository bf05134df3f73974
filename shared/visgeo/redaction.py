"""Keeps keys and passwords out of everything that is stored or printed."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

PLACEHOLDER = "[secret]"
# Sampling settings that say how a request travels, and not how the model samples.
TRANSPORT_SETTINGS = ("extra_headers", "extra_query")

_SECRET_NAME = re.compile(r"(key|token|auth|sig|^code)$|secret|password|authorization|credential|cookie|signat", re.I)
_HARMLESS_NAME = re.compile(r"(eos|bos|pad|unk|stop|start|end|image|think)_token$|cache_key$")
_SHAPED_LIKE_A_KEY = re.compile(r"(?<=\bBearer )(?=[\w.~+/=-]*\d)[\w.~+/=-]{8,}|\bsk-[\w-]{12,}")
_PIECE = re.compile(r"[\w.~+/-]{8,}=*")  # of a header that holds a key among other things, as a cookie does
_SHORTEST_IN_ERRORS = 4
_SHORTEST_IN_REPLIES = 16  # a shorter key may be an ordinary word, and replacing that could change a score


def _is_secret(name: str, value: Any) -> bool:
    return isinstance(value, str) and bool(_SECRET_NAME.search(name)) and not _HARMLESS_NAME.search(name)


def _public(value: Any) -> Any:
    if isinstance(value, Mapping):
        return without_secrets(value)
    if isinstance(value, list):
        return list(map(_public, value))
    return value


def without_secrets(sampling: Mapping[str, Any]) -> dict[str, Any]:
    """`sampling` settings without headers, and without any setting, at any depth, that is named as a key is."""
    public = {}
    for name, value in sampling.items():
        if name in TRANSPORT_SETTINGS or _is_secret(name, value):
            continue
        kept = _public(value)
        if kept or not value:  # an object that held only secrets goes with them
            public[name] = kept
    return public


def as_recorded(sampling: Mapping[str, Any]) -> dict[str, Any]:
    """`sampling` settings as a run stores them.

    A header may pick the model, so a hash of the headers tells runs apart. Those that are named as keys are no part of
    it, so that a run can go on with a new key.
    """
    telling: dict[str, Any] = {}
    for setting in TRANSPORT_SETTINGS:
        given = sampling.get(setting)
        if isinstance(given, Mapping):
            telling |= without_secrets(given)
    recorded = without_secrets(sampling)
    if telling:
        recorded["headers_hash"] = hashlib.sha256(json.dumps(telling, sort_keys=True).encode()).hexdigest()[:6]
    return recorded


def secrets_in(settings: Any, is_transport: bool = False) -> Iterator[str]:
    """The texts in `settings` that `without_secrets` takes out, but for an API's version."""
    if isinstance(settings, str) and is_transport:
        yield settings
    elif isinstance(settings, list):
        for item in settings:
            yield from secrets_in(item, is_transport)
    elif isinstance(settings, Mapping):
        for name, value in settings.items():
            if not name.lower().endswith("version"):
                yield from secrets_in(value, is_transport or name in TRANSPORT_SETTINGS or _is_secret(name, value))


def without_evident_keys(text: str) -> str:
    """`text` less whatever has the usual shape of a key. It is for errors whose secrets are not known."""
    return _SHAPED_LIKE_A_KEY.sub(PLACEHOLDER, text)


class Secrets:
    """The keys that requests carry. A server may echo any of them in its answer."""

    def __init__(self, values: Iterable[str]) -> None:
        spellings = set()
        for value in values:
            last_word = value.strip().rpartition(" ")[2]  # behind a scheme, such as "Bearer"
            for secret in (last_word, *_PIECE.findall(value)):
                spellings |= {secret, quote(secret, safe=""), secret.replace("/", "\\/")}
        # With a quote or a bracket in it, replacing one could break the JSON around it.
        plain = [secret for secret in spellings if not re.search(r'["{}\[\]]', secret)]
        self._longest_first = sorted(plain, key=len, reverse=True)

    def _removed_from(self, text: str, shortest: int) -> str:
        for secret in self._longest_first:
            if len(secret) >= shortest:
                text = text.replace(secret, PLACEHOLDER)
        return text

    def removed_from_error(self, text: str) -> str:
        """`text` without the secrets. Call this before the text is shortened, which could cut one in two."""
        return without_evident_keys(self._removed_from(text, _SHORTEST_IN_ERRORS))

    def removed_from_reply(self, text: str) -> str:
        """`text` without those secrets that are too long to stand in a reply by chance."""
        return self._removed_from(text, _SHORTEST_IN_REPLIES)
