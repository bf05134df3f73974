"""The phrases that are made for scenes: that they are true, clear and hard to guess."""

import html
import json
import random
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from object_detection_vl import baseline, examples, score
from object_detection_vl.generator.scene import LABELS, Part, Scene
from object_detection_vl.phrases.choosing import naming_something
from object_detection_vl.phrases.comparing import Unclear
from object_detection_vl.phrases.elevations import layout_of
from object_detection_vl.phrases.layout import of_boxes
from object_detection_vl.phrases.meaning import stages_of
from object_detection_vl.phrases.query import (
    Beyond,
    InBuilding,
    InHalf,
    InRow,
    Landmark,
    Most,
    Nearest,
    Nth,
    OnFloor,
    Query,
)
from object_detection_vl.phrases.wording import phrase_for
from object_detection_vl.questions import refer
from object_detection_vl.scoring import parse
from tests.support import data, phrase_cheats
from tests.support.commands import visgeo
from tests.support.phrase_reader import items_in_plan, items_in_truth, read
from tests.support.saved_runs import save_run

LOOKS = ("original", "plain", "technical", "scanned")


def asked(**arguments):
    return examples(**{"source": "builtin", "question": "refer"} | arguments)


def shaken(items, reach, rng):
    """`items` with every edge moved by up to `reach`."""
    edges = ("left", "top", "right", "bottom")
    return [
        replace(item, **{edge: getattr(item, edge) + rng.choice((-reach, reach)) for edge in edges}) for item in items
    ]


def confirm(example, items, size, labels):
    """The reader finds just the truth, also if it misjudges each edge by most of a pixel of the picture as sent."""
    phrase, rng = example.facts["phrase"], random.Random(0)
    assert f'"{phrase}"' in example.question.text
    pixel = max(size) / max(example.score_options["image_size"])
    for seen in (items, shaken(items, 0.9 * pixel, rng), shaken(items, 0.9 * pixel, rng)):
        assert read(phrase, seen, size, labels) == example.truth, f"{example.id}: {phrase}"


def confirm_generated(**arguments):
    for scene, example in zip(examples(source="builtin", **arguments), asked(**arguments), strict=True):
        plan = scene.question.scene
        confirm(example, items_in_plan(plan), plan.size, LABELS)
        assert all(item in scene.truth for item in example.truth)
        assert score(example.worked_answer, example.truth, **example.score_options)["reward"] >= 0.95


@pytest.mark.parametrize("look", LOOKS)
def test_a_separate_reader_finds_just_the_true_boxes(look):
    confirm_generated(look=look, difficulty=[1, 5], size=20)


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments", [{}, {"labels": list(LABELS)}, {"labels": ["chimney"], "size": 100}, {"max_size": 448, "size": 200}]
)
def test_the_reader_agrees_on_many_more(arguments):
    confirm_generated(**{"look": "mixed", "difficulty": [1, 5], "size": 300, "seed": 1} | arguments)


def test_higher_levels_chain_more_steps_in_many_wordings():
    levels = [[example.facts for example in asked(difficulty=level, look="mixed", size=30)] for level in (1, 2, 3, 5)]
    steps = [np.mean([facts["phrase_steps"] for facts in level]) for level in levels]
    assert steps[0] == pytest.approx(1, abs=0.1) and min(np.diff(steps)) > 0.4
    assert len({facts["phrase"] for level in levels for facts in level}) > 105


def test_steps_of_different_kinds_are_never_equal():
    assert len({InHalf("top"), InRow("top"), Nth("top"), OnFloor("top")}) == 4


def test_no_object_is_the_closest_to_one_of_its_own_kind():
    objects = [square(100), square(200), square(700), square(820, label="door")]
    layout, kinds = of_boxes(objects, (1000, 1000)), set()
    for seed in range(100):
        query = naming_something(random.Random(seed), layout, ["window"], 1 + seed % 2)
        kinds |= {step.landmark.kind for step in query.steps if isinstance(step, Nearest)}
    assert kinds == {"door"}


