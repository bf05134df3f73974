from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from visgeo.config import Config

DEFAULT_REPO = "oliveirabruno01/blind-cartographer-data"

Bounds = tuple[float, float, float, float]  # west, south, east, north


class CartographerConfig(Config):
    TRAIN_LIMITS: ClassVar[tuple[str, ...]] = (*Config.TRAIN_LIMITS, "evaluate_on", "balance")

    dataset_repo_id: str = Field(DEFAULT_REPO, description="Hub dataset to load")
    dataset_split: str = Field("train", description="Split of the hub dataset that holds the grid")
    seed: int = Field(3301, description="Seeds the split and the order")
    resolution: float = Field(4.0, gt=0, le=180, description="Side of a cell in degrees, in (0, 180]")
    eval_set_size: float = Field(0.1, gt=0, lt=1, description="Share of the cells held out for eval, in (0, 1)")
    evaluate_on: Literal["eval", "all"] = Field(
        "eval", description='"all" asks every cell, and leaves none to train on'
    )
    holdout: Literal["cells", "blocks"] = Field("cells", description='"blocks" holds out whole regions')
    block_size: float | None = Field(
        None,
        gt=0,
        le=180,
        description="Side of a held-out region in degrees; by default 1/18 of the map, and 4 cells or more",
    )
    balance: bool = Field(False, description="Even out land and water in train")
    bbox: Bounds | None = Field(None, description="[west, south, east, north]; west > east crosses the antimeridian")
    logprobs: bool = Field(False, description="Save P(land) as info.p_land, where the endpoint gives it")
    source_format: Literal["raster", "points", "grid"] | None = Field(
        None, description='Overrides the guess for a path; "grid" is a table like the hub dataset'
    )
    layer: int | str | None = Field(None, description="Variable or band of your raster that holds the land")
    land_values: list[float] | None = Field(
        None, min_length=1, description="Values of your raster or labels that are land"
    )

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
