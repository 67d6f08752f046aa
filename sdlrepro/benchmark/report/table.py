"""One table of plain text, written as LaTeX, Markdown and HTML, with its CSV beside them."""

import html
import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pylatexenc.latexencode import UnicodeToLatexEncoder
from tabulate import tabulate

from sdlrepro._base.files import write_text

_MOST_PLACES = 6  # a smaller number gets an exponent
_ENCODER = UnicodeToLatexEncoder(unknown_char_warning=False)


class Bold(str):
    """A cell to be stressed."""


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    groups: list[list[list[str]]]  # runs of rows, with a rule between two runs
    data: list[dict[str, Any]] | pd.DataFrame  # the rows of the CSV
    columns: str = ""  # LaTeX's column types; by default one of text, then numbers
    size: str = "small"
    places: int | None = 4  # to which the CSV is rounded

    def save(self, path: str | Path) -> None:
        """Write all four formats, whichever suffix `path` has."""
        stem = Path(path).with_suffix("")
        rows = [row for group in self.groups for row in group]
        marked = [_marked(row, markdown_text, "**{}**") for row in [self.header, *rows]]
        markdown = tabulate(marked[1:], marked[0], "pipe", disable_numparse=True)
        tagged = [_marked(row, html.escape, "<b>{}</b>") for row in [self.header, *rows]]
        page = tabulate(tagged[1:], tagged[0], "unsafehtml", disable_numparse=True)
        write_csv(f"{stem}.csv", self.data, places=self.places)
        write_text(f"{stem}.tex", self._latex(stem.name))
        write_text(f"{stem}.md", f"{markdown_text(self.caption)}\n\n{markdown}\n")
        write_text(f"{stem}.html", f"{_HEAD}<p>{html.escape(self.caption)}</p>\n{page}\n")

    def _latex(self, label: str) -> str:
        def line(row: list[str]) -> str:
            # The braces keep a leading [ or * from being read as an option of the line above.
            return "{}" + " & ".join(_marked(row, latex_text, "\\textbf{{{}}}")) + " \\\\\n"

        columns = self.columns or "l" + "r" * (len(self.header) - 1)
        body = "\\midrule\n".join("".join(map(line, g)) for g in [[self.header], *self.groups])
        return (
            "% Needs \\usepackage{booktabs}.\n\\begin{table}[tbp]\n"
            f"\\centering\\{self.size}\\setlength{{\\tabcolsep}}{{4pt}}\n"
            f"\\caption{{{latex_text(self.caption)}}}\\label{{tab:{label}}}\\medskip\n"
            f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{body}\\bottomrule\n"
            "\\end{tabular}\n\\end{table}\n"
        )


_HEAD = (
    '<!doctype html>\n<meta charset="utf-8">\n<style>body{font-family:sans-serif;max-width:70em}'
    "table{border-collapse:collapse}td,th{padding:.2em .7em;border-bottom:1px solid #ccc}</style>\n"
)


def _marked(row: list[str], escape: Callable[[str], str], bold: str) -> list[str]:
    return [(bold if isinstance(cell, Bold) else "{}").format(escape(cell)) for cell in row]


def latex_text(text: str) -> str:
    # In LaTeX's default font encoding, a bare | prints as a dash and -- as one longer dash.
    encoded = _ENCODER.unicode_to_latex(text).replace("|", "\\textbar{}")
    return re.sub("-(?=-)", "-{}", encoded)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|~$]|<(?! )|&(?=#?\w+;))", r"\\\1", text)


def write_csv(
    path: str | Path,
    rows: list[dict[str, Any]] | pd.DataFrame,
    exact: Collection[str] = (),
    places: int | None = 4,
) -> None:
    """Columns that are not `exact` are rounded, which keeps the last bits of a sum out."""
    frame = pd.DataFrame(rows)
    frame = frame.round({name: places for name in frame if places and name not in exact})
    write_text(path, frame.to_csv(index=False, lineterminator="\n"))


def signed(value: float, places: int = 2) -> str:
    """A number with a true minus sign, and never "−0.0"."""
    return (f"{value:z.{places}f}" if places <= _MOST_PLACES else f"{value:z.2e}").replace("-", "−")


def rounded(value: float) -> str:
    """A time, to two digits or to the unit."""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}" if value >= 0.001 else "<0.001"


def span(estimate: tuple[float, float, float], between: str = " to ", places: int = 2) -> str:
    """The interval of an `Estimate`. Where no end can be negative, a dash may stand between."""
    return "–" if math.isnan(estimate[1]) else between.join(signed(x, places) for x in estimate[1:])


def with_spread(value: float, std: float | None, places: int) -> str:
    return signed(value, places) + ("" if std is None else f" ± {signed(std, places)}")
