"""visgeo run and visgeo.evaluate, against endpoints that misbehave."""

import json
import math
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

import visgeo as package
from tests.support import data
from tests.support.commands import ENVIRONMENTS, figures, run, saved_rows, vf_eval, visgeo
from tests.support.scripted import BUILTIN, MAP, cells, knows_the_map, map_reply, own_rows, run_map
from tests.support.server import DROP, completion, serve
from visgeo.benchmark import find
from visgeo.models import local
from visgeo.rollouts import Completion
from visgeo.runner import running, suites
from visgeo.runner.folder import RunsFolder
from visgeo.runner.planning import Plan, plan_jobs
from visgeo.runner.suites import entries_of
from visgeo.runs.writing import locked

pytestmark = pytest.mark.usefixtures("no_charts")


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_it_sends_and_scores_what_vf_eval_does(name, tmp_path):
    with serve(lambda request: find(name).baseline(request.text, request.image)) as server:
        rows = saved_rows(vf_eval(name, tmp_path / "vf", BUILTIN, "-t", "9", model="m", url=server.url, n=2))
        visgeo("run", name, "-a", BUILTIN, "-m", "m", "-b", server.url, "-n", 2, "-t", 9, "-o", tmp_path / "own")
    sent = Counter((one.text, one.image_url, one.body["max_completion_tokens"]) for one in server.requests)
    assert list(sent.values()) == [2, 2]
    own = {row["info"]["id"]: row["scores"]["reward"] for row in own_rows(tmp_path / "own")}
    assert own == {row["info"]["id"]: row["reward"] for row in rows}
    ours, theirs = figures(tmp_path)
    assert all(ours[key] == theirs[key] for key in ("counts", "tokens", "data", "blind_floor", "pass_at_k"))


def test_a_suite_with_two_models_stores_each_picture_once(tmp_path):
    printed = visgeo("run", "smoke", "-m", "baseline", "-m", "baseline-blind", "-n", 2, "-r", 3, "-o", tmp_path)
    assert printed.strip().endswith(str(tmp_path / "report.html")) and printed.count("2 / 6") == 6
    assert len({path.stat().st_ino for path in tmp_path.rglob("*.png")}) == 4
    assert not any("base64" in path.read_text() for path in tmp_path.rglob("*.jsonl"))
    visgeo("rescore", tmp_path, "-a", {"partial_credit": True}, "-o", tmp_path.with_name(tmp_path.name + "-again"))
    assert len(list(tmp_path.with_name(tmp_path.name + "-again").rglob("*.png"))) == 8


def test_pictures_drawn_ahead_are_the_examples_own(tmp_path):
    arguments = BUILTIN | {"size": 36, "max_size": 64}
    visgeo("run", "object-detection-vl", "-a", arguments, "-m", "baseline-blind", "-o", tmp_path)
    stored = {row["info"]["id"]: next(tmp_path.rglob(row["picture"])).read_bytes() for row in own_rows(tmp_path)}
    assert stored == {one.id: one.image_bytes for one in find("object-detection-vl").examples(**arguments)}


def test_run_again_it_does_only_what_is_missing(tmp_path):
    with serve(lambda request: 400 if request.number in (1, 4) else knows_the_map(request)) as server:
        run_map(tmp_path, server.url, "-n", 6, "-c", 1)
        assert figures(tmp_path)[0]["counts"]["api_error"] == 2
        (path,) = tmp_path.rglob("rollouts.jsonl")
        path.write_bytes(path.read_bytes()[:-20])
        assert "\n3 requests" in run_map(tmp_path, server.url, "-n", 6, "--dry-run") and len(server.requests) == 6
        for flags, total in ((("-n", 6), 9), (("-n", 6), 9), (("-n", 8, "-r", 2), 19), (("-n", 3), 19)):
            run_map(tmp_path, server.url, *flags)
            assert len(server.requests) == total
    (report,) = figures(tmp_path)
    assert (len(own_rows(tmp_path)), report["counts"]["answered"], report["notes"]) == (16, 16, [])


