"""Solved examples before the question."""

import csv
import json

import pytest

from tests.support import data
from tests.support.commands import BIN, ENVIRONMENTS, figures, run, saved_rows, vf_eval, visgeo
from tests.support.mixes import ENTRIES, exported, suite_file
from tests.support.server import serve
from tests.support.tool_models import pictures_in, pixels, zoom
from visgeo.adapters import trl
from visgeo.answers import content_text
from visgeo.benchmark import find
from visgeo.episodes import Episode
from visgeo.images import as_seen
from visgeo.runs.reading import find_runs

pytestmark = pytest.mark.usefixtures("no_charts")

CURVES = {"source": "builtin", "difficulty": 1, "max_size": 320}


def shot_ids(name, subset="eval", at=0, **arguments):
    return [shot.id for shot in find(name).examples(subset, **{"source": "builtin", "shots": 2} | arguments)[at].shots]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "question"), [(name, one) for name in ENVIRONMENTS for one in find(name).questions])
def test_each_question_gets_solved_train_examples_as_earlier_turns(name, question):
    benchmark, arguments = find(name), {"source": "builtin", "question": question, "system_prompt": "Be brief."}
    messages = benchmark.examples(**arguments, shots=1, size=1)[0].messages()
    shot, plain = benchmark.examples("train", **arguments)[0], benchmark.examples(**arguments)[0]
    assert messages == [*shot.messages(), {"role": "assistant", "content": shot.answer}, plain.messages()[-1]]
    assert benchmark.grade(messages[2]["content"], shot.truth, shot.score_options).scores["reward"] > 0.94


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_no_limit_changes_the_shots_and_none_is_the_asked_example(name):
    first = [example.id for example in find(name).examples("train", source="builtin")[:3]]
    asked = find(name).examples(source="builtin")[5].id
    for limits in ({}, {"size": 1}, {"train_size": 0}, {"size": 1, "train_size": 1}, {"ids": [asked]}):
        assert shot_ids(name, **limits) == first[:2]
    assert shot_ids(name, "train", size=1) == first[1:]
    assert shot_ids(name, "train", at=1) == [first[0], first[2]]
    assert shot_ids(name, "train", at=2) == first[:2]


def test_a_users_data_gives_its_own_train_examples_or_an_error(tmp_path):
    data.write_coco(tmp_path)
    detection = find("object-detection-vl")
    (example,) = detection.examples(source=tmp_path, shots=2, size=1)
    assert len({example.id, *(shot.id for shot in example.shots)}) == 3
    with pytest.raises(ValueError, match="needs 3 train example.*has 2"):
        detection.examples(source=tmp_path, shots=3)
    for name, source in (("object-detection-vl", tmp_path), ("blind-cartographer", "builtin")):
        with pytest.raises(ValueError, match="has 0. Leave out evaluate_on or shots"):
            find(name).examples(source=source, shots=1, evaluate_on="all", size=2)


@pytest.mark.slow
def test_tables_drawings_points_and_exports_give_shots_too(tmp_path):
    data.write_parquet(tmp_path / "rows/test.parquet", data.curve_rows({"polygon": 2}))
    data.write(tmp_path / "drawings/a.png", data.circles())
    data.write(tmp_path / "points.csv", "lat,lon,label\n" + "".join(f"{n},{n},{n % 2}\n" for n in range(20)))
    visgeo("export", "curvebench-hard", "-a", CURVES | {"size": 3}, "-j", 1, "-o", tmp_path / "export")
    sources = {"rows": "depth", "drawings": "count", "export": "tree", "points.csv": "land"}
    for source, question in sources.items():
        benchmark = find("blind-cartographer" if question == "land" else "curvebench-hard")
        arguments = {"source": tmp_path / source, "question": question}
        example = benchmark.examples(**arguments, shots=2, size=1)[0]
        assert [shot.id for shot in example.shots] == [one.id for one in benchmark.examples("train", **arguments)[:2]]
        assert example.messages()[1::2] == [{"role": "assistant", "content": shot.answer} for shot in example.shots]


def test_an_earlier_turn_closes_no_reasoning():
    example = find("blind-cartographer").examples(source="builtin", shots=1, starts_in_think=True)[0]
    assert example.messages()[1]["content"] == f"\\boxed{{{example.shots[0].truth}}}"


def test_tools_work_on_the_asked_picture():
    plain, with_shots = (find("curvebench-hard").examples(**CURVES, tools="zoom", shots=n)[0] for n in (0, 2))
    first, second = Episode.of(plain), Episode.of(with_shots)
    for call in (zoom(0, 0, 500, 500, img_idx=0), zoom(0, 0, 500, 500, img_idx=1), zoom(0, 0, 9, 9, img_idx=3)):
        assert first.call(*call) == second.call(*call)
    assert [call.is_good for call in second.calls] == [True, True, False]


