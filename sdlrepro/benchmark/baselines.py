"""Fitting and tuning any scikit-learn estimator: k-NN, the SVM, PLS, or a user's own."""

import inspect
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sdlrepro._base.values import Preprocess, every_choice
from sdlrepro.benchmark.predictions import Answers, Training
from sdlrepro.benchmark.records import Label, Trial, Tuning, central_best
from sdlrepro.benchmark.runs import Classifier, Finished, Fitting, Search
from sdlrepro.data.collection import Collection, joined, numbered
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.groups import part_unlabelled
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.splits import draw_folds, subsample

log = logging.getLogger(__name__)

Samples = Collection | np.ndarray  # of a data set, or whole flat rows of them
Gather = Callable[[np.ndarray], tuple[Samples, np.ndarray]]  # training rows -> X and y


class Fitted(NamedTuple):
    estimators: list[Any]  # one
    training: Training
    preprocess: Preprocess
    prepare: Callable[[Samples], Any]  # from samples to the model's input
    n_classes: int  # 0 for numbers
    is_detector: bool = False  # it says −1 of a fault, which is class 1, and +1 of the rest

    def predict(self, X: Samples) -> Answers:
        [model] = self.estimators
        predicted = np.ravel(model.predict(self.prepare(X)) if len(X) else [])
        predicted = (1 - predicted) / 2 if self.is_detector else predicted
        if self.n_classes:
            wanted, fits = "one of the training labels", np.isin(predicted, range(self.n_classes))
        else:
            wanted, fits = "a finite number", np.isfinite(predicted)
        if len(predicted) != len(X) or not fits.all():
            raise ValueError(
                f"{type(model).__name__}.predict must return {wanted} for "
                f"each of {len(X)} samples, but gave {len(predicted)} values: {predicted[:5]} …"
            )
        return Answers(predicted.astype(np.int64 if self.n_classes else float))

    def scores(self, X: Samples, method: str) -> np.ndarray | None:
        """(n_samples, n_classes), or an interval's two ends, if the estimator has that method."""
        try:
            scores = np.array(getattr(self.estimators[0], method)(self.prepare(X)), float)
            scores = np.c_[-scores, scores] if scores.size == len(X) else scores
            return scores.reshape(len(X), self.n_classes or 2) * (-1 if self.is_detector else 1)
        except Exception as error:  # a column need only have a `predict` that works
            log.info("no scores from %s: %r", method, error)
            return None


def train(data: Dataset, fitting: Fitting, finished: Finished) -> Fitted:
    """Search, unless another job has. Then fit on the training set, or on a subsample of it."""
    tuned = finished.tuned or tune(Label("", ""), data, fitting.search)
    rows = np.sort(subsample(data.strata[: data.n_train], fitting.max_train, fitting.seed))
    rows = rows[data.y[rows] == 0] if data.task == "novelty" else rows  # the normal ones
    X = data.train if len(rows) == data.n_train else data.train[rows]  # spare the memory
    classifier = fitting.search.base.updated(tuned.chosen)
    fitted = fit(classifier, X, data.y_train[rows], data, fitting.seed, rows)
    return fitted._replace(training=replace(fitted.training, trials=tuned.trials))


