"""The tool class alone, on verl's own base class and schemas. verl's trainer and agent are not run."""

import asyncio
import pkgutil
import re
import sys
from types import ModuleType, SimpleNamespace

import pytest
import yaml

from tests.support.commands import visgeo
from tests.support.mixes import ENTRIES, exported, rows_of, suite_file
from tests.support.one_episode import CURVES, TURNS, Stage, described
from tests.support.tool_models import pixels, zoom
from visgeo.adapters.verl import compute_score
from visgeo.episodes.calls import calling
from visgeo.episodes.results import USED_UP

pytestmark = pytest.mark.slow


@pytest.fixture
def load_tools(verl_site, monkeypatch):
    """Makes the tools of an export, by name. verl's package is not imported whole, since that takes torch and Ray."""
    package = ModuleType("verl")
    package.__path__ = [str(verl_site / "verl")]
    monkeypatch.setitem(sys.modules, "verl", package)
    monkeypatch.setitem(sys.modules, "verl.utils.rollout_trace", SimpleNamespace(rollout_trace_op=lambda same: same))
    from verl.tools.schemas import OpenAIFunctionToolSchema

    def load(folder):
        tools = []
        for entry in yaml.safe_load((folder / "tools.yaml").read_text())["tools"]:
            assert entry["config"]["type"] == "native"
            schema = OpenAIFunctionToolSchema.model_validate(entry["tool_schema"])
            tools.append(pkgutil.resolve_name(entry["class_name"])(config=entry["config"], tool_schema=schema))
        return {tool.name: tool for tool in tools}

    return load


class Rollout:
    """Calls tools as `test_verls_source_does_what_these_tests_assume` says that verl does."""

    def __init__(self, tools, row):
        self.tools, self.row = tools, row
        self.agent_data = SimpleNamespace(
            messages=[{"role": "user", "content": [{"type": "image", **row["images"][0]}]}]
        )

    async def _call(self, name, arguments):
        tool, settings = self.tools[name], self.row["extra_info"]["tools_kwargs"][name]
        instance, _ = await tool.create(create_kwargs=settings["create_kwargs"])
        response, reward, _ = await tool.execute(instance, arguments, agent_data=self.agent_data)
        await tool.release(instance)
        assert reward == 0
        return response

    async def play(self, turns):
        """The responses of each turn."""
        return [await asyncio.gather(*(self._call(*call) for call in calls)) for calls in turns]


def side_by_side(rollouts, turns):
    async def all_at_once():
        return await asyncio.gather(*(rollout.play(turns) for rollout in rollouts))

    return asyncio.run(all_at_once())


def test_the_script_gets_the_same_pictures_and_score(load_tools, tmp_path):
    stage = Stage(tmp_path / "drawings")
    arguments = stage.arguments | {"subset": "eval"}
    visgeo("export", CURVES, "-a", arguments, "--format", "verl", "-j", 1, "-o", tmp_path / "out")
    tools, rows = load_tools(tmp_path / "out"), rows_of(tmp_path / "out", "eval") * 2
    assert described(tool.tool_schema.model_dump() for tool in tools.values()) == described(stage.examples[0].tools)
    examples, rewards = {example.id: example for example in stage.examples}, []
    for row, turns in zip(rows, side_by_side([Rollout(tools, row) for row in rows], TURNS), strict=True):
        name, responses = row["extra_info"]["id"], [response for turn in turns for response in turn]
        assert [response.text for response in responses] == [*(call.text for call in stage.calls[name]), USED_UP]
        assert [pixels(response.image[0]) for response in responses if response.image] == stage.bare.seen[name][1:]
        answer, solution = examples[name].answer, ""
        for calls, turn in zip(TURNS, turns, strict=True):
            results = "".join(f"\n<tool_response>\n{response.text}\n</tool_response>" for response in turn)
            solution += f"{calling(calls, 'text', answer)['content']}\nuser{results}\nassistant\n"
        solution += answer if name == stage.right else "No idea."
        truth, info = row["reward_model"]["ground_truth"], row["extra_info"] | {"num_turns": 6}
        rewards.append(compute_score(row["data_source"], solution, truth, info)["score"])
    assert rewards == [row["extra_info"]["id"] == stage.right for row in rows] and sum(rewards) == 2


def test_in_a_mix_each_row_names_its_own_tools_and_agent(load_tools, tmp_path):
    given = {"count": {"tools": ["zoom", "fill"]}, "depth": {"tools": ["zoom"]}, "land": {}}
    entries = {name: (environment, own | given[name]) for name, (environment, own) in ENTRIES.items()}
    folder = exported(suite_file(tmp_path, entries), tmp_path / "out", "verl")
    tools, rows = load_tools(folder), {row["extra_info"]["entry"]: row for row in rows_of(folder)}
    assert {name: (row["agent_name"], row["extra_info"]["tool_selection"]) for name, row in rows.items()} == {
        "count": ("tool_agent", ["image_zoom_in_tool", "fill_regions"]),
        "depth": ("tool_agent", ["image_zoom_in_tool"]),
        "land": ("single_turn_agent", None),
    }
    rollouts = [Rollout(tools, rows[name]) for name in ("count", "depth")]
    for ((response,),) in side_by_side(rollouts, [[zoom(0, 0, 500, 500)]]):
        assert response.image[0].size == (256, 256)


ASSUMED = {
    "experimental/agent_loop/tool_agent_loop.py": [
        '@register("tool_agent")',
        'extra_info.get("tool_selection")',
        "kwargs = tools_kwargs.get(tool_name, {})",
        'await tool.create(create_kwargs=kwargs.get("create_kwargs", {}))',
        "await tool.execute(instance_id, tool_args, agent_data=agent_data)",
        "await tool.release(instance_id)",
        "await asyncio.gather(*tasks)",
        'messages = list(kwargs["raw_prompt"])',
        "num_turns=agent_data.user_turns + agent_data.assistant_turns + 1",
    ],
    "tools/tool_registry.py": [
        "for tool_config in tools_config.tools",
        "cls_name = tool_config.class_name",
        'NATIVE = "native"',
        "tool_cls(config=OmegaConf.to_container(tool_config.config, resolve=True), tool_schema=tool_schema,)",
    ],
    "experimental/agent_loop/single_turn_agent_loop.py": ['@register("single_turn_agent")'],
    "utils/dataset/rl_dataset.py": ['{"type": "image", **image}', '.get("extra_info", {}).get("tools_kwargs", {})'],
    "experimental/reward_loop/reward_manager/naive.py": [
        'extra_info["num_turns"] = num_turns',
        "decode(valid_response_ids, skip_special_tokens=True)",
    ],
}


@pytest.mark.parametrize("path", ASSUMED)
def test_verls_source_does_what_these_tests_assume(path, verl_site):
    source = re.sub(r"\s", "", (verl_site / "verl" / path).read_text())
    assert not [line for line in ASSUMED[path] if line.replace(" ", "") not in source]
