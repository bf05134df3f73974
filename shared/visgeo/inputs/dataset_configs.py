"""Tells the configs of a downloaded hub dataset apart, so that they are never merged."""

from collections import defaultdict
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from visgeo.errors import VisgeoError, suggestion
from visgeo.files import read_text, split_named


def _patterns(data_files: Any) -> list[str]:
    """The file patterns in a card's `data_files`, which may be text, or lists and mappings of it."""
    if isinstance(data_files, str):
        return [data_files]
    if isinstance(data_files, dict):
        return _patterns(data_files.get("path", list(data_files.values())))
    patterns = []
    if isinstance(data_files, list):
        for entry in data_files:
            patterns += _patterns(entry)
    return patterns


def _card_entries(card: Path) -> list[dict[str, Any]]:
    """The entries under `configs` in the front matter of a dataset's card. Empty if it is missing or malformed."""
    if not card.is_file():
        return []
    parts = read_text(card).split("---\n", 2)
    if len(parts) != 3:
        return []
    try:
        front = yaml.safe_load(parts[1])
    except (yaml.YAMLError, RecursionError):
        return []
    if not isinstance(front, dict) or not isinstance(front.get("configs"), list):
        return []
    return [entry for entry in front["configs"] if isinstance(entry, dict)]


def _in_card(folder: Path, files: list[Path]) -> dict[str, list[Path]]:
    """The files of each config that the dataset's card lists."""
    configs = {}
    for entry in _card_entries(folder / "README.md"):
        patterns = _patterns(entry.get("data_files")) or [f"{entry.get('data_dir')}/*"]
        matching = []
        for file in files:
            relative = file.relative_to(folder).as_posix()
            if any(fnmatchcase(relative, pattern) for pattern in patterns):
                matching.append(file)
        if matching:
            configs[str(entry.get("config_name"))] = matching
    return configs


def _by_folder(folder: Path, splits: Mapping[Path, str]) -> tuple[dict[str, list[Path]], bool]:
    """The files by the folder above their split's, and whether two such folders have the same split."""
    configs = defaultdict(list)
    configs_with_split = defaultdict(set)
    for file, split in splits.items():
        folders = file.relative_to(folder).parts[:-1]
        steps = [step for step in folders if not split_named(step) and "=" not in step and step != "data"]
        config = "/".join(steps) or "default"
        configs[config].append(file)
        if split:
            configs_with_split[split].add(config)
    return configs, any(len(sharing) > 1 for sharing in configs_with_split.values())


def files_of_config(folder: Path, splits: Mapping[Path, str], name: str | None) -> list[Path]:
    """The files of the config `name`, among those of `folder` that are the keys of `splits`."""
    configs = _in_card(folder, list(splits))
    are_several = len(configs) > 1
    if not are_several:
        by_folder, are_several = _by_folder(folder, splits)
        configs = by_folder if are_several else by_folder | configs
    if name is None and not are_several:
        return list(splits)
    if name is None and "default" not in configs:
        raise VisgeoError(f"{folder} holds several configs: {', '.join(configs)}. Name one in dataset_config.")
    if (name or "default") not in configs:
        raise VisgeoError(f"{folder} has no config {name!r}. {suggestion(str(name), configs)}")
    return configs[name or "default"]
