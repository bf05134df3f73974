"""Writes runs as vf-eval saves them, many times faster than it runs them."""

import json

from visgeo.analysis.collector import summarise
from visgeo.benchmark import find
from visgeo.report.gallery import Gallery
from visgeo.runs.reading import find_runs


def record(benchmark, example, index, reply, arguments, with_image=True, **changes):
    scores, readable = benchmark.grade(reply, example.truth, example.score_options)
    return {
        "example_id": index,
        "prompt": example.messages() if with_image else example.text_messages(),
        "completion": [{"role": "assistant", "content": reply}],
        "answer": json.dumps(example.truth),
        "info": example.info | {"readable": readable, "arguments": arguments} | changes.pop("info", {}),
        "reward": scores.pop("reward"),
        "metrics": scores,
        "error": None,
        "is_truncated": False,
        "token_usage": {"input_tokens": 10.0, "output_tokens": 5.0},
    } | changes


def true_reply(example):
    options = example.score_options
    return find(example.environment).question_in(options).true_reply(example.truth, options)


API_ERROR = {"error": {"error": "ModelError"}, "completion": [], "reward": 0.0, "token_usage": None}


def save_run(folder, environment, arguments, answer=None, model="test", rollouts=1, with_image=True):
    """`answer(example, index, rollout)` gives a reply, or a dict of changes to the record with an optional `reply`."""
    benchmark = find(environment)
    loaded = benchmark.open({"source": "builtin"} | arguments)
    examples = loaded.examples()
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "results.jsonl").open("w") as file:
        for index, example in enumerate(examples):
            for rollout in range(rollouts):
                given = answer(example, index, rollout) if answer else true_reply(example)
                changes = dict(given) if isinstance(given, dict) else {"reply": given}
                reply = changes.pop("reply", "")
                row = record(benchmark, example, index, reply, loaded.arguments, with_image, **changes)
                file.write(json.dumps(row) + "\n")
    metadata = {"env_id": environment, "model": model, "num_examples": len(examples), "rollouts_per_example": rollouts}
    (folder / "metadata.json").write_text(json.dumps(metadata | {"env_args": loaded.arguments}))
    return folder


def cards_of(folder):
    """The gallery's card for each rollout of the run in `folder`, in order."""
    (summary,) = summarise(find_runs([folder]))
    return [Gallery(summary).shown(index).card for index in range(len(summary.rollouts.statuses))]
