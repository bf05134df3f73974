"""The `visgeo` command. Its work is imported only once the arguments are read, so that --help answers at once."""

import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from visgeo.commands.flags import build_parser as build_parser
from visgeo.errors import VisgeoError, printable


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command in `argv`, or on the command line, and returns its exit status."""
    options = build_parser().parse_args(argv)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # a legacy console can't show every label
    # From the gate, 1 says that a model is worse, so nothing else may end with it.
    failure = 2 if options.command == "gate" else 1
    try:
        return import_module(f"visgeo.commands.{options.command}").main(options) or 0
    except BrokenPipeError:
        return 141
    except (VisgeoError, OSError) as error:
        print(f"visgeo: error: {printable(error)}", file=sys.stderr)
        return failure
    except KeyboardInterrupt:
        return 130
    except Exception:
        if failure == 1:
            raise
        traceback.print_exc()
        return failure
