"""Each cause of each question, on a reply that has just that fault."""

import json
from dataclasses import replace

import numpy as np
import pytest

from blind_cartographer import is_land
from blind_cartographer.mask_lookup import land_at
from tests.support.commands import ROOT
from tests.support.flawed import BOXES, CURVES, MAP
from tests.support.manual import blocks
from visgeo.analysis.causes.tally import cause_of
from visgeo.benchmark import Cause, Diagnosis, find
from visgeo.benchmark.causes import COMMON_DIAGNOSIS
from visgeo.errors import VisgeoError
from visgeo.rollouts import Completion, Provenance, Rollout

TREE = [[0, 1], [1, 2], [1, 3], [0, 4]]
WINDOW, DOOR = {"bbox_2d": [100, 600, 200, 700], "label": "window"}, {"bbox_2d": [500, 100, 700, 400], "label": "door"}


def cause(environment, question, truth, reply, facts=(), benchmark=None, options=(), **completion):
    benchmark = benchmark or find(environment)
    options = benchmark.with_defaults(dict(options)) | {"question": question}
    if environment == BOXES:
        options["image_size"] = [640, 320]
    scores, readable = benchmark.grade(reply, truth, options)
    variant = {"labels": ["window", "door"], "resolution": 4}
    origin = {"source": "builtin", "dataset": "", "revision": "", "scoring_version": 2, "variant": variant}
    rollout = Rollout(
        id="a",
        provenance=Provenance(environment=environment, **origin),
        facts=dict(facts),
        truth=truth,
        score_options=options,
        completion=Completion(text=reply, **completion),
        scores=scores,
        readable=readable,
    )
    return cause_of(benchmark, rollout)


def lines(text):
    return "<answer>\n" + text.replace(",", "\n") + "\n</answer>"


@pytest.mark.parametrize(
    ("question", "truth", "reply", "expected"),
    [
        ("tree", TREE, lines("4,1 0,2 1,3 1,4 0"), "right"),
        ("tree", TREE, lines("4,1 0,2 1,3 2,3 1"), "not_a_tree"),
        ("tree", TREE, lines("4"), "not_a_tree"),
        ("tree", TREE, lines("4,1 0,2 1,3 1"), "curves_missed"),
        ("tree", TREE, lines("5,5 0,1 5,2 1,3 1,4 5"), "curves_invented"),
        ("tree", TREE, lines("4,1 0,2 0,3 0,4 0"), "wrongly_nested"),
        ("tree", TREE, lines("4,1 0,2 0,3 0,4 1"), "wrong_root"),
        ("tree", TREE, "4\n1 0\n2 1\n3 1\n4 0", "unread_form"),
        ("tree", TREE, f"The edges are {json.dumps(TREE)}.", "unread_form"),
        ("tree", TREE, "1 is in the outside, 2 is in 1, 3 is in 1, and 4 is in the outside.", "unread_form"),
        ("tree", TREE, "3\n1 0\n2 1\n3 1", "no_answer"),
        ("tree", TREE, "I can't see the picture.", "no_answer"),
        ("tree", [], "I can't see the picture.", "no_answer"),
        ("tree", [], "There are 3.", "no_answer"),
        ("tree", [], "There are 0 curves.", "unread_form"),
        ("tree", TREE, "", "no_answer"),
        ("parents", TREE, lines("0 1,1 2,1 3,0 4"), "parent_first"),
        ("parents", TREE, lines("2 1,3 1,4 0"), "curves_missed"),
        ("parents", TREE, lines("1 0,2 1,3 1,4 0,5 0"), "curves_invented"),
        ("parents", TREE, lines("1 0,2 1,2 0,3 1,4 0"), "not_a_tree"),
        ("parents", TREE, lines("1 2,2 1,3 1,4 0"), "not_a_tree"),
        ("parents", TREE, lines("1 0,2 4,3 4,4 0"), "wrongly_nested"),
        ("parents", TREE, '{"1": 0, "2": 1, "3": 1, "4": 0}', "unread_form"),
        ("count", 7, "<answer>8</answer>", "one_too_many"),
        ("count", 7, "six", "one_too_few"),
        ("count", 7, "9" * 99, "further_off"),
        ("count", 7, "I see 3 on the left and 4 on the right. So there are 7 curves.", "unread_form"),
        ("count", 7, "<answer>7.0</answer>", "unread_form"),
        ("count", 7, "<think>Well. The answer is seven.</think>", "unread_form"),
        ("count", 7, "<think>The answer is 7.</think> I give up.", "no_answer"),
        ("count", 7, "It is 6 or 7.", "no_answer"),
        ("count", 7, "There are at least 7.", "no_answer"),
        ("count", 7, "There are 8 curves.", "no_answer"),
        ("depth", 0, "<answer>2</answer>", "further_off"),
        ("same_region", 0, "yes", "false_yes"),
        ("same_region", 1, "no", "false_no"),
        ("same_region", 1, "Yes, they share a region.", "unread_form"),
        ("same_region", 0, "No, it can't be reached.", "unread_form"),
        ("same_region", 0, "I have no idea.", "no_answer"),
    ],
)
def test_curves(question, truth, reply, expected):
    assert cause(CURVES, question, truth, reply) == expected


