"""Turns a suite and its models into jobs: one model on one entry each."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from visgeo.benchmark import LoadedBenchmark, find
from visgeo.episodes.arguments import refuse_tools
from visgeo.errors import VisgeoError
from visgeo.models.base import Model, Task
from visgeo.models.chat import check_sampling
from visgeo.models.connection import Connection
from visgeo.models.names import model_named
from visgeo.models.replies import Replies
from visgeo.models.replies.detector import Detector, are_results
from visgeo.runner.suite_files import Entry
from visgeo.runner.suites import entries_of
from visgeo.runs.identity import entry_identity


@dataclass(frozen=True)
class Plan:
    """The suite and the settings that the user asked for. They override what a suite's file says."""

    suite: str = "standard"
    arguments: Mapping[str, Any] = field(default_factory=dict)
    examples: int | None = None  # of each entry; -1 is all
    rollouts: int | None = None
    sampling: Mapping[str, Any] = field(default_factory=dict)
    connection: Connection = field(default_factory=Connection)
    min_score: float | None = None  # of a detector's boxes


class Job(NamedTuple):
    """One model on one entry of a suite, which makes one run."""

    model: Model
    task: Task


def _identity_of(task: Task) -> dict[str, Any]:
    return entry_identity(task.loaded.provenance(task.examples))


def _refuse_unlike_namesakes(suite: str, tasks: Iterable[Task]) -> None:
    """A file may list an entry for each of several models. Their runs share pictures, so they need the same data."""
    by_name: dict[str, Task] = {}
    for task in tasks:
        first = by_name.setdefault(task.name, task)
        if first.loaded is not task.loaded and _identity_of(first) != _identity_of(task):
            raise VisgeoError(f"{suite} has different entries called {task.name!r}. Give each a name of its own.")


def load_tasks(plan: Plan) -> list[tuple[Entry, Task]]:
    """Each entry of `plan` with its data, which entries with the same arguments share."""
    opened: dict[str, LoadedBenchmark] = {}
    tasks = []
    for entry in entries_of(plan.suite, plan.arguments):
        sampling = json.loads(json.dumps(entry.sampling | dict(plan.sampling)))  # as it will be read back
        check_sampling(sampling)
        key = json.dumps([entry.environment, entry.arguments], sort_keys=True, default=str)
        if key not in opened:
            opened[key] = find(entry.environment).open(entry.arguments)
        limit = plan.examples or entry.examples or -1
        examples = opened[key].nonempty(opened[key].config.subset)[: None if limit < 0 else limit]
        tasks.append((entry, Task(entry.name, opened[key], examples, plan.rollouts or entry.rollouts or 1, sampling)))
    _refuse_unlike_namesakes(plan.suite, [task for _, task in tasks])
    return tasks


def distinct_tasks(tasks: Sequence[tuple[Entry, Task]]) -> list[Task]:
    """Each of `tasks` once, since a file may list one entry for each of several models."""
    return list({task.name: task for _, task in tasks}.values())


def _connection(plan: Plan, entry: Entry) -> Connection:
    given = {}
    for setting in fields(Connection):
        value = getattr(plan.connection, setting.name)
        if value:
            given[setting.name] = value
    return replace(entry.connection, **given)


def _model_of_files(name: str, paths: Sequence[Path], tasks: Sequence[Task], min_score: float | None) -> Model:
    if are_results(paths, tasks):
        return Detector(name, paths, tasks, min_score)
    if min_score is not None:
        raise VisgeoError(f"--min-score is for a detector's COCO results, and {paths[0]} holds none. Leave it out.")
    return Replies(name, paths, tasks)


def plan_jobs(plan: Plan, models: Sequence[str | Model], replies: Sequence[Path] = ()) -> list[Job]:
    """Every job of `plan`, with those of one model together.

    Args:
        plan: What to run.
        models: Models or their names. Without any, each entry of a suite's file names its own.
        replies: Files that hold the replies of the one model named.
    """
    if replies and len(models) != 1:
        raise VisgeoError("--replies holds the replies of one model. Give its name with one -m.")
    if plan.min_score is not None and not replies:
        raise VisgeoError("--min-score is for a detector's COCO results. Name their file with --replies.")
    tasks = load_tasks(plan)
    if replies:
        for _, task in tasks:
            refuse_tools(task.loaded.config, "--replies holds one turn of each rollout, and tools take several")
        model = _model_of_files(str(models[0]), replies, distinct_tasks(tasks), plan.min_score)
        return [Job(model, task) for task in distinct_tasks(tasks)]
    made: dict[tuple[str, Connection], Model] = {}
    jobs: dict[str, dict[str, Job]] = {}
    for entry, task in tasks:
        if not models and entry.model is None:
            raise VisgeoError("No model is named. Give one with -m, such as -m baseline.")
        for chosen in models or [str(entry.model)]:
            if isinstance(chosen, str):
                key = chosen, _connection(plan, entry)
                chosen = made.setdefault(key, model_named(*key))
            jobs.setdefault(chosen.name, {})[task.name] = Job(chosen, task)
    in_order: list[Job] = []
    for of_model in jobs.values():
        in_order += of_model.values()
    return in_order
