"""visgeo report"""

import json
from argparse import Namespace
from pathlib import Path

from visgeo.errors import printable
from visgeo.files import write_file
from visgeo.report import figures, page, terminal
from visgeo.runs.reading import find_runs, refuse_to_overwrite
from visgeo.runs.summary import summarise

_DEFAULT_REPORT = Path("visgeo-report.html")


def main(options: Namespace) -> None:
    runs = find_runs(options.runs)
    output = options.output or (None if options.json else _DEFAULT_REPORT)
    refuse_to_overwrite(runs, output)
    summaries = summarise(runs)
    if output:
        write_file(output, page.runs_page(summaries))
    if options.json:
        print(json.dumps(figures.runs_json(summaries), indent=2))
    else:
        terminal.print_runs(summaries)
        print(f"\nReport: {printable(output and output.resolve())}")