def boxes(*items):
    """A reply from true objects, and from pairs of a box and a label."""
    return json.dumps([item if isinstance(item, dict) else {"bbox_2d": item[0], "label": item[1]} for item in items])


def in_frame(write):
    return boxes(*((write(*item["bbox_2d"]), item["label"]) for item in (WINDOW, DOOR)))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (boxes(WINDOW, DOOR), "right"),
        (in_frame(lambda a, b, c, d: [b, a, d, c]), "another_frame"),
        (in_frame(lambda a, b, c, d: [a, b, c - a, d - b]), "another_frame"),
        (in_frame(lambda *box: [side / 1000 for side in box]), "another_frame"),
        (in_frame(lambda a, b, c, d: [b * 0.32, a * 0.64, d * 0.32, c * 0.64]), "another_frame"),
        (boxes(WINDOW), "missed"),
        ("[]", "missed"),
        (boxes(WINDOW, WINDOW, ([0, 0, 50, 50], "door")), "missed"),
        (boxes(WINDOW, WINDOW, DOOR, ([0, 0, 50, 50], "door")), "duplicates"),
        (boxes(([50, 550, 250, 750], "window"), DOOR), "loose_boxes"),
        (boxes(WINDOW, DOOR | {"label": "window"}), "wrong_label"),
        (boxes(WINDOW, DOOR, ([0, 0, 50, 50], "door")), "extra_boxes"),
        ("1. Window: 100, 600, 200, 700\n2. Door: 500, 100, 700, 400", "unread_form"),
        ("Window: 100, 600, 200, 700", "no_answer"),
        ('[{"bbox_2d": [1e999, 0, 1e999, 1e999], "label": "door"}]', "no_answer"),
    ],
)
def test_boxes(reply, expected):
    assert cause(BOXES, "boxes", [WINDOW, DOOR], reply) == expected
    if expected != "unread_form":
        for question in ("refer", "match"):
            assert cause(BOXES, question, [WINDOW, DOOR], reply) == expected.replace("wrong_label", "right")


def test_boxes_that_all_lie_outside_the_asked_frame_are_in_another():
    unit = {"box_format": "xyxy_unit"}
    assert cause(BOXES, "boxes", [WINDOW, DOOR], boxes(WINDOW, DOOR), options=unit) == "another_frame"


def test_a_box_on_an_ignored_object_is_no_fault_and_one_where_there_is_nothing_is():
    assert cause(BOXES, "boxes", [WINDOW, DOOR | {"ignore": True}], boxes(WINDOW, WINDOW, DOOR)) == "duplicates"
    assert cause(BOXES, "refer", [], boxes(WINDOW)) == "extra_boxes"


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        ([(150, 650, "window"), (600, 250, "door")], "right"),
        ([(650, 150, "window"), (250, 600, "door")], "another_frame"),
        ([(96, 208, "window"), (384, 80, "door")], "another_frame"),
        ([(150, 650, "window")], "missed"),
        ([], "missed"),
        ([(150, 650, "window"), (160, 660, "window"), (600, 250, "door")], "duplicates"),
        ([(220, 650, "window"), (600, 250, "door")], "loose_points"),
        ([(150, 650, "door"), (600, 250, "door")], "wrong_label"),
        ([(150, 650, "window"), (600, 250, "door"), (5, 5, "door")], "extra_points"),
    ],
)
def test_points(points, expected):
    reply = json.dumps([{"point_2d": [x, y], "label": label} for x, y, label in points])
    assert cause(BOXES, "points", [WINDOW, DOOR], reply) == expected


