"""Rules about the repository itself."""

import ast
import re
import tomllib

import pytest

import visgeo
from tests.support.commands import ROOT

PACKAGES = {path.parent.name: path.parent for path in ROOT.glob("environments/*/*/benchmark.py")}
FRAMEWORKS = {"verifiers", "inspect_ai", "trl", "verl"}


def imported(path):
    """Every package that a file imports when it runs."""
    tree = ast.parse(path.read_text())
    tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            yield from (name.partition(".")[0] for name in names)


def test_the_core_imports_no_environment_and_only_adapters_import_frameworks():
    assert len(PACKAGES) >= 3
    for path in (ROOT / "shared").rglob("*.py"):
        forbidden = set(PACKAGES) | (set() if path.parent.name == "adapters" else FRAMEWORKS)
        assert not forbidden.intersection(imported(path)), path


@pytest.mark.parametrize("name", PACKAGES)
def test_environments_import_no_other_and_no_framework(name):
    for path in PACKAGES[name].rglob("*.py"):
        assert not (set(PACKAGES) - {name} | FRAMEWORKS).intersection(imported(path)), path


def test_all_share_one_version_and_the_root_installs_all():
    root = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert root["version"] == visgeo.__version__
    for name, folder in PACKAGES.items():
        project = tomllib.loads((folder.parent / "pyproject.toml").read_text())["project"]
        assert project["version"] == __import__(name).__version__ == root["version"] and project["tags"]
        assert set(project["dependencies"]) <= set(root["dependencies"])
        assert all(
            points.items() <= root["entry-points"][group].items() for group, points in project["entry-points"].items()
        )
    with pytest.raises(RuntimeError, match="from one release"):
        visgeo.require_version("some_environment", "0.0.1")


@pytest.mark.parametrize("pattern", ["environments/*/hatch_build.py", "environments/*/*/_core.py"])
def test_files_that_each_environment_must_carry_are_alike(pattern):
    assert len({path.read_text() for path in ROOT.glob(pattern)}) == 1


def test_the_lock_names_only_the_public_index():
    assert set(re.findall(r'"\w+://([^/"]+)', (ROOT / "uv.lock").read_text())) == {"pypi.org", "files.pythonhosted.org"}
