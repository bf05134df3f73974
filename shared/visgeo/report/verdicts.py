"""A gate's verdict for the terminal, a pull request, a CI's test view and programs."""

import re
from dataclasses import asdict
from typing import Any
from xml.etree import ElementTree

from visgeo.analysis.gate import CANNOT_JUDGE, EXIT_STATUSES, PASSED, WORSE, EntryVerdict, Verdict
from visgeo.errors import printable
from visgeo.report import escaping, terminal
from visgeo.report.figures import JSON_VERSION, cell_text, signed

_HEADINGS = ["entry", "reference", "now", "change [95%]", "p adjusted", "smallest drop caught", "verdict"]
_LEGEND = (
    "The smallest drop caught is the one that this suite would find four times in five. More examples make it smaller. "
    'It is "none" if there are too few examples to find any drop so often.'
)


def _headline(verdict: Verdict) -> str:
    if verdict.verdict == WORSE:
        worse = ", ".join(entry.name for entry in verdict.entries if entry.verdict == WORSE)
        return f"Regression: {verdict.model} is worse than the reference on {worse}."
    if verdict.verdict == PASSED:
        return f"No regression: {verdict.model} is not significantly worse than the reference on any entry."
    return "The gate can't judge."


def _row(entry: EntryVerdict) -> list[str]:
    caught = cell_text(entry.smallest_caught_drop)
    if entry.change and entry.smallest_caught_drop is None:
        caught = "none"
    figures = [cell_text(entry.before), cell_text(entry.now), signed(entry.change), cell_text(entry.p_adjusted)]
    return [entry.name, *figures, caught, entry.verdict]


def _details(entry: EntryVerdict) -> list[str]:
    details = []
    if entry.reason:
        details.append(f"{entry.name}: {entry.reason}")
    if entry.lost_most:
        losses = "; ".join(f"{loss.id} ({loss.before:.2f} to {loss.now:.2f})" for loss in entry.lost_most)
        details.append(f"{entry.name} lost most on: {losses}")
    return details


def _remarks(verdict: Verdict) -> list[str]:
    remarks = []
    for entry in verdict.entries:
        remarks += _details(entry)
    return remarks + verdict.notes


def print_verdict(verdict: Verdict) -> None:
    """Prints `verdict`, with its outcome last."""
    terminal.print_table(_HEADINGS, map(_row, verdict.entries))
    print()
    for line in (*_remarks(verdict), _LEGEND, _headline(verdict)):
        print(printable(line))


def as_markdown(verdict: Verdict) -> str:
    """`verdict` as a comment for a pull request."""
    parts = [f"### {escaping.markdown(_headline(verdict))}\n"]
    if verdict.entries:
        parts += [escaping.markdown_table(_HEADINGS, [_row(entry) for entry in verdict.entries]), _LEGEND + "\n"]
    parts.append("".join(f"- {escaping.markdown(line)}\n" for line in _remarks(verdict)))
    return "\n".join(parts)


def _xml_text(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "?", printable(text))


def as_junit(verdict: Verdict) -> bytes:
    """`verdict` as JUnit XML. An entry that is worse is a failure, and one that can't be judged is an error."""
    entries = verdict.entries or [EntryVerdict("gate", CANNOT_JUDGE, " ".join(verdict.notes))]
    tags = {WORSE: "failure", CANNOT_JUDGE: "error"}
    kinds = [entry.verdict for entry in entries]
    counts = {"failures": str(kinds.count(WORSE)), "errors": str(kinds.count(CANNOT_JUDGE))}
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", counts, name="visgeo gate", tests=str(len(entries)))
    for entry in entries:
        case = ElementTree.SubElement(suite, "testcase", classname="visgeo.gate", name=_xml_text(entry.name))
        message = _xml_text(entry.reason or f"The reward changed by {signed(entry.change)}.")
        if entry.verdict in tags:
            ElementTree.SubElement(case, tags[entry.verdict], message=message)
        ElementTree.SubElement(case, "system-out").text = "\n".join([message, *map(_xml_text, _details(entry))])
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def as_json(verdict: Verdict) -> dict[str, Any]:
    """The figures of `verdict` and its exit status, for `visgeo gate --json`."""
    document = asdict(verdict)
    for entry in document["entries"]:
        entry["lost_most"] = [loss._asdict() for loss in entry["lost_most"]]
    return {"version": JSON_VERSION, "exit_status": EXIT_STATUSES[verdict.verdict], **document}
