"""What every question of every installed environment promises. A new one is tested as soon as it is registered."""

import importlib
import json
import sys
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import entry_points

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.commands import figures, run, saved_rows, vf_eval, visgeo
from tests.support.saved_runs import true_reply
from tests.support.server import serve
from visgeo import images
from visgeo.adapters import trl, verl
from visgeo.benchmark import ENTRY_POINT_GROUP, QuestionType, find, installed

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


@dataclass(frozen=True)
class Subject:
    """One question of one environment."""

    name: str
    question: QuestionType

    def __str__(self):
        return f"{self.name}-{self.question.name}"

    @property
    def is_default(self):
        return self.question is find(self.name).default_question

    @cached_property
    def package(self):
        return importlib.import_module(entry_points(group=ENTRY_POINT_GROUP)[self.name].module.partition(".")[0])

    @property
    def chosen(self):
        """The argument, and score option, that picks the question."""
        return {} if self.is_default else {"question": self.question.name}

    def arguments(self, **more):
        return {"source": "builtin"} | self.chosen | more

    def examples(self, **more):
        return self.package.examples(**self.arguments(**more))

    @cached_property
    def first(self):
        return self.examples()[0]


SUBJECTS = [Subject(name, question) for name in installed() for question in find(name).questions.values()]

of_every_question = pytest.mark.parametrize("subject", SUBJECTS, ids=str)
# These take seconds each, so `make test` runs them on the default questions alone.
of_every_question_slowly = pytest.mark.parametrize(
    "subject", [pytest.param(one, marks=[] if one.is_default else pytest.mark.slow) for one in SUBJECTS], ids=str
)


@of_every_question
def test_true_answers_score_one(subject):
    for example in subject.examples(size=150):
        scores = subject.package.score(true_reply(example), example.truth, **example.score_options)
        assert scores["reward"] == scores[subject.question.pass_metric] == 1
        assert set(scores) == {"reward", *subject.question.weights(example.score_options)}


@of_every_question
@given(reply=st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))
def test_any_reply_gives_scores_in_range_that_add_up(subject, reply):
    example = subject.first
    scores = subject.package.score(reply, example.truth, **example.score_options)
    assert all(type(value) is float and 0 <= value <= 1 for value in scores.values())
    weights = subject.question.weights(example.score_options)
    assert scores["reward"] == sum(scores[metric] * weight for metric, weight in weights.items())


@of_every_question
def test_only_the_last_assistant_message_outside_reasoning_counts(subject):
    example = subject.first
    right = true_reply(example)

    def reward(reply, **options):
        return subject.package.score(reply, example.truth, **example.score_options | options)["reward"]

    parts = [{"type": "text", "text": right[:5]}, {"type": "text", "text": right[5:]}]
    assert reward([{"role": "assistant", "content": parts}, {"role": "user", "content": "thanks"}]) == 1
    assert reward(f"<think>no</think><|begin_of_box|>{right}<|end_of_box|><|im_end|>") == 1
    assert reward(f"hm</think>{right}", starts_in_think=True) == 1
    assert reward(right, starts_in_think=True) == 0
    for hidden in (f"<think>{right}", f"<think>{right}</think>", f"{right}</think>", None, [], example.question.text):
        assert reward(hidden) == 0
    assert reward([{"role": "assistant", "content": None, "reasoning_content": right}]) == 0
    assert reward([{"role": "assistant", "content": right}, {"role": "assistant", "content": "pass"}]) == 0


@of_every_question
def test_a_reply_past_the_length_limit_scores_zero_and_says_why(subject, caplog):
    example = subject.first
    at_limit = true_reply(example).rjust(2_000_000)
    assert subject.package.score(at_limit, example.truth, **example.score_options)["reward"] == 1
    assert not any(subject.package.score(" " + at_limit, example.truth, **example.score_options).values())
    assert "2,000,000 characters" in caplog.text


@of_every_question
def test_bad_truth_and_options_raise(subject):
    example = subject.first
    with pytest.raises(ValueError):
        subject.package.score("", "no such truth", **subject.chosen)
    with pytest.raises(ValueError, match="starts_in_think"):
        subject.package.score("", example.truth, starts_in_think="false", **subject.chosen)


@of_every_question_slowly
def test_scoring_loads_no_framework(subject):
    example = subject.first
    heavy = {"verifiers", "datasets"} | ({"pyarrow", "pydantic"} if subject.is_default else set())
    program = (
        f"import sys, {subject.package.__name__} as env;"
        f"env.score({true_reply(example)!r}, {example.truth!r}, **{subject.chosen});"
        f"print(sorted({heavy} & set(sys.modules)))"
    )
    assert run(sys.executable, "-c", program).stdout.strip() == "[]"


@of_every_question
def test_examples_say_where_they_came_from(subject):
    example = subject.examples(system_prompt="Be brief.")[0]
    assert example.info.items() >= {"id": example.id, "environment": subject.name, "source": "builtin"}.items()
    assert example.info["revision"] and example.info["scoring_version"] == find(subject.name).scoring_version
    assert json.loads(json.dumps(example.info)) == example.info
    system, user = example.messages()
    assert system == {"role": "system", "content": "Be brief."} and user["role"] == "user"
    if example.image is not None:
        assert example.image.mode == "RGB"
        assert images.from_data_url(user["content"][0]["image_url"]["url"]).tobytes() == example.image.tobytes()


