"""Scores a run's saved replies again, into a new folder. A run of verifiers keeps its layout."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from visgeo.benchmark import find
from visgeo.errors import VisgeoError, log, suggestion
from visgeo.files import atomic_folder, write_file
from visgeo.redaction import as_recorded, without_evident_keys
from visgeo.rollouts import Rollout
from visgeo.runs import floors
from visgeo.runs.grading import checked_rollout, graded
from visgeo.runs.readers.base import Line, Run, json_or_empty
from visgeo.runs.readers.classic import ClassicRun
from visgeo.runs.readers.traces import TracesRun
from visgeo.runs.writing import writing


def _own_changes(rollout: Rollout, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes that the environment of `rollout` takes, checked beside the options that they join."""
    config = find(rollout.provenance.environment).config
    own = {name: value for name, value in changes.items() if name in config.SCORE_OPTIONS}
    checked = config.parse({name: rollout.score_options[name] for name in config.SCORE_OPTIONS} | own)
    return {name: getattr(checked, name) for name in own}


def _changed_lines(run: Run, changes: Mapping[str, Any]) -> Iterator[Line]:
    """The lines of `run` with their new options, not yet graded."""
    own_changes: dict[str, dict[str, Any]] = {}
    blinds = {}
    for line in run.lines():
        rollout = checked_rollout(run, line.rollout)
        environment = rollout.provenance.environment
        if environment not in own_changes:
            own_changes[environment] = _own_changes(rollout, changes)
        own = own_changes[environment]
        version = find(environment).scoring_version
        update = {"arguments": rollout.provenance.arguments | own, "scoring_version": version}
        provenance = rollout.provenance.model_copy(update=update)
        if (environment, provenance.revision) not in blinds:
            blinds[environment, provenance.revision] = floors.fitted_again(provenance)
        # Other scoring may have another best constant. If the data is gone, the saved one is the best known.
        blind = blinds[environment, provenance.revision]
        if blind.reply is None and rollout.blind:
            blind = rollout.blind
        update = {"provenance": provenance, "score_options": rollout.score_options | own, "blind": blind}
        yield line._replace(rollout=rollout.model_copy(update=update))


def _updated_info(info: Any, rollout: Rollout) -> dict[str, Any]:
    results = rollout.model_dump(include={"score_options", "readable", "blind"})
    provenance = rollout.provenance.model_dump(include={"arguments", "scoring_version"})
    if isinstance(info, str):
        info = json.loads(info)
    return info | results | provenance


def _metrics(rollout: Rollout) -> dict[str, float]:
    return {name: value for name, value in rollout.scores.items() if name != "reward"}


def _update_row(row: dict[str, Any], before: Rollout, rollout: Rollout) -> None:
    row["info"] = _updated_info(row["info"], rollout)
    if rollout.error is None:
        row["metrics"] = row.get("metrics") or {}
        for holder in (row, row["metrics"]):
            for name in _metrics(before):
                holder.pop(name, None)
            holder.update(_metrics(rollout))
        row["reward"] = rollout.scores["reward"]


def _update_episode(episode: dict[str, Any], before: Rollout, rollout: Rollout) -> None:
    info = _updated_info(episode["task"]["data"]["info"], rollout)
    for holder in (episode, *(episode.get("traces") or ())):
        if "task" in holder:
            holder["task"]["data"]["info"] = json.dumps(info)
    if rollout.error is None:
        trace = episode["traces"][-1]
        trace["metrics"] = _metrics(rollout)
        trace["rewards"] = {"reward": {"score": rollout.scores["reward"], "weight": 1.0}}
        trace["info"] = trace.get("info", {}) | {name: info[name] for name in ("readable", "blind")}


def _write_as_verifiers(run: Run, changes: Mapping[str, Any], folder: Path) -> None:
    update = _update_row if isinstance(run, ClassicRun) else _update_episode
    totals = defaultdict(list)
    with (folder / run.path.name).open("w", encoding="utf-8") as file:
        for _, saved, before in _changed_lines(run, changes):
            rollout = graded(before)
            update(saved, before, rollout)
            text = json.dumps(saved)
            scores = rollout.scores
            if rollout.error is not None:
                text = without_evident_keys(text)
                scores = {"reward": 0.0}
            file.write(text + "\n")
            for name, value in scores.items():
                totals[name].append(value)
    settings = json_or_empty(run.folder / run.settings_file)
    for name in settings.keys() & {"sampling", "sampling_args"}:
        if isinstance(settings[name], dict):
            settings[name] = as_recorded(settings[name])
    settings |= {"rescored_from": str(run.folder), "rescored_with": (run.settings.rescored_with or {}) | dict(changes)}
    if isinstance(run, ClassicRun):
        means = {name: fmean(values) for name, values in totals.items()}
        settings["env_args"] = (settings.get("env_args") or {}) | dict(changes)
        # The old pass rates no longer hold; `visgeo report` computes them anew.
        settings |= {"avg_reward": means.pop("reward"), "avg_metrics": means, "pass_at_k": {}, "pass_all_k": {}}
    write_file(folder / run.settings_file, json.dumps(settings))


def _write_as_own(run: Run, changes: Mapping[str, Any], folder: Path) -> None:
    first = next(_changed_lines(run, changes)).rollout
    rescored_with = (run.settings.rescored_with or {}) | dict(changes)
    settings = run.settings.model_copy(update={"provenance": first.provenance, "rescored_with": rescored_with})
    seen: Counter[str] = Counter()
    with writing(folder, settings, [run.folder]) as writer:
        for _, _, rollout in _changed_lines(run, changes):
            number = seen[rollout.id] if run.settings.entry is None else rollout.number
            seen[rollout.id] += 1
            writer.record(rollout.model_copy(update={"number": number}), rollout.image_bytes())


def rescore(runs: list[Run], top: Path, changes: Mapping[str, Any], folder: Path) -> None:
    """Writes `runs` with `changes` to their score options into `folder`, each where it lies under `top`."""
    for run in runs:
        if folder.resolve().is_relative_to(run.location.resolve()):
            raise VisgeoError(f"{folder} is inside the run, which stays untouched. Name a folder outside it.")
    with atomic_folder(folder) as partial:
        for run, own_changes in _shares(runs, changes).items():
            target = partial
            if len(runs) > 1:
                target = partial / run.location.relative_to(top)
                if run.location.is_file():
                    target = target.with_suffix("")
            target.mkdir(parents=True, exist_ok=True)
            write = _write_as_verifiers if isinstance(run, ClassicRun | TracesRun) else _write_as_own
            write(run, own_changes, target)
            for note in run.notes():
                log.warning("%s", note)


def _shares(runs: list[Run], changes: Mapping[str, Any]) -> dict[Run, dict[str, Any]]:
    """The changes that each run's environment knows. One that none knows is refused, and a foreign run is skipped."""
    known: dict[Run, set[str]] = {}
    for run in runs:
        for environment in {line.rollout.provenance.environment for line in run.lines()}:
            known.setdefault(run, set()).update(find(environment).config.SCORE_OPTIONS)
    if not known:
        raise runs[0].nothing_read()
    for run in runs:
        if run not in known:
            log.warning("Skipped: %s", run.nothing_read())
    allowed = sorted(set.union(*known.values()))
    for name in changes.keys() - allowed:
        raise VisgeoError(f"{name!r} does not change how a saved reply is scored. {suggestion(name, allowed)}")
    shares = {}
    for run, names in known.items():
        shares[run] = {name: value for name, value in changes.items() if name in names}
    return shares
