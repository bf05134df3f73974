"""Terrains and labyrinths: they are fair, and nothing lays one out before it is asked."""

import json
import threading
from collections import Counter
from itertools import islice, pairwise
from statistics import fmean

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw

import curvebench_hard
from curvebench_hard import examples, generator, tree_from_image
from curvebench_hard.config import EASY_REPO, HARD_SPLITS
from curvebench_hard.generator import winding
from curvebench_hard.generator.winding import inking, spacing, tracing
from curvebench_hard.generator.winding.levels import LEVELS
from tests.core.adapters.test_training import export, rows_of
from tests.support import data, fairness
from tests.support.commands import figures, saved_rows, vf_eval, visgeo
from tests.support.server import serve
from visgeo.adapters import trl
from visgeo.benchmark import find
from visgeo.examples import Question, image_url_in
from visgeo.trees import same_rooted, shape_name, tree_from_truth

NAME = "curvebench-hard"
EASIEST = {"split": "labyrinth", "difficulty": 1, "max_size": LEVELS["labyrinth"][0].smallest_side}


@pytest.fixture
def laid_out(monkeypatch):
    """The keys of the scenes that have been laid out."""
    keys, lay_out = [], winding.lay_out

    def recorded(key, is_allowed=None):
        keys.append(key)
        return lay_out(key, is_allowed)

    monkeypatch.setattr(winding, "lay_out", recorded)
    return keys


def numbers_of_eval(keys):
    return sorted(number for _, subset, _, _, number in keys if subset == "eval")


def shows_truth(image, example):
    return same_rooted(tree_from_truth(tree_from_image(image)), tree_from_truth(example.truth))


def assert_fair(example):
    image, curves = example.image, len(example.truth)
    ink = fairness.ink_in(image)
    assert image.size == (1344, 1344) and fairness.pieces(ink) == (curves, curves + 1)
    assert fairness.keeps_white(ink, [5]) == [True] and fairness.smallest_region(ink) > 100
    assert shows_truth(image, example) and shows_truth(image.resize((1024, 1024), Image.Resampling.LANCZOS), example)


@pytest.mark.parametrize(("split", "look"), [("terrain", "freehand"), ("labyrinth", "original")])
def test_the_hardest_pictures_are_fair(split, look):
    assert_fair(examples(split=split, difficulty=5, look=look)[0])


@pytest.mark.slow
@pytest.mark.parametrize("split", HARD_SPLITS)
@pytest.mark.parametrize(("level", "look"), [(1, "freehand"), (3, "original"), (5, "scanned")])
def test_other_levels_and_looks_are_fair(split, level, look):
    assert_fair(examples(split=split, difficulty=level, look=look, seed=7)[0])


def two_boxes(white):
    image = Image.new("L", (160, 80), 255)
    for left in (10, 61 + white):
        ImageDraw.Draw(image).rectangle((left, 10, left + 50, 70), outline=0, width=3)
    return image


def waisted_box(white):
    image = Image.new("L", (160, 80), 255)
    pen = ImageDraw.Draw(image)
    pen.rectangle((10, 10, 140, 70), outline=0, width=3)
    pen.rectangle((70, 10, 73, 67 - white), fill=0)
    return image


@pytest.mark.parametrize(("picture", "curves"), [(two_boxes, 2), (waisted_box, 1)])
def test_the_proof_and_the_measure_both_want_five_pixels_of_white(picture, curves):
    for white, is_fair in ((4, False), (5, True)):
        assert inking.is_roomy(picture(white), curves) == is_fair
        assert fairness.keeps_white(fairness.ink_in(picture(white)), [5]) == [is_fair]


def test_a_pinhole_in_a_stroke_is_not_fair():
    image = two_boxes(white=20)
    image.putpixel((11, 40), 255)
    assert not inking.is_roomy(image, 2)


def test_an_unfair_picture_is_drawn_again(monkeypatch):
    scene = winding.lay_out((0, "eval", "labyrinth", 1, 0))
    first, verdicts = winding.draw(scene, "freehand"), iter([False, True])
    monkeypatch.setattr(inking, "is_roomy", lambda image, curve_count: next(verdicts))
    assert winding.draw(scene, "freehand") != first


def test_contours_and_their_nesting():
    y, x = np.mgrid[-20:21, -20:41]
    crater = 3 - np.abs(np.hypot(x, y) - 10)
    hill = 4 - np.hypot(x - 30, y)
    curves = tracing.contours(np.maximum(crater, hill), 0.1)
    assert sorted(map(tracing.area, curves)) == pytest.approx(np.pi * np.array([3.9, 7.1, 12.9]) ** 2, rel=0.02)
    assert tracing.nesting(curves) == [-1, 0, 1, 0]


def test_curves_that_nearly_touch_are_spread_apart():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    circle = 50 * np.column_stack([np.cos(angles), np.sin(angles)])
    left, right = map(shapely.LinearRing, spacing.spread([circle, np.add(circle, [102, 0])], gap=11))
    assert 10.5 < left.distance(right) < 13