def test_faults_are_retried_and_told_from_replies(tmp_path):
    tries = Counter()

    def respond(request):
        index, example = cells()[request.text]
        tries[index] += 1
        if index < 3:
            return (429, 500, DROP)[index] if tries[index] == 1 else map_reply(example)
        return (500, {"error": "busy"}, completion(None, "length"), "", completion("x", reasoning="why"))[index - 3]

    with serve(respond) as server:
        run_map(tmp_path, server.url, "-n", 8)
    (report,) = figures(tmp_path)
    assert [report["counts"][name] for name in ("answered", "api_error", "cut_off", "unreadable")] == [3, 2, 1, 2]
    assert report["metrics"]["reward"]["mean"] == 0.5
    assert [row["completion"]["reasoning"] for row in own_rows(tmp_path)].count("why") == 1


@pytest.mark.parametrize(
    ("status", "most", "advice"), [(401, 12, "set OPENAI_API_KEY"), (404, 12, "-b"), (400, 44, "400")]
)
def test_it_stops_early_when_every_request_is_refused(tmp_path, capsys, monkeypatch, status, most, advice):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with serve(lambda request: status if "bad" in request.body else knows_the_map(request)) as server:
        run_map(tmp_path, server.url, "-c", 4, "-S", {"bad": 1}, status=1)
        assert len(server.requests) <= most and advice in capsys.readouterr().err
        run_map(tmp_path, server.url, "-n", 2)  # the settings that were refused bind nobody
    assert figures(tmp_path)[0]["counts"]["rollouts"] == 2


