"""Square patches of images. A patch's position is the row and column of its top-left pixel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sdlrepro.replication.records import Cutting

_BLOCK_SIDE = 64
_BLOCKS_PER_SMALL_TEXTURE = 16
_WHITENING_CUTOFF = 0.4  # cycles per pixel, as in Olshausen and Field (1997)


@dataclass(frozen=True, eq=False)
class TexturePatches:
    """Raw float32 patches (n, patch_size²), whose int64 labels (n,) alternate 0, 1, 0, 1, …

    Any prefix of a set is thus balanced, and it is uniformly drawn. Test patches overlap, so
    intervals should resample `test_blocks` (n_test,), the id of each one's spatial block.
    """

    X_train: np.ndarray
    y_train: np.ndarray
    X_val: np.ndarray
    y_val: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    test_blocks: np.ndarray


@dataclass(frozen=True, eq=False)
class _Region:
    """The patch positions `rows` × `columns` of one image, numbered row by row."""

    image: np.ndarray
    patch_size: int
    rows: np.ndarray
    columns: np.ndarray

    def __len__(self) -> int:
        return len(self.rows) * len(self.columns)

    def patches(self, positions: np.ndarray) -> np.ndarray:
        row, column = np.divmod(positions, len(self.columns))
        windows = sliding_window_view(self.image, (self.patch_size, self.patch_size))
        patches = windows[self.rows[row], self.columns[column]]
        return patches.reshape(-1, self.patch_size**2).astype(np.float32)

    def blocks(self, positions: np.ndarray) -> np.ndarray:
        """The cell of each position in an even grid over the region."""
        side = min(_BLOCK_SIDE, math.sqrt(len(self) / _BLOCKS_PER_SMALL_TEXTURE))
        side = max(side, self.patch_size)
        height, width = len(self.rows), len(self.columns)
        n_down, n_across = max(1, round(height / side)), max(1, round(width / side))
        row, column = np.divmod(positions, width)
        return (row * n_down // height) * n_across + column * n_across // width


def texture_patches(
    textures: Sequence[np.ndarray], names: Sequence[str], cutting: Cutting
) -> TexturePatches:
    """Draw three sets of patches from two (height, width) textures; no two sets share a pixel.

    The right half of each texture gives the test set. In the left half, horizontal strips that
    make up `validation_fraction` of the height give the validation set, and the rest the training
    set. No position is drawn twice, so the validation and test sets are smaller than asked if
    positions run out. `names` serve only in messages.
    """
    n_train, side, fraction = cutting.n_train, cutting.patch_size, cutting.validation_fraction
    layouts = [_regions(*named, side, fraction) for named in zip(textures, names, strict=True)]
    train, validation, test = zip(*layouts, strict=True)
    for region, name in zip(train, names, strict=True):
        if len(region) < (needed := math.ceil(n_train / 2)):
            raise ValueError(
                f"{name}: too small for {n_train:,} training patches: it must supply {needed:,} "
                f"of {side}×{side} pixels, and has room for {len(region):,}"
            )

    X_train, y_train, _ = _draw(train, n_train, seed=(cutting.train_seed, 0))
    X_val, y_val, _ = _draw(validation, cutting.n_validation, seed=(cutting.train_seed, 1))
    X_test, y_test, test_blocks = _draw(test, cutting.n_test, seed=(cutting.test_seed, 2))
    return TexturePatches(X_train, y_train, X_val, y_val, X_test, y_test, test_blocks)


def _regions(
    texture: np.ndarray, name: str, patch_size: int, validation_fraction: float
) -> tuple[_Region, _Region, _Region]:
    """The training, validation and test regions of one texture."""
    height, width = texture.shape
    if min(height, width) < 2 * patch_size:
        raise ValueError(
            f"{name}: {width}×{height} pixels is too small for patches of {patch_size}×{patch_size}"
            f"; the sets need at least {2 * patch_size}×{2 * patch_size} to stay apart"
        )

    def region(rows: np.ndarray, columns: np.ndarray) -> _Region:
        starts = (sliding_window_view(mask, patch_size).all(axis=1) for mask in (rows, columns))
        return _Region(texture, patch_size, *map(np.flatnonzero, starts))

    strips = _validation_strips(height, patch_size, validation_fraction)
    left = np.arange(width) < width // 2
    return region(~strips, left), region(strips, left), region(np.ones(height, bool), ~left)


def _validation_strips(height: int, patch_size: int, fraction: float) -> np.ndarray:
    """A mask (height,) of the validation rows. Several strips sample an uneven texture better."""
    mask = np.zeros(height, bool)
    n_rows = max(patch_size, round(fraction * height))
    for n_strips in (3, 2):
        strip, gap = n_rows // n_strips, (height - n_rows) // (n_strips + 1)
        # Each boundary costs patch_size − 1 rows of positions, too many for a thin band.
        if min(strip, gap) >= 2 * patch_size:
            for index, rows in enumerate(np.array_split(np.arange(n_rows), n_strips)):
                mask[rows + (index + 1) * gap] = True
            return mask
    mask[-n_rows:] = True
    return mask


def _draw(
    regions: Sequence[_Region], n: int, seed: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to `n` patches from the two regions in turn, with their labels and blocks."""
    n = min(n, 2 * min(map(len, regions)))
    X = np.empty((n, regions[0].patch_size ** 2), np.float32)
    y = np.arange(n, dtype=np.int64) % 2
    blocks = np.empty(n, np.int64)
    for label, region in enumerate(regions):
        # A whole permutation, so that a larger n only appends to a smaller one.
        order = np.random.default_rng([*seed, label]).permutation(len(region))
        positions = order[: np.count_nonzero(y == label)]
        X[label::2] = region.patches(positions)
        blocks[label::2] = 2 * region.blocks(positions) + label
    return X, y, np.unique(blocks, return_inverse=True)[1]


def random_patches(images: Sequence[np.ndarray], patch_size: int, n: int, seed: int) -> np.ndarray:
    """Draw float32 patches (n, patch_size²) at distinct positions, uniformly over all images."""
    regions = []
    for image in images:
        rows, columns = (np.arange(length - patch_size + 1) for length in image.shape)
        regions.append(_Region(image, patch_size, rows, columns))
    total = sum(map(len, regions))
    if n > total:
        raise ValueError(f"the images have room for {total:,} patches, not {n:,}")
    positions = np.random.default_rng(seed).choice(total, n, replace=False)
    X = np.empty((n, patch_size**2), np.float32)
    for region in regions:
        inside = (positions >= 0) & (positions < len(region))
        X[inside] = region.patches(positions[inside])
        positions -= len(region)
    return X


def whiten(image: np.ndarray) -> np.ndarray:
    """Flatten the 1/f spectrum of a photograph (height, width) by the filter f·exp(−(f/f₀)⁴).

    The result has zero mean and unit variance.
    """
    height, width = image.shape
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width))
    gain = frequency * np.exp(-((frequency / _WHITENING_CUTOFF) ** 4))
    whitened = np.fft.irfft2(np.fft.rfft2(image) * gain, s=image.shape)
    return whitened / whitened.std()
