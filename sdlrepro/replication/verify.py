"""Comparing a run's CSVs with the reference run's.

Another CPU or BLAS rounds differently, and training amplifies that as a new seed would. So the
tolerances are of the size of a change of seed, in points of error.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

# The columns that name a row, in the files that have them.
_KEYS = ("experiment", "dataset", "variant", "n_per_class", "m", "mu", "method")
# The tolerance is half the width of the reference's 95% interval, but for these.
_TOLERANCES = {"table2.csv": 2.0, "figure3.csv": 0.4}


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
        table = re.fullmatch(r"our_study_(\w+)\.csv", name := file.name)
        ours = _read(file)
        theirs = _read(reference / "our_study.csv", table[1]) if table else _read(reference / name)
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
            elif (value := ours[key]["value"]) != row["value"]:
                low, high = (float(row.get(end) or 0) for end in ("ci_low", "ci_high"))
                tolerance = _TOLERANCES.get(name, (high - low) / 2)
                within = abs(value - row["value"]) <= tolerance
                failures += not within
                form = ".4g" if table else ".2f"
                differences.append(
                    f"  {_label(key)}: {value:{form}} against {row['value']:{form}}, "
                    f"{'within' if within else 'OUTSIDE'} ±{tolerance:{form}}"
                )
        summary = f"{len(differences)} rows differ, {failures} of them beyond tolerance"
        lines += [f"{name}: {summary if differences else 'the same errors'}", *differences]
        agrees &= failures == 0
    return lines, agrees


def _read(path: Path, experiment: str | None = None) -> dict[tuple, dict]:
    """Rows by their names. Their `value` is the error, or a comparison's mean."""
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    frame = frame[frame.pop("experiment") == experiment] if experiment else frame
    keys = [key for key in _KEYS if key in frame and (key != "m" or "variant" not in frame)]
    return {
        tuple((key, row[key]) for key in keys if row[key] not in ("", "0")): row
        | {"value": float(row["error" if "error" in row else "mean"])}
        for row in frame.to_dict("records")
    }


def _label(key: tuple) -> str:
    numbers = ("m", "mu", "n_per_class")
    return ", ".join(f"{name} = {value}" if name in numbers else value for name, value in key)
