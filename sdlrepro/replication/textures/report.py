"""Table 2, and 95% intervals on one pair of textures. Errors are in percent."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sdlrepro.benchmark.report.statistics import (
    RESAMPLES,
    Estimate,
    luck_of_seeds,
    spread,
    summarise,
)
from sdlrepro.benchmark.report.table import Table, signed, with_spread
from sdlrepro.benchmark.report.table1 import Published, agreement, solver_names
from sdlrepro.replication.records import TextureRun


def trend(sizes: Sequence[int], gains: ArrayLike) -> np.ndarray:
    """The least-squares slope of gains (n_sizes, …) against log₁₀ m."""
    return np.polyfit(np.log10(sizes), np.asarray(gains), 1)[0]


class TextureErrors:
    """Table 2's errors, resampled over spatial blocks of test patches, and widened for the seeds.

    All methods and sizes see the same resamples, so any function of them is a paired estimate.
    """

    def __init__(self, runs: list[TextureRun]) -> None:
        self.sizes = sorted({run.m for run in runs})
        self._runs = {m: [run.methods for run in runs if run.m == m] for m in self.sizes}
        self._block_sizes = np.array(runs[0].block_sizes)
        self.n_repeats = len(runs) // len(self.sizes)
        rng, n = np.random.default_rng(0), len(self._block_sizes)
        # How often each block is drawn: first each once, and then in each resample.
        self._blocks = np.vstack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n), RESAMPLES)])
        self._luck = luck_of_seeds(self.n_repeats, rng)

    def resampled(self, m: int, method: str) -> np.ndarray:
        """The mean error as measured, followed by its value in each resample."""
        wrong = np.array([run[method].wrong_by_block for run in self._runs[m]])
        shares = self._blocks @ wrong.T / np.maximum(self._blocks @ self._block_sizes, 1)[:, None]
        return 100 * (shares.mean(axis=1) + self._luck @ shares[0])

    def lead(self, m: int, winner: str, loser: str) -> np.ndarray:
        return self.resampled(m, loser) - self.resampled(m, winner)

    def gain(self, m: int) -> np.ndarray:
        """(REC BL − SDL-D BL)/REC BL in percent, as `resampled` lays it out; 0 if REC BL is."""
        rec, sdl = self.resampled(m, "REC BL"), self.resampled(m, "SDL-D BL")
        return 100 * np.divide(rec - sdl, rec, out=np.zeros_like(rec), where=rec > 0)

    def gain_trend(self) -> np.ndarray:
        """How much the gain grows with ten times the patches, fitted over all the sizes."""
        return trend(self.sizes, [self.gain(m) for m in self.sizes])

    def errors(self, m: int) -> dict[str, Estimate]:
        return {method: summarise(self.resampled(m, method)) for method in self._runs[m][0]}

    def std(self, m: int, method: str) -> float | None:
        return spread([run[method].error for run in self._runs[m]])


def table2(title: str, runs: list[TextureRun], published: Mapping[int, Published]) -> Table:
    """`runs` holds one for each training size and repeat."""
    textures, methods, ours, data = TextureErrors(runs), list(runs[0].methods), [], []
    for m in textures.sizes:
        gain, cells = summarise(textures.gain(m)), []
        for method, error in textures.errors(m).items():
            std = textures.std(m, method)
            cells.append(with_spread(error.value, std, 1))
            theirs = published.get(m, {}).get(method)
            own = gain if method == "SDL-D BL" else (None,) * 3
            data.append(
                {
                    "dataset": runs[0].label.dataset,
                    "m": m,
                    "method": method,
                    "error": error.value,
                    "std": std,
                    "gain": own[0],
                    "published": theirs,
                    "ci_low": error.low,
                    "ci_high": error.high,
                    "gain_low": own[1],
                    "gain_high": own[2],
                    "consistent": error.covers(theirs),
                }
            )
        ours.append([f"{m:,}", *cells, f"{signed(gain.value, 0)}%"])
    printed = [
        [f"published, {m:,}", *(f"{row[method]:g}" for method in methods), f"{row['gain']}%"]
        for m in textures.sizes
        if (row := published.get(m))
    ]
    seeds = f", as mean ± standard deviation over {textures.n_repeats} seeds"
    solver = solver_names([], *runs[0].solvers)
    caption = (
        f"Test error in percent on the textures {title} for m training patches"
        f"{seeds if textures.n_repeats > 1 else ''}. The gain is (REC BL − SDL-D BL)/REC BL. "
        f"SDL is trained by the {solver} solver. The CSV has intervals.{agreement(data)}"
    )
    groups = [ours, printed] if printed else [ours]
    return Table(caption, ["m", *methods, "Gain"], groups, data, "r" * (len(methods) + 2))
