"""The article: the numbers that its `\\result{key}` looks up, and its typesetting."""

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from sdlrepro._base.files import write_text
from sdlrepro.benchmark.config.schema import Evaluation
from sdlrepro.benchmark.predictions import Predictions
from sdlrepro.benchmark.report.comparison import comparison_table
from sdlrepro.benchmark.report.metrics import METRICS
from sdlrepro.benchmark.report.statistics import Runs
from sdlrepro.benchmark.report.summary import COSTS, Comparison
from sdlrepro.benchmark.report.table import Table, latex_text, rounded, signed, write_csv
from sdlrepro.benchmark.report.table1 import count_consistent
from sdlrepro.data.options import Task
from sdlrepro.pipeline.calls import copy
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
_NAMES_AS_TEXT: Any = {"dataset": str, "method": str}
_OVER_SETS = ("wins", "ties", "losses", "holm_p")


def collect_numbers(results: list[str], variants: Runs, tex: str) -> None:
    """From the CSVs and provenance of the paper's study. A key is like table1/usps/rec-l/error."""
    paths = {Path(file).stem: Path(file) for file in results}
    tables = {name: _read(path) for name, path in paths.items() if path.suffix == ".csv"}
    numbers = [*_cells(tables), *_counts(tables), *_survey(tables)]
    for variant in variants:
        row = (getattr(variant.label, key) for key in _ROWS["extensions"][0])
        numbers.append((("seconds", *row), f"{variant.training.final_seconds:.0f}"))
    for name, key in [("provenance", "run"), ("provenance_with_extensions", "whole")]:
        numbers += _cost(key, json.loads(paths[name].read_bytes()))
    write_text(tex, _definitions(numbers))


def our_table(
    runs: Iterable[Predictions],
    evaluation: Evaluation,
    task: Task,
    titles: Mapping[str, str],
    caption: str,
) -> Table:
    """A comparison's table, with each column's mean over the rows, and what it cost."""
    comparison = Comparison(runs, evaluation, titles, task)
    table, metric = comparison_table(comparison), comparison.metric
    cell = ["dataset", "n_per_class", "method"]
    data = comparison.cells.join(comparison.scores.groupby(cell)[COSTS].mean(), on=cell)
    columns = data.groupby("method", sort=False)
    means = [signed(metric.shown(mean)) for mean in columns["mean"].mean()]
    footer = [["mean", *means]] * (len(titles) > 1 and not metric.has_unit)
    for step in ("fit", "predict"):
        footer.append([f"CPU s to {step}", *map(rounded, columns[f"{step}_seconds"].sum())])
    return replace(
        table,
        caption=f"{caption} {table.caption} Times are for one split of each row, on one thread.",
        groups=[*table.groups, footer],
        data=data.join(comparison.overall, on="method"),
        size="scriptsize",
    )


def collect_our_study(
    tables: list[str], provenance: str, texts: list[str], csv: str, numbers: str
) -> None:
    """Join our tables in each format, and define the numbers for the article."""
    paths = list(map(Path, tables))
    for target in texts:
        parts = (path for path in paths if path.suffix == Path(target).suffix)
        write_text(target, "\n".join(path.read_text(encoding="utf-8") for path in parts))
    frames = {
        path.stem.removeprefix("our_study_"): pd.read_csv(path, dtype=_NAMES_AS_TEXT)
        for path in paths
        if path.suffix == ".csv"
    }
    rows = pd.concat(frames, names=["experiment"]).reset_index(level=0)
    write_csv(csv, rows, places=None)
    run = json.loads(Path(provenance).read_bytes())
    write_text(numbers, _definitions([*_cost("our-study", run), *_our_numbers(rows)]))


def typeset(parts: list[str], files: list[str], pdf: str) -> None:
    if not shutil.which("latexmk"):
        raise ValueError(
            "latexmk is not installed. On Debian: "
            "apt-get install latexmk texlive-latex-recommended lmodern"
        )
    command = ["latexmk", "-pdf", "-interaction=nonstopmode", "-halt-on-error", "replication.tex"]
    with tempfile.TemporaryDirectory() as folder:
        # TeX works on copies, because it cannot take every path that the system can.
        for path in parts + files:
            shutil.copy(path, folder)
        tex = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        print(tex.stdout, tex.stderr)
        if tex.returncode:
            cause = next((line for line in tex.stdout.splitlines() if line.startswith("!")), "")
            raise ValueError(f"latexmk failed; see the job's log in results/logs/. {cause}")
        copy(Path(folder, "replication.pdf"), pdf)


def _our_numbers(rows: pd.DataFrame) -> Numbers:
    """A key is like our-study/images/usps/shift-invariant/error. The data set `all` sums up."""
    how = {"metric": "first", "mean": "mean"} | dict.fromkeys(_OVER_SETS, "first")
    totals = rows.groupby(["experiment", "method"]).agg(how | dict.fromkeys(COSTS[:4], "sum"))
    for row in [*rows.to_dict("records"), *totals.reset_index().to_dict("records")]:
        size = [f"{row['n_per_class']} per class"] if row.get("n_per_class") else []
        key = "our-study", row["experiment"], row.get("dataset", "all"), row["method"], *size
        metric = METRICS[row["metric"]]
        row |= {row["metric"]: row["mean"], "fit_minutes": row["fit_seconds"] / 60}
        row |= {"predict_ms": 1000 * row["predict_seconds"] / row["n_test"]}
        row |= {"error": 1 - row["mean"]} if row["metric"] == "accuracy" else {}
        for name, value in pd.Series(row).dropna().items():  # a baseline has no differences
            if name in (row["metric"], "error") or name.startswith(("ci_", "difference")):
                places = metric.places([row["mean"]]) + bool(metric.whole)
                yield (*key, name), signed(metric.shown(value), places)
            elif name.startswith(("fit_", "predict_", "peak_")):
                yield (*key, name), rounded(value)
            elif name in _OVER_SETS and "dataset" not in row:
                yield (*key, name), f"{value:.2g}"


def _cost(key: str, provenance: Mapping[str, Any]) -> Numbers:
    yield (key, "core-hours"), f"{provenance['core_hours']:.1f}"
    yield (key, "cpu"), provenance["cpu"]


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
