"""Runs the shell steps of the workflow in docs/gate.md, as GitHub Actions would."""

import os
from xml.etree import ElementTree

import pytest
import yaml

from tests.support.commands import BIN, ROOT, run, visgeo
from tests.support.manual import blocks
from tests.support.scripted import MAP, cells, knows_the_map, map_reply, run_map
from tests.support.server import serve

pytestmark = pytest.mark.slow

EVEN_AFTER_A_FAILURE = "${{ !cancelled() }}"


def follow_the_workflow(folder, url):
    """Returns the exit status of each shell step that ran, and the files that are uploaded."""
    (job,) = yaml.safe_load(blocks(ROOT / "docs/gate.md", "yaml")[0])["jobs"].values()
    settings = {"vars.MODEL_URL": url, "secrets.MODEL_KEY": "none", "vars.MODEL": "m", "vars.VISGEO_REPOSITORY_URL": ""}
    variables = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "GITHUB_STEP_SUMMARY": "summary.md"}
    variables |= {name: settings[value.strip("${ }")] for name, value in job["env"].items()}
    statuses, uploads = [], []
    for step in job["steps"]:
        if any(statuses) and step.get("if") != EVEN_AFTER_A_FAILURE:
            continue
        if "upload-artifact" in step.get("uses", ""):
            uploads.append(folder / step["with"]["path"])
        elif "run" in step and not step["run"].startswith("pip install"):
            command = step["run"].replace("standard", f"""{MAP} -a '{{"source": "builtin"}}' -n 100""")
            status = run("bash", "-e", "-c", command, cwd=folder, env=variables, check=False).returncode
            statuses.append(0 if step.get("continue-on-error") else status)
    return statuses, uploads


def one_error(request):
    return 400 if cells()[request.text][0] == 0 else knows_the_map(request)


@pytest.mark.parametrize(
    ("respond", "gate_status", "headline"),
    [
        (one_error, 0, "No regression"),
        (lambda request: map_reply(cells()[request.text][1], right=False), 1, "Regression"),
        (lambda request: 401, 2, "can't judge"),
    ],
    ids=["one API error", "worse", "a wrong key"],
)
def test_the_gate_decides_the_job_and_its_verdict_is_kept(tmp_path, respond, gate_status, headline):
    with serve(knows_the_map) as server:
        run_map(tmp_path / "good", server.url, "-n", 100)
    visgeo("gate", tmp_path / "good", "--reference", tmp_path / "scores.json", "--update")
    with serve(respond) as server:
        statuses, (junit,) = follow_the_workflow(tmp_path, server.url)
    assert statuses[1:] == [gate_status, 0] and any(statuses) == bool(gate_status)
    assert headline in (tmp_path / "summary.md").read_text()
    assert ElementTree.parse(junit).find("testsuite").get("tests") == "1"
    assert server.requests and not any("temperature" in request.body for request in server.requests)
