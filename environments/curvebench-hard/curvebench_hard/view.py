"""How curves look in reports and previews."""

from collections.abc import Sequence
from itertools import pairwise
from types import MappingProxyType
from typing import Any

import numpy as np
from PIL import Image
from pydantic import BaseModel

from curvebench_hard.regions import find_regions
from curvebench_hard.scoring import answer_in
from curvebench_hard.tree_drawing import draw_tree, unmatched_nodes
from visgeo.estimates import Rows
from visgeo.examples import Examples
from visgeo.rollouts import Rollout
from visgeo.trees import depths_of, tree_from_truth
from visgeo.view import Block, Card, Cell, Drawing, Table, View, thumbnail

_COUNT_BINS = (0, 6, 11, 21, 41, 81)
_MAX_DRAWN_NODES = 250
# Light and dark take turns, so that neighbouring regions differ without colour too.
_DEPTH_COLOURS = np.array(
    [(253, 231, 160), (120, 178, 222), (250, 205, 180), (96, 186, 160), (226, 208, 236), (232, 140, 96)], np.uint8
)


def _bins(counts: Any, starts: Sequence[int]) -> dict[str, Any]:
    closed = {f"{low}–{high - 1}": (counts >= low) & (counts < high) for low, high in pairwise(starts)}
    return closed | {f"{starts[-1]}+": counts >= starts[-1]}


class _Info(BaseModel):
    category: str
    curve_count: int
    depth: int


class CurveView(View):
    needs = _Info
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
    legend = (("miss", "region that the model missed or misplaced"), ("extra", "region that is not there"))

    _is_published = False

    def measure(self, rollout: Rollout) -> dict[str, Any]:
        self._is_published = rollout.options.get("scoring") == "published"
        return {name: rollout.info[name] for name in ("category", "curve_count", "depth")}

    def categories(self, rollout: Rollout) -> list[str]:
        return [rollout.info["category"]]

    def blocks(self, rows: Rows) -> list[Block]:
        def table(name: str, groups: dict[str, Any], note: str = "") -> Table:
            def figures(where: Any) -> dict[str, Cell]:
                return {
                    "examples": len(np.unique(rows.example[where])),
                    "rooted": rows.mean(rows["tree_reward"], where),
                    "unrooted": rows.mean(rows["unrooted_tree_match"], where),
                    "count_right": rows.mean(rows["node_count_reward"], where),
                }

            found = {group: figures(where) for group, where in groups.items() if where.any()}
            return Table(f"by_{name}", f"Accuracy by {name.replace('_', ' ')}", found, note)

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
        truth = tree_from_truth(rollout.truth)
        answer = answer_in(rollout.reply, rollout.options)
        predicted = answer.tree() if answer else None
        text = f"{len(truth) - 1} curves, depth {rollout.info['depth']}."
        if answer:
            text += f" The model counted {answer.curves[:12]}."
            text += "" if predicted else " Its edges form no tree around region 0."
        drawings = []
        if image := rollout.image():
            drawings.append(Drawing("Picture", image.size, thumbnail(image, 672)))
        if max(len(truth), len(predicted or ())) > _MAX_DRAWN_NODES:
            text += " The trees are too large to draw."
        elif predicted is None:
            drawings.append(draw_tree("True tree", truth, set(), "miss"))
        else:
            missed, extra = unmatched_nodes(truth, predicted)
            drawings.append(draw_tree("True tree", truth, missed, "miss"))
            drawings.append(draw_tree("Predicted tree", predicted, extra, "extra"))
        return Card(drawings, text, rollout.info["category"])

    def preview(self, examples: Examples, count: int) -> list[tuple[Image.Image, str]]:
        """Each region is tinted by its depth."""
        tiles = []
        for example in examples[:count]:
            image, info = example.image, example.info
            assert image is not None
            regions = find_regions(image)
            depth = np.array([*depths_of(regions.tree), 0])[regions.node_of_label][regions.labels]
            tinted = np.where(
                depth[..., None] > 0, _DEPTH_COLOURS[(depth - 1) % len(_DEPTH_COLOURS)], np.asarray(image)
            )
            tiles.append(
                (Image.fromarray(tinted), f"{example.id}\n{info['curve_count']} curves, depth {info['depth']}")
            )
        return tiles
