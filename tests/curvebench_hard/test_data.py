from collections import Counter

import pytest

import curvebench_hard_env
from curvebench_hard import examples, generator, load_environment
from tests.support import data
from tests.support.commands import figures, saved_rows, vf_eval, visgeo
from tests.support.saved_runs import save_run, true_reply

PUBLISHED = {"polygon": 199, "topographical": 100, "maze": 100, "counting": 57}


def test_the_published_module_name():
    assert curvebench_hard_env.load_environment is load_environment


def test_default_sizes_and_laziness(monkeypatch):
    monkeypatch.setattr(generator, "draw_proved", pytest.fail)
    sizes = {split: len(examples(source="builtin", split=split)) for split in (*PUBLISHED, "combined")}
    assert sizes == PUBLISHED | {"combined": 456} and len(examples("train", source="builtin")) == 10_000
    assert len({example.id for example in examples(source="builtin", size=100_000)}) == 100_000
    mazes = [one.id for one in examples(source="builtin") if one.info["category"] == "maze"]
    assert mazes == [one.id for one in examples(source="builtin", split="maze")]


@pytest.mark.parametrize("layout", ["builtin", "one file", "a file for each split"])
def test_the_first_twenty_are_a_fair_mix_with_one_prompt(tmp_path, layout):
    if layout == "one file":
        data.write_parquet(tmp_path / "curves.parquet", data.curve_rows(PUBLISHED))
    for name, count in PUBLISHED.items() if layout == "a file for each split" else ():
        data.write_parquet(tmp_path / f"data/{name}-00000-of-00001.parquet", data.curve_rows({name: count}))
    source = "builtin" if layout == "builtin" else tmp_path
    first = examples(source=source)[:20]
    counts = Counter(example.info["category"] for example in first)
    assert all(abs(counts[name] - 20 * size / 456) < 1 for name, size in PUBLISHED.items())
    assert len({example.question.text for example in first}) == 1
    assert {one.info["category"] for one in examples(source=source, split="maze")} == {"maze"}


def test_a_picture_in_both_splits_is_left_out_of_train(tmp_path, caplog):
    for split, count in (("combined-00000-of-00001", 1), ("train", 3)):
        data.write_parquet(tmp_path / f"{split}.parquet", data.curve_rows({"maze": count}))
    assert sorted(one.id for one in examples("train", source=tmp_path)) == ["maze/1.png", "maze/2.png"]
    assert "left out" in caplog.text


def test_the_easy_sets_splits(tmp_path):
    row = {"image": data.image_cell(data.circles()), "num_nodes": 99, "tree": data.NESTED_TREE}
    for split, count in {"total_test": 2, "total_train": 5, "level_1_test": 1, "level_1_train": 3}.items():
        data.write_parquet(tmp_path / f"data/{split}-00000-of-00001.parquet", [row] * count)
    assert [len(examples(subset, source=tmp_path)) for subset in ("eval", "train")] == [2, 5]
    assert [len(examples(subset, source=tmp_path, split="level_1_test")) for subset in ("eval", "train")] == [1, 3]
    assert examples("train", source=tmp_path, split="total_train").info["source"] == "builtin"
    assert examples(source=tmp_path)[0].info.items() >= {"curve_count": 3, "depth": 2}.items()
    with pytest.raises(ValueError, match="Did you mean 'level_1_test'"):
        examples(source=tmp_path, split="level1_test")


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ("[(0, 1), (1, 2", "can't be read"),
        ("__import__('os')", "can't be read"),
        ("[(1, 2)]", "Region 0 is missing"),
        ("[(0, 1), (2, 3), (3, 2)]", "inside itself"),
        ("[(1, 0), (2, 1)]", r"\[child, parent\]"),
        (None, "must be a list"),
    ],
)
def test_a_bad_row_stops_the_load(tmp_path, tree, message):
    rows = data.curve_rows({"maze": 3})
    rows[2]["tree"] = tree
    with pytest.raises(ValueError, match=f"row 2: .*{message}"):
        examples(source=data.write_parquet(tmp_path / "rows.parquet", rows))


def test_the_real_picture_runs_from_parquet(corpus, tmp_path):
    import json

    tree = json.loads((corpus / "curve_counting.json").read_text())["tree"]
    image = {"bytes": (corpus / "curve_counting.png").read_bytes(), "path": "1.png"}
    row = {
        "image": image,
        "category": "Counting",
        "filename": "1.png",
        "num_nodes": 27,
        "tree": str([tuple(edge) for edge in tree]),
    }
    (saved,) = saved_rows(
        vf_eval("curvebench-hard", tmp_path, {"source": data.write_parquet(tmp_path / "real.parquet", [row])})
    )
    assert (
        saved["reward"] == 1
        and saved["info"].items() >= {"category": "counting", "curve_count": 27, "depth": 2}.items()
    )


def test_a_folder_of_drawings(tmp_path, caplog):
    folder = tmp_path / "drawings"
    data.write(folder / "unlabelled.PNG", data.circles())
    data.write(folder / "labelled é.jpg", data.circles())
    data.write(folder / "labelled é.json", '{"tree": [[0, 1]]}'.encode("utf-16"))
    data.write(folder / "._unlabelled.PNG", b"junk")
    assert {one.id: one.truth for one in examples(source=folder)} == {
        "unlabelled.PNG": data.NESTED_TREE,
        "labelled é.jpg": [[0, 1]],
    }
    assert "disagrees with the pixels" in caplog.text
    assert (
        figures(vf_eval("curvebench-hard", tmp_path / "run", {"source": folder}))[0]["metrics"]["reward"]["mean"] == 0.5
    )

    for name in ("crossing", "again"):
        data.write(folder / f"{name}.png", data.circles([(100, 100, 50), (160, 100, 50)]))
    with pytest.raises(ValueError, match=r"again\.png: curves touch or cross near x=1"):
        examples(source=folder)
    assert "2 error(s), 1 warning(s)" in visgeo("check", "curvebench-hard", "-a", {"source": folder}, status=1)


def test_the_report_breaks_accuracy_down(tmp_path):
    def answer(example, *_):
        return true_reply(example) if example.info["category"] == "maze" else "<answer>1 0</answer>"

    (report,) = figures(save_run(tmp_path, "curvebench-hard", {"size": 20}, answer, with_image=False))
    assert {name: row["rooted"]["mean"] for name, row in report["by_category"].items()} == dict.fromkeys(
        PUBLISHED, 0
    ) | {"maze": 1}
    assert (
        sum(row["examples"] for row in report["by_depth"].values())
        == sum(row["examples"] for row in report["by_curve_count"].values())
        == 20
    )
