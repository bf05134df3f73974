"""The dataset card of an export."""

import json
from typing import Any

import yaml

from visgeo import __version__

_USE = {
    "hf": "Give this folder to the environment as `source`, or load it with `datasets.load_dataset`.",
    "trl": "Load it with `datasets.load_dataset`, and give `visgeo.adapters.trl.reward` to `GRPOTrainer`.",
    "verl": "Give verl the files under `data/`, and `reward.py` as `custom_reward_function.path`.",
}


def _quoted(value: Any) -> str:
    """An indented code block, which no text inside can end."""
    return "    " + json.dumps(value, indent=2, ensure_ascii=False).replace("\n", "\n    ")


def write_card(manifest: dict[str, Any], summary: str) -> str:
    subsets = {name: subset for name, subset in manifest["subsets"].items() if subset["rows"]}
    licences = sorted({subset["origin"]["licence"] for subset in subsets.values()})
    front_matter = {
        "license": licences[0] if len(licences) == 1 else licences,
        "tags": ["visgeo", manifest["environment"]],
        "configs": [
            {
                "config_name": "default",
                "data_files": [{"split": name, "path": f"data/{name}-*.parquet"} for name in subsets],
            }
        ],
    }
    sections = [
        f"---\n{yaml.safe_dump(front_matter, sort_keys=False)}---",
        f"# {manifest['environment']}",
        f"{summary}. Exported by visgeo {__version__} in the `{manifest['format']}` format (version "
        f"{manifest['format_version']}), for scoring version {manifest['scoring_version']}. {_USE[manifest['format']]}",
        *(
            ["The hub was not reached, so this is the built-in data and not the published benchmark."]
            if manifest["fallback"]
            else []
        ),
        "## Arguments",
        _quoted(manifest["arguments"]),
    ]
    for name, subset in subsets.items():
        sections += [f"## {name}: {subset['rows']:,} rows", _quoted(subset["origin"])]
    sections += [
        "## Licence",
        "Each subset keeps the licence of its source, given above. Where that is `unknown`, ask the source's "
        "authors before you share it. Under CC BY, credit them.",
    ]
    return "\n\n".join(sections) + "\n"
