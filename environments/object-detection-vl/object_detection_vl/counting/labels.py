"""Chooses the label whose objects are to be counted."""

from collections import Counter

from object_detection_vl.label_words import may_take_in
from visgeo.examples import Example
from visgeo.sampling import seeded

_ABSENT_SHARE = 0.1  # of the pictures that lack some label, and hold another


def countable_labels(scene: Example) -> list[str]:
    """Returns the dataset's labels that have no crowd and no difficult object in `scene`."""
    uncertain = {item["label"] for item in scene.truth if item.get("ignore")}
    return [label for label in scene.variant["labels"] if label not in uncertain]


def label_to_count(scene: Example) -> str:
    """Picks one of the countable labels of `scene`, by its id and the seed alone."""
    counts = Counter(item["label"] for item in scene.truth)
    countable = countable_labels(scene)
    clear = [label for label in countable if not any(may_take_in(label, other) for other in counts)] or countable
    present = [label for label in clear if counts[label]]
    absent = [label for label in clear if not counts[label]]
    rng = seeded("count", scene.config.seed, scene.id)
    if absent and (not present or rng.random() < _ABSENT_SHARE):
        return rng.choice(absent)
    # Most labels of a photograph occur once. Favouring the frequent ones keeps 1 from being a good guess.
    (label,) = rng.choices(present, [counts[label] ** 2 for label in present])
    return label
