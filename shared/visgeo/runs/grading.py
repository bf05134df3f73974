"""Grades a rollout, and checks that a saved one can be used."""

import inspect
from functools import cache

from pydantic import ValidationError

from visgeo.benchmark import QuestionType, find
from visgeo.episodes import TOOL_METRICS, tool_metrics
from visgeo.errors import VisgeoError
from visgeo.rollouts import Rollout
from visgeo.runs.readers.base import Run


def _tool_metrics_of(rollout: Rollout) -> dict[str, float]:
    """Another program's run may hold the counts of the calls, and not the turns."""
    if rollout.turns:
        return tool_metrics(rollout.calls)
    return {name: rollout.scores[name] for name in TOOL_METRICS if name in rollout.scores}


def graded(rollout: Rollout) -> Rollout:
    """`rollout` with the scores that the installed scoring version gives its reply, and its blind reply."""
    benchmark = find(rollout.provenance.environment)
    changes: dict[str, object] = {}
    if rollout.provenance.scoring_version != benchmark.scoring_version:
        changes["provenance"] = rollout.provenance.model_copy(update={"scoring_version": benchmark.scoring_version})
    if rollout.error is None:
        scores, changes["readable"] = benchmark.grade(rollout.reply, rollout.truth, rollout.options)
        changes["scores"] = scores | _tool_metrics_of(rollout)
        if rollout.blind is not None:
            changes["blind"] = benchmark.scored_blind(rollout.blind, rollout.truth, rollout.options, rollout.prompt)
    return rollout.model_copy(update=changes)


@cache
def _check_option_names(question: QuestionType, names: tuple[str, ...]) -> None:
    try:
        inspect.signature(question.score).bind("", None, **dict.fromkeys(names))
    except TypeError as error:
        raise VisgeoError(f"its score options are of another release ({error}). Upgrade visgeo.") from None


def _up_to_date(saved: Rollout) -> Rollout:
    """A `saved` rollout with the default of any option added since. Raises if its environment can't use it."""
    benchmark = find(saved.provenance.environment)
    rollout = saved
    if not saved.score_options.keys() >= set(benchmark.config.SCORE_OPTIONS):
        rollout = saved.model_copy(update={"score_options": benchmark.with_defaults(saved.score_options)})
    options = rollout.score_options
    _check_option_names(benchmark.question_in(options), tuple(benchmark.options_taken(options)))
    if rollout.error is None:
        try:
            benchmark.scores_of("", rollout.truth, rollout.options)  # raises for bad truth or options
        except VisgeoError as error:
            raise VisgeoError(f"{error} Restore the file as it was written.") from None
        if problem := _missing_fact(rollout):
            raise VisgeoError(f"{problem} Restore the file as it was written.")
    return rollout


def checked_rollout(run: Run, saved: Rollout) -> Rollout:
    """A `saved` rollout of `run`, brought up to date. Raises an error that names both if it is damaged."""
    try:
        return _up_to_date(saved)
    except VisgeoError as error:
        raise VisgeoError(f"{run.path}, example {saved.id}: {error}") from None


def is_viewable(rollout: Rollout) -> bool:
    """Whether a view can show a failed `rollout`. One that timed out before its question was made has no truth."""
    try:
        find(rollout.provenance.environment).scores_of("", rollout.truth, rollout.options)
    except VisgeoError:
        return False
    return _missing_fact(rollout) is None


def _missing_fact(rollout: Rollout) -> str | None:
    """What `rollout` lacks of that which its environment's view reads, if anything."""
    needs = find(rollout.provenance.environment).question_in(rollout.score_options).view.needs
    try:
        if needs is not None:
            needs.model_validate(rollout.info)
    except ValidationError as error:
        problem = error.errors()[0]
        return f"its {'.'.join(map(str, problem['loc']))} is not as visgeo saves it ({problem['msg']})."
    return None
