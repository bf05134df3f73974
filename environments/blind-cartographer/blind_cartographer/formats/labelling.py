"""Turns a raster's values into land and water, and warns of labels that look wrong."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from blind_cartographer.config import CartographerConfig
from blind_cartographer.formats.gridding import agreement_with_mask
from blind_cartographer.grid import Places
from visgeo.errors import Problems, VisgeoError

Floats = NDArray[np.float64]

_USUAL_THRESHOLD = 0.5
_SLACK = 0.005  # of the whole. Regridding leaves fractions a little outside their range.
_COMPARED_PLACES = (20, 20_000)
_LOOKS_FLIPPED = 0.25  # agreement with the mask


def _all_within(kinds: Floats, whole: float) -> bool:
    return bool(len(kinds)) and -_SLACK * whole <= kinds[0] and kinds[-1] <= (1 + _SLACK) * whole


def _whole_of_shares(kinds: Floats) -> int | None:
    """The value that means "all": 1 if the sorted values `kinds` look like fractions, 100 if like percentages."""
    if _all_within(kinds, 1):
        return 1 if (kinds % 1).any() else None
    spans_all = _all_within(kinds, 100) and kinds[0] <= 1 and kinds[-1] >= 99
    # Maps of land cover number their classes 10, 20 and so on.
    is_classes = not (kinds % 5).any() and not set(kinds) <= {0, 25, 50, 75, 100}
    return 100 if spans_all and not is_classes else None


def _by_threshold(
    path: Path, values: Floats, whole: int, config: CartographerConfig, problems: Problems
) -> tuple[NDArray[np.bool_], float]:
    threshold = config.land_threshold or _USUAL_THRESHOLD
    if threshold > 1:
        threshold /= 100
    of_water = config.land_values == [0]
    unit = "fractions" if whole == 1 else "percentages"
    surface = "water" if of_water else "land"
    problems.warn(
        path,
        f"its values are read as {unit} of {surface}. "
        f"A cell is land if {threshold:.0%} of it or more is: land_threshold={threshold:g}.",
    )
    share = 1 - values / whole if of_water else values / whole
    return share >= threshold - 1e-7, threshold


def land_in(
    path: Path, values: Floats, config: CartographerConfig, problems: Problems
) -> tuple[NDArray[np.bool_], float | None]:
    """Tells which of the raster's `values` are land. If they are shares, it also gives the threshold that it used."""
    kinds = np.unique(values[~np.isnan(values)])
    whole = _whole_of_shares(kinds)
    if config.land_threshold is not None and len(kinds):
        if not _all_within(kinds, 100):
            raise VisgeoError(
                f"{path} holds values from {kinds[0]:g} to {kinds[-1]:g}, which are no fractions or percentages. "
                "List those that are land in land_values, and leave land_threshold out."
            )
        return _by_threshold(path, values, 1 if _all_within(kinds, 1) else 100, config, problems)
    if whole and config.land_values in (None, [0], [whole]):
        return _by_threshold(path, values, whole, config, problems)
    if config.land_values is None and not set(kinds[:3]) <= {0, 1}:
        shown = ", ".join(f"{value:g}" for value in kinds[:12])
        raise VisgeoError(
            f"{path} holds values other than 0 and 1 ({shown}). List those that are land in land_values, "
            "or give land_threshold if they are percentages."
        )
    # A float32 raster holds 0.1 as 0.10000000149.
    return np.isin(values.astype(np.float32), np.array(config.land_values or [1], np.float32)), None


def warn_if_flipped(path: Path, places: Places, problems: Problems) -> None:
    """Warns if `places` disagree with the built-in mask nearly everywhere, as when a file marks water with 1."""
    fewest, most = _COMPARED_PLACES
    if len(places) < fewest:
        return
    agreement = agreement_with_mask(places, most)
    if agreement <= _LOOKS_FLIPPED:
        problems.warn(
            path,
            f"its labels have only {agreement:.0%} agreement with the built-in land mask, so they look flipped. "
            "If 0 is land in this file, set land_values=[0].",
        )
