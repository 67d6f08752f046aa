"""Table 2's experiment (§5.2): six methods on the patches of two textures."""

from typing import Any

import numpy as np

from sdlrepro._base.files import write_npz
from sdlrepro._base.values import Preprocess
from sdlrepro.benchmark.dictionaries import best_of, spelled_out, validate
from sdlrepro.benchmark.records import Label, Trial
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.estimators.classifier import SDLClassifier
from sdlrepro.estimators.storage import save
from sdlrepro.estimators.workflow_model import WorkflowModel
from sdlrepro.learning.settings import METHODS
from sdlrepro.learning.task import Samples, unweighted
from sdlrepro.replication.records import Cutting, Searches, TextureRun, TextureScore
from sdlrepro.replication.textures.patches import TexturePatches, texture_patches


def train_textures(
    images: dict[str, np.ndarray],
    cutting: Cutting,
    label: Label,
    m: int,
    searches: Searches,
    seed: int,
    atoms: str,
    models: list[str] | None = None,
    schema: Any = None,
) -> TextureRun:
    """Run the experiment, and save its `atoms`, and perhaps its `models` with their `schema`."""
    patches = texture_patches(
        [images["first"], images["second"]], images["names"].tolist(), cutting
    )
    run, trained = run_textures(label, patches, m, searches, seed)
    write_npz(atoms, {name: model.components_[0] for name, model in trained.items()})
    for model, path in zip(trained.values(), models or [], strict=False):
        save(WorkflowModel([model], schema), path)
    return run


def run_textures(
    label: Label, patches: TexturePatches, m: int, searches: Searches, seed: int
) -> tuple[TextureRun, dict[str, SDLClassifier]]:
    """Train on the first m patches, and score each method's best model on validation.

    One seed gives all six the same REC dictionary.
    """
    [how] = {settings.preprocess for settings, _ in searches.values()}
    training, validation = training_sets(patches, m, how)
    models, scores = {}, dict[str, TextureScore]()
    for name, (settings, grid) in searches.items():
        if rec := scores.get(METHODS[name].rec.name):
            settings = settings.updated(rec.chosen.choice)
        candidates = validate(training, validation, settings, spelled_out(grid, training), seed)
        choice, error, trained = best_of(candidates)
        model = models[name] = SDLClassifier._from_trained(trained, settings.updated(choice))
        wrong = model.predict(patches.X_test) != patches.y_test
        scores[name] = TextureScore(
            Trial(choice, error),
            100 * float(wrong.mean()),
            np.bincount(patches.test_blocks, wrong).astype(int).tolist(),
            [Trial(one.choice, one.error) for one in candidates],
            model.solver,
            float(model.lambda0_[0]) if model.rescale else None,
        )
    return TextureRun(label, m, np.bincount(patches.test_blocks).tolist(), scores), models


def training_sets(patches: TexturePatches, m: int, how: Preprocess) -> tuple[Samples, Samples]:
    """The first m training patches, and the validation patches."""
    return (
        unweighted(preprocess(patches.X_train[:m], how), patches.y_train[:m]),
        unweighted(preprocess(patches.X_val, how), patches.y_val),
    )
