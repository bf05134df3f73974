"""Any benchmark as a task for `inspect eval`."""

import json
from collections.abc import Callable
from typing import Any

from anyio import to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageSystem, ContentImage, ContentText
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from visgeo.adapters import inspect_tools
from visgeo.adapters.inspect_shots import shots_of
from visgeo.adapters.turns import take_turn, tool_metrics_in
from visgeo.answers import split_off_reasoning
from visgeo.benchmark import Benchmark, LoadedBenchmark, find
from visgeo.episodes import Episode
from visgeo.episodes.calls import final_answer
from visgeo.examples import LATE_TRUTH_KEY, Examples, image_url_in


def _sample(examples: Examples, index: int) -> Sample:
    """An example without its picture. A costly one gets its text and truth only when it is asked, too."""
    example = examples[index]
    if examples.split.is_costly:
        return Sample(input="(filled in when it is asked)", id=example.id, metadata={"index": index})
    target = json.dumps(example.truth)
    return Sample(input=example.prompt, target=target, id=example.id, metadata={"index": index})


def _add_picture(loaded: LoadedBenchmark, examples: Examples) -> Solver:
    @solver(name="add_picture")
    def make() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            """Samples hold no image, so that `--limit 5` costs five."""
            example = examples[state.metadata["index"]]
            *earlier, user = await to_thread.run_sync(example.messages)
            system = [message for message in earlier if message["role"] == "system"]
            state.messages[:0] = shots_of(example)
            state.metadata.update(example.info, blind=loaded.blind_on(example))
            if examples.split.is_costly:  # a solver can't change the target that Inspect scores by and saves
                state.metadata[LATE_TRUTH_KEY] = json.dumps(example.truth)
            if url := image_url_in(user["content"]):
                parts = [ContentImage(image=url), ContentText(text=example.prompt)]
                state.user_prompt.content = parts if example.image_first else parts[::-1]
            else:
                state.user_prompt.content = example.prompt
            state.messages[:0] = [ChatMessageSystem(content=message["content"]) for message in system]
            return state

        return solve

    return make()


def _run_episode(examples: Examples) -> Solver:
    @solver(name="run_episode")
    def make() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            episode = Episode.of(examples[state.metadata["index"]])
            if episode.native_tools:
                state.tools = list(map(inspect_tools.declared, episode.native_tools))
            while not episode.is_over and not state.completed:
                state = await generate(state, tool_calls="none")
                message, cost = inspect_tools.message_in(state.output), inspect_tools.cost_of(state.output)
                answers = await take_turn(episode, message, state.metadata, **cost)
                state.messages.extend(inspect_tools.as_inspects(answers, state.output))
            return state

        return solve

    return make()


@scorer(metrics={"*": [mean(), stderr()]})
def visgeo_scorer() -> Scorer:
    """Gives every metric of a sample's reply, and the answer that was read in it."""

    async def score(state: TaskState, target: Target) -> Score:
        benchmark, options = find(state.metadata["environment"]), state.metadata["score_options"]
        # Inspect itself moves a closed <think> block out of the text.
        reasoning = split_off_reasoning(state.output.message) if state.output.choices else ""
        reply = {"role": "assistant", "content": state.output.completion, "reasoning_content": reasoning}
        counts = tool_metrics_in(state.metadata)
        if counts:
            reply = final_answer(reply, options)

        def graded() -> Score:
            truth = json.loads(target.text or state.metadata[LATE_TRUTH_KEY])
            scores, _ = benchmark.grade(reply, truth, options)
            return Score(value=scores | counts, answer=benchmark.answer_in(reply, options))

        return await to_thread.run_sync(graded)

    return score


def register(benchmark: Benchmark, module: str) -> Callable[..., Task]:
    """A task that takes the benchmark's arguments as `-T name=value`. It is named for the package of `module`."""

    # Older versions of Inspect drop -T unless the parameter is called kwargs.
    def make_task(subset: str = "eval", **kwargs: Any) -> Task:
        loaded = benchmark.open_for(subset, kwargs)
        examples = loaded.nonempty(subset)
        samples = [_sample(examples, index) for index in range(len(examples))]
        return Task(
            dataset=MemoryDataset(samples, name=examples.info["dataset"]),
            setup=_add_picture(loaded, examples),
            solver=_run_episode(examples),
            scorer=visgeo_scorer(),
            version=benchmark.scoring_version,
            metadata=examples.info | {"arguments": loaded.arguments},
        )

    make_task.__name__ = make_task.__qualname__ = package = module.partition(".")[0]
    # Inspect's own guess at a module's package fails in an editable install whose distribution has another name.
    make_task.__module__ = ""
    make_task.__doc__ = benchmark.summary
    return task(name=f"{package}/{package}")(make_task)
