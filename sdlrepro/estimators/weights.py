"""`sample_weight` and `class_weight`, with the meaning that they have in scikit-learn."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import check_array

from sdlrepro._base.masks import refuse_masked
from sdlrepro.estimators.arguments import InvalidParameterError


def sample_weights(sample_weight: Any, n_samples: int) -> np.ndarray:
    """(n_samples,) float64, none negative. Only ratios count, so those above 0 get a mean of 1."""
    refuse_masked(sample_weight=sample_weight)
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(n_samples, 1.0 if sample_weight is None else sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_samples,):
        raise ValueError(f"sample_weight must have shape ({n_samples},), not {weights.shape}.")
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight may not be negative, and all weights may not be zero.")
    weights = weights / weights.max()  # so that their sum is finite
    return weights / weights[weights > 0].mean()


def combined_weights(weights: np.ndarray, by_class: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each sample's weight times its class's, with a mean of 1.

    Their scale would otherwise shift the balance between the data and the penalties.
    """
    combined = weights * (by_class / by_class.max())[y]
    return combined / combined.mean()


def weigh_by_class(
    class_weight: Any, classes: np.ndarray, weights: np.ndarray, y: np.ndarray
) -> np.ndarray:
    """`combined_weights`, for the `class_weight` that the user gave."""
    by_class = class_weights(class_weight, classes, np.bincount(y, weights))
    return combined_weights(weights, by_class, y)


def class_weights(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """(n_classes,), for classes whose samples weigh `totals` together."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        return totals.mean() / totals
    if class_weight is not None and not isinstance(class_weight, Mapping):
        raise InvalidParameterError(
            f"class_weight must be None, 'balanced' or a dict by label, not {class_weight!r}."
        )
    given, labels = dict(class_weight or {}), classes.tolist()
    # As in scikit-learn, extra labels pass if every class has one: a fold may lack a rare class.
    if (unknown := given.keys() - set(labels)) and set(labels) - given.keys():
        raise ValueError(f"class_weight has the label {unknown.pop()!r}, which y lacks.")
    weights = np.array([given.get(label, 1.0) for label in labels], dtype=float)
    if not (np.isfinite(weights) & (weights > 0)).all():
        raise ValueError("class_weight must hold numbers above 0. To ignore a class, leave it out.")
    return weights
