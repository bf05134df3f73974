"""The changes that turn a wrong tree into the true one, their words, and their places in the picture."""

import itertools
import random
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

import curvebench_hard
import visgeo as package
from curvebench_hard.mistakes import search
from curvebench_hard.mistakes.card import mistake_card
from curvebench_hard.mistakes.changes import correct
from curvebench_hard.mistakes.wording import put_into_words
from curvebench_hard.prompt import write_answer
from curvebench_hard.regions import find_regions
from curvebench_hard.view import CurveView
from tests.support.commands import ROOT, visgeo
from tests.support.tree_changes import (
    applied,
    as_parents,
    moved,
    random_tree,
    with_a_mistake,
    with_extra,
    without,
)
from visgeo import images
from visgeo.runs.reading import find_runs
from visgeo.trees import children_of, edges_of, same_rooted, shape_name, tree_from_truth

trees = st.builds(random_tree, st.randoms(use_true_random=True), st.integers(0, 25))


def words(answer, truth):
    return put_into_words(correct(answer, truth).changes, truth)


def all_trees(most):
    found = {}
    for curves in range(most + 1):
        for parents in itertools.product(*map(range, range(1, curves + 1))):
            found.setdefault(shape_name([-1, *parents]), [-1, *parents])
    return list(found.values())


def single_mistakes(truth):
    for curve in range(1, len(truth)):
        yield without(truth, curve)
        yield from filter(None, (moved(truth, curve, region) for region in range(len(truth))))
    for region, children in enumerate(children_of(truth)):
        for count in range(len(children) + 1):
            for around in itertools.combinations(children, count):
                yield with_extra(truth, region, around)


@settings(max_examples=60, deadline=None)
@given(trees, trees)
def test_the_changes_turn_any_answer_into_the_truth(answer, truth):
    correction = correct(answer, truth)
    assert applied(answer, correction) == as_parents(truth)
    assert bool(correction.changes) != same_rooted(answer, truth)
    wording = put_into_words(correction.changes, truth)
    said = re.findall(r"\((0)\)|[Cc]urves? (\d+)(?:, (\d+))?(?: and (\d+))?", " ".join(wording.lines))
    assert {int(number) for numbers in said for number in numbers if number} == set(wording.numbers.values())


def test_every_single_mistake_in_every_small_tree_takes_one_change():
    small = all_trees(6)
    assert len(small) == 85
    for truth in small:
        for answer in {shape_name(tree): tree for tree in single_mistakes(truth)}.values():
            correction = correct(answer, truth)
            assert len(correction.changes) == (not same_rooted(answer, truth))
            assert applied(answer, correction) == as_parents(truth)


@pytest.mark.parametrize(("kind", "change"), [("missing", "add"), ("invented", "remove"), ("moved", "move")])
def test_a_single_mistake_among_100_curves_takes_one_change(kind, change):
    rng = random.Random(kind)
    for _ in range(20):
        truth = random_tree(rng, 100)
        answer = with_a_mistake(rng, truth, kind)
        assert [one.kind for one in correct(answer, truth).changes] == [change] * (not same_rooted(answer, truth))


def test_three_mistakes_seldom_take_more_than_three_changes():
    rng, longer = random.Random(0), 0
    for _ in range(200):
        truth = random_tree(rng, 30)
        answer = with_a_mistake(rng, with_a_mistake(rng, with_a_mistake(rng, truth)))
        longer += len(correct(answer, truth).changes) > 3
    assert longer <= 10


@pytest.mark.parametrize("answer", [[-1, *range(10_000)], [-1] + [0] * 10_000, [-1], [-1, *range(400)], "random"])
def test_an_absurd_answer_gets_a_bounded_search_and_a_short_list(monkeypatch, answer):
    rng, states = random.Random(1), []
    truth = random_tree(rng, 100)
    answer = random_tree(rng, 100) if answer == "random" else answer
    steps = search._State.best_steps
    monkeypatch.setattr(search._State, "best_steps", lambda state: states.append(state) or steps(state))
    card = mistake_card(answer, truth, None)
    assert len(states) <= (30 if len(answer) <= 401 else 0) and len(card.steps) <= 7
    count = int(re.search(r"([\d,]+) changes", card.text)[1].replace(",", ""))
    left = sum(map(int, re.findall(r"\d+", card.steps[-1].replace(",", ""))))
    assert count == len(card.steps) - 1 + left >= abs(len(answer) - len(truth))
    assert ("too large to draw" in card.text) == (len(answer) > 250)