@pytest.mark.parametrize("question", ["boxes", "points", "refer"])
@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("There are none.", "unread_form"),
        ("I looked at each floor. There are no Windows in this image.", "unread_form"),
        ("<answer>No such object.</answer>", "unread_form"),
        ("The phrase names nothing.", "unread_form"),
        ("Maybe there are none.", "no_answer"),
        ("I have no picture.", "no_answer"),
        ("None of my tools worked.", "no_answer"),
        ("Sorry, no such capability.", "no_answer"),
        ("I can see nothing in the image, please upload it again.", "no_answer"),
        ("No windows are open. There are six windows.", "no_answer"),
        ("Window: 100, 600, 200, 700. There are no doors.", "no_answer"),
    ],
)
def test_words_that_say_there_is_nothing_to_find(question, reply, expected):
    assert cause(BOXES, question, [], reply) == expected
    assert cause(BOXES, question, [DOOR], reply) == "no_answer"


def test_points_in_words_and_counts_of_objects():
    assert cause(BOXES, "points", [WINDOW, DOOR], "window at (150, 650); door at (600, 250)") == "unread_form"
    assert cause(BOXES, "count", 3, "<answer>2</answer>") == "one_too_few"


@pytest.mark.parametrize(
    ("facts", "truth", "reply", "expected"),
    [
        ({"lat": 24, "lon": 10}, 1, r"\boxed{0}", "land_far_from_shore"),  # the Sahara
        ({"lat": 39, "lon": -9}, 1, r"\boxed{0}", "land_near_shore"),  # by Lisbon
        ({"lat": 39, "lon": -10}, 0, r"\boxed{1}", "water_near_shore"),
        ({"lat": 30, "lon": -45}, 0, r"\boxed{1}", "water_far_from_shore"),
        ({"lat": 39, "lon": -10, "shore_km": 76}, 0, r"\boxed{1}", "water_far_from_shore"),
        ({"lat": 24, "lon": 10, "shore_km": 74}, 1, r"\boxed{0}", "land_near_shore"),
        ({"lat": 30, "lon": -45}, 0, "That point lies in the Atlantic Ocean.", "unread_form"),
        ({"lat": 24, "lon": 10}, 1, "The answer is 1.", "unread_form"),
        ({"lat": 24, "lon": 10}, 1, "It is land or water.", "no_answer"),
        ({"lat": 24, "lon": 10}, 1, "It is not on land.", "no_answer"),
        ({"lat": 24, "lon": 10}, 1, "It is in the sea.", "no_answer"),
    ],
)
def test_geography(facts, truth, reply, expected):
    assert cause(MAP, "land", truth, reply, facts) == expected


def test_looking_up_single_places_agrees_with_the_mask():
    lats = np.repeat([90, 60.3, 45 + 1 / 120, -16.8, -90], 400)
    lons = np.tile([180, -180, *np.arange(398) + 1 / 120 - 199], 5)
    assert list(map(land_at, lats.tolist(), lons.tolist())) == is_land(lats, lons).tolist()


def test_the_common_causes_come_first_but_a_reply_that_passes_is_right():
    assert cause(CURVES, "count", 7, "", error="500") == "api_error"
    assert cause(CURVES, "count", 7, "8", cut_off=True) == "cut_off"
    assert cause(CURVES, "count", 7, "7", cut_off=True) == "right"


def test_a_question_that_defines_no_causes_gets_the_common_ones():
    plain = replace(find(MAP), diagnosis=COMMON_DIAGNOSIS)
    replies = {r"\boxed{1}": "right", r"\boxed{0}": "other", "<think>1": "unread_form", "Hm.": "no_answer"}
    assert {reply: cause(MAP, "land", 1, reply, benchmark=plain) for reply in replies} == replies


def test_the_diagnosis_that_the_manual_shows():
    (program,) = (block for block in blocks(ROOT / "docs/extending.md", "python") if "Diagnosis(" in block)
    names = {}
    exec(program, names)
    own = replace(find(MAP), diagnosis=names["DIAGNOSIS"])
    for count, expected in ((1, "every_curve"), (2, "other")):
        assert cause(MAP, "land", 0, r"<answer>1</answer> \boxed{1}", {"curve_count": count}, own) == expected


@pytest.mark.parametrize("name", ["cut_off", "failed", "two words", "twice"])
def test_a_cause_needs_a_name_of_its_own(name):
    with pytest.raises(VisgeoError, match="a name of its own"):
        Diagnosis(causes=[Cause("twice", "", bool), Cause(name, "", bool)])
