"""The generator's pictures as a split."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from curvebench_hard import generator
from curvebench_hard.config import HARD_SPLITS, CurveConfig
from curvebench_hard.generator import winding
from curvebench_hard.generator.canvas import SIDE
from curvebench_hard.generator.proof import Proved
from curvebench_hard.generator.winding.levels import LEVELS as WINDING_LEVELS
from curvebench_hard.questions.tree import ask
from visgeo.errors import VisgeoError
from visgeo.examples import Origin, Question, Split
from visgeo.looks import id_part
from visgeo.sampling import interleaved
from visgeo.trees import Tree, edges_of, shape_name

CATEGORIES = list(generator.PUBLISHED_SIZES)

_SIZES = generator.PUBLISHED_SIZES | dict.fromkeys(HARD_SPLITS, 100)
_EVAL_SHARE = 3  # one tree shape in so many is held out


def _is_held_out(tree: Tree) -> bool:
    """Whether `tree` is kept for eval. Only its shape decides, so train and eval stay apart at any seed and level."""
    return int(shape_name(tree), 16) % _EVAL_SHARE == 0


def _categories(config: CurveConfig) -> list[str]:
    """The categories that are drawn. In a user's own source, the name of a hard split means nothing special."""
    hard = []
    if config.source == "builtin":
        hard = config.hard_splits
    published = [name for name in CATEGORIES if name in config.splits]
    if len(published) + len(hard) < len(config.splits):  # a split that is no category, such as "combined"
        published = CATEGORIES
    return [*published, *hard]


def _smallest_side(category: str, level: int) -> int:
    if category in HARD_SPLITS:
        return WINDING_LEVELS[category][level - 1].smallest_side
    return generator.SMALLEST_SIDES[level - 1]


def _side(config: CurveConfig) -> int:
    """The longest side of the pictures, in pixels. Raises if the highest difficulty does not fit in it."""
    level = config.highest_level()
    side = min(SIDE, config.max_size or SIDE)
    needed = max(_smallest_side(category, level) for category in _categories(config))
    if side < needed:
        raise VisgeoError(
            f"Difficulty {level} does not fit in max_size={side}. Raise that to {needed}, or lower difficulty."
        )
    return side


def _turns(categories: list[str]) -> list[tuple[str, int]]:
    """One lap of (category, number). The categories take turns in their published shares, so any prefix is fair."""
    turns = []
    for category in categories:
        for number in range(_SIZES[category]):
            turns.append((category, number))
    order = interleaved([category for category, _ in turns])
    return [turns[position] for position in order]


def generated(config: CurveConfig, subset: str, eval_shapes: set[str] | None = None) -> Split:
    """Builds the generated `subset` as a split.

    With `holdout="trees"`, a train set avoids the `eval_shapes` of another source.
    """
    categories = _categories(config)
    turns = _turns(categories)
    count = config.generated_count(subset, len(turns))
    if config.source == "builtin":  # beside other data, a train set that is never drawn need not fit
        _side(config)
    divides_trees = config.holdout == "trees"

    def is_in_subset(tree: Tree) -> bool:
        if eval_shapes is not None:
            return shape_name(tree) not in eval_shapes
        return _is_held_out(tree) == (subset == "eval")

    is_allowed: Callable[[Tree], bool] | None = is_in_subset if divides_trees else None

    def key_at(index: int) -> generator.Key:
        lap, turn = divmod(index, len(turns))
        category, number = turns[turn]
        number += lap * _SIZES[category]
        return config.seed, subset, category, config.level_at(subset, index, count), number

    def id_at(index: int) -> str:
        seed, _, category, level, number = key_at(index)
        return f"{subset}{id_part(config.look_at(subset, index))}-{category}-d{level}-s{seed}-{number}"

    def question_at(index: int) -> Question:
        key, look = key_at(index), config.look_at(subset, index)
        _, _, category, level, _ = key
        if category in HARD_SPLITS:
            scene = winding.lay_out(key, is_allowed)
            tree, draw = scene.tree, partial(winding.draw_proved, scene)
        else:
            tree = generator.choose_tree(key, is_allowed)
            draw = partial(generator.draw_proved, key, tree)

        def proved() -> Proved:
            return draw(look, _side(config))

        question = ask(edges_of(tree), category, lambda: proved().picture, difficulty=level, look=look)
        return replace(question, scene=proved)

    variant = config.generator_variant()
    if divides_trees:
        variant = variant | {"holdout": "trees"}
    origin = Origin("builtin", "generated curves", f"generator-{generator.VERSION}", variant, "mit")
    return Split(origin, count, id_at, question_at, is_costly=not set(categories).isdisjoint(HARD_SPLITS))
