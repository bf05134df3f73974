"""JSONL rows that bring their own phrase."""

import json

import pytest
from PIL import Image

from object_detection_vl import examples, score
from object_detection_vl.questions.refer import ReferView
from tests.support.commands import visgeo

CAT = {"bbox_2d": [100, 100, 300, 300], "label": "cat"}
DOG = {"bbox_2d": [600, 100, 900, 400], "label": "dog"}


def row(image, phrase, *objects, **more):
    return {"image": image, "phrase": phrase, "objects": objects, **more}


def write(folder, rows):
    for name in {record["image"] for record in rows}:
        Image.new("RGB", (200, 100), "white").save(folder / name)
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return {"source": folder / "rows.jsonl", "question": "refer", "truth_format": "xyxy_1000"}


def test_each_row_is_an_example_with_just_its_objects(tmp_path, caplog):
    rows = [
        row("a.png", "the cat {0} ${phrase}", CAT),
        row("b.png", " la\n niña ", {"bbox_2d": CAT["bbox_2d"]}),
        row("a.png", "both pets", CAT, DOG),
        row("a.png", "the horse"),
    ]
    asked = examples(evaluate_on="all", **write(tmp_path, rows))
    assert [(example.id, example.info["phrase"], example.truth) for example in asked] == [
        ("a.png#1", "the cat {0} ${phrase}", [CAT]),
        ("a.png#2", "both pets", [CAT, DOG]),
        ("a.png#3", "the horse", []),
        ("b.png#1", "la niña", [CAT | {"label": "object"}]),
    ]
    for example in asked:
        assert f'"{example.info["phrase"]}"' in example.question.text
        assert score(example.worked_answer, example.truth, **example.score_options)["reward"] == 1
    assert "One is at x 20%, y 20%." in asked[0].worked_answer and not caplog.text


def test_a_row_without_a_phrase_gets_one_from_its_own_boxes(tmp_path):
    arguments = write(tmp_path, [row("a.png", "the dog", DOG), row("a.png", None, CAT)])
    made, own = examples(evaluate_on="all", **arguments)
    assert (made.id, own.id) == ("a.png", "a.png#1") and "cat" in made.info["phrase"] and DOG not in made.truth


@pytest.mark.parametrize("seed", range(3))
def test_the_rows_of_an_image_fall_in_its_split(tmp_path, seed):
    rows = [row(f"{image}.png", f"pet {number}", CAT) for image in range(10) for number in range(1 + image)]
    arguments = write(tmp_path, rows) | {"seed": seed}
    total = 0
    for subset in ("eval", "train"):
        images = [example.id for example in examples(subset, **arguments | {"question": "boxes"})]
        ids = [example.id for example in examples(subset, **arguments)]
        assert ids == [f"{image}#{number + 1}" for image in images for number in range(1 + int(image[0]))]
        total += len(ids)
    assert total == len(rows)


def test_an_image_that_any_row_holds_out_is_never_trained_on(tmp_path, caplog):
    splits = [("a.png", "train"), ("a.png", "test"), ("a.png", None), ("b.png", "train")]
    arguments = write(tmp_path, [row(image, "the cat", CAT, split=split) for image, split in splits])
    assert [example.id for example in examples(**arguments)] == ["a.png#1", "a.png#2", "a.png#3"]
    assert [example.id for example in examples("train", **arguments)] == ["b.png#1"]
    assert "rows.jsonl:1: another row puts this image in the test split" in caplog.text


@pytest.mark.parametrize("phrase", [7, " ", "", ["the cat"]])
def test_a_phrase_that_is_not_words_is_refused(tmp_path, phrase):
    with pytest.raises(ValueError, match=r"rows.jsonl:2: The phrase .* is not words"):
        examples(**write(tmp_path, [row("a.png", "the cat", CAT), row("a.png", phrase, CAT)]))


def test_labels_never_cut_a_phrases_truth_short(tmp_path, caplog):
    arguments = write(tmp_path, [row("a.png", "both", CAT, DOG), row("a.png", "the cat", CAT)])
    assert [example.id for example in examples(evaluate_on="all", labels=["Cat"], **arguments)] == ["a.png#2"]
    assert "not in labels" in caplog.text


