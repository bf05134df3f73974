"""Scores a run's saved replies again, into a new folder."""

import json
import shutil
import uuid
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from visgeo.benchmark import Benchmark, find
from visgeo.errors import VisgeoError, log, suggestion
from visgeo.files import PARTIAL_SUFFIX, write_file
from visgeo.runs.layouts import Classic, json_or_empty
from visgeo.runs.reading import Run


def _own_changes(benchmark: Benchmark, changes: Mapping[str, Any], saved: Mapping[str, Any]) -> dict[str, Any]:
    """The changes that `benchmark` takes, checked beside the options that they join."""
    names = benchmark.config.SCORE_OPTIONS
    own = {name: value for name, value in changes.items() if name in names}
    options = benchmark.config.parse({name: saved.get(name) for name in names} | own).score_options()
    return {name: options[name] for name in own}


def _write_results(run: Run, changes: Mapping[str, Any], target: Path) -> dict[str, list[float]]:
    per_environment: dict[str, dict[str, Any]] = {}
    totals = defaultdict(list)
    with target.open("w", encoding="utf-8") as file:
        for offset, record, rollout in run.lines():
            benchmark, saved = find(rollout.info["environment"]), rollout.info.get("score_options", {})
            if benchmark.name not in per_environment:
                per_environment[benchmark.name] = _own_changes(benchmark, changes, saved)
            own = per_environment[benchmark.name]
            info = rollout.info | {
                "score_options": saved | own,
                "arguments": rollout.info.get("arguments", {}) | own,
                "scoring_version": benchmark.scoring_version,
            }
            scores, stale = None, set()
            if rollout.error is None:
                with run.explaining_damage(offset):
                    scores, info["readable"] = benchmark.grade(rollout.reply, rollout.truth, saved | own)
                    stale = set(benchmark.weights(saved))
            for name, value in (scores or {"reward": 0.0}).items():
                totals[name].append(value)
            run.layout.set_scores(record, info, scores, stale)
            file.write(json.dumps(record) + "\n")
    if not per_environment:
        raise run.nothing_read()
    allowed = sorted({name for one in per_environment for name in find(one).config.SCORE_OPTIONS})
    for name in changes.keys() - allowed:
        raise VisgeoError(f"{name!r} does not change how a saved reply is scored. {suggestion(name, allowed)}")
    return totals


def _write_settings(run: Run, changes: Mapping[str, Any], totals: dict[str, list[float]], folder: Path) -> None:
    settings = json_or_empty(run.folder / run.layout.settings_file)
    settings |= {"rescored_from": str(run.folder), "rescored_with": settings.get("rescored_with", {}) | dict(changes)}
    if isinstance(run.layout, Classic):
        means = {name: fmean(values) for name, values in totals.items()}
        settings["env_args"] = settings.get("env_args", {}) | dict(changes)
        # The old pass rates no longer hold; `visgeo report` computes them anew.
        settings |= {"avg_reward": means.pop("reward"), "avg_metrics": means, "pass_at_k": {}, "pass_all_k": {}}
    write_file(folder / run.layout.settings_file, json.dumps(settings))


def rescore(run: Run, changes: Mapping[str, Any], folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise VisgeoError(f"{folder} already holds something, which is never overwritten. Name a new folder.")
    if folder.resolve().is_relative_to(run.folder.resolve()):
        raise VisgeoError(f"{folder} is inside the run, which stays untouched. Name a folder outside it.")
    partial = folder.resolve().with_name(f".{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    partial.mkdir(parents=True)
    try:
        totals = _write_results(run, changes, partial / run.layout.results)
        _write_settings(run, changes, totals, partial)
        partial.replace(folder.resolve())
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    for note in run.notes():
        log.warning("%s", note)
