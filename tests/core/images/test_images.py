import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.support import data
from visgeo import images


def saved(image, file_format="PNG", **settings):
    buffer = io.BytesIO()
    image.save(buffer, file_format, **settings)
    return buffer.getvalue()


def palette_image():
    image = Image.new("P", (4, 4), 1)
    image.putpalette([0, 0, 0, 200, 10, 10])
    return image


@pytest.mark.parametrize(
    ("encoded", "colour"),
    [
        (saved(Image.new("RGBA", (4, 4), (0, 0, 0, 0))), (255, 255, 255)),
        (saved(Image.new("LA", (4, 4), (0, 128))), (127, 127, 127)),
        (saved(Image.new("RGB", (4, 4), "black"), transparency=(0, 0, 0)), (255, 255, 255)),
        (saved(palette_image()), (200, 10, 10)),
        (saved(palette_image(), transparency=1), (255, 255, 255)),
        (saved(Image.new("1", (4, 4), 1)), (255, 255, 255)),
        (saved(Image.fromarray(np.full((4, 4), 32896, np.uint16))), (128, 128, 128)),
        (saved(Image.new("F", (4, 4), 0.5), "TIFF"), (128, 128, 128)),
        (saved(Image.new("CMYK", (4, 4), (255, 0, 0, 0)), "JPEG"), (0, 255, 255)),
    ],
    ids=["rgba", "la", "colour key", "palette", "clear palette", "1-bit", "16-bit", "float", "cmyk"],
)
def test_every_mode_comes_out_as_seen(encoded, colour):
    for image in (images.as_seen(encoded), images.as_sent(encoded)):
        assert image.mode == "RGB" and image.getpixel((1, 1)) == pytest.approx(colour, abs=2)


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_once(orientation, file_format):
    image = Image.new("RGB", (32, 16), "white")
    image.paste("black", (0, 0, 8, 8))
    encoded = saved(image, file_format, exif=data.exif_with(orientation))
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(encoded))).convert("RGB")
    seen = images.as_seen(encoded)
    assert seen.tobytes() == expected.tobytes() == images.as_seen(seen).tobytes()
    assert images.read_header(encoded).size == seen.size == expected.size


def test_a_plain_file_is_sent_as_it_is():
    encoded = saved(Image.new("RGB", (8, 8)), "JPEG")
    assert images.as_sent(encoded) is encoded


def test_an_image_too_large_for_png_becomes_a_jpeg():
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (1200, 1200, 3), dtype=np.uint8))
    encoded = images.encode(noise)
    assert len(encoded) <= 3_500_000 and images.to_data_url(encoded).startswith("data:image/jpeg")


@pytest.mark.parametrize("side", [10_001, 14_000])
def test_over_100_megapixels_is_refused(side):
    with pytest.raises(ValueError, match="100 megapixels"):
        images.read_header(b"P4 %d %d " % (side, side))


@pytest.mark.parametrize("encoded", [b"", b"not an image", saved(Image.effect_noise((64, 64), 50))[:500]])
def test_broken_images_get_a_clear_error(encoded):
    with pytest.raises(ValueError, match="be read"):
        images.as_seen(encoded)


@pytest.mark.parametrize(
    ("size", "max_size", "patch", "expected"),
    [
        ((1920, 636), 640, 32, (640, 224)),
        ((1920, 636), 640, 28, (616, 196)),
        ((100, 50), 640, 32, (96, 64)),
        ((10, 5000), 640, 32, (32, 640)),
        ((640, 480), 640, 32, (640, 480)),
    ],
)
def test_smart_resize(size, max_size, patch, expected):
    assert images.fit_to_patches(size, max_size, patch) == expected
