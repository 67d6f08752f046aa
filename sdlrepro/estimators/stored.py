"""The arrays of a model file. The compiled coders trust them, so none is handed out unchecked."""

from dataclasses import dataclass

import numpy as np

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Stored:
    """In each method, a side of None stands for any size."""

    arrays: Arrays

    def shaped(self, name: str, *sides: int | None) -> np.ndarray:
        array = self.arrays[name]
        if array.ndim != len(sides) or any(
            side not in (None, found) for side, found in zip(sides, array.shape, strict=True)
        ):
            raise ValueError(f"{name} has shape {array.shape}, where {sides} is expected.")
        return array

    def numbers(
        self, name: str, *sides: int | None, may_be_nan: bool = False, positive: bool = False
    ) -> np.ndarray:
        array = self.shaped(name, *sides)
        if (
            array.dtype.kind not in "fiu"
            or not (np.isfinite(array) | (np.isnan(array) & may_be_nan)).all()
        ):
            raise ValueError(f"{name} must hold finite numbers.")
        if positive and not (array > 0).all():
            raise ValueError(f"{name} must be positive.")
        return array

    def atoms(self, name: str, *sides: int | None) -> np.ndarray:
        array = self.numbers(name, *sides)
        if array.dtype.kind != "f" or not array.size:
            raise ValueError(f"{name} must hold finite numbers.")
        return array

    def counts(self, name: str, *sides: int | None) -> np.ndarray:
        array = self.shaped(name, *sides)
        if array.dtype.kind not in "iu" or not array.size or array.min() < 1:
            raise ValueError(f"{name} must hold whole numbers above 0.")
        return array

    def classes(self) -> np.ndarray:
        classes = self.shaped("classes_", None)
        if len({label for label in classes.tolist() if label == label}) < max(len(classes), 2):
            raise ValueError("classes_ must hold two or more distinct labels.")
        return classes
