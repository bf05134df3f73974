"""The calls in what a checkpoint writes, and the check of its chat template."""

import json

import pytest

from tests.support.tool_models import zoom
from visgeo.episodes.calls import calling
from visgeo.models.local.tool_use import check_template, for_template, with_calls
from visgeo.rollouts import Completion

CALL = zoom(1, 2, 3, 4)
IN_JSON = calling([CALL], "text")["content"]
IN_TAGS = (
    f"<tool_call>\n<function={CALL.name}>\n<parameter=bbox_2d>\n[1, 2, 3, 4]\n</parameter>\n</function>\n</tool_call>"
)
TOOLS = [{"function": {"name": CALL.name}}]


@pytest.mark.parametrize("written", [IN_JSON, IN_TAGS])
def test_calls_move_from_the_text_to_tool_calls(written):
    thought = f"<think>{written}</think>Look."
    completion = with_calls(Completion(text=f"{thought}\n{written}"), False, 2)
    assert completion.text == thought and completion.message == calling([CALL], "native", thought, 3)
    assert for_template(completion.message, True)["tool_calls"][0]["function"] == CALL._asdict()
    assert with_calls(Completion(text=thought), False, 0).message is None


def test_a_template_must_show_the_tools_and_their_results(caplog):
    def raising(messages):
        raise RuntimeError("roles must alternate")

    for render in (raising, json.dumps, lambda messages: CALL.name):
        with pytest.raises(ValueError, match='Set tool_style="text"'):
            check_template(render, TOOLS)
    check_template(lambda messages: CALL.name + json.dumps(messages), TOOLS)
    assert "does not read" in caplog.text
