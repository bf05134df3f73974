"""Finds the answer in a reply. Everything here takes time linear in the reply."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from visgeo.answers.reasoning import answer_span as answer_span
from visgeo.errors import VisgeoError, brief, log

MAX_CHARACTERS = 2_000_000
MAX_ITEMS = 10_000

Reply = str | Sequence[Any] | Mapping[str, Any] | None

_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking", "reasoning_details", "thinking_blocks")
_REASONING_PARTS = ("reasoning", "thinking", "redacted_thinking")
_ANSWER_TAG = re.compile(r"<(/?)answer(?:\s{0,8}>|(?<=/answer))", re.I)
_SPECIAL_TOKEN = re.compile(
    r"<[|｜][^<>|｜\n]{1,40}[|｜]>|</?s>|<\w{1,20}\|>|<(?:eos|pad|end_of_turn|end_of_utterance|seed:eos)>"
    r"|\[(?:EOS|END FINAL RESPONSE)\]|</longcat_s>"
)
_BOX_OR_BRACE = re.compile(r"\\(?:boxed|fbox)\s*+\{|\\[{}]|[{}]")


class OverLimit(Exception):
    """A reply is past one of the limits, and scores 0."""


def require_switches(**options: object) -> None:
    """Raises unless each option is True or False. The text "false" is true to Python, and would change scores."""
    for name, value in options.items():
        if value is not True and value is not False:
            raise VisgeoError(f"{name} must be True or False, not {brief(value)}.")


def _field(item: Any, name: str) -> Any:
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def content_text(content: Any) -> str:
    """The text of a message's content: a string, or its text parts joined."""
    if isinstance(content, str):
        return content
    if not isinstance(content, Sequence):
        return ""
    texts = []
    for part in content:
        if _field(part, "type") not in ("text", "output_text", None):
            continue
        text = part if isinstance(part, str) else _field(part, "text")
        if isinstance(text, str):
            texts.append(text)
    return "".join(texts)


def _reasoning_in(part: Any) -> str:
    for key in ("reasoning", "thinking", "text", "summary"):
        text = content_text(_field(part, key))
        if text:
            return text
    return "(hidden by the provider)"


def split_off_reasoning(message: Any) -> str:
    """The reasoning that a server or trainer has taken out of the content of `message`. Empty if there is none."""
    for name in _REASONING_FIELDS:
        reasoning = _field(message, name)
        if isinstance(reasoning, str) and reasoning:
            return reasoning
    texts = []
    for name in ("content", *_REASONING_FIELDS):
        parts = _field(message, name)
        if not isinstance(parts, list):
            continue
        for part in parts:
            if name != "content" or _field(part, "type") in _REASONING_PARTS:
                texts.append(_reasoning_in(part))
    return "\n".join(texts)


def last_assistant_message(reply: Reply) -> Any:
    """The message that holds the reply. `reply` is text, content parts, a message or a list of messages."""
    if isinstance(reply, str):
        return {"content": reply}
    messages = reply if isinstance(reply, Sequence) else [reply]
    if not any(_field(message, "role") for message in messages):
        return {"content": messages}
    for message in reversed(messages):
        if _field(message, "role") == "assistant":
            return message
    return {}


def reply_text(reply: Reply) -> str:
    """The text of the last assistant message of `reply`."""
    if isinstance(reply, str):
        return reply
    return content_text(_field(last_assistant_message(reply), "content"))


def text_within_limit(reply: Reply) -> str:
    """The text of `reply`, or an empty text and a logged warning if it is too long to score."""
    text = reply_text(reply)
    if len(text) > MAX_CHARACTERS:
        log_over_limit(f"{MAX_CHARACTERS:,} characters")
        return ""
    return text


def visible_text(reply: Reply, starts_in_think: bool = False) -> str:
    """The part of a reply in which an answer may stand.

    Args:
        reply: Text, a message or a list of messages.
        starts_in_think: Whether the chat template opened the reasoning. It is passed over for a message whose
            reasoning has been split off.

    Returns:
        The reply without its reasoning. Empty if the reply is too long to score.
    """
    text = text_within_limit(reply)
    if starts_in_think and not isinstance(reply, str) and split_off_reasoning(last_assistant_message(reply)):
        starts_in_think = False
    start, end = answer_span(text, starts_in_think)
    return text[start:end]


def log_over_limit(limit: object) -> None:
    """Logs a warning that a reply scores 0 for passing `limit`, such as "10,000 edges"."""
    log.warning("A reply scores 0 because it is past the limit of %s.", limit)


def without_special_tokens(text: str) -> str:
    """Puts a line break in place of each special token in `text`, such as `<|im_end|>`."""
    return _SPECIAL_TOKEN.sub("\n", text) if "<" in text else text


def answer_blocks(text: str) -> Iterator[str]:
    """What each `<answer>` holds, last first. A block ends at the next tag, or with the text."""
    pieces = _ANSWER_TAG.split(text)
    for index in range(len(pieces) - 1, 0, -2):
        if not pieces[index - 1] and pieces[index]:
            yield pieces[index]


def answer_blocks_or_boxes(text: str) -> Iterator[str]:
    """Yields what each `<answer>` holds, last first, or, if there is none, what stands between GLM's box tokens."""
    has_blocks = False
    for block in answer_blocks(text):
        has_blocks = True
        yield block
    if not has_blocks:
        for piece in text.split("<|begin_of_box|>")[:0:-1]:
            yield piece.partition("<|end_of_box|>")[0]


def code_fences(text: str) -> Iterator[str]:
    """What each code fence holds, last first. An unclosed one runs to the end."""
    return reversed(text.split("```" if "```" in text else "~~~")[1::2])


def last_boxed_span(text: str) -> tuple[int, int] | None:
    """Where the content of the last complete `\\boxed{…}` or `\\fbox{…}` stands."""
    last = None
    depth = 0
    starts: list[int] = []
    depths: list[int] = []
    for token in _BOX_OR_BRACE.finditer(text):
        brace = token[0]
        if brace == "}":
            if depths and depths[-1] == depth:
                depths.pop()
                start = starts.pop()
                # Of nested boxes the outer one counts, so that `\boxed{0 or \boxed{1}}` stays a hedge.
                last = start, token.start()
            depth -= 1
        elif len(brace) != 2:  # two characters are an escaped brace
            depth += 1
            if brace != "{":
                starts.append(token.end())
                depths.append(depth)
    return last
