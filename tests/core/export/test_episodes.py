"""export --format sft with tools: worked episodes, and a model's own."""

import json
import re

import pyarrow.parquet as pq
import pytest

from tests.support.commands import visgeo
from tests.support.tool_models import ToolUser, fill, pictures_in, pixels, zoom
from visgeo import evaluate, images
from visgeo.answers import content_text
from visgeo.benchmark import find
from visgeo.episodes import Episode
from visgeo.episodes.calls import Asked, calling
from visgeo.export.episodes import worked_episode

CURVES, BOXES = "curvebench-hard", "object-detection-vl"
SMALL = {"source": "builtin", "size": 1, "subset": "eval", "difficulty": 1, "max_size": 320}
BOTH = SMALL | {"tools": ["zoom", "fill"]}
QUESTIONS = [(name, question) for name in (CURVES, BOXES) for question in find(name).questions]

pytestmark = pytest.mark.usefixtures("no_charts")


def export(folder, *flags, status=0):
    visgeo("export", *flags, "--format", "sft", "-j", 1, "-o", folder, status=status)
    rows = []
    for path in sorted(folder.glob("data/*")):
        rows += pq.read_table(path).to_pylist()
    return [row | {"messages": list(map(json.loads, row["messages"]))} for row in rows]


def said(row, role):
    return [content_text(message["content"]) for message in row["messages"] if message["role"] == role]


def pictures(row):
    return [pixels(images.as_seen(image["bytes"])) for image in row["images"]]


def worked(environment, arguments):
    example = find(environment).examples(**arguments)[0]
    return example, worked_episode(example, reasoning=False)


@pytest.mark.slow
@pytest.mark.parametrize("style", ["native", "text"])
@pytest.mark.parametrize(("environment", "question"), QUESTIONS)
def test_a_model_that_repeats_a_worked_episode_gets_the_same_results_and_is_right(
    tmp_path, environment, question, style
):
    arguments = SMALL | {"question": question, "tool_style": style, "tools": list(find(environment).config.TOOLS)}
    if environment == BOXES:
        del arguments["max_size"]
    (row,) = export(tmp_path, environment, "-a", arguments, "--reasoning")
    example = find(environment).examples(**arguments)[0]
    episode = Episode.of(example)
    for message in row["messages"]:
        if message["role"] == "assistant":
            assert not episode.is_over
            episode.advance(message | {"content": content_text(message["content"])})
    assert episode.is_over and episode.calls and all(call.is_good for call in episode.calls)
    assert [(one["role"], content_text(one["content"])) for one in row["messages"]] == [
        (one["role"], content_text(one["content"])) for one in episode.messages
    ]
    assert pictures(row) == list(map(pixels, pictures_in(episode.messages)))
    assert json.dumps(row["messages"]).count('{"type": "image"}') == len(row["images"])
    assert json.loads(row["tools"] or "null") == (example.tools if style == "native" else None)
    assert bool(said(row, "tool")) == (style == "native")
    assert all(turn.startswith("<think>") for turn in said(row, "assistant")[:-1])
    reply = said(row, "assistant")[-1]
    reward = find(environment).grade(reply, example.truth, example.score_options).scores["reward"]
    assert reward == pytest.approx(1, abs=0.02)  # an answer's boxes are rounded to whole numbers


@pytest.mark.parametrize("question", ["tree", "count", "parents"])
def test_every_region_of_curves_is_filled_once(question):
    example, episode = worked(CURVES, BOTH | {"question": question, "difficulty": 2, "max_size": 384})
    results = "\n".join(call.text for call in episode.calls)
    assert list(map(int, re.findall(r"got number (\d+)", results))) == [*range(1, example.info["curve_count"] + 1)]
    assert "before" not in results and "stroke" not in results


def test_the_fills_around_dots_give_the_answer():
    for example in find(CURVES).examples(**BOTH | {"question": "same_region", "size": 4}):
        (call,) = worked_episode(example, reasoning=False).calls
        assert ("filled before" in call.text) == ("yes" in example.answer.lower())
    for example in find(CURVES).examples(**BOTH | {"question": "depth", "size": 3}):
        results = "\n".join(call.text for call in worked_episode(example, reasoning=False).calls)
        assert results.count("got number") == example.truth + 1


@pytest.mark.parametrize("question", ["tree", "depth", "same_region"])
def test_curves_are_zoomed_on_if_there_is_no_fill(question):
    _, episode = worked(CURVES, SMALL | {"tools": "zoom", "question": question, "max_tool_calls": 2})
    assert 1 <= len(episode.calls) <= 2 and all(call.is_good and call.box for call in episode.calls)


@pytest.mark.parametrize("box_format", ["xyxy_1000", "yxyx_1000", "xyxy_pixels"])
def test_the_zooms_show_every_object_in_any_frame(box_format):
    example, episode = worked(BOXES, SMALL | {"tools": "zoom", "box_format": box_format})
    assert example.truth
    for item in example.truth:
        left, top, right, bottom = (edge / 1000 for edge in item["bbox_2d"])
        x, y = (left + right) / 2, (top + bottom) / 2
        assert any(call.box[0] < x < call.box[2] and call.box[1] < y < call.box[3] for call in episode.calls)


