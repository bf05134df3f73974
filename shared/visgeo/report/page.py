"""Renders one self-contained HTML file."""

import base64
import hashlib
import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from visgeo import __version__
from visgeo.estimates import Estimate
from visgeo.images import to_data_url
from visgeo.report import gallery
from visgeo.report.figures import cell_text, heading
from visgeo.runs.compare import Comparison
from visgeo.runs.summary import Summary
from visgeo.view import Figure, Table

_PICTURE_BUDGET = 12_000_000  # bytes of maps and cards; with the tables, a page stays under 15 MB
_TABLES_PER_RUN = 20_000  # bytes, about
_LONGEST_REPLY = 100_000  # characters


def _shortened(reply: str) -> str:
    if len(reply) <= _LONGEST_REPLY:
        return reply
    half = _LONGEST_REPLY // 2
    return f"{reply[:half]}\n\n[{len(reply) - 2 * half:,} characters are only in the run's own file]\n\n{reply[-half:]}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("visgeo.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "cell": cell_text,
        "heading": heading,
        "data_url": to_data_url,
        "shortened": _shortened,
        "as_json": lambda value: json.dumps(value, ensure_ascii=False),
    }
    templates.tests["estimate"] = lambda cell: isinstance(cell, Estimate)
    return templates


def _render(**content: Any) -> str:
    templates = _templates()
    assert templates.loader is not None
    script, style = (templates.loader.get_source(templates, name)[0] for name in ("page.js", "page.css"))
    # The page allows only this script to run, whatever a reply holds.
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return templates.get_template("page.html").render(
        script=Markup(script), style=Markup(style), script_hash=script_hash, version=__version__, **content
    )


def _size(html: str) -> int:
    return len(html.encode("utf-8", "replace"))


def _section(summary: Summary, budget: int) -> dict[str, Any]:
    parts: Any = _templates().get_template("parts.html").module
    notes = summary.notes
    figures = [parts.figure(block) for block in summary.blocks if isinstance(block, Figure)]
    if sum(map(_size, figures)) > budget:
        figures = []
        notes.append("This page has no room for the run's figures. Report the run by itself to see them.")
    budget -= sum(map(_size, figures))
    shown = []
    for entry, rollout, card in gallery.cards(summary):
        html = parts.card(entry, rollout, card)
        if _size(html) <= budget:
            budget -= _size(html)
            shown.append((entry.status == "api_error", entry.reward, entry.offset, card.category, html))
        elif budget < 100_000:
            break
    return {
        "summary": summary,
        "notes": notes,
        "figures": figures,
        "tables": [block for block in summary.blocks if isinstance(block, Table)],
        "cards": [html for *_, html in sorted(shown)],
        "categories": sorted({category for *_, category, _ in shown if category}),
    }


def runs_page(summaries: Sequence[Summary]) -> str:
    budget = _PICTURE_BUDGET // len(summaries) - _TABLES_PER_RUN
    return _render(sections=[_section(summary, budget) for summary in summaries], comparisons=[])


def comparisons_page(comparisons: Sequence[Comparison]) -> str:
    return _render(sections=[], comparisons=comparisons)
