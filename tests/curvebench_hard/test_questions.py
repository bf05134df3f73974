"""The questions beside `tree`: their truth, their scores, and what they do with users' drawings."""

import json
from collections import Counter
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps
from scipy.stats import chisquare

from curvebench_hard import examples, generator, score
from curvebench_hard.benchmark import BENCHMARK
from tests.support import data
from tests.support.commands import figures, visgeo
from tests.support.saved_runs import save_run
from visgeo import images
from visgeo.errors import VisgeoError
from visgeo.runs.reading import find_runs
from visgeo.trees import same_rooted, tree_from_truth

MARKED = ("depth", "same_region", "parents")
SMALL = {"source": "builtin", "difficulty": 1, "max_size": 256}
EDGES = [[2, 1], [0, 2], [2, 3], [0, 4]]


def baseline_reward(example):
    reply = BENCHMARK.question_in(example.score_options).baseline(example.question.text, example.image)
    return score(reply, example.truth, **example.score_options)["reward"]


@pytest.mark.parametrize(
    ("lines", "reward"),
    [
        ("1 2\n2 0\n3 2\n4 0", 1),
        ("4\n4 0\n3 -> 2\n- 02, 0\n1: 2", 1),
        ("9\n1 2\n2 0\n3 2\n4 0\n0 0", 1),  # a wrong count is passed over too
        ("4 1 2 2 0 3 2 4 0", 1),
        ("1 2\n1 2\n2 0\n3 2\n4 0", 1),
        ("2 1\n0 2\n2 3\n0 4", 0),  # the parent first
        ("1 0\n2 0\n3 0\n4 0", 2 / 4),
        ("1 2", 1 / 4),
        ("1 2\n1 0\n2 0\n3 2\n4 0", 3 / 4),  # two parents
        ("1 2\n2 0\n3 2\n4 0\n5 0\n5 1\n6 0", 4 / 6),
        ("\n".join(f"{child} {parent}" for child in range(1, 5) for parent in range(5)), 0),
    ],
)
def test_parents_pays_right_regions_over_all_regions(lines, reward):
    assert score(f"<answer>\n{lines}\n</answer>", EDGES, question="parents") == {
        "reward": pytest.approx(reward),
        "parent_accuracy": pytest.approx(reward),
        "all_parents_right": float(reward == 1),
        "format_reward": 1,
    }


@pytest.mark.parametrize("reply", ["<answer>4</answer>", "1 2\n2 0", "<answer>child parent</answer>"])
def test_parents_reads_no_answer_without_a_line_in_a_block(reply):
    assert not any(score(reply, EDGES, question="parents").values())


@given(st.lists(st.tuples(st.integers(1, 7), st.integers(0, 7)), min_size=1, max_size=12), st.randoms())
def test_parents_agrees_with_a_plain_count_in_any_order(pairs, rng):
    right = sum({given for own, given in pairs if own == child} == {parent} for parent, child in EDGES)
    expected = right / (4 + len({child for child, _ in pairs if child > 4}))
    rng.shuffle(pairs)
    reply = "<answer>" + "\n".join(f"{child} {parent}" for child, parent in pairs) + "</answer>"
    assert score(reply, EDGES, question="parents")["reward"] == pytest.approx(expected)


@pytest.mark.parametrize(("answer", "exact", "graded"), [(10, 1, 1), (9, 0, 0.9**4), (20, 0, 0.5**4), (-10, 0, 0)])
def test_a_near_count_earns_only_with_partial_credit(answer, exact, graded):
    reply = f"<answer>{answer}</answer>"
    assert score(reply, 10, question="count")["reward"] == exact
    assert score(reply, 10, question="count", partial_credit=True)["reward"] == pytest.approx(graded)
    assert score(reply, 10, question="depth", partial_credit=True)["reward"] == exact


def test_a_count_over_the_limit_earns_nothing_as_under_tree():
    rewards = [score(count, 10, question="count", partial_credit=True)["reward"] for count in ("10000", "10001")]
    assert rewards[0] > 0 and rewards[1] == 0


def test_truth_is_fair_and_known_without_drawing(monkeypatch):
    monkeypatch.setattr(generator, "draw_proved", lambda *_: pytest.fail("A picture was drawn."))
    scenes, count, depth, same, parents = (
        list(examples(source="builtin", size=900, question=name)) for name in ("tree", "count", *MARKED)
    )
    assert [example.truth for example in count] == [len(scene.truth) for scene in scenes]
    assert fmean(example.truth for example in same) == pytest.approx(0.5, abs=0.05)
    of_depth_4 = Counter(dot.truth for dot, scene in zip(depth, scenes, strict=True) if scene.facts["depth"] == 4)
    assert sorted(of_depth_4) == [0, 1, 2, 3, 4] and chisquare(list(of_depth_4.values())).pvalue > 0.01
    parent_is_lower = []
    for numbered, scene in zip(parents, scenes, strict=True):
        assert same_rooted(tree_from_truth(numbered.truth), tree_from_truth(scene.truth))
        parent_is_lower += [parent < child for parent, child in numbered.truth if parent]
    assert fmean(parent_is_lower) == pytest.approx(0.5, abs=0.03)


