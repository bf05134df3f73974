"""Peak memory at the stated limits of size."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw

from benchmarks.measure import Row, in_new_process

_MOST_MEGABYTES = 2000
_EVALUATE = """
import contextlib, io, json, sys
from verifiers.scripts.eval import main
sys.argv = ["vf-eval", {name!r}, "-a", json.dumps({arguments!r}), "-n", "5", "-r", "1", "-m", "baseline",
            "-b", "http://127.0.0.1:9/v1", "--disable-tui", "--disable-env-server"]
with contextlib.redirect_stdout(io.StringIO()):
    main()
"""


def _row(work: str, name: str, arguments: dict) -> Row:
    _, floor = in_new_process(_EVALUATE.format(name=name, arguments={"source": "builtin"}))
    _, peak = in_new_process(_EVALUATE.format(name=name, arguments=arguments))
    detail = f"{peak:,.0f} MB, and {floor:,.0f} MB on the default data"
    return Row(f"Peak memory of `vf-eval` on {work}, over 2 GB", peak / _MOST_MEGABYTES, "<= 1", detail)


def limits() -> Iterator[Row]:
    yield _row(
        "9.9 million cells", "blind-cartographer", {"source": "builtin", "resolution": 0.081, "evaluate_on": "all"}
    )
    with tempfile.TemporaryDirectory() as folder:
        drawing = Image.new("RGBA", (9900, 9900), "white")
        for radius in (4800, 3000, 1000):
            ImageDraw.Draw(drawing).circle((4950, 4950), radius, outline="black", width=14)
        drawing.save(Path(folder, "large.png"), compress_level=1)
        del drawing
        yield _row("a drawing of 98 megapixels", "curvebench-hard", {"source": folder})
