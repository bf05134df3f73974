"""What the cards and previews of the questions say of a mistake."""

import json

from curvebench_hard.questions.parents_scoring import write_parents
from curvebench_hard.tree_drawing import Tag, draw_tree
from object_detection_vl.pointing import prompt
from tests.support.flawed import BOXES, CURVES, MAP, flawed_run
from tests.support.saved_runs import cards_of, save_run
from visgeo.analysis.collector import summarise
from visgeo.analysis.labels import labels
from visgeo.benchmark import find
from visgeo.report.captions import captions_of
from visgeo.runs.reading import find_runs


def test_a_card_of_parents_lists_the_wrong_and_the_invented_regions(tmp_path):
    arguments = {"question": "parents", "size": 1, "difficulty": 1}
    (parent, child), *others = find(CURVES).examples(source="builtin", **arguments)[0].truth
    reply = write_parents([[77, child], *others, [0, 99]])
    (card,) = cards_of(flawed_run(tmp_path, CURVES, arguments, lambda _: reply, with_image=True))
    assert list(card.steps) == [
        f"The parent of {child} is {parent}, and the answer gives 77.",
        "The answer gives a parent to 99, which the picture does not number.",
    ]
    assert not captions_of(card.drawings[0])  # they would hide the picture's numbers


def test_a_card_of_parents_says_when_the_parent_may_come_first(tmp_path):
    arguments = {"question": "parents", "size": 1, "difficulty": 1}
    truth = find(CURVES).examples(source="builtin", **arguments)[0].truth
    reply = write_parents([[child, parent] for parent, child in truth])
    (card,) = cards_of(flawed_run(tmp_path, CURVES, arguments, lambda _: reply, with_image=True))
    assert card.steps[-1] == "The answer gives a parent to the outer region, 0. Its lines may have the parent first."


def test_a_duplicate_that_its_hit_hides_is_named(tmp_path):
    def repeats_a_box(one):
        return json.dumps([*one.truth, one.truth[0], {"bbox_2d": [1, 1, 9, 9], "label": "window"}])

    (card,) = cards_of(flawed_run(tmp_path, BOXES, {"size": 1}, repeats_a_box))
    assert card.text == "7 hit, 0 missed, 2 extra. Extra boxes that lie on a hit: 1."
    assert [caption.mark.text for caption in captions_of(card.drawings[0])] == ["duplicate"]


def test_a_tag_beside_its_node_points_at_it_with_an_arrow():
    chain = list(range(-1, 20))
    drawing = draw_tree("", chain, tags={1: Tag("A", "#fff"), 2: Tag("1", "#fff")})
    pointers = [mark for mark in drawing.marks if (mark.shape, mark.style) == ("line", "plain")]
    assert len(pointers) == 3 and len({mark.at[:2] for mark in pointers}) == 1


def test_a_card_of_points_shows_a_wrong_label(tmp_path):
    def calls_all_doors(one):
        return json.dumps([{"point_2d": place, "label": "door"} for place in prompt.centres_of(one.truth).tolist()])

    (card,) = cards_of(flawed_run(tmp_path, BOXES, {"question": "points", "size": 1}, calls_all_doors))
    assert card.text == "0 hit, 7 missed, 7 extra. Wrong labels: 7 × said door, is window."
    assert {mark.style for mark in card.drawings[0].marks if mark.shape == "box"} == {"mislabelled"}


def test_a_preview_of_points_has_a_dot_on_each_object():
    loaded = find(BOXES).open({"source": "builtin", "question": "points", "size": 1})
    examples = loaded.examples()
    ((image, _),) = loaded.question.view().preview(examples, 1)
    centres = prompt.centres_of(examples[0].truth) * image.size / 1000
    assert {image.getpixel((int(x), int(y))) for x, y in centres} == {(0x0A, 0x52, 0xD0)}


def test_a_run_on_shore_points_is_not_named_by_a_resolution_that_it_lacks(tmp_path):
    save_run(tmp_path / "cells", MAP, {"size": 2, "resolution": 10})
    save_run(tmp_path / "points", MAP, {"size": 2, "shore_level": 3})
    cells, points = labels(summarise(find_runs([tmp_path]))).values()
    assert "resolution 10" in cells and "no resolution" in points


def test_a_prompt_names_a_run_only_among_runs_of_its_question(tmp_path):
    asked = [("count", "Count the curves."), ("tree", "Give the tree."), ("tree", "Nest them.")]
    for number, (question, text) in enumerate(asked):
        save_run(tmp_path / str(number), CURVES, {"size": 1, "difficulty": 1, "question": question, "prompt": text})
    assert sorted(labels(summarise(find_runs([tmp_path]))).values()) == [
        "test (question count)",
        "test (question tree, prompt Give the tree.)",
        "test (question tree, prompt Nest them.)",
    ]
