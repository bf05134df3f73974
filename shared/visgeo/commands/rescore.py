"""visgeo rescore"""

from argparse import Namespace

from visgeo.analysis.collector import summarise
from visgeo.analysis.leaderboard import leaderboard
from visgeo.errors import printable
from visgeo.report import terminal
from visgeo.runs.reading import find_runs
from visgeo.runs.rescore import rescore


def main(options: Namespace) -> None:
    """Runs `visgeo rescore`, which scores saved replies again into a new folder."""
    top = options.run if options.run.is_dir() else options.run.parent
    rescore(find_runs([options.run]), top, options.env_args, options.output)
    summaries = summarise(find_runs([options.output]))
    terminal.print_runs(summaries, leaderboard(summaries))
    print(f"\nWrote {printable(options.output)}")
