from curvebench_hard import baseline, data, prompt, scoring, teaching
from curvebench_hard.config import CurveConfig
from curvebench_hard.view import CurveView
from visgeo.benchmark import Benchmark

BENCHMARK = Benchmark(
    name="curvebench-hard",
    summary="A picture of nested curves to its containment tree",
    config=CurveConfig,
    load=data.load,
    score=scoring.score,
    scoring_version=scoring.SCORING_VERSION,
    weights=scoring.weights,
    pass_metric="tree_reward",
    parse=scoring.parse,
    true_reply=lambda truth, options: prompt.write_answer(truth),
    baseline=baseline.answer,
    blind_reply=baseline.blind_reply,
    view=CurveView,
    published={"source": "hub", "scoring": "published"},
    answer=teaching.answer,
    trace=teaching.trace,
)
