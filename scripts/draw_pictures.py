"""Draws the manual's contact sheets into docs/images."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from visgeo.benchmark import find
from visgeo.episodes import Episode
from visgeo.examples import Example
from visgeo.images import Size, as_seen

FOLDER = Path(__file__).parents[1] / "docs/images"
CURVES, DETECTION = "curvebench-hard", "object-detection-vl"
BACKGROUND = "#eceff2"
ANSWER = "#e6007e"
GAP = 8
LINE_HEIGHT = 24
LETTER_WIDTH = 9.2

Tile = tuple[Image.Image, str]  # a picture and its caption


def example_of(environment: str, index: int, **arguments: Any) -> Example:
    """One built-in example."""
    return find(environment).examples(source="builtin", **arguments)[index]


def as_sent(environment: str, index: int, **arguments: Any) -> Image.Image:
    """The picture of one built-in example, as a model gets it."""
    image = example_of(environment, index, **arguments).image
    assert image is not None
    return image


def _boxes_in_pixels(example: Example) -> tuple[Image.Image, list[list[float]]]:
    assert example.image is not None
    image = example.image.convert("RGB")
    scale = np.array(image.size * 2) / 1000
    return image, [(item["bbox_2d"] * scale).tolist() for item in example.truth]


def with_boxes(example: Example) -> Image.Image:
    """An elevation with its true boxes drawn on it."""
    image, boxes = _boxes_in_pixels(example)
    for left, top, right, bottom in boxes:
        ImageDraw.Draw(image).rectangle((left - 3, top - 3, right + 3, bottom + 3), outline=ANSWER, width=5)
    return image


def with_points(example: Example) -> Image.Image:
    """An elevation with a dot in the middle of each true box."""
    image, boxes = _boxes_in_pixels(example)
    for left, top, right, bottom in boxes:
        ImageDraw.Draw(image).circle(((left + right) / 2, (top + bottom) / 2), 9, ANSWER, "white", 2)
    return image


def row_of(tiles: list[Tile], size: Size) -> Image.Image:
    """Puts `tiles` side by side, each fitted into `size` above its caption."""
    width, height = size
    captions = [textwrap.wrap(caption, int(width / LETTER_WIDTH)) for _, caption in tiles]
    caption_height = LINE_HEIGHT * max(map(len, captions))
    row = Image.new("RGB", (len(tiles) * (width + GAP) + GAP, height + caption_height + 2 * GAP), BACKGROUND)
    pen, font = ImageDraw.Draw(row), ImageFont.load_default(18)
    for position, ((image, _), lines) in enumerate(zip(tiles, captions, strict=True)):
        left = GAP + position * (width + GAP)
        row.paste(ImageOps.pad(image, size, Image.Resampling.LANCZOS, BACKGROUND), (left, GAP))
        for number, line in enumerate(lines):
            pen.text((left + width / 2, height + GAP + 5 + number * LINE_HEIGHT), line, "#30363d", font, anchor="ma")
    return row


def save(name: str, *rows: Image.Image) -> None:
    """Saves `rows`, one under another, as the file `name`."""
    sheet = Image.new("RGB", (max(row.width for row in rows), sum(row.height for row in rows)), BACKGROUND)
    top = 0
    for row in rows:
        sheet.paste(row, ((sheet.width - row.width) // 2, top))
        top += row.height
    sheet.quantize(255, Image.Quantize.FASTOCTREE).save(FOLDER / name, optimize=True)


def draw_looks() -> None:
    """Draws the looks of both generators."""
    looks = ["original", "freehand", "freehand", "freehand", "scanned"]
    curves = [(as_sent(CURVES, index, look=look), look) for index, look in enumerate(looks)]
    save("curves.png", row_of(curves, (290, 290)))
    looks = ["original", "plain", "plain", "technical", "technical", "scanned"]
    elevations = [(as_sent(DETECTION, index, look=look), look) for index, look in enumerate(looks)]
    save("elevations.png", row_of(elevations[:3], (490, 260)), row_of(elevations[3:], (490, 260)))


def draw_questions() -> None:
    """Draws every question of the suite `skills`, on one scene of each environment."""
    asked = {
        "tree": "tree: how do the curves nest?",
        "count": "count: how many curves are there?",
        "depth": "depth: how many curves enclose the dot?",
        "same_region": "same_region: can one dot reach the other?",
        "parents": "parents: what lies around each numbered region?",
    }
    scene: dict[str, Any] = {"difficulty": 2, "look": "freehand", "max_size": 384}
    curves = [(as_sent(CURVES, 0, question=name, **scene), caption) for name, caption in asked.items()]

    scene = {"difficulty": 2, "look": "technical", "seed": 1}
    count, refer = (example_of(DETECTION, 0, question=name, **scene) for name in ("count", "refer"))
    elevations = [
        (with_boxes(example_of(DETECTION, 0, **scene)), "boxes: box every window"),
        (as_sent(DETECTION, 0, **scene), f"count: how many windows? ({count.truth})"),
        (with_points(example_of(DETECTION, 0, question="points", **scene)), "points: point to every window"),
        (with_boxes(refer), f'refer: "{refer.facts["phrase"]}"'),
    ]
    save("questions.png", row_of(curves, (300, 300)), row_of(elevations, (377, 290)))


def draw_frontier() -> None:
    """Draws the three kinds of picture in the suite `frontier`."""
    tiles = [
        (as_sent(CURVES, 0, split="terrain", difficulty=4), "terrain: how do the contours nest?"),
        (as_sent(CURVES, 0, split="labyrinth", difficulty=4), "labyrinth: how do the curves nest?"),
        (as_sent(DETECTION, 0, question="match", difficulty=4), "match: box every window of the red one's type"),
    ]
    save("frontier.png", row_of(tiles, (505, 505)))


def draw_episode() -> None:
    """Draws what a model sees in one episode with tools."""
    scene: dict[str, Any] = {"split": "maze", "difficulty": 4, "question": "same_region", "max_size": 768}
    example = example_of(CURVES, 0, tools=["zoom", "fill"], **scene)
    assert example.image is not None
    red, blue = (np.array(example.facts["marks"]) * 1000 / example.image.size).round().astype(int).tolist()
    corner = np.clip(np.array(blue) - 150, 0, 700).tolist()
    box = [*corner, corner[0] + 300, corner[1] + 300]
    calls = {
        "1. A fill at the red dot": ("fill_regions", {"points": [red]}),
        "2. A zoom on the blue dot": ("image_zoom_in_tool", {"bbox_2d": box}),
        "3. A fill at the blue dot": ("fill_regions", {"points": [blue]}),
    }
    episode = Episode.of(example)
    tiles = [(example.image, "0. Are both dots in one region?")]
    for caption, call in calls.items():
        tiles.append((as_seen(episode.call(*call).image_bytes() or b""), caption))
    save("episode.png", row_of(tiles, (376, 376)))


if __name__ == "__main__":
    draw_looks()
    draw_questions()
    draw_frontier()
    draw_episode()
