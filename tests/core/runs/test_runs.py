"""visgeo report, compare and rescore."""

import json
import os
import sys
import zipfile
from unittest.mock import ANY

import pytest

from tests.support import data
from tests.support.commands import ENVIRONMENTS, ROOT, figures, run, saved_rows, visgeo
from tests.support.saved_runs import API_ERROR, save_run, true_reply
from visgeo import cli
from visgeo.benchmark import find
from visgeo.report import page
from visgeo.runs.reading import find_runs

MAP = "blind-cartographer"
HOSTILE = "</pre></script><img src=x onerror=alert(1)>{{ 7*7 }}[bold]\x1b[31m\ud800"


def right_for_first(count):
    return lambda example, index, _: true_reply(example) if index < count else rf"\boxed{{{1 - example.truth}}}"


def test_api_errors_are_left_out_of_every_score(tmp_path):
    def answer(example, index, rollout):
        timed_out = {"completion": [], "stop_condition": "timeout_reached"}
        return true_reply(example) if (index, rollout) < (2, 1) else API_ERROR if index == 2 else timed_out

    (report,) = figures(save_run(tmp_path, MAP, {"size": 4}, answer, rollouts=2))
    assert report["counts"]["api_error"] == 3
    assert report["metrics"]["reward"].items() >= {"mean": 1, "n": 3}.items()
    assert "the reward is 0.625" in report["notes"][0]
    assert report["pass_at_k"]["pass@2"]["n"] == 2


def test_a_run_of_nothing_but_errors_has_no_score(tmp_path):
    save_run(tmp_path, "object-detection-vl", {"size": 1}, lambda *_: API_ERROR)
    assert "API error" in visgeo("report", tmp_path, "-o", tmp_path / "page.html")
    assert "metrics" not in figures(tmp_path)[0]


def test_an_interrupted_run_reports_what_it_has(tmp_path):
    results = save_run(tmp_path, MAP, {"size": 5}) / "results.jsonl"
    results.write_bytes(results.read_bytes()[:-40])
    (report,) = figures(tmp_path)
    assert report["counts"]["rollouts"] == 4
    assert "4 of 5" in report["notes"][0] and "cut off" in report["notes"][1]


def test_a_run_resumed_with_other_arguments_is_not_averaged_in_silence(tmp_path):
    runs = [{}, {"system_prompt": "Look."}, {"partial_credit": True}]
    saved = [
        save_run(tmp_path / str(at), "curvebench-hard", {"size": 1} | more, with_image=False)
        for at, more in enumerate(runs)
    ]
    data.write(tmp_path / "all/results.jsonl", "".join((folder / "results.jsonl").read_text() for folder in saved))
    exact, graded = figures(tmp_path / "all")
    assert (exact["counts"]["rollouts"], graded["counts"]["rollouts"]) == (2, 1)
    assert "mixes" in exact["notes"][0] and "arguments changed" in exact["notes"][1]


def test_a_rollout_saved_twice_counts_once(tmp_path):
    results = save_run(tmp_path, MAP, {"size": 3}) / "results.jsonl"
    results.write_text(results.read_text() * 2)
    assert figures(tmp_path)[0]["counts"]["rollouts"] == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "is not a run"),
        ("", "no whole rollout"),
        ("[1]\n3\n", "no whole rollout"),
        ('{"example_id": 0}', "not a run of a visgeo"),
    ],
)
def test_what_is_not_a_run_gets_a_clear_error(tmp_path, capsys, content, message):
    if content is not None:
        data.write(tmp_path / "results.jsonl", content)
    visgeo("report", tmp_path, status=1)
    assert message in capsys.readouterr().err


def test_without_a_name_the_newest_run_is_reported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for model in ("new", "old"):
        save_run(tmp_path / "outputs" / model, MAP, {"size": 2}, model=model)
    os.utime(tmp_path / "outputs/old/results.jsonl", (0, 0))
    assert [report["model"] for report in figures()] == ["new"]
    assert str(tmp_path / "visgeo-report.html") in visgeo("report")
    visgeo("report", "-o", "outputs/new/results.jsonl", status=1)


