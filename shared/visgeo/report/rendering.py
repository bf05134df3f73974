"""The templates of a page, and the filters that they use."""

import base64
import hashlib
import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from visgeo import __version__
from visgeo.analysis.groups import USEFUL_SPREAD
from visgeo.images import to_data_url
from visgeo.report.captions import captions_of
from visgeo.report.causes.words import cause_in_words, percent
from visgeo.report.figures import cell_text, cost_text, heading, signed
from visgeo.stats.estimates import Estimate
from visgeo.view import Spot

_NO_MARKUP = str.maketrans({"<": "\\u003c", "&": "\\u0026"})
_SCRIPTS = ("gallery.js", "viewer.js", "spots.js", "tables.js")

# Each style of mark has its own dashes as well as its own colour, for colour-blind readers and for print.
MARK_STYLES = {
    "plain": ("#1b1f24", ()),
    "faint": ("#6e7781", ()),
    "hit": ("#0a52d0", ()),
    "miss": ("#c2410c", (6, 3)),
    "extra": ("#c4126b", (2, 2)),
    "call": ("#d1001f", ()),
    "mislabelled": ("#6b21a8", (8, 2, 2, 2)),
}
TERMS = {
    "reward": "What the model is paid, from 0 to 1.",
    "pass@1": "The share of rollouts that are wholly right.",
    "rewards_differ": "The share of examples whose rollouts got different rewards.",
    "rewards_far_apart": f"The share whose best and worst rollouts differ by {USEFUL_SPREAD} or more.",
    "tool_calls": "How many calls a rollout made.",
    "bad_tool_calls": "How many of them could not be carried out.",
    "coverage": "The share of the ranked examples that the run scored.",
    "p_value": "The chance of so large a difference between equal models.",
}


def shortened(text: str, longest: int) -> str:
    """Cuts the middle out of `text` if it has more than `longest` characters, and says how much is gone."""
    if len(text) <= longest:
        return text
    half = longest // 2
    return f"{text[:half]}\n\n[{len(text) - 2 * half:,} characters are only in the run's own file]\n\n{text[-half:]}"


def _breakable(name: str) -> Markup:
    """Lets a line break after each underscore of `name`, and so not in the middle of a word."""
    return Markup("_<wbr>").join(name.split("_"))


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _packed(spots: Sequence[Spot]) -> Markup:
    """`spots` as JSON that is safe inside an element. A line that repeats is kept once."""
    lines: dict[str, int] = {}
    rows = []
    for x, y, own_lines in spots:
        line_numbers = [lines.setdefault(line, len(lines)) for line in own_lines]
        rows.append([round(x, 1), round(y, 1), *line_numbers])
    return Markup(json.dumps({"lines": list(lines), "spots": rows}, separators=(",", ":")).translate(_NO_MARKUP))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("visgeo.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["cost"] = cost_text
    templates.filters |= {"cell": cell_text, "heading": heading, "signed": signed, "shortened": shortened}
    templates.filters |= {"data_url": to_data_url, "as_json": _as_json, "packed": _packed}
    templates.filters |= {"cause": cause_in_words, "percent": percent, "breakable": _breakable}
    templates.globals |= {
        "MARK_STYLES": MARK_STYLES,
        "TERMS": TERMS,
        "USEFUL_SPREAD": USEFUL_SPREAD,
        "captions_of": captions_of,
    }
    templates.tests["estimate"] = lambda cell: isinstance(cell, Estimate)
    return templates


def macros(template: str) -> Any:
    """The macros of the file `template`, as functions."""
    return _templates().get_template(template).module


def size_of(html: str) -> int:
    """How many bytes `html` takes in a UTF-8 file."""
    return len(html.encode("utf-8", "replace"))


def render(template: str, **content: Any) -> str:
    """Renders `template` as a whole page, with its script and style inside it."""
    templates = _templates()
    assert templates.loader is not None
    style, *scripts = (templates.loader.get_source(templates, name)[0] for name in ("page.css", *_SCRIPTS))
    script = '"use strict";\n' + "\n".join(scripts)
    # The page allows only this script to run, whatever a reply holds.
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return templates.get_template(template).render(
        script=Markup(script), style=Markup(style), script_hash=script_hash, version=__version__, **content
    )
