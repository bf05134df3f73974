"""The default question: a labelled box around every object."""

from collections.abc import Callable, Sequence
from typing import Any

from PIL import Image

from object_detection_vl import baseline, detectors, prompt, scoring
from object_detection_vl.causes.boxes import DIAGNOSIS
from object_detection_vl.config import DetectionConfig
from object_detection_vl.teaching import answers, plans, traces
from object_detection_vl.view import DetectionView
from visgeo.benchmark import QuestionType
from visgeo.examples import Question
from visgeo.images import Size, fit_to_patches


class Asker:
    """Asks of any picture for the boxes of the objects that have these `labels`."""

    def __init__(self, config: DetectionConfig, labels: Sequence[str]) -> None:
        self._config, self._labels = config, labels
        self._text = prompt.write_prompt(labels, config.box_format)

    def _as_sent(self, size: Size) -> Size:
        return fit_to_patches(size, self._config.max_size, self._config.patch_size)

    def ask(
        self, truth: Any, picture: Callable[[], Image.Image], size: Callable[[], Size], facts: dict[str, Any]
    ) -> Question:
        """The question for one `picture`, whose `size` can be told without decoding it."""

        def resized() -> Image.Image:
            # The whole image is stretched, never cropped or padded, so truth on the grid stays right.
            image = picture()
            return image.resize(self._as_sent(image.size), Image.Resampling.LANCZOS)

        def score_options() -> dict[str, Any]:
            return {"image_size": list(self._as_sent(size()))}

        def fields() -> dict[str, Any]:
            return prompt.prompt_fields(self._labels, self._config.box_format, self._as_sent(size()))

        facts = {"object_count": sum(not item.get("ignore") for item in truth), **facts}
        return Question(self._text, truth, facts, resized, score_options, fields, original=picture)


QUESTION = QuestionType(
    name="boxes",
    summary="An image to labelled boxes",
    score=scoring.score,
    weights=scoring.weights,
    pass_metric="label_reward",
    parse=scoring.parse,
    true_reply=prompt.write_answer,
    plan=plans.objects,
    baseline=baseline.answer,
    blind_reply=baseline.blind_reply,
    view=DetectionView,
    diagnosis=DIAGNOSIS,
    xml_answer=True,
    answer=answers.answer,
    trace=traces.trace,
    read_results=detectors.read_results,
)
