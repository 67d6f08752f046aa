"""Comparing a run's CSVs with the reference run's.

Another CPU or BLAS rounds differently, and training amplifies that as a new seed would. So the
tolerances are of the size of a change of seed, in points of error.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

# For each file: the columns that name a row, and the tolerance. None stands for half the width of
# the reference's 95% interval.
_FILES = {
    "table1.csv": (["dataset", "method"], None),
    "table2.csv": (["dataset", "m", "method"], 2.0),
    "figure3.csv": (["mu"], 0.4),
    "extensions.csv": (["experiment", "dataset", "variant", "method"], None),
}


def verify(ours: list[str], files: list[str], only: set[str] | None) -> None:
    """Print how this run differs from the reference's `files`."""
    lines, agrees = compare(ours, reference := Path(files[0]).parent, only)
    for stream in (sys.stdout, sys.__stdout__):
        print(*lines, sep="\n", file=stream, flush=True)
    if not agrees:
        raise ValueError(f"this run differs from {reference} beyond tolerance.")


def compare(
    files: Iterable[str | Path], reference: Path, only: set[str] | None = None
) -> tuple[list[str], bool]:
    """Lines that say how a run's CSVs differ from their namesakes, and if within tolerance.

    With `only`, the reference's rows of other data sets are passed over.
    """
    lines, agrees = [], True
    for file in map(Path, files):
        name = file.name
        if table := re.fullmatch(r"our_study_(\w+)\.csv", name):
            keys, fixed = ["dataset", "variant", "method"], None
            theirs = _read(reference / "our_study.csv", keys, experiment=table[1])
        else:
            keys, fixed = _FILES[name]
            theirs = _read(reference / name, keys)
        ours = _read(file, keys)
        if only:
            theirs = {key: row for key, row in theirs.items() if row["dataset"] in only}
            if not theirs:
                raise ValueError(f"{reference / name} has no row for {', '.join(sorted(only))}.")
        # An added column or experiment is named, but contradicts nothing.
        differences = [
            f"  {_label(key)}: not in the reference" for key in ours if key not in theirs
        ]
        failures = 0
        for key, row in theirs.items():
            if key not in ours:
                differences.append(f"  {_label(key)}: not in this run")
                failures += 1
            elif (error := ours[key]["error"]) != row["error"]:
                tolerance = fixed or (float(row["ci_high"] or 0) - float(row["ci_low"] or 0)) / 2
                within = abs(error - row["error"]) <= tolerance
                failures += not within
                differences.append(
                    f"  {_label(key)}: {error:.2f} against {row['error']:.2f}, "
                    f"{'within' if within else 'OUTSIDE'} ±{tolerance:.2f}"
                )
        summary = f"{len(differences)} rows differ, {failures} of them beyond tolerance"
        lines += [f"{name}: {summary if differences else 'the same errors'}", *differences]
        agrees &= failures == 0
    return lines, agrees


def _read(path: Path, keys: list[str], experiment: str | None = None) -> dict[tuple, dict]:
    frame = pd.read_csv(path, dtype=dict.fromkeys(set(keys) - {"mu"}, str), keep_default_na=False)
    frame = frame[frame["experiment"] == experiment] if experiment else frame
    return {tuple((k, row[k]) for k in keys): row for row in frame.to_dict("records")}


def _label(key: tuple) -> str:
    return ", ".join(
        f"{name} = {value}" if name in ("m", "mu") else value for name, value in key if value != ""
    )
