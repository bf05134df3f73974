"""Grades a short answer, which is either right or wrong. docs/questions.md has the rules."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from visgeo.answers import Reply, require_switches
from visgeo.answers.short import read_number, read_yes_or_no
from visgeo.errors import VisgeoError, brief

PASS_METRIC = "exact_match"


def _scores(answer: int | None, truth: int) -> dict[str, float]:
    right = float(answer == truth)
    return {"reward": right, PASS_METRIC: right, "format_reward": float(answer is not None)}


def score_number(reply: Reply, truth: Any, *, starts_in_think: bool = False) -> dict[str, float]:
    """Scores a reply whose answer should be the number `truth`.

    Returns:
        `reward` and `exact_match`, which are 1 for that number, and `format_reward`, which is 1 for any number.
    """
    require_switches(starts_in_think=starts_in_think)
    if not isinstance(truth, Integral) or isinstance(truth, bool) or int(truth) < 0:
        raise VisgeoError(f"Truth must be a whole number from 0 up, not {brief(truth)}.")
    return _scores(read_number(reply, starts_in_think), int(truth))


def score_yes_or_no(reply: Reply, truth: Any, *, starts_in_think: bool = False) -> dict[str, float]:
    """Scores a reply whose answer should be yes if `truth` is 1, and no if it is 0. The metrics are a number's."""
    require_switches(starts_in_think=starts_in_think)
    if not isinstance(truth, Integral) or truth not in (0, 1):
        raise VisgeoError(f"Truth must be 1 for yes or 0 for no, not {brief(truth)}.")
    return _scores(read_yes_or_no(reply, starts_in_think), int(truth))


def weights(options: Mapping[str, Any]) -> dict[str, float]:
    """The weight of each metric of a short answer in its reward."""
    return {PASS_METRIC: 1.0, "format_reward": 0.0}


def parse_number(reply: Reply, options: Mapping[str, Any]) -> str | None:
    """The number that `score_number` reads in `reply`, in digits, or None."""
    number = read_number(reply, options.get("starts_in_think", False))
    return None if number is None else str(number)


def parse_yes_or_no(reply: Reply, options: Mapping[str, Any]) -> str | None:
    """The word "yes" or "no" that `score_yes_or_no` reads in `reply`, or None."""
    verdict = read_yes_or_no(reply, options.get("starts_in_think", False))
    return None if verdict is None else ("no", "yes")[verdict]


def write_number(number: int, options: Mapping[str, Any] | None = None) -> str:
    """A reply whose answer is `number`."""
    return f"<answer>{number}</answer>"


def write_yes_or_no(verdict: int, options: Mapping[str, Any] | None = None) -> str:
    """A reply whose answer is yes if `verdict` is 1, and no if it is 0."""
    return "<answer>yes</answer>" if verdict else "<answer>no</answer>"
