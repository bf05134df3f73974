"""Reads a reply as the published CurveBench environment does, for numbers that compare with its paper."""

import re

from curvebench_hard.parsing import Answer, distinct
from visgeo.answers import MAX_ITEMS, Reply, log_over_limit, text_within_limit
from visgeo.trees import Tree, tree_from_edges

_OPENING = re.compile("<answer>", re.I)
_CLOSING = re.compile("</answer>", re.I)


class PublishedAnswer(Answer):
    """An answer as the published environment reads it, in which any region may be the root."""

    def tree(self) -> Tree | None:
        """The tree that the edges form, or None. Region 0 need not be named, since the root plays no part."""
        has_root = not self.edges or any("0" in edge for edge in self.edges)
        root = "0" if has_root else self.edges[0][0]
        return tree_from_edges(self.edges, root)


def read_published(reply: Reply) -> Answer | None:
    """Reads the first closed block of `reply`, even inside reasoning. Gives None if it breaks the layout anywhere."""
    text = text_within_limit(reply)
    opening = _OPENING.search(text)
    if opening is None:
        return None
    closing = _CLOSING.search(text, opening.end())
    if closing is None:
        return None
    first, *later = text[opening.end() : closing.start()].strip().splitlines() or [""]
    rows = [fields for fields in map(str.split, later) if len(fields) > 1]
    if len(rows) > MAX_ITEMS:
        log_over_limit(f"{MAX_ITEMS:,} edges")
        return None
    try:
        pairs = [(str(int(fields[0])), str(int(fields[1]))) for fields in rows]
        return PublishedAnswer(str(int(first)), distinct(pairs))
    except ValueError:
        return None
