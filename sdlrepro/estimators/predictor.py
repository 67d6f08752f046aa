"""What `ShiftInvariantClassifier` and `ShiftInvariantRegressor` share: all but their targets."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import softmax
from sklearn.base import is_classifier
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from sdlrepro.data.axes import axis_columns
from sdlrepro.data.collection import Collection
from sdlrepro.data.groups import number_groups
from sdlrepro.data.schema import Schema
from sdlrepro.estimators.arguments import checked
from sdlrepro.estimators.inputs import conformed, is_one_sample
from sdlrepro.estimators.patch_features import PatchEstimator, as_inputs
from sdlrepro.estimators.pooled_arrays import head_arrays, read_model
from sdlrepro.estimators.scanning import scan
from sdlrepro.estimators.stored import Arrays, Stored
from sdlrepro.estimators.verdicts import NoveltyJudge, Verdicts
from sdlrepro.estimators.weights import sample_weights
from sdlrepro.learning.task import Samples
from sdlrepro.pooled import reasons
from sdlrepro.pooled.augmenting import Change, augmented
from sdlrepro.pooled.features import blocks_of
from sdlrepro.pooled.model import PooledModel
from sdlrepro.pooled.settings import PooledSettings
from sdlrepro.pooled.training import Trained, Trainer, without_copies

if TYPE_CHECKING:
    import pandas as pd

_N_MATCHES = 20


@dataclass(eq=False, repr=False, kw_only=True)
class PatchPredictor(NoveltyJudge, PatchEstimator):
    """It has heads on the pooled codes, with a score for each output: a class, or a target."""

    supervised: bool | None = None
    max_iter: int | None = None
    augment: Change | Sequence[Change] | None = None

    _model: PooledModel = field(init=False)
    _merits: np.ndarray = field(init=False)  # (n_outputs, all atoms)

    def verdicts(self, X: Any, **keys: Any) -> Verdicts:
        """In one pass: the probabilities or numbers, the `novelty`, and which samples are far."""
        check_is_fitted(self)
        return self._verdicts(conformed(X, self.schema_, keys))

    @property
    def has_novelty_(self) -> bool:
        check_is_fitted(self)
        return self._model.strangeness is not None

    @property
    def atom_importances_(self) -> list[np.ndarray]:
        check_is_fitted(self)
        ends = np.cumsum([len(dictionary.atoms) for dictionary in self._extractor.dictionaries])
        return [own.T for own in self._by_size(np.split(self._merits.T, ends[:-1]))]

    @property
    def _contrasts(self) -> np.ndarray:
        """As `Targets.contrasts`."""
        raise NotImplementedError

    def _samples(
        self, X: Any, y: np.ndarray, sample_weight: Any, groups: Any
    ) -> tuple[Samples, np.ndarray]:
        """The checked samples that have some weight, and their groups."""
        checked(PooledSettings, self)
        check_consistent_length(inputs := self._training_inputs(X), y)
        samples = Samples(inputs, y, sample_weights(sample_weight, len(y)))
        groups = np.arange(len(y)) if groups is None else number_groups(groups, len(y))
        is_kept = samples.weights > 0
        return (samples, groups) if is_kept.all() else (samples.take(is_kept), groups[is_kept])

    def _set_out(self, samples: Samples, groups: np.ndarray) -> tuple[Trainer, Samples, np.ndarray]:
        """A trainer, with the samples and groups that it trains on."""
        if changes := checked(PooledSettings, self).augment:
            samples, groups = augmented(samples, groups, changes)
        samples, groups = without_copies(samples, groups)
        return self._trainer(samples.X), samples, groups

    def _keep(self, trained: Trained) -> None:
        self._model, self.loss_curve_, self._merits = trained
        self._extractor, self.n_iter_ = self._model.extractor, len(self.loss_curve_) + 1

    def _inputs(self, X: Any, keys: dict[str, Any]) -> np.ndarray:
        inputs = super()._inputs(X, keys)
        return self._model.trust.without_sparse_channels(inputs)

    def _scores(self, inputs: np.ndarray) -> np.ndarray:
        """(n, n_outputs): logits, or numbers."""
        return self._fill(np.empty((len(inputs), len(self._merits))), self._model.logits, inputs)

    def _evidence(self, X: Any, contrast: np.ndarray | None, keys: dict[str, Any]) -> np.ndarray:
        if is_one_sample(X, self.schema_):
            return self._evidence([X], contrast, keys)[0]
        maps = np.zeros((inputs := self._inputs(X, keys)).shape[:3])
        self._fill(maps, lambda block: reasons.evidence(self._model, block, contrast), inputs)
        return maps[:, 0] if self.kind_ == "series" else maps

    def _explain(
        self, x: Any, contrast: np.ndarray | None, keys: dict[str, Any], either_way: bool = False
    ) -> "pd.DataFrame":
        import pandas as pd  # slow to import

        inputs = self._inputs([x], keys)
        sample = blocks_of(inputs, grain=self._extractor.grain)[0].of(inputs)
        matches = reasons.best_matches(self._model, sample, contrast, _N_MATCHES)
        if either_way and contrast is not None:
            against = reasons.best_matches(self._model, sample, -contrast, _N_MATCHES)
            matches += [match._replace(contribution=-match.contribution) for match in against]
            matches = sorted(matches, key=lambda match: -abs(match.contribution))[:_N_MATCHES]
        table = pd.DataFrame(matches, columns=reasons.Match._fields)
        bands = np.reshape(table.pop("band").tolist(), (-1, 2))
        table = placed(table, self.schema_, sample.shape[2])
        if self.framing_:
            table[["band_low", "band_high"]] = bands * getattr(self.schema_.rate, "value", 1)
        return table

    def _scan(
        self, recording: Any, step: int, window: int | None, keys: dict, is_for_events: bool = False
    ) -> "pd.DataFrame":
        check_is_fitted(self)
        window = self.usual_length_ if window is None else window
        n_columns = len(self._merits) * (1 if is_classifier(self) else 2)
        return scan(
            recording, step, window, self.schema_, keys, self._verdicts, n_columns, is_for_events
        )

    def _verdicts(self, samples: Collection) -> Verdicts:
        table = np.empty((len(samples), len(self._merits) + 2))
        inputs = self._model.trust.without_sparse_channels(as_inputs(samples))
        self._fill(table, self._model.verdicts, inputs)
        outputs = softmax(table[:, :-2], axis=1) if is_classifier(self) else table[:, :-2]
        return Verdicts(outputs, table[:, -2], table[:, -1] > 0)

    def _arrays(self) -> Arrays:
        return super()._arrays() | head_arrays(self._model) | {"atom_merits": self._merits}

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        self.loss_curve_, n_outputs = stored.numbers("loss_curve_", None), len(self._contrasts)
        self._model = read_model(stored, self._extractor, n_outputs)
        # The oldest files have no merits. They get what an atom adds if it is used twice as much.
        twice = {p: np.tile(2 * x[0], (n_outputs, 1)) for p, x in self._extractor.ranges.items()}
        self._merits = reasons.atom_merits(self._model, twice, self._contrasts)
        if "atom_merits" in stored.arrays:
            self._merits = stored.numbers("atom_merits", *self._merits.shape)


def placed(table: "pd.DataFrame", schema: Schema, length: int) -> "pd.DataFrame":
    """Rows with a box and a channel, in the words of an image, or of a series and its own axis."""
    if schema.kind == "image":
        return table.drop(columns="channel")
    table = table.drop(columns=["top", "bottom"]).rename(columns={"left": "start", "right": "stop"})
    if schema.channels:
        table["channel_name"] = np.array(schema.channels)[table["channel"].to_numpy(int)]
    ends = table["start"].to_numpy(int), table["stop"].to_numpy(int)
    return table.assign(**axis_columns(schema, *ends, length))
