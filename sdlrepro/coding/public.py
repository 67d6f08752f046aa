"""The two public coders: they check their input once, and work through it in blocks."""

from collections.abc import Iterator
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from sdlrepro.coding.fixed_point import solve_by_continuation
from sdlrepro.coding.solvers import solve_lasso, solve_supervised
from sdlrepro.values import MAX_ATOMS

_ALGORITHMS = ("active-set", "fpc")
_BLOCK_ROWS = 1024


def sparse_code(
    X: ArrayLike,
    components: ArrayLike,
    kappa: float,
    *,
    init: ArrayLike | None = None,
    algorithm: str = "active-set",
) -> np.ndarray:
    """Minimise ‖x − Dα‖² + κ‖α‖₁ for each signal, Eq. (1).

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The signals, used as given.
    components : array of shape (k, n_features)
        The atoms. They may be repeated, dependent, zero or of any norm.
    kappa : float > 0
        Twice scikit-learn's `alpha` in `sparse_encode`, and twice SPAMS's `lambda1`.
    init : array of shape (n_samples, k), optional
        Codes to start from.
    algorithm : {"active-set", "fpc"}
        The exact compiled coder, or the paper's fixed-point continuation (§4.1).

    Returns
    -------
    codes : float64 array of shape (n_samples, k)

    Examples
    --------
    With orthonormal atoms, each coefficient shrinks towards zero by κ/2:

    >>> from sdlrepro import sparse_code
    >>> sparse_code([[3, 0.2, -1]], [[1, 0, 0], [0, 1, 0], [0, 0, 1]], kappa=1)
    array([[ 2.5,  0. , -0.5]])
    """
    X, atoms, start = _check_problem(X, components, kappa, init, algorithm)
    gram, codes = atoms @ atoms.T, np.empty((len(X), len(atoms)))
    for rows, correlations, first in _blocks(X, atoms, start):
        if algorithm == "fpc":
            flat = np.zeros((1, len(atoms)))
            codes[rows] = solve_by_continuation(
                gram, correlations, kappa, 1.0, flat, np.zeros(1), first
            )
        else:
            codes[rows] = solve_lasso(gram, correlations, kappa, first).codes[:, 0]
    return codes


def supervised_code(
    X: ArrayLike,
    components: ArrayLike,
    a: ArrayLike,
    c: ArrayLike,
    *,
    lambda0: float,
    kappa: float,
    init: ArrayLike | None = None,
    algorithm: str = "active-set",
) -> np.ndarray:
    """Minimise log(1 + exp(−aᵀα − c)) + λ₀(‖x − Dα‖² + κ‖α‖₁) for each signal, Eq. (5).

    For label z = ±1, (a, c) is z·(w, b) in the linear model and z·(Wᵀx, b) in the bilinear one.

    Parameters
    ----------
    a : array of shape (k,) or (n_samples, k)
    c : float or array of shape (n_samples,)
    lambda0 : float > 0
        The weight of reconstruction. The other parameters are those of `sparse_code`.

    Returns
    -------
    codes : float64 array of shape (n_samples, k)

    Examples
    --------
    The lasso code is (0.5, 0.5). The classifier pulls it along a:

    >>> from sdlrepro import supervised_code
    >>> supervised_code([[1, 1]], [[1, 0], [0, 1]], a=[1, -1], c=0, lambda0=1, kappa=1).round(2)
    array([[0.7, 0.3]])
    """
    X, atoms, start = _check_problem(X, components, kappa, init, algorithm)
    _check_positive("lambda0", lambda0)
    n_samples, k = len(X), len(atoms)
    slopes = _finite("a", a, [(k,), (n_samples, k)]).reshape(-1, k)
    offsets = _finite("c", c, [(), (n_samples,)]).reshape(-1)
    gram, codes, label = atoms @ atoms.T, np.empty((n_samples, k)), np.ones((1, 1), dtype=int)
    for rows, correlations, first in _blocks(X, atoms, start):
        slope, offset = (array[rows] if len(array) > 1 else array for array in (slopes, offsets))
        problem = (gram, correlations, kappa, lambda0)
        if algorithm == "fpc":
            codes[rows] = solve_by_continuation(*problem, slope, offset, first)
        else:
            solved = solve_supervised(*problem, slope[:, None], offset[:, None], label, first)
            codes[rows] = solved.codes[:, 0]
    return codes


def _blocks(
    X: np.ndarray, atoms: np.ndarray, start: np.ndarray | None
) -> Iterator[tuple[slice, np.ndarray, np.ndarray | None]]:
    """Each block's rows, its correlations with the atoms, and its starting codes."""
    for first in range(0, len(X), _BLOCK_ROWS):
        rows = slice(first, first + _BLOCK_ROWS)
        with np.errstate(invalid="ignore", over="ignore"):
            correlations = X[rows] @ atoms.T
        # NaN and infinity survive the product, which is much smaller than X.
        if not np.isfinite(correlations).all():
            raise ValueError("X contains NaN, infinity, or values too large to multiply.")
        yield rows, correlations, None if start is None else start[rows]


def _check_problem(
    X: ArrayLike, components: ArrayLike, kappa: float, init: ArrayLike | None, algorithm: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    X, atoms = _real("X", X), _finite("components", components)
    if X.ndim != 2 or atoms.ndim != 2 or atoms.size == 0 or X.shape[1] != atoms.shape[1]:
        raise ValueError(
            "X must have shape (n_samples, n_features) and components (k, n_features), "
            f"but their shapes are {X.shape} and {atoms.shape}."
        )
    if len(atoms) > MAX_ATOMS:
        raise ValueError(f"components has {len(atoms)} atoms; the limit is {MAX_ATOMS}.")
    _check_positive("kappa", kappa)
    if algorithm not in _ALGORITHMS:
        raise ValueError(f"algorithm must be one of {_ALGORITHMS}, not {algorithm!r}.")
    return X, atoms, None if init is None else _finite("init", init, [(len(X), len(atoms))])


def _check_positive(name: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < np.inf):
        raise ValueError(f"{name} must be a positive, finite number, not {value!r}.")


def _real(name: str, values: ArrayLike) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be a dense array of real numbers, not of {array.dtype}.")
    return array.astype(np.float64) if array.dtype.itemsize > 8 else array


def _finite(
    name: str, values: ArrayLike, shapes: list[tuple[int, ...]] | None = None
) -> np.ndarray:
    array = np.asarray(_real(name, values), dtype=np.float64)
    if shapes is not None and array.shape not in shapes:
        allowed = " or ".join(map(str, shapes))
        raise ValueError(f"{name} must have shape {allowed}, not {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity.")
    return array
