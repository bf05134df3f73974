"""Grades a rollout, and checks that a saved one can be used."""

import inspect
from functools import cache

from pydantic import ValidationError

from visgeo.benchmark import Benchmark, find
from visgeo.errors import VisgeoError
from visgeo.rollouts import Rollout


def graded(rollout: Rollout) -> Rollout:
    """`rollout` with the scores that the installed scoring version gives its reply, and its blind reply."""
    benchmark = find(rollout.provenance.environment)
    changes: dict[str, object] = {}
    if rollout.provenance.scoring_version != benchmark.scoring_version:
        changes["provenance"] = rollout.provenance.model_copy(update={"scoring_version": benchmark.scoring_version})
    if rollout.error is None:
        changes["scores"], changes["readable"] = benchmark.grade(rollout.reply, rollout.truth, rollout.options)
        if rollout.blind is not None:
            changes["blind"] = benchmark.scored_blind(rollout.blind, rollout.truth, rollout.options)
    return rollout.model_copy(update=changes)


@cache
def _check_option_names(benchmark: Benchmark, names: tuple[str, ...]) -> None:
    try:
        inspect.signature(benchmark.score).bind("", None, **dict.fromkeys(names))
    except TypeError as error:
        raise VisgeoError(f"its score options are of another release ({error}). Upgrade visgeo.") from None


def up_to_date(saved: Rollout) -> Rollout:
    """A `saved` rollout with the default of any option added since. Raises if its environment can't use it."""
    benchmark = find(saved.provenance.environment)
    rollout = saved
    if not saved.score_options.keys() >= set(benchmark.config.SCORE_OPTIONS):
        rollout = saved.model_copy(update={"score_options": benchmark.with_defaults(saved.score_options)})
    _check_option_names(benchmark, tuple(rollout.score_options))
    if rollout.error is None:
        try:
            benchmark.score("", rollout.truth, **rollout.options)  # raises for bad truth or options
        except VisgeoError as error:
            raise VisgeoError(f"{error} Restore the file as it was written.") from None
        if problem := _missing_fact(rollout):
            raise VisgeoError(f"{problem} Restore the file as it was written.")
    return rollout


def is_viewable(rollout: Rollout) -> bool:
    """Whether a view can show a failed `rollout`. One that timed out before its question was made has no truth."""
    try:
        find(rollout.provenance.environment).score("", rollout.truth, **rollout.options)
    except VisgeoError:
        return False
    return _missing_fact(rollout) is None


def _missing_fact(rollout: Rollout) -> str | None:
    """What `rollout` lacks of that which its environment's view reads, if anything."""
    needs = find(rollout.provenance.environment).view.needs
    try:
        if needs is not None:
            needs.model_validate(rollout.info)
    except ValidationError as error:
        problem = error.errors()[0]
        return f"its {'.'.join(map(str, problem['loc']))} is not as visgeo saves it ({problem['msg']})."
    return None
