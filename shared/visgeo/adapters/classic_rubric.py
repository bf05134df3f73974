"""The parser and rubric of a classic environment. Both only pass on what the benchmark computes."""

import json
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import verifiers as vf

from visgeo.adapters.grading import grade
from visgeo.adapters.turns import tool_metrics_in
from visgeo.benchmark import Benchmark, Options
from visgeo.episodes import TOOL_METRICS
from visgeo.episodes.calls import final_answer

_SCORES = "visgeo_scores"


class _ReadsAsScoreDoes:
    benchmark: Benchmark
    options: Options

    def parse_answer(self, completion: Any) -> str | None:
        """The answer that `score()` reads, in a standard spelling, or None."""
        return self.benchmark.answer_in(completion, self.options)

    def get_format_reward_func(self) -> Callable[..., float]:
        def format_reward_func(completion: Any, **_: Any) -> float:
            return float(self.parse_answer(completion) is not None)

        return format_reward_func


class AnswerParser(_ReadsAsScoreDoes, vf.Parser):
    """A verifiers parser that reads an answer exactly as the benchmark's scoring does."""

    def parse(self, text: str) -> str | None:
        """The answer in `text`, or None if it has none that can be read."""
        return self.parse_answer(text)


class AnswerXMLParser(_ReadsAsScoreDoes, vf.XMLParser):
    """The parser for questions that are answered in `<answer>` tags. It reads as scoring does."""

    def parse(self, text: str, strip: bool = True, last: bool = False) -> SimpleNamespace:
        """An object whose `answer` is the answer in `text`. `strip` and `last` have no effect."""
        return SimpleNamespace(answer=self.parse_answer(text))


def make_parser(benchmark: Benchmark, options: Options) -> vf.Parser:
    """The parser that suits the question which `options` name."""
    parser = AnswerXMLParser(["answer"]) if benchmark.question_in(options).xml_answer else AnswerParser()
    parser.benchmark, parser.options = benchmark, options
    return parser


class BenchmarkRubric(vf.Rubric):
    """Scores once, outside the metric functions, where verifiers would turn an exception into a reward of 0."""

    def __init__(self, benchmark: Benchmark, options: Options, parser: vf.Parser, has_tools: bool = False) -> None:
        self.benchmark, self.options = benchmark, options
        weights = benchmark.question_in(options).weights(options)
        if has_tools:
            weights = weights | dict.fromkeys(TOOL_METRICS, 0.0)
        super().__init__([self._metric(name) for name in weights], list(weights.values()), parser)

    def _metric(self, name: str) -> Callable[..., Any]:
        async def metric(state: vf.State) -> float:
            return state[_SCORES][name]

        metric.__name__ = name
        return metric

    async def _score(self, state: vf.State) -> None:
        info = state.get("info")
        info = info if isinstance(info, dict) else {}
        options, truth = info.get("score_options") or self.options, json.loads(state["answer"])
        counts = tool_metrics_in(info)
        # What a model said before a later request failed is not its answer.
        has_failed = state.get("error") or state.get("prompt_too_long") or state.get("timed_out")
        reply = state["completion"]
        if counts:
            reply = "" if has_failed else final_answer(reply, options)
        scores, info["readable"] = await grade(self.benchmark, reply, truth, options)
        state[_SCORES] = dict.fromkeys(TOOL_METRICS, 0.0) | scores | counts

    async def score_rollout(self, state: vf.State) -> None:
        """Grades one rollout, and then lets verifiers collect its metrics."""
        await self._score(state)
        await super().score_rollout(state)

    async def score_group(self, states: list[vf.State]) -> None:
        """Grades each rollout of a group, and then lets verifiers collect their metrics."""
        for state in states:
            await self._score(state)
        await super().score_group(states)
