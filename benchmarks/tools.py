"""What a tool call costs after an episode's first, against encoding its result, which no tool could do without.

Also what a run without tools costs, against the last release that had none.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.measure import Row, against
from tests.support import data
from tests.support.commands import ROOT
from tests.support.server import serve
from tests.support.tool_models import fill, zoom
from visgeo import images
from visgeo.benchmark import find
from visgeo.episodes import Episode
from visgeo.episodes.calls import Asked, calling
from visgeo.examples import Example

_REPEATS = 7
_CURVES = {"source": "builtin", "split": "maze", "difficulty": 5, "tools": ["zoom", "fill"]}
_EIGHT_POINTS = fill(*((150 + 100 * step, 480 + 7 * step) for step in range(8)))

_BEFORE_TOOLS = "0.2.0"
_TIMED_RUN = """
import json, sys, time, visgeo
from visgeo.models.endpoint import Endpoint
seconds, respond = {}, Endpoint.respond
def timed(*given):
    start = time.process_time()
    yield from respond(*given)
    seconds["asking"] += time.process_time() - start
Endpoint.respond = timed
for count in (1, int(sys.argv[3])):
    seconds["asking"], start = 0, time.process_time()
    visgeo.evaluate("m", sys.argv[1], arguments={"source": "builtin"}, base_url=sys.argv[2], examples=count, rollouts=8)
    seconds["whole"] = time.process_time() - start
print(json.dumps([visgeo.__file__, seconds["asking"], seconds["whole"]]))
"""


def _seconds(function: Callable[..., Any], *arguments: Any) -> float:
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def _after(example: Example, first: Sequence[Asked]) -> Episode:
    episode = Episode.of(example)
    episode.advance(calling(first, "native"))
    return episode


def _against_encoding(work: str, example: Example, first: Sequence[Asked], call: Asked) -> Row:
    calls, encodings = [], []
    for _ in range(_REPEATS):
        episode = _after(example, first)
        calls.append(_seconds(episode.advance, calling([call], "native")))
        encodings.append(_seconds(images.encode, images.as_seen(episode.calls[-1].image_bytes())))
    return Row(f"{work}: over encoding it", min(calls) / min(encodings), "<= 2", against(min(calls), min(encodings)))


def _against_good_calls(example: Example) -> Row:
    def turn(calls: Sequence[Asked]) -> float:
        message = calling(calls, "native")
        return min(_seconds(Episode.of(example).advance, message) for _ in range(_REPEATS))

    good = zoom(200, 200, 600, 600)
    absurd, plain = turn([good] * 5000), turn([good] * 8)
    return Row("A turn of 5,000 zooms: over one of 8", absurd / plain, "<= 1.2", against(absurd, plain))


def _photo(folder: Path) -> Example:
    grain = np.random.default_rng(0).integers(0, 256, (250, 375, 3), np.uint8)
    Image.fromarray(grain).resize((6000, 4000), Image.Resampling.BICUBIC).save(folder / "photo.jpg")
    row = {"image": "photo.jpg", "objects": [{"bbox_2d": [100, 100, 200, 200], "label": "window"}]}
    (folder / "boxes.jsonl").write_text(json.dumps(row))
    arguments = {"source": str(folder / "boxes.jsonl"), "truth_format": "xyxy_1000", "evaluate_on": "all"}
    return find("object-detection-vl").examples(**arguments, tools=["zoom"])[0]


def tools() -> Iterator[Row]:
    maze = find("curvebench-hard").examples(**_CURVES)[0]
    elevation = find("object-detection-vl").examples(source="builtin", tools=["zoom"])[0]
    first, quarter, most = [zoom(0, 0, 500, 500)], zoom(250, 250, 750, 750), zoom(20, 20, 980, 980)
    yield _against_encoding("A zoom on a maze", maze, first, quarter)
    yield _against_encoding("A fill of 8 points in a maze", maze, [fill((5, 5))], _EIGHT_POINTS)
    yield _against_encoding("A zoom on a filled maze", maze, [*first, _EIGHT_POINTS], most)
    yield _against_encoding("A zoom on a quarter of an elevation", elevation, first, quarter)
    yield _against_encoding("A zoom on most of an elevation", elevation, first, most)
    yield _against_encoding("A zoom on bare paper", maze, first, zoom(0, 0, 15, 15))
    with tempfile.TemporaryDirectory() as folder:
        data.write(Path(folder, "big.png"), maze.image.resize((4000, 4000), Image.Resampling.BICUBIC))
        drawing = find("curvebench-hard").examples(source=folder, max_size=1344, tools=["zoom", "fill"])[0]
        yield _against_encoding("A zoom on a filled maze that was shrunk", drawing, [*first, _EIGHT_POINTS], quarter)
    with tempfile.TemporaryDirectory() as folder:
        yield _against_encoding("A zoom on most of a photo of 24 megapixels", _photo(Path(folder)), first, most)
    yield _against_good_calls(maze)


def _unpack_release(folder: Path) -> None:
    """Takes the source of `_BEFORE_TOOLS` from the commit that recorded it."""
    recorded = f"tests/releases/{_BEFORE_TOOLS}/surface.txt"
    commit = subprocess.check_output(
        ["git", "log", "-1", "--diff-filter=A", "--format=%H", recorded], cwd=ROOT, text=True
    )
    subprocess.run(["git", "archive", "-o", folder / "release.zip", commit.strip()], cwd=ROOT, check=True)
    shutil.unpack_archive(folder / "release.zip", folder)


def _run_seconds(checkout: Path, name: str, url: str, count: int) -> list[float]:
    """With the source in `checkout`, the processor time to ask, score and save, and that with the summary too."""
    path = os.pathsep.join(map(str, [checkout / "shared", *checkout.glob("environments/*")]))
    environ = os.environ | {"PYTHONPATH": path, "OPENAI_API_KEY": "none"}
    printed = subprocess.check_output([sys.executable, "-c", _TIMED_RUN, name, url, str(count)], env=environ, text=True)
    source, *seconds = json.loads(printed)
    assert Path(source).is_relative_to(checkout), f"{source} was timed in place of {checkout}."
    return seconds


def without_tools() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, serve(lambda _: server.requests.clear() or "No idea.") as server:
        _unpack_release(Path(folder))
        for name, count in (("blind-cartographer", 100), ("curvebench-hard", 30), ("object-detection-vl", 30)):
            pairs = [[_run_seconds(one, name, server.url, count) for one in (ROOT, Path(folder))] for _ in range(3)]
            (now, whole_now), (before, whole_before) = np.min(pairs, axis=0)
            work = f"Asking, scoring and saving without tools, {name}: over {_BEFORE_TOOLS}"
            detail = f"{against(now, before)}; with the summary and its causes, {against(whole_now, whole_before)}"
            yield Row(work, now / before, "<= 1.1", detail)
