"""Puts a report or a comparison on one offline page, within a budget of bytes."""

import base64
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, zip_longest
from typing import Any

from visgeo.analysis.compare import Change, Comparison
from visgeo.analysis.labels import labels
from visgeo.analysis.leaderboard import Leaderboard
from visgeo.analysis.skills import profiles_of
from visgeo.analysis.summary import Summary
from visgeo.report import gallery
from visgeo.report.advice import advice_of
from visgeo.report.causes.growth import growth_in
from visgeo.report.causes.words import causes_seen, why_it_fails
from visgeo.report.charts import Chart, charts_of
from visgeo.report.comparisons import describe
from visgeo.report.conclusions import sentence
from visgeo.report.gallery import Gallery
from visgeo.report.notes import data_of, marks_beside, notes_of
from visgeo.report.rendering import macros, render, size_of
from visgeo.report.run_tables import tables_of
from visgeo.report.skills import links_table, skills_table
from visgeo.report.tasks import tasks_of
from visgeo.sampling import digest
from visgeo.view import Figure

_PICTURE_BUDGET = 12_000_000  # bytes of charts, maps and cards; with the tables, a page stays under 15 MB
_TABLES_PER_RUN = 20_000  # bytes, about
_TEXT_LENGTHS = (3_000, 100_000)  # the least and the most characters of one text that a card keeps
_BARE_TEXT_LENGTH = 300  # of a card that must be shown though the budget is spent
_MISFITS = 3  # cards that are tried after the budget has become tight
_OPEN_CHARTS = 6  # a suite has dozens, which would push the runs far down the page
_FEW_RUNS = 3  # with more, only neighbours in rank get their changes drawn


