"""The plain, technical and scanned elevations."""

from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from object_detection_vl import examples, generator, score
from object_detection_vl.generator import looks
from object_detection_vl.generator.sheets.painting import paint
from tests.support.saved_runs import true_reply
from visgeo.benchmark import find

NEW_LOOKS = ("plain", "technical", "scanned")
UNUSED_COLOUR = (1, 254, 3)


def objects_of(sheet):
    return [piece for piece in sheet.parts if piece.kind in generator.LABELS]


def drawn_by(sheet, pieces):
    style = replace(sheet.style, paper=UNUSED_COLOUR)
    return paint(replace(sheet, parts=pieces, style=style))


@pytest.mark.parametrize("look", ["plain", "technical"])
def test_each_box_fits_what_is_drawn_to_a_pixel(look):
    kinds = set()
    for index in range(40):
        sheet = looks.elevation(0, "eval", 1 + index % 5, index, look).scene
        one_of_each = {(piece.kind, piece.detail): piece for piece in objects_of(sheet)}
        for piece in list(one_of_each.values())[:: 1 + index % 2]:
            left, top, right, bottom = piece.box
            moved = piece._replace(box=(20, 20, 20 + right - left, 20 + bottom - top))
            alone = drawn_by(replace(sheet, size=(right - left + 40, bottom - top + 40)), [moved])
            rows, columns = np.nonzero((np.asarray(alone) != UNUSED_COLOUR).any(axis=2))
            drawn = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
            assert np.abs(np.subtract(drawn, moved.box)).max() <= 1, piece
            kinds.add(piece.kind)
    assert kinds == (set(generator.LABELS) if look == "technical" else {"window", "door", "chimney"})


@pytest.mark.parametrize("look", ["plain", "technical"])
def test_most_of_each_object_is_in_sight(look):
    for index in range(20):
        sheet = looks.elevation(1, "train", 1 + index % 5, index, look).scene
        whole = np.asarray(paint(sheet))
        alone = np.asarray(paint(replace(sheet, parts=[one for one in objects_of(sheet) if one.kind != "balcony"])))
        for piece in objects_of(sheet):
            window = np.s_[piece.box[1] : piece.box[3], piece.box[0] : piece.box[2]]
            assert piece.kind == "balcony" or (whole[window] == alone[window]).all(axis=2).mean() > 0.5, piece


@pytest.mark.parametrize("look", NEW_LOOKS)
@pytest.mark.parametrize("level", [1, 3, 5])
def test_true_answers_score_one_and_nothing_is_too_small(look, level):
    smallest = -(-looks.smallest_size(level) // 32) * 32
    arguments = {"source": "builtin", "look": look, "difficulty": level, "labels": list(generator.LABELS)}
    for example in examples(**arguments, max_size=smallest, size=150):
        assert score(true_reply(example), example.truth)["reward"] == 1 and example.info["look"] == look
        boxes = np.reshape([one["bbox_2d"] for one in example.truth], (-1, 4))
        assert ((boxes[:, 2:] - boxes[:, :2]) * example.score_options["image_size"] / 1000 >= 5).all()
    with pytest.raises(ValueError, match=f"Raise max_size to {smallest}"):
        examples(**arguments, max_size=smallest - 32)


@pytest.mark.parametrize("look", [*NEW_LOOKS, "mixed"])
def test_a_constant_earns_little(look):
    loaded = find("object-detection-vl").open({"source": "builtin", "look": look})
    assert fmean(loaded.blind_on(example)["reward"] for example in loaded.examples()) < 0.3


def test_an_example_is_the_same_alone_and_in_a_mix():
    mixed = list(examples(source="builtin", look="mixed", size=60))
    for look in looks.SHARES:
        index, example = next((index, one) for index, one in enumerate(mixed) if one.info["look"] == look)
        alone = examples(source="builtin", look=[look])[index]
        assert (alone.id, alone.truth, alone.image_bytes) == (example.id, example.truth, example.image_bytes)
        assert list(example.image.size) == example.score_options["image_size"]


@pytest.mark.parametrize("look", ["freehand", [], ["plain", "x"], 3])
def test_an_unknown_look_is_refused(look):
    with pytest.raises(ValueError, match="look"):
        examples(source="builtin", look=look)
