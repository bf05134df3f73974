"""Reads a count and edges from a reply."""

import re
from typing import NamedTuple

from visgeo.answers import MAX_ITEMS, Reply, answer_blocks, log_over_limit, visible_text, without_special_tokens
from visgeo.trees import Tree, tree_from_edges

_COMMENT = re.compile(r"(?:#|//)[^\n]*")
_PUNCTUATION = r"(?:[^\w\n]|_)"
# Numbers stay text, less their leading zeros: only equality matters, and they may be thousands of digits long.
_NUMBER = r"(?:0(?=[0-9]))*+([0-9]++)"
_EDGE = re.compile(rf"^{_PUNCTUATION}*+{_NUMBER}(?!\.[0-9]){_PUNCTUATION}++{_NUMBER}{_PUNCTUATION}*+$", re.M)
_COUNT = re.compile(rf"^[^\S\n]*+{_NUMBER}[^\S\n]*+$", re.M)


class Answer(NamedTuple):
    curves: str  # the predicted count, in digits
    edges: list[tuple[str, str]]  # distinct and undirected

    def tree(self) -> Tree | None:
        # A count alone is a tree only if it says that the picture is empty.
        return tree_from_edges(self.edges, "0") if self.edges or self.curves == "0" else None


def read_answer(reply: Reply, starts_in_think: bool = False) -> Answer | None:
    for block in answer_blocks(visible_text(reply, starts_in_think)):
        lines = without_special_tokens(block).replace("\\r\\n", "\n").replace("\\n", "\n").replace("\r", "\n")
        if "#" in lines or "//" in lines:
            lines = _COMMENT.sub("", lines)
        first_edge = _EDGE.search(lines)
        count = _COUNT.search(lines, 0, first_edge.start() if first_edge else len(lines))
        if not (first_edge or count):
            continue
        pairs = _EDGE.findall(lines)
        if len(pairs) > MAX_ITEMS:
            log_over_limit(f"{MAX_ITEMS:,} edges")
            return None
        edges = list({pair if pair[0] < pair[1] else pair[::-1]: None for pair in pairs})
        return Answer(count[1] if count else str(len(edges)), edges)
    return None
