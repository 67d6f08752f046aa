"""Table 2's experiment (§5.2): six methods on the patches of two textures."""

import numpy as np

from sdlrepro.data.patches import TexturePatches
from sdlrepro.experiments.selection import Candidate, validate
from sdlrepro.learning.task import Samples
from sdlrepro.learning.training import last_lowest
from sdlrepro.preprocessing import preprocess
from sdlrepro.records import TextureRun, TextureScore, Trial
from sdlrepro.settings import METHODS, Settings
from sdlrepro.values import Grid

Searches = dict[str, tuple[Settings, Grid]]  # by method; each REC comes before its SDL methods


def select_models(
    training: Samples, validation: Samples, searches: Searches, seed: int
) -> dict[str, Candidate]:
    """Each method's best model on validation. One seed gives all six the same REC dictionary."""
    chosen: dict[str, Candidate] = {}
    for name, (settings, grid) in searches.items():
        if rec := chosen.get(METHODS[name].rec.name):
            settings = settings.updated(rec.choice)
        candidates = validate(training, validation, settings, grid, seed)
        chosen[name] = candidates[last_lowest([candidate.error for candidate in candidates])]
    return chosen


def run_textures(
    name: str, patches: TexturePatches, m: int, searches: Searches, seed: int
) -> tuple[TextureRun, dict[str, np.ndarray]]:
    """Train on the first m patches and score once; return the record and each method's atoms."""
    [how] = {settings.preprocess for settings, _ in searches.values()}
    training = Samples(preprocess(patches.X_train[:m], how), patches.y_train[:m])
    validation = Samples(preprocess(patches.X_val, how), patches.y_val)
    chosen = select_models(training, validation, searches, seed)

    X_test, scores = preprocess(patches.X_test, how), {}
    for method, (choice, error, committee) in chosen.items():
        wrong = committee.predict(X_test) != patches.y_test
        by_block = np.bincount(patches.test_blocks, wrong).astype(int).tolist()
        scores[method] = TextureScore(Trial(choice, error), 100 * float(wrong.mean()), by_block)
    run = TextureRun(name, m, np.bincount(patches.test_blocks).tolist(), scores)
    return run, {method: best.committee.models[0].atoms for method, best in chosen.items()}
