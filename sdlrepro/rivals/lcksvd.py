"""Label-consistent K-SVD (Jiang, Lin and Davis, 2013)."""

import dataclasses

import numpy as np
from pydantic.dataclasses import dataclass
from scipy import linalg, sparse
from sklearn.utils import gen_batches

from sdlrepro._base.threads import in_threads
from sdlrepro._base.values import Count, NotNegative, Positive
from sdlrepro.coding.pursuit import Pursuit
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.estimators.stored import Stored
from sdlrepro.learning.dictionary import sample_atoms
from sdlrepro.learning.ksvd import update_by_ksvd
from sdlrepro.rivals.base import (
    BLOCK_ROWS,
    Arguments,
    Rival,
    Scorer,
    by_class,
    given_else,
    given_or,
    share_out_atoms,
    usual_weight,
)

_START_STEPS = 5  # for each class's own dictionary
_LENGTHS = [5, 2, 15, 30]  # of a code; the first is training's
_RIDGE = 0.01  # of the regression that starts A and W


@dataclass(frozen=True)
class _Arguments(Arguments):
    atoms_per_class: Count = 32
    n_nonzero_coefs: Count | None = None
    alpha: NotNegative | None = None
    beta: Positive | None = None
    max_iter: Count = 10


@dataclasses.dataclass(eq=False, repr=False)
class LCKSVDClassifier(Rival):
    """Label-consistent K-SVD (Jiang et al., 2013), in the form that the paper calls LC-KSVD2.

    Each atom belongs to a class. For a signal x, q marks the atoms of its class, and h the class.
    Training lowers, over the atoms D, the maps A and W, and codes z of at most T atoms,

        E = Σ [‖x − Dz‖² + α‖q − Az‖² + β‖h − Wz‖²].

    A new signal is coded over D by orthogonal matching pursuit, and the largest of Wz wins.

    Parameters
    ----------
    atoms_per_class : int
        A class with fewer samples gets as many atoms as it has samples.
    n_nonzero_coefs : int or None
        T. None means 5 in training. New signals get 2, 15 or 30 if held-out samples prefer it.
    alpha, beta : float or None
        None means 0.004 and 0.001 for signals as varied as digits, and less for closer ones. They
        act only through α·(a class's number of atoms) + β, so it is enough to search one.
    max_iter : int
        The number of rounds. Each codes all signals, and then updates all atoms by K-SVD.
    preprocess : {"normalize", "center-normalize"}
        Each signal gets unit norm, in `fit` and in `predict`; the second removes its mean first.
    validate : bool
        False holds out no samples: it is faster, but chooses and calibrates nothing.
    random_state : int, RandomState or None
        The same seed gives the same model, whatever `n_jobs` is.
    n_jobs : int or None
        Threads, across samples; −1 means all cores.

    Attributes
    ----------
    classes_ : (n_classes,)
    components_, atom_classes_ : (k, n_features), (k,)
        The unit atoms, and each one's class as an index into `classes_`.
    coef_ : (n_classes, k)
        W. A is `coef_[atom_classes_]`.
    alpha_, beta_, n_nonzero_coefs_, inverse_temperature_
        The values that are used. The last multiplies the scores in `predict_proba`.
    objective_history_ : (n_iter_,)
        E per sample after each round. It never rises.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sdlrepro import LCKSVDClassifier
    >>> X, y = load_digits(n_class=3, return_X_y=True)
    >>> LCKSVDClassifier(8, random_state=0).fit(X[::2], y[::2]).predict(X[[1, 3, 5]]).tolist()
    [1, 0, 2]
    """

    _ARGUMENTS, _USUAL_INVERSE_TEMPERATURE = _Arguments, 5.0

    atoms_per_class: int = 32
    n_nonzero_coefs: int | None = None
    _: dataclasses.KW_ONLY
    alpha: float | None = None
    beta: float | None = None
    max_iter: int = 10
    preprocess: str = "normalize"
    validate: bool = True
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None

    def _learn(
        self, X: np.ndarray, y: np.ndarray, arguments: _Arguments, rough: bool = False
    ) -> None:
        usual, rng = usual_weight(X), np.random.default_rng(arguments.draw_seed())
        self.alpha_ = given_or(arguments.alpha, 0.004 * usual)
        self.beta_ = given_or(arguments.beta, 0.001 * usual)
        self.atom_classes_ = share_out_atoms(y, arguments.atoms_per_class)
        sizes = np.bincount(self.atom_classes_)
        starts = [sample_atoms(X[rows], k, rng) for rows, k in zip(by_class(y), sizes, strict=True)]
        for rows, own in zip(by_class(y), starts, strict=True):
            if len(own) < len(X[rows]):  # or else each signal is an atom already
                self._ksvd(own, X[rows], 1 if rough else _START_STEPS)
        atoms = np.vstack(starts)

        # The paper runs K-SVD on [x, √α q, √β h]. As q only repeats h's entries, and A then W's
        # rows, one weighted copy of h gives the same steps with k fewer features.
        weights = np.sqrt(self.alpha_ * sizes + self.beta_)
        # A blank signal's label would draw an atom that is all label, and so has no direction.
        targets = np.diag(weights)[y] * X.any(axis=1, keepdims=True)
        codes = self._code(atoms, X)
        products = (codes.T @ codes).toarray() + _RIDGE * usual * np.eye(len(atoms))
        maps = linalg.solve(products, codes.T @ targets, assume_a="pos")
        stacked = preprocess(np.hstack([atoms, maps]), "normalize", np.float64)
        history = self._ksvd(stacked, np.hstack([X, targets]), 1 if rough else arguments.max_iter)

        atoms, maps = np.hsplit(stacked, [X.shape[1]])
        norms = np.linalg.norm(atoms, axis=1, keepdims=True)
        norms[norms == 0] = np.inf
        self.components_, self.coef_ = atoms / norms, (maps / norms / weights).T
        self.objective_history_, self.n_iter_ = np.array(history) / len(X), len(history)

    def _ksvd(self, atoms: np.ndarray, X: np.ndarray, n_rounds: int) -> list[float]:
        """Improve the atoms in place, and return the squared error after each round."""
        codes, errors = sparse.csc_array((len(X), len(atoms))), np.full(len(X), np.inf)
        history = []
        for _ in range(n_rounds):
            # Pursuit is greedy, so a signal keeps its old code where that is better.
            fresh = self._code(atoms, X)
            is_better = (_errors(X, fresh, atoms) < errors)[:, None]
            codes = fresh.multiply(is_better).tocsc() + codes.multiply(~is_better)
            codes = update_by_ksvd(atoms, X, codes)
            errors = _errors(X, codes, atoms)
            history.append(errors.sum())
        return history

    def _code(self, atoms: np.ndarray, X: np.ndarray) -> sparse.csr_array:
        code = Pursuit(atoms, self.n_nonzero_coefs or _LENGTHS[0]).code
        parts = in_threads(code, (X[rows] for rows in gen_batches(len(X), BLOCK_ROWS)), self.n_jobs)
        return sparse.vstack(list(parts), "csr")

    def _choices(self, arguments: _Arguments) -> dict[str, list[int]]:
        return {"n_nonzero_coefs_": given_else(arguments.n_nonzero_coefs, _LENGTHS)}

    def _scorer(self) -> Scorer:
        pursuit = Pursuit(self.components_, self.n_nonzero_coefs_)
        return lambda X: pursuit.code(X) @ self.coef_.T

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        self.coef_ = stored.numbers("coef_", len(self.classes_), len(self.components_))
        self.objective_history_ = stored.numbers("objective_history_", self.n_iter_)
        self.alpha_, self.beta_ = (stored.numbers(name).item() for name in ("alpha_", "beta_"))
        self.n_nonzero_coefs_ = stored.counts("n_nonzero_coefs_").item()


def _errors(X: np.ndarray, codes: sparse.sparray, atoms: np.ndarray) -> np.ndarray:
    residuals = X - codes @ atoms
    return np.vecdot(residuals, residuals)
