"""Unpacks a dataset that comes as zip files, once, into the user's cache."""

import os
import shutil
import zipfile
from pathlib import Path

from visgeo.errors import VisgeoError, first_line
from visgeo.files import atomic_folder, content_hash, list_files
from visgeo.images import IMAGE_SUFFIXES


def _extract(archive: Path, target: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as opened:
            if sum(member.file_size for member in opened.infolist()) > shutil.disk_usage(target.parent).free / 2:
                raise VisgeoError(
                    f"{archive} would fill the disk. Unpack it where there is room, and name that folder."
                )
            opened.extractall(target)  # which keeps every name inside `target`, and makes no links
    except (zipfile.BadZipFile, RuntimeError, OSError, EOFError) as error:
        raise VisgeoError(
            f"{archive} can't be unpacked ({first_line(error)}). Unpack it, and name the folder."
        ) from None


def unpacked(source: Path) -> Path:
    """Unpacks `source` if it is a zip file, or a folder with images only in such files, and gives the new folder.

    Any other `source` is given back as it is.
    """
    files = list_files(source) if source.is_dir() else [source]
    suffixes = {file.suffix.lower() for file in files}
    if ".zip" not in suffixes or not suffixes.isdisjoint(IMAGE_SUFFIXES):
        return source
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "visgeo")
    folder = cache / content_hash(files)
    if not folder.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with atomic_folder(folder) as partial:
            for file in files:
                place = partial / file.relative_to(source) if source.is_dir() else partial
                place.parent.mkdir(parents=True, exist_ok=True)
                if file.suffix.lower() == ".zip":
                    _extract(file, place.with_suffix("") if source.is_dir() else place)
                else:
                    shutil.copyfile(file, place)
    return folder
