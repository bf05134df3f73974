"""Decides which runs share a row of the leaderboard, and which entries its ranks go by.

Both follow one rule: an extra run of one model takes no rank away, from that model or from another.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from visgeo.analysis.labels import settings_of
from visgeo.analysis.ranking import grouped
from visgeo.analysis.summary import Summary
from visgeo.models.baselines import BASELINES

Lineup = list[Summary]  # runs of one model, with at most one for each entry
_Groups = Sequence[Sequence[Summary]]  # the runs on each entry


def _changes(settings: Mapping[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `settings` that are not as in `usual`."""
    return {name: settings.get(name) for name in {**usual, **settings} if settings.get(name) != usual.get(name)}


def _are_of_one_suite(first: Summary, second: Summary) -> bool:
    suite = first.run.settings.suite
    return len(suite) > 1 and suite == second.run.settings.suite


class _Matcher:
    """Finds the runs of a model that belong together."""

    def __init__(self, groups: _Groups) -> None:
        self._settings: dict[Summary, dict[str, Any]] = {}
        self._group_of: dict[Summary, Sequence[Summary]] = {}
        for group in groups:
            for summary in group:
                self._settings[summary] = settings_of(summary, sampling=summary.run.model not in BASELINES)
                self._group_of[summary] = group

    def _distance(self, summary: Summary, others: Sequence[Summary]) -> int:
        return sum(len(_changes(self._settings[summary], self._settings[other])) for other in others)

    def _misfit(self, summary: Summary, lineup: Lineup) -> tuple[float, ...]:
        """How badly `summary` would suit `lineup`, with the weightiest reason first."""
        run, settings = summary.run, self._settings[summary]
        rivals = [other for other in self._group_of[summary] if other.run.model != run.model]
        defaults = summary.benchmark.config.model_fields
        unusual = [name for name in defaults if name in settings and settings[name] != defaults[name].default]
        examples = len(summary.outcomes)
        gap_in_size = min((abs(examples - len(other.outcomes)) for other in rivals), default=0)
        return (
            self._distance(summary, lineup),
            summary.caveats.is_unfinished or not summary.rows,
            -sum(other.run.folder.parent == run.folder.parent for other in lineup),
            -sum(_are_of_one_suite(summary, other) for other in (*lineup, *rivals)),
            self._distance(summary, rivals),
            len(unusual),
            gap_in_size,
            -examples,
            run.started,
        )

    def _by_entry(self, runs: Sequence[Summary]) -> list[list[Summary]]:
        return grouped(runs, lambda summary: id(self._group_of[summary]))

    def _most_alike(self, runs: Sequence[Summary]) -> Lineup:
        """One of `runs` for each of their entries. Entries that leave no choice go first, and guide the others."""
        lineup: Lineup = []
        for choices in sorted(self._by_entry(runs), key=len):
            lineup.append(min(choices, key=lambda summary: self._misfit(summary, lineup)))
        return [summary for summary in runs if summary in lineup]

    def lineups(self, runs: Sequence[Summary]) -> Iterator[Lineup]:
        """One model's main lineup, and then those of its other `runs` that depart from it in the same way."""
        main = self._most_alike(runs)
        yield main
        departures = {}
        for usual in main:
            for summary in self._group_of[usual]:
                if summary in runs and summary is not usual:
                    departures[summary] = _changes(self._settings[summary], self._settings[usual])
        for alike in grouped(list(departures), departures.get):
            while alike:
                lineup = self._most_alike(alike)
                yield lineup
                alike = [summary for summary in alike if summary not in lineup]


def lineups_by_model(groups: _Groups) -> list[list[Lineup]]:
    """The rows of each model, given the runs on each entry. A model's first row has every entry that it ran."""
    matcher = _Matcher(groups)
    runs = [summary for group in groups for summary in group]
    return [list(matcher.lineups(of_model)) for of_model in grouped(runs, lambda summary: summary.run.model)]


def extra_entries(groups: _Groups) -> list[Sequence[Summary]]:
    """Those of `groups` that one model ran by itself, on top of the entries that it shares with others."""
    shared: list[Summary] = []
    solos = []
    for group in groups:
        if len({summary.run.model for summary in group}) > 1:
            shared += group
        else:
            solos.append(group)
    environments = {summary.benchmark.name for summary in shared}
    solos_of = Counter(group[0].run.model for group in solos)
    extras = []
    for group in solos:
        summary = group[0]
        beside = [other for other in shared if other.run.model == summary.run.model]
        # Part of a suite is no extra, and nor is most of a board: there, it is the others that lack runs.
        if any(_are_of_one_suite(summary, other) for other in beside):
            continue
        if summary.benchmark.name in environments or solos_of[summary.run.model] < len(groups) - len(solos):
            extras.append(group)
    return extras
