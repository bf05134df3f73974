import threading

import datasets
import pytest
from huggingface_hub import HfApi

import curvebench_hard
from tests.support import data
from tests.support.commands import ENVIRONMENTS
from visgeo import files
from visgeo.benchmark import find
from visgeo.inputs import sources


@pytest.fixture
def hub(monkeypatch):
    """Stands in for the hub at the two calls that reach it. Returns the calls to load_dataset."""
    calls = []
    tables = {
        "AmirMohseni/CurveBench": {"combined": data.curve_rows({"polygon": 2, "maze": 1})},
        "UlrickBL/elevation-dataset-synthetic-v2": {"train": data.elevation_rows(3)},
        "oliveirabruno01/blind-cartographer-data": {"train": data.grid_rows()},
    }

    def load_dataset(repo_id, revision):
        calls.append(revision)
        return datasets.DatasetDict({name: datasets.Dataset.from_list(rows) for name, rows in tables[repo_id].items()})

    monkeypatch.setattr(sources.hub, "_commit", lambda repo_id, revision: "c0ffee")
    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    return calls


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_auto_uses_the_hub_and_pins_its_commit(name, hub, caplog):
    loaded = find(name).open({})
    assert hub == ["c0ffee"] and not caplog.text
    assert loaded.arguments == {"source": "hub", "revision": "c0ffee"}
    assert loaded.examples()[0].info.items() >= {"source": "hub", "revision": "c0ffee", "fallback": False}.items()
    # The two image sets are for evaluation only.
    assert loaded.examples("train")[0].info["source"] == ("hub" if name == "blind-cartographer" else "builtin")


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_auto_falls_back_with_one_warning(name, caplog):
    loaded = find(name).open({})
    assert len(caplog.records) == 1 and "not the published benchmark's numbers" in caplog.text
    assert loaded.examples()[0].info.items() >= {"source": "builtin", "fallback": True}.items()
    assert loaded.arguments == {"source": "builtin"}


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_named_data_is_never_replaced(name):
    default = find(name).config().dataset_repo_id
    for arguments in (
        {"source": "hub"},
        {"revision": "main"},
        {"dataset_repo_id": default},
        {"dataset_repo_id": "a/b"},
    ):
        with pytest.raises(ValueError, match="can't be loaded.*builtin"):
            find(name).open(arguments)


def test_a_hub_that_never_answers_is_given_up_on(monkeypatch, caplog):
    released = threading.Event()
    monkeypatch.setattr(sources.hub, "CONNECT_SECONDS", 0.05)
    monkeypatch.setattr(sources.hub, "_takes_connections", lambda endpoint: False)
    monkeypatch.setattr(HfApi, "dataset_info", lambda *_, **__: released.wait(60))
    assert curvebench_hard.examples()[0].info["fallback"]
    released.set()
    assert "no answer" in caplog.text


def test_a_worker_follows_the_source_that_a_row_names(request):
    import asyncio

    import verifiers as vf

    row = curvebench_hard.load_environment().get_eval_dataset(1)[0]
    request.getfixturevalue("hub")
    worker = curvebench_hard.load_environment()
    client = vf.ClientConfig(api_base_url="http://127.0.0.1:9/v1", api_key_var="TEST_KEY")
    output = asyncio.run(worker.run_rollout(row, client, "baseline", {}))
    assert (output["info"]["source"], output["info"]["fallback"], output["reward"]) == ("builtin", True, 1)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    files.write_file(tmp_path / "file", "old")
    with pytest.raises(RuntimeError), files.atomic_path(tmp_path / "file") as partial:
        partial.write_text("half")
        raise RuntimeError
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("file", "old")]


@pytest.mark.parametrize("name", ["curvebench-hard", "object-detection-vl"])
class TestCurricula:
    def levels(self, name, subset="train", **arguments):
        return [one.info["difficulty"] for one in find(name).examples(subset, source="builtin", size=300, **arguments)]

    def test_a_range_and_a_mix(self, name):
        assert set(self.levels(name, difficulty=[2, 4])) == set(self.levels(name, difficulty="2-4")) == {2, 3, 4}
        mixed = self.levels(name, difficulty={1: 3, "2": 0, "4": 1})
        assert set(mixed) == {1, 4} and mixed.count(1) == pytest.approx(225, abs=25)

    def test_a_ramp_orders_train_only(self, name):
        assert self.levels(name, difficulty=[1, 3], ramp=True) == [1] * 100 + [2] * 100 + [3] * 100
        assert self.levels(name, "eval", difficulty=[1, 3], ramp=True) == self.levels(name, "eval", difficulty=[1, 3])

    @pytest.mark.parametrize("difficulty", [0, 6, [3, 1], [1, 9], [1, 2, 3], {"1": -1, "2": 2}, {"x": 1}, {}, "hard"])
    def test_bad_levels_are_refused(self, name, difficulty):
        with pytest.raises(ValueError, match="difficulty"):
            self.levels(name, difficulty=difficulty)