@pytest.mark.parametrize(
    ("step", "wording"),
    [
        (Nearest(Landmark("door", Nth("left"))), r"the window in the attic that is (closest|nearest).* leftmost door"),
        (
            Beyond("left", Landmark("door")),
            r"(e\w+ window that is|all .*windows that are) in the attic and .* the door",
        ),
    ],
)
def test_a_floor_beside_a_landmark_can_be_read_in_one_way_only(step, wording):
    for seed in range(20):
        assert re.fullmatch(wording, phrase_for(random.Random(seed), Query("window", (OnFloor("attic"), step)), False))


@pytest.mark.slow
def test_no_cheat_pays_and_the_words_do_not_tell_that_nothing_is_named():
    earned, telling = phrase_cheats.search(1500, 700, look="mixed")
    assert 0.07 < telling["share that names nothing"] < 0.13
    assert telling["AUC"] < 0.65 and telling["accuracy"] < 1.005 - telling["share that names nothing"]
    assert earned["a guess from the text and the size"] < earned["no box"] + 0.02 < 0.24
    assert max(earned.values()) < 0.48


def test_the_phrase_depends_on_the_size_only_where_that_is_small():
    def phrases(**arguments):
        chosen = asked(size=12, **arguments)
        return [example.facts["phrase"] for example in chosen], chosen.info["variant"]

    usual, variant = phrases()
    assert phrases(max_size=1280, patch_size=28, box_format="xyxy_pixels") == (usual, variant)
    small, other_variant = phrases(max_size=160)
    assert small != usual and other_variant == variant | {"max_size": 160}


def test_a_large_set_is_listed_without_making_its_phrases():
    assert asked(subset="train").split.is_costly and not asked().split.is_costly
    assert not examples("train", source="builtin").split.is_costly


def named(layout, *steps, kind="window"):
    """The left edges of what the steps name, or None if that is unclear."""
    try:
        return [round(thing.box[0]) for thing in stages_of(Query(kind, steps), layout)[-1].things]
    except Unclear:
        return None


def square(left, top=300, side=40, label="window", **more):
    return {"bbox_2d": [left, top, left + side, top + side], "label": label, **more}


@pytest.mark.parametrize(
    ("objects", "step", "expected"),
    [
        ([square(100), square(200), square(300)], Nth("left", 2), [200]),
        ([square(100), square(200)], Nth("left", 3), []),
        ([square(100), square(110, 500), square(300)], Nth("left", 3), None),  # columns, or windows?
        ([square(0), square(200), square(300)], Nth("left", 2), None),  # cut off
        ([square(0), square(200), square(300)], Nth("right", 2), [200]),
        ([square(100, ignore=True), square(200)], Nth("left", 2), None),
        ([square(100, ignore=True), square(200)], Nth("left", 3), None),  # a crowd may hold it
        ([square(100), square(110, label="car"), square(200)], Nth("left", 2), None),  # hidden
        ([square(100), square(50, 200, 400, "wall"), square(200)], Nth("left", 2), [200]),
        ([square(100, side=4), square(200)], Nth("left"), None),
        ([square(100), square(200, side=60)], Most("largest"), [200]),
        ([square(100), square(200, side=46)], Most("largest"), None),
        ([square(0), square(200, side=60)], Most("largest"), None),
        ([square(100), square(600)], InHalf("left"), [100]),
        ([square(100), square(470)], InHalf("left"), None),
        ([square(100), square(300), square(200, label="door")], Beyond("left", Landmark("door")), [100]),
        ([square(158), square(200, 500, label="door")], Beyond("left", Landmark("door")), None),
        ([square(100), square(400), square(200, label="door")], Nearest(Landmark("door")), [100]),
        ([square(100), square(310), square(200, label="door")], Nearest(Landmark("door")), None),
        ([square(100), square(200, label="door"), square(700, label="door")], Nearest(Landmark("door")), None),
    ],
)
def test_what_is_not_plain_to_see_decides_nothing(objects, step, expected):
    assert named(of_boxes(objects, (1000, 1000)), step) == expected


