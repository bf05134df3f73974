"""What a reader must be told about a run, in sentences and in the few words that stand beside its score."""

from collections.abc import Iterator

from visgeo.analysis.leaderboard import Score
from visgeo.analysis.ranking import LOW_COVERAGE
from visgeo.analysis.summary import Summary
from visgeo.runs.prices import dollars
from visgeo.view import Hint, Table

_MANY_ERRORS = 0.02
_MANY_CUT_OFFS = 0.05


def data_of(summary: Summary) -> str:
    """Names the data of a run: its source, its dataset and its revision."""
    provenance = summary.provenance
    return f"{provenance.source}: {provenance.dataset} @ {provenance.revision}"


def _hints(summary: Summary) -> list[Hint]:
    return [block for block in summary.view_blocks if isinstance(block, Hint)]


def _on_data(summary: Summary) -> Iterator[str]:
    if summary.caveats.is_one_of_several_parts:
        yield "The run mixes data or ways of scoring. Each part is shown by itself."
    if summary.provenance.subset == "train":
        yield "This run is on the train examples, not on the eval set."
    if summary.caveats.arguments_vary:
        yield "The arguments changed during the run, as when it is resumed with others. The first are shown."
    if summary.provenance.fallback:
        yield "The hub was not reached, so the data is built-in: these are not the published benchmark's numbers."


def _on_scoring_versions(summary: Summary) -> Iterator[str]:
    version = summary.benchmark.scoring_version
    if summary.has_old_scoring:
        yield (
            f"The scores are those saved under scoring version {summary.provenance.scoring_version}. "
            f"`visgeo rescore` brings them up to version {version}."
        )
        anew = []
        if summary.caveats.floor_is_computed_anew:
            anew.append("the blind floor")
        for block in summary.view_blocks:
            if isinstance(block, Table) and block.reads_replies:
                anew.append(f'the table "{block.title}"')
        anew.append("any hint, and the answers that the gallery shows")
        yield f"These are computed anew, under scoring version {version}: {', '.join(anew)}."
    if summary.caveats.metrics_computed_anew:
        lacking = ", ".join(sorted(summary.caveats.metrics_computed_anew))
        yield f"The run saved no {lacking}. It is computed anew, under scoring version {version}."


def _on_scores(summary: Summary) -> Iterator[str]:
    errors = summary.counts["api_error"]
    if errors:
        note = f"{errors:,} rollout(s) ended in an API error. They are left out of every score."
        if summary.rows:
            lowest = float(summary.rows["reward"].sum()) / summary.counts["rollouts"]
            note += f" If they are all counted as wrong, the reward is {lowest:.3f}."
        yield note
    if summary.caveats.replies_over_limit:
        yield (
            f"{summary.caveats.replies_over_limit:,} reply(s) are longer than the limit of "
            f"{summary.run.settings.token_limit:,} tokens, so the server did not keep to it."
        )
    if summary.caveats.why_no_floor:
        yield f"There is no blind floor. {summary.caveats.why_no_floor}"


def _on_cost(summary: Summary) -> Iterator[str]:
    settings, uncounted = summary.run.settings, summary.usage.uncounted
    if settings.price is None:
        return
    if uncounted:
        effect = "is unknown" if summary.cost is None else "leaves them out"
        yield f"{uncounted:,} reply(s) came with no count of tokens, so the cost {effect}."
    if settings.dropped_tokens:
        dropped = dollars(settings.price.of(settings.dropped_tokens))
        yield f"The cost includes {dropped} for episodes that were broken off, by an API error or by --max-cost."


def notes_of(summary: Summary) -> list[str]:
    """Sentences on all that a reader must know before trusting a run's figures."""
    notes = [*summary.caveats.of_the_file, *_on_data(summary), *_on_scoring_versions(summary), *_on_scores(summary)]
    notes += _on_cost(summary)
    return notes + [hint.text for hint in _hints(summary)]


def marks_of(summary: Summary) -> list[str]:
    """The few words that must stand beside a run's score."""
    counts, marks = summary.counts, []
    if summary.caveats.is_unfinished:
        marks.append(f"unfinished: {counts['rollouts']:,} of {summary.run.settings.planned:,}")
    for status, most, words in (("api_error", _MANY_ERRORS, "API errors"), ("cut_off", _MANY_CUT_OFFS, "cut off")):
        if counts[status] > most * counts["rollouts"]:
            marks.append(f"{counts[status] / counts['rollouts']:.0%} {words}")
    if "tools" in summary.help_given:
        marks.append(f"with {' and '.join(summary.help_given['tools'])}")
    if "shots" in summary.help_given:
        marks.append(f"{summary.help_given['shots']}-shot")
    if "min_score" in summary.run.settings.method:
        marks.append(f"boxes from confidence {summary.run.settings.method['min_score']:g}")
    if summary.provenance.fallback:
        marks.append("built-in data, not the hub's")
    if summary.has_old_scoring:
        floor = ", floor computed anew" if summary.caveats.floor_is_computed_anew else ""
        marks.append(f"scoring version {summary.provenance.scoring_version}{floor}")
    for hint in _hints(summary):
        if hint.mark:
            marks.append(hint.mark)
    return marks


def marks_beside(score: Score) -> list[str]:
    """The marks of a run in a leaderboard, with one more if it was asked far fewer examples than the others."""
    ranking, summary = score.ranking, score.standing.summary
    marks = marks_of(summary)
    asked = len(summary.outcomes.keys() & ranking.examples)
    if asked < LOW_COVERAGE * len(ranking.examples) and not summary.caveats.is_unfinished:
        marks.append(f"only {asked:,} of {len(ranking.examples):,} examples")
    return marks
