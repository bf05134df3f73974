"""Finds a benchmark's data for a user's arguments, and hands out its examples."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from visgeo.benchmark import export_source
from visgeo.benchmark.posing import posed_on
from visgeo.benchmark.questions import QuestionType
from visgeo.benchmark.shots import choose_shots
from visgeo.config import Config, Role
from visgeo.errors import Problems, VisgeoError, brief, log, suggestion
from visgeo.examples import Data, Example, Examples, Split, Teacher
from visgeo.inputs.export_files import is_export
from visgeo.inputs.sources import HubUnavailable
from visgeo.prompts import PromptConfig
from visgeo.rollouts import BlindReply, Provenance

if TYPE_CHECKING:
    from visgeo.benchmark.definition import Benchmark

SUBSETS = ("eval", "train")

_BLIND_FIT_SIZE = 2000
_COSTLY_BLIND_FIT_SIZE = 32


@dataclass(frozen=True)
class LoadedBenchmark:
    """A benchmark with checked arguments and its data."""

    benchmark: "Benchmark"
    config: Config
    data: Data

    @cached_property
    def question(self) -> QuestionType:
        """The question that its examples ask."""
        return self.benchmark.question_in(self.config.score_options())

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """Arguments with which another process gets exactly this data."""
        pinned = self.config.given()
        if self.config.path is not None:
            pinned["source"] = str(self.config.path.resolve())
        elif self.config.source == "hub" and self.data.eval.origin.revision != "unknown":
            pinned["revision"] = self.data.eval.origin.revision
        return pinned

    @property
    def address(self) -> str:
        """What `reopen` takes. It names the data's revision too, so that changed files are not served from a cache."""
        return json.dumps([self.arguments, self.data.eval.origin.revision])

    @cached_property
    def _train(self) -> Split:
        return self.data.train()

    def _whole(self, subset: str) -> Split:
        return self.data.eval if subset == "eval" else self._train

    @cached_property
    def _with_ids(self) -> Split:
        ids, subset = list(dict.fromkeys(self.config.ids or ())), self.config.subset
        whole = self._whole(subset)
        positions = whole.positions(ids)
        unknown = [name for name in ids if name not in positions]
        if unknown:
            sample = f" Its ids look like {whole.id_at(0)!r}." if whole.count else ""
            raise VisgeoError(
                f"The {subset} set of {self.benchmark.name} lacks {len(unknown):,} of the ids, such as "
                f"{brief(unknown[0])}. Give the subset and the arguments of the run that they came from.{sample}"
            )
        return whole.select([positions[name] for name in ids])

    @cached_property
    def _shots(self) -> tuple[Example, ...]:
        return choose_shots(self)

    def examples(self, subset: str = "eval") -> Examples:
        """The "eval" or "train" examples, as far as `ids` and the limits on size allow."""
        return replace(self.without_shots(subset), shots=self._shots)

    def without_shots(self, subset: str) -> Examples:
        """As `examples`, before any shots are chosen for them."""
        if subset not in SUBSETS:
            raise VisgeoError(f"Bad argument subset={subset!r}. {suggestion(str(subset), SUBSETS)}")
        split = self._with_ids if self.config.ids and subset == self.config.subset else self._whole(subset)
        info = {
            "environment": self.benchmark.name,
            "subset": subset,
            "source": split.origin.source,
            "dataset": split.origin.dataset,
            "revision": split.origin.revision,
            "variant": split.origin.variant,
            "fallback": self.data.fallback,
            "scoring_version": self.benchmark.scoring_version,
        }
        teacher = Teacher(self.question.answer or self.question.true_reply, self.question.trace)
        return Examples(split, self.config, info, teacher)[: self.config.limit(subset)]

    def nonempty(self, subset: str) -> Examples:
        """As `examples`, but raises an error that says what to change if there are none."""
        examples = self.examples(subset)
        if not examples:
            names = dict.fromkeys(self.config.having(Role.SELECTS, Role.LIMITS_TRAIN))
            dividing = ", ".join(name for name in names if name != "ids")
            way_out = f"Use a source that has both subsets, or check the arguments that divide it: {dividing}."
            if self.question.why_not is not None:
                way_out = f"If warnings say that pictures were left out, mend those or ask another question. {way_out}"
            raise VisgeoError(f"{self.benchmark.name} has no {subset} examples with these arguments. {way_out}")
        return examples

    def provenance(self, examples: Examples) -> Provenance:
        """What a run of `examples` records about them."""
        return Provenance(**examples.info, arguments=self.arguments)

    @property
    def wants_probabilities(self) -> bool:
        """Whether models are asked for log-probabilities. They always are, if the benchmark has no switch for it."""
        switches = self.config.having(Role.PROBABILITIES)
        return self.question.read_logprobs is not None and all(getattr(self.config, name) for name in switches)

    @cached_property
    def blind_reply(self) -> str:
        """The best constant answer. It is fitted on train data, whatever part of that the run is limited to."""
        if self.data.blind_reply is not None:
            return self.data.blind_reply
        limits = dict.fromkeys(self.config.model_fields_set.intersection(self.config.TRAIN_LIMITS))
        whole = self.benchmark.open(self.arguments | limits | {"shots": None}, Problems()) if limits else self
        train = whole.nonempty("train")
        size = _COSTLY_BLIND_FIT_SIZE if train.split.is_costly else _BLIND_FIT_SIZE
        return self.question.blind_reply(train[:size])

    @cached_property
    def blind(self) -> BlindReply:
        """The best constant answer, or why there is none."""
        try:
            return BlindReply(reply=self.blind_reply)
        except VisgeoError as error:
            return BlindReply(problem=str(error))

    def blind_on(self, example: Example) -> dict[str, Any]:
        """The blind reply and what it earns on `example`, as other programs' runs keep them in `info`."""
        scored = self.benchmark.scored_blind(self.blind, example.truth, example.score_options, example.question.text)
        return scored.model_dump()


