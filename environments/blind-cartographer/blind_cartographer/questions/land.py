"""The default question: is a place on land or on water."""

from functools import partial
from typing import Any

from blind_cartographer import baseline, prompt, scoring
from blind_cartographer.questions.causes import DIAGNOSIS
from blind_cartographer.view import CartographerView
from visgeo.benchmark import ForcedChoice, QuestionType
from visgeo.examples import Question


def ask(lat: float, lon: float, is_land: bool, **facts: Any) -> Question:
    """Asks whether a place is on land."""
    fields = partial(prompt.prompt_fields, lat, lon)
    return Question(prompt.write_prompt(lat, lon), int(is_land), {"lat": lat, "lon": lon, **facts}, fields=fields)


QUESTION = QuestionType(
    name="land",
    summary="A latitude and longitude to land or water",
    score=scoring.score,
    weights=scoring.weights,
    pass_metric="pixel_accuracy_reward",
    parse=scoring.parse,
    vote=scoring.parse,
    true_reply=lambda truth, options: prompt.write_answer(truth),
    baseline=baseline.answer,
    blind_reply=baseline.blind_reply,
    view=CartographerView,
    diagnosis=DIAGNOSIS,
    read_logprobs=scoring.read_logprobs,
    forced_choice=ForcedChoice("\\boxed{", ("0", "1"), "}"),
)
