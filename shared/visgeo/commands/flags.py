"""The flags of every command. Nothing heavy is imported here, so that --help answers at once."""

import argparse
import json
import math
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from visgeo import __version__
from visgeo.files import RepeatedKey, with_unique_keys


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text, object_pairs_hook=with_unique_keys)
    except RepeatedKey as error:
        raise ArgumentTypeError(str(error)) from None
    except ValueError:
        value = None
    if not isinstance(value, dict):  # the text is not repeated, since it may hold a key
        raise ArgumentTypeError("""this is not a JSON object. Write it as '{"name": "value"}'.""")
    return value


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more.")
    return int(text)


def _positive_or_all(text: str) -> int:
    return -1 if text == "-1" else _positive(text)


def _number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise ArgumentTypeError(f"{text!r} is not a number of 0 or more.")
    return value


def _share(text: str) -> float:
    value = _number(text[:-1]) / 100 if text.endswith("%") else _number(text)
    if value > 1:
        raise ArgumentTypeError(f"{text!r} is over 1. Give a share, such as 0.02 or 2%.")
    return value


def _price(text: str) -> tuple[float, float]:
    parts = text.replace("$", "").split(",")
    try:
        read, written = map(_number, parts)
    except (ValueError, ArgumentTypeError):
        raise ArgumentTypeError(
            f"{text!r} is not two numbers of 0 or more. Give the dollars for a million input tokens and for a million "
            "output tokens, as in 2.5,10."
        ) from None
    return read, written


def _dollars(text: str) -> float:
    amount = _number(text.removeprefix("$"))
    if not amount:
        raise ArgumentTypeError("0 allows no request. Give more, or use --dry-run.")
    return amount


def _arguments(command: ArgumentParser) -> None:
    command.add_argument("-a", "--env-args", type=_json_object, default={}, metavar="JSON", help="as for vf-eval")


def _environment(command: ArgumentParser) -> None:
    command.add_argument("environment", metavar="ENV", help="such as curvebench-hard")
    _arguments(command)


