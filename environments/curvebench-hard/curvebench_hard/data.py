"""Finds the pictures and their trees: generated, in the hub dataset's columns, or a folder of drawings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from curvebench_hard import drawings, generator
from curvebench_hard.config import EASY_REPO, HARD_REPO, CurveConfig
from curvebench_hard.truth import checked_edges, question
from visgeo.errors import Problems, VisgeoError, log, suggestion
from visgeo.examples import Data, Origin, Question, Split
from visgeo.images import as_sent
from visgeo.inputs.sources import UNSPLIT, Tables, holds_tables, load_tables
from visgeo.inputs.tables import Table, optional_cells, require_column
from visgeo.sampling import interleaved, stratified
from visgeo.trees import edges_of

CATEGORIES = list(generator.PUBLISHED_SIZES)

_LICENCES = {HARD_REPO: "cc-by-4.0", EASY_REPO: "cc-by-4.0"}


def load(config: CurveConfig, problems: Problems) -> Data:
    generated_train = partial(_generated, config, "train")
    if config.source == "builtin":
        if config.split not in (*CATEGORIES, "combined"):
            choices = suggestion(config.split, [*CATEGORIES, "combined"])
            raise VisgeoError(f"The built-in source has no split {config.split!r}. {choices}")
        return Data("generator", _generated(config, "eval"), generated_train)
    config.warn_of_unused_difficulty(problems)
    if config.path is not None and (config.source_format or _guess_format(config)) == "drawings":
        evaluation, train = drawings.load(config, problems)
        return Data("drawings", evaluation, generated_train if train is None else lambda: train)
    tables = load_tables(config, _LICENCES)
    name = _eval_split(config.split, tables)
    evaluation = _from_tables(config, tables, name, problems)
    train_name = name.rpartition("_")[0] + "_train" if "_" in name else "train"
    if train_name == name or train_name not in tables.splits:
        return Data("CurveBench table", evaluation, generated_train)

    def own_train() -> Split:
        found = Problems()
        train = _from_tables(config, tables, train_name, found)
        found.raise_errors()
        held_out = set(map(partial(_identity, evaluation), range(evaluation.count)))
        kept = [index for index in range(train.count) if _identity(train, index) not in held_out]
        if len(kept) < train.count:
            log.warning(
                "%d train pictures have the name and tree of an eval one, and are left out.", train.count - len(kept)
            )
        return train.select(kept)

    return Data("CurveBench table", evaluation, own_train)


def _identity(split: Split, index: int) -> tuple[str, str]:
    return split.id_at(index), str(split.question_at(index).truth)


def _guess_format(config: CurveConfig) -> str:
    return "parquet" if config.path and holds_tables(config.path) else "drawings"


def _generated(config: CurveConfig, subset: str) -> Split:
    chosen = [config.split] if config.split in CATEGORIES else CATEGORIES
    # The categories take turns in their published shares, so any prefix is a fair mix.
    turns = [(name, number) for name in chosen for number in range(generator.PUBLISHED_SIZES[name])]
    turns = [turns[position] for position in interleaved([name for name, _ in turns])]
    count = config.generated_count(subset, len(turns))

    def key_at(index: int) -> generator.Key:
        lap, turn = divmod(index, len(turns))
        category, number = turns[turn]
        number += lap * generator.PUBLISHED_SIZES[category]
        return config.seed, subset, category, config.level_at(subset, index, count), number

    def id_at(index: int) -> str:
        seed, _, category, level, number = key_at(index)
        return f"{subset}-{category}-d{level}-s{seed}-{number}"

    def question_at(index: int) -> Question:
        key = key_at(index)
        edges = edges_of(generator.choose_tree(key))
        return question(edges, key[2], partial(generator.draw, key), difficulty=key[3])

    version = f"generator-{generator.VERSION}"
    return Split(
        Origin("builtin", "generated curves", version, config.generator_variant(), "mit"), count, id_at, question_at
    )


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


def _picture(table: Table, column: str, row: int) -> Callable[[], Any]:
    return lambda: as_sent(table.image(column, row))


def _from_tables(config: CurveConfig, tables: Tables, name: str, problems: Problems) -> Split:
    ids: list[str] = []
    rows = []
    for part in _parts(tables, name):
        table = tables.get(part)
        image_column, trees = require_column(table, "image"), table.column(require_column(table, "tree"))
        columns = zip(
            trees.to_pylist(), optional_cells(table, "category"), optional_cells(table, "filename"), strict=True
        )
        for row, (tree, category, filename) in enumerate(columns):
            category = str(category or part or "unknown").strip().lower()
            if name in CATEGORIES and part != name and category != name:
                continue
            with problems.at(table.where(row)):
                rows.append((checked_edges(tree), category, _picture(table, image_column, row)))
                # With a file name, a picture has one id in its category's split and in `combined`.
                ids.append(f"{category}/{filename}" if filename else f"{part or 'row'}-{row}")
    if not rows and not problems.errors:
        raise VisgeoError(f"{tables.origin.dataset} has no row for split {name!r}. Choose another split.")
    if len(set(ids)) < len(ids):
        ids = [f"{one}#{position}" for position, one in enumerate(ids)]
    split = Split(tables.origin, len(rows), ids.__getitem__, lambda index: question(*rows[index]))
    return split.select(stratified(np.array([category for _, category, _ in rows]), config.seed))
