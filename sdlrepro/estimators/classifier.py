"""`SDLClassifier`: the paper's six methods behind scikit-learn's interface."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from sdlrepro.estimators.arguments import Running, checked
from sdlrepro.estimators.labels import encode_known_labels, encode_labels, hold_out
from sdlrepro.learning.committee import BLOCK_ROWS, Committee, Decision
from sdlrepro.learning.model import Model
from sdlrepro.learning.task import Samples, Task
from sdlrepro.learning.training import Trained, error_rate, last_lowest, train
from sdlrepro.preprocessing import preprocess
from sdlrepro.settings import Settings
from sdlrepro.threads import in_threads
from sdlrepro.voting import Ballot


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

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sdlrepro import SDLClassifier
    >>> X, y = load_digits(n_class=3, return_X_y=True)
    >>> model = SDLClassifier(n_components=8, random_state=0).fit(X[::2], y[::2])
    >>> model.predict(X[[1, 3, 5]]).tolist()
    [1, 0, 2]
    >>> model.components_.shape  # a dictionary for each two classes
    (3, 8, 64)
    """

    def __init__(
        self,
        n_components: int = Settings.n_components,
        kappa: float = Settings.kappa,
        method: str = Settings.method,
        model: str = Settings.model,
        multiclass: str = Settings.multiclass,
        solver: str = Settings.solver,
        preprocess: str | None = Settings.preprocess,
        *,
        lambda0: float = Settings.lambda0,
        lambda2: float = Settings.lambda2,
        mu: float | Sequence[float] = Settings.mu,
        max_iter: int | None = Settings.max_iter,
        validation_fraction: float | None = Settings.validation_fraction,
        rescale: bool = Settings.rescale,
        init: str = Settings.init,
        rec_iter: int = Settings.rec_iter,
        learning_rate: float = Settings.learning_rate,
        batch_size: int = Settings.batch_size,
        hard_fraction: float = Settings.hard_fraction,
        semi_supervised: bool = Settings.semi_supervised,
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
        settings, running = checked(Settings, self), checked(Running, self)
        task, seed = self._task(X, y, X_val, y_val), running.draw_seed()

        def run(task: Task, settings: Settings) -> list[Trained]:
            return train(task, [settings], seed, running.n_jobs, running.verbose > 0)[0]

        trial = task
        if task.held_out is None and settings.validation_fraction and len(settings.path) > 1:
            trial = hold_out(task, settings.validation_fraction, np.random.default_rng(seed))
        path = run(trial, settings)
        errors, kept = [np.nan] * len(path), path[-1]
        if trial.held_out is not None:
            errors = [error_rate(point.committee, trial.held_out) for point in path]
            kept = path[last_lowest(errors)]
        if trial is not task and not settings.rescale:
            kept = run(task, replace(settings, mu=kept.path))[-1]
        self._keep(kept)
        self.mu_path_, self.validation_errors_ = np.array(settings.path), np.array(errors)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The label of each sample, (n_samples,)."""
        best = np.concatenate([block.scores.argmax(axis=1) for block in self._decide(X)])
        return self.classes_[best]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """S*₋ − S*₊ (n_samples,) for two classes, f for REC; else scores (n_samples, n_classes).

        One-vs-one scores count the votes, plus a fraction that breaks ties by margin.
        """
        scores = np.concatenate([block.scores for block in self._decide(X)])
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities (n_samples, n_classes): σ(S*₋ − S*₊) for two classes, as in §3.1."""
        return np.concatenate([block.probabilities for block in self._decide(X)])

    def _ballot(self, X: ArrayLike) -> Ballot:
        """This model's part in a vote of several."""
        return Ballot(*np.concatenate([block.ballot for block in self._decide(X)], axis=1))

    def _task(self, X: Any, y: Any, X_val: Any, y_val: Any) -> Task:
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must be given together.")
        X, y = validate_data(self, X, y)
        self.classes_, codes = encode_labels(y, self.semi_supervised)
        X = preprocess(X, self.preprocess)
        validation = None
        if X_val is not None:
            X_val, y_val = validate_data(self, X_val, y_val, reset=False)
            labels = encode_known_labels(y_val, self.classes_, "y_val")
            validation = Samples(preprocess(X_val, self.preprocess), labels)
        known = codes >= 0
        if known.all():
            return Task(Samples(X, codes), len(self.classes_), validation)
        return Task(Samples(X[known], codes[known]), len(self.classes_), validation, X[~known])

    def _keep(self, trained: Trained) -> None:
        models, lambda0s = trained.committee.models, trained.committee.lambda0s
        self.components_, self.coef_, self.intercept_ = map(np.stack, zip(*models, strict=True))
        self.lambda0_ = np.full(len(models), np.nan) if lambda0s is None else lambda0s
        self.mu_ = trained.path[-1]
        longest = max(map(len, trained.objectives))
        self.n_iter_ = longest or self.rec_iter
        self.objective_history_ = np.full((len(models), longest), np.nan)
        for row, objective in zip(self.objective_history_, trained.objectives, strict=True):
            row[: len(objective)] = objective

    def _committee(self) -> Committee:
        models = list(map(Model, self.components_, self.coef_, self.intercept_))
        is_rec = np.isnan(self.lambda0_).any()  # as model files record it
        multiclass: Any = self.multiclass
        lambda0s = None if is_rec else self.lambda0_
        return Committee(models, multiclass, len(self.classes_), self.kappa, lambda0s)

    def _decide(self, X: Any) -> Iterator[Decision]:
        """The decisions in blocks of samples, so that memory stays bounded."""
        check_is_fitted(self, "components_")
        X, committee = validate_data(self, X, reset=False), self._committee()

        def decide(rows: slice) -> Decision:
            # In float64, a sample's result does not depend on which block it falls in.
            return committee.decide(preprocess(X[rows], self.preprocess, np.float64))

        yield from in_threads(decide, gen_batches(len(X), BLOCK_ROWS), self.n_jobs)
