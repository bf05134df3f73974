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
    """A run that `visgeo run` or `visgeo.evaluate` saved."""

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

    def notes(self) -> list[str]:
        """The notes of any run, and one on a detector's threshold."""
        notes, method = super().notes(), self.settings.method
        if "min_score" in method:
            notes.append(
                f"This is a detector. Its reward uses the boxes with a confidence of {method['min_score']} or more, "
                "and its AP uses all of them."
            )
            if method.get("skipped"):
                notes.append(f"{method['skipped']} result(s) are for pictures that were not asked, and are skipped.")
        return notes

    def how_to_finish(self) -> str:
        """A sentence that tells how to get the rollouts that this run lacks.

        It names -n and -r, since the last command may have asked for less than earlier ones did.
        """
        settings = self.settings
        examples, rollouts = settings.examples, settings.rollouts_per_example
        if settings.rescored_with is not None:
            return "Complete the original run, and rescore that."
        if settings.kind == "function":
            return f"Call evaluate again with resume=True, examples={examples} and rollouts={rollouts}."
        advice = f"Run it again with -n {examples} -r {rollouts}, and with -o naming the folder that it wrote before."
        if settings.kind == "replies":
            advice += " Give --replies all the replies, the missing ones too."
        return advice

    def how_to_retry(self) -> str:
        """A sentence that tells how to retry the API errors, which finishing the run does too."""
        return self.how_to_finish()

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
