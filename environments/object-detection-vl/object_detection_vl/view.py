"""How detection looks in reports and previews."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pydantic import BaseModel, PositiveInt

from object_detection_vl.coco_ap import CocoCollector
from object_detection_vl.frames import BOX_FORMATS, GRID
from object_detection_vl.outcomes import Outcome, outcomes_of
from object_detection_vl.readings import labelled_boxes
from object_detection_vl.scoring import HALF, label_key, score
from visgeo.examples import Examples
from visgeo.matching import pairwise_iou
from visgeo.rollouts import Rollout
from visgeo.stats.estimates import Rows, estimate_ratio
from visgeo.view import Block, Card, Cell, Drawing, Hint, Mark, Table, View, thumbnail

_FORMAT_TRIALS = 300  # rollouts that are scored again in the other box formats
_FAR_HIGHER = 0.15
_MAX_DRAWN_BOXES = 300
_MAX_LABELLED_BOXES = 30
_MAX_CAPTIONED_MIX_UPS = 6  # with more wrong labels, only the first box of each kind has a caption
_MAX_CAPTIONED_DUPLICATES = 6
_MIX_UPS_LISTED = 4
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


def mark_of(outcome: Outcome, scale: Any, has_many_labels: bool) -> Mark:
    """The box of `outcome` on a card, where `scale` takes the grid to pixels."""
    box = (outcome.box * scale).tolist()
    if outcome.kind == "mislabelled":
        return Mark("box", box, outcome.kind, f"said {(outcome.said or 'nothing')[:30]}\nis {outcome.true}", True)
    return Mark("box", box, outcome.kind, (outcome.true or outcome.said or "")[:30], has_many_labels)


def with_fewer_captions(marks: list[Mark]) -> tuple[list[Mark], str]:
    """Where many `marks` have a wrong label, leaves one caption for each kind of mix-up, and counts them in words."""
    mix_ups = Counter(mark.text for mark in marks if mark.style == "mislabelled")
    if mix_ups.total() <= _MAX_CAPTIONED_MIX_UPS:
        return marks, ""
    commonest = dict(mix_ups.most_common(_MIX_UPS_LISTED))
    counts = [f"{count} × {', '.join(text.splitlines())}" for text, count in commonest.items()]
    if len(mix_ups) > len(commonest):
        counts.append(f"{mix_ups.total() - sum(commonest.values())} more")
    lacking = set(dict(mix_ups.most_common(_MAX_CAPTIONED_MIX_UPS)))
    fewer = []
    for mark in marks:
        if mark.style == "mislabelled":
            fewer.append(replace(mark, shows_text=mark.text in lacking))
            lacking.discard(mark.text)
        else:
            fewer.append(mark)
    return fewer, f" Wrong labels: {'; '.join(counts)}."


def _with_duplicates_named(extras: list[Mark], hits: list[Mark]) -> tuple[list[Mark], str]:
    """Gives a caption to the first `extras` that lie on one of the `hits`, which would hide them, and counts them."""
    if not extras or not hits:
        return extras, ""
    overlaps = pairwise_iou(np.array([mark.at for mark in extras]), np.array([mark.at for mark in hits]))
    duplicates = np.flatnonzero(overlaps.max(axis=1) >= HALF).tolist()
    if not duplicates:
        return extras, ""
    named = list(extras)
    for place in duplicates[:_MAX_CAPTIONED_DUPLICATES]:
        named[place] = replace(extras[place], text="duplicate", shows_text=True)
    return named, f" Extra boxes that lie on a hit: {len(duplicates)}."


def size_as_sent(rollout: Rollout) -> list[int]:
    """Returns the width and height of the picture that the model saw, or the grid's if the run does not tell."""
    return rollout.options.get("image_size") or [GRID, GRID]


class _Variant(BaseModel):
    labels: list[str]


class _Info(BaseModel):
    variant: _Variant
    original_size: tuple[PositiveInt, PositiveInt] | None = None


