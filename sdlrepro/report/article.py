"""The numbers in the article's text, as LaTeX definitions that `\\result{key}` looks up."""

import re
from pathlib import Path

import pandas as pd

from sdlrepro.records import Record, read_record
from sdlrepro.report.table import latex_text, signed

# For each CSV: the columns that name a row, and the decimal places of its numbers.
_FILES = {
    "table1": (["dataset", "method"], 2),
    "table2": (["m", "method"], 1),
    "figure3": (["mu"], 2),
    "extensions": (["experiment", "dataset", "method", "variant"], 2),
    "claims": (["dataset", "claim"], 2),
}


def article_numbers(paper: Path, variants: list[Record]) -> str:
    """Keys are paths such as table1/usps/sdl-d-l/error. `variants` are the extensions' entries."""
    values = {}
    for name, (keys, places) in _FILES.items():
        frame = pd.read_csv(paper / f"{name}.csv", dtype=dict.fromkeys(keys, str))
        for row in frame.to_dict("records"):
            for column, value in row.items():
                if column not in keys and pd.notna(value):
                    text = signed(value, places) if isinstance(value, float) else str(value)
                    values[_key(name, *(row[key] for key in keys), column)] = text
    verdicts = pd.read_csv(paper / "claims.csv")["verdict"].tolist()
    for verdict in ("reproduced", "not reproduced", "inconclusive"):
        values[_key("verdicts", verdict)] = str(verdicts.count(verdict))
    values["verdicts/all"] = str(len(verdicts))
    for entry in variants:
        if seconds := entry["score"].get("fit_seconds"):
            values[_key("seconds", *(entry[k] for k in _FILES["extensions"][0]))] = f"{seconds:.0f}"
    provenance = read_record(paper / "provenance.json")
    values |= {"run/core-hours": f"{provenance['core_hours']:.1f}", "run/cpu": provenance["cpu"]}
    return "".join(f"\\defineresult{{{k}}}{{{latex_text(v)}}}\n" for k, v in values.items())


def _key(*parts: str) -> str:
    return "/".join(re.sub(r"[^a-z0-9.]+", "-", part.lower()).strip("-") for part in parts)