def test_there_is_no_default_host(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    command = ["run", MAP, "-a", BUILTIN, "-n", 1, "-m", "gpt", "-k", "MY_KEY", "-o", tmp_path / "runs"]
    visgeo(*command, status=1)
    assert "OPENAI_BASE_URL" in capsys.readouterr().err and not list(tmp_path.iterdir())
    with serve(knows_the_map) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("MY_KEY", "s3cret")
        visgeo(*command)
    assert server.requests[0].authorization == "Bearer s3cret"
    assert not any("s3cret" in path.read_text() for path in tmp_path.rglob("*") if path.is_file())


def test_sampling_is_passed_on_recorded_and_kept_to(tmp_path, capsys):
    sampling = {"reasoning_effort": "low", "extra_body": {"top_k": 3}}
    flags = ["-n", 2, "-T", 0.5, "-S", sampling]
    with serve(knows_the_map) as server:
        run_map(tmp_path, server.url, *flags)
        assert server.requests[0].body.items() >= {"reasoning_effort": "low", "top_k": 3, "temperature": 0.5}.items()
        assert figures(tmp_path)[0]["sampling"] == sampling | {"temperature": 0.5}
        run_map(tmp_path, server.url, *flags, model="M")
        run_map(tmp_path, server.url, "-n", 2, model="baseline")
        for changes, message in [
            (("-T", 1), "other sampling: temperature is 0.5 there and 1.0 here"),
            (("-a", BUILTIN | {"resolution": 9}), "resolution is 4.0 there and 9"),
            (("-S", {"n": 4}), "-r"),
        ]:
            run_map(tmp_path, server.url, *flags, *changes, model="third", status=1)
            assert message in capsys.readouterr().err
        visgeo("run", "curvebench-hard", "-a", BUILTIN, "-m", "baseline", "-o", tmp_path, status=1)
    assert len(server.requests) == 4 and len({path.name.lower() for path in tmp_path.glob("*/")}) == 3


def test_two_processes_never_write_one_run(tmp_path, capsys):
    with locked(tmp_path / "baseline" / MAP):
        run_map(tmp_path, "", model="baseline", status=1)
    assert "Another process" in capsys.readouterr().err


@pytest.mark.parametrize(("most", "p_land"), [(20, 0.75), (5, 0.75), (0, None)])
def test_log_probabilities(tmp_path, most, p_land):
    top = [{"token": "0", "logprob": math.log(0.2)}, {"token": "1", "logprob": math.log(0.6)}]
    tokens = [{"token": text, "logprob": 0.0, "top_logprobs": top} for text in ("\\boxed{", "1", "}")]

    def respond(request):
        wanted = request.body.get("top_logprobs", 0)
        return 400 if wanted > most else completion(r"\boxed{1}", logprobs={"content": tokens} if wanted else None)

    with serve(respond) as server:
        run_map(tmp_path, server.url, "-n", 4, "-c", 1, "-a", BUILTIN | {"logprobs": True})
    assert [row["completion"]["measures"].get("p_land") for row in own_rows(tmp_path)] == [pytest.approx(p_land)] * 4
    assert len(server.requests) <= 6


def test_the_built_in_suites(tmp_path, capsys):
    assert "\n1061 requests" in visgeo("run", "-m", "m", "--dry-run", "-o", tmp_path / "none")
    assert "\n384 requests" in visgeo("run", "smoke", "-m", "a", "-m", "b", "-r", 2, "--dry-run")
    assert [entry.name for entry in entries_of("ladder", {})][4:6] == [
        "curvebench-hard-difficulty-5",
        "object-detection-vl-difficulty-1",
    ]
    assert [entry.arguments.get("max_size") for entry in entries_of("smoke", {"max_size": 512})][::2] == [None, 512]
    for suite, message in (("published", "can't be loaded"), ("smok", "Did you mean 'smoke'")):
        visgeo("run", suite, "-m", "baseline", "-o", tmp_path / "none", status=1)
        assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_toml_file_of_vf_eval(tmp_path, capsys):
    with serve(knows_the_map) as server:
        text = f"""num_examples = 3\napi_base_url = "{server.url}"\nsave_results = true\nmodel = "a"
            [[eval]]\nid = "{MAP}"\nname = "plain"\nrollouts_per_example = 2\nargs = {{ source = "builtin" }}
            [[ablation]]\nid = "{MAP}"\nnum_examples = 1\nargs = {{ source = "builtin" }}
            [ablation.sweep]\ntemperature = [0.0, 1.0]\nmodel = ["a", "b"]"""
        visgeo("run", data.write(tmp_path / "suite.toml", text), "-o", tmp_path / "runs")
    asked = Counter((one.body["model"], one.body.get("temperature")) for one in server.requests)
    assert asked == {("a", None): 6, ("a", 0): 1, ("a", 1): 1, ("b", 0): 1, ("b", 1): 1}
    for text, message in [("[[eval", "not valid TOML"), ("", "no [[eval]]"), ("[[eval]]\nmodle = 1", "'model'")]:
        visgeo("run", data.write(tmp_path / "suite.toml", text), "-m", "baseline", "--dry-run", status=1)
        assert message in capsys.readouterr().err


def test_a_checkpoint_whose_files_have_changed_is_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(local.Local, "check", lambda self: None)  # `make test-real` runs real checkpoints
    monkeypatch.setattr(local.Local, "respond", local.Model.respond)
    monkeypatch.setattr(local.Local, "reply", lambda *_: Completion(text="x"))
    data.write(tmp_path / "ckpt/config.json", "{}")
    data.write(tmp_path / "ckpt/model.safetensors", "old")
    for changed, status in (("optimizer.pt", 0), ("trainer_state.json", 0), ("model.safetensors", 1)):
        data.write(tmp_path / "ckpt" / changed, "new")
        run_map(tmp_path / "runs", "", "-n", 1, model=f"hf:{tmp_path / 'ckpt'}", status=status)
    assert "files have changed" in capsys.readouterr().err


def test_it_imports_no_framework(tmp_path):
    flags = ["run", "smoke", "-m", "baseline", "-n", "1", "-o", str(tmp_path)]
    program = f"import sys, visgeo.cli; visgeo.cli.main({flags}); print({{'verifiers', 'datasets'}} & set(sys.modules))"
    assert run(sys.executable, "-c", program).stdout.endswith("set()\n")


def test_evaluate_resumes_only_when_asked(tmp_path):
    calls = []

    def policy(messages):
        calls.append(messages)
        return map_reply(cells()[messages[-1]["content"]][1], right=len(calls) > 5)

    def evaluate(**more):
        return package.evaluate(policy, MAP, tmp_path, arguments=BUILTIN, **{"examples": 5} | more)

    first, second, third = evaluate(), evaluate(), evaluate(resume=True, examples=7)
    assert [(one.model, one[MAP].reward.mean, one[MAP].reward.n) for one in (first, second, third)] == [
        ("policy", 0, 5),
        ("policy (2)", 1, 5),
        ("policy (2)", 1, 7),
    ]
    assert len(calls) == 12 and third.report.is_file() and third[MAP].metrics["format_reward"].mean == 1


def test_evaluate_takes_a_name_and_passes_on_what_a_function_raises():
    (result,) = package.evaluate("baseline-blind", MAP, arguments=BUILTIN)
    assert result.reward == result.blind_floor and result.reward.mean == pytest.approx(0.664, abs=0.001)
    with pytest.raises(ZeroDivisionError):
        package.evaluate(lambda messages: 1 / 0, MAP, arguments=BUILTIN)
    with pytest.raises(ValueError, match="returned None"):
        package.evaluate(lambda messages: None, MAP, arguments=BUILTIN)


def test_a_finished_run_says_that_its_scores_are_old(tmp_path):
    assert "Reused" not in run_map(tmp_path, "", "-n", 3, model="baseline")
    settings = tmp_path / "baseline" / MAP / "run.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"started": 1_700_000_000.0}))
    sentence = "Reused 3 rollout(s) of the run that started on 2023-11-14 22:13 UTC."
    assert sentence in run_map(tmp_path, "", "-n", 3, model="baseline")
    assert "2023-11-14 22:13 UTC" in (tmp_path / "report.html").read_text()
    (result,) = package.evaluate("baseline", MAP, tmp_path, resume=True, arguments=BUILTIN, examples=5)
    assert result.notes[-1].endswith(sentence) and result.counts["rollouts"] == 5


def test_a_smaller_n_asks_no_more_and_does_not_make_a_run_look_finished(tmp_path):
    with serve(knows_the_map) as server:
        run_map(tmp_path, server.url, "-n", 6, "-r", 2, "-c", 1)
        (path,) = tmp_path.rglob("rollouts.jsonl")
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:3]))
        run_map(tmp_path, server.url, "-n", 3)
    assert len(server.requests) == 13 and figures(tmp_path)[0]["marks"] == ["unfinished: 4 of 12"]


