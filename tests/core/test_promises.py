"""Programs and files of every release keep working, and nothing changes without its version."""

import hashlib
import importlib
import json
import random

import pytest

from tests.releases import record
from tests.support import worst_cases
from tests.support.commands import ENVIRONMENTS, visgeo
from visgeo.benchmark import find
from visgeo.moved import NEW_NAMES
from visgeo.sampling import digest

RELEASES = sorted(path.parent for path in record.FOLDER.glob("*/surface.txt"))

# If one of these fails, raise the version and add its line. Never change the line of a released version.
EXAMPLES = {
    ("curvebench-hard", "generator-1"): "c81a786682b1d492",
    ("blind-cartographer", "mask-1"): "759419be228c55e9",
    ("object-detection-vl", "generator-1"): "82432efd431a1975",
}
SCORES = {
    ("curvebench-hard", 1): "69753ba99f97fbba",
    ("blind-cartographer", 1): "562a88b457f8011f",
    ("object-detection-vl", 1): "653bf9d74e0a0cbd",
    ("curvebench-hard", 2): "98cd88b71fbaf01c",
    ("blind-cartographer", 2): "ae1f69678d06c378",
    ("object-detection-vl", 2): "a36027bb5909a472",
}
# These pin the examples of `record.OTHER_KINDS`, and their scores, in the same way.
OTHER_EXAMPLES = {
    ("curves-count", "generator-1", 2): "880d192340d90e3a",
    ("curves-depth", "generator-1", 2): "0b8152269577fd5e",
    ("curves-same_region", "generator-1", 2): "8b0077430b4eea8a",
    ("curves-parents", "generator-1", 2): "3e72fbc0b91ca1fd",
    ("objects-count", "generator-1", 2): "4ffcb6ef4d89411d",
    ("objects-points", "generator-1", 2): "dba18b7e78a32fd5",
    ("objects-refer", "generator-1", 2): "4e2577d5c8ef2712",
    ("terrain", "generator-1", 2): "1c7dd14aad55d1c5",
    ("labyrinth", "generator-1", 2): "3a6f4d66e6295519",
    ("match", "generator-1", 2): "40b275c35e25f1f7",
    ("shores", "mask-1-shores-1", 2): "866ae9f94d41fc18",
}
OTHER_OPTIONS = {
    "curvebench-hard": {"partial_credit": True},
    "object-detection-vl": {"box_format": "yxyx_1000", "iou_weight": 2},
}


RANDOM_TRUTH = {
    "curvebench-hard": lambda rng: [[rng.randrange(child), child] for child in range(1, rng.randint(2, 9))],
    "blind-cartographer": lambda rng: rng.randrange(2),
    "object-detection-vl": lambda rng: [
        {"bbox_2d": [rng.randrange(low, low + 300) for low in (0, 0, 300, 300)], "label": rng.choice("ab")}
        for _ in range(rng.randrange(5))
    ],
}


def within(old, new):
    """Whether `new` has all that `old` has."""
    if isinstance(old, dict):
        # An interval that was too narrow was a wrong result, so its ends may move.
        return all(key in new and (key in ("low", "high") or within(value, new[key])) for key, value in old.items())
    return new == (pytest.approx(old) if isinstance(old, float) else old)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
class TestRelease:
    def test_its_names_and_arguments_are_still_there(self, release):
        assert not set((release / "surface.txt").read_text().splitlines()) - record.surface()

    def test_its_runs_open(self, release, tmp_path):
        for name, expected in json.loads((release / "expected.json").read_text())["runs"].items():
            assert within(expected, record.lasting_figures(release / "runs" / name))
            visgeo("rescore", release / "runs" / name, "-o", tmp_path / name)
        assert "Report:" in visgeo("report", release / "runs", "-o", tmp_path / "page.html")

    def test_its_references_still_judge_its_runs(self, release):
        references = sorted(release.glob("references/*.json"))
        assert references or release.name == "0.1.0"  # which had no gate
        for reference in references:
            assert "No regression" in visgeo("gate", release / "runs" / reference.stem, "--reference", reference)

    def test_its_exports_open(self, release):
        for name, expected in json.loads((release / "expected.json").read_text())["exports"].items():
            assert record.exported(name, release / "exports" / name) == expected


