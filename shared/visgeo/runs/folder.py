"""A folder of runs on one suite: `MODEL/ENTRY/` for each. It takes more models, but nothing that would not compare."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from visgeo import __version__
from visgeo.errors import VisgeoError, brief
from visgeo.files import file_name_for
from visgeo.rollouts import Provenance
from visgeo.runs import record
from visgeo.runs.identity import effective_arguments, first_difference
from visgeo.runs.planning import Job
from visgeo.runs.readers.own import OwnRun
from visgeo.sampling import digest


def _data_of(provenance: Provenance | None) -> dict[str, Any]:
    assert provenance is not None
    return effective_arguments(provenance) | provenance.model_dump(exclude={"arguments", "fallback"})


class RunsFolder:
    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise VisgeoError(f"{path} is a file. Name a folder for the runs.")
        self.path = path
        self.runs = [OwnRun(file) for file in sorted(path.glob(f"*/*/{record.ROLLOUTS_FILE}"))]
        # A run without a score binds nobody: its settings may be what the endpoint refused.
        self._binding = [run for run in self.runs if any(line.rollout.error is None for line in run.lines())]
        self._folder_names = {run.model: run.folder.parent.name for run in self.runs}

    def place_of(self, job: Job) -> Path:
        """The folder for the run of `job`."""
        model = job.model.label
        if model not in self._folder_names:
            name = file_name_for(model)
            taken = name.lower() in {other.lower() for other in self._folder_names.values()}
            self._folder_names[model] = f"{name}-{digest(model)[:6]}" if taken else name
        return self.path / self._folder_names[model] / job.task.name

    def run_of(self, job: Job) -> OwnRun | None:
        """What has been scored of `job` before, if anything."""
        return next((run for run in self._binding if run.folder == self.place_of(job)), None)

    def same_entry(self, job: Job) -> list[Path]:
        """The folders of other models' runs on the entry of `job`."""
        return [run.folder for run in self._binding if run.settings.entry == job.task.name]

    def started(self, job: Job) -> None:
        """Notes that `job` has rollouts now, so that later jobs can use its pictures."""
        if self.run_of(job) is None:
            self._binding.append(OwnRun(self.place_of(job) / record.ROLLOUTS_FILE))

    def settings_for(self, job: Job, suite: Sequence[str]) -> record.Settings:
        """The settings of the run of `job`. Raises if it may not join this folder."""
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
        )
        for run in self._binding:
            self._refuse_unlike(settings, run.settings, model.samples)
        return settings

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
        if difference := first_difference(_data_of(held.provenance), _data_of(new.provenance)):
            name, old, now = difference
            raise refuse(f"on other data: in {new.entry}, {name} is {brief(old)} there and {brief(now)} here")
        # A model that does not sample, such as a baseline, may join without the others' settings.
        both_count = (samples or new.sampling) and (held.kind in ("endpoint", "local") or held.sampling)
        difference = first_difference(held.sampling or {}, new.sampling or {})
        if difference and (both_count or new.model == held.model):
            name, old, now = difference
            raise refuse(f"with other sampling: {name} is {brief(old)} there and {brief(now)} here")
