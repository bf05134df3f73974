from blind_cartographer import baseline, data, prompt, scoring
from blind_cartographer.config import CartographerConfig
from blind_cartographer.view import CartographerView
from visgeo.benchmark import Benchmark, ForcedChoice

BENCHMARK = Benchmark(
    name="blind-cartographer",
    summary="A latitude and longitude to land or water",
    config=CartographerConfig,
    load=data.load,
    score=scoring.score,
    scoring_version=scoring.SCORING_VERSION,
    weights=scoring.weights,
    pass_metric="pixel_accuracy_reward",
    parse=scoring.parse,
    true_reply=lambda truth, options: prompt.write_answer(truth),
    baseline=baseline.answer,
    blind_reply=baseline.blind_reply,
    view=CartographerView,
    read_logprobs=scoring.read_logprobs,
    forced_choice=ForcedChoice("\\boxed{", ("0", "1"), "}"),
    published={"source": "hub"},
)
