"""Finds the images and their boxes: generated, from the hub, or in the user's files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PIL import Image

from object_detection_vl import formats, generator, splits
from object_detection_vl.config import DetectionConfig
from object_detection_vl.generator import looks
from object_detection_vl.prompt import prompt_fields, write_prompt
from object_detection_vl.scoring import label_key
from object_detection_vl.truth import chosen_labels, label_images
from visgeo.errors import Problems, VisgeoError
from visgeo.examples import Data, Origin, Question, Split
from visgeo.images import LONGEST_SENT_SIDE, Size, as_seen, fit_to_patches, read_header
from visgeo.looks import ORIGINAL, id_part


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
    annotations.images = splits.without_repeats(annotations.images, problems)
    splits.excuse_absent_splits(annotations.images, config, problems)
    own_split = splits.eval_split(annotations.images, config, problems)
    if own_split and config.evaluate_on == "eval":
        problems.need_only(own_split)
    form += f", evaluated on its {own_split} split" if own_split and config.evaluate_on == "eval" else ""
    images, labels = label_images(annotations, config, problems)
    ask = _asker(config, labels)

    def question_at(index: int) -> Question:
        one = images[index]
        source = one.image.source
        facts = {"original_size": list(one.size)} if one.size else {}
        return ask(one.truth(), lambda: as_seen(source()), lambda: one.size or read_header(source()).size, facts)

    variant = {"labels": labels} | config.model_dump(include={"truth_format", "truth_frame"}, exclude_none=True)
    everything = Split(replace(origin, variant=variant), len(images), lambda index: images[index].image.id, question_at)
    evaluation, train = splits.split([one.image for one in images], config, own_split, annotations.published_layout)
    if annotations.published_layout and not train and set(map(label_key, labels)) <= set(generator.LABELS):
        drawn = list(map(label_key, labels))
        return Data(form, everything.select(evaluation), partial(_generated, config, drawn, "train"), labels)

    def whole_train() -> Split:
        problems.raise_deferred("train")
        return everything.select(train)

    return Data(form, everything.select(evaluation), whole_train, labels)


def _asker(config: DetectionConfig, labels: Sequence[str]) -> Callable[..., Question]:
    prompt = write_prompt(labels, config.box_format)

    def sent(size: Size) -> Size:
        return fit_to_patches(size, config.max_size, config.patch_size)

    def ask(
        truth: Any, picture: Callable[[], Image.Image], size: Callable[[], Size], facts: dict[str, Any]
    ) -> Question:
        def resized() -> Image.Image:
            # The whole image is stretched, never cropped or padded, so truth on the grid stays right.
            image = picture()
            return image.resize(sent(image.size), Image.Resampling.LANCZOS)

        def fields() -> dict[str, Any]:
            return prompt_fields(labels, config.box_format, sent(size()))

        facts = {"object_count": sum(not one.get("ignore") for one in truth), **facts}
        return Question(prompt, truth, facts, resized, lambda: {"image_size": list(sent(size()))}, fields)

    return ask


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
    ask = _asker(config, labels)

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

    variant = config.generator_variant() | {"labels": labels}
    origin = Origin("builtin", "generated elevations", f"generator-{generator.VERSION}", variant, "mit")
    return Split(origin, count, id_at, question_at)
