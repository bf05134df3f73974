"""Declares the environment: its arguments, its scenes, its questions and its entries in the suites."""

from curvebench_hard import data, scoring
from curvebench_hard.config import CurveConfig
from visgeo.benchmark import Benchmark, questions_in
from visgeo.config import LEVELS

# The first is the default.
QUESTIONS = questions_in(
    "curvebench_hard.questions",
    "tree",
    "count",
    "depth",
    "same_region",
    "parents",
)
# Listed apart, so that a new question does not change what the suite's overall figure means.
_SKILLS = ("tree", "count", "depth", "same_region", "parents")

BENCHMARK = Benchmark.asking(
    QUESTIONS,
    name="curvebench-hard",
    config=CurveConfig,
    load=data.load,
    scoring_version=scoring.SCORING_VERSION,
    published={"source": "hub", "scoring": "published"},
    suites={
        "standard": [{"source": "builtin"}],
        "smoke": [{"source": "builtin", "size": 32}],
        "ladder": [{"source": "builtin", "size": 100, "difficulty": level} for level in LEVELS],
        "skills": [{"source": "builtin", "size": 100, "look": "mixed", "question": name} for name in _SKILLS],
        "frontier": [
            {"source": "builtin", "size": 100, "split": split, "difficulty": [3, 5]}
            for split in ("terrain", "labyrinth")
        ],
    },
)
