"""Each figure of a report, against a value worked out by hand."""

import json
import math

import pytest

from tests.support import data
from tests.support.commands import figures
from tests.support.saved_runs import save_run, true_reply
from tests.support.scripted import MAP
from visgeo.adapters.verl import compute_score


def means(table, column=None):
    cells = {name: row[column] if column else row for name, row in table.items()}
    return {name: cell["mean"] if isinstance(cell, dict) else cell for name, cell in cells.items()}


def test_geography(tmp_path):
    # latitude: longitude, truth, answer, P(land). Two lie inland, and three in open water.
    places = {
        0: (25, 1, 1, 0.95),
        60: (100, 1, 0, 0.35),
        10: (-140, 0, 0, 0.15),
        -40: (-120, 0, 0, 0.15),
        -60: (0, 0, 1, 0.75),
    }
    source = data.write(
        tmp_path / "p.csv", "lat,lon,label\n" + "".join(f"{at},{p[0]},{p[1]}\n" for at, p in places.items())
    )

    def answer(example, *_):
        _, _, said, p_land = places[example.info["lat"]]
        return {"reply": rf"\boxed{{{said}}}", "info": {"p_land": p_land}}

    (report,) = figures(save_run(tmp_path / "run", MAP, {"source": source, "evaluate_on": "all"}, answer))
    right_area = sum(math.cos(math.radians(lat)) for lat in (0, 10, -40))
    overall = {"accuracy": 0.6, "accuracy_by_area": right_area / (right_area + 1), "land_iou": 1 / 3}
    assert means(report["map_accuracy"]) == pytest.approx(overall | {"balanced_accuracy": (1 / 2 + 2 / 3) / 2})
    assert means(report["by_coast"], "accuracy") == pytest.approx({"inland": 0.5, "open water": 2 / 3})
    bands = {"60–30° N": 0, "30° N–0°": 1, "0°–30° S": 1, "30–60° S": 1, "60–90° S": 0}
    assert means(report["by_latitude"], "accuracy") == bands
    errors = [0.05, 0.65, 0.15, 0.15, 0.75]
    assert means(report["probabilities"]) == pytest.approx(
        {
            "auc": 5 / 6,
            "brier_score": sum(error**2 for error in errors) / 5,
            "calibration_error": sum(errors) / 5,
            "rollouts_with_p_land": 5,
        }
    )
    assert means(report["calibration"], "share_of_land") == {"0.1–0.2": 0, "0.3–0.4": 1, "0.7–0.8": 0, "0.9–1.0": 1}
    assert means(report["calibration"], "rollouts")["0.1–0.2"] == 2


def test_curves(tmp_path):
    def answer(example, _, rollout):
        count_alone = f"<answer>{len(example.truth)}</answer>"
        return true_reply(example) if example.info["category"] == "maze" and rollout == 0 else count_alone

    folder = save_run(tmp_path, "curvebench-hard", {"size": 9}, answer, rollouts=2, with_image=False)
    (report,) = figures(folder)
    assert means(report["by_category"], "examples") == {"counting": 1, "maze": 2, "polygon": 4, "topographical": 2}
    for column, maze, other in (("rooted", 0.5, 0), ("unrooted", 0.5, 0), ("count_right", 1, 1)):
        assert means(report["by_category"], column).items() >= {"maze": maze, "polygon": other}.items()
    assert means(report["pass_at_k"]) == pytest.approx({"pass@1": 1 / 9, "pass@2": 2 / 9})
    assert report["metrics"]["reward"]["mean"] == pytest.approx(0.3 + 0.7 / 9)
    counts = [json.loads(line)["info"]["curve_count"] for line in (folder / "results.jsonl").read_text().splitlines()]
    assert report["by_curve_count"]["11–20"]["examples"] == sum(11 <= count <= 20 for count in counts) / 2


def test_detection(tmp_path):
    def answer(example, *_):
        return json.dumps([*example.truth[1:], *[{"bbox_2d": [0, 0, 1, 1], "label": "window"}] * 2])

    (report,) = figures(save_run(tmp_path, "object-detection-vl", {"size": 3}, answer, with_image=False))
    row = report["by_label"]["window"]
    assert (row["hits"], row["extras"], row["misses"]) == (20, 6, 3)  # the pictures hold 7, 13 and 3 windows
    assert (row["precision"]["mean"], row["recall"]["mean"]) == pytest.approx((20 / 26, 20 / 23))
    assert report["coco"]["AR100"] == pytest.approx(20 / 23) and report["pass_at_k"]["pass@1"]["mean"] == 0


@pytest.mark.parametrize(
    ("name", "reply", "truth", "accuracy"),
    [
        ("curvebench-hard", "<answer>2\n1 0\n2 1</answer>", [[0, 1], [0, 2]], 0),
        (
            "object-detection-vl",
            '[{"bbox_2d": [0, 0, 10, 8], "label": "a"}]',
            [{"bbox_2d": [0, 0, 10, 10], "label": "a"}],
            1,
        ),
        (
            "object-detection-vl",
            '[{"bbox_2d": [0, 0, 10, 10], "label": "b"}]',
            [{"bbox_2d": [0, 0, 10, 10], "label": "a"}],
            0,
        ),
    ],
)
def test_verls_accuracy_is_passing_and_not_the_reward(name, reply, truth, accuracy):
    found = compute_score(f"visgeo/{name}", reply, json.dumps(truth), {"score_options": "{}"})
    assert 0 < found["score"] < 1 and found["acc"] == accuracy
