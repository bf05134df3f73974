"""Registers `blind_cartographer/blind_cartographer` with Inspect."""

from blind_cartographer.benchmark import BENCHMARK
from visgeo.adapters.inspect_ai import register

blind_cartographer = register(BENCHMARK, __name__)
