"""visgeo export"""

from argparse import Namespace

from visgeo.benchmark import find
from visgeo.errors import printable
from visgeo.export.writing import export


def main(options: Namespace) -> None:
    benchmark = find(options.environment)
    counts = export(benchmark, options.env_args, options.output, options.format, options.workers, options.ray)
    written = " and ".join(f"{count:,} {name}" for name, count in counts.items())
    print(printable(f"Wrote {written} rows to {options.output}"))
