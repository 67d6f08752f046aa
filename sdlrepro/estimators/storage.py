"""Model files: a versioned .npz with no pickle. docs/api.md describes the format."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from sdlrepro._files import MAX_NPZ_BYTES, read_npz, write_npz
from sdlrepro.estimators.arguments import Running, checked
from sdlrepro.estimators.classifier import SDLClassifier
from sdlrepro.estimators.pooled_arrays import check_shape, from_arrays, to_arrays
from sdlrepro.estimators.shapes import Shaping, as_shape
from sdlrepro.estimators.shift_invariant import ShiftInvariantClassifier
from sdlrepro.estimators.transformer import CodingSettings, SparseCoding
from sdlrepro.pooled.training import PooledSettings
from sdlrepro.settings import Settings

FORMAT_VERSION = 2

Estimator = SDLClassifier | SparseCoding | ShiftInvariantClassifier
_ARGUMENTS: dict[type, tuple[type, ...]] = {
    SDLClassifier: (Settings, Running),
    SparseCoding: (CodingSettings, Running),
    ShiftInvariantClassifier: (PooledSettings, Shaping, Running),
}
_CLASSES = {kind.__name__: kind for kind in _ARGUMENTS}


def save(model: Estimator, path: str | Path) -> None:
    """Write a fitted estimator to exactly `path`. A failed write leaves an older file untouched.

    Examples
    --------
    >>> from sdlrepro import SDLClassifier, save
    >>> model = SDLClassifier(2, random_state=0).fit([[1, 0], [0, 1]], ["across", "up"])
    >>> save(model, "model.npz")
    """
    if type(model) not in _CLASSES.values():
        raise TypeError(f"save takes one of {', '.join(_CLASSES)}, not {type(model)}.")
    check_is_fitted(model, "components_")
    parameters = model.get_params()
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None  # its state has moved on, and would not repeat the fit
    if "dtype" in parameters:
        parameters["dtype"] = np.dtype(parameters["dtype"]).name
    arrays = {name: np.asarray(value) for name, value in vars(model).items() if name.endswith("_")}
    if isinstance(model, ShiftInvariantClassifier):
        arrays |= to_arrays(model._model)
    # Arrays of Python objects, such as pandas' labels and column names, would need pickle.
    objects = {name: arrays.pop(name) for name in list(arrays) if arrays[name].dtype.hasobject}
    header = {"estimator": type(model).__name__, "parameters": parameters, "objects": objects}
    arrays["header"] = np.array(json.dumps(header, default=lambda x: np.asarray(x).tolist()))
    if (size := sum(array.nbytes for array in arrays.values())) > MAX_NPZ_BYTES - 2**20:
        raise ValueError(f"The model takes {size:,} bytes; a file may hold {MAX_NPZ_BYTES:,}.")
    write_npz(path, {"format_version": FORMAT_VERSION, **arrays})


def load(path: str | Path) -> Estimator:
    """Read what `save` wrote. A file that is damaged or too new raises ValueError.

    Examples
    --------
    >>> from sdlrepro import SDLClassifier, load, save
    >>> model = SDLClassifier(2, random_state=0).fit([[1, 0], [0, 1]], ["across", "up"])
    >>> save(model, "model.npz")
    >>> load("model.npz").predict([[0.1, 3]]).tolist()
    ['up']
    """
    Path(path).stat()  # a missing file is a FileNotFoundError
    arrays = read_npz(path)
    version = arrays.pop("format_version", np.array(None))
    if version.shape != () or version.dtype.kind not in "iu" or version < 1:
        raise ValueError(f"{path}: not an sdlrepro model: it has no valid format_version.")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path}: format version {version} is newer than this sdlrepro reads "
            f"({FORMAT_VERSION}). Upgrade sdlrepro."
        )
    try:
        return _rebuild(arrays)
    except KeyError as error:
        raise ValueError(f"{path}: damaged model file: {error} is missing or unknown.") from error
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: damaged model file: {error}") from error


def _rebuild(arrays: dict[str, np.ndarray]) -> Estimator:
    header = json.loads(arrays.pop("header").item())
    parameters = {
        k: tuple(v) if isinstance(v, list) else v for k, v in header["parameters"].items()
    }
    model = _CLASSES[header["estimator"]](**parameters)
    for kind in _ARGUMENTS[type(model)]:
        checked(kind, model)
    arrays |= {name: np.array(values, dtype=object) for name, values in header["objects"].items()}

    # The compiled coder trusts shapes, so none may come from the file unchecked.
    for name, shape in _shapes(model, arrays).items():
        array = arrays[name]
        check_shape(name, array, shape)
        learned = name in ("components_", "coef_", "intercept_")
        if learned and not (array.size and array.dtype.kind == "f" and np.isfinite(array).all()):
            raise ValueError(f"{name} must hold finite numbers.")
        if name == "lambda0_" and (array <= 0).any():
            raise ValueError("lambda0_ must be positive.")
        setattr(model, name, array if array.ndim else array.item())
    if isinstance(model, ShiftInvariantClassifier):
        _restore_pooled(model, arrays)
    return model


def _restore_pooled(model: ShiftInvariantClassifier, arrays: dict[str, np.ndarray]) -> None:
    sides = arrays["input_shape_"]
    model.input_shape_ = tuple(sides.tolist())
    if (
        sides.dtype.kind != "i"
        or sides.min() < 1
        or math.prod(sides.tolist()) != model.n_features_in_
    ):
        raise ValueError(f"input_shape_ does not hold {model.n_features_in_} features.")
    model._model = from_arrays(arrays, as_shape(model.input_shape_), len(model.classes_))


def _shapes(model: Estimator, arrays: dict[str, np.ndarray]) -> dict[str, tuple[Any, ...]]:
    """The shape of each fitted attribute; None stands for any size."""
    n_features = int(arrays["n_features_in_"].item())
    shapes: dict[str, tuple[Any, ...]] = {"n_features_in_": (), "n_iter_": ()}
    if "feature_names_in_" in arrays:
        shapes["feature_names_in_"] = (n_features,)
    if isinstance(model, SparseCoding):
        return shapes | {"components_": (None, n_features), "objective_history_": (None,)}
    if isinstance(model, ShiftInvariantClassifier):
        classes = (max(len(arrays["classes_"]), 2),)
        return shapes | {"classes_": classes, "input_shape_": (None,), "loss_curve_": (None,)}

    p, k = len(arrays["classes_"]), model.n_components
    n_models = {"ovo": p * (p - 1) // 2, "ovr": p, "softmax": 1}[model.multiclass] if p > 2 else 1
    n_heads = p if model.multiclass == "softmax" and p > 2 else 1
    return shapes | {
        "classes_": (max(p, 2),),
        "components_": (n_models, k, n_features),
        "coef_": (n_models, n_heads, k) + ((n_features,) if model.model == "bilinear" else ()),
        "intercept_": (n_models, n_heads),
        "lambda0_": (n_models,),
        "mu_": (),
        "mu_path_": (None,),
        "validation_errors_": (None,),
        "objective_history_": (n_models, None),
    }
