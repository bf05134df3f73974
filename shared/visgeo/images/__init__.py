"""Opens pictures as a person would see them, and encodes them as providers accept them."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile

from visgeo.errors import VisgeoError, first_line
from visgeo.images import depth

MAX_PIXELS = 100_000_000
MAX_ENCODED_BYTES = 3_500_000
LONGEST_SENT_SIDE = 8000  # Anthropic refuses a longer one
IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".jfif", ".webp", ".bmp", ".gif", ".avif", ".tif", ".tiff"})

Size = tuple[int, int]
ImageSource = Image.Image | bytes | Path | str

_LARGE_PIXELS = 16_000_000
# Leaves out formats that Pillow hands to other programs, such as EPS.
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "AVIF", "TIFF", "PPM")
_TURN_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True, slots=True)
class Header:
    """What a file says of its picture, without decoding it."""

    stored_size: Size
    orientation: int
    is_deep: bool = False  # it has 16 bits or more a channel

    @property
    def size(self) -> Size:
        """Width and height of the upright picture."""
        width, height = self.stored_size
        return (height, width) if self.orientation >= 5 else (width, height)


def _too_large(size: str) -> VisgeoError:
    return VisgeoError(f"The image is {size}over the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down.")


@contextmanager
def _opened(source: ImageSource) -> Iterator[Image.Image]:
    if isinstance(source, Image.Image):
        image = source
    else:
        with _readable(), warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our own limit follows
            image = Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=_FORMATS)
    try:
        if image.width * image.height > MAX_PIXELS:
            raise _too_large(f"{image.width}×{image.height}, ")
        with _readable():
            yield image
    finally:
        if image is not source:
            image.close()


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except VisgeoError:
        raise
    except Image.DecompressionBombError:
        raise _too_large("") from None
    except Image.UnidentifiedImageError:
        raise VisgeoError("This is not an image that can be read. Save it as PNG or JPEG.") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise VisgeoError(f"The image can't be read ({first_line(error)}). Replace or remove it.") from None


def _orientation(image: Image.Image) -> int:
    # Pillow turns a TIFF by itself, and would decode a whole PNG to look for EXIF behind its pixels.
    if image.format == "TIFF" or (image.format == "PNG" and "exif" not in image.info):
        return 1
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return orientation if orientation in _TURN_UPRIGHT else 1


def _is_deep_colour(image: Image.Image) -> bool:
    """Whether `image` is a colour PNG of 16 bits, of which Pillow keeps only the high byte of each value."""
    return any(tile.args in ("RGB;16B", "RGBA;16B") for tile in getattr(image, "tile", ()))


def read_header(source: ImageSource) -> Header:
    """Reads the size, orientation and depth of a picture without decoding its pixels."""
    with _opened(source) as image:
        return Header(image.size, _orientation(image), image.mode.startswith("I") or _is_deep_colour(image))


def _colour_white(image: Image.Image) -> int:
    high_byte = max(int(np.asarray(strip)[..., :3].max()) for _, strip in depth.strips(image))
    return 2 ** depth.bits_for(256 * high_byte) - 1


def note_on_depth(source: bytes | Path) -> str | None:
    """A warning, if `source` is a file of 16 bits that uses fewer, and so is brightened."""
    with _opened(source) as image:
        if _is_deep_colour(image):
            white = _colour_white(image)
        elif image.mode.startswith("I"):
            white = round(depth.white_of(image))
        else:
            white = 255
    if not 255 < white < 65535:
        return None
    return f"the picture uses only {white.bit_length()} of its 16 bits, so it is scaled to make {white:,} white."


def _brightened(source: ImageSource, high: Image.Image) -> Image.Image:
    """A colour PNG of 16 bits, with its low bytes read too if it leaves its highest bits unused."""
    white = _colour_white(high)
    if white == 65535 or isinstance(source, Image.Image):
        return high
    with _opened(source) as low:
        assert isinstance(low, ImageFile.ImageFile)
        low.tile = [tile._replace(args=f"{low.mode};16L") for tile in low.tile]
        for (top, upper), (_, lower) in zip(depth.strips(high), depth.strips(low), strict=True):
            values = np.asarray(upper) * np.float32(256) + np.asarray(lower)
            values[..., 3:] *= white / 65535  # opacity uses all its bits
            high.paste(depth.scaled(values, white), (0, top))
    return high


def _on_white(image: Image.Image, white: float | None) -> Image.Image:
    if white is not None:
        image = depth.grey_in_eight_bits(image, white)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def as_seen(source: ImageSource) -> Image.Image:
    """The picture upright, in RGB, and on white where it is transparent."""
    with _opened(source) as image:
        orientation = _orientation(image)
        if _is_deep_colour(image):
            image = _brightened(source, image)
        white = depth.white_of(image) if image.mode.startswith(("I", "F")) else None
        if image.width * image.height <= _LARGE_PIXELS:
            seen = _on_white(image, white)
        else:
            seen = Image.new("RGB", image.size)
            for top, strip in depth.strips(image):
                seen.paste(_on_white(strip, white), (0, top))
    seen.info = {}
    if orientation > 1:
        return seen.transpose(_TURN_UPRIGHT[orientation])
    return seen


def fit_to_patches(size: Size, max_size: int, patch_size: int) -> Size:
    """The nearest size within `max_size` whose sides are multiples of `patch_size`."""
    longest = max_size // patch_size * patch_size
    scale = min(1.0, longest / max(size))
    width, height = (max(1, int(side * scale / patch_size + 0.5)) * patch_size for side in size)
    return width, height


def save_bytes(image: Image.Image, file_format: str, **settings: int | bool) -> bytes:
    """Gives the bytes of `image` as a file of `file_format`. `settings` go to Pillow's writer."""
    buffer = io.BytesIO()
    image.save(buffer, format=file_format, **settings)
    return buffer.getvalue()