def test_text_stays_text(tmp_path):
    save_run(tmp_path, MAP, {"size": 1, "system_prompt": HOSTILE[:-1]}, lambda *_: HOSTILE, model=HOSTILE)
    printed = visgeo("report", tmp_path, "-o", tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text()
    assert "\x1b" not in printed and "[bold]" in printed
    assert "<img src=x" not in html and html.count("</script>") == 1 and "{{ 7*7 }}" in html


def test_a_page_keeps_to_its_budget_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "_PICTURE_BUDGET", 400_000)
    save_run(tmp_path, MAP, {"size": 40}, lambda *_: "<" * 10_000)
    visgeo("report", tmp_path, "-o", tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text()
    assert len(html) < 430_000 and "a sample of" in html


def test_compare_pairs_the_shared_examples(tmp_path):
    runs = [
        save_run(tmp_path / "a", MAP, {"size": 60}, right_for_first(20), "weak"),
        save_run(tmp_path / "b", MAP, {"size": 50}, right_for_first(40), "strong"),
        save_run(tmp_path / "c", MAP, {"size": 50}, right_for_first(39), "close"),
    ]
    (found,) = json.loads(visgeo("compare", *runs, "--json", "-o", tmp_path / "page.html"))["comparisons"]
    assert [(name, row["reward"]["mean"]) for name, row in found["leaderboard"].items()] == [
        ("strong", 0.8),
        ("close", 0.78),
        ("weak", 0.4),
    ]
    assert [row["verdict"] for row in found["differences"].values()] == ["within noise", "real", "real"]
    assert found["flipped"]["strong vs close"] == {
        "only_first_passes": [saved_rows(runs[1])[39]["info"]["id"]],
        "only_second_passes": [],
    }
    assert [row["rank"] for row in found["leaderboard"].values()] == [1, 2, 3]
    assert "strong vs weak" in visgeo("compare", tmp_path) and "Leaderboard" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("environment", "other", "info", "message"),
    [
        (MAP, {"resolution": 12}, {}, "data: resolution"),
        (MAP, {}, {"scoring_version": 99}, "scoring: scoring_version"),
        (MAP, {}, {"source": "hub"}, "data: source"),
        ("curvebench-hard", {"seed": 1}, {}, "data: seed"),
        ("curvebench-hard", {"partial_credit": True}, {}, "scoring: partial_credit"),
    ],
)
def test_compare_refuses_unlike_runs(tmp_path, capsys, environment, other, info, message):
    save_run(tmp_path / "a", environment, {"size": 2}, with_image=False)
    save_run(tmp_path / "b", environment, {"size": 2} | other, lambda *_: {"info": info}, with_image=False)
    visgeo("compare", tmp_path, status=1)
    assert message in capsys.readouterr().err


def test_the_report_names_a_better_box_format_and_rescore_applies_it(tmp_path, capsys):
    def swapped(example, *_):
        return json.dumps(
            [{"box_2d": [one["bbox_2d"][at] for at in (1, 0, 3, 2)], "label": "window"} for one in example.truth]
        )

    original = save_run(tmp_path / "run", "object-detection-vl", {"size": 3}, swapped, with_image=False)
    before = {path: path.read_bytes() for path in original.iterdir()}
    (report,) = figures(original)
    assert 'box_format="yxyx_1000"' in report["notes"][0] and report["metrics"]["reward"]["mean"] < 0.4

    visgeo("rescore", original, "-a", {"box_format": "yxyx_1000"}, "-o", tmp_path / "new")
    (report,) = figures(tmp_path / "new")
    assert (report["metrics"]["reward"]["mean"], report["coco"]["AP"], report["notes"]) == (1, pytest.approx(1), [ANY])
    assert "scored again" in report["notes"][0]
    assert json.loads((tmp_path / "new/metadata.json").read_text())["avg_reward"] == 1
    assert before == {path: path.read_bytes() for path in original.iterdir()}

    for changes, target, message in [
        ({"max_size": 64}, "other", "does not change how"),
        ({"iou_weight": -1}, "other", "iou_weight"),
        ({}, "new", "never overwritten"),
        ({}, "run/inside", "inside the run"),
    ]:
        visgeo("rescore", original, "-a", changes, "-o", tmp_path / target, status=1)
        assert message in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new", "run"]


