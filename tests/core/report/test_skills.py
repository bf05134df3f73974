"""The suites `skills` and `frontier`, and a model's skills side by side."""

import json

import pytest

from tests.support.commands import visgeo
from tests.support.saved_runs import API_ERROR, save_run, true_reply
from visgeo.benchmark import find
from visgeo.runner.suites import entries_of

CURVES, BOXES = "curvebench-hard", "object-detection-vl"


def curves_run(folder, question, pattern, model="m", **arguments):
    """A run with an example for each character of `pattern`: 1 is right, 0 wrong, e an API error."""

    def answer(example, index, _):
        if pattern[index] == "e":
            return API_ERROR
        return true_reply(example) if pattern[index] == "1" else "no idea"

    arguments = {"size": len(pattern), "question": question, "difficulty": 1} | arguments
    return save_run(folder / model / question, CURVES, arguments, answer, model, with_image=False)


def skills(folder):
    return json.loads(visgeo("report", folder, "--json"))["skills"]


def examples_of(suite):
    return [find(entry.environment).examples(**entry.arguments) for entry in entries_of(suite, {})]


def test_the_skills_suite_asks_every_question_of_the_same_scenes_in_mixed_looks():
    asked = {CURVES: {}, BOXES: {}}
    for examples in examples_of("skills"):
        asked[examples.info["environment"]][examples.config.question] = [example.id for example in examples]
        assert len({examples[index].question.facts["look"] for index in range(12)}) > 1
    assert list(asked[CURVES]) == ["tree", "count", "depth", "same_region", "parents"]
    assert list(asked[BOXES]) == ["boxes", "count", "points", "refer"]
    for ids in asked.values():
        (shared,) = set(map(tuple, ids.values()))
        assert len(set(shared)) == 100


def test_the_frontier_suite_has_four_entries_of_levels_3_to_5():
    entries = [entry.arguments for entry in entries_of("frontier", {})]
    assert {entry.get("split") or entry.get("question") for entry in entries} == {"terrain", "labyrinth", "match", None}
    assert [entry.get("difficulty") or entry["shore_level"] for entry in entries] == [[3, 5]] * 4
    assert all(100 <= len(examples) <= 102 for examples in examples_of("frontier"))


def test_skills_stand_above_their_floors_and_are_paired_by_scene(tmp_path):
    runs = tmp_path / "runs"
    curves_run(runs, "tree", "1110100000")
    counted = curves_run(runs, "count", "11110000e0") / "results.jsonl"
    counted.write_text("".join(reversed(counted.read_text().splitlines(keepends=True))))
    (profile,) = skills(runs)
    tree, count = profile["skills"]
    assert (tree["name"], count["name"]) == (f"{CURVES}: tree", f"{CURVES}: count")
    assert (tree["reward"]["mean"], count["reward"]["mean"]) == pytest.approx((0.4, 4 / 9))
    assert tree["above_floor"]["mean"] == pytest.approx((0.4 - tree["floor"]) / (1 - tree["floor"]))
    (link,) = profile["links"]
    sides = [(link[side]["mean"], link[side]["n"]) for side in ("right_where_right", "right_where_wrong")]
    assert sides == [(0.75, 4), (0.2, 5)]  # the scene whose count met an API error is on neither side

    printed = visgeo("report", runs, "-o", tmp_path / "page.html")
    assert "tree is right on 75% of the 4 scenes where count is right, and on 20% of the 5 scenes where it" in printed
    page = (tmp_path / "page.html").read_text()
    table = page.partition("<h3>Skills of")[2].partition("</table>")[0]
    assert tree["above_floor"]["low"] < 0 and table.count('class="scale"') == 4 and ":-" not in table
    assert "Skills of m" in page and f"{CURVES}: tree, where count was wrong" in page


def test_a_scene_counts_as_right_only_if_most_of_its_rollouts_are(tmp_path):
    def count(example, index, rollout):
        return true_reply(example) if rollout <= index else "no idea"

    curves_run(tmp_path, "tree", "01")
    arguments = {"size": 2, "question": "count", "difficulty": 1}
    save_run(tmp_path / "count", CURVES, arguments, count, "m", rollouts=2, with_image=False)
    (link,) = skills(tmp_path)[0]["links"]
    assert (link["right_where_right"]["mean"], link["right_where_wrong"]["mean"]) == (1, 0)


def test_a_side_without_scenes_gives_no_figure_and_no_sentence(tmp_path):
    curves_run(tmp_path / "runs", "tree", "1100")
    curves_run(tmp_path / "runs", "count", "1111")
    (link,) = skills(tmp_path / "runs")[0]["links"]
    assert link["right_where_right"]["mean"] == 0.5 and link["right_where_wrong"] is None
    assert "where count is right" not in visgeo("report", tmp_path / "runs", "-o", tmp_path / "page.html")


def test_a_question_that_is_never_wholly_right_is_linked_by_its_reward(tmp_path):
    def count(example, index, _):
        return true_reply(example) if index < 2 else "no idea"

    def boxes(example, index, _):
        return json.dumps([*example.truth, {"bbox_2d": [0, 0, 9, 9], "label": "window"}]) if index < 2 else "no idea"

    for question, answer in (("count", count), ("boxes", boxes)):
        save_run(tmp_path / "runs" / question, BOXES, {"size": 3, "question": question}, answer, with_image=False)
    (profile,) = skills(tmp_path / "runs")
    earned, floor = profile["links"][0]["reward_where_right"]["mean"], profile["skills"][0]["floor"]
    printed = visgeo("report", tmp_path / "runs", "-o", tmp_path / "page.html")
    assert f"boxes earns {earned:.2f} on the 2 scenes where count is right, and 0.00 on the 1 scene where" in printed
    page = (tmp_path / "page.html").read_text()
    assert f'<span style="left:{100 * floor:.1f}%">' in page.partition("<h3>Skills of")[2].partition("</table>")[0]
    assert "reward against output tokens" not in page  # each would have a single point


@pytest.mark.parametrize("other", [{"seed": 1}, {"model": "another"}, {"difficulty": 2}])
def test_other_scenes_or_another_model_are_never_paired(tmp_path, other):
    curves_run(tmp_path, "tree", "1100")
    curves_run(tmp_path, "count", "1010", **other)
    assert skills(tmp_path) == []
