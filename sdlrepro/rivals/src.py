"""Sparse representation classification (Wright, Yang, Ganesh, Sastry and Ma, 2009)."""

import dataclasses
from functools import partial
from typing import Any

import numpy as np
from pydantic import StrictBool
from pydantic.dataclasses import dataclass
from scipy import sparse
from sklearn.utils import gen_batches

from sdlrepro._base.values import Positive
from sdlrepro.coding.solvers import lasso_codes, solve_lasso
from sdlrepro.estimators.stored import Stored
from sdlrepro.rivals.base import (
    Arguments,
    Rival,
    Scorer,
    class_residuals,
    given_else,
    scores_of,
    usual_weight,
)

_FEW_ATOMS = 2000  # up to here, the whole Gram matrix is faster than working sets
_NEW_ATOMS = 48  # in each round
_TOLERANCE = 1e-6  # relative to κ/2
_BLOCK_VALUES = 2**23


@dataclass(frozen=True)
class _Arguments(Arguments):
    kappa: Positive | None = None
    positive: StrictBool | None = None


@dataclasses.dataclass(eq=False, repr=False)
class SRCClassifier(Rival):
    """Sparse representation classification (Wright et al., 2009).

    The training signals are the atoms D. A signal's code α minimises ‖x − Dα‖² + κ‖α‖₁, and the
    class c wins whose own part of the code leaves the least residual ‖x − D_c α_c‖².

    Parameters
    ----------
    kappa : float or None
        The weight of sparsity. None means 0.1 for signals as varied as digits, and less for
        signals that lie closer together; or a tenth of that, if held-out samples prefer it.
    positive : bool or None
        Whether codes must be non-negative. The paper's need not, and so cannot tell x from −x.
        None means no, unless held-out samples prefer it.
    preprocess : {"normalize", "center-normalize"}
        Each signal gets unit norm, in `fit` and in `predict`; the second removes its mean first.
    validate : bool
        False holds out no samples: it is faster, but chooses and calibrates nothing.
    n_jobs : int or None
        Threads, across samples in `predict`; −1 means all cores.

    Attributes
    ----------
    classes_ : (n_classes,)
    components_ : (n_samples, n_features)
        The training signals, class by class. There may be any number of them.
    atom_classes_ : (n_samples,)
        Each atom's class, as an index into `classes_`.
    kappa_, positive_, inverse_temperature_
        The values that are used. The last multiplies the scores in `predict_proba`.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sdlrepro import SRCClassifier
    >>> X, y = load_digits(n_class=3, return_X_y=True)
    >>> SRCClassifier().fit(X[::2], y[::2]).predict(X[[1, 3, 5]]).tolist()
    [1, 0, 2]
    """

    _ARGUMENTS, _USUAL_INVERSE_TEMPERATURE, _ITERATES = _Arguments, 3.0, False

    kappa: float | None = None
    _: dataclasses.KW_ONLY
    positive: bool | None = None
    preprocess: str = "normalize"
    validate: bool = True
    n_jobs: int | None = None

    def _learn(
        self, X: np.ndarray, y: np.ndarray, arguments: _Arguments, rough: bool = False
    ) -> None:
        self.components_, self.atom_classes_ = X, y

    def _choices(self, arguments: _Arguments) -> dict[str, list[Any]]:
        usual = 0.1 * usual_weight(self.components_)
        return {
            "kappa_": given_else(arguments.kappa, [usual, usual / 10]),
            "positive_": given_else(arguments.positive, [False, True]),
        }

    def _scorer(self) -> Scorer:
        atoms, owners = self.components_, self.atom_classes_
        lasso = {"atoms": atoms, "kappa": self.kappa_, "positive": self.positive_}
        code: Any = partial(code_by_working_sets, **lasso)
        if len(atoms) <= _FEW_ATOMS:
            code = partial(lasso_codes, **lasso, gram=atoms @ atoms.T)
        return lambda X: scores_of(class_residuals(X, code(X), atoms, owners))

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        self.kappa_ = stored.numbers("kappa_", positive=True).item()
        self.positive_ = bool(stored.shaped("positive_"))


def code_by_working_sets(
    X: np.ndarray, atoms: np.ndarray, kappa: float, positive: bool
) -> sparse.csc_array:
    """The exact codes (n_samples, k) of Eq. (1), over too many atoms for a Gram matrix.

    Each signal is coded over a few atoms. Those of the others that break the conditions of
    optimality then join the atoms in use, until none does.
    """
    size = max(_BLOCK_VALUES // len(atoms), 1)
    parts = [_code(X[rows], atoms, kappa, positive) for rows in gen_batches(len(X), size)]
    return sparse.vstack(parts, "csc")


def _code(X: np.ndarray, atoms: np.ndarray, kappa: float, positive: bool) -> sparse.csr_array:
    supports, values = [np.zeros(0, int)] * len(X), [np.zeros(0)] * len(X)
    residuals, costs, pending = X.copy(), np.zeros(len(X)), list(range(len(X)))
    while pending:
        rows, pending = pending, []
        for row, pull in zip(rows, residuals[rows] @ atoms.T, strict=True):
            pull = pull if positive else np.abs(pull)
            pull[supports[row]] = 0
            new = np.flatnonzero(pull > kappa / 2 * (1 + _TOLERANCE))
            if not len(new):
                continue
            if len(new) > _NEW_ATOMS:
                new = new[np.argpartition(pull[new], -_NEW_ATOMS)[-_NEW_ATOMS:]]
            chosen = np.concatenate([supports[row], new])
            own, start = atoms[chosen], np.concatenate([values[row], np.zeros(len(new))])
            solved = solve_lasso(own @ own.T, (own @ X[row])[None], kappa, start[None], positive)
            code, cost = solved.codes[0, 0], solved.costs[0, 0]
            supports[row], values[row] = chosen[code != 0], code[code != 0]
            if cost < costs[row]:  # or else only rounding is left, and the rounds could cycle
                residuals[row], costs[row] = X[row] - code @ own, cost
                pending.append(row)
    starts = np.cumsum([0, *map(len, supports)])
    entries = np.concatenate(values), np.concatenate(supports), starts
    return sparse.csr_array(entries, shape=(len(X), len(atoms)))
