"""The fuzz targets on their seeds with seeded damage. What `make fuzz` finds belongs here too."""

import random

import pytest

from tests.fuzz.targets import TARGETS
from tests.support import worst_cases
from visgeo.benchmark import find


@pytest.mark.parametrize("name", TARGETS)
def test_damage_gives_a_score_or_a_clear_error(name):
    target, seeds = TARGETS[name]
    rng = random.Random(0)
    for seed in seeds():
        target(seed)
        for _ in range(25):
            at = rng.randrange(len(seed))
            target(
                seed[:at] + rng.choice((b"", b"-", b"[", b'"', b"9e99", b"\xff", b"\n")) + seed[at + rng.randrange(3) :]
            )


@pytest.mark.parametrize("name", worst_cases.TRUTHS)
def test_the_worst_replies_earn_nothing_much(name):
    truth = worst_cases.TRUTHS[name]
    assert max(find(name).score(reply, truth)["reward"] for reply in worst_cases.replies(20_000).values()) <= 0.3


@pytest.mark.parametrize("reader", worst_cases.OTHER_QUESTIONS)
def test_the_worst_replies_to_other_questions_earn_nothing_much(reader):
    name, truth, options = worst_cases.OTHER_QUESTIONS[reader]
    for kind, reply in worst_cases.replies_to_other_questions(10_000).items():
        assert find(name).score(reply, truth, **options)["reward"] < 0.05, kind
