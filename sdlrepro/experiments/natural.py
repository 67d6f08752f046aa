"""An overcomplete basis for whitened patches of photographs, after Olshausen and Field."""

import numpy as np

from sdlrepro.data.bundled import bundled_image
from sdlrepro.data.patches import random_patches, whiten
from sdlrepro.estimators.transformer import SparseCoding
from sdlrepro.records import Record


def learn_basis(settings: Record, penalty: str, seed: int) -> np.ndarray:
    """The atoms (k, patch_size²) under one penalty, the most used first."""
    images = [whiten(bundled_image(name)) for name in settings["images"]]
    X = random_patches(images, settings["patch_size"], settings["n_patches"], seed)
    X = settings["contrast"] * (X - X.mean(axis=1, keepdims=True))
    kappa = settings["kappa"][penalty]
    coder = SparseCoding(settings["n_components"], kappa, penalty, seed, tol=settings["tol"])
    usage = np.abs(coder.set_params(verbose=1).fit_transform(X)).mean(axis=0)
    return coder.components_[np.argsort(-usage)]