def test_a_folder_takes_a_larger_size_but_none_that_lacks_its_examples(tmp_path, capsys):
    for size, status in ((4, 0), (6, 0), (5, 1)):
        run_map(tmp_path, "", "-a", BUILTIN | {"size": size}, model="baseline", status=status)
    assert '"size": 6' in capsys.readouterr().err
    assert figures(tmp_path)[0]["counts"]["rollouts"] == 6


@pytest.mark.parametrize(
    ("model", "temperature", "refusal"), [("b", 1, "other sampling"), ("a", 0, "Another process"), ("A", 0, None)]
)
def test_a_command_that_has_no_score_yet_binds_the_next(tmp_path, capsys, model, temperature, refusal):
    is_asking, may_answer = threading.Event(), threading.Event()

    def respond(request):
        if request.number == 0:
            is_asking.set()
            may_answer.wait(60)
        return knows_the_map(request)

    with serve(respond) as server, ThreadPoolExecutor() as pool:
        settings = {"arguments": BUILTIN, "examples": 1, "base_url": server.url, "sampling": {"temperature": 0}}
        first = pool.submit(package.evaluate, "a", MAP, tmp_path, **settings)
        assert is_asking.wait(60)
        try:
            run_map(tmp_path, server.url, "-n", 1, "-T", temperature, model=model, status=int(bool(refusal)))
        finally:
            may_answer.set()
        first.result()
    assert (refusal or "") in capsys.readouterr().err
    assert sorted(one["model"] for one in figures(tmp_path)) == (["a"] if refusal else ["A", "a"])


def test_a_command_is_checked_against_a_run_that_was_made_after_it_began(tmp_path):
    def plan(temperature):
        return plan_jobs(Plan(MAP, BUILTIN, 1, sampling={"temperature": temperature}), ["baseline"])

    folders = RunsFolder(tmp_path), RunsFolder(tmp_path)
    first, second = (running.prepare(plan(temperature), folders[temperature]) for temperature in (0, 1))
    running.run(first, folders[0])
    with pytest.raises(ValueError, match="other sampling"):
        running.run(second, folders[1])


