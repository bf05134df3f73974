"""A detector's COCO results through --replies."""

import json
import random

import pytest
from PIL import Image

import object_detection_vl
from object_detection_vl.coco_ap import coco_stats
from tests.object_detection_vl.test_ordinary_files import PICTURE, coco
from tests.support import data
from tests.support.commands import figures, saved_rows, visgeo
from tests.support.data import write

pytestmark = pytest.mark.usefixtures("no_charts")

NAME = "object-detection-vl"
NOT_BY_SIZE = ("AP", "AP50", "AP75", "AR1", "AR10", "AR100")
CAFE, DOG, OTHER_DOG = [160, 40, 320, 160], [800, 200, 800, 200], [400, 100, 800, 200]


def result(image, category, box, score=0.9):
    return {"image_id": image, "category_id": category, "bbox": box, "score": score}


PERFECT = [result(0, 1, CAFE), result(0, 2, DOG, 0.5), result(1, 2, OTHER_DOG)]


def score(folder, results, *flags, status=0, output="runs", **arguments):
    arguments = {"source": folder / "data", "evaluate_on": "all"} | arguments
    file = write(folder / "results.json", results)
    replies = "-m", "yolo", "--replies", file, "-o", folder / output
    printed = visgeo("run", NAME, "-a", arguments, *replies, *flags, status=status)
    return printed if status else figures(folder / output)[0]


def reward(report):
    return report["metrics"]["reward"]["mean"]


@pytest.mark.slow
def test_the_corpus_gives_the_figures_of_pycocotools(corpus, tmp_path):
    source = corpus / "coco/instances_val2014_100.json"
    for image in json.loads(source.read_text())["images"]:
        write(tmp_path / "images" / image["file_name"], Image.new("L", (image["width"], image["height"])))
    results = (corpus / "coco/instances_val2014_fakebbox100_results.json").read_text()
    report = score(tmp_path, results, source=source, images_dir=tmp_path / "images")
    expected = json.loads((corpus / "coco/expected_stats.json").read_text())["stats"]
    for name in NOT_BY_SIZE:
        assert report["coco"][name] == pytest.approx(expected[name], abs=1e-9)


def test_ap_is_that_of_the_files_themselves_with_ties_crowds_and_boxes_past_the_edge(tmp_path):
    rng = random.Random(1)
    document = {"images": [], "annotations": [], "categories": [{"id": 3, "name": "a"}, {"id": 17, "name": "b"}]}
    results = []
    for place, image_id in enumerate(rng.sample(range(1, 200), 12)):  # ids and names are in different orders
        document["images"].append({"id": image_id, "file_name": f"{place}.png", "width": 211, "height": 97})
        write(tmp_path / f"data/{place}.png", Image.new("L", (211, 97)))
        for _ in range(rng.randrange(5)):
            box, category = [rng.choice([0, 70, 150]), rng.randrange(40), 61, 50], rng.choice([3, 17])
            own = {"id": len(document["annotations"]) + 1, "area": 3050, "iscrowd": int(rng.random() < 0.15)}
            document["annotations"].append({"image_id": image_id, "category_id": category, "bbox": box, **own})
            for _ in range(rng.randrange(3)):
                moved = [round(value + rng.uniform(-9, 9), 2) for value in box]
                results.append(result(image_id, category, moved, rng.choice([0.1, 0.4, 0.8])))
    write(tmp_path / "data/annotations.json", document)
    report = score(tmp_path, results)
    expected = coco_stats(document, results)
    assert 0.1 < expected["AP"] < 0.9 and report["coco"] == pytest.approx(expected)
    assert score(tmp_path, results, "-r", 2, output="twice")["coco"] == pytest.approx(expected)


def test_the_threshold_moves_the_reward_and_not_ap_and_all_survives_rescoring(tmp_path):
    data.write_coco(tmp_path / "data")
    results = [result(2, 2, DOG, 0.49), *PERFECT]
    usual = score(tmp_path, results)
    assert (reward(usual), usual["coco"]["AP"], usual["method"]["min_score"]) == (pytest.approx(1), 1, 0.5)
    low = score(tmp_path, results, "--min-score", 0, output="low")
    assert (reward(low), low["coco"]["AP"]) == (pytest.approx(0.7), 1)
    assert "confidence of 0.0 or more" in low["notes"][0]
    assert (usual["marks"], low["marks"]) == (["boxes from confidence 0.5"], ["boxes from confidence 0"])
    # The false box now comes before both dogs, so their precision is 2/3 throughout.
    results[0]["score"] = 0.95
    assert score(tmp_path, results, output="sure")["coco"]["AP"] == pytest.approx((1 + 2 / 3) / 2)
    visgeo("rescore", tmp_path / "sure", "-a", {"label_weight": 0}, "-o", tmp_path / "again")
    (again,) = figures(tmp_path / "again")
    assert again["coco"]["AP"] == pytest.approx(5 / 6) and again["method"]["min_score"] == 0.5
    assert score(tmp_path, results, output="sure")["counts"]["rollouts"] == 3
    score(tmp_path, results, "--min-score", 0.6, output="sure", status=1)
    assert figures(tmp_path / "sure")[0]["method"]["min_score"] == 0.5


