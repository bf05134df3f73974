"""Reads the runs that `visgeo run` writes."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from visgeo.errors import VisgeoError
from visgeo.files import read_json
from visgeo.rollouts import Rollout
from visgeo.runs import record
from visgeo.runs.readers.base import Line, Run


class OwnRun(Run):
    settings_file = record.SETTINGS_FILE

    def _read_settings(self) -> record.Settings:
        path = self.folder / self.settings_file
        saved = read_json(path)
        version = saved.get("format_version") if isinstance(saved, dict) else None
        if isinstance(version, int) and version > record.FORMAT_VERSION:
            raise VisgeoError(f"{path} is from a later visgeo (run format {version}). Upgrade to read it.")
        try:
            return record.Settings.model_validate(saved)
        except ValidationError:
            raise VisgeoError(f"{path} is not as visgeo saves it. Restore the file as it was written.") from None

    def _rollout(self, saved: Any) -> Rollout:
        provenance = self.settings.provenance
        return record.from_line(saved, self.folder, provenance.arguments if provenance else {})

    def _without_repeats(self, lines: Iterator[Line]) -> Iterator[Line]:
        """An error gives way to its retry, so errors come last."""
        answered: dict[str, int] = {}  # for each example, a bit for each rollout
        errors: dict[tuple[str, int], int] = {}
        for line in lines:
            example, number = line.rollout.id, line.rollout.number
            if answered.get(example, 0) >> number & 1:
                self.counts["repeated"] += 1
                continue
            if errors.pop((example, number), None) is not None:
                self.counts["retried"] += 1
            if line.rollout.error is None:
                answered[example] = answered.get(example, 0) | 1 << number
                yield line
            else:
                errors[example, number] = line.position
        for position in errors.values():
            yield Line(position, None, self.rollout_at(position))
