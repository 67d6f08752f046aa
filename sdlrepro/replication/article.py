"""The article: the numbers that its `\\result{key}` looks up, and its typesetting."""

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sdlrepro._base.files import atomic_path, write_text
from sdlrepro.benchmark.report.statistics import Runs
from sdlrepro.benchmark.report.table import latex_text, rounded, signed, write_csv
from sdlrepro.benchmark.report.table1 import count_consistent
from sdlrepro.replication.claims import FAR
from sdlrepro.replication.verdicts import VERDICTS, tally

Numbers = Iterator[tuple[tuple[Any, ...], Any]]  # the parts of a key, and its value

# For each CSV: the columns that name a row, and the decimal places of its numbers.
_ROWS = {
    "table1": (["dataset", "method"], 2),
    "table2": (["m", "method"], 1),
    "figure3": (["mu"], 2),
    "picks": (["dataset", "method", "rank"], 2),
    "extensions": (["experiment", "dataset", "method", "variant"], 2),
    "claims": (["dataset", "claim"], 2),
    "likeness": (["dictionary"], 2),
    "survey_traits": (["trait"], 2),
}


def collect_numbers(results: list[str], variants: Runs, tex: str) -> None:
    """From the CSVs and provenance of the paper's study. A key is like table1/usps/rec-l/error."""
    paths = {Path(file).stem: Path(file) for file in results}
    tables = {name: _read(path) for name, path in paths.items() if path.suffix == ".csv"}
    numbers = [*_cells(tables), *_counts(tables), *_survey(tables)]
    for variant in variants:
        row = (getattr(variant.label, key) for key in _ROWS["extensions"][0])
        numbers.append((("seconds", *row), f"{variant.training.final_seconds:.0f}"))
    for name, key in [("provenance", "run"), ("provenance_with_extensions", "whole")]:
        run = json.loads(paths[name].read_bytes())
        numbers += [((key, "core-hours"), f"{run['core_hours']:.1f}"), ((key, "cpu"), run["cpu"])]
    write_text(tex, _definitions(numbers))


def collect_our_study(tables: list[str], provenance: str, joined: list[str], tex: str) -> None:
    """Join our tables in each format of `joined`, and define the numbers for the article."""
    for target in map(Path, joined):
        parts = [path for path in map(Path, tables) if path.suffix == target.suffix]
        if target.suffix != ".csv":
            write_text(target, "\n".join(path.read_text(encoding="utf-8") for path in parts))
            continue
        frames = {
            path.stem.removeprefix(f"{target.stem}_"): pd.read_csv(path, dtype=str, na_filter=False)
            for path in parts
        }
        write_csv(target, rows := pd.concat(frames, names=["experiment"]).reset_index(level=0))
        write_text(tex, _our_numbers(rows, json.loads(Path(provenance).read_bytes())))


def typeset(parts: list[str], files: list[str], pdf: str) -> None:
    if not shutil.which("latexmk"):
        raise ValueError(
            "latexmk is not installed. On Debian: "
            "apt-get install latexmk texlive-latex-recommended lmodern"
        )
    command = ["latexmk", "-pdf", "-interaction=nonstopmode", "-halt-on-error", "replication.tex"]
    with tempfile.TemporaryDirectory() as folder, atomic_path(pdf) as temporary:
        # TeX works on copies, because it cannot take every path that the system can.
        for path in parts + files:
            shutil.copy(path, folder)
        tex = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        print(tex.stdout, tex.stderr)
        if tex.returncode:
            cause = next((line for line in tex.stdout.splitlines() if line.startswith("!")), "")
            raise ValueError(f"latexmk failed; see the job's log in results/logs/. {cause}")
        shutil.copyfile(Path(folder, "replication.pdf"), temporary)


