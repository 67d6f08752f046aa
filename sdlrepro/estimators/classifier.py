"""`SDLClassifier`: the paper's six methods behind scikit-learn's interface."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sdlrepro._base.masks import refuse_masked
from sdlrepro._base.threads import in_threads
from sdlrepro.coding.solvers import lasso_codes
from sdlrepro.data.groups import number_groups, part_unlabelled
from sdlrepro.data.preprocessing import preprocess, refuse_lost_in_float32
from sdlrepro.data.scale import Scale, refuse_loud_samples, refuse_missing
from sdlrepro.estimators.arguments import Running, checked
from sdlrepro.estimators.blank_codes import warn_if_uncoded
from sdlrepro.estimators.choosing import Choice, choose
from sdlrepro.estimators.fitted import Classifier, Estimator
from sdlrepro.estimators.labels import encode_known_labels, encode_labels
from sdlrepro.estimators.stored import Stored
from sdlrepro.estimators.weights import (
    class_weights,
    combined_weights,
    sample_weights,
    weigh_by_class,
)
from sdlrepro.learning.committee import Committee, Decision
from sdlrepro.learning.few_labels import fill_in_labels, measure_trust
from sdlrepro.learning.model import Model
from sdlrepro.learning.settings import Settings, count_heads, count_models
from sdlrepro.learning.task import Samples, Task
from sdlrepro.learning.training import Trained, train
from sdlrepro.learning.voting import Ballot

Result = TypeVar("Result")


@dataclass(eq=False, repr=False)
class SDLClassifier(ClassNamePrefixFeaturesOutMixin, Classifier, TransformerMixin, Estimator):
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
        A model for each pair of classes, up to 500 classes; one for each class; or one shared
        dictionary.
    solver : {"stochastic", "batch", "task-driven"}
        Mini-batch steps with the codes solved afresh; the paper's Figure 2; or mini-batch steps on
        the loss of f at the lasso code, which is not the paper's model. That codes each sample only
        once, so with "softmax" it suits many classes.
    preprocess : {"normalize", "center-normalize", None}
        What is done to each signal, in `fit` and in `predict` alike.
    lambda0, lambda2 : float or None
        The weights of reconstruction and of ‖θ‖². None means 300 and 0.03 for signals as varied as
        digits, and adapts to signals that lie closer together.
    mu : float or sequence of float
        SDL-D's path: values in [0, 1] that do not decrease.
    max_iter : int or None
        Iterations for each model, over the whole path. The stochastic solver spends three quarters
        at the last μ, and None means 50 passes but 300 to 3,000 steps, or fewer for a model with
        under 30 samples. The batch solver shares them equally, and None means 100.
    validation_fraction : float or None
        The share of each class held out to pick μ, unless `fit` is given `X_val`. The model is
        then trained again on all samples, except with `rescale`, whose γ needs the held-out ones.
        With None, the last μ is kept. If the REC start validates better than every μ, it is kept
        instead, with a warning. Against a `lambda0` that you give, it must lead by 3 points.
    rescale : bool
        Apply the paper's γ rule to λ₀ and λ₁, ten times at the start of the path.
    init : {"rec", "random"}
        Start SDL from REC, or from Gaussian atoms that are distributed like the signals. With
        solver="batch", `rescale` and a given `lambda0`, they are Figure 2's, white and with θ = 0,
        if training can start from those.
    rec_iter : int
        Mini-batch steps for REC's dictionary.
    learning_rate : float or None
        A mini-batch step, as the distance that a unit atom moves. None means 0.35, and adapts too.
    batch_size : int
        Samples in each stochastic step.
    hard_fraction : float in [0, 1)
        At μ = 1, the share of each batch drawn in proportion to the samples' error. The gradient
        stays unbiased. It saves steps on large, nearly separable training sets.
    smooth_steps : bool
        Multiply each mini-batch gradient of D by the square root of the signals' covariance, so
        that atoms move mostly in the directions in which the signals vary, and stay less noisy.
    semi_supervised : bool
        Treat the label −1 as "unlabelled". Such samples are trained on with guessed labels, unless
        held-out true labels speak against that. See docs/few-labels.md.
    class_weight : "balanced", dict or None
        Weights by label, in training and in validation. "balanced" gives each class the same total.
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
        λ₀ after the γ rule. NaN where the lasso codes are scored: for REC, and "task-driven".
    lambda2_, learning_rate_ : float
        The values that were used.
    mu_ : float
        The point of the path that was kept; 0 for REC.
    mu_path_, validation_errors_ : (n_points,)
        The path, and the error rate at each point; NaN where nothing was validated.
    start_error_ : float
        The same for the REC start.
    objective_history_ : (n_models, n_iterations)
        E per sample at each iteration, padded with NaN. The stochastic solver gives estimates.
    n_iter_ : int
    input_scale_, input_columns_ : (5,), (n_features,)
        The range of the training values, and a DataFrame's headers if they are numbers. With
        `preprocess=None`, a sample far outside that range is refused.
    trust_ : float
        Only if labels were guessed: the model's share in `predict_proba`, which keeps it no surer
        than the guesses were. The rest is even odds.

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

    _MAY_BE_NAN = ("lambda0_", "validation_errors_", "start_error_", "objective_history_")

    n_components: int = Settings.n_components
    kappa: float = Settings.kappa
    method: str = Settings.method
    model: str = Settings.model
    multiclass: str = Settings.multiclass
    solver: str = Settings.solver
    preprocess: str | None = Settings.preprocess
    _: KW_ONLY
    lambda0: float | None = Settings.lambda0
    lambda2: float | None = Settings.lambda2
    mu: float | Sequence[float] = Settings.mu
    max_iter: int | None = Settings.max_iter
    validation_fraction: float | None = Settings.validation_fraction
    rescale: bool = Settings.rescale
    init: str = Settings.init
    rec_iter: int = Settings.rec_iter
    learning_rate: float | None = Settings.learning_rate
    batch_size: int = Settings.batch_size
    hard_fraction: float = Settings.hard_fraction
    smooth_steps: bool = Settings.smooth_steps
    semi_supervised: bool = Settings.semi_supervised
    class_weight: str | Mapping[Any, float] | None = None
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Learn from X (n_samples, n_features) and labels y (n_samples,).

        `groups` (n_samples,) names each sample's patient or recording: the hold-out that picks μ
        then takes whole groups.

        `X_val` and `y_val` pick μ and γ in place of a random split, which would leak on
        overlapping patches or shifted copies. They are never trained on. Only the ratios of weights
        count, and a sample of weight zero is left out. A fit that fails or is interrupted changes
        nothing.
        """
        settings, running = checked(Settings, self), checked(Running, self)
        seed = running.draw_seed()

        def run(task: Task, candidates: list[Settings]) -> list[list[Trained]]:
            return train(task, candidates, seed, running.n_jobs, running.verbose > 0)

        with self._fitting() as draft:
            task = given = draft._task(X, y, sample_weight, groups, X_val, y_val)
            guesses = None
            if given.train.y.min() < 0:
                weigh = partial(weigh_by_class, self.class_weight, draft.classes_)
                task, guesses = fill_in_labels(given, weigh, settings, run, seed, running.n_jobs)
            choice = choose(task, settings, run, np.random.default_rng(seed))
            draft._keep(choice, settings)
            if guesses:
                draft.trust_ = measure_trust(choice.kept.committee, given.train.X, guesses)
            atoms = draft.components_[0].astype(np.float64)
            warn_if_uncoded(task.train.X, lambda X: lasso_codes(X, atoms, self.kappa), self.kappa)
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

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The lasso codes (n_samples, n_models·k) over each dictionary in turn, Eq. (1).

        No label pulls on them. `supervised_code` gives the codes of Eq. (5).
        """

        def code(committee: Committee, signals: np.ndarray) -> np.ndarray:
            dictionaries = (model.atoms.astype(np.float64) for model in committee.models)
            return np.hstack([lasso_codes(signals, D, committee.kappa) for D in dictionaries])

        return np.concatenate(list(self._in_blocks(code, X)))

    @property
    def _n_features_out(self) -> int:
        return len(self.components_) * self.components_.shape[1]

    @classmethod
    def _from_trained(cls, trained: Trained, settings: Settings) -> Self:
        """The estimator around a search's model. Its classes are numbered from 0."""
        with (model := cls(**asdict(settings)))._fitting() as draft:
            draft.classes_ = np.arange(trained.committee.n_classes)
            draft._keep(Choice(trained, [np.nan] * len(settings.path)), settings)
            draft.n_features_in_ = draft.components_.shape[2]
        return model

    def _task(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, X_val: Any, y_val: Any
    ) -> Task:
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must be given together.")
        refuse_masked(X=X, y=y, X_val=X_val, y_val=y_val)
        given, (X, y) = X, validate_data(self, X, y)
        weights = sample_weights(sample_weight, len(y))
        groups = np.arange(len(y)) if groups is None else number_groups(groups, len(y))
        if not weights.all():
            X = np.where(weights[:, None] > 0, X, 0)  # blanked, so that errors name the right row
        refuse_missing(X)
        if self.preprocess is None:
            refuse_loud_samples(X)
        if not weights.all():
            X, y, groups, weights = (part[weights > 0] for part in (X, y, groups, weights))
        self.classes_, codes = encode_labels(y, self.semi_supervised)
        self._remember_input(given, X)
        refuse_lost_in_float32(X, self.preprocess, "standardise the features")
        X, known = preprocess(X, self.preprocess), codes >= 0
        totals = np.bincount(codes[known], weights[known])
        by_class = class_weights(self.class_weight, self.classes_, totals)
        if known.all():  # or else the classes are weighed once the missing labels are guessed
            weights = combined_weights(weights, by_class, codes)
        validation = None
        if X_val is not None:
            X_val, y_val = validate_data(self, X_val, y_val, reset=False)
            labels = encode_known_labels(y_val, self.classes_, "y_val")
            importance = combined_weights(np.ones(len(labels)), by_class, labels)
            validation = Samples(preprocess(X_val, self.preprocess), labels, importance)
        groups = part_unlabelled(groups, codes)
        return Task(Samples(X, codes, weights), len(self.classes_), validation, groups)

    def _keep(self, choice: Choice, settings: Settings) -> None:
        path, committee, objectives, strengths = choice.kept
        models, lambda0s = committee.models, committee.lambda0s
        self.components_, self.coef_, self.intercept_ = map(np.stack, zip(*models, strict=True))
        self.lambda0_ = np.full(len(models), np.nan) if lambda0s is None else lambda0s
        _, self.lambda2_, self.learning_rate_ = strengths
        self.mu_, self.mu_path_ = path[-1], np.array(settings.path)
        self.validation_errors_, self.start_error_ = np.array(choice.errors), choice.start_error
        longest = max(map(len, objectives))
        self.n_iter_ = longest or settings.rec_iter
        self.objective_history_ = np.full((len(models), longest), np.nan)
        for row, objective in zip(self.objective_history_, objectives, strict=True):
            row[: len(objective)] = objective

    def _restore(self, stored: Stored) -> None:
        settings = checked(Settings, self)
        super()._restore(stored)
        self._restore_input(stored, self.n_features_in_)
        self.classes_ = stored.classes()
        form, k = (settings.multiclass, len(self.classes_)), settings.n_components
        n_models, n_heads = count_models(*form), count_heads(*form)
        width = [self.n_features_in_] * (settings.model == "bilinear")
        self.components_ = stored.atoms("components_", n_models, k, self.n_features_in_)
        self.coef_ = stored.numbers("coef_", n_models, n_heads, k, *width)
        self.intercept_ = stored.numbers("intercept_", n_models, n_heads)
        self.mu_, self.lambda2_, self.learning_rate_ = (
            stored.numbers(name).item() for name in ("mu_", "lambda2_", "learning_rate_")
        )
        if "trust_" in stored.arrays:
            self.trust_ = stored.numbers("trust_", positive=True).item()
            if self.trust_ > 1:
                raise ValueError("trust_ must be at most 1.")
        self.mu_path_ = stored.numbers("mu_path_", None)
        with_nan = partial(stored.numbers, may_be_nan=True)
        self.validation_errors_ = with_nan("validation_errors_", None)
        self.start_error_ = with_nan("start_error_").item()
        self.objective_history_ = with_nan("objective_history_", n_models, None)
        # NaN says that the lasso codes are scored, and so changes every prediction.
        scores_lasso_codes = settings.solver == "task-driven" or not self.objective_history_.size
        self.lambda0_ = with_nan("lambda0_", n_models, positive=not scores_lasso_codes)
        if scores_lasso_codes and not np.isnan(self.lambda0_).all():
            raise ValueError("lambda0_ must be NaN for a model that scores its lasso codes.")

    def _voice(self, X: ArrayLike) -> tuple[Ballot, np.ndarray]:
        """This model's part in a vote of several, and its probabilities. No range is checked."""
        _, probabilities, ballots = zip(*self._decide(X, checks_range=False), strict=True)
        return Ballot(*np.concatenate(ballots, axis=1)), np.concatenate(probabilities)

    def _decide(self, X: Any, checks_range: bool = True) -> Iterator[Decision]:
        def decide(committee: Committee, signals: np.ndarray) -> Decision:
            decision = committee.decide(signals)
            return decision.doubted(self.trust_) if hasattr(self, "trust_") else decision

        return self._in_blocks(decide, X, checks_range)

    def _in_blocks(
        self, compute: Callable[[Committee, np.ndarray], Result], X: Any, checks_range: bool = False
    ) -> Iterator[Result]:
        """Work through the samples in blocks, so that memory stays bounded."""
        check_is_fitted(self, "components_")
        X, arguments = self._new_rows(X), self._arguments()
        if checks_range and not arguments["preprocess"] and hasattr(self, "input_scale_"):
            Scale(*self.input_scale_).check(X)
        committee = Committee(
            list(map(Model, self.components_, self.coef_, self.intercept_)),
            arguments["multiclass"],
            len(self.classes_),
            arguments["kappa"],
            None if np.isnan(self.lambda0_).any() else self.lambda0_,  # as model files record it
        )

        def of_block(rows: slice) -> Result:
            # In float64, a sample's result does not depend on which block it falls in.
            return compute(committee, preprocess(X[rows], arguments["preprocess"], np.float64))

        yield from in_threads(of_block, committee.blocks(len(X)), self.n_jobs)
