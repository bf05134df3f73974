"""How points look in reports."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from object_detection_vl.causes.other_frames import lie_inside
from object_detection_vl.frames import GRID
from object_detection_vl.outcomes import Outcome
from object_detection_vl.pointing.matching import match
from object_detection_vl.pointing.prompt import centres_of, required
from object_detection_vl.pointing.scoring import points_in, score
from object_detection_vl.scoring import label_key, read_truth
from object_detection_vl.view import DetectionView, mark_of, with_fewer_captions
from visgeo.examples import Examples
from visgeo.rollouts import Rollout
from visgeo.view import Card, Drawing, Mark, thumbnail

_FORMAT_TRIALS = 300  # rollouts that are scored again in the other box formats
_MAX_DRAWN_EXTRAS = 300
_DOT_SHARE = 0.005  # a dot's radius, over the picture's longest side
_PREVIEW_DOT = "#0a52d0"
_TALLY_COLUMNS = {"hit": 0, "extra": 1, "miss": 2}
_TERMS = {
    "point_reward": "The F1 score of hits. It is 1 if every object has its point and no point is extra.",
    "format_reward": "1 if the answer was read whole, and 0.5 if some of it was broken.",
    "precision": "The share of the model's points that are hits.",
    "recall": "The share of the true objects that are hit.",
}


def _outcomes(rollout: Rollout) -> tuple[list[Outcome], list[Outcome]]:
    """Tells what became of each required box, and of each point. An ignored box makes a point in it "faint"."""
    truth = read_truth(rollout.truth)
    said = points_in(rollout.reply, rollout.options)
    places, labels = (said.places, said.labels) if said else (np.empty((0, 2)), [])
    hits = match(places, labels, truth)
    kinds = np.where(hits.is_counted, "extra", "faint").tolist()
    boxes = []
    for box, label, point in zip(truth.boxes, truth.labels, hits.point_of_box.tolist(), strict=True):
        boxes.append(Outcome("miss" if point < 0 else "hit", box, true=label))
        if point >= 0:
            kinds[point] = "hit"
    return boxes, list(map(Outcome, kinds, places, labels))


def _with_wrong_labels(boxes: list[Outcome], extras: list[Outcome]) -> list[Outcome]:
    """`boxes`, where a missed one that holds one of the `extras` under another label is "mislabelled"."""
    places = np.reshape([extra.box for extra in extras], (-1, 2))
    marked = []
    for outcome in boxes:
        if outcome.kind == "miss":
            for place in np.flatnonzero(lie_inside(places, outcome.box[None])):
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

    def measure(self, rollout: Rollout) -> dict[str, Any]:
        """Adds a rollout to the tallies that `blocks` reports. It returns no measures of its own."""
        for label in rollout.provenance.variant["labels"]:
            self._true_labels.setdefault(label_key(label), label)
        boxes, points = _outcomes(rollout)
        for outcome in boxes:
            self._tally(outcome.true, rollout.id)[_TALLY_COLUMNS[outcome.kind]] += 1
        for outcome in points:
            if outcome.kind == "extra":
                self._tally(outcome.said, rollout.id)[_TALLY_COLUMNS["extra"]] += 1
        self._try_formats(rollout)
        return {}

    def _try_formats(self, rollout: Rollout) -> None:
        options = rollout.options
        self._box_format = options["box_format"]
        for box_format, rewards in self._rewards.items():
            if len(rewards) < _FORMAT_TRIALS:
                scores = score(
                    rollout.reply,
                    rollout.truth,
                    box_format=box_format,
                    image_size=options.get("image_size") or (GRID, GRID),
                    labels=options.get("labels"),
                    starts_in_think=options["starts_in_think"],
                )
                rewards.append(scores["reward"])

    def categories(self, rollout: Rollout) -> list[str]:
        """Returns every label that is to be found in the picture."""
        return sorted(set(read_truth(rollout.truth).labels)) or ["nothing to find"]

    def card(self, rollout: Rollout) -> Card:
        """Draws the true boxes and the reply's points over the picture, and counts hits, misses and extras in words."""
        boxes, points = _outcomes(rollout)
        hits = [outcome for outcome in points if outcome.kind == "hit"]
        others = [outcome for outcome in points if outcome.kind != "hit"]
        extras = [outcome for outcome in others if outcome.kind == "extra"]
        text = f"{len(hits)} hit, {len(boxes) - len(hits)} missed, {len(extras)} extra."
        if len(others) > _MAX_DRAWN_EXTRAS:
            text += f" Of the points that hit nothing, the first {_MAX_DRAWN_EXTRAS} are drawn."
        width, height = rollout.options.get("image_size") or (GRID, GRID)
        scale = np.array((width, height) * 2) / GRID
        marks = [Mark("box", (box * scale).tolist(), "faint") for box in read_truth(rollout.truth).ignored]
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
