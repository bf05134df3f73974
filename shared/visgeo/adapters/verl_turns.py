"""What verl's tool agent needs in a row, and where the model's last turn stands in the text that verl scores."""

from collections.abc import Mapping
from typing import Any

from visgeo.adapters.episode_rows import check_native, record_of
from visgeo.episodes.calls import without_calls
from visgeo.episodes.results import USED_UP
from visgeo.errors import VisgeoError
from visgeo.examples import Example

TOOL_AGENT, PLAIN_AGENT = "tool_agent", "single_turn_agent"

_RESULT_OPENING, _RESULT_CLOSING = "<tool_response>", "</tool_response>"
# verl drops special tokens, which leaves the role's name.
_USER_HEADER, _ASSISTANT_HEADER = "\nuser\n", "\nassistant\n"
_TURNS_WITHOUT_CALLS = 2  # verl counts the prompt too


def with_tools_of(example: Example, row: dict[str, Any]) -> dict[str, Any]:
    """The `row` of `example`, with what makes verl give it its tools, if it has any."""
    check_native(example.config, "verl")
    names = [schema["function"]["name"] for schema in example.tools]
    if not names:
        return row
    settings = {"create_kwargs": {"episode": record_of(example)}}
    tools = {"tool_selection": names, "tools_kwargs": dict.fromkeys(names, settings)}
    return row | {"agent_name": TOOL_AGENT, "extra_info": row["extra_info"] | tools}


def _final_text(solution: str) -> str:
    """What stands between tool results in the last turn that counts. verl lets a model go on past its limit."""
    is_used_up = False
    for piece in solution.split(_RESULT_CLOSING):
        said, _, result = piece.partition(_RESULT_OPENING)
        if is_used_up and said.strip():
            break
        is_used_up = is_used_up or USED_UP in result
    if result:
        said = said.removesuffix(_USER_HEADER)
    return said


def last_turn(solution: str, extra_info: Mapping[str, Any], starts_in_think: bool) -> str:
    """The model's last message in `solution`, which for a row with tools holds all turns and the tools' text."""
    if not extra_info.get("tools_kwargs"):
        return solution
    turns = extra_info.get("num_turns")
    if turns == _TURNS_WITHOUT_CALLS:  # any result in it is one that the model made up
        return without_calls(solution, starts_in_think)
    if turns and _RESULT_CLOSING not in solution:
        raise VisgeoError(
            f"This rollout's tool results are not in {_RESULT_OPENING} tags, so its last turn can't be found. "
            "Train a model whose chat template writes them, as Qwen's do."
        )
    turn = _final_text(solution).removeprefix(_ASSISTANT_HEADER)
    return without_calls(turn, starts_in_think)