def _json(command: ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print the figures as JSON")


def _suite(command: ArgumentParser) -> None:
    add = command.add_argument
    suites = "standard (the default), smoke, ladder, skills, frontier, published, an environment, or a TOML file"
    add("suite", nargs="?", metavar="SUITE", help=suites)
    _arguments(command)
    add("-n", "--num-examples", type=_positive_or_all, metavar="N", help="examples of each entry (default: all)")
    add("-r", "--rollouts-per-example", type=_positive, metavar="N", help="rollouts of each example (default: 1)")
    add("-t", "--max-tokens", type=_positive, metavar="N", help="the most tokens of a reply")
    add("-T", "--temperature", type=_number, metavar="X", help="default: the model's own")
    add("-S", "--sampling-args", type=_json_object, default={}, metavar="JSON", help="any other sampling settings")


def _run(command: ArgumentParser) -> None:
    add = command.add_argument
    _suite(command)
    models = "a model of the endpoint, hf:NAME_OR_PATH, baseline or baseline-blind; repeat it for more"
    add("-m", "--model", dest="models", action="append", default=[], metavar="MODEL", help=models)
    add("-o", "--output", type=Path, metavar="DIR", help="the folder to start or continue (default: a new one)")
    add("-b", "--api-base-url", metavar="URL", help="the endpoint (default: OPENAI_BASE_URL)")
    add("-k", "--api-key-var", metavar="VAR", help="the variable that holds its key (default: OPENAI_API_KEY)")
    add("-c", "--max-concurrent", type=_positive, metavar="N", help="requests at a time (32), or a batch's size (16)")
    add("--timeout", type=_number, metavar="SECONDS", help="how long to wait for one reply (default: 600)")
    replies = "score the replies in these files: Batch output, JSONL, CSV, or a detector's COCO results"
    add("--replies", type=Path, nargs="+", action="extend", default=[], metavar="FILE", help=replies)
    add("--min-score", type=_share, metavar="X", help="the confidence from which a detector's box counts (0.5)")
    add("--price", type=_price, metavar="IN,OUT", help="dollars for a million input and output tokens; adds the cost")
    add("--max-cost", type=_dollars, metavar="X", help="ask nothing more once the runs have cost X dollars in all")
    add("--dry-run", action="store_true", help="only count the requests and, with --price, estimate their cost")


def _requests(command: ArgumentParser) -> None:
    _suite(command)
    command.add_argument("-m", "--model", help="the model that Batch input names; a folder needs none")
    output = "FILE.jsonl for Batch input, or FOLDER/ for pictures, prompts and a replies.csv to fill in"
    command.add_argument("-o", "--output", required=True, metavar="PATH", help=output)  # a Path would drop the /


def _gate(command: ArgumentParser) -> None:
    add = command.add_argument
    command.epilog = "Exit status: 0 for no regression, 1 if an entry is worse, and 2 if it can't judge."
    add("runs", nargs="+", type=Path, metavar="RUN", help="a run's folder, or a parent of several")
    add("--reference", type=Path, required=True, metavar="FILE.json", help="the scores to keep")
    add("-m", "--model", help="the model to judge, if the runs are of several")
    add("--update", action="store_true", help="write the reference from these runs")
    add("--margin", type=_share, default=0.01, metavar="X", help="the smallest drop that counts (default: 0.01)")
    add("--max-errors", type=_share, default=0.02, metavar="X", help="the share of API errors allowed (default: 0.02)")
    add("--markdown", type=Path, metavar="FILE", help="also write the verdict for a pull request")
    add("--junit", type=Path, metavar="FILE", help="also write it as JUnit XML")
    _json(command)


def _report(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "runs", nargs="*", type=Path, metavar="RUN", help="a run's folder, or a parent of several (default: the newest)"
    )
    add("-o", "--output", type=Path, metavar="FILE", help="default: visgeo-report.html, or none with --json")
    add("--table", type=Path, metavar="FILE", help="also write the leaderboard as .md, .csv or .tex")
    add("--figures", type=Path, metavar="DIR", help="also write each chart and map as SVG and PNG")
    _json(command)


def _compare(command: ArgumentParser) -> None:
    command.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    command.add_argument("-o", "--output", type=Path, metavar="FILE", help="also write an HTML page")
    _json(command)


def _rescore(command: ArgumentParser) -> None:
    command.add_argument("run", type=Path, metavar="RUN", help="a run's folder, or a parent of several")
    _arguments(command)
    command.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")


def _list(command: ArgumentParser) -> None:
    command.add_argument("environments", nargs="*", metavar="ENV", help="only these")


def _check(command: ArgumentParser) -> None:
    command.add_argument("environment", metavar="SUITE", help="an environment, a suite or a TOML file")
    _arguments(command)
    leak = "fail if the eval set shares a picture or a cell with this export's train set"
    command.add_argument("--against", type=Path, metavar="EXPORT", help=leak)


def _preview(command: ArgumentParser) -> None:
    _environment(command)
    command.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.png")
    command.add_argument("-n", "--count", type=_positive, default=12, help="pictures to show (default: 12)")


def _export(command: ArgumentParser) -> None:
    add = command.add_argument
    add("environment", nargs="?", metavar="SUITE", help="an environment, or a suite or TOML file to mix")
    _arguments(command)
    add("-o", "--output", type=Path, required=True, metavar="DIR")
    add("--format", choices=("hf", "sft", "trl", "verl"), default="hf")
    add("--reasoning", action="store_true", help="in sft, put a worked trace before each answer")
    add("--from-run", type=Path, metavar="RUN", help="write only examples of these runs, as the train set")
    add("-m", "--model", help="take only this model's runs")
    add("--keep", action="append", metavar="WHICH", help="failed, mixed, passed or a cause; repeat it for more")
    add("-j", "--workers", type=_positive, metavar="N", help="processes (default: all cores)")
    add("--ray", action="store_true", help="run on Ray: the cluster in RAY_ADDRESS, or a local one")


_COMMANDS = {
    "run": (_run, "Run models on a suite, and report their scores"),
    "requests": (_requests, "Write a suite's requests as OpenAI Batch input, or as a folder to answer by hand"),
    "gate": (_gate, "Fail if a model has got worse than a reference"),
    "report": (_report, "Write an HTML report of saved runs"),
    "compare": (_compare, "Rank runs, and test their differences on shared examples"),
    "rescore": (_rescore, "Score saved replies again, without a model"),
    "list": (_list, "Show the installed environments with their arguments and defaults"),
    "check": (_check, "Read a source without a model, and list its problems"),
    "preview": (_preview, "Draw a contact sheet with the truth overlaid"),
    "export": (_export, "Write train and eval as sharded parquet"),
}


def build_parser() -> ArgumentParser:
    """The parser of the `visgeo` command."""
    parser = argparse.ArgumentParser(prog="visgeo", description="Evaluate and train models on spatial skills.")
    parser.add_argument("--version", action="version", version=f"visgeo {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (add_flags, summary) in _COMMANDS.items():
        add_flags(commands.add_parser(name, help=summary, description=summary))
    return parser
