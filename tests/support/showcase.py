"""Runs made through a loopback endpoint whose models reason, fail, run out of tokens and make each kind of mistake."""

import json

from tests.support.commands import visgeo
from tests.support.server import completion, serve
from visgeo.benchmark import find
from visgeo.sampling import seeded

HOSTILE = "</pre></script></template><img src=x onerror=alert(1)>{{ 7*7 }}"
LABELS = ["door", "window"]
ARGUMENTS = {"labels": LABELS, "resolution": 10, "evaluate_on": "all", "difficulty": [1, 3]}


def _boxes(index, truth):
    nudged = [one | {"bbox_2d": [one["bbox_2d"][0] + 1, *one["bbox_2d"][1:]]} for one in truth]
    swapped = [one | {"label": LABELS[one["label"] == "door"]} for one in truth]
    junk = [{"bbox_2d": [at * 2, 5, at * 2 + 20, 90], "label": "door"} for at in range(400)]
    return json.dumps({7: swapped, 5: junk + truth, 6: truth[1:]}.get(index, nudged))


def _reply(benchmark, index, example, knows):
    if benchmark.name == "object-detection-vl":
        return _boxes(index, example.truth if knows or index < 9 else example.truth[::3])
    wrong = 1 - example.truth if benchmark.name == "blind-cartographer" else example.truth[:-1]
    return benchmark.true_reply(example.truth if knows else wrong, example.score_options)


def make_runs(folder, size=12):
    """`thinker` fails on example 1, is cut off on 2 and answers 3 with HOSTILE. `guesser` is often wrong."""
    suite, known = "", {}
    for name, count in (("blind-cartographer", 648), ("curvebench-hard", size), ("object-detection-vl", size)):
        benchmark = find(name)
        own = {key: value for key, value in ARGUMENTS.items() if key in benchmark.config.model_fields}
        arguments = own | {"source": "builtin", "size": count}
        table = ", ".join(f"{key} = {json.dumps(value)}" for key, value in arguments.items())
        suite += f'[[eval]]\nid = "{name}"\nargs = {{ {table} }}\n'
        for index, example in enumerate(benchmark.examples(**arguments)):
            known[json.dumps(example.messages(), sort_keys=True)] = benchmark, index, example

    def respond(request):
        benchmark, index, example = known[json.dumps(request.body["messages"], sort_keys=True)]
        model = request.body["model"]
        knows = seeded(model, index).random() < (0.9 if model == "thinker" else 0.6)
        reply = _reply(benchmark, index, example, knows)
        if model != "thinker":
            return benchmark.true_reply(example.truth, example.score_options) if index in (6, 8) else reply
        special = {1: 400, 2: completion("", "length", reasoning_content="Let me count again"), 3: HOSTILE}
        return special.get(index) or completion(reply, reasoning_content="I look closely.")

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "suite.toml").write_text(suite)
    with serve(respond) as server:
        visgeo(
            "run",
            folder / "suite.toml",
            "-m",
            "thinker",
            "-m",
            "guesser",
            "-m",
            "baseline",
            "-b",
            server.url,
            "-o",
            folder,
        )
    return folder