def test_count_sends_the_picture_as_it_is():
    scene, count = (examples(**SMALL, look="scanned", question=name)[0] for name in ("tree", "count"))
    assert count.image_bytes == scene.image_bytes and "marks" not in count.info


@pytest.mark.parametrize("question", ["count", *MARKED])
def test_the_baseline_gets_every_look_right_from_the_pixels(question):
    assert {baseline_reward(example) for example in examples(**SMALL, look="mixed", size=12, question=question)} == {1}


def test_the_blind_baseline_gives_every_number_the_parent_0(tmp_path, no_charts):
    arguments = SMALL | {"question": "parents", "size": 6}
    visgeo("run", "curvebench-hard", "-a", arguments, "-m", "baseline-blind", "-o", tmp_path)
    shares = [fmean(parent == 0 for parent, _ in example.truth) for example in examples(**arguments)]
    (run,) = figures(tmp_path)
    assert run["metrics"]["reward"]["mean"] == run["blind_floor"]["mean"] == pytest.approx(fmean(shares))


def test_the_tables_count_high_and_low_answers(tmp_path):
    def answer(example, index, _):
        return ("No idea.", str(example.truth + 1), str(example.truth), str(example.truth - 1))[index % 4]

    arguments = {"question": "count", "size": 40, "difficulty": 1}
    (run,) = figures(save_run(tmp_path, "curvebench-hard", arguments, answer, with_image=False))
    of_four = [index % 4 for index, example in enumerate(examples(source="builtin", **arguments)) if example.truth == 4]
    row = run["by_true_number"]["4"]
    assert row["examples"] == len(of_four)
    shares = [row[name]["mean"] for name in ("too_high", "right", "too_low")]
    assert shares == pytest.approx([of_four.count(kind) / len(of_four) for kind in (1, 2, 3)])
    assert sum(row["examples"] * row["reward"]["mean"] for row in run["by_category"].values()) == pytest.approx(10)


@pytest.mark.parametrize(
    ("question", "reply", "words"),
    [
        ("count", "99", "Answer: 99."),
        ("depth", "No idea.", "Answer: none."),
        ("same_region", "yes", "Answer: yes."),
        ("parents", "<answer>1 77</answer>", "answer: 77"),
    ],
)
def test_a_card_shows_the_answer_on_the_picture_and_keeps_the_marks_in_colour(question, reply, words, tmp_path):
    save_run(tmp_path, "curvebench-hard", SMALL | {"question": question, "size": 1}, lambda *_: reply)
    (run,) = find_runs([tmp_path])
    [(_, _, rollout)] = run.lines()
    [drawing] = BENCHMARK.questions[question].view().card(rollout).drawings
    assert any(words in mark.text for mark in drawing.marks)
    for point in rollout.facts.get("marks", ()):
        shown = np.asarray(images.as_seen(drawing.image).crop((*np.subtract(point, 4), *np.add(point, 5))), int)
        assert np.ptp(shown, axis=2).max() > 100


@pytest.mark.parametrize("question", ["count", "same_region", "parents"])
def test_tints_show_on_black_paper_and_leave_the_marks_as_they_are(question, tmp_path):
    data.circles(ink="white", paper="black").save(tmp_path / "dark.png")
    [example] = examples(source=tmp_path, question=question)
    shown = BENCHMARK.questions[question].view().with_truth(example.image, example.facts.get("marks", ()))
    before, after = np.asarray(example.image), np.asarray(shown)
    is_paper = ~before.any(axis=2)
    assert (after[is_paper].max(axis=1) > 100).mean() > 0.05
    assert np.array_equal(after[~is_paper], before[~is_paper])


@pytest.mark.parametrize(("question", "words"), [("tree", "1 curve, depth 1"), ("count", "1 curve")])
def test_a_preview_says_one_curve_in_the_singular(question, words, tmp_path):
    data.circles([(100, 100, 50)]).save(tmp_path / "one.png")
    [(_, caption)] = BENCHMARK.questions[question].view().preview(examples(source=tmp_path, question=question), 1)
    assert caption == f"one.png\n{words}"


@pytest.fixture
def drawings(tmp_path):
    data.circles(scale=2).save(tmp_path / "good.png")
    data.circles(scale=2, ink=(237, 28, 36)).save(tmp_path / "red ink.png")
    data.circles(scale=2).save(tmp_path / "mislabelled.png")
    (tmp_path / "mislabelled.json").write_text(json.dumps({"tree": [[0, 1]]}))
    return tmp_path


