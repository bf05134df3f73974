"""Exports the examples that a model failed, passed or sometimes passed in saved runs, or failed for one cause."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from visgeo.analysis.collector import summarise
from visgeo.analysis.summary import Summary, hash_of_truth
from visgeo.benchmark import LoadedBenchmark, find
from visgeo.benchmark.causes import OUTCOMES
from visgeo.errors import VisgeoError, brief, log, suggestion
from visgeo.examples import Examples
from visgeo.export.episodes import own_reply, refuse_if_now_wrong, refuse_other_tools
from visgeo.export.mix import Ingredient, write_mix
from visgeo.export.shards import Pick
from visgeo.export.writing import Layout, Part, write_parts
from visgeo.files import file_name_for
from visgeo.runs import identity
from visgeo.runs.grading import checked_rollout
from visgeo.runs.reading import find_runs


def _summaries(path: Path, environment: str | None, model: str | None) -> list[Summary]:
    summaries = summarise(find_runs([path]))
    if environment is not None:
        summaries = [summary for summary in summaries if summary.benchmark is find(environment)]
    if not summaries:
        raise VisgeoError(f"{path} holds no run of {environment}. Name another run or environment.")
    models = sorted({summary.run.settings.model for summary in summaries})
    if model is None:
        if len(models) > 1:
            log.warning("WARNING: the rollouts of %d models are taken together. Name one with -m.", len(models))
        return summaries
    if model not in models:
        raise VisgeoError(f"{path} holds no run of the model {model!r}. {suggestion(model, models)}")
    return [summary for summary in summaries if summary.run.settings.model == model]


def _by_entry(summaries: list[Summary]) -> dict[str, list[Summary]]:
    """The runs that had the same data and arguments, under a name that no others have."""
    alike: dict[str, list[Summary]] = defaultdict(list)
    for summary in summaries:
        provenance = summary.provenance
        asked = identity.data_identity(provenance), identity.effective_arguments(provenance), provenance.subset
        alike[json.dumps(asked, sort_keys=True)].append(summary)
    entries: dict[str, list[Summary]] = {}
    for runs in alike.values():
        wanted = file_name_for(runs[0].run.settings.entry or runs[0].benchmark.name)
        name, number = wanted, 1
        while name in entries:
            number += 1
            name = f"{wanted}-{number}"
        entries[name] = runs
    return entries


def _right_replies(summary: Summary) -> dict[str, list[str | None]]:
    """For each example, each scored rollout's reply if it passed, and else None."""
    replies: dict[str, list[str | None]] = defaultdict(list)
    held = set(summary.rollouts.positions)
    for position, _, saved in summary.run.lines():
        if position in held and saved.error is None:
            rollout = checked_rollout(summary.run, saved)
            has_passed = rollout.scores[summary.question.pass_metric] == 1
            replies[rollout.id].append(own_reply(rollout) if has_passed else None)
    return replies


def _outcome(replies: list[str | None]) -> str:
    if all(replies):
        return "passed"
    if any(replies):
        return "mixed"
    return "failed"


def _same_data(runs: list[Summary], arguments: Mapping[str, Any], ids: list[str]) -> LoadedBenchmark:
    summary = runs[0]
    provenance = summary.provenance
    loaded = summary.benchmark.open({**provenance.arguments, **arguments, "subset": provenance.subset, "ids": ids})
    examples = loaded.examples(provenance.subset)
    now = identity.data_identity(loaded.provenance(examples))
    way_out = "Give the run's data with -a, or run again."
    difference = identity.first_difference(summary.data_identity, now)
    if difference:
        name, in_run, in_data = difference
        raise VisgeoError(f"The run's {name} was {brief(in_run)}, but the data now has {brief(in_data)}. {way_out}")
    for example in examples:
        if {run.truth_hash(example.id) for run in runs} - {None, hash_of_truth(example.truth)}:
            raise VisgeoError(f"Example {example.id} has another truth now than it had in the run. {way_out}")
    return loaded


def _refuse_unknown(keep: Collection[str], summaries: list[Summary]) -> None:
    known = dict.fromkeys(OUTCOMES)
    for summary in summaries:
        known |= dict.fromkeys(summary.causes.names)
    for name in keep:
        if name not in known:
            raise VisgeoError(
                f"--keep {brief(name)} is no outcome, and no cause of these runs. {suggestion(name, known)}"
            )


