"""The colours and strokes of one sheet, and the designs of its windows."""

import colorsys
import random
from dataclasses import dataclass

Colour = tuple[int, int, int]

WHITE: Colour = (255, 255, 255)


def grey(rng: random.Random, darkest: int, lightest: int) -> Colour:
    """Draws a grey between `darkest` and `lightest`, out of 255."""
    value = rng.randint(darkest, lightest)
    return value, value, value


def tint(
    rng: random.Random, lightness: tuple[float, float], saturation: float = 0.7, hue: float | None = None
) -> Colour:
    """Draws a colour of any hue, or of one near `hue`, with up to that `saturation`."""
    hue = rng.random() if hue is None else rng.gauss(hue, 0.04) % 1
    red, green, blue = colorsys.hls_to_rgb(hue, rng.uniform(*lightness), rng.uniform(0, saturation))
    return round(255 * red), round(255 * green), round(255 * blue)


def mixed(base: Colour, other: Colour, share: float) -> Colour:
    """Returns the colour `base` with a `share` of `other` in it."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(base, other, strict=True))
    return red, green, blue


def brightness(colour: Colour) -> float:
    """Returns how bright a colour looks, from 0 to 255."""
    return 0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2]


@dataclass(frozen=True)
class Style:
    """A style holds the paper, the inks and the three widths of stroke of one sheet."""

    fills: str  # "none", "grey" or "colour"
    paper: Colour
    ink: Colour
    faint_ink: Colour  # of textures
    hairline: int
    thin: int
    thick: int
    letter_sizes: tuple[int, int] = (11, 24)  # the least and the most, of notes and dimensions

    def surface(self, rng: random.Random, lightness: tuple[float, float] = (0.62, 0.97)) -> Colour:
        """Draws a colour for a wall, a roof or a door."""
        if self.fills == "none":
            return self.paper
        return tint(rng, lightness, 0.6 if self.fills == "colour" else 0.04)


def technical_style(rng: random.Random) -> Style:
    """Draws the paper, inks and strokes of an architect's sheet."""
    fills = rng.choices(("none", "grey", "colour"), (60, 14, 26))[0]
    paper = WHITE if rng.random() < 0.85 else tint(rng, (0.86, 0.98), 0.4)
    ink = rng.choices((grey(rng, 0, 25), grey(rng, 30, 135), tint(rng, (0.1, 0.35))), (60, 28, 12))[0]
    thin = rng.choices((1, 2, 3, 4), (32, 38, 22, 8))[0]
    faint_ink = ink if rng.random() < 0.5 else mixed(ink, paper, rng.uniform(0.15, 0.65))
    return Style(fills, paper, ink, faint_ink, rng.randint(1, min(thin, 3)), thin, thin + rng.choice((0, 0, 1, 2, 3)))


@dataclass(frozen=True)
class Glazing:
    """A glazing is the design of a window, whatever its size. Lengths are in pixels."""

    shape: str  # "square", "arched", "segmental" or "round"
    glass: Colour
    frame: Colour
    outline: Colour
    stroke: int
    casings: tuple[float, ...] = ()  # the width of each frame, from the outside in
    leaves: int = 1  # side by side
    leaf_frame: float = 0
    crossbar: float = 0  # its height as a share, from the top; 0 for none
    panes: tuple[int, int] = (1, 1)  # of each leaf
    marks: str = ""  # "glints" or "swing"


def _glass(rng: random.Random, style: Style) -> Colour:
    if style.fills == "none" and rng.random() < 0.78:
        return style.paper
    choices = (tint(rng, (0.6, 0.93), 0.95, 0.55), grey(rng, 20, 230), tint(rng, (0.15, 0.9), 0.9), style.paper)
    return rng.choices(choices, (50, 22, 14, 14))[0]


def technical_glazing(rng: random.Random, style: Style, width: float, height: float, metre: float) -> Glazing:
    """Draws a design that suits a window of `width` by `height` pixels."""
    if 0.8 < width / height < 1.25 and width < 1.1 * metre and rng.random() < 0.12:
        shape = "round"
    else:
        can_be_arched = width < 1.5 * height
        shape = rng.choices(("square", "arched", "segmental"), (82, 12 * can_be_arched, 5))[0]
    narrowest = 2.0 * style.thin + 1
    casing_count = rng.choices((0, 1, 2, 3), (14, 56, 25, 5))[0]
    casings = tuple(max(narrowest, metre * rng.uniform(0.03, 0.13)) for _ in range(casing_count))
    while sum(casings) > 0.27 * min(width, height):
        casings = casings[:-1]
    leaves = max(1, min(5, round(width / metre / rng.uniform(0.4, 1.3))))
    leaf_width = (width - 2 * sum(casings)) / leaves
    leaf_frame = max(narrowest, metre * rng.uniform(0.025, 0.08)) * (rng.random() < 0.5)
    leaf_frame *= leaf_frame < 0.27 * min(leaf_width, height - 2 * sum(casings))
    pane = max(4.0 * style.thin + 3, metre * rng.uniform(0.18, 0.5))
    panes = (1, 1)
    if rng.random() < 0.48:
        panes = max(1, round(leaf_width / pane)), max(1, round(height / pane / rng.uniform(1, 1.7)))
    frame = style.paper if rng.random() < 0.65 else rng.choice((style.surface(rng, (0.15, 0.95)), grey(rng, 30, 200)))
    glass = _glass(rng, style)
    outline = style.ink if rng.random() < 0.9 else grey(rng, 0, 60)
    stroke = style.thin
    if width > 10 * style.thick:
        stroke = rng.choice((style.thin, style.thin, style.thick))
    crossbar = rng.choices((0, 0.5, rng.uniform(0.15, 0.36), rng.uniform(0.65, 0.8)), (42, 24, 30, 4))[0]
    crossbar *= height > 0.7 * metre  # a low window has none
    marks = rng.choices(("", "glints", "swing"), (70, 18, 12))[0]
    return Glazing(shape, glass, frame, outline, stroke, casings, leaves, leaf_frame, crossbar, panes, marks)
