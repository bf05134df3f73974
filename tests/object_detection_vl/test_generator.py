from dataclasses import replace
from statistics import fmean

import pytest
from PIL import ImageChops

from object_detection_vl import examples, generator


@pytest.mark.parametrize("difficulty", range(1, 6))
def test_boxes_fit_the_drawn_objects_to_a_pixel(difficulty):
    """Painting the whole scene without an object changes exactly its box, so nothing covers it either."""
    checked = dict.fromkeys(generator.LABELS, 0)
    for index in range(40):
        scene = generator.plan(0, "eval", difficulty, index)
        truth = generator.truth_of(scene, generator.LABELS)
        for part, one in zip([part for part in scene.parts if part.kind in generator.LABELS], truth, strict=True):
            if checked[part.kind] < (8 if part.kind == "window" else 3) and hash(part.box) % 3 == 0:
                checked[part.kind] += 1
                without = replace(scene, parts=[other for other in scene.parts if other is not part])
                changed = ImageChops.difference(generator.paint(scene), generator.paint(without)).getbbox()
                assert changed == pytest.approx(
                    [edge * side / 1000 for edge, side in zip(one["bbox_2d"], generator.SIZE * 2, strict=True)],
                    abs=1.02,
                )
    assert checked["window"] and checked["door"] and checked["chimney"]


def test_objects_are_inside_the_picture_and_apart():
    for difficulty in range(1, 6):
        for index in range(100):
            boxes = [
                part.box
                for part in generator.plan(1, "train", difficulty, index).parts
                if part.kind in generator.LABELS
            ]
            assert all(0 <= x1 < x2 <= 1920 and 0 <= y1 < y2 <= 636 for x1, y1, x2, y2 in boxes)
            assert not [
                (a, b)
                for at, a in enumerate(boxes)
                for b in boxes[:at]
                if a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
            ]


def test_the_default_set(monkeypatch):
    monkeypatch.setattr(generator, "paint", pytest.fail)
    default = examples(source="builtin")
    assert len(default) == 200 and len(examples(source="builtin", size=100_000)) == 100_000
    assert {one["label"] for example in default for one in example.truth} == {"window"}
    assert 5 <= sum(not example.truth for example in default) <= 30
    assert {example.info["style"] for example in default} == {"line art", "flat colour"}


def test_difficulty_brings_more_and_smaller_windows():
    levels = [
        [one["bbox_2d"] for example in examples(source="builtin", difficulty=level, size=40) for one in example.truth]
        for level in range(1, 6)
    ]
    counts, heights = [len(boxes) for boxes in levels], [fmean(box[3] - box[1] for box in boxes) for boxes in levels]
    assert counts == sorted(counts) and heights == sorted(heights, reverse=True)


def test_labels_pick_what_to_find_and_the_prompt_says_so():
    example = examples(source="builtin", labels=["Door", "chimney"], box_format="yxyx_1000")[0]
    assert {one["label"] for one in example.truth} == {"door", "chimney"}
    assert '["chimney", "door"]' in example.question.text and "[y1, x1, y2, x2]" in example.question.text
    with pytest.raises(ValueError, match="Did you mean 'window'"):
        examples(source="builtin", labels=["windows"])


def test_seeds_and_subsets_share_no_picture():
    scenes = [
        generator.plan(seed, subset, 3, index)
        for seed in (0, 1)
        for subset in ("eval", "train")
        for index in range(100)
    ]
    assert len({tuple(scene.parts) for scene in scenes}) == 400
