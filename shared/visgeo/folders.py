"""Keeps environments working that import `visgeo.inputs.folders` under its name in 0.1.0."""

from visgeo.inputs.folders import *  # noqa: F403
