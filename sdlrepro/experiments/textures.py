"""Table 2's experiment (§5.2): six methods on the patches of two textures."""

import numpy as np

from sdlrepro.data.patches import TexturePatches
from sdlrepro.experiments.selection import Trial, best_trial, try_candidates
from sdlrepro.learning.recipe import Samples, Task
from sdlrepro.learning.training import Start
from sdlrepro.preprocessing import preprocess
from sdlrepro.records import METHODS, Record, rec_of


def select_models(task: Task, settings: Record, seed: int) -> dict[str, Trial]:
    """Each method's best model on validation. One seed gives all six the same REC dictionary."""
    start = Start(settings["n_components"], settings["kappa"], settings["training"]["rec_iter"])
    chosen: dict[str, Trial] = {}
    for method, arguments in METHODS.items():
        family, options = arguments["method"], {}
        if family != "rec":
            options = settings["training"][family] | chosen[rec_of(method)].choice
            passes = settings["max_passes"] * len(task.train.y) // options["batch_size"]
            options["max_iter"] = max(min(options["max_iter"], passes), 1)
        trials = try_candidates(task, start, method, options, settings["search"][family], seed)
        chosen[method] = best_trial(trials)
    return chosen


def run_textures(
    patches: TexturePatches, m: int, settings: Record, how: str | None, seed: int
) -> tuple[Record, dict[str, np.ndarray]]:
    """Train on the first m patches and score once; return the record and each method's atoms."""
    train = Samples(preprocess(patches.X_train[:m], how), patches.y_train[:m])
    validation = Samples(preprocess(patches.X_val, how), patches.y_val)
    chosen = select_models(Task(train, 2, validation), settings, seed)

    X_test, scores = preprocess(patches.X_test, how), {}
    for method, trial in chosen.items():
        wrong = trial.committee.predict(X_test) != patches.y_test
        scores[method] = {
            "choice": trial.choice,
            "validation_error": trial.error,
            "error": 100 * float(wrong.mean()),
            "wrong_by_block": np.bincount(patches.test_blocks, wrong).astype(int).tolist(),
        }
    record = {"m": m, "block_sizes": np.bincount(patches.test_blocks).tolist(), "methods": scores}
    return record, {method: trial.committee.models[0].atoms for method, trial in chosen.items()}
