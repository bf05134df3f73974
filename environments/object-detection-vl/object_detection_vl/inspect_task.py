"""Registers `object_detection_vl/object_detection_vl` with Inspect."""

from object_detection_vl.benchmark import BENCHMARK
from visgeo.adapters.inspect_ai import register

object_detection_vl = register(BENCHMARK, __name__)
