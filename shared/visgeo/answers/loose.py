"""Reads a reply more freely than scoring does, to tell a right answer in another form from no answer.

Nothing here ever earns a reward.
"""

import re
from collections.abc import Iterator

from visgeo.answers import answer_blocks, last_boxed_span, text_within_limit, visible_text

_LONGEST = 50_000  # characters, from the end of a reply
_LONGEST_CONCLUSION = 2_000
_THINK_TAG = re.compile(r"</?think(?:ing)?>", re.I)
_SENTENCE_END = re.compile(r"[.!](?:\s|$)|\n")
_DOUBT = re.compile(
    r"\b(?:or|not|cannot|unable|unsure|maybe|perhaps|whether|if|between|least|most|than|no idea)\b|n[’']t\b|\?", re.I
)
_NUMBER = re.compile(
    r"(?<![\w.])-?[0-9]++(?:\.[0-9]++)?(?!\w)|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|twenty)\b",
    re.I,
)
# Only where the word stands alone, as it does not in "no idea".
_YES_OR_NO = re.compile(r"\b(?:yes|no|true|false)\b(?=[*_`\"'}\s]{0,9}+(?:[,;:–—-]|$))", re.I)


def text_to_reread(reply: str, starts_in_think: bool) -> str:
    """The part of `reply` that is meant as the answer. If it is all reasoning, that is the reasoning."""
    text = visible_text(reply, starts_in_think)
    if not text.strip():
        text = _THINK_TAG.sub("\n", text_within_limit(reply))
    text = text[-_LONGEST:]
    for block in answer_blocks(text):
        return block.strip()
    box = last_boxed_span(text)
    if box is not None:
        text = text[box[0] : box[1]]
    return text.strip()


def in_usual_wrappers(text: str) -> Iterator[str]:
    """Yields `text` in an answer block, and in a box."""
    yield f"<answer>{text}</answer>"
    yield f"\\boxed{{{text}}}"


def last_sentence(text: str) -> str:
    """The sentence with which `text` ends."""
    conclusion = text[-_LONGEST_CONCLUSION:].rstrip(".! \n")
    return _SENTENCE_END.split(conclusion)[-1]


def last_statement(text: str, pattern: re.Pattern[str]) -> set[str]:
    """What `pattern` finds, in lower case, in the last sentence where it finds anything. A doubtful one gives none."""
    for sentence in reversed(_SENTENCE_END.split(text[-_LONGEST_CONCLUSION:])):
        found = pattern.findall(sentence)
        if found:
            return set() if _DOUBT.search(sentence) else set(map(str.lower, found))
    return set()


def stated_number(text: str) -> Iterator[str]:
    """Yields the number of a sentence such as "There are 7 curves.", as a reply in the form that is asked for."""
    numbers = last_statement(text, _NUMBER)
    if len(numbers) == 1:
        yield f"<answer>{numbers.pop().removesuffix('.0')}</answer>"


def stated_yes_or_no(text: str) -> Iterator[str]:
    """Yields the verdict of a sentence such as "Yes, it can.", as a reply in the form that is asked for."""
    first_word = _YES_OR_NO.match(text.lstrip("*_` "))
    verdicts = last_statement(text, _YES_OR_NO)
    if not verdicts and first_word and len(_YES_OR_NO.findall(text)) == 1:  # as in "No, it can't."
        verdicts = {first_word[0]}
    if len(verdicts) == 1:
        yield f"<answer>{verdicts.pop()}</answer>"
