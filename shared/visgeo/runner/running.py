"""Asks models for the rollouts that a folder of runs still lacks."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from visgeo.errors import printable
from visgeo.models.base import Request, Response
from visgeo.rollouts import Rollout
from visgeo.runner.folder import RunsFolder
from visgeo.runner.giving_up import Failures
from visgeo.runner.planning import Job
from visgeo.runner.prefetch import Prefetcher
from visgeo.runner.spending import Budget
from visgeo.runner.turns import Queue, goes_on, totalled, turns_of
from visgeo.runs import record
from visgeo.runs.prices import Tokens
from visgeo.runs.readers.own import OwnRun
from visgeo.runs.writing import RunWriter, locked, write_settings, writing


@dataclass
class Work:
    """A job, with what its run has already."""

    job: Job
    settings: record.Settings
    done: dict[str, int] = field(default_factory=dict)  # for each example, a bit for each rollout that is scored
    failed: set[str] = field(default_factory=set)  # the examples that have an API error
    is_untidy: bool = False  # a kill came between the run's last rollout and its tidying up, or its price is new
    tokens: Tokens = field(default_factory=Tokens)  # all that the run has been billed for
    tokens_of_scored: Tokens = field(default_factory=Tokens)

    def read(self, run: OwnRun | None) -> None:
        """Finds what the job's `run` holds. Raises if that can't have come from the job's model."""
        self.done, self.failed = {}, set()
        self.tokens = self.tokens_of_scored = Tokens()
        if run is None:
            return
        for _, _, rollout in run.lines():
            if rollout.error is None:
                self.tokens_of_scored += Tokens.of(rollout.completion)
                self.job.model.confirm(self.job.task, rollout)
                self.done[rollout.id] = self.done.get(rollout.id, 0) | 1 << rollout.number
            else:
                self.failed.add(rollout.id)
                self.tokens += Tokens.of(rollout.completion)
        self.tokens += self.tokens_of_scored + run.settings.dropped_tokens
        self.settings = self.settings.model_copy(update={"dropped_tokens": run.settings.dropped_tokens})
        is_repriced = self.settings.price != run.settings.price
        self.is_untidy = bool(run.counts["retried"] or run.counts["broken"]) or is_repriced

    def count_done(self) -> int:
        """How many rollouts were scored when the run was read."""
        return sum(bits.bit_count() for bits in self.done.values())

    def numbers_missing(self, example_id: str) -> list[int]:
        """The rollouts of an example that have no score yet."""
        done = self.done.get(example_id, 0)
        return [number for number in range(self.job.task.rollouts) if not done >> number & 1]

    def indices_missing(self) -> Sequence[int]:
        """The examples that lack a rollout. Those that failed come last, so that they can't hold up the others."""
        split = self.job.task.examples.split
        if not self.done and not self.failed:
            return range(split.count)
        missing = [index for index in range(split.count) if self.numbers_missing(split.id_at(index))]
        return sorted(missing, key=lambda index: split.id_at(index) in self.failed)

    def count_missing(self) -> int:
        """How many requests are still to be made."""
        task = self.job.task
        if not self.done:
            return task.planned
        missing = 0
        for index in range(len(task.examples)):
            missing += len(self.numbers_missing(task.examples.split.id_at(index)))
        return missing

    def note_on_reuse(self) -> str | None:
        """A sentence on the rollouts that earlier commands made, if the run holds any."""
        reused = self.count_done()
        if not reused:
            return None
        started = self.settings.start_time
        model, task = self.job
        return f"{task.name}, {model.label}: Reused {reused:,} rollout(s) of the run that started on {started}."


def prepare(jobs: Sequence[Job], folder: RunsFolder) -> list[Work]:
    """Checks that all `jobs` may join `folder`, and finds what each still lacks. Nothing is written."""
    works = []
    for job, settings in zip(jobs, folder.settings_for(jobs), strict=True):
        works.append(Work(job, settings))
        works[-1].read(folder.held_for(job))
    return works


def _requests(work: Work, writer: RunWriter, prefetcher: Prefetcher) -> Iterator[Request]:
    examples = prefetcher.ahead(work.job.task, work.indices_missing(), lambda example: writer.pictures.read(example.id))
    for example in examples:
        for number in work.numbers_missing(example.id):
            yield Request.opening(example, number)


def _ungraded(work: Work, response: Response) -> Rollout:
    example = response.request.example
    return Rollout.model_construct(
        id=example.id,
        number=response.request.number,
        provenance=work.settings.provenance,
        facts=example.facts,
        truth=example.truth,
        score_options=example.score_options,
        prompt=example.prompt,
        completion=totalled(response),
        blind=work.job.task.loaded.blind,
        turns=turns_of(response),
    )


