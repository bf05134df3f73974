from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from curvebench_hard import generator
from curvebench_hard.scoring import Scoring, check_scoring
from visgeo.config import Role
from visgeo.images import LONGEST_SENT_SIDE
from visgeo.looks import LookConfig
from visgeo.prompts import PromptConfig

HARD_REPO = "AmirMohseni/CurveBench"
EASY_REPO = "AmirMohseni/CurveBench-Easy"


class CurveConfig(PromptConfig, LookConfig):
    LOOKS: ClassVar = generator.LOOKS

    dataset_repo_id: str = Field(HARD_REPO, description=f"Hub dataset to load, such as {EASY_REPO}")
    split: Annotated[str | Annotated[list[str], Field(min_length=1)], Role.SELECTS] = Field(
        "combined", description="polygon, topographical, maze, counting, combined, a split of your dataset, or a list"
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

    def score_options(self) -> dict[str, Any]:
        """The default scoring is left out, so that examples of an older export keep exactly their options."""
        options = super().score_options()
        if self.scoring == "visgeo":
            del options["scoring"]
        return options
