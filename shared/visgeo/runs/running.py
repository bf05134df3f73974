"""Asks models for the rollouts that a folder of runs still lacks."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from visgeo.errors import printable
from visgeo.models.base import Request, Response
from visgeo.models.drawing import Drawer
from visgeo.rollouts import Rollout
from visgeo.runs import record
from visgeo.runs.folder import RunsFolder
from visgeo.runs.planning import Job
from visgeo.runs.readers.own import OwnRun
from visgeo.runs.writing import RunWriter, locked, writing

# After this many failures in a row, no new request is made unless one that is under way succeeds.
_DENIED_IN_A_ROW = 8
_FAILED_AT_THE_START = 40


@dataclass
class Work:
    """A job, with what its run has already."""

    job: Job
    settings: record.Settings
    done: dict[str, int]  # for each example, a bit for each rollout that has been scored

    def numbers_missing(self, example_id: str) -> list[int]:
        done = self.done.get(example_id, 0)
        return [number for number in range(self.job.task.rollouts) if not done >> number & 1]

    def indices_missing(self) -> Sequence[int]:
        split = self.job.task.examples.split
        if not self.done:
            return range(split.count)
        return [index for index in range(split.count) if self.numbers_missing(split.id_at(index))]

    def count_missing(self) -> int:
        task = self.job.task
        if not self.done:
            return len(task.examples) * task.rollouts
        return sum(len(self.numbers_missing(task.examples.split.id_at(index))) for index in range(len(task.examples)))


def _scored_in(run: OwnRun | None, job: Job) -> dict[str, int]:
    done: dict[str, int] = {}
    for _, _, rollout in run.lines() if run else ():
        if rollout.error is None:
            job.model.confirm(job.task, rollout)
            done[rollout.id] = done.get(rollout.id, 0) | 1 << rollout.number
    return done


def prepare(jobs: Sequence[Job], folder: RunsFolder) -> list[Work]:
    """Checks that all `jobs` may join `folder`, and finds what each still lacks. Nothing is written."""
    suite = list(dict.fromkeys(job.task.name for job in jobs))
    return [Work(job, folder.settings_for(job, suite), _scored_in(folder.run_of(job), job)) for job in jobs]


@dataclass
class _Failures:
    """Tells when asking on is pointless."""

    has_scored: bool
    in_a_row: int = 0
    denied_in_a_row: int = 0
    last: str = ""

    def note(self, response: Response) -> None:
        error = response.completion.error
        self.has_scored |= error is None
        self.in_a_row = 0 if error is None else self.in_a_row + 1
        self.denied_in_a_row = self.denied_in_a_row + 1 if response.denied else 0
        self.last = error or self.last

    @property
    def is_denied(self) -> bool:
        return self.denied_in_a_row >= _DENIED_IN_A_ROW

    @property
    def too_many(self) -> bool:
        return self.is_denied or (not self.has_scored and self.in_a_row >= _FAILED_AT_THE_START)


def _requests(work: Work, writer: RunWriter, drawer: Drawer) -> Iterator[Request]:
    for example in drawer.ahead(work.job.task, work.indices_missing(), lambda one: writer.pictures.read(one.id)):
        for number in work.numbers_missing(example.id):
            yield Request(example, number)


def _ungraded(work: Work, response: Response) -> Rollout:
    example = response.request.example
    return Rollout.model_construct(
        id=example.id,
        number=response.request.number,
        provenance=work.settings.provenance,
        facts=example.question.facts,
        truth=example.truth,
        score_options=example.score_options,
        prompt=example.question.text,
        completion=response.completion,
        blind=work.job.task.loaded.blind,
    )


def _ask(work: Work, writer: RunWriter, drawer: Drawer, progress: tqdm) -> _Failures:
    model, task = work.job
    failures = _Failures(has_scored=bool(work.done))
    requests = _requests(work, writer, drawer)
    is_exhausted = False

    def until_too_many_fail() -> Iterator[Request]:
        nonlocal is_exhausted
        for request in requests:
            yield request
            if model.samples and failures.too_many:
                return
        is_exhausted = True

    while not is_exhausted and not (model.samples and failures.too_many):
        for response in model.respond(task, until_too_many_fail()):
            writer.record(_ungraded(work, response), response.request.example.image_bytes)
            failures.note(response)
            progress.update()
    return failures


def _do(work: Work, folder: RunsFolder, drawer: Drawer, progress: tqdm) -> _Failures:
    place = folder.place_of(work.job)
    with locked(place):
        path = place / record.ROLLOUTS_FILE
        # Read again under the lock, as another process may have gone on since.
        held = OwnRun(path) if path.exists() else None
        work.done = _scored_in(held, work.job)
        if held and not work.done:  # its errors and pictures may be of other settings
            path.unlink()
            shutil.rmtree(place / record.PICTURES_FOLDER, ignore_errors=True)
        with writing(place, work.settings, folder.same_entry(work.job)) as writer:
            failures = _ask(work, writer, drawer, progress)
    if failures.has_scored:
        folder.started(work.job)
    elif failures.denied_in_a_row == failures.in_a_row:
        _remove(place)  # a mistyped name would otherwise stay in every report
    return failures


def _remove(place: Path) -> None:
    shutil.rmtree(place)
    with suppress(OSError):
        place.parent.rmdir()


def run(works: Sequence[Work], folder: RunsFolder) -> list[str]:
    """Does `works` in `folder`. Returns a sentence for each that stopped early or has no scored rollout."""
    for work in works:
        work.job.model.check()
    missing = [work.count_missing() for work in works]
    problems = []
    denied = set()
    with Drawer() as drawer, tqdm(total=sum(missing), unit=" rollouts", disable=None, leave=False) as progress:
        for position, work in enumerate(works):
            model, task = work.job
            if model not in denied and (missing[position] or _was_interrupted(work, folder)):
                progress.set_description(printable(f"{model.name}, {task.name}"))
                failures = _do(work, folder, drawer, progress)
                if failures.is_denied:
                    denied.add(model)
                    problems.append(f"{model.name} was stopped, since its requests are refused: {failures.last}")
                elif not failures.has_scored:
                    problems.append(f"{model.name} has no scored rollout on {task.name}: {failures.last}")
            if all(later.job.model is not model for later in works[position + 1 :]):
                model.close()
    return problems


def _was_interrupted(work: Work, folder: RunsFolder) -> bool:
    """Whether a kill came between a run's last rollout and its tidying up."""
    run = folder.run_of(work.job)
    return run is not None and bool(run.counts["retried"] or run.counts["broken"])
