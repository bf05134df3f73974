"""Finds the visgeo core where Python has not read our .pth file: a running notebook, a --target install."""

import sys
from importlib.util import find_spec
from pathlib import Path

VERSION = "0.3.0"

if getattr(find_spec("visgeo"), "origin", None) is None:  # missing, or a mere folder of that name
    sys.path.append(str(Path(__file__).parent / "_bundled"))

from visgeo import require_version

require_version(__package__, VERSION)
