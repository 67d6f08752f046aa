"""The numbers in the article's text, as LaTeX definitions that `\\result{key}` looks up."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from sdlrepro.records import Score
from sdlrepro.report.table import latex_text, signed

# For each CSV: the columns that name a row, and the decimal places of its numbers.
_FILES = {
    "table1": (["dataset", "method"], 2),
    "table2": (["m", "method"], 1),
    "figure3": (["mu"], 2),
    "extensions": (["experiment", "dataset", "method", "variant"], 2),
    "claims": (["dataset", "claim"], 2),
}


def article_numbers(files: Mapping[str, str | Path], variants: list[Score]) -> str:
    """Keys are paths such as table1/usps/sdl-d-l/error.

    `files` has the path of each CSV under its stem, and of "provenance".
    """
    values = {}
    for name, (keys, places) in _FILES.items():
        frame = pd.read_csv(files[name], dtype=dict.fromkeys(keys, str))
        for row in frame.to_dict("records"):
            for column, value in row.items():
                if column not in keys and pd.notna(value):
                    text = signed(value, places) if isinstance(value, float) else str(value)
                    values[_key(name, *(row[key] for key in keys), column)] = text
    verdicts = pd.read_csv(files["claims"])["verdict"].tolist()
    for verdict in ("reproduced", "not reproduced", "inconclusive"):
        values[_key("verdicts", verdict)] = str(verdicts.count(verdict))
    values["verdicts/all"] = str(len(verdicts))
    for score in variants:
        row = (getattr(score.label, key) for key in _FILES["extensions"][0])
        values[_key("seconds", *row)] = f"{score.fit_seconds:.0f}"
    provenance = json.loads(Path(files["provenance"]).read_bytes())
    values |= {"run/core-hours": f"{provenance['core_hours']:.1f}", "run/cpu": provenance["cpu"]}
    return "".join(f"\\defineresult{{{k}}}{{{latex_text(v)}}}\n" for k, v in values.items())


def _key(*parts: str) -> str:
    return "/".join(re.sub(r"[^a-z0-9.]+", "-", part.lower()).strip("-") for part in parts)
