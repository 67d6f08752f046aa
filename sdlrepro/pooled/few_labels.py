"""Training the shift-invariant model when some samples have the label −1."""

from dataclasses import replace

import numpy as np

from sdlrepro._base.threads import one_blas_thread
from sdlrepro.learning.guessing import Guesses, Known, Weigh, fit_says, guess_labels
from sdlrepro.learning.neighbours import SAMPLES_FOR_AXES, find_embedding
from sdlrepro.pooled.features import Pool, Pooled
from sdlrepro.pooled.model import PooledModel
from sdlrepro.pooled.pooling import Peaks, slices
from sdlrepro.pooled.targets import Labels
from sdlrepro.pooled.training import Ensemble, Trained, Trainer

_TYPICAL = 7000  # unlabelled samples that the model is trained on: so many drawn at random,
_HARD = 7000  # and so many of the least sure, which lie near the borders of the classes


def train(trainer: Trainer, labels: Labels, weigh: Weigh) -> Trained:
    """The labels' weights are the samples' own, without those of the classes."""
    y, rng = labels.y, np.random.default_rng([trainer.seed, 3])
    labelled, unlabelled = np.flatnonzero(y >= 0), rng.permutation(np.flatnonzero(y < 0))
    # The model's size follows the number of samples that it will be trained on.
    rows = np.r_[labelled, unlabelled[: _TYPICAL + _HARD]]
    atoms = replace(trainer, inputs=trainer.inputs[rows]).learn_dictionaries()

    def validate(rows: np.ndarray, classes: np.ndarray) -> tuple[Trainer, Ensemble]:
        own, some = (
            labels._replace(y=classes).take(rows),
            replace(trainer, inputs=trainer.inputs[rows]),
        )
        targets = own._replace(weights=weigh(own.weights, own.y)).targets(trainer.seed)
        return some, some.validate(atoms, targets)

    plain, ensemble = validate(labelled, y)
    known = Known.among(y, ensemble.targets.weights, ensemble.targets.folds)
    model = _unsupervised(plain).finish(ensemble).model
    scores, *views = _describe(trainer, model, atoms.pools, rng)
    scores[known.folds >= 0] = np.nan_to_num(ensemble.held_out_logits[ensemble.targets.folds >= 0])
    if not (guesses := guess_labels(views, scores, known, rng, trainer.n_jobs)):
        return plain.finish(ensemble)
    del plain, ensemble, views

    typical, others = np.split(unlabelled[guesses.y[unlabelled] >= 0], [_TYPICAL])
    hard = others[np.argsort(guesses.probabilities[others].max(axis=1), kind="stable")[:_HARD]]
    rows = np.r_[labelled, typical, hard]
    final, ensemble = validate(rows, guesses.y)
    if len(rows) > 2 * len(labelled) and not (final.settings.supervised or final.settings.max_iter):
        # Supervision learns most from the doubtful samples, whose guesses are the worst.
        final = _unsupervised(final)
    return final.finish(_softened(ensemble, guesses, rows[: len(rows) - len(hard)]))


def _unsupervised(trainer: Trainer) -> Trainer:
    return replace(trainer, settings=replace(trainer.settings, supervised=False))


def _describe(
    trainer: Trainer, model: PooledModel, usual: tuple[Pool, ...], rng: np.random.Generator
) -> list[np.ndarray]:
    """The model's scores of every sample, and then its points in each view.

    One view sees only what a sample holds, and the other also where. A few labels cannot say which
    is right for a head, but they can for a graph. Most features exist for one block at a time.
    """
    own = model.extractor.pools
    finest = min(max(pool.pooling.n_windows for pool in usual), trainer.recipe.coarse_windows)
    wide = model.extractor.with_pools([*own, Pool("mean 1"), Pool(f"mean {finest}")])
    views: dict[bool, list[Pool]] = {}
    for pool in wide.pools:
        if pool.pooling.n_windows <= finest and pool.pooling != Peaks(by_cell=True):
            views.setdefault(pool.pooling.n_windows > 1, []).append(pool)
    first = rng.permutation(len(trainer.inputs))[:SAMPLES_FOR_AXES]

    def joined(pooled: Pooled, view: list[Pool]) -> np.ndarray:
        return np.hstack([pooled[pool] for pool in view])

    def describe(pooled: Pooled) -> list[np.ndarray]:
        points = (embedding.points(joined(pooled, view)) for view, embedding in embeddings)
        return [model.scores(pooled), *points]

    with one_blas_thread(), trainer.coding(wide) as features:
        sample, embeddings = features.of(first), []
        for view in views.values():
            blocks = slices(map(wide.size, view))
            embeddings.append((view, find_embedding(joined(sample, view), blocks, trainer.seed)))
        return features.gather(describe, first, sample)


def _softened(ensemble: Ensemble, guesses: Guesses, rows: np.ndarray) -> Ensemble:
    """Make the heads no surer than the guesses were, whose doubt true labels have measured.

    Their own validation only shows how well they copy those. `rows` are their first samples.
    """
    logits = ensemble.held_out_logits
    held = np.flatnonzero(~np.isnan(logits[: len(rows), 0]))
    targets, chance = guesses.probabilities[rows[held]], 1 / logits.shape[1]
    if len(held):  # the least sure guesses are not among these, so their doubt is shared out
        overall, among = (p.max(axis=1).mean() - chance for p in (guesses.probabilities, targets))
        targets = chance + (targets - chance) * (overall / among if overall < among else 1)
    factor = min(fit_says([np.nan_to_num(logits)], held, targets).item(), 1)
    return ensemble._replace(calibration=ensemble.calibration.times(factor))
