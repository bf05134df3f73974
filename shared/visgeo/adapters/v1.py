"""Any benchmark as a verifiers v1 Taskset, with a harness and an env that need no sandbox."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Literal

import verifiers.v1 as vf
from openai import APIStatusError, AsyncOpenAI
from pydantic import BeforeValidator, Field, create_model
from verifiers.v1.dialects.chat import message_to_wire
from verifiers.v1.envs.single_agent.env import SingleAgentEnvConfig

from visgeo.adapters.grading import grade
from visgeo.answers import last_assistant_message, reply_text, split_off_reasoning
from visgeo.benchmark import Benchmark, find
from visgeo.config import Role
from visgeo.rollouts import options_for_reply


class QuestionData(vf.TaskData):
    answer: str  # JSON, as is `info`, so that both survive being dumped without their nulls
    info: str


class QuestionTask(vf.Task[QuestionData]):
    @vf.reward
    async def reward(self, task: QuestionData, trace: vf.Trace) -> float:
        info = json.loads(task.info)
        message = last_assistant_message(trace.assistant_messages)
        options = options_for_reply(info["score_options"], split_off_reasoning(message))
        scores, trace.info["readable"] = await grade(
            find(info["environment"]), reply_text(trace.assistant_messages), json.loads(task.answer), options
        )
        trace.record_metrics({name: value for name, value in scores.items() if name != "reward"})
        return scores["reward"]


class AskOnceHarness(vf.Harness[vf.HarnessConfig]):
    """Posts the prompt from this process. The stock harnesses start a program for every rollout."""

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
        system_prompt, prompt = self.resolve_prompt(data)
        messages = [{"role": "system", "content": system_prompt}] if system_prompt else []
        messages += [{"role": "user", "content": prompt}] if isinstance(prompt, str) else map(message_to_wire, prompt)
        self._client = self._client or AsyncOpenAI(base_url=endpoint, api_key=secret, timeout=None)
        client = self._client.with_options(base_url=endpoint, api_key=secret)
        try:
            await client.post("/chat/completions", body={"model": ctx.model, "messages": messages}, cast_to=object)
        except APIStatusError as error:
            return vf.ProgramResult(exit_code=1, stdout="", stderr=str(error))
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


class LocalEnvConfig(SingleAgentEnvConfig):
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())


class LocalEnv(vf.Env[LocalEnvConfig]):
    """One question and one answer, on this machine. The default is a cloud sandbox."""

    async def run(self, task: vf.Task, agents: Any) -> None:
        await agents.agent.run(task)


def _json_value(value: Any) -> Any:
    """On the command line, a range or a mix arrives as text."""
    return json.loads(value) if isinstance(value, str) and value[:1] in ("[", "{") else value


def _optional_setting(field: Any) -> Any:
    """v1 copies a config by dumping it, so only None can mean that the user did not set an argument."""
    return Annotated[field.annotation | None, BeforeValidator(_json_value)], Field(None, description=field.description)


def _tasks(benchmark: Benchmark, arguments: dict[str, Any], subset: str, config: Any) -> Iterator[QuestionTask]:
    loaded = benchmark.open_for(subset, arguments)
    for index, example in enumerate(loaded.nonempty(subset)):
        content = example.messages()[-1]["content"]
        data = QuestionData(
            idx=index,
            name=example.id,
            prompt=content if isinstance(content, str) else [{"role": "user", "content": content}],
            system_prompt=loaded.config.system_prompt,
            answer=json.dumps(example.truth),
            info=json.dumps(example.info | {"arguments": loaded.arguments, "blind": loaded.blind_on(example)}),
        )
        yield QuestionTask(data, config)


@cache
def classes_for(benchmark: Benchmark, package: str) -> dict[str, type]:
    """The classes that `package` exports. The taskset's settings are the benchmark's arguments."""
    # v1 has a system_prompt of its own, which names a file, and keeps no top log-probabilities.
    left_out = ("system_prompt", "subset", *benchmark.config.having(Role.PROBABILITIES))
    fields = {name: one for name, one in benchmark.config.model_fields.items() if name not in left_out}
    settings = {name: _optional_setting(field) for name, field in fields.items()}
    settings["subset"] = Literal["eval", "train"], Field("eval", description="Which examples to serve")
    config_type = create_model("TasksetConfig", __base__=vf.TasksetConfig, __module__=package, **settings)

    class Taskset(vf.Taskset[QuestionTask, config_type]):
        __module__, __qualname__ = package, "Taskset"

        def load(self) -> Iterator[QuestionTask]:
            arguments = {name: getattr(self.config, name) for name in fields}
            return _tasks(benchmark, arguments, self.config.subset, self.config.task)

    return {"Taskset": Taskset, "TasksetConfig": config_type, "Harness": AskOnceHarness, "Env": LocalEnv}
