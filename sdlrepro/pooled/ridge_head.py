"""The head for series: a ridge classifier on each family of poolings, and their weighted mean.

Which features tell the classes apart differs from one data set to the next, and the others only add
noise. So each family counts by how well it does on held-out samples. All are linear, and so is
their mean. Each works in the span of a bounded number of samples, which keeps the time linear.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from sdlrepro._base.threads import in_threads
from sdlrepro.data.splits import stratified_order
from sdlrepro.pooled.calibration import Labels, calibrate
from sdlrepro.pooled.features import Features, class_means, fill_with_means
from sdlrepro.pooled.head import Head, bend
from sdlrepro.pooled.ridge import Ridge

_KINDRED = (("mean 1", "loudness", "frequency"), ("largest", "closest", "loudest"))
_MAX_BASIS = 1500  # samples,
_BASIS_VALUES = 2**26  # or fewer if they have very many features,
_KERNEL_VALUES = 2**24  # or if there are very many others,
_MIN_BASIS = 256  # but not fewer than this
_N_RAMPS = 8
_LEAST_STEP = 1e-4  # between knots, in standard deviations of the inputs
_DAMPING = 0.25  # of a pooling's mean spread, is added to each of its features' own
_LEAST_SPREAD = 1e-5  # less is only rounding
_JITTER = 1e-4  # makes a kernel positive in spite of float32
_SEVERITY = 4  # a family weighs its loss to this negative power
_LEAST_LOSS = 1e-4


class Basis:
    """Some samples, with features scaled so that each pooling has a mean square of 1.

    The last pooling holds the quantiles, which are bent.
    """

    def __init__(self, features: np.ndarray, poolings: list[slice]) -> None:
        self.knots = _find_knots(features[:, poolings[-1]])
        self._samples = samples = bend(features, self.knots)
        self._poolings = [*poolings[:-1], slice(poolings[-1].start, samples.shape[1])]
        self.centre, self._gains = np.zeros((2, samples.shape[1]), np.float32)
        for columns in self._poolings:
            own = samples[:, columns]
            self.centre[columns] = fill_with_means(own)
            own -= self.centre[columns]
            spreads = np.sqrt(np.einsum("ij,ij->j", own, own) / len(own))
            gains = (spreads > _LEAST_SPREAD) / (
                spreads + _DAMPING * spreads.mean() + _LEAST_SPREAD
            )
            self._gains[columns] = gains / (np.linalg.norm(gains * spreads) or 1)
            own *= self._gains[columns]

    def kernels(self, features: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """For each pooling, the products (n, n_basis) of other samples with these, or their own."""
        scaled = self._samples
        if features is not None:
            scaled = (bend(features, self.knots) - self.centre) * self._gains
            scaled[np.isnan(scaled)] = 0
        return (scaled[:, columns] @ self._samples[:, columns].T for columns in self._poolings)

    def slopes(self, duals: np.ndarray) -> np.ndarray:
        """(n_classes, m), from the coefficients (n_poolings, n_basis, n_classes) of `kernels`."""
        pairs = zip(duals.astype(np.float32), self._poolings, strict=True)
        return (
            np.hstack([own.T @ self._samples[:, columns] for own, columns in pairs]) * self._gains
        )


class RidgeFitter:
    """A `HeadFitter` that validates by leaving out one sample, or one group, at a time."""

    def __init__(self, features: Features, labels: Labels, seed: int) -> None:
        # Offsets favour a heavy class. Here it would call for a strong ridge, which blurs all.
        means = np.bincount(labels.y, labels.weights) / np.bincount(labels.y)
        self._labels = even = labels._replace(weights=labels.weights / means[labels.y])
        self._seed, self.folds = seed, labels.draw_folds(seed)
        self._families = _families(features.extractor.pooling_names)
        self.renew(features)
        is_held = self.folds >= 0
        self._tuned = list(
            in_threads(lambda z: Ridge(z, even).tune(is_held), self._designs, features.n_jobs)
        )
        merits = np.array([tuned.loss + _LEAST_LOSS for tuned in self._tuned]) ** -_SEVERITY
        self._shares = merits / merits.sum()
        self.scores = np.tensordot(self._shares, [tuned.scores for tuned in self._tuned], 1)
        self.calibration = calibrate(self.scores, labels, is_held)

    def renew(self, features: Features) -> None:
        """Find each family's design z = L⁻¹k, where LLᵀ is the kernel of the basis."""
        for large in ("_designs", "_basis"):
            vars(self).pop(large, None)
        extractor, y = features.extractor, self._labels.y
        room = min(_BASIS_VALUES // extractor.n_features, _KERNEL_VALUES // len(y), _MAX_BASIS)
        first, rest = np.split(_by_turns(y, self._seed), [max(room, _MIN_BASIS, y.max() + 1)])
        columns = [extractor.columns_of(name) for name in extractor.pooling_names]
        known = features.of(first)
        self.class_means, basis = class_means(known, y[first]), Basis(known, columns)
        del known

        def by_family(block: np.ndarray | None) -> np.ndarray:
            return np.tensordot(self._families, list(basis.kernels(block)), 1)

        designs = np.empty((len(self._families), len(y), len(first)), np.float32)
        designs[:, first] = by_family(None)
        for rows, kernels in features.map(by_family, rest):
            designs[:, rows] = kernels
        self._basis, self._designs, self._factors = basis, designs, []
        for design in designs:
            own = design[first] + _JITTER * np.diag(1 + design[first].diagonal().astype(float))
            self._factors.append(factor := linalg.cholesky(own, lower=True))
            design[:] = linalg.solve_triangular(factor, design.T, lower=True).T

    def head(self) -> Head:
        duals, biases = [], []
        for design, factor, tuned in zip(self._designs, self._factors, self._tuned, strict=True):
            slopes, bias = Ridge(design, self._labels).solve(tuned.ridge)
            duals.append(linalg.solve_triangular(factor, slopes, lower=True, trans="T"))
            biases.append(bias)
        linear = self._basis.slopes(np.tensordot(self._families.T * self._shares, duals, 1))
        bias = (self._shares @ biases).astype(np.float32)
        return Head(self._basis.knots, self._basis.centre, linear, bias)


def _families(names: tuple[str, ...]) -> np.ndarray:
    """Each pooling's share in each family, (n_families, n_poolings). The last family has all."""
    alone = [(name,) for name in names if not any(name in family for family in _KINDRED)]
    members = np.array([np.isin(names, family) for family in (*_KINDRED, *alone, names)])
    return (members / members.sum(axis=1, keepdims=True)).astype(np.float32)


def _by_turns(y: np.ndarray, seed: int) -> np.ndarray:
    """A shuffle in which the classes take turns, so that the rare ones are in the basis."""
    order, turns = stratified_order(y, seed), np.empty(len(y), dtype=int)
    for label, count in enumerate(np.bincount(y)):
        turns[y[order] == label] = np.arange(count)
    return order[np.argsort(turns, kind="stable")]


def _find_knots(features: np.ndarray) -> np.ndarray:
    """Each feature's quantiles (n_ramps + 1, n_features), moved apart where they coincide."""
    fill_with_means(features := features.copy())
    steps = np.arange(_N_RAMPS + 1)[:, None]
    knots = np.quantile(features, steps[:, 0] / _N_RAMPS, axis=0)
    return (knots + (steps - _N_RAMPS / 2) * _LEAST_STEP * (1 + abs(knots).max(axis=0))).astype("f")
