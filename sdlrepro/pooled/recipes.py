"""Which parts suit which data. All that depends on the kind of the samples is decided here."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Annotated, NamedTuple

import numpy as np
import pydantic

from sdlrepro._base.values import Count, Flag, distinct, number, one_or_more, whole
from sdlrepro.data.collection import series_lengths
from sdlrepro.pooled.augmenting import Change
from sdlrepro.pooled.best_place import best_place_candidate
from sdlrepro.pooled.calibration import calibrate, log_shares
from sdlrepro.pooled.dictionaries import Learning, Slot
from sdlrepro.pooled.features import MAIN, Features, Pool
from sdlrepro.pooled.geometry import MAX_TAPS, MAX_WINDOWS, Scale, Shape, plan_scales
from sdlrepro.pooled.heads import Candidate
from sdlrepro.pooled.levels import Method
from sdlrepro.pooled.masking import Masked, mask
from sdlrepro.pooled.ridge_head import ridge_candidates
from sdlrepro.pooled.svm_head import COARSE_WINDOWS
from sdlrepro.pooled.targets import Targets
from sdlrepro.pooled.views import Signal, View
from sdlrepro.pooled.windows import choose_windows

MAX_COMPONENTS = 1024
_SERIES_ATOMS, _IMAGE_ATOMS, _MARK_ATOMS = 64, 96, 64  # for each view
_MAX_GROUPS = 8  # of channels that have atoms of their own
_MANY_IMAGES = 5000  # in colour, this many pay for twice the atoms
_SMALL_SIDE, _SMALL_COLOUR_SIDE = 20, 48
_LARGE_SIDE = 64  # from here on, a mark can be too small to move a mean
_MARK_TAPS = 5
_MARK_CLASSES = 8  # the time of the search for marks grows with their number
_SOLVED = 0.05  # of the loss of guessing; below it, there is too little left to gain
_PEAKS, _CELLS = Pool("peaks", "marks"), Pool("peaks by cell", "marks")


@pydantic.dataclasses.dataclass(frozen=True)
class PooledSettings:
    """The arguments of the estimators that shape the model, checked."""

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


class Shortlist(NamedTuple):
    """Each list of `optional` candidates joins the others only if it clearly helps them."""

    candidates: list[Candidate]
    optional: list[list[Candidate]]
    masked: Masked | None = None


class Recipe(NamedTuple):
    levelling: Method
    banks: dict[str, list[Slot]]  # by size, and then by view
    pools: list[Pool]  # the features, where no labels choose them
    level: Pool  # is added to those if the samples' levels differ
    families: Sequence[tuple[Pool, ...]]  # of those features; for numbers, each gets a ridge
    shortlist: Callable[[Features, Targets, int], Shortlist]  # from those features, and a seed
    supervises: bool  # unless the user says otherwise
    coarse_windows: int  # the most along an axis for supervision and graphs, where more only harm


def choose_recipe(inputs: np.ndarray, settings: PooledSettings) -> Recipe:
    """For training inputs (n, height, width, channels)."""
    shape = Shape(*inputs.shape[1:])
    if (size := max(settings.patch_sizes or [0])) > (longest := max(shape[:2])):
        raise ValueError(f"patch_sizes has {size}, but a sample's longest side is {longest}.")
    if (settings.n_windows or 1) > (most := shape.most_windows):
        raise ValueError(f"n_windows may be at most {most} for images, not {settings.n_windows}.")
    return (series if shape.is_series else images)(inputs, settings)


def series(inputs: np.ndarray, settings: PooledSettings) -> Recipe:
    """Values and slopes, of all channels together and of each alone, under many poolings."""
    length = max([int(np.median(series_lengths(inputs[:, 0]))), *(settings.patch_sizes or [])])
    shape = Shape(1, length, n_channels := inputs.shape[3])
    n_groups = min(n_channels, _MAX_GROUPS)
    ends = [group * n_channels // n_groups for group in range(n_groups + 1)]
    groups = dict.fromkeys([(0, n_channels), *pairwise(ends)])
    views = [View(*group, signal) for group in groups for signal in (Signal.VALUES, Signal.SLOPES)]
    sizes = settings.patch_sizes or _doubling([MAX_TAPS], length, shape)
    slots = _slots(
        plan_scales(shape, sizes, len(inputs)),
        views,
        settings.n_components or _SERIES_ATOMS * len(views),
        Learning(settings.kappa, floor_share=0.03, n_steps=20),
    )
    counts = [settings.n_windows] if settings.n_windows else [n for n in (4, 16) if n <= length]
    windowed = [f"mean {count}" for count in counts if count > 1]
    quantiles = "quantiles by parts" if windowed else "quantiles"
    kindred = [["mean 1", "loudness", "frequency"], ["largest", "closest", "loudest"]]
    families = [tuple(map(Pool, own)) for own in (*kindred, *zip(windowed), [quantiles])]
    level = Pool(f"{quantiles} with level")

    def shortlist(features: Features, targets: Targets, seed: int) -> Shortlist:
        levels = [(level,)] if level in features.extractor.pools else []
        masked = mask(features.inputs, targets, seed)
        found = ridge_candidates(features, targets, families + levels, seed, masked)
        return Shortlist(found[: len(families)], [[own] for own in found[len(families) :]], masked)

    pools = [pool for family in families for pool in family]
    return Recipe("spread", {MAIN: slots}, pools, level, families, shortlist, False, MAX_WINDOWS)


def images(inputs: np.ndarray, settings: PooledSettings) -> Recipe:
    """Mean codes under windows. A large image is also searched for small marks."""
    shape = Shape(*inputs.shape[1:])
    side, is_colour = math.isqrt(shape.height * shape.width), shape.n_channels > 1
    if is_colour and side < _SMALL_COLOUR_SIDE:
        sizes = _doubling([3, 5], side // 4, shape)
    else:
        sizes = _doubling([3, 5, 7] if side < _SMALL_SIDE else [5, MAX_TAPS], side // 3, shape)
    scales = plan_scales(shape, settings.patch_sizes or sizes, len(inputs))
    n_atoms = _IMAGE_ATOMS * (1 + (is_colour and len(inputs) >= _MANY_IMAGES))
    learning = Learning(settings.kappa, floor_share=0.3, n_steps=200, whitens=is_colour)
    views = [View(0, shape.n_channels)]
    banks = {MAIN: _slots(scales, views, settings.n_components or n_atoms, learning)}
    counts = [n for n in (1, 2, 4) if n <= max(shape[:2])] + [8] * (min(shape[:2]) >= _SMALL_SIDE)
    counts = [settings.n_windows] if settings.n_windows else counts
    pools = [Pool(f"mean {n}") for n in counts if n <= COARSE_WINDOWS or settings.n_windows]
    if side >= _LARGE_SIDE:
        # No position is skipped, since a peak moves with the mark. A high floor keeps contrast.
        usual = [Scale(shape, _MARK_TAPS, spacing, 1, False) for spacing in (1, 2, 4)]
        banks[_PEAKS.bank] = _slots(
            [
                Scale(shape, own.n_taps, own.spacing, own.spacing, False)
                for own in (scales if settings.patch_sizes else usual)
            ],
            [View(0, shape.n_channels, Signal.LOGARITHM)],
            settings.n_components or _MARK_ATOMS,
            Learning(PooledSettings.kappa, 10, n_steps=40, whitens=True, has_both_signs=True),
        )
        pools.append(_PEAKS)
    shortlist, level = partial(_image_shortlist, counts), Pool("level")
    return Recipe("exposure", banks, pools, level, [*zip(pools)], shortlist, True, COARSE_WINDOWS)


def _image_shortlist(
    window_counts: list[int], features: Features, targets: Targets, seed: int
) -> Shortlist:
    svm, pools = choose_windows(features, targets, window_counts, seed), features.extractor.pools
    optional, guessing = [], -targets.weights @ log_shares(targets)[targets.strata]
    if _PEAKS in pools and calibrate([svm.scores], targets).losses.sum() > _SOLVED * guessing:
        peaks = features.with_pools([_PEAKS, _CELLS]).kept()
        optional.append(ridge_candidates(peaks, targets, [(_PEAKS,)], seed))
        if targets.values.shape[1] <= _MARK_CLASSES:
            optional[0].append(best_place_candidate(peaks, targets, _CELLS, seed))
    if Pool("level") in pools:
        optional.append(ridge_candidates(features, targets, [(Pool("level"),)], seed))
    return Shortlist([svm], optional)


def _doubling(sizes: list[int], largest: int, shape: Shape) -> list[int]:
    while 2 * sizes[-1] <= largest:
        sizes = [*sizes, 2 * sizes[-1]]
    return sorted({min(size, max(shape[:2])) for size in sizes})


def _slots(
    scales: Sequence[Scale], views: list[View], n_atoms: int, learning: Learning
) -> list[Slot]:
    """The atoms of each size are shared out among the views."""
    shares = list(zip(views, map(len, np.array_split(range(n_atoms), len(views))), strict=True))
    return [Slot(scale, view, k, learning) for scale in scales for view, k in shares if k]
