"""A photo's bytes -> upright RGB pixels, or the reason why not."""

import io
import warnings
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

register_heif_opener()

MAX_PIXELS = 120_000_000
# Pillow knows many more, and some of those hand the file to other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "HEIF", "AVIF")


class BadPhoto(Exception):
    """The message is the photo's status."""


@dataclass(frozen=True)
class Photo:
    """`scale` takes a length in `image` to one in the file, which may be larger."""

    image: Image.Image
    scale: float


def decode(content: bytes, long_side: int) -> Photo:
    """Decode at no less than `long_side`, where the photo has that much, and less than twice it."""
    if not content:
        raise BadPhoto("empty file")
    try:
        with warnings.catch_warnings(action="ignore"):
            image: Image.Image = Image.open(io.BytesIO(content), formats=_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            full_side = max(image.size)
            image.draft("RGB", _scaled(image.size, long_side / full_side))
            ImageOps.exif_transpose(image, in_place=True)
            image = _to_rgb(image)
    except UnidentifiedImageError:
        raise BadPhoto("not an image") from None
    except Image.DecompressionBombError:
        raise BadPhoto(f"more than {MAX_PIXELS // 1_000_000} megapixels") from None
    except Exception:
        # Pillow's decoders raise all kinds of errors on damaged data.
        raise BadPhoto("truncated or damaged") from None
    if (factor := max(image.size) // long_side) > 1:
        image = image.reduce(factor)
    return Photo(image, full_side / max(image.size))


def shrink(image: Image.Image, long_side: int) -> np.ndarray:
    """The pixels, scaled down to `long_side` if there are more."""
    if max(image.size) > long_side:
        image = image.resize(_scaled(image.size, long_side / max(image.size)), Image.Resampling.BILINEAR)
    return np.asarray(image)


def _scaled(size: tuple[int, int], factor: float) -> tuple[int, int]:
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        # `convert` would clip 16-bit grey to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
