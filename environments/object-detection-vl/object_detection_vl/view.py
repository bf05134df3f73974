"""How detection looks in reports and previews."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pydantic import BaseModel, PositiveInt

from object_detection_vl.coco_ap import CocoCollector
from object_detection_vl.frames import BOX_FORMATS, GRID
from object_detection_vl.outcomes import Outcome, outcomes_of
from object_detection_vl.scoring import Truth, answer_in, label_key, read_truth, score
from visgeo.estimates import Rows, estimate_ratio
from visgeo.examples import Examples
from visgeo.rollouts import Rollout
from visgeo.view import Block, Card, Cell, Drawing, Hint, Mark, Table, View, thumbnail

_FORMAT_TRIALS = 300  # rollouts that are scored again in the other box formats
_FAR_HIGHER = 0.15
_MAX_DRAWN_BOXES = 300
_MAX_LABELLED_BOXES = 30
_HITS_NOTE = "A hit has the right label and an IoU (the shared area over the joint area) of 0.5 or more."
_NOT_IN_TRUTH = "(other labels)"
_LABEL_COLOURS = ("#ff0080", "#0072ff", "#00a651", "#8a2be2", "#ff7a00", "#00a5b5")


_TERMS = {
    "final_reward": "The same as the reward.",
    "format_reward": "1 if the answer was read whole, and 0.5 if some of it was broken.",
    "count_reward": "The smaller of the predicted and true numbers of boxes, over the larger.",
    "bbox_reward": "How well the boxes overlap the true ones. Missed and extra boxes count as 0.",
    "label_reward": "The F1 score of hits. It is 1 if every object is hit and no box is extra.",
    "precision": "The share of the model's boxes that are hits.",
    "recall": "The share of the true objects that are hit.",
    "AP": "Average precision, as the mean over required IoUs from 0.5 to 0.95.",
    "AP50": "Average precision where an IoU of 0.5 is enough.",
    "AP75": "Average precision where an IoU of 0.75 is needed.",
    "APs": "AP on small objects, under 32 × 32 pixels.",
    "APm": "AP on medium objects, up to 96 × 96 pixels.",
    "APl": "AP on large objects.",
    "AR1": "Average recall, from the first box of each label in a picture.",
    "AR10": "Average recall, from the first 10 boxes.",
    "AR100": "Average recall, from the first 100 boxes.",
    "ARs": "AR100 on small objects.",
    "ARm": "AR100 on medium objects.",
    "ARl": "AR100 on large objects.",
}


def _outcomes(rollout: Rollout, truth: Truth) -> list[Outcome]:
    return [] if rollout.error else outcomes_of(answer_in(rollout.reply, rollout.options), truth, rollout.options)


def _mark(outcome: Outcome, scale: Any, has_many_labels: bool) -> Mark:
    box = (outcome.box * scale).tolist()
    if outcome.kind == "mislabelled":
        return Mark("box", box, outcome.kind, f"said {(outcome.said or 'nothing')[:30]}\nis {outcome.true}", True)
    return Mark("box", box, outcome.kind, (outcome.true or outcome.said or "")[:30], has_many_labels)


def _size_as_sent(rollout: Rollout) -> list[int]:
    return rollout.options.get("image_size") or [GRID, GRID]


class _Variant(BaseModel):
    labels: list[str]


class _Info(BaseModel):
    variant: _Variant
    original_size: tuple[PositiveInt, PositiveInt] | None = None


class DetectionView(View):
    needs = _Info
    terms = _TERMS
    legend = (
        ("hit", "hit"),
        ("miss", "missed object"),
        ("extra", "extra box"),
        ("mislabelled", "right place, wrong label"),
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
        for outcome in outcomes_of(answer, truth, rollout.options):
            if outcome.kind == "hit":
                self._tally(outcome.said, rollout.id)[0] += 1
                continue
            if outcome.said is not None:
                self._tally(outcome.said, rollout.id)[1] += 1
            if outcome.true is not None:
                self._tally(outcome.true, rollout.id)[2] += 1
        self._box_format = rollout.options["box_format"]
        for name, rewards in self._rewards.items():
            if len(rewards) < _FORMAT_TRIALS:
                options: dict[str, Any] = rollout.options | {"box_format": name, "image_size": _size_as_sent(rollout)}
                rewards.append(score(rollout.reply, rollout.truth, **options)["reward"])
        return {}

    def _tally(self, label: str | None, example_id: str) -> list[int]:
        name = self._true_labels.get(label_key(label or ""), _NOT_IN_TRUTH)
        return self._tallies[name].setdefault(example_id, [0, 0, 0])

    def categories(self, rollout: Rollout) -> list[str]:
        """Every label that is in the picture or in the reply."""
        asked = {label_key(label): label for label in rollout.provenance.variant["labels"]}
        answer = answer_in(rollout.reply, rollout.options)
        true = {one["label"] for one in rollout.truth if not one.get("ignore")}
        said = {asked.get(label_key(label or ""), _NOT_IN_TRUTH) for label in set(answer.labels if answer else ())}
        return sorted((true or {"nothing to find"}) | said)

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
                "The rewards here stay as they were scored; `visgeo rescore` applies another box_format.",
                f"seems to write boxes as {best}",
            )
        ]

    def card(self, rollout: Rollout) -> Card:
        truth = read_truth(rollout.truth)
        outcomes = _outcomes(rollout, truth)
        counts = Counter(outcome.kind for outcome in outcomes)
        wrong_label = f"{counts['mislabelled']} with the wrong label, " if counts["mislabelled"] else ""
        text = f"{counts['hit']} hit, {wrong_label}{counts['miss']} missed, {counts['extra']} extra."
        extras = [outcome for outcome in outcomes if outcome.kind == "extra"]
        if len(extras) > _MAX_DRAWN_BOXES:
            text += f" The first {_MAX_DRAWN_BOXES} extra boxes are drawn."
        # Hits come last, so that nothing covers them.
        others = sorted((one for one in outcomes if one.kind != "extra"), key=lambda one: one.kind == "hit")
        width, height = _size_as_sent(rollout)
        scale = np.array((width, height) * 2) / GRID
        has_many_labels = len(rollout.provenance.variant["labels"]) > 1 and len(outcomes) <= _MAX_LABELLED_BOXES
        marks = [Mark("box", (box * scale).tolist(), "faint") for box in truth.ignored]
        marks += [_mark(outcome, scale, has_many_labels) for outcome in extras[:_MAX_DRAWN_BOXES] + others]
        image = rollout.image()
        drawing = Drawing("", (width, height), thumbnail(image, 640) if image else None, marks)
        return Card([drawing], "" if rollout.error else text)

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
