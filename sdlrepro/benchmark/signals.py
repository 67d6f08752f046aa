"""A data set for the methods that take only whole signals of one length."""

from dataclasses import replace

from sdlrepro.data.dataset import Dataset
from sdlrepro.data.series import equalised


def load_signals(path: str) -> Dataset:
    return as_signals(Dataset.load(path))


def as_signals(data: Dataset) -> Dataset:
    X_train, X_test = (equalised(X, data.sample_shape) for X in (data.X_train, data.X_test))
    return replace(data, X_train=X_train, X_test=X_test)
