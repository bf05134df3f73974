"""Rows that bring their own phrase for the question `refer`, with just the objects that it names."""

from collections import Counter
from collections.abc import Sequence

from object_detection_vl.formats.annotations import Annotated
from object_detection_vl.scoring import label_key
from visgeo.errors import Problems, brief


def _share_splits(rows: Sequence[Annotated], problems: Problems) -> None:
    """Gives all the rows of an image one split, which is outside train if that of any row is."""
    split_of: dict[str, str | None] = {}
    for row in rows:
        if split_of.get(row.id) in (None, "train") and row.split is not None:
            split_of[row.id] = row.split
    for row in rows:
        shared = split_of.get(row.id)
        if row.split not in (None, shared):
            problems.warn(row.where, f"another row puts this image in the {shared} split, so this row goes there too.")
        row.split = shared


def numbered(rows: Sequence[Annotated], problems: Problems) -> list[Annotated]:
    """Gives each row that has a phrase an id of its own: `IMAGE#1`, `IMAGE#2` and so on, in the order of the files."""
    if all(row.phrase is None for row in rows):
        return list(rows)
    _share_splits(rows, problems)
    counts: Counter[str] = Counter()
    kept = []
    for row in rows:
        if row.phrase is None:
            kept.append(row)
            continue
        counts[row.id] += 1
        row.image_id, row.id = row.id, f"{row.id}#{counts[row.id]}"
        if not isinstance(row.phrase, str) or not row.phrase.strip():
            with problems.within(row.split):
                problems.error(row.where, f"The phrase {brief(row.phrase)} is not words. Write one, or remove the key.")
        else:
            kept.append(row)
    return kept


def naming_other_labels(rows: Sequence[Annotated], labels: Sequence[str] | None, problems: Problems) -> set[str]:
    """Returns the ids of the rows whose phrase names an object that is not among `labels`, and warns of each."""
    if not labels:
        return set()
    wanted = set(map(label_key, labels))
    ids = set()
    for row in rows:
        if row.phrase is not None and not {label_key(box.label) for box in row.boxes} <= wanted:
            problems.warn(row.where, "the phrase names an object whose label is not in labels, so the row is skipped.")
            ids.add(row.id)
    return ids


def naming_objects(rows: Sequence[Annotated]) -> set[str]:
    """Returns the ids of the rows whose phrase names at least one object."""
    return {row.id for row in rows if row.phrase is not None and row.boxes}


def warn_of_unused(rows: Sequence[Annotated], problems: Problems) -> None:
    """Warns if any row has a phrase, for the questions that take no notice of it."""
    for row in rows:
        if row.phrase is not None:
            problems.warn(row.where, 'phrases are not used, and may name only some objects. Set question="refer".')
            return
