"""How a source's files became samples. A model keeps this, to read new files in the same way."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat
from pydantic.dataclasses import dataclass

from sdlrepro._base.values import Count, Positive


@dataclass(frozen=True)
class Reading:
    # (n_features,), (height, width) or (height, width, channels)
    shape: Annotated[tuple[Count, ...], Field(min_length=1, max_length=3)]
    classes: list[bool | int | float | str]  # the user's labels, in the order of their numbers
    white: Positive | None = None  # in the samples' unit; None if they are not pixel values
    resizes: bool = False  # whether images of other sizes are brought to `shape`
    columns: tuple[str, ...] = ()  # the features' names in a table
    centres: tuple[FiniteFloat, ...] = ()  # with `spreads`, if each feature is standardised
    spreads: tuple[Positive, ...] = ()

    def __post_init__(self) -> None:
        lengths = {len(part) for part in (self.columns, self.centres, self.spreads)}
        if lengths - {0, self.n_features} or len(self.centres) != len(self.spreads):
            raise ValueError(f"columns, centres and spreads must fit the shape {self.shape}")

    @property
    def n_features(self) -> int:
        return math.prod(self.shape)

    def standardised(self, rows: np.ndarray) -> np.ndarray:
        """Rows (n_samples, n_features) as the classifiers were given them, in float32."""
        rows = rows.astype(np.float32, copy=False)
        if not self.centres:
            return rows
        return ((rows - np.array(self.centres)) / self.spreads).astype(np.float32)
