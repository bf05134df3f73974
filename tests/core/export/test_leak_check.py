"""visgeo check --against: which eval examples count as being in an export's train set."""

import numpy as np
import pytest
from PIL import Image

import blind_cartographer
import curvebench_hard
import object_detection_vl
from tests.support import data
from tests.support.commands import visgeo
from tests.support.mixes import CURVES, ENTRIES, exported, suite_file
from tests.support.saved_runs import save_run, true_reply
from tests.support.scripted import BUILTIN, MAP, map_run

BOXES = "object-detection-vl"
GENERATED = BUILTIN | {"size": 3, "difficulty": 1, "max_size": 128}


def noise(seed):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (32, 32), np.uint8))


def source_of(folder, pictures):
    """The arguments for a dataset that has `pictures`, by name, as its eval set."""
    for name, picture in pictures.items():
        data.write(folder / f"{name}.png", picture)
        data.write(folder / f"{name}.json", [{"bbox_2d": [100, 100, 500, 500], "label": "cat"}])
    return {"source": str(folder), "evaluate_on": "all", "truth_format": "xyxy_1000"}


def trained_on(run, folder):
    """An export whose train set is what `run` got right."""
    visgeo("export", "--from-run", run, "--keep", "passed", "-j", 1, "-o", folder)
    return folder


def export_of(folder, pictures):
    run = save_run(folder / "run", BOXES, source_of(folder / "trained", pictures), with_image=False)
    return trained_on(run, folder / "export")


def check(environment, arguments, export, status):
    return visgeo("check", environment, "-a", arguments, "--against", export, status=status)


def test_a_copy_is_shared_whatever_its_name_and_a_lookalike_is_not(tmp_path):
    export = export_of(tmp_path, {"a": noise(0), "b": noise(1), "white": Image.new("L", (32, 32), 255)})
    pictures = {
        "a": noise(2),
        "black": Image.new("L", (32, 32), 0),
        "copy": noise(0),
        "lookalike": Image.blend(noise(1), noise(3), 0.2),  # their correlation is 0.97
    }
    found = check(BOXES, source_of(tmp_path / "asked", pictures), export, 1)
    assert "shared: 1 of 4 eval pictures" in found and "such as copy" in found


@pytest.mark.slow
def test_copies_are_found_from_the_first_row_of_a_large_train_set_to_the_last(tmp_path):
    export = export_of(tmp_path, {str(seed): noise(seed) for seed in range(520)})
    rows = object_detection_vl.examples("train", source=export)
    pictures = {"first": rows[0].image, "last": rows[519].image, "new": noise(520)}
    assert "shared: 2 of 3" in check(BOXES, source_of(tmp_path / "asked", pictures), export, 1)


def test_a_generated_picture_is_shared_only_if_it_is_drawn_alike(tmp_path):
    run = save_run(tmp_path / "run", BOXES, GENERATED, lambda one, index, _: true_reply(one) if index == 2 else "no")
    export = trained_on(run, tmp_path / "export")
    found = check(BOXES, GENERATED, export, 1)
    assert "shared: 1 of 3" in found and f"such as {object_detection_vl.examples(**GENERATED)[2].id}." in found
    assert "shared: 0 of 3" in check(BOXES, GENERATED | {"difficulty": 2}, export, 0)


def test_one_id_may_stand_for_two_generated_pictures(tmp_path):
    arguments = BUILTIN | {"size": 1, "difficulty": 2, "max_size": 384, "seed": 1}
    export = trained_on(save_run(tmp_path / "run", "curvebench-hard", arguments), tmp_path / "export")
    other = arguments | {"holdout": "trees"}
    first, second = (curvebench_hard.examples(**given)[0] for given in (arguments, other))
    assert first.id == second.id and first.truth != second.truth
    assert "shared: 0 of 1" in check("curvebench-hard", other, export, 0)


def test_a_generated_scene_leaks_at_another_size_and_level_range(tmp_path):
    export = trained_on(save_run(tmp_path / "run", "curvebench-hard", CURVES), tmp_path / "export")
    assert "shared: 2 of 2" in check("curvebench-hard", CURVES | {"max_size": None, "difficulty": [1, 1]}, export, 1)


