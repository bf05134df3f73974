"""The parser and rubric of a classic environment. Both only pass on what the benchmark computes."""

import json
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import verifiers as vf

from visgeo.adapters.grading import grade
from visgeo.answers import last_assistant_message, reply_text, split_off_reasoning
from visgeo.benchmark import Benchmark, Options
from visgeo.rollouts import options_for_reply

_SCORES = "visgeo_scores"


def _for_completion(options: Options, completion: Any) -> Options:
    return options_for_reply(options, split_off_reasoning(last_assistant_message(completion)))


class _ReadsAsScoreDoes:
    benchmark: Benchmark
    options: Options

    def parse_answer(self, completion: Any) -> str | None:
        """The answer that `score()` reads, in a standard spelling, or None."""
        return self.benchmark.parse(reply_text(completion), _for_completion(self.options, completion))

    def get_format_reward_func(self) -> Callable[..., float]:
        def format_reward_func(completion: Any, **_: Any) -> float:
            return float(self.parse_answer(completion) is not None)

        return format_reward_func


class AnswerParser(_ReadsAsScoreDoes, vf.Parser):
    def parse(self, text: str) -> str | None:
        return self.parse_answer(text)


class AnswerXMLParser(_ReadsAsScoreDoes, vf.XMLParser):
    def parse(self, text: str, strip: bool = True, last: bool = False) -> SimpleNamespace:
        return SimpleNamespace(answer=self.parse_answer(text))


def make_parser(benchmark: Benchmark, options: Options) -> vf.Parser:
    parser = AnswerXMLParser(["answer"]) if benchmark.xml_answer else AnswerParser()
    parser.benchmark, parser.options = benchmark, options
    return parser


class BenchmarkRubric(vf.Rubric):
    """Scores once, outside the metric functions, where verifiers would turn an exception into a reward of 0."""

    def __init__(self, benchmark: Benchmark, options: Options, parser: vf.Parser) -> None:
        self.benchmark, self.options = benchmark, options
        weights = benchmark.weights(options)
        super().__init__([self._metric(name) for name in weights], list(weights.values()), parser)

    def _metric(self, name: str) -> Callable[..., Any]:
        async def metric(state: vf.State) -> float:
            return state[_SCORES][name]

        metric.__name__ = name
        return metric

    async def _score(self, state: vf.State) -> None:
        info = state.get("info")
        info = info if isinstance(info, dict) else {}
        options = _for_completion(info.get("score_options") or self.options, state["completion"])
        state[_SCORES], info["readable"] = await grade(
            self.benchmark, reply_text(state["completion"]), json.loads(state["answer"]), options
        )

    async def score_rollout(self, state: vf.State) -> None:
        await self._score(state)
        await super().score_rollout(state)

    async def score_group(self, states: list[vf.State]) -> None:
        for state in states:
            await self._score(state)
        await super().score_group(states)
