"""Draws the README's contact sheets of the generators' looks, into docs/images."""

from pathlib import Path
from types import ModuleType

from PIL import Image, ImageDraw, ImageFont, ImageOps

import curvebench_hard
import object_detection_vl

FOLDER = Path(__file__).parents[1] / "docs/images"
CAPTION_HEIGHT = 26
GAP = 8


def draw_sheet(environment: ModuleType, looks: list[str], columns: int, tile: tuple[int, int], name: str) -> None:
    """Saves one example for each of `looks` as the file `name`, in tiles of the size `tile`."""
    pitch = tile[0] + GAP, tile[1] + CAPTION_HEIGHT + GAP
    sheet = Image.new("RGB", (columns * pitch[0] + GAP, len(looks) // columns * pitch[1] + GAP), "#eceff2")
    for position, look in enumerate(looks):
        example = environment.examples(source="builtin", look=look)[position]
        left, top = GAP + position % columns * pitch[0], GAP + position // columns * pitch[1]
        sheet.paste(ImageOps.pad(example.image, tile, Image.Resampling.LANCZOS, "#eceff2"), (left, top))
        middle = left + tile[0] / 2, top + tile[1] + 4
        ImageDraw.Draw(sheet).text(middle, look, "#30363d", ImageFont.load_default(17), anchor="ma")
    sheet.quantize(128).save(FOLDER / name, optimize=True)


draw_sheet(curvebench_hard, ["original", *["freehand"] * 3, "scanned"], 5, (290, 290), "curves.png")
looks = ["original", "plain", "plain", "technical", "technical", "scanned"]
draw_sheet(object_detection_vl, looks, 3, (490, 260), "elevations.png")
