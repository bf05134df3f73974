"""Any benchmark as a verifiers v1 Taskset, with a harness and an env that need no sandbox."""

import json
import time
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Literal

import verifiers.v1 as vf
from openai import APIStatusError, AsyncOpenAI
from pydantic import BeforeValidator, Field, create_model
from verifiers.v1.dialects.chat import message_to_wire
from verifiers.v1.envs.single_agent.env import SingleAgentEnvConfig

from visgeo.adapters.episode_rows import record_of, toolbox_for
from visgeo.adapters.grading import grade
from visgeo.adapters.turns import take_turn, tool_metrics_in
from visgeo.benchmark import Benchmark, find
from visgeo.config import Role
from visgeo.episodes import Episode
from visgeo.episodes.calls import final_answer
from visgeo.episodes.toolbox import Toolbox
from visgeo.examples import Message, image_url_in
from visgeo.images import data_url_bytes
from visgeo.models.chat import cost_in, error_in


class QuestionData(vf.TaskData):
    """One example as v1 stores it: the prompt, with the truth and the info that grading needs."""

    answer: str  # JSON, as is `info`, so that both survive being dumped without their nulls
    info: str
    episode: str | None = None  # what the harness makes the tools of, if there are any


class QuestionTask(vf.Task[QuestionData]):
    """One example as a v1 task, which grades the model's reply."""

    @vf.reward
    async def reward(self, task: QuestionData, trace: vf.Trace) -> float:
        """Returns the reward of the reply in `trace`, and records its other scores as metrics."""
        info = json.loads(task.info)
        benchmark, truth = find(info["environment"]), json.loads(task.answer)
        messages, options = trace.assistant_messages, info["score_options"]
        reply = messages if task.episode is None else final_answer(messages, options)
        scores, trace.info["readable"] = await grade(benchmark, reply, truth, options)
        metrics = {name: value for name, value in scores.items() if name != "reward"}
        trace.record_metrics(metrics | tool_metrics_in(trace.info))
        return scores["reward"]


def _toolbox(data: vf.TaskData, question: Message) -> Toolbox | None:
    record = getattr(data, "episode", None)
    if record is None:
        return None
    url = image_url_in(question["content"])
    return toolbox_for(record, data_url_bytes(url) if url else None)


class EpisodeHarness(vf.Harness[vf.HarnessConfig]):
    """Runs the episode from this process. The stock harnesses start a program for every rollout."""

    APPENDS_SYSTEM_PROMPT = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    _client: AsyncOpenAI | None = None

    async def launch(
        self,
        ctx: Any,
        trace: vf.Trace,
        runtime: Any,
        endpoint: str,
        secret: str,
        mcp_urls: Any,
        data: vf.TaskData,
        **_: Any,
    ) -> vf.ProgramResult:
        """Asks the model at `endpoint` until the episode is over. An API error gives exit code 1."""
        system_prompt, prompt = self.resolve_prompt(data)
        messages = []
        if system_prompt:
            messages.append({"role": "system", "content": system_prompt})
        if isinstance(prompt, str):
            messages.append({"role": "user", "content": prompt})
        else:
            messages += map(message_to_wire, prompt)
        self._client = self._client or AsyncOpenAI(base_url=endpoint, api_key=secret, timeout=None)
        client = self._client.with_options(base_url=endpoint, api_key=secret)
        episode = Episode(lambda: messages, _toolbox(data, messages[-1]))
        while not episode.is_over:
            request = {"model": ctx.model, "messages": episode.messages}
            if episode.native_tools:
                request["tools"] = episode.native_tools
            started = time.perf_counter()
            try:
                body = await client.post("/chat/completions", body=request, cast_to=object)
            except APIStatusError as error:
                return vf.ProgramResult(exit_code=1, stdout="", stderr=str(error))
            reason = error_in(body)
            if reason:
                return vf.ProgramResult(exit_code=1, stdout="", stderr=reason)
            cost = cost_in(body) | {"seconds": time.perf_counter() - started}
            await take_turn(episode, {"role": "assistant", **body["choices"][0]["message"]}, trace.info, **cost)
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


AskOnceHarness = EpisodeHarness  # its name in earlier releases


class LocalEnvConfig(SingleAgentEnvConfig):
    """The settings of an env that runs its agent on this machine."""

    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())


class LocalEnv(vf.Env[LocalEnvConfig]):
    """One question and one answer, on this machine. The default is a cloud sandbox."""

    async def run(self, task: vf.Task, agents: Any) -> None:
        """Lets the one agent answer `task`."""
        await agents.agent.run(task)


def _json_value(value: Any) -> Any:
    """Reads `value` as JSON if it is a list or a dict in text, as a range is on the command line."""
    return json.loads(value) if isinstance(value, str) and value[:1] in ("[", "{") else value


def _optional_setting(field: Any) -> Any:
    """The `field` with None as its default. v1 copies a config by dumping it, so only None can mean "not set"."""
    return Annotated[field.annotation | None, BeforeValidator(_json_value)], Field(None, description=field.description)


def _tasks(benchmark: Benchmark, arguments: dict[str, Any], subset: str, config: Any) -> Iterator[QuestionTask]:
    loaded = benchmark.open_for(subset, arguments)
    for index, example in enumerate(loaded.nonempty(subset)):
        turns = [message for message in example.messages() if message["role"] != "system"]
        is_plain_text = len(turns) == 1 and isinstance(turns[0]["content"], str)
        data = QuestionData(
            idx=index,
            name=example.id,
            prompt=turns[0]["content"] if is_plain_text else turns,
            system_prompt=loaded.config.system_prompt,
            answer=json.dumps(example.truth),
            info=json.dumps(example.info | {"arguments": loaded.arguments, "blind": loaded.blind_on(example)}),
            episode=record_of(example, loaded.arguments) if example.tools else None,
        )
        yield QuestionTask(data, config)


@cache
def classes_for(benchmark: Benchmark, package: str) -> dict[str, type]:
    """The classes that `package` exports. The taskset's settings are the benchmark's arguments."""
    # v1 has a system_prompt of its own, which names a file, and keeps no top log-probabilities.
    left_out = ("system_prompt", "subset", *benchmark.config.having(Role.PROBABILITIES))
    fields = {name: field for name, field in benchmark.config.model_fields.items() if name not in left_out}
    settings = {name: _optional_setting(field) for name, field in fields.items()}
    settings["subset"] = Literal["eval", "train"], Field("eval", description="Which examples to serve")
    config_type = create_model("TasksetConfig", __base__=vf.TasksetConfig, __module__=package, **settings)

    class Taskset(vf.Taskset[QuestionTask, config_type]):
        __module__, __qualname__ = package, "Taskset"

        def load(self) -> Iterator[QuestionTask]:
            arguments = {name: getattr(self.config, name) for name in fields}
            return _tasks(benchmark, arguments, self.config.subset, self.config.task)

    return {"Taskset": Taskset, "TasksetConfig": config_type, "Harness": EpisodeHarness, "Env": LocalEnv}
