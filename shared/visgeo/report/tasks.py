"""Picks one example of each question on a page, so that a newcomer sees what was asked."""

from collections.abc import Sequence
from dataclasses import dataclass

from visgeo.analysis.leaderboard import Leaderboard
from visgeo.analysis.summary import Summary
from visgeo.report.gallery import Gallery, Shown
from visgeo.view import Drawing


@dataclass(frozen=True)
class Task:
    """A question, with an example of it from the best model's run."""

    summary: Summary
    model: str  # the label of that run's row
    shown: Shown
    drawings: Sequence[Drawing]
    is_map: bool  # the drawing is of the run's first figure, and not of the example

    @property
    def name(self) -> str:
        """The environment, and the question if it is not the default one."""
        benchmark, question = self.summary.benchmark, self.summary.question
        if question is benchmark.question_in({}):
            return benchmark.name
        return f"{benchmark.name}: {question.name}"


def _task(summary: Summary, model: str) -> Task:
    gallery = Gallery(summary)
    shown = gallery.shown(gallery.best())
    figures = summary.view_figures
    if figures and not shown.card.drawings:
        return Task(summary, model, shown, figures[0].drawings[:1], is_map=True)
    return Task(summary, model, shown, shown.card.drawings[:2], is_map=False)


def tasks_of(board: Leaderboard) -> list[Task]:
    """A task for each question that a run of `board` has scored, in the order of its entries."""
    tasks: dict[tuple[str, str], Task] = {}
    for entry in board.entries:
        for summary, label in board.labels_on(entry).items():
            key = entry.environment, summary.question.name
            if summary.rows and key not in tasks:
                tasks[key] = _task(summary, label)
    return list(tasks.values())
