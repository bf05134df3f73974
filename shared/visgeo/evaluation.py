"""Runs a suite from Python."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from visgeo.analysis.collector import summarise
from visgeo.analysis.leaderboard import Leaderboard, leaderboard
from visgeo.analysis.summary import Summary
from visgeo.errors import VisgeoError, brief
from visgeo.files import write_file
from visgeo.models.base import Model
from visgeo.models.connection import Connection
from visgeo.models.function import Answerer, Function
from visgeo.report import page
from visgeo.report.notes import notes_of
from visgeo.runner import running
from visgeo.runner.folder import RunsFolder
from visgeo.runner.planning import Plan, plan_jobs
from visgeo.runs.reading import find_runs
from visgeo.stats.estimates import Estimate

REPORT_FILE = "report.html"


@dataclass(frozen=True)
class Result:
    """How a model did on one entry of a suite."""

    entry: str
    environment: str
    reward: Estimate
    blind_floor: Estimate | None
    metrics: dict[str, Estimate | None]
    counts: dict[str, int]  # rollouts, examples, answered, unreadable, cut_off and api_error
    notes: list[str]


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns. `evaluation["curvebench-hard"]` is the result of that entry."""

    model: str
    results: tuple[Result, ...]
    report: Path | None

    def __getitem__(self, entry: str) -> Result:
        return {result.entry: result for result in self.results}[entry]

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)


def _result(summary: Summary, work: running.Work) -> Result:
    assert summary.reward is not None
    entry = str(summary.run.settings.entry)
    figures = summary.reward, summary.blind_floor, summary.metric_estimates, summary.counts
    notes = notes_of(summary)
    reuse = work.note_on_reuse()
    if reuse:
        notes.append(reuse)
    return Result(entry, summary.benchmark.name, *figures, notes)


def _name_in(folder: RunsFolder, name: str, resume: bool) -> str:
    """`name`, or else `name (2)` and so on: the last that the folder holds if we `resume`, and else the next."""
    held = {run.model for run in folder.runs}
    names = [name]
    while names[-1] in held:
        names.append(f"{name} ({len(names) + 1})")
    return names[-2] if resume and len(names) > 1 else names[-1]


def _model(model: str | Answerer | Model) -> str | Model:
    if isinstance(model, str | Model):
        return model
    if not callable(model):
        raise VisgeoError(f"model is {brief(model)}. Give a name, or a function from messages to text.")
    return Function(getattr(model, "__name__", type(model).__name__).strip("<>"), model)


def write_report(folder: Path) -> tuple[list[Summary], Leaderboard, Path]:
    """Writes the report on all runs in `folder`. Returns their summaries, their leaderboard and the report's path."""
    summaries = summarise(find_runs([folder]))
    board = leaderboard(summaries)
    write_file(folder / REPORT_FILE, page.runs_page(summaries, board))
    return summaries, board, folder / REPORT_FILE


def evaluate(
    model: str | Answerer | Model,
    suite: str | os.PathLike[str] = "standard",
    output: str | os.PathLike[str] | None = None,
    *,
    name: str | None = None,
    resume: bool = False,
    arguments: Mapping[str, Any] | None = None,
    examples: int | None = None,
    rollouts: int | None = None,
    sampling: Mapping[str, Any] | None = None,
    base_url: str | None = None,
    key_variable: str | None = None,
    timeout: float | None = None,
    concurrency: int | None = None,
    report: bool = True,
) -> Evaluation:
    """Runs a model on a suite, as `visgeo run` does.

    Args:
        model: A name as `-m` takes it, or a function from a list of chat messages to the reply's text or to an
            assistant message, which may have `tool_calls`. If it has a parameter `tools`, it gets their schemas.
        suite: A built-in suite, an environment, or a TOML file.
        output: The folder for the runs and their report. Without one, nothing is kept.
        name: What to call the model in the folder. By default, the model's or the function's own name.
        resume: Continue the last run of that name. Otherwise every call asks anew, since a function may answer
            differently than before, and a name that is taken becomes `name (2)`.
        arguments: Arguments of the environments.
        examples: At most this many examples of each entry.
        rollouts: Rollouts of each example; 1 by default.
        sampling: Settings such as `{"temperature": 0.7}`.
        base_url: The endpoint, in place of `OPENAI_BASE_URL`.
        key_variable: The variable that holds its key, in place of `OPENAI_API_KEY`.
        timeout: Seconds to wait for one reply.
        concurrency: Requests at a time, or the size of a checkpoint's batches.
        report: Whether to write `report.html` in `output`.

    Returns:
        The result of each entry.

    Raises:
        ValueError: For bad input, or if an entry has no scored rollout.

    Example:
        >>> evaluation = evaluate(lambda messages: r"\\boxed{0}", "blind-cartographer", arguments={"source": "builtin"})
        >>> round(evaluation["blind-cartographer"].reward.mean, 3)
        0.664
    """
    for option, count in (("examples", examples), ("rollouts", rollouts), ("concurrency", concurrency)):
        if count is not None and (type(count) is not int or count < 1) and (option, count) != ("examples", -1):
            raise VisgeoError(f"{option} is {brief(count)}. Give a whole number of 1 or more.")
    connection = Connection(base_url, key_variable, timeout, concurrency)
    plan = Plan(os.fspath(suite), arguments or {}, examples, rollouts, sampling or {}, connection)
    with ExitStack() as stack:
        folder = RunsFolder(Path(output or stack.enter_context(tempfile.TemporaryDirectory())))
        jobs = plan_jobs(plan, [_model(model)])
        label = _name_in(folder, name or jobs[0].model.name, resume)
        for job in jobs:
            job.model.label = label
        works = running.prepare(jobs, folder)
        problems = running.run(works, folder)
        if problems:
            raise VisgeoError(problems[0])
        places = [folder.place_of(job) for job in jobs]
        path = None
        if report and output:
            summaries, _, path = write_report(folder.path)
        else:
            summaries = summarise(find_runs(places))
        by_place = {summary.run.folder: summary for summary in summaries}
        results = tuple(_result(by_place[place], work) for place, work in zip(places, works, strict=True))
        return Evaluation(label, results, path)
