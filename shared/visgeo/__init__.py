"""The core that every visgeo environment is built on. It imports none of them."""

import sys
from typing import TYPE_CHECKING, Any

from visgeo.moved import OldNames

if TYPE_CHECKING:
    from visgeo.evaluation import evaluate as evaluate

__version__ = "0.3.0"

sys.meta_path.append(OldNames())


def require_version(package: str | None, version: str) -> None:
    """Each environment carries a copy of the core and Python uses just one, so all must be of one release."""
    if version != __version__:
        # Not an ImportError: verifiers would replace that one's message with its own.
        raise RuntimeError(
            f"{package} is version {version}, but the visgeo core in use is {__version__} ({__path__[0]}). "
            "Reinstall all visgeo environments from one release."
        )


def __getattr__(name: str) -> Any:
    """`visgeo.evaluate` is loaded when it is first used, so that scoring stays light."""
    if name == "evaluate":
        from visgeo.evaluation import evaluate

        return evaluate
    raise AttributeError(f"module 'visgeo' has no attribute {name!r}")
