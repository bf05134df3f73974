import json
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PIL import Image

import curvebench_hard
import object_detection_vl
from benchmarks.measure import Row, against, in_new_process, once, per_call
from curvebench_hard.prompt import write_answer
from tests.support import data
from tests.support.saved_runs import save_run
from visgeo.images import save_bytes


def _command(*arguments: object) -> tuple[float, float]:
    return in_new_process(f"from visgeo.cli import main\nassert main({[str(one) for one in arguments]!r}) == 0")


def _export(name: str, size: int, workers: int) -> tuple[float, float]:
    arguments = json.dumps({"source": "builtin", "subset": "train", "train_size": size})
    with tempfile.TemporaryDirectory() as folder:
        return _command("export", name, "-a", arguments, "-o", folder, "-j", workers)


def _tenfold(
    work: str, usual: tuple[float, float], large: tuple[float, float], memory_bound: float | None
) -> Iterator[Row]:
    yield Row(f"{work}: time at ten times the size", large[0] / usual[0], "<= 12", against(large[0], usual[0]))
    if memory_bound:
        detail = f"{large[1]:.0f} against {usual[1]:.0f} MB"
        yield Row(f"{work}: memory at ten times the size", large[1] / usual[1], f"<= {memory_bound}", detail)


def export() -> Iterator[Row]:
    one, two = (_export("curvebench-hard", 400, workers)[0] for workers in (1, 2))
    yield Row("Export of 400 curve pictures: 2 processes over 1", one / two, ">= 1.7", against(two, one))
    yield from _tenfold(
        "Export, 200 elevations", *(_export("object-detection-vl", size, 1) for size in (200, 2000)), 1.25
    )


def loading() -> Iterator[Row]:
    picture = save_bytes(Image.new("RGB", (64, 64)), "JPEG")

    def load(count: int) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as folder:
            for index in range(count):
                Path(folder, f"{index}.jpg").write_bytes(picture)
            document = {
                "images": [{"id": index, "file_name": f"{index}.jpg"} for index in range(count)],
                "categories": [{"id": 1, "name": "cat"}],
                "annotations": [
                    {"image_id": at // 3, "category_id": 1, "bbox": [at % 3, 1, 9, 9]} for at in range(3 * count)
                ],
            }
            source = data.write(Path(folder, "coco.json"), document)
            return once(lambda: object_detection_vl.examples(source=source)), 0

    object_detection_vl.examples(source="builtin")
    yield from _tenfold("Loading, 10,000 COCO images", load(10_000), load(100_000), None)
    for package in ("curvebench_hard", "object_detection_vl"):
        program = f"import {package} as env\nenv.load_environment(source='builtin', size={{}}).get_eval_dataset()"
        yield from _tenfold(
            f"Loading, 10,000 of {package}", *(in_new_process(program.format(n)) for n in (10**4, 10**5)), 1.5
        )


def scoring() -> Iterator[Row]:
    chains = [[[node, node + 1] for node in range(count)] for count in (1000, 10_000)]
    usual, large = per_call(*(partial(curvebench_hard.score, write_answer(chain), chain) for chain in chains))
    yield from _tenfold("Scoring, a tree 1,000 deep", (usual, 0), (large, 0), None)
    truth = [{"bbox_2d": [at, 1, at + 30, 90], "label": "a"} for at in range(0, 500, 50)]
    usual, large = per_call(
        *(partial(object_detection_vl.score, json.dumps(truth * times), truth) for times in (100, 1000))
    )
    yield from _tenfold("Scoring, 1,000 boxes", (usual, 0), (large, 0), None)


def repeated_run(seed_run: Path, folder: Path, rollouts: int) -> Path:
    records = [json.loads(line) for line in (seed_run / "results.jsonl").read_text().splitlines()]
    shutil.copytree(seed_run, folder)
    with (folder / "results.jsonl").open("w") as file:
        for index in range(rollouts):
            record = records[index % len(records)]
            file.write(json.dumps(record | {"example_id": index, "info": record["info"] | {"id": str(index)}}) + "\n")
    return folder


def report() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seed_run = save_run(folder / "seed", "object-detection-vl", {"size": 100})
        runs = [repeated_run(seed_run, folder / str(count), count) for count in (10_000, 100_000)]
        usual, large = (_command("report", run, "-o", folder / "page.html") for run in runs)
        yield from _tenfold("Report, 10,000 detection rollouts", usual, large, 1.6)
        results, page = ((folder / file).stat().st_size / 1e6 for file in ("100000/results.jsonl", "page.html"))
    yield Row(
        "Report, 100,000 rollouts: memory over 1 GB", large[1] / 1000, "<= 1", f"{results / 1000:.1f} GB of results"
    )
    yield Row("Report, 100,000 rollouts: page over 15 MB", page / 15, "<= 1", f"{page:.1f} MB")