def encode(image: Image.Image) -> bytes:
    """Encodes `image` as an RGB PNG or, where that is too large for some provider, as a JPEG."""
    if image.mode != "RGB":
        image = image.convert("RGB")
    encoded = save_bytes(image, "PNG", compress_level=3)
    for quality in (92, 80, 60, 40, 20):
        if len(encoded) <= MAX_ENCODED_BYTES:
            break
        encoded = save_bytes(image, "JPEG", quality=quality)
    if len(encoded) > MAX_ENCODED_BYTES:
        raise VisgeoError(f"The image takes over {MAX_ENCODED_BYTES / 1e6} MB even as a JPEG. Scale it down.")
    return encoded


def as_sent(source: bytes | Path) -> Image.Image | bytes:
    """Gives the file's own bytes if every provider would show them as we do, and else the picture `as_seen`."""
    with _opened(source) as image:
        seen = as_seen(image)  # also proves that it can be decoded
        plain = image.format in ("PNG", "JPEG") and image.mode == "RGB" and not image.has_transparency_data
        plain = plain and not getattr(image, "is_animated", False) and not image.getexif()
    if not plain:
        return seen
    encoded = source if isinstance(source, bytes) else source.read_bytes()
    if len(encoded) > MAX_ENCODED_BYTES:
        return seen
    return encoded


def to_data_url(encoded: bytes) -> str:
    """Wraps the bytes of a PNG or a JPEG in a base64 `data:` URL."""
    kind = "png" if encoded.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(encoded).decode('ascii')}"


def data_url_bytes(url: str) -> bytes:
    """Decodes the file's bytes from a base64 `data:` URL."""
    with _readable():
        return base64.b64decode(url.partition(",")[2])


def from_data_url(url: str) -> Image.Image:
    """Opens the picture in a base64 `data:` URL, as a person would see it."""
    return as_seen(data_url_bytes(url))
