"""A benchmark is a source of examples and a pure scoring function. Adapters serve any of them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from importlib.metadata import entry_points
from typing import Any, NamedTuple

from PIL import Image

from visgeo import exported
from visgeo.config import Config, Role
from visgeo.errors import Problems, VisgeoError, brief, log, suggestion
from visgeo.examples import Data, Example, Examples, Split, Teacher
from visgeo.inputs.exports import is_export
from visgeo.inputs.sources import HubUnavailable
from visgeo.rollouts import Blind, Provenance, without_open_reasoning
from visgeo.view import View

ENTRY_POINT_GROUP = "visgeo.benchmarks"
SUBSETS = ("eval", "train")

_BLIND_FIT_SIZE = 2000

Options = Mapping[str, Any]


class ForcedChoice(NamedTuple):
    """An answer that is one token of `options`, between `prefix` and `suffix`."""

    prefix: str
    options: tuple[str, ...]
    suffix: str


@dataclass(frozen=True)
class Benchmark:
    """What an environment supplies. docs/extending.md describes each field."""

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

    def open(self, arguments: Options, problems: Problems | None = None) -> "Loaded":
        """Checks `arguments` and finds the data. Warnings go to `problems` or, without it, to the log."""
        found = Problems() if problems is None else problems
        loaded = self._open(self.config.parse(arguments), found)
        found.raise_errors()
        if not loaded.data.eval.count and not loaded.data.train().count:
            raise VisgeoError(f"{loaded.data.eval.origin.dataset} holds no example for these arguments.")
        if problems is None:
            found.log_warnings()
        return loaded

    def _open(self, config: Config, problems: Problems) -> "Loaded":
        if config.path is not None:
            if not config.path.exists():
                raise VisgeoError(
                    f'source {config.source!r} does not exist. Give "auto", "hub", "builtin" or a path; '
                    "a hub dataset goes in dataset_repo_id."
                )
            if is_export(config.path):
                return Loaded(self, *exported.load(config, self.name))
        if config.source != "auto":
            return Loaded(self, config, self.load(config, problems))
        if config.dataset_repo_id is None:
            return self._open(config.replace(source="builtin"), problems)
        try:
            return self._open(config.replace(source="hub"), problems)
        except HubUnavailable as error:
            if config.model_fields_set & {"dataset_repo_id", "dataset_config", "revision"}:
                raise
            builtin = config.replace(source="builtin")
            data = self.load(builtin, problems)
            log.warning(
                "WARNING: %s is using its built-in data, so these are not the published benchmark's numbers: "
                '%s can\'t be loaded (%s). Set source="hub" or source="builtin" to choose.',
                self.name,
                config.dataset_repo_id,
                error.reason,
            )
            return Loaded(self, builtin, replace(data, fallback=True))

    def grade(self, reply: str, truth: Any, options: Options) -> tuple[dict[str, float], bool]:
        """The scores, and whether an answer could be read at all."""
        scores = self.score(reply, truth, **options)
        return scores, any(scores.values()) or self.parse(reply, options) is not None

    def with_defaults(self, options: Options) -> dict[str, Any]:
        """Saved score `options`, with the default of any that has been added since."""
        return self.config.defaults(Role.SCORE) | dict(options)

    def scored_blind(self, blind: Blind, truth: Any, options: Options) -> Blind:
        """`blind` with the reward that its reply earns on one example."""
        if blind.reply is None:
            return blind
        scores = self.score(blind.reply, truth, **without_open_reasoning(options))
        return Blind(reply=blind.reply, reward=scores["reward"])

    def examples(self, subset: str = "eval", **arguments: Any) -> Examples:
        return self.open_for(subset, arguments).examples(subset)

    def open_for(self, subset: str, arguments: Options) -> "Loaded":
        """As `open`, for callers that take `subset` apart from the other `arguments`. Any `ids` are of that subset."""
        return self.open({**arguments, "subset": subset} if arguments.get("ids") else arguments)


@dataclass(frozen=True)
class Loaded:
    """A benchmark with checked arguments and its data."""

    benchmark: Benchmark
    config: Config
    data: Data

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
        found = whole.positions(ids)
        if unknown := [name for name in ids if name not in found]:
            sample = f" Its ids look like {whole.id_at(0)!r}." if whole.count else ""
            raise VisgeoError(
                f"The {subset} set of {self.benchmark.name} lacks {len(unknown):,} of the ids, such as "
                f"{brief(unknown[0])}. Give the subset and the arguments of the run that they came from.{sample}"
            )
        return whole.select([found[name] for name in ids])

    def examples(self, subset: str = "eval") -> Examples:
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
        teacher = Teacher(self.benchmark.answer or self.benchmark.true_reply, self.benchmark.trace)
        return Examples(split, self.config, info, teacher)[: self.config.limit(subset)]

    def nonempty(self, subset: str) -> Examples:
        examples = self.examples(subset)
        if not examples:
            names = dict.fromkeys(self.config.having(Role.SELECTS, Role.LIMITS_TRAIN))
            dividing = ", ".join(name for name in names if name != "ids")
            raise VisgeoError(
                f"{self.benchmark.name} has no {subset} examples with these arguments. Use a source that has "
                f"both subsets, or check the arguments that divide it: {dividing}."
            )
        return examples

    def provenance(self, examples: Examples) -> Provenance:
        """What a run of `examples` records about them."""
        return Provenance(**examples.info, arguments=self.arguments)

    @property
    def wants_probabilities(self) -> bool:
        """Whether models are asked for log-probabilities. They always are, if the benchmark has no switch for it."""
        switches = self.config.having(Role.PROBABILITIES)
        return self.benchmark.read_logprobs is not None and all(getattr(self.config, name) for name in switches)

    @cached_property
    def blind_reply(self) -> str:
        """The best constant answer. It is fitted on train data, whatever part of that the run is limited to."""
        if self.data.blind_reply is not None:
            return self.data.blind_reply
        limits = dict.fromkeys(self.config.model_fields_set.intersection(self.config.TRAIN_LIMITS))
        whole = self.benchmark.open(self.arguments | limits, Problems()) if limits else self
        return self.benchmark.blind_reply(whole.nonempty("train")[:_BLIND_FIT_SIZE])

    @cached_property
    def blind(self) -> Blind:
        """The best constant answer, or why there is none."""
        try:
            return Blind(reply=self.blind_reply)
        except VisgeoError as error:
            return Blind(problem=str(error))

    def blind_on(self, example: Example) -> dict[str, Any]:
        """The blind reply and what it earns on `example`, as other programs' runs keep them in `info`."""
        return self.benchmark.scored_blind(self.blind, example.truth, example.score_options).model_dump()


def installed() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


@cache
def find(name: str) -> Benchmark:
    """The installed benchmark with this name, or with this id as `vf-eval` takes it."""
    entries = entry_points(group=ENTRY_POINT_GROUP)
    plain = name.rpartition("/")[2].partition("@")[0].replace("_", "-").lower()
    for spelling in (plain, plain.removesuffix("-env")):
        if spelling in entries.names:
            return entries[spelling].load()
    raise VisgeoError(f"No environment named {name!r} is installed. {suggestion(plain, installed())}")


@lru_cache(maxsize=8)
def reopen(name: str, address: str) -> Loaded:
    """In a worker, the same data that its parent has, without repeating the warnings."""
    arguments, revision = json.loads(address)
    loaded = find(name).open(arguments, Problems())
    if loaded.data.eval.origin.revision != revision:
        raise VisgeoError(
            "A worker sees other data than its job began with. Give all the same files and visgeo version."
        )
    return loaded
