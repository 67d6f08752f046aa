"""MATLAB's .mat files, in which samples are often columns, and labels often a matrix."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sdlrepro._base.files import describe
from sdlrepro.data.collection import check_size
from sdlrepro.data.options import ReadingOptions


def names(path: Path) -> list[str]:
    with _scipy(path) as io:
        listed = io.whosmat(path)
    check_size(path, max((math.prod(shape) for _, shape, _ in listed), default=0))
    return [name for name, _, _ in listed if not name.startswith("__")]


def read_labelled(
    path: Path, roles: dict[str, str], options: ReadingOptions
) -> dict[str, np.ndarray]:
    """The arrays by their roles. Unless told, the samples' axis is as long as the labels."""
    keys = [key for key in roles if key[0] == "X"]
    arrays = {
        key: read_samples(path, name) if key in keys else _labels(_variable(path, name))
        for key, name in roles.items()
    }
    if options.samples or options.labels or arrays[keys[0]].dtype == object:
        return arrays
    counts = [(arrays[key].shape, len(arrays[key.replace("X", "y")])) for key in keys]
    are_rows, are_columns = (all(shape[end] == n for shape, n in counts) for end in (0, -1))
    if are_rows and are_columns:
        raise ValueError(
            f"{path}: the samples may be the rows or the columns of {roles[keys[0]]}. "
            + options.advice(("samples", "rows", ""), ("samples", "columns", ""))
        )
    return arrays | {key: np.moveaxis(arrays[key], -1, 0) for key in keys if are_columns}


def read_samples(path: Path, name: str) -> np.ndarray:
    """Each cell of a cell array is one sample."""
    if (value := _variable(path, name)).dtype != object:
        return value
    return np.fromiter((np.atleast_1d(np.squeeze(cell)) for cell in value.ravel("F")), object)


@contextmanager
def _scipy(path: Path) -> Iterator[Any]:
    from scipy import io  # slow to import

    try:
        # It only warns that it drops imaginary parts.
        with warnings.catch_warnings(action="error", category=np.exceptions.ComplexWarning):
            yield io
    except NotImplementedError as error:
        raise ValueError(
            f"{path} is in MATLAB's format 7.3. Save it with the option -v7."
        ) from error
    except MemoryError:
        raise
    # Its parser raises many unrelated types on damaged input.
    except Exception as error:
        raise ValueError(f"{path}: cannot be read as a .mat file: {describe(error)}") from error


def _variable(path: Path, name: str) -> np.ndarray:
    """A dot in the name leads into a struct."""
    top, *fields = name.split(".")
    with _scipy(path) as io:
        # Or whole numbers of type double would come as the bytes in which MATLAB packs them.
        value = io.loadmat(path, variable_names=[top], mat_dtype=True)[top]
    for field in fields:
        if value.size != 1 or field not in (value.dtype.names or ()):
            raise ValueError(f"{path}: {name} is not a field of one struct.")
        value = value[field].item()
    if value.dtype.names:
        raise ValueError(
            f"{path}: {name} is a struct or an object. Name one of its fields after a dot, or "
            f"save it as numbers or with cellstr. It has {', '.join(value.dtype.names)}."
        )
    if hasattr(value, "toarray"):
        check_size(path, math.prod(value.shape))
        return value.toarray()
    return value


def _labels(value: np.ndarray) -> np.ndarray:
    """From a vector, text, cells, or a one-hot matrix, whose classes then count from 1."""
    if value.dtype == object and all(np.size(cell) == 1 for cell in value.flat):
        value = np.array([np.ravel(cell)[0] for cell in value.flat])
    if value.dtype.kind == "U":
        return np.strings.rstrip(value.ravel())
    if value.ndim == 2 and min(value.shape) > 1 and np.isin(value, (0, 1)).all():
        for axis in (0, 1):
            if (value.sum(axis) == 1).all():
                return value.argmax(axis) + 1
    return value.ravel() if 1 in value.shape else value
