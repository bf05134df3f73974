"""Warm starts, choosing examples, exports from runs, and leaks between train and eval."""

import json
import math
import re
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest
from datasets import load_dataset
from PIL import Image
from scipy import ndimage

import blind_cartographer
import curvebench_hard
import object_detection_vl
import visgeo as core
from tests.support import data
from tests.support.commands import saved_rows, vf_eval, visgeo
from visgeo.benchmark import find

BUILTIN = {"source": "builtin"}
MIXED = BUILTIN | {"look": "mixed", "difficulty": [1, 5]}


def rows_of(folder, subset="train"):
    return [row for path in sorted(folder.glob(f"data/{subset}-*")) for row in pq.read_table(path).to_pylist()]


def trace_of(example):
    return example.worked_answer.removeprefix("<think>\n").partition("\n</think>")[0]


@pytest.mark.parametrize("box_format", ["xyxy_1000", "yxyx_1000", "xyxy_pixels", "xyxy_unit"])
def test_box_answers_are_short_and_right(box_format):
    for example in object_detection_vl.examples(**MIXED, size=40, box_format=box_format):
        assert object_detection_vl.score(example.answer, example.truth, **example.score_options)["reward"] >= 0.95
    for example in object_detection_vl.examples(**BUILTIN, size=20, box_format=box_format):
        assert not re.search(r"\.\d{4}" if box_format == "xyxy_unit" else r"\.\d", example.answer)


def test_boxes_are_in_reading_order():
    boxes = [[500, 98, 600, 200], [100, 400, 200, 500], [100, 104, 200, 200], [300, 395, 400, 500]]
    truth = [{"bbox_2d": box, "label": "a"} for box in boxes]
    reply = find("object-detection-vl").answer(truth, {"box_format": "xyxy_1000"})
    assert [one["bbox_2d"] for one in json.loads(reply[8:-9])] == [boxes[2], boxes[0], boxes[1], boxes[3]]


@pytest.mark.parametrize("module", [curvebench_hard, blind_cartographer, object_detection_vl])
@pytest.mark.parametrize("starts_in_think", [False, True])
def test_both_kinds_of_answer_score(module, starts_in_think):
    example = module.examples(**BUILTIN, starts_in_think=starts_in_think)[1]
    for reply in (example.answer, example.worked_answer):
        assert module.score(reply, example.truth, **example.score_options)["reward"] >= 0.95
    assert (example.worked_answer == example.answer) == (module is blind_cartographer)


def test_a_curve_trace_is_true_of_its_picture():
    openings = set()
    for example in curvebench_hard.examples(**BUILTIN, look=["original", "freehand"], difficulty=2, size=6):
        trace = trace_of(example)
        openings.add(trace.splitlines()[0])
        pairs = [tuple(map(int, line.split())) for line in example.answer.splitlines()[2:-1]]
        assert [child for child, _ in pairs] == list(range(1, len(pairs) + 1))
        assert [parent for _, parent in pairs] == sorted(parent for _, parent in pairs)  # from the outside in

        told, spans = [], {0: (0, 100, 0, 100)}
        for number, rest in re.findall(r"^Region (\d+)(.*)\.$", trace, re.M):
            if place := re.search(r"x (\d+)-(\d+)%, y (\d+)-(\d+)%", rest):
                spans[int(number)], rest = tuple(map(int, place.groups())), rest[place.end() :]
            told += [(int(child), int(number)) for child in re.findall(r"\d+", rest)]
        assert told == pairs and len(spans) == len(pairs) + 1
        for child, parent in pairs:
            assert (np.subtract(spans[child], spans[parent]) * [1, -1, 1, -1] >= 0).all()

        paper = np.asarray(example.image.convert("L")) > 160
        height, width = paper.shape
        extents = ndimage.find_objects(ndimage.label(paper)[0])
        seen = np.array([[x.start / width, x.stop / width, y.start / height, y.stop / height] for y, x in extents])
        assert all(np.abs(100 * seen - span).max(axis=1).min() <= 1 for span in spans.values())
    assert len(openings) > 1


def test_an_elevation_trace_counts_each_floor():
    for example in object_detection_vl.examples(**MIXED, size=60, labels=["window", "door", "chimney"]):
        *buildings, total = trace_of(example).splitlines()[1:]
        waiting = list(example.truth)
        for line in buildings:
            left, right = map(int, re.search(r"x (\d+)-(\d+)%", line).groups())
            inside = [one for one in waiting if left < (one["bbox_2d"][0] + one["bbox_2d"][2]) / 20 < right]
            inside.sort(key=lambda one: one["bbox_2d"][1] + one["bbox_2d"][3])
            for floor in line.split(". ")[1:]:  # from the top down
                told = Counter({label: int(count) for count, label in re.findall(r'(\d+) "(.*?)"', floor)})
                taken, inside = inside[: told.total()], inside[told.total() :]
                assert Counter(one["label"] for one in taken) == told
                assert "chimney" not in told or "roof" in floor
                waiting = [one for one in waiting if one not in taken]
        assert not waiting
        assert sum(map(int, re.findall(r'(\d+) "', total))) == len(example.truth)


