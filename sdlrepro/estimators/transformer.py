"""`SparseCoding`: unsupervised dictionary learning as a scikit-learn transformer."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from pydantic.dataclasses import dataclass
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import trange

from sdlrepro._base.masks import refuse_masked
from sdlrepro._base.threads import count_threads, in_threads, one_blas_thread
from sdlrepro._base.values import (
    MAX_ATOMS,
    Atoms,
    Count,
    Flag,
    NotNegative,
    Positive,
    Precision,
    precision_name,
)
from sdlrepro.coding.priors import PRIORS
from sdlrepro.coding.public import as_sparse
from sdlrepro.coding.solvers import lasso_codes, warn_unconverged
from sdlrepro.data.extremes import refuse_fill_values, refuse_lost_in_float32, refuse_loud_samples
from sdlrepro.estimators.arguments import Running, checked
from sdlrepro.estimators.blank_codes import warn_if_uncoded
from sdlrepro.estimators.fitted import Estimator
from sdlrepro.estimators.stored import Stored
from sdlrepro.learning.committee import BLOCK_ROWS
from sdlrepro.learning.dictionary import (
    BATCH_SIZE,
    improve_dictionary,
    sample_atoms,
    update_by_blocks,
    update_by_dual,
)
from sdlrepro.learning.renewal import renew_atoms

_UPDATES = {"bcd": update_by_blocks, "dual": update_by_dual}


@dataclass(frozen=True)
class CodingSettings:
    """What `SparseCoding`'s arguments may be."""

    n_components: Atoms | None
    kappa: Positive
    penalty: Literal["l1", "log", "l0"]
    norm_bound: Positive
    dictionary_update: Literal["bcd", "dual"]
    batch_size: Count
    max_iter: Count
    tol: NotNegative
    positive: Flag
    dtype: Precision
    sparse_output: Flag


