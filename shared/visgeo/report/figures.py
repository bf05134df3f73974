"""The figures of runs and comparisons, for the page, the terminal and `--json` alike."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from visgeo.estimates import Estimate
from visgeo.runs.compare import Comparison
from visgeo.runs.labels import labels
from visgeo.runs.summary import Summary
from visgeo.view import Cell, Table

JSON_VERSION = 1


def cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.3f}" if cell >= 0.0005 or cell <= 0 else "<0.001"
    return "–" if cell is None else f"{cell:,}" if isinstance(cell, int) else str(cell)


def heading(key: str) -> str:
    return key.replace("_", " ")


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
        "blind_floor": _cell_json(summary.blind_floor),
        "notes": summary.notes,
        **_tables_json(summary.blocks),
    }


def runs_json(summaries: Sequence[Summary]) -> dict[str, Any]:
    named = labels(summaries)
    return {"version": JSON_VERSION, "runs": [_run_json(summary, named[summary]) for summary in summaries]}


def comparisons_json(comparisons: Sequence[Comparison]) -> dict[str, Any]:
    listed = [
        {"data": one.data, "label": one.title, "notes": one.notes, **_tables_json(one.tables), "flipped": one.flipped}
        for one in comparisons
    ]
    return {"version": JSON_VERSION, "comparisons": listed}
