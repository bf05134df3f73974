"""A question type: one thing that can be asked of an environment's scenes, and how the answer is graded."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from PIL import Image

from visgeo.benchmark.causes import COMMON_DIAGNOSIS, Diagnosis
from visgeo.episodes.plans import Plan, plain_plan
from visgeo.errors import Problems
from visgeo.examples import Data, Example, Examples, Question
from visgeo.rollouts import Completion
from visgeo.view import View

if TYPE_CHECKING:
    from visgeo.benchmark.loading import LoadedBenchmark

Options = Mapping[str, Any]


class ForcedChoice(NamedTuple):
    """An answer that is one token of `options`, between `prefix` and `suffix`."""

    prefix: str
    options: tuple[str, ...]
    suffix: str


class Results(NamedTuple):
    """What a question makes of a detector's results."""

    completions: Mapping[str, Completion]  # for every example that is asked, by its id
    skipped: int  # results for pictures that are not asked


# It gets each result with its place in the file, the data, the examples that are asked, and the least confidence.
ResultsReader = Callable[[Iterable[tuple[str, Any]], "LoadedBenchmark", Examples, float], Results]


@dataclass(frozen=True, kw_only=True, eq=False)
class QuestionType:
    """One question. Its module, under an environment's `questions/`, calls it `QUESTION`.

    Attributes:
        name: Its value of the argument `question`.
        summary: What it asks, in a few words.
        pose: Gives its prompt, picture and truth for a scene, which it gets as an example of the default question.
            The default question has none, since the environment's `load` poses that.
        why_not: Says why it can't be asked of a scene, or gives None. Such a scene is left out, with a warning.
            Only other people's data is checked, since every generated scene must take every question.
        load: For a question with scenes of its own, this takes the place of the environment's `load` and of `pose`.
        defaults: For such a question, the arguments that differ from the environment's unless the user gives them.
        check: Raises if the other arguments, which it gets as their config, make no sense with this question.
        prompt_fields: What a user's own prompt can say with `${name}`. The default question's are on the config.
        needed_fields: Such a prompt must hold all the fields of one of these sets.
        score: Gives the metrics of a reply from the reply, the truth and the score options that it names.
        weights: Gives every metric with its weight, from the score options. `reward` is their weighted sum.
        pass_metric: The metric that is 1 when a reply is wholly right.
        parse: Gives the answer in a reply as text, or None if it holds none.
        true_reply: Gives a reply that scores 1, from the truth and the score options.
        answer: Gives the reply that a model should learn, if that is not `true_reply`.
        trace: Gives the reasoning that leads to that reply.
        plan: Gives the calls that a worked episode makes before that reply, if there are tools.
        baseline: Answers from the prompt's text and the picture alone.
        blind_reply: Gives the best constant reply, from train examples.
        blind_reply_to: Gives a blind reply that suits a prompt's text, as by its length, or None to keep the constant.
        view: Adds the question's own tables, figures and cards to reports, and draws its previews.
        diagnosis: Names the cause of a wrong answer, and the facts that findings look at.
        xml_answer: Whether the parser for `vf-eval` is an `XMLParser`.
        read_logprobs: Reads figures, such as a probability, from the log-probabilities of a reply's tokens.
        forced_choice: Lets a checkpoint answer in one forward pass.
        vote: Gives a text that is the same for replies with the same answer, or None for a reply with none. With it,
            a report scores the majority's answer. It is often `parse`. Leave it out where answers are never equal.
        read_results: Turns a detector's COCO results into replies, so that `--replies` takes such a file.
    """

    name: str
    summary: str
    pose: Callable[[Example], Question] | None = None
    why_not: Callable[[Example], str | None] | None = None
    load: Callable[[Any, Problems], Data] | None = None
    defaults: Options = field(default_factory=dict)
    check: Callable[[Any], None] | None = None
    prompt_fields: tuple[str, ...] = ()
    needed_fields: tuple[tuple[str, ...], ...] = ((),)
    score: Callable[..., dict[str, float]]
    weights: Callable[[Options], dict[str, float]]
    pass_metric: str
    parse: Callable[[str, Options], str | None]
    true_reply: Callable[[Any, Options], str]
    answer: Callable[[Any, Options], str] | None = None
    trace: Callable[[Example], str] | None = None
    plan: Plan = plain_plan
    baseline: Callable[[str, Image.Image | None], str]
    blind_reply: Callable[[Examples], str]
    blind_reply_to: Callable[[str], str | None] | None = None
    view: type[View] = View
    diagnosis: Diagnosis = COMMON_DIAGNOSIS
    xml_answer: bool = False
    read_logprobs: Callable[[Sequence[Mapping[str, Any]], Options], dict[str, float]] | None = None
    forced_choice: ForcedChoice | None = None
    vote: Callable[[str, Options], str | None] | None = None
    read_results: ResultsReader | None = None

    def blind_for(self, prompt: str, constant: str) -> str:
        """What the blind baseline answers to the text of `prompt`, if `constant` is the best constant reply."""
        if self.blind_reply_to is None:
            return constant
        return self.blind_reply_to(prompt) or constant


def questions_in(package: str, *modules: str) -> tuple[QuestionType, ...]:
    """The `QUESTION` of each of these `modules` of `package`."""
    return tuple(import_module(f"{package}.{module}").QUESTION for module in modules)
