"""Registers `curvebench_hard/curvebench_hard` with Inspect."""

from curvebench_hard.benchmark import BENCHMARK
from visgeo.adapters.inspect_ai import register

curvebench_hard = register(BENCHMARK, __name__)
