"""What the questions beside `tree` share: a check of the arguments, and words for prompts and traces."""

from curvebench_hard.config import CurveConfig
from curvebench_hard.marks.painting import Point
from curvebench_hard.teaching import Span
from visgeo.errors import VisgeoError

INTRODUCTION = "The image shows closed curves that neither touch nor cross."


def refuse_published_scoring(config: CurveConfig) -> None:
    """Raises for `scoring="published"`, since the published environment asks only for the tree."""
    if config.scoring == "published":
        raise VisgeoError(f'scoring="published" grades trees only. Leave it out with question={config.question!r}.')


def span_in_words(span: Span) -> str:
    """Says how far a region reaches, as in "x 10-45%, y 20-80%"."""
    return "x {}-{}%, y {}-{}%".format(*span)


def point_in_words(point: Point, size: tuple[int, int]) -> str:
    """Says where `point` is in a picture of `size`, as in "x 10%, y 20%"."""
    return f"x {round(100 * point[0] / size[0])}%, y {round(100 * point[1] / size[1])}%"
