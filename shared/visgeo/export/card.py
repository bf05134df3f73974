"""The dataset card of an export."""

import json
from typing import Any

import yaml

from visgeo import __version__
from visgeo.export.lengths import Lengths
from visgeo.export.trainer_tools import tool_settings
from visgeo.inputs.export_files import entries_in
from visgeo.sampling import digest

_USE = {
    "hf": "Give this folder to the environment as `source`, or load it with `datasets.load_dataset`.",
    "trl": "Load it with `datasets.load_dataset`, and give `visgeo.adapters.trl.reward` to `GRPOTrainer`.",
    "sft": "Load it with `datasets.load_dataset`, and give it to TRL's `SFTTrainer`.",
    "verl": "Install visgeo beside verl, and give verl the files under `data/` with the settings below.",
}
_USUAL_REPLY_LIMIT = 512  # in TRL and in verl
_PICTURES = (
    "A picture counts as one token for every 28 by 28 pixels, as in Qwen2.5-VL. A model that cuts pictures into tiles "
    "may need more."
)
_REPLIES = "The limit on a reply fits the longest right answer here. A model that reasons first needs more."
_EPISODES = (
    "Each row is a whole episode with tools, in `messages` and `images`. Loading it takes `datasets` 4.7 or later. Set "
    "`assistant_only_loss=True`, or the model also learns the prompt and the tools' results. If the `tools` column is "
    "filled, call `visgeo.adapters.trl_sft.show_tools(trainer)`, so that each prompt shows its own tools."
)
_SEVERAL_PROCESSES = (
    "On several GPUs, also set `log_multimodal=False` and `ddp_find_unused_parameters=True`. Otherwise TRL waits for "
    "ever at a step in which one process has pictures and another has only text."
)
_FALLBACK = "The hub was not reached, so this is the built-in data and not the published benchmark."
_LICENCE = (
    "Each subset keeps the licence of its source, given above. Where that is `unknown`, ask the source's "
    "authors before you share it. Under CC BY, credit them."
)


def _quoted(value: Any) -> str:
    """An indented code block, which no text inside can end."""
    return "    " + json.dumps(value, indent=2, ensure_ascii=False).replace("\n", "\n    ")


def _settings(export_format: str, lengths: Lengths | None) -> list[str]:
    """The limits to give a trainer, which would otherwise cut long rows or replies short."""
    if lengths is None:
        return []
    reply_limit = max(lengths.reply, _USUAL_REPLY_LIMIT)
    if export_format == "sft":
        return [
            "## Settings for TRL",
            f"    SFTConfig(max_length={lengths.whole})",
            f"This fits the longest prompt here with its reply. {_PICTURES} To go on with GRPO, a model that has "
            f"learned these replies needs `max_completion_length={reply_limit}`.",
        ]
    tools = tool_settings(export_format, lengths.tool_calls)
    if export_format == "trl":
        return ["## Settings for TRL", f"    GRPOConfig(max_completion_length={reply_limit})", _REPLIES, *tools]
    return [
        "## Settings for verl",
        "    reward.custom_reward_function.path=reward.py\n"
        f"    data.max_prompt_length={lengths.prompt}\n"
        f"    data.max_response_length={reply_limit}",
        f"Put this folder's path before `reward.py`. The limit on a prompt fits the longest one here. {_PICTURES} "
        f"{_REPLIES}",
        *tools,
    ]


def _episodes(manifest: dict[str, Any]) -> list[str]:
    has_tools = any(entry["arguments"].get("tools") for entry in entries_in(manifest).values())
    return [_EPISODES] if has_tools and manifest["format"] == "sft" else []


def _front_matter(manifest: dict[str, Any]) -> str:
    licences: set[str] = set()
    environments = set()
    for entry in entries_in(manifest).values():
        environments.add(entry["environment"])
        licences.update(subset["origin"]["licence"] for subset in entry["subsets"].values() if subset["rows"])
    subsets = [name for name, subset in manifest["subsets"].items() if subset["rows"]]
    front_matter = {
        "license": min(licences) if len(licences) == 1 else sorted(licences),
        "tags": ["visgeo", *sorted(environments)],
        "configs": [
            {
                "config_name": "default",
                # `datasets` caches a folder by its name and this entry, and would serve another export's rows.
                "description": f"visgeo export {digest(manifest)}",
                "data_files": [{"split": name, "path": f"data/{name}-*.parquet"} for name in subsets],
            }
        ],
    }
    return f"---\n{yaml.safe_dump(front_matter, sort_keys=False)}---"


def _made_by(manifest: dict[str, Any]) -> str:
    return (
        f"Exported by visgeo {__version__} in the `{manifest['format']}` format (version {manifest['format_version']})"
    )


def _data(entry: dict[str, Any], heading: str) -> list[str]:
    """The sections that say what data one entry has, under headings of the level `heading`."""
    sections = []
    if entry.get("selection"):
        sections.append("It holds only chosen examples of the data below.")
    sections += [f"{heading} Arguments", _quoted(entry["arguments"])]
    for name, subset in entry["subsets"].items():
        if subset["rows"]:
            sections += [f"{heading} {name}: {subset['rows']:,} rows", _quoted(subset["origin"])]
    return sections


def write_card(manifest: dict[str, Any], summary: str, lengths: Lengths | None = None) -> str:
    """The card of the export that `manifest` describes. One for a trainer has the `lengths` of its rows."""
    sections = [
        _front_matter(manifest),
        f"# {manifest['environment']}",
        f"{summary}. {_made_by(manifest)}, for scoring version {manifest['scoring_version']}. "
        f"{_USE[manifest['format']]}",
    ]
    if manifest["fallback"]:
        sections.append(_FALLBACK)
    sections += [
        *_settings(manifest["format"], lengths),
        *_episodes(manifest),
        *_data(manifest, "##"),
        "## Licence",
        _LICENCE,
    ]
    return "\n\n".join(sections) + "\n"


def _table_of_entries(manifest: dict[str, Any], summaries: dict[str, str]) -> str:
    lines = ["| Entry | Environment | Asks | Train rows | Share of train | Eval rows |", "|---|---|---|---|---|---|"]
    for name, entry in manifest["entries"].items():
        rows = {"train": 0, "eval": 0} | {subset: held["rows"] for subset, held in entry["subsets"].items()}
        share = rows["train"] / manifest["subsets"]["train"]["rows"] if rows["train"] else 0
        figures = f"{rows['train']:,} | {share:.1%} | {rows['eval']:,}"
        lines.append(f"| `{name}` | {entry['environment']} | {summaries[name]} | {figures} |")
    return "\n".join(lines)


def write_mix_card(manifest: dict[str, Any], summaries: dict[str, str], lengths: Lengths | None) -> str:
    """The card of the mix that `manifest` describes. `summaries` say what each of its entries asks."""
    sections = [
        _front_matter(manifest),
        f"# {manifest['mix']}",
        f"A shuffled mix of the entries below. {_made_by(manifest)}. {_USE[manifest['format']]}",
        _table_of_entries(manifest, summaries),
        *_settings(manifest["format"], lengths),
        *_episodes(manifest),
    ]
    if manifest["format"] == "trl":
        sections.append(_SEVERAL_PROCESSES)
    for name, entry in manifest["entries"].items():
        sections += [f"## `{name}`", f"Made for scoring version {entry['scoring_version']} of {entry['environment']}."]
        if entry["fallback"]:
            sections.append(_FALLBACK)
        sections += _data(entry, "###")
    return "\n\n".join([*sections, "## Licence", _LICENCE]) + "\n"
