"""Reads the marks back from a picture's pixels, as the baseline must."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from curvebench_hard.marks.painting import BLUE, RED, Colour, Disc, Point, stamp
from curvebench_hard.regions import Regions, find_regions

Mask = NDArray[np.bool_]

_JPEG_ERROR = 40  # of 255
_JPEG_FRINGE = 3  # pixels
_DARKEST_FRINGE = 140  # anything darker is a stroke
_LOOKS_ALONG_A_LEADER = 60


def _exact_masks(pixels: NDArray[np.uint8]) -> dict[Colour, Mask]:
    """Where the RGBA `pixels` have each colour of the marks."""
    packed = pixels.view(np.uint32)[..., 0]
    masks = {}
    for colour in (*RED, *BLUE):
        masks[colour] = packed == np.array([*colour, 255], np.uint8).view(np.uint32)[0]
    return masks


def _has_sharp_rim(pixels: NDArray[np.uint8], solid: Mask) -> bool:
    """Whether the `solid` colour begins at once. It does not in a picture so large that it was sent as a JPEG."""
    row, column = np.unravel_index(solid.argmax(), solid.shape)
    step = np.abs(pixels[row, column].astype(int) - pixels[row - 1, column]).max()
    return bool(solid.any() and step > _JPEG_ERROR)


def _blurred_masks(pixels: NDArray[np.uint8]) -> dict[Colour, Mask]:
    """As `_exact_masks` for a JPEG. The red leaders' mask takes in the fringe of every mark."""
    masks = {}
    for colour in (*RED, *BLUE):
        is_near = np.ones(pixels.shape[:2], bool)
        for band, value in enumerate(colour):
            is_near &= np.abs(pixels[..., band].astype(np.int16) - value) <= _JPEG_ERROR
        masks[colour] = is_near
    fringe = ndimage.binary_dilation(np.logical_or.reduce(list(masks.values())), iterations=_JPEG_FRINGE)
    masks[RED.leader] = fringe & (pixels[..., :3].max(axis=2) > _DARKEST_FRINGE)
    for colour in (RED.solid, BLUE.solid):
        masks[colour] = ndimage.binary_opening(masks[colour])
    return masks


@dataclass(frozen=True)
class MarkedPicture:
    """A picture, taken apart into its marks and the drawing under them.

    Attributes:
        discs: Every dot and badge, with no number read yet.
        regions: Those of the drawing without its marks.
        mark_pixels: Where any mark shows.
    """

    image: Image.Image
    discs: list[Disc]
    regions: Regions
    mark_pixels: Mask

    def region_at(self, point: Point) -> int:
        """The node of `regions.tree` in which `point` lies. A point on a stroke counts as outside."""
        x, y = point
        return max(0, int(self.regions.node_of_label[self.regions.labels[y, x]]))

    def region_of_dot(self, colour: Colour) -> int:
        """The region of the largest dot that has `colour`, or the outer one if there is none."""
        dots = [disc for disc in self.discs if disc.colour == colour]
        if not dots:
            return 0
        return self.region_at(max(dots, key=lambda dot: dot.radius).centre)

    def numbered_points(self) -> dict[int, Point]:
        """Reads the badges, and gives for each number the point that it stands for."""
        radius = max((disc.radius for disc in self.discs), default=0)
        badges = [disc for disc in self.discs if disc.radius > 0.75 * radius]
        dots = [disc.centre for disc in self.discs if disc.radius <= 0.75 * radius]
        led = [badge.centre for badge in badges if badge.colour == RED.solid]
        dot_of_badge = self._joined(led, dots)
        points = {}
        for badge, number in zip(badges, self._numbers_on(badges, radius), strict=True):
            points[number] = dot_of_badge.get(badge.centre, badge.centre)
        return points

    def _numbers_on(self, badges: list[Disc], radius: int) -> list[int]:
        """Matches the badges one to one with pictures of the numbers from 1 up."""
        if not badges:
            return []
        is_inside = np.asarray(stamp(radius, BLUE.solid, None))[..., 3] > 0
        seen, known = [], []
        for number, badge in enumerate(badges, start=1):
            x, y = badge.centre
            face = self.image.crop((x - radius, y - radius, x + radius + 1, y + radius + 1))
            seen.append(np.asarray(face).min(axis=2)[is_inside])  # only the digits are light in every band
            known.append(np.asarray(stamp(radius, BLUE.solid, number))[..., :3].min(axis=2)[is_inside])
        likeness = np.array(seen, float) @ np.array(known, float).T
        return (linear_sum_assignment(likeness, maximize=True)[1] + 1).tolist()

    def _joined(self, badges: list[Point], dots: list[Point]) -> dict[Point, Point]:
        """Matches each badge with the dot to which the straight line shows the least bare paper."""
        if not badges or not dots:
            return {}
        is_covered = self.mark_pixels | (self.regions.labels == 0)
        starts, ends = np.array(badges)[:, None, None], np.array(dots)[None, :, None]
        shares = np.linspace(0, 1, _LOOKS_ALONG_A_LEADER)[:, None]
        looks = np.rint(starts + shares * (ends - starts)).astype(np.intp)
        cover = is_covered[looks[..., 1], looks[..., 0]].mean(axis=2)
        rows, columns = linear_sum_assignment(cover, maximize=True)
        return {badges[row]: dots[column] for row, column in zip(rows, columns, strict=True)}


def _discs_in(mask: Mask, colour: Colour) -> list[Disc]:
    """The patches of `mask`, less those that are islands in a digit."""
    if not mask.any():
        return []
    patches = []
    for rows, columns in ndimage.find_objects(ndimage.label(mask, np.ones((3, 3)))[0]):
        centre = (columns.start + columns.stop) // 2, (rows.start + rows.stop) // 2
        patches.append(Disc(centre, max(rows.stop - rows.start, columns.stop - columns.start) // 2, colour))
    centres = np.array([patch.centre for patch in patches])
    radii = np.array([patch.radius for patch in patches])
    discs = []
    for patch in patches:
        is_around = (np.hypot(*(centres - patch.centre).T) <= radii) & (radii > patch.radius)
        if not is_around.any():
            discs.append(patch)
    return discs


def take_apart(image: Image.Image) -> MarkedPicture:
    """Finds the marks in `image` by their colours, and the regions of the drawing once they are painted out."""
    pixels = np.array(image.convert("RGBA"))
    masks = _exact_masks(pixels)
    if not _has_sharp_rim(pixels, masks[RED.solid] | masks[BLUE.solid]):
        masks = _blurred_masks(pixels)
    discs = _discs_in(masks[RED.solid], RED.solid) + _discs_in(masks[BLUE.solid], BLUE.solid)
    paper = np.median(np.concatenate([pixels[0], pixels[-1]]), axis=0).astype(np.uint8)
    leader_pixels = masks[RED.leader] | masks[BLUE.leader]
    pixels[leader_pixels] = paper
    bare = Image.fromarray(pixels).convert("RGB")
    on_marks = Image.fromarray(leader_pixels)
    for disc in discs:
        shape = stamp(disc.radius, disc.colour, None)
        corner = disc.centre[0] - disc.radius, disc.centre[1] - disc.radius
        bare.paste(tuple(paper[:3].tolist()), corner, shape)
        on_marks.paste(1, corner, shape)
    return MarkedPicture(image, discs, find_regions(bare), np.asarray(on_marks) > 0)
