"""What the fused kernel computes, one plain step after another."""

import numpy as np
from scipy import ndimage

from sdlrepro.coding.solvers import solve_lasso
from sdlrepro.pooled.encoder import RIDGE
from sdlrepro.pooled.kernel import CLEAR_MATCH, Sums


def cut(image, grid):
    """Geometry: the patches (n_patches, channels, values) of an image (height, width, channels)."""
    scale = grid.scale
    box = [min(scale.spacing, side) for side in scale.shape[:2]]
    smooth = ndimage.uniform_filter(image, [*box, 1], mode="nearest")
    patches = []
    for centre in zip(grid.rows, grid.columns, strict=True):
        rows, columns = (
            np.clip(at + scale.spacing * np.arange(n) - (n - 1) * scale.spacing // 2, 0, side - 1)
            for at, n, side in zip(centre, scale.taps, image.shape, strict=False)
        )
        patches.append(smooth[np.ix_(rows, columns)].reshape(-1, image.shape[2]).T)
    return np.array(patches, dtype=float)


def prepare(patches, floor):
    """The normalised patches as rows, each channel's mean, and each patch's norm."""
    levels = patches.mean(axis=2)
    centred = (patches - levels[..., None]).reshape(len(patches), -1)
    norms = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.sqrt(norms**2 + floor), levels, norms


def encode(X, D, kappa):
    return solve_lasso(D @ D.T + RIDGE * np.eye(len(D)), X @ D.T, kappa, None, True).codes[:, 0]


def sums(image, grid, job):
    """The `Sums` of the job's one sample."""
    [known], [floor], [atoms] = job.known, job.floors, job.atoms
    X, levels, norms = prepare(cut(image, grid), floor)
    X, levels, norms = (part * known[:, None] for part in (X, levels, norms))
    X = X @ job.whitening if job.whitening.size else X
    codes, matches = encode(X, atoms, job.kappa), np.maximum(X @ atoms.T - job.kappa / 2, 0)
    parts = np.maximum(np.stack([levels, -levels], axis=2), 0).reshape(len(X), -1)
    by_atom = [
        codes.max(axis=0),
        np.sum(codes * norms, axis=0),
        matches.max(axis=0),
        np.max(matches * norms, axis=0),
        np.sum(matches > CLEAR_MATCH, axis=0),
    ]
    return Sums(np.c_[codes, parts].T @ job.windows[0], np.array(by_atom), np.c_[levels, norms].T)
