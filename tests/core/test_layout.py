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


def source_folders():
    for top in (ROOT / "shared/visgeo", *PACKAGES.values()):
        yield from (path.parent for path in top.rglob("__init__.py"))


def test_no_folder_holds_over_twenty_modules():
    sizes = {str(folder.relative_to(ROOT)): len(list(folder.glob("*.py"))) for folder in source_folders()}
    assert len(sizes) > 20 and not {folder: size for folder, size in sizes.items() if size > 20}


def test_the_tests_have_a_folder_for_each_folder_of_the_core():
    core, tests = (
        {path.parent.name for path in (ROOT / top).glob(pattern)}
        for top, pattern in (("shared/visgeo", "*/__init__.py"), ("tests/core", "*/test_*.py"))
    )
    assert tests == core


def test_the_source_is_mostly_plain_statements_with_docstrings():
    packed = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.IfExp, ast.Lambda, ast.NamedExpr)
    modules = [ast.parse(path.read_text()) for folder in source_folders() for path in folder.glob("*.py")]
    nodes = [node for module in modules for node in ast.walk(module)]
    statements = [node for node in nodes if isinstance(node, ast.stmt)]
    docstrings = sum(isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) for node in statements)
    assert sum(isinstance(node, packed) for node in nodes) <= 0.09 * (len(statements) - docstrings)
    owners = [*modules, *(node for node in nodes if isinstance(node, ast.ClassDef) and node.name[0] != "_")]
    defined = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    public = [node for owner in owners for node in owner.body if isinstance(node, defined) and node.name[0] != "_"]
    assert sum(bool(ast.get_docstring(node)) for node in public) >= 0.8 * len(public)
