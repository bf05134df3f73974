"""What an environment supplies: where its scenes come from, and the questions that can be asked of them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

from PIL import Image

from visgeo.answers import Reply, last_assistant_message, reply_text, split_off_reasoning
from visgeo.benchmark.causes import COMMON_DIAGNOSIS, Diagnosis
from visgeo.benchmark.loading import LoadedBenchmark, load_benchmark
from visgeo.benchmark.questions import ForcedChoice, Options, QuestionType, ResultsReader
from visgeo.config import Config, QuestionConfig, Role
from visgeo.episodes.plans import Plan, plain_plan
from visgeo.errors import Problems, VisgeoError, brief, suggestion
from visgeo.examples import Data, Example, Examples
from visgeo.rollouts import BlindReply, options_for_reply, without_open_reasoning
from visgeo.view import View

# These fields of a Benchmark describe its default question, and a QuestionType has them too.
_OF_THE_DEFAULT_QUESTION = (
    *("summary", "score", "weights", "pass_metric", "parse", "true_reply", "baseline", "blind_reply"),
    *("view", "xml_answer", "read_logprobs", "forced_choice", "answer", "trace"),
    *("vote", "read_results", "diagnosis", "plan", "blind_reply_to"),
)


class Grade(NamedTuple):
    """How good a reply is."""

    scores: dict[str, float]  # `reward`, and every metric
    readable: bool  # whether it holds an answer at all


@cache
def _options_of(score: Callable[..., Any]) -> frozenset[str] | None:
    """The names of the options that `score` takes, or None if it takes any."""
    parameters = inspect.signature(score).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return None
    return frozenset(parameters)


def _check_questions(questions: Sequence[QuestionType], config: type[Config]) -> None:
    """Raises for a mistake in an environment's list of questions."""
    default, *others = questions
    names = [question.name for question in questions]
    if len(set(names)) < len(names):
        raise VisgeoError(f"Two questions have one name, among {', '.join(names)}. Give each its own.")
    if others and not issubclass(config, QuestionConfig):
        raise VisgeoError(f"{config.__name__} has no argument that picks a question. Give it the base QuestionConfig.")
    if issubclass(config, QuestionConfig) and config.default_question() != default.name:
        raise VisgeoError(f"The default question is {config.default_question()!r}. List it first.")
    for question in others:
        if question.pose is None and question.load is None:
            raise VisgeoError(f"The question {question.name!r} is not the default one. Give it a pose or a load.")


def _text_and_options(reply: Reply, options: Options) -> tuple[str, Options]:
    """The text to grade, and its options, which differ if a server has split the reasoning off."""
    if isinstance(reply, str):
        return reply, options
    return reply_text(reply), options_for_reply(options, split_off_reasoning(last_assistant_message(reply)))


