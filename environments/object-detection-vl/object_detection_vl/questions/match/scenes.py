"""Generates the examples of `match`, which has scenes and ids of its own."""

from functools import partial
from typing import Any

from PIL import Image

from object_detection_vl.config import DetectionConfig
from object_detection_vl.frames import GRID
from object_detection_vl.generator import dense
from object_detection_vl.generator.dense.layout import DenseSheet, Window
from object_detection_vl.generator.dense.levels import LEVELS
from object_detection_vl.questions.match import marking, prompt
from object_detection_vl.scoring import label_key
from visgeo.errors import Problems, VisgeoError, brief
from visgeo.examples import Data, Origin, Question, Split
from visgeo.images import fit_to_patches
from visgeo.looks import id_part

_FAIR_SIDE = 1024  # down to this size, the types of the smallest windows differ by 3 pixels or more


def _object(window: Window, scene: DenseSheet) -> dict[str, Any]:
    box = [round(edge * GRID / side, 2) for edge, side in zip(window.box, scene.sheet.size * 2, strict=True)]
    return {"bbox_2d": box, "label": prompt.LABEL}


def _question(config: DetectionConfig, scene: DenseSheet, level: int, look: str) -> Question:
    size = fit_to_patches(scene.sheet.size, config.max_size, config.patch_size)
    truth = [_object(window, scene) for window in scene.matches]
    facts = {
        "object_count": len(truth),
        "difficulty": level,
        "look": look,
        "original_size": list(scene.sheet.size),
        "window_count": len(scene.windows),
        "window_type": scene.marked.type.in_words(),
    }
    truth.append(_object(scene.marked, scene) | {"ignore": True})

    def unmarked() -> Image.Image:
        return dense.paint(scene, look).resize(size, Image.Resampling.LANCZOS)

    return Question(
        prompt.write_prompt(config.box_format, size),
        truth,
        facts,
        picture=lambda: marking.with_frame(scene, unmarked()),
        score_options=lambda: {"image_size": list(size)},
        fields=partial(prompt.fields, config.box_format, size),
        scene=scene,
        marks=lambda: [marking.centre(scene, size)],
        unmarked=unmarked,
        paint_marks=partial(marking.with_frame, scene),
        original=partial(dense.paint, scene, look),
    )


def _split(config: DetectionConfig, subset: str) -> Split:
    count = config.generated_count(subset, dense.EVAL_SIZE)

    def id_at(index: int) -> str:
        look, level = config.look_at(subset, index), config.level_at(subset, index, count)
        return f"{subset}-match{id_part(look)}-d{level}-s{config.seed}-{index}"

    def question_at(index: int) -> Question:
        look, level = config.look_at(subset, index), config.level_at(subset, index, count)
        return _question(config, dense.plan(config.seed, subset, level, index, look), level, look)

    variant = config.generator_variant() | {"labels": [prompt.LABEL], "question": "match"}
    origin = Origin("builtin", "generated sheets of elevations", f"generator-{dense.VERSION}", variant, "mit")
    # Planning hundreds of windows for each of 10,000 train sheets would hold up loading.
    return Split(origin, count, id_at, question_at, is_costly=True)


def check(config: DetectionConfig) -> None:
    """Raises if `labels` asks for anything but windows."""
    if config.labels and set(map(label_key, config.labels)) != {prompt.LABEL}:
        raise VisgeoError(f"The question 'match' asks only for windows, not {brief(config.labels)}. Leave out labels.")


def load(config: DetectionConfig, problems: Problems) -> Data:
    """Returns the eval and train sheets, and warns if they are sent too small for their types to be told apart."""
    level = config.highest_level()
    narrowest = min(other.widths[0] for other in LEVELS.values())
    needed = round(_FAIR_SIDE * narrowest / LEVELS[level].widths[0])
    if config.max_size < needed:
        problems.warn(
            "",
            f"At max_size={config.max_size}, the window types of difficulty {level} may be too small to tell apart. "
            f"Raise max_size to {needed}, or leave it out.",
        )
    return Data("generator", _split(config, "eval"), partial(_split, config, "train"), [prompt.LABEL])
