"""A suite as one set to train on: its rows, their order, its card, and the lazy dataset that has the same rows."""

import json
import pickle
import re
import runpy
import shutil
from collections import Counter
from itertools import pairwise

import pyarrow.parquet as pq
import pytest
from datasets import load_dataset

from tests.support import data
from tests.support.commands import visgeo
from tests.support.mixes import ENTRIES, exported, rows_of, suite_file
from visgeo.adapters import trl
from visgeo.benchmark import find


def examples_by_id(subset="train", entries=ENTRIES):
    examples = {}
    for name, (environment, arguments) in entries.items():
        for example in find(environment).examples(subset, **arguments):
            examples[f"{name}/{example.id}"] = example
    return examples


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    return suite_file(tmp_path_factory.mktemp("suite"))


@pytest.fixture(scope="module")
def mixes(suite):
    return {name: exported(suite, suite.with_name(name), name) for name in ("sft", "trl", "verl")}


@pytest.mark.parametrize("subset", ["train", "eval"])
def test_each_example_is_one_row_with_its_own_picture_and_answer(mixes, subset, tmp_path):
    examples = examples_by_id(subset)
    rows = load_dataset(str(mixes["sft"]), split=subset, cache_dir=str(tmp_path))
    assert sorted(rows["id"]) == sorted(examples) and len(set(rows["example_id"])) < len(rows)
    for row in rows:
        example = examples[row["id"]]
        assert row["id"] == f"{row['entry']}/{row['example_id']}"
        assert (row["prompt"], row["completion"][0]["content"]) == (example.text_messages(), example.answer)
        wanted = [] if row["entry"] == "land" else [example.image.tobytes()]
        assert [image.tobytes() for image in row["images"]] == wanted


def test_train_size_sets_the_share_and_the_entries_are_shuffled(mixes):
    entries = [row["entry"] for row in rows_of(mixes["trl"])]
    assert Counter(entries) == {"count": 3, "depth": 2, "land": 5}
    changes = sum(one != following for one, following in pairwise(entries))
    assert changes > 3


def test_the_card_lists_each_entry_with_its_share(mixes):
    assert "`log_multimodal=False`" in (mixes["trl"] / "README.md").read_text()
    card = (mixes["sft"] / "README.md").read_text()
    assert "| `count` | curvebench-hard | How many curves there are | 3 | 30.0% | 2 |" in card
    assert re.search(r"\| `land` \| blind-cartographer \| .* \| 5 \| 50.0% \| 1 \|", card)
    assert '"question": "depth"' in card.partition("## `depth`")[2].partition("## `land`")[0]


def test_the_lazy_dataset_has_the_rows_of_the_export(suite, mixes, tmp_path):
    lazy = pickle.loads(pickle.dumps(trl.dataset(suite)))
    saved = load_dataset(str(mixes["trl"]), split="train", cache_dir=str(tmp_path))
    for made, read in zip(lazy, saved, strict=True):
        assert [image.tobytes() for image in made.pop("images")] == [image.tobytes() for image in read.pop("images")]
        assert made == read


def test_rewards_are_logged_by_entry(mixes):
    examples, rows = examples_by_id(), rows_of(mixes["trl"])
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    replies = ["?" if row["entry"] == "depth" else examples[row["id"]].answer for row in rows]
    replies[columns["entry"].index("land")] = "?"
    logged = []
    rewards = trl.reward(completions=replies, log_metric=lambda *figure: logged.append(figure), **columns)
    assert rewards == [float(reply != "?") for reply in replies]
    assert Counter(logged) == {
        ("rewards/count/mean", 1): 3,
        ("rewards/depth/mean", 0): 2,
        ("rewards/land/mean", 0): 1,
        ("rewards/land/mean", 1): 4,
    }


def test_verl_groups_its_figures_by_entry_and_grades_each_row(mixes):
    examples, rows = examples_by_id(), rows_of(mixes["verl"])
    compute_score = runpy.run_path(str(mixes["verl"] / "reward.py"))["compute_score"]
    assert [row["extra_info"]["index"] for row in rows] == list(range(10))
    for row in rows:
        info = row["extra_info"]
        assert row["data_source"] == f"visgeo/{info['entry']}/{ENTRIES[info['entry']][0]}"
        assert row["prompt"][-1]["content"].count("<image>") == len(row["images"]) == (info["entry"] != "land")
        given = row["data_source"], examples[info["id"]].answer, row["reward_model"]["ground_truth"], info
        assert compute_score(*given)["score"] == 1


def test_a_built_in_suite_takes_arguments_for_the_entries_that_know_them(tmp_path):
    arguments = {"size": 1, "train_size": 2, "subset": "train", "difficulty": 1, "max_size": 256}
    assert "Wrote 6 train rows" in visgeo(
        "export", "smoke", "-a", arguments, "--format", "trl", "-j", 1, "-o", tmp_path
    )
    assert [row["id"] for row in rows_of(tmp_path)] == list(trl.dataset("smoke", **arguments)["id"])
    assert not rows_of(tmp_path, "eval")


def test_each_picture_stays_where_its_entry_puts_it(tmp_path):
    environment, arguments = ENTRIES["count"]
    entries = ENTRIES | {"last": (environment, arguments | {"image_first": False})}
    rows = rows_of(exported(suite_file(tmp_path, entries), tmp_path / "out", "sft"))
    layouts = {row["entry"]: [part["type"] for part in row["prompt"][-1]["content"]] for row in rows}
    assert layouts == {
        "count": ["image", "text"],
        "depth": ["image", "text"],
        "land": ["text"],
        "last": ["text", "image"],
    }
    assert all([part["type"] for part in row["completion"][0]["content"]] == ["text"] for row in rows)


