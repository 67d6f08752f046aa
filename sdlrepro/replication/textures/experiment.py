"""Table 2's experiment (§5.2): six methods on the patches of two textures."""

from typing import NamedTuple

import numpy as np

from sdlrepro._base.values import Grid, Preprocess
from sdlrepro.benchmark.records import Trial
from sdlrepro.benchmark.selection import Candidate, best_of, spelled_out, validate
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.estimators.classifier import SDLClassifier
from sdlrepro.learning.settings import METHODS, Settings
from sdlrepro.learning.task import Samples, unweighted
from sdlrepro.replication.textures.patches import TexturePatches
from sdlrepro.replication.textures.records import TextureRun, TextureScore

Searches = dict[str, tuple[Settings, Grid]]  # by method; each REC comes before its SDL methods


class Selected(NamedTuple):
    best: Candidate
    settings: Settings
    trials: list[Trial]


def select_models(
    training: Samples, validation: Samples, searches: Searches, seed: int
) -> dict[str, Selected]:
    """Each method's best model on validation. One seed gives all six the same REC dictionary."""
    chosen: dict[str, Selected] = {}
    for name, (settings, grid) in searches.items():
        if rec := chosen.get(METHODS[name].rec.name):
            settings = settings.updated(rec.best.choice)
        candidates = validate(training, validation, settings, spelled_out(grid, training), seed)
        best, trials = best_of(candidates), [Trial(one.choice, one.error) for one in candidates]
        chosen[name] = Selected(best, settings.updated(best.choice), trials)
    return chosen


def training_sets(patches: TexturePatches, m: int, how: Preprocess) -> tuple[Samples, Samples]:
    """The first m training patches, and the validation patches."""
    return (
        unweighted(preprocess(patches.X_train[:m], how), patches.y_train[:m]),
        unweighted(preprocess(patches.X_val, how), patches.y_val),
    )


def run_textures(
    name: str, patches: TexturePatches, m: int, searches: Searches, seed: int
) -> tuple[TextureRun, dict[str, SDLClassifier]]:
    """Train on the first m patches and score once; return the record and each method's model."""
    [how] = {settings.preprocess for settings, _ in searches.values()}
    chosen = select_models(*training_sets(patches, m, how), searches, seed)

    models, scores = {}, {}
    for method, ((choice, error, trained), settings, trials) in chosen.items():
        models[method] = SDLClassifier._from_trained(trained, settings)
        wrong = models[method].predict(patches.X_test) != patches.y_test
        by_block = np.bincount(patches.test_blocks, wrong).astype(int).tolist()
        test_error = 100 * float(wrong.mean())
        scores[method] = TextureScore(Trial(choice, error), test_error, by_block, trials)
    return TextureRun(name, m, np.bincount(patches.test_blocks).tolist(), scores), models
