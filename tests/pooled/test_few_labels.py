"""`ShiftInvariantClassifier(semi_supervised=True)`."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from sdlrepro import ShiftInvariantClassifier


@pytest.mark.slow
def test_minus_one_is_unlabelled():
    digits = load_digits(n_class=3)
    X, y = digits.images, digits.target
    few = np.where(np.arange(400) < 9, y[:400], -1)
    model = ShiftInvariantClassifier(16, semi_supervised=True, random_state=0).fit(X[:400], few)
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.score(X[400:], y[400:]) > 0.7
