"""What one classifier did on a test set: its predictions, its confusions and its worst mistakes."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from sdlrepro._base.files import write_text
from sdlrepro._base.spreadsheet import csv_text
from sdlrepro.benchmark.records import Score
from sdlrepro.benchmark.report.style import styled_figure

_SHEET_COLUMNS, _SHEET_ROWS = 6, 4
_LETTER = 0.085  # inches, for a wide one
_MAX_COUNTED = 20  # classes whose cells have room for a number,
_MAX_NAMED = 60  # and whose axes have room for a name


@dataclass(frozen=True)
class Outcome:
    title: str
    score: Score
    samples: np.ndarray  # (n_test, *Schema.shape)
    y: np.ndarray  # (n_test,)
    inputs: np.ndarray  # (n_test,) the file or row of each
    class_names: tuple[str, ...]

    @property
    def predicted(self) -> np.ndarray:
        predicted = self.y.copy()
        predicted[self.score.wrong] = self.score.mistaken_as
        return predicted

    @property
    def confusion(self) -> np.ndarray:
        """Counts (n_classes, n_classes), with a row for each true class."""
        counts = np.zeros((len(self.class_names),) * 2, int)
        np.add.at(counts, (self.y, self.predicted), 1)
        return counts

    def write_predictions(self, path: str) -> None:
        names = np.array(self.class_names)
        rows = zip(self.inputs, names[self.y], names[self.predicted], strict=True)
        write_text(path, csv_text([("input", "true", "predicted"), *rows]))

    def write_confusion(self, path: str) -> None:
        rows = ([name, *row] for name, row in zip(self.class_names, self.confusion, strict=True))
        write_text(path, csv_text([["true", *self.class_names], *rows]))

    def draw_confusion(self, stem: str) -> None:
        counts, n_classes = self.confusion, len(self.class_names)
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        ticks = range(0, n_classes, math.ceil(n_classes / _MAX_NAMED))
        names = [_shortened(self.class_names[tick], 20) for tick in ticks]
        is_crowded = max(map(len, names)) > 2 or n_classes > _MAX_COUNTED
        side, left = min(2 + 0.16 * n_classes, 7), 0.45 + _LETTER * max(map(len, names))
        bottom = left if is_crowded else 0.5
        width, height = left + side + 0.9, bottom + side + 0.45
        with styled_figure(stem, height, width, is_plain=True) as figure:
            ax = figure.add_axes((left / width, bottom / height, side / width, side / height))
            # A square root, or the few mistakes would not show beside the diagonal.
            shown = ax.imshow(
                shares, cmap="Blues", norm=PowerNorm(0.5, 0, 100), interpolation="none"
            )
            scale = ax.inset_axes((1 + 0.15 / side, 0.1, 0.12 / side, 0.8))
            figure.colorbar(shown, scale, label="% of the true class", ticks=[0, 5, 25, 50, 100])
            ax.set_xticks(ticks, names, rotation=90 * is_crowded)
            ax.set_yticks(ticks, names)
            ax.set(xlabel="predicted", ylabel="true")
            figure.suptitle(f"{self.title}: {self.score.error:.2f}% error", size=8, wrap=True)
            for row, column in np.argwhere(counts) if n_classes <= _MAX_COUNTED else []:
                colour = "white" if shares[row, column] > 35 else "black"
                count = counts[row, column]
                ax.text(column, row, count, ha="center", va="center", size=6, color=colour)

    def draw_mistakes(self, stem: str) -> None:
        wrong, certainty = self.score.wrong, self.score.certainty
        order = np.argsort(np.negative(certainty or [0] * len(wrong)), kind="stable")
        shown = order[: _SHEET_COLUMNS * _SHEET_ROWS]
        n_rows = math.ceil(len(shown) / _SHEET_COLUMNS)
        heading = f"{self.title}: {len(wrong):,} of {len(self.y):,} test samples are wrong."
        if wrong:
            heading += (
                " The most confident come first." if certainty else " It gives no confidence."
            )
        height = 0.45 + 1.45 * n_rows
        with styled_figure(stem, height, is_plain=True) as figure:
            figure.suptitle(heading, y=1 - 0.1 / height, size=8, wrap=True)
            if n_rows:
                figure.subplots_adjust(0.015, 0.2 / height, 0.985, 1 - 0.7 / height, 0.1, 0.53)
            for place, index in enumerate(shown, start=1):
                ax, row = figure.add_subplot(n_rows, _SHEET_COLUMNS, place), wrong[index]
                _draw_sample(ax, self.samples[row], self.samples)
                true, taken = (
                    self.class_names[c] for c in (self.y[row], self.score.mistaken_as[index])
                )
                ax.set_title(
                    f"is {_shortened(true, 17)}\ncalled {_shortened(taken, 13)}", size=6.5, y=1
                )
                ax.set_xlabel(_shortened(self.inputs[row], 22), size=5.5, labelpad=2)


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
