"""How detection looks in reports and previews."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pydantic import BaseModel, PositiveInt

from object_detection_vl.coco_ap import CocoCollector
from object_detection_vl.frames import BOX_FORMATS, GRID
from object_detection_vl.parsing import Answer
from object_detection_vl.scoring import Truth, answer_in, label_key, match, read_truth, score
from visgeo.estimates import Rows, estimate_ratio
from visgeo.examples import Examples
from visgeo.rollouts import Rollout
from visgeo.view import Block, Card, Cell, Drawing, Hint, Mark, Table, View, thumbnail

_FORMAT_TRIALS = 300  # rollouts that are scored again in the other box formats
_FAR_HIGHER = 0.15
_MAX_DRAWN_BOXES = 300
_HITS_NOTE = "A hit has the right label and an IoU of 0.5 or more."
_NOT_IN_TRUTH = "(other labels)"
_LABEL_COLOURS = ("#ff0080", "#0072ff", "#00a651", "#8a2be2", "#ff7a00", "#00a5b5")


def _outcomes(rollout: Rollout, answer: Answer | None, truth: Truth) -> list[tuple[str, Any, str]]:
    """Each box with its label, as a hit, a miss or an extra."""
    hits: dict[int, int] = {}
    outcomes = []
    if answer:
        matches = match(answer, truth, rollout.options["iou_weight"], rollout.options["label_weight"])
        hits = dict(zip(matches.predicted[matches.hit].tolist(), matches.true[matches.hit].tolist(), strict=True))
        for index in matches.counted.tolist():
            outcomes.append(("hit" if index in hits else "extra", answer.boxes[index], answer.labels[index] or ""))
    found = set(hits.values())
    return outcomes + [("miss", truth.boxes[at], label) for at, label in enumerate(truth.labels) if at not in found]


def _size_as_sent(rollout: Rollout) -> list[int]:
    return rollout.options.get("image_size") or [GRID, GRID]


class _Variant(BaseModel):
    labels: list[str]


class _Info(BaseModel):
    variant: _Variant
    original_size: tuple[PositiveInt, PositiveInt] | None = None


class DetectionView(View):
    needs = _Info
    legend = (
        ("hit", "hit"),
        ("miss", "missed object"),
        ("extra", "extra box"),
        ("faint", "ignored (crowd, difficult)"),
    )

    def __init__(self) -> None:
        self._coco = CocoCollector()
        self._true_labels: dict[str, str] = {}
        # label, then example: hits, extras and misses
        self._tallies: dict[str, dict[str, list[int]]] = defaultdict(dict)
        self._rewards: dict[str, list[float]] = {name: [] for name in BOX_FORMATS}
        self._box_format = ""
        self._knows_originals = False

    def measure(self, rollout: Rollout) -> dict[str, Any]:
        answer, truth = answer_in(rollout.reply, rollout.options), read_truth(rollout.truth)
        self._knows_originals = "original_size" in rollout.info
        size = rollout.info.get("original_size") or _size_as_sent(rollout)
        self._coco.add(rollout.info["id"], rollout.truth, answer, size)
        for label in (*truth.labels, *rollout.info["variant"]["labels"]):
            self._true_labels.setdefault(label_key(label), label)
        for (outcome, label), count in Counter((one[0], one[2]) for one in _outcomes(rollout, answer, truth)).items():
            name = self._true_labels.get(label_key(label), _NOT_IN_TRUTH)
            self._tallies[name].setdefault(rollout.info["id"], [0, 0, 0])[("hit", "extra", "miss").index(outcome)] += (
                count
            )
        self._box_format = rollout.options["box_format"]
        for name, rewards in self._rewards.items():
            if len(rewards) < _FORMAT_TRIALS:
                options: dict[str, Any] = rollout.options | {"box_format": name, "image_size": _size_as_sent(rollout)}
                rewards.append(score(rollout.reply, rollout.truth, **options)["reward"])
        return {}

    def blocks(self, rows: Rows) -> list[Block]:
        per_label: dict[str, dict[str, Cell]] = {}
        for label, by_example in sorted(self._tallies.items()):
            hits, extras, misses = np.array(list(by_example.values())).T
            per_label[label] = {
                "precision": estimate_ratio(hits, hits + extras),
                "recall": estimate_ratio(hits, hits + misses),
                "hits": int(hits.sum()),
                "extras": int(extras.sum()),
                "misses": int(misses.sum()),
            }
        note = "Replies give no confidence, so boxes rank in the order given. Sizes are box areas in the "
        note += "original image." if self._knows_originals else "image as sent."
        if len(self._coco.images) < len(rows):
            note += f" Computed on the first {len(self._coco.images):,} rollouts."
        return [
            *self._format_hint(),
            Table("by_label", "Precision and recall", per_label, _HITS_NOTE, reads_replies=True),
            replace(Table.of_values("coco", "COCO", self._coco.stats(), note), reads_replies=True),
        ]

    def _format_hint(self) -> list[Hint]:
        means = {name: float(np.mean(rewards)) for name, rewards in self._rewards.items()}
        best = max(means, key=lambda name: means[name])
        if means[best] < means[self._box_format] + _FAR_HIGHER:
            return []
        return [
            Hint(
                f'The model seems to write its boxes as {best}. With box_format="{best}", the first '
                f"{len(self._rewards[best])} replies would earn {means[best]:.3f}, not {means[self._box_format]:.3f}. "
                "The rewards here stay as they were scored; `visgeo rescore` applies another box_format."
            )
        ]

    def card(self, rollout: Rollout) -> Card:
        truth = read_truth(rollout.truth)
        outcomes = [] if rollout.error else _outcomes(rollout, answer_in(rollout.reply, rollout.options), truth)
        counts = Counter(outcome for outcome, _, _ in outcomes)
        text = "" if rollout.error else f"{counts['hit']} hit, {counts['miss']} missed, {counts['extra']} extra."
        width, height = _size_as_sent(rollout)
        scale = np.array((width, height) * 2) / GRID
        shown = [("faint", box, "") for box in truth.ignored] + outcomes[::-1][:_MAX_DRAWN_BOXES]
        marks = [Mark("box", (box * scale).tolist(), outcome, label[:60]) for outcome, box, label in shown]
        image = rollout.image()
        drawing = Drawing("", (width, height), thumbnail(image, 640) if image else None, marks)
        category = Counter(truth.labels).most_common(1)[0][0] if truth.labels else "nothing to find"
        return Card([drawing], text, category)

    def preview(self, examples: Examples, count: int) -> list[tuple[Image.Image, str]]:
        tiles = []
        labels = examples.info["variant"]["labels"]
        for example in examples[:count]:
            image = example.image
            assert image is not None
            pen = ImageDraw.Draw(image)
            named = set()  # naming every box would bury the picture
            for one in example.truth:
                box = (np.array(one["bbox_2d"]) * (image.size * 2) / GRID + (-2, -2, 1, 1)).tolist()
                colour = _LABEL_COLOURS[labels.index(one["label"]) % len(_LABEL_COLOURS)]
                pen.rectangle(box, outline="#888888" if one.get("ignore") else colour, width=2)
                if len(labels) > 1 and (one["label"] not in named or len(labels) > len(_LABEL_COLOURS)):
                    named.add(one["label"])
                    font = ImageFont.load_default(11)
                    pen.text(box[:2], one["label"], colour, font, "ld", stroke_width=2, stroke_fill="white")
            tiles.append((image, f"{example.id}\n{len(example.truth)} to find"))
        return tiles
