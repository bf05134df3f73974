"""Keeps environments working that import `visgeo.inputs.sources` under its name in 0.1.0."""

from visgeo.inputs.sources import *  # noqa: F403
