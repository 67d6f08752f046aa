"""From the windows of a scan to events: stretches of a recording that have one class."""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import ndimage

from sdlrepro.data.axes import axis_columns
from sdlrepro.estimators.labels import encode_known_labels

if TYPE_CHECKING:
    import pandas as pd

UNKNOWN = "unknown"
_STEPS_IN_A_WINDOW = 4


class EventFinder:
    """For a classifier that has `_scan`."""

    def events(
        self: Any,
        recording: Any,
        background: object = None,
        *,
        step: int | None = None,
        window: int | None = None,
        **keys: Any,
    ) -> "pd.DataFrame":
        """What happens when in one long series, which may be a memory map.

        `background` is the class that is no event, or a list of such. Each row has `start`, `stop`,
        `label` and its `probability`, and if the rate is known, `axis_start` and `axis_stop` in
        seconds. The ends are good to about half a `window`, which is as in `scan`. Without a
        `step`, each window starts a quarter of its length after the last. A stretch that is
        unlike all the training samples is "unknown", with the share of its windows that were so.
        """
        import pandas as pd  # slow to import

        window = self.usual_length_ if window is None else window
        step = max(window // _STEPS_IN_A_WINDOW, 1) if step is None else step
        named = np.array([] if background is None else background, dtype=object).ravel()
        quiet = encode_known_labels(named, self.classes_, "background")
        windows = self._scan(recording, step, window, keys)
        shares = np.nan_to_num(windows.iloc[:, 2:-2].to_numpy(float))
        shares[:, quiet] = 0
        is_far = windows["is_far"].to_numpy() == 1
        shares = np.c_[shares * ~is_far[:, None], is_far]
        found = list(_merged(shares, window / step))
        first, stop, number, probability = np.reshape(found, (-1, 4)).T
        # A window speaks for the steps around its middle, and the outer ones for the rest.
        ends = np.r_[0, windows["start"][1:] + (window - step) // 2, windows["stop"].iloc[-1]]
        starts, stops = ends[first.astype(int)], ends[stop.astype(int)]
        labels = np.array([*self.classes_.tolist(), UNKNOWN], object)[number.astype(int)]
        table = {"start": starts, "stop": stops, "label": labels}
        places = axis_columns(self.schema_, starts, stops, ends[-1])
        return pd.DataFrame(table | {"probability": probability} | places).infer_objects()


def _merged(shares: np.ndarray, overlap: float) -> Iterator[tuple[int, int, int, float]]:
    """Each event's first window, the one after its last, its class and that one's probability.

    `shares` (n_windows, n_classes) are 0 for the background. So many windows `overlap` each step.
    """
    busy = ndimage.uniform_filter1d(shares.sum(axis=1), int(overlap / 2) // 2 * 2 + 1) > 0.5
    for [stretch] in ndimage.find_objects(ndimage.label(busy)[0]):
        own, first = shares[stretch], 0
        # The windows at the ends hold only a part of an event, and often mistake it.
        depths = np.minimum(places := np.arange(1, len(own) + 1), places[::-1])
        weights = np.minimum(depths / overlap, 1) ** 2
        for number, run in groupby(_steadiest(weights[:, None] * own, overlap / 2)):
            rows = slice(first, first := first + len(list(run)))
            probability = np.average(own[rows, number], weights=weights[rows])
            yield stretch.start + rows.start, stretch.start + rows.stop, number, probability


def _steadiest(shares: np.ndarray, toll: float) -> list[int]:
    """The classes with the largest sum of shares, less a `toll` for each change (Viterbi's way)."""
    totals = shares.copy()
    for index in range(1, len(totals)):
        totals[index] += np.maximum(totals[index - 1], totals[index - 1].max() - toll)
    path = [int(totals[-1].argmax())]
    for own in totals[-2::-1]:
        path.append(path[-1] if own[path[-1]] >= own.max() - toll else int(own.argmax()))
    return path[::-1]
