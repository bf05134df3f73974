"""The question `count`: how many objects have one label."""

import json
from dataclasses import replace

from object_detection_vl.causes.facts import THINGS, facts_of_count
from object_detection_vl.counting import baseline
from object_detection_vl.counting.labels import countable_labels, label_to_count
from object_detection_vl.counting.view import CountView
from object_detection_vl.teaching import plans
from object_detection_vl.teaching.answers import reading_order
from object_detection_vl.teaching.traces import place_by_place
from visgeo.answers import short_scoring
from visgeo.benchmark import QuestionType
from visgeo.benchmark.numbers import commonest_number, number_diagnosis
from visgeo.examples import Example, Question
from visgeo.sampling import seeded

# The label is quoted, so it needs no plural. The layout holds no number, so that repeating it earns nothing.
_PROMPT = (
    "How many objects in the image have the label {label}?\n\n"
    "There may be none. Answer with a whole number, in this layout:\n\n"
    "<answer>N</answer>"
)
_TOTALS = ("In all: {}.", "That makes {}.", "So the count is {}.")


def why_not(scene: Example) -> str | None:
    """Gives the reason that no label of `scene` has an exact count, or None if one has."""
    if countable_labels(scene):
        return None
    return "each label has a crowd or a difficult object in it, and so no exact count."


def pose(scene: Example) -> Question:
    """Asks how many objects of `scene` have one label. The facts say which label, and where those objects are."""
    label = label_to_count(scene)
    objects = reading_order([item for item in scene.truth if item["label"] == label])
    return replace(
        scene.question,
        text=_PROMPT.format(label=json.dumps(label, ensure_ascii=False)),
        truth=len(objects),
        facts=scene.question.facts | {"label": label, "counted_boxes": [item["bbox_2d"] for item in objects]},
        score_options=dict,
        fields=lambda: {"label": label},
    )


def trace(example: Example) -> str:
    """Counts the objects of the label place by place, and adds them up."""
    rng, facts = seeded("trace", example.id), example.facts
    objects = [{"bbox_2d": box, "label": facts["label"]} for box in facts["counted_boxes"]]
    lines = place_by_place(rng, example.question.scene, objects)
    return "\n".join([*lines, rng.choice(_TOTALS).format(example.truth)])


QUESTION = QuestionType(
    name="count",
    summary="An image to the number of objects with one label",
    pose=pose,
    why_not=why_not,
    prompt_fields=("label",),
    needed_fields=(("label",),),
    score=short_scoring.score_number,
    weights=short_scoring.weights,
    pass_metric=short_scoring.PASS_METRIC,
    parse=short_scoring.parse_number,
    vote=short_scoring.parse_number,
    true_reply=short_scoring.write_number,
    trace=trace,
    plan=plans.counted_objects,
    baseline=baseline.answer,
    blind_reply=commonest_number,
    view=CountView,
    diagnosis=number_diagnosis(facts_of_count, THINGS),
    xml_answer=True,
)
