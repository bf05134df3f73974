import pytest

from tests.support.cheats import earnings

NEVER_PAID = ("the prompt itself", "the right answer, inside reasoning")


@pytest.mark.parametrize(("arguments", "bound"), [({}, 0.03), ({"partial_credit": True}, 0.1)])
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
    assert max(earned.values()) < 0.3 and not any(earned[kind] for kind in (*NEVER_PAID, "boxes with no area"))
