"""Bundles the visgeo core, which is on no index, so that this environment installs alone."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleCore(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        bundled = f"{self.config['package']}/_bundled"
        include = build_data["force_include"]
        if not Path(self.root, bundled).exists():  # an sdist has it already
            core = Path(self.root, "../../shared/visgeo").resolve()
            if not core.is_dir():
                raise FileNotFoundError(
                    f"{core} is missing, so the core can't be bundled. Outside visgeo's repository, build without "
                    f"this hook and install visgeo beside the package, or copy shared/visgeo to {bundled}/visgeo."
                )
            include[str(core)] = f"{bundled}/visgeo"
        if self.target_name == "wheel":
            self.scratch = TemporaryDirectory()
            path_file = Path(self.scratch.name, f"{self.config['package']}_core.pth")
            path_file.write_text(bundled + "\n")
            include[str(path_file)] = path_file.name
