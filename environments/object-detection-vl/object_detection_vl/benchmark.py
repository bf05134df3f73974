from object_detection_vl import answers, baseline, data, prompt, scoring, traces
from object_detection_vl.config import DetectionConfig
from object_detection_vl.view import DetectionView
from visgeo.benchmark import Benchmark

BENCHMARK = Benchmark(
    name="object-detection-vl",
    summary="An image to labelled boxes",
    config=DetectionConfig,
    load=data.load,
    score=scoring.score,
    scoring_version=scoring.SCORING_VERSION,
    weights=scoring.weights,
    pass_metric="label_reward",
    parse=scoring.parse,
    true_reply=prompt.write_answer,
    baseline=baseline.answer,
    blind_reply=baseline.blind_reply,
    view=DetectionView,
    xml_answer=True,
    published={"source": "hub"},
    answer=answers.answer,
    trace=traces.trace,
)
