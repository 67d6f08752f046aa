"""The digits that ship with scikit-learn."""

from sklearn.datasets import load_digits

from sdlrepro.data.dataset import Dataset
from sdlrepro.data.labelled import from_whole


def load_sklearn_digits(_: object, test_fraction: float, seed: int) -> Dataset:
    """1,797 digits of 8×8 pixels, with pixels in [0, 1]."""
    digits = load_digits()
    whole = digits.images / 16, digits.target
    return from_whole("scikit-learn's digits", whole, test_fraction, seed)
