"""How curves look in reports and previews."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from types import MappingProxyType
from typing import Any

import numpy as np
from PIL import Image
from pydantic import BaseModel

from curvebench_hard.marks.tinting import card_drawing, tinted, tints_by_depth
from curvebench_hard.mistakes.card import mistake_card
from curvebench_hard.regions import find_regions
from curvebench_hard.scoring import answer_in
from curvebench_hard.tree_drawing import MOST_DRAWN_NODES, draw_tree
from visgeo.examples import Examples
from visgeo.rollouts import Rollout
from visgeo.stats.estimates import Rows
from visgeo.trees import same_rooted, same_unrooted, tree_from_truth
from visgeo.view import Block, Card, Cell, Table, View

_COUNT_BINS = (0, 6, 11, 21, 41, 81)


def _bins(counts: Any, starts: Sequence[int]) -> dict[str, Any]:
    closed = {f"{low}–{high - 1}": (counts >= low) & (counts < high) for low, high in pairwise(starts)}
    return closed | {f"{starts[-1]}+": counts >= starts[-1]}


def counted(count: int, noun: str) -> str:
    """Puts `count` before `noun`, which is given in the singular, as in "1 curve" and "2 curves"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


class SceneInfo(BaseModel):
    """The facts that every saved rollout on curves holds."""

    category: str
    curve_count: int
    depth: int


class CurveView(View):
    """Shows a run on curves: accuracy by kind of picture, and the true tree beside the predicted one."""

    needs = SceneInfo
    terms = MappingProxyType(
        {
            "tree_reward": "The nesting is wholly right.",
            "node_count_reward": "The number of curves is right.",
            "unrooted_tree_match": "The tree is right if it does not matter which region is the outside.",
            "format_reward": "An answer could be read.",
            "tree_similarity": "How near the tree is to the true one.",
            "count_similarity": "How near the count is to the true one.",
        }
    )
    legend = (("miss", "curve that the model missed or misplaced"), ("extra", "curve that is not there"))

    _is_published = False

    def measure(self, rollout: Rollout) -> dict[str, Any]:
        """Keeps the category, curve count and depth of the rollout's picture, which the tables group by."""
        self._is_published = rollout.options.get("scoring") == "published"
        return {name: rollout.info[name] for name in ("category", "curve_count", "depth")}

    def categories(self, rollout: Rollout) -> list[str]:
        """Files a rollout under the category of its picture."""
        return [rollout.info["category"]]

    def blocks(self, rows: Rows) -> list[Block]:
        """Builds the tables of accuracy by category, by number of curves and by depth."""

        def table(name: str, groups: dict[str, Any], note: str = "") -> Table:
            def figures(where: Any) -> dict[str, Cell]:
                return {
                    "examples": len(np.unique(rows.example[where])),
                    "rooted": rows.mean(rows["tree_reward"], where),
                    "unrooted": rows.mean(rows["unrooted_tree_match"], where),
                    "count_right": rows.mean(rows["node_count_reward"], where),
                }

            by_group = {group: figures(where) for group, where in groups.items() if where.any()}
            return Table(f"by_{name}", f"Accuracy by {name.replace('_', ' ')}", by_group, note)

        def each(column: str) -> dict[str, Any]:
            return {str(value): rows[column] == value for value in np.unique(rows[column])}

        note = (
            "Rooted means that the nesting is right. Unrooted is the published test, which accepts some wrong nestings."
        )
        if self._is_published:
            note = "This run is scored as published, so both columns show the unrooted test."
        return [
            table("category", each("category"), note),
            table("curve_count", _bins(rows["curve_count"], _COUNT_BINS)),
            table("depth", each("depth")),
        ]

    def card(self, rollout: Rollout) -> Card:
        """Shows one rollout: its picture and both trees and, if they differ, the changes that would mend the answer."""
        truth = tree_from_truth(rollout.truth)
        answer = answer_in(rollout.reply, rollout.options)
        predicted = answer.tree() if answer else None
        text = f"{counted(len(truth) - 1, 'curve')}, depth {rollout.info['depth']}."
        if answer:
            text += f" The model counted {answer.curves[:12]}."
            if not predicted:
                text += " Its edges form no tree around region 0."
        image, category = rollout.image(), rollout.info["category"]
        if predicted and not same_rooted(predicted, truth):
            if rollout.options.get("scoring") == "published" and same_unrooted(predicted, truth):
                text += " The published test accepts its tree, though the outside is another region."
            card = mistake_card(predicted, truth, image)
            return replace(card, text=f"{text} {card.text}", category=category)
        drawings = [card_drawing("Picture", image)] if image else []
        if len(truth) > MOST_DRAWN_NODES:
            return Card(drawings, f"{text} The trees are too large to draw.", category)
        drawings.append(draw_tree("True tree", truth))
        if predicted:
            drawings.append(draw_tree("Predicted tree", predicted))
        return Card(drawings, text, category)

    def preview(self, examples: Examples, count: int) -> list[tuple[Image.Image, str]]:
        """Shows the first `count` pictures with captions, each region tinted by its depth."""
        tiles = []
        for example in examples[:count]:
            image, info = example.image, example.info
            assert image is not None
            regions = find_regions(image)
            caption = f"{example.id}\n{counted(info['curve_count'], 'curve')}, depth {info['depth']}"
            tiles.append((tinted(image, regions, tints_by_depth(regions)), caption))
        return tiles