def test_a_ramp_keeps_its_order_within_the_mix(tmp_path):
    ramp = {"source": "builtin", "difficulty": [1, 4], "ramp": True, "train_size": 8}
    entries = {"ramp": ("object-detection-vl", ramp), "land": ENTRIES["land"]}
    ids = list(trl.dataset(suite_file(tmp_path, entries))["id"])
    in_order = list(examples_by_id(entries=entries))[:8]
    assert [one for one in ids if one.startswith("ramp/")] == in_order and in_order not in (ids[:8], ids[-8:])


def test_a_mix_of_text_alone_has_no_column_of_pictures(tmp_path):
    suite = suite_file(tmp_path, {"land": ENTRIES["land"]})
    assert "images" not in rows_of(exported(suite, tmp_path / "out", "trl"))[0]
    assert "images" not in trl.dataset(suite).column_names


def test_a_mix_is_finished_by_the_same_command_and_by_no_other(suite, mixes, tmp_path, capsys):
    shutil.copytree(mixes["trl"], tmp_path, dirs_exist_ok=True)
    kept, cut = sorted(tmp_path.glob("data/train-*"))
    cut.write_bytes(cut.read_bytes()[:100])
    written = kept.stat().st_mtime_ns
    assert rows_of(exported(suite, tmp_path, "trl")) == rows_of(mixes["trl"]) and kept.stat().st_mtime_ns == written
    exported(suite, tmp_path, "trl", "-a", {"seed": 1}, status=1)
    assert re.search('different export: in the entry count, its arguments are {.*"count"', capsys.readouterr().err)
    exported("blind-cartographer", tmp_path, "trl", "-a", ENTRIES["land"][1], status=1)
    assert "different export: it is a mix." in capsys.readouterr().err
    exported(suite_file(tmp_path / "fewer", {"land": ENTRIES["land"]}), tmp_path, "trl", status=1)
    assert "different export: its entries are count, depth, land." in capsys.readouterr().err
    pq.write_table(pq.read_table(kept).take(list(range(8))[::-1]), kept)
    exported(suite, tmp_path, "trl", status=1)
    assert "holds other examples" in capsys.readouterr().err


@pytest.mark.slow
def test_a_mix_is_the_same_on_several_cores(suite, mixes, tmp_path):
    assert rows_of(exported(suite, tmp_path, "trl", "-j", 2)) == rows_of(mixes["trl"])


def test_a_share_that_the_data_cannot_fill_is_warned_of(tmp_path, caplog):
    entries = {"land": ("blind-cartographer", {"source": "builtin", "train_size": 5000})}
    assert len(trl.dataset(suite_file(tmp_path, entries))) == 3645
    assert "land has only 3,645 train examples" in caplog.text


def test_an_entry_that_names_its_subset_or_ids_adds_only_those(tmp_path):
    environment, land = ENTRIES["land"]
    cell = find(environment).examples(**land)[0].id
    own = {"train": {"subset": "train"}, "eval": {"subset": "eval"}, "chosen": {"ids": [cell]}}
    suite = suite_file(tmp_path, {name: (environment, land | arguments) for name, arguments in own.items()})
    exported(suite, tmp_path / "out", "trl")
    for subset, counts in (("train", {"train": 5}), ("eval", {"eval": 1, "chosen": 1})):
        rows = rows_of(tmp_path / "out", subset)
        assert Counter(row["entry"] for row in rows) == counts and list(trl.dataset(suite, subset)) == rows


def test_the_number_of_examples_that_a_run_asks_changes_no_share(tmp_path):
    table = '[[eval]]\nid = "blind-cartographer"\nnum_examples = 2\nargs = {source = "builtin", train_size = 7}'
    suite = data.write(tmp_path / "a.toml", table)
    assert len(rows_of(exported(suite, tmp_path / "out", "trl", "-a", {"subset": "train"}))) == 7
    assert len(trl.dataset(suite, "eval")) == 2


def test_an_entry_that_is_listed_for_two_models_is_mixed_once(tmp_path):
    table = '[[eval]]\nid = "blind-cartographer"\nname = "a"\nmodel = "{}"\n'
    table += 'args = {{source = "builtin", train_size = {}}}\n'
    assert len(trl.dataset(data.write(tmp_path / "a.toml", table.format("m", 2) + table.format("n", 2)))) == 2
    with pytest.raises(ValueError, match="different entries called 'a'"):
        trl.dataset(data.write(tmp_path / "b.toml", table.format("m", 2) + table.format("n", 3)))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["smoke"], "Add --format sft, trl or verl"),
        (["smoek", "--format", "trl"], "'smoke'"),
        (["smoke", "--format", "trl", "--reasoning"], "Use --reasoning with --format sft"),
        (["smoke", "--format", "trl", "-a", json.dumps({"sede": 1})], "Unknown argument 'sede'"),
        (["smoke", "--from-run", "runs", "--keep", "failed"], "takes its entries from the runs"),
        (["smoke", "--format", "trl", "-m", "mine"], "Give it with --from-run"),
    ],
)
def test_a_wrong_command_names_the_way_out_and_writes_nothing(words, message, tmp_path, capsys):
    visgeo("export", *words, "-o", tmp_path / "out", status=1)
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_mix_is_no_source(mixes):
    with pytest.raises(ValueError, match="export of a suite"):
        find("curvebench-hard").examples(source=mixes["trl"])