@pytest.mark.parametrize("split", HARD_SPLITS)
def test_pictures_keep_to_their_level_and_levels_rise(split):
    counts = []
    for difficulty, level in enumerate(LEVELS[split], start=1):
        info = examples(split=split, difficulty=difficulty)[1].info
        assert (info["category"], info["difficulty"]) == (split, difficulty)
        assert level.fewest <= info["curve_count"] <= level.most and info["depth"] >= level.least_depth > 3
        counts.append(info["curve_count"])
    assert len(counts) == 5 and counts[0] < counts[2] < counts[4]
    for easier, harder in pairwise(LEVELS[split]):
        assert easier.grain > harder.grain and easier.gap >= harder.gap >= 11


def test_every_look_and_size_shows_the_same_tree():
    truth = examples(split="labyrinth", difficulty=1)[2].truth
    pictures = set()
    for look in generator.LOOKS:
        example = examples(**EASIEST, look=look)[2]
        assert (
            example.truth == truth
            and example.image.size == (EASIEST["max_size"],) * 2
            and shows_truth(example.image, example)
        )
        assert example.image_bytes == examples(**EASIEST, look=look)[2].image_bytes
        pictures.add(example.image_bytes)
    assert len(pictures) == 3


@pytest.mark.parametrize(("split", "needed"), [("terrain", 768), ("labyrinth", 640), (["maze", "terrain"], 960)])
def test_a_level_that_cannot_fit_is_refused(split, needed):
    with pytest.raises(ValueError, match=f"Difficulty 5 does not fit in max_size=512. Raise that to {needed},"):
        examples(split=split, difficulty=[1, 5], max_size=512)


@pytest.mark.slow
@pytest.mark.parametrize("split", HARD_SPLITS)
def test_every_level_fits_its_smallest_size(split):
    for difficulty, level in enumerate(LEVELS[split], start=1):
        example = examples(split=split, difficulty=difficulty, look="scanned", max_size=level.smallest_side)[0]
        assert example.image.width == level.smallest_side and shows_truth(example.image, example)


def test_they_are_drawn_only_when_they_are_named(laid_out):
    def categories(split):
        return Counter(example.id.split("-")[1] for example in examples(source="builtin", split=split))

    assert categories("combined") == generator.PUBLISHED_SIZES
    assert categories(["combined", "terrain"]) == generator.PUBLISHED_SIZES | {"terrain": 100}
    assert categories(["labyrinth", "maze"]) == {"maze": 100, "labyrinth": 100}
    assert not laid_out and not examples(source="builtin").split.is_costly
    with pytest.raises(ValueError, match="Did you mean 'labyrinth'"):
        examples(source="builtin", split="labyrint")


def test_auto_means_builtin_and_the_hub_is_refused(caplog):
    info = examples(split=["terrain", "maze"]).info
    assert (info["source"], info["fallback"], caplog.text) == ("builtin", False, "")
    for hub in ({"source": "hub"}, {"revision": "main"}, {"dataset_repo_id": EASY_REPO}):
        with pytest.raises(ValueError, match="no split 'terrain', which is only generated. Set source=\"builtin\""):
            examples(split="terrain", **hub)


def test_a_users_own_split_may_have_such_a_name(tmp_path):
    data.write(tmp_path / "terrain/a.png", data.circles())
    (example,) = examples(source=tmp_path, split="terrain")
    assert example.image.size == data.circles().size
    assert not examples("train", source=tmp_path, split="terrain").split.is_costly


def test_held_out_trees_are_not_in_train():
    for subset in ("eval", "train"):
        for example in examples(subset, **EASIEST, holdout="trees", size=3):
            assert (int(shape_name(tree_from_truth(example.truth)), 16) % 3 == 0) == (subset == "eval")


@pytest.mark.slow
@pytest.mark.parametrize("split", HARD_SPLITS)
def test_trees_vary_so_that_no_constant_reply_pays(split, laid_out):
    loaded = find(NAME).open({"split": split, "difficulty": 1, "size": 30})
    scenes = list(loaded.examples())
    assert fmean(loaded.blind_on(example)["reward"] for example in scenes) < 0.1
    assert len({shape_name(tree_from_truth(example.truth)) for example in scenes}) >= 29
    assert len(laid_out) == 30 + 32


def test_the_worked_answer_places_every_region():
    example = examples(**EASIEST)[0]
    assert example.worked_answer.count("%, y ") == len(example.truth)
    assert curvebench_hard.score(example.worked_answer, example.truth)["reward"] == 1


@pytest.mark.parametrize("question", ["count", "depth", "same_region"])
def test_the_baseline_answers_the_other_questions(question, laid_out):
    loaded = find(NAME).open({"split": "terrain", "difficulty": 1, "max_size": 512, "question": question})
    example = loaded.examples()[0]
    assert not laid_out
    reply = loaded.question.baseline(example.question.text, example.image)
    assert curvebench_hard.score(reply, example.truth, **example.score_options)["reward"] == 1 and len(laid_out) == 1


def test_check_lays_nothing_out(laid_out):
    printed = visgeo("check", NAME, "-a", {"split": "terrain"})
    assert "100 examples" in printed and "10,000 examples" in printed and "0 error(s), 0 warning(s)" in printed
    assert not laid_out


