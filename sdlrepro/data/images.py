"""Reading any image file as it looks."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, UnidentifiedImageError

from sdlrepro._base.files import describe
from sdlrepro.data.pixels import Box, Pixels, decode

MAX_PIXELS = 8192 * 8192
_STRIP_PIXELS = 2**19
_LUMA = np.array([0.299, 0.587, 0.114])
_LIGHT_INK = 0.75
_DARKEST_IN_8_BITS = 0.25


class Picture(NamedTuple):
    levels: np.ndarray  # float64 (height, width) or float32 (height, width, 3), with white at 1
    depth: int  # the count that stands for white in the file
    peak: float  # the greatest count, before any resizing


def read_grey(path: str | Path, max_pixels: int = MAX_PIXELS) -> np.ndarray:
    return read_image(path, colour=False, max_pixels=max_pixels).levels


def read_image(
    path: str | Path, colour: bool, size: Sequence[int] | None = None, max_pixels: int = MAX_PIXELS
) -> Picture:
    """Read an image, upright, and stretch it to any `size` (height, width).

    Without `colour` it becomes luma. What is transparent shows white paper, or black paper under
    ink that is all light. A file of several frames is refused.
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
            return _picture(decode(image, file, colour), colour, size)
    except UnidentifiedImageError as error:
        raise ValueError(f"{path}: damaged, or not an image that Pillow can read") from error
    # Pillow reports a broken PNG chunk as a SyntaxError, and a broken TIFF page as a TypeError.
    except (OSError, ValueError, SyntaxError, TypeError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path}: cannot read the image: {describe(error)}") from error


def as_grey(image: np.ndarray) -> np.ndarray:
    """(height, width), from that or from (height, width, 3)."""
    return image @ _LUMA if image.ndim == 3 else image


def as_colour(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 3 else np.dstack([image] * 3)


def resized(image: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """Stretched to (height, width), and smoothed where it shrinks. Channels are kept."""
    if image.shape[:2] == tuple(size):
        return image
    if image.ndim == 3:
        return np.dstack([resized(plane, size) for plane in np.moveaxis(image, 2, 0)])
    # Pillow works in float32, in which a large offset would leave nothing of the picture.
    low, high = float(image.min()), float(image.max())
    offset = low if high - low < 1e-3 * abs(low) else 0
    plane = Image.fromarray((image - np.float64(offset)).astype(np.float32))
    result = np.asarray(plane.resize((size[1], size[0]), Image.Resampling.BILINEAR))
    return result + np.float64(offset) if offset else result


def _picture(pixels: Pixels, colour: bool, size: Sequence[int] | None) -> Picture:
    width, height = pixels.size
    step, size = max(_STRIP_PIXELS // width, 1), size or (height, width)
    boxes = [(0, top, width, min(top + step, height)) for top in range(0, height, step)]
    paper, peak = _paper(pixels, boxes) if pixels.is_transparent else None, 0.0
    # Pillow too resizes the rows first, so doing that strip by strip changes nothing.
    result = np.empty((height, size[1], 3)[: 2 + colour], np.float32 if colour else np.float64)
    for box in boxes:
        levels, opacity = pixels.strip(box)
        if paper is not None and opacity is not None:
            opacity = opacity[..., None] if levels.ndim == 3 else opacity
            levels = opacity * levels + (1 - opacity) * paper
        peak = max(peak, float(levels.max()))
        levels = as_colour(levels) if colour else as_grey(levels)
        result[box[1] : box[3]] = resized(levels, (len(levels), size[1]))
    if pixels.is_rounded and peak < _DARKEST_IN_8_BITS:
        raise ValueError(
            f"only 8 of its {pixels.depth.bit_length()} bits can be read, and it is too dark for "
            "that. Save it as a PNG"
        )
    return Picture(resized(result, size), pixels.depth, round(peak * pixels.depth))


def _paper(pixels: Pixels, boxes: list[Box]) -> float | None:
    """What shows through. None for an alpha channel that nothing uses."""
    light = ink = 0.0
    opacities, colours = set[float](), set[tuple]()
    for levels, opacity in map(pixels.strip, boxes):
        assert opacity is not None
        opacities |= {opacity.min(), opacity.max()}
        if not opacity.any():
            colours |= {tuple(np.ravel(end(levels, axis=(0, 1)))) for end in (np.min, np.max)}
        light += opacity[as_grey(levels) > _LIGHT_INK].sum()
        ink += opacity.sum()
    if len(opacities) == 1:
        return 1.0 if not ink and len(colours) == 1 else None  # the first is a blank sheet
    return 0.0 if light > 0.9 * ink else 1.0
