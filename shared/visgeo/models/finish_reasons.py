"""Tells a reply that a model finished, or that ran out of tokens, from one that a server broke off."""

import re
from typing import Any

from visgeo.errors import brief

# Providers invent new words for breaking off. So the words for a whole reply are listed, and any other is an error.
_OUT_OF_TOKENS = (
    "length max_tokens max_token max_length max_new_tokens max_output_tokens max_completion_tokens model_length "
    "token_limit context_length model_context_window_exceeded max_context repetition"
)
_ENDED = (
    "none null stop stopped normal eos eos_token end end_turn end_of_text end_of_turn stop_sequence stop_word "
    "stop_token complete completed finish finished done success ok tool_calls tool_call tool_use function_call "
    "malformed_function_call unexpected_tool_call"
)
_FILTERED = (
    "content_filter content_filtered function_call_filter filtered refusal safety sensitive recitation language "
    "blocklist blacklist prohibited_content spii image_safety guardrail_intervened error_toxic"
)


def _plain(reason: Any) -> str:
    """Some providers write capitals, the name of an enum first, or a detail last, as in `content_filter: SAFETY`."""
    word = str(reason).lower().partition(":")[0].removeprefix("finishreason.")
    return re.sub(r"[\s_-]", "", word)


_CUT_OFF_WORDS = frozenset(map(_plain, _OUT_OF_TOKENS.split()))
_WHOLE_REPLY_WORDS = _CUT_OFF_WORDS | frozenset(map(_plain, ["", *_ENDED.split(), *_FILTERED.split()]))


def is_cut_off(finish_reason: Any) -> bool:
    """Whether `finish_reason` says that the model used up its tokens."""
    return _plain(finish_reason) in _CUT_OFF_WORDS


def broken_off(finish_reason: Any) -> str | None:
    """The API error, if `finish_reason` does not say that the model finished, ran out of tokens or was filtered."""
    if _plain(finish_reason) in _WHOLE_REPLY_WORDS:
        return None
    return f"The server broke off the reply: its finish_reason is {brief(finish_reason)}."
