"""What an export for TRL's or verl's reinforcement learning holds beside the rest, if its examples have tools."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import yaml

from visgeo.adapters.episode_rows import check_native, config_in
from visgeo.adapters.trl_tools import EPISODE_COLUMN, TOOLSET_COLUMN
from visgeo.benchmark import find
from visgeo.config import Config
from visgeo.episodes.arguments import ToolConfig, with_tools
from visgeo.errors import VisgeoError
from visgeo.files import write_file
from visgeo.inputs.export_files import entries_in, read_manifest

TRAINERS = {"trl": "TRL", "verl": "verl"}  # by the format that is theirs

_TOOL_CLASS = "visgeo.adapters.verl_tool.EpisodeTool"
_TOOL_TEXT_LIMIT = 2048  # characters; verl's default would cut the lines of a fill short


def check_style(export_format: str, config: Config) -> None:
    """Raises if the trainer that takes `export_format` can't run the tools of `config`."""
    if export_format in TRAINERS:
        check_native(config, TRAINERS[export_format])


def _schemas(configs: Iterable[Config]) -> dict[str, dict[str, Any]]:
    """The tools of all `configs` by name. Raises if two differ under one name, since verl has one list for all rows."""
    schemas: dict[str, dict[str, Any]] = {}
    for config in filter(None, map(with_tools, configs)):
        for schema in config.tool_schemas():
            name = schema["function"]["name"]
            if schemas.setdefault(name, schema) != schema:
                raise VisgeoError(
                    f"verl describes {name} in one way for all rows, and these entries differ in it. "
                    "Give them the same max_tool_calls and box_format."
                )
    return schemas


def with_tool_columns(export_format: str, columns: dict[str, Any], configs: Iterable[Config]) -> dict[str, Any]:
    """`columns`, and those that the trainer needs for the tools of any of `configs`."""
    helped = list(filter(with_tools, configs))
    if not helped or export_format not in TRAINERS:
        return columns
    if export_format == "trl":
        return columns | {TOOLSET_COLUMN: pa.string(), EPISODE_COLUMN: pa.string()}
    settings = pa.struct({"create_kwargs": pa.struct({"episode": pa.string()})})
    info = {field.name: field.type for field in columns["extra_info"]} | {
        "tool_selection": pa.list_(pa.string()),
        "tools_kwargs": pa.struct(dict.fromkeys(_schemas(helped), settings)),
    }
    return columns | {"agent_name": pa.string(), "extra_info": pa.struct(info)}


def tools_of(row: dict[str, Any]) -> ToolConfig | None:
    """The arguments of the tools of a `row` for TRL or verl, if it has any."""
    info = row.get("extra_info", {})
    if info.get("tool_selection"):
        return config_in(info["tools_kwargs"][info["tool_selection"][0]]["create_kwargs"]["episode"])
    return config_in(row[EPISODE_COLUMN]) if row.get(EPISODE_COLUMN) else None


def write_verl_tools(folder: Path) -> None:
    """Writes the file from which verl makes the tools of the export in `folder`, if that has any."""
    entries = entries_in(read_manifest(folder)).values()
    configs = [find(entry["environment"]).config.parse(entry["arguments"]) for entry in entries]
    tools = []
    for schema in _schemas(configs).values():
        tools.append({"class_name": _TOOL_CLASS, "config": {"type": "native"}, "tool_schema": schema})
    if tools:
        write_file(folder / "tools.yaml", yaml.safe_dump({"tools": tools}, sort_keys=False))


def tool_settings(export_format: str, max_calls: int) -> list[str]:
    """The section of a dataset card for rows that allow up to `max_calls` calls. There is none without tools."""
    if not max_calls or export_format not in TRAINERS:
        return []
    note = "The limit on a reply leaves room for every call and its picture."
    if export_format == "trl":
        return [
            "## Tools",
            f"    GRPOConfig(max_tool_calling_iterations={max_calls})\n"
            "    GRPOTrainer(environment_factory=visgeo.adapters.trl.environment_factory(rows))",
            note,
        ]
    settings = {
        "enable": True,
        "tool_config_path": "tools.yaml",
        "max_assistant_turns": max_calls + 1,
        "max_parallel_calls": max_calls,
        "max_tool_response_length": _TOOL_TEXT_LIMIT,
    }
    lines = [f"    actor_rollout_ref.rollout.multi_turn.{name}={value}" for name, value in settings.items()]
    return ["## Tools", "\n".join(lines), f"Put this folder's path before `tools.yaml`. {note}"]
