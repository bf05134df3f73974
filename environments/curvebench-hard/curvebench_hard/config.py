"""The arguments of curvebench-hard."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from curvebench_hard import generator
from curvebench_hard.scoring import Scoring, check_scoring
from curvebench_hard.tools.fill import Fill
from visgeo.config import QuestionConfig, Role
from visgeo.episodes.arguments import ToolConfig
from visgeo.images import LONGEST_SENT_SIDE
from visgeo.looks import LookConfig
from visgeo.prompts import PromptConfig

HARD_REPO = "AmirMohseni/CurveBench"
EASY_REPO = "AmirMohseni/CurveBench-Easy"
HARD_SPLITS = ("terrain", "labyrinth")  # only the generator has these, and "combined" leaves them out


class CurveConfig(ToolConfig, QuestionConfig, PromptConfig, LookConfig):
    """Every argument that curvebench-hard takes, with its default and its checks."""

    LOOKS: ClassVar = generator.LOOKS
    TOOLS: ClassVar = {**ToolConfig.TOOLS, "fill": Fill}

    question: str = Field("tree", description="What is asked: tree, count, depth, same_region or parents")
    dataset_repo_id: str = Field(HARD_REPO, description=f"Hub dataset to load, such as {EASY_REPO}")
    split: Annotated[str | Annotated[list[str], Field(min_length=1)], Role.SELECTS] = Field(
        "combined",
        description="polygon, topographical, maze, counting, combined (those four), terrain, labyrinth, "
        "a split of your dataset, or a list",
    )
    max_size: int | None = Field(
        None, ge=64, le=LONGEST_SENT_SIDE, description="Longest side of the picture as sent, in pixels"
    )
    holdout: Annotated[Literal["pictures", "trees"], Role.SELECTS] = Field(
        "pictures", description='"trees" keeps every tree shape of eval out of train'
    )
    source_format: Literal["parquet", "drawings"] | None = Field(None, description="Overrides the guess for a path")
    partial_credit: Annotated[bool, Role.SCORE, Role.REWARD] = Field(
        False, description="Reward a graded tree similarity in place of the exact match"
    )
    scoring: Annotated[Scoring, Role.SCORE, Role.REWARD] = Field(
        "visgeo", description='"published" gives the verdicts of the published environment'
    )

    @model_validator(mode="after")
    def _one_way_of_scoring(self) -> Self:
        check_scoring(self.scoring, self.partial_credit)
        return self

    @property
    def splits(self) -> list[str]:
        """The names in `split`, each once."""
        return list(dict.fromkeys([self.split] if isinstance(self.split, str) else self.split))

    @property
    def hard_splits(self) -> list[str]:
        """The names in `split` that are among `HARD_SPLITS`."""
        return [name for name in HARD_SPLITS if name in self.splits]

    @property
    def prefers_builtin(self) -> bool:
        """A hard split comes from the generator, unless the user names hub data."""
        return bool(self.hard_splits) and not self.names_hub_data

    def score_options(self) -> dict[str, Any]:
        """The default scoring is left out, so that examples of an older export keep exactly their options."""
        options = super().score_options()
        if self.scoring == "visgeo":
            del options["scoring"]
        return options

    def scene_key(self, example_id: str, variant: Mapping[str, Any]) -> str:
        """Only its id and `holdout` decide a scene. A terrain or a labyrinth is also the same in every look."""
        parts = example_id.split("-")
        if not set(parts).isdisjoint(HARD_SPLITS):
            parts = [part for part in parts if part not in self.LOOKS]
        return super().scene_key("-".join(parts), {"holdout": variant.get("holdout")})
