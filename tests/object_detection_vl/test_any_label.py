"""Grading with every label taken as right, which `refer` and `match` share."""

import json
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from object_detection_vl import readings, score
from object_detection_vl.questions import any_label
from tests.support.commands import figures, visgeo
from tests.support.flawed import diagnosed
from tests.support.saved_runs import cards_of, save_run
from visgeo.rollouts import BlindReply
from visgeo.runs import floors

TRUTH = [{"bbox_2d": [0, 0, 100, 100], "label": "window"}, {"bbox_2d": [200, 0, 300, 100], "label": "door"}]
CROWD = {"bbox_2d": [500, 500, 900, 900], "label": "person", "ignore": True}

corners = st.tuples(st.integers(0, 400), st.integers(0, 400), st.integers(1, 400), st.integers(1, 400))
objects = st.lists(
    st.fixed_dictionaries(
        {
            "bbox_2d": corners.map(lambda box: [*box[:2], box[0] + box[2], box[1] + box[3]]),
            "label": st.sampled_from(["window", "door", "the one on the left"]),
        }
    ),
    max_size=5,
)


def relabelled(items, label="x"):
    return [item | {"label": label} for item in items]


@given(said=objects, truth=objects)
def test_it_scores_as_boxes_does_when_all_labels_agree(said, truth):
    assert any_label.score(json.dumps(said), truth) == score(json.dumps(relabelled(said)), relabelled(truth))


@pytest.mark.parametrize(
    ("boxes", "truth", "reward"),
    [
        ([[0, 0, 100, 100], [200, 0, 300, 100]], TRUTH, 1),
        ([[0, 0, 100, 100]], TRUTH, 0.1 + 0.85 * 2 / 3),
        ([[0, 0, 100, 100]] * 2, TRUTH[:1], 0.1 + 0.85 * 2 / 3),
        ([[0, 0, 100, 100], [600, 600, 700, 700]], [TRUTH[0], CROWD], 1),
        ([], [], 1),
        ([], TRUTH, 0.1),
        ([[0, 0, 100, 100]], [], 0.1),
    ],
)
def test_worked_cases_with_no_label(boxes, truth, reward):
    reply = json.dumps([{"bbox_2d": box} for box in boxes])
    assert any_label.score(reply, truth)["reward"] == pytest.approx(reward)
    assert score(reply, truth, question="refer")["reward"] == pytest.approx(reward)


def test_options_count_and_bad_ones_raise():
    reply = '[{"bbox_2d": [0, 0, 20, 5]}]'
    pixels = {"box_format": "xyxy_pixels", "image_size": (200, 100)}
    assert any_label.score(reply, TRUTH[:1], **pixels, iou_weight=1, label_weight=0)["reward"] == pytest.approx(0.55)
    assert not any(any_label.score("No idea.", []).values())
    with pytest.raises(ValueError, match="image_size"):
        any_label.score(reply, TRUTH, box_format="xyxy_pixels")


def test_the_report_counts_hits_whatever_their_label(tmp_path, no_charts):
    counts = []

    def answer(example, index, rollout):
        counts.append(len(example.truth))
        return json.dumps([*relabelled(example.truth, "<b>cat"), {"bbox_2d": [0, 0, 2, 2]}])

    run = save_run(tmp_path / "run", "object-detection-vl", {"question": "refer", "size": 4}, answer)
    [report] = figures(run)
    [row] = report["by_label"].values()
    assert (row["hits"], row["extras"], row["misses"]) == (sum(counts), 4, 0) and "coco" not in report
    visgeo("report", run, "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert f"{counts[0]} hit, 0 missed, 1 extra." in page
    assert "wrong label" not in page and "seems to write" not in page


@pytest.fixture
def no_floor(monkeypatch):
    """Saves the time that it takes to fit a blind reply."""
    monkeypatch.setattr(floors, "fitted_again", lambda provenance: BlindReply(problem="not fitted"))


def test_a_card_names_a_duplicate_and_no_label(tmp_path, no_floor):
    def answer(example, index, rollout):
        return json.dumps([*example.truth, example.truth[0]])

    arguments = {"question": "refer", "size": 1, "labels": ["window", "door"]}
    [card] = cards_of(save_run(tmp_path / "run", "object-detection-vl", arguments, answer, with_image=False))
    captioned = [(mark.style, mark.text) for mark in card.drawings[0].marks if mark.text or mark.shows_text]
    assert captioned == [("extra", "duplicate")]


@pytest.mark.parametrize(
    ("question", "reader"), [("boxes", "read_written"), ("refer", "read_written"), ("points", "points_in")]
)
def test_categories_causes_and_tallies_share_one_reading_of_a_reply(tmp_path, monkeypatch, no_floor, question, reader):
    replies = ["[]", " []"]
    arguments = {"question": question, "size": 2}
    run = save_run(tmp_path, "object-detection-vl", arguments, lambda _, index, __: replies[index], with_image=False)
    spy = Mock(wraps=getattr(readings, reader))
    monkeypatch.setattr(readings, reader, spy)
    assert diagnosed(run)["causes"]["missed"] == 2
    assert [call.args[0] for call in spy.call_args_list] == replies


def test_the_report_notices_another_box_format(tmp_path, no_charts):
    def answer(example, index, rollout):
        return any_label.true_reply(relabelled(example.truth), {"box_format": "yxyx_1000"})

    run = save_run(tmp_path / "run", "object-detection-vl", {"question": "refer", "size": 4}, answer)
    assert "seems to write its boxes as yxyx_1000" in " ".join(visgeo("report", run).split())
