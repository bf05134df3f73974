"""visgeo gate"""

import json
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.support import data
from tests.support.commands import ROOT, visgeo
from tests.support.saved_runs import save_run
from tests.support.scripted import map_run
from visgeo.runs import gate as gates

GOOD = "1" * 200


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    visgeo("gate", map_run(folder, "old", GOOD), "--reference", folder / "scores.json", "--update")
    return folder / "scores.json"


def gate(runs, reference, status, *flags):
    return json.loads(visgeo("gate", runs, "--reference", reference, "--json", *flags, status=status))


@pytest.mark.parametrize(
    ("pattern", "flags", "status", "reason"),
    [
        (GOOD, (), 0, ""),
        (GOOD + "0" * 50, (), 0, ""),
        ("0" * 5 + "1" * 195, (), 0, ""),
        ("0" * 6 + "1" * 194, (), 1, ""),
        ("0" * 6 + "1" * 194, ("--margin", 0.03), 1, ""),
        ("0" * 6 + "1" * 194, ("--margin", 0.031), 0, ""),
        ("e" * 4 + "1" * 196, (), 0, ""),
        ("e" * 5 + "1" * 195, (), 2, "--max-errors"),
        ("e" * 5 + "1" * 195, ("--max-errors", "3%"), 0, ""),
        ("e" * 3 + "0" * 4 + "1" * 193, (), 2, "could reverse"),
        ("e" * 3 + "0" * 44 + "1" * 153, (), 1, ""),
        ("1" * 199, (), 2, "1 of its examples are missing"),
    ],
)
def test_exit_statuses(tmp_path, reference, pattern, flags, status, reason):
    found = gate(map_run(tmp_path, "new", pattern), reference, status, *flags)
    assert found["exit_status"] == status and reason in found["entries"][0]["reason"]


def test_a_gain_passes(tmp_path):
    visgeo("gate", map_run(tmp_path, "old", "0" * 50), "--reference", tmp_path / "r.json", "--update")
    assert gate(map_run(tmp_path, "new", "1" * 50), tmp_path / "r.json", 0)["entries"][0]["change"]["mean"] == 1


def test_what_it_says_of_a_drop(tmp_path, reference):
    run = map_run(tmp_path, "new", "0" * 44 + "1" * 156)
    outputs = ["--markdown", tmp_path / "gate.md", "--junit", tmp_path / "gate.xml"]
    (entry,) = gate(run, reference, 1, *outputs)["entries"]
    assert (entry["before"], entry["now"], entry["change"]["mean"]) == (1, 0.78, -0.22)
    assert entry["change"]["low"] == pytest.approx(-0.284, abs=0.003) and 0.03 < entry["smallest_caught_drop"] < 0.22
    assert [(loss["before"], loss["now"]) for loss in entry["lost_most"]] == [(1, 0)] * 5
    for text in (visgeo("gate", run, "--reference", reference, status=1), (tmp_path / "gate.md").read_text()):
        assert "-0.220" in text and entry["lost_most"][0]["id"] in text and "Regression" in text
    suite = ElementTree.parse(tmp_path / "gate.xml").find("testsuite")
    assert (suite.get("failures"), suite.get("errors")) == ("1", "0") and suite.find("testcase/failure") is not None


@pytest.mark.parametrize(("arguments", "reason"), [({"resolution": 5}, "resolution"), ({"seed": 1}, "seed")])
def test_other_data_is_not_judged(tmp_path, reference, arguments, reason):
    assert reason in gate(map_run(tmp_path, "new", GOOD, arguments), reference, 2)["entries"][0]["reason"]


def test_other_scoring_and_a_missing_entry_are_not_judged(tmp_path, reference):
    for name, graded in (("exact", False), ("graded", True)):
        save_run(tmp_path / name, "curvebench-hard", {"size": 2, "partial_credit": graded}, with_image=False)
    visgeo("gate", tmp_path / "exact", "--reference", tmp_path / "r.json", "--update")
    assert "scoring differs" in gate(tmp_path / "graded", tmp_path / "r.json", 2)["entries"][0]["reason"]
    assert "missing" in gate(tmp_path / "exact", reference, 2)["entries"][0]["reason"]


def test_every_error_exits_with_two_and_replaces_an_older_verdict(tmp_path, reference, monkeypatch, capsys):
    map_run(tmp_path, "a", GOOD)
    map_run(tmp_path, "b|<b>@x", "0" * 200)
    verdict = data.write(tmp_path / "gate.md", "No regression")
    visgeo("gate", tmp_path, "--reference", reference, "--markdown", verdict, status=2)
    assert "Pick one with -m" in capsys.readouterr().err and "can't judge" in verdict.read_text()
    visgeo("gate", tmp_path, "--reference", reference, "-m", "b|<b>@x", "--markdown", verdict, status=1)
    assert r"b\|&lt;b&gt;&#64;x" in verdict.read_text()
    for bad in (tmp_path / "none.json", data.write(tmp_path / "bad.json", "{}")):
        visgeo("gate", tmp_path / "a", "--reference", bad, status=2)
    visgeo("gate", tmp_path / "a", "--reference", tmp_path / "a/metadata.json", "--update", status=2)
    visgeo("gate", map_run(tmp_path, "c", "e1"), "--reference", tmp_path / "new.json", "--update", status=2)
    monkeypatch.setattr(gates, "gate", lambda *_: 1 / 0)
    visgeo("gate", tmp_path / "a", "--reference", reference, status=2)


def test_a_reference_is_small_and_stable(tmp_path, reference):
    results = map_run(tmp_path, "old", "0" + GOOD[1:]) / "results.jsonl"
    results.write_text("".join(reversed(results.read_text().splitlines(keepends=True))))
    visgeo("gate", tmp_path, "--reference", tmp_path / "r.json", "--update")
    lines = zip(*(path.read_text().splitlines() for path in (reference, tmp_path / "r.json")), strict=True)
    assert sum(old != new for old, new in lines) == 1 and "boxed" not in reference.read_text()
    sizes = [path.stat().st_size for path in (ROOT / "tests/references").glob("*.json")]
    assert len(sizes) == 2 and max(sizes) < 100_000


@pytest.mark.parametrize(("drop", "lowest", "highest"), [(0, 0, 0.05), (0.2, 0.95, 1)])
def test_how_often_a_suite_of_three_fails(drop, lowest, highest):
    rng = np.random.default_rng(0)

    def fails():
        ease = rng.uniform(0.3, 0.9, (3, 300))
        changes = 1.0 * (rng.random((3, 300)) < ease - [[drop], [0], [0]]) - (rng.random((3, 300)) < ease)
        return any(gates._are_worse(changes, 0.01))

    assert lowest <= np.mean([fails() for _ in range(400)]) <= highest
