import numpy as np
import pytest
from hypothesis import settings
from sklearn.datasets import load_digits

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The workflow's files take longest. Started last, they would leave the other workers idle."""
    items.sort(key=lambda item: item.path.parent.name != "workflow")


@pytest.fixture(scope="session")
def digits():
    """Raw pixels and labels of four digits, as X_train, y_train, X_test, y_test."""
    X, y = load_digits(return_X_y=True)
    keep = np.isin(y, [3, 5, 8, 9])
    X, y = X[keep], y[keep]
    test = np.arange(len(y)) % 3 == 0
    return X[~test], y[~test], X[test], y[test]