def test_the_claim_of_a_killed_command_binds_nobody(tmp_path):
    claim = data.write(tmp_path / ".claim-dead.json", json.dumps({f"baseline/{MAP}": {"suite": ["other"]}}))
    run_map(tmp_path, "", "-n", 1, model="baseline")
    assert not claim.exists() and not list(tmp_path.glob(".claim*"))


def test_an_environment_joins_only_the_suites_that_it_declares(monkeypatch):
    before = {suite: entries_of(suite, {}) for suite in suites.SUITES}
    fourth = replace(find(MAP), name="fourth", published=None, suites={"mine": [{"size": 1}, {"size": 2}]})
    monkeypatch.setattr(suites, "installed", lambda: [*sorted(ENVIRONMENTS), "fourth"])
    monkeypatch.setattr(suites, "find", lambda name: fourth if name == "fourth" else find(name))
    assert {suite: entries_of(suite, {}) for suite in suites.SUITES} == before
    assert [entry.name for entry in entries_of("mine", {})] == ["fourth-size-1", "fourth-size-2"]


@pytest.mark.parametrize("suite", suites.SUITES)
@pytest.mark.parametrize("absent", [None, *ENVIRONMENTS])
def test_a_suite_warns_if_it_lacks_an_environment_that_belongs_to_it(suite, absent, monkeypatch, caplog):
    monkeypatch.setattr(suites, "installed", lambda: sorted(set(ENVIRONMENTS) - {absent}))
    entries_of(suite, {})
    if absent and find(absent).entries_in(suite):
        assert f"The suite {suite} lacks the entries of {absent}," in caplog.text
    else:
        assert not caplog.text


def test_each_entry_of_a_suite_takes_the_tools_that_it_has():
    def tools_taken(suite, *tools):
        return [entry.arguments.get("tools") for entry in entries_of(suite, {"tools": list(tools)})]

    assert tools_taken("frontier", "zoom", "fill") == [None, ["zoom", "fill"], ["zoom", "fill"], ["zoom"]]
    assert tools_taken("smoke", "fill", "typo") == [None, ["fill", "typo"], ["typo"]]
    assert [entry.arguments.get("tools") for entry in entries_of("smoke", {"tools": "fill"})] == [None, ["fill"], []]
    assert tools_taken("object-detection-vl", "fill") == [["fill"]]  # which its config refuses


def test_an_environments_own_argument_called_tools_is_passed_on_as_it_is(monkeypatch):
    class OwnConfig(find(MAP).config):
        tools: str = ""

    monkeypatch.setattr(suites, "find", lambda name: replace(find(MAP), config=OwnConfig))
    assert entries_of(MAP, {"tools": "ruler"})[0].arguments == {"tools": "ruler"}


def test_a_run_on_train_examples_in_an_older_order_is_not_added_to(tmp_path, capsys):
    arguments = BUILTIN | {"subset": "train", "train_size": 3}
    run_map(tmp_path, "", "-a", arguments, model="baseline")
    run_map(tmp_path, "", "-a", arguments, "-r", 2, model="baseline")
    (path,) = tmp_path.rglob("rollouts.jsonl")
    train = find(MAP).examples("train", **BUILTIN)
    path.write_text(path.read_text().replace(f'"{train[0].id}"', f'"{train[9].id}"'))
    for model in ("baseline", "baseline-blind"):
        run_map(tmp_path, "", "-a", arguments, model=model, status=1)
        assert "other train examples" in capsys.readouterr().err


def test_commands_within_one_second_get_a_folder_each(tmp_path, monkeypatch, no_charts):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("visgeo.commands.run.time", SimpleNamespace(strftime=lambda _: "run-now"))
    for _ in range(3):
        visgeo("run", MAP, "-a", BUILTIN, "-n", 1, "-m", "baseline")
    assert sorted(folder.name for folder in tmp_path.glob("outputs/*")) == ["run-now", "run-now-2", "run-now-3"]
