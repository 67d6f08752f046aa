"""Noticing that nearly nothing is coded."""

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
        if working < kappa / 2:
            cause = f"kappa={kappa:g} is too large for signals of norm {norm:.2g}"
            advice = f"Try kappa={working:.2g}."
        else:
            cause = "The atoms are too unlike the signals"
            advice = f"Use more atoms or steps, or try kappa={kappa / 4:.2g}."
        warnings.warn(f"{cause}: {1 - coded:.0%} of the codes are all zero. {advice}", stacklevel=3)
