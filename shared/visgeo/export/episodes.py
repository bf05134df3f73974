"""Plays the episodes of an SFT export: a worked one, or a model's own again. Every result comes from the tools."""

import json
from collections.abc import Mapping
from typing import Any

from visgeo.answers import content_text, split_off_reasoning
from visgeo.benchmark import find
from visgeo.config import Config
from visgeo.episodes import Episode
from visgeo.episodes.arguments import with_tools
from visgeo.episodes.calls import calling, final_answer, native_calls, read_native, without_calls
from visgeo.errors import VisgeoError
from visgeo.examples import Example, Message
from visgeo.rollouts import Rollout, Turn


def worked_episode(example: Example, reasoning: bool) -> Episode:
    """The question's planned calls, one in each turn, and the right answer. With `reasoning`, each turn says why."""
    config = with_tools(example.config)
    assert config is not None
    steps = find(example.environment).question_in(example.score_options).plan(example, config)
    episode = Episode.of(example)
    for number, step in enumerate(steps[: config.max_tool_calls], 1):
        text = "</think>" if config.starts_in_think else ""
        if reasoning:
            text = f"<think>\n{step.thought}\n</think>"
        episode.advance(calling([step.call], config.tool_style, text, number))
    episode.advance({"role": "assistant", "content": example.worked_answer if reasoning else example.answer})
    return episode


def _with_reasoning(text: str, split_off: str) -> str:
    """A model's `text` with its reasoning, which a server may have `split_off` or a template may have opened."""
    if split_off.strip():
        return f"<think>\n{split_off.strip()}\n</think>\n{text.lstrip()}"
    is_unopened = "</think>" in text and "<think>" not in text
    return "<think>" + text if is_unopened else text


def _own_message(turn: Turn, starts_in_think: bool, calls_before: int) -> Message:
    """The message of `turn` with only the calls that were carried out, so that it teaches none past the limit."""
    reasoning = split_off_reasoning(turn.message)
    entries = native_calls(turn.message)[: len(turn.calls)]
    calls_in_text = len(turn.calls) - len(entries)
    text = without_calls(content_text(turn.message.get("content")), starts_in_think and not reasoning, calls_in_text)
    text = _with_reasoning(text.rstrip(), reasoning)
    if not entries:
        return {"role": "assistant", "content": text}
    # The calls get new ids, since a server's would tell equal episodes apart.
    return calling(list(map(read_native, entries)), "native", text, calls_before + 1)


def own_turns(rollout: Rollout) -> str:
    """What the model said and got in `rollout`, as JSON for `own_episode`. It is equal for equal episodes."""
    starts_in_think = bool(rollout.score_options.get("starts_in_think"))
    turns, calls_before = [], 0
    for turn in rollout.turns:
        message = _own_message(turn, starts_in_think, calls_before)
        turns.append({"message": message, "results": [call.text for call in turn.calls]})
        calls_before += len(turn.calls)
    return json.dumps(turns)


def own_reply(rollout: Rollout) -> str:
    """What an export keeps of `rollout`: its reply with its reasoning or, if it had tools, its `own_turns`."""
    reply = _with_reasoning(rollout.reply, rollout.completion.reasoning)
    if not rollout.provenance.arguments.get("tools"):
        return reply
    if not rollout.turns:
        return json.dumps([{"message": {"role": "assistant", "content": reply}, "results": []}])
    return own_turns(rollout)


def refuse_other_tools(of_run: Mapping[str, Any], config: Config) -> None:
    """Raises if `config` has other tools, or another style of calls, than the arguments `of_run` gave the model."""
    now = with_tools(config)
    then = with_tools(config.parse(dict(of_run)))
    if (now and (now.tools, now.tool_style)) != (then and (then.tools, then.tool_style)):
        raise VisgeoError(
            "The model's own replies fit only the tools that it had in the run. "
            "Leave tools and tool_style out of -a, or leave passed out of --keep."
        )


def refuse_if_now_wrong(example: Example, own: str) -> None:
    """Raises unless an `own_reply` that passed in its run is right for `example`, which has other arguments."""
    benchmark, options = find(example.environment), example.score_options
    reply = final_answer(json.loads(own)[-1]["message"], options) if example.tools else own
    if benchmark.scores_of(reply, example.truth, options)[benchmark.question_in(options).pass_metric] != 1:
        raise VisgeoError(
            f"With these arguments, the model's own reply to {example.id} is no longer right. "
            "Leave out of -a whatever changes the answer, such as box_format, or leave passed out of --keep."
        )


def own_episode(example: Example, turns: str) -> Episode:
    """Plays the `own_turns` of a rollout again. Raises if the tools no longer answer as they did."""
    episode = Episode.of(example)
    for turn in json.loads(turns):
        episode.advance(turn["message"])
        if [call.text for call in episode.exchanges[-1].calls] != turn["results"]:
            raise VisgeoError(
                f"On example {example.id}, the tools now give other results than they gave in the run. "
                "Export with the run's own arguments, or run again."
            )
    return episode
