"""Table 1's protocol (§5.1): tune once, cross-validate (k, κ), and train the best pairs' sets.

Nothing here is given a test set.
"""

import logging

import numpy as np

from sdlrepro.estimators.classifier import SDLClassifier
from sdlrepro.experiments.selection import make_recipe, tune
from sdlrepro.experiments.splits import Fold, enough_folds, folds
from sdlrepro.learning.recipe import Samples, Task
from sdlrepro.learning.training import Start, error_rate, train
from sdlrepro.preprocessing import preprocess
from sdlrepro.records import METHODS, Record

log = logging.getLogger(__name__)


def fold_task(X: np.ndarray, y: np.ndarray, fold: Fold, how: str | None) -> Task:
    train, validation = (Samples(preprocess(X[rows], how), y[rows]) for rows in fold)
    return Task(train, int(y.max()) + 1, validation)


def tune_method(
    X: np.ndarray,
    y: np.ndarray,
    method: str,
    options: Record,
    grid: Record,
    tuning: Record,
    seed: int,
) -> Record:
    """Search `grid` at the fixed (k, κ) of `tuning`. `options` are the estimator's arguments.

    The record's "best" holds the searched arguments and λ₂.
    """
    options = dict(options)
    how, rec_iter = options.pop("preprocess"), options.pop("rec_iter")
    if "max_iter" in options:
        options["max_iter"] = min(options["max_iter"], tuning["max_iter"])
    all_folds = folds(y, tuning["folds"], seed, tuning["max_train"])
    tasks = (fold_task(X, y, f, how) for f in enough_folds(all_folds, tuning["min_validation"]))
    start = Start(tuning["n_components"], tuning["kappa"], min(rec_iter, tuning["rec_iter"]))
    record = tune(tasks, start, method, options, grid, seed)
    record["best"] = {"lambda2": options.get("lambda2")} | record["best"]
    return record


def cross_validate(
    X: np.ndarray,
    y: np.ndarray,
    options: dict[str, Record],
    pair: Record,
    fold: int,
    budget: Record,
    fold_seed: int,
    seed: int,
) -> dict[str, float]:
    """Each method's error on one fold at one (k, κ). All share one REC dictionary for each pair.

    `options` maps each method to its estimator's arguments. `budget` caps samples and steps.
    """
    rows = folds(y, budget["folds"], fold_seed, budget["max_train"], budget["max_validation"])[fold]
    recipes = []
    for method, given in options.items():
        given = dict(given)
        how, rec_iter = given.pop("preprocess"), given.pop("rec_iter")
        if "max_iter" in given and (cap := budget["max_iter"][METHODS[method]["method"]]):
            # So few steps are best spent at the chosen μ alone.
            given |= {"max_iter": min(given["max_iter"], cap), "mu": given.get("mu", [0])[-1:]}
        recipes.append(make_recipe(method, given))
    task = fold_task(X, y, rows, how)
    assert task.validation is not None
    start = Start(**pair, rec_iter=min(rec_iter, budget["max_iter"]["rec"] or rec_iter))
    last = {point.recipe: point for point in train(task, start, recipes, seed, verbose=True)}
    errors = {
        method: 100 * error_rate(last[recipe].committee, task.validation)
        for method, recipe in zip(options, recipes, strict=True)
    }
    log.info("validation errors: %s", errors)
    return errors


def fit_classifier(
    X: np.ndarray, y: np.ndarray, method: str, options: Record, seed: int, n_jobs: int = 1
) -> SDLClassifier:
    """Train on all samples, to the end of the path that validation chose."""
    log.info("training %s on %d samples with %s", method, len(X), options)
    defaults: Record = {
        "validation_fraction": None,
        "random_state": seed,
        "n_jobs": n_jobs,
        "verbose": 1,
    }
    return SDLClassifier(**METHODS[method] | defaults | options).fit(X, y)
