"""Sends other people's drawings at no more than `max_size`, and tells when that spoils one."""

from pathlib import Path

from PIL import Image, ImageOps

from curvebench_hard.regions import find_regions
from visgeo.errors import log
from visgeo.images import LONGEST_SENT_SIDE, as_seen, as_sent, note_on_depth, read_header
from visgeo.trees import same_rooted


def _shrunk(source: bytes | Path, max_size: int | None) -> Image.Image | None:
    """The picture scaled down to `max_size`, or None if it is small enough as it is."""
    longest = max_size or LONGEST_SENT_SIDE
    if max(read_header(source).size) <= longest:
        return None
    return ImageOps.contain(as_seen(source), (longest, longest), Image.Resampling.LANCZOS)


def _spoiled(source: bytes | Path, small: Image.Image) -> str | None:
    """A warning if `small` shows another tree than `source` does, and else None."""
    if same_rooted(find_regions(source).tree, find_regions(small).tree):
        return None
    return f"shrunk to {max(small.size)} pixels, the picture shows another tree than at full size. Raise max_size."


def harm_of_shrinking(source: Path, max_size: int | None) -> str | None:
    """A warning, if the pixels of `source` give another tree once it is shrunk to `max_size`."""
    small = _shrunk(source, max_size)
    if small is None:
        return None
    return _spoiled(source, small)


def picture_to_send(source: bytes | Path, max_size: int | None, warn_as: str | None = None) -> Image.Image | bytes:
    """The picture of `source`, within `max_size`. Given a name to `warn_as`, it logs any harm that shrinking does."""
    if warn_as:
        note = note_on_depth(source)
        if note:
            log.warning("%s: %s", warn_as, note)
    small = _shrunk(source, max_size)
    if small is None:
        return as_sent(source)
    if warn_as:
        harm = _spoiled(source, small)
        if harm:
            log.warning("%s: %s", warn_as, harm)
    return small
