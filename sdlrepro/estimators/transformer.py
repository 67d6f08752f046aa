"""`SparseCoding`: unsupervised dictionary learning as a scikit-learn transformer."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic.dataclasses import dataclass
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import trange

from sdlrepro.coding.priors import PRIORS
from sdlrepro.coding.solvers import warn_unconverged
from sdlrepro.estimators.arguments import Running, checked
from sdlrepro.learning.committee import BLOCK_ROWS
from sdlrepro.learning.dictionary import (
    BATCH_SIZE,
    improve_dictionary,
    sample_atoms,
    update_by_blocks,
    update_by_dual,
)
from sdlrepro.learning.training import thread_pools
from sdlrepro.values import MAX_ATOMS, Atoms, Count, NotNegative, Positive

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


class SparseCoding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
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
        Stop when a pass lowers the energy by less than this fraction.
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
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the dictionary from X (n_samples, n_features)."""
        checked(CodingSettings, self)
        signals = validate_data(self, X, dtype=np.float64)
        n_atoms = self.n_components or signals.shape[1]
        if n_atoms > MAX_ATOMS:
            raise ValueError(
                f"n_components=None asks for {n_atoms} atoms; the limit is {MAX_ATOMS}."
            )
        rng = np.random.default_rng(checked(Running, self).draw_seed())
        radius = math.sqrt(self.norm_bound)
        atoms = radius * sample_atoms(signals, n_atoms, rng)
        steps = improve_dictionary(
            atoms,
            signals,
            self._encode,
            rng,
            update=_UPDATES[self.dictionary_update],
            batch_size=self.batch_size,
            radius=radius,
        )
        history: list[float] = []
        with thread_pools().limit(limits=1):
            for _ in trange(self.max_iter, unit="pass", disable=not self.verbose):
                one_pass = islice(steps, math.ceil(len(signals) / self.batch_size))
                history.append(sum(self._energy(*step, atoms) for step in one_pass) / len(signals))
                if len(history) > 1 and abs(history[-2] - history[-1]) <= self.tol * history[-1]:
                    break
            else:
                warn_unconverged(f"SparseCoding reached max_iter={self.max_iter} before tol.")
            next(steps)  # the update from the last batch
        self.components_, self.objective_history_ = atoms, np.array(history)
        self.n_iter_ = len(history)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The codes (n_samples, k) of least energy."""
        return np.concatenate([codes for _, codes in self._coded_blocks(X)])

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """The signals (n_samples, n_features) that codes X (n_samples, k) describe."""
        check_is_fitted(self, "components_")
        codes = check_array(X)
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

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _coded_blocks(self, X: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        check_is_fitted(self, "components_")
        X = validate_data(self, X, reset=False)
        for rows in gen_batches(len(X), BLOCK_ROWS):
            block = X[rows].astype(np.float64)
            yield block, self._encode(block, self.components_)

    def _encode(self, X: np.ndarray, atoms: np.ndarray) -> np.ndarray:
        return PRIORS[self.penalty].encode(X, atoms, self.kappa)

    def _energy(self, X: np.ndarray, codes: np.ndarray, atoms: np.ndarray) -> float:
        sparsity = PRIORS[self.penalty].cost(codes).sum()
        return float(np.sum((X - codes @ atoms) ** 2) + self.kappa * sparsity)
