"""What each `visgeo` command does."""

import json
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from visgeo.benchmark import find, installed
from visgeo.check import check
from visgeo.errors import VisgeoError, printable
from visgeo.export.writing import export
from visgeo.files import write_file
from visgeo.preview import write_preview
from visgeo.report import figures, page, terminal
from visgeo.runs.compare import compare
from visgeo.runs.reading import Run, find_runs
from visgeo.runs.rescore import rescore
from visgeo.runs.summary import summarise

_DEFAULT_REPORT = Path("visgeo-report.html")


def run_list(options: Namespace) -> None:
    for benchmark in map(find, options.environments or installed()):
        print(f"{benchmark.name} (scoring version {benchmark.scoring_version}): {benchmark.summary}\n")
        fields = benchmark.config.model_fields.items()
        rows = ([name, json.dumps(field.default), field.description] for name, field in fields)
        terminal.print_table(("argument", "default", "meaning"), rows)
        print()


def run_check(options: Namespace) -> int:
    options.env_args.pop("subset", None)  # both are read
    return 0 if check(find(options.environment), options.env_args) else 1


def run_preview(options: Namespace) -> None:
    subset = options.env_args.pop("subset", "eval")
    write_preview(find(options.environment).open(options.env_args), subset, options.count, options.output)
    print(printable(f"Wrote {options.output}"))


def _refuse_to_overwrite(runs: Sequence[Run], output: Path | None) -> None:
    for run in runs:
        if output and output.resolve() in (run.path.resolve(), (run.folder / run.layout.settings_file).resolve()):
            raise VisgeoError(f"{output} is part of a run, and is never overwritten. Name an .html file.")


def run_report(options: Namespace) -> None:
    runs = find_runs(options.runs)
    output = options.output or (None if options.json else _DEFAULT_REPORT)
    _refuse_to_overwrite(runs, output)
    summaries = summarise(runs)
    if output:
        write_file(output, page.runs_page(summaries))
    if options.json:
        print(json.dumps(figures.runs_json(summaries), indent=2))
    else:
        terminal.print_runs(summaries)
        print(f"\nReport: {printable(output and output.resolve())}")


def run_compare(options: Namespace) -> None:
    runs = find_runs(options.runs)
    _refuse_to_overwrite(runs, options.output)
    comparisons = compare(summarise(runs))
    if options.output:
        write_file(options.output, page.comparisons_page(comparisons))
    if options.json:
        print(json.dumps(figures.comparisons_json(comparisons), indent=2))
    else:
        for comparison in comparisons:
            terminal.print_comparison(comparison)


def run_rescore(options: Namespace) -> None:
    run, *others = find_runs([options.run])
    if others:
        raise VisgeoError(f"{options.run} holds {1 + len(others)} runs. Name one, such as {run.folder}.")
    rescore(run, options.env_args, options.output)
    terminal.print_runs(summarise(find_runs([options.output])))
    print(f"\nWrote {printable(options.output)}")


def run_export(options: Namespace) -> None:
    counts = export(
        find(options.environment), options.env_args, options.output, options.format, options.workers, options.ray
    )
    print(
        printable(
            f"Wrote {' and '.join(f'{count:,} {name}' for name, count in counts.items())} rows to {options.output}"
        )
    )
