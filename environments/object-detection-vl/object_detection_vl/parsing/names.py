"""Finds the label in the words beside a box."""

import re

from visgeo.answers import without_special_tokens

REACH = 200  # characters around a box in which its label may stand

_CLAUSE_END = re.compile(r"[,;:>{}\[\]]|(?<=\w{3})\. ")
_DECORATION = " \t\r:=*`#\"'([-–.,;"
_BEFORE_NAME = re.compile(
    r"(?:\d+(?:[.)] *|$))?\**(?:(?:and|or|also)\b ?)?(?:(?:there|here) (?:is|are) |i (?:see|found) )?"
    r"(?:(?:the|an?|another) )?(?:(?:bounding )?(?:box|coordinates) (?:of|for) (?:the |an? )?)?",
    re.I,
)
_AFTER_NAME = re.compile(
    r"(?:'s (?:bounding )?box)?(?: in the (?:image|picture))?(?: (?:is|are))?(?: (?:located|found))?(?: (?:at|in))?$",
    re.I,
)


def _name_in(clause: str) -> str | None:
    clause = clause.strip(_DECORATION)
    lead = _BEFORE_NAME.match(clause)
    if lead:
        clause = clause[lead.end() :]
    name = _AFTER_NAME.sub("", clause, count=1).strip(_DECORATION)
    if "(" not in name:
        name = name.strip(")")
    return name if any(map(str.isalpha, name)) else None


def last_name(text: str) -> str | None:
    """Returns the label in the last clause of `text`, which stands before a box."""
    line = without_special_tokens(text).rstrip(_DECORATION + "\n").rpartition("\n")[2]
    return _name_in(_CLAUSE_END.split(line)[-1])


def first_name(text: str) -> str | None:
    """Returns the label in the first clause of `text`, which follows a box."""
    return _name_in(_CLAUSE_END.split(without_special_tokens(text).strip(_DECORATION + "\n"))[0])