@pytest.mark.parametrize("question", MARKED)
def test_a_drawing_whose_pixels_give_another_tree_is_left_out_with_a_warning(question, drawings, caplog):
    asked = examples(source=drawings, question=question)
    assert len(asked) == 2 and {baseline_reward(example) for example in asked} == {1}
    assert f"left out of the question '{question}', since its pixels don't give its labelled tree" in caplog.text
    assert len(examples(source=drawings, question="count")) == 3


@pytest.mark.parametrize(("paper", "counts"), [((225, 30, 40), [1, 1]), ((30, 90, 220), [2, 1]), ("black", [2, 2])])
def test_a_drawing_on_which_a_dot_could_not_be_seen_is_left_out(paper, counts, tmp_path, caplog):
    data.circles().save(tmp_path / "good.png")
    ImageOps.colorize(data.circles().convert("L"), "white", paper).save(tmp_path / "coloured.png")
    assert [len(examples(source=tmp_path, question=name)) for name in ("depth", "same_region")] == counts
    assert ("its paper has nearly the colour of a mark" in caplog.text) == (1 in counts)


def test_a_damaged_picture_is_named_under_a_marked_question(tmp_path):
    rows = data.curve_rows({"maze": 2})
    rows[1]["image"] = {"bytes": b"junk", "path": None}
    with pytest.raises(VisgeoError, match=r"^maze/1\.png: This is not an image"):
        examples(source=data.write_parquet(tmp_path / "rows.parquet", rows), question="depth")


def test_the_error_for_no_examples_points_at_those_left_out(tmp_path):
    Image.new("L", (200, 200), 255).save(tmp_path / "blank.png")
    with pytest.raises(VisgeoError, match="left out, mend those or ask another question"):
        BENCHMARK.open({"source": str(tmp_path), "question": "same_region"}).nonempty("eval")
    assert len(BENCHMARK.open({"source": str(tmp_path), "question": "count"}).nonempty("eval")) == 1


def test_a_drawing_in_a_tight_frame_takes_two_dots(tmp_path):
    framed = data.circles()
    ImageDraw.Draw(framed).rectangle((1, 1, framed.width - 2, framed.height - 2), outline="black", width=2)
    for number in range(4):
        framed.save(tmp_path / f"{number}.png")
    asked = examples(source=tmp_path, question="same_region")
    assert [baseline_reward(example) for example in asked] == [1] * 4
    assert {example.truth for example in asked} == {0, 1}


def test_a_blank_page_has_a_depth_but_no_pair_and_no_numbers(tmp_path, caplog):
    Image.new("RGB", (200, 200), "white").save(tmp_path / "blank.png")
    data.circles().save(tmp_path / "good.png")
    assert [len(examples(source=tmp_path, question=name)) for name in MARKED] == [2, 1, 1]
    assert "since it has no curve" in caplog.text


@pytest.mark.parametrize("question", MARKED)
def test_a_photo_that_is_sent_as_a_jpeg_keeps_readable_marks(question, tmp_path, monkeypatch):
    photo = Image.fromarray(np.random.default_rng(0).integers(228, 244, (700, 700, 3), np.uint8))
    for inset in (40, 160, 175):
        ImageDraw.Draw(photo).ellipse((inset, inset, 700 - inset, 700 - inset), outline="black", width=4)
    photo.save(tmp_path / "photo.png")
    monkeypatch.setattr("visgeo.images.MAX_ENCODED_BYTES", 400_000)
    (example,) = examples(source=tmp_path, question=question)
    assert example.image_bytes.startswith(b"\xff\xd8") and baseline_reward(example) == 1


def test_an_own_prompt_keeps_the_marks_and_may_name_the_number_of_regions():
    own, usual = (examples(**SMALL, question="parents", **more)[0] for more in ({"prompt": "${region_count}?"}, {}))
    assert own.question.text == f"{len(own.truth)}?" and own.image_bytes == usual.image_bytes


def test_only_the_generated_terrains_refuse_parents():
    check, arguments = BENCHMARK.questions["parents"].check, {"question": "parents", "split": "terrain"}
    assert check(BENCHMARK.config.parse(arguments | {"dataset_repo_id": "someone/maps"})) is None
    with pytest.raises(ValueError, match="no room for a number"):
        check(BENCHMARK.config.parse(arguments))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"question": "count", "scoring": "published"}, "grades trees only"),
        ({"question": "parents", "split": "labyrinth"}, "no room for a number"),
        ({"question": "parent"}, "Did you mean 'parents'"),
    ],
)
def test_arguments_that_do_not_suit_a_question_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        examples(source="builtin", **arguments)
