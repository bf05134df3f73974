"""Checks of shore points that share no code with what made them. `python -m tests.support.shores` prints the cheats."""

from collections import Counter
from functools import cache

import numpy as np
import rasterio
from scipy.spatial import KDTree

from blind_cartographer import examples
from blind_cartographer.mask import MASK_PATH

KM_PER_DEGREE = 111.195
HALF_DIAGONAL_KM = 1.32  # of a pixel on the equator


@cache
def _mask():
    with rasterio.open(MASK_PATH) as raster:
        return np.packbits(raster.read(1), axis=1)


def by_brute_force(lat, lon, reach_km):
    """A point's label, and the haversine distance to the centre of the nearest pixel within reach that has the other.

    Pixel centres lie on whole arc-minutes.
    """
    reach = reach_km / KM_PER_DEGREE
    row, column = round((90 - lat) * 60), round((lon + 180) * 60)
    down = int(reach * 60) + 2
    across = 10_800
    if abs(lat) + reach < 89:
        across = int(np.degrees(np.arcsin(np.sin(np.radians(reach)) / np.cos(np.radians(lat)))) * 60) + 2
    top, columns = max(0, row - down), np.arange(column - across, column + across + 1) % 21_600
    window = np.unpackbits(_mask()[top : row + down + 1], axis=1)[:, columns]
    label = window[row - top, across]
    other_rows, other_columns = np.nonzero(window != label)
    lats, lons = np.radians(90 - (top + other_rows) / 60), np.radians(columns[other_columns] / 60 - 180)
    lat, lon = np.radians([lat, lon])
    haversines = np.sin((lats - lat) / 2) ** 2 + np.cos(lat) * np.cos(lats) * np.sin((lons - lon) / 2) ** 2
    return int(label), float(np.degrees(2 * np.arcsin(np.sqrt(haversines.min(initial=1)))) * KM_PER_DEGREE)


def table(subset="eval", **arguments):
    """The latitudes, longitudes and labels of the points."""
    questions = [example.question for example in examples(subset, **arguments)]
    return np.array([(question.facts["lat"], question.facts["lon"], question.truth) for question in questions]).T


def _features(lats, lons):
    """Each gives a group for each point. A cheat answers with the commoner label of that group in train."""
    lat_steps, lon_steps = np.rint(np.abs([lats, lons]) * 100)
    features = {
        "last digits": lat_steps % 10 * 10 + lon_steps % 10,
        "decimals of the latitude": lat_steps % 100,
        "decimals of the longitude": lon_steps % 100,
        "first decimals": lat_steps % 100 // 10 * 10 + lon_steps % 100 // 10,
        "last digits of whole degrees": lat_steps // 100 % 10 * 10 + lon_steps // 100 % 10,
        "length and hemispheres": (abs(lats) > 10)
        + 2 * np.digitize(abs(lons), (10, 100))
        + 8 * (lats > 0)
        + (lons > 0) / 2,
        "place in the set": np.arange(len(lats)) % 12,
        "band of latitude": lats // 2,
        "band of longitude": lons // 2,
    }
    for side in (45, 30, 20, 10, 5):
        for shift in (0, 0.5):
            name = f"squares of {side}°" + ", shifted by half" * bool(shift)
            features[name] = (lats / side + shift) // 1 * 1000 + (lons / side + shift) // 1
    return features


def cheats(level):
    """The reward on all of a level's eval points of each rule that is fitted on 10,000 train points."""
    *train, train_land = table("train", shore_level=level)
    *asked, land = table(shore_level=level, size=5000)
    earned = {}
    for (name, fitted), groups in zip(_features(*train).items(), _features(*asked).values(), strict=True):
        votes = Counter(fitted[train_land == 1].tolist())
        votes.subtract(fitted[train_land == 0].tolist())
        earned[name] = float(np.mean([votes[group] > 0 for group in groups.tolist()] == land))
    return earned


def nearest_train_point(level):
    """The reward of the label of the nearest of 10,000 train points. That is no cheat, but a learned map."""
    train, asked = table("train", shore_level=level), table(shore_level=level, size=5000)
    return float(np.mean(train[2][KDTree(train[:2].T).query(asked[:2].T)[1]] == asked[2]))


if __name__ == "__main__":
    for level in range(1, 6):
        print(f"Level {level}: the nearest train point earns {nearest_train_point(level):.3f}")
        for name, reward in sorted(cheats(level).items(), key=lambda item: -item[1]):
            print(f"  {reward:.3f}  {name}")
