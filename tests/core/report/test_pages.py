"""What pages, charts and tables must show, as far as Python alone can tell."""

import json
import re
import shutil
from itertools import combinations

import pytest

from tests.support.commands import run, visgeo
from tests.support.crowded import TWINS, crowded_runs
from tests.support.saved_runs import save_run, true_reply
from tests.support.scripted import MAP, map_reply, map_run
from visgeo.analysis.collector import summarise
from visgeo.analysis.leaderboard import leaderboard
from visgeo.report import plots
from visgeo.report.captions import captions_of
from visgeo.report.charts import charts_of
from visgeo.report.gallery import Gallery, rollouts_that_differ
from visgeo.report.rendering import macros
from visgeo.report.tasks import tasks_of
from visgeo.runs.reading import find_runs
from visgeo.view import Drawing, Mark

BOXES = "object-detection-vl"


def board_of(folder):
    return leaderboard(summarise(find_runs([folder])))


def page_of(command, folder):
    visgeo(command, folder, "-o", folder / "page.html")
    return (folder / "page.html").read_text(encoding="utf-8")


def test_jitter_in_boxes_is_no_reason_to_train(tmp_path):
    def answer(example, _, rollout):
        boxes = [item | {"bbox_2d": [edge + rollout for edge in item["bbox_2d"]]} for item in example.truth]
        return json.dumps(boxes)

    for level in (1, 5):
        save_run(tmp_path / str(level), BOXES, {"size": 3, "difficulty": level}, answer, rollouts=2, with_image=False)
    report = json.loads(visgeo("report", tmp_path, "--json"))
    (advice,) = report["levels_to_train"]
    assert [share["mean"] for share in advice["rewards_differ"].values()] == [1, 1]
    assert [share["mean"] for share in advice["rewards_far_apart"].values()] == [0, 0] and advice["levels"] == []


def test_a_task_is_not_shown_by_a_picture_with_nothing_to_find(tmp_path):
    save_run(tmp_path, BOXES, {"size": 9}, lambda one, *_: json.dumps(one.truth[1:]), with_image=False)
    (task,) = tasks_of(board_of(tmp_path))
    assert task.summary.rewards.max() == 1 and task.shown.reward == sorted(task.summary.rewards)[-2]
    assert task.shown.card.text.endswith(" hit, 1 missed, 0 extra.")


def test_a_chart_of_levels_names_its_question_even_if_it_stands_alone(tmp_path):
    for level in (1, 2):
        arguments = {"size": 1, "difficulty": level, "question": "count"}
        save_run(tmp_path / str(level), BOXES, arguments, with_image=False)
    assert charts_of(board_of(tmp_path))[0].title == f"{BOXES} (question count): reward by difficulty"


def rollouts_run(folder, model, pattern):
    def answer(example, _, rollout):
        return f"{model} {rollout} " + map_reply(example, pattern[rollout] == "1")

    return save_run(folder / model, MAP, {"size": 1}, answer, model, len(pattern))


@pytest.mark.parametrize(
    ("first", "second", "rewards"),
    [("1111", "1101", [1, 0]), ("0000", "0010", [0, 1]), ("1110", "110", [1, 0]), ("1", "1101", [1, 0])],
)
def test_a_changed_example_shows_rollouts_that_differ(tmp_path, first, second, rewards):
    folders = rollouts_run(tmp_path, "a", first), rollouts_run(tmp_path, "b", second)
    summaries = summarise(find_runs(folders))
    galleries = list(map(Gallery, summaries))
    indices = rollouts_that_differ(*galleries, *summaries[0].examples.numbers)
    assert [gallery.shown(index).reward for gallery, index in zip(galleries, indices, strict=True)] == rewards


def test_the_comparison_page_shows_the_one_wrong_rollout_of_four(tmp_path):
    rollouts_run(tmp_path, "a", "1111")
    rollouts_run(tmp_path, "b", "1101")
    page = page_of("compare", tmp_path)
    assert ">b 2 \\boxed" in page and "One of 4 rollouts, which earn 0.00 to 1.00, and 0.75 on average." in page
    assert "One of 4 rollouts, which all earn the same." in page


def test_released_models_are_no_series_of_checkpoints(tmp_path):
    for model in ("gpt-4", "gpt-5", "claude-3"):
        map_run(tmp_path, model, "10")
    assert [chart.kind for chart in charts_of(board_of(tmp_path))] == ["tokens"]
    for model in ("checkpoint-1000", "checkpoint-200", "lone/checkpoint-5"):
        map_run(tmp_path, model, "10")
    assert list(charts_of(board_of(tmp_path))[0].series) == ["checkpoint-N"]


def test_the_chart_of_each_run_leaves_no_model_out(tmp_path):
    for model in ("tuned", "tuned-more", "gpt-4"):
        map_run(tmp_path, model, "10")
    assert sorted(charts_of(board_of(tmp_path))[0].x_names) == ["gpt-4", "tuned", "tuned-more"]


def test_checkpoints_are_listed_in_the_order_of_their_steps(tmp_path, no_charts):
    folders = [map_run(tmp_path, model, "10") for model in ("checkpoint-1000", "checkpoint-200")]
    for command, runs in (("report", folders), ("report", [tmp_path]), ("compare", [tmp_path])):
        printed = visgeo(command, *runs, "-o", tmp_path / "page.html")
        assert printed.index("checkpoint-200") < printed.index("checkpoint-1000")


