"""The question `match`, and the dense sheets that it is asked of."""

import json
import re
from collections import Counter
from itertools import combinations, product
from statistics import fmean

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from object_detection_vl import examples, score
from object_detection_vl.generator import dense
from object_detection_vl.generator.dense.levels import LEVELS, WIDTH
from object_detection_vl.generator.dense.painting import window_masks
from object_detection_vl.generator.dense.window_types import WindowType, types_of
from object_detection_vl.generator.looks import SHARES
from object_detection_vl.questions.match import QUESTION, baseline
from tests.support.commands import visgeo
from tests.support.match_cheats import earnings
from visgeo import images
from visgeo.benchmark import find
from visgeo.matching import pairwise_iou

LOOKS = list(SHARES)


def sheets(subset="eval", **arguments):
    return examples(subset, question="match", **arguments)


def scenes(level, count):
    return [dense.plan(0, "eval", level, index, LOOKS[index % len(LOOKS)]) for index in range(count)]


def scores(reply, example):
    return score(reply, example.truth, **example.score_options)


def test_the_truth_is_the_other_windows_of_the_type_and_the_marked_one_is_ignored():
    for example in sheets(difficulty=[1, 5], look="mixed", size=20):
        scene = example.question.scene
        painted = {piece.box: piece.detail for piece in scene.sheet.parts if piece.kind == "window"}
        scale = np.array(scene.sheet.size * 2) / 1000
        boxes = {tuple(np.rint(item["bbox_2d"] * scale).tolist()): item.get("ignore") for item in example.truth}
        assert set(boxes) == {box for box in painted if painted[box] == painted[scene.marked.box]}
        assert [box for box in boxes if boxes[box]] == [scene.marked.box]
        assert example.info["object_count"] == len(boxes) - 1 >= 2 and example.info["window_count"] == len(painted)


def test_neither_the_marked_window_nor_a_label_changes_the_reward():
    example = sheets()[0]
    assert scores(json.dumps([item | {"label": "type A"} for item in example.truth]), example)["reward"] == 1
    assert scores(json.dumps(example.truth[-1:]), example)["reward"] == pytest.approx(0.1)


def test_levels_raise_the_number_of_windows_to_about_300():
    counts = [fmean(len(scene.windows) for scene in scenes(level, 12)) for level in LEVELS]
    assert counts == sorted(counts) and counts[0] < 100 and 270 < counts[-1] < 350


@pytest.mark.parametrize("level", LEVELS)
def test_types_are_as_close_as_the_level_says(level):
    for scene in scenes(level, 40):
        counts = Counter(window.type for window in scene.windows)
        assert len(counts) == LEVELS[level].types
        assert min(a.differences(b) for a, b in combinations(counts, 2)) >= LEVELS[level].differences
        assert sum(map(scene.marked.type.looks_like, counts)) == LEVELS[level].look_alikes
        assert max(scene.sheet.size) == WIDTH


@pytest.mark.parametrize(("level", "decoys"), [(1, 1), (2, 1), (3, 1), (4, 1), (5, 3)])
def test_types_are_equally_common_but_for_those_a_pane_from_the_marked_one(level, decoys):
    for scene in scenes(level, 10):
        counts, marked = Counter(window.type for window in scene.windows), scene.marked.type
        for other, count in counts.items():
            panes_apart = abs(other.columns - marked.columns) + abs(other.rows - marked.rows)
            times = decoys if panes_apart == 1 and (other.head, other.mark) == (marked.head, marked.mark) else 1
            assert abs(count - times * counts[marked]) <= times


def test_a_look_alike_differs_by_one_column_one_row_or_the_mark():
    marked = WindowType(2, 2, "square", "left")
    for change in ({"columns": 3}, {"rows": 1}, {"mark": "none"}):
        assert marked.looks_like(marked._replace(**change))
    for change in ({}, {"rows": 4}, {"head": "arched"}, {"columns": 3, "mark": "up"}):
        assert not marked.looks_like(marked._replace(**change))


@pytest.mark.parametrize("level", LEVELS)
def test_size_and_colour_vary_within_a_type(level):
    sizes, colours = [], []
    for scene in scenes(level, 8):
        pieces = [piece for piece in scene.sheet.parts if piece.detail == scene.marked.type]
        sizes.append(len({(piece.box[2] - piece.box[0], piece.box[3] - piece.box[1]) for piece in pieces}))
        colours.append(len({piece.colour for piece in pieces}))
    assert min(sizes) > 1 and fmean(colours) > 1.8


