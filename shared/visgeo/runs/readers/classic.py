"""Reads the runs that `vf-eval -s` saves."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from visgeo.answers import last_assistant_message, reply_text, split_off_reasoning
from visgeo.benchmark import find
from visgeo.examples import TURNS_KEY
from visgeo.models.chat import is_empty_reply
from visgeo.rollouts import Rollout
from visgeo.runs.readers.base import Line, Run, json_or_empty, numbers_in, parsed, rollout_from, valid_settings
from visgeo.runs.readers.turns import with_turns
from visgeo.runs.record import Settings

RESULTS_FILE = "results.jsonl"

# A rollout that stops for one of these reasons has no reply, though verifiers records no error.
_NEVER_ANSWERED = ("timeout_reached", "prompt_too_long")


class _Usage(BaseModel, allow_inf_nan=False):
    input_tokens: float | None = None
    output_tokens: float | None = None


class _Span(BaseModel):
    duration: float | None = None


class _Timing(BaseModel):
    model: _Span = _Span()


class _Row(BaseModel):
    example_id: int | str
    info: Any = None
    prompt: list[dict[str, Any]] | str | None = None
    completion: list[Any] | str | None = None
    answer: str | None = None
    reward: float | None = None
    metrics: dict[str, Any] | None = None
    error: dict[str, Any] | str | None = None
    stop_condition: str | None = None
    is_truncated: bool | None = None
    token_usage: _Usage | None = None
    timing: _Timing | None = None

    def failure(self) -> str | None:
        if isinstance(self.error, dict):
            return str(self.error.get("error_chain_repr") or self.error.get("error") or "unknown error")
        if self.error:
            return self.error
        if self.stop_condition in _NEVER_ANSWERED or not (self.completion or self.is_truncated):
            return self.stop_condition or "no reply"
        return None


class ClassicRun(Run):
    """A run that `vf-eval -s` saved."""

    settings_file = "metadata.json"

    def _read_settings(self) -> Settings:
        saved = json_or_empty(self.folder / self.settings_file)
        return valid_settings(
            model=saved.get("model"),
            examples=saved.get("num_examples"),
            rollouts_per_example=saved.get("rollouts_per_example"),
            sampling=saved.get("sampling_args"),
            rescored_with=saved.get("rescored_with"),
        )

    def how_to_finish(self) -> str:
        """A sentence that tells how to resume this run with vf-eval."""
        return f"Run the same vf-eval command with --resume {self.folder}."

    def _rollout(self, saved: Any) -> Rollout:
        row = _Row.model_validate(saved)
        usage, timing = row.token_usage or _Usage(), row.timing or _Timing()
        completion = {
            "text": reply_text(row.completion),
            "reasoning": split_off_reasoning(last_assistant_message(row.completion)),
            "error": row.failure(),
            "cut_off": bool(row.is_truncated),
            "input_tokens": int(usage.input_tokens or 0),
            "output_tokens": int(usage.output_tokens or 0),
            "seconds": timing.model.duration or None,
        }
        scores = numbers_in({"reward": row.reward} | (row.metrics or {}))
        scores.pop("num_turns", None)  # the framework's own
        results: dict[str, Any] = {"truth": parsed(row.answer or "null"), "scores": scores}
        if is_empty_reply(row.failure() or ""):  # release 0.1.0 let verifiers call these errors
            self.counts["empty"] += 1
            completion |= {"error": None, "cut_off": True}
            results |= {"scores": dict.fromkeys(["reward", *scores], 0.0), "readable": False}
        question: Any = row.prompt
        if isinstance(row.prompt, list) and row.prompt:
            question = row.prompt[-1].get("content")
        info = parsed(row.info) if isinstance(row.info, str) else row.info
        rollout = rollout_from(info, question, completion, **results)
        if "env_id" in rollout.facts:
            rollout = _without_padding(rollout)
        return with_turns(rollout, info.get(TURNS_KEY), row.completion or ())

    def _without_repeats(self, lines: Iterator[Line]) -> Iterator[Line]:
        """Keeps only the first rollouts of each example, as verifiers does when it resumes."""
        seen: Counter[Any] = Counter()
        limit = self.settings.rollouts_per_example
        for line in lines:
            seen[line.saved["example_id"]] += 1
            if limit and seen[line.saved["example_id"]] > limit:
                self.counts["repeated"] += 1
            else:
                yield line


def _without_padding(rollout: Rollout) -> Rollout:
    """A group of environments gives every rollout the metrics of all of them."""
    benchmark = find(rollout.provenance.environment)
    options = benchmark.with_defaults(rollout.score_options)
    own = ("reward", *benchmark.question_in(options).weights(options))
    return rollout.model_copy(update={"scores": {name: rollout.scores[name] for name in own if name in rollout.scores}})