@pytest.mark.parametrize("mix", sorted(record.FOLDER.glob("*/mix")), ids=lambda path: path.parent.name)
def test_a_releases_mix_opens(mix):
    printed = visgeo("check", mix / "mix.toml", "--against", mix / "sft")
    assert "3 of 3 entries pass" in printed


def test_modules_that_moved_keep_their_released_names():
    from visgeo.estimates import Rows
    from visgeo.folders import Folder
    from visgeo.report.view import Card

    from visgeo import inputs, rollouts, stats, view
    from visgeo.runs import rollout

    assert (Rows, Folder) == (stats.estimates.Rows, inputs.folders.Folder)
    assert (Card, rollout.Rollout) == (view.Card, rollouts.Rollout)
    for old, new in NEW_NAMES.items():
        if old != "models.generation":  # which needs torch
            assert importlib.import_module(f"visgeo.{old}").__name__ == f"visgeo.{new}"


def test_there_is_a_release():
    assert RELEASES


def examples_fingerprint(name):
    levels = {"difficulty": [1, 5]} if "difficulty" in find(name).config.model_fields else {}
    subsets = [find(name).examples(subset, source="builtin", size=400, **levels) for subset in ("eval", "train")]
    questions = [(one.id, one.question.text, one.truth) for examples in subsets for one in examples]
    pixels = [hashlib.sha256(image.tobytes()).hexdigest() for one in subsets[0][:8] if (image := one.image)]
    return subsets[0].info["revision"], digest(questions, pixels)


def scores_fingerprint(name):
    """Of right, wrong and damaged replies."""
    benchmark, rng = find(name), random.Random(0)
    truths = [RANDOM_TRUTH[name](rng) for _ in range(20)]  # not a generator's, which has a version of its own
    rights = [benchmark.true_reply(truth, {"box_format": "xyxy_1000"}) for truth in truths]
    cases = [(reply, truths[0]) for reply in (*worst_cases.replies(60).values(), *rights)]
    for truth, right in zip(truths, rights, strict=True):
        for _ in range(15):
            at = rng.randrange(len(right))
            damaged = (right[:at], right[:at] + right[at + 1 :], right[:at] + rng.choice('07,\n}"') + right[at:])
            cases += [(reply, truth) for reply in damaged]
    scores = (benchmark.score(*case, **options) for case in cases for options in ({}, OTHER_OPTIONS.get(name, {})))
    return benchmark.scoring_version, digest([{key: round(value, 8) for key, value in one.items()} for one in scores])


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_examples_change_only_with_their_version(name):
    version, fingerprint = examples_fingerprint(name)
    assert fingerprint == EXAMPLES.get((name, version))


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_scores_change_only_with_their_version(name):
    version, fingerprint = scores_fingerprint(name)
    assert fingerprint == SCORES.get((name, version))


def fingerprint_of_kind(kind):
    """Of the prompts and truths of each level, one picture, and the scores of right, wrong and damaged replies."""
    name, arguments = record.OTHER_KINDS[kind]
    benchmark = find(name)
    level = "shore_level" if "shore_level" in arguments else "difficulty"
    examples = list(benchmark.examples(**arguments, size=3))
    pixels = examples[0].image and hashlib.sha256(examples[0].image.tobytes()).hexdigest()
    full_size = {key: value for key, value in arguments.items() if key != "max_size"}
    examples += benchmark.examples(**full_size | {level: [1, 5]}, size=5)
    questions = [(one.id, one.question.text, one.truth) for one in examples]
    replies = [reply for one in examples for reply in (one.answer, one.answer[:-12], one.answer.replace("1", "2"))]
    scores = [benchmark.score(reply, one.truth, **one.score_options) for one in examples[:3] for reply in replies]
    rounded = [{key: round(value, 8) for key, value in one.items()} for one in scores]
    return (kind, examples[0].info["revision"], benchmark.scoring_version), digest(questions, pixels, rounded)


@pytest.mark.parametrize("kind", record.OTHER_KINDS)
def test_other_questions_and_generators_change_only_with_their_versions(kind):
    versions, fingerprint = fingerprint_of_kind(kind)
    assert fingerprint == OTHER_EXAMPLES.get(versions)
