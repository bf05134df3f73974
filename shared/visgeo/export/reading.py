"""Reads an `hf` export back to the examples that it was made from."""

import json
from pathlib import Path
from typing import Any, TypeVar

from visgeo.config import Config
from visgeo.errors import VisgeoError
from visgeo.examples import Data, Origin, Question, Split
from visgeo.files import read_json
from visgeo.tables import ParquetTable

MANIFEST = ".visgeo-export.json"  # hidden, or `datasets` would take it for data
FORMAT_VERSION = 1

_SOURCE_ARGUMENTS = ("source", "dataset_repo_id", "revision")
_FREE_ARGUMENTS = ("source", "size", "train_size", "system_prompt", "starts_in_think", "logprobs")

ConfigT = TypeVar("ConfigT", bound=Config)


def is_export(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest = read_json(folder / MANIFEST)
    if not isinstance(manifest, dict) or manifest.get("format_version") != FORMAT_VERSION:
        raise VisgeoError(f"{folder / MANIFEST} is damaged, or from a later visgeo. Upgrade, or export again.")
    return manifest


def shard_paths(folder: Path, subset: str, count: int) -> list[Path]:
    return [folder / "data" / f"{subset}-{shard:05d}-of-{count:05d}.parquet" for shard in range(count)]


def load(config: ConfigT, environment: str) -> tuple[ConfigT, Data]:
    """The export's data, and `config` completed by the arguments that the export was made with."""
    folder = config.path
    assert folder is not None
    manifest = read_manifest(folder)
    if (manifest["environment"], manifest["format"]) != (environment, "hf"):
        raise VisgeoError(
            f"{folder} is a {manifest['format']} export of {manifest['environment']}. "
            f"source takes one made by `visgeo export {environment} --format hf`."
        )
    saved = {name: value for name, value in manifest["arguments"].items() if name not in _SOURCE_ARGUMENTS}
    made_with = config.parse(saved)
    for name in config.model_fields_set.difference(_FREE_ARGUMENTS, config.REWARD_OPTIONS):
        if getattr(config, name) != getattr(made_with, name):
            raise VisgeoError(
                f"{folder} was exported with {name}={getattr(made_with, name)!r}, which is fixed in its rows. "
                f"Leave {name} out, or export again."
            )
    splits = {subset: _split(folder, subset, saved) for subset, saved in manifest["subsets"].items()}
    empty = next(iter(splits.values())).select([])
    known = {name: manifest[name] for name in ("labels", "blind_reply", "fallback")}
    data = Data("visgeo export", splits.get("eval", empty), lambda: splits.get("train", empty), **known)
    return config.parse(saved | config.given()), data


def _split(folder: Path, subset: str, saved: dict[str, Any]) -> Split:
    paths = shard_paths(folder, subset, saved["shards"])
    if missing := [path for path in paths if not path.is_file()]:
        raise VisgeoError(f"{folder} lacks {missing[0].name}. Run the same `visgeo export` again to finish it.")
    table = ParquetTable(paths, str(folder))
    if len(table) != saved["rows"]:
        raise VisgeoError(
            f"{folder} has {len(table):,} {subset} rows, not the {saved['rows']:,} exported. Export again."
        )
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

    return Split(Origin(**saved["origin"]), len(table), lambda row: ids[row].as_py(), question_at)
