"""From the windows of a scan to events: stretches of a recording that have one class."""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import ndimage

from sdlrepro.data.axes import axis_columns
from sdlrepro.estimators.labels import encode_known_labels
from sdlrepro.estimators.scanning import n_steps

if TYPE_CHECKING:
    import pandas as pd

UNKNOWN = "unknown"
_STEPS_IN_A_WINDOW = 4
_LEAST_SHARE = 0.25  # with less, windows are background, and busy only through their neighbours
_LASTING = 3  # windows' lengths, beyond which an event is the background of briefer ones


class Event(NamedTuple):
    first: int  # window
    stop: int
    number: int  # of its class
    probability: float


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
        That may be a `background` too, and a class of that name takes such stretches in.
        """
        import pandas as pd  # slow to import

        window = self.usual_length_ if window is None else n_steps("window", window)
        step = max(window // _STEPS_IN_A_WINDOW, 1) if step is None else step
        labels = np.array(list(dict.fromkeys([*self.classes_.tolist(), UNKNOWN])), object)
        named = np.array([] if background is None else background, dtype=object).ravel()
        quiet = encode_known_labels(named, labels, "background")
        windows = self._scan(recording, step, window, keys, is_for_events=True)
        shares = np.zeros((len(windows), len(labels)))
        shares[:, : len(self.classes_)] = np.nan_to_num(windows.iloc[:, 2:-2].to_numpy(float))
        shares[windows["is_far"].to_numpy() == 1] = labels == UNKNOWN
        shares[:, quiet] = 0
        found = list(_with_brief_ones(shares, window / step))
        first, stop, number, probability = np.reshape(found, (-1, 4)).T
        # A window speaks for the steps around its middle, and the outer ones for the rest.
        lefts, rights = windows[["start", "stop"]].to_numpy().T
        ends = np.r_[0, (lefts[1:] + rights[:-1]) // 2, rights[-1]]
        starts, stops = ends[first.astype(int)], ends[stop.astype(int)]
        table = {"start": starts, "stop": stops, "label": labels[number.astype(int)]}
        places = axis_columns(self.schema_, starts, stops, ends[-1])
        return pd.DataFrame(table | {"probability": probability} | places).infer_objects()


def _with_brief_ones(shares: np.ndarray, overlap: float) -> Iterator[Event]:
    """As `_merged`, whose toll would hide a brief event within a lasting one, such as in rain."""
    for event in _merged(shares, overlap):
        first, stop, number, _ = event
        if stop - first <= _LASTING * overlap:
            yield event
            continue
        others = shares[first:stop] * (np.arange(shares.shape[1]) != number)
        for brief in _merged(others, overlap, first):
            # Where the lasting event begins or ends, windows often mistake it.
            is_at_an_end = 0 < brief.first == event.first or brief.stop == stop < len(shares)
            if brief.probability > 0.5 and not is_at_an_end:
                if first < brief.first:
                    yield _plain(shares, first, brief.first, number)
                yield brief
                first = brief.stop
        if first < stop:
            yield _plain(shares, first, stop, number)


def _plain(shares: np.ndarray, first: int, stop: int, number: int) -> Event:
    return Event(first, stop, number, shares[first:stop, number].mean())


def _merged(shares: np.ndarray, overlap: float, offset: int = 0) -> Iterator[Event]:
    """From `shares` (n_windows, n_classes), which are 0 for the background.

    So many windows `overlap` each step, and the first has the number `offset`.
    """
    busy = ndimage.uniform_filter1d(shares.sum(axis=1), int(overlap / 2) // 2 * 2 + 1) > 0.5
    for [stretch] in ndimage.find_objects(ndimage.label(busy)[0]):
        own, start, first = shares[stretch], offset + stretch.start, 0
        # The windows at the ends hold only a part of an event, and often mistake it.
        depths = np.minimum(places := np.arange(1, len(own) + 1), places[::-1])
        weights = np.minimum(depths / overlap, 1) ** 2
        for number, run in groupby(_steadiest(weights[:, None] * own, overlap / 2)):
            rows = slice(first, first := first + len(list(run)))
            means = np.average(own[rows], axis=0, weights=weights[rows])
            if means.sum() > _LEAST_SHARE:
                yield Event(start + rows.start, start + rows.stop, number, means[number])


def _steadiest(shares: np.ndarray, toll: float) -> list[int]:
    """The classes with the largest sum of shares, less a `toll` for each change (Viterbi's way)."""
    totals = shares.copy()
    for index in range(1, len(totals)):
        totals[index] += np.maximum(totals[index - 1], totals[index - 1].max() - toll)
    path = [int(totals[-1].argmax())]
    for own in totals[-2::-1]:
        path.append(path[-1] if own[path[-1]] >= own.max() - toll else int(own.argmax()))
    return path[::-1]
