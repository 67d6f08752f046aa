"""Groups of samples that no split may cut, as numbers (n_samples,)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sdlrepro._base.masks import refuse_masked


def number_groups(groups: ArrayLike, n_samples: int) -> np.ndarray:
    """Check a user's labels of groups, of any kind, and number them as they first appear."""
    refuse_masked(groups=groups)
    labels = np.asarray(groups, dtype=object)
    if labels.shape not in ((n_samples,), (n_samples, 1)):
        raise ValueError(f"groups must have shape ({n_samples},), not {labels.shape}.")
    numbers: dict[object, int] = {}
    for row, label in enumerate(labels.flat):
        if _is_missing(label):
            raise ValueError(f"groups[{row}] is missing. Give that sample a group, or a new one.")
        numbers.setdefault(label, len(numbers))
    return np.array([numbers[label] for label in labels.flat], dtype=np.int64)


def join_groups(first: np.ndarray, second: np.ndarray | None) -> np.ndarray:
    """The smallest groups (n_samples,) that split no group of either numbering."""
    if second is None:
        return first
    offset = first.max() + 1
    size = offset + second.max() + 1
    links = sparse.coo_array((np.ones(len(first)), (first, offset + second)), (size, size))
    return connected_components(links, directed=False)[1][first].astype(np.int64)


def part_unlabelled(groups: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Make each unlabelled sample a group of its own. Groups only keep true labels from leaking."""
    return np.where(y < 0, groups.max() + 1 + np.arange(len(y)), groups)


def _is_missing(label: object) -> bool:
    """None, blank text, NaN, NaT, or pandas' NA, which is neither equal nor unequal to itself."""
    is_itself = label == label
    if label is None or not isinstance(is_itself, bool | np.bool_) or not is_itself:
        return True
    return isinstance(label, str) and not label.strip()
