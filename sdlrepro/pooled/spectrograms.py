"""Short-time spectra of series. Frequencies are in cycles per step, so no rate is needed."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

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
        kept = values[:, 0, : self.count(n_steps) * self.hop]
        return np.einsum("nfsc->nfc", kept.reshape(n, self.count(n_steps), -1, n_channels))[
            :, None
        ] / min(self.hop, n_steps)

    def powers(self, values: np.ndarray) -> np.ndarray:
        """From (n, n_steps, channels) to (n, frames, bands): all channels', from FLOOR to 1."""
        (n, n_steps, _), size = values.shape, fft.next_fast_len(self.window, real=True)
        n_frames, taper = self.count(n_steps), np.hanning(self.window + 2)[1:-1].astype(np.float32)
        padded = np.pad(values.mT, [(0, 0), (0, 0), ((self.window - self.hop) // 2, self.window)])
        frames = sliding_window_view(padded, self.window, 2)[:, :, :: self.hop][:, :, :n_frames]
        powers = np.empty((n, n_frames, self.n_bands), values.dtype)
        bands = band_filters(size, self.n_bands, self.corner).repeat(2, axis=0)
        step = max(_VALUES_AT_ONCE // frames[:, :, 0].size, 16)
        for first in range(0, n_frames, step):
            parts = fft.rfft(frames[:, :, first : first + step] * taper, size).view(values.dtype)
            powers[:, first : first + step] = (np.square(parts, out=parts) @ bands).sum(axis=1)
        return powers / powers.max(axis=(1, 2), keepdims=True).clip(1e-20) + FLOOR


@lru_cache(64)
def band_filters(size: int, n_bands: int, corner: float) -> np.ndarray:
    """Triangles (size // 2 + 1, n_bands) on a mel-like scale. Each sums to 1, and none is empty."""
    places = np.log1p(fft.rfftfreq(size) / corner)
    centres = np.linspace(0, np.log1p(_HIGHEST / corner), n_bands + 2)[1:-1]
    widths = np.maximum(centres[0], np.gradient(places))[:, None]
    filters = np.maximum(1 - abs(places[:, None] - centres) / widths, 0)
    return (filters / filters.sum(axis=0)).astype(np.float32)