class SparseCoding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Learn a dictionary that lowers the energy ‖x − Dα‖² + κ·Σ S(αⱼ), under ‖dⱼ‖² ≤ C.

    `fit` and `transform` find α with the same coder. Signals are used as given.

    Parameters
    ----------
    n_components : int or None
        k, which may exceed the number of features or of samples. None means n_features.
    kappa : float
        κ, the weight of sparsity.
    penalty : {"l1", "log", "l0"}
        S(α) = |α| (Laplace prior), log(1 + α²) (Cauchy prior), or [α ≠ 0] by matching pursuit.
    random_state : int, RandomState or None
    norm_bound : float
        C, the bound on each atom's squared norm.
    dictionary_update : {"bcd", "dual"}
        One sweep of block coordinate descent, or the exact update through the Lagrange dual.
    batch_size : int
        Samples coded between two updates of the dictionary.
    max_iter : int
        The most passes over the samples.
    tol : float
        Stop when a pass lowers the energy by less than this fraction, and so would trading the
        least needed atom for the signal that is explained worst.
    positive : bool
        Add the constraint α ≥ 0. It needs the "l1" penalty.
    dtype : {"float64", "float32"}
        The precision of the atoms, the codes and the large products. float32 is faster.
    sparse_output : bool
        Have `transform` return a scipy.sparse.csr_array.
    n_jobs : int or None
        Threads, across samples; −1 means all cores. They do not change the result. `fit` uses them
        for the "l1" penalty, where a batch is large enough to share.
    verbose : int
        Show a progress bar.

    Attributes
    ----------
    components_ : (k, n_features)
    objective_history_ : (n_iter_,)
        The mean energy in each pass.
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sdlrepro import SparseCoding
    >>> X = load_digits().data / 64
    >>> coder = SparseCoding(n_components=32, kappa=0.1, tol=0.01, random_state=0).fit(X)
    >>> codes = coder.transform(X)
    >>> codes.shape, bool((codes != 0).mean() < 0.3)
    ((1797, 32), True)
    """

    def __init__(
        self,
        n_components: int | None = None,
        kappa: float = 0.15,
        penalty: str = "l1",
        random_state: int | np.random.RandomState | None = None,
        *,
        norm_bound: float = 1.0,
        dictionary_update: str = "bcd",
        batch_size: int = BATCH_SIZE,
        max_iter: int = 300,
        tol: float = 3e-4,
        positive: bool = False,
        dtype: DTypeLike = "float64",
        sparse_output: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.kappa = kappa
        self.penalty = penalty
        self.random_state = random_state
        self.norm_bound = norm_bound
        self.dictionary_update = dictionary_update
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.tol = tol
        self.positive = positive
        self.dtype = dtype
        self.sparse_output = sparse_output
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the dictionary from X (n_samples, n_features). A failed fit changes nothing."""
        settings, running = checked(CodingSettings, self), checked(Running, self)
        if settings.positive and settings.penalty != "l1":
            raise ValueError(f"positive=True needs penalty='l1', not {settings.penalty!r}.")
        refuse_masked(X=X)
        with self._fitting() as draft:
            signals = validate_data(draft, X)
            refuse_fill_values(signals, "X")
            refuse_loud_samples(signals, "X")
            if settings.dtype == "float32":
                refuse_lost_in_float32(signals, None, "use dtype='float64'")
            signals = check_array(signals, dtype=np.dtype(settings.dtype), input_name="X")
            with one_blas_thread():
                draft._learn(signals, running)
            encode = partial(draft._encoder(), atoms=draft.components_.astype(np.float64))
            warn_if_uncoded(signals, encode, settings.kappa, settings.penalty)
        return self

    def transform(self, X: ArrayLike) -> Any:
        """The codes (n_samples, k) of least energy."""
        blocks = (codes for _, codes in self._coded_blocks(X))
        if self.sparse_output:
            return sparse.vstack(list(map(as_sparse, blocks)), "csr")
        return np.concatenate(list(blocks))

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """The signals (n_samples, n_features) that codes X (n_samples, k) describe."""
        check_is_fitted(self, "components_")
        refuse_masked(X=X)
        codes = check_array(X, accept_sparse=True)
        if codes.shape[1] != len(self.components_):
            raise ValueError(
                f"X has {codes.shape[1]} columns, but there are {len(self.components_)} atoms."
            )
        return codes @ self.components_

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The negative energy of X at its codes, as a mean over the samples."""
        blocks = [
            (self._energy(block, codes, self.components_), len(block))
            for block, codes in self._coded_blocks(X)
        ]
        energy, n_samples = np.sum(blocks, axis=0)
        return float(-energy / n_samples)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = [precision_name(self.dtype)]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _restore(self, stored: Stored) -> None:
        checked(CodingSettings, self)
        super()._restore(stored)
        self.components_ = stored.atoms("components_", None, self.n_features_in_)
        self.objective_history_ = stored.numbers("objective_history_", None, may_be_nan=True)

    def _learn(self, signals: np.ndarray, running: Running) -> None:
        n_atoms = self.n_components or signals.shape[1]
        if n_atoms > MAX_ATOMS:
            raise ValueError(
                f"n_components=None asks for {n_atoms} atoms; the limit is {MAX_ATOMS}."
            )
        rng = np.random.default_rng(running.draw_seed())
        radius = math.sqrt(self.norm_bound)
        atoms = radius * sample_atoms(signals, n_atoms, rng)
        encode, history = self._encoder(count_threads(running.n_jobs)), list[float]()
        options: Any = {"update": _UPDATES[self.dictionary_update], "batch_size": self.batch_size}
        descend = partial(improve_dictionary, atoms, signals, encode, rng, radius=radius, **options)
        steps = descend()
        for _ in trange(self.max_iter, unit="pass", disable=not self.verbose):
            one_pass = islice(steps, math.ceil(len(signals) / self.batch_size))
            history.append(sum(self._energy(*step, atoms) for step in one_pass) / len(signals))
            if len(history) > 1 and abs(history[-2] - history[-1]) <= self.tol * history[-1]:
                next(steps)  # the update from the last batch
                if not renew_atoms(atoms, signals, encode, self._energy, radius, self.tol):
                    break
                steps = descend()  # the running statistics were those of the old atoms
        else:
            warn_unconverged(f"SparseCoding reached max_iter={self.max_iter} before tol.")
            next(steps)
        self.components_, self.objective_history_ = atoms, np.array(history)
        self.n_iter_ = len(history)

    def _coded_blocks(self, X: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        check_is_fitted(self, "components_")
        refuse_masked(X=X)
        X, encode = validate_data(self, X, reset=False), self._encoder()

        def code(rows: slice) -> tuple[np.ndarray, np.ndarray]:
            block = X[rows].astype(self.components_.dtype)
            return block, encode(block, self.components_)

        return in_threads(code, gen_batches(len(X), BLOCK_ROWS), self.n_jobs)

    def _encoder(self, n_threads: int = 1) -> Callable[..., np.ndarray]:
        kappa, penalty, positive = map(
            self._arguments().__getitem__, ("kappa", "penalty", "positive")
        )

        def encode(X: np.ndarray, atoms: np.ndarray) -> np.ndarray:
            exact = np.asarray(atoms, np.float64)
            if penalty == "l1":
                codes = lasso_codes(X, atoms, kappa, positive, n_threads, gram=exact @ exact.T)
            else:
                codes = PRIORS[penalty].encode(np.asarray(X, np.float64), exact, kappa)
            return codes.astype(atoms.dtype, copy=False)

        return encode

    def _energy(self, X: np.ndarray, codes: np.ndarray, atoms: np.ndarray) -> float:
        fitted = getattr(self, "_fitted_with", None) or self.get_params()
        sparsity = PRIORS[fitted["penalty"]].cost(codes).sum(dtype=np.float64)
        return float(
            np.square(X - codes @ atoms, dtype=np.float64).sum() + fitted["kappa"] * sparsity
        )
