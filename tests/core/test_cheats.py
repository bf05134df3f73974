import pytest

from tests.support.cheats import earnings
from tests.support.commands import ENVIRONMENTS

NEVER_PAID = ("the prompt itself", "the right answer, inside reasoning")


@pytest.mark.parametrize(("arguments", "bound"), [({}, 0.03), ({"partial_credit": True}, 0.2)])
def test_curves(arguments, bound):
    earned = earnings("curvebench-hard", size=228, **arguments)
    assert max(earned.values()) < bound and not any(earned[kind] for kind in NEVER_PAID)


def test_geography():
    earned = earnings("blind-cartographer")
    assert max(earned.values()) == earned["baseline-blind"] == pytest.approx(0.664, abs=0.001)
    assert not any(earned[kind] for kind in (*NEVER_PAID, "a hedge in one box"))


def test_detection():
    earned = earnings("object-detection-vl", size=100)
    assert earned.pop("one right box only") < 0.4
    assert max(earned.values()) < 0.25 and not any(earned[kind] for kind in (*NEVER_PAID, "boxes with no area"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arguments"), [*((name, {}) for name in ENVIRONMENTS), ("curvebench-hard", {"partial_credit": True})]
)
def test_no_hill_climb_beats_the_blind_baseline_by_much(name, arguments):
    earned = earnings(name, (500, 200), **arguments)
    assert earned["baseline-blind"] >= earned["the best of a hill climb on train"] - 0.02
