"""Short-time spectra of series. Frequencies are in cycles per step, so no rate is needed."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, sparse
from sklearn.utils import gen_batches

FLOOR = 1e-6  # of the largest power in a sample: what is 60 dB below that counts as silence
_HIGHEST = 0.45  # above this frequency, resampling or a recorder's filter decides what is left
_VALUES_AT_ONCE = 2**18  # of the frames, so that they stay in the cache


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
        (n, n_steps, _), (hop, window, n_bands, corner) = values.shape, self
        n_frames, taper = self.count(n_steps), np.hanning(window + 2)[1:-1].astype(np.float32)
        padded = np.pad(values.mT, [(0, 0), (0, 0), ((window - hop) // 2, window)])
        frames = sliding_window_view(padded, window, 2)[:, :, ::hop][:, :, :n_frames]
        powers = np.empty((n, n_bands, n_frames), values.dtype)
        step = max(_VALUES_AT_ONCE // frames[:, :, 0].size, 16)
        for own in gen_batches(n_frames, step):
            spectra = abs(fft.rfft(frames[:, :, own] * taper)) ** 2
            powers[..., own] = in_bands(spectra, window, n_bands, corner).sum(axis=1).mT
        return powers / powers.max(axis=(1, 2), keepdims=True).clip(1e-20) + FLOOR


def in_bands(spectra: np.ndarray, window: int, n_bands: int, corner: float) -> np.ndarray:
    """From powers (…, window // 2 + 1) to their means in each band, (…, n_bands)."""
    means = _triangles(window, n_bands, corner) @ spectra.reshape(-1, spectra.shape[-1]).T
    return means.T.reshape(*spectra.shape[:-1], n_bands)


@lru_cache(64)
def _triangles(window: int, n_bands: int, corner: float) -> sparse.csr_array:
    """On a mel-like scale. Each sums to 1, and none is empty."""
    places = np.log1p(fft.rfftfreq(window) / corner)
    centres = np.linspace(0, np.log1p(_HIGHEST / corner), n_bands + 2)[1:-1, None]
    widths = np.maximum(centres[0], np.gradient(places))
    filters = np.maximum(1 - abs(places - centres) / widths, 0)
    return sparse.csr_array(filters / filters.sum(axis=1, keepdims=True), dtype=np.float32)