def test_datasets_reads_calls_as_objects_and_the_card_counts_every_picture(tmp_path):
    from datasets import load_dataset

    (row,) = export(tmp_path / "out", CURVES, "-a", BOTH)
    loaded = load_dataset(str(tmp_path / "out"), split="eval", cache_dir=str(tmp_path / "cache"))[0]
    assert loaded["messages"] == row["messages"] and list(map(pixels, loaded["images"])) == pictures(row)
    assert list(loaded["messages"][1]["tool_calls"][0]["function"]["arguments"]) == ["points"]
    card = (tmp_path / "out/README.md").read_text()
    words = sum(len(content_text(message["content"]).split()) for message in row["messages"])
    least = words + len(row["tools"]) / 4 + sum(image.width * image.height / 28**2 for image in loaded["images"])
    assert least < int(re.search(r"max_length=(\d+)", card)[1]) < 3 * least and "assistant_only_loss=True" in card


def test_in_a_mix_an_entry_without_tools_has_episodes_of_one_turn(tmp_path):
    arguments = {"source": "builtin", "size": 1, "subset": "eval", "tools": ["zoom"]}
    rows = {row["entry"]: row for row in export(tmp_path, "smoke", "-a", arguments)}
    plain = rows.pop("blind-cartographer")
    assert (len(said(plain, "assistant")), plain["images"], plain["tools"]) == (1, [], None)
    assert len(rows) == 2 and all(len(row["images"]) > 1 and row["tools"] for row in rows.values())


def tool_run(folder, style, rollouts=1):
    arguments = BOTH | {"tool_style": style}
    turns = [zoom(0, 0, 500, 500), Asked("image_zoom_in_tool", "{broken")], [fill((5, 5))]
    model = ToolUser(find(CURVES).examples(**arguments), *turns, style=style, reasoning_content="Hm.")
    evaluate(model, CURVES, folder, arguments=arguments, rollouts=rollouts, report=False)
    return model


@pytest.mark.parametrize("style", ["native", "text"])
def test_a_models_own_episode_is_kept_once_with_its_reasoning_and_its_bad_call(tmp_path, style):
    model = tool_run(tmp_path / "run", style, rollouts=2)
    (row,) = export(tmp_path / "out", "--from-run", tmp_path / "run", "--keep", "passed")
    assert pictures(row) == model.seen[row["id"]] and len(row["images"]) == 3
    assert [one["role"] for one in row["messages"][:-1]] == [one["role"] for one in model.conversations[row["id"]]]
    assert said(row, "assistant")[0].startswith("<think>\nHm.\n</think>\nLet me look.")
    assert "Error: The call is not valid JSON" in "".join(said(row, "tool") + said(row, "user"))


@pytest.mark.parametrize("style", ["native", "text"])
def test_an_own_episode_has_no_call_past_the_limit_and_loads_despite_an_absurd_one(tmp_path, style):
    from datasets import load_dataset

    arguments = BOTH | {"tool_style": style, "max_tool_calls": 2}
    (example,) = find(CURVES).examples(**arguments)
    allowed, late = [zoom(0, 0, 10**30, 500), fill((5, 5))], [zoom(0, 0, 500, 500)] * 3

    def model(messages):
        return calling(allowed + late, style) if len(messages) == 1 else calling(late, style, example.answer)

    evaluate(model, CURVES, tmp_path / "run", arguments=arguments, report=False)
    export(tmp_path / "out", "--from-run", tmp_path / "run", "--keep", "passed")
    (row,) = load_dataset(str(tmp_path / "out"), split="train", cache_dir=str(tmp_path / "cache"))
    made = [len(message.get("tool_calls", ())) for message in row["messages"] if message["role"] == "assistant"]
    assert made == [2 if style == "native" else 0, 0] and len(said(row, "tool")) == made[0]
    assert said(row, "assistant") == [calling(allowed, style)["content"], example.answer]


def test_a_failed_example_gets_a_worked_episode(tmp_path):
    evaluate(lambda _: "No idea.", CURVES, tmp_path / "run", arguments=BOTH, report=False)
    (row,) = export(tmp_path / "out", "--from-run", tmp_path / "run", "--keep", "failed")
    assert "got number 1" in said(row, "tool")[0] and "No idea." not in said(row, "assistant")


@pytest.mark.parametrize(
    ("export_format", "advice", "change"),
    [("hf", '"tools": []', {"tools": []}), ("trl", 'tool_style="native"', {"tool_style": "native"})],
)
def test_the_advice_works_where_a_format_cannot_hold_the_tools_of_a_run(
    tmp_path, capsys, export_format, advice, change
):
    evaluate(lambda _: "No idea.", CURVES, tmp_path / "run", arguments=BOTH | {"tool_style": "text"}, report=False)
    flags = "--from-run", tmp_path / "run", "--keep", "failed", "--format", export_format, "-o", tmp_path / "out"
    visgeo("export", *flags, status=1)
    assert advice in capsys.readouterr().err
    assert "Wrote 1 train rows" in visgeo("export", *flags, "-a", change)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"tools": None}, "fit only the tools"),
        ({"tool_style": "text"}, "fit only"),
        ({"max_tool_calls": 1}, "other results"),
    ],
)
def test_own_episodes_refuse_other_tools(tmp_path, capsys, change, words):
    tool_run(tmp_path / "run", "native")
    assert not export(tmp_path / "out", "--from-run", tmp_path / "run", "--keep", "passed", "-a", change, status=1)
    assert words in capsys.readouterr().err
