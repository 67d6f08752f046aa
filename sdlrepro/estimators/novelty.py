"""`NoveltyDetector`: learn what normal data look like, and find what does not."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator
from pydantic.dataclasses import dataclass
from scipy.signal import correlate
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from sdlrepro._base.values import number
from sdlrepro.data.collection import Kind
from sdlrepro.data.forms import is_recording
from sdlrepro.data.groups import number_groups
from sdlrepro.data.options import Duration
from sdlrepro.data.schema import Schema
from sdlrepro.data.units import Units
from sdlrepro.estimators.arguments import Running, checked
from sdlrepro.estimators.fitted import Estimator
from sdlrepro.estimators.inputs import conformed, training_samples
from sdlrepro.estimators.patch_features import MAX_CHANNELS, as_inputs, shape_of
from sdlrepro.estimators.predictor import placed
from sdlrepro.estimators.stored import Arrays, Stored
from sdlrepro.pooled.geometry import Scale
from sdlrepro.pooled.levels import Leveller
from sdlrepro.pooled.novelty import Detector, Patterns, Search, find_widths, train
from sdlrepro.pooled.tails import Tail
from sdlrepro.pooled.views import Signal, View

if TYPE_CHECKING:
    import pandas as pd

_N_PLACES, _LEAST_MARGIN = 10, 16
_EXAMPLE_VALUES = 2**17


@dataclass(frozen=True)
class _Alarms:
    false_alarm_rate: Annotated[float, number("a number between 0 and 1", lambda x: 0 < x < 1)]
    per: Annotated[Any, AfterValidator(lambda x: x if x is None else Duration.of(x))]


class NoveltyDetector(OutlierMixin, Estimator):
    """Learn from normal series or images alone, and find the places that are unlike all of them.

    X is what `ShiftInvariantClassifier` takes, so one long recording is given as `[x]`. A few
    faults among the training data do no harm. docs/novelty.md shows it at work.

    Parameters
    ----------
    false_alarm_rate : float
        The share of normal samples that `predict` calls novel, however long they are.
    per : int, str or None
        Count that share among stretches of this length instead: steps, or a time such as "10 min".
    kind, time, channels, rate, missing, input_shape, random_state, n_jobs
        As for `ShiftInvariantClassifier`.

    Attributes
    ----------
    offset_ : float
        The threshold of `score_samples`: the logarithm of `false_alarm_rate`.
    schema_ : Schema
        What the model expects of new samples. Print it to see how X was read.

    Examples
    --------
    >>> import numpy as np
    >>> from sdlrepro import NoveltyDetector
    >>> noise = np.random.default_rng(0).normal(0, 0.1, (2, 4000))
    >>> healthy, new = np.sin(np.arange(4000) / 8) + noise
    >>> new[2500:2530] *= -1
    >>> detector = NoveltyDetector(random_state=0).fit([healthy])
    >>> detector.predict([new[:2000], new[2000:]]).tolist()
    [1, -1]
    >>> place = detector.locate(new).iloc[0]
    >>> bool(place.is_novel and place.start < 2530 and place.stop > 2500)
    True
    """

    _ITERATES = False
    _detector: Detector
    _examples: np.ndarray  # (n, height, width, channels) some of the training data, levelled

    def __init__(
        self,
        false_alarm_rate: float = 0.01,
        *,
        per: int | str | None = None,
        kind: Kind | None = None,
        time: str | bool | None = None,
        channels: Sequence[str] | None = None,
        rate: float | None = None,
        missing: float | Sequence[float] | None = None,
        input_shape: Sequence[int] | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.false_alarm_rate = false_alarm_rate
        self.per = per
        self.kind = kind
        self.time = time
        self.channels = channels
        self.rate = rate
        self.missing = missing
        self.input_shape = input_shape
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None, *, groups: ArrayLike | None = None) -> Self:
        """Learn from normal samples X. y is ignored.

        With `groups` (n_samples,), such as machines or days, the threshold holds for a new group.
        """
        with self._fitting() as draft:
            draft.schema_, samples, sides = training_samples(X, self)
            schema, inputs, running = draft.schema_, as_inputs(samples), checked(Running, self)
            is_bare = len(sides) == 1 and not (self.kind or self.input_shape or schema.lengths_vary)
            if is_bare and is_recording(len(inputs), *sides):
                raise ValueError(
                    f"X may be one recording, or {len(inputs):,} series of {sides[0]} steps. "
                    "Give one recording x as [x], or else `kind='series'`."
                )
            if schema.shape[0] == 1 or schema.n_channels > MAX_CHANNELS:
                raise ValueError(
                    f"X was read as {schema}, but a sample needs more than 1 feature(s) in time, "
                    f"and at most {MAX_CHANNELS} channels. Give one recording x as [x]."
                )
            if schema.columns and all(isinstance(x, str) for x in getattr(X, "columns", [0])):
                draft.feature_names_in_ = np.array(schema.columns, dtype=object)
            draft.n_features_in_ = schema.n_features
            draft._set_threshold()
            groups = None if groups is None else number_groups(groups, len(inputs))
            draft._detector = train(
                inputs, groups, schema.hertz or 0, draft._per, running.draw_seed(), running.n_jobs
            )
            kept = inputs[:, :, : _EXAMPLE_VALUES // schema.n_channels]
            kept = kept[:: -(-len(kept) // max(_EXAMPLE_VALUES // kept[0].size, 1))]
            draft._examples = draft._detector.search.leveller(kept).values
        return self

    def score_samples(self, X: ArrayLike, **keys: Any) -> np.ndarray:
        """(n_samples,): the lower, the stranger.

        It is the logarithm of how many places as strange as the sample's strangest one are to be
        expected in a normal sample of its length, or in a stretch of the length `per`.
        """
        check_is_fitted(self)
        inputs = as_inputs(samples := conformed(X, self.schema_, keys))
        log_rates = self._detector.log_rates(inputs, self.n_jobs)
        if np.isnan(log_rates).any():
            raise _too_short(samples.name_of(np.isnan(log_rates).argmax()))
        return log_rates + np.log(self._per or find_widths(inputs))

    def decision_function(self, X: ArrayLike, **keys: Any) -> np.ndarray:
        """`score_samples` less `offset_`. It is negative for a novel sample."""
        return self.score_samples(X, **keys) - self.offset_

    def predict(self, X: ArrayLike, **keys: Any) -> np.ndarray:
        """1 for each normal sample, and −1 for each novel one."""
        return np.where(self.decision_function(X, **keys) < 0, -1, 1)

    def locate(self, x: ArrayLike, **keys: Any) -> "pd.DataFrame":
        """The strangest places in one sample, strongest first: up to ten, and all novel ones.

        A place is the steps from `start` to before `stop`, mainly in `channel`, or the pixels
        `x[top:bottom, left:right]`. `score` is how many times it stands out from the sample's other
        places, and `is_novel` whether it passes the threshold. Where the model knows them,
        `channel_name` follows, and `axis_start`, `axis_stop` and `axis_unit` give the place in
        seconds, or as in the header.
        """
        import pandas as pd  # slow to import

        check_is_fitted(self)
        sample = as_inputs(samples := conformed([x], self.schema_, keys))
        [width] = find_widths(sample)
        log_rate = self.offset_ - math.log(self._per or width)
        peaks, scores, is_novel = self._detector.locate(sample, log_rate, self.n_jobs)
        if not len(peaks):
            raise _too_short(samples.name_of(0))
        table = pd.DataFrame(peaks["box"], columns=["top", "bottom", "left", "right"])
        table = table.assign(channel=peaks["channel"].astype(int), score=scores, is_novel=is_novel)
        table = table[is_novel | (table.index < _N_PLACES)].reset_index(drop=True)
        return placed(table, self.schema_, width)

    def nearest_normal(self, x: ArrayLike, place: Any, **keys: Any) -> np.ndarray:
        """A row of `locate` with its surroundings, and what is most like that in normal data.

        They are (2, length) in the place's channel, or (2, height, width) in grey, in standard
        scores. The model keeps about 130,000 training values for this, or one image.
        """
        check_is_fitted(self)
        sample, normal = as_inputs(conformed([x], self.schema_, keys)), self._examples
        level = self._detector.search.leveller
        if self.schema_.kind == "image":
            own = level(sample).values
            own = own[:, _around(place.top, place.bottom), _around(place.left, place.right)]
            own, normal = own.mean(axis=3), normal.mean(axis=3)
        else:
            own = level(sample[:, :, _around(place.start, place.stop)]).values
            own, normal = own[..., place.channel], normal[..., place.channel]
        own, normal = own[..., : normal.shape[2]].astype(float), normal.astype(float)
        sums, squares = (correlate(normal**n, np.ones(own.shape), "valid") for n in (1, 2))
        errors = squares - sums**2 / own.size - 2 * correlate(normal, own - own.mean(), "valid")
        corner = np.unravel_index(errors.argmin(), errors.shape)
        pair = np.vstack([own, normal[tuple(map(slice, corner, np.add(corner, own.shape)))]])
        return pair if self.schema_.kind == "image" else pair[:, 0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags

    def _set_threshold(self) -> None:
        alarms, schema = checked(_Alarms, self), self.schema_
        if (per := alarms.per) and (schema.kind == "image" or (per.is_seconds and not schema.rate)):
            raise ValueError(f"`per` needs series, and as a time their `rate`. X has {schema}.")
        self._per = per and per.steps("`per`", schema.rate)
        self.offset_ = math.log(alarms.false_alarm_rate)

    def _arrays(self) -> Arrays:
        (leveller, dictionaries), *parts, tail = self._detector
        scales = [own.scale for own in dictionaries]
        return super()._arrays() | {
            "schema_": np.array(self.schema_.to_json()),
            "units": np.array(leveller.units),
            "scales": np.array([[own.n_taps, own.spacing, own.stride] for own in scales]),
            "views": np.array([own.view[:3] for own in dictionaries]),
            "floors": np.array([own.floor for own in dictionaries]),
            **{f"atoms_{i}": own.atoms for i, own in enumerate(dictionaries)},
            **{f"tolerances_{i}": own.tolerances[:1] for i, own in enumerate(dictionaries)},
            **dict(zip(("centres", "spreads", "rivals"), parts, strict=True)),
            "tail": np.array(tail),
            "examples": self._examples,
        }

    def _restore(self, stored: Stored) -> None:
        """The compiled code trusts shapes and positions, so all are checked."""
        super()._restore(stored)
        self.schema_ = Schema.from_json(stored.shaped("schema_").item())
        self._set_threshold()
        shape, floors = shape_of(self.schema_), stored.numbers("floors", None)
        scales, views = stored.counts("scales", n := len(floors), 3), stored.shaped("views", n, 3)
        is_wrong = (scales > [16, *[max(shape[:2])] * 2]).any() or views.dtype.kind != "i"
        dictionaries = []
        for i, (first, stop, signal) in enumerate(views.tolist()):
            if is_wrong or floors[i] < 0 or not 0 <= first < stop <= shape.n_channels:
                raise ValueError("scales, views and floors do not fit the shape of the inputs.")
            n_taps, spacing, stride = scales[i].tolist()
            scale, view = (
                Scale(shape, n_taps, spacing, stride, False),
                View(first, stop, Signal(signal)),
            )
            atoms = stored.atoms(f"atoms_{i}", None, view.n_channels * math.prod(scale.taps))
            usual = stored.numbers(f"tolerances_{i}", 1, len(atoms), positive=True)
            dictionaries.append(Patterns(scale, view, float(floors[i]), atoms.astype("f"), usual))
        units = Units(*stored.numbers("units", 4, shape.n_channels))
        self._detector = Detector(
            Search(Leveller(units, "none" if shape.is_series else "exposure"), dictionaries),
            stored.numbers("centres", n),
            stored.numbers("spreads", n, positive=True),
            stored.numbers("rivals", n),
            Tail(*stored.atoms("tail", 2, None)),
        )
        self._examples = stored.atoms("examples", None, shape.height, None, shape.n_channels)


def _around(start: int, stop: int) -> slice:
    margin = max((stop - start) // 2, _LEAST_MARGIN)
    return slice(max(start - margin, 0), stop + margin)


def _too_short(name: str) -> ValueError:
    return ValueError(f"{name} has too few known values in a row to be judged.")
