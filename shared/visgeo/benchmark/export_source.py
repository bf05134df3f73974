"""Turns an `hf` export back into the examples that it was made from."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from visgeo.config import Config, Role
from visgeo.episodes.arguments import with_tools
from visgeo.errors import VisgeoError, log
from visgeo.examples import Data, Origin, Question, Split
from visgeo.inputs.export_files import read_manifest, read_subset

ConfigT = TypeVar("ConfigT", bound=Config)

_WAY_OUT = "Leave tools out, or name the source that it was made from."


def load(config: ConfigT, environment: str) -> tuple[ConfigT, Data]:
    """The data of the export that `config` names, and `config` completed by the arguments that it was made with."""
    folder = config.path
    assert folder is not None
    manifest = read_manifest(folder)
    held = manifest.get("environment", "a suite")
    if (held, manifest["format"]) != (environment, "hf"):
        raise VisgeoError(
            f"{folder} is a {manifest['format']} export of {held}. "
            f"source takes one made by `visgeo export {environment} --format hf`."
        )
    naming_data = config.having(Role.SOURCE)
    saved = {name: value for name, value in manifest["arguments"].items() if name not in naming_data}
    _refuse_changes(config, config.parse(saved))
    splits = {subset: _split(folder, subset, described) for subset, described in manifest["subsets"].items()}
    empty = next(iter(splits.values())).select([])
    known = {name: manifest[name] for name in ("labels", "blind_reply", "fallback")}
    data = Data("visgeo export", splits.get("eval", empty), lambda: splits.get("train", empty), **known)
    config = config.parse(saved | config.given())
    if with_tools(config):
        _check_for_tools(folder, splits.values())
    return config, data


def _check_for_tools(folder: Path, splits: Iterable[Split]) -> None:
    for split in splits:
        if split.count and "marks" in split.question_at(0).facts:
            raise VisgeoError(f"{folder} holds pictures only with their marks, and tools need them without. {_WAY_OUT}")
    log.warning("An export holds its pictures as they were sent, so a zoom can't show what shrinking lost.")


def _refuse_changes(config: Config, made_with: Config) -> None:
    for name in config.model_fields_set.difference(config.having(Role.NOT_IN_ROWS, Role.REWARD)):
        if getattr(config, name) != getattr(made_with, name):
            raise VisgeoError(
                f"{config.path} was exported with {name}={getattr(made_with, name)!r}, which is fixed in its rows. "
                f"Leave {name} out, or export again."
            )


def _split(folder: Path, subset: str, described: dict[str, Any]) -> Split:
    table = read_subset(folder, subset, described)
    ids = table.column("id")

    def question_at(row: int) -> Question:
        def picture() -> bytes:
            return table.cell("image", row)["bytes"]

        return Question(
            table.cell("prompt", row),
            json.loads(table.cell("truth", row)),
            json.loads(table.cell("facts", row)),
            picture if "image" in table.columns else None,
            lambda: json.loads(table.cell("score_options", row)),
        )

    return Split(Origin(**described["origin"]), len(table), lambda row: ids[row].as_py(), question_at)
