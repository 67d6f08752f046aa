"""Finding the patches that no normal atom resembles, in every view and at every size.

Inputs are (n, height, width, channels). docs/novelty.md describes the method.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sdlrepro._base.threads import in_threads
from sdlrepro.data.units import measure_units
from sdlrepro.pooled.features import blocks_of
from sdlrepro.pooled.geometry import Grid, Scale, Shape
from sdlrepro.pooled.levels import Batch, Leveller
from sdlrepro.pooled.nearest import cut_patches, nearest_atoms
from sdlrepro.pooled.tails import Tail, fit_tail
from sdlrepro.pooled.views import RUN, Signal, View, channel_groups

# Each signal, with the floor of its patches as a share of their mean energy. With 0 they stay raw.
_OF_SERIES = [(Signal.VALUES, 1), (Signal.VALUES, 0), (Signal.SLOPES, 0.03)]
_OF_SERIES += [(Signal.RANGE, 0), (Signal.ROUGHNESS, 0)]
_OF_IMAGES = [(Signal.LOGARITHM, 10), (Signal.LOGARITHM, 0)]
_N_ATOMS, _N_DRAWN = 256, 4096  # patches, for each dictionary
_DRAWN_VALUES, _PIECE = 2**22, 2**16
_LARGEST, _AUDIBLE = 1024, 4000  # the size of a patch, and a rate in hertz
_N_FOLDS, _MANY = 8, 32
_N_PEAKS, _APART = 16, 128  # steps, beyond which a peak is seldom part of the same fault
_ROUNDING = 2e-3  # of the atoms' norm; a smaller distance is lost in float32
_LEAST_SPREAD = 0.1
_LEAST_INTACT = 0.25  # of a size's patches, beside the size that gaps spoil least
_MOST_BRIDGED = 0.04  # of a patch's steps, in the views that measure noise
# In ranking: a handicap for the smallest and the largest patches, and a bonus for passing.
_EXTREME, _PASSING = 0.025, 0.2

# The height is the logarithm of the smoothed distance. The box is top, bottom, left and right.
PEAK = np.dtype(
    [("row", "i4"), ("dictionary", "i2"), ("channel", "i2"), ("height", float), ("box", int, 4)]
)


class Piece(NamedTuple):
    """Some inputs, or a stretch of one long series with margins around its own steps."""

    rows: np.ndarray
    steps: slice
    own: range


class Folds(NamedTuple):
    """Whole samples are held out, or stretches of each if there are too few."""

    groups: np.ndarray | None  # (n,) from 0
    widths: np.ndarray  # (n,)

    def of(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self.groups is None:
            return columns * _N_FOLDS // self.widths[rows]
        return self.groups[rows] * _N_FOLDS // (self.groups.max() + 1)


class Patterns(NamedTuple):
    """A dictionary of normal patches. Drawn at random, they seldom hold a rare fault."""

    scale: Scale
    view: View
    floor: float
    atoms: np.ndarray  # (k, channels·rows·columns)
    # (1, k) the distance that is usual near each atom. Training adds a row without each fold.
    tolerances: np.ndarray
    folds: np.ndarray = np.zeros(0)  # (k,) where each was drawn; only training needs that

    def nearest(self, patches: np.ndarray, folds: np.ndarray | None) -> tuple[np.ndarray, ...]:
        """As `nearest_atoms`. With the patches' `folds`, no atom of a patch's own fold counts."""
        if folds is None or not np.ptp(self.folds):
            return nearest_atoms(patches, self.atoms)
        distances, numbers = np.empty(len(patches)), np.empty(len(patches), int)
        for fold in np.flatnonzero(np.bincount(folds)):
            own, others = folds == fold, np.flatnonzero(self.folds != fold)
            distances[own], nearest = nearest_atoms(patches[own], self.atoms[others])
            numbers[own] = others[nearest]
        return distances, numbers

    def peaks(
        self, piece: Piece, batch: Batch, values: np.ndarray, folds: Folds | None
    ) -> np.ndarray:
        """Of a piece whose view has these values, by input and by falling height."""
        grid = self.scale.grid(values.shape[2])
        owners, places = np.nonzero(is_known := _known(batch, self.view, grid))
        columns, patching = piece.steps.start + grid.columns, grid.patching(self.view.n_channels)
        patches = cut_patches(grid.lay_out(values), patching, owners, places, self.floor)
        held_out = folds.of(piece.rows[owners], columns[places]) if folds else None
        distances, nearest = self.nearest(patches, held_out)
        errors = np.zeros(is_known.shape)
        tolerances = self.tolerances[0 if held_out is None else 1 + held_out, nearest]
        errors[is_known] = (distances + _rounding(self.atoms)) / tolerances
        smooth, is_peak = _find_peaks(errors, grid)
        is_peak &= (piece.own.start <= columns) & (columns < piece.own.stop)
        found = np.flatnonzero(is_peak[is_known])
        peaks, owners, places = np.empty(len(found), PEAK), owners[found], places[found]
        peaks["row"], peaks["height"] = piece.rows[owners], np.log(smooth[owners, places])
        peaks["box"] = grid.boxes()[places] + np.array([0, 0, 1, 1]) * piece.steps.start
        misfits = np.split(patches[found] - self.atoms[nearest[found]], self.view.n_channels, 1)
        peaks["channel"] = self.view.first + np.linalg.norm(misfits, axis=2).argmax(axis=0)
        return peaks[np.lexsort((-peaks["height"], owners))]


class Search(NamedTuple):
    leveller: Leveller
    dictionaries: Sequence[Patterns]

    def peaks(
        self, inputs: np.ndarray, n_jobs: int | None, folds: Folds | None, heights: np.ndarray
    ) -> Iterator[np.ndarray]:
        """By piece: each dictionary's highest peaks in each input, and all above `heights`."""

        def of_piece(piece: Piece) -> np.ndarray:
            batch, found = self.leveller(inputs[piece.rows, :, piece.steps]), []
            for index, own in enumerate(self.dictionaries):
                if not index or own.view != self.dictionaries[index - 1].view:
                    values = own.view.of(batch)
                peaks = own.peaks(piece, batch, values, folds)
                peaks["dictionary"] = index
                ranks = np.arange(len(peaks)) - np.searchsorted(peaks["row"], peaks["row"])
                found.append(peaks[(ranks < _N_PEAKS) | (peaks["height"] > heights[index])])
            return np.concatenate(found)

        largest = max(own.scale.size for own in self.dictionaries)
        return in_threads(of_piece, _pieces(inputs, largest), n_jobs)


