"""The .ts format of aeon and sktime: a line for each series, with colons between its channels."""

from pathlib import Path

import numpy as np

from sdlrepro._base.files import describe
from sdlrepro.data.collection import Collection, check_size, stacked


def read_ts(path: Path, may_hold_numbers: bool = True) -> Collection:
    flags: dict[str, bool] = {}
    series, labels, names, longest = list[np.ndarray](), list[str](), list[str](), 0
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(map(str.strip, file), 1):
                if line.startswith("@"):
                    tag, *words = line.lower().split()
                    flags[tag] = words[:1] == ["true"]
                    if flags.get("@timestamps"):
                        raise ValueError(
                            f"{path}: series with time stamps are not read. Resample them to even "
                            "steps."
                        )
                    if flags.get("@targetlabel") and not may_hold_numbers:
                        raise ValueError(
                            f"{path}: its targets are numbers. Give `task: regression`."
                        )
                elif line and not line.startswith(("#", "%")):
                    if "@data" not in flags:
                        raise ValueError(f"{path}, line {number}: there is no @data above it.")
                    fields = line.removesuffix(":").split(":")
                    if flags.get("@classlabel") or flags.get("@targetlabel"):
                        labels.append(fields.pop().strip())
                    series.append(_channels(f"{path}, line {number}", fields, series[:1]))
                    names.append(f"line {number}")
                    check_size(path, len(series) * (longest := max(longest, series[-1].size)))
    except (OSError, UnicodeError) as error:
        raise ValueError(f"{path}: cannot be read as a .ts file: {describe(error)}") from error
    if not series:
        raise ValueError(f"{path} holds no series.")
    targets = np.array(labels) if labels else None
    return Collection(stacked(series), np.array(names), str(path), "series", targets=targets)


def _channels(where: str, fields: list[str], earlier: list[np.ndarray]) -> np.ndarray:
    """(length, channels)"""
    if not fields:
        raise ValueError(f"{where}: there is no colon before a label.")
    if earlier and len(fields) != earlier[0].shape[1]:
        raise ValueError(f"{where} has {len(fields)} channels, but others {earlier[0].shape[1]}.")
    try:
        channels = [np.array(field.replace("?", "nan").split(","), float) for field in fields]
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from error
    steps = np.full((max(map(len, channels)), len(channels)), np.nan)
    for column, values in zip(steps.T, channels, strict=True):
        column[: len(values)] = values
    return steps