def test_a_source_without_a_scene_gets_a_trace_of_its_truth(tmp_path):
    data.write(tmp_path / "a.png", Image.new("RGB", (100, 100)))
    objects = [{"bbox_2d": [1, 1, 20, 20], "label": "</think>"}, {"bbox_2d": [1, 70, 20, 99], "label": "cat"}]
    data.write(tmp_path / "a.json", json.dumps(objects))
    (example,) = object_detection_vl.examples(source=tmp_path, evaluate_on="all", truth_format="xyxy_pixels")
    assert re.search(r'top third \w+ 1 ".*middle third \w+ nothing.*bottom third \w+ 1 "cat"', trace_of(example), re.S)


@pytest.mark.parametrize("image_first", [True, False])
def test_an_sft_export_holds_prompt_completion_and_image(tmp_path, image_first):
    arguments = BUILTIN | {"size": 2, "difficulty": 1, "image_first": image_first}
    visgeo("export", "object-detection-vl", "-a", arguments, "--format", "sft", "--reasoning", "-j", 1, "-o", tmp_path)
    row, example = load_dataset(str(tmp_path))["train"][1], object_detection_vl.examples("train", **arguments)[1]
    (reply,) = row["completion"]
    assert (reply["content"] if image_first else reply["content"][0]["text"]) == example.worked_answer
    assert reply["role"] == "assistant" and row["image"].size == example.image.size
    visgeo("export", "object-detection-vl", "-a", arguments, "--format", "sft", "-o", tmp_path, status=1)
    visgeo("export", "object-detection-vl", "-a", arguments, "--reasoning", "-o", tmp_path / "hf", status=1)


def test_subset_and_ids_choose_what_is_asked(tmp_path):
    ids = [blind_cartographer.examples("train", **BUILTIN)[index].id for index in (900, 3)]
    arguments = BUILTIN | {"subset": "train", "ids": ids}
    rows = saved_rows(vf_eval("blind-cartographer", tmp_path / "classic", arguments, n=-1))
    visgeo("run", "blind-cartographer", "-a", arguments, "-m", "baseline", "-o", tmp_path / "own")
    own = [json.loads(line) for line in next(tmp_path.glob("own/*/*/rollouts.jsonl")).read_text().splitlines()]
    for found in (rows, own):
        assert {(row["info"]["id"], row["info"]["subset"]) for row in found} == {(one, "train") for one in ids}
    assert [one.id for one in blind_cartographer.examples("train", **BUILTIN, ids=ids)] == ids
    with pytest.raises(ValueError, match="eval set of blind-cartographer lacks 2 of the ids"):
        blind_cartographer.examples(**BUILTIN, ids=ids)


@pytest.fixture
def a_run(tmp_path):
    """Of six cells, asked twice: two always wrong, two right once, and two always right."""
    examples = blind_cartographer.examples(**BUILTIN, size=6)
    place, asked = {one.question.text: (at, one) for at, one in enumerate(examples)}, Counter()

    def model(messages):
        at, example = place[messages[-1]["content"]]
        asked[at] += 1
        return f"<think>try {asked[at]}</think>{example.answer}" if asked[at] <= at // 2 else "no idea"

    core.evaluate(model, "blind-cartographer", tmp_path / "run", arguments=BUILTIN | {"size": 6}, rollouts=2)
    return tmp_path / "run", list(examples)


@pytest.mark.parametrize(("keep", "start"), [("failed", 0), ("mixed", 2), ("passed", 4)])
def test_a_run_is_exported_by_outcome(a_run, tmp_path, caplog, keep, start):
    run, examples = a_run
    visgeo("export", "--from-run", run, "--keep", keep, "-o", tmp_path / "out")
    kept = blind_cartographer.examples("train", source=tmp_path / "out")
    assert {one.id for one in kept} == {one.id for one in examples[start : start + 2]}
    assert "eval data" in caplog.text
    found = visgeo("check", "blind-cartographer", "-a", BUILTIN, "--against", tmp_path / "out", status=1)
    assert "2 of 405 eval cells" in found


def test_sft_keeps_the_models_own_right_replies(a_run, tmp_path):
    run, examples = a_run
    for keep, wanted in (
        ("passed", {(one.id, f"<think>try {n}</think>{one.answer}") for one in examples[4:] for n in (1, 2)}),
        ("failed", {(one.id, one.answer) for one in examples[:2]}),
    ):
        visgeo("export", "--from-run", run, "--keep", keep, "--format", "sft", "-o", tmp_path / keep)
        assert {(row["id"], row["completion"][0]["content"]) for row in rows_of(tmp_path / keep)} == wanted
    visgeo("export", "--from-run", run, "-o", tmp_path / "no", status=1)
    visgeo("export", "--from-run", run, "--keep", "mixed", "-a", {"resolution": 2}, "-o", tmp_path / "no", status=1)


