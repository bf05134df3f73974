"""Where an endpoint is, and the keys and headers that its requests carry."""

import os
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlencode, urlsplit

from visgeo.errors import VisgeoError
from visgeo.redaction import Secrets, secrets_in

DEFAULT_CONCURRENCY = 32
DEFAULT_KEY_VARIABLE = "OPENAI_API_KEY"
DEFAULT_TIMEOUT = 600.0  # seconds


@dataclass(frozen=True)
class Connection:
    """How models are reached, as the user gave it. What is None takes its default."""

    base_url: str | None = field(default=None, repr=False)
    key_variable: str | None = None
    timeout: float | None = None
    concurrency: int | None = None
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @property
    def url(self) -> str:
        """The endpoint's address, or nothing if none is set."""
        return (self.base_url or os.environ.get("OPENAI_BASE_URL") or "").strip()


def is_address(url: str) -> bool:
    """Whether `url` is an HTTP address with a host, and with a valid port if it names one."""
    try:
        address = urlsplit(url)
        return address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    except ValueError:  # the port is no number up to 65535, or a bracket is left open
        return False


def _secrets_of_login(address: SplitResult) -> list[str]:
    """The password in an `address` such as `https://user:password@host`, and the header that the client makes of it."""
    user, password = unquote(address.username or ""), unquote(address.password or "")
    if not (user or password):
        return []
    return [password or user, b64encode(f"{user}:{password}".encode()).decode()]


class Route:
    """What the requests of one task are sent with: a `connection`, and the headers and query in its `sampling`."""

    def __init__(self, connection: Connection, sampling: Mapping[str, Any]) -> None:
        address = urlsplit(connection.url)
        self.base_url = address._replace(query="", fragment="").geturl()
        query = [*parse_qsl(address.query, keep_blank_values=True), *(sampling.get("extra_query") or {}).items()]
        self.path = f"/chat/completions?{urlencode(query, doseq=True)}".removesuffix("?")
        self.key_variable = connection.key_variable or DEFAULT_KEY_VARIABLE
        self.key = os.environ.get(self.key_variable, "").strip()
        given = dict(connection.headers) | dict(sampling.get("extra_headers") or {})
        self.headers = {name: str(value).strip() for name, value in given.items()}
        in_address = [*_secrets_of_login(address), *secrets_in([{name: value} for name, value in query], True)]
        self.secrets = Secrets([self.key, *secrets_in(self.headers, True), *in_address, *secrets_in(sampling)])

    def check(self) -> None:
        """Raises for a key or a header that HTTP can't carry. The client's own error would print it."""
        values = {f"The header {name}": value for name, value in self.headers.items()}
        values[f"The key in {self.key_variable}"] = self.key
        for what, value in values.items():
            if not (value.isascii() and value.isprintable()):
                raise VisgeoError(f"{what} holds a line break or a character that is not ASCII. Copy it again.")
