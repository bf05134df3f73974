"""Finds saved runs, and streams their rollouts."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from visgeo.errors import VisgeoError, brief
from visgeo.runs.layouts import LAYOUTS, V1, Classic, ForeignRecord, Record
from visgeo.runs.rollout import Rollout

_USUAL_PLACES = ("outputs", "environments/*/outputs")
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class Line(NamedTuple):
    offset: int
    record: Record
    rollout: Rollout


class Run:
    def __init__(self, folder: Path, layout: Classic | V1) -> None:
        self.folder = folder
        self.layout = layout
        self.path = folder / layout.results
        self.settings = layout.settings(folder)
        self.counts: Counter[str] = Counter()  # of the lines that the last pass met, by kind

    @property
    def model(self) -> str:
        return str(self.settings.model or "unknown model")

    def lines(self) -> Iterator[Line]:
        """Each whole rollout, once."""
        self.counts = Counter()
        seen: Counter[object] = Counter()
        limit = self.settings.rollouts_per_example
        progress = tqdm(desc="Reading", total=self.path.stat().st_size, unit="B", unit_scale=True, delay=1, leave=False)
        with self.path.open("rb") as file, progress:
            end = 0
            for text in file:
                offset, end = end, end + len(text)
                progress.update(len(text))
                if not text.strip():
                    continue
                try:
                    record = json.loads(text)
                    rollout, slot = self.layout.rollout(record), self.layout.slot(record)
                    seen[slot] += 1
                except ForeignRecord:
                    self.counts["foreign"] += 1
                except _DAMAGE:
                    self.counts["broken"] += 1
                else:
                    # As verifiers does when it resumes.
                    repeated = isinstance(self.layout, Classic) and limit and seen[slot] > limit
                    self.counts["repeated" if repeated else "read"] += 1
                    if not repeated:
                        yield Line(offset, record, rollout)

    @contextmanager
    def explaining_damage(self, offset: int | None = None) -> Iterator[None]:
        """Wraps the use of saved values that only their environment knows the form of."""
        try:
            yield
        except VisgeoError:
            raise
        except _DAMAGE as error:
            where = "" if offset is None else f", at byte {offset},"
            raise VisgeoError(
                f"{self.path} has a rollout{where} that is not as visgeo saves it ({brief(error)}). "
                "Restore the file as it was written."
            ) from error

    def rollout_at(self, offset: int) -> Rollout:
        with self.path.open("rb") as file:
            file.seek(offset)
            return self.layout.rollout(json.loads(file.readline()))

    def notes(self) -> list[str]:
        """What the last pass found amiss."""
        counts, settings = self.counts, self.settings
        expected = (settings.examples or 0) * (settings.rollouts_per_example or 0)
        notes = []
        if settings.rescored_with is not None:
            changes = json.dumps(settings.rescored_with)
            notes.append(f"The replies were scored again, with {changes}. The prompts are the original run's.")
        if counts["read"] + counts["foreign"] < expected:
            notes.append(
                f"The run is incomplete: interrupted, or still going, at {counts['read']:,} of {expected:,} rollouts."
            )
        if counts["broken"]:
            notes.append(
                f"{counts['broken']:,} line(s) are cut off or damaged, as when a run is interrupted, and are left out."
            )
        if counts["repeated"]:
            notes.append(
                f"{counts['repeated']:,} rollout(s) past {settings.rollouts_per_example} for an example are left out."
            )
        if counts["foreign"]:
            notes.append(f"{counts['foreign']:,} rollout(s) are not of a visgeo environment, and are left out.")
        return notes

    def nothing_read(self) -> VisgeoError:
        cause = "is not a run of a visgeo environment" if self.counts["foreign"] else "holds no whole rollout"
        return VisgeoError(f"{self.path} {cause}. Name a folder that `vf-eval -s` wrote for one.")


def _runs_under(top: Path) -> list[Run]:
    runs = []
    for parent, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        runs += [Run(Path(parent), layout) for layout in LAYOUTS if layout.results in names]
    return runs


def find_runs(paths: Sequence[Path]) -> list[Run]:
    """The runs in or under `paths`. Without any, the newest under the working directory's outputs."""
    if not paths:
        runs = [run for place in _USUAL_PLACES for top in Path().glob(place) for run in _runs_under(top)]
        runs = [run for run in runs if run.path.stat().st_size]
        if not runs:
            raise VisgeoError("There is no saved run under ./outputs. Run `vf-eval` with -s, or name a run's folder.")
        return [max(runs, key=lambda run: run.path.stat().st_mtime)]
    found: dict[Path, Run] = {}
    for path in paths:
        is_run_file = path.name in (Classic.results, Classic.settings_file, V1.results)
        runs = _runs_under(path.parent if is_run_file and path.is_file() else path)
        if not runs:
            cause = "is not a run: it holds no results.jsonl or traces.jsonl" if path.exists() else "does not exist"
            raise VisgeoError(f"{path} {cause}. Name a folder that `vf-eval -s` wrote.")
        for run in runs:
            found.setdefault(run.path.resolve(), run)
    return list(found.values())
