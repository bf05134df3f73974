"""visgeo report"""

import json
from argparse import Namespace
from pathlib import Path

from visgeo.analysis.collector import summarise
from visgeo.analysis.leaderboard import leaderboard
from visgeo.errors import printable
from visgeo.files import write_file
from visgeo.report import figures, page, paper, terminal
from visgeo.runs.reading import find_runs, refuse_to_overwrite

_DEFAULT_REPORT = Path("visgeo-report.html")


def main(options: Namespace) -> None:
    """Runs `visgeo report`, which gives the figures of saved runs in the forms that were asked for."""
    write_table = paper.table_writer(options.table) if options.table else None
    runs = find_runs(options.runs)
    output = options.output or (None if options.json else _DEFAULT_REPORT)
    refuse_to_overwrite(runs, output)
    summaries = summarise(runs)
    board = leaderboard(summaries)
    written = []
    if write_table:
        write_file(options.table, write_table(board))
        written.append(f"Table: {options.table.resolve()}")
    if options.figures:
        count = paper.write_figures(board, summaries, options.figures)
        written.append(f"Figures: {count}, in {options.figures.resolve()}")
    if output:
        write_file(output, page.runs_page(summaries, board))
        written.append(f"Report: {output.resolve()}")
    if options.json:
        print(json.dumps(figures.runs_json(summaries, board), indent=2))
    else:
        terminal.print_runs(summaries, board)
        print("", *map(printable, written), sep="\n")
