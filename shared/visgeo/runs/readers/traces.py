"""Reads the traces that verifiers v1 saves."""

from itertools import dropwhile
from typing import Any

from pydantic import BaseModel

from visgeo.answers import last_assistant_message, reply_text, split_off_reasoning
from visgeo.examples import TURNS_KEY
from visgeo.models.finish_reasons import is_cut_off
from visgeo.rollouts import Rollout
from visgeo.runs.readers.base import Run, json_or_empty, numbers_in, parsed, rollout_from, valid_settings
from visgeo.runs.readers.turns import with_turns
from visgeo.runs.record import Settings

TRACES_FILE = "traces.jsonl"


class _Data(BaseModel):
    info: Any = None
    answer: Any = None
    prompt: list[dict[str, Any]] | str | None = None


class _Task(BaseModel):
    data: _Data


class _Error(BaseModel):
    type: str | None = None
    message: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_input_tokens: int | None = None

    @property
    def input_tokens(self) -> int:
        """All tokens of the prompt. v1 takes the cached ones out of `prompt_tokens`."""
        return (self.prompt_tokens or 0) + (self.cached_input_tokens or 0)


class _Time(BaseModel):
    start: float = 0.0
    end: float = 0.0


class _Call(BaseModel):
    finish_reason: str | None = None
    usage: _Usage | None = None
    time: _Time = _Time()


class _Node(BaseModel):
    message: dict[str, Any]
    sampled: bool = False


class _Reward(BaseModel):
    score: float
    weight: float


class _Trace(BaseModel):
    ok: bool = False
    errors: list[_Error] | None = None
    calls: list[_Call] | None = None
    nodes: list[_Node] = []
    rewards: dict[str, _Reward | None] | None = None
    metrics: dict[str, Any] | None = None
    info: dict[str, Any] = {}


class _Episode(BaseModel):
    task: _Task
    ok: bool = False
    errors: list[_Error] | None = None
    traces: list[_Trace] | None = None


def _completion(episode: _Episode, trace: _Trace) -> dict[str, Any]:
    if not episode.ok or not trace.ok:
        errors = [*(episode.errors or []), *(trace.errors or [])]
        if not errors:
            return {"error": "no reply"}
        return {"error": f"{errors[-1].type}: {errors[-1].message}"}
    messages = [node.message for node in trace.nodes if node.sampled]
    calls = trace.calls or []
    usages = [call.usage for call in calls if call.usage]
    return {
        "text": reply_text(messages),
        "reasoning": split_off_reasoning(last_assistant_message(messages)),
        "cut_off": bool(calls) and is_cut_off(calls[-1].finish_reason),
        "input_tokens": sum(usage.input_tokens for usage in usages),
        "output_tokens": sum(usage.completion_tokens or 0 for usage in usages),
        "seconds": sum(call.time.end - call.time.start for call in calls) or None,
    }


class TracesRun(Run):
    """A run that verifiers v1 saved, with one episode on each line."""

    settings_file = "configs/resolved/eval.json"

    def _read_settings(self) -> Settings:
        saved = json_or_empty(self.folder / self.settings_file)
        # num_tasks is only an upper limit, so it does not tell whether the run finished.
        return valid_settings(
            model=saved.get("model"),
            rollouts_per_example=saved.get("num_rollouts"),
            sampling=saved.get("sampling"),
            rescored_with=saved.get("rescored_with"),
        )

    def _rollout(self, saved: Any) -> Rollout:
        episode = _Episode.model_validate(saved)
        data = episode.task.data
        trace = episode.traces[-1] if episode.traces else _Trace()
        parts = (trace.rewards or {}).values()
        reward = sum(part.score * part.weight for part in parts if part)
        question: Any = data.prompt
        if isinstance(data.prompt, list) and data.prompt:
            question = data.prompt[-1].get("content")
        completion = _completion(episode, trace)
        truth = None
        if isinstance(data.info, str) and isinstance(data.answer, str):
            truth = parsed(data.answer)
        scores = {"reward": float(reward)} | numbers_in(trace.metrics)
        results = {name: trace.info[name] for name in ("readable", "blind") if name in trace.info}
        rollout = rollout_from(data.info, question, completion, truth=truth, scores=scores, **results)
        after_prompt = dropwhile(lambda node: not node.sampled, trace.nodes)
        return with_turns(rollout, trace.info.get(TURNS_KEY), [node.message for node in after_prompt])
