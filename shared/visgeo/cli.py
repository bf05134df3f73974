"""The `visgeo` command. Its work is imported only once the arguments are read, so that --help answers at once."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from visgeo import __version__
from visgeo.errors import VisgeoError, printable


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError(f"""{text!r} is not a JSON object. Write it as '{{"source": "builtin"}}'.""")
    return value


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more.")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="visgeo", description="Data and reports for the visgeo environments.")
    parser.add_argument("--version", action="version", version=f"visgeo {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, summary: str, *, environment: bool = False, arguments: bool = False
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        if environment:
            sub.add_argument("environment", metavar="ENV", help="such as curvebench-hard")
        if environment or arguments:
            sub.add_argument(
                "-a", "--env-args", type=_json_object, default={}, metavar="JSON", help="arguments, as for vf-eval"
            )
        return sub

    listing = command("list", "Show the installed environments with their arguments and defaults")
    listing.add_argument("environments", nargs="*", metavar="ENV", help="only these")

    command("check", "Read a source without a model, and list its problems", environment=True)

    preview = command("preview", "Draw a contact sheet with the truth overlaid", environment=True)
    preview.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.png")
    preview.add_argument("-n", "--count", type=_positive, default=12, help="pictures to show (default 12)")

    report = command("report", "Write an HTML report of saved runs")
    report.add_argument(
        "runs", nargs="*", type=Path, metavar="RUN", help="a run's folder, or a parent of several (default: the newest)"
    )
    report.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: visgeo-report.html, or none with --json"
    )

    compare = command("compare", "Rank runs, and test their differences on shared examples")
    compare.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    compare.add_argument("-o", "--output", type=Path, metavar="FILE", help="also write an HTML page")
    for sub in (report, compare):
        sub.add_argument("--json", action="store_true", help="print the figures as JSON")

    rescore = command("rescore", "Score saved replies again, without a model", arguments=True)
    rescore.add_argument("run", type=Path, metavar="RUN")
    rescore.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")

    export = command("export", "Write train and eval as sharded parquet", environment=True)
    export.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    export.add_argument("--format", choices=("hf", "trl", "verl"), default="hf")
    export.add_argument("-j", "--workers", type=_positive, metavar="N", help="processes (default: all cores)")
    export.add_argument("--ray", action="store_true", help="run on Ray: the cluster in RAY_ADDRESS, or a local one")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(argv)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # a legacy console can't show every label
    try:
        from visgeo import commands

        return getattr(commands, f"run_{options.command}")(options) or 0
    except BrokenPipeError:
        return 141
    except (VisgeoError, OSError) as error:
        print(f"visgeo: error: {printable(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
