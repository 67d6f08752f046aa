"""Unchecked entry points to the exact coder, from the products G = DᵀD and q = Dᵀx."""

import warnings
from functools import partial
from typing import NamedTuple

import numpy as np

from sdlrepro.coding.signals import code_signals
from sdlrepro.threads import in_threads

_STEPS_PER_ATOM = 100
_LEAST_FOR_A_THREAD = 2**14  # coefficients; fewer take less time than starting it
_RIDGES = (1e-8, 1e-6, 1e-4)
_NO_HEADS = (np.zeros((1, 0, 0)), np.zeros((1, 0)), np.zeros((1, 0), dtype=np.int64))


class Codes(NamedTuple):
    """The minimisers of Eq. (5), for each sample and each label tried on it."""

    codes: np.ndarray  # (n_samples, n_labels, k) α_z
    costs: np.ndarray  # (n_samples, n_labels) S*_z/λ₀ − ‖x‖²
    pulls: np.ndarray  # (n_samples, n_labels, n_heads) −∂C_z/∂f at α_z


def solve_supervised(
    gram: np.ndarray,
    correlations: np.ndarray,
    kappa: float,
    lambda0: float,
    slopes: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    init: np.ndarray | None = None,
    positive: bool = False,
) -> Codes:
    """Minimise C_z(slopes·α + offsets) + λ₀(‖x − Dα‖² + κ‖α‖₁) for each label z, Eq. (5).

    `slopes` is (n, n_heads, k), `offsets` (n, n_heads) and `labels` (n, n_labels), where each n
    is n_samples, or 1 to share the value. One head means the logistic loss with labels 0 and 1;
    more mean the softmax loss. `positive` adds the constraint α ≥ 0.
    """
    run = partial(_run, kappa, lambda0, positive)
    results, unsolved = run(gram, correlations, slopes, offsets, labels, init)
    for ridge in _RIDGES:
        if not unsolved.any():
            break
        # Rounding has swamped the basis of a nearly singular support. A trace of ridge cures it.
        ridge = max(ridge, 100 * float(np.finfo(gram.dtype).eps))
        ridged = gram + np.diag(ridge * np.diag(gram).astype(np.float64))
        a, c, z = (part[unsolved] if len(part) > 1 else part for part in (slopes, offsets, labels))
        retried, still = run(ridged, correlations[unsolved], a, c, z)
        for whole, part in zip(results, retried, strict=True):
            whole[unsolved] = part
        unsolved[np.flatnonzero(unsolved)] = still
    if unsolved.any():
        warn_unconverged(f"The coder reached its step limit on {unsolved.sum()} signals.")
    return results


def _run(
    kappa: float,
    lambda0: float,
    positive: bool,
    gram: np.ndarray,
    correlations: np.ndarray,
    slopes: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    init: np.ndarray | None = None,
) -> tuple[Codes, np.ndarray]:
    n_samples, n_atoms = correlations.shape
    n_labels = max(labels.shape[1], 1)
    results = Codes(
        np.empty((n_samples, n_labels, n_atoms)),
        np.zeros((n_samples, n_labels)),
        np.zeros((n_samples, n_labels, slopes.shape[1])),
    )
    unsolved = np.zeros(n_samples, dtype=bool)
    code_signals(
        _doubles(gram),
        _doubles(correlations),
        float(kappa),
        float(lambda0),
        _doubles(slopes),
        _doubles(offsets),
        np.ascontiguousarray(labels, dtype=np.int64),
        np.zeros((0, n_atoms)) if init is None else _doubles(init),
        bool(positive),
        step_limit(n_atoms),
        (*results, unsolved),
    )
    return results, unsolved


def step_limit(n_atoms: int) -> int:
    return _STEPS_PER_ATOM * (n_atoms + 1)


def solve_lasso(
    gram: np.ndarray,
    correlations: np.ndarray,
    kappa: float,
    init: np.ndarray | None = None,
    positive: bool = False,
) -> Codes:
    """Minimise ‖x − Dα‖² + κ‖α‖₁, Eq. (1). The result has one label and no heads."""
    return solve_supervised(gram, correlations, kappa, 1.0, *_NO_HEADS, init, positive)


def lasso_codes(
    X: np.ndarray, atoms: np.ndarray, kappa: float, positive: bool = False, n_threads: int = 1
) -> np.ndarray:
    """The codes (n_samples, k) of Eq. (1), for signals X and atoms (k, n_features)."""
    gram, correlations = atoms @ atoms.T, X @ atoms.T

    def code(part: np.ndarray) -> np.ndarray:
        return solve_lasso(gram, part, kappa, None, positive).codes[:, 0]

    n_parts = min(n_threads, correlations.size // _LEAST_FOR_A_THREAD)
    if n_parts < 2:
        return code(correlations)
    return np.concatenate(list(in_threads(code, np.array_split(correlations, n_parts), n_parts)))


def warn_unconverged(message: str) -> None:
    # Imported here because scikit-learn takes longer to load than the coder does.
    from sklearn.exceptions import ConvergenceWarning

    warnings.warn(message, ConvergenceWarning, stacklevel=3)


def _doubles(array: np.ndarray) -> np.ndarray:
    """The one array type that the kernel is compiled for."""
    array = np.ascontiguousarray(array, dtype=np.float64)
    return array if array.flags.writeable else array.copy()
