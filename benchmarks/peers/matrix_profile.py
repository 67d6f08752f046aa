"""The usual detector of anomalies in a series: STUMPY's matrix profile, for one window."""

from collections.abc import Sequence
from typing import Self

import numba
import numpy as np
import pandas as pd
import stumpy


class MatrixProfile:
    """It joins a new series with the normal one, which is cheaper than the whole profile."""

    def __init__(self, window: int = 100) -> None:
        self.window = window

    def fit(self, X: Sequence[np.ndarray]) -> Self:
        [self.normal_] = X
        return self

    def locate(self, x: np.ndarray) -> pd.DataFrame:
        """The window that lies farthest from its nearest normal one."""
        numba.set_num_threads(1)
        distances = stumpy.stump(x, self.window, self.normal_, ignore_trivial=False).P_
        start = int(np.nanargmax(distances))
        return pd.DataFrame({"start": [start], "stop": [start + self.window]})

    def predict(self, X: Sequence[np.ndarray]) -> np.ndarray:
        raise TypeError("A matrix profile has no threshold. It can only `locate`.")
