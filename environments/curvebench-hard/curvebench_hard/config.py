from typing import Annotated, Literal

from pydantic import Field

from visgeo.config import GeneratorConfig, Role

HARD_REPO = "AmirMohseni/CurveBench"
EASY_REPO = "AmirMohseni/CurveBench-Easy"


class CurveConfig(GeneratorConfig):
    dataset_repo_id: str = Field(HARD_REPO, description=f"Hub dataset to load, such as {EASY_REPO}")
    split: Annotated[str, Role.SELECTS] = Field(
        "combined", description="polygon, topographical, maze, counting, combined, or a split of your dataset"
    )
    source_format: Literal["parquet", "drawings"] | None = Field(None, description="Overrides the guess for a path")
    partial_credit: Annotated[bool, Role.SCORE, Role.REWARD] = Field(
        False, description="Reward a graded tree similarity in place of the exact match"
    )
