"""Makes the points that blind-cartographer's `shore_level` draws from. It takes about two minutes.

    uv run python scripts/make_shore_points.py

If the points change, raise `POOL_VERSION`.
"""

from collections.abc import Iterator

import numpy as np
import rasterio
from numpy.typing import NDArray
from scipy.spatial import KDTree

from blind_cartographer.mask import MASK_PATH, is_land
from blind_cartographer.shores.levels import BANDS
from blind_cartographer.shores.pool import PAIRS, POOL_PATH, STEPS_PER_DEGREE, STEPS_PER_KM, name_in_pool
from visgeo.files import atomic_path

EARTH_KM = 6371.0088
SOUTHERNMOST = -60
CANDIDATES = 12_000_000
FAR_CANDIDATES = {False: 150_000, True: 600_000}  # of water and of land. Little land is 500 km from every lake.
BALANCED_LEVELS = (3, 4, 5)
REGION_DEGREES = 5
EVAL_SHARE = 0.25  # of the squares of 1°
TWIN_KM = 25
HALF_PIXEL_KM = 1.4  # kept from a band's far end, so that it also holds if measured to a pixel's centre

# A point is a record, and its place is in steps of a degree.
POINT = np.dtype([("lat", int), ("lon", int), ("land", bool), ("km", float)])
Points = NDArray[np.void]


def vectors(lats: NDArray, lons: NDArray) -> NDArray:
    """Places in degrees as vectors in kilometres. The nearest in space is then the nearest on the sphere."""
    lats, lons = np.radians(lats), np.radians(lons)
    return EARTH_KM * np.column_stack([np.cos(lats) * np.cos(lons), np.cos(lats) * np.sin(lons), np.sin(lats)])


def vectors_of(points: Points) -> NDArray:
    return vectors(points["lat"] / STEPS_PER_DEGREE, points["lon"] / STEPS_PER_DEGREE)


def km_to(tree: KDTree, points: Points, limit: float = np.inf) -> NDArray:
    """The great-circle distance from each point to the nearest in `tree`, or infinity beyond `limit`."""
    chords, _ = tree.query(vectors_of(points), distance_upper_bound=limit)
    within = np.isfinite(chords)
    chords[within] = 2 * EARTH_KM * np.arcsin(chords[within] / (2 * EARTH_KM))
    return chords


def shoreline() -> KDTree:
    """The ends and the middle of every edge between a land pixel and a water pixel. From 5 km that errs by 25 m."""
    with rasterio.open(MASK_PATH) as raster:
        mask, transform = raster.read(1), raster.transform
    below, beside = np.argwhere(mask[1:] != mask[:-1]), np.argwhere(mask[:, 1:] != mask[:, :-1])
    marks = []
    for along in (0, 0.5, 1):
        marks += [below + np.array([1, along]), beside + np.array([along, 1])]
    rows, columns = np.unique(np.vstack(marks), axis=0).T
    lons, lats = transform * (columns, rows)
    return KDTree(vectors(lats, lons))


def scattered(rng: np.random.Generator) -> Points:
    """Distinct points that cover the sphere evenly. No coordinate ends in 0, so all are written with two decimals."""
    points = np.zeros(CANDIDATES, POINT)
    sines = rng.uniform(np.sin(np.radians(SOUTHERNMOST)), 1, CANDIDATES)
    points["lat"] = np.rint(np.degrees(np.arcsin(sines)) * STEPS_PER_DEGREE)
    points["lon"] = rng.integers(-180 * STEPS_PER_DEGREE, 180 * STEPS_PER_DEGREE, CANDIDATES)
    points = points[(points["lat"] % 10 != 0) & (points["lon"] % 10 != 0)]
    _, first = np.unique(points["lat"] * 360 * STEPS_PER_DEGREE + points["lon"], return_index=True)
    return points[first]


def candidates(rng: np.random.Generator) -> Points:
    """Points with their labels and distances, in a random order. Far ones are slow to measure, so fewer are kept."""
    shores, points = shoreline(), scattered(rng)
    points["land"] = is_land(points["lat"] / STEPS_PER_DEGREE, points["lon"] / STEPS_PER_DEGREE)
    points["km"] = km_to(shores, points, BANDS[min(BALANCED_LEVELS)].farthest)
    points = points[rng.permutation(len(points))]
    for land, count in FAR_CANDIDATES.items():
        far = np.flatnonzero(np.isinf(points["km"]) & (points["land"] == land))[:count]
        points["km"][far] = km_to(shores, points[far])
    return points[np.isfinite(points["km"])]


