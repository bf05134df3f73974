"""The figures of runs and comparisons, for the page, the terminal and `--json` alike."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from visgeo.estimates import Estimate
from visgeo.report.advice import Advice, advice_of
from visgeo.report.charts import Chart, charts_of
from visgeo.runs.compare import Comparison
from visgeo.runs.conclusions import beats_guessing, marks_of
from visgeo.runs.labels import labels
from visgeo.runs.leaderboard import Leaderboard, Row
from visgeo.runs.summary import Summary
from visgeo.view import Cell, Table

JSON_VERSION = 1


def cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.3f}" if cell >= 0.0005 or cell <= 0 else "<0.001"
    return "–" if cell is None else f"{cell:,}" if isinstance(cell, int) else str(cell)


def heading(key: str) -> str:
    return key.replace("_", " ").replace("api ", "API ")


def signed(change: Cell) -> str:
    """A difference with its interval, each with its sign."""
    if not isinstance(change, Estimate):
        return cell_text(change)
    return f"{change.mean:+.3f} [{change.low:+.3f}, {change.high:+.3f}]"


def _cell_json(cell: Cell) -> Any:
    return asdict(cell) if isinstance(cell, Estimate) else cell


def _tables_json(blocks: Sequence[Any]) -> dict[str, Any]:
    def row(cells: dict[str, Cell]) -> Any:
        values = {name: _cell_json(cell) for name, cell in cells.items()}
        return values["value"] if list(values) == ["value"] else values

    return {one.key: {name: row(cells) for name, cells in one.rows.items()} for one in blocks if isinstance(one, Table)}


def _run_json(summary: Summary, label: str) -> dict[str, Any]:
    provenance, settings = summary.provenance, summary.run.settings
    return {
        "path": str(summary.run.location),
        "environment": summary.benchmark.name,
        "model": summary.run.model,
        "label": label,
        "entry": settings.entry,
        "arguments": provenance.arguments,
        "sampling": settings.sampling,
        "method": settings.method,
        "fingerprint": settings.fingerprint,
        "data": provenance.model_dump(exclude={"environment", "scoring_version", "arguments"}),
        "scoring_version": provenance.scoring_version,
        "unfinished": summary.is_unfinished,
        "counts": summary.counts,
        "tokens": dict(summary.tokens),
        "per_rollout": summary.per_rollout,
        "marks": marks_of(summary),
        "blind_floor": _cell_json(summary.blind_floor),
        "notes": summary.notes,
        **_tables_json(summary.blocks),
    }


def _row_json(row: Row) -> dict[str, Any]:
    scores = {}
    for entry, score in row.scores.items():
        summary = score.standing.summary
        scores[entry] = {
            "rank": score.rank,
            "reward": _cell_json(score.standing.reward),
            "beats_guessing": beats_guessing(summary),
            "marks": score.marks,
            "path": str(summary.run.location),
        }
    return {
        "rank": row.rank,
        "model": row.model,
        "label": row.label,
        "overall": _cell_json(row.overall),
        "scores": scores,
    }


def _chart_json(chart: Chart) -> dict[str, Any]:
    series = {}
    for name, points in chart.series.items():
        series[name] = [{"x": point.x, **asdict(point.reward)} for point in points]
    return {**vars(chart), "title": chart.title, "series": series}


def _advice_json(advice: Advice) -> dict[str, Any]:
    shares = {level: asdict(share) for level, share in advice.shares.items()}
    return {"subject": advice.subject, "model": advice.model, "rewards_differ": shares, "levels": advice.levels}


def runs_json(summaries: Sequence[Summary], board: Leaderboard) -> dict[str, Any]:
    """All figures of `summaries` and of their `board`, for `visgeo report --json`."""
    named = labels(summaries)
    entries = []
    for entry in board.entries:
        examples = len(entry.ranking.examples)
        entries.append({"name": entry.name, "examples": examples, "floor": entry.floor, "sentence": entry.sentence})
    return {
        "version": JSON_VERSION,
        "runs": [_run_json(summary, named[summary]) for summary in summaries],
        "leaderboard": {"entries": entries, "rows": [_row_json(row) for row in board.rows]},
        "charts": [_chart_json(chart) for chart in charts_of(board)],
        "levels_to_train": [_advice_json(advice) for advice in advice_of(board)],
    }


def _comparison_json(comparison: Comparison) -> dict[str, Any]:
    changes = {pair: [change._asdict() for change in found] for pair, found in comparison.changes.items()}
    described = {"data": comparison.data, "label": comparison.title, "notes": comparison.notes}
    return described | _tables_json(comparison.tables) | {"flipped": comparison.flipped, "largest_changes": changes}


def comparisons_json(comparisons: Sequence[Comparison]) -> dict[str, Any]:
    """All figures of `comparisons`, for `visgeo compare --json`."""
    return {"version": JSON_VERSION, "comparisons": [_comparison_json(one) for one in comparisons]}
