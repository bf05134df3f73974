"""How `match` looks in reports and previews."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from object_detection_vl.frames import GRID
from object_detection_vl.questions.any_label import AnyLabelView
from object_detection_vl.questions.match.marking import RED
from object_detection_vl.scoring import read_truth
from visgeo.examples import Examples
from visgeo.images import save_bytes
from visgeo.rollouts import Rollout
from visgeo.view import Card

_CARD_SIDE = 1024  # the least at which the types can be told apart
_MATCH_COLOUR = "#0072ff"
_CARD_COLOURS = (0, 0, 0, 120, 120, 120, 255, 255, 255, *RED)


def _line_drawing(image: Image.Image) -> bytes:
    """A sheet's lines and its mark as a PNG of four colours. As JPEGs, a hundred would swell a report by 35 MB."""
    small = image.copy()
    small.thumbnail((_CARD_SIDE, _CARD_SIDE), Image.Resampling.LANCZOS)
    palette = Image.new("P", (1, 1))
    palette.putpalette(_CARD_COLOURS)
    lighter = small.point(lambda value: min(255, round(1.2 * value)))  # so that washes and textures become paper
    return save_bytes(lighter.quantize(palette=palette, dither=Image.Dither.NONE), "PNG")


class MatchView(AnyLabelView):
    """Shows a sheet large enough for its types to be seen, and names the marked one."""

    legend = (*AnyLabelView.legend[:-1], ("faint", "the marked window (in red), which is not scored"))

    def card(self, rollout: Rollout) -> Card:
        """Draws a rollout's hits, misses and extra boxes over its sheet, and says what the marked window has."""
        card = super().card(rollout)
        [drawing] = card.drawings
        image = rollout.image()
        if image is not None:
            drawing = replace(drawing, image=_line_drawing(image))
        text = card.text
        if "window_type" in rollout.info:
            text = f"The marked window has {rollout.info['window_type']}. {text}".strip()
        return replace(card, drawings=[drawing], text=text)

    def preview(self, examples: Examples, count: int) -> list[tuple[Image.Image, str]]:
        """Returns the first `count` sheets with a blue box around each window to find, each with a caption."""
        tiles = []
        for example in examples[:count]:
            image = example.image
            assert image is not None
            boxes = read_truth(example.truth).boxes * np.array(image.size * 2) / GRID
            stroke = max(1, image.width // 256)
            for box in boxes + stroke * np.array((-1, -1, 1, 1)):
                ImageDraw.Draw(image).rectangle(box.tolist(), outline=_MATCH_COLOUR, width=stroke)
            tiles.append((image, f"{example.id}\n{len(boxes)} to find"))
        return tiles
