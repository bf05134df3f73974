"""A small suite of pictures and text, in which two entries ask about the same scenes."""

import json

import pyarrow.parquet as pq

from tests.support import data
from tests.support.commands import visgeo

CURVES = {"source": "builtin", "difficulty": 1, "max_size": 256, "size": 2}
ENTRIES = {
    "count": ("curvebench-hard", CURVES | {"question": "count", "train_size": 3}),
    "depth": ("curvebench-hard", CURVES | {"question": "depth", "train_size": 2}),
    "land": ("blind-cartographer", {"source": "builtin", "size": 1, "train_size": 5}),
}


def suite_file(folder, entries=ENTRIES):
    lines = []
    for name, (environment, arguments) in entries.items():
        lines += ["[[eval]]", f'id = "{environment}"', f'name = "{name}"']
        lines += [f"args.{key} = {json.dumps(value)}" for key, value in arguments.items()]
    return data.write(folder / "mix.toml", "\n".join(lines))


def exported(suite, folder, export_format, *flags, status=0):
    visgeo("export", suite, "--format", export_format, "-j", 1, "-o", folder, *flags, status=status)
    return folder


def rows_of(folder, subset="train"):
    return [row for path in sorted(folder.glob(f"data/{subset}-*")) for row in pq.read_table(path).to_pylist()]
