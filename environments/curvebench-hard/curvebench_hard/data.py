"""Finds the pictures and their trees: generated, in the hub dataset's columns, or a folder of drawings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from curvebench_hard import drawings
from curvebench_hard.config import EASY_REPO, HARD_REPO, CurveConfig
from curvebench_hard.generated import CATEGORIES, generated
from curvebench_hard.shrinking import picture_to_send
from curvebench_hard.truth import checked_edges, question
from visgeo.errors import Problems, VisgeoError, log, suggestion
from visgeo.examples import Data, Split
from visgeo.inputs.sources import UNSPLIT, Tables, holds_tables, load_tables
from visgeo.inputs.tables import Table, optional_cells, require_column
from visgeo.sampling import stratified
from visgeo.trees import shape_name, tree_from_truth

_LICENCES = {HARD_REPO: "cc-by-4.0", EASY_REPO: "cc-by-4.0"}


def load(config: CurveConfig, problems: Problems) -> Data:
    if config.source == "builtin":
        for name in config.splits:
            if name not in (*CATEGORIES, "combined"):
                raise VisgeoError(
                    f"The built-in source has no split {name!r}. {suggestion(name, [*CATEGORIES, 'combined'])}"
                )
        return Data("generator", generated(config, "eval"), partial(generated, config, "train"))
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
    return Data(
        "CurveBench table",
        evaluation,
        lambda: _train_beside(evaluation, _own_train(config, tables, names, evaluation), config),
    )


def _shapes(split: Split) -> list[str]:
    return [shape_name(tree_from_truth(split.question_at(index).truth)) for index in range(split.count)]


def _train_beside(evaluation: Split, own: Split | None, config: CurveConfig) -> Split:
    """The source's `own` train set, or else a generated one."""
    held_out = set(_shapes(evaluation)) if config.holdout == "trees" else None
    if own is None:
        return generated(config, "train", held_out)
    return (
        own if held_out is None else own.select([at for at, shape in enumerate(_shapes(own)) if shape not in held_out])
    )


def _own_train(config: CurveConfig, tables: Tables, eval_names: list[str], evaluation: Split) -> Split | None:
    matching = dict.fromkeys(name.rpartition("_")[0] + "_train" if "_" in name else "train" for name in eval_names)
    names = [name for name in matching if name in tables.splits and name not in eval_names]
    if not names:
        return None
    found = Problems()
    train = _from_tables(config, tables, names, found)
    found.raise_errors()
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
    """A dataset without `combined`, such as CurveBench-Easy, is evaluated on its test split by default."""
    if wanted != "combined" or wanted in tables.splits:
        return wanted
    usual = ("total_test", "test", "validation", "valid", "val")
    fallback = next(iter(tables.splits)) if len(tables.splits) == 1 else wanted
    return next((name for name in usual if name in tables.splits), fallback)


def _parts(tables: Tables, name: str) -> list[str]:
    """The stored splits that hold split `name`: `combined` and the categories can be made from each other."""
    if name in tables.splits:
        return [name]
    if name == "combined" and (categories := [one for one in CATEGORIES if one in tables.splits]):
        return categories
    whole = [one for one in ("combined", UNSPLIT) if one in tables.splits]
    if whole and name in CATEGORIES:
        return whole[:1]
    choices = [*filter(None, tables.splits)] or ["combined"]
    raise VisgeoError(f"{tables.origin.dataset} has no split {name!r}. {suggestion(name, choices)}")


def _picture(table: Table, column: str, row: int, max_size: int | None) -> Callable[[], Any]:
    return lambda: picture_to_send(table.image(column, row), max_size, table.where(row))


def _wanted(tables: Tables, names: list[str]) -> dict[str, set[str] | None]:
    """The stored splits that hold `names`, each with the categories to take from it, or None for all."""
    wanted: dict[str, set[str] | None] = {}
    for name in ["combined"] if "combined" in names else names:
        for part in _parts(tables, name):
            is_whole = name not in CATEGORIES or part == name
            wanted[part] = None if is_whole else (wanted.get(part) or set()) | {name}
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
                rows.append((checked_edges(tree), category, _picture(table, image_column, row, config.max_size)))
                # With a file name, a picture has one id in its category's split and in `combined`.
                ids.append(f"{category}/{filename}" if filename else f"{part or 'row'}-{row}")
    if not rows and not problems.errors:
        raise VisgeoError(f"{tables.origin.dataset} has no row for split {config.split!r}. Choose another split.")
    if len(set(ids)) < len(ids):
        ids = [f"{one}#{position}" for position, one in enumerate(ids)]
    split = Split(tables.origin, len(rows), ids.__getitem__, lambda index: question(*rows[index]))
    return split.select(stratified(np.array([category for _, category, _ in rows]), config.seed))
