"""Getting from Pillow the numbers that an image file stores, where it would hand over others."""

import json
import math
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps

Box = tuple[int, int, int, int]

_TAGS = ExifTags.Base
_WHITE_IS_ZERO = 0  # a value of TIFF's PhotometricInterpretation
_SEPARATE_PLANES = 2  # one of its PlanarConfiguration
_SIGNED = 2  # and one of its SampleFormat
_METAMORPH_PLANES, _VOLUME_DEPTH = 33629, 32997  # TIFF tags
_NATIVE_ORDER = "L" if sys.byteorder == "little" else "B"
# libtiff hands over native numbers, which Pillow would swap once more.
_FROM_LIBTIFF = {
    **dict.fromkeys(["I;16S", "I;16BS"], "I;16NS"),
    **dict.fromkeys(["I;32S", "I;32BS"], "I;32NS"),
    **dict.fromkeys(["F;32F", "F;32BF"], "F;32NF"),
}


class Pixels(NamedTuple):
    """An upright image, which is converted a strip at a time to spare memory."""

    size: tuple[int, int]  # (width, height)
    depth: int  # the count that stands for white
    # A box's levels (height, width) or (height, width, 3), and its opacity. Both are 0 to 1.
    strip: Callable[[Box], tuple[np.ndarray, np.ndarray | None]]
    is_transparent: bool
    is_rounded: bool = False  # whether Pillow gives only the upper 8 bits


def decode(image: Any, file: BinaryIO, colour: bool) -> Pixels:
    _check_one_frame(image)
    _check_line_ends(image, file)
    # Loading forgets how the pixels were stored.
    storage, tags = _storage(image), dict(getattr(image, "tag_v2", {}))
    depth, key = _depth(image, file), image.info.get("transparency")
    is_inverted = tags.get(_TAGS.PhotometricInterpretation) == _WHITE_IS_ZERO
    if tags.get(_TAGS.PlanarConfiguration) == _SEPARATE_PLANES and (
        depth != 255 or is_inverted or "a" in storage or 1 in tags.get(_TAGS.ExtraSamples, ())
    ):
        raise ValueError("Pillow garbles such planes, as of 16 bits. Save it with them interleaved")
    if image.mode.startswith(("I", "F")):  # convert("L") would clip these at 255
        if image.tile and image.tile[0][0] == "libtiff":
            _store_as(image, lambda storage: _FROM_LIBTIFF.get(storage, storage))
        # Pillow stretches these formats to 16 bits.
        white = 65535 if image.format in ("PPM", "JPEG2000") and image.mode != "F" else depth
        return _deep_grey(_upright(image), depth, white, is_inverted, key)
    if image.format == "JPEG2000" and depth > 255:
        raise ValueError("Pillow garbles JPEG 2000 with channels of over 8 bits. Save it as a PNG")
    if storage == "LA;16B":
        _store_as(image, lambda _: "RGBA")  # the high and the low byte of grey, then of alpha
        halves = _upright(image)
        return _deep(halves.size, lambda box: _crop(halves, box).view(">u2"), True, None)
    if re.fullmatch(r"RGB[AX]?;16[BLN]", storage):
        # Pillow keeps the high bytes. Told the wrong byte order, it keeps the low.
        high, low = _upright(image), Image.open(file)
        order = "B" if storage.replace("N", _NATIVE_ORDER)[-1] == "L" else "L"
        _store_as(low, lambda storage: storage[:-1] + order)
        low = _upright(low)
        return _deep(
            high.size, lambda box: 256.0 * _crop(high, box) + _crop(low, box), "A" in storage, key
        )
    if key is not None and image.mode == "L" and depth < 255:  # Pillow stretches all but the key
        image.info["transparency"] = key * 255 // depth if key <= depth else key
    image = _upright(image)
    if _SIGNED in tags.get(_TAGS.SampleFormat, ()) and image.getextrema()[1] > 127:
        raise ValueError("its values must lie in [0, 127]; save it without a sign")
    return _shallow(image, depth, colour)


def _shallow(image: Any, depth: int, colour: bool) -> Pixels:
    def strip(box: Box) -> tuple[np.ndarray, np.ndarray | None]:
        part, opacity = image.crop(box), None
        if image.has_transparency_data:
            part = (part.convert("LA") if part.mode == "La" else part).convert("RGBA")
            opacity = np.asarray(part.getchannel("A")) / 255
        if part.mode == "LAB":
            part = part.convert("RGB")
        return np.asarray(part.convert("RGB" if colour else "L")) / 255, opacity

    return Pixels(image.size, depth, strip, image.has_transparency_data, depth > 255)


