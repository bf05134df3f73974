"""Reads from a server's refusal what is to blame, which decides whether a run goes on."""

import os
import re
from enum import Enum, auto


class Blame(Enum):
    """What made a request fail."""

    UNKNOWN = auto()
    EXAMPLE = auto()  # moderation refused this example, which says nothing of the others
    EXAMPLE_OR_ACCESS = auto()  # a 403 that gives no reason
    ACCESS = auto()  # the key, the address or the model's name is wrong, so no other request would do better
    CREDIT = auto()


# OpenRouter and DeepSeek answer 402. OpenAI answers 429 and Anthropic 400, so their words tell.
_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|credit|balance|funds)|credit balance|billing[_ ]hard[_ ]limit|key limit exceeded", re.I
)
_MODERATION = re.compile(r"moderat|flagged|content[_ ]?(policy|filter)|guardrail|safety system", re.I)
_ABOUT_ACCESS = re.compile(r"(?<![a-z])key\b|apikey|credential|authenticat|unauthori[sz]ed|have access", re.I)


def blame_for(status: int, message: str) -> Blame:
    """What an HTTP `status` and the server's `message` put the blame on."""
    if status == 402 or _NO_CREDIT.search(message):
        return Blame.CREDIT
    if status in (400, 403) and _MODERATION.search(message):
        return Blame.EXAMPLE
    if status == 403 and not _ABOUT_ACCESS.search(message):
        return Blame.EXAMPLE_OR_ACCESS
    return Blame.ACCESS if status in (401, 403, 404) else Blame.UNKNOWN


def advice_on_key(variable: str) -> str:
    """A sentence for a request whose key, read from `variable`, was refused."""
    if os.environ.get(variable):
        return f"The endpoint refused the key in {variable}."
    if re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable):
        return f"No key is set: set {variable}, or name another variable with -k."
    # This may be the key itself, so it is not repeated.
    return "No key is set: -k takes the name of a variable that holds the key, such as OPENAI_API_KEY."
