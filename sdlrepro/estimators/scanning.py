"""Predicting for each window of a long recording, a few windows at a time."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.ndimage import minimum_filter1d
from sklearn.utils import gen_batches
from tqdm import tqdm

from sdlrepro.data.collection import Collection
from sdlrepro.data.conforming import as_series, conform, find_gaps
from sdlrepro.data.frames import collect
from sdlrepro.data.options import Arguments
from sdlrepro.data.schema import Schema
from sdlrepro.estimators.verdicts import Verdicts

if TYPE_CHECKING:
    import pandas as pd

_VALUES_AT_ONCE = 2**20
_LONG_GAP, _SURE = 0.1, 0.9  # a share of a window, and a probability
_PATIENCE = 2  # seconds before a terminal shows the progress
_BAR = "{l_bar}{bar}| {elapsed}, {remaining} left"


def scan(
    recording: Any,
    step: int,
    window: int,
    schema: Schema,
    stated: dict[str, Any],
    verdicts_of: Callable[[Collection], Verdicts],
    n_outputs: int,
    is_for_events: bool,
) -> "pd.DataFrame":
    """Each window's `start`, `stop`, numbered outputs, `novelty` and `is_far`. In a gap, NaN.

    For events, a last window ends with the recording. And a window in which a channel breaks off
    counts only if it is sure of a class, since the gap itself would pass for something unknown.
    """
    import pandas as pd  # slow to import

    if schema.kind != "series":
        raise ValueError(f"scan needs series, but the model was fitted on {schema}.")
    step, window = n_steps("step", step), n_steps("window", window)
    keys = Arguments(**stated).over(schema.keys)
    [whole] = collect([recording], keys, schema)
    [whole] = whole.pieces()
    [steps] = as_series(whole, schema, keys)  # a memory map is not read yet
    whole = replace(whole, kind="series", channels=schema.channels)
    keys = keys.model_copy(update={"channels": []})  # they have been picked
    if schema.lengths_vary and len(steps) >= window / 2:  # it is like a short training sample
        window = min(window, len(steps))
    if len(steps) < window:
        raise ValueError(f"The recording has {len(steps)} steps, but a window has {window}.")
    starts = np.arange(0, len(steps) - window + 1, step)
    starts = np.union1d(starts, len(steps) - window) if is_for_events else starts
    is_broken, long_gap = np.zeros(len(starts), bool), max(int(_LONG_GAP * window), 2)
    outputs = np.full((len(starts), n_outputs + 2), np.nan)
    n_at_once = max(_VALUES_AT_ONCE // (window * steps.shape[1]), 1)
    batches = list(gen_batches(len(starts), n_at_once))
    for batch in tqdm(batches, "scanning", bar_format=_BAR, delay=_PATIENCE, disable=None):
        rows = np.arange(batch.start, batch.stop)
        windows = steps[starts[rows, None] + np.arange(window)]
        if (gaps := find_gaps(windows, keys)) is not None:
            breaks = minimum_filter1d(gaps, long_gap, axis=1, mode="constant").any(axis=1)
            is_broken[rows] = is_for_events & (breaks & ~gaps.all(axis=1)).any(axis=1)
            windows, rows = (part[~gaps.all(axis=(1, 2))] for part in (windows, rows))
        if len(rows):
            ids = np.array([f"the window from step {start}" for start in starts[rows]])
            part = replace(whole, samples=windows, ids=ids)
            outputs[rows] = np.column_stack(verdicts_of(conform([part], schema, keys)))
    outputs[is_broken, -1] = 0
    outputs[is_broken & (outputs[:, :-2].max(axis=1) < _SURE)] = np.nan
    columns = dict(zip([*range(n_outputs), "novelty", "is_far"], outputs.T, strict=True))
    return pd.DataFrame({"start": starts, "stop": starts + window} | columns)


def n_steps(name: str, value: Any) -> int:
    """The argument of this name, checked."""
    if not isinstance(value, Integral) or isinstance(value, bool) or value < 1:
        raise ValueError(f"{name} must be a whole number above 0, not {value!r}.")
    return int(value)


def _named(table: "pd.DataFrame", names: list[str], has_novelty: bool) -> "pd.DataFrame":
    """A `scan` as users get it."""
    table = table.drop(columns=["is_far"] if has_novelty else ["novelty", "is_far"])
    return table.rename(columns=dict(enumerate(names)))


def with_numbers(table: "pd.DataFrame", model: Any) -> "pd.DataFrame":
    names = model.target_names_.tolist()
    return _named(table, names + [f"{name}_gap_error" for name in names], model.has_novelty_)


def with_labels(table: "pd.DataFrame", model: Any, name: Callable[[Any], str]) -> "pd.DataFrame":
    """Name the probabilities of a `scan`, and put the best class before them."""
    probabilities, classes = table.iloc[:, 2:-2].to_numpy(), model.classes_
    table = _named(table, [f"p_{name(label)}" for label in classes.tolist()], model.has_novelty_)
    table.insert(2, "label", classes[probabilities.argmax(axis=1)])
    if (is_blank := np.isnan(probabilities[:, 0])).any():
        table["label"] = table["label"].astype(object).mask(is_blank)
    return table
