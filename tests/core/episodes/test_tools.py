"""The rules of an episode with tools, and what a zoom shows."""

import json
import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from tests.support import data
from tests.support.tool_models import ToolUser, fill, pictures_in, pixels, play, zoom
from visgeo.benchmark import find
from visgeo.episodes import Episode
from visgeo.episodes.calls import Asked, calling
from visgeo.episodes.results import USED_UP
from visgeo.examples import Question
from visgeo.export.writing import export
from visgeo.images import as_seen

BOXES, CURVES = "object-detection-vl", "curvebench-hard"
ZOOM = "image_zoom_in_tool"
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
TAGGED = calling([zoom(0, 0, 500, 500)], "text")["content"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A picture whose top right quarter is red, with green in its own lower left. Below lie stripes a pixel wide."""
    image = np.full((640, 1280, 3), 255, np.uint8)
    image[:320, 640:] = RED
    image[160:320, 640:960] = GREEN
    image[320:, :640:2] = 0
    folder = tmp_path_factory.mktemp("photo")
    data.write(folder / "a.png", Image.fromarray(image))
    row = {"image": "a.png", "objects": [{"bbox_2d": [500, 0, 1000, 500], "label": "wall"}]}
    path = data.write(folder / "boxes.jsonl", row)
    return {"source": str(path), "truth_format": "xyxy_1000", "evaluate_on": "all", "max_size": 128}


@pytest.fixture(scope="module")
def example_with(source):
    @cache
    def example(tools=("zoom",), **arguments):
        return find(BOXES).examples(**source, tools=list(tools), **arguments)[0]

    return example


def shown(episode, call):
    result = episode.call(*call)
    assert result.is_good, result.text
    return as_seen(result.picture)


def colours(picture):
    """Of the middles of its quarters, in reading order."""
    return [picture.getpixel((picture.width * x // 4, picture.height * y // 4)) for y in (1, 3) for x in (1, 3)]


@pytest.mark.parametrize(
    ("box_format", "top_right", "lower_left"),
    [
        ("xyxy_1000", [500, 0, 1000, 500], [0, 500, 500, 1000]),
        ("yxyx_1000", [0, 500, 500, 1000], [500, 0, 1000, 500]),
        ("xyxy_unit", [0.5, 0, 1, 0.5], [0, 0.5, 0.5, 1]),
        ("xyxy_pixels", [64, 0, 128, 32], [0, 32, 64, 64]),
    ],
)
def test_a_zoom_reads_its_box_as_box_format_says_on_the_picture_that_it_names(
    example_with, box_format, top_right, lower_left
):
    episode = Episode.of(example_with(box_format=box_format))
    first = shown(episode, zoom(*top_right, label="wall"))
    assert first.size == (128, 64) and colours(first) == [RED, RED, GREEN, RED]
    assert colours(shown(episode, zoom(*lower_left, img_idx=1))) == [GREEN] * 4
    assert pixels(shown(episode, zoom(*top_right, img_idx=0))) == pixels(first)
    assert [call.box for call in episode.calls[:2]] == [[0.5, 0, 1, 0.5], [0.5, 0.25, 0.75, 0.5]]
    assert json.loads(episode.calls[0].text.split("the part ")[1].split(" of")[0]) == top_right


def test_a_zoom_shows_what_shrinking_lost(example_with):
    example = example_with()
    assert np.ptp(np.asarray(example.image)[40:60, 10:50]) < 10
    assert np.ptp(np.asarray(shown(Episode.of(example), zoom(100, 700, 200, 800)))) == 255


def test_a_zoom_on_a_users_drawing_cuts_from_the_original(tmp_path):
    data.write(tmp_path / "drawings/a.png", data.circles(width=2, scale=4))
    rows = [data.curve_rows({"maze": 1})[0] | {"image": data.image_cell(data.circles(width=2, scale=4))}]
    for path in (tmp_path / "drawings", data.write_parquet(tmp_path / "table/test.parquet", rows)):
        example = find(CURVES).examples(source=path, max_size=200, tools="zoom")[0]
        assert np.asarray(example.image).min() > 100
        assert np.asarray(shown(Episode.of(example), zoom(20, 450, 120, 550))).min() < 20


@settings(max_examples=30)
@given(st.lists(st.floats(-1000, 2000), min_size=4, max_size=4), st.integers(1, 3))
def test_no_zoom_is_larger_than_the_first_picture_or_a_sliver(example_with, numbers, depth):
    episode = Episode.of(example_with())
    box = [*np.minimum(numbers[:2], numbers[2:]).tolist(), *np.maximum(numbers[:2], numbers[2:]).tolist()]
    for index in range(depth):
        call = episode.call(*zoom(*box, img_idx=index))
        if call.is_good:
            width, height = as_seen(call.picture).size
            assert 32 <= width <= 128 and 32 <= height <= 64 and (width == 128 or height == 64)


def dot_at_the_middle(picture):
    ImageDraw.Draw(picture).circle((picture.width / 2, picture.height / 2), picture.width / 20, BLUE)
    return picture


def pose_with_a_dot(scene):
    return Question(
        "Where?",
        scene.truth,
        picture=lambda: dot_at_the_middle(scene.image),
        marks=lambda: [[64, 32]],
        unmarked=lambda: scene.image,
        paint_marks=dot_at_the_middle,
    )


def test_a_posed_question_gets_the_original_and_its_marks_even_after_prefetching(source):
    marked = replace(find(BOXES).default_question, name="dot", pose=pose_with_a_dot)
    examples = replace(find(BOXES), other_questions=(marked,)).examples(**source, question="dot", tools=["zoom"])
    prefetched = examples[0]
    prefetched.use_drawn(pickle.loads(pickle.dumps(examples[0].draw())))
    own, other = (shown(Episode.of(example), zoom(450, 500, 500, 650)) for example in (examples[0], prefetched))
    assert pixels(own) == pixels(other) and own.getpixel((30, 5)) == BLUE
    assert np.ptp(np.asarray(own)[50:, :20]) > 150  # the stripes


@pytest.mark.parametrize(
    ("name", "arguments", "why"),
    [
        (ZOOM, {"bbox_2d": [500, 500, 100, 100]}, "reversed"),
        (ZOOM, {"bbox_2d": [5, 5, 5, 9]}, "empty"),
        (ZOOM, {"bbox_2d": [0, 0, 1e9, 1e9]}, "does not lie on the picture"),
        (ZOOM, {"bbox_2d": [1000, 0, 1100, 50]}, "[0, 0, 1000, 1000]"),
        (ZOOM, {"bbox_2d": [0, 0, 10**400, 5]}, "four numbers"),
        (ZOOM, '{"bbox_2d": [0, 0, NaN, 1e999]}', "four numbers"),
        (ZOOM, {"bbox_2d": [False, False, True, True]}, "four numbers"),
        (ZOOM, {}, "four numbers"),
        (ZOOM, {"bbox_2d": [0, 0, 9, 9], "img_idx": 1}, "from 0 to 0"),
        (ZOOM, {"bbox_2d": [0, 0, 9, 9], "img_idx": -1}, "from 0 to 0"),
        (ZOOM, {"bbox_2d": [0, 0, 9, 9], "img_idx": [0]}, "from 0 to 0"),
        (ZOOM, '{"bbox_2d": [0, 0', "not valid JSON"),
        (ZOOM, "[" * 9000, "not valid JSON"),
        (ZOOM, {"bbox_2d": [1] * 100_000}, "longer than"),
        (ZOOM, [0, 0, 9, 9], "must be a JSON object"),
        (ZOOM, None, "must be a JSON object"),
        ("fill_regions", {"points": [[1, 1]]}, f"no tool 'fill_regions'. You can call {ZOOM}."),
        ("\ud800" * 5000, {}, "no tool"),
        (None, {}, 'no "name"'),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_call_that_makes_no_sense_gets_a_line_and_counts(example_with, name, arguments, why):
    episode = Episode.of(example_with())
    (answer,) = episode.advance(calling([Asked(name, arguments)], "native"))
    assert answer["role"] == "tool" and why in answer["content"] and len(answer["content"].encode()) < 250
    assert "\n" not in answer["content"] and episode.metrics == {"tool_calls": 1, "bad_tool_calls": 1}


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5) | st.just(ZOOM),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["id", "function", "name", "arguments", "bbox_2d", "img_idx"]), inner)
    ),
    max_leaves=8,
)


@pytest.mark.slow
@given(st.lists(JSON, min_size=1, max_size=2))
def test_no_call_is_an_error_of_ours(example_with, entries):
    tagged = "".join(f"<tool_call>{json.dumps(entry)}</tool_call>" for entry in entries)
    for message in ({"tool_calls": entries}, {"content": tagged}):
        episode = Episode.of(example_with(tool_style="text"))
        assert episode.advance(message) and len(episode.calls) == len(entries)


def test_arguments_that_a_server_gives_as_text_are_read(example_with):
    episode = Episode.of(example_with())
    assert episode.call(ZOOM, {"bbox_2d": "[500, 0, 1100, 500]", "img_idx": "0"}).box == [0.5, 0, 1, 0.5]


def test_each_call_gets_a_text_message_and_the_pictures_follow_in_one(example_with):
    episode = Episode.of(example_with())
    message = calling([zoom(0, 0, 500, 500), zoom(), zoom(500, 0, 1000, 500)], "native")
    answers = episode.advance(message)
    assert [answer["role"] for answer in answers] == ["tool"] * 3 + ["user"]
    assert [(answer["tool_call_id"], answer["content"][:9]) for answer in answers[:3]] == [
        *(("call_1", "Picture 1"), ("call_2", "Error: bb"), ("call_3", "Picture 2"))
    ]
    assert [colours(picture)[0] for picture in pictures_in(answers)] == [WHITE, RED]
    assert episode.messages[1] is message and not episode.is_over


@pytest.mark.parametrize("style", ["native", "text"])
def test_after_its_last_call_the_model_is_told_so_and_gets_one_more_turn(example_with, style):
    example = example_with(max_tool_calls=3, tool_style=style)
    call = zoom(0, 0, 500, 500)
    episode = play(example, ToolUser([example], [call], [call] * 2000, [call], [call], style=style))
    assert [len(exchange.calls) for exchange in episode.exchanges] == [1, 2, 0]
    assert [USED_UP in call.text for call in episode.calls] == [False, False, True]
    assert len(pictures_in(episode.messages)) == 4 and episode.messages[-1]["role"] == "assistant"
    roles = [message["role"] for message in episode.messages]
    assert roles.count("tool") == (2001 if style == "native" else 0)


def test_single_calls_count_against_the_same_limit(example_with):
    episode = Episode.of(example_with(max_tool_calls=2))
    calls = [episode.call(*zoom(0, 0, 500, 500)) for _ in range(3)]
    assert [bool(call.picture) for call in calls] == [True, True, False] and calls[2].text == USED_UP
    assert episode.metrics == {"tool_calls": 2, "bad_tool_calls": 0}


@pytest.mark.parametrize(
    ("text", "starts_in_think", "good", "bad"),
    [
        (f"Let me see. {TAGGED}\n{TAGGED}", False, 2, 0),
        (f"<think>{TAGGED}</think>done", False, 0, 0),
        (f"<think>{TAGGED}", False, 0, 0),
        (f"{TAGGED}</think>done", False, 0, 0),
        (f"<think>a</think>{TAGGED}<think>{TAGGED}</think>{TAGGED}", False, 2, 0),
        (TAGGED, True, 0, 0),
        (f"{TAGGED}</think>{TAGGED}", True, 1, 0),
        (TAGGED.removesuffix("</tool_call>"), False, 1, 0),
        ("I need no <tool_call> here. <answer>[]</answer>", False, 0, 0),
        ('<tool_call>{"name": </tool_call><tool_call>zoom</tool_call>', False, 0, 2),
        ("<tool_call>" * 50_000, False, 0, 0),
    ],
    ids=range(11),
)
def test_a_call_in_text_counts_outside_reasoning(example_with, text, starts_in_think, good, bad):
    episode = Episode.of(example_with(tool_style="text", starts_in_think=starts_in_think))
    answers = episode.advance({"role": "assistant", "content": text})
    assert episode.metrics == {"tool_calls": good + bad, "bad_tool_calls": bad}
    assert [answer["role"] for answer in answers] == ["user"] * bool(good + bad)


def test_text_is_all_answer_once_a_server_has_split_the_reasoning_off(example_with):
    episode = Episode.of(example_with(tool_style="text", starts_in_think=True))
    assert episode.advance({"role": "assistant", "content": TAGGED, "reasoning_content": "Hm."})


def test_only_the_text_style_changes_the_prompt_or_reads_calls_in_text(example_with):
    plain, native, text = example_with(tools=()), example_with(), example_with(tool_style="text")
    assert plain.tools == [] and native.tools == text.tools == Episode.of(native).native_tools
    assert [(tool["type"], tool["function"]["name"]) for tool in native.tools] == [("function", ZOOM)]
    assert plain.messages() == native.messages() and plain.info == native.info == text.info
    described = text.messages()[0]["content"][1]["text"]
    assert described.startswith(plain.question.text) and json.dumps(text.tools[0]["function"]) in described
    assert Episode.of(text).native_tools == []
    assert not Episode.of(native).advance({"role": "assistant", "content": TAGGED})
    assert not Episode.of(plain).advance(calling([fill((1, 1))], "native"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "question"), [(name, one) for name in (BOXES, CURVES) for one in find(name).questions]
)
def test_every_question_takes_every_tool_also_after_prefetching(name, question):
    tools = find(name).config.TOOLS
    examples = find(name).examples(source="builtin", size=1, question=question, tools=list(tools))
    own, prefetched = examples[0], examples[0]
    prefetched.use_drawn(own.draw())
    calls = [zoom(200, 200, 700, 700)]
    if "fill" in tools:
        calls.insert(0, fill(*((100 * step, 500) for step in range(1, 9))))
    first, second = (play(example, ToolUser([example], calls)) for example in (own, prefetched))
    assert first.messages == second.messages and first.metrics == {"tool_calls": len(calls), "bad_tool_calls": 0}
    assert find(name).grade(first.messages, own.truth, own.score_options).scores["reward"] == pytest.approx(1, abs=0.02)


def test_an_export_takes_tools_with_a_warning(tmp_path, source, caplog):
    export(find(BOXES), source | {"subset": "eval"}, tmp_path, "hf")
    example = find(BOXES).examples(source=tmp_path, tools=["zoom"])[0]
    assert colours(shown(Episode.of(example), zoom(500, 0, 1000, 500))) == [RED, RED, GREEN, RED]
    assert "can't show what shrinking lost" in caplog.text


def test_bad_arguments_are_refused(example_with):
    for arguments, cause in (
        ({"tools": ("fill",)}, "no tool 'fill'. Choose from: zoom"),
        ({"max_tool_calls": 0}, "max_tool_calls=0"),
        ({"tool_style": "xml"}, "'native' or 'text'"),
    ):
        with pytest.raises(ValueError, match=cause):
            example_with(**arguments)
    with pytest.raises(ValueError, match="Unknown argument 'tools'"):
        find("blind-cartographer").examples(tools=["zoom"])
    assert find(CURVES).config.parse({"tools": ["fill", "zoom", "fill"]}).given() == {"tools": ["zoom", "fill"]}
