"""The parts that see a series as a sound: its spectrogram, its bands, and their envelopes."""

import numpy as np
from scipy import fft

from sdlrepro.pooled.dictionaries import Learning, Slot
from sdlrepro.pooled.encoder import ROUGH
from sdlrepro.pooled.features import Families, Pool
from sdlrepro.pooled.geometry import MAX_TAPS, Scale, Shape
from sdlrepro.pooled.settings import PooledSettings
from sdlrepro.pooled.spectrograms import Framing
from sdlrepro.pooled.views import Signal, View

_SECONDS = 0.025  # in a frame, if the rate is that of a sound
_FRAMES = 16  # of that length fit in a series, at least
_LONGEST_FRAME = 1200
_CORNER = 700  # Hz, as in the mel scale
_N_BANDS, _N_ENVELOPES = 64, 8
_ENVELOPE_FRAMES = 12  # in one frame of the spectrogram
_N_ATOMS = 64
_MATCHES = ("largest", "closest", "loudest", "loudness", "frequency")


def sound_parts(
    shape: Shape,
    groups: list[tuple[int, int]],
    rate: float | None,
    settings: PooledSettings,
    bank: str,
) -> tuple[dict[str, list[Slot]], Families]:
    """For each of the `groups` of channels. The spectrogram's dictionaries form the `bank`."""
    longest = min(shape.width // _FRAMES, _SECONDS * (rate or np.inf), _LONGEST_FRAME)
    window = fft.prev_fast_len(int(longest), real=True)
    corner = float(np.clip(_CORNER / (rate or 1), 0.01, 0.1))
    frames = Framing(round(0.4 * window), window, min(window // 3, _N_BANDS), corner)
    hop = fft.prev_fast_len(max(window // _ENVELOPE_FRAMES // 2, 4), real=True)
    envelopes = Framing(hop, 2 * hop, min(hop, _N_ENVELOPES), corner)
    learning = Learning(settings.kappa, floor_share=1, n_steps=20, tolerance=ROUGH)

    def slots(
        signal: Signal, framing: Framing, k: int, *scales: tuple[int, int, int]
    ) -> list[Slot]:
        """A scale is its taps, their spacing, and its stride."""
        views = [View(*group, signal, framing) for group in groups]
        k = settings.n_components or k
        return [
            Slot(Scale(view.shape(shape), *scale, False), view, k, learning)
            for scale in scales
            for view in views
        ]

    banks = {
        bank: slots(Signal.SPECTROGRAM, frames, _N_ATOMS, (7, 1, 2), (7, 2, 2)),
        "bands": slots(Signal.BANDS, frames, 2 * _N_ATOMS, (MAX_TAPS, 2, 1)),
        "envelopes": slots(Signal.BANDS, envelopes, _N_ATOMS, (MAX_TAPS, 4, 4)),
    }
    tilings = ["mean 8×1", "mean 8×3", "mean 2×8"] if settings.n_windows != 1 else ["mean 8×1"]
    families: Families = [(Pool(name, bank),) for name in tilings]
    families += [tuple(Pool(name, own) for name in _MATCHES) for own in ("bands", "envelopes")]
    return banks, [*families, (Pool("modulation", "envelopes"),)]
