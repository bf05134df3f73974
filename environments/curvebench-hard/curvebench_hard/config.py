from typing import ClassVar, Literal

from pydantic import Field

from visgeo.config import GeneratorConfig

HARD_REPO = "AmirMohseni/CurveBench"
EASY_REPO = "AmirMohseni/CurveBench-Easy"


class CurveConfig(GeneratorConfig):
    SCORE_OPTIONS: ClassVar[tuple[str, ...]] = ("starts_in_think", "partial_credit")
    REWARD_OPTIONS: ClassVar[tuple[str, ...]] = ("partial_credit",)

    dataset_repo_id: str = Field(HARD_REPO, description=f"Hub dataset to load, such as {EASY_REPO}")
    split: str = Field(
        "combined", description="polygon, topographical, maze, counting, combined, or a split of your dataset"
    )
    source_format: Literal["parquet", "drawings"] | None = Field(None, description="Overrides the guess for a path")
    partial_credit: bool = Field(False, description="Reward a graded tree similarity in place of the exact match")
