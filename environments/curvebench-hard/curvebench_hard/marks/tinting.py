"""Shows the truth on a picture, for galleries and previews. No model sees these."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image

from curvebench_hard.marks.painting import Colour, Point
from curvebench_hard.marks.reading import MarkedPicture
from curvebench_hard.regions import Regions
from visgeo.trees import depths_of
from visgeo.view import Drawing, Mark, thumbnail

# Light and dark take turns, so that neighbouring regions differ without colour too.
TINTS = ((253, 231, 160), (120, 178, 222), (250, 205, 180), (96, 186, 160), (226, 208, 236), (232, 140, 96))

_OPACITY = 0.8
_CARD_SIDE = 672


def tinted(image: Image.Image, regions: Regions, tints: Mapping[int, Colour], opacity: float = _OPACITY) -> Image.Image:
    """A copy of `image` with each region that `tints` names in its colour. That is laid on, to show on dark paper."""
    colours = np.zeros((len(regions.tree) + 1, 4), np.uint8)  # the last is for strokes
    for region, colour in tints.items():
        colours[region] = *colour, round(255 * opacity)
    film = Image.fromarray(colours[regions.node_of_label].take(regions.labels, axis=0))
    shown = image.convert("RGB")
    shown.paste(film, mask=film)
    return shown


def tinted_around_marks(picture: MarkedPicture, tints: Mapping[int, Colour]) -> Image.Image:
    """As `tinted`, but the marks of `picture` keep their colours."""
    shown = tinted(picture.image, picture.regions, tints)
    shown.paste(picture.image, mask=Image.fromarray(picture.mark_pixels))
    return shown


def tints_by_depth(regions: Regions) -> dict[int, Colour]:
    """A tint for each region but the outer one, which tells its depth."""
    depths = depths_of(regions.tree)
    return {region: TINTS[(depths[region] - 1) % len(TINTS)] for region in range(1, len(depths))}


def frame_around(point: Point, size: tuple[int, int], is_right: bool, text: str) -> Mark:
    """A captioned frame around the mark at `point`, whose style tells whether the model was right."""
    reach = max(size) / 50
    x, y = point
    style = "hit" if is_right else "miss"
    return Mark("box", (x - reach, y - reach, x + reach, y + reach), style, text, shows_text=True)


def card_drawing(caption: str, image: Image.Image, marks: Sequence[Mark] = ()) -> Drawing:
    """A gallery card's drawing of `image`, under `marks`."""
    return Drawing(caption, image.size, thumbnail(image, _CARD_SIDE), marks)
