"""How a worked episode on curves uses its tools. Every place comes from the picture's pixels."""

from collections.abc import Sequence
from functools import cached_property

from curvebench_hard.regions import find_regions
from curvebench_hard.teaching import outside_in, spans_of
from curvebench_hard.tools.fill import MOST_POINTS, Fill
from curvebench_hard.tools.patches import Spot, roomiest_spots
from visgeo.episodes.arguments import ToolConfig
from visgeo.episodes.calls import Asked
from visgeo.episodes.plans import Step, window_around, zoom_on, zooms_over
from visgeo.episodes.zoom import Zoom
from visgeo.examples import Example

_THIN = 1 / 150  # of the picture's longer side, from a region's roomiest spot to its strokes


class _Planner:
    """Writes calls for one example. A region is a node of `self.regions.tree`."""

    def __init__(self, example: Example, config: ToolConfig) -> None:
        self._example, self._config = example, config
        unmarked = example.question.unmarked
        self.regions = find_regions(unmarked() if unmarked else example.image_bytes or b"")
        self._height, self._width = self.regions.labels.shape
        self.can_fill = Fill.function in config.offered_tools

    @cached_property
    def _spots(self) -> dict[int, Spot]:
        spots = roomiest_spots(self.regions.labels, len(self.regions.node_of_label))
        return {int(self.regions.node_of_label[label]): spot for label, spot in spots.items()}

    def region_at(self, point: Sequence[int]) -> int:
        """The region of a pixel, or -1 on a stroke."""
        x, y = min(point[0], self._width - 1), min(point[1], self._height - 1)
        return int(self.regions.node_of_label[self.regions.labels[y, x]])

    def _written(self, pixels: Sequence[Sequence[int]]) -> list[list[float]]:
        """`pixels` on the grid of a call. One that rounding takes out of its region gives way to the roomiest spot."""
        frame, size = self._config.tool_frame, (self._width, self._height)
        points = []
        for pixel in pixels:
            region = self.region_at(pixel)
            for x, y, *_ in (pixel, self._spots.get(region, pixel)):
                point = frame.write([(x + 0.5) / self._width, (y + 0.5) / self._height], size)
                across, down = frame.read(point, size)
                if self.region_at((int(across * self._width), int(down * self._height))) == region:
                    break
            points.append(point)
        return points

    def fill_at(self, pixels: Sequence[Sequence[int]], thought: str) -> Step:
        """The step that fills at `pixels`."""
        return Step(thought, Asked(Fill.function, {"points": self._written(pixels)}))

    def fills(self, regions: Sequence[int], first_thought: str, later_thought: str) -> list[Step]:
        """The steps that fill `regions` in this order."""
        steps, thought = [], first_thought
        for start in range(0, len(regions), MOST_POINTS):
            steps.append(self.fill_at([self._spots[one] for one in regions[start : start + MOST_POINTS]], thought))
            thought = later_thought
        return steps

    def zoom_at(self, pixel: Sequence[int], thought: str) -> Step:
        """The step that zooms in on the surroundings of `pixel`."""
        x, y = pixel[0] / self._width, pixel[1] / self._height
        return zoom_on(window_around([(x - 0.12, y - 0.12, x + 0.12, y + 0.12)]), thought, self._example, self._config)

    def check_of_thinnest(self, regions: Sequence[int]) -> list[Step]:
        """A zoom on the thinnest of the filled `regions`, if zoom is offered and its paint is hard to see."""
        spot = min(map(self._spots.__getitem__, regions), key=lambda spot: spot.room)
        if Zoom.function not in self._config.offered_tools or spot.room >= _THIN * max(self._width, self._height):
            return []
        return [self.zoom_at(spot, "One painted region is too thin to see well, so I will enlarge it.")]

    def every_region(self, order: Sequence[int], how: str) -> list[Step]:
        """Fills the regions in this `order`, which `how` describes. Without fill, it zooms on the innermost curves."""
        if not self.can_fill:
            holders, boxes = set(self.regions.tree), []
            for region, (left, right, top, bottom) in enumerate(spans_of(self.regions)):
                if region and region not in holders:
                    boxes.append((left / 100, top / 100, right / 100, bottom / 100))
            return zooms_over(boxes, "the innermost curves", self._example, self._config)
        order = order or [0]
        first = f"I will paint the regions {how}, to see how far each reaches."
        return self.fills(order, first, "Some regions have no paint yet.") + self.check_of_thinnest(order)


def nesting(example: Example, config: ToolConfig) -> list[Step]:
    """Fills every region from the outside in. Under `tree`, a fill's number is then its region's in the answer."""
    planner = _Planner(example, config)
    order = outside_in(planner.regions.tree, spans_of(planner.regions))
    return planner.every_region(order[1:], "from the outside in")


def counting(example: Example, config: ToolConfig) -> list[Step]:
    """Fills every region from the top down, so that the last fill's number is the count."""
    planner = _Planner(example, config)
    return planner.every_region(range(1, len(planner.regions.tree)), "from the top down")


def around_the_dot(example: Example, config: ToolConfig) -> list[Step]:
    """Fills the dot's region, and then each one around it as far as the outside."""
    planner = _Planner(example, config)
    [dot] = example.facts["marks"]
    if not planner.can_fill:
        return [planner.zoom_at(dot, "I will take a closer look at the curves near the dot.")]
    outwards = [planner.region_at(dot)]
    while outwards[-1] > 0:
        outwards.append(planner.regions.tree[outwards[-1]])
    steps = [planner.fill_at([dot], "I will paint the region of the dot, to see which curve bounds it.")]
    first = "A curve encloses it. I will paint each region around it, as far as the outside."
    steps += planner.fills(outwards[1:], first, "The paint has not reached the outside yet.")
    return steps + planner.check_of_thinnest(outwards)


def both_dots(example: Example, config: ToolConfig) -> list[Step]:
    """Fills at both dots in one call, whose result says whether they share a region."""
    planner = _Planner(example, config)
    dots = example.facts["marks"]
    if planner.can_fill:
        return [planner.fill_at(dots, "If the paint from the red dot reaches the blue one, they share a region.")]
    steps = []
    for colour, dot in zip(("red", "blue"), dots, strict=True):
        steps.append(planner.zoom_at(dot, f"I will take a closer look at the curves near the {colour} dot."))
    return steps
