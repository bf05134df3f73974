"""Turns a table like the hub dataset into cells, after checking it against the land mask."""

import numpy as np
from scipy.spatial import KDTree

from blind_cartographer.grid import Floats, Places, wrapped
from blind_cartographer.mask import is_land
from visgeo.errors import Problems, VisgeoError

MIN_AGREEMENT = 0.8

_CHECKED_POINTS = 50_000
# Moving each centre this far north, and less far west, settles ties in that order.
_NUDGE_NORTH, _NUDGE_WEST = 1e-7, 1e-10
_MAX_SPACINGS = 2


def agreement_with_mask(points: Places, most: int) -> float:
    """The share of `points` whose label is the built-in mask's, among at `most` so many, evenly spread."""
    chosen = np.linspace(0, len(points) - 1, min(len(points), most)).astype(int)
    lats, lons, land = points.lats[chosen], points.lons[chosen], points.land[chosen]
    return float(np.mean(is_land(lats, lons) == land))


def cross_check(points: Places, name: str) -> None:
    """Raises if the labels of `points`, from the source `name`, agree too little with the built-in mask."""
    agreement = agreement_with_mask(points, _CHECKED_POINTS)
    if agreement >= MIN_AGREEMENT:
        return
    cause = "Its labels look flipped" if agreement <= 1 - MIN_AGREEMENT else "Its axes may be swapped or mirrored"
    raise VisgeoError(
        f"{name} has only {agreement:.0%} agreement with the built-in land mask; {MIN_AGREEMENT:.0%} is needed. "
        f'{cause}. Fix it, use source="builtin", or ask a local file as it is with source_format="points".'
    )


def _plane(lats: Floats, lons: Floats) -> Floats:
    return np.column_stack([lats + 91, (wrapped(lons) + 180) % 360])


def nearest(points: Places, lats: Floats, lons: Floats, resolution: float, problems: Problems) -> Places:
    """Gives each cell the label of the nearest point, in degrees. Cells far from all points are left out."""
    tree = KDTree(_plane(points.lats, points.lons), boxsize=[1000, 360])
    distances, nearest_point = tree.query(_plane(lats + _NUDGE_NORTH, lons - _NUDGE_WEST))
    probes = tree.data[:: max(1, len(points) // 1000)]
    # The fourth neighbour is on the other axis too, however much finer one axis is than the other.
    spacing = float(np.max(tree.query(probes, k=min(5, len(points)))[0]))
    for coordinates in tree.data.T:
        steps = np.diff(np.unique(coordinates))
        if len(steps):
            spacing = max(spacing, float(np.median(steps)))
    covered = distances <= max(_MAX_SPACINGS * spacing, resolution)
    if not covered.all():
        problems.warn("", f"{np.sum(~covered):,} cells are far from every point of the table, and are left out.")
    return Places(lats, lons, points.land[nearest_point]).where(covered)
