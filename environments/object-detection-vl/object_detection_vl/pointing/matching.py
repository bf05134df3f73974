"""Decides which points hit which boxes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import maximum_bipartite_matching

from object_detection_vl.scoring import Truth, label_key
from visgeo.matching import Floats

_SLACK = 1e-9  # a point on an edge still counts after a change of frame has rounded it


class Hits(NamedTuple):
    """What became of the points of a reply and of the required boxes."""

    is_counted: NDArray[np.bool_]  # for each point; an ignored box excuses the others
    point_of_box: NDArray[np.intp]  # -1 for a box that is missed

    def f1(self) -> float:
        """Returns twice the hits over the number of counted points and required boxes, or 1 if there are none."""
        total = int(self.is_counted.sum()) + len(self.point_of_box)
        if not total:
            return 1.0
        return 2 * int((self.point_of_box >= 0).sum()) / total


def lie_in(places: Floats, box: Sequence[float] | Floats) -> NDArray[np.bool_]:
    """Tells for each row of x and y in `places` whether it lies in `box`, edges included."""
    left, top, right, bottom = box
    x, y = places[..., 0], places[..., 1]
    return (x >= left - _SLACK) & (x <= right + _SLACK) & (y >= top - _SLACK) & (y <= bottom + _SLACK)


def lie_in_each(places: Floats, boxes: Floats) -> NDArray[np.bool_]:
    """Tells whether each of `places` lies in each of `boxes`, with a row for each place."""
    return lie_in(places[:, None], boxes.T)


class _PointsByLabel:
    def __init__(self, places: Floats, labels: Sequence[str | None]) -> None:
        indices: dict[str, list[int]] = {}
        for index, label in enumerate(labels):
            if label is not None:
                indices.setdefault(label_key(label), []).append(index)
        self._groups = {key: (np.array(group), places[group]) for key, group in indices.items()}

    def inside(self, box: Sequence[float], label: str) -> NDArray[np.intp]:
        """The indices of the points that lie in `box` and have its `label`."""
        group = self._groups.get(label_key(label))
        if group is None:
            return np.empty(0, np.intp)
        indices, places = group
        return indices[lie_in(places, box)]


def _largest_matching(choices: list[NDArray[np.intp]], point_count: int) -> NDArray[np.intp]:
    """Gives as many boxes as possible a point of their own from their `choices`, and the others -1."""
    starts = np.cumsum([0, *map(len, choices)])
    if starts[-1] == 0:
        return np.full(len(choices), -1)
    edges = np.ones(starts[-1], bool), np.concatenate(choices), starts
    return maximum_bipartite_matching(csr_matrix(edges, shape=(len(choices), point_count)), perm_type="column")


def match(places: Floats, labels: Sequence[str | None], truth: Truth) -> Hits:
    """Pairs points one to one with the required boxes that hold them and have their label, for the most hits."""
    points = _PointsByLabel(places, labels)
    is_counted = np.ones(len(places), bool)
    for box, label in zip(truth.ignored.tolist(), truth.ignored_labels, strict=True):
        is_counted[points.inside(box, label)] = False
    choices = []
    for box, label in zip(truth.boxes.tolist(), truth.labels, strict=True):
        inside = points.inside(box, label)
        is_counted[inside] = True
        # With as many points as there are boxes, one is always left for this box. So a long reply adds no edges.
        choices.append(inside[: len(truth.boxes)].copy())
    return Hits(is_counted, _largest_matching(choices, len(places)))
