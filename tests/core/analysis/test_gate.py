"""visgeo gate"""

import json
import re
import shutil
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.support import data
from tests.support.commands import ROOT, visgeo
from tests.support.saved_runs import API_ERROR, save_run
from tests.support.scripted import BUILTIN, MAP, knows_the_map, map_reply, map_run, run_map
from tests.support.server import serve
from visgeo.analysis import gate as gates
from visgeo.benchmark import find
from visgeo.stats import sign_flips
from visgeo.stats.differences import p_of_gain

GOOD = "1" * 200
BOXES = "object-detection-vl"

pytestmark = pytest.mark.usefixtures("no_charts")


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
    assert len(sizes) == 3 and max(sizes) < 100_000


@pytest.mark.parametrize("test", [p_of_gain, partial(sign_flips.p_of_gain, flips=2000)], ids=["bound", "sign flips"])
@pytest.mark.parametrize(("drop", "lowest", "highest"), [(0, 0, 0.05), (0.2, 0.95, 1)])
def test_how_often_a_suite_of_three_fails(drop, lowest, highest, test):
    rng = np.random.default_rng(0)

    def fails():
        ease = rng.uniform(0.3, 0.9, (3, 300))
        changes = 1.0 * (rng.random((3, 300)) < ease - [[drop], [0], [0]]) - (rng.random((3, 300)) < ease)
        return any(gates._are_worse(changes, [test] * 3, 0.01))

    assert lowest <= np.mean([fails() for _ in range(400)]) <= highest


def update(runs, reference, status=0):
    return visgeo("gate", runs, "--reference", reference, "--update", status=status)


def edited(reference, target, change):
    """A copy of `reference` in which `change` has been made to the first entry."""
    document = json.loads(reference.read_text())
    change(document["entries"][0])
    return data.write(target, json.dumps(document))


def as_in_0_2_0(entry):
    for name in ("examples", "size", "rollouts"):
        del entry[name]


def graded_run(folder, reward, rollouts=1):
    def answer(_, index, __):
        return {"reward": reward(index)}

    return save_run(folder, MAP, {"size": 200}, answer, rollouts=rollouts)


def test_a_small_steady_drop_fails_where_both_have_equally_many_rollouts(tmp_path):
    update(graded_run(tmp_path / "old", lambda index: 0.9), tmp_path / "r.json")
    older = edited(tmp_path / "r.json", tmp_path / "older.json", as_in_0_2_0)
    for rollouts in (1, 2):
        graded_run(tmp_path / str(rollouts), lambda index: 0.88 + index % 3 / 500, rollouts)
    found = gate(tmp_path / "1", tmp_path / "r.json", 1)
    (entry,) = found["entries"]
    assert entry["p_adjusted"] < 0.001 and not found["notes"] and entry["smallest_caught_drop"] < 0.03
    assert "-r 1" in gate(tmp_path / "2", tmp_path / "r.json", 0)["notes"][-1]
    assert "--update" in gate(tmp_path / "1", older, 0)["notes"][-1]


@pytest.mark.parametrize("pattern", ["e" * 7 + "1" * 398, "1" * 398 + "e" * 7])
def test_errors_in_the_reference_do_not_block_a_clean_run(tmp_path, pattern):
    assert "7 example(s)" in update(map_run(tmp_path, "old", pattern), tmp_path / "r.json")
    clean = map_run(tmp_path, "clean", "1" * 405)
    failed = [one.id for one, mark in zip(find(MAP).examples(**BUILTIN), pattern, strict=True) if mark == "e"]

    def with_failed(entry):
        as_in_0_2_0(entry)
        entry["failed"] = dict.fromkeys(failed, 1.0)

    for reference in (tmp_path / "r.json", edited(tmp_path / "r.json", tmp_path / "older.json", with_failed)):
        found = gate(clean, reference, 0)
        assert found["entries"][0]["change"]["n"] == 398 and "7 example(s)" in found["notes"][0]
        gate(map_run(tmp_path, "worse", "10" * 202 + "1"), reference, 1)


def test_an_example_with_one_failed_rollout_is_left_out_of_a_reference(tmp_path):
    def answer(example, index, rollout):
        return API_ERROR if (index, rollout) == (0, 0) else map_reply(example)

    update(save_run(tmp_path / "old", MAP, {"size": 50}, answer, rollouts=2), tmp_path / "r.json")
    (entry,) = json.loads((tmp_path / "r.json").read_text())["entries"]
    assert (len(entry["rewards"]), entry["examples"], entry["size"], entry["rollouts"]) == (49, 50, 50, 2)