@cache
def font_for_own_words(size: int) -> ImageFont.FreeTypeFont:
    """Returns a font for a user's labels and phrases. Pillow's own has no accents, Greek or Cyrillic."""
    from matplotlib import get_data_path

    return ImageFont.truetype(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)


class DetectionView(View):
    """The detection view adds precision, recall, COCO's statistics and drawn boxes to reports and previews."""

    hits_note = "A hit has the right label and an IoU (the shared area over the joint area) of 0.5 or more."
    shows_coco = True
    needs = _Info
    terms = _TERMS
    _read = staticmethod(labelled_boxes)
    _shapes = "boxes"  # what the model writes, in a hint's words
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
        """Adds a rollout to the tallies that `blocks` reports. It returns no measures of its own."""
        if self.shows_coco:
            self._add_to_coco(rollout)
        outcomes = self._outcomes(rollout)
        true_labels = dict.fromkeys(outcome.true for outcome in outcomes if outcome.true is not None)
        for label in (*true_labels, *self._asked_labels(rollout)):
            self._true_labels.setdefault(label_key(label), label)
        for outcome in outcomes:
            if outcome.kind == "hit":
                self._tally(outcome.true, rollout.id)[0] += 1
            if outcome.kind in ("extra", "mislabelled"):
                self._tally(outcome.said, rollout.id)[1] += 1
            if outcome.kind in ("miss", "mislabelled"):
                self._tally(outcome.true, rollout.id)[2] += 1
        self._try_formats(rollout)
        return {}

    def _outcomes(self, rollout: Rollout) -> list[Outcome]:
        return outcomes_of(self._read(rollout))

    def _asked_labels(self, rollout: Rollout) -> list[str]:
        return rollout.provenance.variant["labels"]

    def _add_to_coco(self, rollout: Rollout) -> None:
        self._knows_originals = "original_size" in rollout.facts
        size = rollout.facts.get("original_size") or size_as_sent(rollout)
        self._coco.add(rollout.id, rollout.truth, self._read(rollout).answer, size, rollout.completion.results)

    def _try_formats(self, rollout: Rollout) -> None:
        """Scores the first rollouts in every box format. Their options name the question whose rules apply."""
        self._box_format = rollout.options["box_format"]
        for name, rewards in self._rewards.items():
            if len(rewards) < _FORMAT_TRIALS:
                options: dict[str, Any] = rollout.options | {"box_format": name, "image_size": size_as_sent(rollout)}
                rewards.append(score(rollout.reply, rollout.truth, **options)["reward"])

    def _tally(self, label: str | None, example_id: str) -> list[int]:
        name = self._true_labels.get(label_key(label or ""), _NOT_IN_TRUTH)
        return self._tallies[name].setdefault(example_id, [0, 0, 0])

    def categories(self, rollout: Rollout) -> list[str]:
        """Returns every label that is in the picture or in the reply."""
        asked = {label_key(label): label for label in self._asked_labels(rollout)}
        answer, _, truth, _ = self._read(rollout)
        said = set()
        if answer:
            for label in set(answer.labels):
                said.add(asked.get(label_key(label or ""), _NOT_IN_TRUTH))
        return sorted((set(truth.labels) or {"nothing to find"}) | said)

    def blocks(self, rows: Rows) -> list[Block]:
        """Returns the tables of precision, recall and COCO's statistics, after any hint about the box format."""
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
        by_label = Table("by_label", "Precision and recall", per_label, self.hits_note, reads_replies=True)
        blocks: list[Block] = [*self._format_hint(), by_label]
        if self.shows_coco:
            blocks.append(self._coco_table(rows))
        return blocks

    def _coco_table(self, rows: Rows) -> Table:
        note = "Replies give no confidence, so boxes rank in the order given."
        if self._coco.has_confidences:
            note = "All of the detector's boxes count here, ranked by their confidence."
        note += " Sizes are box areas in the "
        note += "original image." if self._knows_originals else "image as sent."
        if len(self._coco.images) < len(rows):
            note += f" Computed on the first {len(self._coco.images):,} rollouts."
        return replace(Table.of_values("coco", "COCO", self._coco.stats(), note), reads_replies=True)

    def _format_hint(self) -> list[Hint]:
        means = {name: float(np.mean(rewards)) for name, rewards in self._rewards.items()}
        best = max(means, key=lambda name: means[name])
        if means[best] < means[self._box_format] + _FAR_HIGHER:
            return []
        return [
            Hint(
                f'The model seems to write its {self._shapes} as {best}. With box_format="{best}", the first '
                f"{len(self._rewards[best])} replies would earn {means[best]:.3f}, not {means[self._box_format]:.3f}. "
                "The rewards here stay as they were scored; `visgeo rescore` applies another box_format.",
                f"seems to write {self._shapes} as {best}",
            )
        ]

    def card(self, rollout: Rollout) -> Card:
        """Draws a rollout's hits, misses and extra boxes over its picture, and counts them in words."""
        outcomes = [] if rollout.error else self._outcomes(rollout)
        counts = Counter(outcome.kind for outcome in outcomes)
        text = f"{counts['hit']} hit, "
        if counts["mislabelled"]:
            text += f"{counts['mislabelled']} with the wrong label, "
        text += f"{counts['miss']} missed, {counts['extra']} extra."
        if counts["extra"] > _MAX_DRAWN_BOXES:
            text += f" The first {_MAX_DRAWN_BOXES} extra boxes are drawn."
        width, height = size_as_sent(rollout)
        scale = np.array((width, height) * 2) / GRID
        has_many_labels = len(self._asked_labels(rollout)) > 1 and len(outcomes) <= _MAX_LABELLED_BOXES
        extras, mistakes, hits = [], [], []
        for outcome in outcomes:
            mark = mark_of(outcome, scale, has_many_labels)
            if outcome.kind == "extra":
                extras.append(mark)
            elif outcome.kind == "hit":
                hits.append(mark)
            else:
                mistakes.append(mark)
        extras, duplicates = _with_duplicates_named(extras, hits)
        ignored = [Mark("box", (box * scale).tolist(), "faint") for box in self._read(rollout).truth.ignored]
        # Hits come last, so that nothing covers them.
        marks, mix_ups = with_fewer_captions(ignored + extras[:_MAX_DRAWN_BOXES] + mistakes + hits)
        text += duplicates + mix_ups
        image = rollout.image()
        drawing = Drawing("", (width, height), thumbnail(image, 640) if image else None, marks)
        return Card([drawing], "" if rollout.error else text)

    def preview(self, examples: Examples, count: int) -> list[tuple[Image.Image, str]]:
        """Returns the first `count` pictures with their true boxes drawn in, each with a caption."""
        tiles = []
        labels = examples.info["variant"]["labels"]
        for example in examples[:count]:
            image = example.image
            assert image is not None
            pen = ImageDraw.Draw(image)
            named = set()  # naming every box would bury the picture
            for item in example.truth:
                box = (np.array(item["bbox_2d"]) * (image.size * 2) / GRID + (-2, -2, 1, 1)).tolist()
                colour = _LABEL_COLOURS[labels.index(item["label"]) % len(_LABEL_COLOURS)]
                pen.rectangle(box, outline="#888888" if item.get("ignore") else colour, width=2)
                if len(labels) > 1 and (item["label"] not in named or len(labels) > len(_LABEL_COLOURS)):
                    named.add(item["label"])
                    font = font_for_own_words(11)
                    pen.text(box[:2], item["label"], colour, font, "ld", stroke_width=2, stroke_fill="white")
            tiles.append((image, f"{example.id}\n{len(example.truth)} to find"))
        return tiles
