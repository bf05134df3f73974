"""Keeps text from users and models as text, in each format that we write."""

import re

from visgeo.errors import printable

_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]|~$#!]")
# A code host would turn these into a tag, a mention or a link.
_MARKDOWN_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "&#64;"})


def markdown(text: str) -> str:
    """`text` as one cell of a Markdown table."""
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", printable(text)).translate(_MARKDOWN_ENTITIES)


def markdown_table(headings: list[str], rows: list[list[str]]) -> str:
    """A table of plain-text `headings` and `rows`."""
    lines = ["| " + " | ".join(map(markdown, row)) + " |" for row in (headings, *rows)]
    lines.insert(1, "|" + "---|" * len(headings))
    return "\n".join(lines) + "\n"
