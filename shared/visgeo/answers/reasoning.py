"""How the open model families mark their reasoning, and where in a reply that leaves room for an answer."""

import re
from typing import NamedTuple


class Marks(NamedTuple):
    """The patterns with which a model family opens and closes its reasoning.

    Each starts with a plain character, which lets the search skip quickly over other text.
    """

    opening: str | None
    closing: str


def _tag(name: str) -> Marks:
    return Marks(f"<(?i:{name})>", f"</(?i:{name})>")


def _tokens(opening: str, closing: str) -> Marks:
    return Marks(re.escape(opening), re.escape(closing))


REASONING_MARKS = {
    "DeepSeek, Qwen, GLM, MiniMax and most others": _tag("think"),
    "Models that were prompted to reason": _tag("thinking"),
    "Seed": _tag("seed:think"),
    "LongCat": _tag("longcat_think"),
    "EXAONE Deep": _tag("thought"),
    "Mistral": _tokens("[THINK]", "[/THINK]"),
    "Kimi": _tokens("◁think▷", "◁/think▷"),
    "Gemma": _tokens("<|channel>thought", "<channel|>"),
    "Command": _tokens("<|START_THINKING|>", "<|END_THINKING|>"),
    "Apertus": _tokens("<|inner_prefix|>", "<|inner_suffix|>"),
    # Its `<|end|>` ends a message, after which more reasoning may follow.
    "gpt-oss": Marks(r"<\|channel\|> ?analysis", r"<\|channel\|> ?final(?:[^\n]{0,40}?<\|message\|>)?"),
    "Apriel": Marks(None, re.escape("[BEGIN FINAL RESPONSE]")),
}

_CLOSING = re.compile("|".join(marks.closing for marks in REASONING_MARKS.values()))
_ANY_MARK = re.compile("|".join(pattern for marks in REASONING_MARKS.values() for pattern in marks if pattern))
# What is left of gpt-oss's marks when a server strips its special tokens.
_STRIPPED_OPENING = re.compile(r"analysis(?![ :])")
_STRIPPED_CLOSING = "assistantfinal"


def answer_span(text: str, starts_in_think: bool = False) -> tuple[int, int]:
    """Where in `text` an answer may stand: after the reasoning, and before any that never closes."""
    start = 0
    opened_at = 0 if starts_in_think or _STRIPPED_OPENING.match(text) else None
    if opened_at is not None and _STRIPPED_CLOSING in text:
        start, opened_at = text.rindex(_STRIPPED_CLOSING) + len(_STRIPPED_CLOSING), None
    for mark in _ANY_MARK.finditer(text, start):
        if _CLOSING.match(mark[0]):
            start, opened_at = mark.end(), None
        elif opened_at is None:
            opened_at = mark.start()
    if opened_at is None:
        return start, len(text)
    return start, opened_at


def spans_outside_reasoning(text: str, starts_in_think: bool = False) -> list[tuple[int, int]]:
    """Every stretch of `text` that is no reasoning. The last is its `answer_span`; others stand between thoughts."""
    last = answer_span(text, starts_in_think)
    spans: list[tuple[int, int]] = []
    start: int | None = None if starts_in_think or _STRIPPED_OPENING.match(text) else 0
    for mark in _ANY_MARK.finditer(text, 0, last[0]):
        if _CLOSING.match(mark[0]):
            start = mark.end()  # if nothing opened it, all since the last mark was reasoning
        elif start is not None:
            spans.append((start, mark.start()))
            start = None
    return [*spans, last]
