"""Keeps environments working that import `visgeo.inputs.tables` under its name in 0.1.0."""

from visgeo.inputs.tables import *  # noqa: F403
