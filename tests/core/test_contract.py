"""What every installed environment promises. A new one is tested as soon as it is installed."""

import importlib
import json
import sys
from functools import cache
from importlib.metadata import entry_points

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.commands import figures, run, saved_rows, vf_eval, visgeo
from tests.support.saved_runs import true_reply
from tests.support.server import serve
from visgeo import images
from visgeo.benchmark import ENTRY_POINT_GROUP, find, installed

pytestmark = pytest.mark.parametrize("name", installed())

FRAGMENTS = [
    *"{}[](),:\"'01 \n-\\",
    "<answer>",
    "</answer>",
    "<think>",
    "</think>",
    "\\boxed{",
    "```",
    '"bbox_2d":',
    '"label":',
    "<box>",
    "1e999",
]


def package(name):
    return importlib.import_module(entry_points(group=ENTRY_POINT_GROUP)[name].module.partition(".")[0])


def builtin(name, **arguments):
    return package(name).examples(source="builtin", **arguments)


@cache
def _first_example(name):
    return builtin(name)[0]


def test_true_answers_score_one(name):
    benchmark = find(name)
    for example in builtin(name, size=150):
        scores = package(name).score(true_reply(example), example.truth, **example.score_options)
        assert scores["reward"] == scores[benchmark.pass_metric] == 1
        assert set(scores) == {"reward", *benchmark.weights(example.score_options)}


@given(reply=st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))
def test_any_reply_gives_scores_in_range_that_add_up(name, reply):
    benchmark = find(name)
    example = _first_example(name)
    scores = benchmark.score(reply, example.truth, **example.score_options)
    assert all(type(value) is float and 0 <= value <= 1 for value in scores.values())
    weights = benchmark.weights(example.score_options)
    assert scores["reward"] == sum(scores[metric] * weight for metric, weight in weights.items())


def test_only_the_last_assistant_message_outside_reasoning_counts(name):
    example = _first_example(name)
    right = true_reply(example)

    def reward(reply, **options):
        return package(name).score(reply, example.truth, **example.score_options | options)["reward"]

    parts = [{"type": "text", "text": right[:5]}, {"type": "text", "text": right[5:]}]
    assert reward([{"role": "assistant", "content": parts}, {"role": "user", "content": "thanks"}]) == 1
    assert reward(f"<think>no</think><|begin_of_box|>{right}<|end_of_box|><|im_end|>") == 1
    assert reward(f"hm</think>{right}", starts_in_think=True) == 1
    assert reward(right, starts_in_think=True) == 0
    for hidden in (f"<think>{right}", f"<think>{right}</think>", f"{right}</think>", None, [], example.question.text):
        assert reward(hidden) == 0
    assert reward([{"role": "assistant", "content": None, "reasoning_content": right}]) == 0
    assert reward([{"role": "assistant", "content": right}, {"role": "assistant", "content": "pass"}]) == 0


def test_a_reply_past_the_length_limit_scores_zero_and_says_why(name, caplog):
    example = _first_example(name)
    at_limit = true_reply(example).rjust(2_000_000)
    assert package(name).score(at_limit, example.truth, **example.score_options)["reward"] == 1
    assert not any(package(name).score(" " + at_limit, example.truth, **example.score_options).values())
    assert "2,000,000 characters" in caplog.text


def test_bad_truth_and_options_raise(name):
    example = _first_example(name)
    with pytest.raises(ValueError):
        package(name).score("", "no such truth")
    with pytest.raises(ValueError, match="starts_in_think"):
        package(name).score("", example.truth, starts_in_think="false")


def test_scoring_loads_no_framework(name):
    example = _first_example(name)
    program = (
        f"import sys, {package(name).__name__} as env; env.score({true_reply(example)!r}, {example.truth!r});"
        "print(sorted({'verifiers', 'datasets', 'pyarrow', 'pydantic'} & set(sys.modules)))"
    )
    assert run(sys.executable, "-c", program).stdout.strip() == "[]"


def test_examples_say_where_they_came_from(name):
    example = builtin(name, system_prompt="Be brief.")[0]
    assert example.info.items() >= {"id": example.id, "environment": name, "source": "builtin"}.items()
    assert example.info["revision"] and example.info["scoring_version"] == find(name).scoring_version
    assert json.loads(json.dumps(example.info)) == example.info
    system, user = example.messages()
    assert system == {"role": "system", "content": "Be brief."} and user["role"] == "user"
    if example.image is not None:
        assert example.image.mode == "RGB"
        assert images.from_data_url(user["content"][0]["image_url"]["url"]).tobytes() == example.image.tobytes()


