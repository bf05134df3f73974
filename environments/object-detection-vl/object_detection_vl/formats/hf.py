"""Hugging Face tables: the hub dataset's `ground_truth` column, or an `objects` column."""

import json
from functools import partial
from typing import Any

from object_detection_vl.formats.annotations import Annotated, Annotations, stated_size
from object_detection_vl.formats.objects import LABEL_KEYS, OBJECT_KEYS, ObjectReader, value_of
from visgeo.errors import Problems
from visgeo.files import split_named
from visgeo.sources import Tables
from visgeo.tables import Table, column_named, plain_name, require_column


def _class_names(table: Table, column: str) -> list[str]:
    """The names of a ClassLabel feature, however the version of `datasets` nested it."""
    described = json.loads((table.schema.metadata or {}).get(b"huggingface", b"{}"))
    feature: Any = described.get("info", {}).get("features", {}).get(column)
    while feature:
        if isinstance(feature, list):
            feature = feature[0]
        elif feature.get("_type") == "ClassLabel":
            return feature["names"]
        else:
            feature = value_of(feature, "feature", *LABEL_KEYS)
    return []


def _optional(table: Table, *names: str) -> list[Any]:
    column = column_named(table.columns, *names)
    return table.column(column).to_pylist() if column else [None] * len(table)


def read(tables: Tables, problems: Problems) -> Annotations:
    reader = ObjectReader()
    images = []
    published = True
    for split in tables.splits:
        table = tables.get(split)
        image_column, column = (
            require_column(table, "image"),
            require_column(table, "ground_truth", *OBJECT_KEYS),
        )
        published &= plain_name(column) == "groundtruth"
        names = _class_names(table, column)
        ids = _optional(table, "id", "image_id")
        if None in ids or len(set(map(str, ids))) < len(ids):
            ids = list(range(len(table)))
        rows = zip(
            table.column(column).to_pylist(),
            _optional(table, "width"),
            _optional(table, "height"),
            strict=True,
        )
        for row, (objects, width, height) in enumerate(rows):
            with problems.at(where := table.where(row)):
                source = partial(table.image, image_column, row)
                name = f"{split}/{ids[row]}" if len(tables.splits) > 1 else str(ids[row])
                boxes = reader.read(objects, where, names)
                images.append(
                    Annotated(
                        name,
                        source,
                        where,
                        split_named(split) or split or None,
                        stated_size(width, height),
                        boxes,
                    )
                )
    reader.warn_of_unnamed_labels(tables.origin.dataset, problems)
    return Annotations(images, ["xyxy_1000"] if published else reader.conventions, published_layout=published)