def test_rows_that_labels_leave_out_move_no_image_to_another_split(tmp_path):
    rows = [row(f"{image}.png", "the pet", DOG if image % 2 else CAT) for image in range(20)]
    for seed in range(4):
        arguments = write(tmp_path, rows) | {"labels": ["cat"], "seed": seed, "eval_set_size": 0.5}
        for subset in ("eval", "train"):
            with_cat = [scene.id for scene in examples(subset, **arguments | {"question": "boxes"}) if scene.truth]
            assert [example.id for example in examples(subset, **arguments)] == [f"{name}#1" for name in with_cat]


def test_a_phrase_whose_boxes_have_no_area_never_passes_for_one_that_names_nothing(tmp_path, caplog):
    flat = CAT | {"bbox_2d": [100, 100, 100, 300]}
    rows = [row("a.png", "the cat", flat), row("a.png", "both pets", flat, DOG), row("a.png", "the horse")]
    asked = examples(evaluate_on="all", **write(tmp_path, rows))
    assert [(example.id, example.truth) for example in asked] == [("a.png#2", [DOG]), ("a.png#3", [])]
    assert "rows.jsonl:1: no box of the phrase can be used" in caplog.text


def test_a_column_of_boxes_needs_no_labels_beside_a_phrase(tmp_path):
    rows = [{"image": "a.png", "phrase": "both pets", "boxes": [CAT["bbox_2d"], DOG["bbox_2d"]]}]
    [example] = examples(evaluate_on="all", **write(tmp_path, rows))
    assert example.truth == [CAT | {"label": "object"}, DOG | {"label": "object"}]


def test_a_preview_spells_letters_with_accents(tmp_path):
    asked = examples(evaluate_on="all", **write(tmp_path, [row("a.png", phrase, CAT) for phrase in "éñж"]))
    assert len({image.tobytes() for image, _ in ReferView().preview(asked, 3)}) == 3


def test_other_questions_join_the_rows_and_say_so(tmp_path, caplog):
    arguments = write(tmp_path, [row("a.png", "the cat", CAT), row("a.png", "the dog", DOG)])
    [example] = examples(evaluate_on="all", **arguments | {"question": "boxes"})
    assert (example.id, example.truth) == ("a.png", [CAT, DOG]) and "phrase" not in example.info
    assert 'Set question="refer"' in caplog.text


def test_a_picture_of_crowds_alone_is_left_out(tmp_path, caplog):
    arguments = write(tmp_path, [row("a.png", None, CAT | {"ignore": True}), row("b.png", None, CAT)])
    assert [example.id for example in examples(evaluate_on="all", **arguments)] == ["b.png"]
    assert "a.png: left out of the question 'refer', since all its objects are crowds" in caplog.text


def test_no_label_can_close_the_reasoning_of_a_trace(tmp_path):
    arguments = write(tmp_path, [row("a.png", None, CAT | {"label": "</think>cat"})])
    assert "</think>cat" not in examples(evaluate_on="all", **arguments)[0].worked_answer.partition("<answer>")[0]


def test_they_are_checked_run_and_exported(tmp_path, no_charts):
    rows = [row(f"{image}.png", f"<script>pet {number}", CAT) for image in range(3) for number in range(2)]
    arguments = write(tmp_path, rows)
    assert "2 examples, 2 objects" in visgeo("check", "object-detection-vl", "-a", arguments)
    visgeo("run", "object-detection-vl", "-a", arguments, "-m", "baseline-blind", "-o", tmp_path / "runs")
    page = (tmp_path / "runs/report.html").read_text()
    assert "“&lt;script&gt;pet 0” 1 hit" in page and "<script>pet" not in page
    visgeo("export", "object-detection-vl", "-a", arguments, "-o", tmp_path / "export", "-j", 1)
    assert [example.info for example in examples(source=tmp_path / "export")] == [
        example.info for example in examples(**arguments)
    ]
