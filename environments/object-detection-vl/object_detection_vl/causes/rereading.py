"""Finds boxes and points in a reply that the rules can't read, such as the line "window: 10, 20, 30, 40"."""

import json
import re
from collections.abc import Iterator, Sequence

from object_detection_vl.label_words import spellings
from object_detection_vl.parsing.raw_detections import Shape
from object_detection_vl.scoring import label_key
from visgeo.answers.loose import last_sentence, last_statement
from visgeo.rollouts import Rollout

_NUMBER = re.compile(r"(?<![\w.])[0-9]{1,9}+(?:\.[0-9]++)?(?![0-9])")  # not the digit of a key such as x1
_ITEM_END = re.compile(r"[\n;]")


def _says_there_is_none(text: str, labels: Sequence[str]) -> bool:
    """Tells whether `text` ends, with no doubt, in something like "There are none." or "I see no windows."."""
    nouns = {"match", "object"}  # each may begin a longer word, such as its plural
    for label in labels:
        nouns |= spellings(label)
    any_noun = "|".join(map(re.escape, sorted(nouns)))
    says_none = re.compile(rf"\b(?:(?:none|nothing)\W*+$|no (?:such )?(?:{any_noun}))", re.I)
    return bool(last_statement(last_sentence(text), says_none))


def in_any_layout(shape: Shape, text: str, rollout: Rollout) -> Iterator[str]:
    """Yields the numbers of each object or line of `text` as JSON, with the label that is named beside them.

    A text that gives no place, and says that there is nothing to find, yields the empty list.
    """
    labels = sorted(rollout.provenance.variant["labels"], key=len, reverse=True)
    label = labels[0] if len(labels) == 1 else None
    items = []
    for part in text.split("}") if "{" in text else _ITEM_END.split(text):
        words = label_key(part)
        label = next((name for name in labels if label_key(name) in words), label)
        numbers = list(map(float, _NUMBER.findall(part)))
        first = len(numbers) % shape.length  # past a number that counts the items
        for start in range(first, len(numbers), shape.length):
            items.append({shape.keys[0]: numbers[start : start + shape.length], "label": label})
    if items:
        yield json.dumps(items)
    elif _says_there_is_none(text, labels):
        yield "[]"
