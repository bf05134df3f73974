"""How points look in reports."""

import numpy as np
from PIL import Image, ImageDraw

from object_detection_vl.frames import GRID
from object_detection_vl.outcomes import Outcome
from object_detection_vl.pointing.matching import lie_in
from object_detection_vl.pointing.prompt import centres_of, required
from object_detection_vl.readings import labelled_points
from object_detection_vl.scoring import label_key
from object_detection_vl.view import DetectionView, mark_of, size_as_sent, with_fewer_captions
from visgeo.examples import Examples
from visgeo.rollouts import Rollout
from visgeo.view import Card, Drawing, Mark, thumbnail

_MAX_DRAWN_EXTRAS = 300
_DOT_SHARE = 0.005  # a dot's radius, over the picture's longest side
_PREVIEW_DOT = "#0a52d0"
_TERMS = {
    "point_reward": "The F1 score of hits. It is 1 if every object has its point and no point is extra.",
    "format_reward": "1 if the answer was read whole, and 0.5 if some of it was broken.",
    "precision": "The share of the model's points that are hits.",
    "recall": "The share of the true objects that are hit.",
}


def _boxes_and_points(rollout: Rollout) -> tuple[list[Outcome], list[Outcome]]:
    """Tells what became of each required box, and of each point. An ignored box makes a point in it "faint"."""
    said, truth, hits = labelled_points(rollout)
    kinds = np.where(hits.is_counted, "extra", "faint").tolist()
    boxes = []
    for box, label, point in zip(truth.boxes, truth.labels, hits.point_of_box.tolist(), strict=True):
        boxes.append(Outcome("miss" if point < 0 else "hit", box, true=label))
        if point >= 0:
            kinds[point] = "hit"
    return boxes, list(map(Outcome, kinds, said.places, said.labels))


def _with_wrong_labels(boxes: list[Outcome], extras: list[Outcome]) -> list[Outcome]:
    """`boxes`, where a missed one that holds one of the `extras` under another label is "mislabelled"."""
    places = np.reshape([extra.box for extra in extras], (-1, 2))
    marked = []
    for outcome in boxes:
        if outcome.kind == "miss":
            for place in np.flatnonzero(lie_in(places, outcome.box)):
                said = extras[place].said or ""
                if label_key(said) != label_key(outcome.true or ""):
                    outcome = outcome._replace(kind="mislabelled", said=said)
                    break
        marked.append(outcome)
    return marked


class PointsView(DetectionView):
    """Adds precision, recall and drawn points to reports and previews."""

    hits_note = "A hit is a point inside a true box of its label. A box takes one point, and any other is extra."
    shows_coco = False
    terms = _TERMS
    legend = (
        ("hit", "hit (a dot in its box)"),
        ("miss", "missed object"),
        ("extra", "extra point (a diamond)"),
        ("mislabelled", "missed, since its point has the wrong label"),
        ("faint", "ignored (crowd, difficult)"),
    )
    _shapes = "points"

    def _outcomes(self, rollout: Rollout) -> list[Outcome]:
        boxes, points = _boxes_and_points(rollout)
        return boxes + [outcome for outcome in points if outcome.kind == "extra"]

    def categories(self, rollout: Rollout) -> list[str]:
        """Returns every label that is to be found in the picture."""
        return sorted(set(labelled_points(rollout).truth.labels)) or ["nothing to find"]

    def card(self, rollout: Rollout) -> Card:
        """Draws the true boxes and the reply's points over the picture, and counts hits, misses and extras in words."""
        boxes, points = _boxes_and_points(rollout)
        hits = [outcome for outcome in points if outcome.kind == "hit"]
        others = [outcome for outcome in points if outcome.kind != "hit"]
        extras = [outcome for outcome in others if outcome.kind == "extra"]
        text = f"{len(hits)} hit, {len(boxes) - len(hits)} missed, {len(extras)} extra."
        if len(others) > _MAX_DRAWN_EXTRAS:
            text += f" Of the points that hit nothing, the first {_MAX_DRAWN_EXTRAS} are drawn."
        width, height = size_as_sent(rollout)
        scale = np.array((width, height) * 2) / GRID
        marks = [Mark("box", (box * scale).tolist(), "faint") for box in labelled_points(rollout).truth.ignored]
        if rollout.error is None:
            for outcome in _with_wrong_labels(boxes, extras[:_MAX_DRAWN_EXTRAS]):
                marks.append(mark_of(outcome, scale, has_many_labels=False))
        marks, mix_ups = with_fewer_captions(marks)
        # Hits come last, so that nothing covers them. A point outside the picture is drawn on its edge.
        for outcome in others[:_MAX_DRAWN_EXTRAS] + hits:
            x, y = (outcome.box.clip(0, GRID) * scale[:2]).tolist()
            marks.append(Mark("dot", (x, y, _DOT_SHARE * max(width, height)), outcome.kind))
        image = rollout.image()
        drawing = Drawing("", (width, height), thumbnail(image, 640) if image else None, marks)
        return Card([drawing], text + mix_ups if rollout.error is None else "")

    def preview(self, examples: Examples, count: int) -> list[tuple[Image.Image, str]]:
        """Returns the first `count` pictures with a right point on each object, in the box where any point counts."""
        tiles = []
        for example, (image, caption) in zip(examples[:count], super().preview(examples, count), strict=True):
            radius = max(3, _DOT_SHARE * max(image.size))
            for centre in centres_of(required(example.truth)) * image.size / GRID:
                ImageDraw.Draw(image).circle(centre.tolist(), radius, _PREVIEW_DOT, "white")
            tiles.append((image, f"{caption}, each by any point in its box"))
        return tiles
