"""Finds the images and their boxes: generated, from the hub, or in the user's files."""

from dataclasses import replace
from functools import partial
from typing import Any

from object_detection_vl import formats, generator, splits
from object_detection_vl.config import DetectionConfig
from object_detection_vl.formats import phrase_rows
from object_detection_vl.generator import looks
from object_detection_vl.phrases.layout import MEASURED_SIDE, Context
from object_detection_vl.questions.boxes import Asker
from object_detection_vl.scoring import label_key
from object_detection_vl.truth import chosen_labels, label_images
from visgeo.errors import Problems, VisgeoError
from visgeo.examples import Data, Origin, Question, Split
from visgeo.images import LONGEST_SENT_SIDE, Size, as_seen, read_header
from visgeo.looks import ORIGINAL, id_part

_ASKS_PHRASES = "refer"
_MOST_PHRASES_AT_ONCE = 1000  # each takes milliseconds, so more are made only when they are asked


def load(config: DetectionConfig, problems: Problems) -> Data:
    if config.max_size > LONGEST_SENT_SIDE:
        problems.warn("", f"Some providers refuse a picture over {LONGEST_SENT_SIDE:,} pixels. If so, lower max_size.")
    if config.source == "builtin":
        labels = list(chosen_labels(generator.LABELS, config.labels or ["window"]).values())
        return Data(
            "generator", _generated(config, labels, "eval"), partial(_generated, config, labels, "train"), labels
        )
    config.warn_of_unused_difficulty(problems)
    form, annotations, origin = formats.read(config, problems)
    asks_phrases = config.question == _ASKS_PHRASES
    skipped: set[str] = set()
    if asks_phrases:
        annotations.images = phrase_rows.numbered(annotations.images, problems)
        skipped = phrase_rows.naming_other_labels(annotations.images, config.labels, problems)
    else:
        phrase_rows.warn_of_unused(annotations.images, problems)
    annotations.images = splits.without_repeats(annotations.images, problems)
    splits.excuse_absent_splits(annotations.images, config, problems)
    own_split = splits.eval_split(annotations.images, config, problems)
    if own_split and config.evaluate_on == "eval":
        problems.need_only(own_split)
    form += f", evaluated on its {own_split} split" if own_split and config.evaluate_on == "eval" else ""
    naming_objects = phrase_rows.naming_objects(annotations.images) - skipped if asks_phrases else set()
    images, labels = label_images(annotations, config, problems, keeps_others=asks_phrases)
    for labelled in images:
        if labelled.image.id in naming_objects and not labelled.labels:  # it would pass for a phrase that names nothing
            problems.warn(labelled.image.where, "no box of the phrase can be used, so the row is skipped.")
            skipped.add(labelled.image.id)
    ask = Asker(config, labels).ask

    def question_at(index: int) -> Question:
        labelled = images[index]
        source = labelled.image.source

        def size() -> Size:
            return labelled.size or read_header(source()).size

        facts: dict[str, Any] = {}
        if labelled.size or asks_phrases:
            facts["original_size"] = list(size())
        if asks_phrases and labelled.image.phrase is not None:
            facts["phrase"] = " ".join(labelled.image.phrase.split())
        question = ask(labelled.truth(), lambda: as_seen(source()), size, facts)
        if asks_phrases and labelled.image.phrase is None:
            return replace(question, scene=Context(labels, labelled.others))
        return question

    variant = {"labels": labels} | config.model_dump(include={"truth_format", "truth_frame"}, exclude_none=True)
    variant |= _phrase_variant(config)
    everything = Split(replace(origin, variant=variant), len(images), lambda index: images[index].image.id, question_at)
    annotated = [labelled.image for labelled in images]
    evaluation, train = splits.split(annotated, config, own_split, annotations.published_layout)
    # Rows are skipped only now, so that an image falls in the same split under every question.
    evaluation = [index for index in evaluation if annotated[index].id not in skipped]
    train = [index for index in train if annotated[index].id not in skipped]
    if annotations.published_layout and not train and set(map(label_key, labels)) <= set(generator.LABELS):
        drawn = list(map(label_key, labels))
        return Data(form, everything.select(evaluation), partial(_generated, config, drawn, "train"), labels)

    def whole_train() -> Split:
        problems.raise_deferred("train")
        return everything.select(train)

    return Data(form, everything.select(evaluation), whole_train, labels)


def _phrase_variant(config: DetectionConfig) -> dict[str, Any]:
    """A phrase must be clear at the size that is sent, so at a small size an id stands for another phrase."""
    if config.question == _ASKS_PHRASES and config.max_size < MEASURED_SIDE:
        return {"max_size": config.max_size}
    return {}


def _check_size(config: DetectionConfig) -> None:
    level = config.highest_level()
    needed = -(-looks.smallest_size(level) // config.patch_size) * config.patch_size
    if list(config.look_weights()) != [ORIGINAL] and config.max_size < needed:
        raise VisgeoError(
            f"At max_size={config.max_size}, some objects of difficulty {level} would be too small to see. "
            f"Raise max_size to {needed}, or lower difficulty."
        )


def _generated(config: DetectionConfig, labels: list[str], subset: str) -> Split:
    _check_size(config)
    count = config.generated_count(subset, generator.EVAL_SIZE)
    ask = Asker(config, labels).ask

    def id_at(index: int) -> str:
        look, level = config.look_at(subset, index), config.level_at(subset, index, count)
        return f"{subset}{id_part(look)}-d{level}-s{config.seed}-{index}"

    def question_at(index: int) -> Question:
        level, look = config.level_at(subset, index, count), config.look_at(subset, index)
        elevation = looks.elevation(config.seed, subset, level, index, look)
        facts = {
            "difficulty": level,
            "look": look,
            "style": "flat colour" if elevation.scene.in_colour else "line art",
            "original_size": list(elevation.size),
        }
        question = ask(generator.truth_of(elevation.scene, labels), elevation.paint, lambda: elevation.size, facts)
        return replace(question, scene=elevation.scene)

    variant = config.generator_variant() | {"labels": labels} | _phrase_variant(config)
    origin = Origin("builtin", "generated elevations", f"generator-{generator.VERSION}", variant, "mit")
    is_costly = config.question == _ASKS_PHRASES and count > _MOST_PHRASES_AT_ONCE
    return Split(origin, count, id_at, question_at, is_costly)