TRUTH = [-1, 0, 0, 1, 1, 3]  # a bare curve, and one that holds a pair of concentric curves and a bare one


@pytest.mark.parametrize(
    ("answer", "line", "numbers"),
    [
        (
            with_extra(TRUTH, 0, [1, 2]),
            "Remove curve A, which is invented. The answer has it in the outside (0), around everything there.",
            {0: 0},
        ),
        (
            with_extra(TRUTH, 0, [1]),
            "Remove curve A, which is invented. The answer has it just around curve 1.",
            {1: 1},
        ),
        (without(TRUTH, 1), "Add curve 1, which is missing. It goes around 2 of the answer's curves.", {1: 1}),
        (without(TRUTH, 2), "Add curve 1, which is missing.", {2: 1}),
        (moved(TRUTH, 2, 1), "Move curve 1 from curve 2 into the outside (0).", {2: 1, 1: 2, 0: 0}),
        (
            moved(TRUTH, 1, 2),
            "Move curve 1, with what lies inside it, from curve 2 into the outside (0).",
            {1: 1, 2: 2, 0: 0},
        ),
    ],
)
def test_the_words_name_the_curves_concerned(answer, line, numbers):
    wording = words(answer, TRUTH)
    assert (wording.lines, wording.numbers, wording.stand_ins) == ([line], numbers, {})


def test_a_curve_that_the_answer_leaves_empty_is_not_said_to_move_with_its_contents():
    lines = words([-1, 0, 0, 0, 0], [-1, 0, 1, 2, 3]).lines
    assert len(lines) == 3 and not [line for line in lines if "inside it" in line]


def test_the_place_of_a_missing_curve_is_open_exactly_where_others_would_give_the_same_answer():
    for truth in all_trees(6):
        for curve in range(1, len(truth)):
            answer = without(truth, curve)
            fitting = {node for node in range(1, len(truth)) if same_rooted(without(truth, node), answer)}
            wording = words(answer, truth)
            assert wording.labels.keys() == fitting
            doubt = f"Curve 1 is one of {len(fitting)} that fit equally well."
            assert wording.lines[0].endswith(doubt) == (len(fitting) > 1) == ("one of" in wording.lines[0])


def test_other_open_places_are_said_and_settled_ones_are_not():
    three = [-1, 0, 0, 0]
    assert words(with_extra(three, 1, []), three).lines[0].endswith("Curve 1 is one of 3 that fit equally well.")
    assert (
        words(moved(three, 1, 2), three)
        .lines[0]
        .endswith("Curve 1 is one of 3 that fit equally well. Curve 2 is one of 2.")
    )
    assert words([-1], three).stand_ins == {}


def assert_shown(card, image, nodes):
    """The picture tints exactly these `nodes` of its pixels' tree, and their tags point into them."""
    drawing, regions = card.drawings[0], find_regions(image)
    small = np.asarray(Image.fromarray(regions.labels).resize(drawing.size, Image.Resampling.NEAREST))
    node_at = regions.node_of_label[small]
    plain = np.asarray(image.convert("RGB").resize(drawing.size, Image.Resampling.LANCZOS), int)
    change = np.abs(np.asarray(images.as_seen(drawing.image).convert("RGB"), int) - plain).max(axis=2)
    tinted = {node for node in np.unique(node_at[node_at >= 0]).tolist() if np.median(change[node_at == node]) > 16}
    assert tinted == set(nodes)
    starts = {mark.at[2:]: mark.at[:2] for mark in drawing.marks if mark.shape == "line"}
    pointed = {}
    for tag in (mark for mark in drawing.marks if mark.shape == "tag"):
        x, y = starts.get(tag.at[:2], tag.at[:2])
        pointed[int(node_at[int(y), int(x)])] = tag.text
    assert pointed.keys() <= set(nodes)
    return pointed


