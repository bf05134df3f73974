"""Finds the pictures and their trees: generated, in the hub dataset's columns, or a folder of drawings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from curvebench_hard import drawings
from curvebench_hard.config import EASY_REPO, HARD_REPO, HARD_SPLITS, CurveConfig
from curvebench_hard.generated import CATEGORIES, generated
from curvebench_hard.questions.tree import ask
from curvebench_hard.shrinking import picture_to_send
from curvebench_hard.truth import checked_edges
from visgeo.errors import Problems, VisgeoError, log, suggestion
from visgeo.examples import Data, Split
from visgeo.images import as_seen
from visgeo.inputs.sources import UNSPLIT, Tables, holds_tables, load_tables
from visgeo.inputs.tables import Table, optional_cells, require_column
from visgeo.sampling import stratified
from visgeo.trees import shape_name, tree_from_truth

_LICENCES = {HARD_REPO: "cc-by-4.0", EASY_REPO: "cc-by-4.0"}


def load(config: CurveConfig, problems: Problems) -> Data:
    """Loads the eval split that `config` names. Its train split is made only when it is asked for."""
    if config.source == "builtin":
        choices = [*CATEGORIES, "combined", *HARD_SPLITS]
        for name in config.splits:
            if name not in choices:
                raise VisgeoError(f"The built-in source has no split {name!r}. {suggestion(name, choices)}")
        return Data("generator", generated(config, "eval"), partial(generated, config, "train"))
    if config.hard_splits and config.source == "hub" and config.dataset_repo_id in (HARD_REPO, EASY_REPO):
        raise VisgeoError(
            f"{config.dataset_repo_id} has no split {config.hard_splits[0]!r}, which is only generated. "
            'Set source="builtin", and name no hub data.'
        )
    config.warn_of_unused_difficulty(problems)
    if config.path is not None and (config.source_format or _guess_format(config)) == "drawings":
        evaluation, train = drawings.load(config, problems)

        def whole_train() -> Split:
            problems.raise_deferred("train")
            return _train_beside(evaluation, train, config)

        return Data("drawings", evaluation, whole_train)
    tables = load_tables(config, _LICENCES)
    names = [_eval_split(name, tables) for name in config.splits]
    evaluation = _from_tables(config, tables, names, problems)

    def train_beside_tables() -> Split:
        own_train = _own_train(config, tables, names, evaluation)
        return _train_beside(evaluation, own_train, config)

    return Data("CurveBench table", evaluation, train_beside_tables)


def _shapes(split: Split) -> list[str]:
    return [shape_name(tree_from_truth(split.question_at(index).truth)) for index in range(split.count)]


def _train_beside(evaluation: Split, own: Split | None, config: CurveConfig) -> Split:
    """The source's `own` train set, or else a generated one."""
    held_out = None
    if config.holdout == "trees":
        held_out = set(_shapes(evaluation))
    if own is None:
        return generated(config, "train", held_out)
    if held_out is None:
        return own
    return own.select([index for index, shape in enumerate(_shapes(own)) if shape not in held_out])


def _train_name(eval_name: str) -> str:
    """The train split that goes with an eval split, as `total_train` does with `total_test`."""
    prefix, underscore, _ = eval_name.rpartition("_")
    return f"{prefix}{underscore}train"


def _own_train(config: CurveConfig, tables: Tables, eval_names: list[str], evaluation: Split) -> Split | None:
    matching = dict.fromkeys(map(_train_name, eval_names))
    names = [name for name in matching if name in tables.splits and name not in eval_names]
    if not names:
        return None
    problems = Problems()
    train = _from_tables(config, tables, names, problems)
    problems.raise_errors()
    held_out = set(map(partial(_identity, evaluation), range(evaluation.count)))
    kept = [index for index in range(train.count) if _identity(train, index) not in held_out]
    if len(kept) < train.count:
        log.warning(
            "%d train pictures have the name and tree of an eval one, and are left out.", train.count - len(kept)
        )
    return train.select(kept)


def _identity(split: Split, index: int) -> tuple[str, str]:
    return split.id_at(index), str(split.question_at(index).truth)


def _guess_format(config: CurveConfig) -> str:
    return "parquet" if config.path and holds_tables(config.path) else "drawings"


def _eval_split(wanted: str, tables: Tables) -> str:
    """The split to read for `wanted`. Without `combined`, as in CurveBench-Easy, the default is the test split."""
    if wanted != "combined" or wanted in tables.splits:
        return wanted
    for name in ("total_test", "test", "validation", "valid", "val"):
        if name in tables.splits:
            return name
    if len(tables.splits) == 1:
        return next(iter(tables.splits))
    return wanted


def _parts(tables: Tables, name: str) -> list[str]:
    """The stored splits that hold split `name`: `combined` and the categories can be made from each other."""
    if name in tables.splits:
        return [name]
    stored_categories = [category for category in CATEGORIES if category in tables.splits]
    if name == "combined" and stored_categories:
        return stored_categories
    if name in CATEGORIES:
        for whole in ("combined", UNSPLIT):
            if whole in tables.splits:
                return [whole]
    choices = [*filter(None, tables.splits)] or ["combined"]
    raise VisgeoError(f"{tables.origin.dataset} has no split {name!r}. {suggestion(name, choices)}")


def _pictures(table: Table, column: str, row: int, max_size: int | None) -> tuple[Callable[[], Any], Callable[[], Any]]:
    """The functions that give a row's picture as it is sent, and before any shrinking."""
    stored = partial(table.image, column, row)
    return lambda: picture_to_send(stored(), max_size, table.where(row)), lambda: as_seen(stored())


def _wanted(tables: Tables, names: list[str]) -> dict[str, set[str] | None]:
    """The stored splits that hold `names`, each with the categories to take from it, or None for all."""
    wanted: dict[str, set[str] | None] = {}
    if "combined" in names:
        names = ["combined"]
    for name in names:
        for part in _parts(tables, name):
            is_whole = name not in CATEGORIES or part == name
            if is_whole:
                wanted[part] = None
            else:
                wanted[part] = (wanted.get(part) or set()) | {name}
    return wanted


def _from_tables(config: CurveConfig, tables: Tables, names: list[str], problems: Problems) -> Split:
    ids: list[str] = []
    rows = []
    for part, categories in _wanted(tables, names).items():
        table = tables.get(part)
        image_column, trees = require_column(table, "image"), table.column(require_column(table, "tree"))
        columns = zip(
            trees.to_pylist(), optional_cells(table, "category"), optional_cells(table, "filename"), strict=True
        )
        for row, (tree, category, filename) in enumerate(columns):
            category = str(category or part or "unknown").strip().lower()
            if categories is not None and category not in categories:
                continue
            with problems.at(table.where(row)):
                rows.append((checked_edges(tree), category, *_pictures(table, image_column, row, config.max_size)))
                # With a file name, a picture has one id in its category's split and in `combined`.
                ids.append(f"{category}/{filename}" if filename else f"{part or 'row'}-{row}")
    if not rows and not problems.errors:
        raise VisgeoError(f"{tables.origin.dataset} has no row for split {config.split!r}. Choose another split.")
    if len(set(ids)) < len(ids):
        ids = [f"{row_id}#{position}" for position, row_id in enumerate(ids)]
    split = Split(tables.origin, len(rows), ids.__getitem__, lambda index: ask(*rows[index]))
    return split.select(stratified(np.array([category for _, category, *_ in rows]), config.seed))
