"""The question `points`: a labelled point on every object."""

from dataclasses import replace
from typing import Any

from object_detection_vl.causes.points import DIAGNOSIS
from object_detection_vl.pointing import baseline, prompt, scoring
from object_detection_vl.pointing.view import PointsView
from object_detection_vl.teaching import plans, traces
from visgeo.benchmark import QuestionType
from visgeo.examples import Example, Question


def pose(scene: Example) -> Question:
    """Asks for a point on each object whose box the default question asks for."""
    boxes, labels = scene.question, scene.variant["labels"]
    box_format = scene.config.score_options()["box_format"]

    def score_options() -> dict[str, Any]:
        return boxes.score_options() | {"labels": list(labels)}

    def fields() -> dict[str, Any]:
        assert boxes.fields is not None
        return boxes.fields() | {"coordinates": prompt.coordinates(box_format)}

    return replace(boxes, text=prompt.write_prompt(labels, box_format), score_options=score_options, fields=fields)


QUESTION = QuestionType(
    name="points",
    summary="An image to a labelled point on each object",
    pose=pose,
    prompt_fields=("labels", "coordinates", "box_convention", "image_size", "width", "height"),
    needed_fields=(("labels",),),
    score=scoring.score,
    weights=scoring.weights,
    pass_metric=scoring.PASS_METRIC,
    parse=scoring.parse,
    true_reply=prompt.write_answer,
    answer=prompt.answer,
    trace=traces.trace,
    plan=plans.objects,
    baseline=baseline.answer,
    blind_reply=baseline.blind_reply,
    view=PointsView,
    diagnosis=DIAGNOSIS,
    xml_answer=True,
)
