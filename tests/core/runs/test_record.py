"""What a run keeps, and how an older one is read."""

import json
from dataclasses import replace
from typing import Annotated, ClassVar

import pytest

from blind_cartographer import view
from tests.support import data
from tests.support.commands import ROOT, figures, vf_eval, visgeo
from tests.support.saved_runs import save_run
from tests.support.scripted import BUILTIN, MAP, own_rows
from visgeo.benchmark import find
from visgeo.config import Config, Role
from visgeo.examples import Examples
from visgeo.runs import floors
from visgeo.runs.reading import find_runs


def edit_rows(path, change):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    for row in rows:
        change(row)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_a_fact_never_overwrites_the_provenance(tmp_path, monkeypatch):
    item = Examples.__getitem__

    def with_facts(examples, index):
        found = item(examples, index)
        if isinstance(index, int):
            found._question = replace(found.question, facts=found.question.facts | {"source": "atlas", "id": 7})
        return found

    monkeypatch.setattr(Examples, "__getitem__", with_facts)
    vf_eval(MAP, tmp_path / "vf", BUILTIN, n=1)
    visgeo("run", MAP, "-a", BUILTIN, "-m", "baseline", "-n", 1, "-o", tmp_path / "own")
    rollouts = [line.rollout for run in find_runs([tmp_path]) for line in run.lines()]
    assert [(one.id, one.provenance.source, one.facts) for one in rollouts] == [
        ("-28,42", "builtin", {"lat": -28, "lon": 42, "source": "atlas", "id": 7})
    ] * 2
    assert own_rows(tmp_path)[0]["info"].items() >= {"id": "-28,42", "source": "builtin", "revision": "mask-1"}.items()


@pytest.mark.parametrize("name", ["curvebench-hard", "object-detection-vl"])
def test_a_saved_run_takes_the_default_of_an_option_added_since(name, tmp_path):
    folder = save_run(tmp_path / "run", name, {"size": 2})
    (before,) = figures(folder)
    edit_rows(folder / "results.jsonl", lambda row: row["info"].update(score_options={}))
    assert figures(folder) == [before]
    visgeo("report", folder, "-o", tmp_path / "page.html")
    visgeo("rescore", folder, "-o", tmp_path / "again")


def test_a_run_shows_the_metrics_that_it_saved(tmp_path):
    folder = save_run(tmp_path / "run", "curvebench-hard", {"size": 3}, with_image=False)
    lengths = iter([120, 300, 45])
    edit_rows(folder / "results.jsonl", lambda row: row.update(metrics={"tree_reward": 1, "length": next(lengths)}))
    (report,) = figures(folder)
    assert list(report["metrics"]) == ["reward", "tree_reward", "length"] and "computed anew" in report["notes"][0]
    assert report["metrics"]["length"] == {"mean": 155, "low": None, "high": None, "n": 3}
    visgeo("report", folder, "-o", tmp_path / "page.html")
    edit_rows(folder / "results.jsonl", lambda row: row.pop("metrics"))
    visgeo("rescore", folder, "-o", tmp_path / "again")
    assert figures(tmp_path / "again")[0]["metrics"]["node_count_reward"]["mean"] == 1


@pytest.mark.parametrize("method", ["measure", "blocks", "card"])
def test_a_bug_of_ours_is_not_called_a_damaged_file(tmp_path, monkeypatch, method):
    monkeypatch.setattr(view.CartographerView, method, lambda *_: {}["bug"])
    with pytest.raises(KeyError, match="bug"):
        visgeo("report", save_run(tmp_path, MAP, {"size": 1}), "-o", tmp_path / "page.html")


def test_a_run_keeps_its_floor_when_its_source_changes(tmp_path):
    def write_points(common):
        rows = "".join(f"{at},{at},{common if at % 5 else 1 - common}\n" for at in range(50))
        return {"source": str(data.write(tmp_path / "points.csv", "lat,lon,label\n" + rows))}

    arguments = write_points(1)
    visgeo("run", MAP, "-a", arguments, "-m", "baseline", "-o", tmp_path / "runs/own")
    vf_eval(MAP, tmp_path / "runs/vf", arguments)
    save_run(tmp_path / "runs/without-a-floor", MAP, arguments)
    assert [one["blind_floor"]["mean"] for one in figures(tmp_path / "runs")] == [0.8] * 3
    write_points(0)
    floors._fitted.cache_clear()
    visgeo("rescore", tmp_path / "runs/vf", "-o", tmp_path / "runs/vf-again")
    *kept, older = figures(tmp_path / "runs")
    assert [one["blind_floor"]["mean"] for one in kept] == [0.8] * 3
    assert older["blind_floor"] is None and "data has changed" in older["notes"][0]


def test_a_run_of_a_later_format_says_so(tmp_path, capsys):
    visgeo("run", MAP, "-a", BUILTIN, "-m", "baseline", "-n", 1, "-o", tmp_path)
    data.write(next(tmp_path.rglob("run.json")), {"format_version": 99})
    visgeo("report", tmp_path, status=1)
    assert "Upgrade" in capsys.readouterr().err


def test_roles_are_declared_on_fields_or_in_the_lists_of_release_one():
    class ByList(Config):
        SCORE_OPTIONS: ClassVar = (*Config.SCORE_OPTIONS, "strict")
        REWARD_OPTIONS: ClassVar = ("strict",)
        strict: bool = True

    class ByField(Config):
        strict: Annotated[bool, Role.SCORE, Role.REWARD] = True

    class OtherDefault(ByField):
        strict: bool = True

    for config in (ByList, ByField, OtherDefault):
        assert config().score_options() == {"starts_in_think": False, "strict": True}
        assert config.having(Role.REWARD) == config.REWARD_OPTIONS == ("strict",)
    assert Config.SCORE_OPTIONS == ("starts_in_think",)
    assert "evaluate_on" in find(MAP).config.TRAIN_LIMITS


def test_the_core_names_no_argument_of_an_environment():
    for path in (ROOT / "shared").rglob("*.py"):
        assert not any(name in path.read_text() for name in ("evaluate_on", "eval_set_size", "config.logprobs")), path
