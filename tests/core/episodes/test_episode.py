"""Every way to run a model leaves it to the episode to say when a rollout ends."""

import asyncio

import pytest

import visgeo as package
from tests.support.commands import figures, saved_rows, vf_eval
from tests.support.scripted import BUILTIN, MAP, cells, map_reply, run_map
from tests.support.server import serve
from visgeo.benchmark import find
from visgeo.episodes import Episode

DOUBT = {"role": "user", "content": "Are you sure?"}


def test_an_episode_ends_with_the_first_message_and_reads_its_prompt_only_when_asked():
    reply = {"role": "assistant", "content": "yes"}
    episode = Episode(lambda: 1 / 0)
    assert not episode.is_over and episode.advance(reply) == [] and episode.is_over
    episode = Episode(lambda: [DOUBT])
    episode.advance(reply)
    assert episode.messages == [DOUBT, reply]


@pytest.fixture
def doubting(monkeypatch):
    """Episodes that ask once more."""
    monkeypatch.setattr(Episode, "_answers_to", lambda self, message: [] if len(self.messages) > 1 else [DOUBT])


def right_at_second_thought(messages):
    assert [message["role"] for message in messages] in (["user"], ["user", "assistant", "user"])
    return map_reply(cells()[messages[0]["content"]][1], right=len(messages) == 3)


def test_the_runner_goes_on_while_the_episode_does(tmp_path, doubting, no_charts):
    (result,) = package.evaluate(right_at_second_thought, MAP, arguments=BUILTIN, examples=3)
    assert (result.reward.mean, result.counts["rollouts"]) == (1, 3)
    with serve(lambda request: right_at_second_thought(request.body["messages"])) as server:
        run_map(tmp_path, server.url, "-n", 5, "-c", 2)
    assert len(server.requests) == 10 and figures(tmp_path)[0]["metrics"]["reward"]["mean"] == 1


def test_vf_eval_goes_on_while_the_episode_does(tmp_path, doubting):
    with serve(lambda request: right_at_second_thought(request.body["messages"])) as server:
        rows = saved_rows(vf_eval(MAP, tmp_path, BUILTIN, model="m", url=server.url, n=2))
    assert [(row["reward"], len(row["completion"])) for row in rows] == [(1, 3)] * 2


def test_the_v1_harness_goes_on_while_the_episode_does(doubting):
    from types import SimpleNamespace

    import blind_cartographer

    harness = object.__new__(blind_cartographer.Harness)
    harness.resolve_prompt = lambda data: (None, next(iter(cells())))
    with serve(lambda request: right_at_second_thought(request.body["messages"])) as server:
        context, trace = SimpleNamespace(model="m"), SimpleNamespace(info={})
        result = asyncio.run(harness.launch(context, trace, None, server.url, "key", None, None))
    assert result.exit_code == 0 and [len(request.body["messages"]) for request in server.requests] == [1, 3]


@pytest.mark.slow
def test_inspect_goes_on_while_the_episode_does(tmp_path, doubting, monkeypatch):
    import inspect_ai

    from visgeo.adapters.inspect_ai import register

    monkeypatch.setenv("LOCAL_API_KEY", "none")
    task = register(find(MAP), "blind_cartographer")(source="builtin", size=2)
    with serve(lambda request: right_at_second_thought(request.body["messages"])) as server:
        inspect_ai.eval(task, "openai-api/local/m", server.url, log_dir=str(tmp_path), display="none")
    assert len(server.requests) == 4 and figures(tmp_path)[0]["metrics"]["reward"]["mean"] == 1
