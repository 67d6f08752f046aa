"""A sound's spectrogram, on which matches are framed. A `framing` is a model's `framing_`."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle

from sdlrepro.data.collection import Rate

_STRIP = 0.08  # of the height, shows the evidence
_HEADROOM = 0.13  # for the legend
_FREQUENCIES = np.outer(10.0 ** np.arange(-6, 9), [1, 2, 5]).ravel()


def draw_spectrogram(
    ax: Axes,
    series: np.ndarray,
    framing: Any,
    rate: Rate | None,
    evidence: np.ndarray,
    colours: dict,
) -> AxesImage:
    """Of a series (length, channels). The coordinates are steps, and bands from 0 to 1."""
    [powers] = framing.powers(np.nan_to_num(series - np.nanmean(series, axis=0))[None])
    right, per_step = powers.shape[1] * framing.hop, rate.value if rate else 1
    ax.imshow(np.log(powers), "gray_r", aspect="auto", origin="lower", extent=(0, right, 0, 1))
    shown = ax.imshow(
        evidence[None], aspect="auto", extent=(0, len(evidence), -_STRIP, 0), **colours
    )
    edges = framing.edges * per_step
    ticks = _FREQUENCIES[(edges[len(edges) // 10] < _FREQUENCIES) & (edges[-1] > _FREQUENCIES)]
    ax.set_yticks(_heights(ticks, edges), [f"{tick:g}" for tick in ticks])
    unit = "Hz" if rate and rate.is_hertz else "frequency" if rate else "cycles per step"
    ax.set(xlabel="step", ylabel=unit, xlim=(0, len(series)), ylim=(-_STRIP, 1 + _HEADROOM))
    return shown


def frame_band(ax: Axes, framing: Any, rate: Rate | None, match: Any, colour: str) -> None:
    """A match in the waveform has no band, and takes the whole height."""
    edges = framing.edges * (rate.value if rate else 1)
    low, high = _heights(np.nan_to_num([match.band_low, match.band_high], nan=np.inf), edges)
    low, name = low if low < high else 0, f"atom {match.atom}, size {match.size}"
    sides = match.stop - match.start, high - low
    ax.add_patch(Rectangle((match.start, low), *sides, fill=False, color=colour, lw=2, label=name))


def _heights(frequencies: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.interp(frequencies, edges, np.linspace(0, 1, len(edges)))