def test_a_preview_and_a_dataset_for_trl_lay_out_what_they_show(tmp_path, laid_out):
    visgeo("preview", NAME, "-a", EASIEST, "-n", 2, "-o", tmp_path / "sheet.png")
    assert Image.open(tmp_path / "sheet.png").width > 320 and numbers_of_eval(laid_out) == [0, 1]
    rows = trl.dataset(NAME, **EASIEST)
    assert len(rows) == 10_000 and len(laid_out) < 6
    assert json.loads(rows[7]["truth"]) == examples("train", **EASIEST)[7].truth


def assert_all_right(folder, count):
    (report,) = figures(folder)
    assert report["metrics"]["reward"]["mean"] == 1 and report["by_category"]["labyrinth"]["examples"] == count


def assert_page_shows_cards(folder, tmp_path):
    visgeo("report", folder, "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "True tree" in page and "Predicted tree" in page and "filled in" not in page


def from_pixels(request):
    return curvebench_hard.baseline.answer(request.text, request.image)


@pytest.mark.slow
def test_visgeo_run_lays_out_each_example_once(tmp_path, laid_out):
    visgeo("run", NAME, "-a", EASIEST, "-m", "baseline", "-n", 3, "-r", 2, "-o", tmp_path / "runs")
    assert numbers_of_eval(laid_out) == [0, 1, 2]
    assert_all_right(tmp_path / "runs", 3)
    assert_page_shows_cards(tmp_path / "runs", tmp_path)


@pytest.mark.slow
def test_vf_eval_lays_out_each_example_once_and_off_its_event_loop(tmp_path, laid_out, monkeypatch):
    threads, lay_out = set(), winding.lay_out
    monkeypatch.setattr(winding, "lay_out", lambda *key: threads.add(threading.current_thread()) or lay_out(*key))
    environment = curvebench_hard.load_environment(**EASIEST)
    assert (len(environment.get_dataset()), len(environment.get_eval_dataset()), laid_out) == (10_000, 100, [])
    folder = vf_eval(NAME, tmp_path, EASIEST, n=2, r=3)
    assert numbers_of_eval(laid_out) == [0, 1] and len(laid_out) == 2 + 32
    assert threading.main_thread() not in threads
    assert [json.loads(row["answer"]) for row in saved_rows(folder)[::3]] == [e.truth for e in examples(**EASIEST)[:2]]
    assert_all_right(folder, 2)


@pytest.mark.slow
def test_v1_lays_out_each_task_as_it_is_taken(laid_out):
    taskset = curvebench_hard.Taskset(curvebench_hard.TasksetConfig(**EASIEST))
    tasks = list(islice(taskset.load(), 2))
    assert numbers_of_eval(laid_out) == [0, 1]
    assert [json.loads(task.data.answer) for task in tasks] == [example.truth for example in examples(**EASIEST)[:2]]


@pytest.mark.slow
def test_inspect_lays_out_each_example_once(tmp_path, laid_out, monkeypatch):
    import inspect_ai

    from visgeo.adapters.inspect_ai import register

    monkeypatch.setenv("LOCAL_API_KEY", "none")
    task = register(find(NAME), "curvebench_hard")(**EASIEST)
    assert len(task.dataset) == 100 and not laid_out
    with serve(from_pixels) as server:
        inspect_ai.eval(task, "openai-api/local/m", server.url, log_dir=str(tmp_path / "logs"), display="none", limit=2)
    assert numbers_of_eval(laid_out) == [0, 1]
    asked = {(request.text, request.image_url) for request in server.requests}
    assert asked == {(e.question.text, image_url_in(e.messages()[0]["content"])) for e in examples(**EASIEST)[:2]}
    assert_all_right(tmp_path / "logs", 2)
    assert_page_shows_cards(tmp_path / "logs", tmp_path)


@pytest.mark.slow
def test_inspect_fills_in_a_costly_question_that_has_no_picture(tmp_path, monkeypatch):
    import inspect_ai

    from visgeo.adapters.inspect_ai import register

    monkeypatch.setenv("LOCAL_API_KEY", "none")
    monkeypatch.setattr("curvebench_hard.generated.ask", lambda edges, *_, **facts: Question("Guess.", edges))
    task = register(find(NAME), "curvebench_hard")(**EASIEST, size=1)
    with serve(lambda request: "No.") as server:
        inspect_ai.eval(task, "openai-api/local/m", server.url, log_dir=str(tmp_path), display="none")
    assert [request.text for request in server.requests] == ["Guess."]


@pytest.mark.slow
def test_an_export_holds_the_same_examples(tmp_path):
    arguments = EASIEST | {"size": 2}
    folder = export(tmp_path / "export", NAME, arguments)
    assert len(rows_of(folder)) == 4
    for subset in ("eval", "train"):
        for stored, made in zip(examples(subset, source=folder), examples(subset, **arguments), strict=True):
            assert (stored.id, stored.truth, stored.image_bytes) == (made.id, made.truth, made.image_bytes)
    assert "0 of 2 eval pictures" in visgeo("check", NAME, "-a", arguments, "--against", folder)
