from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from visgeo.config import Levels, QuestionConfig, Role, check_levels, spelled_as_levels
from visgeo.prompts import PromptConfig

DEFAULT_REPO = "oliveirabruno01/blind-cartographer-data"

Bounds = tuple[float, float, float, float]  # west, south, east, north

_HUB_ARGUMENTS = frozenset({"dataset_repo_id", "dataset_config", "revision"})
_NOT_FOR_SHORES = (
    *("resolution", "bbox", "eval_set_size", "holdout", "block_size", "dataset_split"),
    *("source_format", "layer", "land_values", "land_threshold"),
)


class CartographerConfig(QuestionConfig, PromptConfig):
    PROMPT_FIELDS: ClassVar = ("coordinates", "lat", "lon")
    NEEDED_FIELDS: ClassVar = (("coordinates",), ("lat", "lon"))
    LEVEL_ARGUMENT: ClassVar = "shore_level"
    TASK_ARGUMENTS: ClassVar = ("question", "shore_level")

    question: str = Field("land", description="What is asked of each scene")
    dataset_repo_id: str = Field(DEFAULT_REPO, description="Hub dataset to load")
    dataset_split: Annotated[str, Role.SELECTS] = Field(
        "train", description="Split of the hub dataset that holds the grid"
    )
    seed: int = Field(3301, description="Seeds the split and the order")
    resolution: float = Field(4.0, gt=0, le=180, description="Side of a cell in degrees, in (0, 180]")
    eval_set_size: Annotated[float, Role.SELECTS] = Field(
        0.1, gt=0, lt=1, description="Share of the cells held out for eval, in (0, 1)"
    )
    evaluate_on: Annotated[Literal["eval", "all"], Role.SELECTS, Role.LIMITS_TRAIN] = Field(
        "eval", description='"all" asks every cell, and leaves none to train on'
    )
    holdout: Annotated[Literal["cells", "blocks"], Role.SELECTS] = Field(
        "cells", description='"blocks" holds out whole regions'
    )
    block_size: Annotated[float | None, Role.SELECTS] = Field(
        None,
        gt=0,
        le=180,
        description="Side of a held-out region in degrees; by default 1/18 of the map, and 4 cells or more",
    )
    balance: Annotated[bool, Role.LIMITS_TRAIN] = Field(False, description="Even out land and water in train")
    bbox: Annotated[Bounds | None, Role.SELECTS] = Field(
        None, description="[west, south, east, north]; west > east crosses the antimeridian"
    )
    logprobs: Annotated[bool, Role.PROBABILITIES, Role.NOT_IN_ROWS] = Field(
        False, description="Save P(land) as info.p_land, where the endpoint gives it"
    )
    source_format: Literal["raster", "points", "grid"] | None = Field(
        None, description='Overrides the guess for a path; "grid" is a table like the hub dataset'
    )
    layer: int | str | None = Field(None, description="Variable or band of your raster that holds the land")
    land_values: list[float] | None = Field(
        None, min_length=1, description="Values of your raster or labels that are land"
    )
    land_threshold: float | None = Field(
        None, gt=0, le=100, description="Share of land from which a cell of fractions or percentages is land; 0.5"
    )
    shore_level: Levels | None = Field(
        None,
        description="Points in place of cells, from 1 (far from any shore) to 5 (5–15 km from one); "
        'or a range such as [3, 5], or weights such as {"1": 3, "4": 1}',
    )

    @field_validator("shore_level", mode="before")
    @classmethod
    def _spellings(cls, value: Any) -> Any:
        return spelled_as_levels(value)

    @model_validator(mode="before")
    @classmethod
    def _shores_are_built_in(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Only the built-in source has shores, so "auto" does not try the hub."""
        is_open = given.get("source", "auto") == "auto" and _HUB_ARGUMENTS.isdisjoint(given)
        if is_open and given.get("shore_level") is not None:
            return given | {"source": "builtin"}
        return given

    @model_validator(mode="after")
    def _fits_shores(self) -> Self:
        if self.shore_level is None:
            return self
        check_levels(self)
        for name in _NOT_FOR_SHORES:
            if name in self.model_fields_set:
                raise ValueError(
                    f"{name} does not apply to shore_level, whose points are already chosen, labelled and divided. "
                    "Leave one of the two out."
                )
        if self.evaluate_on == "all":
            raise ValueError('evaluate_on="all" does not apply to shore_level. Leave it out; size gives more points.')
        return self

    @model_validator(mode="after")
    def _box_on_globe(self) -> Self:
        if self.bbox is not None:
            west, south, east, north = self.bbox
            if not (-90 <= south < north <= 90 and -180 <= min(west, east) < max(west, east) <= 360):
                raise ValueError(
                    f"Bad argument bbox={list(self.bbox)}. Give [west, south, east, north] in degrees, "
                    "with south below north."
                )
        return self