def _from_hub_or_built_in(benchmark: "Benchmark", config: Config, problems: Problems) -> tuple[Config, Data]:
    """Resolves source="auto"."""
    if config.prefers_builtin:
        builtin = config.replace(source="builtin")
        return builtin, benchmark.load(builtin, problems)
    try:
        hub = config.replace(source="hub")
        return hub, benchmark.load(hub, problems)
    except HubUnavailable as error:
        if config.names_hub_data:
            raise
        builtin = config.replace(source="builtin")
        data = benchmark.load(builtin, problems)
        log.warning(
            "WARNING: %s is using its built-in data, so these are not the published benchmark's numbers: "
            '%s can\'t be loaded (%s). Set source="hub" or source="builtin" to choose.',
            benchmark.name,
            config.dataset_repo_id,
            error.reason,
        )
        return builtin, replace(data, fallback=True)


def _with_own_scenes(
    benchmark: "Benchmark", question: QuestionType, config: Config, problems: Problems
) -> LoadedBenchmark:
    """Loads a question whose scenes are generated for it alone."""
    assert question.load is not None
    if config.source not in ("auto", "builtin") or config.names_hub_data:
        raise VisgeoError(
            f'The question {question.name!r} is asked only of pictures that are generated for it. Set source="builtin".'
        )
    # The question's defaults count as given, so that a run records them.
    builtin = config.parse({**question.defaults, **config.given(), "source": "builtin"})
    return LoadedBenchmark(benchmark, builtin, question.load(builtin, problems))


def load_benchmark(benchmark: "Benchmark", config: Config, problems: Problems) -> LoadedBenchmark:
    """The data that `config` names, with the question that it names."""
    if config.path is not None and not config.path.exists():
        raise VisgeoError(
            f'source {config.source!r} does not exist. Give "auto", "hub", "builtin" or a path; '
            "a hub dataset goes in dataset_repo_id."
        )
    if config.path is not None and is_export(config.path):  # its rows hold the questions as they were posed
        return LoadedBenchmark(benchmark, *export_source.load(config, benchmark.name))
    question = benchmark.question_in(config.score_options())
    if question is not benchmark.default_question and isinstance(config, PromptConfig):
        config.check_prompt(question.prompt_fields, question.needed_fields)
    if question.check is not None:
        question.check(config)
    if question.load is not None:
        return _with_own_scenes(benchmark, question, config, problems)
    if config.source == "auto":
        config, data = _from_hub_or_built_in(benchmark, config, problems)
    else:
        data = benchmark.load(config, problems)
    if question is not benchmark.default_question:
        problems.raise_errors()  # a scene with errors can't be looked at
        data = posed_on(question, data, config, problems)
    return LoadedBenchmark(benchmark, config, data)
