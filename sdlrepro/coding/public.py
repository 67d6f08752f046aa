"""The two public coders: they check their input once, and work through it in blocks."""

from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse

from sdlrepro._base.masks import refuse_masked
from sdlrepro._base.threads import in_threads
from sdlrepro._base.values import MAX_ATOMS, precision_name
from sdlrepro.coding.fixed_point import solve_by_continuation
from sdlrepro.coding.omp import Pursuit
from sdlrepro.coding.signals import compress
from sdlrepro.coding.solvers import solve_lasso, solve_supervised

_ALGORITHMS = ("active-set", "fpc")
_BLOCK_ROWS = 512


class _Problem(NamedTuple):
    X: np.ndarray
    atoms: np.ndarray  # in the precision of the products and of the result
    gram: np.ndarray  # float64, since the solver would magnify its rounding
    start: np.ndarray | None


def sparse_code(
    X: ArrayLike,
    components: ArrayLike,
    kappa: float | None = None,
    *,
    init: ArrayLike | None = None,
    algorithm: str = "active-set",
    n_nonzero_coefs: int | None = None,
    max_error: float | None = None,
    positive: bool = False,
    dtype: DTypeLike = np.float64,
    sparse_output: bool = False,
    n_jobs: int | None = None,
) -> Any:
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
    """
    if algorithm == "omp":
        X, atoms, _, _ = _check_problem(X, components, 1, None, "fpc", dtype)
        codes = Pursuit(atoms, n_nonzero_coefs).code(X, max_error)
        return codes if sparse_output else codes.toarray()
    assert kappa is not None
    problem = _check_problem(X, components, kappa, init, algorithm, dtype)
    gram = problem.gram

    def solve(rows: slice, correlations: np.ndarray, first: np.ndarray | None) -> np.ndarray:
        if algorithm == "fpc":
            flat = (np.zeros((1, len(gram))), np.zeros(1))
            return solve_by_continuation(gram, correlations, kappa, 1.0, *flat, first, positive)
        return solve_lasso(gram, correlations, kappa, first, positive).codes[:, 0]

    return _in_blocks(problem, solve, sparse_output, n_jobs)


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
        The weight of reconstruction. The other parameters are those of `sparse_code`.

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
    problem = _check_problem(X, components, kappa, init, algorithm, dtype)
    _check_positive("lambda0", lambda0)
    n_samples, k = len(problem.X), len(problem.atoms)
    slopes = _finite("a", a, [(k,), (n_samples, k)]).reshape(-1, k)
    offsets = _finite("c", c, [(), (n_samples,)]).reshape(-1)

    def solve(rows: slice, correlations: np.ndarray, first: np.ndarray | None) -> np.ndarray:
        slope, offset = (array[rows] if len(array) > 1 else array for array in (slopes, offsets))
        terms = (problem.gram, correlations, kappa, lambda0)
        if algorithm == "fpc":
            return solve_by_continuation(*terms, slope, offset, first, positive)
        head = (slope[:, None], offset[:, None], np.ones((1, 1), dtype=int))
        return solve_supervised(*terms, *head, first, positive).codes[:, 0]

    return _in_blocks(problem, solve, sparse_output, n_jobs)


def as_sparse(codes: np.ndarray) -> sparse.csr_array:
    """The same codes (n_samples, k), without their zeros."""
    return sparse.csr_array(compress(np.asarray(codes, np.float64)), codes.shape, codes.dtype)


def _in_blocks(
    problem: _Problem, solve: Callable[..., np.ndarray], sparse_output: bool, n_jobs: int | None
) -> Any:
    """Gather the codes that `solve` finds from each block's rows, correlations and start."""
    X, atoms, _, start = problem
    dense = np.empty((0 if sparse_output else len(X), len(atoms)), atoms.dtype)

    def code(first: int) -> sparse.csr_array | None:
        rows = slice(first, first + _BLOCK_ROWS)
        with np.errstate(invalid="ignore", over="ignore"):
            correlations = X[rows].astype(atoms.dtype, copy=False) @ atoms.T
        # NaN and infinity survive the product, which is much smaller than X.
        if not np.isfinite(correlations).all():
            raise ValueError("X contains NaN, infinity, or values too large to multiply.")
        codes = solve(rows, correlations, None if start is None else start[rows])
        if sparse_output:
            return as_sparse(codes)
        dense[rows] = codes
        return None

    firsts = range(0, len(X), _BLOCK_ROWS)
    blocks = list(map(code, firsts) if n_jobs is None else in_threads(code, firsts, n_jobs))
    if sparse_output:
        return sparse.vstack(blocks or [as_sparse(dense)], "csr", atoms.dtype)
    return dense


def _check_problem(
    X: ArrayLike,
    components: ArrayLike,
    kappa: float,
    init: ArrayLike | None,
    algorithm: str,
    dtype: DTypeLike,
) -> _Problem:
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
    if (precision := precision_name(dtype)) is None:
        raise ValueError(f"dtype must be float64 or float32, not {dtype!r}.")
    start = None if init is None else _finite("init", init, [(len(X), len(atoms))])
    with np.errstate(over="ignore", invalid="ignore"):
        rounded = atoms.astype(precision, copy=False)
        atoms = np.asarray(rounded, np.float64)
        gram = atoms @ atoms.T
    if not np.isfinite(gram.diagonal()).all():
        raise ValueError("components contains values too large to multiply.")
    return _Problem(X, rounded, gram, start)


def _check_positive(name: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < np.inf):
        raise ValueError(f"{name} must be a positive, finite number, not {value!r}.")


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
