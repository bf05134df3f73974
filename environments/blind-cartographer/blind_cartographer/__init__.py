"""blind-cartographer: a latitude and longitude to land or water."""

from typing import TYPE_CHECKING, Any

from blind_cartographer._core import VERSION

# isort: split
from blind_cartographer.scoring import score
from visgeo.package import lazy_attributes

if TYPE_CHECKING:
    from verifiers import SingleTurnEnv

    from visgeo.examples import Examples

__version__ = VERSION
__all__ = ["Env", "Harness", "Taskset", "examples", "is_land", "load_environment", "score"]
__getattr__ = lazy_attributes(__name__, is_land="mask")


def load_environment(**args: Any) -> "SingleTurnEnv":
    """The environment that `vf-eval` runs. `visgeo list` shows the arguments."""
    from blind_cartographer.benchmark import BENCHMARK
    from visgeo.adapters import classic

    return classic.load_environment(BENCHMARK, **args)


def examples(subset: str = "eval", **args: Any) -> "Examples":
    """The `"eval"` or `"train"` examples, as a lazy sequence. Takes the arguments of `load_environment`."""
    from blind_cartographer.benchmark import BENCHMARK

    return BENCHMARK.examples(subset, **args)
