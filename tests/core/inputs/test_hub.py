"""A hub that is slow or busy, and each client type of vf-eval."""

import threading
from types import SimpleNamespace

import datasets
import pytest
from huggingface_hub import HfApi

import curvebench_hard
from tests.support import data
from tests.support.commands import saved_rows, vf_eval
from tests.support.server import completion, serve
from visgeo.inputs import hub

ANSWER = r"\boxed{1} <answer>[]</answer>"


def refusal(status):
    error = OSError("refused")
    error.response = SimpleNamespace(status_code=status, headers={"Retry-After": "3"})
    return error


@pytest.fixture
def a_hub(monkeypatch):
    """Gives the `answers` in turn, and then the commit."""
    state = SimpleNamespace(answers=[], waits=[], configs=[])

    def dataset_info(*_, **__):
        answer = state.answers.pop(0) if state.answers else None
        if isinstance(answer, Exception):
            raise answer
        if answer:
            answer.wait(60)
        return SimpleNamespace(sha="c0ffee")

    def load_dataset(repo_id, *name, revision):
        state.configs += name
        if repo_id == "a/several" and not name:
            raise ValueError("Config name is missing.\nPlease pick one among the available configs: ['x', 'y']")
        return datasets.DatasetDict({"combined": datasets.Dataset.from_list(data.curve_rows({"maze": 2}))})

    monkeypatch.setattr(HfApi, "dataset_info", dataset_info)
    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    monkeypatch.setattr(hub, "time", SimpleNamespace(sleep=state.waits.append))
    return state


def test_a_busy_hub_is_asked_again(a_hub):
    a_hub.answers = [refusal(429), refusal(503)]
    assert curvebench_hard.examples().info["source"] == "hub" and a_hub.waits == [3, 3]
    a_hub.answers = [refusal(429)] * 10
    with pytest.raises(ValueError, match="HTTP 429"):
        curvebench_hard.examples()


def test_a_slow_hub_is_waited_for(a_hub, monkeypatch):
    a_hub.answers = [late := threading.Event()]
    monkeypatch.setattr(hub, "CONNECT_SECONDS", 0.01)
    monkeypatch.setattr(hub, "_takes_connections", lambda endpoint: late.set() or True)
    assert curvebench_hard.examples().info["source"] == "hub"


def test_a_connection_tells_that_a_hub_is_there(monkeypatch):
    monkeypatch.setattr(hub, "getproxies", dict)
    with serve(lambda request: "") as server:
        assert hub._takes_connections(server.url)
    assert not hub._takes_connections(server.url)


def test_a_config_is_named_and_recorded(a_hub):
    with pytest.raises(ValueError, match=r"dataset_config.*'x', 'y'"):
        curvebench_hard.examples(dataset_repo_id="a/several")
    found = curvebench_hard.examples(dataset_repo_id="a/several", dataset_config="y")
    assert a_hub.configs == ["y"] and found.info["dataset"] == "a/several (y)"


def _with_tokens():
    answer = completion(ANSWER) | {"prompt_token_ids": [1]}
    answer["choices"][0]["token_ids"] = [2]
    return answer


MESSAGE = {"id": "1", "type": "message", "role": "assistant", "status": "completed"}
USAGE = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
REPLIES = {
    "openai_chat_completions": completion(ANSWER),
    "openai_chat_completions_token": _with_tokens(),
    "nemorl_chat_completions": completion(ANSWER),
    "openai_completions": completion("") | {"choices": [{"index": 0, "text": ANSWER, "finish_reason": "stop"}]},
    "anthropic_messages": MESSAGE
    | {"model": "test", "content": [{"type": "text", "text": ANSWER}], "stop_reason": "end_turn", "usage": USAGE},
    "openai_responses": {
        "id": "1",
        "object": "response",
        "created_at": 0,
        "model": "test",
        "status": "completed",
        "output": [MESSAGE | {"content": [{"type": "output_text", "text": ANSWER, "annotations": []}]}],
        "usage": USAGE,
    },
}


@pytest.mark.parametrize("client_type", REPLIES)
def test_each_client_type_gets_a_scored_reply(tmp_path, client_type):
    sees = client_type != "openai_completions"
    environment = "object-detection-vl" if sees else "blind-cartographer"
    with serve(lambda request: REPLIES[client_type]) as server:
        flags = "--api-client-type", client_type, "-t", "16"
        folder = vf_eval(environment, tmp_path, {"source": "builtin"}, *flags, model="test", url=server.url, n=1)
    (row,) = saved_rows(folder)
    assert row["error"] is None and row["format_reward"] == 1
    assert ("iVBOR" in str(server.requests[0].body) or "/9j/" in str(server.requests[0].body)) == sees
