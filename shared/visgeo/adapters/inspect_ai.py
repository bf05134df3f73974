"""Any benchmark as a task for `inspect eval`."""

import json
from collections.abc import Callable
from typing import Any

from anyio import to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageSystem, ContentImage, ContentText
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver

from visgeo.answers import split_off_reasoning
from visgeo.benchmark import Benchmark, Loaded, find
from visgeo.examples import Examples, image_url_in
from visgeo.rollouts import options_for_reply


def _add_picture(loaded: Loaded, examples: Examples) -> Solver:
    @solver(name="add_picture")
    def make() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            """Samples hold no image, so that `--limit 5` costs five."""
            example = examples[state.metadata["index"]]
            *system, user = await to_thread.run_sync(example.messages)
            state.metadata.update(example.info, blind=loaded.blind_on(example))
            if url := image_url_in(user["content"]):
                parts = [ContentImage(image=url), ContentText(text=example.question.text)]
                state.user_prompt.content = parts if example.image_first else parts[::-1]
            state.messages[:0] = [ChatMessageSystem(content=message["content"]) for message in system]
            return state

        return solve

    return make()


@scorer(metrics={"*": [mean(), stderr()]})
def visgeo_scorer() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        benchmark, reply = find(state.metadata["environment"]), state.output.completion
        # Inspect itself moves a closed <think> block out of the text.
        reasoning = split_off_reasoning(state.output.message) if state.output.choices else ""
        options = options_for_reply(state.metadata["score_options"], reasoning)

        def graded() -> Score:
            scores = benchmark.score(reply, json.loads(target.text), **options)
            return Score(value=scores, answer=benchmark.parse(reply, options))

        return await to_thread.run_sync(graded)

    return score


def register(benchmark: Benchmark, module: str) -> Callable[..., Task]:
    """A task that takes the benchmark's arguments as `-T name=value`. It is named for the package of `module`."""

    def make_task(subset: str = "eval", **args: Any) -> Task:
        loaded = benchmark.open_for(subset, args)
        examples = loaded.nonempty(subset)
        samples = [
            Sample(input=one.question.text, target=json.dumps(one.truth), id=one.id, metadata={"index": index})
            for index, one in enumerate(examples)
        ]
        return Task(
            dataset=MemoryDataset(samples, name=examples.info["dataset"]),
            setup=_add_picture(loaded, examples),
            solver=generate(),
            scorer=visgeo_scorer(),
            version=benchmark.scoring_version,
            metadata=examples.info | {"arguments": loaded.arguments},
        )

    make_task.__name__ = make_task.__qualname__ = package = module.partition(".")[0]
    # Inspect's own guess at a module's package fails in an editable install whose distribution has another name.
    make_task.__module__ = ""
    make_task.__doc__ = benchmark.summary
    return task(name=f"{package}/{package}")(make_task)