def test_an_empty_list_finds_nothing_and_labels_narrow_the_boxes(tmp_path):
    data.write_coco(tmp_path / "data")
    nothing = score(tmp_path, [])
    assert (nothing["counts"]["answered"], nothing["coco"]["AP"], reward(nothing)) == (3, 0, pytest.approx(0.4))
    arguments = {"labels": ["dog"], "box_format": "xyxy_pixels", "starts_in_think": True}
    assert reward(score(tmp_path, PERFECT, output="dogs", **arguments)) == pytest.approx(1)


def test_other_splits_are_skipped_and_counted_even_where_ids_repeat(tmp_path, caplog):
    for split, names in (("train", ["none", "é"]), ("valid", ["a b"])):
        write(tmp_path / f"data/{split}/_annotations.coco.json", data.coco_document(names))
        for name in names:
            write(tmp_path / f"data/{split}/{name}.jpg", data.photo())
    report = score(tmp_path, PERFECT, evaluate_on="eval")
    assert (reward(report), report["counts"]["examples"], report["method"]["skipped"]) == (pytest.approx(1), 1, 1)
    assert "1 result(s)" in caplog.text and "1 result(s)" in report["notes"][1]
    score(tmp_path, PERFECT, output="all", status=1)


def test_other_formats_go_by_the_names_of_files_and_labels(tmp_path, capsys):
    data.DETECTION_WRITERS["yolo"](tmp_path / "data")
    named = [result("a b", "café", CAFE), result("a b.jpg", "Dog", DOG), result("é", "dog", OTHER_DOG)]
    assert reward(score(tmp_path, named)) == pytest.approx(1, abs=1e-4)
    score(tmp_path, [result("a b", 1, DOG)], output="numbered", status=1)
    assert "write one of these names" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("stems", "naming"),
    [
        (("1", "0"), {"image_id": 1, "file_name": "1.png"}),
        (("0007", "0008"), {"image_id": 7, "file_name": "0007.png"}),
        (("0007", "0008"), {"image_id": "0007"}),
        (("1", "0"), {"image_id": 0, "file_name": "1.png"}),
    ],
)
def test_pictures_whose_names_are_other_numbers_than_their_ids(tmp_path, stems, naming):
    names = [f"{stem}.png" for stem in stems]
    document = coco(names)
    del document["annotations"][1]
    write(tmp_path / "data/annotations.json", document)
    for name in names:
        write(tmp_path / "data" / name, PICTURE)
    assert score(tmp_path, [result(None, 1, [20, 20, 80, 40]) | naming])["coco"]["AP"] == 1


def test_boxes_on_a_rotated_photo_turn_with_the_truth(tmp_path):
    write(tmp_path / "data/annotations.json", data.coco_document(["a b"]))
    data.photo().save(tmp_path / "data/a b.jpg", exif=data.exif_with(6))
    assert reward(score(tmp_path, PERFECT[:2])) == pytest.approx(1)


def test_generated_pictures_go_by_their_ids(tmp_path):
    example = object_detection_vl.examples(source="builtin")[0]
    width, height = example.facts["original_size"]
    results = []
    for item in example.truth:
        corners = [edge * side / 1000 for edge, side in zip(item["bbox_2d"], [width, height] * 2, strict=True)]
        results.append(result(example.id, "window", data.xywh(corners)))
    assert reward(score(tmp_path, results, "-n", 1, source="builtin", evaluate_on=None)) == pytest.approx(1)
    (row,) = saved_rows(tmp_path / "runs/yolo" / NAME, "rollouts.jsonl")
    assert len(row["completion"]["results"]["boxes"]) == len(results) > 0


@pytest.mark.parametrize(
    ("results", "flags", "words"),
    [
        ([*PERFECT, result(9, 1, CAFE, 0.01)], (), "result 4: the dataset has no image_id 9"),
        ([result(0, 7, CAFE)], (), "no category_id 7"),
        ([result(0, 1, CAFE, None)], (), "has no score"),
        ([{"image": "é.jpg", "category_id": 1, "bbox": CAFE, "score": 1}], (), "result 1: it has no image_id"),
        ([result(0, 1, CAFE, 87)], (), "not between 0 and 1"),
        ([result(0, 1, CAFE, float("nan"))], (), "not a number"),
        ([result(0, 1, [1, 2, 3])], (), "not four numbers"),
        ([result(0, 1, [9, 9, -5, 5])], (), "negative side"),
        ([result(0, 1, [0.1, 0.1, 0.2, 0.4])], (), "not as fractions"),
        ("", (), "is empty"),
        ({"images": [], "annotations": PERFECT}, (), "a whole COCO dataset"),
        (f"```json\n{json.dumps(PERFECT)}\n```", (), "code fence"),
        (f"// exported\n{json.dumps(PERFECT)}", (), "begins with a comment"),
        (json.dumps(PERFECT)[:-1], (), "not valid JSON"),
        ('{"id": "images/none.jpg", "reply": "[]"}', ("--min-score", 0.3), "holds none"),
        (PERFECT, ("-a", {"source": "builtin", "question": "count"}), "do not answer the question 'count'"),
    ],
)
def test_bad_results_are_refused_before_anything_is_written(results, flags, words, tmp_path, capsys):
    data.write_coco(tmp_path / "data")
    score(tmp_path, results, *flags, status=1)
    assert words in capsys.readouterr().err and not (tmp_path / "runs").exists()
