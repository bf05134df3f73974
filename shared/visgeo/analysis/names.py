"""Reads the training step in a model's name, and shortens names without losing what tells them apart."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

_STEP = re.compile(r"(?:(?<![a-z])|(?<=global))(?:checkpoint|ckpt|step|iter(?:ation)?|epoch)s?[-_ =]?(\d{1,12})", re.I)
# With no such word, only a folder of its own or a round number is a step: `run/250` and `run-200`, but not `gpt-4`.
_BARE_STEP = re.compile(r"((?<=/)\d{1,7}|(?<=[-_ @])(?:0|[1-9]\d{0,4}00))/?$")
_LAST_NUMBER = re.compile(r"[-_ @:][\d.]+$")
_WORD = re.compile(r"[^-_/ ]{1,16}[-_/ ]*|[-_/ ]+")


class Step(NamedTuple):
    """Where a checkpoint stands in its training."""

    series: str  # its label, with N in place of the number
    number: int


def step_in(model: str, label: str) -> Step | None:
    """The training step that the name `model` gives, if any. Its `label` starts with that name."""
    matches = list(_STEP.finditer(model)) or list(_BARE_STEP.finditer(model))
    if not matches:
        return None
    start, end = matches[-1].span(1)
    return Step(f"{label[:start]}N{label[end:]}", int(matches[-1][1]))


def is_release(model: str) -> bool:
    """Whether the name `model` ends in a version or a date, as `gpt-4` does, and not in a training step."""
    return bool(_LAST_NUMBER.search(model)) and step_in(model, model) is None


def _joined(words: Sequence[str], kept: set[int]) -> str:
    text = ""
    for place, word in enumerate(words):
        if place in kept:
            text += word
        elif place == 0 or place - 1 in kept:
            text += "…"
    return text


def _first_difference(words: Sequence[str], others: Sequence[str]) -> int:
    for place, (word, other) in enumerate(zip(words, others, strict=False)):
        if word != other:
            return place
    return min(len(others), len(words) - 1)


def _shortened(words: list[str], rivals: Sequence[list[str]], longest: int) -> str:
    """Keeps the words at which `words` part from each rival. Then words that some rival lacks, then both ends."""
    kept = {_first_difference(words, rival) for rival in rivals}
    places = list(range(len(words)))
    from_the_ends: list[int] = []
    for pair in zip_longest(places[::-1], places):
        from_the_ends += pair
    for place in sorted(from_the_ends, key=lambda place: all(words[place] in rival for rival in rivals)):
        if len(_joined(words, kept | {place})) <= longest:
            kept.add(place)
    return _joined(words, kept)


def short_names(names: Iterable[str], longest: int) -> dict[str, str]:
    """A form of each of `names` that is like no other, and has at most `longest` characters where that is enough."""
    words_of = {name: _WORD.findall(name) for name in names}
    short = {}
    for name, words in words_of.items():
        short[name] = name
        if len(name) > longest:
            short[name] = _shortened(words, [rival for rival in words_of.values() if rival is not words], longest)
    forms = list(short.values())
    return {name: form if forms.count(form) == 1 else name for name, form in short.items()}
