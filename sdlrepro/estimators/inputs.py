"""From what a user hands to a model's methods to a conformed collection."""

import math
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator
from pydantic.dataclasses import dataclass
from sklearn.utils import check_array

from sdlrepro._base.values import Count, must_be, one_or_more
from sdlrepro.data.collection import Collection, Kind
from sdlrepro.data.conforming import conform
from sdlrepro.data.forms import find_schema
from sdlrepro.data.frames import collect, is_frame, is_listing
from sdlrepro.data.options import Arguments
from sdlrepro.data.schema import Schema
from sdlrepro.estimators.arguments import checked


def _at_most_three(sides: list[int]) -> list[int]:
    if not 1 <= len(sides) <= 3:
        raise must_be("(length,), (height, width) or (height, width, channels)")
    return sides


@dataclass(frozen=True)
class _Form:
    kind: Kind | None
    input_shape: Annotated[list[Count], AfterValidator(_at_most_three), one_or_more] | None


def training_samples(X: Any, estimator: Any) -> tuple[Schema, Collection, tuple[int, ...]]:
    """X as the estimator's arguments say, with its schema, and the sides that a sample had."""
    form, keys = checked(_Form, estimator), checked(Arguments, estimator)
    parts = collect(checked_array(X), keys, None, form.kind == "image")
    if parts[0].is_ragged and len({x.shape for x in parts[0].samples}) == 1:
        parts = list(parts[0].pieces())  # they differ only in their types, or have masks
    sides = parts[0].samples.shape[1:]
    if given := tuple(form.input_shape or ()):
        if [n for n in sides if n > 1] not in ([math.prod(given)], [n for n in given if n > 1]):
            raise ValueError(f"X has samples of shape {sides}, but input_shape is {given}.")
        if not parts[0].kind:
            parts = [replace(own, samples=own.samples.reshape(-1, *given)) for own in parts]
            sides = given
    is_series = len(sides) == 1 or given[:1] == (1,)  # as in (1, length, channels)
    schema, samples = find_schema(parts, keys, form.kind or ("series" if is_series else None))
    if isinstance(X, Collection) or (schema.lengths_vary and (parts[0].kind or not sides)):
        return schema, samples, schema.input_shape
    return schema, samples, sides if math.prod(sides) == schema.n_features else schema.shape


def conformed(X: Any, schema: Schema, stated: dict[str, Any]) -> Collection:
    """The `stated` keys override those that the model remembers."""
    keys = Arguments(**stated).over(schema.keys)
    return conform(collect(checked_array(X), keys, schema), schema, keys)


def checked_array(X: Any) -> Any:
    """scikit-learn's own refusals of an array that is sparse, complex, empty or one sample."""
    if isinstance(X, Collection) or is_frame(X) or is_listing(X) or np.ma.isMaskedArray(X):
        return X
    if type(X) is np.ndarray and X.dtype.kind == "f" and X.ndim > 1 and X.size:
        return X  # the check would take a twentieth of the time to predict one sample
    return check_array(X, ensure_all_finite=False, allow_nd=True, input_name="X")


def is_one_sample(X: Any, schema: Schema) -> bool:
    """Whether X cannot be a batch."""
    if is_frame(X):
        has_rows = set(map(str, X.columns)) & set(schema.columns)
        return bool(schema.kind) and X.shape[1] < schema.n_features and not has_rows
    return hasattr(X, "shape") and not is_listing(X) and schema.takes_as_one(X.shape)
