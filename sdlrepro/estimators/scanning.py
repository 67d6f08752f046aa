"""Classifying each window of a long recording, a few windows at a time."""

from collections.abc import Callable, Iterator
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.utils import assert_all_finite, gen_batches

from sdlrepro.data.layout import Layout, stack
from sdlrepro.estimators.shapes import series_layout

if TYPE_CHECKING:
    import pandas as pd

_VALUES_AT_ONCE = 2**20


def scan(
    recording: Any,
    step: int,
    window: int,
    fitted: Layout,
    probabilities_of: Callable[[np.ndarray], np.ndarray],
    classes: np.ndarray,
) -> "pd.DataFrame":
    """A row for each window. One that lies wholly in a gap has no label and no probabilities."""
    import pandas as pd  # slow to import

    for name, value in (("step", step), ("window", window)):
        if not isinstance(value, Integral) or isinstance(value, bool) or value < 1:
            raise ValueError(f"{name} must be a whole number above 0, not {value!r}.")
    recording = np.asanyarray(recording)
    steps = series_layout(recording.shape, fitted).arrange(recording[None])[0, 0]
    if len(steps) < window:
        raise ValueError(f"The recording has {len(steps)} steps, but a window has {window}.")
    starts = np.arange(0, len(steps) - window + 1, step)
    probabilities = np.full((len(starts), len(classes)), np.nan)
    for rows, windows in _windows(steps, step, window):
        probabilities[rows] = probabilities_of(windows)
    labels = pd.Series(classes[probabilities.argmax(axis=1)])
    if (is_blank := np.isnan(probabilities[:, 0])).any():
        labels = labels.astype(object).mask(is_blank)
    table = {"start": starts, "stop": starts + window, "label": labels}
    names = [f"p_{label}" for label in classes.tolist()]
    return pd.DataFrame(table | dict(zip(names, probabilities.T, strict=True)))


def _windows(steps: np.ndarray, step: int, window: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The windows (n, 1, window, channels) that have a value, and their numbers.

    `steps` (length, channels) is read only a stretch at a time.
    """
    n_at_once = max(_VALUES_AT_ONCE // (max(window, step) * steps.shape[1]), 1)
    for batch in gen_batches((len(steps) - window) // step + 1, n_at_once):
        stretch = stack(steps[batch.start * step : (batch.stop - 1) * step + window]).astype(float)
        assert_all_finite(stretch, allow_nan=True, input_name="recording")
        windows = sliding_window_view(stretch, window, axis=0)[::step].mT[:, None]
        if len(rows := np.flatnonzero(~np.isnan(windows).all(axis=(1, 2, 3)))):
            yield batch.start + rows, windows[rows]
