"""visgeo export"""

from argparse import Namespace

from visgeo.benchmark import find
from visgeo.errors import VisgeoError, printable
from visgeo.export.writing import Layout, export


def _from_run(options: Namespace) -> dict[str, int]:
    from visgeo.export.from_run import export_from_run

    if not options.from_run or not options.keep:
        raise VisgeoError("--from-run and --keep go together. Give both, as in --from-run RUN --keep failed.")
    layout = Layout(options.format, options.reasoning, options.workers, options.ray)
    run = options.from_run
    return export_from_run(run, options.keep, options.environment, options.env_args, options.output, layout)


def main(options: Namespace) -> None:
    if options.from_run or options.keep:
        counts = _from_run(options)
    elif options.environment is None:
        raise VisgeoError("There is nothing to export. Name an environment, or a run with --from-run.")
    else:
        how = options.format, options.workers, options.ray, options.reasoning
        counts = export(find(options.environment), options.env_args, options.output, *how)
    written = " and ".join(f"{count:,} {name}" for name, count in counts.items())
    print(printable(f"Wrote {written} rows to {options.output}"))
