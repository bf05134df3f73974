"""The tool that shows a part of a picture enlarged. Its name and arguments are those that Qwen's models know."""

from collections.abc import Mapping
from typing import Any

from visgeo.episodes.calls import BadCall
from visgeo.episodes.canvas import Shown
from visgeo.episodes.frames import Frame
from visgeo.episodes.tools import Result, Tool, numbers_in, unquoted
from visgeo.images import Size

_OVERHANG = 1.0  # in pictures; a box that reaches farther out is written in some other frame


class Zoom(Tool):
    """Cuts a box from the original picture, and enlarges it."""

    function = "image_zoom_in_tool"

    @classmethod
    def description(cls, frame: Frame) -> str:
        """Tells a model what the tool does."""
        return (
            "Zoom in on a box of a picture, and get that part enlarged as a new picture, with whatever has been "
            "painted on it so far. "
            "Your answer is still about the question's own picture, whole."
        )

    @classmethod
    def parameters(cls, frame: Frame) -> dict[str, Any]:
        """The JSON schema of the tool's arguments."""
        box = f"The box as {frame.corners}, from its top left to its bottom right corner, {frame.words}."
        index = (
            "The picture that the box lies on. The default, 0, is the question's own; "
            "those that tools return are 1, 2 and so on."
        )
        properties = {
            "bbox_2d": {"type": "array", "items": {"type": "number"}, "minItems": 4, "maxItems": 4, "description": box},
            "label": {"type": "string", "description": "What you are looking at. It changes nothing."},
            "img_idx": {"type": "integer", "description": index},
        }
        return {"type": "object", "properties": properties, "required": ["bbox_2d"]}

    @classmethod
    def trial_arguments(cls, frame: Frame, size: Size) -> dict[str, Any]:
        """A box around the middle of the picture."""
        return {"bbox_2d": frame.write([0.25, 0.25, 0.75, 0.75], size)}

    def _picture_named(self, index: Any) -> Shown:
        shown = self.canvas.shown
        if index is None:
            return shown[0]
        if type(index) not in (int, float) or index not in range(len(shown)):
            raise BadCall(f"img_idx must be the number of a picture, from 0 to {len(shown) - 1}.")
        return shown[int(index)]

    def _box_on(self, picture: Shown, written: Any) -> list[float]:
        """The box that a model has `written`, in fractions of `picture`, and clipped to it."""
        numbers = numbers_in(written, 4)
        if numbers is None:
            raise BadCall(f"bbox_2d must be four numbers, {self.frame.corners}, {self.frame.words}.")
        left, top, right, bottom = box = self.frame.read(numbers, picture.size)
        if left >= right or top >= bottom:
            raise BadCall(f"The box is reversed or empty. In {self.frame.corners}, x1 < x2 and y1 < y2 must hold.")
        is_beside = max(left, top) >= 1 or min(right, bottom) <= 0
        if is_beside or min(box) < -_OVERHANG or max(box) > 1 + _OVERHANG:
            whole = self.frame.write([0, 0, 1, 1], picture.size)
            raise BadCall(f"The box does not lie on the picture, the whole of which is {whole}.")
        return [min(max(edge, 0.0), 1.0) for edge in box]

    def run(self, arguments: Mapping[str, Any]) -> Result:
        """Shows the box `bbox_2d` of the picture `img_idx`."""
        picture = self._picture_named(unquoted(arguments.get("img_idx")))
        left, top, right, bottom = self._box_on(picture, unquoted(arguments.get("bbox_2d")))
        x, y, far_x, far_y = picture.window
        width, height = far_x - x, far_y - y
        wanted = x + left * width, y + top * height, min(x + right * width, 1.0), min(y + bottom * height, 1.0)
        part, window = self.canvas.cut(wanted)
        box = self.frame.write(window, self.canvas.picture.size)
        number = len(self.canvas.shown)
        text = f"Picture {number} ({part.width}x{part.height} pixels) shows the part {box} of the whole picture."
        return Result(text, part, window)
