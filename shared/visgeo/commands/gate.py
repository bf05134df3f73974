"""visgeo gate"""

import json
from argparse import Namespace

from visgeo.analysis import gate
from visgeo.analysis.collector import summarise
from visgeo.analysis.reference import read_reference, write_reference
from visgeo.analysis.summary import Summary
from visgeo.errors import VisgeoError, printable
from visgeo.files import write_file
from visgeo.report import verdicts
from visgeo.report.notes import notes_of
from visgeo.runs.reading import find_runs, refuse_to_overwrite


def _summaries(options: Namespace) -> list[Summary]:
    runs = find_runs(options.runs)
    of_model = [run for run in runs if run.model == options.model]
    return gate.of_one_model(summarise(of_model or runs), options.model)


def _update(options: Namespace) -> None:
    summaries = _summaries(options)
    entries = gate.reference_entries(summaries, options.max_errors)
    write_reference(summaries[0].run.model, entries, options.reference)
    examples = sum(len(entry.rewards) for entry in entries)
    left_out = sum(entry.left_out for entry in entries)
    if options.json:
        counts = {"entries": len(entries), "examples": examples, "left_out": left_out}
        print(json.dumps({"reference": str(options.reference), **counts}))
        return
    print(printable(f"Wrote the scores of {examples:,} examples in {len(entries)} entries to {options.reference}"))
    if left_out:
        print(f"{left_out:,} example(s) had an API error. They are left out, so no later run is judged on them.")


def _write(verdict: gate.Verdict, options: Namespace) -> None:
    if options.markdown:
        write_file(options.markdown, verdicts.as_markdown(verdict))
    if options.junit:
        write_file(options.junit, verdicts.as_junit(verdict))
    if options.json:
        print(json.dumps(verdicts.as_json(verdict), indent=2))


def _check_outputs(options: Namespace) -> None:
    outputs = [path for path in (options.markdown, options.junit) if path]
    if options.reference.resolve() in (path.resolve() for path in outputs):
        raise VisgeoError(f"{options.reference} is the reference. Name another file for the verdict.")
    if any(path.suffix in (".json", ".jsonl", ".eval") for path in outputs):
        refuse_to_overwrite(find_runs(options.runs), *outputs)


def main(options: Namespace) -> int:
    """Runs `visgeo gate`, which holds runs to a reference or updates it, and returns the exit status."""
    if options.update:
        _update(options)
        return 0
    _check_outputs(options)
    try:
        reference = read_reference(options.reference)
        verdict = gate.gate(_summaries(options), reference, options.margin, options.max_errors, notes_of)
    except VisgeoError as error:
        # An older verdict must not stay in these files.
        _write(gate.Verdict(gate.CANNOT_JUDGE, notes=[str(error)]), options)
        raise
    _write(verdict, options)
    if not options.json:
        verdicts.print_verdict(verdict)
    return gate.EXIT_STATUSES[verdict.verdict]
