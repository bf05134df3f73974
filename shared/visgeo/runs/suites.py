"""What to run: a built-in suite, one environment, or the entries of a TOML file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from visgeo.benchmark import find, installed
from visgeo.config import LEVELS, GeneratorConfig
from visgeo.errors import VisgeoError, suggestion
from visgeo.files import file_name_for
from visgeo.runs.suite_files import Entry, read_suite_file

SUITES = ("standard", "smoke", "ladder", "published")

_SMOKE_SIZE = 32
_LADDER_SIZE = 100


def _built_in(suite: str) -> list[Entry]:
    entries = []
    for benchmark in map(find, installed()):
        builtin: dict[str, Any] = {"source": "builtin"}
        if suite == "standard":
            entries.append(Entry(benchmark.name, builtin))
        elif suite == "smoke":
            entries.append(Entry(benchmark.name, builtin | {"size": _SMOKE_SIZE}))
        elif suite == "published" and benchmark.published is not None:
            entries.append(Entry(benchmark.name, dict(benchmark.published)))
        elif suite == "ladder" and issubclass(benchmark.config, GeneratorConfig):
            for level in LEVELS:
                entries.append(Entry(benchmark.name, builtin | {"size": _LADDER_SIZE, "difficulty": level}))
    if not entries:
        raise VisgeoError(f"No installed environment is in the suite {suite!r}. Install one, or name another suite.")
    return entries


def _listed(suite: str) -> list[Entry]:
    if suite in SUITES:
        return _built_in(suite)
    if suite.lower().endswith(".toml"):
        return read_suite_file(Path(suite))
    try:
        return [Entry(find(suite).name)]
    except VisgeoError:
        way_out = suggestion(suite, [*SUITES, *installed()])
        raise VisgeoError(f"{suite!r} is no suite, installed environment or .toml file. {way_out}") from None


def _with_arguments(entries: list[Entry], arguments: Mapping[str, Any]) -> list[Entry]:
    """Each entry takes those of `arguments` that its environment knows."""
    fields = {entry.environment: find(entry.environment).config.model_fields for entry in entries}
    known = list(dict.fromkeys(name for names in fields.values() for name in names))
    for name in arguments:
        if name not in known:
            raise VisgeoError(f"Unknown argument {name!r}. {suggestion(name, known)}")
    changed = []
    for entry in entries:
        own = {name: value for name, value in arguments.items() if name in fields[entry.environment]}
        one = replace(entry, arguments=entry.arguments | own)
        if one not in changed:  # as when one difficulty is given to the ladder
            changed.append(one)
    return changed


def _own_name(entry: Entry, entries: list[Entry]) -> str:
    """The environment's name, followed by the settings in which its entries differ."""
    others = [other.arguments | other.sampling for other in entries if other.environment == entry.environment]
    words = [entry.environment]
    for name, value in (entry.arguments | entry.sampling).items():
        if any(other.get(name) != value for other in others):
            words += [name, file_name_for(str(value))[-24:]]
    return "-".join(words)


def entries_of(suite: str, arguments: Mapping[str, Any]) -> list[Entry]:
    """The entries of `suite`, each with a name and with those of `arguments` that it takes."""
    entries = _with_arguments(_listed(suite), arguments)
    named = [replace(entry, name=file_name_for(entry.name or _own_name(entry, entries))) for entry in entries]
    for (name, _), count in Counter((entry.name.lower(), entry.model) for entry in named).items():
        if count > 1:
            raise VisgeoError(f"{suite} has {count} entries called {name!r}. Give each a name of its own.")
    return named
