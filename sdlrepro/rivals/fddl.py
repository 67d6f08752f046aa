"""Fisher discrimination dictionary learning (Yang, Zhang, Feng and Zhang, 2011)."""

import dataclasses
from typing import Any, Literal

import numpy as np
from pydantic.dataclasses import dataclass
from sklearn.metrics import euclidean_distances
from sklearn.utils import gen_batches

from sdlrepro._base.threads import in_threads
from sdlrepro._base.values import Count, NotNegative, Positive
from sdlrepro.coding.solvers import lasso_codes, solve_lasso
from sdlrepro.estimators.stored import Stored
from sdlrepro.learning.dictionary import learn_dictionary, update_by_blocks
from sdlrepro.rivals.base import (
    BLOCK_ROWS,
    Arguments,
    Rival,
    Scorer,
    by_class,
    class_residuals,
    given_else,
    given_or,
    scores_of,
    share_out_atoms,
    usual_weight,
)

_START_STEPS = 5  # for each class's own dictionary
_MEAN_WEIGHTS = {"global": 0.05, "local": 0.005}
_FEW_SAMPLES = 8  # in a class; their atoms alone then rebuild a new one poorly


@dataclass(frozen=True)
class _Arguments(Arguments):
    atoms_per_class: Count = 32
    kappa: Positive | None = None
    lambda2: NotNegative | None = None
    rule: Literal["global", "local"] | None = None
    mean_weight: NotNegative | None = None
    max_iter: Count = 10


