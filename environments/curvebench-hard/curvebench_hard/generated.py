"""The generator's pictures as a split."""

from collections.abc import Callable

from PIL import Image

from curvebench_hard import generator
from curvebench_hard.config import CurveConfig
from curvebench_hard.generator.canvas import SIDE
from curvebench_hard.truth import question
from visgeo.errors import VisgeoError
from visgeo.examples import Origin, Question, Split
from visgeo.looks import id_part
from visgeo.sampling import interleaved
from visgeo.trees import Tree, edges_of, shape_name

CATEGORIES = list(generator.PUBLISHED_SIZES)

_EVAL_SHARE = 3  # one tree shape in so many is held out


def _is_held_out(tree: Tree) -> bool:
    """It depends on the shape alone, so train and eval stay apart whatever their seeds and levels are."""
    return int(shape_name(tree), 16) % _EVAL_SHARE == 0


def _side(config: CurveConfig) -> int:
    level = config.highest_level()
    side, needed = min(SIDE, config.max_size or SIDE), generator.SMALLEST_SIDES[level - 1]
    if side < needed:
        raise VisgeoError(
            f"Difficulty {level} does not fit in max_size={side}. Raise that to {needed}, or lower difficulty."
        )
    return side


def generated(config: CurveConfig, subset: str, eval_shapes: set[str] | None = None) -> Split:
    """The generated `subset`. With `holdout="trees"`, a train set avoids the `eval_shapes` of another source."""
    chosen = [name for name in CATEGORIES if name in config.splits]
    chosen = CATEGORIES if len(chosen) < len(config.splits) else chosen
    # The categories take turns in their published shares, so any prefix is a fair mix.
    turns = [(name, number) for name in chosen for number in range(generator.PUBLISHED_SIZES[name])]
    turns = [turns[position] for position in interleaved([name for name, _ in turns])]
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
        number += lap * generator.PUBLISHED_SIZES[category]
        return config.seed, subset, category, config.level_at(subset, index, count), number

    def id_at(index: int) -> str:
        seed, _, category, level, number = key_at(index)
        return f"{subset}{id_part(config.look_at(subset, index))}-{category}-d{level}-s{seed}-{number}"

    def question_at(index: int) -> Question:
        key, look = key_at(index), config.look_at(subset, index)
        tree = generator.choose_tree(key, is_allowed)

        def picture() -> Image.Image | bytes:
            return generator.draw(key, tree, look, _side(config))

        return question(edges_of(tree), key[2], picture, difficulty=key[3], look=look)

    variant = config.generator_variant() | ({"holdout": "trees"} if divides_trees else {})
    origin = Origin("builtin", "generated curves", f"generator-{generator.VERSION}", variant, "mit")
    return Split(origin, count, id_at, question_at)
