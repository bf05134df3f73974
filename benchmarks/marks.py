"""How much the marks of a question add to the time that a picture takes."""

from collections.abc import Iterator
from functools import partial

from benchmarks.measure import Row, against, per_call
from curvebench_hard import generator
from visgeo.benchmark import find
from visgeo.examples import Examples

_PICTURES = 8  # two of each category
_QUESTIONS = ("depth", "same_region", "parents")


def _draw_all(examples: Examples) -> None:
    for example in examples:
        assert example.image_bytes


def marks() -> Iterator[Row]:
    """Yields a row for each look and marked question. Both sides draw, prove and encode the same scenes."""
    for look in generator.LOOKS:
        draws = []
        for question in ("tree", *_QUESTIONS):
            examples = find("curvebench-hard").examples(source="builtin", size=_PICTURES, look=look, question=question)
            draws.append(partial(_draw_all, examples))
        unmarked, *marked = (time / _PICTURES for time in per_call(*draws))
        for question, time in zip(_QUESTIONS, marked, strict=True):
            work = f"Marks of `{question}`, {look}: time over the same picture without"
            yield Row(work, time / unmarked, "<= 1.5", against(time, unmarked))