@pytest.mark.parametrize("prefix", ["", "hf:/home/someone/experiments/second-attempt/outputs/"])
def test_long_names_stay_apart_and_leave_room_for_the_plot(tmp_path, prefix):
    for number, model in enumerate(TWINS):
        save_run(tmp_path / str(number), MAP, {"size": 2}, model=prefix + model)
    board = board_of(tmp_path)
    drawn = [plots.leaderboard_plot(board), *map(plots.chart_plot, charts_of(board))]
    assert len(drawn) == 3
    for plot in drawn:
        plot.draw_without_rendering()
        axes = plot.axes[0]
        names = plot.legends[0].get_texts()[:2] if plot.legends else axes.get_yticklabels()
        assert sorted(re.search(r"\dB", name.get_text())[0] for name in names) == ["3B", "7B"]
        assert axes.get_position().width > 0.35 and axes.get_position().height > 0.35
        assert all(name.get_window_extent().x0 >= 0 for name in names)
        assert not axes.get_legend() and not [line for line in axes.lines if line.get_linestyle() == "-"]


def cards_in(page):
    return dict(re.findall(r'<article class="card" id="([^"]+)".*?<code>(.*?)</code>', page, re.S))


def test_links_hold_when_runs_join_and_the_folder_moves(tmp_path, no_charts):
    save_run(tmp_path / "old/m", MAP, {"size": 3}, model="m", rollouts=2)
    before = cards_in(page_of("report", tmp_path / "old"))
    folder = (tmp_path / "old").rename(tmp_path / "new")
    map_run(folder, "a", "110")
    save_run(folder / "b", MAP, {"size": 3}, lambda *_: "no", model="m")
    page = page_of("report", folder)
    after = cards_in(page)
    assert len(before) == 6 and len(after) == 12 and before.items() <= after.items()
    own_section = page.split(f'id="{next(iter(before)).rpartition("-")[0]}"')[1].split('class="run"')[0]
    assert cards_in(own_section) == before and "m (m)" in own_section


def test_many_boxes_under_a_wrong_label_get_one_caption_and_a_count(tmp_path):
    def answer(example, *_):
        return true_reply(example).replace("window", "door")

    save_run(tmp_path, BOXES, {"size": 1, "difficulty": 5}, answer, with_image=False)
    (summary,) = summarise(find_runs([tmp_path]))
    card = Gallery(summary).shown(0).card
    count = sum(mark.style == "mislabelled" for mark in card.drawings[0].marks)
    assert count > 6 and f"Wrong labels: {count} × said door, is window." in card.text
    assert [caption.mark.text for caption in captions_of(card.drawings[0])] == ["said door\nis window"]


def test_the_dashes_of_a_box_grow_with_its_picture():
    def dashes(side):
        drawing = Drawing("", (side, side), None, [Mark("box", (0, 0, 50, 50), "miss")])
        return re.search('dasharray="(.*?)"', macros("drawings.html").picture(drawing))[1].split()

    assert (dashes(640), dashes(1600)) == (["6.0", "3.0"], ["15.0", "7.5"])


def test_a_caption_does_not_hide_its_mark_at_the_top_of_a_picture():
    (caption,) = captions_of(Drawing("", (640, 640), None, [Mark("box", (2, 2, 20, 20), "hit", "Truth: yes.", True)]))
    assert caption.top >= 20


def test_captions_neither_overlap_nor_leave_the_picture():
    corners = [(x, y) for x in range(0, 640, 40) for y in range(0, 320, 64)]
    marks = [Mark("box", (x, y, x + 30, y + 50), "hit", f"label {x}", True) for x, y in corners]
    marks.append(Mark("box", (600, 0, 640, 20), "mislabelled", "said a\nis b", True))
    captions = captions_of(Drawing("", (640, 320), None, marks))
    assert len(captions) > 20 and captions[0].mark is marks[-1]
    assert not any(first.covers(second) for first, second in combinations(captions, 2))
    assert all(0 <= caption.left <= 640 - caption.width for caption in captions)
    assert all(0 <= caption.top <= 320 - caption.height for caption in captions)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_table_fits_the_text_width_with_any_number_of_entries(tmp_path):
    folder = crowded_runs(tmp_path / "runs", with_image=False)
    for runs, cells in (([folder], 3 * 11), (sorted(folder.glob("*/[0-2]")), 3 * 4)):
        visgeo("report", *runs, "--json", "--table", tmp_path / "table.tex")
        assert (tmp_path / "table.tex").read_text().count(r"\newline") == cells
        body = r"\input{table}\begin{table}\centering\input{table}\end{table}"
        body += r"\sbox0{\input{table}}\typeout{WIDTH \the\wd0}"
        paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + body + r"\end{document}"
        (tmp_path / "paper.tex").write_text(paper)
        log = run("pdflatex", "-halt-on-error", "paper.tex", cwd=tmp_path, input="").stdout
        assert "Overfull" not in log and "too large" not in log
        assert float(re.search(r"WIDTH ([\d.]+)pt", log)[1]) <= 345
