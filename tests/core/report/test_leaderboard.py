"""The answer that a report opens with, its charts, and what goes into a paper."""

import csv
import json
import os
import re
import shutil

import pytest
from PIL import Image

from tests.support.commands import figures, run, visgeo
from tests.support.saved_runs import API_ERROR, save_run, true_reply
from tests.support.scripted import MAP, comparisons, map_reply, map_run
from visgeo.analysis.collector import summarise
from visgeo.analysis.overall import gain_on
from visgeo.benchmark import find
from visgeo.report.gallery import Gallery
from visgeo.runs.reading import find_runs

BOXES, CURVES = "object-detection-vl", "curvebench-hard"
NASTY = r"=1+1 a_b|c & 50% $x^2$ #{y} \input ~ <i> é 模"


def report(*runs):
    return json.loads(visgeo("report", *runs, "--json"))


def boxes_run(folder, model, right, **arguments):
    def answer(example, index, _):
        return true_reply(example) if index < right else "no"

    return save_run(folder, BOXES, {"size": 10} | arguments, answer, model, with_image=False)


def test_models_that_ran_every_entry_rank_by_their_gain_over_the_floor(tmp_path):
    for model, right_cells, right_pictures in (("maps", 100, 5), ("boxes", 70, 10), ("partial", 100, None)):
        map_run(tmp_path / "map", model, "1" * right_cells + "0" * (100 - right_cells))
        if right_pictures:
            boxes_run(tmp_path / "boxes" / model, model, right_pictures)
    board = report(tmp_path)["leaderboard"]
    map_floor, box_floor = (entry["floor"] for entry in board["entries"])
    gains = [(1 + (0.5 - box_floor) / (1 - box_floor)) / 2, ((0.7 - map_floor) / (1 - map_floor) + 1) / 2]
    assert map_floor == 0.66 and [row["overall"]["mean"] for row in board["rows"][:2]] == pytest.approx(gains)
    assert [(row["model"], row["rank"]) for row in board["rows"]] == [("maps", 1), ("boxes", 2), ("partial", None)]
    assert board["rows"][2]["scores"][MAP]["rank"] == 1


def test_a_failed_rollout_counts_as_zero_in_every_rank_and_in_the_sentence(tmp_path):
    save_run(tmp_path / "a", MAP, {"size": 60}, lambda one, index, _: map_reply(one, index < 52), "A", rollouts=2)
    save_run(tmp_path / "b", MAP, {"size": 60}, lambda one, _, again: API_ERROR if again else map_reply(one), "B", 2)
    board = report(tmp_path)["leaderboard"]
    assert [(row["model"], row["rank"], row["scores"][MAP]["rank"]) for row in board["rows"]] == [
        ("A", 1, 1),
        ("B", 2, 2),
    ]
    assert board["entries"][0]["sentence"].startswith("A leads B by 0.367 if failed requests count as 0, but")


@pytest.mark.parametrize(
    ("other", "opening"),
    [
        ("1" * 97 + "eee", "a leads b by 0.020 if failed and missing rollouts count as 0; on what both scored, the "),
        ("1" * 50, "a leads b by 0.490 if failed and missing rollouts count as 0; on what both scored, the "),
        ("1" * 99 + "e", "a and b tie for the lead if failed and missing"),
    ],
)
def test_the_sentence_names_the_first_in_rank_though_the_other_is_better_where_it_scored(tmp_path, other, opening):
    map_run(tmp_path, "a", "0" + "1" * 99)
    map_run(tmp_path, "b", other)
    board = report(tmp_path)["leaderboard"]
    assert [row["rank"] for row in board["rows"]] == [1, 1 if "tie" in opening else 2]
    assert board["entries"][0]["sentence"].startswith(opening)
    assert f"the difference is {-1 / other.count('1'):+.3f}, which is within noise" in board["entries"][0]["sentence"]


def test_the_overall_interval_is_that_of_the_gains(tmp_path):
    map_run(tmp_path, "a", "10" * 50)
    examples = find(MAP).examples(source="builtin", size=100)
    rewards = {one.id: float(index % 2 == 0) for index, one in enumerate(examples)}
    expected = gain_on(MAP, rewards, {one.id: 1.0 - one.truth for one in examples}).estimate
    assert report(tmp_path)["leaderboard"]["rows"][0]["overall"] == pytest.approx(vars(expected))


