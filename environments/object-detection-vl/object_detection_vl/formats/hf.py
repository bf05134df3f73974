"""Hugging Face tables: the hub dataset's `ground_truth` column, or an `objects` column."""

from functools import partial

from object_detection_vl.formats.annotations import UNLABELLED, Annotated, Annotations, stated_size
from object_detection_vl.formats.objects import LABEL_KEYS, OBJECT_KEYS, ObjectReader
from visgeo.errors import Problems
from visgeo.files import split_named
from visgeo.inputs.sources import Tables
from visgeo.inputs.tables import class_names, optional_cells, plain_name, require_column


def read(tables: Tables, problems: Problems) -> Annotations:
    """Reads each row of each split as an image with its objects."""
    reader = ObjectReader()
    images = []
    published = True
    for split in tables.splits:
        table = tables.get(split)
        image_column, column = (require_column(table, "image"), require_column(table, "ground_truth", *OBJECT_KEYS))
        published &= plain_name(column) == "groundtruth"
        names = class_names(table, column, *LABEL_KEYS)
        ids = optional_cells(table, "id", "image_id")
        if None in ids or len(set(map(str, ids))) < len(ids):
            ids = list(range(len(table)))
        rows = zip(
            table.column(column).to_pylist(),
            optional_cells(table, "width"),
            optional_cells(table, "height"),
            strict=True,
        )
        for row, (objects, width, height) in enumerate(rows):
            if objects is None and not published:
                problems.warn(table.where(row), UNLABELLED)
                continue
            where = table.where(row)
            split_name = split_named(split) or split or None
            with problems.within(split_name), problems.at(where):
                source = partial(table.image, image_column, row)
                name = f"{split}/{ids[row]}" if len(tables.splits) > 1 else str(ids[row])
                boxes = reader.read(objects, where, names)
                images.append(Annotated(name, source, where, split_name, stated_size(width, height), boxes))
    reader.warn_of_unnamed_labels(tables.origin.dataset, problems)
    return Annotations(images, ["xyxy_1000"] if published else reader.conventions, published_layout=published)