def test_what_a_merge_left_twice_is_named(tmp_path, reference, capsys):
    run, document = map_run(tmp_path, "new", GOOD), json.loads(reference.read_text())
    key = next(iter(document["entries"][0]["rewards"]))
    twice = reference.read_text().replace(f'"{key}": 1.0,', f'"{key}": 1.0, "{key}": 0.0,')
    two_entries = json.dumps(document | {"entries": document["entries"] * 2})
    for text, name in ((twice, key), (two_entries, MAP)):
        visgeo("gate", run, "--reference", data.write(tmp_path / "r.json", text), status=2)
        assert f"{name!r} stands twice" in capsys.readouterr().err


def test_the_bad_value_of_a_reference_is_named(tmp_path, reference, capsys):
    run, document = map_run(tmp_path, "new", GOOD), json.loads(reference.read_text())
    document["entries"][0]["rewards"]["0,0"] = "n/a"
    for content, words in ((document, "at 'entries/0/rewards/0,0'"), ({"a": 1}, "is not a reference of visgeo")):
        visgeo("gate", run, "--reference", data.write(tmp_path / "r.json", content), status=2)
        assert words in capsys.readouterr().err


def test_a_missing_entry_is_not_made_up_for_by_one_that_passes(tmp_path):
    map_run(tmp_path / "runs", "test", "11")
    save_run(tmp_path / "runs/boxes", BOXES, {"size": 2}, with_image=False)
    update(tmp_path / "runs", tmp_path / "r.json")
    shutil.rmtree(tmp_path / "runs/boxes")
    verdicts = [entry["verdict"] for entry in gate(tmp_path / "runs", tmp_path / "r.json", 2)["entries"]]
    assert verdicts == ["no regression", "can't judge"]


@pytest.mark.parametrize("pattern", [GOOD, "1e" + GOOD[2:], "e" + GOOD[1:]])
def test_a_changed_truth_is_not_judged_even_beside_an_api_error(tmp_path, reference, pattern):
    results = map_run(tmp_path, "new", pattern) / "results.jsonl"
    first, *others = results.read_text().splitlines()
    row = json.loads(first)
    results.write_text("\n".join([json.dumps(row | {"answer": str(1 - int(row["answer"]))}), *others]))
    assert "another truth" in gate(tmp_path / "new", reference, 2)["entries"][0]["reason"]


def test_an_unfinished_run_is_neither_judged_nor_kept_though_it_has_every_example(tmp_path, reference):
    results = save_run(tmp_path / "new", MAP, {"size": 200}, rollouts=2) / "results.jsonl"
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:-1]))
    assert "unfinished" in gate(tmp_path / "new", reference, 2)["entries"][0]["reason"]
    update(tmp_path / "new", tmp_path / "r.json", status=2)


@pytest.mark.parametrize(
    ("kept", "commands", "failing"),
    [
        (("-n", 20), [("-n", 20), ("-n", 5, "-r", 2)], ()),
        (("-n", 20), [("-n", 20), ("-n", 5)], range(10, 15)),
        (("-n", 20), [("-n", 5, "-r", 2)], ()),
        (("-a", BUILTIN | {"size": 20}), [("-a", BUILTIN | {"size": 5})], ()),
        (("-n", 20), [("-a", BUILTIN | {"size": 5})], ()),
    ],
)
def test_following_the_gates_advice_gives_a_verdict(tmp_path, kept, commands, failing):
    run_map(tmp_path / "old", "", *kept, model="baseline-blind")
    update(tmp_path / "old", tmp_path / "r.json")
    with serve(lambda request: 400 if request.number in failing else knows_the_map(request)) as server:
        for flags in commands:
            run_map(tmp_path / "new", server.url, "-c", 1, *flags)
        advice = gate(tmp_path / "new", tmp_path / "r.json", 2)["entries"][0]["reason"]
        numbers, size = re.search(r'again with (-n \d+ -r \d+)(?: and "size": (\d+) in -a)?', advice).groups()
        sized = ["-a", BUILTIN | {"size": int(size)}] if size else []
        run_map(tmp_path / "new", server.url, *commands[-1], *numbers.split(), *sized)
    assert gate(tmp_path / "new", tmp_path / "r.json", 0)["entries"][0]["change"]["n"] == 20
