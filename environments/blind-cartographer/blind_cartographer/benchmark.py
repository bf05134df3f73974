"""Declares the environment: its arguments, its scenes, its questions and its entries in the suites."""

from blind_cartographer import data, scoring
from blind_cartographer.config import CartographerConfig
from visgeo.benchmark import Benchmark, questions_in

# The first is the default.
QUESTIONS = questions_in(
    "blind_cartographer.questions",
    "land",
)

BENCHMARK = Benchmark.asking(
    QUESTIONS,
    name="blind-cartographer",
    config=CartographerConfig,
    load=data.load,
    scoring_version=scoring.SCORING_VERSION,
    published={"source": "hub"},
    suites={
        "standard": [{"source": "builtin"}],
        "smoke": [{"source": "builtin", "size": 32}],
        "frontier": [{"source": "builtin", "shore_level": [3, 5], "size": 102}],  # 17 pairs of each level
    },
)
