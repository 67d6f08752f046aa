"""Reading any image file as grey levels."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from sdlrepro._files import describe

MAX_PIXELS = 8192 * 8192


def read_grey(path: str | Path, max_pixels: int = MAX_PIXELS) -> np.ndarray:
    """Read an image, upright, as float64 (height, width) in [0, 1], with black at 0.

    Colour becomes luma, and a file of several frames gives its first. Transparency is ignored,
    unless the colour is uniform: the picture is then the ink's opacity, on black or white paper.
    """
    try:
        with (
            # Our own limit is lower than the one of which Pillow warns.
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            # Given a path, Pillow maps raw TIFFs into memory, which garbles the rotated ones.
            Path(path).open("rb") as file,
            Image.open(file) as image,
        ):
            if image.width * image.height > max_pixels:
                raise ValueError(
                    f"{image.width}×{image.height} pixels; the limit is {max_pixels:,}"
                )
            ImageOps.exif_transpose(image, in_place=True)
            return _grey_levels(image)
    except UnidentifiedImageError as error:
        raise ValueError(f"{path}: damaged, or not an image in a known format") from error
    # Pillow reports a broken PNG chunk as a SyntaxError.
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path}: cannot read the image: {describe(error)}") from error


def _grey_levels(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        # convert("L") would clip these modes at 255.
        white = 1 if image.mode == "F" else 65535
        levels = np.asarray(image, dtype=np.float64) / white
        if not ((levels >= 0) & (levels <= 1)).all():
            raise ValueError(f"its values must lie in [0, {white}]; save it with 8 or 16 bits")
        return levels
    if not image.has_transparency_data:
        return np.asarray(image.convert("L")) / 255
    luma, alpha = (np.asarray(band) / 255 for band in image.convert("RGBA").convert("LA").split())
    if np.ptp(luma) > 0 or np.ptp(alpha) == 0:
        return luma
    paper = float(luma.flat[0] < 0.5)
    return alpha * luma + (1 - alpha) * paper