def fit(
    classifier: Classifier, X: Samples, y: np.ndarray, data: Dataset, seed: int, rows: np.ndarray
) -> Fitted:
    """Fit on samples X and targets y, which begin with these training rows of `data`.

    A classifier that takes groups gets them, and a semi-supervised one gets the unlabelled samples
    too, with the label −1.
    """
    model, schema = seeded(classifier.build(), seed), data.schema
    takes_nan = hasattr(model, "__sklearn_tags__") and model.__sklearn_tags__().input_tags.allow_nan
    takes_collection = classifier.is_ours and "kind" in model.get_params()

    def collection(X: Samples) -> Collection:
        if isinstance(X, Collection):
            return X
        return replace(numbered(X.reshape(-1, *schema.shape)), kind=schema.kind)

    def prepare(X: Samples) -> Any:
        """Only our shift-invariant model takes a collection. Others get arrays."""
        if takes_collection and not classifier.preprocess:
            return collection(X)
        if classifier.preprocess or not takes_nan:
            rows = collection(X).as_rows(schema.shape)
        else:
            rows = collection(X).padded(schema.shape[0]).reshape(len(X), -1)
        if classifier.preprocess:
            rows = preprocess(rows, classifier.preprocess, np.float64)
        if not classifier.keep_shape:
            return rows
        if takes_collection:
            return collection(rows)
        if schema.kind == "series" and schema.n_channels > 1:  # as the files had them
            series = rows.reshape(len(X), -1, schema.n_channels)
            return series.mT if schema.channels_first else series
        return rows.reshape(len(X), *schema.input_shape)

    if classifier.is_semi_supervised and data.unlabelled:
        X = joined([collection(X), schema.standardised(data.unlabelled)])
        y = np.r_[y, np.full(len(data.unlabelled), -1)]
    log.info("fitting %s %s on %d samples", classifier.estimator, classifier.options, len(X))
    if data.groups_train is not None and "groups" in inspect.signature(model.fit).parameters:
        groups = np.resize(data.groups_train[rows], len(X))  # shifted copies repeat the rows
        model.fit(prepare(X), y, groups=part_unlabelled(groups, y) if schema.classes else groups)
    else:
        model.fit(prepare(X), y)
    training = Training(len(rows), classifier.options)
    outputs = len(data.class_names), data.task == "novelty"
    return Fitted([model], training, classifier.preprocess, prepare, *outputs)


def seeded(model: Any, seed: int) -> Any:
    """Every random_state that is unset gets the seed, and so does NumPy's global generator."""
    for name, value in model.get_params().items() if hasattr(model, "get_params") else ():
        if name.rpartition("__")[2] == "random_state" and value is None:
            model.set_params(**{name: seed})
    np.random.seed(seed)  # noqa: NPY002
    return model


def tune(
    label: Label,
    data: Dataset,
    search: Search[Classifier],
    rows: np.ndarray | None = None,
    gather: Gather | None = None,
) -> Tuning:
    """Each choice's error over the folds of the training `rows`.

    For numbers it is the RMSE, in percent of their standard deviation. `gather` may add to the
    samples that a fold trains on.
    """
    classifier, grid, folds = search.base, search.grid, search.folds
    if not grid:
        return Tuning(label, [], None)
    # The rivals would hold out samples of their own, mostly for probabilities, unused here.
    if classifier.is_ours and "validate" in classifier.build().get_params():
        classifier = replace(classifier, options={"validate": False} | classifier.options)
    X, y = data.train, data.y_train
    rows = np.arange(len(y)) if rows is None else rows
    groups = None if data.groups_train is None else data.groups_train[rows]
    drawn = draw_folds(data.strata[rows], folds, groups)
    splits = [(rows[train], rows[held]) for train, held in drawn]

    def error_of(candidate: Classifier) -> float:
        errors = []
        for train, held in splits:
            signals, labels = gather(train) if gather else (X[train], y[train])
            fitted = fit(candidate, signals, labels, data, folds.seed, train)
            errors += [*(fitted.predict(X[held]).predicted - y[held])]
        if data.class_names:
            return 100 * float(np.mean(np.array(errors) != 0))
        return 100 * float(np.sqrt(np.mean(np.square(errors))) / y.std())

    trials, refusal = [], None
    for choice in every_choice(grid):
        try:
            trials.append(Trial(choice, error_of(classifier.updated(choice))))
            log.info("%s: %.2f%% on validation", choice, trials[-1].error)
        except ValueError as error:
            if isinstance(error, TypeError):  # scikit-learn's word for a value that is never valid
                raise
            # Others may only be unfit for these data, such as more neighbours than samples.
            log.warning("%s is left out of the search: %s", choice, refusal := error)
            trials.append(Trial(choice, None))
    errors = [np.inf if trial.error is None else trial.error for trial in trials]
    if min(errors) == np.inf:
        raise ValueError(f"{classifier.estimator} refused every choice of its search: {refusal}")
    return Tuning(label, trials, central_best([trial.choice for trial in trials], errors))
