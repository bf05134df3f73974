"""A contact sheet of examples with their truth."""

import math
from argparse import Namespace
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from visgeo.benchmark import LoadedBenchmark, find
from visgeo.errors import VisgeoError, printable
from visgeo.files import atomic_path

_WIDTH = 1960
_GAP = 20
_CAPTION_HEIGHT = 46
_MAX_TILES = 200


def _sheet(tiles: list[tuple[Image.Image, str]], title: str) -> Image.Image:
    shape = sorted(image.width / image.height for image, _ in tiles)[len(tiles) // 2]
    columns = min(len(tiles), 3 if shape > 2 else 4)
    width = min((_WIDTH - _GAP) // columns - _GAP, max(640, *(image.width for image, _ in tiles)))
    height = round(width / max(shape, 0.5))
    pitch = width + _GAP, height + _CAPTION_HEIGHT + _GAP
    top = _CAPTION_HEIGHT + _GAP // 2
    sheet = Image.new("RGB", (_GAP + columns * pitch[0], top + math.ceil(len(tiles) / columns) * pitch[1]), "white")
    pen = ImageDraw.Draw(sheet)
    pen.text((_GAP, _GAP - 4), title, "#1b1f24", ImageFont.load_default(20))
    for position, (image, caption) in enumerate(tiles):
        left, upper = _GAP + position % columns * pitch[0], top + position // columns * pitch[1]
        fitted = ImageOps.contain(image, (width, height), Image.Resampling.LANCZOS)
        sheet.paste(fitted, (left, upper))
        pen.rectangle((left - 1, upper - 1, left + fitted.width, upper + fitted.height), outline="#d0d5db")
        lines = "\n".join(line[: width // 8] for line in caption.splitlines()[:2])
        pen.text((left, upper + height + 5), lines, "#4a545e", ImageFont.load_default(16))
    return sheet


def write_preview(loaded: LoadedBenchmark, subset: str, count: int, path: Path) -> None:
    """Draws up to `count` examples of `subset` with their truth on one sheet, and saves it at `path`."""
    file_format = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}.get(path.suffix.lower())
    if file_format is None:
        raise VisgeoError(f"{path} does not end in .png or .jpg. Name such a file.")
    examples = loaded.nonempty(subset)
    tiles = loaded.question.view().preview(examples, min(count, _MAX_TILES))
    title = f"{loaded.benchmark.name}, {subset}: {examples.info['dataset']} ({examples.info['revision']})"
    with atomic_path(path) as partial:
        _sheet(tiles, title).save(partial, file_format)


def main(options: Namespace) -> None:
    """Runs `visgeo preview`, which saves a sheet of examples as a picture."""
    loaded = find(options.environment).open(options.env_args)
    write_preview(loaded, loaded.config.subset, options.count, options.output)
    print(printable(f"Wrote {options.output}"))
