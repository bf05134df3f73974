"""Follows the manual."""

import json
import os
import re
import shlex
import shutil
import sys
import zipfile

import numpy as np
import pytest

import blind_cartographer
import curvebench_hard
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
    data.write(folder / "my-results.json", [{"image_id": 1, "category_id": 2, "bbox": [9, 9, 50, 50], "score": 0.9}])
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
        # `make test-real` runs the trainers, and the next tests add the new question and environment.
        if "from trl import" not in program and page.name != "extending.md":
            exec(program, {})


def files_of_extending():
    return dict(re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)^```", (ROOT / "docs/extending.md").read_text(), re.M | re.S))


def passed_contract_tests(keyword, path):
    contract = "-m", "pytest", "tests/core/test_contract.py", "-m", "", "-k", keyword, "-q", "-p", "no:cacheprovider"
    finished = run(sys.executable, *contract, cwd=ROOT, env=os.environ | {"PYTHONPATH": str(path)})
    return int(re.search(r"(\d+) passed", finished.stdout)[1])


def test_an_environment_is_built_in_a_folder_of_its_own(tmp_path):
    for name, content in files_of_extending().items():
        if not name.startswith("environments/"):
            data.write(tmp_path / "mine" / name, content)
    install = "pip", "install", "--python", sys.executable, "--target", tmp_path / "site", tmp_path / "mine"
    run(os.environ.get("UV", "uv"), *install)
    assert passed_contract_tests("quadrant", tmp_path / "site") >= 23
    with_it = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert "baseline scores 1.000" in run(BIN / "visgeo", "run", "quadrant", "-m", "baseline", **with_it).stdout
    assert "quadrant" not in run(BIN / "visgeo", "run", "-m", "baseline", "--dry-run", **with_it).stdout


def test_a_built_in_environment_is_moved_out_with_a_copy_of_the_core(tmp_path):
    folder = shutil.copytree(ROOT / "environments/blind-cartographer", tmp_path / "a/b/mine")
    build = os.environ.get("UV", "uv"), "build", "--wheel", "--python", sys.executable
    assert "copy shared/visgeo to blind_cartographer/_bundled/visgeo" in run(*build, cwd=folder, check=False).stderr
    shutil.copytree(ROOT / "shared/visgeo", folder / "blind_cartographer/_bundled/visgeo")
    run(*build, cwd=folder)
    with zipfile.ZipFile(next(folder.glob("dist/*.whl"))) as wheel:
        assert "blind_cartographer/_bundled/visgeo/cli.py" in wheel.namelist()


def test_a_question_is_one_module_and_one_line(tmp_path):
    top = "environments/curvebench-hard"
    package = shutil.copytree(ROOT / top, tmp_path / top) / "curvebench_hard"
    module = f"{top}/curvebench_hard/questions/leaves.py"
    data.write(tmp_path / module, files_of_extending()[module])
    listed = (package / "benchmark.py").read_text()
    data.write(package / "benchmark.py", listed.replace('    "tree",\n', '    "tree",\n    "leaves",\n'))
    assert passed_contract_tests("leaves", package.parent) >= 23

    with_it = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(package.parent), "LOCAL_API_KEY": "none"}}
    edges = curvebench_hard.examples(source="builtin")[0].truth
    leaves = sum(all(parent != child for parent, _ in edges) for _, child in edges)
    with serve(lambda request: f"<answer>{leaves if 'no other curve' in request.text else 0}</answer>") as server:
        client = "--client.base-url", server.url, "--client.api-key-var", "TEST_KEY"
        taskset = "--env.taskset.source", "builtin", "--env.taskset.size", 1, "--env.taskset.question", "leaves"
        run(BIN / "eval", "curvebench-hard", "--no-push", "--no-rich", "-m", "m", *client, *taskset, **with_it)
        model = "--model", "openai-api/local/m", "--model-base-url", server.url, "--log-dir", "outputs/inspect"
        task = "curvebench_hard/curvebench_hard", "-T", "source=builtin", "-T", "size=1", "-T", "question=leaves"
        run(BIN / "inspect", "eval", *task, *model, **with_it)
    reports = json.loads(run(BIN / "visgeo", "report", "outputs", "--json", **with_it).stdout)["runs"]
    assert [report["metrics"]["accuracy"]["mean"] for report in reports] == [1, 1]
