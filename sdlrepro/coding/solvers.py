"""Unchecked entry points to the exact coder, from the products G = DᵀD and q = Dᵀx."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sdlrepro._base.threads import in_threads, interruptibly, stop_if_abandoned
from sdlrepro.coding.gaps import NO_GAPS, Masking, padded
from sdlrepro.coding.optimality import Problem, Verdict, judge
from sdlrepro.coding.signals import code_signals

_STEPS_PER_ATOM = 100
_LEAST_FOR_A_THREAD = 2**14  # coefficients; fewer take less time than starting it
_BRIEF_WORK = 2**31  # multiplications, or a few tenths of a second
_MANY_ATOMS = 2048  # from here on, to set up the kernel twice costs more than to start a thread
_RIDGES = (1e-10, 1e-8, 1e-6, 1e-4)
_PROXIMAL_STEPS = 30
_FLOAT32_RIDGE = 1e-5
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
    results, unsolved = _run(
        kappa, lambda0, positive, gram, correlations, slopes, offsets, labels, init
    )
    if not unsolved.any():
        return results
    if gram.dtype == np.float32:
        # Rounding may have left this G indefinite, and the problem without a minimum. A ridge of
        # the size of that rounding gives another G that is just as true.
        gram = gram + np.diag(_FLOAT32_RIDGE * np.diag(gram).astype(np.float64))
        a, c, z = (part[unsolved] if len(part) > 1 else part for part in (slopes, offsets, labels))
        retried = solve_supervised(
            gram, correlations[unsolved], kappa, lambda0, a, c, z, None, positive
        )
        for whole, part in zip(results, retried, strict=True):
            whole[unsolved] = part
        return results
    n_wrong = 0
    for row in np.flatnonzero(unsolved):
        a, c, own_labels = (part[row % len(part)] for part in (slopes, offsets, labels))
        verdicts = []
        for column, label in enumerate(own_labels if len(own_labels) else [-1]):
            problem = Problem(gram, correlations[row], kappa, lambda0, a, c, label, positive)
            results.codes[row, column], verdict = _rescued(problem, results.codes[row, column])
            results.costs[row, column], results.pulls[row, column], _ = verdict
            verdicts.append(verdict.is_optimal)
        n_wrong += not all(verdicts)
    if n_wrong:
        warn_unconverged(
            f"The codes of {n_wrong} signals are not optimal: the atoms that they need are too "
            "nearly dependent. Raise kappa, or remove atoms that almost repeat others."
        )
    return results


def _rescued(problem: Problem, code: np.ndarray) -> tuple[np.ndarray, Verdict]:
    """An optimal code, or else the best found, where the kernel could not confirm its own.

    Rounding has swamped the basis of a nearly singular support. A ridge cures that, but solves
    another problem. Centred on the last code, again and again, it leads to the true solution.
    """
    gram, correlation, kappa, lambda0, a, c, label, positive = problem
    if (verdict := judge(problem, code)).is_optimal:
        return code, verdict
    best = np.zeros_like(code), judge(problem, np.zeros_like(code))
    head = (a[None], c[None], np.full((1, int(len(c) > 0)), label))
    for ridge in _RIDGES:
        weights = ridge * np.diag(gram)
        ridged, code = gram + np.diag(weights), best[0]
        for _ in range(_PROXIMAL_STEPS):
            drawn = (correlation + weights * code)[None]
            code = _run(kappa, lambda0, positive, ridged, drawn, *head)[0].codes[0, 0]
            if (verdict := judge(problem, code)).is_optimal:
                return code, verdict
            if not verdict.cost < best[1].cost:
                break
            best = code, verdict
    return best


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
    masking: Masking = NO_GAPS,
) -> tuple[Codes, np.ndarray]:
    stop_if_abandoned()
    n_samples, n_atoms = correlations.shape
    n_labels = max(labels.shape[1], 1)
    results = Codes(
        np.empty((n_samples, n_labels, n_atoms)),
        np.zeros((n_samples, n_labels)),
        np.zeros((n_samples, n_labels, slopes.shape[1])),
    )
    unsolved = np.zeros(n_samples, dtype=bool)
    arguments = (
        doubles(gram),
        doubles(correlations),
        float(kappa),
        float(lambda0),
        doubles(slopes),
        doubles(offsets),
        np.ascontiguousarray(labels, dtype=np.int64),
        np.zeros((0, n_atoms)) if init is None else doubles(init),
        bool(positive),
        masking,
        step_limit(n_atoms),
        (*results, unsolved),
    )
    run_to_end(code_signals, arguments, n_samples, n_atoms)
    return results, unsolved


def run_to_end(coder: Callable[..., int], arguments: tuple, n_samples: int, n_atoms: int) -> None:
    """Call a kernel whose last arguments are `first` and `work`, like `code_signals`."""
    # Compiled code is deaf to Ctrl-C. What it cannot finish briefly, it does in another thread.
    work = np.array([0, _BRIEF_WORK if n_atoms < _MANY_ATOMS else -1])
    if (done := coder(*arguments, 0, work)) < n_samples:
        work[1] = np.iinfo(work.dtype).max
        interruptibly(lambda: coder(*arguments, done, work), stop=lambda: work.put(1, -1))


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


def solve_masked_lasso(
    gram: np.ndarray,
    atoms: np.ndarray,
    correlations: np.ndarray,
    mask: np.ndarray,
    kappa: float,
    init: np.ndarray | None = None,
    positive: bool = False,
) -> np.ndarray:
    """The codes (n_samples, k) of Eq. (1) over the features where `mask` is true.

    The correlations are those of signals that are 0 elsewhere.
    """
    masking = (np.array(mask, order="C"), padded(atoms.T), padded(gram))
    found, unsolved = _run(kappa, 1.0, positive, gram, correlations, *_NO_HEADS, init, masking)
    for row in np.flatnonzero(unsolved):  # their rescue needs the whole of their own G
        seen = doubles(atoms[:, mask[row]])
        alone = solve_lasso(seen @ seen.T, correlations[[row]], kappa, None, positive)
        found.codes[row] = alone.codes[0]
    return found.codes[:, 0]


def lasso_codes(
    X: np.ndarray,
    atoms: np.ndarray,
    kappa: float,
    positive: bool = False,
    n_threads: int = 1,
    gram: np.ndarray | None = None,
    mask: np.ndarray | None = None,
) -> np.ndarray:
    """The codes (n_samples, k) of Eq. (1), for signals X and atoms (k, n_features)."""
    gram, correlations = atoms @ atoms.T if gram is None else gram, X @ atoms.T

    def code(rows: slice) -> np.ndarray:
        if mask is None:
            return solve_lasso(gram, correlations[rows], kappa, None, positive).codes[:, 0]
        return solve_masked_lasso(
            gram, atoms, correlations[rows], mask[rows], kappa, None, positive
        )

    n_parts = min(n_threads, correlations.size // _LEAST_FOR_A_THREAD)
    if n_parts < 2:
        return code(slice(None))
    parts = [slice(len(X) * i // n_parts, len(X) * (i + 1) // n_parts) for i in range(n_parts)]
    return np.concatenate(list(in_threads(code, parts, n_parts)))


def warn_unconverged(message: str) -> None:
    # Imported here because scikit-learn takes longer to load than the coder does.
    from sklearn.exceptions import ConvergenceWarning

    warnings.warn(message, ConvergenceWarning, stacklevel=3)


def doubles(array: np.ndarray) -> np.ndarray:
    """The one array type that the kernel is compiled for."""
    array = np.ascontiguousarray(array, dtype=np.float64)
    return array if array.flags.writeable else array.copy()