@pytest.mark.slow
@pytest.mark.parametrize(("split", "shared"), [("labyrinth", 1), ("terrain", 1), ("polygon", 0)])
def test_another_look_leaks_if_it_keeps_the_layout(tmp_path, split, shared):
    arguments = CURVES | {"split": split, "size": 1, "max_size": 640}
    export = trained_on(save_run(tmp_path / "run", "curvebench-hard", arguments), tmp_path / "export")
    other = arguments | {"look": "scanned", "question": "depth"}
    assert f"shared: {shared} of 1" in check("curvebench-hard", other, export, shared)


def test_a_generated_picture_is_found_among_ones_own(tmp_path):
    export = export_of(tmp_path, {"mine": object_detection_vl.examples(**GENERATED)[1].image})
    assert "shared: 1 of 3" in check(BOXES, GENERATED, export, 1)


def test_one_shared_cell_fails_the_check_whichever_subset_the_arguments_name(tmp_path):
    export = trained_on(map_run(tmp_path, "m", "001"), tmp_path / "export")
    for subset in ("eval", "train"):
        found = check(MAP, BUILTIN | {"size": 5, "subset": subset}, export, 1)
        assert "shared: 1 of 5 eval cells" in found
        assert f"such as {blind_cartographer.examples(**BUILTIN)[2].id}." in found


def test_an_export_without_a_train_set_shares_nothing(tmp_path):
    visgeo("export", MAP, "-a", BUILTIN | {"size": 3, "subset": "eval"}, "-j", 1, "-o", tmp_path)
    assert "shared: 0 of 3" in check(MAP, BUILTIN | {"size": 3}, tmp_path, 0)


def test_what_is_no_export_of_the_environment_does_not_pass_as_clean(tmp_path):
    export = export_of(tmp_path, {"a": noise(0)})
    assert f"is an export of {BOXES}" in check(MAP, BUILTIN | {"size": 3}, export, 1)
    assert "is not an export" in check(MAP, BUILTIN | {"size": 3}, tmp_path, 1)


@pytest.mark.parametrize("export_format", ["sft", "verl"])
def test_a_suite_is_checked_entry_by_entry_against_a_mix(tmp_path, export_format):
    suite = suite_file(tmp_path)
    export = exported(suite, tmp_path / "export", export_format, "-a", {"train_size": 3})
    assert check(suite, {}, export, 0).endswith("3 of 3 entries pass.\n")
    trained = [one.id for one in blind_cartographer.examples("train", **BUILTIN, train_size=3)]
    cells = {"land": (MAP, BUILTIN | {"evaluate_on": "all", "ids": trained[:2]})}
    found = check(suite_file(tmp_path / "other", ENTRIES | cells), {}, export, 1)
    assert "shared: 2 of 2 eval cells" in found and found.endswith("2 of 3 entries pass. These do not: land.\n")


def test_a_suite_is_told_once_that_an_export_is_the_wrong_one(tmp_path, caplog, capsys):
    suite = suite_file(tmp_path, {"land": ENTRIES["land"]})
    assert check(suite, {}, export_of(tmp_path, {"a": noise(0)}), 0).endswith("1 of 1 entries pass.\n")
    assert f"is an export of {BOXES}, which {suite} does not use" in caplog.text
    assert check("smoke", {}, tmp_path, 1) == "" and capsys.readouterr().err.count("is not an export") == 1


def test_a_generated_scene_leaks_under_every_question(tmp_path):
    run = save_run(tmp_path / "run", "curvebench-hard", CURVES | {"question": "depth", "size": 1})
    export = trained_on(run, tmp_path / "export")
    found = check(suite_file(tmp_path), {}, export, 1)
    assert found.count("shared: 1 of 2 eval pictures") == 2 and "shared: 0 of 1 eval cells" in found
    assert "shared: 1 of 2" in check("curvebench-hard", CURVES, export, 1)


@pytest.mark.parametrize(("trained", "asked"), [("parents", "count"), ("count", "parents"), ("parents", "depth")])
def test_marks_do_not_hide_a_copy_of_ones_own_drawing(tmp_path, trained, asked):
    drawings = curvebench_hard.examples(**CURVES)
    for folder, chosen in (("old", drawings[:1]), ("new", drawings)):
        for number, example in enumerate(chosen):
            data.write(tmp_path / f"{folder}/{folder}-{number}.png", example.image)
    old, new = ({"source": str(tmp_path / folder)} for folder in ("old", "new"))
    export = trained_on(save_run(tmp_path / "run", "curvebench-hard", old | {"question": trained}), tmp_path / "export")
    found = check("curvebench-hard", new | {"question": asked}, export, 1)
    assert "shared: 1 of 2" in found and "such as new-0" in found
