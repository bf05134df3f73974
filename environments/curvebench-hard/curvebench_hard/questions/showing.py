"""What the views of the questions beside `tree` share."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
from PIL import Image

from curvebench_hard.marks.painting import Point
from curvebench_hard.view import SceneInfo
from visgeo.examples import Examples
from visgeo.rollouts import Rollout
from visgeo.stats.estimates import Rows
from visgeo.view import Block, Cell, Table, View


class MarkedInfo(SceneInfo):
    """The facts that every saved rollout with marks holds."""

    marks: list[tuple[int, int]]


def in_words(answer: object) -> str:
    """A model's `answer` for a caption: "none" if it gave none, and cut short if it is absurdly long."""
    return "none" if answer is None else str(answer)[:12]


class SceneView(View):
    """Groups rollouts by the category of their picture. A subclass says how its truth looks on a picture."""

    needs: type[SceneInfo] = MarkedInfo
    legend = (("hit", "right answer"), ("miss", "wrong answer"))
    terms = MappingProxyType(
        {"exact_match": "The answer is exactly right.", "format_reward": "An answer could be read."}
    )

    def with_truth(self, image: Image.Image, marks: Sequence[Point]) -> Image.Image:
        """`image`, which has these `marks`, tinted so that the truth can be seen."""
        raise NotImplementedError

    def truth_in_words(self, truth: Any) -> str:
        """Says what is true, for the caption of a preview."""
        raise NotImplementedError

    def measure(self, rollout: Rollout) -> dict[str, Any]:
        """Keeps the category of the rollout's picture."""
        return super().measure(rollout) | {"category": rollout.info["category"]}

    def categories(self, rollout: Rollout) -> list[str]:
        """Files a rollout under the category of its picture."""
        return [rollout.info["category"]]

    def blocks(self, rows: Rows) -> list[Block]:
        """Builds the table of rewards by category."""
        table: dict[str, dict[str, Cell]] = {}
        for category in np.unique(rows["category"]):
            where = rows["category"] == category
            examples = len(np.unique(rows.example[where]))
            table[str(category)] = {"examples": examples, "reward": rows.mean(rows["reward"], where)}
        return [Table("by_category", "Reward by category", table), *super().blocks(rows)]

    def preview(self, examples: Examples, count: int) -> list[tuple[Image.Image, str]]:
        """Shows the first `count` pictures with their truth."""
        tiles = []
        for example in examples[:count]:
            assert example.image is not None
            picture = self.with_truth(example.image, example.facts.get("marks", ()))
            tiles.append((picture, f"{example.id}\n{self.truth_in_words(example.truth)}"))
        return tiles
