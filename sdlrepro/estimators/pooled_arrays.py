"""The parts of a shift-invariant model as named arrays. docs/shift-invariant.md lists them.

The compiled coder trusts shapes and positions, so none may come from a file unchecked.
"""

import math
from typing import Any, get_args

import numpy as np

from sdlrepro.data.units import Units
from sdlrepro.estimators.stored import Arrays, Stored
from sdlrepro.pooled.best_place import BestPlaces
from sdlrepro.pooled.dictionaries import Dictionary
from sdlrepro.pooled.features import MAIN, Extractor, Pool
from sdlrepro.pooled.geometry import MAX_TAPS, Scale, Shape
from sdlrepro.pooled.heads import Centred, Head, Ramps
from sdlrepro.pooled.levels import Leveller, Method
from sdlrepro.pooled.masking import Trust
from sdlrepro.pooled.model import PooledModel
from sdlrepro.pooled.products import Products
from sdlrepro.pooled.settings import MAX_COMPONENTS
from sdlrepro.pooled.spectrograms import Framing
from sdlrepro.pooled.strangeness import N_SUMS, Strangeness
from sdlrepro.pooled.views import Signal, View
from sdlrepro.pooled.whitening import NO_WHITENING, is_whitening

# By the names that files use, with the number of axes of each of their arrays.
_EXPANSIONS: dict[str, tuple[Any, tuple[int, ...]]] = {
    "linear": (Centred, (1,)),
    "ramps": (Ramps, (2, 1)),
    "quadratic": (Products, (1, 4)),
    "best place": (BestPlaces, (3, 2)),
}


def extractor_arrays(extractor: Extractor) -> Arrays:
    dictionaries = extractor.dictionaries
    scales = [dictionary.scale for dictionary in dictionaries]
    return {
        **_named("channel", extractor.leveller.units),
        "levelling": np.array(extractor.leveller.method),
        "usual_width": np.array(extractor.shape.width),
        "grain": np.array(extractor.grain),
        "banks": np.array([name for name, own in extractor.banks.items() for _ in own]),
        "scales": np.array([[s.n_taps, s.spacing, s.stride, s.staggered] for s in scales]),
        "views": np.array([dictionary.view[:3] for dictionary in dictionaries]),
        "framings": np.array([dictionary.view.framing[:3] for dictionary in dictionaries]),
        "corners": np.array([dictionary.view.framing.corner for dictionary in dictionaries]),
        "kappas": np.array([dictionary.kappa for dictionary in dictionaries]),
        "tolerances": np.array([dictionary.tolerance for dictionary in dictionaries]),
        "floors": np.array([dictionary.floor for dictionary in dictionaries]),
        **{f"atoms_{index}": own.atoms for index, own in enumerate(dictionaries)},
        **{f"whitening_{index}": own.whitening for index, own in enumerate(dictionaries)},
        "pools": np.array(extractor.pools),
        **{f"range_{index}": extractor.ranges[pool] for index, pool in enumerate(extractor.pools)},
    }


def head_arrays(model: PooledModel) -> Arrays:
    names = {kind: name for name, (kind, _) in _EXPANSIONS.items()}
    arrays = {
        "heads": np.array([[names[type(head.expansion)], *head.pool] for head in model.heads]),
        "intercepts": model.intercepts,
    }
    for index, head in enumerate(model.heads):
        arrays |= _named(f"head_{index}", head.expansion) | {f"head_{index}_weights": head.weights}
    if own := model.strangeness:
        arrays |= _named("strangeness", own)
        del arrays["strangeness_gains"], arrays["strangeness_squares"]
        pools = enumerate(model.extractor.pools)
        arrays |= {f"strangeness_gains_{i}": own.gains[p] for i, p in pools if p in own.gains}
    return arrays | _named("trust", model.trust)


def read_extractor(stored: Stored, shape: Shape) -> Extractor:
    width, method = stored.counts("usual_width").item(), stored.shaped("levelling").item()
    if width > shape.width or (width < shape.width and not shape.is_series):
        raise ValueError(f"usual_width does not fit inputs of shape {tuple(shape)}.")
    units = [
        stored.numbers(f"channel_{name}", shape.n_channels, positive=name == "spreads").astype(
            float
        )
        for name in Units._fields
    ]
    banks, grain = (
        _banks(stored, shape := shape._replace(width=width)),
        stored.counts("grain").item(),
    )
    pools = tuple(Pool(*row) for row in stored.shaped("pools", None, 2).tolist())
    if method not in get_args(Method) or {pool.bank for pool in pools} != {MAIN, *banks}:
        raise ValueError("levelling, pools and banks do not fit each other.")
    extractor = Extractor(shape, Leveller(Units(*units), method), banks, pools, grain=grain)
    for index, pool in enumerate(pools):
        own = stored.numbers(f"range_{index}", 3, extractor.size(pool))
        extractor.ranges[pool] = own.astype(np.float32)
    return extractor


