"""Reads a count and edges from a reply."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from visgeo.answers import (
    MAX_ITEMS,
    Reply,
    answer_blocks_or_boxes,
    log_over_limit,
    visible_text,
    without_special_tokens,
)
from visgeo.trees import Tree, tree_from_edges

_PUNCTUATION = r"(?:[^\w\n]|_)"
# Numbers stay text, less their leading zeros: only equality matters, and they may be thousands of digits long.
_NUMBER = r"(?:0(?=[0-9]))*+([0-9]++)"
_LIST_NUMBER = rf"{_PUNCTUATION}*+[0-9]++[.)\]](?![0-9])"
_ROOT_TO_ITSELF = rf"0++{_PUNCTUATION}++0++(?![0-9])"
_EDGE = re.compile(
    rf"^(?:{_LIST_NUMBER})?{_PUNCTUATION}*+(?!{_ROOT_TO_ITSELF})"
    rf"{_NUMBER}(?!\.[0-9]){_PUNCTUATION}++{_NUMBER}{_PUNCTUATION}*+$",
    re.M,
)
_COUNT = re.compile(rf"^[^\S\n]*+{_NUMBER}[^\S\n]*+$", re.M)
_NUMBERS = re.compile(_NUMBER)
_NOT_ONE_LINE_OF_INTEGERS = re.compile(r"\n|[^\W\d_]|[0-9]\.[0-9]")
_FENCE = re.compile(r"```\w*+")

_LINE_BREAKS = r"\\newline|\\cr\b|(?:\\r)?\\n|\\\\(?![A-Za-z])"
_NOTE = rf"[(\[](?:[^\w()\[\]\n]|_)*+[^\W\d_][^\d()\[\]\n]*+[)\]](?={_PUNCTUATION}*+$)"
# Markup in the order in which it is taken out: the characters that announce it, its pattern, and what replaces it.
# A tilde parts two integers as a space does, but does not leave a line that looks like a count.
_MARKUP = (
    ("\\", re.compile(_LINE_BREAKS), "\n"),
    ("<", re.compile(r"<(?:br ?/?|/?(?:p|li|div|tr|pre|code))>", re.I), "\n"),
    ("&", re.compile(r"&#?\w{2,8};"), "~"),
    ("\\", re.compile(r"\\(?:begin|end)\{\w{1,20}\*?\}(?:\{[lcr|]{1,9}\})?|\\[A-Za-z]++"), "~"),
    ("#/", re.compile(r"(?:#|//)[^\n]*+"), ""),
    ("([", re.compile(_NOTE, re.M), "~"),
)


class Answer(NamedTuple):
    """The count of curves and the edges that a reply gives."""

    curves: str  # the predicted count, in digits
    edges: list[tuple[str, str]]  # distinct and undirected

    def tree(self) -> Tree | None:
        """The tree that the edges form around region 0, or None if they form none."""
        # A count alone is a tree only if it says that the picture is empty.
        if self.edges or self.curves == "0":
            return tree_from_edges(self.edges, "0")
        return None


def _plain_lines(block: str) -> str:
    lines = without_special_tokens(block).replace("\r", "\n")
    for signs, pattern, replacement in _MARKUP:
        if signs[0] in lines or signs[-1] in lines:
            lines = pattern.sub(replacement, lines)
    return lines


def _on_one_line(lines: str) -> tuple[str, list[tuple[str, str]]] | None:
    """A count N and its edges, if `lines` is one line of N and 2N more integers."""
    line = _FENCE.sub("", lines).strip()
    if _NOT_ONE_LINE_OF_INTEGERS.search(line):
        return None
    numbers = _NUMBERS.findall(line)
    if len(numbers) < 3 or len(numbers) % 2 == 0 or numbers[0] != str(len(numbers) // 2):
        return None
    pairs = zip(numbers[1::2], numbers[2::2], strict=True)
    return numbers[0], [pair for pair in pairs if pair != ("0", "0")]


def _line_by_line(lines: str) -> tuple[str | None, list[tuple[str, str]]]:
    first_edge = _EDGE.search(lines)
    if first_edge:
        count = _COUNT.search(lines, 0, first_edge.start())
        pairs = _EDGE.findall(lines)
    else:
        count = _COUNT.search(lines)
        pairs = []
    return (count[1] if count else None), pairs


def distinct(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Turns `pairs` into undirected edges, each kept once, in the order in which they first appear."""
    edges = [pair if pair[0] < pair[1] else pair[::-1] for pair in pairs]
    return list(dict.fromkeys(edges))


def blocks_of_lines(reply: Reply, starts_in_think: bool) -> Iterator[tuple[str | None, list[tuple[str, str]]]]:
    """The count and the pairs of numbers in each answer block of `reply`, the last block first."""
    for block in answer_blocks_or_boxes(visible_text(reply, starts_in_think)):
        if not _NUMBERS.search(block):
            continue
        lines = _plain_lines(block)
        count, pairs = _on_one_line(lines) or _line_by_line(lines)
        if len(pairs) > MAX_ITEMS:
            log_over_limit(f"{MAX_ITEMS:,} edges")
            return
        yield count, pairs


def read_answer(reply: Reply, starts_in_think: bool = False) -> Answer | None:
    """What the last block of `reply` that holds a count or an edge says, or None if there is no such block."""
    for count, pairs in blocks_of_lines(reply, starts_in_think):
        if count or pairs:
            edges = distinct(pairs)
            return Answer(count or str(len(edges)), edges)
    return None
