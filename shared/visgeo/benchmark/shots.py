"""Chooses the solved train examples that come before each question."""

from typing import TYPE_CHECKING

from visgeo.config import Config, Role
from visgeo.errors import Problems, VisgeoError
from visgeo.examples import Example

if TYPE_CHECKING:
    from visgeo.benchmark.loading import LoadedBenchmark


def _dividers(config: Config) -> set[str]:
    """The given arguments that move examples from train into eval."""
    selecting = set(config.having(Role.SELECTS)) - {"ids"}
    return config.model_fields_set.intersection(config.TRAIN_LIMITS, selecting)


def _limits_on_train(config: Config) -> set[str]:
    """The given arguments that cut the train set, and leave eval as it is."""
    return config.model_fields_set.intersection(config.TRAIN_LIMITS) - _dividers(config)


def choose_shots(loaded: "LoadedBenchmark") -> tuple[Example, ...]:
    """The first examples of the whole train set: as many as `shots` says, and a spare for when one of them is asked."""
    config = loaded.config
    if not config.shots:
        return ()
    most = config.shots + 1
    limits = _limits_on_train(config)
    whole = loaded
    if limits:  # the new sizes spare the checks of pictures that are not needed
        changes = dict.fromkeys(limits) | {"shots": None, "size": 1, "train_size": most}
        whole = loaded.benchmark.open(loaded.arguments | changes, Problems())
    chosen = tuple(whole.without_shots("train")[:most])
    needed = most if config.subset == "train" else config.shots
    if len(chosen) < needed:
        way_out = "Lower shots, or use data with a larger train set."
        dividers = sorted(_dividers(config))
        if dividers and not chosen:
            way_out = f"Leave out {', '.join(dividers)} or shots."
        raise VisgeoError(
            f"shots={config.shots} needs {needed:,} train example(s), and this data of {loaded.benchmark.name} has "
            f"{len(chosen):,}. {way_out}"
        )
    return chosen


def refuse_shots(config: Config) -> None:
    """Raises if `config` has shots, which training data never holds."""
    if config.shots:
        raise VisgeoError(
            "Training data takes no shots, since every row would repeat the same solved examples. "
            'Set "shots": 0 in the arguments.'
        )
