"""How a benchmark picks a question, poses it and grades its answer."""

import pickle
from dataclasses import replace
from importlib import import_module

import pytest

import blind_cartographer
from tests.support.scripted import BUILTIN, MAP
from visgeo.benchmark import Benchmark, find
from visgeo.config import Config
from visgeo.examples import Question
from visgeo.moved import NEW_NAMES


def pose(scene):
    return Question(f"North? {scene.question.text}", scene.info["lat"] > 0, fields=lambda: {"place": scene.id})


def score(reply, truth):
    return {"reward": float(reply == str(truth))}


LAND = find(MAP).default_question
NORTH = replace(
    LAND,
    name="north",
    pose=pose,
    prompt_fields=("place",),
    needed_fields=(("place",),),
    score=score,
    parse=lambda reply, options: reply or None,
)
BENCHMARK = replace(find(MAP), other_questions=(NORTH,))


def test_another_question_is_posed_on_the_same_scenes_of_both_subsets():
    for subset in ("eval", "train"):
        scene, example = (BENCHMARK.examples(subset, **BUILTIN, question=name)[3] for name in ("land", "north"))
        assert (example.id, example.truth) == (scene.id, scene.info["lat"] > 0)
        assert example.score_options == scene.score_options | {"question": "north"}
        assert BENCHMARK.grade(str(example.truth), example.truth, example.score_options) == ({"reward": 1}, True)


def test_naming_the_default_question_changes_nothing():
    named, plain = (blind_cartographer.examples(**BUILTIN, **given)[0] for given in ({"question": "land"}, {}))
    assert named.info == plain.info and blind_cartographer.score("land", 1, question="land")["reward"] == 1


def test_an_unknown_question_or_option_is_refused():
    with pytest.raises(ValueError, match="no question 'nort'. Did you mean 'north'"):
        BENCHMARK.examples(**BUILTIN, question="nort")
    with pytest.raises(ValueError, match="no question 'north'"):
        blind_cartographer.score("", 1, question="north")
    with pytest.raises(TypeError, match="strict"):
        BENCHMARK.grade("", True, {"question": "north", "strict": True})


def test_an_own_prompt_has_the_fields_of_its_question():
    example = BENCHMARK.examples(**BUILTIN, question="north", prompt="At ${place}?")[0]
    assert example.question.text == f"At {example.id}?"
    for prompt, message in (("${coordinates}", "unknown field"), ("North?", r"Add \$\{place\}")):
        with pytest.raises(ValueError, match=message):
            BENCHMARK.examples(**BUILTIN, question="north", prompt=prompt)


def test_the_released_fields_still_decide_the_default_question():
    lenient = replace(find(MAP), score=lambda reply, truth, **options: {"reward": 0.5})
    assert lenient.grade("", 1, {"starts_in_think": False}).scores == {"reward": 0.5}


def test_score_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(blind_cartographer.score)) is blind_cartographer.score


def test_a_score_that_takes_any_option_gets_them_all():
    seen = {}
    open_minded = replace(NORTH, score=lambda reply, truth, **options: seen.update(options) or {"reward": 0})
    replace(find(MAP), other_questions=(open_minded,)).grade("", 1, {"question": "north", "starts_in_think": True})
    assert seen == {"starts_in_think": True}


def test_an_option_of_another_question_does_not_reach_the_default_one():
    tolerant = replace(NORTH, score=lambda reply, truth, tolerance: {"reward": tolerance})
    benchmark = replace(find(MAP), other_questions=(tolerant,))
    assert benchmark.grade("land", 1, {"tolerance": 0.5}).scores["reward"] == 1
    assert benchmark.grade("land", 1, {"tolerance": 0.5, "question": "north"}).scores["reward"] == 0.5


@pytest.mark.parametrize(
    ("questions", "config", "message"),
    [
        ((NORTH, LAND), find(MAP).config, "List it first"),
        ((LAND, NORTH, NORTH), find(MAP).config, "one name"),
        ((LAND, replace(NORTH, pose=None)), find(MAP).config, "Give it a pose"),
        ((replace(LAND, check=print), NORTH), find(MAP).config, "takes no check"),
        ((LAND, NORTH), Config, "QuestionConfig"),
    ],
)
def test_a_wrong_list_of_questions_is_refused(questions, config, message):
    with pytest.raises(ValueError, match=message):
        Benchmark.asking(questions, name="x", config=config, load=None, scoring_version=1)


def test_every_old_name_of_a_module_gives_the_new_module():
    for old, new in NEW_NAMES.items():
        if old != "models.generation":  # it needs torch
            assert import_module(f"visgeo.{old}") is import_module(f"visgeo.{new}")
