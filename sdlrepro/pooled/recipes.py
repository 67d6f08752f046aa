"""Which parts suit which data. All that depends on the kind of the samples is decided here."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from sdlrepro.data.collection import series_lengths
from sdlrepro.pooled.best_place import best_place_candidate
from sdlrepro.pooled.calibration import calibrate, log_shares
from sdlrepro.pooled.dictionaries import Learning, Slot
from sdlrepro.pooled.encoder import EXACT, ROUGH
from sdlrepro.pooled.features import MAIN, Families, Features, Pool
from sdlrepro.pooled.geometry import MAX_TAPS, MAX_WINDOWS, Scale, Shape, plan_scales
from sdlrepro.pooled.heads import Candidate
from sdlrepro.pooled.levels import Method
from sdlrepro.pooled.masking import Masked, mask
from sdlrepro.pooled.pooling import slices
from sdlrepro.pooled.ridge_head import ridge_candidates
from sdlrepro.pooled.settings import PooledSettings
from sdlrepro.pooled.sounds import sound_parts
from sdlrepro.pooled.spectrograms import Framing
from sdlrepro.pooled.svm_head import COARSE_WINDOWS
from sdlrepro.pooled.targets import Targets
from sdlrepro.pooled.views import Signal, View, channel_groups
from sdlrepro.pooled.windows import choose_windows

_SERIES_ATOMS, _IMAGE_ATOMS, _MARK_ATOMS = 64, 96, 128  # for each view
_MANY_IMAGES = 5000  # in colour, this many pay for twice the atoms
_SMALL_SIDE, _SMALL_COLOUR_SIDE = 20, 48
_LARGE_SIDE = 64  # from here on, a mark can be too small to move a mean
_MARK_TAPS = 5
_MARK_CLASSES = 8  # the time of the search for marks grows with their number
_SOUND_RATE, _SOUND_LENGTH = 2000, 2048  # from both on, the waveform is seen only coarsely,
_COARSE_LENGTH = 512  # at about this many steps
_FINE = 2  # steps between taps, up to which a channel alone is seen by its slopes
_LONG = 1000  # steps, from which any series also has a spectrogram
_SOLVED = 0.05  # of the loss of guessing; below it, there is too little left to gain
# The two families that ignore where an atom matched: how much it did, and its best match.
_UNPLACED = [["mean 1", "loudness", "frequency"], ["largest", "closest", "loudest"]]
_PEAKS, _CELLS = Pool("peaks", "marks"), Pool("peaks by cell", "marks")


class Shortlist(NamedTuple):
    """Each list of `optional` candidates joins the others only if it clearly helps them."""

    candidates: list[Candidate]
    optional: list[list[Candidate]]
    masked: Masked | None = None


class Recipe(NamedTuple):
    shape: Shape  # of a usual input
    levelling: Method
    banks: dict[str, list[Slot]]  # by size, and then by view
    pools: list[Pool]  # the features, where no labels choose them
    level: Pool  # is added to those if the samples' levels differ
    families: Families  # of those features; for numbers, each gets a ridge
    shortlist: Callable[[Features, Targets, int], Shortlist]  # from those features, and a seed
    supervises: bool  # unless the user says otherwise
    coarse_windows: int  # the most along an axis for supervision and graphs, where more only harm
    plain_bank: str = MAIN  # the one that sees the samples' own values
    grain: int = 1  # as in `features.blocks_of`


def choose_recipe(inputs: np.ndarray, rate: float | None, settings: PooledSettings) -> Recipe:
    """For training inputs (n, height, width, channels)."""
    shape = Shape(*inputs.shape[1:])
    if (size := max(settings.patch_sizes or [0])) > (longest := max(shape[:2])):
        raise ValueError(f"patch_sizes has {size}, but a sample's longest side is {longest}.")
    if (settings.n_windows or 1) > (most := shape.most_windows):
        raise ValueError(f"n_windows may be at most {most} for images, not {settings.n_windows}.")
    if not shape.is_series:
        return images(shape, len(inputs), settings)
    shape = shape._replace(width=max(int(np.median(series_lengths(inputs[:, 0]))), size))
    rate = rate if rate and rate >= _SOUND_RATE else None
    if rate and shape.width >= _SOUND_LENGTH and not settings.patch_sizes:
        return sounds(shape, rate, settings)
    return series(shape, len(inputs), rate, settings)


def series(shape: Shape, n_samples: int, rate: float | None, settings: PooledSettings) -> Recipe:
    """Values and slopes of all channels together, and each channel alone, under many poolings."""
    length, groups = shape.width, channel_groups(shape.n_channels)
    sizes = settings.patch_sizes or _doubling([MAX_TAPS], length, shape)
    alone, slots, placed = groups if len(groups) > 1 else [], list[Slot](), list[str]()
    learning = _series_learning(settings, is_rough=bool(alone))
    for scale in plan_scales(shape, sizes, n_samples):
        views = [View(0, shape.n_channels, signal) for signal in (Signal.VALUES, Signal.SLOPES)]
        # A short event stands out in a channel's slopes, and a longer shape in its values.
        own = Signal.SLOPES if scale.spacing <= _FINE else Signal.VALUES
        views += [View(*group, own) for group in alone]
        n_atoms = settings.n_components or _SERIES_ATOMS * len(views)
        slots += _slots([scale], views, n_atoms, learning)
    if count := settings.n_windows:
        placed += [f"mean {count}"] * (count > 1)
    elif length >= 4:
        placed += ["mean 4 by progress", *["mean 16"] * (length >= 16), "outline"]
    quantiles = "quantiles by parts" if placed else "quantiles"
    families = [tuple(map(Pool, own)) for own in (*_UNPLACED, *zip(placed), [quantiles])]
    banks = {MAIN: slots}
    if length >= _LONG and not settings.patch_sizes:
        more, spectral = sound_parts(shape, groups, rate, settings, "spectrogram")
        banks, families = banks | more, families + spectral
    return _with_ridges(shape, banks, families, [], Pool(f"{quantiles} with level"))


def sounds(shape: Shape, rate: float, settings: PooledSettings) -> Recipe:
    """The spectrogram and the envelopes. A coarse waveform keeps what they miss, such as a sign."""
    banks, families = sound_parts(shape, channel_groups(shape.n_channels), rate, settings, MAIN)
    view = View(0, shape.n_channels, framing=Framing(hop := shape.width // _COARSE_LENGTH, hop))
    scales = plan_scales(view.shape(shape), [MAX_TAPS * 4**n for n in range(3)], 0)
    n_atoms = settings.n_components or _SERIES_ATOMS
    banks["waveform"] = _slots(scales, [view], n_atoms, _series_learning(settings, True))
    names = [*chain(*_UNPLACED), "quantiles", *["mean 16"] * (settings.n_windows != 1)]
    waveform = tuple(Pool(name, "waveform") for name in names)
    recipe = _with_ridges(shape, banks, families, [waveform], Pool("level"))
    grain = banks[MAIN][0].view.framing.hop
    return recipe._replace(coarse_windows=COARSE_WINDOWS, plain_bank="waveform", grain=grain)


def _with_ridges(
    shape: Shape, banks: dict[str, list[Slot]], sure: Families, optional: Families, level: Pool
) -> Recipe:
    def shortlist(features: Features, targets: Targets, seed: int) -> Shortlist:
        levels = [(level,)] if level in features.extractor.pools else []
        masked = mask(features.inputs, targets, seed)
        found = ridge_candidates(features, targets, sure + optional + levels, seed, masked)
        own, *others = (found[part] for part in slices([len(sure), len(optional), len(levels)]))
        return Shortlist(own, list(filter(None, others)), masked)

    pools = list(chain(*sure, *optional))
    return Recipe(
        shape, "spread", banks, pools, level, sure + optional, shortlist, False, MAX_WINDOWS
    )


def _series_learning(settings: PooledSettings, is_rough: bool) -> Learning:
    """Patches of a series are so simple that more steps gain nothing."""
    return Learning(settings.kappa, 0.03, n_steps=3, tolerance=ROUGH if is_rough else EXACT)


def images(shape: Shape, n_samples: int, settings: PooledSettings) -> Recipe:
    """Mean codes under windows. A large image is also searched for small marks."""
    side, is_colour = math.isqrt(shape.height * shape.width), shape.n_channels > 1
    if is_colour and side < _SMALL_COLOUR_SIDE:
        sizes = _doubling([3, 5], side // 4, shape)
    else:
        sizes = _doubling([3, 5, 7] if side < _SMALL_SIDE else [5, MAX_TAPS], side // 3, shape)
    scales = plan_scales(shape, settings.patch_sizes or sizes, n_samples)
    n_atoms = _IMAGE_ATOMS * (1 + (is_colour and n_samples >= _MANY_IMAGES))
    learning = Learning(settings.kappa, 0.3, n_steps=200, whitens=is_colour, tolerance=ROUGH)
    views = [View(0, shape.n_channels)]
    banks = {MAIN: _slots(scales, views, settings.n_components or n_atoms, learning)}
    counts = [n for n in (1, 2, 4) if n <= max(shape[:2])] + [8] * (min(shape[:2]) >= _SMALL_SIDE)
    counts = [settings.n_windows] if settings.n_windows else counts
    pools = [Pool(f"mean {n}") for n in counts if n <= COARSE_WINDOWS or settings.n_windows]
    if side >= _LARGE_SIDE:
        # No position is skipped, since a peak moves with the mark. A high floor keeps contrast.
        usual = [Scale(shape, _MARK_TAPS, n, 1, False) for n in (1, 2, 4, 8) if n <= side // 16]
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
    shortlist, families = partial(_image_shortlist, counts), Families(zip(pools))
    return Recipe(
        shape, "exposure", banks, pools, Pool("level"), families, shortlist, True, COARSE_WINDOWS
    )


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
