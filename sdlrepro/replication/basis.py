"""An overcomplete basis for whitened patches of photographs, after Olshausen and Field."""

import numpy as np

from sdlrepro._base.files import write_npz
from sdlrepro.estimators.transformer import SparseCoding
from sdlrepro.replication.records import Basis
from sdlrepro.replication.textures.album import bundled_image
from sdlrepro.replication.textures.patches import random_patches, whiten


def learn_basis(basis: Basis, penalty: str, seed: int, atoms: str) -> None:
    """Save the atoms (k, patch_size²) under one penalty, the most used first."""
    images = [whiten(bundled_image(name)) for name in basis.images]
    X = random_patches(images, basis.patch_size, basis.n_patches, seed)
    X = basis.contrast * (X - X.mean(axis=1, keepdims=True))
    kappa = getattr(basis.kappa, penalty)
    coder = SparseCoding(basis.n_components, kappa, penalty, seed, tol=basis.tol)
    usage = np.abs(coder.set_params(verbose=1).fit_transform(X)).mean(axis=0)
    write_npz(atoms, {"atoms": coder.components_[np.argsort(-usage)]})
