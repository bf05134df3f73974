"""Installs in each way that the manual gives, then runs from outside the checkout."""

import json
import os
import shutil
import sys
import zipfile

import pytest

from tests.support.commands import ENVIRONMENTS, ROOT, only_run, run, saved_rows, vf_eval_flags

pytestmark = pytest.mark.slow

UV = os.environ.get("UV", "uv")
USE = """
import importlib, sys, visgeo
package = importlib.import_module(sys.argv[1].replace("-", "_"))
example = package.examples(source="builtin")[0]
assert example.messages() and package.score("", example.truth)["reward"] == 0
print(visgeo.__file__)
"""


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The working tree as a git repository of its own."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in run("git", "ls-files", "-co", "--exclude-standard", "-z", cwd=ROOT).stdout.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "all"],
    ):
        run("git", *command, cwd=folder)
    return folder


def new_venv(folder):
    run(sys.executable, "-m", "venv", folder / "venv")
    return folder / "venv/bin"


def distribution(name):
    return "curvebench-hard-env" if name == "curvebench-hard" else name


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_an_environment_installs_alone_in_each_way(name, checkout, tmp_path):
    folder = checkout / "environments" / name
    bin_dir = new_venv(tmp_path)
    run(
        UV, "pip", "install", "--python", bin_dir / "python", folder, cwd=tmp_path
    )  # pip takes a minute on the dependencies
    run(
        bin_dir / "vf-eval",
        name,
        *vf_eval_flags(tmp_path / "run", {"source": "builtin"}, n=2),
        "--disable-env-server",
        cwd=tmp_path,
    )
    assert len(saved_rows(only_run(tmp_path / "run"))) == 2
    assert name in run(bin_dir / "visgeo", "report", "run", cwd=tmp_path).stdout

    run(sys.executable, "-m", "build", "-o", tmp_path / "dist", folder)  # an sdist, and the wheel from that
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    for target in (f"git+{checkout.as_uri()}#subdirectory=environments/{name}", wheel):
        run(bin_dir / "pip", "uninstall", "-y", distribution(name))
        assert run(bin_dir / "python", "-c", "import visgeo", check=False, cwd=tmp_path).returncode
        run(bin_dir / "pip", "install", "--no-compile", target)
        assert "_bundled" in run(bin_dir / "python", "-c", USE, name, cwd=tmp_path).stdout

    # With --target, as in a notebook that has just run pip, no .pth file is read.
    run(bin_dir / "pip", "uninstall", "-y", distribution(name))
    run(bin_dir / "pip", "install", "--no-deps", "--target", tmp_path / "target", wheel)
    program = f"import {name.replace('-', '_')}\n{USE}"
    assert "target" in run(bin_dir / "python", "-c", program, name, cwd=tmp_path / "target").stdout
    shutil.rmtree(tmp_path / "venv")


def test_the_root_installs_all_three_and_one_can_be_removed_from_beside_another(checkout, tmp_path):
    bin_dir = new_venv(tmp_path)
    run(bin_dir / "pip", "install", "--no-compile", ".", cwd=checkout)
    for name in ENVIRONMENTS:
        assert str(tmp_path) in run(bin_dir / "python", "-c", USE, name, cwd=tmp_path).stdout
    assert all(name in run(bin_dir / "visgeo", "list", cwd=tmp_path).stdout for name in ENVIRONMENTS)

    run(bin_dir / "pip", "uninstall", "-y", "visgeo")
    run(bin_dir / "pip", "install", *(checkout / "environments" / name for name in ENVIRONMENTS[:2]))
    run(bin_dir / "pip", "uninstall", "-y", "blind-cartographer")
    listed = run(bin_dir / "python", "-m", "visgeo", "list", cwd=tmp_path).stdout
    assert "curvebench-hard" in listed and "blind-cartographer" not in listed
    shutil.rmtree(tmp_path / "venv")


def test_the_lock_is_current_and_holds_for_each_python(checkout):
    run(UV, "lock", "--check", cwd=checkout)
    locked = run(UV, "export", "--frozen", "--no-emit-workspace", "--no-hashes", "--no-dev", cwd=checkout).stdout
    for version in ("3.11", "3.12", "3.13"):
        resolved = run(
            UV,
            "pip",
            "compile",
            "-",
            "--python",
            sys.executable,
            "--python-version",
            version,
            "--only-binary",
            ":all:",
            input=locked,
            cwd=checkout,
        )
        assert "verifiers==0.3.1" in resolved.stdout
    assert json.dumps(">=3.11, <3.14") in (checkout / "uv.lock").read_text()


def test_make_dist_writes_folders_that_build_alone(checkout, tmp_path):
    run("make", "dist", f"UV={UV}", f"DIST={tmp_path / 'dist'}", cwd=checkout)
    assert len(list(tmp_path.glob("dist/*.whl"))) == len(ENVIRONMENTS)
    for name in (one.replace("-", "_") for one in ENVIRONMENTS):
        run(UV, "build", "--out-dir", tmp_path / name, cwd=tmp_path / "dist" / name)
        with zipfile.ZipFile(next(tmp_path.glob(f"{name}/*.whl"))) as wheel:
            assert {f"{name}/_bundled/visgeo/cli.py", f"{name}_core.pth"} <= set(wheel.namelist())
