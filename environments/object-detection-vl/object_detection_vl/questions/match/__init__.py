"""The question `match`: every other window of the marked one's type, on a dense sheet of elevations."""

from object_detection_vl.baseline import blind_reply
from object_detection_vl.causes.boxes import ANY_LABEL
from object_detection_vl.generator.dense.levels import WIDTH
from object_detection_vl.questions import any_label
from object_detection_vl.questions.match import baseline, prompt, scenes, trace, view
from object_detection_vl.teaching import plans
from visgeo.benchmark import QuestionType

QUESTION = QuestionType(
    name="match",
    summary="A sheet with one marked window to the boxes of all others of its type",
    load=scenes.load,
    defaults={"max_size": WIDTH},
    check=scenes.check,
    prompt_fields=prompt.FIELDS,
    score=any_label.score,
    weights=any_label.weights,
    pass_metric="label_reward",
    parse=any_label.parse,
    true_reply=any_label.true_reply,
    answer=any_label.answer,
    trace=trace.trace,
    plan=plans.marked_and_others,
    baseline=baseline.answer,
    blind_reply=blind_reply,
    view=view.MatchView,
    diagnosis=ANY_LABEL,
    xml_answer=True,
)
