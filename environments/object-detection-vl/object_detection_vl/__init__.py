"""object-detection-vl: an image to labelled boxes."""

from typing import TYPE_CHECKING, Any

from object_detection_vl._core import VERSION

# isort: split
from object_detection_vl.scoring import score
from visgeo.package import lazy_attributes

if TYPE_CHECKING:
    from verifiers import SingleTurnEnv

    from visgeo.examples import Examples

__version__ = VERSION
__all__ = ["Env", "Harness", "Taskset", "examples", "load_environment", "score"]
__getattr__ = lazy_attributes(__name__)


def load_environment(**args: Any) -> "SingleTurnEnv":
    """The environment that `vf-eval` runs. `visgeo list` shows the arguments."""
    from object_detection_vl.benchmark import BENCHMARK
    from visgeo.adapters import classic

    return classic.load_environment(BENCHMARK, **args)


def examples(subset: str = "eval", **args: Any) -> "Examples":
    """The `"eval"` or `"train"` examples, as a lazy sequence. Takes the arguments of `load_environment`."""
    from object_detection_vl.benchmark import BENCHMARK

    return BENCHMARK.examples(subset, **args)
