"""Tells the configs of a downloaded hub dataset apart, so that they are never merged."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from visgeo.errors import VisgeoError, suggestion
from visgeo.files import read_text, split_named


def _patterns(data_files: Any) -> list[str]:
    if isinstance(data_files, list):
        return [pattern for one in data_files for pattern in _patterns(one)]
    if isinstance(data_files, dict):
        return _patterns(data_files.get("path", list(data_files.values())))
    return [data_files] if isinstance(data_files, str) else []


def _in_card(folder: Path, files: list[Path]) -> dict[str, list[Path]]:
    """The configs that the front matter of the dataset's card lists."""
    card = folder / "README.md"
    parts = read_text(card).split("---\n", 2) if card.is_file() else []
    try:
        front = yaml.safe_load(parts[1]) if len(parts) == 3 else None
    except (yaml.YAMLError, RecursionError):
        return {}
    listed = front.get("configs") if isinstance(front, dict) else None
    configs = {}
    for entry in (one for one in listed if isinstance(one, dict)) if isinstance(listed, list) else ():
        patterns = _patterns(entry.get("data_files")) or [f"{entry.get('data_dir')}/*"]
        own = [file for file in files if any(fnmatchcase(file.relative_to(folder).as_posix(), one) for one in patterns)]
        if own:
            configs[str(entry.get("config_name"))] = own
    return configs


def _by_folder(folder: Path, splits: Mapping[Path, str]) -> tuple[dict[str, list[Path]], bool]:
    """The files by the folder above their split's, and whether two such folders have the same split."""
    configs = defaultdict(list)
    for file in splits:
        steps = [step for step in file.relative_to(folder).parts[:-1] if not split_named(step) and "=" not in step]
        configs["/".join(step for step in steps if step != "data") or "default"].append(file)
    counts = Counter(split for files in configs.values() for split in {splits[file] for file in files} if split)
    return configs, any(count > 1 for count in counts.values())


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
