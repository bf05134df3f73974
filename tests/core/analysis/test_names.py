"""Steps in the names of models, and short forms of long names."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from visgeo.analysis.names import short_names, step_in
from visgeo.files import natural_key


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("hf:sft/checkpoint-200", ("hf:sft/checkpoint-N", 200)),
        ("run/global_step_35/actor", ("run/global_step_N/actor", 35)),
        ("step-0", ("step-N", 0)),
        ("run/250", ("run/N", 250)),
        ("tuned-1500", ("tuned-N", 1500)),
        ("gpt-4", None),
        ("gpt-4-0613", None),
        ("gpt-4-1106", None),
        ("claude-3", None),
        ("arbiter-2", None),
        ("resnet-50", None),
    ],
)
def test_a_step_is_told_from_a_version(name, step):
    assert step_in(name, name) == step


def test_numbers_sort_by_their_value():
    names = ["7", "a-2", "checkpoint-200", "checkpoint-1000", "checkpoint-" + "9" * 5000, "final"]
    backwards = names[::-1]
    assert sorted(backwards, key=natural_key) == names


def test_a_short_name_keeps_each_part_that_differs():
    parts = [(size, rank) for size in ("3B", "7B") for rank in ("r8", "r64")]
    names = [f"Qwen/Qwen2.5-VL-{size}-Instruct-grpo-curves-{rank}-lora-merged-second-try" for size, rank in parts]
    for (size, rank), short in zip(parts, short_names(names, 32).values(), strict=True):
        assert len(short) <= 32 and size in short and rank in short


@given(st.sets(st.text("ab-/… ", max_size=40), max_size=6), st.integers(1, 20))
def test_no_two_short_names_are_alike(names, longest):
    assert len(set(short_names(names, longest).values())) == len(names)