def square_of(points: Points, degrees: int) -> NDArray:
    """The number of the square of `degrees` that each point lies in."""
    side = degrees * STEPS_PER_DEGREE
    rows, columns = (points["lat"] + 90 * STEPS_PER_DEGREE) // side, (points["lon"] + 180 * STEPS_PER_DEGREE) // side
    return rows * (360 // degrees) + columns


def of_level(points: Points, level: int) -> Points:
    """The points in the level's band. A balanced level drops those by a pond or an islet, which has no other side."""
    band = BANDS[level]
    points = points[(points["km"] > band.nearest + 1 / STEPS_PER_KM) & (points["km"] < band.farthest - HALF_PIXEL_KM)]
    if level not in BALANCED_LEVELS:
        return points
    reach = 2.5 * band.farthest
    has_other_side = np.zeros(len(points), bool)
    for side in (points["land"], ~points["land"]):
        has_other_side[side] = km_to(KDTree(vectors_of(points[~side])), points[side], reach) < reach
    return points[has_other_side]


def paired(points: Points) -> Points:
    """As many pairs of a water point and a land point as `points` make."""
    water, land = points[~points["land"]], points[points["land"]]
    count = min(len(water), len(land))
    return np.column_stack([water[:count], land[:count]])


def pairs_by_region(points: Points) -> Iterator[Points]:
    regions = square_of(points, REGION_DEGREES)
    for region in np.unique(regions):
        pairs = paired(points[regions == region])
        if len(pairs):
            yield pairs


def spread_pairs(points: Points, rng: np.random.Generator) -> Points:
    """Pairs within regions, in an order that gives a region of fjords or lakes no more than one of plain coast."""
    regions = list(pairs_by_region(points))
    usual = np.median([len(pairs) for pairs in regions])
    turns = []
    for pairs in regions:
        area = np.cos(np.radians(pairs["lat"].mean() / STEPS_PER_DEGREE))
        turns.append((np.arange(len(pairs)) + rng.random()) / min(len(pairs), usual * area))
    return np.vstack(regions)[np.argsort(np.concatenate(turns))]


def chosen_pairs(points: Points, subset: str, level: int, rng: np.random.Generator) -> Points:
    pairs = spread_pairs(points, rng) if level in BALANCED_LEVELS else paired(points)
    print(f"{subset}, level {level}: {PAIRS[subset]:,} of {len(pairs):,} pairs")
    assert len(pairs) >= PAIRS[subset], "raise CANDIDATES or FAR_CANDIDATES"
    return pairs[: PAIRS[subset]]


def as_stored(pairs: Points) -> NDArray[np.int16]:
    """Sorted, and with the pairs along the last axis, they compress best."""
    pairs = pairs[np.argsort(square_of(pairs[:, 0], REGION_DEGREES), kind="stable")]
    return np.array([pairs["lat"].T, pairs["lon"].T, np.rint(pairs["km"].T * STEPS_PER_KM)], np.int16, order="C")


def main() -> None:
    rng = np.random.default_rng(0)
    points = candidates(rng)
    by_level = {level: of_level(points, level) for level in BANDS}
    is_for_eval = rng.random(180 * 360) < EVAL_SHARE
    pool = {}
    for level, points in by_level.items():
        held_out = points[is_for_eval[square_of(points, 1)]]
        pool[name_in_pool("eval", level)] = chosen_pairs(held_out, "eval", level, rng)
    evaluated = KDTree(vectors_of(np.concatenate(list(pool.values())).ravel()))
    for level, points in by_level.items():
        is_free = ~is_for_eval[square_of(points, 1)] & np.isinf(km_to(evaluated, points, TWIN_KM))
        pool[name_in_pool("train", level)] = chosen_pairs(points[is_free], "train", level, rng)
    with atomic_path(POOL_PATH) as partial, partial.open("wb") as file:
        np.savez_compressed(file, **{name: as_stored(pairs) for name, pairs in pool.items()})
    print(f"{POOL_PATH}: {POOL_PATH.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
