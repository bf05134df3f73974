"""Grades land or water. docs/scoring.md has the rules."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from blind_cartographer.parsing import land_probability, read_answer
from visgeo.answers import Reply, require_switches
from visgeo.errors import VisgeoError, brief
from visgeo.package import for_any_question

SCORING_VERSION = 2


@for_any_question("blind_cartographer.benchmark", default="land")
def score(reply: Reply, truth: Any, *, starts_in_think: bool = False) -> dict[str, float]:
    """Scores a reply against the true surface.

    Args:
        reply: The model's text, its message, or a list of messages.
        truth: 1 for land, or 0 for water.
        starts_in_think: Whether the chat template opened the reasoning, so that the reply must close it.

    Returns:
        `reward` and `pixel_accuracy_reward`, which are 1 for a right answer, and `format_reward`, which is 1 if the
        answer is a digit in a box.

    Raises:
        ValueError: For bad truth or options, but never because of the reply.

    Example:
        >>> score("Land.", 1)
        {'reward': 1.0, 'pixel_accuracy_reward': 1.0, 'format_reward': 0.0}
    """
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