def house(left, storeys, rise=20, roof="gable", more=(), blank_floor=None):
    top = 400 - 60 * storeys
    parts = [Part("wall", (left, top, left + 100, 400), panes=(1, storeys))]
    parts.append(Part("roof", (left, top - rise, left + 100, top), style=roof))
    for floor in set(range(storeys)) - {blank_floor}:
        parts.append(Part("window", (left + 10 + floor, 355 - 60 * floor, left + 50, 385 - 60 * floor)))
    return [*parts, *more]


ATTIC_WINDOW = Part("window", (40, 255, 60, 275))
TALL_CHIMNEY = Part("chimney", (110, 200, 125, 330))
TALLEST = InBuilding(Most("tallest"))


@pytest.mark.parametrize(
    ("parts", "steps", "expected"),
    [
        (house(0, 2) + house(100, 1), [TALLEST, OnFloor("top")], [11]),
        (house(0, 2) + house(100, 1, rise=90), [TALLEST], None),
        (house(0, 2) + house(100, 1, more=[TALL_CHIMNEY]), [TALLEST], None),
        (house(0, 2) + house(100, 1), [OnFloor("top")], None),
        (house(0, 2) + house(100, 2), [OnFloor("top")], [11, 111]),
        (house(0, 1), [OnFloor("top")], None),
        (house(0, 2, 50, more=[ATTIC_WINDOW]), [OnFloor("top")], None),
        (house(0, 2, 50, more=[ATTIC_WINDOW]), [OnFloor("bottom", 3)], None),
        (house(0, 2, 50, more=[ATTIC_WINDOW]), [OnFloor("attic")], [40]),
        (house(0, 3, blank_floor=1), [OnFloor("bottom", 3)], None),
        (house(0, 1) + house(100, 1, roof="flat"), [InBuilding(Nth("right"))], [110]),
        (house(0, 1, roof="flat") + house(100, 1, roof="flat"), [InBuilding(Nth("right"))], None),
        (house(0, 1), [InBuilding(Nth("left"))], None),
        (house(0, 1, more=[Part("stairs", (0, 370, 60, 400))]), [Nth("left")], None),
    ],
)
def test_buildings_and_floors_are_named_only_where_all_would_agree(parts, steps, expected):
    assert named(layout_of(Scene(parts, False, 3, (640, 420)), 640), *steps) == expected


def write_random_pictures(folder, count, labels):
    rng, rows = random.Random(0), []
    for index in range(count):
        Image.new("1", (500, 300)).save(folder / f"{index}.png")
        objects = []
        for _ in range(index % 9):
            left, top = 90 * rng.randrange(10), 220 * rng.randrange(4) + 30
            box = [left, top, left + rng.choice((40, 70, 150)), top + rng.choice((110, 110, 190))]
            objects.append({"bbox_2d": box, "label": rng.choice(labels), "ignore": rng.random() < 0.05})
        rows.append(json.dumps({"image": f"{index}.png", "objects": objects}))
    data.write(folder / "boxes.jsonl", "\n".join(rows))
    return {"source": folder, "evaluate_on": "all", "truth_format": "xyxy_1000"}


def test_phrases_are_made_from_a_users_boxes(tmp_path):
    labels = ["dog", "traffic light"]
    arguments = write_random_pictures(tmp_path, 150, labels)
    scenes = {scene.id: scene for scene in examples(**arguments)}
    chosen = list(asked(**arguments))
    for example in chosen:
        confirm(example, items_in_truth(scenes[example.id].truth, (500, 300)), (500, 300), labels)
        assert not example.truth or not all(item.get("ignore") for item in example.truth)
    with_objects = [example for example in chosen if scenes[example.id].truth]
    assert len(chosen) > 145 and 0.04 < np.mean([not example.truth for example in with_objects]) < 0.18
    assert {example.facts["phrase_steps"] for example in chosen} >= {1, 2, 3}