def test_help_and_version_import_nothing_heavy():
    for flag in ("--help", "--version"):
        finished = run(sys.executable, "-X", "importtime", "-m", "visgeo", flag)
        assert "visgeo" in finished.stdout and not any(name in finished.stderr for name in ("numpy", "pydantic", "PIL"))


@pytest.mark.parametrize("name", ENVIRONMENTS)
@pytest.mark.slow
def test_a_rollout_with_any_value_lost_gives_a_report_or_a_clear_error(name, tmp_path, capsys):
    row = saved_rows(ROOT / "tests/releases/0.1.0/runs" / name)[0]
    statuses = set()
    for key in row["info"]:
        without = {other: value for other, value in row["info"].items() if other != key}
        for number, info in enumerate((without, without | {key: [None]})):
            folder = data.write(tmp_path / f"{key}{number}/results.jsonl", json.dumps(row | {"info": info})).parent
            for command in ("report", "rescore"):
                statuses.add(status := cli.main([command, str(folder), "-o", f"{folder}-{command}"]))
                assert capsys.readouterr().err.count("visgeo: error:") == status
    assert statuses == {0, 1}


@pytest.mark.parametrize("has_inspect", [False, True])
def test_a_log_that_cannot_be_opened_is_skipped_beside_other_runs(tmp_path, monkeypatch, caplog, has_inspect):
    monkeypatch.setitem(sys.modules, "zipfile_zstd", zipfile if has_inspect else None)
    monkeypatch.chdir(tmp_path)
    save_run(tmp_path / "outputs/ours", "blind-cartographer", {"size": 2})
    log = tmp_path / "outputs/logs/other.eval"
    log.parent.mkdir()
    zipfile.ZipFile(log, "w").close()
    assert len(figures(tmp_path / "outputs")) == len(figures()) == 1 and caplog.text.count("other.eval") == 2
    visgeo("rescore", tmp_path / "outputs", "-o", tmp_path / "again")
    visgeo("report", log.parent, status=1)
    visgeo("report", tmp_path / "outputs/ours", log, status=1)


def test_a_trace_counts_cached_tokens_and_knows_every_word_for_the_token_limit(tmp_path):
    episode = saved_rows(ROOT / "tests/releases/0.2.0/runs/v1", "traces.jsonl")[0]
    usage = {"prompt_tokens": 11, "cached_input_tokens": 100, "completion_tokens": 7}
    episode["traces"][0]["calls"][0] |= {"usage": usage, "finish_reason": "max_tokens"}
    (report,) = figures(data.write(tmp_path / "traces.jsonl", json.dumps(episode)))
    assert (report["tokens"], report["counts"]["cut_off"]) == ({"input": 111, "output": 7}, 1)


def test_an_inspect_log_counts_cached_tokens(tmp_path):
    example = find(MAP).examples(source="builtin")[0]
    usage = {"input_tokens": 11, "input_tokens_cache_read": 100, "input_tokens_cache_write": 20, "output_tokens": 7}
    output = {"choices": [{"message": {"content": example.answer}, "stop_reason": "stop"}], "usage": usage}
    sample = {"id": example.id, "target": json.dumps(example.truth), "output": output}
    log = {"version": 2, "status": "success", "eval": {"model": "m", "metadata": example.info}, "samples": [sample]}
    (saved,) = find_runs([data.write(tmp_path / "log.json", json.dumps(log))])
    assert [(line.rollout.input_tokens, line.rollout.output_tokens) for line in saved.lines()] == [(131, 7)]
