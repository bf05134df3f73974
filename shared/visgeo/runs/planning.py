"""Turns a suite and its models into jobs: one model on one entry each."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from visgeo.benchmark import Loaded, find
from visgeo.errors import VisgeoError
from visgeo.models.base import Model, Task
from visgeo.models.chat import check_sampling
from visgeo.models.endpoint import Connection
from visgeo.models.names import model_named
from visgeo.models.replies import Replies
from visgeo.runs.suite_files import Entry
from visgeo.runs.suites import entries_of


@dataclass(frozen=True)
class Plan:
    """What the user asked for. It overrides what a suite's file says."""

    suite: str = "standard"
    arguments: Mapping[str, Any] = field(default_factory=dict)
    examples: int | None = None  # of each entry; -1 is all
    rollouts: int | None = None
    sampling: Mapping[str, Any] = field(default_factory=dict)
    connection: Connection = field(default_factory=Connection)


class Job(NamedTuple):
    model: Model
    task: Task


def load_tasks(plan: Plan) -> list[tuple[Entry, Task]]:
    """Each entry of `plan` with its data, which entries with the same arguments share."""
    opened: dict[str, Loaded] = {}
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
    return tasks


def distinct_tasks(tasks: Sequence[tuple[Entry, Task]]) -> list[Task]:
    """A file may list one entry for each of several models."""
    return list({task.name: task for _, task in tasks}.values())


def _connection(plan: Plan, entry: Entry) -> Connection:
    given = {one.name: getattr(plan.connection, one.name) for one in fields(Connection)}
    return replace(entry.connection, **{name: value for name, value in given.items() if value})


def plan_jobs(plan: Plan, models: Sequence[str | Model], replies: Path | None = None) -> list[Job]:
    """Every job of `plan`, with those of one model together.

    Args:
        plan: What to run.
        models: Models or their names. Without any, each entry of a suite's file names its own.
        replies: A file that holds the replies of the one model named.
    """
    if replies is not None and len(models) != 1:
        raise VisgeoError("--replies holds the replies of one model. Give its name with one -m.")
    tasks = load_tasks(plan)
    if replies is not None:
        model = Replies(str(models[0]), replies, distinct_tasks(tasks))
        return [Job(model, task) for task in distinct_tasks(tasks)]
    made: dict[tuple[str, Connection], Model] = {}
    jobs: dict[str, dict[str, Job]] = {}
    for entry, task in tasks:
        if not models and entry.model is None:
            raise VisgeoError("No model is named. Give one with -m, such as -m baseline.")
        for one in models or [str(entry.model)]:
            if isinstance(one, str):
                key = one, _connection(plan, entry)
                one = made.setdefault(key, model_named(*key))
            jobs.setdefault(one.name, {})[task.name] = Job(one, task)
    return [job for of_model in jobs.values() for job in of_model.values()]
