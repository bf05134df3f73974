"""Freehand and scanned curves, smaller pictures, lists of splits and held-out trees."""

from collections import Counter
from statistics import fmean

import pytest
from PIL import Image, ImageDraw, ImageOps

from curvebench_hard import examples, generator, tree_from_image
from tests.support import data
from tests.support.commands import figures, visgeo
from tests.support.saved_runs import save_run, true_reply
from visgeo.benchmark import find
from visgeo.images import save_bytes
from visgeo.trees import same_rooted, shape_name, tree_from_truth


def shapes(found):
    return {shape_name(tree_from_truth(example.truth)) for example in found}


@pytest.mark.parametrize("look", generator.LOOKS)
@pytest.mark.parametrize(("level", "max_size"), [(1, 256), (1, 512), (3, 576), (4, None)])
def test_the_picture_that_is_sent_gives_its_tree(look, level, max_size):
    for example in examples(source="builtin", look=look, difficulty=level, max_size=max_size, size=5):
        assert max(example.image.size) == (max_size or 1344) and example.info["look"] == look
        assert same_rooted(tree_from_truth(tree_from_image(example.image)), tree_from_truth(example.truth))


@pytest.mark.slow
@pytest.mark.parametrize("level", range(1, 6))
def test_every_level_fits_its_smallest_size(level):
    side = generator.SMALLEST_SIDES[level - 1]
    assert all(one.image for one in examples(source="builtin", look="mixed", difficulty=level, max_size=side, size=40))


def test_a_level_that_cannot_fit_is_refused():
    with pytest.raises(ValueError, match="Difficulty 5 does not fit in max_size=512. Raise that to"):
        examples(source="builtin", difficulty=[1, 5], max_size=512)


def test_looks_are_pure_and_pay_no_constant():
    loaded = find("curvebench-hard").open({"source": "builtin", "look": "mixed"})
    mixed = list(loaded.examples())
    assert fmean(loaded.blind_on(example)["reward"] for example in mixed) < 0.1
    for look in ("freehand", "scanned"):
        index = [one.info["look"] for one in mixed].index(look)
        assert examples(source="builtin", look=look)[index].image_bytes == mixed[index].image_bytes


def test_a_report_breaks_scores_down_by_look(tmp_path):
    def answer(example, *_):
        return true_reply(example) if example.info["look"] == "freehand" else ""

    (report,) = figures(save_run(tmp_path, "curvebench-hard", {"look": "mixed", "size": 30}, answer, with_image=False))
    assert {look: row["reward"]["mean"] for look, row in report["by_look"].items()} == {
        "freehand": 1,
        "original": 0,
        "scanned": 0,
    }


def test_split_takes_a_list(tmp_path):
    table = data.write_parquet(tmp_path / "rows.parquet", data.curve_rows({"polygon": 2, "maze": 1, "counting": 3}))
    for name in ("polygon/a", "maze/b", "counting/c"):
        data.write(tmp_path / f"drawings/{name}.png", data.circles())
    for source, maze, counting in (("builtin", 100, 57), (table, 1, 3), (tmp_path / "drawings", 1, 1)):
        found = examples(source=source, split=["maze", "counting", "maze"])
        assert Counter(example.info["category"] for example in found) == {"maze": maze, "counting": counting}
    with pytest.raises(ValueError, match="Did you mean 'maze'"):
        examples(source="builtin", split=["polygon", "mace"])


@pytest.mark.parametrize("level", [1, 3])
def test_held_out_trees_are_not_in_train(level):
    def subsets(**more):
        return [
            shapes(examples(subset, source="builtin", difficulty=level, train_size=1500, **more))
            for subset in ("eval", "train")
        ]

    assert set.intersection(*subsets())
    evaluation, train = subsets(holdout="trees")
    assert len(evaluation) > 20 and not evaluation & (train | subsets(holdout="trees", seed=5)[1])


def test_a_generated_train_set_avoids_the_trees_of_other_eval_data(tmp_path):
    data.write(tmp_path / "a.png", data.circles())
    train = {
        holdout: shapes(examples("train", source=tmp_path, difficulty=1, size=600, holdout=holdout))
        for holdout in ("pictures", "trees")
    }
    assert shapes(examples(source=tmp_path)) <= train["pictures"] - train["trees"]


def test_shrinking_that_changes_the_tree_is_warned_of(tmp_path, caplog):
    close = Image.new("L", (1600, 1200), 255)
    for margin in (200, 207):
        ImageDraw.Draw(close).ellipse((margin, margin, 1200 - margin, 1200 - margin), outline=0, width=3)
    path = data.write(tmp_path / "drawings/close.png", close)
    row = {"image": {"bytes": path.read_bytes(), "path": None}, "tree": "[(0, 1), (1, 2)]"}
    for source in (path.parent, data.write_parquet(tmp_path / "rows.parquet", [row])):
        caplog.clear()
        assert examples(source=source, max_size=1500)[0].image.size == (1500, 1125) and not caplog.text
        assert examples(source=source, max_size=200)[0].image.size == (200, 150) and "another tree" in caplog.text
        assert "warning: " in visgeo(
            "check", "curvebench-hard", "-a", {"source": source, "max_size": 200, "train_size": 0}
        )


def test_a_freehand_picture_survives_resaving_and_parquet(tmp_path):
    (example,) = examples(source="builtin", look="freehand", split="counting", difficulty=2, size=1)
    picture, tree = example.image, tree_from_truth(example.truth)
    for variant in (save_bytes(picture, "JPEG", quality=50), ImageOps.scale(picture, 0.75)):
        assert same_rooted(tree_from_truth(tree_from_image(variant)), tree)
    row = {"image": data.image_cell(picture), "category": "Counting", "tree": str(list(map(tuple, example.truth)))}
    (loaded,) = examples(source=data.write_parquet(tmp_path / "one.parquet", [row]))
    assert loaded.truth == example.truth and loaded.image.size == picture.size


@pytest.mark.parametrize("tree", ["[(0.0, 1.0)]", "[('0', '1')]"])
def test_a_tree_of_other_than_integers_gets_a_true_message(tmp_path, tree):
    row = {"image": data.image_cell(data.circles()), "tree": tree}
    with pytest.raises(ValueError, match="integers.*without a point or quotes.$"):
        examples(source=data.write_parquet(tmp_path / "one.parquet", [row]))
