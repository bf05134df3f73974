"""The entries of a suite, and reading them from the TOML file that `vf-eval` takes."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from visgeo.benchmark import find
from visgeo.errors import VisgeoError, suggestion
from visgeo.files import read_text
from visgeo.models.connection import Connection

# These say how vf-eval itself runs and saves, and change no request.
_PASSED_OVER = (
    *("env_dir_path", "endpoints_path", "independent_scoring", "max_retries", "num_workers", "disable_env_server"),
    *("verbose", "disable_tui", "output_dir", "state_columns", "save_results", "resume", "resume_path"),
    *("save_to_hf_hub", "hf_hub_dataset_name", "shuffle_seed"),
)
_NOT_SUPPORTED = (
    *("provider", "endpoint_id", "taskset", "harness", "extra_env_kwargs", "shuffle"),
    *("header_from_state", "headers_from_state"),
)


@dataclass(frozen=True)
class Entry:
    """An environment with its arguments. The other fields hold unless the command line gives its own."""

    environment: str
    arguments: dict[str, Any] = field(default_factory=dict)
    name: str = ""
    model: str | None = None
    examples: int | None = None
    rollouts: int | None = None
    sampling: dict[str, Any] = field(default_factory=dict)
    connection: Connection = field(default_factory=Connection)


class _Eval(BaseModel, extra="forbid", strict=True):
    id: str = Field(validation_alias=AliasChoices("id", "env_id"))
    name: str = ""
    args: dict[str, Any] = {}
    env_args: dict[str, Any] = {}
    model: str | None = None
    api_base_url: str | None = None
    api_key_var: str | None = None
    api_client_type: str = Field("openai_chat_completions", pattern="^openai_chat_completions$")
    header: list[str] = []
    headers: dict[str, str] = {}
    sampling: dict[str, Any] = {}
    sampling_args: dict[str, Any] = {}
    max_tokens: int | None = None
    temperature: float | None = None
    num_examples: int = Field(-1, ge=-1)
    rollouts_per_example: int | None = Field(None, ge=1)
    max_concurrent: int | None = None
    timeout: float | None = None

    def entry(self) -> Entry:
        sampling = self.sampling_args | self.sampling
        sampling |= self.model_dump(include={"max_tokens", "temperature"}, exclude_none=True)
        if "enable_thinking" in sampling:
            thinking = {"enable_thinking": sampling.pop("enable_thinking")}
            sampling["extra_body"] = {"chat_template_kwargs": thinking} | sampling.get("extra_body", {})
        headers = dict(self.headers)
        for line in self.header:
            name, _, value = line.partition(":")
            headers[name.strip()] = value.strip()
        concurrency = self.max_concurrent if self.max_concurrent and self.max_concurrent > 0 else None
        return Entry(
            find(self.id).name,
            self.env_args | self.args,
            self.name,
            self.model,
            self.num_examples if self.num_examples > 0 else None,
            self.rollouts_per_example,
            sampling,
            Connection(self.api_base_url, self.api_key_var, self.timeout, concurrency, tuple(headers.items())),
        )


class _File(BaseModel, extra="allow"):
    eval: list[dict[str, Any]] = []
    ablation: list[dict[str, Any]] = []


class _Sweep(BaseModel, extra="allow"):
    __pydantic_extra__: dict[str, list[Any]]

    args: dict[str, list[Any]] = {}
    env_args: dict[str, list[Any]] = {}


def _swept(table: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """An `[[ablation]]` table stands for every combination of the values under its `sweep`."""
    sweep = _Sweep.model_validate(table.pop("sweep", {}))
    settings, arguments = sweep.model_extra or {}, sweep.env_args | sweep.args
    for values in product(*settings.values()):
        for argument_values in product(*arguments.values()):
            own = table.get("args", {}) | dict(zip(arguments, argument_values, strict=True))
            yield table | dict(zip(settings, values, strict=True)) | {"args": own, "name": ""}


def _entry(table: dict[str, Any], path: Path) -> Entry:
    for name, value in table.items():
        if name in _NOT_SUPPORTED and value:
            raise VisgeoError(f"{path}: `visgeo run` does not take {name}. Remove it, or run the file with vf-eval.")
        if name not in (*_Eval.model_fields, "env_id", *_PASSED_OVER, *_NOT_SUPPORTED):
            raise VisgeoError(f"{path}: unknown key {name!r}. {suggestion(name, _Eval.model_fields)}")
    used = {name: value for name, value in table.items() if name not in (*_PASSED_OVER, *_NOT_SUPPORTED)}
    return _Eval.model_validate(used).entry()


def read_suite_file(path: Path) -> list[Entry]:
    """The entries of the file `path`. Keys at its top are defaults for each `[[eval]]` and `[[ablation]]` table."""
    try:
        file = _File.model_validate(tomllib.loads(read_text(path)))
        defaults = file.model_extra or {}
        tables = [defaults | table for table in file.eval]
        for table in file.ablation:
            tables += _swept(defaults | table)
        if not tables:
            raise VisgeoError(f'{path} has no [[eval]] table. Add one, with a line such as id = "curvebench-hard".')
        return [_entry(table, path) for table in tables]
    except tomllib.TOMLDecodeError as error:
        raise VisgeoError(f"{path}: not valid TOML ({error}). Fix it.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise VisgeoError(f"{path}: {problem['loc'][0]} is wrong ({problem['msg']}). Fix it.") from None
