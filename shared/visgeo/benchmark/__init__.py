"""A benchmark is a source of scenes, and the questions that can be asked of them. Adapters serve any of them."""

from visgeo.benchmark.causes import Cause, Diagnosis
from visgeo.benchmark.definition import Benchmark, Grade
from visgeo.benchmark.facts import Amount, Kind, MixUp
from visgeo.benchmark.loading import SUBSETS, LoadedBenchmark
from visgeo.benchmark.questions import ForcedChoice, Options, QuestionType, questions_in
from visgeo.benchmark.registry import ENTRY_POINT_GROUP, find, installed, reopen

Loaded = LoadedBenchmark  # its name in earlier releases

__all__ = [
    "ENTRY_POINT_GROUP",
    "SUBSETS",
    "Amount",
    "Benchmark",
    "Cause",
    "Diagnosis",
    "ForcedChoice",
    "Grade",
    "Kind",
    "LoadedBenchmark",
    "MixUp",
    "Options",
    "QuestionType",
    "find",
    "installed",
    "questions_in",
    "reopen",
]
