"""aeon's Rockets, which want the channels of a series before its steps."""

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from aeon.regression.convolution_based import MultiRocketRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer


def minirocket() -> Pipeline:
    return make_pipeline(FunctionTransformer(_channels_first), MiniRocketClassifier())


def multirocket_regressor() -> Pipeline:
    return make_pipeline(FunctionTransformer(_channels_first), MultiRocketRegressor())


def _channels_first(X: np.ndarray) -> np.ndarray:
    """From (n, length) or (n, length, channels), as the workflow gives the series of a .ts file."""
    return np.ascontiguousarray(np.atleast_3d(X).mT, float)
