"""Reads labels as the English words that they are."""

from object_detection_vl.scoring import label_key

_IRREGULAR_PLURALS = {
    "person": "people",
    "man": "men",
    "woman": "women",
    "mouse": "mice",
    "goose": "geese",
    "tooth": "teeth",
    "foot": "feet",
}
_PLURAL_ENDINGS = {"y": "ies", "fe": "ves", "f": "ves"}


def in_words(label: str) -> str:
    """Returns `label` with spaces for its underscores, as in "traffic light"."""
    return " ".join(label.replace("_", " ").split())


def may_take_in(label: str, other: str) -> bool:
    """Tells whether `label` ends the label `other`, as "door" ends "garage door". A reader might take it for both."""
    return label_key(in_words(other)).endswith(" " + label_key(in_words(label)))


def spellings(label: str) -> set[str]:
    """Returns what a text holds, in the form of `label_key`, if it mentions one or several objects of `label`."""
    words = label_key(in_words(label))
    found = {label_key(label), words}  # a plural in -s holds these too
    last_word = words.rpartition(" ")[2]
    if last_word in _IRREGULAR_PLURALS:
        found.add(words.removesuffix(last_word) + _IRREGULAR_PLURALS[last_word])
    for ending, plural in _PLURAL_ENDINGS.items():
        if words.endswith(ending):
            found.add(words.removesuffix(ending) + plural)
    return found - {""}
