"""One saved rollout, whichever framework wrote it."""

from dataclasses import dataclass
from typing import Any

from PIL import Image

from visgeo import images


@dataclass(frozen=True)
class Rollout:
    info: dict[str, Any]
    truth: Any
    reply: str
    scores: dict[str, float]
    error: str | None = None  # the model gave no reply to score
    cut_off: bool = False
    prompt: str = ""
    image_url: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def options(self) -> dict[str, Any]:
        return self.info["score_options"]

    @property
    def status(self) -> str:
        if self.error is not None:
            return "api_error"
        if self.cut_off:
            return "cut_off"
        return "unreadable" if self.unreadable else "answered"

    @property
    def unreadable(self) -> bool:
        return not self.info.get("readable", True)

    def image(self) -> Image.Image | None:
        return images.from_data_url(self.image_url) if self.image_url else None
