import json

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import object_detection_vl
from object_detection_vl.frames import BOX_FORMATS
from object_detection_vl.pointing import prompt
from object_detection_vl.pointing.scoring import parse
from tests.support import data
from tests.support.commands import figures
from tests.support.point_and_count_cheats import point_earnings
from tests.support.saved_runs import API_ERROR, cards_of, save_run
from visgeo.benchmark import find

BENCHMARK = find("object-detection-vl")


def box(*edges, label="window", **more):
    return {"bbox_2d": list(edges), "label": label, **more}


def pointing(*places, label="window"):
    return json.dumps([{"point_2d": list(place), "label": label} for place in places])


def score(reply, truth, **options):
    return object_detection_vl.score(reply, truth, question="points", **options)


LEFT, RIGHT = box(100, 200, 300, 400), box(600, 200, 800, 400)
CROWD = box(0, 0, 500, 1000, ignore=True)


@pytest.mark.parametrize(
    ("reply", "truth", "reward"),
    [
        (pointing((200, 300), (700, 300)), [LEFT, RIGHT], 1),
        (pointing((100, 200), (800, 400)), [LEFT, RIGHT], 1),
        (pointing((99.99, 300), (700, 400.01)), [LEFT, RIGHT], 0),
        (pointing((200, 300)), [LEFT, RIGHT], 2 / 3),
        (pointing((200, 300), (200, 300)), [LEFT, RIGHT], 1 / 2),
        (pointing((200, 300), label=" WINDOW "), [LEFT], 1),
        (pointing((200, 300), label="window or door"), [LEFT], 0),
        # Taken in order, the first point would use up the only box that the second can have.
        (pointing((200, 300), (50, 50)), [box(0, 0, 500, 500), LEFT], 1),
        (pointing((1001, 500)), [box(900, 0, 1000, 1000)], 0),
        ("[]", [], 1),
        ("[]", [LEFT], 0),
        ("No idea.", [], 0),
        (pointing((1, 1)), [], 0),
        (pointing((1, 1), (2, 2)), [CROWD], 1),
        (pointing((1, 1), (200, 300)), [CROWD, LEFT], 1),
        (pointing((200, 300), (201, 300)), [CROWD, LEFT], 2 / 3),
        (pointing((1, 1), label="door"), [CROWD], 0),
        (pointing((200, 300), (700, 300)), [CROWD, box(100, 200, 300, 400, label="door"), RIGHT], 2 / 3),
    ],
)
def test_the_reward_is_the_f1_of_hits(reply, truth, reward):
    assert score(reply, truth)["reward"] == pytest.approx(reward)


@pytest.mark.parametrize(
    ("reply", "reward", "well_formed"),
    [
        ("{'label': 'window', 'point': (200, '300'),}", 1, 1),
        ('```json\n{"points": [{"point_2d": [[200, 300]], "name": "window", "bbox_2d": [1, 2, 3, 4]}]}\n```', 1, 1),
        (f"<answer>{pointing((1, 1))}</answer> or <answer>{pointing((200, 300))}</answer><answer>?</answer>", 1, 1),
        (f"{pointing((200, 300))} <answer>[]</answer>", 0, 1),
        ('[{"point_2d": [200, 300]}]', 1, 1),
        ('[{"point_2d": [200, 300]}, {"point_2d": [700, 3', 1, 0.5),
        ('[{"point_2d": [200, 300]}, {"point_2d": [1e999, 3]}, {"point_2d": [true, 3]}]', 1, 0.5),
        ('[{"point_2d": [100, 200, 300, 400], "label": "window"}]', 0, 0),
        (json.dumps([LEFT]), 0, 0),
        ('<point x="20.0" y="30.0" alt="window">window</point>', 1, 1),
        ("<point y='30' x=20>Window</point>", 1, 1),
        ('<point x="20" y="30"/>', 1, 1),
        ('<point x="20" y="30">door</point>', 0, 1),
        ('<point x="20" y="30" alt="Windows in the image">Windows in the image</point>', 1, 1),
        ('{"point": [200, 300], "label": "windows"} <point x="70" y="30">windows</point>', 0, 1),
        ('<point x="200" y="300" alt="window">window</point>', 0, 1),
        ('<points x1="20" y1="30" x2="70" y2="30" alt="window">window</points>', 2 / 3, 1),
        ('<points x1="20" y1="30" x2="70" alt="window">window</points>', 1, 0.5),
        ('<points x1="20" y1="30" x2="70" y2="3', 1, 0.5),
        ('<point x="left" y="30">window</point>', 0, 0),
        ('<points coords="1 1 200 300 2 700 300">window</points>', 2 / 3, 1),
        ('<points coords="1 1 200 300 2 700 30', 1, 0.5),
        ('{"point": [700, 300]} <point x="20" y="30">window</point>', 2 / 3, 1),
    ],
)
def test_points_are_read_however_they_are_written(reply, reward, well_formed):
    scores = score(reply, [LEFT], labels=["window"])
    assert (scores["reward"], scores["format_reward"]) == (pytest.approx(reward), well_formed)