def _deep_grey(image: Any, depth: int, white: int, is_inverted: bool, key: Any) -> Pixels:
    def strip(box: Box) -> tuple[np.ndarray, np.ndarray | None]:
        values = _crop(image, box)
        if not ((values >= 0) & (values <= white)).all():
            raise ValueError(f"its values must lie in [0, {white}]; save it with 8 or 16 bits")
        levels = values.astype(np.float64) / white
        # Pillow inverts such a file only if it has 8 bits or fewer.
        return 1 - levels if is_inverted else levels, None if key is None else 1.0 * (values != key)

    return Pixels(image.size, depth, strip, key is not None)


def _deep(
    size: tuple[int, int], counts: Callable[[Box], np.ndarray], has_alpha: bool, key: Any
) -> Pixels:
    def strip(box: Box) -> tuple[np.ndarray, np.ndarray | None]:
        values = counts(box)
        if has_alpha:
            levels = values[..., 0] if values.shape[2] == 2 else values[..., :3]
            return levels / 65535, values[..., -1] / 65535
        return values[..., :3] / 65535, None if key is None else 1.0 * (values != key).any(axis=2)

    return Pixels(size, 65535, strip, has_alpha or key is not None)


def _depth(image: Any, file: BinaryIO) -> int:
    storage = _storage(image)
    if image.mode in ("1", "F"):
        return 1
    if image.format == "PPM" and image.tile[0][0] != "raw":
        return image.tile[0][3][1]
    if image.format in ("JPEG2000", "AVIF"):  # Pillow does not say
        file.seek(0)
        head = file.read(2**16)
        if found := re.search(rb"(?s)\xff\x4f\xff\x51.{38}(.)", head):  # the SIZ marker
            return 2 ** min(found[1][0] % 128 + 1, 16) - 1
        if (found := re.search(rb"(?s)av1C..(.)", head)) and found[1][0] & 0x40:
            return 4095 if found[1][0] & 0x20 else 1023
    if packed := re.match(r"[LI];([24]|12)", storage):
        return 2 ** int(packed[1]) - 1
    is_deep = re.search(";16[BLN]", storage) or image.mode.startswith("I")
    bits = max(getattr(image, "tag_v2", {}).get(_TAGS.BitsPerSample, [8]))
    return 65535 if is_deep or bits > 8 else 255


def _check_line_ends(image: Any, file: BinaryIO) -> None:
    """Pillow would take each added byte for a pixel, and so shift all that follow."""
    if image.format == "PPM" and image.tile[0][0] != "ppm_plain":
        file.seek(0)
        head = file.read(image.tile[0][2] + 1)
        if head[2:4] == head[-2:] == b"\r\n":
            raise ValueError("it has Windows line ends, so it was damaged by being copied as text")


def _check_one_frame(image: Any) -> None:
    n_frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)  # a photo's preview
    if image.format == "TIFF":
        n_frames = _frames_of_tiff(image)
    if n_frames > 1:
        raise ValueError(f"it is a stack of {n_frames} frames. Save each as a file of its own")


def _frames_of_tiff(image: Any) -> int:
    """Previews do not count. Microscopes' programs may store many frames behind one directory."""
    pages = []
    for page in range(image.n_frames):
        image.seek(page)
        pages += [page] * (not image.tag_v2.get(_TAGS.NewSubfileType, 0) & 1)
    image.seek(pages[0] if pages else 0)
    tags, text = image.tag_v2, str(image.tag_v2.get(_TAGS.ImageDescription, ""))
    counts = [len(pages), tags.get(_VOLUME_DEPTH, 1), np.size(tags.get(_METAMORPH_PLANES, 1))]
    if text.startswith("ImageJ="):
        counts += map(int, re.findall(r"(?m)^images=(\d+)", text))
    with suppress(ValueError, KeyError, TypeError):  # what tifffile writes
        if (described := json.loads(text))["truncated"]:
            per_frame = image.width * image.height * tags.get(_TAGS.SamplesPerPixel, 1)
            counts.append(math.prod(described["shape"]) // per_frame)
    return max(counts)


def _storage(image: Any) -> str:
    """Pillow's name for the layout of the bytes in the file."""
    args = image.tile[0][3] if image.tile else None
    first = args[0] if isinstance(args, tuple) and args else args
    return first if isinstance(first, str) else ""


def _store_as(image: Any, change: Callable[[str], str]) -> None:
    for index, tile in enumerate(image.tile):
        args = (
            change(tile.args)
            if isinstance(tile.args, str)
            else (change(tile.args[0]), *tile.args[1:])
        )
        image.tile[index] = tile._replace(args=args)


def _upright(image: Any) -> Any:
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _crop(image: Any, box: Box) -> np.ndarray:
    return np.asarray(image.crop(box))
