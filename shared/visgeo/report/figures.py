"""The figures of runs and comparisons, for the page, the terminal and `--json` alike."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from visgeo.report.view import Cell, Hint, Table
from visgeo.runs.compare import Comparison
from visgeo.runs.stats import Estimate
from visgeo.runs.summary import Summary

JSON_VERSION = 1


def cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.3f}" if cell >= 0.0005 or cell <= 0 else "<0.001"
    return "–" if cell is None else f"{cell:,}" if isinstance(cell, int) else str(cell)


def heading(key: str) -> str:
    return key.replace("_", " ")


def messages(summary: Summary) -> list[str]:
    return summary.all_notes + [block.text for block in summary.blocks if isinstance(block, Hint)]


def _cell_json(cell: Cell) -> Any:
    return asdict(cell) if isinstance(cell, Estimate) else cell


def _tables_json(blocks: Sequence[Any]) -> dict[str, Any]:
    def row(cells: dict[str, Cell]) -> Any:
        values = {name: _cell_json(cell) for name, cell in cells.items()}
        return values["value"] if list(values) == ["value"] else values

    return {one.key: {name: row(cells) for name, cells in one.rows.items()} for one in blocks if isinstance(one, Table)}


def runs_json(summaries: Sequence[Summary]) -> dict[str, Any]:
    def one_run(summary: Summary) -> dict[str, Any]:
        info = summary.info
        return {
            "path": str(summary.run.folder),
            "environment": summary.benchmark.name,
            "model": summary.run.model,
            "arguments": info.get("arguments", {}),
            "sampling": summary.run.settings.sampling,
            "data": {
                name: info.get(name) for name in ("source", "dataset", "revision", "variant", "subset", "fallback")
            },
            "scoring_version": info["scoring_version"],
            "counts": summary.counts,
            "tokens": dict(summary.tokens),
            "blind_floor": _cell_json(summary.blind_floor),
            "notes": messages(summary),
            **_tables_json(summary.blocks),
        }

    return {"version": JSON_VERSION, "runs": [one_run(summary) for summary in summaries]}


def comparisons_json(comparisons: Sequence[Comparison]) -> dict[str, Any]:
    listed = [
        {"data": one.title, "notes": one.notes, **_tables_json(one.tables), "flipped": one.flipped}
        for one in comparisons
    ]
    return {"version": JSON_VERSION, "comparisons": listed}
