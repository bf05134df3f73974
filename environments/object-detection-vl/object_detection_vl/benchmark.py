"""Declares the environment: its arguments, its scenes, its questions and its entries in the suites."""

from object_detection_vl import data, scoring
from object_detection_vl.config import DetectionConfig
from visgeo.benchmark import Benchmark, questions_in
from visgeo.config import LEVELS

# The first is the default.
QUESTIONS = questions_in("object_detection_vl.questions", "boxes", "count", "points", "refer", "match")
_SKILLS = ("boxes", "count", "points", "refer")  # match has scenes of its own

BENCHMARK = Benchmark.asking(
    QUESTIONS,
    name="object-detection-vl",
    config=DetectionConfig,
    load=data.load,
    scoring_version=scoring.SCORING_VERSION,
    published={"source": "hub"},
    suites={
        "standard": [{"source": "builtin"}],
        "smoke": [{"source": "builtin", "size": 32}],
        "ladder": [{"source": "builtin", "size": 100, "difficulty": level} for level in LEVELS],
        "skills": [{"source": "builtin", "size": 100, "look": "mixed", "question": name} for name in _SKILLS],
        "frontier": [{"source": "builtin", "size": 100, "question": "match", "difficulty": [3, 5]}],
    },
)
