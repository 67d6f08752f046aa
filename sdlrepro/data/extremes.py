"""Training samples whose values span more than a model can learn from."""

from collections.abc import Iterator

import numpy as np

from sdlrepro.data.preprocessing import preprocess

_FEW = 3  # values or samples that stand apart; more are taken for a part of the data
_LEAST_FILL = 999  # the usual ones begin at −999
_FILL_GAP = 1000
_LOUD_GAP = 100  # from about here on, one sample outweighs hundreds of others
_LEAST_SPREAD = 1e-3  # of the norm; products of closer signals differ by float32's rounding
_NO_SPREAD = 1e-15  # the signals are equal but for float64's rounding
_LEAST_NORM = 1e-30
_BLOCK_VALUES = 2**18


def refuse_fill_values(X: np.ndarray, name: str) -> None:
    """Raise ValueError if a value in X (n_samples, …) is far beyond all but a few others."""
    peak = _peak_below(X, np.inf)
    for _ in range(_FEW):
        if peak < _LEAST_FILL:
            return
        if 0 < _FILL_GAP * (rest := _peak_below(X, peak)) <= peak:
            row = next(row for row, sample in enumerate(X) if _sizes(sample).max() >= peak)
            place = [row, *np.argwhere(_sizes(X[row]) >= peak)[0].tolist()]
            raise ValueError(
                f"{name}{place} is {X[tuple(place)]:.3g}, while ordinary values reach only "
                f"{rest:.3g} in size. If it marks a missing value, replace it or leave that "
                "sample out."
            )
        peak = rest


def refuse_loud_samples(X: np.ndarray, name: str) -> None:
    """Raise ValueError if a few rows of X would drown the others, unless rows are normalised."""
    peaks = np.concatenate([_sizes(block).max(axis=1) for block in _blocks(X)])
    loudest = np.sort(peaks[peaks > 0])[::-1]
    for n_loud in range(1, min(_FEW, len(loudest) // 4) + 1):
        if loudest[n_loud - 1] / _LOUD_GAP >= loudest[n_loud]:
            raise ValueError(
                f"{name}[{peaks.argmax()}] reaches {loudest[0]:.3g} in size, and ordinary samples "
                f"only {loudest[n_loud]:.3g}, so it would drown them. If it holds a fill value or "
                "is in another unit, mend it or leave it out. Otherwise normalise the samples."
            )


def refuse_lost_in_float32(X: np.ndarray, how: str | None, remedy: str) -> None:
    """Raise ValueError if the rows of X, preprocessed `how`, differ too little for float32."""

    def exact(rows: np.ndarray) -> np.ndarray:
        return preprocess(rows, how, np.float64) if how else rows.astype(np.float64)

    first = exact(X[:1])
    sums, squares = np.zeros(X.shape[1]), 0.0
    for block in _blocks(X):
        steps = exact(block) - first  # so that the squares do not cancel
        sums, squares = sums + steps.sum(axis=0), squares + np.vdot(steps, steps)
    spread = max(float(squares / len(X) - sums @ sums / len(X) ** 2), 0.0) ** 0.5
    norm = np.linalg.norm(first + sums / len(X))
    if 0 < norm + spread < _LEAST_NORM:
        raise ValueError(f"The samples are too small for float32. Scale them up, or {remedy}.")
    if _NO_SPREAD * norm < spread < _LEAST_SPREAD * norm:
        raise ValueError(
            f"The samples differ by only {spread / norm:.1g} of their size: they lie on an offset "
            f"so large that float32 would lose them. Subtract their mean, or {remedy}."
        )


def _peak_below(X: np.ndarray, limit: float) -> float:
    return max(float(s.max(initial=0, where=s < limit)) for s in map(_sizes, _blocks(X)))


def _sizes(X: np.ndarray) -> np.ndarray:
    return np.abs(X.astype(np.float64))


def _blocks(X: np.ndarray) -> Iterator[np.ndarray]:
    n_rows = max(_BLOCK_VALUES // X[0].size, 1)
    return (X[first : first + n_rows] for first in range(0, len(X), n_rows))
