"""Long recordings cut into windows, and how splits keep the windows of one recording together."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sdlrepro.data.collection import Collection, series_lengths, stacked
from sdlrepro.data.options import Duration
from sdlrepro.data.splits import group_copies

log = logging.getLogger(__name__)

_N_STRETCHES = 12  # of a class's only recording: enough for folds, with few seams between them


def cut(source: object, series: Collection, window: Duration) -> Collection:
    """Windows side by side, in order of time. A series that is shorter than one stays whole.

    A window is in its recording's group, and a recording without one is a group itself.
    """
    length, windows, rows, ids = window.steps(source, series.rate), [], [], []
    for row, x in enumerate(series.samples):
        for start in range(0, max(len(x) - length, 0) + 1, length):
            if n_steps := series_lengths(x[None, start : start + length])[0]:  # or all is a gap
                windows.append(x[start : start + n_steps])
                ids.append(series.ids[row] + f"[{start}:{start + n_steps}]" * (len(x) > length))
                rows.append(row)
    if not windows:
        raise ValueError(f"{source}: every window lies in a gap.")
    # Copies must share a group, so one silent window in each would tie all recordings together.
    firsts = np.unique(group_copies(windows), return_index=True)[1]
    if n_copies := len(windows) - len(firsts):
        log.warning("%s: left out %d windows that are copies of others.", source, n_copies)
    labels = replace(series, samples=series.ids)[np.array(rows)[firsts]]
    return replace(
        labels,
        samples=stacked([windows[n] for n in firsts]),
        ids=np.array(ids)[firsts],
        recordings=labels.ids,
        groups=labels.ids if labels.groups is None else labels.groups,
        padded_length=0,
    )


def parted_in_time(samples: Collection, groups: np.ndarray) -> np.ndarray:
    """Numbered groups (n,), where a class's only recording has become several stretches.

    A group that holds other recordings too stays whole.
    """
    if samples.recordings is None or samples.targets is None:
        return groups
    groups = groups.copy()
    for label in np.unique(samples.targets):
        rows = np.flatnonzero(samples.targets == label)
        is_one_group = np.array_equal(rows, np.flatnonzero(groups == groups[rows[0]]))
        if is_one_group and len(set(samples.recordings[rows])) == 1:
            groups[rows] = groups.max() + 1 + np.arange(len(rows)) * _N_STRETCHES // len(rows)
    return groups


def ends_held_out(samples: Collection, held: np.ndarray) -> np.ndarray:
    """The mask (n,), where a parted recording gives as many stretches, but its last ones."""
    if samples.recordings is None or (groups := samples.groups) is None:
        return held
    held = held.copy()
    for name in np.intersect1d(samples.recordings[held], samples.recordings[~held]):
        own = samples.recordings == name
        n_held = len(np.unique(groups[own & held]))
        held[own] = np.isin(groups[own], np.unique(groups[own])[-n_held:])
    return held


def shared_recordings(train: Collection, test: Collection) -> list[str]:
    """Those that have windows on both sides."""
    if train.recordings is None or test.recordings is None:
        return []
    return np.intersect1d(train.recordings, test.recordings).tolist()


def lone_note(recordings: Sequence[str], title: str = "this source") -> str:
    """What a reader of a score must know about recordings that are split in time."""
    if not recordings:
        return ""
    names = ", ".join(recordings[:3]) + ", …" * (len(recordings) > 3)
    return (
        f" In {title}, a class's only recording ({names}) is split in time, so the score is for "
        "that recording alone, and may not hold for another."
    )