def _our_numbers(rows: pd.DataFrame, provenance: Mapping[str, Any]) -> str:
    """From our_study.csv, read as text. A key is like our-study/images/usps/ours/error.

    The data sets of a collection are left out, since their means are rows too.
    """
    numbers: list[tuple[tuple[str, ...], str]] = [
        (("our-study", "core-hours"), f"{provenance['core_hours']:.1f}"),
        (("our-study", "cpu"), provenance["cpu"]),
    ]
    for row in rows.fillna("").query("collection == ''").to_dict("records"):
        names = [row.pop(key) for key in ("experiment", "dataset", "method", "variant")]
        key = ("our-study", *filter(None, names))
        values = {name: float(text) for name, text in row.items() if text and name != "against"}
        values["fit_minutes"] = values["fit_seconds"] / 60
        numbers += [((*key, name), _quoted(name, value)) for name, value in values.items()]
    return _definitions(numbers)


def _quoted(column: str, value: float) -> str:
    if column.startswith(("fit_", "predict_")):
        return rounded(value)
    if column.endswith("_p"):
        return f"{value:.2g}"
    is_count = column in ("m", "wins", "ties", "losses", "peak_mb") or column.startswith("n_")
    return f"{value:,.0f}" if is_count else signed(value)


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=dict.fromkeys(_ROWS.get(path.stem, [[]])[0], str))


def _definitions(numbers: Iterable[tuple[tuple[Any, ...], Any]]) -> str:
    values = {key_of(*parts): latex_text(str(value)) for parts, value in numbers}
    return "".join(f"\\defineresult{{{key}}}{{{value}}}\n" for key, value in values.items())


def _cells(tables: Mapping[str, pd.DataFrame]) -> Numbers:
    for name in filter(tables.__contains__, _ROWS):
        keys, places = _ROWS[name]
        for row in tables[name].to_dict("records"):
            for column, value in row.items():
                if column not in keys and pd.notna(value):
                    # A gain is a share of an error, and known less well than the error.
                    digits = 1 if "gain" in str(row.get("unit")) else places
                    text = signed(value, digits) if isinstance(value, float) else value
                    yield (name, *(row[key] for key in keys), column), text


def _counts(tables: Mapping[str, pd.DataFrame]) -> Numbers:
    verdicts, is_consistent = tally(tables["claims"].astype(object).fillna("").to_dict("records"))
    yield ("verdicts", "all"), len(verdicts)
    for verdict in VERDICTS:
        yield ("verdicts", verdict), list(verdicts.values()).count(verdict)
    yield ("sizes", "all"), len(is_consistent)
    yield ("sizes", "consistent"), sum(is_consistent.values())
    for name in ("table1", "table2"):
        inside, total = count_consistent(tables[name].to_dict("records"))
        yield (name, "consistent"), f"{inside} of {total}"
    for experiment, choices in tables["searches"].query("chosen").groupby("experiment"):
        yield ("edges", experiment), f"{choices['at_edge'].count()} of {len(choices)}"


def _survey(tables: Mapping[str, pd.DataFrame]) -> Numbers:
    if (survey := tables.get("survey")) is None:
        return
    yield ("survey", "pairs"), len(survey)
    yield ("survey", "screened"), len(tables["survey_screening"])
    yield ("survey", "textures"), len({*survey["first"], *survey["second"]})
    yield ("survey", "least-gain"), signed(survey["gain"].min(), 0)
    yield ("survey", "greatest-gain"), signed(survey["gain"].max(), 0)
    yield ("survey", "gaining"), (survey["gain_low"] > 0).sum()
    yield ("survey", "far-ahead"), (survey["SDL-D L"] - survey["SDL-D BL"] > FAR).sum()
    yield ("survey", "linear-ahead"), (survey["SDL-D L"] < survey["SDL-D BL"]).sum()
    yield ("survey", "sdl-g-behind"), (survey["SDL-G BL"] > survey["REC BL"]).sum()
    gains = tables["claims"].query("dataset == 'survey' and unit == '% gain'")["published"]
    for published in gains.dropna():
        errors = sorted(survey["REC BL"][survey["gain"] >= published])
        yield ("survey", "reaching"), len(errors)
        yield ("survey", "reaching-errors"), ", ".join(f"{error:.1f}%" for error in errors)


def key_of(*parts: object) -> str:
    return "/".join(re.sub(r"[^a-z0-9.]+", "-", str(part).lower()).strip("-") for part in parts)
