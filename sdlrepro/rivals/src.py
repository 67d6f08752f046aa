"""Sparse representation classification (Wright, Yang, Ganesh, Sastry and Ma, 2009)."""

from functools import partial
from typing import Any

import numpy as np
from pydantic.dataclasses import dataclass

from sdlrepro._base.values import Positive
from sdlrepro.coding.solvers import lasso_codes
from sdlrepro.estimators.stored import Stored
from sdlrepro.rivals.base import Arguments, Rival, Scorer, class_residuals, scores_of, usual_weight
from sdlrepro.rivals.working_sets import code_by_working_sets

_FEW_ATOMS = 2000  # up to here, the whole Gram matrix is faster than working sets


@dataclass(frozen=True)
class _Arguments(Arguments):
    kappa: Positive | None = None


class SRCClassifier(Rival):
    """Sparse representation classification (Wright et al., 2009).

    The training signals are the atoms D. A signal's code α minimises ‖x − Dα‖² + κ‖α‖₁, and the
    class c wins whose own part of the code leaves the least residual ‖x − D_c α_c‖².

    Parameters
    ----------
    kappa : float or None
        The weight of sparsity. None means 0.1 for signals as varied as digits, and less for
        signals that lie closer together.
    preprocess : {"normalize", "center-normalize"}
        Each signal gets unit norm, in `fit` and in `predict`; the second removes its mean first.
    n_jobs : int or None
        Threads, across samples in `predict`; −1 means all cores.

    Attributes
    ----------
    classes_ : (n_classes,)
    components_ : (n_samples, n_features)
        The training signals, class by class. There may be any number of them.
    atom_classes_ : (n_samples,)
        Each atom's class, as an index into `classes_`.
    kappa_ : float
        The value that is used.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sdlrepro import SRCClassifier
    >>> X, y = load_digits(n_class=3, return_X_y=True)
    >>> SRCClassifier().fit(X[::2], y[::2]).predict(X[[1, 3, 5]]).tolist()
    [1, 0, 2]
    """

    _ARGUMENTS, _SHARPNESS, _ITERATES = _Arguments, 3.0, False

    def __init__(
        self,
        kappa: float | None = None,
        *,
        preprocess: str = "normalize",
        n_jobs: int | None = None,
    ) -> None:
        self.kappa = kappa
        self.preprocess = preprocess
        self.n_jobs = n_jobs

    def _learn(self, X: np.ndarray, y: np.ndarray, arguments: _Arguments) -> None:
        self.components_, self.atom_classes_ = X, y
        self.kappa_ = arguments.kappa or 0.1 * usual_weight(X)

    def _scorer(self) -> Scorer:
        atoms, owners = self.components_, self.atom_classes_
        code: Any = partial(code_by_working_sets, atoms=atoms, kappa=self.kappa_)
        if len(atoms) <= _FEW_ATOMS:
            code = partial(lasso_codes, atoms=atoms, kappa=self.kappa_, gram=atoms @ atoms.T)
        return lambda X: scores_of(class_residuals(X, code(X), atoms, owners))

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        self.kappa_ = stored.numbers("kappa_", positive=True).item()
