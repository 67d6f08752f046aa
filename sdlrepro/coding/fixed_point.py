"""Fixed-point continuation (Hale, Yin and Zhang), the paper's coder of §4.1.

It is far slower than the active-set coder, shares no code with it, and serves as its reference.
"""

import numpy as np
from scipy.special import expit

from sdlrepro._base.threads import stop_if_abandoned
from sdlrepro.coding.solvers import warn_unconverged

_MAX_ITERATIONS = 100_000
_TOLERANCE = 1e-10
_STAGE_TOLERANCE = 1e-4
_CONTINUATION = 0.25


def solve_by_continuation(
    gram: np.ndarray,
    correlations: np.ndarray,
    kappa: float,
    lambda0: float,
    slopes: np.ndarray,
    offsets: np.ndarray,
    init: np.ndarray | None,
    positive: bool,
) -> np.ndarray:
    """Minimise C(aᵀα + c) + λ₀(‖x − Dα‖² + κ‖α‖₁); slopes are (n or 1, k), offsets (n or 1,)."""

    def gradient(codes: np.ndarray) -> np.ndarray:
        pulls = expit(-np.vecdot(slopes, codes) - offsets)
        return 2 * lambda0 * (codes @ gram - correlations) - pulls[:, None] * slopes

    # ‖a‖²/4 + 2λ₀‖DᵀD‖₂ bounds the smooth part's Hessian.
    bound = np.vecdot(slopes, slopes)[:, None] / 4 + 2 * lambda0 * np.linalg.eigvalsh(gram)[-1]
    step = 1.9 / np.where(bound > 0, bound, 1.0)  # any step below 2/bound converges
    lambda1 = kappa * lambda0
    codes = np.zeros(correlations.shape) if init is None else init
    # From this penalty upwards the solution is zero.
    scale = np.abs(gradient(np.zeros_like(codes))).max() + lambda1
    penalty = max(_CONTINUATION * scale, lambda1) if init is None else lambda1
    for _ in range(_MAX_ITERATIONS):
        stop_if_abandoned()
        moved = codes - step * gradient(codes)
        moved -= np.clip(moved, -np.inf if positive else -step * penalty, step * penalty)
        progress, codes = np.abs((moved - codes) / step).max() / scale, moved
        if penalty == lambda1 and progress <= _TOLERANCE:
            return codes
        if progress <= _STAGE_TOLERANCE:
            penalty = max(_CONTINUATION * penalty, lambda1)
    warn_unconverged(f"Fixed-point continuation reached its limit of {_MAX_ITERATIONS} iterations.")
    return codes