def phrases_about(folder, objects, **arguments):
    """The examples of many pictures that all hold these `objects`."""
    rows = []
    for index in range(40):
        Image.new("1", (640, 640)).save(folder / f"{index}.png")
        rows.append(json.dumps({"image": f"{index}.png", "objects": objects}))
    data.write(folder / "boxes.jsonl", "\n".join(rows))
    return list(asked(source=folder, evaluate_on="all", truth_format="xyxy_1000", **arguments))


@pytest.mark.parametrize("labels", [None, ["door"]])
def test_no_phrase_depends_on_whether_a_garage_door_is_a_door(tmp_path, labels):
    doors = [square(300, label="door"), square(600, label="door"), square(800, label="door")]
    garage = square(100, label="garage_door")
    kinds = ["door", "garage door"]
    for example in phrases_about(tmp_path, [garage, *doors], labels=labels):
        phrase = example.facts["phrase"]
        assert "_" not in phrase
        if "garage" not in phrase:
            items = items_in_truth([garage | {"label": "door"}, *doors], (640, 640))
            assert read(phrase, items, (640, 640), kinds) == example.truth, phrase


def test_an_object_whose_label_is_not_asked_for_still_hides_another(tmp_path):
    dogs = [square(left, label="dog") for left in (100, 300, 600, 800)]
    for example in phrases_about(tmp_path, [*dogs, square(105, label="car")], labels=["dog"]):
        assert example.truth != dogs[:1] and "car" not in example.facts["phrase"]


def test_the_hubs_layout_is_asked_and_trains_on_generated_scenes(tmp_path):
    source = data.write_parquet(tmp_path / "data/train-00000-of-00001.parquet", data.elevation_rows(3)).parents[1]
    for scene, example in zip(examples(source=source), asked(source=source), strict=True):
        size = tuple(example.facts["original_size"])
        confirm(example, items_in_truth(scene.truth, size), size, LABELS)
    assert "window" in asked(source=source, subset="train")[0].info["phrase"]


def test_an_own_prompt_must_hold_the_phrase():
    example = asked(prompt="Box ${phrase} in ${image_size}.")[0]
    assert example.question.text == f"Box {asked()[0].info['phrase']} in 640x224."
    with pytest.raises(ValueError, match=r"Add \$\{phrase\}"):
        asked(prompt="Find ${labels}.")


def test_the_baseline_boxes_every_window_in_the_format_that_is_asked():
    scene, example = examples(source="builtin")[0], asked(box_format="yxyx_1000")[0]
    reply = refer.every_window(example.question.text, example.image)
    windows = json.loads(parse(baseline.answer(scene.question.text, scene.image), scene.score_options))
    assert len(windows) > 3 and score(reply, windows, **example.score_options)["reward"] == pytest.approx(1)


def test_the_trace_places_what_it_picks():
    checked = 0
    for example in asked(size=25):
        *steps, total = example.worked_answer.partition("\n</think>")[0].splitlines()
        assert re.findall(r"\d+", total) == [str(len(example.truth))] * bool(example.truth)
        place = re.search(r"is at x (\d+)%, y (\d+)%\.$", steps[-1])
        if place:
            [[left, top, right, bottom]] = [item["bbox_2d"] for item in example.truth]
            assert list(map(int, place.groups())) == pytest.approx([(left + right) / 20, (top + bottom) / 20], abs=0.51)
            checked += 1
    assert checked > 8


def test_the_card_quotes_the_phrase(tmp_path, no_charts):
    run = save_run(tmp_path / "run", "object-detection-vl", {"question": "refer", "size": 1})
    visgeo("report", run, "-o", tmp_path / "report.html")
    example = asked()[0]
    expected = f"“{example.info['phrase']}” {len(example.truth)} hit, 0 missed, 0 extra."
    assert expected in html.unescape((tmp_path / "report.html").read_text())
