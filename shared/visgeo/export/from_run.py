"""Exports the examples that a model failed, passed or sometimes passed in a saved run."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from visgeo.benchmark import Loaded, find
from visgeo.errors import VisgeoError, brief, log
from visgeo.export.shards import Pick
from visgeo.export.writing import Layout, Part, write_parts
from visgeo.rollouts import Rollout
from visgeo.runs import identity
from visgeo.runs.reading import find_runs
from visgeo.runs.summary import Summary, hash_of_truth, summarise, usable


def _only_summary(path: Path, environment: str | None) -> Summary:
    summaries = summarise(find_runs([path]))
    if environment is not None:
        summaries = [one for one in summaries if one.benchmark is find(environment)]
    if not summaries:
        raise VisgeoError(f"{path} holds no run of {environment}. Name another run or environment.")
    if len(summaries) > 1:
        raise VisgeoError(
            f"{path} holds {len(summaries)} runs, and an export takes one. "
            f"Name an environment, or one run's folder, such as {summaries[0].run.location}."
        )
    return summaries[0]


def _whole_reply(rollout: Rollout) -> str:
    """The reply with its reasoning, which a server may have split off or a template may have opened."""
    if reasoning := rollout.completion.reasoning.strip():
        return f"<think>\n{reasoning}\n</think>\n{rollout.reply.lstrip()}"
    is_unopened = "</think>" in rollout.reply and "<think>" not in rollout.reply
    return "<think>" + rollout.reply if is_unopened else rollout.reply


def _right_replies(summary: Summary) -> dict[str, list[str | None]]:
    """For each example, each scored rollout's reply if it passed, and else None."""
    replies: dict[str, list[str | None]] = defaultdict(list)
    held = set(summary.positions)
    for position, _, saved in summary.run.lines():
        if position in held and saved.error is None:
            rollout = usable(summary.run, saved)
            has_passed = rollout.scores[summary.benchmark.pass_metric] == 1
            replies[rollout.id].append(_whole_reply(rollout) if has_passed else None)
    return replies


def _outcome(replies: list[str | None]) -> str:
    return "passed" if all(replies) else "mixed" if any(replies) else "failed"


def _same_data(summary: Summary, arguments: Mapping[str, Any], ids: list[str]) -> Loaded:
    provenance = summary.provenance
    loaded = summary.benchmark.open({**provenance.arguments, **arguments, "subset": provenance.subset, "ids": ids})
    examples = loaded.examples(provenance.subset)
    now = identity.data_identity(loaded.provenance(examples))
    way_out = "Give the run's data with -a, or run again."
    if difference := identity.first_difference(summary.data_identity, now):
        name, then, found = difference
        raise VisgeoError(f"The run's {name} was {brief(then)}, but the data now has {brief(found)}. {way_out}")
    for example in examples:
        if hash_of_truth(example.truth) != summary.truth_hash(example.id):
            raise VisgeoError(f"Example {example.id} has another truth now than it had in the run. {way_out}")
    return loaded


def export_from_run(
    run: Path,
    keep: Collection[str],
    environment: str | None,
    arguments: Mapping[str, Any],
    folder: Path,
    layout: Layout,
) -> dict[str, int]:
    """Writes some of a run's examples as the train set of an export.

    Args:
        run: The run's folder, or a parent of it.
        keep: Any of "failed" (no rollout passed), "mixed" and "passed" (every rollout did).
        environment: Picks the run, if there are several.
        arguments: Replace those of the run, as when its data has moved.
        folder: Where the export goes.
        layout: Its format. In `sft` with "passed", each different right reply of the model is a row.

    Returns:
        The number of rows of each subset.
    """
    summary = _only_summary(run, environment)
    kept = {name: replies for name, replies in _right_replies(summary).items() if _outcome(replies) in keep}
    if not kept:
        hint = " An example needs several rollouts (-r) to be mixed." if "mixed" in keep else ""
        raise VisgeoError(f"No example of {run} counts as {' or '.join(keep)}. Choose another --keep.{hint}")
    if summary.provenance.subset == "eval":
        log.warning(
            "WARNING: the run was on eval data, so a model that trains on this export can't be evaluated on that "
            'data again. To keep it clean, run with subset="train".'
        )
    loaded = _same_data(summary, arguments, sorted(kept))
    examples = loaded.examples(summary.provenance.subset)
    keeps_own = layout.format == "sft" and "passed" in keep
    picks = []
    for position, example in enumerate(examples):
        own = sorted(set(filter(None, kept[example.id]))) if keeps_own else []
        picks += [Pick(position, reply) for reply in own] or [Pick(position)]
    return write_parts(loaded, {"train": Part(examples, picks)}, folder, layout)