def read_model(stored: Stored, extractor: Extractor, n_outputs: int) -> PooledModel:
    heads = []
    for index, (name, *pool) in enumerate(stored.shaped("heads", None, 3).tolist()):
        (kind, ranks), usual = _EXPANSIONS[name], extractor.ranges[Pool(*pool)][:1]
        fields = zip(kind._fields, ranks, strict=True)
        expansion = kind(*(stored.atoms(f"head_{index}_{x}", *[None] * n) for x, n in fields))
        if kind is Products and math.prod(expansion.axes.shape[:3]) > usual.size:
            raise ValueError(f"head_{index}_axes does not fit the features.")
        with np.errstate(all="ignore"):  # NumPy refuses arrays that do not fit each other
            [expanded] = expansion.expand(usual)
        weights = stored.numbers(f"head_{index}_weights", n_outputs, len(expanded))
        heads.append(Head(Pool(*pool), expansion, weights.astype(np.float64)))
    if not heads:
        raise ValueError("heads is empty.")
    counts = stored.atoms("trust_counts", None)
    factors = stored.numbers("trust_factors", len(counts))
    n_channels = extractor.shape.n_channels * bool(stored.numbers("trust_by_channel", None).size)
    by_channel = stored.numbers("trust_by_channel", n_channels, positive=True)
    trust = Trust(counts, factors, stored.numbers("trust_prior", n_outputs), by_channel)
    intercepts, is_new = (
        stored.numbers("intercepts", n_outputs),
        "strangeness_radii" in stored.arrays,
    )
    strangeness = _read_strangeness(stored, extractor, n_outputs) if is_new else None
    return PooledModel(extractor, heads, intercepts, trust, strangeness)


def _read_strangeness(stored: Stored, extractor: Extractor, n_outputs: int) -> Strangeness:
    names = {pool: f"strangeness_gains_{index}" for index, pool in enumerate(extractor.pools)}
    gains = {p: stored.atoms(x, extractor.size(p)) for p, x in names.items() if x in stored.arrays}
    exemplars = stored.atoms("strangeness_exemplars", None, N_SUMS)
    held_out = stored.atoms("strangeness_held_out", None)
    if len(held_out) > len(exemplars) or (np.diff(held_out) < 0).any():
        raise ValueError("strangeness_held_out must rise, with at most a value for each exemplar.")
    if not gains:
        raise ValueError("strangeness_gains is missing.")
    radii = stored.numbers("strangeness_radii", len(exemplars), positive=True)
    unit = stored.numbers("strangeness_unit", n_outputs + 1)
    limits, squares = stored.numbers("strangeness_limits", 2), np.vecdot(exemplars, exemplars)
    return Strangeness(gains, exemplars, squares, radii, unit, limits, held_out)


def _named(prefix: str, part: Any) -> Arrays:
    return {f"{prefix}_{name}": array for name, array in part._asdict().items()}


def _banks(stored: Stored, shape: Shape) -> dict[str, list[Dictionary]]:
    longest, n_channels = max(shape.height, shape.width), shape.n_channels
    names, banks = stored.shaped("banks", None).tolist(), dict[str, list[Dictionary]]()
    scales = _table(stored, "scales", len(names), [1, 1, 1, 0], [MAX_TAPS, longest, longest, 1])
    views = _table(
        stored, "views", len(names), [0, 1, 0], [n_channels - 1, n_channels, max(Signal)]
    )
    framings = _table(stored, "framings", len(names), [1, 1, 1], [shape.width] * 3)
    kappas, floors, corners, tolerances = (
        stored.numbers(name, len(names), positive=True).tolist()
        for name in ("kappas", "floors", "corners", "tolerances")
    )
    for index, name in enumerate(names):
        view = View(*views[index])._replace(framing=Framing(*[*framings[index], corners[index]]))
        if not shape.is_series and (view.is_spectral or view.framing.hop > 1):
            raise ValueError("views and framings do not fit images.")
        scale = Scale(view.shape(shape), *scales[index])
        atoms = stored.atoms(f"atoms_{index}", None, view.n_channels * math.prod(scale.taps))
        if len(atoms) > MAX_COMPONENTS or np.linalg.norm(atoms, axis=1).max() > 1.001:
            raise ValueError(f"atoms_{index} must be 1 to {MAX_COMPONENTS} atoms of norm ≤ 1.")
        whitening = stored.numbers(f"whitening_{index}", None, None).astype(np.float32)
        if whitening.shape not in (NO_WHITENING.shape, 2 * atoms.shape[1:]):
            raise ValueError(f"whitening_{index} does not fit atoms_{index}.")
        if whitening.size and not is_whitening(whitening):
            raise ValueError(f"whitening_{index} must be symmetric, positive and of moderate size.")
        own = atoms.astype(np.float32), kappas[index], floors[index], whitening, tolerances[index]
        banks.setdefault(name, []).append(Dictionary(scale, view, *own))
    return banks


def _table(stored: Stored, name: str, n_rows: int, least: list[int], most: list[int]) -> list:
    table = stored.shaped(name, n_rows, len(least))
    if table.dtype.kind != "i" or not len(table) or ((table < least) | (table > most)).any():
        raise ValueError(f"{name} does not fit the shape of the inputs.")
    return table.tolist()
