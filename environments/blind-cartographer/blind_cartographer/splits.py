"""Divides places into eval and train."""

import numpy as np
from numpy.typing import NDArray

from blind_cartographer.config import CartographerConfig
from blind_cartographer.grid import GLOBE, Places, width_of
from visgeo.errors import VisgeoError
from visgeo.sampling import Indices, eval_count, interleaved, seeded, stratified

_BLOCKS_ACROSS = 18


def _block_size(places: Places, config: CartographerConfig) -> float:
    if config.block_size:
        return config.block_size
    across = min(np.ptp(places.lons), np.ptp(places.lons % 360))
    extent = float(max(across, np.ptp(places.lats)))
    if config.bbox or extent > 300:
        bounds = config.bbox or GLOBE
        extent = max(width_of(bounds), bounds[3] - bounds[1])
    return max(extent / _BLOCKS_ACROSS, min(4 * config.resolution, extent / 3), 1e-6)


def _in_held_out_blocks(places: Places, config: CartographerConfig) -> NDArray[np.bool_]:
    side = _block_size(places, config)
    corners = (90 - places.lats) // side * (360 // side + 1) + (places.lons + 180) // side
    _, block, sizes = np.unique(corners, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise VisgeoError('holdout="blocks" needs two blocks or more. Make block_size smaller.')
    # Seas, coasts and interiors are held out in their own shares.
    land_share = np.bincount(block, places.land) / sizes
    order = stratified(np.digitize(land_share, (0.05, 0.5, 0.95)), config.seed)
    wanted = eval_count(len(places), config.eval_set_size)
    taken = min(len(sizes) - 1, 1 + int(np.abs(np.cumsum(sizes[order]) - wanted).argmin()))
    return np.isin(block, order[:taken])


def split(places: Places, config: CartographerConfig) -> tuple[Indices, Indices]:
    """The places of eval and of train, each in an order whose prefixes keep its share of land."""
    order = stratified(places.land, config.seed)
    if config.evaluate_on == "all":
        return order, order[:0]
    if config.holdout == "blocks":
        held_out = _in_held_out_blocks(places, config)
        evaluation = order[held_out[order]]
        evaluation = evaluation[interleaved(places.land[evaluation])]
        # In `order`, the first cells of train would be the eval set of holdout="cells".
        train = np.flatnonzero(~held_out)
        train = train[stratified(places.land[train], seeded("train", config.seed).getrandbits(64))]
    else:
        evaluation, train = np.split(order, [eval_count(len(places), config.eval_set_size)])
    if config.balance:
        land, water = train[places.land[train]], train[~places.land[train]]
        each = min(len(land), len(water))
        if not each:
            raise VisgeoError("balance=true needs both land and water in train. Leave it out, or widen the region.")
        train = np.column_stack([land[:each], water[:each]]).ravel()
    return evaluation, train
