"""One estimator as a JSON header and named arrays, and back."""

import math
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from sdlrepro.costs import count_heads, count_models
from sdlrepro.estimators.arguments import Running, checked
from sdlrepro.estimators.classifier import SDLClassifier
from sdlrepro.estimators.pooled_arrays import check_shape, from_arrays, to_arrays
from sdlrepro.estimators.shapes import Shaping, as_shape
from sdlrepro.estimators.shift_invariant import ShiftInvariantClassifier
from sdlrepro.estimators.transformer import CodingSettings, SparseCoding
from sdlrepro.pooled.training import PooledSettings
from sdlrepro.settings import Settings

Packable = SDLClassifier | SparseCoding | ShiftInvariantClassifier
Header = dict[str, Any]
Arrays = dict[str, np.ndarray]

_ARGUMENTS: dict[type, tuple[type, ...]] = {
    SDLClassifier: (Settings, Running),
    SparseCoding: (CodingSettings, Running),
    ShiftInvariantClassifier: (PooledSettings, Shaping, Running),
}
_CLASSES = {kind.__name__: kind for kind in _ARGUMENTS}
_MAY_BE_NAN = {"lambda0_", "validation_errors_", "start_error_", "objective_history_"}
_COUNTS = {"n_features_in_", "n_iter_", "input_shape_"}
_NAMES = {"classes_", "feature_names_in_"}


def pack(model: Packable) -> tuple[Header, Arrays]:
    if type(model) not in _CLASSES.values():
        raise TypeError(f"save takes one of {', '.join(_CLASSES)}, not {type(model)}.")
    check_is_fitted(model, "components_")
    parameters = model._arguments()
    if isinstance(parameters.get("class_weight"), dict):  # JSON would turn its labels into text
        parameters["class_weight"] = list(parameters["class_weight"].items())
    arrays = {name: np.asarray(value) for name, value in vars(model).items() if name.endswith("_")}
    if isinstance(model, ShiftInvariantClassifier):
        arrays |= to_arrays(model._model)
    # Arrays of Python objects, such as pandas' labels and column names, would need pickle.
    objects = {name: arrays.pop(name) for name in list(arrays) if arrays[name].dtype.hasobject}
    return {"estimator": type(model).__name__, "parameters": parameters, "objects": objects}, arrays


def unpack(header: Header, arrays: Arrays) -> Packable:
    parameters = {
        name: (dict if name == "class_weight" else tuple)(value)
        if isinstance(value, list)
        else value
        for name, value in header["parameters"].items()
    }
    model = _CLASSES[header["estimator"]](**parameters)
    for kind in _ARGUMENTS[type(model)]:
        checked(kind, model)
    arrays |= {name: np.array(values, dtype=object) for name, values in header["objects"].items()}
    if isinstance(model, SDLClassifier) and "lambda2_" not in arrays:  # format version 1
        added = [model.lambda2, model.learning_rate, np.nan]
        names = ["lambda2_", "learning_rate_", "start_error_"]
        arrays |= {name: np.array(value, float) for name, value in zip(names, added, strict=True)}

    # The compiled coder trusts shapes, so none may come from the file unchecked.
    _check_values("n_features_in_", arrays["n_features_in_"])
    with model._fitting() as draft:
        for name, shape in _shapes(model, arrays).items():
            check_shape(name, arrays[name], shape)
            _check_values(name, array := arrays[name])
            setattr(draft, name, array if array.ndim else array.item())
        if isinstance(draft, SDLClassifier):
            _check_lambda0(draft)
        if isinstance(draft, ShiftInvariantClassifier):
            _restore_pooled(draft, arrays)
    return model


def _check_values(name: str, array: np.ndarray) -> None:
    if name in _COUNTS:
        if array.dtype.kind not in "iu" or not array.size or array.min() < 1:
            raise ValueError(f"{name} must hold whole numbers above 0.")
    elif name in _NAMES:
        if name == "classes_" and len({x for x in array.tolist() if x == x}) < len(array):
            raise ValueError("classes_ must hold distinct labels.")
    elif (
        array.dtype.kind not in "fiu"
        or not (np.isfinite(array) | (np.isnan(array) & (name in _MAY_BE_NAN))).all()
    ):
        raise ValueError(f"{name} must hold finite numbers.")
    if name == "components_" and (array.dtype.kind != "f" or not array.size):
        raise ValueError("components_ must hold finite numbers.")


def _check_lambda0(model: SDLClassifier) -> None:
    """NaN says that the lasso codes are scored, and so changes every prediction."""
    if model.solver == "task-driven" or not model.objective_history_.size:
        if not np.isnan(model.lambda0_).all():
            raise ValueError("lambda0_ must be NaN for a model that scores its lasso codes.")
    elif not (model.lambda0_ > 0).all():
        raise ValueError("lambda0_ must be positive.")


def _restore_pooled(model: ShiftInvariantClassifier, arrays: dict[str, np.ndarray]) -> None:
    model.input_shape_ = tuple(arrays["input_shape_"].tolist())
    if math.prod(model.input_shape_) != model.n_features_in_:
        raise ValueError(f"input_shape_ does not hold {model.n_features_in_} features.")
    model._model = from_arrays(arrays, as_shape(model.input_shape_), len(model.classes_))


def _shapes(model: Packable, arrays: dict[str, np.ndarray]) -> dict[str, tuple[Any, ...]]:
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
    multiclass = checked(Settings, model).multiclass
    n_models, n_heads = count_models(multiclass, p), count_heads(multiclass, p)
    return shapes | {
        "classes_": (max(p, 2),),
        "components_": (n_models, k, n_features),
        "coef_": (n_models, n_heads, k) + ((n_features,) if model.model == "bilinear" else ()),
        "intercept_": (n_models, n_heads),
        "lambda0_": (n_models,),
        **dict.fromkeys(["mu_", "lambda2_", "learning_rate_", "start_error_"], ()),
        "mu_path_": (None,),
        "validation_errors_": (None,),
        "objective_history_": (n_models, None),
    }
