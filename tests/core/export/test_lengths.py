"""The limits on an export's card fit its longest row, and are not much longer."""

import math
import re

import pytest

import object_detection_vl
from tests.support.mixes import ENTRIES, exported, suite_file

BOXES = {"source": "builtin", "difficulty": 5, "size": 1, "train_size": 2}


def setting(folder, name):
    return int(re.search(rf"{name}=(\d+)", (folder / "README.md").read_text())[1])


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    entries = {"land": ENTRIES["land"], "boxes": ("object-detection-vl", BOXES)}
    return suite_file(tmp_path_factory.mktemp("suite"), entries)


@pytest.fixture(scope="module")
def examples():
    return [*object_detection_vl.examples(**BOXES), *object_detection_vl.examples("train", **BOXES)]


def prompt_tokens(example):
    return math.prod(math.ceil(side / 28) for side in example.image.size) + len(example.question.text) / 2


@pytest.mark.parametrize(("export_format", "name"), [("trl", "max_completion_length"), ("verl", "max_response_length")])
def test_the_longest_right_answer_fits_even_at_a_token_for_each_character(
    suite, examples, export_format, name, tmp_path
):
    longest = max(len(example.answer) for example in examples)
    assert 512 < longest < setting(exported(suite, tmp_path, export_format), name) <= longest + 8 + 256


def test_sft_has_room_for_the_picture_the_prompt_and_the_trace(suite, examples, tmp_path):
    longest = max(prompt_tokens(example) + len(example.worked_answer) for example in examples)
    assert 1024 < longest < setting(exported(suite, tmp_path, "sft", "--reasoning"), "max_length") <= longest + 72 + 256


def test_short_answers_never_lower_a_trainers_own_limit(tmp_path):
    folder = exported("blind-cartographer", tmp_path, "trl", "-a", ENTRIES["land"][1])
    assert setting(folder, "max_completion_length") == 512
