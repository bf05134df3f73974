"""visgeo compare"""

import json
from argparse import Namespace

from visgeo.files import write_file
from visgeo.report import figures, page, terminal
from visgeo.runs.compare import compare
from visgeo.runs.reading import find_runs, refuse_to_overwrite
from visgeo.runs.summary import summarise


def main(options: Namespace) -> None:
    runs = find_runs(options.runs)
    refuse_to_overwrite(runs, options.output)
    comparisons = compare(summarise(runs))
    if options.output:
        write_file(options.output, page.comparisons_page(comparisons))
    if options.json:
        print(json.dumps(figures.comparisons_json(comparisons), indent=2))
    else:
        for comparison in comparisons:
            terminal.print_comparison(comparison)