@pytest.mark.parametrize(
    ("patterns", "sentence"),
    [
        ({"a": 100, "b": 50}, "a leads b by 0.500, which is real; b fails to beat guessing."),
        ({"a": 97, "b": 100}, "b leads a by 0.030, which is within noise; all beat guessing."),
        ({"a": 70, "b": 70}, "a and b tie for the lead; a and b are not clearly better than guessing."),
        ({"a": 100}, "a scores 1.000; it beats guessing."),
    ],
)
def test_one_sentence_gives_the_answer(tmp_path, no_charts, patterns, sentence):
    for model, right in patterns.items():
        map_run(tmp_path, model, "1" * right + "0" * (100 - right))
    assert report(tmp_path)["leaderboard"]["entries"][0]["sentence"] == sentence
    assert sentence in visgeo("report", tmp_path, "-o", tmp_path / "page.html")


def test_rows_are_named_by_their_settings_and_other_data_is_not_ranked_with_them(tmp_path):
    for name, right, arguments in (("a", 5, {}), ("b", 4, {"max_size": 320}), ("c", 10, {"difficulty": 1})):
        boxes_run(tmp_path / name, "m", right, **arguments)
    results = boxes_run(tmp_path / "d", "m", 10, max_size=160) / "results.jsonl"
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:2]))
    found = report(tmp_path)
    assert (
        found["runs"][1]["label"]
        == "m (difficulty 3, max_size 320)"
        in visgeo("report", tmp_path, "-o", tmp_path / "p.html")
    )
    rows = found["leaderboard"]["rows"]
    level_3 = [(row["label"], row["scores"].get(f"{BOXES} (difficulty 3)")) for row in rows]
    assert [(label, score["rank"], score["marks"]) for label, score in level_3 if score] == [
        ("m (max_size 640)", 1, []),
        ("m (max_size 320)", 2, []),
        ("m (max_size 160)", None, ["unfinished: 2 of 10"]),
    ]
    assert [(row["rank"], len(row["scores"])) for row in rows] == [(1, 2), (None, 1), (None, 1)]


def test_errors_cut_offs_and_the_box_format_are_marked(tmp_path):
    def answer(example, index, _):
        swapped = [one | {"bbox_2d": [one["bbox_2d"][at] for at in (1, 0, 3, 2)]} for one in example.truth]
        return {"reply": json.dumps(swapped), "is_truncated": index == 0}

    assert figures(save_run(tmp_path / "b", BOXES, {"size": 4}, answer, with_image=False))[0]["marks"] == [
        "25% cut off",
        "seems to write boxes as yxyx_1000",
    ]
    map_run(tmp_path / "m", "failing", "1" * 87 + "e" * 13)
    map_run(tmp_path / "m", "steady", "0" * 6 + "1" * 94)
    steady, failing = report(tmp_path / "m")["leaderboard"]["rows"]
    assert (steady["model"], failing["rank"], failing["scores"][MAP]["marks"][0]) == ("steady", 2, "13% API errors")


def series(found, kind):
    (chart,) = [one for one in found["charts"] if one["kind"] == kind]
    return chart, {name: [(point["x"], point["mean"]) for point in points] for name, points in chart["series"].items()}


def test_checkpoints_go_by_their_step_and_else_by_time(tmp_path):
    for name, right in (("v2/checkpoint-1000", 9), ("v2/checkpoint-200", 6), ("v2/checkpoint-30", 2)):
        map_run(tmp_path / "steps", name, "1" * right + "0" * (10 - right))
    found = report(tmp_path / "steps")
    assert series(found, "checkpoints")[1] == {"v2/checkpoint-N": [(30, 0.2), (200, 0.6), (1000, 0.9)]}
    assert series(found, "tokens")[1]["v2/checkpoint-30"] == [(5, 0.2)]
    assert found["runs"][0]["per_rollout"] == {"input_tokens": 10, "output_tokens": 5, "seconds": None}
    for name, time in (("a-late", 9), ("b-early", 1)):
        os.utime(map_run(tmp_path / "times", name, "11") / "results.jsonl", (time, time))
    assert series(report(tmp_path / "times"), "checkpoints")[0]["x_names"] == ["b-early", "a-late"]


def test_levels_from_a_ladder_and_from_a_mixed_run(tmp_path):
    def answer(example, *_):
        return true_reply(example) if example.info["difficulty"] == 1 else "no"

    for level in (1, 2):
        save_run(tmp_path / str(level), CURVES, {"size": 3, "difficulty": level}, answer, "ladder", with_image=False)
    mixed = save_run(tmp_path / "mixed", CURVES, {"size": 9, "difficulty": [1, 2]}, answer, "mixed", with_image=False)
    assert series(report(tmp_path), "difficulty")[1] == {name: [(1, 1), (2, 0)] for name in ("ladder", "mixed")}
    by_level = figures(mixed)[0]["by_level"]
    assert [row["reward"]["mean"] for row in by_level.values()] == [1, 0] and sum(
        row["examples"] for row in by_level.values()
    ) == 9


