"""A `PooledModel` as the named arrays of a model file. docs/api.md lists them."""

import numpy as np

from sdlrepro.estimators.stored import Stored
from sdlrepro.pooled.features import Extractor, PatchCoder, Units
from sdlrepro.pooled.head import Head
from sdlrepro.pooled.model import PooledModel
from sdlrepro.pooled.scales import MAX_TAPS, MAX_WINDOWS, Scale, Shape
from sdlrepro.pooled.training import MAX_COMPONENTS


def to_arrays(model: PooledModel) -> dict[str, np.ndarray]:
    coders = model.extractor.coders
    scales = [coder.scale for coder in coders]
    return {
        "scales": np.array(
            [[s.n_taps, s.spacing, s.stride, s.staggered, s.n_windows] for s in scales]
        ),
        "kappas": np.array([coder.kappa for coder in coders]),
        "floors": np.array([coder.floor for coder in coders]),
        **{f"atoms_{index}": coder.atoms for index, coder in enumerate(coders)},
        **{f"channel_{name}": part for name, part in model.extractor.units._asdict().items()},
        **{f"head_{name}": part for name, part in model.head._asdict().items()},
        "sharpness": np.array(model.sharpness),
    }


def from_arrays(stored: Stored, shape: Shape, n_classes: int) -> PooledModel:
    """The compiled coder trusts shapes and positions, so none may come from the file unchecked."""

    def numbers(name: str, *sides: int | None, positive: bool = False) -> np.ndarray:
        return stored.numbers(name, *sides, positive=positive).astype(np.float64)

    scales = _scales(stored.shaped("scales", None, 5), shape)
    kappas, floors = (numbers(name, len(scales), positive=True) for name in ("kappas", "floors"))
    coders = []
    for index, scale in enumerate(scales):
        atoms = numbers(f"atoms_{index}", None, shape.n_channels * scale.taps[0] * scale.taps[1])
        if not 0 < len(atoms) <= MAX_COMPONENTS or np.linalg.norm(atoms, axis=1).max() > 1.001:
            raise ValueError(f"atoms_{index} must be 1 to {MAX_COMPONENTS} atoms of norm ≤ 1.")
        coders.append(
            PatchCoder(scale, atoms.astype(np.float32), float(kappas[index]), float(floors[index]))
        )
    centres = numbers("channel_centres", shape.n_channels)
    spreads = numbers("channel_spreads", shape.n_channels, positive=True)
    extractor = Extractor(Units(centres, spreads), coders)
    projection = numbers("head_projection", None, extractor.n_features)
    head = Head(
        numbers("head_centre", extractor.n_features),
        projection,
        numbers("head_linear", n_classes, extractor.n_features),
        numbers("head_squared", n_classes, len(projection), len(projection)),
        numbers("head_bias", n_classes),
    )
    return PooledModel(extractor, head, float(numbers("sharpness", positive=True)))


def _scales(table: np.ndarray, shape: Shape) -> list[Scale]:
    longest = max(shape.height, shape.width)
    least, most = [1, 1, 1, 0, 1], [MAX_TAPS, longest, longest, 1, MAX_WINDOWS]
    if table.dtype.kind == "i" and len(table) and ((least <= table) & (table <= most)).all():
        scales = [Scale(shape, *row) for row in table.tolist()]
        if all(scale.n_pools <= MAX_WINDOWS for scale in scales):
            return scales
    raise ValueError(f"scales does not fit inputs of shape {tuple(shape)}.")
