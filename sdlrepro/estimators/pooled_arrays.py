"""A `PooledModel` as the named arrays of a model file. docs/shift-invariant.md lists them."""

import math
from collections.abc import Iterator

import numpy as np

from sdlrepro.data.units import Units
from sdlrepro.estimators.stored import Stored
from sdlrepro.pooled.dictionaries import Dictionary
from sdlrepro.pooled.features import Extractor
from sdlrepro.pooled.geometry import MAX_TAPS, Scale, Shape
from sdlrepro.pooled.head import Head
from sdlrepro.pooled.model import PooledModel
from sdlrepro.pooled.plan import MAX_COMPONENTS
from sdlrepro.pooled.pooling import POOLINGS, MeanCodes
from sdlrepro.pooled.products import Quadratic, count_products
from sdlrepro.pooled.views import View
from sdlrepro.pooled.whitening import NO_WHITENING, is_whitening


def to_arrays(model: PooledModel) -> dict[str, np.ndarray]:
    extractor, head, dictionaries = model.extractor, model.head, model.extractor.dictionaries
    scales = [dictionary.scale for dictionary in dictionaries]
    return {
        "usual_width": np.array(extractor.shape.width),
        "scales": np.array([[s.n_taps, s.spacing, s.stride, s.staggered] for s in scales]),
        "views": np.array([dictionary.view for dictionary in dictionaries]),
        "kappas": np.array([dictionary.kappa for dictionary in dictionaries]),
        "floors": np.array([dictionary.floor for dictionary in dictionaries]),
        **_numbered("atoms", [dictionary.atoms for dictionary in dictionaries]),
        **_numbered("whitening", [dictionary.whitening for dictionary in dictionaries]),
        "poolings": np.array(extractor.pooling_names),
        **{f"channel_{name}": part for name, part in extractor.units._asdict().items()},
        **{f"head_{name}": getattr(head, name) for name in ("knots", "centre", "linear", "bias")},
        **_numbered("head_axes", [term.axes for term in head.terms]),
        **_numbered("head_weights", [term.weights for term in head.terms]),
        "sharpness": np.array(model.sharpness),
    }


def from_arrays(stored: Stored, shape: Shape, n_classes: int) -> PooledModel:
    """The compiled coder trusts shapes and positions, so none may come from the file unchecked."""

    def numbers(name: str, *sides: int | None, positive: bool = False) -> np.ndarray:
        return stored.numbers(name, *sides, positive=positive).astype(np.float64)

    width, n_channels = stored.counts("usual_width").item(), shape.n_channels
    if width > shape.width or (width < shape.width and not shape.is_series):
        raise ValueError(f"usual_width does not fit inputs of shape {tuple(shape)}.")
    units = Units(
        *(
            numbers(f"channel_{name}", n_channels, positive=name == "spreads")
            for name in Units._fields
        )
    )
    dictionaries = _dictionaries(stored, shape._replace(width=width))
    extractor = Extractor(units, dictionaries, _pooling_names(stored, shape))
    knots = numbers("head_knots", None, None)
    if len(knots) < 2 or knots.shape[1] > extractor.n_features or (knots[1:] <= knots[:-1]).any():
        raise ValueError("head_knots must rise.")
    n_values = extractor.n_features + (len(knots) - 2) * knots.shape[1]
    head = Head(
        knots,
        numbers("head_centre", n_values),
        numbers("head_linear", n_classes, n_values),
        numbers("head_bias", n_classes),
        tuple(_terms(stored, n_values, n_classes, max(extractor.window_counts))),
    ).steadied()
    return PooledModel(extractor, head, float(numbers("sharpness", positive=True)))


def _numbered(name: str, arrays: list[np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{name}_{index}": array for index, array in enumerate(arrays)}


def _terms(stored: Stored, n_values: int, n_classes: int, n_windows: int) -> Iterator[Quadratic]:
    names = (name for name in stored.arrays if name.startswith(("head_axes_", "head_weights_")))
    for index in range(len({name.rpartition("_")[2] for name in names})):
        axes = stored.atoms(f"head_axes_{index}", None, None, None, None)
        n_maps, side, other_side, rank = axes.shape
        grid = 1 if n_maps == n_values else n_windows
        if n_maps * grid**2 != n_values or not side == other_side <= grid:
            raise ValueError(f"head_axes_{index} does not fit the features.")
        n_products = count_products((grid - side + 1) ** 2, rank)
        yield Quadratic(axes, stored.numbers(f"head_weights_{index}", n_classes, n_products))


def _dictionaries(stored: Stored, shape: Shape) -> list[Dictionary]:
    longest, n_channels = max(shape.height, shape.width), shape.n_channels
    scales = _table(stored, "scales", None, [1, 1, 1, 0], [MAX_TAPS, longest, longest, 1])
    views = _table(stored, "views", len(scales), [0, 1, 0], [n_channels - 1, n_channels, 1])
    kappas, floors = (
        stored.numbers(name, len(scales), positive=True).tolist() for name in ("kappas", "floors")
    )
    dictionaries = []
    for index, (row, seen) in enumerate(zip(scales, views, strict=True)):
        scale, view = Scale(shape, *row), View(*seen)
        atoms = stored.atoms(f"atoms_{index}", None, view.n_channels * math.prod(scale.taps))
        if len(atoms) > MAX_COMPONENTS or np.linalg.norm(atoms, axis=1).max() > 1.001:
            raise ValueError(f"atoms_{index} must be 1 to {MAX_COMPONENTS} atoms of norm ≤ 1.")
        whitening = stored.numbers(f"whitening_{index}", None, None).astype(np.float32)
        if whitening.shape not in (NO_WHITENING.shape, 2 * atoms.shape[1:]):
            raise ValueError(f"whitening_{index} does not fit atoms_{index}.")
        if whitening.size and not is_whitening(whitening):
            raise ValueError(f"whitening_{index} must be symmetric, positive and of moderate size.")
        own = atoms.astype(np.float32), kappas[index], floors[index], whitening
        dictionaries.append(Dictionary(scale, view, *own))
    return dictionaries


def _table(
    stored: Stored, name: str, n_rows: int | None, least: list[int], most: list[int]
) -> list:
    table = stored.shaped(name, n_rows, len(least))
    if table.dtype.kind != "i" or not len(table) or ((table < least) | (table > most)).any():
        raise ValueError(f"{name} does not fit the shape of the inputs.")
    return table.tolist()


def _pooling_names(stored: Stored, shape: Shape) -> tuple[str, ...]:
    names = tuple(stored.shaped("poolings", None).tolist())
    counts = [each.n_windows for name in names if isinstance(each := POOLINGS[name], MeanCodes)]
    if len(set(names)) < len(names) or not counts or max(counts) > shape.most_windows:
        raise ValueError("poolings does not fit the shape of the inputs.")
    return names
