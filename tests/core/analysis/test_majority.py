"""The reward of the commonest answer."""

import pytest

from tests.support.commands import figures, visgeo
from tests.support.saved_runs import API_ERROR, save_run
from visgeo.benchmark import find

pytestmark = pytest.mark.usefixtures("no_charts")


def majority(folder, environment, replies, **arguments):
    """`replies(example)` lists the rollouts of the one example."""
    count = len(replies(find(environment).examples(source="builtin", **arguments)[0]))

    def answer(example, _, rollout):
        return replies(example)[rollout]

    save_run(folder, environment, {"size": 1} | arguments, answer, rollouts=count, with_image=False)
    return figures(folder)[0].get("majority")


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        ("rrw", 1),
        ("rww", 0),
        ("rw", 0.5),
        ("wr", 0.5),
        ("r??", 1),
        ("??", 0),
        ("wEEE?rr", 1),
        ("rrwwx", 0.5),
        ("rwx", 1 / 3),
    ],
)
def test_only_answers_vote_and_a_tie_is_shared(votes, expected, tmp_path):
    def replies(example):
        wrong = {"w": str(example.truth + 1), "x": str(example.truth + 2)}
        return [({"r": f"<answer>{example.truth}</answer>", "?": "No idea.", "E": API_ERROR} | wrong)[v] for v in votes]

    assert majority(tmp_path, "object-detection-vl", replies, question="count")["mean"] == pytest.approx(expected)


def test_trees_vote_by_shape(tmp_path):
    def replies(example):
        def written(offset):
            lines = [f"{child + offset} {parent and parent + offset}" for parent, child in example.truth]
            return "\n".join(["<answer>", str(len(lines)), *lines, "</answer>"])

        return ["<answer>0</answer>", "<answer>0</answer>", written(0), written(100), written(200)]

    assert majority(tmp_path, "curvebench-hard", replies)["mean"] == 1


def test_there_is_none_for_boxes_or_for_one_rollout(tmp_path):
    assert majority(tmp_path / "boxes", "object-detection-vl", lambda example: ["[]", "[]"]) is None
    assert majority(tmp_path / "one", "blind-cartographer", lambda example: ["Land."]) is None


def test_it_stands_in_the_table_and_on_the_page(tmp_path):
    def answer(example, index, rollout):
        is_right = rollout > 0 if index else rollout == 0
        return f"\\boxed{{{example.truth if is_right else 1 - example.truth}}}"

    folder = save_run(tmp_path / "run", "blind-cartographer", {"size": 4}, answer, rollouts=3)
    printed = visgeo("report", folder, "-o", tmp_path / "page.html")
    assert "majority vote" in printed and "0.583 [" in printed and "0.750 [0.301, 0.954]" in printed
    assert "0.750" in (tmp_path / "page.html").read_text().partition("Majority vote")[2][:60]
    assert figures(folder)[0]["majority"]["n"] == 4