@dataclass
class _Session:
    """What all the work of one command shares."""

    prefetcher: Prefetcher
    progress: tqdm
    budget: Budget
    unasked: int = 0  # rollouts that the budget left no money for


def _ask(work: Work, writer: RunWriter, session: _Session) -> tuple[Failures, bool]:
    """Returns the failures, and whether any episode was broken off."""
    model, task = work.job
    failures = Failures(has_scored=bool(work.done))
    missing = work.count_missing()

    def may_ask() -> bool:
        return not (model.samples and failures.too_many) and session.budget.allows(model)

    queue = Queue(_requests(work, writer, session.prefetcher), may_ask)
    # A request that was still out may lift the reason to stop, or need another turn.
    while queue.may_have_more:
        for response in model.respond(task, queue):
            session.budget.note(model, response)
            work.tokens += Tokens.of(response.completion)
            if goes_on(response):
                queue.ask_again(response)
                continue
            example = response.request.example
            failures.note(response, is_retry=example.id in work.failed)
            writer.record(_ungraded(work, response), example.image_bytes)
            session.progress.update()
            missing -= 1
    if not session.budget.allows(model):
        session.unasked += missing
    return failures, queue.has_episodes_under_way


def _save_dropped_tokens(work: Work, place: Path) -> None:
    """Turns that no saved rollout holds were paid for all the same."""
    dropped = work.tokens
    for line in OwnRun(place / record.ROLLOUTS_FILE).lines():
        dropped -= Tokens.of(line.rollout.completion)
    write_settings(place, work.settings.model_copy(update={"dropped_tokens": dropped}))


def _do(work: Work, folder: RunsFolder, session: _Session) -> Failures:
    place = folder.place_of(work.job)
    with locked(place):
        path = place / record.ROLLOUTS_FILE
        # Read again under the lock, as another process may have gone on since.
        held = OwnRun(path) if path.exists() else None
        work.read(held)
        # Errors and pictures of other settings must not stay in the run.
        if held and not work.done and not work.settings.repeats(held.settings):
            path.unlink()
            shutil.rmtree(place / record.PICTURES_FOLDER, ignore_errors=True)
        with writing(place, work.settings, folder.same_entry(work.job)) as writer:
            failures, broke_off = _ask(work, writer, session)
        if broke_off or work.failed:
            _save_dropped_tokens(work, place)
    if failures.has_scored:
        folder.started(work.job)
    elif failures.are_all_denied and not work.tokens:
        _remove(place)  # a mistyped name would otherwise stay in every report
    return failures


def _remove(place: Path) -> None:
    shutil.rmtree(place)
    with suppress(OSError):
        place.parent.rmdir()


def _do_all(works: Sequence[Work], folder: RunsFolder, budget: Budget) -> list[str]:
    missing = [work.count_missing() for work in works]
    problems = []
    stopped = set()
    with Prefetcher() as prefetcher, tqdm(total=sum(missing), unit=" rollouts", disable=None, leave=False) as progress:
        session = _Session(prefetcher, progress, budget)
        for position, work in enumerate(works):
            model, task = work.job
            if not budget.allows(model) and not (work.done and work.is_untidy):
                session.unasked += missing[position]
            elif model not in stopped and (missing[position] or work.is_untidy):
                progress.set_description(printable(f"{model.name}, {task.name}"))
                failures = _do(work, folder, session)
                if failures.why_to_stop_the_model:
                    stopped.add(model)
                    problems.append(failures.note_on_stop(model.name, folder.path))
                elif failures.last and not failures.has_scored:
                    problems.append(f"{model.name} has no scored rollout on {task.name}: {failures.last}")
            if all(later.job.model is not model for later in works[position + 1 :]):
                model.close()
    if reason := budget.why_it_stopped(session.unasked, folder.path):
        problems.append(reason)
    return problems


def run(works: Sequence[Work], folder: RunsFolder, budget: Budget | None = None) -> list[str]:
    """Does `works` in `folder`, within any `budget`. Returns a sentence for each that stopped early or has no score."""
    budget = budget or Budget()
    for work in works:
        work.job.model.check()
        budget.note_earlier(work.job.model, work.tokens, has_replies=bool(work.done))
    with folder.claimed([work.job for work in works]) as all_settings:
        for work, settings in zip(works, all_settings, strict=True):
            work.settings = settings
        return _do_all(works, folder, budget)