@of_every_question
def test_train_and_eval_share_nothing(subject):
    evaluation, train = (subject.examples(subset=subset) for subset in ("eval", "train"))
    ids = [example.id for examples in (evaluation, train) for example in examples]
    assert len(evaluation) and len(train) and len(set(ids)) == len(ids)


@of_every_question
def test_an_example_does_not_depend_on_order_or_size(subject):
    few, many = subject.examples(size=3), subject.examples(size=30)
    assert len(few) == 3 and len(few[1:]) == 2
    _ = many[1].messages()
    assert (few[-1].messages(), few[-1].info) == (many[2].messages(), many[2].info)
    with pytest.raises(IndexError):
        few[3]


@of_every_question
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
def test_bad_arguments_are_refused_in_one_line(subject, arguments, message):
    with pytest.raises(ValueError, match=message) as refusal:
        subject.package.examples(**subject.arguments() | arguments)
    assert "\n" not in str(refusal.value)


@of_every_question_slowly
def test_the_parser_agrees_with_score(subject):
    import verifiers as vf

    environment = subject.package.load_environment(**subject.arguments())
    assert isinstance(environment, vf.SingleTurnEnv)
    right = true_reply(subject.first)
    assert environment.parser.parse_answer([{"role": "assistant", "content": right}]) is not None
    assert environment.parser.parse_answer(f"<think>{right}") is None


@of_every_question_slowly
def test_vf_eval_saves_known_rewards_and_the_report_reads_them(subject, tmp_path):
    examples = list(subject.examples(size=3))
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
        folder = vf_eval(subject.name, tmp_path, subject.arguments(), model="test", url=server.url, n=3, r=2)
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


@of_every_question_slowly
def test_the_baseline_beats_the_blind_floor(subject, tmp_path):
    count = 6 if subject.first.image else 60
    for model in ("baseline", "baseline-blind"):
        vf_eval(subject.name, tmp_path / model, subject.arguments(starts_in_think=True), model=model, n=count)
    seeing, blind = figures(tmp_path)
    assert blind["counts"]["answered"] == count
    assert blind["metrics"]["reward"]["mean"] == pytest.approx(blind["blind_floor"]["mean"])
    assert seeing["metrics"]["reward"]["mean"] > blind["blind_floor"]["mean"] + 0.1


@of_every_question_slowly
def test_an_export_reads_back_to_the_same_examples(subject, tmp_path):
    arguments = subject.arguments(size=2, train_size=1, system_prompt="Look.")
    visgeo("export", subject.name, "-a", arguments, "-o", tmp_path, "-j", 1)
    for subset in ("eval", "train"):
        made, read = (subject.package.examples(subset, **given) for given in (arguments, {"source": tmp_path}))
        assert [(one.id, one.truth, one.info, one.messages()) for one in read] == [
            (one.id, one.truth, one.info, one.messages()) for one in made
        ]


@of_every_question_slowly
def test_preview_list_and_check(subject, tmp_path):
    visgeo("preview", subject.name, "-a", subject.arguments(), "-n", 2, "-o", tmp_path / "sheet.png")
    assert images.as_seen(tmp_path / "sheet.png").entropy() > 1.6
    assert all(argument in visgeo("list", subject.name) for argument in ("source", "seed", "starts_in_think"))
    assert "0 error(s)" in visgeo("check", subject.name, "-a", subject.arguments())


@of_every_question
def test_a_scene_has_one_id_under_every_question_but_is_other_data(subject):
    default = subject.package.examples(source="builtin", size=5)
    ids, default_ids = [one.id for one in subject.examples(size=5)], [one.id for one in default]
    if subject.question.load is None:
        assert ids == default_ids
    else:  # its scenes are its own, so no run of another question may be paired with them
        assert set(ids).isdisjoint(default_ids)
    for holder in (subject.first.score_options, subject.first.info["variant"]):
        assert holder.get("question") == subject.chosen.get("question")


@of_every_question
def test_trainers_get_the_same_reward(subject):
    example = subject.first
    row = trl.row(example)
    columns = {name: [row[name]] * 2 for name in ("benchmark", "truth", "score_options")}
    replies = [[{"role": "assistant", "content": text}] for text in (true_reply(example), "No idea.")]
    assert trl.reward(completions=replies, **columns) == [1, 0]
    assert verl.compute_score(subject.name, true_reply(example), row["truth"], row)["acc"] == 1
    for taught in (example.answer, example.worked_answer):
        assert subject.package.score(taught, example.truth, **example.score_options)["reward"] >= 0.95


@of_every_question_slowly
def test_it_is_run_reported_rescored_gated_and_exported(subject, tmp_path, no_charts):
    flags = "-a", subject.arguments(size=2), "-m", "baseline", "-o", tmp_path / "runs"
    visgeo("run", subject.name, *flags)
    assert (tmp_path / "runs/report.html").read_text().count('<article class="card"') == 2
    assert "can't be drawn" not in (tmp_path / "runs/report.html").read_text()
    visgeo("rescore", tmp_path / "runs", "-o", tmp_path / "again")
    visgeo("gate", tmp_path / "runs", "--reference", tmp_path / "scores.json", "--update")
    (entry,) = json.loads(visgeo("gate", tmp_path / "again", "--reference", tmp_path / "scores.json", "--json"))[
        "entries"
    ]
    assert entry["now"] == entry["before"] > 0
    for layout in ("sft", "trl", "verl"):
        keep = "--keep", "passed", "--keep", "failed", "--format", layout
        assert "2 train rows" in visgeo(
            "export", "--from-run", tmp_path / "runs", *keep, "-j", 1, "-o", tmp_path / layout
        )
