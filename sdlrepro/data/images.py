"""Reading any image file as it looks."""

import logging
import re
import sys
import warnings
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from sdlrepro._base.files import describe

log = logging.getLogger(__name__)

MAX_PIXELS = 8192 * 8192
_LUMA = np.array([0.299, 0.587, 0.114])
_LIGHT_INK = 0.75
_WHITE_IS_ZERO = 0  # a value of TIFF's PhotometricInterpretation
_SEPARATE_PLANES = 2  # and one of its PlanarConfiguration
_NATIVE_ORDER = "L" if sys.byteorder == "little" else "B"


def read_grey(path: str | Path, max_pixels: int = MAX_PIXELS) -> np.ndarray:
    return read_image(path, colour=False, max_pixels=max_pixels)


def read_image(path: str | Path, colour: bool, max_pixels: int = MAX_PIXELS) -> np.ndarray:
    """Read an image, upright, as float64 (height, width) or (height, width, 3), with white at 1.

    Without `colour` it becomes luma. What is transparent shows white paper, or black paper under
    ink that is all light. A file of several frames gives its first, with a warning.
    """
    try:
        with (
            # Our own limit is lower than the one of which Pillow warns.
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            # Given a path, Pillow maps raw TIFFs into memory, which garbles the rotated ones.
            Path(path).open("rb") as file,
        ):
            image = Image.open(file)
            if image.width * image.height > max_pixels:
                raise ValueError(
                    f"{image.width}×{image.height} pixels; the limit is {max_pixels:,}"
                )
            if getattr(image, "is_animated", False) and image.format != "MPO":  # a photo's preview
                log.warning("%s has several frames, and only the first is read.", path)
            levels = _on_paper(*_levels_and_opacity(image, file, colour))
    except UnidentifiedImageError as error:
        raise ValueError(f"{path}: damaged, or not an image in a known format") from error
    # Pillow reports a broken PNG chunk as a SyntaxError.
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path}: cannot read the image: {describe(error)}") from error
    return as_colour(levels) if colour else as_grey(levels)


def as_grey(image: np.ndarray) -> np.ndarray:
    """(height, width), from that or from (height, width, 3)."""
    return image @ _LUMA if image.ndim == 3 else image


def as_colour(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 3 else np.dstack([image] * 3)


def resized(image: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """Stretched to (height, width), and smoothed where it shrinks. Channels are kept."""
    if image.shape[:2] == size[:2]:
        return image
    if image.ndim == 3:
        return np.dstack([resized(plane, size) for plane in np.moveaxis(image, 2, 0)])
    plane = Image.fromarray(image.astype(np.float32))
    return np.asarray(plane.resize((size[1], size[0]), Image.Resampling.BILINEAR))


def _levels_and_opacity(
    image: Any, file: BinaryIO, colour: bool
) -> tuple[np.ndarray, np.ndarray | None]:
    # Loading forgets how the pixels were stored.
    storage, tags = str([tile.args for tile in image.tile]), dict(getattr(image, "tag_v2", {}))
    bits = max(tags.get(ExifTags.Base.BitsPerSample, [8]))
    is_deep = bits > 8 or re.search(r";16[BLN]|'RGB', 65535", storage)  # the last is a PPM
    ImageOps.exif_transpose(image, in_place=True)
    key = image.info.get("transparency")
    if image.mode.startswith(("I", "F")):  # convert("L") would clip these at 255
        values, white = np.asarray(image), 1 if image.mode == "F" else 4095 if bits == 12 else 65535
        if not ((values >= 0) & (values <= white)).all():
            raise ValueError(f"its values must lie in [0, {white}]; save it with 8 or 16 bits")
        levels = values.astype(np.float64) / white
        # Pillow inverts such a file only if it has 8 bits or fewer.
        is_inverted = tags.get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO
        return 1 - levels if is_inverted else levels, None if key is None else 1.0 * (values != key)
    if bits > 8 and tags.get(ExifTags.Base.PlanarConfiguration) == _SEPARATE_PLANES:
        raise ValueError("Pillow garbles colour planes of 16 bits. Save it with them interleaved")
    if re.search(r"'RGB[AX]?;16[BLN]'", storage):
        values = 256.0 * np.asarray(image) + _low_bytes(file)
        if image.mode == "RGBA":
            return values[..., :3] / 65535, values[..., 3] / 65535
        return values[..., :3] / 65535, None if key is None else 1.0 * (values != key).any(axis=2)

    opacity = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        opacity = np.asarray(image.getchannel("A")) / 255
    levels = np.asarray(image.convert("RGB" if colour else "L")) / 255
    if is_deep and 0 < levels.max() < 0.25:
        raise ValueError(
            "only 8 of its 16 bits can be read, and it is too dark for that. "
            "Save it as a grey or RGB PNG"
        )
    return levels, opacity


def _low_bytes(file: BinaryIO) -> np.ndarray:
    """Of 16-bit colour Pillow keeps the high bytes. Told the wrong byte order, it keeps the low."""

    def swapped(storage: str) -> str:
        return storage[:-1] + ("B" if storage.replace("N", _NATIVE_ORDER)[-1] == "L" else "L")

    image: Any = Image.open(file)
    for index, tile in enumerate(image.tile):
        args = tile.args
        args = swapped(args) if isinstance(args, str) else (swapped(args[0]), *args[1:])
        image.tile[index] = tile._replace(args=args)
    return np.asarray(ImageOps.exif_transpose(image))


def _on_paper(levels: np.ndarray, opacity: np.ndarray | None) -> np.ndarray:
    if opacity is not None and not opacity.any() and (levels == levels[0, 0]).all():
        return np.ones_like(levels)  # a blank sheet
    if opacity is None or np.ptp(opacity) == 0:  # an alpha channel that nothing uses
        return levels
    is_light = np.average(as_grey(levels) > _LIGHT_INK, weights=opacity) > 0.9
    opacity = opacity[..., None] if levels.ndim == 3 else opacity
    return opacity * levels + (1 - opacity) * (0.0 if is_light else 1.0)
