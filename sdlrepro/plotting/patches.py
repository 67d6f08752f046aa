"""Public helpers that show what a shift-invariant model has learned."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.base import is_regressor

from sdlrepro.data.axes import Axis, find_axis
from sdlrepro.data.conforming import conform
from sdlrepro.data.frames import collect
from sdlrepro.data.options import Arguments
from sdlrepro.plotting.dictionaries import new_axes, plot_dictionary
from sdlrepro.plotting.spectrograms import draw_spectrogram, frame_band

_N_ATOMS = 6  # for each class
_MAX_CLASSES = 20
_MATCH_COLOURS = ("#009E73", "#7B3294", "#E69F00")
_NOVEL, _NORMAL = "#D7191C", "#0072B2"
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def plot_atoms(
    model: Any, labels: Sequence[object] | None = None, *, figure: Figure | None = None
) -> Figure:
    """Show the atoms that speak most for each class of a fitted `ShiftInvariantClassifier`.

    A class has a row, with its most telling atom first. Without `labels`, the first 20 classes are
    shown. `plot_dictionary` shows all the atoms of one size. For a `ShiftInvariantRegressor`, a row
    has the atoms that raise a target most.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sdlrepro import ShiftInvariantClassifier, plot_atoms
    >>> digits = load_digits(n_class=2)
    >>> model = ShiftInvariantClassifier(16, random_state=0).fit(digits.images, digits.target)
    >>> plot_atoms(model).savefig("atoms.png")
    """
    estimator = _estimator_in(model)
    by_size = zip(estimator.patch_sizes_, estimator.atoms_, strict=True)
    atoms = [(size, number, atom) for size, own in by_size for number, atom in enumerate(own)]
    classes = (model.target_names_ if is_regressor(model) else model.classes_).tolist()
    importances = np.hstack(estimator.atom_importances_)
    shown = classes[:_MAX_CLASSES] if labels is None else list(labels)
    if unknown := [label for label in shown if label not in classes]:
        raise ValueError(f"labels has {unknown[0]!r}, which is not one of the model's outputs.")
    n_columns = min(_N_ATOMS, len(atoms))
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(1.6 * n_columns, 1.4 * len(shown)), layout="constrained")
    if labels is None and len(shown) < len(classes):
        figure.suptitle(f"the first {len(shown)} of {len(classes)} classes")
    for label, row in zip(
        shown, figure.subplots(len(shown), n_columns, squeeze=False), strict=True
    ):
        ranking = np.argsort(-importances[classes.index(label)], kind="stable")
        for ax, index in zip(row, ranking, strict=False):
            _draw_atom(ax, *atoms[int(index)], estimator)
        beside: dict[str, Any] = {"transform": row[0].transAxes, "ha": "right", "va": "center"}
        row[0].text(-0.1, 0.5, str(label), weight="bold", **beside, **_AS_TEXT)
    return figure


def plot_evidence(
    model: Any, x: ArrayLike, label: object = None, *, ax: Axes | None = None, **keys: Any
) -> Axes:
    """Show one sample, in red where it speaks for a class and in blue where it speaks against.

    `model` is a fitted `ShiftInvariantClassifier`, whose `evidence` gives the numbers. Without a
    `label`, the predicted class is shown. A series has a line for each channel, and on those the
    atoms of the three best matches that `explain` finds. An image has a frame around each of them,
    and their atoms below it. A sound is shown as its spectrogram, with those matches framed. For a
    `ShiftInvariantRegressor`, `label` is a target, and red is where the sample raises it. For a
    `NoveltyDetector`, the novel places are framed, and the strangest place is drawn beside the
    nearest normal pattern.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sdlrepro import ShiftInvariantClassifier, plot_evidence
    >>> digits = load_digits(n_class=2)
    >>> model = ShiftInvariantClassifier(16, random_state=0).fit(digits.images, digits.target)
    >>> plot_evidence(model, digits.images[0]).get_title()
    'evidence for 0'
    """
    if hasattr(model, "locate"):
        return _plot_places(model, x, ax, keys)
    estimator = _estimator_in(model)
    if is_regressor(model):
        label, ends = model.target_names_[0] if label is None else label, ["lowers", "raises"]
    else:
        label, ends = model.predict([x], **keys)[0] if label is None else label, ["against", "for"]
    [evidence], stated = (
        model.evidence([x], label, **keys),
        Arguments(**keys).over(model.schema_.keys),
    )
    given = conform(collect([x], stated, model.schema_), model.schema_, stated)
    if given.kind == "series" and model.schema_.shape[1:] == estimator.schema_.shape[1:]:
        sample = given.padded(len(evidence))[0, : len(evidence)].astype(float)
    else:
        sample = given.samples[0].reshape(*evidence.shape, -1).astype(float)
    peak = np.abs(evidence).max() or 1.0
    colours: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -peak, "vmax": peak}
    patterns = dict(zip(estimator.patch_sizes_, estimator.atoms_, strict=True))
    found = model.explain(x, label, **keys).head(len(_MATCH_COLOURS)).query("atom >= 0")
    best = zip(_MATCH_COLOURS, found.itertuples(), strict=False)
    matches = [(match, patterns[match.size][match.atom], colour) for colour, match in best]
    if estimator.kind_ == "series":
        if ax is None:
            ax = new_axes(figsize=(9, min(2.2 + 0.8 * sample.shape[1], 12)), layout="constrained")
        if "band_low" in found and found["band_low"].notna().any():
            framing, rate = estimator.framing_, estimator.schema_.rate
            shown = draw_spectrogram(ax, sample, framing, rate, evidence, colours)
            for match, _, colour in matches:
                frame_band(ax, framing, rate, match, colour)
        else:
            lines = _stacked(sample)
            extent = _draw_series(ax, lines, _channel_names(estimator))
            shown = ax.imshow(evidence[None], extent=extent, aspect="auto", alpha=0.5, **colours)
            for match, atom, colour in matches:
                _draw_match(ax, lines, match, atom[0], colour)
        if axis := find_axis(estimator.schema_, len(sample)):
            _label_steps(ax, axis)
        if matches:
            ax.legend(loc="upper center", ncols=3, fontsize="small", frameon=False)
    else:
        ax = ax or new_axes(figsize=(5.2, 5.8), layout="compressed")
        shown = _draw_image(ax, sample, evidence, colours)
        for place, framed in enumerate(matches, start=1):
            _frame_match(ax, _inset_below(ax, evidence.shape, place), *framed)
    ax.figure.colorbar(shown, ax=ax, ticks=[-peak, peak]).set_ticklabels(ends)
    ax.set_title(f"evidence for {label}", **_AS_TEXT)
    return ax


def _plot_places(detector: Any, x: ArrayLike, ax: Axes | None, keys: dict[str, Any]) -> Axes:
    places, schema = detector.locate(x, **keys), detector.schema_
    marked = list((places[places.is_novel] if places.is_novel.any() else places[:1]).itertuples())
    stated, first = Arguments(**keys).over(schema.keys), marked[0]
    sample = conform(collect([x], stated, schema), schema, stated).samples[0].astype(float)
    pair, names = detector.nearest_normal(x, first, **keys), ["this place", "nearest normal"]
    colours = [_NOVEL if first.is_novel else _MATCH_COLOURS[2], _NORMAL]
    if schema.kind == "image":
        ax = ax or new_axes(figsize=(5.2, 5.8), layout="compressed")
        ax.imshow(sample.mean(axis=2), cmap="gray")
        ax.set_axis_off()
        boxes = [(p.left, p.top, p.right - p.left, p.bottom - p.top) for p in marked]
        for number, (pattern, name) in enumerate(zip(pair, names, strict=True), start=1):
            inset = _inset_below(ax, sample.shape[:2], number)
            inset.imshow(pattern, cmap="gray", vmin=pair.min(), vmax=pair.max())
            inset.set_xlabel(name, fontsize="small")
    else:
        ax = ax or new_axes(
            figsize=(11, min(2.2 + 0.8 * sample.shape[1], 12)), layout="constrained"
        )
        _draw_series(ax, _stacked(sample), _channel_names(detector))
        if axis := find_axis(schema, len(sample)):
            _label_steps(ax, axis)
        boxes = [(p.start, -p.channel, p.stop - p.start, 1) for p in marked]
        inset = ax.inset_axes((1.02, 0, 0.35, 1), xticks=[], yticks=[])
        for pattern, name, colour in zip(pair, names, colours, strict=True):
            inset.plot(pattern - pattern.mean(), color=colour, linewidth=1, label=name)
        inset.legend(loc=(0, 1), ncols=2, fontsize="small", frameon=False)
        ax.figure.figure.draw_without_rendering()  # one pass of the layout cuts the inset off
    for left, top, *sides in boxes:
        corner = left - 0.5, top - 0.5
        ax.add_patch(Rectangle(corner, *sides, fill=False, color=colours[0], linewidth=2))
    ax.set_title(f"novel places: {places.is_novel.sum()}")
    return ax


def _draw_atom(ax: Axes, size: int, number: int, atom: np.ndarray, estimator: Any) -> None:
    """An atom (rows, columns, channels). Of a series, only the channels that it sees."""
    title, names = f"atom {number}, size {size}", _channel_names(estimator)
    if estimator.kind_ == "image":
        plot_dictionary(atom.reshape(1, -1), atom.shape, ax=ax)
    elif len(atom) > 1:  # of a spectrogram
        ax.imshow(atom.sum(axis=2), "gray_r", aspect="auto", origin="lower")
        ax.set(xticks=[], yticks=[])
    else:
        for channel in (channels := np.flatnonzero(atom[0].any(axis=0))):
            ax.plot(atom[0, :, channel], color=f"C{channel}")
        if atom.shape[2] > 1 and len(channels):
            first, last = channels[[0, -1]]
            title += f"\n{names[first]}" + f" to {names[last]}" * (first != last).item()
        ax.set_axis_off()
    ax.set_title(title, fontsize="small", **_AS_TEXT)


def _stacked(series: np.ndarray) -> np.ndarray:
    """Channels (length, n_channels), each scaled into a band around minus its number."""
    low, high = np.fmin.reduce(series), np.fmax.reduce(series)
    bands = 0.9 * (series - (low + high) / 2) / np.where(high > low, high - low, 1)
    return bands - np.arange(series.shape[1])


def _draw_series(
    ax: Axes, lines: np.ndarray, names: list[str]
) -> tuple[float, float, float, float]:
    """It returns the extent of the lines' bands."""
    length, n_channels = lines.shape
    ax.plot(lines, color="black", linewidth=0.7)
    headroom = 0.12 * n_channels  # for the legend
    extent = (-0.5, length - 0.5, 0.5 - n_channels, 0.5)
    ax.set(xlabel="step", xlim=extent[:2], ylim=(extent[2], extent[3] + headroom))
    numbers = np.arange(0, n_channels * (n_channels > 1), -(-n_channels // 32))
    ax.set_yticks(-numbers, [names[number] for number in numbers], **_AS_TEXT)
    return extent


def _label_steps(ax: Axes, axis: Axis) -> None:
    """The ticks stand at round values of the data's own axis. The coordinates remain steps."""
    order = np.argsort(axis.starts)
    low, high = axis.starts[order[[0, -1]]]
    ticks = [tick for tick in MaxNLocator(8).tick_values(low, high) if low <= tick <= high]
    ax.set_xticks(np.interp(ticks, axis.starts[order], order), [f"{tick:g}" for tick in ticks])
    ax.set_xlabel(axis.unit, **_AS_TEXT)


def _channel_names(estimator: Any) -> list[str]:
    schema = estimator.schema_
    return list(schema.channels) or [f"channel {number}" for number in range(schema.n_channels)]


def _draw_match(ax: Axes, lines: np.ndarray, match: Any, atom: np.ndarray, colour: str) -> None:
    """An atom (n_taps, n_channels) at the height, tilt and strength that fit the series best."""
    # A match that reaches past an end of the series has been cut short there.
    start = match.start if match.start > 0 else match.stop - match.size
    taps = start - 0.5 + (np.arange(len(atom)) + 0.5) * match.size / len(atom)
    steps, line = np.arange(match.start, match.stop), lines[match.start : match.stop, match.channel]
    terms = np.vander(steps - match.start, 3).astype(float)
    terms[:, 0], known = np.interp(steps, taps, atom[:, match.channel]), ~np.isnan(line)
    fitted = terms @ np.linalg.lstsq(terms[known], line[known])[0]
    name = f"atom {match.atom}, size {match.size}"
    ax.plot(steps, fitted, color=colour, linewidth=2.2, alpha=0.85, label=name)


def _draw_image(ax: Axes, image: np.ndarray, evidence: np.ndarray, colours: dict) -> AxesImage:
    """The evidence on the image in grey, and below that the image (h, w, channels) as it is."""
    grey, plain = image.mean(axis=2), _inset_below(ax, evidence.shape, 0)
    ax.imshow(grey, cmap="gray", alpha=0.55)  # pale, so that the colours show on it
    ax.set_axis_off()
    own = image if image.shape[2] == 3 else grey
    plain.imshow((own - own.min()) / (np.ptp(own) or 1), cmap="gray")
    plain.set_xlabel("image", fontsize="small")
    strength = np.sqrt(abs(evidence) / colours["vmax"])  # so that weak evidence hides nothing
    return ax.imshow(evidence, alpha=0.7 * strength, interpolation="bilinear", **colours)


def _frame_match(ax: Axes, inset: Axes, match: Any, atom: np.ndarray, colour: str) -> None:
    corner = match.left - 0.5, match.top - 0.5
    sides = match.right - match.left, match.bottom - match.top
    ax.add_patch(Rectangle(corner, *sides, fill=False, color=colour, linewidth=2.5, clip_on=False))
    plot_dictionary(atom.reshape(1, -1), atom.shape, ax=inset).set_axis_on()
    inset.spines[:].set(color=colour, linewidth=3)
    inset.set_xlabel(f"atom {match.atom}\nsize {match.size}", fontsize="small")


def _inset_below(ax: Axes, sides: tuple[int, ...], place: int) -> Axes:
    """One of four squares in a row, which is as long as the longer side of the image."""
    down, across = max(sides) / np.array(sides)
    corner = 0.5 + (0.265 * place - 0.5) * across, -0.245 * down
    return ax.inset_axes((*corner, 0.205 * across, 0.205 * down), xticks=[], yticks=[])


def _estimator_in(model: Any) -> Any:
    """A model from the workflow holds the estimator."""
    estimator = getattr(model, "estimators_", [model])[0]
    if not hasattr(estimator, "evidence"):
        raise ValueError(
            f"This plot needs a ShiftInvariantClassifier, not {type(estimator).__name__}. "
            "plot_dictionary shows the atoms of any model."
        )
    return estimator