@dataclasses.dataclass(eq=False, repr=False)
class FDDLClassifier(Rival):
    """Fisher discrimination dictionary learning (Yang et al., 2011).

    Each class c has its own atoms D_c. For signals x of class y, with codes α, training lowers

        J = Σ [‖x − Dα‖² + ‖x − D_y α_y‖² + Σ_{c≠y} ‖D_c α_c‖² + κ‖α‖₁]
            + λ₂(tr S_W − tr S_B + Σ‖α‖²),

    where S_W and S_B are the codes' scatter within and between the classes.

    Parameters
    ----------
    atoms_per_class : int
        A class with fewer samples gets as many atoms as it has samples.
    kappa, lambda2 : float or None
        The weights of sparsity (the paper's λ₁, and its γ in `predict`) and of the Fisher term.
        None means 0.1 and 0.005 for signals as varied as digits, and less for closer ones. γ is
        then a tenth of κ if held-out samples prefer it.
    rule : {"global", "local"} or None
        A class's cost, of which the least wins. With m_c the class's mean code, "global" codes x
        over all atoms and takes ‖x − D_c α_c‖² + w‖α − m_c‖². "local" takes the least
        ‖x − D_c α‖² + γ‖α‖₁ + w‖α − m_c‖² over the class's own atoms. None means "global" if the
        median class has under 8 samples, unless held-out samples prefer the other.
    mean_weight : float or None
        w. None means 0.05 for "global" and 0.005 for "local", and shrinks as `kappa` does; or 1,
        if held-out samples prefer it. Only this term can tell x from −x.
    max_iter : int
        The number of rounds. Each improves all codes, and then all atoms.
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
        The atoms, and each one's class as an index into `classes_`.
    mean_codes_ : (n_classes, k)
    kappa_, gamma_, lambda2_, rule_, mean_weight_, inverse_temperature_
        The values that are used. The last multiplies the scores in `predict_proba`.
    objective_history_ : (n_iter_,)
        J per sample after each round. It never rises.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sdlrepro import FDDLClassifier
    >>> X, y = load_digits(n_class=3, return_X_y=True)
    >>> FDDLClassifier(8, random_state=0).fit(X[::2], y[::2]).predict(X[[1, 3, 5]]).tolist()
    [1, 0, 2]
    """

    _ARGUMENTS, _USUAL_INVERSE_TEMPERATURE = _Arguments, 8.0

    atoms_per_class: int = 32
    kappa: float | None = None
    _: dataclasses.KW_ONLY
    lambda2: float | None = None
    rule: str | None = None
    mean_weight: float | None = None
    max_iter: int = 10
    preprocess: str = "normalize"
    validate: bool = True
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None

    def _learn(
        self, X: np.ndarray, y: np.ndarray, arguments: _Arguments, rough: bool = False
    ) -> None:
        usual, rng = usual_weight(X), np.random.default_rng(arguments.draw_seed())
        has_few = np.median(np.bincount(y)) < _FEW_SAMPLES
        self.rule_ = arguments.rule or ("global" if has_few else "local")
        self.kappa_ = given_or(arguments.kappa, 0.1 * usual)
        self.lambda2_ = given_or(arguments.lambda2, 0.005 * usual)
        self.mean_weight_ = given_or(arguments.mean_weight, _MEAN_WEIGHTS[self.rule_] * usual)
        self.atom_classes_ = owners = share_out_atoms(y, arguments.atoms_per_class)
        classes = zip(by_class(y), np.bincount(owners), strict=True)
        self.components_ = np.vstack(
            [
                learn_dictionary(X[rows], k, self.kappa_, 1 if rough else _START_STEPS, rng)
                for rows, k in classes
            ]
        )
        codes, history = np.zeros((len(X), len(owners))), []
        for _ in range(1 if rough else arguments.max_iter):
            self._improve_codes(X, y, codes)
            history.append(self._improve_atoms(X, y, codes) + self._penalty(y, codes))
        self.mean_codes_ = _class_means(codes, y)
        self.objective_history_, self.n_iter_ = np.array(history) / len(X), len(history)

    def _improve_codes(self, X: np.ndarray, y: np.ndarray, codes: np.ndarray) -> None:
        """Minimise a bound on J that touches it at the present codes α′, in place.

        With η = 1, the Fisher term is 2Σ‖α − m_c‖² + n‖m‖². To hold the class means m_c fixed can
        only raise its first part, and to add Σ‖α − α′‖² − n‖m − m′‖² ≥ 0 uncouples the second. What
        remains is a lasso for each signal, and all have the same Gram matrix.
        """
        atoms, owners, lambda2 = self.components_, self.atom_classes_, self.lambda2_
        gram = _with_class_blocks_doubled(atoms @ atoms.T, owners)
        gram[np.diag_indices_from(gram)] += 3 * lambda2
        anchors = 2 * _class_means(codes, y) - codes.mean(axis=0)

        def improve(rows: slice) -> None:
            correlations = (X[rows] @ atoms.T) * (1 + (y[rows, None] == owners))
            correlations += lambda2 * (anchors[y[rows]] + codes[rows])
            codes[rows] = solve_lasso(gram, correlations, self.kappa_, codes[rows]).codes[:, 0]

        list(in_threads(improve, gen_batches(len(X), BLOCK_ROWS), self.n_jobs))

    def _improve_atoms(self, X: np.ndarray, y: np.ndarray, codes: np.ndarray) -> float:
        """Update each atom in turn, and return the three squared errors of J."""
        atoms, owners = self.components_, self.atom_classes_
        code_products = _with_class_blocks_doubled(codes.T @ codes, owners)
        signal_products = codes.T @ X
        for rows, own in zip(by_class(y), by_class(owners), strict=True):
            signal_products[own] += codes[rows, own].T @ X[rows]
        update_by_blocks(atoms, code_products, signal_products, 1.0)
        return 2 * np.vdot(X, X) + np.vdot(code_products @ atoms - 2 * signal_products, atoms)

    def _penalty(self, y: np.ndarray, codes: np.ndarray) -> float:
        means, mean = _class_means(codes, y), codes.mean(axis=0)
        within = np.vdot(codes, codes) - np.bincount(y) @ np.vecdot(means, means)
        fisher = 2 * within + len(y) * mean @ mean
        return self.kappa_ * np.abs(codes).sum() + self.lambda2_ * fisher

    def _choices(self, arguments: _Arguments) -> dict[str, list[Any]]:
        return {
            "rule_": given_else(arguments.rule, [self.rule_, *_MEAN_WEIGHTS.keys() - {self.rule_}]),
            "gamma_": given_else(arguments.kappa, [self.kappa_, self.kappa_ / 10]),
            "mean_weight_": given_else(arguments.mean_weight, [self.mean_weight_, 1.0]),
        }

    def _scorer(self) -> Scorer:
        if self.rule_ == "local":
            return self._local_scores
        gram = self.components_ @ self.components_.T
        return lambda X: self._global_scores(X, gram)

    def _global_scores(self, X: np.ndarray, gram: np.ndarray) -> np.ndarray:
        codes = lasso_codes(X, self.components_, self.gamma_, gram=gram)
        residuals = class_residuals(X, codes, self.components_, self.atom_classes_)
        distances = euclidean_distances(codes, self.mean_codes_, squared=True)
        return scores_of(residuals + self.mean_weight_ * distances)

    def _local_scores(self, X: np.ndarray) -> np.ndarray:
        costs, w = [], self.mean_weight_
        for label, own in enumerate(by_class(self.atom_classes_)):
            atoms, mean = self.components_[own], self.mean_codes_[label, own]
            gram = atoms @ atoms.T + w * np.eye(len(atoms))
            least = solve_lasso(gram, X @ atoms.T + w * mean, self.gamma_).costs[:, 0]
            costs.append(least + w * mean @ mean)
        return scores_of(np.transpose(costs) + np.vecdot(X, X)[:, None])

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        self.mean_codes_ = stored.numbers("mean_codes_", len(self.classes_), len(self.components_))
        self.objective_history_ = stored.numbers("objective_history_", self.n_iter_)
        self.kappa_ = stored.numbers("kappa_", positive=True).item()
        self.gamma_ = stored.numbers("gamma_", positive=True).item()
        self.lambda2_ = stored.numbers("lambda2_").item()
        self.mean_weight_ = stored.numbers("mean_weight_").item()
        self.rule_ = stored.shaped("rule_").item()
        if self.rule_ not in _MEAN_WEIGHTS or self.mean_weight_ < 0:
            raise ValueError("rule_ must be global or local, and mean_weight_ at least 0.")


def _class_means(codes: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array([codes[rows].mean(axis=0) for rows in by_class(y)])


def _with_class_blocks_doubled(products: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Two atoms of one class meet twice in J: in the whole code's error, and in their class's."""
    for own in by_class(owners):
        products[own, own] *= 2
    return products
