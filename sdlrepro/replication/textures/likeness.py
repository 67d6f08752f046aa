"""How alike two dictionaries are, as a number."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment


class Compared(NamedTuple):
    atoms: np.ndarray  # (k, n_features)
    likeness: float  # to REC's


def beside_rec(
    seeds: Sequence[Mapping[str, np.ndarray]], variants: Mapping[str, np.ndarray]
) -> dict[str, Compared]:
    """The bilinear dictionaries by name, from each seed's atoms and the first seed's variants.

    Every seed is there, since each may choose another μ, and is compared with its own REC.
    """
    rec = seeds[0]["REC BL"]
    pairs = {"REC": (rec, rec)}
    for number, seed in enumerate(seeds, 1):
        name = "SDL-D BL" if number == 1 else f"SDL-D BL, seed {number}"
        pairs[name] = (seed["SDL-D BL"], seed["REC BL"])
    pairs |= {f"SDL-D BL, {name}": (atoms, rec) for name, atoms in variants.items()}
    if len(seeds) > 1:
        pairs["REC, another seed"] = (seeds[1]["REC BL"], rec)
    return {name: Compared(atoms, likeness(atoms, own)) for name, (atoms, own) in pairs.items()}


def likeness(first: np.ndarray, second: np.ndarray) -> float:
    """The mean |cosine| of two dictionaries' atoms (k, n_features), when matched one to one.

    It is 1 for the same atoms in any order and with any signs.
    """
    a, b = (
        D / np.maximum(np.linalg.norm(D, axis=1, keepdims=True), 1e-30) for D in (first, second)
    )
    cosines = np.abs(a @ b.T)
    return float(cosines[linear_sum_assignment(cosines, maximize=True)].mean())


def roughness(atoms: np.ndarray) -> float:
    """One minus the correlation of neighbouring pixels in square atoms: about 1 for noise."""
    side = round(atoms.shape[1] ** 0.5)
    images = atoms.reshape(-1, side, side)
    steps = np.mean([np.mean(np.diff(images, axis=axis) ** 2) for axis in (1, 2)])
    return float(steps / (2 * np.mean(images**2)))
