"""A user's own prompt, and the order of text and picture."""

import pytest

from tests.core.adapters.test_training import export, rows_of
from tests.support import data
from tests.support.commands import figures, visgeo
from tests.support.saved_runs import save_run
from tests.support.scripted import BUILTIN, MAP, comparisons
from visgeo.benchmark import find

BOXES = "object-detection-vl"


@pytest.mark.parametrize(
    ("name", "prompt", "expected"),
    [
        (
            MAP,
            r"${coordinates} (${lat}, ${lon})? $x$ $$ $${lat} ${\boxed{1}}$",
            r"28° S, 42° E (-28, 42)? $x$ $$ ${lat} ${\boxed{1}}$",
        ),
        (BOXES, "${labels} ${corners} ${image_size} ${width} ${height}", '["window"] [x1, y1, x2, y2] 640x224 640 224'),
        ("curvebench-hard", "Which {tree}?", "Which {tree}?"),
    ],
)
def test_a_prompt_replaces_the_question(name, prompt, expected, tmp_path):
    (tmp_path / "prompt.txt").write_text(prompt + "\r\n", encoding="utf-16")
    loaded = find(name).open(BUILTIN | {"prompt_file": tmp_path / "prompt.txt"})
    assert loaded.examples()[0].question.text == expected and loaded.arguments == BUILTIN | {"prompt": prompt}
    export(tmp_path / "export", name, BUILTIN | {"prompt": prompt, "size": 1})
    assert find(name).examples(source=tmp_path / "export")[0].question.text == expected


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        (MAP, {"prompt": "${coordinate}"}, "Did you mean 'coordinates'"),
        (MAP, {"prompt": "${lat}"}, r"Add \${coordinates}, or \${lat} and \${lon}"),
        (BOXES, {"prompt": "Find all."}, r"Add \${labels}"),
        ("curvebench-hard", {"prompt": "${labels}"}, "has none"),
        (MAP, {"prompt": "a", "prompt_file": "b"}, "only one"),
        (MAP, {"prompt_file": "no/such.txt"}, "can't be read"),
    ],
)
def test_bad_prompts(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        find(name).open(BUILTIN | arguments)


@pytest.mark.parametrize(("name", "prompt"), [(MAP, "${lat} ${lon}"), (BOXES, "${labels}")])
def test_a_baseline_says_when_it_cannot_read_the_prompt(name, prompt, tmp_path, capsys):
    visgeo("run", name, "-a", BUILTIN | {"prompt": prompt}, "-m", "baseline", "-n", 1, "-o", tmp_path, status=1)
    assert "can't read this prompt" in capsys.readouterr().err


def test_the_text_can_come_first_for_every_trainer(tmp_path):
    arguments = BUILTIN | {"image_first": False, "size": 1}
    assert [part["type"] for part in find(BOXES).examples(**arguments)[0].messages()[0]["content"]] == [
        "text",
        "image_url",
    ]
    trl, verl = (rows_of(export(tmp_path / kind, BOXES, arguments, kind))[0]["prompt"][0] for kind in ("trl", "verl"))
    assert [part["type"] for part in trl["content"]] == ["text", "image"] and verl["content"].endswith("<image>")


def test_compare_names_the_prompt_and_the_order(tmp_path):
    save_run(tmp_path / "a", "curvebench-hard", {"size": 1}, with_image=False)
    own = {"prompt_file": data.write(tmp_path / "p.txt", "Nest them."), "image_first": False}
    save_run(tmp_path / "b", "curvebench-hard", {"size": 1} | own, with_image=False)
    assert [row["label"] for row in comparisons(tmp_path)[0]["leaderboard"].values()] == [
        "test (image_first true, no prompt)",
        "test (image_first false, prompt Nest them.)",
    ]


def test_rescore_gives_the_published_verdicts(tmp_path):
    def rerooted(example, *_):
        swap = {0: 1, 1: 0}
        edges = "\n".join(f"{swap.get(a, a)} {swap.get(b, b)}" for a, b in example.truth)
        return f"<answer>{len(example.truth)}\n{edges}</answer>"

    save_run(tmp_path / "a", "curvebench-hard", {"size": 3}, rerooted, with_image=False)
    visgeo("rescore", tmp_path / "a", "-a", {"scoring": "published"}, "-o", tmp_path / "b")
    assert [report["metrics"]["tree_reward"]["mean"] for report in figures(tmp_path)] == [0, 1]
