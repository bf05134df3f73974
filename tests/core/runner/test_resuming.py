"""What a folder of runs takes when it is run again, and when a run gives up."""

import pytest

import visgeo as package
from tests.support import data
from tests.support.commands import figures, visgeo
from tests.support.scripted import BUILTIN, MAP, cells, knows_the_map, run_map
from tests.support.server import serve

pytestmark = pytest.mark.usefixtures("no_charts")


def evaluate(model, folder, **settings):
    settings = {"arguments": BUILTIN, "examples": 2} | settings
    return package.evaluate(model, MAP, folder, resume=True, report=False, **settings)


def index_of(request):
    return cells()[request.text][0]


def test_a_finished_run_loses_a_line_that_a_kill_cut_short(tmp_path):
    evaluate("baseline", tmp_path)
    (path,) = tmp_path.rglob("rollouts.jsonl")
    whole = path.read_text()
    path.write_text(whole + whole[:30])
    evaluate("baseline", tmp_path)
    assert path.read_text() == whole


def test_a_rollout_that_stands_twice_counts_once(tmp_path):
    evaluate("baseline", tmp_path)
    (path,) = tmp_path.rglob("rollouts.jsonl")
    path.write_text(path.read_text() * 2)
    assert figures(tmp_path)[0]["counts"]["rollouts"] == 2


def test_a_model_that_is_denied_is_asked_no_other_entry_and_leaves_no_run(tmp_path):
    suite = data.write(tmp_path / "s.toml", "".join(f'[[eval]]\nid = "{MAP}"\nname = "{name}"\n' for name in "ab"))
    with serve(lambda request: 404) as server:
        flags = "-m", "typo", "-b", server.url, "-n", 10, "-c", 1
        visgeo("run", suite, "-a", BUILTIN, *flags, "-o", tmp_path / "runs", status=1)
    assert len(server.requests) == 8 and not (tmp_path / "runs/typo").exists()


def test_refusals_stop_a_run_only_when_they_come_in_a_row(tmp_path):
    def respond(request):
        index = index_of(request)
        return knows_the_map(request) if index in (4, 9, 30, 52) else 401 if index < 9 else 403

    with serve(respond) as server:
        run_map(tmp_path, server.url, "-n", 53, "-c", 1)
    assert figures(tmp_path)[0]["counts"]["answered"] == 4


def test_examples_that_failed_before_do_not_make_a_run_give_up_on_the_rest(tmp_path):
    with serve(lambda request: knows_the_map(request) if index_of(request) in (0, 21) else 403) as server:
        for _ in range(2):
            run_map(tmp_path, server.url, "-n", 43, "-c", 1)
    assert len(server.requests) == 43 + 41


def test_a_train_set_of_another_size_is_other_data(tmp_path):
    evaluate("baseline", tmp_path, arguments=BUILTIN | {"subset": "train", "size": 2})
    with pytest.raises(ValueError, match="size is 2 there and 3 here"):
        evaluate("baseline", tmp_path, arguments=BUILTIN | {"subset": "train", "size": 3})


def test_a_function_goes_on_only_with_the_sampling_that_it_began_with(tmp_path):
    evaluate(lambda messages: "?", tmp_path, name="m", sampling={"temperature": 0})
    with pytest.raises(ValueError, match="other sampling"):
        evaluate(lambda messages: "?", tmp_path, name="m", examples=3)


def test_another_kind_of_model_does_not_go_on_under_the_same_name(tmp_path):
    evaluate(lambda messages: "?", tmp_path, name="m")
    with serve(knows_the_map) as server, pytest.raises(ValueError, match="of the kind function"):
        evaluate("m", tmp_path, examples=3, base_url=server.url)
    assert not server.requests


def suite_of_one_name(path, own_line_of_each_model):
    tables = [f'[[eval]]\nname = "a"\nmodel = "{model}"\n{line}\n' for model, line in own_line_of_each_model.items()]
    return data.write(path, f'id = "{MAP}"\n' + "".join(tables))


def test_models_that_share_an_entry_must_share_its_data(tmp_path, capsys):
    suite = suite_of_one_name(tmp_path / "s.toml", {"p": "", "q": "args = { resolution = 12 }"})
    for command in (("run", "--dry-run"), ("run", "-m", "baseline"), ("requests", "-m", "m")):
        visgeo(*command, suite, "-a", BUILTIN, "-n", 1, "-o", tmp_path / "out", status=1)
        assert "different entries called 'a'" in capsys.readouterr().err
    suite_of_one_name(suite, {"p": "args = { size = 2 }", "q": "args = { size = 3, resolution = 4 }"})
    assert "\n5 requests" in visgeo("run", suite, "-a", BUILTIN, "--dry-run")


def test_a_file_that_gives_each_model_its_own_sampling_can_be_run_again(tmp_path, capsys):
    suite = suite_of_one_name(tmp_path / "s.toml", {"p": "temperature = 0.0", "q": "temperature = 1.0"})
    with serve(knows_the_map) as server:
        command = "run", suite, "-a", BUILTIN, "-b", server.url, "-o", tmp_path / "runs"
        visgeo(*command, "-n", 1)
        assert "\n2 requests" in visgeo(*command, "-n", 2, "--dry-run")
        visgeo(*command, "-n", 2, "-T", 1, status=1)
    assert "temperature is 0.0 there and 1.0 here" in capsys.readouterr().err


def test_a_run_with_no_score_remembers_every_example_that_failed(tmp_path, monkeypatch):
    monkeypatch.setattr("visgeo.runner.giving_up._FAILED_IN_A_ROW", 2)
    with serve(lambda request: 403 if index_of(request) < 4 else knows_the_map(request)) as server:
        for status in (1, 1, 0):
            run_map(tmp_path, server.url, "-n", 5, "-c", 1, status=status)
    assert list(map(index_of, server.requests)) == [0, 1, 2, 3, 4, 0, 1, 2, 3]
