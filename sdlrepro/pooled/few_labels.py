"""Training the shift-invariant model when some samples have the label −1."""

from dataclasses import replace

import numpy as np

from sdlrepro._base.threads import one_blas_thread
from sdlrepro.learning.guessing import Guesses, Known, Weigh, fit_says, guess_labels
from sdlrepro.learning.neighbours import SAMPLES_FOR_AXES, find_embedding
from sdlrepro.pooled.calibration import Calibration
from sdlrepro.pooled.features import Extractor
from sdlrepro.pooled.geometry import COARSE_WINDOWS, usual_windows
from sdlrepro.pooled.head import HeadFitter
from sdlrepro.pooled.pooling import MeanCodes
from sdlrepro.pooled.training import Trained, Trainer

_TYPICAL = 7000  # unlabelled samples that the model is trained on: so many drawn at random,
_HARD = 7000  # and so many of the least sure, which lie near the borders of the classes
_WINDOWS = COARSE_WINDOWS**2  # the most in a graph; with more, a small shift parts like samples


def train(trainer: Trainer, weigh: Weigh) -> Trained:
    """The trainer's weights are the samples' own, without those of the classes."""
    y, rng = trainer.labels.y, np.random.default_rng([trainer.seed, 3])
    labelled, unlabelled = np.flatnonzero(y >= 0), rng.permutation(np.flatnonzero(y < 0))

    def trainer_of(rows: np.ndarray, classes: np.ndarray) -> Trainer:
        labels = trainer.labels._replace(y=classes).take(rows)
        labels = labels._replace(weights=weigh(labels.weights, labels.y))
        return replace(trainer, inputs=trainer.inputs[rows], labels=labels)

    # The model's size follows the number of samples that it will be trained on.
    rows = np.r_[labelled, unlabelled[: _TYPICAL + _HARD]]
    start = replace(trainer, inputs=trainer.inputs[rows], labels=trainer.labels.take(rows))
    atoms, plain = start.learn_dictionaries(), trainer_of(labelled, y)
    extractor, fitter = plain.validate(atoms)
    known = Known.among(y, plain.labels.weights, fitter.folds)
    scores, *views = _describe(trainer, extractor, fitter, rng)
    scores[known.folds >= 0] = fitter.scores[fitter.folds >= 0]
    scores += fitter.calibration.offsets / fitter.calibration.sharpness
    if not (guesses := guess_labels(views, scores, known, rng, trainer.n_jobs)):
        return plain.finish(extractor, fitter, fitter.calibration)
    del start, plain, fitter, views

    typical, others = np.split(unlabelled[guesses.y[unlabelled] >= 0], [_TYPICAL])
    hard = others[np.argsort(guesses.probabilities[others].max(axis=1), kind="stable")[:_HARD]]
    rows = np.r_[labelled, typical, hard]
    final = trainer_of(rows, guesses.y)
    settings = final.settings
    if len(rows) > 2 * len(labelled) and not (settings.supervised or settings.max_iter):
        # Supervision learns most from the doubtful samples, whose guesses are the worst.
        final = replace(final, settings=replace(settings, supervised=False))
    extractor, fitter = final.validate(atoms)
    fair = rows[: len(rows) - len(hard)]
    return final.finish(extractor, fitter, _calibrate(fitter, guesses, fair))


def _describe(
    trainer: Trainer, extractor: Extractor, fitter: HeadFitter, rng: np.random.Generator
) -> list[np.ndarray]:
    """The head's scores of every sample, and then its points in each view.

    One view sees only what a sample holds, and the other also where. A few labels cannot say which
    is right for a head, but they can for a graph. Most features exist for one block at a time.
    """
    head, own = fitter.head(), extractor.pooling_names
    shape, asked = extractor.shape, trainer.settings.n_windows
    usual = max(n for n in usual_windows(shape) if shape.count_windows(n) <= _WINDOWS)
    finest = min(asked or usual, usual)
    names = tuple(dict.fromkeys([*own, "mean 1", f"mean {finest}"]))
    wide = replace(extractor, pooling_names=names)
    blocks: dict[bool, list[slice]] = {}
    for name, pooling in zip(names, wide.poolings, strict=True):
        if (n_windows := pooling.n_windows if isinstance(pooling, MeanCodes) else 1) <= finest:
            blocks.setdefault(n_windows > 1, []).append(wide.columns_of(name))
    first = rng.permutation(len(trainer.inputs))[:SAMPLES_FOR_AXES]

    def describe(block: np.ndarray) -> list[np.ndarray]:
        scores = head.scores(block[:, : extractor.n_features])
        return [scores, *(embedding.points(block) for embedding in embeddings)]

    with one_blas_thread(), trainer.coding(wide, trainer.inputs) as features:
        sample = features.of(first)
        embeddings = [find_embedding(sample, view, trainer.seed) for view in blocks.values()]
        return features.gather(describe, first, sample)


def _calibrate(fitter: HeadFitter, guesses: Guesses, rows: np.ndarray) -> Calibration:
    """Make the head no surer than the guesses were, whose doubt true labels have measured.

    Its own validation only shows how well it copies them. `rows` are its first samples.
    """
    own, held = fitter.calibration, np.flatnonzero(fitter.folds[: len(rows)] >= 0)
    logits = own.sharpness * fitter.scores + own.offsets
    targets, chance = guesses.probabilities[rows[held]], 1 / logits.shape[1]
    if len(held):  # the least sure guesses are not among these, so their doubt is shared out
        overall, among = (p.max(axis=1).mean() - chance for p in (guesses.probabilities, targets))
        targets = chance + (targets - chance) * (overall / among if overall < among else 1)
    factor = min(fit_says([logits], held, targets).item(), 1)
    return own._replace(sharpness=factor * own.sharpness, offsets=factor * own.offsets)
