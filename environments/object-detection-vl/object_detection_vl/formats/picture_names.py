"""Finds a picture that an export names otherwise than its file: by an address, as an upload, or without a suffix."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import parse_qs, unquote

from object_detection_vl.formats.annotations import ImagesByStem
from visgeo.errors import VisgeoError, brief
from visgeo.files import fold
from visgeo.inputs.folders import Folder, name_parts

_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")
_LOST_IN_UPLOAD = re.compile(r"[^-\w.]")


def without_query(address: str) -> str:
    """Returns the path in `address`, which Label Studio has in the query for local files and for uploads in a cloud.

    No address is ever fetched.
    """
    path, _, query = address.partition("?")
    fields = parse_qs(query)
    return (fields.get("d") or fields.get("filepath") or [path])[0]


class PictureFinder:
    """A picture finder maps the names in an export to files.

    With `from_label_studio`, the name of an upload also finds the user's own copy of it.
    """

    def __init__(self, folder: Folder, stems: ImagesByStem, from_label_studio: bool = False) -> None:
        self._folder = folder
        self._stems = stems
        self._from_label_studio = from_label_studio

    def find(self, names: Sequence[str], near: Path, split: str | None = None) -> Path:
        """Returns the picture of the first of `names` that a file has, for an annotation file in the folder `near`."""
        for name in names:
            spelling = self._as_on_disk(name, near, split)
            if spelling:
                return self._folder.find(spelling, near, split)
        return self._folder.find(names[0], near, split)  # which says that it is missing

    def _as_on_disk(self, name: str, near: Path, split: str | None) -> str | None:
        for spelling in (name, without_query(name)):
            file_name = name_parts(spelling)[-1]
            if self._folder.named(file_name) or self._folder.named(unquote(file_name)):
                return spelling
        pictures = self._stems.named(file_name)
        if pictures:
            if len({picture.suffix.lower() for picture in pictures}) > 1:
                pictures = [self._folder.closest(pictures, [file_name], near, split)]
            return spelling.strip() + pictures[0].suffix
        if self._from_label_studio:
            return self._before_upload(unquote(file_name))
        return None

    def _before_upload(self, file_name: str) -> str | None:
        """An upload gets a random prefix, has its spaces turned into underscores, and loses other punctuation."""
        own_name = _UPLOAD_PREFIX.sub("", file_name)
        if self._folder.named(own_name):
            return own_name
        originals = sorted(self._names_by_upload.get(fold(own_name), ()))
        if len(originals) > 1:
            raise VisgeoError(f"The upload {brief(file_name)} could be any of {brief(originals)}. Give one its name.")
        return originals[0] if originals else None

    @cached_property
    def _names_by_upload(self) -> dict[str, set[str]]:
        names = defaultdict(set)
        for picture in self._stems.all:
            name = fold(picture.name)
            names[_LOST_IN_UPLOAD.sub("", name.replace(" ", "_"))].add(name)
        return names
