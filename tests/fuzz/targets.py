"""Every parser that we wrote, as a function of bytes. Each raises only where the parser has a bug."""

import json
import tempfile
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import blind_cartographer
import curvebench_hard
import object_detection_vl
from blind_cartographer.formats import points
from blind_cartographer.parsing import land_probability
from curvebench_hard.truth import checked_edges
from object_detection_vl.frames import BOX_FORMATS
from object_detection_vl.parsing.scanner import scan, scan_loosely
from tests.support import data
from tests.support.worst_cases import TRUTHS
from visgeo.analysis.collector import summarise
from visgeo.analysis.leaderboard import leaderboard
from visgeo.answers.short import read_number, read_yes_or_no
from visgeo.benchmark import find
from visgeo.errors import Problems, VisgeoError
from visgeo.report.page import runs_page
from visgeo.runs.reading import find_runs

RELEASED_RUN = Path(__file__).parents[1] / "releases/0.1.0/runs/blind-cartographer/results.jsonl"


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


def _in_range(scores):
    assert all(0 <= value <= 1 for value in scores.values()), scores


def curve_reply(raw):
    _in_range(curvebench_hard.score(raw.decode(errors="replace"), TRUTHS["curvebench-hard"], partial_credit=True))


def parents_reply(raw):
    text = raw.decode(errors="replace")
    scores = curvebench_hard.score(text, TRUTHS["curvebench-hard"], question="parents")
    _in_range(scores)
    read = find("curvebench-hard").answer_in(text, {"question": "parents", "starts_in_think": False})
    assert (read is None) == (scores["format_reward"] == 0)


def boxed_reply(raw):
    text = raw.decode(errors="replace")
    _in_range(blind_cartographer.score(text, 1))
    top = [{"token": piece, "logprob": -len(piece)} for piece in text.split("|")]
    _in_range({"p_land": land_probability([token | {"top_logprobs": top} for token in top]) or 0})


def box_reply(raw):
    text = raw.decode(errors="replace")
    options = {"box_format": BOX_FORMATS[len(raw) % len(BOX_FORMATS)], "image_size": (64, 32)}
    _in_range(object_detection_vl.score(text, TRUTHS["object-detection-vl"], **options))
    with suppress(ValueError, RecursionError):
        clean = json.dumps(json.loads(text), allow_nan=False)
        assert scan(clean) == scan_loosely(clean)


def point_reply(raw):
    text = raw.decode(errors="replace")
    options = {"question": "points", "box_format": BOX_FORMATS[len(raw) % len(BOX_FORMATS)], "image_size": (64, 32)}
    options |= {"labels": ["window"], "starts_in_think": False}
    scores = object_detection_vl.score(text, TRUTHS["object-detection-vl"], **options)
    _in_range(scores)
    assert (find("object-detection-vl").answer_in(text, options) is None) == (scores["format_reward"] == 0)


def short_reply(raw):
    text = raw.decode(errors="replace")
    number, verdict = read_number(text), read_yes_or_no(text)
    assert number is None or read_number(f"<answer>{number}</answer>") == number
    assert verdict in (None, 0, 1) and (verdict is None or number in (None, verdict))


def tree_cell(raw):
    with suppress(VisgeoError):
        _in_range(curvebench_hard.score("", checked_edges(raw.decode(errors="replace"))))


def points_csv(raw):
    with suppress(VisgeoError):
        places = points.from_csv(data.write(Path(_scratch().name, "points.csv"), raw), None, Problems())
        assert abs(places.lats).max() <= 90 and abs(places.lons).max() <= 180


def saved_run(raw):
    folder = data.write(Path(_scratch().name, "run/results.jsonl"), raw).parent
    with suppress(VisgeoError):
        summaries = summarise(find_runs([folder]))
        assert "</html>" in runs_page(summaries, leaderboard(summaries))


@cache
def _dataset(name, file):
    folder = Path(_scratch().name, f"{name}-{Path(file).suffix}")
    data.DETECTION_WRITERS[name](folder)
    return folder


def _annotation_file(name, file, raw):
    data.write(_dataset(name, file) / file, raw)
    with suppress(VisgeoError):
        for example in find("object-detection-vl").examples(
            source=_dataset(name, file), source_format=name, evaluate_on="all"
        ):
            _in_range(object_detection_vl.score("[]", example.truth))


def _annotations(name, file, seed=None):
    return partial(_annotation_file, name, file), lambda: [seed or (_dataset(name, file) / file).read_bytes()]


def _texts(*seeds):
    return lambda: [seed.encode() for seed in seeds]


# By name: the function, and what gives its first inputs.
TARGETS = {
    "curve_reply": (curve_reply, _texts("<think>a</think><answer>2 # n\n1 0\\n(2, 0)</answer><|im_end|>")),
    "parents_reply": (parents_reply, _texts("<answer>2\n1 -> 0 # outer\n2. (2, 1)\n007 0</answer><answer>1 0")),
    "boxed_reply": (boxed_reply, _texts(r"<think></think>|\boxed{|\text{|1|}}| \fbox{land}")),
    "box_reply": (
        box_reply,
        _texts(
            '[{"bbox_2d": [1, 2.5, 30, 4e1], "label": "window"}]',
            "<answer>```json\n{'a': [{'box': (1, '2', 3, 4), 'label': '\\u0041'},]} []```",
            "<ref>a</ref><box>[[1,2,3,4]]</box> b <|begin_of_box|>(1,2),(3,4)<|end_of_box|> c[[1,2,3,4]]",
        ),
    ),
    "point_reply": (
        point_reply,
        _texts(
            '<answer>```json\n[{"point_2d": [20, 2.5e1], "label": "window"}, {\'point\': [(\'1\', 2)]}] []```',
            '<point x="2.5" y="3" alt="window">a</point> <points x1="1" y1="2" x2=3 y2=4>b</points>',
            '<points coords="1 1 020 030 2 400 500;2 3 1 1">window</points>',
        ),
    ),
    "short_reply": (
        short_reply,
        _texts("<think>2</think><answer>**1,024** closed curves.</answer>", r"\boxed{\text{Yes}}", "- seven<|im_end|>"),
    ),
    "tree_cell": (tree_cell, _texts("[(0, 1), (1, 2)]")),
    "points_csv": (points_csv, _texts('title\nlat;lon;label\n1,5;"2° W";land\n', "lat,lon,is_land\n1,2,0\n")),
    "saved_run": (saved_run, lambda: RELEASED_RUN.read_bytes().splitlines()[:1]),
    "coco": _annotations("coco", "annotations.json"),
    "voc": _annotations("voc", "Annotations/é.xml"),
    "yolo_labels": _annotations("yolo", "labels/é.txt"),
    "yolo_yaml": _annotations("yolo", "data.yaml", b"train: [../images]\nval: a.txt\nnames: {0: a, 1: b}\n"),
    "jsonl": _annotations("jsonl", "data.jsonl"),
    "sidecar": _annotations("json", "é.json"),
}
