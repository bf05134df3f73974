"""Checks that a generated picture shows its tree, and keeps what that check found."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PIL import Image

from curvebench_hard.regions import Regions, find_regions
from visgeo.images import as_seen
from visgeo.trees import Tree, same_rooted

PROVIDER_SHORT_SIDE = 768  # some providers scale pictures down to this


class Proved(NamedTuple):
    """A picture that shows its tree. Marks are placed in its regions, which are costly to find a second time."""

    picture: Image.Image | bytes  # as it is sent; a scan is a JPEG
    image: Image.Image  # its pixels
    regions: Regions


def _shows(regions: Regions, tree: Tree) -> bool:
    return not regions.faults and same_rooted(regions.tree, tree)


def prove(
    picture: Image.Image | bytes,
    tree: Tree,
    also_at: Sequence[int] = (),
    is_fair: Callable[[Image.Image], bool] | None = None,
) -> Proved | None:
    """Checks that `picture` shows `tree`, as it is and as a provider may scale it. Gives None if it does not.

    Args:
        also_at: More lengths of its shorter side at which it must show the tree.
        is_fair: One more check of its pixels.
    """
    image = as_seen(picture) if isinstance(picture, bytes) else picture
    if is_fair is not None and not is_fair(image):
        return None
    for short_side in (PROVIDER_SHORT_SIDE, *also_at):
        scale = short_side / min(image.size)
        if scale < 1:
            size = round(image.width * scale), round(image.height * scale)
            if not _shows(find_regions(image.resize(size, Image.Resampling.BILINEAR)), tree):
                return None
    regions = find_regions(image)
    return Proved(picture, image, regions) if _shows(regions, tree) else None
