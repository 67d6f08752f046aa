"""The scale of the training signals. A model knows nothing about signals far outside it."""

from typing import NamedTuple

import numpy as np

_MARGINS = (2.0, 4.0)  # trust fades between these multiples of the extent
_LEAST_TRUST = 1e-6  # leaves the classes in their order


class Extent(NamedTuple):
    centre: np.ndarray  # (n_features,) the mean signal
    bounds: np.ndarray  # (3,) least and greatest norm, and greatest distance from the centre

    def trust(self, X: np.ndarray) -> np.ndarray:
        """(n_samples,) from 1 within the extent to nearly 0. A blank signal suits any scale."""
        (least, most, farthest), (near, far) = self.bounds, _MARGINS
        norms, distances = _norms(X), _norms(X - self.centre)
        with np.errstate(divide="ignore", invalid="ignore"):
            beyond = np.fmax.reduce([least / norms, norms / most, distances / farthest])
        return np.where(norms > 0, np.clip((far - beyond) / (far - near), _LEAST_TRUST, 1), 1)


def measure_extent(X: np.ndarray, y: np.ndarray) -> Extent:
    """Each class counts, however rare it is. Stray samples within a class do not."""
    centre = X.mean(axis=0, dtype=np.float64)
    norms, distances = _norms(X), _norms(X - centre.astype(X.dtype))
    classes = [y == label for label in np.unique(y)]
    usual_norms = np.concatenate([_usual(norms[own]) for own in classes])
    farthest = max(_usual(distances[own]).max(initial=0) for own in classes)
    least, most = (usual_norms.min(), usual_norms.max()) if len(usual_norms) else (0, 0)
    return Extent(centre, np.array([least, most, farthest], dtype=np.float64))


def _usual(sizes: np.ndarray) -> np.ndarray:
    """Those above zero and within Tukey's outer fences, on a logarithmic scale."""
    if not len(sizes := sizes[sizes > 0]):
        return sizes
    low, high = np.quantile(sizes, [0.25, 0.75], method="nearest")
    reach = (high / low) ** 3
    return sizes[(low / reach <= sizes) & (sizes <= high * reach)]


def _norms(X: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", X, X, dtype=np.float64))
