"""`SDLClassifier`: the paper's six methods behind scikit-learn's interface."""

from collections.abc import Sequence
from dataclasses import fields, replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from sdlrepro.coding.public import MAX_ATOMS
from sdlrepro.estimators.labels import encode_labels, encode_validation_labels, hold_out
from sdlrepro.learning.committee import BLOCK_ROWS, Committee
from sdlrepro.learning.model import Model
from sdlrepro.learning.recipe import Recipe, Samples, Task
from sdlrepro.learning.training import Start, Trained, error_rate, in_threads, last_lowest, train
from sdlrepro.preprocessing import preprocess

_POSITIVE = Interval(Real, 0, None, closed="neither")
_COUNT = Interval(Integral, 1, None, closed="left")


class SDLClassifier(ClassifierMixin, BaseEstimator):
    """Supervised dictionary learning (Mairal et al., NIPS 2008).

    With S*_z = min over α of C(z·f) + λ₀(‖x − Dα‖² + κ‖α‖₁), SDL lowers Eq. (8),

        E = Σ [μ·C(S*₋y − S*y) + (1 − μ)·S*y] + λ₂‖θ‖²,

    over the dictionary D and θ, and predicts the label of least S*, Eq. (6).

    Parameters
    ----------
    n_components : int
        k, the number of atoms in each dictionary.
    kappa : float
        κ = λ₁/λ₀, the weight of sparsity. The default suits signals of unit norm.
    method : {"sdl-d", "sdl-g", "rec"}
        Follow the path in μ; stay at μ = 0; or learn D to reconstruct and θ afterwards.
    model : {"linear", "bilinear"}
        f = wᵀα + b, or f = xᵀWα + b.
    multiclass : {"ovo", "ovr", "softmax"}
        A model for each pair of classes; one for each class; or one shared dictionary.
    solver : {"stochastic", "batch"}
        Mini-batch steps with the codes solved afresh, or the paper's Figure 2.
    preprocess : {"normalize", "center-normalize", None}
        What is done to each signal, in `fit` and in `predict` alike.
    lambda0, lambda2 : float
        The weights of reconstruction and of ‖θ‖².
    mu : float or sequence of float
        SDL-D's path: values in [0, 1] that do not decrease.
    max_iter : int or None
        Iterations for each model, over the whole path. The stochastic solver spends three quarters
        at the last μ, and None means 50 passes but 300 to 3,000 steps. The batch solver shares
        them equally, and None means 100.
    validation_fraction : float or None
        The share of each class held out to pick μ, unless `fit` is given `X_val`. The model is
        then trained again on all samples, except with `rescale`, whose γ needs the held-out ones.
        With None, the last μ is kept.
    rescale : bool
        Apply the paper's γ rule to λ₀ and λ₁, ten times at the start of the path.
    init : {"rec", "random"}
        Start SDL from REC, or as Figure 2 does from Gaussian atoms and θ = 0.
    rec_iter : int
        Mini-batch steps for REC's dictionary.
    learning_rate : float
        The stochastic solver's step, as the distance that a unit atom moves.
    batch_size : int
        Samples in each stochastic step.
    hard_fraction : float in [0, 1)
        At μ = 1, the share of each batch drawn in proportion to the samples' error. The gradient
        stays unbiased. It saves steps on large, nearly separable training sets.
    semi_supervised : bool
        Treat the label −1 as "unlabelled". Such samples add (1 − μ)·λ₀ times their
        reconstruction cost to E, and help to learn REC's dictionary.
    random_state : int, RandomState or None
        The same seed gives the same model, whatever `n_jobs` is.
    n_jobs : int or None
        Threads, across models in `fit` and across samples in `predict`; −1 means all cores.
    verbose : int
        Show a progress bar.

    Attributes
    ----------
    classes_ : (n_classes,)
    components_ : (n_models, k, n_features)
        Pairs are ordered (0, 1), (0, 2), …, and a positive f speaks for the second class.
    coef_ : (n_models, n_heads, k), or (n_models, n_heads, k, n_features) if bilinear
        n_heads is 1, or n_classes for a softmax of more than two.
    intercept_ : (n_models, n_heads)
    lambda0_ : (n_models,)
        λ₀ after the γ rule; NaN for REC.
    mu_ : float
        The point of the path that was kept.
    mu_path_, validation_errors_ : (n_points,)
        The path, and the error rate at each point; NaN where nothing was validated.
    objective_history_ : (n_models, n_iterations)
        E per sample at each iteration, padded with NaN. The stochastic solver gives estimates.
    n_iter_ : int
    """

    _parameter_constraints: ClassVar[dict] = {
        "n_components": [Interval(Integral, 1, MAX_ATOMS, closed="both")],
        "kappa": [_POSITIVE],
        "method": [StrOptions({"rec", "sdl-g", "sdl-d"})],
        "model": [StrOptions({"linear", "bilinear"})],
        "multiclass": [StrOptions({"ovo", "ovr", "softmax"})],
        "solver": [StrOptions({"stochastic", "batch"})],
        "preprocess": [StrOptions({"normalize", "center-normalize"}), None],
        "lambda0": [_POSITIVE],
        "lambda2": [_POSITIVE],
        "mu": [Interval(Real, 0, 1, closed="both"), "array-like"],
        "max_iter": [_COUNT, None],
        "validation_fraction": [Interval(Real, 0, 1, closed="left"), None],
        "rescale": ["boolean"],
        "init": [StrOptions({"rec", "random"})],
        "rec_iter": [_COUNT],
        "learning_rate": [_POSITIVE],
        "batch_size": [_COUNT],
        "hard_fraction": [Interval(Real, 0, 1, closed="left")],
        "semi_supervised": ["boolean"],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    }

    def __init__(
        self,
        n_components: int = 32,
        kappa: float = 0.15,
        method: str = "sdl-d",
        model: str = "linear",
        multiclass: str = "ovo",
        solver: str = "stochastic",
        preprocess: str | None = "normalize",
        *,
        lambda0: float = 300.0,
        lambda2: float = 0.03,
        mu: float | Sequence[float] = (0.99, 0.999, 1.0),
        max_iter: int | None = None,
        validation_fraction: float | None = 0.1,
        rescale: bool = False,
        init: str = "rec",
        rec_iter: int = 60,
        learning_rate: float = 0.35,
        batch_size: int = 128,
        hard_fraction: float = 0.0,
        semi_supervised: bool = False,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.kappa = kappa
        self.method = method
        self.model = model
        self.multiclass = multiclass
        self.solver = solver
        self.preprocess = preprocess
        self.lambda0 = lambda0
        self.lambda2 = lambda2
        self.mu = mu
        self.max_iter = max_iter
        self.validation_fraction = validation_fraction
        self.rescale = rescale
        self.init = init
        self.rec_iter = rec_iter
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.hard_fraction = hard_fraction
        self.semi_supervised = semi_supervised
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Learn from X (n_samples, n_features) and labels y (n_samples,).

        `X_val` and `y_val` pick μ and γ in place of a random split, which would leak on
        overlapping patches or shifted copies. They are never trained on.
        """
        self._validate_params()
        recipe = self._recipe()
        task = self._task(X, y, X_val, y_val)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        start = Start(self.n_components, float(self.kappa), self.rec_iter, self.multiclass)

        def run(task: Task, recipe: Recipe) -> list[Trained]:
            return train(task, start, [recipe], seed, self.n_jobs, self.verbose > 0)

        trial = task
        if task.validation is None and self.validation_fraction and len(recipe.path) > 1:
            trial = hold_out(task, self.validation_fraction, np.random.default_rng(seed))
        path = run(trial, recipe)
        errors, best = [np.nan] * len(path), len(path) - 1
        if trial.validation is not None:
            errors = [error_rate(point.committee, trial.validation) for point in path]
            best = last_lowest(errors)
        kept = path[best]
        if trial is not task and not self.rescale:
            kept = run(task, replace(recipe, mu=recipe.path[: best + 1]))[-1]
        self._keep(kept)
        self.mu_path_, self.validation_errors_ = np.array(recipe.path), np.array(errors)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The label of each sample, (n_samples,)."""
        best = self._decide(X, 0).argmax(axis=1)
        return self.classes_[best]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """S*₋ − S*₊ (n_samples,) for two classes, f for REC; else scores (n_samples, n_classes).

        One-vs-one scores count the votes, plus a fraction that breaks ties by margin.
        """
        scores = self._decide(X, 0)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities (n_samples, n_classes): σ(S*₋ − S*₊) for two classes, as in §3.1."""
        return self._decide(X, 1)

    def _recipe(self) -> Recipe:
        path = np.atleast_1d(self.mu)
        numeric = path.ndim == 1 and len(path) and path.dtype.kind in "iuf"
        if not (numeric and np.all(np.diff(path, prepend=0, append=1) >= 0)):
            raise ValueError(f"mu must be values in [0, 1] that do not decrease, not {self.mu!r}.")
        settings = {field.name: getattr(self, field.name) for field in fields(Recipe)}
        return replace(Recipe(**settings), mu=tuple(map(float, path)))

    def _task(self, X: Any, y: Any, X_val: Any, y_val: Any) -> Task:
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must be given together.")
        X, y = validate_data(self, X, y)
        self.classes_, codes = encode_labels(y, self.semi_supervised)
        X = preprocess(X, self.preprocess)
        validation = None
        if X_val is not None:
            X_val, y_val = validate_data(self, X_val, y_val, reset=False)
            labels = encode_validation_labels(y_val, self.classes_)
            validation = Samples(preprocess(X_val, self.preprocess), labels)
        known = codes >= 0
        if known.all():
            return Task(Samples(X, codes), len(self.classes_), validation)
        return Task(Samples(X[known], codes[known]), len(self.classes_), validation, X[~known])

    def _keep(self, trained: Trained) -> None:
        models, lambda0s = trained.committee.models, trained.committee.lambda0s
        self.components_, self.coef_, self.intercept_ = map(np.stack, zip(*models, strict=True))
        self.lambda0_ = np.full(len(models), np.nan) if lambda0s is None else lambda0s
        self.mu_ = trained.mu
        longest = max(map(len, trained.objectives))
        self.n_iter_ = longest or self.rec_iter
        self.objective_history_ = np.full((len(models), longest), np.nan)
        for row, objective in zip(self.objective_history_, trained.objectives, strict=True):
            row[: len(objective)] = objective

    def _decide(self, X: Any, which: int) -> np.ndarray:
        """Scores (0) or probabilities (1), computed in blocks so that memory stays bounded."""
        check_is_fitted(self, "components_")
        X = validate_data(self, X, reset=False)
        models = list(map(Model, self.components_, self.coef_, self.intercept_))
        lambda0s = None if np.isnan(self.lambda0_).any() else self.lambda0_
        committee = Committee(models, self.multiclass, len(self.classes_), self.kappa, lambda0s)

        def decide(rows: slice) -> np.ndarray:
            # In float64, a sample's result does not depend on which block it falls in.
            return committee.decide(preprocess(X[rows], self.preprocess, np.float64))[which]

        return np.concatenate(
            list(in_threads(decide, gen_batches(len(X), BLOCK_ROWS), self.n_jobs))
        )
