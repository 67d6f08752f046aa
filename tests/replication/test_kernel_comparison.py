"""Which samples the dictionary and the SVMs get."""

import numpy as np
import pytest

from sdlrepro import SparseCoding
from sdlrepro.benchmark.predictions import Predictions
from sdlrepro.benchmark.records import Label
from sdlrepro.benchmark.sources.readers import load_sklearn_digits
from sdlrepro.replication.kernels import compare_kernels
from sdlrepro.replication.records import KernelComparison


@pytest.mark.parametrize(
    ("m", "held_out", "sizes"),
    [(30, False, (30, 30)), (30, True, (30, 70)), (6000, True, (85, 15))],
)
def test_a_held_out_dictionary_gets_the_other_samples(m, held_out, sizes, monkeypatch, tmp_path):
    whole, seen, fit = load_sklearn_digits(None, 0.25, 0), [], SparseCoding.fit
    rows = np.flatnonzero(whole.y_train < 2)[:100]
    data = whole.resplit(np.arange(whole.n_train)[rows], np.arange(whole.n_train, len(whole.y)))
    monkeypatch.setattr(SparseCoding, "fit", lambda self, X: seen.append(len(X)) or fit(self, X))
    spec = KernelComparison(4, 0.15, [1, 10], m, 0, "normalize", held_out)
    compare_kernels(Label("d", ""), data, spec, 0, paths := [tmp_path / "k", tmp_path / "fisher"])
    product, fisher = (Predictions.load(path).training for path in paths)
    assert (product.n_samples, *seen) == sizes and len(fisher.trials) == 2
