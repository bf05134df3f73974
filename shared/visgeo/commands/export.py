"""visgeo export"""

from argparse import Namespace

from visgeo.benchmark import find
from visgeo.errors import VisgeoError, printable
from visgeo.export.mix import export_suite
from visgeo.export.writing import Layout, export
from visgeo.runner.mixes import names_environment


def _from_run(options: Namespace) -> dict[str, int]:
    from visgeo.export.from_run import export_from_run

    if not options.from_run or not options.keep:
        raise VisgeoError("--from-run and --keep go together. Give both, as in --from-run RUN --keep failed.")
    if options.environment and not names_environment(options.environment):
        raise VisgeoError(
            f"{options.environment} is no environment, and --from-run takes its entries from the runs. "
            "Leave it out, or name an installed environment to keep only its runs."
        )
    layout = Layout(options.format, options.reasoning, options.workers, options.ray)
    chosen = options.from_run, options.keep, options.environment
    return export_from_run(*chosen, options.env_args, options.output, layout, options.model)


def main(options: Namespace) -> None:
    """Runs `visgeo export`, which writes the examples of an environment, a suite or saved runs as a dataset."""
    if options.from_run or options.keep:
        counts = _from_run(options)
    elif options.model:
        raise VisgeoError("-m picks a model's runs. Give it with --from-run, or leave it out.")
    elif options.environment is None:
        raise VisgeoError("There is nothing to export. Name an environment or a suite, or a run with --from-run.")
    elif not names_environment(options.environment):
        layout = Layout(options.format, options.reasoning, options.workers, options.ray)
        counts = export_suite(options.environment, options.env_args, options.output, layout)
    else:
        how = options.format, options.workers, options.ray, options.reasoning
        counts = export(find(options.environment), options.env_args, options.output, *how)
    written = " and ".join(f"{count:,} {name}" for name, count in counts.items())
    print(printable(f"Wrote {written} rows to {options.output}"))
