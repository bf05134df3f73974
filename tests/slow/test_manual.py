"""Follows the manual."""

import os
import re
import shlex
import shutil
import sys

import numpy as np
import pytest

import blind_cartographer
from tests.support import data
from tests.support.commands import BIN, ROOT, run, visgeo
from tests.support.manual import PAGES, blocks
from tests.support.server import serve

pytestmark = pytest.mark.slow


def write_the_users_files(folder):
    for name, write in data.DETECTION_WRITERS.items():
        write(folder / f"my-{name}")
    data.write(folder / "my-drawings/a.png", data.circles())
    data.write(folder / "my-points.csv", "lat,lon,label\n1,2,0\n48,2,1\n")
    data.write_raster(folder / "my-cover.tif", np.array([[10, 80]], np.uint8), (0, 0, 8, 4))
    data.write(folder / "paper-prompt.txt", "Give the tree.")
    cells = blind_cartographer.examples(source="builtin")[:2]
    data.write(folder / "my-replies.csv", "id,reply\n" + "".join(f'"{one.id}",{one.answer}\n' for one in cells))


def follow(words):
    """Runs a command of the manual as it is written. Only its program is taken from this process or this venv."""
    if words[0] == "make":
        run("make", "--dry-run", *words[1:], cwd=ROOT)  # CI runs these itself, or they take many minutes
    elif "hub" in words[-1]:  # which can't be reached from here
        visgeo(*words[3:], status=1)
    elif words[2] == "visgeo":
        visgeo(*words[3:])
    elif words[2] == "vf-eval":
        assert "-b" in words or "baseline" in words
        run(BIN / "vf-eval", *words[3:])
    else:
        assert words[2] == "inspect" or "--no-push" in words
        run(BIN / words[2], *words[3:])


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_commands_of_each_page_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    write_the_users_files(tmp_path)
    with serve(lambda request: r"\boxed{1} <answer>[]</answer>", only="/v1/chat/completions") as server:
        for line in "".join(blocks(page, "sh")).splitlines():
            follow(shlex.split(line.replace("$MODEL", "test").replace("$URL", server.url), comments=True))
    assert bool(server.requests) == ("$URL" in "".join(blocks(page, "sh")))
    for program in blocks(page, "python"):
        # `make test-real` runs the trainer, and the next test installs the new environment.
        if "GRPOTrainer" not in program and page.name != "extending.md":
            exec(program, {})


def test_a_fourth_environment_needs_no_edit_to_the_core(tmp_path):
    folder = tmp_path / "environments/quadrant"
    shutil.copytree(ROOT / "shared", tmp_path / "shared")
    for name, content in re.findall(
        r"^`(\S+)`\n\n```\w+\n(.*?)^```", (ROOT / "docs/extending.md").read_text(), re.M | re.S
    ):
        data.write(folder / name, content)
    shutil.copy(ROOT / "environments/blind-cartographer/hatch_build.py", folder)
    shutil.copy(ROOT / "environments/blind-cartographer/blind_cartographer/_core.py", folder / "quadrant")
    run(
        os.environ.get("UV", "uv"),
        "pip",
        "install",
        "--python",
        sys.executable,
        "--no-deps",
        "--target",
        tmp_path / "site",
        folder,
    )

    contract = [
        sys.executable,
        "-m",
        "pytest",
        "tests/core/test_contract.py",
        "-k",
        "quadrant",
        "-q",
        "-p",
        "no:cacheprovider",
    ]
    finished = run(*contract, cwd=ROOT, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")})
    assert int(re.search(r"(\d+) passed", finished.stdout)[1]) >= 20
