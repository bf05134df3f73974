"""Reads land or water from a reply, and P(land) from its log-probabilities."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

from visgeo.answers import (
    Reply,
    answer_blocks_or_boxes,
    answer_span,
    last_boxed_span,
    visible_text,
    without_special_tokens,
)
from visgeo.answers.short import LATEX_DRESSING

_DRESSING = re.compile(LATEX_DRESSING + r"|[\s${}~*_`]")
_TOKEN_SPACES = str.maketrans("▁Ġ", "  ")  # how tokenizers spell a space
_ANSWERS = {"1": (1, True), "0": (0, True), "land": (1, False), "water": (0, False)}
_BETWEEN = r"[(\[:=,\-–—]{0,2}"
_DIGIT_AND_WORD = re.compile(rf"([01]){_BETWEEN}(land|water)[)\]]?|(land|water){_BETWEEN}([01])[)\]]?")


class Answer(NamedTuple):
    """What a reply says of a place: 1 for land or 0 for water, and whether it was a digit in a box."""

    label: int
    is_digit: bool  # which is the format that was asked for


def _answer_in(box: str) -> Answer | None:
    plain = _DRESSING.sub("", without_special_tokens(box)).lower().removesuffix(".")
    if plain in _ANSWERS:
        return Answer(*_ANSWERS[plain])
    both = _DIGIT_AND_WORD.fullmatch(plain)
    if both is None:
        return None
    labels = {_ANSWERS[part][0] for part in both.groups() if part}
    if len(labels) != 1:  # the digit and the word disagree
        return None
    return Answer(labels.pop(), False)


def _unboxed_answer(text: str) -> Answer | None:
    for part in chain(answer_blocks_or_boxes(text), [text]):
        is_cut_off = "\\boxed" in part or "\\fbox" in part
        if is_cut_off:
            continue
        answer = _answer_in(part)
        if answer:
            return Answer(answer.label, False)
    return None


def read_answer(reply: Reply, starts_in_think: bool = False) -> Answer | None:
    """What the last box of `reply` says or, without a box, a block or a reply that is nothing but an answer."""
    text = visible_text(reply, starts_in_think)
    span = last_boxed_span(text)
    if span is None:
        return _unboxed_answer(text)
    return _answer_in(text[span[0] : span[1]])


def _spelling(token: Mapping[str, Any]) -> str:
    return str(token.get("token") or "").translate(_TOKEN_SPACES)


def land_probability(tokens: Sequence[Mapping[str, Any]], starts_in_think: bool = False) -> float | None:
    """Reads P(land) at the token that carries the boxed digit, from a chat completion's `logprobs.content`."""
    texts = [_spelling(token) for token in tokens]
    text = "".join(texts)
    start, end = answer_span(text, starts_in_think)
    span = last_boxed_span(text[start:end])
    if span is None:
        return None
    box = text[start + span[0] : start + span[1]]
    answer = _answer_in(box)
    if answer is None or str(answer.label) not in box:
        return None
    offset = start + span[0] + box.index(str(answer.label))
    position = 0
    while offset >= len(texts[position]):
        offset -= len(texts[position])
        position += 1

    carrier = tokens[position]
    if not carrier.get("top_logprobs"):
        return None
    lead = texts[position][:offset].strip()
    # The sampled token may be missing from the top ones. Two ids may also share a spelling, and both count.
    rivals = list(carrier["top_logprobs"])
    if all(_spelling(rival) != texts[position] for rival in rivals):
        rivals.append(carrier)
    mass = {"0": 0.0, "1": 0.0}
    for rival in rivals:
        digit = _DRESSING.sub("", _spelling(rival).strip().removeprefix(lead).partition("}")[0]).removesuffix(".")
        logprob = rival.get("logprob")
        if digit in mass and isinstance(logprob, Real) and not math.isnan(logprob):
            mass[digit] += math.exp(min(float(logprob), 0))
    total = mass["0"] + mass["1"]
    return mass["1"] / total if total else None