def narrowest_difference(types, size, shift):
    """Draws each type in one box, and shrinks it as a sheet is to 1,024 pixels.

    Of any two, one has ink this far or farther from all the ink of the other.
    """
    inks = []
    for window_type in types:
        canvas = Image.new("L", ((size[0] + 14) // 3 * 3, (size[1] + 14) // 3 * 3))
        canvas.paste(window_masks(window_type, size)[1], (6 + shift[0], 6 + shift[1]))
        shrunk = canvas.resize([side * 1024 // WIDTH for side in canvas.size], Image.Resampling.LANCZOS)
        inks.append(np.asarray(shrunk) > 100)
    distances = np.array([ndimage.distance_transform_edt(~ink) for ink in inks])
    farthest = np.array([distances[:, ink].max(axis=1) for ink in inks])
    return np.maximum(farthest, farthest.T)[np.triu_indices(len(types), 1)].min()


@pytest.mark.parametrize("level", LEVELS)
def test_any_two_types_of_the_smallest_window_differ_by_3_pixels_at_1024(level):
    smallest = LEVELS[level].widths[0], LEVELS[level].heights[0]
    assert narrowest_difference(types_of(LEVELS[level]), smallest, (1, 1)) >= 3


@pytest.mark.slow
@pytest.mark.parametrize("level", LEVELS)
def test_any_two_types_differ_by_3_pixels_at_1024_in_other_sizes_and_places(level):
    widths, heights = LEVELS[level].widths, LEVELS[level].heights
    shifts = list(product(range(3), repeat=2))  # three pixels become two, so these are all that there are
    cases = list(product(product(widths, heights), shifts[::4]))
    if level == 5:  # its windows are the smallest, so every size is tried
        cases = list(product(product(range(widths[0], widths[1] + 1), range(heights[0], heights[1] + 1)), shifts))
    for size, shift in cases:
        assert narrowest_difference(types_of(LEVELS[level]), size, shift) >= 3, (size, shift)


def assert_the_pixels_show_the_plan(example):
    scene, image = example.question.scene, example.image
    read = baseline.read_windows(image, baseline.red_frame(image))
    planned = np.array([window.box for window in scene.windows]) * (image.size * 2) / (scene.sheet.size * 2)
    overlaps = pairwise_iou(planned, np.array(list(read), dtype=float))
    types = list(read.values())
    assert overlaps.max(axis=1).min() > 0.8
    assert [types[at] for at in overlaps.argmax(axis=1)] == [window.type for window in scene.windows]
    assert scores(baseline.answer(example.question.text, image), example)["label_reward"] == 1


def test_the_pixels_show_the_type_of_every_window_after_shrinking_to_1024():
    assert_the_pixels_show_the_plan(sheets(difficulty=5, max_size=1024)[0])


@pytest.mark.slow
@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("level", LEVELS)
def test_the_pixels_show_the_type_of_every_window_at_each_level_and_look(level, look):
    assert_the_pixels_show_the_plan(sheets(difficulty=level, look=look)[1])


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("shrink", [1, 0.4])
def test_the_frame_surrounds_the_marked_window_and_hides_no_object(level, shrink):
    for example in sheets(difficulty=level, size=6):
        scene = example.question.scene
        blank = Image.new("RGB", [round(side * shrink) for side in scene.sheet.size])
        frame = example.question.paint_marks(blank)
        assert blank.getbbox() is None
        left, top, right, bottom = frame.getbbox()
        [[x, y]] = example.info["marks"]
        assert abs((left + right) / 2 - x * shrink) <= 1.5 and abs((top + bottom) / 2 - y * shrink) <= 2.5
        for piece in scene.sheet.parts:
            if piece.kind in ("window", "door"):
                assert frame.crop([edge * shrink for edge in piece.box]).getbbox() is None


def test_the_picture_is_the_unmarked_one_with_the_frame_and_nothing_else_is_red():
    example = sheets(difficulty=1, look="scanned")[0]
    unmarked = example.question.unmarked()
    assert example.question.paint_marks(unmarked).tobytes() == example.image.tobytes() != unmarked.tobytes()
    assert baseline.red_frame(unmarked) is None and baseline.answer(example.question.text, unmarked).count("[]")


@pytest.mark.parametrize(
    ("arguments", "width"),
    [({}, 1536), ({"max_size": 640}, 640), ({"max_size": 4000}, 1536), ({"patch_size": 28}, 1512)],
)
def test_it_is_sent_at_1536_pixels_unless_max_size_is_given(arguments, width):
    example = sheets(difficulty=1, look="plain", **arguments)[0]
    assert example.image.width == width and example.score_options["image_size"] == list(example.image.size)


def test_a_run_records_the_size_that_is_sent_so_that_one_at_640_is_not_taken_for_it():
    benchmark = find("object-detection-vl")
    assert benchmark.open({"question": "match"}).arguments["max_size"] == 1536
    assert benchmark.open({"question": "match", "max_size": 640}).arguments["max_size"] == 640
    assert benchmark.open({"source": "builtin"}).config.max_size == 640


def test_too_small_a_size_gets_a_warning(caplog):
    sheets(difficulty=5, max_size=1024)
    sheets(difficulty=1, max_size=640)
    assert not caplog.text
    sheets(difficulty=[1, 5], max_size=640)
    assert "Raise max_size to 1024" in caplog.text


def test_it_needs_the_builtin_source_and_says_so(tmp_path, caplog):
    info = sheets(source="auto")[0].info
    assert (info["source"], info["fallback"], caplog.text) == ("builtin", False, "")
    for arguments in ({"source": "hub"}, {"source": tmp_path}, {"dataset_repo_id": "some/one"}):
        with pytest.raises(ValueError, match='source="builtin"'):
            sheets(**arguments)
    with pytest.raises(ValueError, match="only for windows"):
        sheets(labels=["window", "door"])


def test_levels_and_looks_mix_and_the_id_names_them():
    mixed = list(sheets(difficulty=[3, 5], look="mixed", size=40))
    assert {example.info["difficulty"] for example in mixed} == {3, 4, 5}
    assert {example.info["look"] for example in mixed} == set(LOOKS)
    alone = sheets(difficulty=mixed[7].info["difficulty"], look=mixed[7].info["look"])[7]
    assert (alone.id, alone.truth) == (mixed[7].id, mixed[7].truth)


def test_train_eval_and_seeds_share_no_sheet():
    parts = sheets(size=10), sheets("train", size=10), sheets(size=10, seed=1)
    assert len({json.dumps(example.truth) for part in parts for example in part}) == 30


def test_loading_plans_no_sheet(monkeypatch):
    monkeypatch.setattr(dense, "plan", None)
    train = sheets("train")
    assert train.split.is_costly and train[-1].id == "train-match-d3-s0-9999"


def test_an_own_prompt_can_state_the_rule_and_the_baseline_follows_its_box_format():
    assert "Size, proportions and colour never matter" in sheets()[0].question.text
    prompt = "Twins, on ${image_size}? ${type_rule} Boxes ${box_convention}"
    example = sheets(difficulty=1, prompt=prompt, box_format="xyxy_pixels")[0]
    assert example.question.text.startswith(f"Twins, on 1536x{example.image.height}? Two windows")
    assert scores(QUESTION.baseline(example.question.text, example.image), example)["reward"] > 0.98
    with pytest.raises(ValueError, match="box_convention"):
        QUESTION.baseline("Twins?", example.image)
    with pytest.raises(ValueError, match="unknown field"):
        sheets(prompt="Find ${labels}")


def test_the_trace_names_the_type_and_the_place_of_each_match():
    for example in sheets(difficulty=[1, 5], size=6):
        scene, trace = example.question.scene, QUESTION.trace(example)
        named = set()
        for building, line in re.findall(r"Building (\d+): (.*)", trace):
            for floor, places in re.findall(r"floor ?(\d*), no\. ([\d, ]+)", line):
                where = int(building) - 1, int(floor or 1) - 1
                row = sorted(window for window in scene.windows if (window.building, window.floor) == where)
                named.update(row[int(place) - 1] for place in places.split(","))
        assert named == set(scene.matches) and trace.endswith(f" {len(named)}.")
        assert f"{scene.marked.type.columns} by {scene.marked.type.rows} panes" in trace.splitlines()[0]


def test_the_preview_counts_the_windows_to_find():
    chosen = sheets(difficulty=1, size=1)
    [(_, caption)] = QUESTION.view().preview(chosen, 1)
    assert caption.endswith(f"\n{len(chosen[0].truth) - 1} to find")


@pytest.mark.slow
def test_the_card_names_the_type_and_counts_the_hits(tmp_path, no_charts):
    arguments = {"question": "match", "size": 1, "difficulty": 2}
    visgeo("run", "object-detection-vl", "-a", arguments, "-m", "baseline", "-o", tmp_path)
    info = find("object-detection-vl").examples(**arguments)[0].info
    words = f"The marked window has {info['window_type']}. {info['object_count']} hit, 0 missed, 0 extra."
    page = (tmp_path / "report.html").read_text()
    assert words in page
    [drawn] = set(re.findall(r'<image[^>]*"(data:image/png[^"]*)"', page))
    card = images.from_data_url(drawn)
    assert card.width == 1024 and baseline.red_frame(card) and len(drawn) < 150_000


@pytest.mark.slow
@pytest.mark.parametrize(("level", "bound"), [(1, 0.3), (3, 0.26), (5, 0.24)])
def test_knowing_every_box_but_no_type_earns_little(level, bound):
    earned = earnings(difficulty=level, look="mixed", size=40)
    assert max(earned.values()) < bound and earned["baseline-blind"] < bound - 0.07
    assert max(earned.values()) < earned["all windows"] + 0.02
