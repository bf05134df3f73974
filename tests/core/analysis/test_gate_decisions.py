"""Which run the gate holds to which entry, and how the entries' verdicts make the suite's."""

import json

import pytest

from tests.support import data
from tests.support.commands import visgeo
from tests.support.saved_runs import save_run
from tests.support.scripted import MAP, map_run

GOOD = "1" * 20


def suite(folder, *patterns):
    """The runs of one model, with an entry for each of `patterns`."""
    for seed, pattern in enumerate(patterns):
        map_run(folder / str(seed), "m", pattern, {"seed": seed})
    return folder


def update(runs, status=0):
    visgeo("gate", runs, "--reference", runs.with_suffix(".json"), "--update", status=status)
    return runs.with_suffix(".json")


def gate(runs, reference, status, *flags):
    return json.loads(visgeo("gate", runs, "--reference", reference, "--json", *flags, status=status))


def verdicts(found):
    return [entry["verdict"] for entry in found["entries"]]


def test_an_entry_that_is_surely_worse_outweighs_one_that_errors_leave_open(tmp_path):
    reference = update(suite(tmp_path / "old", GOOD, GOOD))
    runs = suite(tmp_path / "new", "0" * 20, "e" * 10 + "1" * 10)
    assert verdicts(gate(runs, reference, 1, "--max-errors", "50%")) == ["worse", "can't judge"]


def test_more_entries_need_a_larger_drop_and_only_losses_are_listed(tmp_path):
    runs = suite(tmp_path / "new", "0" * 6 + "1" * 14, "0" + "1" * 19)
    alone = gate(runs, update(suite(tmp_path / "one", GOOD)), 1)
    assert alone["notes"] == [f"{runs / '1/m'} is not in the reference, and is not judged."]
    together = gate(runs, update(suite(tmp_path / "two", GOOD, GOOD)), 0)
    assert [len(entry["lost_most"]) for entry in together["entries"]] == [5, 1]
    (single,), (first, _) = alone["entries"], together["entries"]
    assert first["p_adjusted"] == 2 * single["p_adjusted"] == 4 / 2**6
    assert first["smallest_caught_drop"] > single["smallest_caught_drop"]


def test_a_missing_entry_outweighs_one_that_is_worse(tmp_path):
    reference = update(suite(tmp_path / "old", GOOD, GOOD))
    assert verdicts(gate(suite(tmp_path / "new", "0" * 20), reference, 2)) == ["worse", "can't judge"]


def test_fewer_or_uneven_rollouts_get_the_cautious_test(tmp_path):
    reference = update(save_run(tmp_path / "old", MAP, {"size": 3}, rollouts=2))
    results = save_run(tmp_path / "uneven", MAP, {"size": 3}, rollouts=2) / "results.jsonl"
    lines = results.read_text().splitlines(keepends=True)
    results.write_text("".join([*lines, lines[0]]))
    data.write(results.with_name("metadata.json"), {"env_id": MAP, "model": "test"})  # it does not tell -r
    for runs in (results.parent, save_run(tmp_path / "fewer", MAP, {"size": 3})):
        assert "A cautious test was used" in gate(runs, reference, 0)["notes"][-1]


def test_runs_on_the_same_examples_are_matched_by_their_settings(tmp_path):
    for folder, patterns in (("old", (GOOD, "0" * 20)), ("new", ("0" * 20, GOOD))):
        for prompt, pattern in zip(("A", "B"), patterns, strict=True):
            map_run(tmp_path / folder / prompt, "m", pattern, {"system_prompt": prompt})
    found = gate(tmp_path / "new", update(tmp_path / "old"), 1)
    assert sorted((entry["before"], entry["now"]) for entry in found["entries"]) == [(0, 1), (1, 0)]


def test_two_runs_of_one_entry_are_neither_judged_nor_kept(tmp_path, capsys):
    reference = update(suite(tmp_path / "old", GOOD))
    suite(tmp_path / "new/first", GOOD)
    suite(tmp_path / "new/second", "0" * 20)
    assert "Name one" in gate(tmp_path / "new", reference, 2)["entries"][0]["reason"]
    assert not update(tmp_path / "new", status=2).exists() and "runs of one entry" in capsys.readouterr().err


def test_a_reference_in_the_next_format_is_refused(tmp_path, capsys):
    reference = update(suite(tmp_path / "old", GOOD))
    document = json.loads(reference.read_text())
    data.write(reference, document | {"visgeo_reference": document["visgeo_reference"] + 1})
    visgeo("gate", tmp_path / "old", "--reference", reference, status=2)
    assert "later visgeo" in capsys.readouterr().err


def curves_run(folder, **arguments):
    return save_run(folder, "curvebench-hard", {"size": 1, "difficulty": 1} | arguments, with_image=False)


def reasons(found):
    return [entry["reason"].partition(". ")[0] for entry in found["entries"]]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"look": "mixed"}, "look is 'original' in the reference and 'mixed' in the run"),
        ({"holdout": "trees"}, "holdout is 'pictures' in the reference and 'trees' in the run"),
        ({"question": "count", "seed": 1}, "question is 'tree' in the reference and 'count' in the run"),
    ],
)
def test_a_default_that_differs_is_named_by_its_value(tmp_path, change, words):
    reference = update(curves_run(tmp_path / "old"))
    assert reasons(gate(curves_run(tmp_path / "new", **change), reference, 2)) == [f"The data differs: {words}"]


def test_an_entry_without_a_run_is_held_against_the_nearest_run_that_is_spare(tmp_path):
    for folder, seed in (("old", 0), ("new", 1)):
        for name, arguments in enumerate([{}, {"difficulty": 2}, {"question": "count"}]):
            curves_run(tmp_path / folder / str(name), seed=seed, **arguments)
    reference = update(tmp_path / "old")
    other_seed = "The data differs: seed is 0 in the reference and 1 in the run"
    assert reasons(gate(tmp_path / "new", reference, 2)) == [other_seed] * 3
    missing = "The entry is missing from the runs"
    assert reasons(gate(tmp_path / "old/2", reference, 2)) == ["", missing, missing]
