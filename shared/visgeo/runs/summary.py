"""Boils a run down to columns of numbers in one pass, and computes its figures."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from visgeo.benchmark import find
from visgeo.errors import Problems, VisgeoError, log
from visgeo.report.view import Block, Table
from visgeo.runs.reading import Run
from visgeo.runs.rollout import Rollout
from visgeo.runs.stats import Estimate, Rows, estimate, pass_at

STATUSES = ("answered", "unreadable", "cut_off", "api_error")


class Entry(NamedTuple):
    """Enough to choose a rollout for the gallery, and to find it again."""

    offset: int
    status: str
    reward: float


@lru_cache(maxsize=16)
def _blind_reply(environment: str, arguments: str) -> str | VisgeoError:
    try:
        return find(environment).open(json.loads(arguments), Problems()).blind_reply
    except VisgeoError as error:
        return error


def data_identity(info: dict[str, Any]) -> dict[str, Any]:
    """What runs must share for their scores to be comparable. A folder may move, so its path is no part of it."""
    identity = {name: info.get(name) for name in ("environment", "source", "revision", "scoring_version")}
    return (
        identity | {"dataset": None if info.get("source") == "local" else info.get("dataset")} | info.get("variant", {})
    )


def reward_options(info: dict[str, Any]) -> dict[str, Any]:
    """What runs must share for their rewards to mean the same."""
    config = find(info["environment"]).config
    saved = info.get("score_options", {})
    return {name: saved.get(name, config.model_fields[name].default) for name in config.REWARD_OPTIONS}


class Summary:
    """The rollouts of one run that are on the same data."""

    def __init__(self, run: Run, info: dict[str, Any]) -> None:
        self.run = run
        self.info = info
        self.benchmark = find(info["environment"])
        self.view = self.benchmark.view()
        self.entries: list[Entry] = []
        self.notes: list[str] = []
        self.tokens: Counter[str] = Counter(input=0, output=0)
        self.example_ids: dict[str, int] = {}  # of scored examples, numbered in order
        self._truth_hashes: list[int] = []
        self._example: list[int] = []
        self._columns: dict[str, list[Any]] = defaultdict(list)
        self._blind_rewards: list[float] = []
        self._metrics: list[str] = []
        self._arguments_vary = False

    @cached_property
    def _blind(self) -> str | VisgeoError:
        return _blind_reply(self.benchmark.name, json.dumps(self.info.get("arguments", {}), sort_keys=True))

    def add(self, offset: int, rollout: Rollout) -> None:
        self.entries.append(Entry(offset, rollout.status, rollout.scores.get("reward", 0.0)))
        self.tokens.update(input=rollout.input_tokens, output=rollout.output_tokens)
        if rollout.error is not None:
            return
        if not self._metrics:
            self.info = rollout.info
            self._metrics = ["reward", *self.benchmark.weights(rollout.options)]
        self._arguments_vary |= rollout.info.get("arguments") != self.info.get("arguments")
        if rollout.info["id"] not in self.example_ids:
            self.example_ids[rollout.info["id"]] = len(self.example_ids)
            self._truth_hashes.append(hash(json.dumps(rollout.truth)))
            if isinstance(self._blind, str):
                options = rollout.options | {"starts_in_think": False}
                self._blind_rewards.append(self.benchmark.score(self._blind, rollout.truth, **options)["reward"])
        self._example.append(self.example_ids[rollout.info["id"]])
        for name, value in (
            {name: rollout.scores[name] for name in self._metrics} | self.view.measure(rollout)
        ).items():
            self._columns[name].append(value)

    def truth_hash(self, example_id: str) -> int:
        return self._truth_hashes[self.example_ids[example_id]]

    @cached_property
    def rows(self) -> Rows:
        return Rows(self._example, self._columns)

    @property
    def passed(self) -> Any:
        return self.rows[self.benchmark.pass_metric] == 1

    @property
    def reward(self) -> Estimate | None:
        return self.rows.mean(self.rows["reward"]) if self._example else None

    @property
    def blind_floor(self) -> Estimate | None:
        return estimate(self._blind_rewards)

    @property
    def counts(self) -> dict[str, int]:
        statuses = Counter(entry.status for entry in self.entries)
        return {"rollouts": len(self.entries), "examples": len(self.example_ids)} | {
            name: statuses[name] for name in STATUSES
        }

    @property
    def data(self) -> str:
        return f"{self.info['source']}: {self.info['dataset']} @ {self.info['revision']}"

    @property
    def all_notes(self) -> list[str]:
        notes = list(self.notes)
        if self.info.get("subset") == "train":
            notes.append("This run is on the train examples, not on the eval set.")
        if self._arguments_vary:
            notes.append(
                "The arguments changed during the run, as when it is resumed with others. The first are shown."
            )
        if self.info.get("fallback"):
            notes.append(
                "The hub was not reached, so the data is built-in: these are not the published benchmark's numbers."
            )
        if self.info["scoring_version"] != self.benchmark.scoring_version:
            notes.append(
                f"Scoring has changed since, to version {self.benchmark.scoring_version}. `visgeo rescore` applies it."
            )
        if errors := self.counts["api_error"]:
            notes.append(f"{errors:,} rollout(s) ended in an API error. They are left out of every score.")
            if self._example:
                lowest = float(self.rows["reward"].sum()) / len(self.entries)
                notes[-1] += f" If the model caused them, as it may with empty replies, the reward is {lowest:.3f}."
        if self._example and not isinstance(self._blind, str):
            notes.append(f"There is no blind floor, because its train data can't be loaded: {self._blind}")
        return notes

    @cached_property
    def blocks(self) -> list[Block]:
        if not self._example:
            return []
        rows = self.rows
        metrics = {name: rows.mean(rows[name]) for name in self._metrics}
        tries, passes = np.bincount(rows.example), np.bincount(rows.example, self.passed).astype(int)
        most = int(tries.max())
        ks = sorted({most, *(2**power for power in range(most.bit_length()))})
        at_k = {f"pass@{k}": pass_at(k, tries, passes) for k in ks}
        with self.run.explaining_damage():
            own = self.view.blocks(rows)
        return [
            Table.of_values(
                "metrics", "Metrics", metrics, "Means over examples, with 95% intervals clustered by example."
            ),
            Table.of_values("pass_at_k", "pass@k", at_k, f"A rollout passes if its {self.benchmark.pass_metric} is 1."),
            *own,
        ]


def _summarise(run: Run) -> list[Summary]:
    parts: dict[str, Summary] = {}
    for offset, _, rollout in run.lines():
        with run.explaining_damage(offset):
            key = json.dumps([data_identity(rollout.info), reward_options(rollout.info)], sort_keys=True)
            if key not in parts:
                parts[key] = Summary(run, rollout.info)
            parts[key].add(offset, rollout)
    per_environment = Counter(part.benchmark.name for part in parts.values())
    for part in parts.values():
        part.notes = run.notes()
        if per_environment[part.benchmark.name] > 1:
            part.notes.append("The run mixes data or ways of scoring. Each part is shown by itself.")
    return list(parts.values())


def summarise(runs: Sequence[Run]) -> list[Summary]:
    """Among several runs, one with nothing to report is passed over with a warning."""
    summaries = [_summarise(run) for run in runs]
    for run, parts in zip(runs, summaries, strict=True):
        if not parts and not any(summaries):
            raise run.nothing_read()
        if not parts:
            log.warning("Skipped: %s", run.nothing_read())
    return [part for parts in summaries for part in parts]
