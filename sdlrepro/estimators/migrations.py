"""Bringing the model files of earlier releases up to today's format. Each step has a fixture."""

from typing import Any

import numpy as np

from sdlrepro.data.layout import find_layout
from sdlrepro.estimators.packing import Header
from sdlrepro.estimators.stored import Arrays


def _from_version_1(header: Header, arrays: Arrays) -> None:
    if header["estimator"] == "SDLClassifier":
        for name in ("lambda2", "learning_rate"):
            arrays[f"{name}_"] = np.array(header["parameters"][name], float)
        arrays["start_error_"] = np.array(np.nan)


def _from_version_2(header: Header, arrays: Arrays) -> None:
    """All else that version 3 adds has a default that means what version 2 did."""
    voters = {f"{number}/": voter for number, voter in enumerate(header.get("voters", []))}
    for prefix, own in (voters or {"": header}).items():
        if own["estimator"] == "ShiftInvariantClassifier":
            added = _as_general_model(arrays[f"{prefix}input_shape_"], arrays[f"{prefix}scales"])
            added |= _as_terms(
                *(arrays.pop(f"{prefix}head_{x}") for x in ("projection", "squared"))
            )
            arrays.update({prefix + name: np.array(value) for name, value in added.items()})
            if find_layout(arrays[f"{prefix}input_shape_"].tolist()).kind != added["kind_"]:
                own["parameters"]["kind"] = added["kind_"]


def _as_general_model(sides: np.ndarray, scales: np.ndarray) -> dict[str, Any]:
    """Version 2 had one view, one pooling, and no idea of what values are usual."""
    height, width, n_channels = (*sides.tolist(), 1, 1)[:3]
    is_series, ones = min(height, width) == 1, np.ones(n_channels)
    if scales.shape[1:] != (5,) or len(set(scales[:, 4])) != 1:
        raise ValueError("scales must have five columns, and one number of windows.")
    return {
        "kind_": "series" if is_series else "image",
        "lengths_vary_": False,
        "usual_width": height * width if is_series else width,
        "scales": scales[:, :4],
        "views": [[0, n_channels, 0]] * len(scales),
        "poolings": [f"mean {scales[0, 4] if height * width > 1 else 1}"],
        "channel_lowest": -1e6 * ones,
        "channel_highest": 1e6 * ones,
        "familiar_levels": np.outer([-1e6, 1e6], ones),
        "familiar_spreads": np.outer([1e-6, 1e6], ones),
        "familiar_may_be_flat": ones,
        "head_knots": np.zeros((2, 0)),
        **{f"whitening_{index}": np.zeros((0, 0)) for index in range(len(scales))},
    }


def _as_terms(projection: np.ndarray, squared: np.ndarray) -> dict[str, Any]:
    """Version 2's head had one quadratic term, which saw all the features."""
    rank = len(projection)
    if projection.ndim != 2 or squared.shape[1:] != (rank, rank):
        raise ValueError("head_squared does not fit head_projection.")
    rows, columns = np.tril_indices(rank)
    weights = (squared + squared.mT)[:, rows, columns] * np.where(rows == columns, 0.5, 0.5**0.5)
    return {"head_axes_0": projection.T[:, None, None], "head_weights_0": weights} if rank else {}


_STEPS = (_from_version_1, _from_version_2)
FORMAT_VERSION = len(_STEPS) + 1


def migrate(version: int, header: Header, arrays: Arrays) -> None:
    """Change the content of a file of this version, in place."""
    for step in _STEPS[version - 1 :]:
        step(header, arrays)
