"""The dataset card of an export."""

import json
from typing import Any

import yaml

from visgeo import __version__
from visgeo.sampling import digest

_USE = {
    "hf": "Give this folder to the environment as `source`, or load it with `datasets.load_dataset`.",
    "trl": "Load it with `datasets.load_dataset`, and give `visgeo.adapters.trl.reward` to `GRPOTrainer`.",
    "sft": "Load it with `datasets.load_dataset`, and give it to TRL's `SFTTrainer`.",
    "verl": "Install visgeo beside verl, and give verl the files under `data/` with the settings below.",
}


def _quoted(value: Any) -> str:
    """An indented code block, which no text inside can end."""
    return "    " + json.dumps(value, indent=2, ensure_ascii=False).replace("\n", "\n    ")


def _verl_settings(prompt_limit: int | None) -> list[str]:
    if prompt_limit is None:
        return []
    return [
        "## Settings for verl",
        f"    reward.custom_reward_function.path=reward.py\n    data.max_prompt_length={prompt_limit}",
        "Put this folder's path before `reward.py`. The limit fits the longest prompt here, with one token for every "
        "28 by 28 pixels, as Qwen2.5-VL has. A model that cuts pictures into tiles may need more.",
    ]


def write_card(manifest: dict[str, Any], summary: str, prompt_limit: int | None = None) -> str:
    """The card of the export that `manifest` describes. A verl export has a `prompt_limit`, in tokens."""
    subsets = {name: subset for name, subset in manifest["subsets"].items() if subset["rows"]}
    licences = sorted({subset["origin"]["licence"] for subset in subsets.values()})
    front_matter = {
        "license": licences[0] if len(licences) == 1 else licences,
        "tags": ["visgeo", manifest["environment"]],
        "configs": [
            {
                "config_name": "default",
                # `datasets` caches a folder by its name and this entry, and would serve another export's rows.
                "description": f"visgeo export {digest(manifest)}",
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
        *_verl_settings(prompt_limit),
        *(["It holds only chosen examples of the data below."] if manifest.get("selection") else []),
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