def test_train_and_eval_share_nothing(name):
    evaluation, train = (builtin(name, subset=subset) for subset in ("eval", "train"))
    ids = [example.id for examples in (evaluation, train) for example in examples]
    assert len(evaluation) and len(train) and len(set(ids)) == len(ids)


def test_an_example_does_not_depend_on_order_or_size(name):
    few, many = builtin(name, size=3), builtin(name, size=30)
    assert len(few) == 3 and len(few[1:]) == 2
    _ = many[1].messages()
    assert (few[-1].messages(), few[-1].info) == (many[2].messages(), many[2].info)
    with pytest.raises(IndexError):
        few[3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sede": 1}, "Did you mean 'seed'"),
        ({"size": 0}, "size=0"),
        ({"size": True}, "not a switch"),
        ({"subset": "test"}, "subset"),
        ({"source": "no/such/place"}, "does not exist"),
        ({"source": "builtin", "revision": "abc"}, "Give only one"),
    ],
)
def test_bad_arguments_are_refused_in_one_line(name, arguments, message):
    with pytest.raises(ValueError, match=message) as refusal:
        package(name).examples(**{"source": "builtin"} | arguments)
    assert "\n" not in str(refusal.value)


def test_the_parser_agrees_with_score(name):
    import verifiers as vf

    environment = package(name).load_environment(source="builtin")
    assert isinstance(environment, vf.SingleTurnEnv)
    right = true_reply(_first_example(name))
    assert environment.parser.parse_answer([{"role": "assistant", "content": right}]) is not None
    assert environment.parser.parse_answer(f"<think>{right}") is None


def test_vf_eval_saves_known_rewards_and_the_report_reads_them(name, tmp_path):
    examples = list(builtin(name, size=3))
    replies = dict(
        zip(
            (json.dumps(one.messages()[-1]["content"], sort_keys=True) for one in examples),
            (true_reply(examples[0]), true_reply(examples[1]), "No idea."),
            strict=True,
        )
    )

    def respond(request):
        assert (request.image is None) == (examples[0].image is None)
        return replies[json.dumps(request.body["messages"][-1]["content"], sort_keys=True)]

    with serve(respond) as server:
        folder = vf_eval(name, tmp_path, {"source": "builtin"}, model="test", url=server.url, n=3, r=2)
    rows = saved_rows(folder)
    assert [row["reward"] for row in rows] == [1, 1, 1, 1, 0, 0]
    assert all(row["info"].items() >= examples[row["example_id"]].info.items() for row in rows)
    (report,) = figures(folder)
    assert report["metrics"]["reward"]["mean"] == pytest.approx(2 / 3)
    assert report["counts"] == {
        "rollouts": 6,
        "examples": 3,
        "answered": 4,
        "unreadable": 2,
        "cut_off": 0,
        "api_error": 0,
    }
    assert report["tokens"] == {"input": 66, "output": 42}
    visgeo("report", folder, "-o", tmp_path / "report.html")
    assert "No idea." in (tmp_path / "report.html").read_text()


def test_the_baseline_beats_the_blind_floor(name, tmp_path):
    count = 6 if _first_example(name).image else 60
    for model in ("baseline", "baseline-blind"):
        vf_eval(name, tmp_path / model, {"source": "builtin", "starts_in_think": True}, model=model, n=count)
    seeing, blind = figures(tmp_path)
    assert blind["counts"]["answered"] == count
    assert blind["metrics"]["reward"]["mean"] == pytest.approx(blind["blind_floor"]["mean"])
    assert seeing["metrics"]["reward"]["mean"] > blind["blind_floor"]["mean"] + 0.1


def test_an_export_reads_back_to_the_same_examples(name, tmp_path):
    arguments = {"source": "builtin", "size": 2, "train_size": 1, "system_prompt": "Look."}
    visgeo("export", name, "-a", arguments, "-o", tmp_path, "-j", 1)
    for subset in ("eval", "train"):
        made, read = (package(name).examples(subset, **given) for given in (arguments, {"source": tmp_path}))
        assert [(one.id, one.truth, one.info, one.messages()) for one in read] == [
            (one.id, one.truth, one.info, one.messages()) for one in made
        ]


def test_preview_list_and_check(name, tmp_path):
    visgeo("preview", name, "-a", {"source": "builtin"}, "-n", 2, "-o", tmp_path / "sheet.png")
    assert images.as_seen(tmp_path / "sheet.png").entropy() > 1.6
    assert all(argument in visgeo("list", name) for argument in ("source", "seed", "starts_in_think"))
    assert "0 error(s)" in visgeo("check", name, "-a", {"source": "builtin"})
