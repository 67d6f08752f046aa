"""Noticing a κ so large that nothing is coded."""

import warnings
from collections.abc import Callable

import numpy as np

_N_CHECKED = 256
_LEAST_CODED = 0.1  # of the signals that are not blank


def warn_if_uncoded(
    X: np.ndarray, encode: Callable[..., np.ndarray], kappa: float, penalty: str = "l1"
) -> None:
    signals = X[:: max(len(X) // _N_CHECKED, 1)]
    signals = signals[signals.any(axis=1)].astype(np.float64)
    if len(signals) and (coded := encode(signals).any(axis=1).mean()) < _LEAST_CODED:
        norm = np.median(np.linalg.norm(signals, axis=1))
        working = 0.15 * norm if penalty == "l1" else 0.01 * norm**2
        warnings.warn(
            f"kappa={kappa:g} is too large for signals of norm {norm:.2g}: {1 - coded:.0%} of the "
            f"codes are all zero. Try kappa={working:.2g}.",
            stacklevel=3,
        )
