from typing import Annotated, ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from object_detection_vl.frames import BOX_FORMATS, LARGEST_SIDE, TRUTH_FORMATS, BoxFormat, TruthFormat
from object_detection_vl.generator.looks import SHARES
from object_detection_vl.scoring import IOU_WEIGHT, LABEL_WEIGHT, check_weights
from visgeo.config import QuestionConfig, Role
from visgeo.episodes.arguments import ToolConfig
from visgeo.episodes.frames import Frame
from visgeo.looks import LookConfig
from visgeo.prompts import PromptConfig

DEFAULT_REPO = "UlrickBL/elevation-dataset-synthetic-v2"

SourceFormat = Literal["coco", "voc", "yolo", "ultralytics", "labelme", "cvat", "label_studio", "hf", "jsonl", "json"]


class DetectionConfig(ToolConfig, QuestionConfig, PromptConfig, LookConfig):
    LOOKS: ClassVar = SHARES
    PROMPT_FIELDS: ClassVar = ("labels", "corners", "box_convention", "image_size", "width", "height")
    NEEDED_FIELDS: ClassVar = (("labels",),)

    question: str = Field("boxes", description="What is asked of each scene")
    dataset_repo_id: str = Field(DEFAULT_REPO, description="Hub dataset to load")
    max_size: int = Field(
        640, ge=1, le=LARGEST_SIDE, description="Longest side of the image as sent, in pixels; 1,536 for match"
    )
    patch_size: int = Field(
        32, ge=1, description="Both sides are multiples of this: 32 for Qwen3-VL, 28 for Qwen2.5-VL"
    )
    iou_weight: Annotated[float, Role.SCORE, Role.REWARD] = Field(
        IOU_WEIGHT, ge=0, description="Weight of overlap in the reward"
    )
    label_weight: Annotated[float, Role.SCORE, Role.REWARD] = Field(
        LABEL_WEIGHT, ge=0, description="Weight of right labels in the reward"
    )
    box_format: Annotated[BoxFormat, Role.SCORE] = Field(
        "xyxy_1000", description=f"How the model writes boxes: {', '.join(BOX_FORMATS)}"
    )
    labels: list[str] | None = Field(
        None,
        min_length=1,
        description='What to find; by default all of a dataset\'s labels, or ["window"] when generated',
    )
    source_format: SourceFormat | None = Field(
        None, description=f"Overrides the guess for a path: {', '.join(get_args(SourceFormat))}"
    )
    truth_format: TruthFormat | None = Field(
        None, description=f"How your files write boxes: {', '.join(TRUTH_FORMATS)}"
    )
    truth_frame: Literal["stored", "upright"] | None = Field(
        None, description='Whether your boxes were drawn before ("stored") or after ("upright") EXIF rotation'
    )
    images_dir: str | None = Field(None, description="Folder of images, where it lies outside the dataset's")
    dataset_split: Annotated[str | None, Role.SELECTS] = Field(
        None, description="Which of your splits is eval; by default test, else validation"
    )
    eval_set_size: Annotated[float, Role.SELECTS] = Field(
        0.2, gt=0, lt=1, description="Share held out for eval where your data has no splits"
    )
    evaluate_on: Annotated[Literal["eval", "all"], Role.SELECTS, Role.LIMITS_TRAIN] = Field(
        "eval", description='"all" asks about every image of your data'
    )

    @property
    def tool_frame(self) -> Frame:
        """A model writes a call's box as it writes those of its answer."""
        return Frame(self.box_format)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_weights(self.iou_weight, self.label_weight)
        if self.max_size < self.patch_size:
            raise ValueError(f"max_size={self.max_size} is less than patch_size={self.patch_size}. Raise it.")
        return self
