import io
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from scipy import ndimage

import curvebench_hard
from benchmarks.measure import Row, against, in_new_process, once, per_call
from curvebench_hard import generator
from object_detection_vl.generator import looks
from tests.support import data
from visgeo import images
from visgeo.benchmark import find
from visgeo.images import as_seen

_GRID = "import numpy as np\nlats, lons = np.meshgrid(np.arange(89.5, -90, -1), np.arange(-179.5, 180))\n"


def first_example() -> Iterator[Row]:
    cells = [data.image_cell(generator.draw((0, "eval", name, 3, 0))) for name in generator.PUBLISHED_SIZES]
    # Distinct bytes, or parquet would store each picture once.
    rows = [
        row | {"image": {"bytes": cells[index % 4]["bytes"] + b"%d" % index, "path": None}}
        for index, row in enumerate(data.curve_rows(generator.PUBLISHED_SIZES))
    ]
    with tempfile.TemporaryDirectory() as folder:
        source = data.write_parquet(Path(folder, "curves.parquet"), rows)

        def encode_all() -> None:
            for cell in pq.read_table(source).column("image").to_pylist():
                images.to_data_url(images.encode(images.as_seen(cell["bytes"])))

        curvebench_hard.examples(source="builtin")  # so that neither side pays for imports
        ours, peer = once(lambda: curvebench_hard.examples(source=source)[0].messages()), once(encode_all)
    yield Row("First of 456 parquet images: speed over encoding all", peer / ours, ">= 50", against(ours, peer))


def land_mask() -> Iterator[Row]:
    programs = ("from blind_cartographer import is_land", "from global_land_mask import is_land")
    ours, peer = (min(in_new_process(f"{_GRID}{line}\nis_land(lats, lons)") for _ in range(3)) for line in programs)
    yield Row(
        "is_land on the 1° grid: speed over global-land-mask", peer[0] / ours[0], ">= 5", against(ours[0], peer[0])
    )
    yield Row(
        "is_land on the 1° grid: its memory over ours",
        peer[1] / ours[1],
        ">= 5",
        f"{ours[1]:.0f} against {peer[1]:.0f} MB",
    )


def drawing_row(work: str, draws: Sequence[Callable[[], Any]], most: int = 5) -> Row:
    pictures = [as_seen(draw()) for draw in draws]
    ready = [(np.asarray(picture.convert("L")) > 127, picture) for picture in pictures]

    def floor() -> None:
        for paper, picture in ready:
            ndimage.label(paper)
            picture.save(io.BytesIO(), "PNG")

    ours, peer = (time / len(draws) for time in per_call(lambda: [draw() for draw in draws], floor))
    return Row(f"{work}: time over label + PNG", ours / peer, f"<= {most}", against(ours, peer))


def drawing() -> Iterator[Row]:
    for look in generator.LOOKS:
        for category in generator.PUBLISHED_SIZES:
            draws = [partial(generator.draw, (0, "eval", category, 3, number), look=look) for number in range(4)]
            yield drawing_row(f"Draw and prove, {look} {category}", draws)
    for look in looks.SHARES:
        examples = find("object-detection-vl").examples(source="builtin", look=look, size=8)
        yield drawing_row(f"Draw an elevation, {look}", [example.question.picture for example in examples])
