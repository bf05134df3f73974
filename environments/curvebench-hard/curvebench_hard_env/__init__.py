"""curvebench-hard under its published module name."""

from typing import Any

import curvebench_hard
from curvebench_hard import load_environment as load_environment

__all__ = curvebench_hard.__all__


def __getattr__(name: str) -> Any:
    return getattr(curvebench_hard, name)