def test_the_largest_changes_go_both_ways(tmp_path):
    map_run(tmp_path, "a", "1101")
    map_run(tmp_path, "b", "0011")
    changes = comparisons(tmp_path)[0]["largest_changes"]["a vs b"]
    assert [(one["first"], one["second"]) for one in changes] == [(1, 0), (1, 0), (0, 1)]


def test_a_small_sample_has_a_failure_of_every_category_and_true_totals(tmp_path):
    def answer(example, *_):
        return "no" if example.info["category"] != "maze" else f"<answer>{len(example.truth)}</answer>"

    (summary,) = summarise(find_runs([save_run(tmp_path, CURVES, {}, answer, with_image=False)]))
    gallery = Gallery(summary)
    assert len({summary.rollouts.categories[index] for index in gallery.most_telling_first()[:4]}) == 4
    assert [gallery.totals()[choice] for choice in ("wrong|maze", "unreadable|", "right|")] == [100, 356, 0]


@pytest.fixture(scope="module")
def nasty_runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    save_run(folder / "a", MAP, {"size": 20}, model=NASTY)
    map_run(folder, "_plain", "1" * 8 + "0" * 10 + "ee")
    return folder


def test_tables_keep_names_as_text(nasty_runs, tmp_path, capsys):
    for suffix in ("md", "csv", "tex"):
        visgeo("report", nasty_runs, "--json", "--table", tmp_path / f"t.{suffix}")
    first, second, floor = csv.DictReader((tmp_path / "t.csv").read_text(encoding="utf-8").splitlines())
    assert (first["model"], first["rank"], float(first[MAP]), float(floor[MAP])) == ("'" + NASTY, "1", 1, 0.65)
    assert (
        float(second["overall"]) == pytest.approx((8 / 18 - 0.65) / 0.35, abs=1e-6) and "API errors" in second["notes"]
    )
    markdown, latex = ((tmp_path / name).read_text(encoding="utf-8") for name in ("t.md", "t.tex"))
    assert r"a\_b\|c &amp; 50% \$x^2\$" in markdown and "&lt;i&gt;" in markdown and "0.444" in markdown
    assert (
        r"a\_b\textbar{}c \& 50\% \$x\textasciicircum{}2\$ \#\{y\} \textbackslash{}input" in latex
        and "$0.444$" in latex
    )
    visgeo("report", nasty_runs, "--table", tmp_path / "t.xlsx", status=1)
    assert ".md, .csv or .tex" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_table_compiles(nasty_runs, tmp_path):
    visgeo("report", nasty_runs, "--json", "--table", tmp_path / "table.tex")
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    assert "Output written" in run("pdflatex", "-halt-on-error", "paper.tex", cwd=tmp_path, input="").stdout


def test_figures_come_as_svg_and_png(nasty_runs, tmp_path):
    visgeo("report", nasty_runs, "--json", "--figures", tmp_path)
    names = sorted(path.stem for path in tmp_path.glob("*.svg"))
    assert names == sorted(path.stem for path in tmp_path.glob("*.png")) and len(names) == 3 + 2 * 3
    assert all(Image.open(path).width > 1000 for path in tmp_path.glob("*.png"))
    assert "_plain" in (tmp_path / f"tokens-{MAP}.svg").read_text(encoding="utf-8")


def test_a_task_that_is_not_the_usual_one_is_named_even_if_it_stands_alone(tmp_path):
    save_run(tmp_path / "runs/a", BOXES, {"question": "count", "size": 2}, with_image=False)
    save_run(tmp_path / "runs/b", MAP, {"shore_level": 3, "size": 2}, with_image=False)
    save_run(tmp_path / "runs/c", CURVES, {"question": "tree", "size": 2}, with_image=False)
    printed = visgeo("report", tmp_path / "runs", "-o", tmp_path / "page.html", "--table", tmp_path / "table.md")
    names = [f"{MAP} (shore_level 3)", CURVES, f"{BOXES} (question count)"]
    assert " | ".join(names).replace("_", r"\_") in (tmp_path / "table.md").read_text()
    assert all(re.search(rf"^{re.escape(name)} +test ", printed, re.M) for name in names)
