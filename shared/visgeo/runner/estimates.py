"""Estimates the tokens of the requests that are still to be made, without making any."""

import json
from typing import NamedTuple

from visgeo.episodes import Episode
from visgeo.examples import Example
from visgeo.models.base import Task
from visgeo.runner.running import Work
from visgeo.runs.prices import Tokens

CHARACTERS_PER_TOKEN = 4
PIXELS_PER_TOKEN = 750
USUAL_REPLY = 1000  # tokens

_EXAMPLES_MEASURED = 3


class Guess(NamedTuple):
    """The tokens of one rollout, and the words that say where the figure comes from."""

    tokens: Tokens
    basis: str


def _pixels(example: Example) -> int:
    image = example.image
    return 0 if image is None else image.width * image.height


def _prompt_tokens(example: Example) -> float:
    texts = [message["content"] for message in example.text_messages()]
    texts += map(json.dumps, Episode.of(example).native_tools)
    pixels = _pixels(example)
    for shot in example.shots:
        texts += [shot.question.text, shot.shown_answer]
        pixels += _pixels(shot)
    return sum(map(len, texts)) / CHARACTERS_PER_TOKEN + pixels / PIXELS_PER_TOKEN


def _mean_prompt_tokens(task: Task) -> int:
    sample = task.examples[:_EXAMPLES_MEASURED]
    return round(sum(map(_prompt_tokens, sample)) / len(sample))


def tokens_of_a_rollout(work: Work) -> Guess:
    """The mean of the rollouts that the run of `work` has saved or, without any, a guess from its prompts."""
    task, count = work.job.task, work.count_done()
    if work.tokens_of_scored:
        saved = work.tokens_of_scored
        return Guess(Tokens(input=round(saved.input / count), output=round(saved.output / count)), "saved rollouts")
    limit = work.settings.token_limit
    basis = "prompts, and the token limit" if limit else f"prompts, and replies of {USUAL_REPLY:,} tokens"
    if task.examples[0].tools:
        basis += "; tool calls add to it"
    return Guess(Tokens(input=_mean_prompt_tokens(task), output=limit or USUAL_REPLY), basis)
