"""How the two verifiers APIs save a run."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from visgeo.answers import content_text, reply_text
from visgeo.errors import VisgeoError
from visgeo.examples import image_url_in
from visgeo.files import read_json
from visgeo.runs.rollout import Rollout

Record = dict[str, Any]

# A rollout that stops for one of these reasons has no reply, though verifiers records no error.
_NEVER_ANSWERED = ("timeout_reached", "prompt_too_long")


class Settings(NamedTuple):
    model: str | None = None
    examples: int | None = None
    rollouts_per_example: int | None = None
    sampling: Record | None = None
    rescored_with: Record | None = None


class ForeignRecord(Exception):
    """The rollout is of an environment that is not built on visgeo."""


class _SavedInfo(BaseModel, strict=True):
    """What the core reads of every rollout's `info`. One that failed before its question was made has no options."""

    environment: str
    source: str
    dataset: Any
    revision: Any
    scoring_version: int
    id: str = ""
    variant: Record = {}
    arguments: Record = {}
    score_options: Record = {}


def json_or_empty(path: Path) -> Record:
    try:
        document = read_json(path)
    except VisgeoError:
        return {}
    return document if isinstance(document, dict) else {}


def _ours(info: Any) -> Record:
    info = json.loads(info) if isinstance(info, str) else info
    if not isinstance(info, dict) or not {"environment", "scoring_version"} <= info.keys():
        raise ForeignRecord
    _SavedInfo.model_validate(info)
    return info


def _numbers(metrics: Record | None) -> dict[str, float]:
    return {name: float(value) for name, value in (metrics or {}).items() if isinstance(value, int | float)}


def _question(prompt: Any) -> Record:
    content = prompt[-1]["content"] if isinstance(prompt, list) and prompt else prompt
    return {"prompt": content_text(content), "image_url": image_url_in(content)}


class Classic:
    results = "results.jsonl"
    settings_file = "metadata.json"

    def settings(self, folder: Path) -> Settings:
        saved = json_or_empty(folder / self.settings_file)
        return Settings(
            *map(saved.get, ("model", "num_examples", "rollouts_per_example", "sampling_args", "rescored_with"))
        )

    def slot(self, record: Record) -> Any:
        """What the framework counts rollouts by."""
        return record["example_id"]

    def rollout(self, record: Record) -> Rollout:
        info, error, usage = _ours(record.get("info")), record.get("error"), record.get("token_usage") or {}
        if isinstance(error, dict):
            error = error.get("error_chain_repr") or error.get("error")
        if not error and (not record.get("completion") or record.get("stop_condition") in _NEVER_ANSWERED):
            error = record.get("stop_condition") or "no reply"
        return Rollout(
            info,
            json.loads(record.get("answer") or "null"),
            reply_text(record.get("completion")),
            _numbers(record.get("metrics")) | _numbers({"reward": record.get("reward")}),
            str(error) if error else None,
            bool(record.get("is_truncated")),
            input_tokens=int(usage.get("input_tokens") or 0),
            output_tokens=int(usage.get("output_tokens") or 0),
            **_question(record.get("prompt")),
        )

    def set_scores(self, record: Record, info: Record, scores: dict[str, float] | None, stale: set[str]) -> None:
        record["info"] = info
        if scores is not None:
            for holder in (record, record["metrics"]):
                for name in stale:
                    holder.pop(name, None)
                holder.update({name: value for name, value in scores.items() if name != "reward"})
            record["reward"] = scores["reward"]


class V1:
    results = "traces.jsonl"
    settings_file = "configs/resolved/eval.json"

    def settings(self, folder: Path) -> Settings:
        saved = json_or_empty(folder / self.settings_file)
        # num_tasks is only an upper limit, so it does not tell whether the run finished.
        return Settings(
            saved.get("model"), None, saved.get("num_rollouts"), saved.get("sampling"), saved.get("rescored_with")
        )

    def slot(self, record: Record) -> Any:
        return record["task"].get("key") or record["task"]["data"]["idx"]

    def rollout(self, record: Record) -> Rollout:
        data = record["task"]["data"]
        trace = (record.get("traces") or [{}])[-1]
        calls = trace.get("calls") or []
        errors = [*(record.get("errors") or []), *(trace.get("errors") or [])]
        error = None
        if not record.get("ok") or not trace.get("ok"):
            error = f"{errors[-1].get('type')}: {errors[-1].get('message')}" if errors else "no reply"
        rewards = [one["score"] * one["weight"] for one in (trace.get("rewards") or {}).values() if one]

        def tokens(name: str) -> int:
            return sum((call.get("usage") or {}).get(name) or 0 for call in calls)

        return Rollout(
            _ours(data.get("info")) | {"readable": trace.get("info", {}).get("readable", True)},
            json.loads(data["answer"]),
            reply_text([node["message"] for node in trace.get("nodes", ()) if node.get("sampled")]),
            _numbers(trace.get("metrics")) | {"reward": float(sum(rewards))},
            error,
            bool(calls) and calls[-1].get("finish_reason") == "length",
            input_tokens=tokens("prompt_tokens"),
            output_tokens=tokens("completion_tokens"),
            **_question(data.get("prompt")),
        )

    def set_scores(self, record: Record, info: Record, scores: dict[str, float] | None, stale: set[str]) -> None:
        for holder in (record, *record.get("traces", ())):
            if "task" in holder:
                holder["task"]["data"]["info"] = json.dumps(info)
        if scores is not None:
            trace = record["traces"][-1]
            kept = {name: value for name, value in trace["metrics"].items() if name not in stale}
            trace["metrics"] = kept | {name: value for name, value in scores.items() if name != "reward"}
            trace["rewards"] = {"reward": {"score": scores["reward"], "weight": 1.0}}
            trace["info"]["readable"] = info["readable"]


LAYOUTS: tuple[Classic, V1] = (Classic(), V1())
