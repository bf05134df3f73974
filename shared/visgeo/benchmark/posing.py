"""Asks another question of the scenes that an environment has loaded."""

from dataclasses import replace

from tqdm import tqdm

from visgeo.benchmark.questions import QuestionType
from visgeo.config import Config
from visgeo.errors import Problems
from visgeo.examples import Data, Examples, Question, Split


def _askable(question: QuestionType, scenes: Examples, subset: str, problems: Problems) -> list[int]:
    """The indices of the `scenes` that `question` can be asked of. The slow check ends at the last needed."""
    assert question.why_not is not None
    config = scenes.config
    wanted_ids = set(config.ids or ()) if subset == config.subset else set()
    most = len(wanted_ids) or config.limit(subset)
    kept: list[int] = []
    for index in tqdm(range(len(scenes)), "Checking pictures", delay=3, leave=False, disable=None):
        if len(kept) == most:
            break
        scene = scenes[index]
        if wanted_ids and scene.id not in wanted_ids:
            continue
        with problems.at(scene.id):  # its picture may be damaged
            reason = question.why_not(scene)
            if reason is None:
                kept.append(index)
            else:
                problems.warn(scene.id, f"left out of the question {question.name!r}, since {reason}")
    return kept


def _with_original(posed: Question, scene: Question) -> Question:
    """`posed` with the picture that zooming cuts from. Marks that can't be painted on it leave only the one sent."""
    if posed.marks is not None and posed.paint_marks is None:
        return replace(posed, original=None)
    if posed.original is None and scene.original is not None:
        return replace(posed, original=scene.original)
    return posed


def _posed_on_split(question: QuestionType, split: Split, subset: str, config: Config, problems: Problems) -> Split:
    pose = question.pose
    assert pose is not None, f"{question.name} is not a default question, so it needs a pose"
    scenes = Examples(split, config, {"variant": split.origin.variant, "source": split.origin.source})

    def question_at(index: int) -> Question:
        scene = scenes[index]
        return _with_original(pose(scene), scene.question)

    # Runs are paired and ranked only if their variants are equal.
    origin = replace(split.origin, variant=split.origin.variant | {"question": question.name})
    posed = replace(split, origin=origin, question_at=question_at)
    if question.why_not is None or split.origin.source == "builtin":
        return posed
    return posed.select(_askable(question, scenes, subset, problems))


def posed_on(question: QuestionType, data: Data, config: Config, problems: Problems) -> Data:
    """`data` with `question` asked of each scene, in place of the default question. A scene keeps its id."""
    # A user's own prompt is for `question`, so the scenes do without it.
    config = config.replace(**dict.fromkeys(config.model_fields_set & {"question", "prompt"}))

    def train() -> Split:
        own_problems = Problems()  # those of loading have been shown by now
        split = _posed_on_split(question, data.train(), "train", config, own_problems)
        own_problems.raise_errors()
        own_problems.log_warnings()
        return split

    evaluation = _posed_on_split(question, data.eval, "eval", config, problems)
    return replace(data, eval=evaluation, train=train, blind_reply=None)