@pytest.mark.parametrize("labels", [None, ["window", "door"]])
def test_a_point_needs_a_label_unless_just_one_is_asked_for(labels):
    assert score('[{"point_2d": [200, 300]}]', [LEFT], labels=labels)["reward"] == 0


@pytest.mark.parametrize("options", [{"labels": "window"}, {"labels": [1]}, {"box_format": "xyxy_pixels"}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=r"labels must be a list|Give image_size"):
        score("[]", [], **options)


@pytest.mark.parametrize(
    ("box_format", "corner"),
    [("xyxy_1000", (300, 400)), ("yxyx_1000", (400, 300)), ("xyxy_unit", (0.3, 0.4)), ("xyxy_pixels", (192, 89.6))],
)
def test_box_format_gives_the_frame_of_all_but_molmos_tags(box_format, corner):
    options = {"box_format": box_format, "image_size": (640, 224), "labels": ["window"]}
    for reply in (pointing(corner), '<point x="30" y="40"/>', '<points coords="1 1 300 400"/>'):
        assert score(reply, [LEFT], **options)["reward"] == 1
        parsed = BENCHMARK.answer_in(reply, options | {"question": "points", "starts_in_think": False})
        assert json.loads(parsed) == json.loads(pointing(corner))


@pytest.mark.parametrize(
    ("label", "description"),
    [("balcony", "Balconies"), ("person", "all people"), ("knife", "knives"), ("traffic_light", "traffic lights")],
)
def test_molmos_description_may_hold_the_plural_of_the_only_label(label, description):
    reply = f'<point x="20" y="30" alt="{description}">{description}</point>'
    assert score(reply, [LEFT | {"label": label}], labels=[label])["reward"] == 1


def test_a_long_description_is_not_copied_whole_for_each_point():
    reply = f'<points alt="{"window " * 1000}" coords="1 {"1 200 300 " * 100}"/>'
    read = json.loads(parse(reply, {"box_format": "xyxy_1000", "starts_in_think": False}))
    assert len(read) == 100 and {len(point["label"]) for point in read} == {200}


def test_a_reply_past_the_limit_of_points_scores_zero(caplog):
    assert score(pointing(*[(200, 300)] * 10_000), [LEFT])["reward"] == 2 / 10_001
    assert not any(score(pointing(*[(200, 300)] * 10_001), [LEFT]).values())
    assert not any(score('<point x="20" y="30">window</point>' * 10_001, [LEFT]).values())
    assert "10,000 points" in caplog.text


LABELS = st.sampled_from(["window", "door"])
STEPS = st.integers(0, 5).map(lambda step: 100 * step)
SIDES = st.sampled_from([100, 200, 400])
BOXES = st.builds(
    lambda x, y, width, height, label, ignore: box(x, y, x + width, y + height, label=label, ignore=ignore),
    *(STEPS, STEPS, SIDES, SIDES, LABELS, st.sampled_from([False, False, True])),
)


@given(points=st.lists(st.tuples(STEPS, STEPS, LABELS), max_size=14), truth=st.lists(BOXES, max_size=8))
def test_the_reward_is_that_of_a_plain_reading_of_the_rules(points, truth):
    graph, counted = nx.Graph(), 0
    for number, (x, y, label) in enumerate(points):
        around = []
        for index, item in enumerate(truth):
            left, top, right, bottom = item["bbox_2d"]
            if left <= x <= right and top <= y <= bottom and item["label"] == label:
                around.append(index)
        needed = [index for index in around if not truth[index]["ignore"]]
        graph.add_edges_from((f"point {number}", index) for index in needed)
        counted += bool(needed or not around)
    total = counted + sum(not item["ignore"] for item in truth)
    expected = 2 * len(nx.max_weight_matching(graph)) / total if total else 1
    as_json = json.dumps([{"point": [x, y], "label": label} for x, y, label in points])
    as_tags = "".join(f'<point x="{x / 10}" y="{y / 10}">{label}</point>' for x, y, label in points) or "[]"
    assert score(as_json, truth)["reward"] == score(as_tags, truth)["reward"] == expected


@given(
    corner=st.floats(0, 900),
    side=st.floats(0.0001, 100),
    label=st.text(min_size=1) | st.just("</answer><think>"),
    box_format=st.sampled_from(BOX_FORMATS),
)
def test_the_taught_answer_is_right_for_any_box_and_label(corner, side, label, box_format):
    truth = [box(corner, corner / 2, corner + side, corner / 2 + side, label=label), CROWD]
    options = {"box_format": box_format, "image_size": (640, 224)}
    assert score(prompt.answer(truth, options), truth, **options)["reward"] == 1


@pytest.mark.parametrize(
    "reply",
    [
        pointing((123, 456), (789, 321)),
        '<points x1="12.3" y1="45.6" x2="78.9" y2="32.1">window</points>',
        '<points coords="1 1 123 456 2 789 321">window</points>',
    ],
)
def test_a_cut_off_point_is_never_completed(reply):
    options = {"question": "points", "box_format": "xyxy_1000", "starts_in_think": False}
    for end in range(len(reply)):
        places = [item["point_2d"] for item in json.loads(BENCHMARK.answer_in(reply[:end], options) or "[]")]
        assert places == [[123, 456], [789, 321]][: len(places)]


@pytest.mark.parametrize("box_format", BOX_FORMATS)
def test_the_prompt_and_the_baseline_follow_box_format(box_format):
    example = object_detection_vl.examples(source="builtin", question="points", box_format=box_format)[2]
    assert ("[y, x]" in example.question.text) == (box_format == "yxyx_1000") != ("[x, y]" in example.question.text)
    reply = BENCHMARK.questions["points"].baseline(example.question.text, example.image)
    for right in (reply, example.worked_answer):
        assert object_detection_vl.score(right, example.truth, **example.score_options)["reward"] == 1


def test_it_is_asked_of_own_data_in_own_words(tmp_path):
    data.write_jsonl(tmp_path)
    arguments = {"source": tmp_path, "evaluate_on": "all", "question": "points"}
    examples = object_detection_vl.examples(prompt="${labels} as ${coordinates} in ${image_size}", **arguments)
    assert sorted(len(example.truth) for example in examples) == [0, 1, 2]
    assert examples[0].question.text == '["café", "dog"] as [x, y] in 640x160'
    assert examples[0].score_options["labels"] == data.CLASSES
    with pytest.raises(ValueError, match="unknown field"):
        object_detection_vl.examples(prompt="${labels} ${corners}", **arguments)


@pytest.mark.parametrize(
    ("objects", "places"), [([LEFT, RIGHT], [[200.0, 300.0], [700.0, 300.0]]), ([], []), ([CROWD], [])]
)
def test_the_blind_reply_finds_what_never_moves(tmp_path, objects, places):
    rows = []
    for number in range(6):
        data.write(tmp_path / f"{number}.png", data.circles())
        rows.append(json.dumps({"image": f"{number}.png", "objects": objects}))
    data.write(tmp_path / "data.jsonl", "\n".join(rows))
    arguments = {"source": tmp_path, "question": "points", "labels": ["window"], "truth_format": "xyxy_1000"}
    assert BENCHMARK.open(arguments).blind_reply == f"<answer>{pointing(*places)}</answer>"


def test_the_report_counts_and_draws_hits_misses_and_extras(tmp_path):
    def reply(example, index, rollout):
        first, *_ = prompt.centres_of(example.truth).tolist()
        return API_ERROR if index == 1 else pointing(first, first, (-50, 2000))

    folder = save_run(tmp_path / "run", "object-detection-vl", {"question": "points", "size": 3}, reply)
    (report,) = figures(folder)
    row = report["by_label"]["window"]
    assert (row["hits"], row["extras"], row["misses"]) == (2, 4, 6 + 2)
    assert (row["precision"]["mean"], row["recall"]["mean"]) == pytest.approx((1 / 3, 0.2))
    answered, failed, _ = cards_of(folder)
    assert answered.text == "1 hit, 6 missed, 2 extra." and failed.text == ""
    *boxes, repeated, outside, hit = answered.drawings[0].marks
    (left, top, right, bottom), *_ = (mark.at for mark in boxes if mark.style == "hit")
    assert len(boxes) == 7 and hit.at[:2] == pytest.approx(((left + right) / 2, (top + bottom) / 2))
    assert (repeated.style, outside.style, hit.style, outside.at[:2]) == ("extra", "extra", "hit", (0, 224))


def test_the_report_notices_swapped_axes(tmp_path):
    def swapped(example, index, rollout):
        return prompt.write_answer(example.truth, {"box_format": "yxyx_1000"})

    folder = save_run(
        tmp_path / "run", "object-detection-vl", {"question": "points", "size": 3}, swapped, with_image=False
    )
    assert "seems to write its points as yxyx_1000" in json.dumps(figures(folder))


@pytest.mark.slow
def test_no_grid_or_repeat_earns_much_more_than_the_blind_baseline():
    earned = point_earnings(columns=(2, 4, 8, 15, 30), rows=(1, 2, 4), size=100)
    assert max(earned.values()) < min(0.25, earned["baseline-blind"] + 0.04)
    assert earned["a dense grid"] < 0.03 and earned["baseline-blind, repeated"] < earned["baseline-blind"]
