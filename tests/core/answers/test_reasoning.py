"""Reasoning is never the answer, and an answer after it is never lost."""

import doctest
import importlib
import json

import pytest

from tests.support.commands import ENVIRONMENTS, ROOT, figures, vf_eval, visgeo
from tests.support.saved_runs import true_reply
from tests.support.scripted import BUILTIN, MAP, knows_the_map
from tests.support.server import completion, serve
from visgeo.adapters import trl
from visgeo.answers import visible_text
from visgeo.benchmark import find

MARKS = [
    ("<THINK>", "</Think>"),
    ("<thinking>", "</thinking>"),
    ("<seed:think>", "</seed:think>"),
    ("<longcat_think>", "</longcat_think>"),
    ("<thought>", "</thought>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
]


@pytest.mark.parametrize(("opening", "closing"), MARKS)
def test_each_familys_marks(opening, closing):
    assert visible_text(f"{opening}draft{closing}answer") == visible_text(f"draft{closing}answer", True) == "answer"
    assert visible_text(f"{opening}draft") == visible_text(f"{opening}draft<|end|>more") == ""
    assert visible_text(f"{opening}a{closing}answer<think>draft") == "answer"


@pytest.mark.parametrize(
    "text", ["analysis: 1", "analysis of it", "Analysis1", "a<|end|>b", "I [think] so", "x assistantfinal"]
)
def test_ordinary_text_is_no_reasoning(text):
    assert visible_text(text) == text


@pytest.mark.parametrize("name", ENVIRONMENTS)
@pytest.mark.parametrize("field", ["reasoning_content", "reasoning", "thinking"])
def test_under_trl_an_answer_whose_reasoning_was_split_off_counts(name, field):
    example = find(name).examples(**BUILTIN, starts_in_think=True)[0]
    completions = [[{"role": "assistant", "content": true_reply(example), field: text}] for text in ("hm", "", None)]
    assert trl.reward(completions=completions, **{key: [value] * 3 for key, value in trl.row(example).items()}) == [
        1,
        0,
        0,
    ]


def test_so_it_does_under_vf_eval_visgeo_run_and_rescore(tmp_path):
    arguments = BUILTIN | {"starts_in_think": True}
    with serve(lambda request: completion(knows_the_map(request), reasoning_content="hm")) as server:
        vf_eval(MAP, tmp_path / "runs/vf", arguments, model="m", url=server.url, n=3)
        visgeo("run", MAP, "-a", arguments, "-m", "m", "-b", server.url, "-n", 3, "-o", tmp_path / "runs/own")
    visgeo("rescore", tmp_path / "runs", "-o", tmp_path / "again")
    assert [report["metrics"]["reward"]["mean"] for report in figures(tmp_path)] == [1] * 4


def test_an_old_run_keeps_its_scores_and_marks_what_is_new(tmp_path):
    old = ROOT / "tests/releases/0.1.0/runs/object-detection-vl"
    (report,) = figures(old)
    assert report["metrics"]["reward"]["mean"] == json.loads((old / "results.jsonl").read_text())["reward"]
    assert all(name in report["notes"][1] for name in ("anew, under scoring version 2", "blind floor", "COCO"))
    visgeo("rescore", old, "-o", tmp_path / "new")
    (rescored,) = figures(tmp_path / "new")
    assert rescored["scoring_version"] == 2 and "anew" not in str(rescored["notes"])
    assert rescored["metrics"]["reward"]["mean"] != report["metrics"]["reward"]["mean"]


@pytest.mark.parametrize(
    "module", [*(name.replace("-", "_") + ".scoring" for name in ENVIRONMENTS), "visgeo.evaluation"]
)
def test_the_examples_in_docstrings(module):
    results = doctest.testmod(importlib.import_module(module))
    assert results.attempted and not results.failed
