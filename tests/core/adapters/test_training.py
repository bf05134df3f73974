"""The same examples and scores through export, TRL, verl and verifiers v1."""

import json
import pickle
import runpy

import datasets
import pyarrow.parquet as pq
import pytest

from tests.support.commands import ENVIRONMENTS, visgeo
from tests.support.saved_runs import true_reply
from visgeo.adapters import trl
from visgeo.benchmark import find

SMALL = {"source": "builtin", "size": 2}


def export(folder, name="object-detection-vl", arguments=SMALL, export_format="hf", workers=1, status=0):
    visgeo("export", name, "-a", arguments, "-o", folder, "--format", export_format, "-j", workers, status=status)
    return folder


def rows_of(folder):
    return [row for path in sorted(folder.glob("data/*.parquet")) for row in pq.read_table(path).to_pylist()]


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_trl_rows_and_reward(name, tmp_path):
    examples = list(find(name).examples("train", **SMALL))
    lazy = pickle.loads(pickle.dumps(trl.dataset(name, **SMALL)))
    exported = datasets.load_dataset(
        str(export(tmp_path / "rows", name, export_format="trl")), split="train", cache_dir=str(tmp_path / "cache")
    )
    for rows in (lazy, exported):
        batch = rows[:2]
        assert batch["prompt"] == [example.text_messages() for example in examples]
        if examples[0].image:
            assert batch["image"][1].tobytes() == examples[1].image.tobytes()
        completions = [[{"role": "assistant", "content": true_reply(examples[0])}], "nothing"]
        assert trl.reward(prompts=batch.pop("prompt"), completions=completions, trainer_state=None, **batch) == [1, 0]
    assert list(lazy["id"]) == [example.id for example in examples]


def test_trl_leaves_other_tasks_to_other_rewards():
    assert trl.reward(completions=["x"], benchmark=[None], truth=[None], score_options=[None]) == [None]


def test_verl_rows_of_all_three_mix(tmp_path):
    arguments = SMALL | {"subset": "train", "size": 1}
    folders = [export(tmp_path / name, name, arguments, "verl") for name in ENVIRONMENTS]
    mixed = datasets.concatenate_datasets([datasets.Dataset(pq.read_table(folder / "data")) for folder in folders])
    compute_score = runpy.run_path(str(folders[0] / "reward.py"))["compute_score"]
    for name, row in zip(ENVIRONMENTS, mixed, strict=True):
        assert row["prompt"][-1]["content"].count("<image>") == len(row["images"]) == (name != "blind-cartographer")
        given = {
            "data_source": row["data_source"],
            "ground_truth": row["reward_model"]["ground_truth"],
            "extra_info": row["extra_info"],
        }
        right = true_reply(find(name).examples("train", **SMALL)[0])
        assert compute_score(solution_str=right, **given, more=None) == {"score": 1, "acc": 1, "readable": 1}
        assert compute_score(solution_str="", **given) == {"score": 0, "acc": 0, "readable": 0}


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_v1_tasksets_hold_the_same_examples(name):
    from verifiers.v1.utils import loaders

    config = loaders.resolve_env_config({"taskset": {"id": name, "subset": "train", **SMALL}})
    assert config.agent.runtime.type == "subprocess" and loaders.default_harness_id(name) == name
    tasks = list(loaders.load_taskset(config.taskset))
    assert [(task.data.name, json.loads(task.data.answer)) for task in tasks] == [
        (example.id, example.truth) for example in find(name).examples("train", **SMALL)
    ]


def test_export_resumes_to_the_same_rows_on_any_number_of_cores(tmp_path):
    arguments = {"source": "builtin", "size": 20, "train_size": 4, "max_size": 64}
    whole, resumed = (
        export(tmp_path / "whole", arguments=arguments, workers=2),
        export(tmp_path / "resumed", arguments=arguments),
    )
    kept, lost, *_ = sorted(resumed.glob("data/*"))
    lost.rename(lost.with_name(".killed.partial"))
    with pytest.raises(ValueError, match="again to finish"):
        find("object-detection-vl").open({"source": resumed})
    written = kept.stat().st_mtime_ns
    export(resumed, arguments=arguments)
    assert rows_of(resumed) == rows_of(whole) and len(rows_of(whole)) == 24
    assert kept.stat().st_mtime_ns == written and not list(resumed.glob("data/.*"))
    card = (resumed / "README.md").read_text()
    assert all(text in card for text in ("license: mit", '"max_size": 64', "generator-1", "scoring version 2"))


def test_export_refuses_a_folder_that_holds_something_else(tmp_path, capsys):
    export(tmp_path / "export")
    export(tmp_path / "export", arguments=SMALL | {"seed": 1}, status=1)
    export(tmp_path / "export", export_format="trl", status=1)
    assert capsys.readouterr().err.count("holds a different export") == 2
    export(tmp_path, status=1)
    assert "holds other files" in capsys.readouterr().err


def test_an_export_remembers_its_fallback_and_its_floor(tmp_path):
    export(tmp_path, "blind-cartographer", {"bbox": [0, 20, 120, 70], "balance": True})
    loaded = find("blind-cartographer").open({"source": tmp_path, "logprobs": True})
    assert loaded.examples().info["fallback"] and loaded.blind_reply == r"\boxed{1}"
    shard = next(tmp_path.glob("data/eval*"))
    pq.write_table(pq.read_table(shard).slice(0, 3), shard)
    with pytest.raises(ValueError, match="3 eval rows, not the 39"):
        find("blind-cartographer").open({"source": tmp_path})


def test_an_export_keeps_what_is_fixed_in_its_rows(tmp_path):
    export(tmp_path, arguments=SMALL | {"box_format": "xyxy_pixels"})
    benchmark = find("object-detection-vl")
    options = benchmark.examples(source=tmp_path, iou_weight=0.5)[0].score_options
    assert options.items() >= {"box_format": "xyxy_pixels", "image_size": [640, 224], "iou_weight": 0.5}.items()
    with pytest.raises(ValueError, match="exported with box_format"):
        benchmark.examples(source=tmp_path, box_format="xyxy_1000")
    with pytest.raises(ValueError, match="export of object-detection-vl"):
        find("curvebench-hard").examples(source=tmp_path)
