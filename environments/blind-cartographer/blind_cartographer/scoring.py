"""Grades land or water. docs/scoring.md has the rules."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from blind_cartographer.parsing import land_probability, read_answer
from visgeo.answers import Reply, require_switches
from visgeo.errors import VisgeoError, brief

SCORING_VERSION = 1


def score(reply: Reply, truth: Any, *, starts_in_think: bool = False) -> dict[str, float]:
    """`reward` and its parts for `reply`, where `truth` is 1 for land or 0 for water."""
    require_switches(starts_in_think=starts_in_think)
    if not isinstance(truth, Real) or truth not in (0, 1):
        raise VisgeoError(f"Truth must be 1 for land or 0 for water, not {brief(truth)}.")
    answer = read_answer(reply, starts_in_think)
    right = float(answer is not None and answer.label == truth)
    return {
        "reward": right,
        "pixel_accuracy_reward": right,
        "format_reward": float(answer is not None and answer.is_digit),
    }


def weights(options: Mapping[str, Any]) -> dict[str, float]:
    return {"pixel_accuracy_reward": 1.0, "format_reward": 0.0}


def parse(reply: str, options: Mapping[str, Any]) -> str | None:
    answer = read_answer(reply, options["starts_in_think"])
    return None if answer is None else str(answer.label)


def read_logprobs(tokens: Sequence[Mapping[str, Any]], options: Mapping[str, Any]) -> dict[str, float]:
    probability = land_probability(tokens, options["starts_in_think"])
    return {} if probability is None else {"p_land": probability}
