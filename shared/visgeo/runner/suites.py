"""What to run: a built-in suite, one environment, or the entries of a TOML file."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from visgeo.benchmark import find, installed
from visgeo.episodes.arguments import ToolConfig
from visgeo.errors import VisgeoError, log, suggestion
from visgeo.files import file_name_for
from visgeo.redaction import as_recorded
from visgeo.runner.suite_files import Entry, read_suite_file

SUITES = ("standard", "smoke", "ladder", "skills", "frontier", "published")

# Only for the warning below, since an environment that is not installed can't declare its entries.
_SUITES_OF = {
    "blind-cartographer": ("standard", "smoke", "frontier", "published"),
    "curvebench-hard": SUITES,
    "object-detection-vl": SUITES,
}


def _warn_if_incomplete(suite: str) -> None:
    missing = [name for name, suites in _SUITES_OF.items() if suite in suites and name not in installed()]
    if missing:
        log.warning(
            "WARNING: The suite %s lacks the entries of %s, so its overall figure is not the usual one. "
            "Install all three environments to get the whole suite.",
            suite,
            " and ".join(missing),
        )


def _declared(suite: str) -> list[Entry]:
    """The entries that the installed environments declare for `suite`."""
    entries = []
    for benchmark in map(find, installed()):
        for arguments in benchmark.entries_in(suite):
            entries.append(Entry(benchmark.name, dict(arguments)))
    return entries


def _listed(suite: str) -> list[Entry]:
    if suite.lower().endswith(".toml"):
        return read_suite_file(Path(suite))
    if suite not in SUITES:
        with suppress(VisgeoError):
            return [Entry(find(suite).name)]
    entries = _declared(suite)
    if entries:
        _warn_if_incomplete(suite)
        return entries
    if suite in SUITES:
        raise VisgeoError(f"No installed environment is in the suite {suite!r}. Name an environment, or another suite.")
    names = [*SUITES, *installed()]
    for benchmark in map(find, installed()):
        names += benchmark.suites
    way_out = suggestion(suite, dict.fromkeys(names))
    raise VisgeoError(f"{suite!r} is no suite, installed environment or .toml file. {way_out}")


def _tools_of(entry: Entry) -> set[str]:
    config = find(entry.environment).config
    return set(config.TOOLS) if issubclass(config, ToolConfig) else set()


def _own_tools(tools: list[Any] | str, entry: Entry, entries: list[Entry]) -> list[Any]:
    """`tools`, less those that only other entries have. An unknown one stays, so that it is refused."""
    of_others = set().union(*map(_tools_of, entries)) - _tools_of(entry)
    names = [tools] if isinstance(tools, str) else tools
    return [tool for tool in names if str(tool) not in of_others]


def _with_arguments(entries: list[Entry], arguments: Mapping[str, Any]) -> list[Entry]:
    """Each entry takes those of `arguments` that its environment knows."""
    fields = {entry.environment: find(entry.environment).config.model_fields for entry in entries}
    known: dict[str, None] = {}
    for names in fields.values():
        known |= dict.fromkeys(names)
    for name in arguments:
        if name not in known:
            raise VisgeoError(f"Unknown argument {name!r}. {suggestion(name, list(known))}")
    changed = []
    for entry in entries:
        own = {name: value for name, value in arguments.items() if name in fields[entry.environment]}
        if _tools_of(entry) and isinstance(own.get("tools"), list | str):
            own["tools"] = _own_tools(own["tools"], entry, entries)
        updated = replace(entry, arguments=entry.arguments | own)
        if updated not in changed:  # as when one difficulty is given to the ladder
            changed.append(updated)
    return changed


def _settings_of(entry: Entry) -> dict[str, Any]:
    return entry.arguments | as_recorded(entry.sampling)


def _own_name(entry: Entry, entries: list[Entry]) -> str:
    """The environment's name, followed by the settings in which its entries differ."""
    others = [_settings_of(other) for other in entries if other.environment == entry.environment]
    words = [entry.environment]
    for name, value in _settings_of(entry).items():
        if any(other.get(name) != value for other in others):
            words += [name, file_name_for(str(value))[-24:]]
    return "-".join(words)


def entries_of(suite: str, arguments: Mapping[str, Any]) -> list[Entry]:
    """The entries of `suite`, each with a name and with those of `arguments` that it takes."""
    entries = _with_arguments(_listed(suite), arguments)
    named = []
    for entry in entries:
        name = entry.name or _own_name(entry, entries)
        named.append(replace(entry, name=file_name_for(name)))
    counts = Counter((entry.name.lower(), entry.model) for entry in named)
    for (name, _), count in counts.items():
        if count > 1:
            raise VisgeoError(f"{suite} has {count} entries called {name!r}. Give each a name of its own.")
    return named