@dataclass(frozen=True)
class Benchmark:
    """An environment. The fields that a `QuestionType` has too describe its default question.

    Attributes:
        name: What users call it, such as "curvebench-hard".
        config: The class whose fields are its arguments.
        load: Gives the eval and train scenes for such arguments, each as the default question asks of it.
        scoring_version: Rises whenever the score of some reply can change.
        published: The arguments with which the `published` suite runs it.
        suites: For each built-in suite that it belongs to, the arguments of each of its entries.
        other_questions: What else can be asked of the scenes, through the argument `question`.
    """

    name: str
    summary: str
    config: type[Config]
    load: Callable[[Any, Problems], Data]
    score: Callable[..., dict[str, float]]
    scoring_version: int
    weights: Callable[[Options], dict[str, float]]
    pass_metric: str
    parse: Callable[[str, Options], str | None]
    true_reply: Callable[[Any, Options], str]
    baseline: Callable[[str, Image.Image | None], str]
    blind_reply: Callable[[Examples], str]
    view: type[View] = View
    xml_answer: bool = False
    read_logprobs: Callable[[Sequence[Mapping[str, Any]], Options], dict[str, float]] | None = None
    forced_choice: ForcedChoice | None = None
    published: Options | None = field(default=None, compare=False)
    answer: Callable[[Any, Options], str] | None = None
    trace: Callable[[Example], str] | None = None
    suites: Mapping[str, Sequence[Options]] = field(default_factory=dict, compare=False)
    other_questions: tuple[QuestionType, ...] = ()
    vote: Callable[[str, Options], str | None] | None = None
    read_results: ResultsReader | None = None
    diagnosis: Diagnosis = COMMON_DIAGNOSIS
    plan: Plan = plain_plan
    blind_reply_to: Callable[[str], str | None] | None = None

    @classmethod
    def asking(cls, questions: Sequence[QuestionType], **fields: Any) -> Self:
        """A benchmark with these `questions`, of which the first is the default, and these other `fields`."""
        _check_questions(questions, fields["config"])
        default, *others = questions
        for name in _OF_THE_DEFAULT_QUESTION:
            fields[name] = getattr(default, name)
        benchmark = cls(**fields, other_questions=tuple(others))
        kept = vars(benchmark.default_question)
        for name, value in vars(default).items():
            if name != "name" and kept[name] != value:
                raise VisgeoError(f"The default question takes no {name}. Move it to the load or the config.")
        return benchmark

    @cached_property
    def default_question(self) -> QuestionType:
        """The question that is asked unless another is named."""
        name = self.config.default_question() if issubclass(self.config, QuestionConfig) else "default"
        return QuestionType(name=name, **{field: getattr(self, field) for field in _OF_THE_DEFAULT_QUESTION})

    @cached_property
    def questions(self) -> dict[str, QuestionType]:
        """Every question by its name, the default first."""
        return {question.name: question for question in (self.default_question, *self.other_questions)}

    def question_in(self, options: Options) -> QuestionType:
        """The question that an example's score `options` name."""
        if "question" not in options or not issubclass(self.config, QuestionConfig):
            return self.default_question
        name = options["question"]
        if not isinstance(name, str) or name not in self.questions:
            raise VisgeoError(f"{self.name} has no question {brief(name)}. {suggestion(str(name), self.questions)}")
        return self.questions[name]

    def entries_in(self, suite: str) -> Sequence[Options]:
        """The arguments of each entry that this environment has in the built-in `suite`."""
        if suite == "published" and self.published is not None:
            return [self.published]
        return self.suites.get(suite, ())

    @cached_property
    def _option_names(self) -> frozenset[str]:
        """The score options that any of the questions may have."""
        names = {"question", *self.config.SCORE_OPTIONS}
        for question in self.questions.values():
            names.update(_options_of(question.score) or ())
        return frozenset(names)

    def options_taken(self, options: Options) -> Options:
        """Score `options`, less those of the environment that their question's `score` has no use for."""
        question = self.question_in(options)
        if not issubclass(self.config, QuestionConfig):
            return options
        taken = _options_of(question.score)
        unused = {"question"} if taken is None else self._option_names - taken
        if unused.isdisjoint(options):
            return options
        return {name: value for name, value in options.items() if name not in unused}

    def scores_of(self, reply: Reply, truth: Any, options: Options) -> dict[str, float]:
        """The metrics of `reply`, under the question that `options` name."""
        text, options = _text_and_options(reply, options)
        return self.question_in(options).score(text, truth, **self.options_taken(options))

    def grade(self, reply: Reply, truth: Any, options: Options) -> Grade:
        """Grades a rollout. The runner and every adapter call this, so that all give the same score.

        Args:
            reply: The model's text, its message, or the messages of an episode, of which its last counts.
            truth: The example's truth.
            options: The example's score options.
        """
        scores = self.scores_of(reply, truth, options)
        return Grade(scores, any(scores.values()) or self.answer_in(reply, options) is not None)

    def answer_in(self, reply: Reply, options: Options) -> str | None:
        """The answer that `grade` reads in `reply`, in a standard spelling, or None if there is none."""
        text, options = _text_and_options(reply, options)
        return self.question_in(options).parse(text, options)

    def with_defaults(self, options: Options) -> dict[str, Any]:
        """Saved score `options`, with the default of any that has been added since."""
        return self.config.defaults(Role.SCORE) | dict(options)

    def scored_blind(self, blind: BlindReply, truth: Any, options: Options, prompt: str = "") -> BlindReply:
        """`blind` with the reward that its reply earns on one example, whose text is `prompt`."""
        if blind.reply is None:
            return blind
        reply = self.question_in(options).blind_for(prompt, blind.reply)
        scores = self.scores_of(reply, truth, without_open_reasoning(options))
        return BlindReply(reply=reply, reward=scores["reward"])

    def open(self, arguments: Options, problems: Problems | None = None) -> LoadedBenchmark:
        """Checks `arguments` and finds the data. Warnings go to `problems` or, without it, to the log."""
        collected = Problems() if problems is None else problems
        loaded = load_benchmark(self, self.config.parse(arguments), collected)
        collected.raise_errors()
        if not loaded.data.eval.count and not loaded.data.train().count:
            raise VisgeoError(f"{loaded.data.eval.origin.dataset} holds no example for these arguments.")
        if problems is None:
            collected.log_warnings()
        return loaded

    def open_for(self, subset: str, arguments: Options) -> LoadedBenchmark:
        """As `open`, for callers that take `subset` apart from the other `arguments`. Any `ids` are of that subset."""
        if arguments.get("ids"):
            return self.open({**arguments, "subset": subset})
        return self.open(arguments)

    def examples(self, subset: str = "eval", **arguments: Any) -> Examples:
        """The "eval" or "train" examples for these `arguments`."""
        return self.open_for(subset, arguments).examples(subset)