@dataclass
class _Budget:
    left: int

    def take(self, html: str) -> bool:
        """Whether `html` fits. If so, its bytes are used up."""
        size = size_of(html)
        if size > self.left:
            return False
        self.left -= size
        return True

    @property
    def longest_text(self) -> int:
        return min(max(self.left // 60, _TEXT_LENGTHS[0]), _TEXT_LENGTHS[1])


def _lighter_and_lighter(figure: Figure) -> Iterator[Figure]:
    yield figure
    note = f"{figure.note} This page has no room for all that pointing would show. Report the run by itself for that."
    yield replace(figure, note=note, spots=[spot._replace(lines=spot.lines[:-1]) for spot in figure.spots])
    yield replace(figure, note=note, spots=())


def _fitted(figure: Figure, budget: _Budget) -> str | None:
    """The HTML of the fullest form of `figure` that `budget` has room for, if any."""
    for form in _lighter_and_lighter(figure):
        html = macros("drawings.html").figure(form)
        if budget.take(html):
            return html
    return None


def _unique(key: str, taken: Counter[str]) -> str:
    """`key`, with a number if it was `taken` before, which happens only among exact copies."""
    taken[key] += 1
    return key if taken[key] == 1 else f"{key}.{taken[key]}"


def _run_keys(summaries: Sequence[Summary]) -> dict[Summary, str]:
    """What links call each run. A key comes from the run alone, so it holds when others join or the folder moves."""
    keys: dict[Summary, str] = {}
    taken: Counter[str] = Counter()
    for summary in summaries:
        run, provenance = summary.run, summary.provenance
        asked = provenance.environment, provenance.revision, provenance.variant, provenance.arguments
        made = run.model, run.settings.sampling, run.settings.started or run.location.resolve().name
        keys[summary] = _unique(digest(asked, made, provenance.scoring_version, run.settings.rescored_with)[:8], taken)
    return keys


def _section(summary: Summary, label: str, key: str, budget: _Budget) -> dict[str, Any]:
    notes, figures = notes_of(summary), []
    for figure in summary.view_figures:
        fitting = _fitted(figure, budget)
        if fitting is None:
            notes.append("This page has no room for the run's figures. Report the run by itself to see them.")
        else:
            figures.append(fitting)
    rollouts = Gallery(summary)
    longest, misfits, cards = budget.longest_text, 0, []
    categories: set[str] = set()
    taken: Counter[str] = Counter()
    causes = causes_seen(summary)
    for place, shown in enumerate(rollouts.sample()):
        anchor = f"run-{key}-{_unique(shown.key, taken)}"
        html = macros("cards.html").card(shown, longest, anchor)
        is_taken = budget.take(html)
        if not is_taken and place < len(causes):  # the sample starts with one rollout of each cause
            html, is_taken = macros("cards.html").card(shown.bare(), _BARE_TEXT_LENGTH, anchor), True
            budget.left -= size_of(html)
        if is_taken:
            cards.append((shown.reward is None, shown.reward, shown.position, shown.categories, html))
            categories.update(shown.categories)
        else:
            misfits += 1
            if misfits == _MISFITS:
                break
    for names in set(summary.rollouts.categories):
        categories.update(names)
    return {
        "summary": summary,
        "label": label,
        "notes": notes,
        "findings": why_it_fails(summary),
        "causes": causes,
        "figures": figures,
        "tables": tables_of(summary),
        "cards": [html for *_, html in sorted(cards)],
        "categories": sorted(categories),
        "totals": rollouts.totals(),
    }


def _chart(chart: Chart) -> str:
    from visgeo.report import plots

    (svg,) = plots.rendered(partial(plots.chart_plot, chart), "svg")
    return macros("tables.html").chart(chart, base64.b64encode(svg).decode())


def runs_page(summaries: Sequence[Summary], board: Leaderboard) -> str:
    """The report on `summaries`, which opens with their `board`."""
    for_charts = _Budget(_PICTURE_BUDGET // 4)
    # A single point says no more than the leaderboard, and a suite would fill the page with such charts.
    telling = [chart for chart in charts_of(board) if sum(map(len, chart.series.values())) > 1]
    charts = list(filter(for_charts.take, map(_chart, telling)))
    keys = _run_keys(summaries)
    tiles = [macros("tasks.html").task(task, f"run-{keys[task.summary]}") for task in tasks_of(board)]
    tasks = list(filter(_Budget(_PICTURE_BUDGET // 6).take, tiles))
    left = _PICTURE_BUDGET - sum(map(size_of, charts + tasks)) - _TABLES_PER_RUN * len(summaries)
    named = labels(summaries)
    sections: dict[Summary, dict[str, Any]] = {}
    for summary in summaries:  # what one run leaves unused goes to those after it
        share = left // (len(summaries) - len(sections))
        budget = _Budget(share)
        sections[summary] = _section(summary, named[summary], keys[summary], budget)
        left -= share - budget.left
    in_order = []
    for row in board.rows:
        for _, score in sorted(row.scores.items()):
            in_order.append(sections[score.standing.summary])
    content = {"board": board, "tasks": tasks, "run_keys": keys, "filters": gallery.FILTERS}
    content |= {"charts": charts[:_OPEN_CHARTS], "more_charts": charts[_OPEN_CHARTS:]}
    content |= {"advice": advice_of(board), "sentence": sentence, "marks_beside": marks_beside, "data_of": data_of}
    skills = [(skills_table(profile), links_table(profile)) for profile in profiles_of(board)]
    return render("report.html", sections=in_order, skills=skills, **content)


def _changes_shown(
    runs: Sequence[Summary], names: list[str], changes: list[Change], budget: _Budget
) -> list[list[str]]:
    """The cards of the gains, and those of the losses. The two take turns at the budget."""
    first, second = map(Gallery, runs)
    gains = [change for change in changes if change.first > change.second]
    cards: list[list[str]] = [[], []]
    longest = budget.longest_text
    for turn in zip_longest(gains, changes[len(gains) :]):
        for side, change in enumerate(turn):
            if change is not None:
                in_first, in_second = gallery.rollouts_that_differ(first, second, change.id)
                answers = first.shown(in_first), second.shown(in_second)
                rewards = first.rollouts_of(change.id)[1], second.rollouts_of(change.id)[1]
                html = macros("cards.html").change(change, names, answers, rewards, longest)
                if not budget.take(html):
                    return cards
                cards[side].append(html)
    return cards


def _pairs(comparison: Comparison, room: int) -> list[dict[str, Any]]:
    in_order = [standing.summary for standing in comparison.ranking.standings]
    drawn = list(comparison.ranking.pairs)
    if len(in_order) > _FEW_RUNS:
        drawn = list(pairwise(in_order))
    pairs = []
    for runs, (key, changes) in zip(comparison.ranking.pairs, comparison.changes.items(), strict=True):
        if runs in drawn:
            names = [comparison.labels[run] for run in runs]
            cards = _changes_shown(runs, names, changes, _Budget(room // len(drawn)))
            pairs.append({"names": names, "cards": cards, "flipped": comparison.flipped[key], "any": bool(changes)})
    return pairs


def comparisons_page(comparisons: Sequence[Comparison]) -> str:
    """The page on `comparisons`, with the examples that changed most."""
    sections = []
    for comparison in comparisons:
        pairs = _pairs(comparison, _PICTURE_BUDGET // len(comparisons))
        sections.append((comparison, describe(comparison), pairs))
    return render("comparison.html", comparisons=sections, growth_in=growth_in)
