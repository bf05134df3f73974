"""Puts a report or a comparison on one offline page, within a budget of bytes."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, zip_longest
from typing import Any

from visgeo.report import gallery
from visgeo.report.advice import advice_of
from visgeo.report.charts import Chart, charts_of
from visgeo.report.gallery import Gallery
from visgeo.report.rendering import macros, render, size_of
from visgeo.runs.compare import Change, Comparison
from visgeo.runs.labels import labels
from visgeo.runs.leaderboard import Leaderboard
from visgeo.runs.summary import Summary
from visgeo.view import Figure, Table

_PICTURE_BUDGET = 12_000_000  # bytes of charts, maps and cards; with the tables, a page stays under 15 MB
_TABLES_PER_RUN = 20_000  # bytes, about
_TEXT_LENGTHS = (3_000, 100_000)  # the least and the most characters of one text that a card keeps
_MISFITS = 3  # cards that are tried after the budget has become tight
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


def _section(summary: Summary, label: str, number: int, budget: _Budget) -> dict[str, Any]:
    notes, figures = summary.notes, []
    for figure in (block for block in summary.blocks if isinstance(block, Figure)):
        fitting = next(filter(budget.take, map(macros("drawings.html").figure, _lighter_and_lighter(figure))), None)
        if fitting is None:
            notes.append("This page has no room for the run's figures. Report the run by itself to see them.")
        else:
            figures.append(fitting)
    rollouts = Gallery(summary)
    longest, misfits, cards = budget.longest_text, 0, []
    for shown in rollouts.sample():
        html = macros("cards.html").card(shown, longest, f"run-{number}-{shown.position}")
        if budget.take(html):
            cards.append((shown.reward is None, shown.reward, shown.position, shown.categories, html))
        elif (misfits := misfits + 1) == _MISFITS:
            break
    categories = {name for names in {*summary.categories, *(tuple(card[3]) for card in cards)} for name in names}
    return {
        "summary": summary,
        "label": label,
        "notes": notes,
        "figures": figures,
        "tables": [block for block in summary.blocks if isinstance(block, Table)],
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
    charts = list(filter(for_charts.take, map(_chart, charts_of(board))))
    left = _PICTURE_BUDGET - sum(map(size_of, charts)) - _TABLES_PER_RUN * len(summaries)
    named = labels(summaries)
    numbers = {summary: number for number, summary in enumerate(summaries, start=1)}
    sections: dict[Summary, dict[str, Any]] = {}
    for summary in summaries:  # what one run leaves unused goes to those after it
        share = left // (len(summaries) - len(sections))
        budget = _Budget(share)
        sections[summary] = _section(summary, named[summary], numbers[summary], budget)
        left -= share - budget.left
    in_order = [score.standing.summary for row in board.rows for _, score in sorted(row.scores.items())]
    content = {"board": board, "charts": charts, "numbers": numbers, "filters": gallery.FILTERS}
    content["advice"] = advice_of(board)
    return render("report.html", sections=[sections[summary] for summary in in_order], **content)


def _changes_shown(
    runs: Sequence[Summary], names: list[str], changes: list[Change], budget: _Budget
) -> list[list[str]]:
    """The cards of the gains, and those of the losses. The two take turns at the budget."""
    galleries = [Gallery(run) for run in runs]
    gains = [change for change in changes if change.first > change.second]
    cards: list[list[str]] = [[], []]
    longest = budget.longest_text
    for turn in zip_longest(gains, changes[len(gains) :]):
        for side, change in enumerate(turn):
            if change is not None:
                answers = [one.shown(one.typical_of(change.id)) for one in galleries]
                html = macros("cards.html").change(change, names, answers, longest)
                if not budget.take(html):
                    return cards
                cards[side].append(html)
    return cards


def _pairs(comparison: Comparison, room: int) -> list[dict[str, Any]]:
    in_order = [standing.summary for standing in comparison.ranking.standings]
    drawn = list(comparison.ranking.pairs if len(in_order) <= _FEW_RUNS else pairwise(in_order))
    pairs = []
    for runs, (key, changes) in zip(comparison.ranking.pairs, comparison.changes.items(), strict=True):
        if runs in drawn:
            names = [comparison.labels[run] for run in runs]
            cards = _changes_shown(runs, names, changes, _Budget(room // len(drawn)))
            pairs.append({"names": names, "cards": cards, "flipped": comparison.flipped[key], "any": bool(changes)})
    return pairs


def comparisons_page(comparisons: Sequence[Comparison]) -> str:
    """The page on `comparisons`, with the examples that changed most."""
    pairs = [_pairs(comparison, _PICTURE_BUDGET // len(comparisons)) for comparison in comparisons]
    return render("comparison.html", comparisons=list(zip(comparisons, pairs, strict=True)))
