"""What one column did on a test set: its predictions, their overview, and its worst mistakes."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from sdlrepro._base.files import write_text
from sdlrepro._base.spreadsheet import csv_text
from sdlrepro.benchmark.predictions import Predictions
from sdlrepro.benchmark.report.metrics import ERROR, METRICS
from sdlrepro.benchmark.report.style import BLUE, styled_figure
from sdlrepro.data.dataset import Dataset

_SHEET_COLUMNS, _SHEET_ROWS = 6, 4
_LETTER = 0.085  # inches, for a wide one
_MAX_COUNTED = 20  # classes whose cells have room for a number,
_MAX_NAMED = 60  # and whose axes have room for a name


def render_mistakes(
    data: Dataset,
    run: Predictions,
    title: str,
    overview: list[str],
    mistakes: list[str],
    listing: str | None = None,
    counts: str | None = None,
) -> None:
    """`overview` and `mistakes` are the files of two figures, and the last two are CSVs."""
    if not len(run.y):
        with styled_figure([*overview, *mistakes], 0.8) as figure:
            why = f"failed: {run.failure[:300]}" if run.failure else "has no test set."
            figure.suptitle(f"{title} {why}", size=8, wrap=True)
        for path in filter(None, (listing, counts)):
            write_text(path, "")
        return
    if listing:
        header, ends = ["input", "true", "predicted"], list[np.ndarray]()
        if run.scores is not None and not data.class_names:
            header, ends = [*header, "low", "high"], [*run.scores.T]
        columns = data.inputs[run.rows], data.named(run.y), data.named(run.predicted), *ends
        write_text(listing, csv_text([header, *zip(*columns, strict=True)]))
    if names := data.class_names:
        matrix = np.zeros((len(names),) * 2, int)  # with a row for each true class
        np.add.at(matrix, (run.y, run.predicted), 1)
        if counts:
            by_class = ([name, *row] for name, row in zip(names, matrix, strict=True))
            write_text(counts, csv_text([["true", *names], *by_class]))
        _draw_confusion(overview, f"{title}: {ERROR.of(run):.2f}% error", matrix, names)
    else:
        _draw_scatter(overview, title, run)
    _draw_mistakes(mistakes, title, run, data)


def _draw_scatter(paths: Sequence[str], title: str, run: Predictions) -> None:
    with styled_figure(paths, 4, 4, is_plain=True) as figure:
        ax, ends = figure.add_axes((0.18, 0.12, 0.76, 0.76)), [run.y.min(), run.y.max()]
        if run.scores is not None:
            low, high = run.scores.T
            ax.vlines(run.y, low, high, BLUE, linewidth=0.6, alpha=0.3, label="90% interval")
            ax.legend(loc="upper left", frameon=False)
        ax.plot(ends, ends, color="grey", linewidth=0.5)
        ax.scatter(run.y, run.predicted, 8, BLUE, zorder=2)
        ax.set(xlabel="true", ylabel="predicted")
        ax.locator_params(nbins=6)
        rmse, r2 = METRICS["rmse"].of(run), METRICS["r2"].of(run)
        figure.suptitle(f"{title}: RMSE {rmse:.3g}, R² {r2:.3f}", size=8, wrap=True)


def _draw_confusion(
    paths: Sequence[str], title: str, counts: np.ndarray, classes: Sequence[str]
) -> None:
    n_classes = len(classes)
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ticks = range(0, n_classes, math.ceil(n_classes / _MAX_NAMED))
    names = [_shortened(classes[tick], 20) for tick in ticks]
    is_crowded = max(map(len, names)) > 2 or n_classes > _MAX_COUNTED
    side, left = min(2 + 0.16 * n_classes, 7), 0.45 + _LETTER * max(map(len, names))
    bottom = left if is_crowded else 0.5
    width, height = left + side + 0.9, bottom + side + 0.45
    with styled_figure(paths, height, width, is_plain=True) as figure:
        ax = figure.add_axes((left / width, bottom / height, side / width, side / height))
        # A square root, or the few mistakes would not show beside the diagonal.
        shown = ax.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 100), interpolation="none")
        scale = ax.inset_axes((1 + 0.15 / side, 0.1, 0.12 / side, 0.8))
        figure.colorbar(shown, scale, label="% of the true class", ticks=[0, 5, 25, 50, 100])
        ax.set_xticks(ticks, names, rotation=90 * is_crowded)
        ax.set_yticks(ticks, names)
        ax.set(xlabel="predicted", ylabel="true")
        figure.suptitle(title, size=8, wrap=True)
        for row, column in np.argwhere(counts) if n_classes <= _MAX_COUNTED else []:
            colour = "white" if shares[row, column] > 35 else "black"
            count = counts[row, column]
            ax.text(column, row, count, ha="center", va="center", size=6, color=colour)


def _draw_mistakes(paths: Sequence[str], title: str, run: Predictions, data: Dataset) -> None:
    wrong = np.flatnonzero(run.predicted != run.y)
    heading = f"{title}: {len(wrong):,} of {len(run.y):,} test samples are wrong."
    if not data.class_names:
        wrong = np.argsort(-abs(run.predicted - run.y), kind="stable")
        heading = f"{title}: the largest errors among {len(run.y):,} test samples."
    elif len(wrong) and run.scores is not None and np.isfinite(run.scores[wrong]).all():
        second, best = np.sort(run.scores[wrong])[:, -2:].T
        wrong = wrong[np.argsort(-best if run.are_probabilities else second - best, kind="stable")]
        heading += " The most confident come first."
    elif len(wrong):
        heading += " It gives no confidence."
    shown, form = (
        wrong[: _SHEET_COLUMNS * _SHEET_ROWS],
        "" if data.class_names else number_format(run),
    )
    samples = data.schema.standardised(data.samples[run.rows]).padded()
    n_rows = math.ceil(len(shown) / _SHEET_COLUMNS)
    height = 0.45 + 1.45 * n_rows
    with styled_figure(paths, height, is_plain=True) as figure:
        figure.suptitle(heading, y=1 - 0.1 / height, size=8, wrap=True)
        if n_rows:
            figure.subplots_adjust(0.015, 0.2 / height, 0.985, 1 - 0.7 / height, 0.1, 0.53)
        for place, row in enumerate(shown, start=1):
            ax = figure.add_subplot(n_rows, _SHEET_COLUMNS, place)
            _draw_sample(ax, samples[row], samples)
            true, taken = (f"{data.named(y[row]):{form}}" for y in (run.y, run.predicted))
            ax.set_title(
                f"is {_shortened(true, 17)}\ncalled {_shortened(taken, 13)}", size=6.5, y=1
            )
            ax.set_xlabel(_shortened(data.inputs[run.rows[row]], 22), size=5.5, labelpad=2)


def number_format(run: Predictions) -> str:
    """With enough digits to show the errors, at any offset of the targets."""
    ratio = abs(run.y).max() / (METRICS["rmse"].of(run) or np.inf)
    return f".{min(2 + math.ceil(math.log10(max(ratio, 10))), 9)}g"


def _draw_sample(ax: Axes, sample: np.ndarray, every: np.ndarray) -> None:
    if sample.ndim < 3:
        channels = sample.reshape(len(sample), -1)
        # Channels may differ in unit, so each fills a lane of its own.
        lowest, highest = np.fmin.reduce(channels), np.fmax.reduce(channels)
        lanes = (channels - lowest) / np.where(highest > lowest, highest - lowest, 1)
        ax.plot(lanes - 1.1 * np.arange(len(lowest)), linewidth=0.5)
    else:
        low, high = np.nanmin(every), np.nanmax(every)
        levels = (sample - low) / (high - low or 1)
        picture = levels if levels.shape[2] == 3 else levels.mean(axis=2)
        ax.imshow(picture, cmap="gray", vmin=0, vmax=1, interpolation="nearest")
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, linewidth=0.3)


def _shortened(name: str, length: int) -> str:
    """Without its middle, since names often differ only at the end."""
    head = length // 3
    return name if len(name) <= length else f"{name[:head]}…{name[head + 1 - length :]}"
