"""What to train: the user's settings, and defaults that follow the data."""

from typing import Annotated, NamedTuple

import numpy as np
import pydantic

from sdlrepro._base.values import Count, Flag, distinct, number, one_or_more, whole
from sdlrepro.data.collection import series_lengths
from sdlrepro.pooled.augmenting import Change
from sdlrepro.pooled.dictionaries import Learning
from sdlrepro.pooled.geometry import (
    MAX_WINDOWS,
    Scale,
    Shape,
    plan_scales,
    usual_sizes,
    usual_windows,
)
from sdlrepro.pooled.views import View, usual_views

MAX_COMPONENTS = 1024
_IMAGE_ATOMS, _SERIES_ATOMS = 96, 64  # for each view
_MANY_IMAGES = 5000  # in colour, this many pay for twice the atoms
_DETAILS = ("loudness", "frequency", "largest", "closest", "loudest")


@pydantic.dataclasses.dataclass(frozen=True)
class PooledSettings:
    """The arguments of `ShiftInvariantClassifier` that shape the model, checked."""

    n_components: Annotated[int, whole(1, MAX_COMPONENTS)] | None = None
    patch_sizes: Annotated[list[Annotated[int, whole(2)]], distinct(1, 16), one_or_more] | None = (
        None
    )
    n_windows: Annotated[int, whole(1, MAX_WINDOWS)] | None = None
    # Patches have at most unit norm, so from κ = 2 on every code is zero.
    kappa: Annotated[float, number("a number between 0 and 2", lambda x: 0 < x < 2)] = 0.3
    supervised: Flag | None = None
    max_iter: Count | None = None
    augment: Annotated[list[Change], distinct(0, 2), one_or_more] | None = None
    semi_supervised: Flag = False


class Slot(NamedTuple):
    """A dictionary that is yet to be learned."""

    scale: Scale
    view: View
    n_atoms: int


class Plan(NamedTuple):
    slots: list[Slot]  # by size, and then by view
    learning: Learning
    pooling_names: tuple[str, ...]
    chooses_windows: bool  # cross-validation may replace the one window by more
    supervised: bool


def make_plan(inputs: np.ndarray, settings: PooledSettings) -> Plan:
    """For training inputs (n, height, width, channels)."""
    shape, n_windows = Shape(*inputs.shape[1:]), settings.n_windows
    _check_fits(settings, shape)
    if not shape.is_series:
        is_rich = shape.n_channels > 1 and len(inputs) >= _MANY_IMAGES
        slots = _slots(shape, settings, len(inputs), _IMAGE_ATOMS * (1 + is_rich))
        supervised = settings.supervised is not False
        learning = Learning(
            settings.kappa, floor_share=0.3, n_steps=200, whitens=shape.n_channels > 1
        )
        return Plan(slots, learning, (f"mean {n_windows or 1}",), not n_windows, supervised)
    usual_length = max(
        [int(np.median(series_lengths(inputs[:, 0]))), *(settings.patch_sizes or [])]
    )
    shape = shape._replace(width=usual_length)
    counts = sorted({1, n_windows}) if n_windows else usual_windows(shape)
    quantiles = "quantiles" if counts == [1] else "quantiles by parts"
    names = (*(f"mean {count}" for count in counts), *_DETAILS, quantiles)
    slots = _slots(shape, settings, len(inputs), _SERIES_ATOMS)
    is_asked_for = settings.supervised is None and settings.max_iter is not None
    learning = Learning(settings.kappa, floor_share=0.03, n_steps=40)
    return Plan(slots, learning, names, False, bool(settings.supervised) or is_asked_for)


def _slots(shape: Shape, settings: PooledSettings, n_samples: int, usual_atoms: int) -> list[Slot]:
    """The atoms of each size are shared out among the views."""
    views = usual_views(shape)
    n_atoms = settings.n_components or usual_atoms * len(views)
    shares = [len(part) for part in np.array_split(range(n_atoms), len(views))]
    scales = plan_scales(shape, settings.patch_sizes or usual_sizes(shape), n_samples)
    pairs = list(zip(views, shares, strict=True))
    return [Slot(scale, view, share) for scale in scales for view, share in pairs if share]


def _check_fits(settings: PooledSettings, shape: Shape) -> None:
    longest = max(shape.height, shape.width)
    if (size := max(settings.patch_sizes or [0])) > longest:
        raise ValueError(f"patch_sizes has {size}, but a sample's longest side is {longest}.")
    if (settings.n_windows or 1) > (most := shape.most_windows):
        raise ValueError(f"n_windows may be at most {most} for images, not {settings.n_windows}.")
