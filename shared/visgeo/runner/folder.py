"""A folder of runs on one suite: `MODEL/ENTRY/` for each. It takes more models, but nothing that would not compare."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from visgeo import __version__
from visgeo.errors import VisgeoError, brief
from visgeo.files import file_name_for
from visgeo.runner import claims
from visgeo.runner.planning import Job
from visgeo.runs import record
from visgeo.runs.identity import entry_identity, first_difference
from visgeo.runs.prices import Price
from visgeo.runs.readers.own import OwnRun
from visgeo.sampling import digest


class RunsFolder:
    """The runs that a folder holds, and the rules for adding to them. A `price` is saved with the runs that join."""

    def __init__(self, path: Path, price: Price | None = None) -> None:
        if path.exists() and not path.is_dir():
            raise VisgeoError(f"{path} is a file. Name a folder for the runs.")
        self.path = path
        self._price = price
        self._read({})

    def _read(self, under_way: Mapping[Path, record.Settings]) -> None:
        """Looks at the folder, in which other commands have the runs `under_way`."""
        self.runs = [OwnRun(file) for file in sorted(self.path.glob(f"*/*/{record.ROLLOUTS_FILE}"))]
        self._under_way = under_way
        # A run without a score binds nobody: its settings may be what the endpoint refused.
        self._binding: list[OwnRun] = []
        for run in self.runs:
            if any(line.rollout.error is None for line in run.lines()):
                self._binding.append(run)
        self._folder_names = {run.model: run.folder.parent.name for run in self.runs}
        for place, settings in under_way.items():
            self._folder_names[settings.model] = place.parent.name

    @contextmanager
    def claimed(self, jobs: Sequence[Job]) -> Iterator[list[record.Settings]]:
        """Checks `jobs` again, and gives their settings. Until the block ends, these bind every other command."""
        with ExitStack() as stack:
            with claims.one_at_a_time(self.path):
                self._read(claims.claimed_runs(self.path))
                all_settings = self.settings_for(jobs)
                runs = dict(zip(map(self.place_of, jobs), all_settings, strict=True))
                for place in runs.keys() & self._under_way.keys():
                    raise VisgeoError(f"Another process is writing {place}. Wait for it, or name another folder.")
                stack.enter_context(claims.claim(self.path, runs))
            yield all_settings

    def place_of(self, job: Job) -> Path:
        """The folder for the run of `job`."""
        model = job.model.label
        if model not in self._folder_names:
            name = file_name_for(model)
            taken = name.lower() in {other.lower() for other in self._folder_names.values()}
            self._folder_names[model] = f"{name}-{digest(model)[:6]}" if taken else name
        return self.path / self._folder_names[model] / job.task.name

    def run_of(self, job: Job) -> OwnRun | None:
        """The saved run of `job`, if it has a scored rollout."""
        for run in self._binding:
            if run.folder == self.place_of(job):
                return run
        return None

    def held_for(self, job: Job) -> OwnRun | None:
        """The saved run of `job`, even if it has no scored rollout."""
        for run in self.runs:
            if run.folder == self.place_of(job):
                return run
        return None

    def same_entry(self, job: Job) -> list[Path]:
        """The folders of other models' runs on the entry of `job`."""
        return [run.folder for run in self._binding if run.settings.entry == job.task.name]

    def started(self, job: Job) -> None:
        """Notes that `job` has rollouts now, so that later jobs can use its pictures."""
        if self.run_of(job) is None:
            self._binding.append(OwnRun(self.place_of(job) / record.ROLLOUTS_FILE))

    def settings_for(self, jobs: Sequence[Job]) -> list[record.Settings]:
        """The settings of the run of each of `jobs`. Raises if any may not join this folder."""
        suite = list(dict.fromkeys(job.task.name for job in jobs))
        return [self._settings_for(job, suite, jobs) for job in jobs]

    def _settings_for(self, job: Job, suite: Sequence[str], jobs: Sequence[Job]) -> record.Settings:
        model, task = job
        earlier = self.run_of(job)
        before = earlier.settings if earlier else record.Settings()
        settings = record.Settings(
            visgeo_version=__version__,
            started=before.started or time.time(),
            model=model.label,
            kind=model.kind,
            fingerprint=model.fingerprint(),
            method=model.method(task),
            sampling=dict(task.sampling),
            entry=task.name,
            suite=list(dict.fromkeys([*before.suite, *suite])),
            provenance=task.loaded.provenance(task.examples),
            examples=max(before.examples or 0, len(task.examples)),
            rollouts_per_example=max(before.rollouts_per_example or 0, task.rollouts),
            shots=[shot.id for shot in task.examples.shots],
            price=None if model.kind == "baseline" else self._price or before.price,
        )
        saved = [run.settings for run in self._binding]
        # A run that another job continues is checked against that job, since each model may have its own sampling.
        siblings = {other.model.label for other in jobs if other.task.name == task.name and other is not job}
        for held in (*saved, *self._under_way.values()):
            if held.entry != task.name or held.model not in siblings:
                self._refuse_unlike(settings, held, model.samples)
        self._refuse_other_train_examples(job)
        available = len(task.loaded.examples(task.examples.info["subset"]))
        if available < (before.examples or 0):  # its saved arguments would no longer give all its examples
            raise VisgeoError(
                f"{self.place_of(job)} has {before.examples:,} examples, and these arguments give only {available:,}. "
                f'Give "size": {before.examples} in -a, and ask for fewer with -n.'
            )
        return settings

    def _refuse_other_train_examples(self, job: Job) -> None:
        """A release may put train examples in another order, so that the first few are not those of an older run."""
        if job.task.examples.info["subset"] != "train":
            return
        for run in self._binding:
            if run.settings.entry == job.task.name:
                split = job.task.loaded.examples("train")[: run.settings.examples].split
                held = {line.rollout.id for line in run.lines()}
                if len(split.positions(held)) < len(held):
                    raise VisgeoError(
                        f"{run.folder} holds other train examples than these arguments give now. "
                        "Name another folder with -o."
                    )

    def _refuse_unlike(self, new: record.Settings, held: record.Settings, samples: bool) -> None:
        def refuse(what: str, way_out: str = "Give the same, or name another folder with -o.") -> VisgeoError:
            return VisgeoError(f"{self.path} holds runs {what}. {way_out}")

        if new.entry not in held.suite:
            raise refuse(f"on other data: its entries are {', '.join(held.suite)}, and {new.entry} is not among them")
        if new.model == held.model and (new.kind, new.fingerprint) != (held.kind, held.fingerprint):
            cause = "whose files have changed since" if new.kind == held.kind else f"as a model of the kind {held.kind}"
            raise refuse(f"of {new.model}, {cause}", "Give the model another name, or name another folder with -o.")
        if new.entry != held.entry:
            return
        assert held.provenance is not None and new.provenance is not None
        difference = first_difference(entry_identity(held.provenance), entry_identity(new.provenance))
        if difference:
            name, old, now = difference
            raise refuse(f"on other data: in {new.entry}, {name} is {brief(old)} there and {brief(now)} here")
        # A model that does not sample, such as a baseline, may join without the others' settings.
        both_count = (samples or new.sampling) and (held.kind in ("endpoint", "local") or held.sampling)
        difference = first_difference(held.sampling or {}, new.sampling or {})
        if difference and (both_count or new.model == held.model):
            name, old, now = difference
            raise refuse(f"with other sampling: {name} is {brief(old)} there and {brief(now)} here")
