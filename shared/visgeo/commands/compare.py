"""visgeo compare"""

import json
from argparse import Namespace

from visgeo.analysis.collector import summarise
from visgeo.analysis.compare import compare
from visgeo.files import write_file
from visgeo.report import figures, page, terminal
from visgeo.runs.reading import find_runs, refuse_to_overwrite


def main(options: Namespace) -> None:
    """Runs `visgeo compare`, which ranks runs on the same data and judges their differences."""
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