@pytest.mark.slow
def test_a_run_sends_the_shots_and_keeps_only_the_asked_pictures(tmp_path):
    arguments = CURVES | {"shots": 2, "size": 2}
    examples = find("curvebench-hard").examples(**arguments)
    with serve(lambda request: "No idea.") as server:
        models = "-m", "m", "-m", "baseline", "-b", server.url
        printed = visgeo("run", "curvebench-hard", "-a", arguments, *models, "-r", 2, "-c", 1, "-o", tmp_path)
    assert [request.body["messages"] for request in server.requests[::2]] == [one.messages() for one in examples]
    assert "2-shot" in printed and figures(tmp_path / "baseline")[0]["metrics"]["reward"]["mean"] == 1
    folder = tmp_path / "m/curvebench-hard"
    assert {path.read_bytes() for path in (folder / "pictures").iterdir()} == {one.image_bytes for one in examples}
    assert json.loads((folder / "run.json").read_text())["shots"][:2] == [shot.id for shot in examples[0].shots]


@pytest.mark.slow
def test_vf_eval_sends_the_shots_and_its_baseline_and_gallery_take_the_asked_picture(tmp_path):
    arguments = CURVES | {"shots": 2, "size": 1}
    (example,) = find("curvebench-hard").examples(**arguments)
    folder = vf_eval("curvebench-hard", tmp_path, arguments)
    (row,) = saved_rows(folder)
    assert row["reward"] == 1 and len(pictures_in(row["prompt"])) == 3
    (line,) = find_runs([folder])[0].lines()
    assert line.rollout.image_bytes() == example.image_bytes


def spelled(messages):
    return [(one["role"], content_text(one["content"]), list(map(pixels, pictures_in([one])))) for one in messages]


@pytest.mark.slow
@pytest.mark.parametrize("framework", ["v1", "inspect"])
def test_v1_and_inspect_send_the_shots_and_their_runs_show_the_asked_picture(framework, tmp_path, monkeypatch):
    arguments = CURVES | {"shots": 2, "size": 1}
    (example,) = find("curvebench-hard").examples(**arguments)
    monkeypatch.setenv("LOCAL_API_KEY", "none")
    with serve(lambda request: example.answer) as server:
        if framework == "v1":
            client = "--client.base-url", server.url, "--client.api-key-var", "LOCAL_API_KEY"
            command = [BIN / "eval", "curvebench-hard", "--no-push", "--no-rich", "-m", "m", *client]
            for name, value in arguments.items():
                command += [f"--env.taskset.{name}", value]
        else:
            model = "--model", "openai-api/local/m", "--model-base-url", server.url, "--log-dir", "outputs"
            command = [BIN / "inspect", "eval", "curvebench_hard/curvebench_hard", *model]
            for name, value in arguments.items():
                command += ["-T", f"{name}={value}"]
        run(*command, cwd=tmp_path)
    (request,) = server.requests
    assert spelled(request.body["messages"]) == spelled(example.messages())
    (line,) = find_runs([tmp_path / "outputs"])[0].lines()
    assert (line.rollout.image_bytes(), line.rollout.scores["reward"]) == (example.image_bytes, 1)


def test_requests_hold_the_shots(tmp_path):
    arguments = CURVES | {"shots": 2, "size": 2}
    examples = find("curvebench-hard").examples(**arguments)
    visgeo("requests", "curvebench-hard", "-a", arguments, "-m", "m", "-o", tmp_path / "batch.jsonl")
    assert [row["body"]["messages"] for row in saved_rows(tmp_path, "batch.jsonl")] == [e.messages() for e in examples]
    visgeo("requests", "curvebench-hard", "-a", arguments, "-o", f"{tmp_path}/hand/")
    row = next(csv.DictReader((tmp_path / "hand/replies.csv").read_text().splitlines()))
    text = (tmp_path / "hand" / row["prompt_file"]).read_text()
    files = sorted((tmp_path / "hand/pictures").glob("shot-*"), key=lambda path: text.index(path.name))
    assert [pixels(as_seen(path)) for path in files] == [pixels(shot.image) for shot in examples[0].shots]
    assert all(shot.answer in text for shot in examples[0].shots)
    assert text.endswith(content_text(examples[0].messages()[-1]["content"]))
    replies = "-m", "me", "--replies", tmp_path / "hand/replies.csv", "--dry-run"
    visgeo("run", "curvebench-hard", "-a", arguments, *replies)
    visgeo("run", "curvebench-hard", "-a", arguments | {"shots": 1}, *replies, status=1)


def test_training_data_takes_none(tmp_path, capsys):
    arguments = {"source": "builtin", "shots": 1, "size": 2}
    for form in ("hf", "sft", "trl", "verl"):
        visgeo("export", "blind-cartographer", "-a", arguments, "--format", form, "-o", tmp_path / "out", status=1)
        assert "takes no shots" in capsys.readouterr().err and not (tmp_path / "out").exists()
    with pytest.raises(ValueError, match="takes no shots"):
        trl.dataset("blind-cartographer", **arguments)


def test_a_mix_takes_none_from_an_entry_or_for_all(tmp_path, capsys):
    environment, arguments = ENTRIES["land"]
    for own, for_all in (({"shots": 1}, {}), ({}, {"shots": 1})):
        suite = suite_file(tmp_path, {"plain": ENTRIES["land"], "other": (environment, arguments | own | {"seed": 1})})
        with pytest.raises(ValueError, match="takes no shots"):
            trl.dataset(suite, **for_all)
        exported(suite, tmp_path / "out", "trl", "-a", for_all, status=1)
        assert "takes no shots" in capsys.readouterr().err and not (tmp_path / "out").exists()
    assert len(trl.dataset(suite, shots=0)) == 10
