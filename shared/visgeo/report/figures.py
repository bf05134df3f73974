"""The figures of runs and comparisons, for the page, the terminal and `--json` alike."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from visgeo.analysis.compare import Comparison
from visgeo.analysis.labels import labels
from visgeo.analysis.leaderboard import Leaderboard, Row
from visgeo.analysis.ranking import beats_guessing
from visgeo.analysis.skills import profiles_of
from visgeo.analysis.summary import Summary
from visgeo.report.advice import Advice, advice_of
from visgeo.report.causes.growth import growth_in
from visgeo.report.causes.words import causes_json
from visgeo.report.charts import Chart, charts_of
from visgeo.report.comparisons import describe
from visgeo.report.conclusions import sentence
from visgeo.report.notes import marks_beside, marks_of, notes_of
from visgeo.report.run_tables import tables_of
from visgeo.runs.prices import dollars
from visgeo.stats.estimates import Estimate
from visgeo.view import Cell, Table

JSON_VERSION = 1


def cell_text(cell: Cell) -> str:
    """The text that a table shows for `cell`. A tiny positive number is not rounded to zero."""
    if isinstance(cell, float):
        return f"{cell:.3f}" if cell >= 0.0005 or cell <= 0 else "<0.001"
    if cell is None:
        return "–"
    if isinstance(cell, int):
        return f"{cell:,}"
    return str(cell)


def cost_text(cost: float | None) -> str:
    """The text that a table shows for a `cost` in dollars."""
    return cell_text(None) if cost is None else dollars(cost)


def heading(key: str) -> str:
    """The words that a table shows for the JSON name `key`."""
    return key.replace("_", " ").replace("api ", "API ")


def signed(change: Cell) -> str:
    """A difference with its interval, each with its sign."""
    if not isinstance(change, Estimate):
        return cell_text(change)
    return f"{change.mean:+.3f} [{change.low:+.3f}, {change.high:+.3f}]"


def _cell_json(cell: Cell) -> Any:
    return asdict(cell) if isinstance(cell, Estimate) else cell


def _table_json(table: Table) -> dict[str, Any]:
    """A row that has only a `value` becomes that value."""
    rows = {}
    for name, cells in table.rows.items():
        values = {column: _cell_json(cell) for column, cell in cells.items()}
        if list(values) == ["value"]:
            rows[name] = values["value"]
        else:
            rows[name] = values
    return rows


def _tables_json(tables: Sequence[Table]) -> dict[str, Any]:
    return {table.key: _table_json(table) for table in tables}


def _where_it_applies(summary: Summary) -> dict[str, Any]:
    """The keys that only some runs have."""
    figures: dict[str, Any] = {}
    if summary.majority:
        figures["majority"] = asdict(summary.majority)
    if summary.run.settings.price:
        figures |= {"cost": summary.cost, "price": summary.run.settings.price.model_dump()}
    return figures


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
        "unfinished": summary.caveats.is_unfinished,
        "counts": summary.counts,
        "tokens": {"input": summary.usage.input_tokens, "output": summary.usage.output_tokens},
        "per_rollout": summary.per_rollout,
        "marks": marks_of(summary),
        "blind_floor": _cell_json(summary.blind_floor),
        **_where_it_applies(summary),
        "notes": notes_of(summary),
        **causes_json(summary),
        **_tables_json(tables_of(summary)),
    }


def _row_json(row: Row) -> dict[str, Any]:
    scores = {}
    for entry, score in row.scores.items():
        summary = score.standing.summary
        scores[entry] = {
            "rank": score.rank,
            "reward": _cell_json(score.standing.reward),
            "beats_guessing": beats_guessing(summary),
            "marks": marks_beside(score),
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
    document: dict[str, Any] = {"subject": advice.subject, "model": advice.model, "levels": advice.levels}
    for key, shares in (("rewards_differ", advice.shares), ("rewards_far_apart", advice.useful_shares)):
        document[key] = {level: asdict(share) for level, share in shares.items()}
    return document


def runs_json(summaries: Sequence[Summary], board: Leaderboard) -> dict[str, Any]:
    """All figures of `summaries` and of their `board`, for `visgeo report --json`."""
    named = labels(summaries)
    entries = []
    for entry in board.entries:
        figures = {"name": entry.name, "examples": len(entry.ranking.examples), "floor": entry.floor}
        entries.append(figures | {"in_overall": not entry.is_extra, "sentence": sentence(board, entry)})
    return {
        "version": JSON_VERSION,
        "runs": [_run_json(summary, named[summary]) for summary in summaries],
        "leaderboard": {"entries": entries, "rows": [_row_json(row) for row in board.rows]},
        "skills": [asdict(profile) for profile in profiles_of(board)],
        "charts": [_chart_json(chart) for chart in charts_of(board)],
        "levels_to_train": [_advice_json(advice) for advice in advice_of(board)],
    }


def _comparison_json(comparison: Comparison) -> dict[str, Any]:
    changes = {}
    for pair, of_pair in comparison.changes.items():
        changes[pair] = [change._asdict() for change in of_pair]
    description = describe(comparison)
    described: dict[str, Any] = {"data": description.data, "label": description.title, "notes": description.notes}
    described["causes"] = [growth.as_json() for growth in growth_in(comparison)]
    return described | _tables_json(description.tables) | {"flipped": comparison.flipped, "largest_changes": changes}


def comparisons_json(comparisons: Sequence[Comparison]) -> dict[str, Any]:
    """All figures of `comparisons`, for `visgeo compare --json`."""
    return {"version": JSON_VERSION, "comparisons": [_comparison_json(comparison) for comparison in comparisons]}
