"""Keeps modules importable under the names that earlier releases gave them."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_TO_THE_RUNNER = ("folder", "planning", "running", "suite_files", "suites")
_TO_ANALYSIS = ("compare", "gate", "groups", "labels", "leaderboard", "pairs", "ranking", "reference")

# Both names are below `visgeo`.
NEW_NAMES = {
    "bounds": "stats.bounds",
    "depth": "images.depth",
    "estimates": "stats.estimates",
    "exported": "benchmark.export_source",
    "folders": "inputs.folders",
    "reasoning": "answers.reasoning",
    "scanning": "images.scanning",
    "sources": "inputs.sources",
    "tables": "inputs.tables",
    "inputs.exports": "inputs.export_files",
    "models.checkpoints": "models.local.checkpoints",
    "models.generation": "models.local.generation",
    "report.view": "view",
    "runs.rollout": "rollouts",
    "runs.stats": "stats.differences",
    **{f"runs.{name}": f"runner.{name}" for name in _TO_THE_RUNNER},
    **{f"runs.{name}": f"analysis.{name}" for name in _TO_ANALYSIS},
}


class OldNames:
    """An import hook that gives the new module itself for an old name. It spares a file for each."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """Claims `name` if it is an old one."""
        package, _, below = name.partition(".")
        if package == "visgeo" and below in NEW_NAMES:
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Leaves it to Python to make an empty module, which `exec_module` replaces."""

    def exec_module(self, module: ModuleType) -> None:
        """Puts the new module in the place of the empty `module`."""
        new_name = NEW_NAMES[module.__name__.removeprefix("visgeo.")]
        sys.modules[module.__name__] = import_module(f"visgeo.{new_name}")