class Detector(NamedTuple):
    search: Search
    centres: np.ndarray  # (n_dictionaries,) a high peak's height in held-out normal data,
    spreads: np.ndarray  # how much such heights vary,
    rivals: np.ndarray  # and the highest of all
    tail: Tail  # of standard scores, with the counts of one step of a series, or of one column

    def standard_scores(self, peaks: np.ndarray) -> np.ndarray:
        own = peaks["dictionary"]
        return (peaks["height"] - self.centres[own]) / self.spreads[own]

    def log_rates(self, inputs: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """(n,) how often a normal place is as strange as each input's strangest, or else NaN."""
        highest, heights = np.full(len(inputs), np.nan), self.centres + np.inf
        for peaks in self.search.peaks(inputs, n_jobs, None, heights):
            np.fmax.at(highest, peaks["row"], self.standard_scores(peaks))
        return self.tail(highest)

    def locate(self, sample: np.ndarray, log_rate: float, n_jobs: int | None) -> tuple:
        """The separate places in one input (1, …), their scores, and which are rarer than that.

        A peak is measured against its dictionary's other peaks, both here and in training. So
        a view that this whole input upsets counts for little, and a fault may have a twin.
        """
        limit = self.tail.score_of(log_rate)
        heights = self.centres + limit * self.spreads
        peaks = np.concatenate(list(self.search.peaks(sample, n_jobs, None, heights)))
        rivals = np.minimum(self.rivals, heights)  # a higher one was a fault
        references = list(map(_reference, _falling(peaks, len(rivals)), rivals))
        sizes = np.log([own.scale.size for own in self.search.dictionaries])
        bars = references + _EXTREME * (sizes - sizes.mean()) ** 2
        passes = self.standard_scores(peaks) > limit
        scores = np.exp(peaks["height"] - bars[peaks["dictionary"]] + _PASSING * passes)
        chosen, owners = _separate(peaks, scores)
        return peaks[chosen], scores[chosen], np.bincount(owners, passes) > 0


def train(
    inputs: np.ndarray,
    groups: np.ndarray | None,
    rate: float,
    per: int | None,
    seed: int,
    n_jobs: int | None,
) -> Detector:
    """On normal inputs, with any groups (n,), their hertz or 0, and the steps that count as one."""
    widths, shape = find_widths(inputs), Shape(*inputs.shape[1:])
    if groups is None or not groups.any():
        groups = np.arange(len(inputs)) if len(inputs) >= _N_FOLDS else None
    folds, rng = Folds(groups, widths), np.random.default_rng(seed)
    most = max(_DRAWN_VALUES // shape.n_channels, 2**19) // 16  # places in a piece
    pieces = list(_pieces(inputs, 0, max(most // shape.height // shape.width, 1)))
    pieces = [pieces[index] for index in rng.permutation(len(pieces))]
    sizes = np.cumsum([len(each.rows) * len(each.own) * shape.height for each in pieces])
    pieces = pieces[: max(int(np.searchsorted(sizes, 16 * most)) + 1, 16)]
    parts = [inputs[each.rows, :, each.steps] for each in pieces]
    values = np.concatenate([part.reshape(-1, shape.n_channels) for part in parts])
    drawn = values[rng.integers(len(values), size=(16, 4096))]
    leveller = Leveller(measure_units(drawn, drawn), "none" if shape.is_series else "exposure")
    batches = [(piece, leveller(part)) for piece, part in zip(pieces, parts, strict=True)]
    scales = _plan_scales(shape, widths, rate)

    def learn(plan: tuple[View, float]) -> list[Patterns]:
        own = np.random.default_rng([seed, *plan[0][:3]])
        seen = [(piece, batch, plan[0].of(batch)) for piece, batch in batches]
        # The few patches between scattered gaps would leave much that is normal unknown.
        plain = plan[0]._replace(signal=Signal.VALUES)
        least = _LEAST_INTACT * max(_share_intact(batches, plain, scale) for scale in scales)
        kept = [scale for scale in scales if _share_intact(batches, plan[0], scale) >= least]
        return [x for scale in kept for x in _learn(seen, scale, *plan, folds, own)]

    dictionaries = [x for own in in_threads(learn, _plan_views(shape), n_jobs) for x in own]
    if not dictionaries:
        raise ValueError("The samples have too few known values in a row to learn any pattern.")
    search, heights = Search(leveller, dictionaries), np.full(len(dictionaries), np.inf)
    peaks = np.concatenate(list(search.peaks(inputs, n_jobs, folds, heights)))
    by_input = len(widths) >= _MANY and widths.max() <= min(per or _PIECE, _PIECE)
    return _calibrate(search, peaks, widths, by_input)


def find_widths(inputs: np.ndarray) -> np.ndarray:
    widths = np.empty(len(inputs), int)
    for block in blocks_of(inputs):
        widths[block.rows] = block.width
    return widths


def _plan_views(shape: Shape) -> list[tuple[View, float]]:
    """Each channel of a series alone, and all together for how they go with each other."""
    if not shape.is_series:
        return [(View(0, shape.n_channels, signal), share) for signal, share in _OF_IMAGES]
    groups = channel_groups(shape.n_channels)
    alone = [(View(*own, signal), share) for own in groups for signal, share in _OF_SERIES]
    return alone + [(View(0, shape.n_channels), 0)] * (len(groups) > 1)


def _plan_scales(shape: Shape, widths: np.ndarray, rate: float) -> list[Scale]:
    """Sizes that double. Sound has so many steps that its patches may lie farther apart."""
    if not shape.is_series:
        spacings = [n for n in (1, 2, 4) if n == 1 or 15 * n <= max(shape[:2])]
        return [Scale(shape, min(5, max(shape[:2]) // 2 + 1), n, n, False) for n in spacings]
    most = int(min(np.median(widths) / 2, widths.sum() / 4, max(_LARGEST, rate / 4)))
    sizes = [2**power for power in range(3, 16) if 2**power <= most] or [max(most, 2)]
    strides = [n // 2 if rate >= _AUDIBLE else max(n // 32, min(n // 8, 2), 1) for n in sizes]
    pairs = zip(sizes, strides, strict=True)
    return [Scale(shape, min(n, 16), max(n // 16, 1), stride, False) for n, stride in pairs]


def _pieces(inputs: np.ndarray, largest: int, most: int = 256) -> Iterator[Piece]:
    """All pieces of a series have their patches at the same places, and see the same peaks."""
    length, margin = max(_PIECE, 32 * largest), 4 * largest
    for rows, width in blocks_of(inputs, most=most):
        n_pieces = max(width // length, 1) if inputs.shape[1] == 1 else 1
        for first, stop in pairwise([*range(0, n_pieces * length, length), width]):
            end = min(stop + margin + width % max(largest, 1), width)
            yield Piece(rows, slice(max(first - margin, 0), end), range(first, stop))


def _known(batch: Batch, view: View, grid: Grid) -> np.ndarray:
    """(n, n_patches): a patch lies wholly inside, and its gaps are much shorter than one tap."""
    scale, (top, bottom, left, right) = grid.scale, grid.boxes().T
    height, width = np.minimum(np.multiply(scale.taps, scale.spacing), scale.shape[:2])
    is_inside = np.tile((bottom - top >= height) & (right - left >= width), (len(batch.values), 1))
    if batch.holes is not None:
        is_near = ndimage.maximum_filter(batch.holes, scale.size + 2 * scale.spacing, axes=(1, 2))
        return is_inside & ~is_near[:, grid.rows, grid.columns]
    if scale.size < RUN:  # such short series can spare no patch
        return is_inside
    if view.signal in (Signal.SLOPES, Signal.RANGE, Signal.ROUGHNESS):  # the ends distort these
        is_inside &= (left > RUN // 2) & (right < grid.sides[1] - RUN // 2)
    if batch.distances is None:
        return is_inside
    gaps = batch.distances[..., view.channels].max(axis=2)
    widest = ndimage.maximum_filter1d(gaps, scale.size + RUN + 2)[:, grid.columns]
    if view.signal in (Signal.RANGE, Signal.ROUGHNESS):  # the line across a gap seems calm
        bridged = ndimage.uniform_filter1d(np.sign(gaps), scale.size + RUN + 2)[:, grid.columns]
        is_inside &= bridged < _MOST_BRIDGED
    return is_inside & (widest <= scale.spacing // 4)


def _share_intact(batches: list[tuple[Piece, Batch]], view: View, scale: Scale) -> float:
    """Of the patches that would count if there were no gaps."""
    if all(batch.distances is batch.holes is None for _, batch in batches):
        return 1
    counts = np.zeros(2)
    for _, batch in batches:
        grid = scale.grid(batch.values.shape[2])
        whole = replace(batch, distances=None, holes=None)
        counts += [_known(own, view, grid).sum() for own in (batch, whole)]
    return counts[0] / max(counts[1], 1)


def _find_peaks(errors: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Errors (n, n_patches) smoothed over half a patch, and whether none near by is higher."""
    maps = errors.reshape(len(errors), -1, np.count_nonzero(grid.rows == grid.rows[0]))
    n_places, axes = grid.scale.size // grid.scale.stride, (2,) if maps.shape[1] == 1 else (1, 2)
    smooth = ndimage.uniform_filter(maps, max(n_places // 2, 1), axes=axes) * (maps > 0)
    smooth += np.linspace(0, 1e-6, len(grid)).reshape(maps.shape[1:])  # a plateau has one peak
    is_peak = smooth == ndimage.maximum_filter(smooth, 2 * n_places + 1, axes=axes)
    return smooth.reshape(errors.shape), is_peak.reshape(errors.shape)


def _learn(
    seen: list[tuple[Piece, Batch, np.ndarray]],
    scale: Scale,
    view: View,
    share: float,
    folds: Folds,
    rng: np.random.Generator,
) -> Iterator[Patterns]:
    """One dictionary, unless gaps leave no patch."""
    dense, parts, owners = replace(scale, stride=max(scale.spacing // 2, 1)), [], []
    total = sum(values.size for *_, values in seen)
    for piece, batch, values in seen:
        grid = dense.grid(values.shape[2])
        known = np.flatnonzero(_known(batch, view, grid))
        chosen = rng.choice(known, min(-(-_N_DRAWN * values.size // total), len(known)), False)
        rows, places = np.divmod(chosen, len(grid))
        patching = grid.patching(view.n_channels)
        parts.append(cut_patches(grid.lay_out(values), patching, rows, places, 0.0))
        owners.append(folds.of(piece.rows[rows], piece.steps.start + grid.columns[places]))
    order, floor = rng.permutation(sum(map(len, parts))), 0.0
    patches, origins = np.vstack(parts)[order], np.concatenate(owners)[order]
    if not len(patches):
        return
    if share:
        planes = patches.reshape(len(patches), view.n_channels, -1)
        planes -= planes.mean(axis=2, keepdims=True)
        energies = np.vecdot(patches, patches)
        floor = share * float(energies.clip(0, np.quantile(energies, 0.99)).mean()) + 1e-8
        patches /= np.sqrt(energies + floor)[:, None]
    k = min(_N_ATOMS, -(-len(patches) // 2))
    draft = Patterns(scale, view, floor, patches[:k].copy(), np.ones(k), origins[:k])
    distances, nearest = draft.nearest(patches, origins)
    mean = distances.mean() + _rounding(draft.atoms)
    kept = origins != np.arange(-1, _N_FOLDS)[:, None]
    sums, counts = ([np.bincount(nearest, row, k) for row in x] for x in (kept * distances, kept))
    usual = np.add(sums, 2 * mean) / np.add(counts, 2)
    yield draft._replace(tolerances=np.minimum(usual, 3 * mean) + mean)


def _rounding(atoms: np.ndarray) -> float:
    return _ROUNDING * float(np.linalg.norm(atoms) / np.sqrt(len(atoms))) + 1e-5


def _calibrate(search: Search, peaks: np.ndarray, widths: np.ndarray, by_input: bool) -> Detector:
    """From held-out peaks. The very highest set no scale, since they may be faults."""
    centres, spreads, rivals = [], [], []
    for falling in _falling(peaks, len(search.dictionaries)):
        own = falling["height"] if len(falling) else np.zeros(1)
        high = min(max(len(widths) // 8, 4), len(own) // 4)
        centres.append(own[high])
        spreads.append(own[high] - own[min(4 * high + 4, len(own) - 1)] + _LEAST_SPREAD)
        rivals.append(own[0])
    tail = Tail(np.zeros(1), np.zeros(1))
    draft = Detector(search, np.array(centres), np.array(spreads), np.array(rivals), tail)
    scores = draft.standard_scores(peaks)
    if by_input:  # one alarm is as bad as several, and a sample's places come together
        order = np.argsort(-scores)
        chosen = order[np.unique(peaks["row"][order], return_index=True)[1]]
    else:
        chosen, _ = _separate(peaks, scores)
    tail = fit_tail(scores[chosen], has_strays=True)
    return draft._replace(tail=tail._replace(log_counts=tail.log_counts - np.log(widths.sum())))


def _falling(peaks: np.ndarray, n_dictionaries: int) -> list[np.ndarray]:
    """Each dictionary's peaks, from the highest down."""
    falling = peaks[np.argsort(-peaks["height"], kind="stable")]
    return [falling[falling["dictionary"] == index] for index in range(n_dictionaries)]


def _reference(falling: np.ndarray, rival: float) -> float:
    """The mean height of the next two peaks away from the first, each at least the `rival`."""
    left, right = falling["box"][:, 2:].T
    is_apart = abs(left - left[:1]) > 2 * (right - left) + _APART
    return np.maximum(np.r_[falling["height"][is_apart], rival, rival][:2], rival).mean()


def _separate(peaks: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By input and falling score, the peaks near no better such one, and each peak's one."""
    order, chosen, last = np.lexsort((-scores, peaks["row"])), list[int](), -1
    cells = (peaks["box"] + [0, 3, 0, 3]) // 4  # of four steps or pixels
    sides, owners = cells.max(axis=0, initial=0)[[1, 3]], np.empty(len(peaks), int)
    for index, row, box in zip(order, peaks["row"][order], cells[order].tolist(), strict=True):
        if row != last:
            taken, last = np.full(sides, len(peaks), np.int32), row
        top, bottom, left, right = box
        margin = max((right - left) // 2, _APART // 8 if len(taken) == 1 else 1)
        around = taken[max(top - 1, 0) : bottom + 1, max(left - margin, 0) : right + margin]
        owners[index] = around.min(initial=len(chosen))
        if owners[index] == len(chosen):
            taken[top:bottom, left:right] = len(chosen)
            chosen.append(index)
    return np.array(chosen, int), owners