def assert_missing_curve_is_found(example):
    tree = find_regions(example.image).tree
    answer = without(tree, len(tree) // 2)
    fitting = [node for node in range(1, len(tree)) if same_rooted(without(tree, node), answer)]
    card = mistake_card(answer, tree_from_truth(example.truth), example.image)
    assert list(assert_shown(card, example.image, fitting).values()).count("1") == 1
    assert card.steps[0].startswith("Add curve 1") and "1" in [mark.text for mark in card.drawings[1].marks]


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [*({"look": look} for look in ("original", "freehand", "scanned")), {"split": ["terrain", "labyrinth"]}],
)
def test_the_mistake_is_tinted_in_every_kind_of_picture(arguments):
    for example in curvebench_hard.examples(source="builtin", **arguments)[: 4 if "look" in arguments else 2]:
        assert_missing_curve_is_found(example)


def drawing():
    image = Image.new("RGB", (500, 300), "white")
    for box in ((20, 20, 280, 280), (60, 90, 170, 200), (330, 80, 470, 220)):
        ImageDraw.Draw(image).ellipse(box, outline="black", width=3)
    return image


@pytest.mark.parametrize("image", [drawing(), ImageOps.invert(drawing())])
def test_a_move_has_the_same_numbers_in_the_words_the_picture_and_both_trees(image):
    card = mistake_card([-1, 0, 0, 0], [-1, 0, 0, 2], image)
    assert (card.text, card.steps) == (
        "One change makes the answer right:",
        ["Move curve 1 from the outside (0) into curve 2."],
    )
    assert assert_shown(card, image, [0, 1, 3]) == {0: "0", 3: "1", 1: "2"}
    tags = [{(mark.text, mark.colour) for mark in one.marks if mark.shape == "tag"} for one in card.drawings]
    assert tags[0] == tags[1] == tags[2]


def test_one_curve_around_everything_marks_just_that_curve():
    card = mistake_card([-1, 0, 1, 1, 2], [-1, 0, 0, 1], drawing())
    marked = [
        [(mark.shape, mark.text) for mark in one.marks if mark.style in ("miss", "extra")] for one in card.drawings
    ]
    assert marked == [[], [], [("line", ""), ("dot", ""), ("tag", "A")]]


def test_where_the_pixels_give_another_tree_the_words_stay_and_nothing_is_tinted():
    card = mistake_card([-1, 0], [-1, 0, 0, 1, 1], drawing())
    assert "don't give its labelled tree" in card.text and len(card.steps) == 3
    assert not card.drawings[0].marks and "1" in [mark.text for mark in card.drawings[1].marks]
    assert "does not hold the picture" in mistake_card([-1], [-1, 0], None).text


@pytest.mark.parametrize("run", ["0.1.0/runs/curvebench-hard", "0.2.0/runs/own-curvebench-hard"])
def test_a_run_of_an_older_release_gets_its_mistake_tinted(run):
    (saved,) = find_runs([ROOT / "tests/releases" / run])
    rollout = saved.rollout_at(next(iter(saved.lines()))[0])
    truth = tree_from_truth(rollout.truth)
    reply = write_answer(edges_of(with_extra(truth, 0, [])))
    wrong = rollout.model_copy(update={"completion": rollout.completion.model_copy(update={"text": reply})})
    assert assert_shown(CurveView().card(wrong), rollout.image(), [0]) == {0: "0"}


def test_the_page_shows_the_mistake_in_a_users_drawing(tmp_path):
    (tmp_path / "own").mkdir()
    drawing().save(tmp_path / "own/one.jpg", quality=80)
    arguments = {"source": str(tmp_path / "own")}
    package.evaluate(
        lambda _: "<answer>\n2\n1 0\n2 1\n</answer>",
        "curvebench-hard",
        tmp_path / "run",
        arguments=arguments,
        report=False,
    )
    visgeo("report", tmp_path / "run", "-o", tmp_path / "page.html")
    card = (tmp_path / "page.html").read_text().partition('<article class="card"')[2]
    assert "<li>Add curve 1, which is missing.</li>" in card and card.count(">1</text>") == 2
