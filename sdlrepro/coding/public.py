"""The two public coders: they check their input once, and work through it in blocks."""

from collections.abc import Callable
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sdlrepro._base.masks import refuse_masked
from sdlrepro._base.values import MAX_ATOMS, precision_name
from sdlrepro.coding.blocks import NOT_FINITE, Signals, gather
from sdlrepro.coding.fixed_point import solve_by_continuation
from sdlrepro.coding.pursuit import Pursuit
from sdlrepro.coding.solvers import solve_masked_lasso, solve_supervised

_FOR_THE_LASSO = ("active-set", "fpc")
_BLOCK_ROWS = 512
_PURSUED_VALUES = 2**18  # in a block; a pursuit is so quick that smaller ones wait on Python


def sparse_code(
    X: ArrayLike,
    components: ArrayLike,
    kappa: float | None = None,
    *,
    init: ArrayLike | None = None,
    algorithm: str = "active-set",
    n_nonzero_coefs: int | None = None,
    max_error: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    positive: bool = False,
    dtype: DTypeLike = np.float64,
    sparse_output: bool = False,
    n_jobs: int | None = None,
) -> Any:
    """Minimise ‖x − Dα‖² + κ‖α‖₁ for each signal, Eq. (1), or code it by matching pursuit.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The signals, used as given. In a masked array, the masked values are missing.
    components : array of shape (k, n_features)
        The atoms. They may be repeated, dependent, zero or of any norm.
    kappa : float > 0
        Twice scikit-learn's `alpha` in `sparse_encode`, and twice SPAMS's `lambda1`. Not for "omp".
    init : array of shape (n_samples, k), optional
        Codes to start from.
    algorithm : {"active-set", "fpc", "omp"}
        The lasso by the exact compiled coder, or by the paper's fixed-point continuation (§4.1).
        Or orthogonal matching pursuit: take the atom that, at unit norm, has the largest product
        with the residual, refit all coefficients, and repeat until one of the next two is met.
    n_nonzero_coefs : int, optional
        For "omp": the most atoms in a code.
    max_error : float or array of shape (n_samples,), optional
        For "omp": stop once ‖x − Dα‖² is at most this.
    mask : bool array of shape (n_samples, n_features) or (n_features,), optional
        True where X is observed. The error counts only those values; the others may be NaN.
    positive : bool
        Add the constraint α ≥ 0.
    dtype : {float64, float32}
        The precision of the product X·Dᵀ and of the codes. float32 is faster, above all if X is
        float32 already. The solver itself always works in float64.
    sparse_output : bool
        Return only the coefficients that are not zero. The dense array is then never made.
    n_jobs : int or None
        Threads, across signals; −1 means all cores. None codes on one thread, and leaves the
        product to as many as NumPy uses.

    Returns
    -------
    codes : array, or scipy.sparse.csr_array, of shape (n_samples, k)

    Examples
    --------
    With orthonormal atoms, each coefficient shrinks towards zero by κ/2:

    >>> from sdlrepro import sparse_code
    >>> sparse_code([[3, 0.2, -1]], [[1, 0, 0], [0, 1, 0], [0, 0, 1]], kappa=1)
    array([[ 2.5,  0. , -0.5]])

    A pursuit shrinks nothing. Here it finds the right atom from two values of three:

    >>> atoms, x = [[1, 2, 3], [1, 0, 1]], [[2, 4, float("nan")]]
    >>> sparse_code(x, atoms, algorithm="omp", n_nonzero_coefs=1, mask=[True, True, False])
    array([[2., 0.]])
    """
    _check_algorithm(algorithm, (*_FOR_THE_LASSO, "omp"))
    signals, atoms = _check_problem(X, components, mask, dtype)
    if algorithm == "omp":
        _refuse_unused(algorithm, kappa=kappa, init=init, positive=positive or None)
        code = _pursuit(signals, atoms, n_nonzero_coefs, max_error)
        rows = min(max(_PURSUED_VALUES // max(atoms.shape), 256), 2048)
        return gather(code, signals, len(atoms), rows, sparse_output, n_jobs)
    _refuse_unused(algorithm, n_nonzero_coefs=n_nonzero_coefs, max_error=max_error)
    if algorithm == "fpc" and (mask is not None or np.any(signals.hidden)):
        raise ValueError("algorithm='fpc' cannot code missing values. Use the default algorithm.")
    no_head = (np.zeros((1, 0, len(atoms))), np.zeros((1, 0)), 1.0)
    code = _lasso(signals, atoms, no_head, kappa, init, algorithm, positive)
    return gather(code, signals, len(atoms), _BLOCK_ROWS, sparse_output, n_jobs)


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
    positive: bool = False,
    dtype: DTypeLike = np.float64,
    sparse_output: bool = False,
    n_jobs: int | None = None,
) -> Any:
    """Minimise log(1 + exp(−aᵀα − c)) + λ₀(‖x − Dα‖² + κ‖α‖₁) for each signal, Eq. (5).

    For label z = ±1, (a, c) is z·(w, b) in the linear model and z·(Wᵀx, b) in the bilinear one.

    Parameters
    ----------
    a : array of shape (k,) or (n_samples, k)
    c : float or array of shape (n_samples,)
    lambda0 : float > 0
        The weight of reconstruction. The other parameters are those of `sparse_code`'s lasso.

    Returns
    -------
    codes : array, or scipy.sparse.csr_array, of shape (n_samples, k)

    Examples
    --------
    The lasso code is (0.5, 0.5). The classifier pulls it along a:

    >>> from sdlrepro import supervised_code
    >>> supervised_code([[1, 1]], [[1, 0], [0, 1]], a=[1, -1], c=0, lambda0=1, kappa=1).round(2)
    array([[0.7, 0.3]])
    """
    _check_algorithm(algorithm, _FOR_THE_LASSO)
    refuse_masked(X=X)
    signals, atoms = _check_problem(X, components, None, dtype)
    n_samples, k = len(signals), len(atoms)
    slopes = _finite("a", a, [(k,), (n_samples, k)]).reshape(-1, 1, k)
    offsets = _finite("c", c, [(), (n_samples,)]).reshape(-1, 1)
    head = (slopes, offsets, _positive("lambda0", lambda0))
    code = _lasso(signals, atoms, head, kappa, init, algorithm, positive)
    return gather(code, signals, k, _BLOCK_ROWS, sparse_output, n_jobs)


def _pursuit(
    signals: Signals, atoms: np.ndarray, n_nonzero_coefs: Any, max_error: ArrayLike | None
) -> Callable[[slice], Any]:
    if n_nonzero_coefs is None and max_error is None:
        raise ValueError("algorithm='omp' needs n_nonzero_coefs, max_error or both.")
    is_count = isinstance(n_nonzero_coefs, Integral) and not isinstance(n_nonzero_coefs, bool)
    if n_nonzero_coefs is not None and not (is_count and n_nonzero_coefs >= 1):
        raise ValueError(
            f"n_nonzero_coefs must be a whole number of at least 1, not {n_nonzero_coefs!r}."
        )
    bounds = None
    if max_error is not None:
        bounds = _finite("max_error", max_error, [(), (len(signals),)])
        if (bounds < 0).any():
            raise ValueError(f"max_error must be at least 0, not {bounds.min():g}.")
        bounds = np.broadcast_to(bounds, len(signals))
    pursuit = Pursuit(atoms, n_nonzero_coefs)

    def code(rows: slice) -> Any:
        values, mask = signals.block(rows)
        return pursuit.code(values, None if bounds is None else bounds[rows], mask)

    return code


def _lasso(
    signals: Signals,
    atoms: np.ndarray,
    head: tuple[np.ndarray, np.ndarray, float],
    kappa: Any,
    init: ArrayLike | None,
    algorithm: str,
    positive: bool,
) -> Callable[[slice], np.ndarray]:
    """The coder of a block of rows. `head` is `solve_supervised`'s slopes, offsets and λ₀."""
    slopes, offsets, lambda0 = head
    exact = np.asarray(atoms, np.float64)  # the solver would magnify the rounding of a float32 G
    kappa, gram = _positive("kappa", kappa), exact @ exact.T
    start = None if init is None else _finite("init", init, [(len(signals), len(atoms))])

    def code(rows: slice) -> np.ndarray:
        values, mask = signals.block(rows)
        with np.errstate(invalid="ignore", over="ignore"):
            correlations = values @ atoms.T
        # NaN and infinity survive the product, which is much smaller than X.
        if not np.isfinite(correlations).all():
            raise ValueError(NOT_FINITE)
        first = None if start is None else start[rows]
        if mask is not None:
            return solve_masked_lasso(gram, atoms, correlations, mask, kappa, first, positive)
        a, c = (part[rows] if len(part) > 1 else part for part in (slopes, offsets))
        problem = (gram, correlations, kappa, lambda0)
        if algorithm == "fpc":  # which takes no head as a head of zeros
            return solve_by_continuation(*problem, a.sum(axis=1), c.sum(axis=1), first, positive)
        labels = np.ones((1, c.shape[1]), int)
        return solve_supervised(*problem, a, c, labels, first, positive).codes[:, 0]

    return code


def _check_problem(
    X: ArrayLike, components: ArrayLike, mask: ArrayLike | None, dtype: DTypeLike
) -> tuple[Signals, np.ndarray]:
    """The signals and the atoms, in the precision of their product and of the result."""
    if (precision := precision_name(dtype)) is None:
        raise ValueError(f"dtype must be float64 or float32, not {dtype!r}.")
    signals = Signals.of(X, mask, precision, partial(_real, "X"))
    shape, atoms = signals.shape, _finite("components", components)
    if len(shape) != 2 or atoms.ndim != 2 or atoms.size == 0 or shape[1] != atoms.shape[1]:
        raise ValueError(
            "X must have shape (n_samples, n_features) and components (k, n_features), "
            f"but their shapes are {shape} and {atoms.shape}."
        )
    if len(atoms) > MAX_ATOMS:
        raise ValueError(f"components has {len(atoms)} atoms; the limit is {MAX_ATOMS}.")
    with np.errstate(over="ignore", invalid="ignore"):
        atoms = atoms.astype(precision, copy=False)
        if not np.isfinite(np.vecdot(atoms, atoms, dtype=np.float64)).all():
            raise ValueError("components contains values too large to multiply.")
    return signals, atoms


def _check_algorithm(algorithm: str, allowed: tuple[str, ...]) -> None:
    if algorithm not in allowed:
        raise ValueError(f"algorithm must be one of {allowed}, not {algorithm!r}.")


def _refuse_unused(algorithm: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            owner = "the lasso" if algorithm == "omp" else "algorithm='omp'"
            raise ValueError(f"{name} is for {owner}, and not for algorithm={algorithm!r}.")


def _positive(name: str, value: object) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < np.inf):
        raise ValueError(f"{name} must be a positive, finite number, not {value!r}.")
    return float(value)


def _real(name: str, values: ArrayLike) -> np.ndarray:
    refuse_masked(**{name: values})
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
