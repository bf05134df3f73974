"""Draws the eval and train points of `shore_level` from the pool."""

import numpy as np
from numpy.typing import NDArray

from blind_cartographer.config import CartographerConfig
from blind_cartographer.grid import place_id
from blind_cartographer.mask import MASK_VERSION
from blind_cartographer.questions.land import ask
from blind_cartographer.shores.pool import PAIRS, POOL_VERSION, STEPS_PER_DEGREE, STEPS_PER_KM, pairs_of
from visgeo.config import weights_of
from visgeo.errors import Problems, VisgeoError
from visgeo.examples import Data, Origin, Question, Split
from visgeo.sampling import interleaved, seeded, shuffled

DEFAULT_EVAL_SIZE = 1000

_FIGURES = 5  # of a point: its latitude, longitude, distance, label and level


def _pair_counts(config: CartographerConfig, subset: str) -> dict[int, int]:
    """The most pairs of each level that the pool can give in the shares that `shore_level` asks for."""
    assert config.shore_level is not None
    weights = weights_of(config.shore_level)
    heaviest = max(weights.values())
    return {level: round(weight / heaviest * PAIRS[subset]) for level, weight in weights.items()}


def _shuffled_pairs(subset: str, level: int, seed: int) -> NDArray[np.int16]:
    """A level's pairs in a random order. Either point of a pair may come first."""
    rng = seeded("shores", subset, level, seed)
    stored = pairs_of(subset, level)
    pairs = np.empty((len(stored), 2, _FIGURES), np.int16)
    pairs[..., :3], pairs[..., 3], pairs[..., 4] = stored, (0, 1), level
    pairs = pairs[shuffled(len(pairs), rng.getrandbits(64))]
    # Otherwise every second example would be land.
    land_first = shuffled(len(pairs), rng.getrandbits(64))[::2]
    pairs[land_first] = pairs[land_first, ::-1]
    return pairs


def _split(config: CartographerConfig, subset: str, origin: Origin) -> Split:
    """Points come pair by pair, so that any prefix is half land, and the levels take turns."""
    by_level = []
    for level, count in _pair_counts(config, subset).items():
        by_level.append(_shuffled_pairs(subset, level, config.seed)[:count])
    pairs = np.concatenate(by_level)
    points = pairs[interleaved(pairs[:, 0, -1])].reshape(-1, _FIGURES)
    points = points[: config.generated_count(subset, DEFAULT_EVAL_SIZE)]
    places = points[:, :2] / STEPS_PER_DEGREE

    def question_at(index: int) -> Question:
        lat, lon = places[index].tolist()
        distance, land, level = points[index, 2:].tolist()
        return ask(lat, lon, land, difficulty=level, shore_km=distance / STEPS_PER_KM)

    return Split(origin, len(points), lambda index: place_id(*places[index]), question_at)


def _warn_if_too_few(config: CartographerConfig, problems: Problems) -> None:
    for subset in PAIRS:
        wanted = config.generated_count(subset, DEFAULT_EVAL_SIZE)
        held = 2 * sum(_pair_counts(config, subset).values())
        if wanted > held:
            problems.warn(
                "",
                f"shore_level={config.shore_level} has only {held:,} {subset} points, not {wanted:,}. "
                "Each level has a fixed number, so an even mix of all five has the most.",
            )


def load(config: CartographerConfig, problems: Problems) -> Data:
    """The points of the levels that `config` names. Whatever the seeds, no point is in both eval and train."""
    if config.source != "builtin":
        raise VisgeoError(
            'shore_level takes its points from the built-in mask. Set source="builtin" and name no hub dataset, '
            "or leave shore_level out."
        )
    _warn_if_too_few(config, problems)
    variant = {"resolution": None, "shore_level": config.shore_level}
    origin = Origin("builtin", "Natural Earth shore points", f"{MASK_VERSION}-{POOL_VERSION}", variant, "cc0-1.0")
    evaluation = _split(config, "eval", origin)
    return Data("shore points", evaluation, lambda: _split(config, "train", origin), ["land", "water"])