def _with_a_cause(summary: Summary, causes: Collection[str]) -> set[str]:
    """The ids of the examples on which at least one rollout has one of `causes`."""
    positions = set()
    for index, position in enumerate(summary.rollouts.positions):
        if summary.causes.name_at(index) in causes:
            positions.add(position)
    if not positions:
        return set()
    ids = {saved.id for position, _, saved in summary.run.lines() if position in positions}
    return ids - {""}  # a request may fail before it has an example


def _kept(runs: list[Summary], keep: Collection[str]) -> dict[str, list[str | None]]:
    """As `_right_replies`, of all `runs` together, for the examples with an outcome or a cause to `keep`."""
    replies: dict[str, list[str | None]] = defaultdict(list)
    ids: set[str] = set()
    for summary in runs:
        ids |= _with_a_cause(summary, keep)
        for name, of_run in _right_replies(summary).items():
            replies[name] += of_run
    ids.update(name for name, of_example in replies.items() if _outcome(of_example) in keep)
    return {name: replies[name] for name in ids}


def _picks(examples: Examples, kept: dict[str, list[str | None]], keeps_own: bool) -> list[Pick]:
    picks = []
    for position, example in enumerate(examples):
        own_replies = sorted(set(filter(None, kept[example.id])))
        if keeps_own and own_replies:
            picks += [Pick(position, reply) for reply in own_replies]
        else:
            picks.append(Pick(position))
    return picks


def _taken_by(runs: list[Summary], summaries: list[Summary], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """`arguments` for the environment of `runs`, less those that only others among `summaries` know."""
    of_others: set[str] = set()
    for summary in summaries:
        of_others.update(summary.benchmark.config.model_fields)
    of_others.difference_update(runs[0].benchmark.config.model_fields)
    return {name: value for name, value in arguments.items() if name not in of_others}


def export_from_run(
    run: Path,
    keep: Collection[str],
    environment: str | None,
    arguments: Mapping[str, Any],
    folder: Path,
    layout: Layout,
    model: str | None = None,
) -> dict[str, int]:
    """Writes some of the examples of saved runs as the train set of an export. Runs of several entries give a mix.

    Args:
        run: A run's folder, or a parent of several.
        keep: Any of "failed" (no rollout passed), "mixed" and "passed" (every rollout did), or the name of a cause,
            which keeps the examples on which at least one rollout has it.
        environment: Takes only the runs of this environment.
        arguments: Replace those of the runs, as when their data has moved.
        folder: Where the export goes.
        layout: Its format. In `sft` with "passed", each different right reply of the model is a row.
        model: Takes only the runs of this model. Without it, the rollouts of all models count together.

    Returns:
        The number of rows of each subset.
    """
    summaries = _summaries(run, environment, model)
    _refuse_unknown(keep, summaries)
    entries = _by_entry(summaries)
    if len(entries) > 1 and layout.format == "hf":
        raise VisgeoError(
            f"{run} holds {len(summaries)} runs on different data, which the hf format can't mix. Add --format sft, "
            f"trl or verl, or name an environment or one run's folder, such as {summaries[0].run.location}."
        )
    keeps_own = layout.format == "sft" and "passed" in keep
    ingredients = {}
    for name, runs in entries.items():
        kept = _kept(runs, keep)
        if kept:
            loaded = _same_data(runs, _taken_by(runs, summaries, arguments), sorted(kept))
            if keeps_own:
                refuse_other_tools(runs[0].provenance.arguments, loaded.config)
            examples = loaded.examples(loaded.config.subset)
            picks = _picks(examples, kept, keeps_own)
            for position, reply in picks:
                if reply and arguments:
                    refuse_if_now_wrong(examples[position], reply)
            ingredients[name] = Ingredient(loaded, {"train": Part(examples, picks)})
    if not ingredients:
        hint = " An example needs several rollouts (-r) to be mixed." if "mixed" in keep else ""
        raise VisgeoError(f"No example of {run} counts as {' or '.join(keep)}. Choose another --keep.{hint}")
    if any(ingredient.loaded.config.subset == "eval" for ingredient in ingredients.values()):
        log.warning(
            "WARNING: the run was on eval data, so a model that trains on this export can't be evaluated on that "
            'data again. To keep it clean, run with subset="train".'
        )
    if len(entries) > 1:
        return write_mix(file_name_for(run.resolve().name), ingredients, folder, layout)
    (only,) = ingredients.values()
    return write_parts(only.loaded, only.parts, folder, layout)
