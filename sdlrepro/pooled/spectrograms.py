"""Short-time spectra of series. Frequencies are in cycles per step, so no rate is needed."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft, sparse

from sdlrepro.coding.compiler import kernel

FLOOR = 1e-6  # of the largest power in a sample: what is 60 dB below that counts as silence
_HIGHEST = 0.45  # above this frequency, resampling or a recorder's filter decides what is left
_VALUES_AT_ONCE = 2**16  # of the frames, so that they stay in the cache


class Framing(NamedTuple):
    """Frame f stands for the steps from f·hop to (f + 1)·hop, and its window is centred on them."""

    hop: int = 1
    window: int = 1
    n_bands: int = 1
    corner: float = 1  # bands are about equally wide below this frequency, and grow above it

    def count(self, n_steps: int) -> int:
        return max(n_steps // self.hop, 1)

    @property
    def edges(self) -> np.ndarray:
        """(n_bands + 1,): the frequencies at which one band gives way to the next."""
        places = (np.arange(self.n_bands + 1) + 0.5) / (self.n_bands + 1)
        return self.corner * np.expm1(places * np.log1p(_HIGHEST / self.corner))

    def means(self, values: np.ndarray) -> np.ndarray:
        """Of each frame's own steps, from (n, 1, n_steps, channels)."""
        n, _, n_steps, n_channels = values.shape
        kept = values[:, :, : self.count(n_steps) * self.hop]
        frames = kept.reshape(n, 1, self.count(n_steps), -1, n_channels)
        return np.einsum("nhfsc->nhfc", frames) / frames.shape[3]

    def powers(self, values: np.ndarray) -> np.ndarray:
        """From (n, n_steps, channels) to (n, bands, frames): all channels', from FLOOR to 1."""
        (n, n_steps, n_channels), (hop, window, n_bands, corner) = values.shape, self
        n_frames, taper = self.count(n_steps), np.hanning(window + 2)[1:-1].astype(values.dtype)
        lines, powers = np.ascontiguousarray(values.mT), np.zeros((n, n_frames, n_bands), "f")
        step = max(_VALUES_AT_ONCE // (n * n_channels * window), 16)
        for first in range(0, n_frames, step):
            starts = np.arange(first, min(first + step, n_frames)) * hop - (window - hop) // 2
            spectra = fft.rfft(_tapered(lines, starts, taper))
            powers[:, first : first + step] = in_bands(spectra, window, n_bands, corner).sum(axis=1)
        powers *= 1 / powers.max(axis=(1, 2), keepdims=True).clip(1e-20)
        return np.add(powers.mT, FLOOR, order="C")


def in_bands(spectra: np.ndarray, window: int, n_bands: int, corner: float) -> np.ndarray:
    """From spectra (…, window // 2 + 1) to their mean power in each band, (…, n_bands)."""
    filters, rows = _triangles(window, n_bands, corner), spectra.reshape(-1, spectra.shape[-1])
    means = _filtered(rows, filters.data, filters.indices, filters.indptr)
    return means.reshape(*spectra.shape[:-1], n_bands)


@kernel
def _tapered(lines: np.ndarray, starts: np.ndarray, taper: np.ndarray) -> np.ndarray:
    """The frames (n, channels, len(starts), window). Beyond a line's ends there are zeros."""
    frames = np.zeros((*lines.shape[:2], len(starts), len(taper)), lines.dtype)
    for sample, channel in np.ndindex(lines.shape[:2]):
        for frame, start in enumerate(starts):
            skipped, values = max(-start, 0), lines[sample, channel, max(start, 0) :]
            own, weights = frames[sample, channel, frame, skipped:], taper[skipped:]
            for step in range(min(len(own), len(values))):
                own[step] = values[step] * weights[step]
    return frames


@kernel
def _filtered(
    spectra: np.ndarray, weights: np.ndarray, bins: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """The powers times a sparse matrix, each of whose rows has adjacent bins."""
    means = np.empty((len(spectra), len(starts) - 1), np.float32)
    powers = np.empty(spectra.shape[1], np.float32)
    for row in range(len(spectra)):
        for place in range(len(powers)):
            powers[place] = spectra[row, place].real ** 2 + spectra[row, place].imag ** 2
        for band in range(len(starts) - 1):
            own, near = weights[starts[band] : starts[band + 1]], powers[bins[starts[band]] :]
            mean = np.float32(0)
            for place in range(len(own)):
                mean += own[place] * near[place]
            means[row, band] = mean
    return means


@lru_cache(64)
def _triangles(window: int, n_bands: int, corner: float) -> sparse.csr_array:
    """On a mel-like scale. Each sums to 1, and none is empty."""
    places = np.log1p(fft.rfftfreq(window) / corner)
    centres = np.linspace(0, np.log1p(_HIGHEST / corner), n_bands + 2)[1:-1, None]
    widths = np.maximum(centres[0], np.gradient(places))
    filters = np.maximum(1 - abs(places - centres) / widths, 0)
    return sparse.csr_array(filters / filters.sum(axis=1, keepdims=True), dtype=np.float32)