@pytest.mark.parametrize("export_format", ["hf", "sft", "trl", "verl"])
def test_check_counts_the_cells_that_leak(tmp_path, export_format):
    blocks = BUILTIN | {"holdout": "blocks"}
    visgeo("export", "blind-cartographer", "-a", blocks, "--format", export_format, "-j", 1, "-o", tmp_path)
    assert "376 of 405" in visgeo("check", "blind-cartographer", "-a", BUILTIN, "--against", tmp_path, status=1)
    assert "shared: 0 of" in visgeo("check", "blind-cartographer", "-a", blocks, "--against", tmp_path)


def test_check_knows_a_picture_under_another_name_and_size(tmp_path):
    arguments = BUILTIN | {"size": 3, "max_size": 320}
    visgeo("export", "object-detection-vl", "-a", arguments, "--format", "verl", "-j", 1, "-o", tmp_path / "out")
    assert "shared: 0 of 3" in visgeo("check", "object-detection-vl", "-a", arguments, "--against", tmp_path / "out")
    for index, example in enumerate(object_detection_vl.examples("train", **BUILTIN)[1:6]):
        data.write(tmp_path / f"mine/{index}.png", example.image)
        data.write(tmp_path / f"mine/{index}.json", json.dumps(example.truth))
    mine = {"source": tmp_path / "mine", "evaluate_on": "all", "truth_format": "xyxy_1000"}
    found = visgeo("check", "object-detection-vl", "-a", mine, "--against", tmp_path / "out", status=1)
    assert "2 of 5 eval pictures" in found


def test_the_report_names_the_levels_to_train_on(tmp_path):
    for level, mixed in ((1, 0), (2, 2), (3, 4)):
        arguments = BUILTIN | {"difficulty": level, "size": 4, "max_size": 256}
        examples = object_detection_vl.examples(**arguments)
        lines = []
        for at, one in enumerate(examples):
            lines += [{"id": one.id, "reply": reply} for reply in (one.answer, "?" if at < mixed else one.answer)]
        replies = data.write(tmp_path / f"{level}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
        flags = "-r", 2, "-m", "mine", "--replies", replies, "-o", tmp_path / f"runs/{level}"
        visgeo("run", "object-detection-vl", "-a", arguments, *flags)
    sentence = "is 0% at level 1, 50% at level 2, 100% at level 3. Train on levels 2 and 3."
    assert sentence in visgeo("report", tmp_path / "runs", "-o", tmp_path / "page.html")
    assert sentence in (tmp_path / "page.html").read_text()
    (advice,) = json.loads(visgeo("report", tmp_path / "runs", "--json"))["levels_to_train"]
    assert advice["levels"] == [2, 3] and advice["rewards_differ"]["2"]["mean"] == 0.5


def test_a_verl_card_gives_the_key_and_a_limit_that_fits(tmp_path):
    arguments = BUILTIN | {"size": 1, "difficulty": 1, "subset": "eval"}
    visgeo("export", "curvebench-hard", "-a", arguments, "--format", "verl", "-o", tmp_path)
    card = (tmp_path / "README.md").read_text()
    limit = int(re.search(r"data\.max_prompt_length=(\d+)", card)[1])
    tokens = math.prod(side // 28 for side in curvebench_hard.examples(**arguments)[0].image.size)
    assert " reward.custom_reward_function.path=" in card and tokens + 200 < limit < tokens + 700


def test_an_export_rewrites_a_shard_that_was_cut_short(tmp_path):
    command = "export", "blind-cartographer", "-a", BUILTIN, "-j", 1, "-o", tmp_path
    visgeo(*command)
    shard = next(tmp_path.glob("data/train-*"))
    whole = shard.read_bytes()
    shard.write_bytes(whole[: len(whole) // 2])
    visgeo(*command)
    assert shard.read_bytes() == whole


def test_datasets_does_not_mistake_an_export_for_an_earlier_one_of_that_name(tmp_path):
    for size in (3, 5):
        folder = tmp_path / f"{size}/data"
        visgeo("export", "blind-cartographer", "-a", BUILTIN | {"size": size}, "--format", "sft", "-j", 1, "-o", folder)
        assert len(load_dataset(str(folder), split="train")) == size


def test_an_export_whose_rows_are_in_another_order_is_not_finished(tmp_path, capsys):
    command = "export", "blind-cartographer", "-a", BUILTIN, "-j", 1, "-o", tmp_path
    visgeo(*command)
    shard = next(tmp_path.glob("data/train-*"))
    table = pq.read_table(shard)
    pq.write_table(table.take(list(reversed(range(len(table))))), shard)
    visgeo(*command, status=1)
    assert "other examples" in capsys.readouterr().err
