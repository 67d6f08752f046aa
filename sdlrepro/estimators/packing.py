"""One estimator as a JSON header and named arrays, and back.

An estimator packs its own arrays, and is found by its public name. So this imports none of them.
"""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from sdlrepro._base.importing import import_named
from sdlrepro.estimators.fitted import Estimator
from sdlrepro.estimators.stored import Arrays, Stored

Header = dict[str, Any]


def pack(model: Estimator) -> tuple[Header, Arrays]:
    if _public_estimator(type(model).__name__) is not type(model):
        raise TypeError(f"save takes one of sdlrepro's own estimators, not {type(model)}.")
    check_is_fitted(model)
    model._check_finite("The model is not finite, so it was not saved")
    parameters, arrays = model._arguments(), model._arrays()
    if isinstance(parameters.get("class_weight"), dict):  # JSON would turn its labels into text
        parameters["class_weight"] = list(parameters["class_weight"].items())
    # Arrays of Python objects, such as pandas' labels and column names, would need pickle.
    objects = {name: arrays.pop(name) for name in list(arrays) if arrays[name].dtype.hasobject}
    return {"estimator": type(model).__name__, "parameters": parameters, "objects": objects}, arrays


def unpack(header: Header, arrays: Arrays) -> Estimator:
    if not (kind := _public_estimator(header["estimator"])):
        raise KeyError(header["estimator"])
    parameters = {
        name: (dict if name == "class_weight" else tuple)(value)
        if isinstance(value, list)
        else value
        for name, value in header["parameters"].items()
    }
    objects = {name: np.array(values, dtype=object) for name, values in header["objects"].items()}
    with (model := kind(**parameters))._fitting() as draft:
        draft._restore(Stored(arrays | objects))
    return model


def _public_estimator(name: str) -> type[Estimator] | None:
    found = import_named(f"sdlrepro.{name}") if name in import_named("sdlrepro.__all__") else None
    return found if isinstance(found, type) and issubclass(found, Estimator) else None
